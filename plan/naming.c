#include "plan/naming.h"

#include "kernel/identity.h"
#include "plan/eventname.h"
#include "plan/events.h"
#include "support/nametable.h"

/* In the table of holders: the index of an installed event's first probe plus 1, or else this. */
#define NOT_SHARABLE UINT32_MAX

struct namer {
	struct plan *plan;
	const struct naming *naming;
	struct stem pattern_stem;
	struct name_table holders;
	struct name_table counters; /* the last number tried, by a stem's second name */
};

/* The events of one point, which take one number together. */
struct family {
	struct event *events; /* one for each role that it has */
	size_t count;
	struct stem stem;
	bool must_exist;
};

enum tenure { FREE, OURS, TAKEN };

static void note_holders(struct namer *namer)
{
	const struct installed *installed = namer->naming->installed;

	for (uint32_t i = 0; i < installed->count; i++) {
		const struct installed_probe *item = &installed->items[i];

		if (item == item->first_in_event &&
		    strcmp(item->probe.group, namer->naming->group) == 0)
			name_table_add(&namer->holders, item->probe.event)->value = i + 1;
	}
	/* The kernel takes these, but they collide with the group's control files. */
	name_table_add(&namer->holders, "enable")->value = NOT_SHARABLE;
	name_table_add(&namer->holders, "filter")->value = NOT_SHARABLE;
}

static const struct installed_probe *holder_in(const struct namer *namer,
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

	return probe->is_return == site->is_return &&
	       probe->location.offset == site->location.offset &&
	       probe->location.semaphore == site->location.semaphore &&
	       line_spells_fetches(item->fetch_text, site->fetches) &&
	       identity_is_surely_on(item, site->fetches, &site->point->target->file, tracefs);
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

static enum tenure tenure_of(const struct namer *namer, const char *name, const struct event *event)
{
	const struct name_slot *slot = name_table_find(&namer->holders, name);
	const struct installed_probe *holder = holder_in(namer, slot);

	if (!slot)
		return FREE;
	return holder && has_same_locations(holder, event, namer->naming->tracefs) ? OURS : TAKEN;
}

/* Takes the names with this number if none is another event's. */
static bool claim(struct namer *namer, const struct family *family, uint32_t number,
		  bool has_suffix)
{
	struct event_name names[ROLE_COUNT];
	enum tenure tenures[ROLE_COUNT];
	bool exists = false;

	for (size_t i = 0; i < family->count; i++) {
		enum site_role role = family->events[i].sites->role;

		names[i] = event_name_spell(&family->stem, number, has_suffix || role == ROLE_PASS);
		if (role == ROLE_PASS || (role == ROLE_LEAVE && has_suffix))
			stpcpy(strchr(names[i].text, '\0'),
			       role == ROLE_PASS ? TAIL_SUFFIX : RETURN_SUFFIX);
		tenures[i] = tenure_of(namer, names[i].text, &family->events[i]);
		if (tenures[i] == TAKEN)
			return false;
		exists |= tenures[i] == OURS;
	}
	if (family->must_exist && !exists)
		return false;

	for (size_t i = 0; i < family->count; i++) {
		struct event *event = &family->events[i];

		event->name = pool_string(&namer->plan->strings, names[i].text);
		event->is_installed = tenures[i] == OURS;
		name_table_add(&namer->holders, event->name)->value = NOT_SHARABLE;
	}
	return true;
}

static bool has_leaving_event(const struct family *family)
{
	return family->events[family->count - 1].sites->role != ROLE_ENTER;
}

static bool try_number(struct namer *namer, const struct family *family, uint32_t number)
{
	if (!has_leaving_event(family))
		return claim(namer, family, number, false);
	if (family->events->sites->role == ROLE_ENTER || !namer->naming->pattern)
		return claim(namer, family, number, true);

	/* A lone return probe is named as the script did, unless one entry probe has that name. */
	if (claim(namer, family, number, false))
		return true;

	struct event_name plain = event_name_spell(&family->stem, number, false);
	const struct installed_probe *holder =
		holder_in(namer, name_table_find(&namer->holders, plain.text));
	bool is_entry_probes = holder && !holder->probe.is_return && !holder->next_in_event;

	return (family->must_exist || is_entry_probes) && claim(namer, family, number, true);
}

static void choose_stem(const struct namer *namer, struct family *family)
{
	family->stem = namer->naming->pattern
			       ? namer->pattern_stem
			       : stem_of_function(family->events->sites->point->label);
}

/* Newest first: an older event with the same path and offset may be on a file since replaced. */
static void reuse_installed(struct namer *namer, struct family *family)
{
	const struct installed *installed = namer->naming->installed;
	bool has_candidates = false;

	family->must_exist = true;
	for (size_t i = 0; i < family->count; i++) {
		uint64_t offset = family->events[i].sites->location.offset;
		size_t first = installed_first_at(installed, offset),
		       end = installed_first_at(installed, offset + 1);

		if (first == end || (i && offset == family->events->sites->location.offset))
			continue;
		has_candidates = true;
		choose_stem(namer, family);
		while (end-- > first) {
			uint32_t number = event_name_number(installed->by_offset[end]->probe.event);

			if (number && try_number(namer, family, number))
				return;
		}
	}
	if (has_candidates)
		try_number(namer, family, 1);
}

/* Before any numbering, so that a second f cannot take the name of a function called f_2. */
static void take_own_name(struct namer *namer, struct family *family)
{
	if (namer->naming->pattern)
		return;
	choose_stem(namer, family);
	try_number(namer, family, 1);
}

static void take_next_number(struct namer *namer, struct family *family)
{
	choose_stem(namer, family);

	struct event_name second = event_name_spell(&family->stem, 2, has_leaving_event(family));
	struct name_slot *counter = name_table_find(&namer->counters, second.text);

	if (!counter)
		counter = name_table_add(&namer->counters,
					 pool_string(&namer->plan->strings, second.text));
	while (!try_number(namer, family, ++counter->value))
		continue;
}

void naming_apply(struct plan *plan, const struct naming *naming)
{
	void (*const passes[])(struct namer *, struct family *) = { reuse_installed, take_own_name,
								    take_next_number };
	struct namer namer = { .plan = plan, .naming = naming };

	if (naming->pattern)
		namer.pattern_stem = stem_of_pattern(naming->pattern);
	note_holders(&namer);
	for (size_t pass = 0; pass < COUNT_OF(passes); pass++)
		for (size_t first = 0, count; first < plan->event_count; first += count) {
			count = events_family_size(plan, first);
			if (!plan->events[first].name)
				passes[pass](&namer,
					     &(struct family){ .events = &plan->events[first],
							       .count = count });
		}
	name_table_free(&namer.holders);
	name_table_free(&namer.counters);
}
