#include "plan/skipped.h"

#include <stdlib.h>

#include "support/hashtable.h"
#include "support/report.h"

enum { MAX_NAMED_ONE_BY_ONE = 8 };

const char *state_word(enum function_state state)
{
	static const char *const words[] = {
		[STATE_OK] = "ok",
		[STATE_COLD] = "cold",
		[STATE_IFUNC] = "ifunc",
		[STATE_INSN] = "insn",
		[STATE_THUMB] = "thumb",
		[STATE_FIPS] = "fips",
		[STATE_MISCOUNT] = "count",
		[STATE_NO_RETURN_PROBE] = "return",
		[STATE_BARE_ADDRESS] = "address",
		[STATE_NO_CONVENTION] = "args",
		[STATE_NO_EXIT] = "return",
	};

	return words[state];
}

bool is_skipped(const struct point *point, bool force)
{
	return force ? point->state >= STATE_NO_CONVENTION : point->state != STATE_OK;
}

static void report_reason(const struct point *point, const char *names, bool is_forced)
{
	const char *word = state_word(point->state);

	if (is_skipped(point, is_forced))
		report_warning("%s: skipped (%s): %s%s", names, word, point->hazard,
			       is_skipped(point, true) ? "" : "; -f forces it");
	else if (point->state == STATE_MISCOUNT) /* the count of unsafe probes leaves it out */
		report_warning("%s: forced (%s): %s", names, word, point->hazard);
	else
		report_detail("%s: forced (%s): %s", names, word, point->hazard);
}

/* glibc keeps a plain memcpy for old programs beside the IFUNC that all others call. */
void skipped_warn_of_old_versions(const struct function_set *set)
{
	if (!set->resolver_count)
		return;

	const struct function *end = set->items + set->count;
	struct name_table resolvers = { 0 };

	for (const struct function *function = set->items; function < end; function++)
		if (function->is_resolver && function->is_default_version)
			name_table_add(&resolvers, function->symbol);
	for (const struct function *function = set->items; function < end; function++) {
		if (function->state != STATE_OK || function->is_default_version ||
		    !name_table_find(&resolvers, function->symbol))
			continue;

		AUTOFREE char *title = function_title(function);

		report_warning(
			"%s: only this old version gets a probe, and current programs do not call it",
			title);
	}
	name_table_free(&resolvers);
}

/* The points that are skipped for one reason. */
struct skipped_group {
	const struct point *first;
	struct name_list names;
};

void skipped_report(const struct points *points, bool is_forced, bool is_run)
{
	const struct point *end = points->items + points->count;
	struct name_table indexes = { 0 }; /* of the groups, plus 1 */
	struct skipped_group *groups = NULL;
	size_t total = 0, count = 0;

	for (const struct point *point = points->items; point < end; point++)
		total += point->state != STATE_OK;
	for (const struct point *point = points->items; total && point < end; point++) {
		if (point->state == STATE_OK)
			continue;

		struct name_slot *slot = name_table_add(&indexes, point->hazard);

		if (!slot->value || (!is_run && total <= MAX_NAMED_ONE_BY_ONE)) {
			((struct skipped_group *)array_add(&groups, &count, sizeof(*groups)))
				->first = point;
			slot->value = (uint32_t)count;
		}
		function_add_title(&groups[slot->value - 1].names, point->label);
	}
	for (size_t i = 0; i < count; i++) {
		AUTOFREE char *names = name_list_take(&groups[i].names);

		report_reason(groups[i].first, names, is_forced);
	}
	free(groups);
	name_table_free(&indexes);
}
