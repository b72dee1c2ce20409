#include "plan/naming.h"

#include <stdlib.h>

#include "kernel/identity.h"
#include "plan/eventname.h"
#include "support/nametable.h"

/* In the table of holders: a name's one row in the installed plus 1, or else this. */
#define NOT_SHARABLE UINT32_MAX

struct namer {
	const struct plan *plan;
	const struct naming *naming;
	struct string_pool *strings;
	struct stem pattern_stem;
	struct name_table holders;
	struct name_table counters; /* the last number tried, by a stem's second name */
};

enum tenure { FREE, OURS, TAKEN };

const struct fetch_list *probe_arguments(const struct planned *probe, enum probe_kind kind)
{
	return kind == ENTRY_PROBE ? probe->entry_arguments : probe->return_arguments;
}

static void note_holders(struct namer *namer)
{
	const struct installed *installed = namer->naming->installed;

	for (uint32_t i = 0; i < installed->count; i++) {
		if (strcmp(installed->items[i].probe.group, namer->naming->group) != 0)
			continue;

		struct name_slot *slot =
			name_table_add(&namer->holders, installed->items[i].probe.event);

		slot->value = slot->value ? NOT_SHARABLE : i + 1;
	}
	/* The kernel takes these, but they collide with the group's control files. */
	name_table_add(&namer->holders, "enable")->value = NOT_SHARABLE;
	name_table_add(&namer->holders, "filter")->value = NOT_SHARABLE;
}

static const struct installed_probe *row_of(const struct namer *namer, const struct name_slot *slot)
{
	return slot && slot->value != NOT_SHARABLE
		       ? &namer->naming->installed->items[slot->value - 1]
		       : NULL;
}

static enum tenure tenure_of(const struct namer *namer, const char *name,
			     const struct planned *probe, enum probe_kind kind)
{
	const struct name_slot *slot = name_table_find(&namer->holders, name);
	const struct installed_probe *holder = row_of(namer, slot);

	if (!slot)
		return FREE;
	if (holder && holder->probe.is_return == (kind == RETURN_PROBE) &&
	    !holder->probe.location.semaphore &&
	    holder->probe.location.offset == probe->function->offset &&
	    line_spells_fetches(holder->fetch_text, probe_arguments(probe, kind)) &&
	    identity_is_surely_on(holder, probe_arguments(probe, kind), &namer->plan->target->file,
				  namer->naming->tracefs))
		return OURS;
	return TAKEN;
}

struct attempt {
	const struct planned *probe;
	struct stem stem;
	struct events *events;
	bool must_exist;
};

/* Takes the names with this number if none is another probe's. */
static bool claim(struct namer *namer, const struct attempt *attempt, uint32_t number,
		  bool has_suffix)
{
	struct event_name names[PROBE_KINDS];
	enum tenure tenures[PROBE_KINDS] = { FREE, FREE };

	names[ENTRY_PROBE] = names[RETURN_PROBE] =
		event_name_spell(&attempt->stem, number, has_suffix);
	if (has_suffix)
		stpcpy(strchr(names[RETURN_PROBE].text, '\0'), RETURN_SUFFIX);
	for (enum probe_kind kind = ENTRY_PROBE; kind < PROBE_KINDS; kind++)
		if (probe_arguments(attempt->probe, kind) &&
		    (tenures[kind] = tenure_of(namer, names[kind].text, attempt->probe, kind)) ==
			    TAKEN)
			return false;
	if (attempt->must_exist && tenures[ENTRY_PROBE] != OURS && tenures[RETURN_PROBE] != OURS)
		return false;

	for (enum probe_kind kind = ENTRY_PROBE; kind < PROBE_KINDS; kind++) {
		if (!probe_arguments(attempt->probe, kind))
			continue;
		attempt->events->name[kind] =
			pool_copy(namer->strings, names[kind].text, strlen(names[kind].text));
		attempt->events->is_installed[kind] = tenures[kind] == OURS;
		name_table_add(&namer->holders, attempt->events->name[kind])->value = NOT_SHARABLE;
	}
	return true;
}

static bool try_number(struct namer *namer, const struct attempt *attempt, uint32_t number)
{
	const struct planned *probe = attempt->probe;

	if (!probe->return_arguments)
		return claim(namer, attempt, number, false);
	if (probe->entry_arguments || !namer->naming->pattern)
		return claim(namer, attempt, number, true);

	/* A lone return probe is named as the script did, unless an entry probe has that name. */
	if (claim(namer, attempt, number, false))
		return true;

	struct event_name plain = event_name_spell(&attempt->stem, number, false);
	const struct installed_probe *holder =
		row_of(namer, name_table_find(&namer->holders, plain.text));

	return (attempt->must_exist || (holder && !holder->probe.is_return)) &&
	       claim(namer, attempt, number, true);
}

static struct stem stem_for(const struct namer *namer, const struct planned *probe)
{
	return namer->naming->pattern ? namer->pattern_stem : stem_of_function(probe->function);
}

/* Newest first: an older event with the same path and offset may be on a file since replaced. */
static void reuse_installed(struct namer *namer, struct attempt *attempt)
{
	const struct installed *installed = namer->naming->installed;
	uint64_t offset = attempt->probe->function->offset;
	size_t first = installed_first_at(installed, offset),
	       end = installed_first_at(installed, offset + 1);

	if (first == end)
		return;
	attempt->stem = stem_for(namer, attempt->probe);
	attempt->must_exist = true;
	while (end-- > first) {
		uint32_t number = event_name_number(installed->by_offset[end]->probe.event);

		if (number && try_number(namer, attempt, number))
			return;
	}
	try_number(namer, attempt, 1);
}

/* Before any numbering, so that a second f cannot take the name of a function called f_2. */
static void take_own_name(struct namer *namer, struct attempt *attempt)
{
	if (namer->naming->pattern)
		return;
	attempt->stem = stem_for(namer, attempt->probe);
	try_number(namer, attempt, 1);
}

static void take_next_number(struct namer *namer, struct attempt *attempt)
{
	attempt->stem = stem_for(namer, attempt->probe);

	struct event_name second =
		event_name_spell(&attempt->stem, 2, attempt->probe->return_arguments != NULL);
	struct name_slot *counter = name_table_find(&namer->counters, second.text);

	if (!counter)
		counter = name_table_add(&namer->counters, pool_copy(namer->strings, second.text,
								     strlen(second.text)));
	while (!try_number(namer, attempt, ++counter->value))
		continue;
}

struct events *events_name(const struct plan *plan, const struct naming *naming,
			   struct string_pool *strings)
{
	void (*const passes[])(struct namer *, struct attempt *) = { reuse_installed, take_own_name,
								     take_next_number };
	struct namer namer = { .plan = plan, .naming = naming, .strings = strings };
	struct events *events = allocate(plan->count, sizeof(*events));

	if (naming->pattern)
		namer.pattern_stem = stem_of_pattern(naming->pattern);
	note_holders(&namer);
	for (size_t pass = 0; pass < COUNT_OF(passes); pass++)
		for (size_t i = 0; i < plan->count; i++)
			if (!events[i].name[ENTRY_PROBE] && !events[i].name[RETURN_PROBE])
				passes[pass](&namer, &(struct attempt){ .probe = &plan->probes[i],
									.events = &events[i] });
	name_table_free(&namer.holders);
	name_table_free(&namer.counters);
	return events;
}
