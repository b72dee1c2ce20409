#include "find/exclusion.h"

#include <stdlib.h>

#include "find/symbolnames.h"

const char *exclusion_compile(struct matcher *matcher, const struct pattern *pattern)
{
	struct pattern excluded = *pattern;

	excluded.text = pattern->excluded;

	const char *err = matcher_compile(matcher, &excluded);

	return err ? failure("-N %s", err) : NULL;
}

static bool matches_symbol(struct matcher *matcher, const struct function *function,
			   const char *symbol)
{
	struct demangled buffer;
	bool is_demangled = matcher->pattern.demangle &&
			    demangle(symbol, DEMANGLE_FULL, &buffer) == DEMANGLE_OK;

	return matcher_match(matcher, &(struct name){ symbol, is_demangled ? buffer.text : symbol,
						      function->version,
						      function->is_default_version, false });
}

static bool matches(struct matcher *matcher, const struct target *target,
		    const struct function *function)
{
	const char *symbol = function->symbol ? function->symbol : function->name;
	const char *colon = strchr(symbol, ':');

	if (matches_symbol(matcher, function, symbol))
		return true;
	if (matcher->pattern.selects_usdt)
		return colon && matcher->pattern.whole_name &&
		       matches_symbol(matcher, function, colon + 1);

	AUTOFREE char *origin = xstrdup(symbol);

	return name_origin(symbol, target->go.is_go, origin) &&
	       matches_symbol(matcher, function, origin);
}

const struct function *exclusion_match(struct matcher *matcher, const struct function_set *set,
				       const struct target *target, uint64_t offset)
{
	for (size_t i = functions_first_at(set, offset);
	     i < set->count && set->items[i].offset == offset; i++)
		if (matches(matcher, target, &set->items[i]))
			return &set->items[i];
	return NULL;
}

/* Whoever leaves out all names with an underscore may not mean to lose malloc. */
static void note_by_alias(struct name_list *notes, struct matcher *matcher,
			  const struct target *target, const struct function *aliases, size_t count,
			  const struct function *match)
{
	const struct function *best = aliases;

	for (size_t i = 1; i < count; i++)
		if (function_is_better_known(&aliases[i], best))
			best = &aliases[i];
	if (!matches(matcher, target, best))
		name_list_add(notes, "%s as %s", best->name, match->name);
}

/* Returns each function's new place, or NULL, for the caller to free. */
static const struct function **drop_functions(struct function_set *set, const struct target *target,
					      struct matcher *matcher)
{
	const struct function **places = xcalloc(set->count, sizeof(const struct function *));
	struct name_list notes = { 0 };
	size_t kept = 0;

	for (size_t first = 0, count; first < set->count; first += count) {
		const struct function *match =
			exclusion_match(matcher, set, target, set->items[first].offset);

		count = functions_alias_count(set, first);
		if (match)
			note_by_alias(&notes, matcher, target, &set->items[first], count, match);
		for (size_t i = first; !match && i < first + count; i++)
			places[i] = &set->items[kept++];
	}
	for (size_t i = 0, next = 0; i < set->count; i++)
		if (places[i])
			set->items[next++] = set->items[i];
	set->count = kept;

	AUTOFREE char *names = name_list_take(&notes);

	if (names)
		report_warning("-N: leaves out functions by their other names: %s", names);
	return places;
}

static size_t drop_among(struct function *functions, size_t count, const struct target *target,
			 struct matcher *matcher)
{
	size_t kept = 0;

	for (size_t i = 0; i < count; i++)
		if (!matches(matcher, target, &functions[i]))
			functions[kept++] = functions[i];
	return kept;
}

static void drop_matches(struct function_set *set, const struct target *target,
			 struct matcher *matcher)
{
	size_t before = set->count + set->insn_site_count, kept = 0;
	const struct function **places = drop_functions(set, target, matcher);

	for (size_t i = 0; i < set->insn_site_count; i++) {
		struct insn_site site = set->insn_sites[i];

		if (site.host && !(site.host = places[site.host - set->items]))
			continue;
		if (!matches(matcher, target, &site.function))
			set->insn_sites[kept++] = site;
	}
	free(places);
	set->insn_site_count = kept;
	set->resolver_count = drop_among(set->resolvers, set->resolver_count, target, matcher);
	set->clone_count = drop_among(set->clones, set->clone_count, target, matcher);
	set->has_excluded = set->count + kept < before;
}

const char *exclusion_apply(struct function_set *set, const struct target *target,
			    const struct pattern *pattern)
{
	struct matcher matcher;
	const char *err = exclusion_compile(&matcher, pattern);

	if (!err)
		drop_matches(set, target, &matcher);
	matcher_free(&matcher);
	return err;
}
