#include "run/cheap_sites.h"

#include <stdlib.h>

#include "find/joins.h"

static unsigned number_of(const struct target *target, struct strview name)
{
	unsigned number = 0;

	while (number < REGISTER_COUNT &&
	       !strview_equals(name, register_name(&target->elf, number)))
		number++;
	return number;
}

static bool is_kept(const struct stretch *stretch, unsigned number)
{
	return number < REGISTER_COUNT && stretch->holders[number] == number;
}

static bool has_copy(const struct stretch *stretch, unsigned number)
{
	return stretch->holders[number] != EFFECT_NO_REGISTER || stretch->slots[number];
}

struct fetch cheap_sites_unwind_register(const struct site *site, struct strview name)
{
	const struct stretch *stretch = site->stretch;
	unsigned number = stretch ? number_of(site->target, name) : REGISTER_COUNT;
	struct fetch fetch = { .base = name.length ? FETCH_REGISTER : FETCH_IMMEDIATE,
			       .register_name = name };

	if (number == REGISTER_COUNT || !has_copy(stretch, number))
		return fetch;
	if (stretch->holders[number] != EFFECT_NO_REGISTER) {
		fetch.register_name = register_name(&site->target->elf, stretch->holders[number]);
		return fetch;
	}
	fetch.base = FETCH_STACK;
	fetch_dereference(&fetch, stretch->frame_size + stretch->slots[number]);
	return fetch;
}

/* The fields that fields.c adds. It reads the stack pointer anew, and hits.c corrects that. */
static bool has_own_fields(const struct run_plan *run, const struct site *site,
			   const struct stretch *stretch)
{
	const struct arch *arch = site->target->arch;
	bool is_entry = site->role == ROLE_ENTRY;
	bool reads_return_address = site->copies_stack || (is_entry && run->plan->call_sites);

	if (run->own_field_count > FIELD_GOROUTINE &&
	    site->point->convention == CONVENTION_GO_REGISTERS &&
	    !is_kept(stretch, number_of(site->target, strview_of(arch->abi.goroutine))))
		return false;
	/* The kernel itself pairs the entry of a buffer with its return, by the stack pointer. */
	if (is_entry && run->buffer && stretch->frame_size)
		return false;
	if (reads_return_address &&
	    (stretch->changes_memory ||
	     (!arch->least_popped && !has_copy(stretch, arch->unwind.numbers[UNWIND_RETURN]))))
		return false;
	return !site->copies_stack || (has_copy(stretch, arch->unwind.numbers[UNWIND_FP]) &&
				       has_copy(stretch, arch->unwind.numbers[UNWIND_BASE]));
}

/* For a base that has moved. */
static bool shift_base(struct fetch *fetch, int32_t distance)
{
	if (!fetch->depth)
		return !distance;
	if (distance)
		fetch_shift_base(fetch, distance);
	return true;
}

/* What lay below the stack pointer may have been overwritten. */
static bool restate_stack(struct fetch *fetch, const struct stretch *stretch)
{
	return !(fetch->depth && fetch->dereferences->offset < 0 && stretch->has_stored) &&
	       shift_base(fetch, stretch->frame_size);
}

static bool restate_register(struct fetch *fetch, const struct target *target,
			     const struct stretch *stretch)
{
	const struct arch *arch = target->arch;
	const char *names = arch->unwind.names;
	unsigned number = number_of(target, fetch->register_name);

	if (strview_equals(fetch->register_name, strview_next_word(&names)))
		return shift_base(fetch, -stretch->length);
	if (number == arch->entry_frame.base)
		return restate_stack(fetch, stretch);
	/* The flags are not followed, and a link register may have been signed. */
	if (number == REGISTER_COUNT || number == arch->unwind.numbers[UNWIND_RETURN] ||
	    stretch->holders[number] == EFFECT_NO_REGISTER)
		return false;
	if (!is_kept(stretch, number)) {
		fetch->register_name = register_name(&target->elf, stretch->holders[number]);
		fetch->spelling = (struct strview){ 0 };
	}
	return true;
}

/* Makes the fetch read at the stretch's end what it read at the start. False if it cannot. */
static bool restate(struct fetch *fetch, const struct target *target, const struct stretch *stretch)
{
	if (fetch->unclosed || fetch->trailer.length ||
	    (stretch->changes_memory && fetch_fallible_reads(fetch, NULL)))
		return false;
	switch (fetch->base) {
	case FETCH_REGISTER:
		return restate_register(fetch, target, stretch);
	case FETCH_STACK:
		return restate_stack(fetch, stretch);
	case FETCH_STACK_SLOT:
		return !stretch->frame_size;
	default:
		return true;
	}
}

/* NULL if a value is not at hand. The site's own list serves if no fetch has to change. */
static const struct fetch_list *restate_all(const struct run_plan *run, struct plan *plan,
					    const struct site *site, const struct stretch *stretch)
{
	struct fetch_list list = { 0 };

	for (size_t i = 0; site->role == ROLE_ENTRY && i < site->fetches->count; i++) {
		struct fetch *fetch = fetch_list_add(&list, &site->fetches->items[i]);
		const struct named_value *value = values_of_fetch(&run->values, fetch);

		if (value && value->is_used && fetch_is_real(fetch) &&
		    (!restate(fetch, site->target, stretch) ||
		     line_body_length(fetch) > TRACEFS_MAX_ARGUMENT_BODY)) {
			free(list.items);
			return NULL;
		}
	}
	if (list.count &&
	    memcmp(list.items, site->fetches->items, list.count * sizeof(*list.items)))
		return plan_keep_fetches(plan, list);
	free(list.items);
	return site->fetches;
}

/* The sites on one instruction. */
struct neighbours {
	size_t count;
	bool must_precede_entry; /* some record of theirs would come before that of an entry there
				  */
};

static bool is_recorded_after_entry(const struct site *site)
{
	return !site->is_arrival && !site->call_site && !site->is_uretprobe &&
	       (site->role == ROLE_RETURN || site->role == ROLE_TAIL_CALL ||
		site->role == ROLE_CALLEE_ENTRY);
}

static void index_sites(struct number_table *index, const struct plan *plan)
{
	for (const struct site *site = plan->sites; site < plan->sites + plan->site_count; site++) {
		struct neighbours *all =
			number_table_get(index, site->location.offset, (uintptr_t)site->target);

		if (!all) {
			all = xcalloc(1, sizeof(*all));
			number_table_set(index, site->location.offset, (uintptr_t)site->target,
					 all);
		}
		all->count++;
		all->must_precede_entry |= !is_recorded_after_entry(site);
	}
}

/* Whether the move would change the order of records, or leave a trap behind. */
static bool passes_other_site(const struct number_table *index, const struct site *site,
			      const struct stretch *stretch)
{
	int32_t step = stretch->length < 0 ? -1 : 1;

	for (int32_t at = 0; at != stretch->length + step; at += step) {
		const struct neighbours *all = number_table_get(
			index, site->location.offset + (uint64_t)at, (uintptr_t)site->target);

		if (!all || (!at && all->count == 1))
			continue;
		if (at != stretch->length || step < 0 || all->must_precede_entry ||
		    site->role != ROLE_ENTRY)
			return true;
	}
	return false;
}

static bool is_function_entry(const struct site *site)
{
	return site->role == ROLE_ENTRY && !site->insn_site && point_is_entry(site->point) &&
	       site->point->state == STATE_OK;
}

static bool find_stretch(struct stretch *stretch, const struct run_plan *run,
			 const struct site *site)
{
	const struct target *target = site->target;
	bool is_arrival = site->role == ROLE_TAIL_CALL && site->is_arrival && !site->exit;
	uint64_t address;

	if (!elf_code_address(&target->elf, site->location.offset, &address))
		return false;
	if (site->insn_site && site->insn_site->kind == INSN_SITE_USDT)
		return stretch_find_at_marker(stretch, target, address);
	/* Such sites need an event of their own, and all entries of a buffer must be in one. */
	if (is_function_entry(site) && !run->buffer &&
	    stretch_find_go_check(stretch, target, site->point->label->address))
		return true;
	return (is_function_entry(site) || is_arrival) && stretch_find(stretch, target, address);
}

static void move(const struct run_plan *run, struct plan *plan, struct site *site,
		 const struct stretch *stretch)
{
	const struct fetch_list *fetches = restate_all(run, plan, site, stretch);

	if (!fetches)
		return;
	site->stretch = stretch;
	site->fetches = fetches;
	site->location.offset += site_distance(site);
}

static void choose_in(const struct run_plan *run, struct plan *plan, const struct target *target,
		      const struct number_table *index)
{
	struct join_question *questions = NULL;
	size_t count = 0;

	for (struct site *site = plan->sites; site < plan->sites + plan->site_count; site++) {
		struct stretch found;

		if (site->target != target || !find_stretch(&found, run, site) ||
		    passes_other_site(index, site, &found) || !has_own_fields(run, site, &found))
			continue;

		const struct stretch *stretch = plan_keep_copy(plan, &found, sizeof(found));

		if (stretch->flags)
			move(run, plan, site, stretch);
		else
			*(struct join_question *)array_add(&questions, &count, sizeof(*questions)) =
				(struct join_question){ stretch->start, stretch, site->fn_cfg, site,
							false };
	}
	if (count)
		joins_find(modules_add(&plan->exits.modules, target), questions, count);
	for (size_t i = 0; i < count; i++)
		if (!questions[i].is_joined)
			move(run, plan, questions[i].asker, questions[i].stretch);
	free(questions);
}

void cheap_sites_choose(const struct run_plan *run, struct plan *plan)
{
	struct number_table index = { 0 };

	index_sites(&index, plan);
	for (size_t i = 0; i < plan->probed_count; i++)
		choose_in(run, plan, plan->probed[i].target, &index);
	number_table_free_items(&index);
}
