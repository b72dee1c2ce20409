#include "plan/naming.h"

#include "kernel/probe_inode.h"
#include "plan/eventname.h"
#include "plan/events.h"
#include "support/hashtable.h"

/* A taken name's value is the index of its installed event's first probe plus 1, or else this. */
#define NOT_SHARABLE UINT32_MAX

struct namer {
	struct plan *plan;
	const struct naming *naming;
	struct name_table taken;
	struct name_table counters; /* the last number tried, by a stem's second name */

	/* The events that are being named: those of one point, which take one number together. */
	struct event *events; /* one for each role that it has */
	size_t count;
	bool must_exist;
	struct stem stem;
	const struct probe_spec *stem_spec; /* whose pattern the stem is from, or NULL */
};

static void note_taken_names(struct namer *namer)
{
	const struct installed *installed = namer->naming->installed;

	for (uint32_t i = 0; i < installed->count; i++) {
		const struct installed_probe *item = &installed->items[i];

		if (item == item->first_in_event &&
		    strcmp(item->probe.group, namer->naming->group) == 0)
			name_table_add(&namer->taken, item->probe.event)->value = i + 1;
	}
	/* The kernel accepts these names, but they collide with the group's control files. */
	name_table_add(&namer->taken, "enable")->value = NOT_SHARABLE;
	name_table_add(&namer->taken, "filter")->value = NOT_SHARABLE;
}

static const struct installed_probe *owner_in(const struct namer *namer,
					      const struct name_slot *slot)
{
	return slot && slot->value != NOT_SHARABLE
		       ? &namer->naming->installed->items[slot->value - 1]
		       : NULL;
}

static bool is_site(const struct installed_probe *item, const struct site *site,
		    const struct tracefs *tracefs)
{
	const struct probe *probe = &item->probe;

	return probe->is_uretprobe == site->is_uretprobe &&
	       probe->location.offset == site->location.offset &&
	       probe->location.semaphore == site->location.semaphore &&
	       line_spells_fetches(item->fetch_text, site->fetches) &&
	       probe_inode_is_surely_on(item, site->fetches, &site->point->target->file, tracefs);
}

/* No two sites are equal, so it is enough that the numbers agree and that each site is there. */
static bool has_same_locations(const struct installed_probe *first, const struct event *event,
			       const struct tracefs *tracefs)
{
	const struct installed_probe *item = first;
	size_t count = 0;

	for (; item && count <= event->site_count; item = item->next_in_event)
		count++;
	if (count != event->site_count)
		return false;
	for (size_t i = 0; i < count; i++) {
		item = first;
		while (item && !is_site(item, &event->sites[i], tracefs))
			item = item->next_in_event;
		if (!item)
			return false;
	}
	return true;
}

/* Whether the name is free, or else the event is installed under it. */
static bool may_take(const struct namer *namer, const char *name, struct event *event)
{
	const struct name_slot *slot = name_table_find(&namer->taken, name);
	const struct installed_probe *owner = owner_in(namer, slot);

	event->is_installed = false;
	if (!owner)
		return !slot;
	return event->is_installed = has_same_locations(owner, event, namer->naming->tracefs);
}

/* Takes the names with this number if none is another event's. */
static bool claim(struct namer *namer, uint32_t number, bool has_suffix)
{
	char names[ROLE_COUNT][TRACEFS_MAX_NAME + 1];
	bool is_wanted = !namer->must_exist;

	for (size_t i = 0; i < namer->count; i++) {
		struct event *event = &namer->events[i];
		enum site_role role = event->sites->role;
		char *end = event_name_spell(names[i], &namer->stem, number,
					     has_suffix || role == ROLE_TAIL_CALL);

		if (role == ROLE_TAIL_CALL || (role == ROLE_RETURN && has_suffix))
			stpcpy(end, role == ROLE_TAIL_CALL ? TAIL_SUFFIX : RETURN_SUFFIX);
		if (!may_take(namer, names[i], event))
			return false;
		is_wanted |= event->is_installed;
	}
	for (size_t i = 0; is_wanted && i < namer->count; i++) {
		namer->events[i].name = pool_string(&namer->plan->strings, names[i]);
		name_table_add(&namer->taken, namer->events[i].name)->value = NOT_SHARABLE;
	}
	return is_wanted;
}

static bool has_return_event(const struct namer *namer)
{
	return namer->events[namer->count - 1].sites->role != ROLE_ENTRY;
}

static bool is_taken_by_entry_probe(const struct namer *namer, uint32_t number)
{
	char name[TRACEFS_MAX_NAME + 1];

	event_name_spell(name, &namer->stem, number, false);

	const struct installed_probe *owner = owner_in(namer, name_table_find(&namer->taken, name));

	return owner && !owner->probe.is_uretprobe && !owner->next_in_event;
}

static bool try_number(struct namer *namer, uint32_t number)
{
	if (namer->events->sites->role == ROLE_ENTRY || namer->naming->by_function)
		return claim(namer, number, has_return_event(namer));
	/*
	 * A lone return probe gets no suffix, as in the original script, unless an entry probe has
	 * that name.
	 */
	if (claim(namer, number, false))
		return true;
	if (!namer->must_exist && !is_taken_by_entry_probe(namer, number))
		return false;
	return claim(namer, number, true);
}

static void choose_stem(struct namer *namer)
{
	const struct point *point = namer->events->sites->point;

	if (namer->naming->by_function) {
		stem_of_function(&namer->stem, point->label);
	} else if (namer->stem_spec != point->spec) {
		stem_of_pattern(&namer->stem, point->spec->pattern.text);
		namer->stem_spec = point->spec;
	}
}

/* Tries the newest first: an older event at that path and offset may be on a replaced file. */
static void reuse_installed(struct namer *namer)
{
	const struct installed *installed = namer->naming->installed;
	bool has_candidates = false;

	for (size_t i = 0; i < namer->count; i++) {
		uint64_t offset = namer->events[i].sites->location.offset;
		size_t first = installed_first_at(installed, offset),
		       end = installed_first_at(installed, offset + 1);

		if (first == end || (i && offset == namer->events->sites->location.offset))
			continue;
		has_candidates = true;
		choose_stem(namer);
		while (end-- > first) {
			uint32_t number = event_name_number(installed->by_offset[end]->probe.event);

			if (number && try_number(namer, number))
				return;
		}
	}
	if (has_candidates)
		try_number(namer, 1);
}

/* Runs before any numbering, so that a second f cannot take the name of a function called f_2. */
static void take_own_name(struct namer *namer)
{
	choose_stem(namer);
	try_number(namer, 1);
}

static void take_next_number(struct namer *namer)
{
	char second[TRACEFS_MAX_NAME + 1];

	choose_stem(namer);
	event_name_spell(second, &namer->stem, 2, has_return_event(namer));

	struct name_slot *counter = name_table_find(&namer->counters, second);

	if (!counter)
		counter = name_table_add(&namer->counters,
					 pool_string(&namer->plan->strings, second));
	while (!try_number(namer, ++counter->value))
		continue;
}

static void each_unnamed_point(struct namer *namer, void (*try_naming)(struct namer *namer))
{
	for (size_t first = 0; first < namer->plan->event_count; first += namer->count) {
		namer->events = &namer->plan->events[first];
		namer->count = events_of_point(namer->plan, first);
		if (!namer->events->name)
			try_naming(namer);
	}
}

void naming_apply(struct plan *plan, const struct naming *naming)
{
	struct namer namer = { .plan = plan, .naming = naming, .must_exist = true };

	note_taken_names(&namer);
	each_unnamed_point(&namer, reuse_installed);
	namer.must_exist = false;
	if (naming->by_function)
		each_unnamed_point(&namer, take_own_name);
	each_unnamed_point(&namer, take_next_number);
	name_table_free(&namer.taken);
	name_table_free(&namer.counters);
}
