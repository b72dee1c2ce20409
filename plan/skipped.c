#include "plan/skipped.h"

#include <stdlib.h>

#include "support/nametable.h"
#include "support/report.h"

enum { MAX_NAMED_ONE_BY_ONE = 8 };

const char *state_word(enum function_state state)
{
	static const char words[][8] = {
		[STATE_OK] = "ok",     [STATE_COLD] = "cold",   [STATE_IFUNC] = "ifunc",
		[STATE_INSN] = "insn", [STATE_THUMB] = "thumb", [STATE_NO_RETURN_PROBE] = "return",
	};

	return words[state];
}

/* The best-known name at an offset, unless one of its names gets a probe. */
static const struct function *skipped_alias(const struct function *aliases, size_t count)
{
	const struct function *best = NULL;

	for (size_t i = 0; i < count; i++) {
		if (aliases[i].state == STATE_OK)
			return NULL;
		if (!best || function_is_better_known(&aliases[i], best))
			best = &aliases[i];
	}
	return best;
}

static void report_reason(const struct function *function, size_t others, bool is_forced)
{
	char more[48] = "";

	if (others)
		snprintf(more, sizeof(more), " and %zu more", others);
	if (is_forced)
		report_detail("%s%s: forced (%s): %s", function_title(function), more,
			      state_word(function->state), function->hazard);
	else
		report_warning("%s%s: skipped (%s): %s; -f forces it", function_title(function),
			       more, state_word(function->state), function->hazard);
}

/* glibc keeps a plain memcpy for old programs beside the IFUNC that all others call. */
static void warn_of_old_versions(const struct function_set *set)
{
	const struct function *end = set->items + set->count;
	struct name_table resolvers = { 0 };

	for (const struct function *function = set->items; function < end; function++)
		if (function->is_resolver && function->is_default_version)
			name_table_add(&resolvers, function->symbol);
	for (const struct function *function = set->items; function < end; function++)
		if (function->state == STATE_OK && !function->is_default_version &&
		    name_table_find(&resolvers, function->symbol))
			report_warning(
				"%s: only this old version gets a probe, and current programs do not call it",
				function_title(function));
	name_table_free(&resolvers);
}

void skipped_report(const struct function_set *set, bool is_forced)
{
	const struct function **skipped = NULL;
	struct name_table reasons = { 0 };
	size_t total = 0;

	for (size_t first = 0, count; first < set->count; first += count) {
		const struct function *function = skipped_alias(
			&set->items[first], count = functions_alias_count(set, first));

		if (!function)
			continue;
		skipped = grow(skipped, total, sizeof(const struct function *));
		skipped[total++] = function;
		name_table_add(&reasons, function->hazard)->value++;
	}
	for (size_t i = 0; i < total; i++) {
		uint32_t *unreported = &name_table_find(&reasons, skipped[i]->hazard)->value;

		if (total <= MAX_NAMED_ONE_BY_ONE) {
			report_reason(skipped[i], 0, is_forced);
		} else if (*unreported) {
			report_reason(skipped[i], *unreported - 1, is_forced);
			*unreported = 0;
		}
	}
	if (total)
		warn_of_old_versions(set);
	name_table_free(&reasons);
	free(skipped);
}
