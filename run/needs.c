#include "run/needs.h"

#include "support/report.h"

/* What the values that are used ask of the records. */
static const char *weigh_values(struct hits *hits, bool are_all_entries)
{
	const struct target *target = hits->plan->points.items->target;

	hits->result = values_using(&hits->values, FORM_RESULT);
	for (size_t i = 0; i < hits->values.count; i++) {
		const struct named_value *value = &hits->values.items[i];
		bool is_frames = value->form == FORM_CALLER || value->form == FORM_STACK;

		if (!value->is_used)
			continue;
		if (value->form == FORM_RESULT && value != hits->result)
			return failure("%s: only one value of a run can have retval as its length",
				       value->name);
		if (is_frames && !target->arch->walk.names)
			return failure("%s: uprobe reads the stacks of x86-64, i386 and arm64 only",
				       value->name);
		if (is_frames && hits->stack_size <= sizeof(uint64_t))
			hits->stack_size = value->form == FORM_CALLER && are_all_entries
						   ? sizeof(uint64_t)
						   : hits->stack_bytes;
		hits->has_large_records |= hits->stack_size > sizeof(uint64_t) ||
					   (value->form > FORM_FLOAT && value->form <= FORM_RESULT);
		if (value->form == FORM_COMM)
			hits->own_field_count = FIELD_COMM + 1;
		hits->needs_pid |= is_frames || value->form == FORM_PID;
		/* The entry's are needed for a summary's row, or as parts of the return's. */
		hits->keeps_entries |=
			value->form <= FORM_STACK &&
			(value->is_on_return ? value->form > FORM_FLOAT : !hits->prints);
	}
	return NULL;
}

const char *needs_work_out(struct hits *hits)
{
	const struct points *points = &hits->plan->points;
	bool are_all_entries = true;

	hits->follows = hits->shows_returns;
	for (const struct point *point = points->items; point < points->items + points->count;
	     point++) {
		hits->follows |= point->loops;
		are_all_entries &= point_is_entry(point) && !point->insn_sites;
	}
	if (hits->filter.text)
		hits->filter_place = hits->filter.is_on_return || !hits->shows_entries
					     ? FILTER_ON_RETURN
					     : FILTER_ON_ENTRY;
	/* To follow calls, a run needs a record of each hit that the kernel's filter would drop. */
	if (hits->follows && hits->filter.is_ours)
		filter_keep_from_kernel(&hits->filter);
	hits->keeps_entries = hits->filter_place == FILTER_ON_RETURN &&
			      (hits->filter.is_ours || (hits->pairs && hits->prints));
	hits->own_field_count = 1 + (hits->prints    ? FIELD_COMM
				     : hits->follows ? FIELD_STACK
						     : FIELD_SITE);

	const char *err = weigh_values(hits, are_all_entries);

	for (size_t i = 0; hits->pairs && i < points->count; i++)
		if (points->items[i].convention == CONVENTION_GO_REGISTERS &&
		    *abi_of(&points->items[i].target->elf)->goroutine)
			hits->own_field_count = OWN_FIELDS;
	hits->tracks_threads = hits->follows || hits->needs_pid;
	return err;
}

const char *needs_check_events(const struct hits *hits)
{
	size_t count = 0;

	for (size_t i = 0; hits->result && i < hits->plan->event_count; i++)
		count += hits->plan->events[i].sites->role == ROLE_ENTRY;
	return count > 1
		       ? failure("%s: with retval as a length, all entries need values of the same "
				 "names and types",
				 hits->result->name)
		       : NULL;
}
