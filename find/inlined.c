#include "find/inlined.h"

#include <inttypes.h>
#include <stdlib.h>

#include "find/debuginfo.h"
#include "find/gocode.h"
#include "find/insn_site.h"
#include "find/symbolnames.h"
#include "names.h"
#include "support/report.h"

struct copy_search {
	struct function_set *set;
	const struct target *target;
	struct matcher *matcher;
	const char *line; /* as typed, if one is sought */
	bool demangle_names;
	struct name_table hosts; /* their names in DWARF */
	enum inlined_rule rule;  /* INLINED_IGNORED for -a and for a line */
	struct name_table noted; /* the symbols that are in `set->inlined` */
};

static const char *shown_name(const struct copy_search *search, const char *symbol,
			      struct demangled *buffer)
{
	enum { COST_PER_NAME_BYTE = 64 }; /* more than for a mention, since these are matched */

	return search->demangle_names ? name_shown(symbol, COST_PER_NAME_BYTE, buffer) : symbol;
}

static enum match match_of(const struct copy_search *search, const char *symbol)
{
	struct demangled buffer;

	if (!search->matcher)
		return MATCH_FOUND;
	if (!matcher_may_match(search->matcher, symbol, strlen(symbol), NULL))
		return MATCH_NONE;
	return matcher_match(
		search->matcher,
		&(struct name){ .symbol = symbol, .shown = shown_name(search, symbol, &buffer) });
}

static bool is_wanted(const char *symbol, void *context)
{
	const struct copy_search *search = context;

	if (name_table_find(&search->hosts, symbol))
		return true;
	/* Without -x, only what has a row in the results can be said to miss calls. */
	if (search->rule && !search->matcher->pattern.whole_name)
		return false;
	return match_of(search, symbol);
}

static void note_missed(struct copy_search *search, const char *symbol)
{
	struct demangled buffer;

	if (name_table_find(&search->noted, symbol))
		return;
	name_table_add(&search->noted, symbol);
	name_list_add(&search->set->inlined, "%s", shown_name(search, symbol, &buffer));
}

/*
 * Returns the slot that stands for a function's declaration: its name, its file's base name and its
 * line. Static functions of different sources may share a name, and one header may have several
 * paths. The slot's value is the index of the out-of-line copy in the set, plus 1.
 */
static struct name_slot *declaration_of(struct function_set *set, const struct dwarf_site *site)
{
	const char *file;
	uint64_t line;

	dwarf_declaration(set->debuginfo.dwarf, site, &file, &line);

	AUTOFREE char *key =
		xasprintf("%s %s:%" PRIu64, site->function, file ? basename(file) : "", line);

	return functions_intern(set, key);
}

static void add_copy(const struct dwarf_site *site, void *context)
{
	struct copy_search *search = context;
	struct function_set *set = search->set;
	uint64_t address = site->address;
	struct demangled buffer;
	struct go_function go;

	/* A wrapper calls the function of its name, which would count twice. */
	if (search->rule && site->is_wrapper)
		return;
	if (search->rule == INLINED_NOTED) {
		note_missed(search, site->function);
		return;
	}
	/* A Go function's first instructions run again when its stack has grown. */
	if (go_table_function_at(&search->target->go, address, &go) && go.address == address)
		address = gocode_entry(search->target, address);

	struct insn_site *insn_site = insn_sites_add(set, search->target, address,
						     search->line ? search->line : site->function);

	if (!insn_site)
		return;
	insn_site->scope = *site;
	insn_site->scope.address = address;
	if (site->may_miss)
		insn_site->doubt =
			"the optimiser split or repeated the code, and only its first part is probed";
	insn_site->kind = INSN_SITE_LINE;
	if (search->line)
		return;
	insn_site->kind = INSN_SITE_INLINED;
	insn_site->function.is_exact = match_of(search, site->function) == MATCH_EXACT;
	insn_site->function.name =
		functions_intern(set, shown_name(search, site->function, &buffer))->name;

	const struct name_slot *declaration = declaration_of(set, site);

	insn_site->point_key = declaration->name;
	if (declaration->value)
		insn_site->host = &set->items[declaration->value - 1];
}

/* Finds the out-of-line copies. A clone or a .part has its function's DWARF, but its own point. */
static const char *find_hosts(struct copy_search *search)
{
	struct function_set *set = search->set;
	char *origin = xreallocarray(NULL, TARGET_MAX_NAME + 1, 1);
	bool is_go = search->target->go.is_go;
	const char *cause = NULL;
	struct dwarf_site site;

	for (uint32_t i = 0; i < set->count; i++) {
		const struct function *function = &set->items[i];

		bool is_host = (is_go || !name_is_split_off(function->symbol)) &&
			       !name_origin(function->symbol, is_go, origin);

		if (!is_host && search->rule != INLINED_NOTED)
			continue;
		if ((cause = dwarf_site_at(set->debuginfo.dwarf, function->address, &site)))
			break;
		if (!site.function)
			continue;
		name_table_add(&search->hosts, site.function);
		if (search->rule != INLINED_NOTED)
			declaration_of(set, &site)->value = i + 1;
	}
	free(origin);
	return cause;
}

static const char *search_dwarf(struct copy_search *search)
{
	const char *cause = find_hosts(search);

	if (!cause)
		cause = dwarf_find_inlined(search->set->debuginfo.dwarf,
					   &(struct dwarf_search){ is_wanted, add_copy, search });
	name_table_free(&search->hosts);
	return cause;
}

const char *inlined_of_functions(struct function_set *set, const struct target *target,
				 struct matcher *matcher, bool demangle_names)
{
	struct copy_search search = { set, target, matcher, .demangle_names = demangle_names };

	if (debuginfo_open(&set->debuginfo, target))
		return NULL;

	const char *cause = search_dwarf(&search);

	return cause ? failure("%s: %s", target->name, cause) : NULL;
}

static void note_go_copy(const char *name, void *context)
{
	struct copy_search *search = context;

	if (name_table_find(&search->hosts, name))
		note_missed(search, name);
}

/* Without DWARF, Go's table or a .part symbol may show that copies exist, but not where. */
static void note_undescribed_copies(struct copy_search *search)
{
	struct function_set *set = search->set;
	const struct go_table *go = &search->target->go;
	size_t count = set->inlined.count;

	for (size_t i = 0; i < set->count; i++) {
		const struct function *function = &set->items[i];
		struct dwarf_site site = { 0 };

		if (!go->count && !set->split.count)
			break;
		if (set->debuginfo.dwarf && !set->debuginfo.has_warned)
			dwarf_site_at(set->debuginfo.dwarf, function->address, &site);
		if (site.function)
			continue;
		if (name_table_find(&set->split, function->symbol))
			note_missed(search, function->symbol);
		name_table_add(&search->hosts, function->symbol);
	}
	if (search->hosts.count)
		go_table_each_inlined(go, note_go_copy, search);
	name_table_free(&search->hosts);
	set->lacks_places_of_inlined = set->inlined.count > count;
}

void inlined_by_rule(struct function_set *set, const struct target *target, struct matcher *matcher)
{
	const struct pattern *pattern = &matcher->pattern;
	struct copy_search search = { set, target, matcher, .demangle_names = pattern->demangle,
				      .rule = pattern->inlined };

	if (!set->count && search.rule == INLINED_NOTED)
		return;
	if (!debuginfo_open_if_any(&set->debuginfo, target)) {
		const char *cause = search_dwarf(&search);

		if (cause) {
			debuginfo_warn(&set->debuginfo, target, cause);
			set->insn_site_count = 0;
		}
	}
	note_undescribed_copies(&search);
	name_table_free(&search.noted);
}

const char *inlined_of_line(struct function_set *set, const struct target *target, const char *text)
{
	struct copy_search search = { .set = set, .target = target, .line = text };
	const char *colon = strrchr(text, ':'), *cause;

	if (!colon || !colon[1] || colon[1 + strspn(colon + 1, "0123456789")] ||
	    !memchr(text, '.', (size_t)(colon - text)))
		return NULL;
	if (!(cause = debuginfo_open(&set->debuginfo, target)))
		cause = dwarf_find_line(set->debuginfo.dwarf, strview_between(text, colon),
					strtoull(colon + 1, NULL, 10),
					&(struct dwarf_search){ NULL, add_copy, &search });
	if (!cause)
		return NULL;
	cause = failure("%s: %.200s: %s", target->name, text, cause);
	if (set->insn_site_count)
		return cause;
	set->why_empty = pool_string(&set->strings, cause);
	return NULL;
}
