#include "plan/icf.h"

#include <stdlib.h>

#include "find/symbolnames.h"
#include "support/hashtable.h"
#include "support/report.h"
#include "support/search.h"
#include "support/strview.h"

struct fold_search {
	const struct point *points;
	size_t count;
	bool folds_globals;
	struct name_table seen;
	struct name_list others;
};

/* GNU ld folds nothing, and C compilers keep the addresses of global functions apart. */
static bool may_fold_globals(const struct elf *elf)
{
	struct elf_section section;

	return !is_built_with(elf, "GCC") || is_built_with(elf, "LLD") ||
	       is_built_with(elf, "mold") || is_built_with(elf, "rustc") ||
	       elf_section_named(elf, ".note.gnu.gold-version", &section);
}

static bool is_mangled(const char *symbol)
{
	return *symbol == '_' && (symbol[1] == 'Z' || symbol[1] == 'R');
}

static bool is_glibcs(const char *version)
{
	return version && has_prefix(version, "GLIBC_");
}

/* The constructors C1 and C2 are one function to their author, and so are D1 and D2. */
static bool are_variants(struct strview a, struct strview b)
{
	size_t same = 0;

	while (same < a.length && a.start[same] == b.start[same])
		same++;
	return a.length == b.length && same && strchr("CDI", a.start[same - 1]) &&
	       !memcmp(a.start + same + 1, b.start + same + 1, a.length - same - 1);
}

/* Whether one name ends another after an underscore, as malloc does je_malloc. */
static bool is_ending_of(struct strview name, struct strview longer)
{
	size_t start = longer.length - name.length;

	return longer.length > name.length && longer.start[start - 1] == '_' &&
	       !memcmp(longer.start + start, name.start, name.length);
}

static bool is_old(const struct elf_symbol *symbol)
{
	return symbol->version ? !symbol->is_default_version
			       : strchr(symbol->name, '@') && !strstr(symbol->name, "@@");
}

/* A file does not tell an alias from a folded function, but aliases follow customs. */
static bool is_alias(const struct function *label, const struct elf_symbol *other,
		     bool folds_globals)
{
	struct strview a = { label->symbol, strcspn(label->symbol, ".@") };
	struct strview b = { other->name, strcspn(other->name, ".@") };

	/* glibc folds nothing, but gives many of its functions several plain names. */
	if (strview_equals(a, b) || other->type == STT_GNU_IFUNC || is_glibcs(label->version) ||
	    is_glibcs(other->version) || strstr(other->name, "@GLIBC_"))
		return true;
	if (is_mangled(a.start) && is_mangled(b.start))
		return are_variants(a, b);
	if (!folds_globals && label->binding != STB_LOCAL && other->binding != STB_LOCAL)
		return true;
	return (*a.start == '_' && !is_mangled(a.start)) ||
	       (*b.start == '_' && !is_mangled(b.start)) || label->binding == STB_WEAK ||
	       other->binding == STB_WEAK || !label->is_default_version || is_old(other) ||
	       is_ending_of(a, b) || is_ending_of(b, a);
}

static uint64_t offset_at(const void *points, size_t index)
{
	return ((const struct point *)points)[index].label->offset;
}

static void consider(const struct target_symbol *symbol, void *context)
{
	struct fold_search *search = context;
	const char *name = symbol->raw.name;
	struct entry_point entry;
	struct demangled buffer;

	if (!target_entry_point(search->points->target, symbol, &entry))
		return;

	size_t index = search_first(search->points, search->count, entry.offset, offset_at);
	const struct function *label = index < search->count ? search->points[index].label : NULL;

	if (!label || label->offset != entry.offset || !label->size || label->is_implementation ||
	    label->size != symbol->raw.size ||
	    is_alias(label, &symbol->raw, search->folds_globals) ||
	    name_table_add(&search->seen, name)->value++)
		return;
	if (label->name != label->symbol)
		name = name_shown(name, NAME_MENTION_COST, &buffer);
	if (strcmp(name, label->name) != 0)
		name_list_add(&search->others, "%.200s (as %.200s)", name, label->name);
}

void icf_warn(const struct point *points, size_t count)
{
	struct fold_search search = { .points = points,
				      .count = count,
				      .folds_globals = may_fold_globals(&points->target->elf) };
	struct sieve sieve = { .limit = UINT64_MAX, .cell_shift = 4 };
	bool may_be_folded = false;

	/* Go's linker folds nothing, so its functions are not worth a pass. */
	for (size_t i = 0; i < count; i++) {
		sieve_add(&sieve, points[i].label->address);
		may_be_folded |= points[i].convention == CONVENTION_C;
	}
	if (may_be_folded)
		(void)target_sift_symbols(points->target,
					  &(struct symbol_filter){ .addresses = &sieve }, consider,
					  &search);

	AUTOFREE char *others = name_list_take(&search.others);

	if (others)
		report_warning("%s: some functions share one body, so the hits include calls of %s",
			       points->target->name, others);
	name_table_free(&search.seen);
}

/* Weak, local and underscored names are aliases, which nobody would count apart. */
static bool is_other_function(const struct function *other, const struct function *function)
{
	return strcmp(other->symbol, function->symbol) != 0 && other->binding == STB_GLOBAL &&
	       *other->symbol != '_';
}

void icf_warn_of_shared_ifuncs(const struct point *points, size_t count)
{
	const struct target *target = points->target;
	struct function_set all = { 0 };

	for (size_t index = 0; index < count; index++) {
		const struct function *function = points[index].label;
		struct name_list others = { 0 };

		if (!function->is_implementation ||
		    (!all.count && functions_indirect(&all, target)))
			continue;
		for (size_t i = functions_first_at(&all, function->offset);
		     i < all.count && all.items[i].offset == function->offset; i++)
			if (is_other_function(&all.items[i], function))
				name_list_add(&others, "%s", all.items[i].name);

		AUTOFREE char *names = name_list_take(&others);

		if (names)
			report_warning(
				"%s shares its implementation with %s, whose calls count too",
				function->name, names);
	}
	functions_free(&all);
}
