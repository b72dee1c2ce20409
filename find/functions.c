#include "find/functions.h"

#include <stdlib.h>

#include "demangle/demangle.h"
#include "find/ifunc.h"
#include "find/shards.h"
#include "find/symbolnames.h"
#include "names.h"
#include "support/report.h"
#include "support/search.h"

/*
 * A crafted name of a hundred bytes can cost the demangler its whole limit, so a file has a limit
 * too. Once the file's is spent, a name may cost only in proportion to its length.
 */
enum { LEAST_FILE_COST = 32 << 20, COST_PER_FILE_BYTE = 16, COST_PER_NAME_BYTE = 8 };

/* Room for the forms of the one name that a search is looking at. */
struct name_buffers {
	char unversioned[TARGET_MAX_NAME]; /* without its @VERSION */
	char origin[TARGET_MAX_NAME + 1];  /* of the function that a clone was made from */
	struct demangled demangled;
};

struct search {
	struct name_buffers *buffers;
	struct function_set *set;
	const struct target *target;
	struct matcher *matcher;
	const uint64_t *address;
	bool demangle_names, ifuncs_only, allows_shards;
	size_t misplaced;
	bool seeks_clones;
	bool reads_generics; /* Go's, whose names the shortcut would miss */
};

/* Returns the symbol itself, or its demangled form in the search's buffer. */
static const char *shown_name(struct search *search, const char *symbol, size_t *length)
{
	struct demangled *demangled = &search->buffers->demangled;

	if (!search->demangle_names)
		return symbol;

	uint64_t allowance = search->set->demangling_allowance;
	enum demangle_status status = demangle_within(
		symbol, DEMANGLE_FULL, allowance ? UINT64_MAX : COST_PER_NAME_BYTE * strlen(symbol),
		demangled);

	search->set->demangling_allowance -=
		demangled->cost < allowance ? demangled->cost : allowance;
	search->set->left_mangled += status == DEMANGLE_MALFORMED || status == DEMANGLE_OVER_LIMIT;
	if (status != DEMANGLE_OK)
		return symbol;
	*length = demangled->length;
	return demangled->text;
}

static struct name split_version(const struct target_symbol *symbol, char *unversioned)
{
	const struct elf_symbol *raw = &symbol->raw;
	struct name name = { raw->name, NULL, raw->version, raw->is_default_version, false };
	size_t end = name_version_start(raw->name, symbol->name_length);

	if (end < symbol->name_length && !raw->version) {
		memcpy(unversioned, raw->name, end);
		unversioned[end] = '\0';
		name.symbol = unversioned;
		name.is_default_version = raw->name[end + 1] == '@';
		name.version = raw->name + end + 1 + name.is_default_version;
	}
	return name;
}

void functions_append(struct function_set *set, const struct function *function)
{
	set->items = grow(set->items, set->count, sizeof(*function));
	set->items[set->count++] = *function;
}

/* Some symbols, such as Go's runtime.etext, are typed as functions but only mark an end. */
static bool marks_end_of_code(const struct target *target, const struct target_symbol *symbol)
{
	uint64_t offset;

	return !symbol->raw.size && elf_code_offset(&target->elf, symbol->raw.value - 1, &offset) &&
	       !elf_code_offset(&target->elf, symbol->raw.value, &offset);
}

static bool origin_matches(struct search *search, struct name name)
{
	char *origin = search->buffers->origin;

	if (!search->seeks_clones || !name_origin(name.symbol, search->target->go.is_go, origin))
		return false;
	name.symbol = origin;
	name.shown = shown_name(search, name.symbol, &(size_t){ 0 });
	return matcher_match(search->matcher, &name) != MATCH_NONE;
}

/* gcc splits off a .part symbol so as to inline the rest, so one shows that copies exist. */
static void note_split(struct search *search, struct name name)
{
	const char *part = strstr(name.symbol, ".part.");
	char *origin = search->buffers->origin;

	if (!part || !search->matcher->pattern.inlined)
		return;
	memcpy(origin, name.symbol, (size_t)(part - name.symbol));
	origin[part - name.symbol] = '\0';
	name.symbol = origin;
	name.shown = shown_name(search, name.symbol, &(size_t){ 0 });
	name.is_split_off = false;
	if (matcher_match(search->matcher, &name))
		name_table_add(&search->set->split, pool_string(&search->set->strings, origin));
}

static bool is_wanted_label(const struct search *search, const struct target_symbol *symbol,
			    enum match match)
{
	const struct pattern *pattern = &search->matcher->pattern;

	return (match == MATCH_EXACT ||
		(pattern->whole_name && strstr(pattern->text, symbol->raw.name))) &&
	       target_has_code_label(symbol);
}

static void consider(const struct target_symbol *symbol, void *context)
{
	struct search *search = context;
	struct string_pool *strings = &search->set->strings;
	struct matcher *matcher = search->matcher;
	struct shards *shards = search->set->shards;
	enum match match = MATCH_FOUND;
	struct entry_point entry;
	size_t shown_length = 0;
	bool is_label = symbol->raw.type == STT_NOTYPE;

	if (search->ifuncs_only && symbol->raw.type != STT_GNU_IFUNC)
		return;
	if (matcher ? !matcher_may_match(matcher, symbol->raw.name, symbol->name_length,
					 symbol->raw.version) &&
			      !(search->reads_generics && strchr(symbol->raw.name, '['))
		    : is_label)
		return;
	if (name_is_stub(symbol->raw.name, symbol->name_length))
		return;

	struct name name = split_version(symbol, search->buffers->unversioned);

	/* Without a matcher, demangling waits until the names that came twice are gone. */
	if (matcher) {
		note_split(search, name);
		name.is_split_off =
			matcher->pattern.clones == CLONES_TAKEN && name_is_split_off(name.symbol);
		name.shown = shown_name(search, name.symbol, &shown_length);
		match = matcher_match(matcher, &name);
		if (is_label ? !match || !is_wanted_label(search, symbol, match)
			     : !match && !origin_matches(search, name))
			return;
		if (!match)
			name.shown = shown_name(search, name.symbol, &shown_length);
	}
	if (!target_entry_point(search->target, symbol, &entry)) {
		search->misplaced += !search->address && !marks_end_of_code(search->target, symbol);
		return;
	}
	if (search->address && entry.address != *search->address &&
	    symbol->raw.value != *search->address)
		return;

	if (shards && !shards_take(shards, search->target, entry.offset, symbol->raw.value))
		return;

	struct function function = {
		.offset = entry.offset,
		.address = entry.address,
		.size = symbol->raw.size,
		.symbol = name.symbol,
		.version = name.version,
		.binding = symbol->raw.binding,
		.is_default_version = !name.version || name.is_default_version,
		.is_exact = match == MATCH_EXACT,
		.is_thumb = entry.is_thumb,
		.is_data = entry.is_data,
		.is_resolver = symbol->raw.type == STT_GNU_IFUNC,
		.is_label = is_label,
		.is_clone = !match,
	};

	/* A shard is sorted and printed without the string tables, which may be larger than it. */
	if (name.symbol != symbol->raw.name || functions_are_sharded(search->set))
		function.symbol = pool_string(strings, name.symbol);
	function.name =
		shown_length ? pool_copy(strings, name.shown, shown_length) : function.symbol;
	functions_append(search->set, &function);
}

size_t functions_alias_count(const struct function_set *set, size_t first)
{
	size_t end = first + 1;

	while (end < set->count && set->items[end].offset == set->items[first].offset)
		end++;
	return end - first;
}

size_t functions_first_at(const struct function_set *set, uint64_t offset)
{
	return sorted_below(set->items, set->count, sizeof(struct function), offset);
}

bool functions_have(const struct function_set *set, uint64_t offset)
{
	size_t first = functions_first_at(set, offset);

	return first < set->count && set->items[first].offset == offset;
}

struct sort_key {
	union {
		uint64_t offset;
		size_t destination; /* after sorting: where the item at this index goes */
	};
	size_t source; /* where the item for this index is now */
};

/*
 * Returns sorted keys for the caller to free. With qsort() in place of this radix sort, sorting was
 * a sixth of the time of a large -l.
 */
static struct sort_key *keys_by_offset(const struct function_set *set, uint64_t limit)
{
	enum { DIGIT_BITS = 9, DIGITS = 1 << DIGIT_BITS };
	struct sort_key *keys = xreallocarray(NULL, set->count, sizeof(*keys));
	struct sort_key *sorted = xreallocarray(NULL, set->count, sizeof(*keys));

	for (size_t i = 0; i < set->count; i++)
		keys[i] = (struct sort_key){ { set->items[i].offset }, i };
	for (unsigned shift = 0; shift < 64 && limit >> shift; shift += DIGIT_BITS) {
		struct sort_key *unsorted = keys;
		size_t next[DIGITS + 1] = { 0 };

		for (size_t i = 0; i < set->count; i++)
			next[(unsorted[i].offset >> shift) % DIGITS + 1]++;
		for (size_t digit = 1; digit < DIGITS; digit++)
			next[digit] += next[digit - 1];
		for (size_t i = 0; i < set->count; i++)
			sorted[next[(unsorted[i].offset >> shift) % DIGITS]++] = unsorted[i];
		keys = sorted;
		sorted = unsorted;
	}
	free(sorted);
	return keys;
}

/* Sorts in place, since a second array would be the peak of memory. The sort is stable. */
static void sort_by_offset(struct function_set *set, uint64_t limit)
{
	struct sort_key *keys = keys_by_offset(set, limit);

	for (size_t i = 0; i < set->count; i++)
		keys[keys[i].source].destination = i;
	/*
	 * The items are swapped, since following each cycle would wait for one cache miss at a
	 * time.
	 */
	for (size_t i = 0; i < set->count; i++) {
		struct sort_key key = keys[i];
		struct function displaced = set->items[i];

		if (i + LOOK_AHEAD < set->count)
			prefetch_text((const char *)&set->items[keys[i + LOOK_AHEAD].source]);
		set->items[i] = set->items[key.source];
		set->items[key.source] = displaced;
		keys[key.destination].source = key.source;
		keys[key.source].destination = key.destination;
	}
	free(keys);
}

/* Puts the copies of a name together, those with a version first. */
static int by_bare_name(const void *left, const void *right)
{
	const struct function *a = left, *b = right;
	int order = strcmp(a->name, b->name);

	if (!order)
		order = function_compare_versions(b, a);
	return order ? order : b->is_exact - a->is_exact;
}

static int by_shown_name(const void *left, const void *right)
{
	return function_compare_names(left, right);
}

/* .symtab and .dynsym both list an exported function, the former often without its version. */
static bool repeats(const struct function *later, const struct function *earlier)
{
	return strcmp(later->name, earlier->name) == 0 &&
	       (!later->version || function_compare_versions(later, earlier) == 0);
}

static size_t drop_repeats(struct function *aliases, size_t count)
{
	size_t kept = 1;

	if (count == 1 || (count == 2 && repeats(&aliases[1], &aliases[0])))
		return 1;
	qsort(aliases, count, sizeof(*aliases), by_bare_name);
	for (size_t i = 1; i < count; i++)
		if (!repeats(&aliases[i], &aliases[kept - 1]))
			aliases[kept++] = aliases[i];
	return kept;
}

static void demangle_late(struct search *search, struct function *aliases, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		size_t length = 0;
		const char *shown = shown_name(search, aliases[i].symbol, &length);

		if (length)
			aliases[i].name = pool_copy(&search->set->strings, shown, length);
	}
}

/* Returns how many of the names at one offset remain, in order. */
static size_t merge_aliases(struct search *search, struct function *aliases, size_t count)
{
	count = drop_repeats(aliases, count);
	if (search->demangle_names && !search->matcher) {
		demangle_late(search, aliases, count);
		count = drop_repeats(aliases, count);
	}
	if (count > 1)
		qsort(aliases, count, sizeof(*aliases), by_shown_name);
	return count;
}

static void sort_and_merge(struct search *search)
{
	struct function_set *set = search->set;
	const struct shards *shards = set->shards;
	size_t kept = 0, asked = 0;

	sort_by_offset(set, search->target->file.contents.size);
	for (size_t first = 0, count; first < set->count; first += count) {
		struct function *aliases = &set->items[first];

		count = functions_alias_count(set, first);
		/* In this order the names lie all over memory. */
		for (; asked < first + LOOK_AHEAD && asked < set->count; asked++)
			prefetch_text(set->items[asked].name);
		/*
		 * A walk finds more than its shard, since symbols are filtered by value and not by
		 * offset.
		 */
		if (functions_are_sharded(set) &&
		    (aliases->offset < shards->start || aliases->offset >= shards->end))
			continue;

		size_t merged = merge_aliases(search, aliases, count);

		memmove(&set->items[kept], aliases, merged * sizeof(*aliases));
		kept += merged;
	}
	set->count = kept;
	set->items = xreallocarray(set->items, kept, sizeof(struct function));
}

/* An IFUNC's own symbol has the resolver's size; one for the implementation has the right one. */
static void take_implementation_size(const struct target_symbol *symbol, void *context)
{
	struct search *search = context;
	struct function_set *set = search->set;
	struct entry_point entry;

	if (!symbol->raw.size || !target_entry_point(search->target, symbol, &entry))
		return;

	size_t first = functions_first_at(set, entry.offset);

	if (first < set->count && set->items[first].offset == entry.offset &&
	    !set->items[first].size)
		set->items[first].size = symbol->raw.size;
}

static const char *size_implementations(struct search *search)
{
	struct function_set *set = search->set;
	const char *err = target_each_symbol(search->target, take_implementation_size, search);

	for (size_t first = 0, count; first < set->count; first += count) {
		struct function *aliases = &set->items[first];
		uint64_t size = 0;

		count = functions_alias_count(set, first);
		for (size_t i = 0; i < count && !size; i++)
			size = aliases[i].size;
		for (size_t i = 0; i < count; i++)
			if (aliases[i].is_implementation)
				aliases[i].size = size;
	}
	return err;
}

/* Keeps the resolvers aside, since ifunc_resolve() overwrites each with its implementation. */
static void copy_resolvers(struct function_set *set)
{
	for (size_t i = 0; i < set->count; i++) {
		if (!set->items[i].is_resolver)
			continue;
		set->resolvers = grow(set->resolvers, set->resolver_count, sizeof(struct function));
		set->resolvers[set->resolver_count++] = set->items[i];
	}
	sorted_make(set->resolvers, set->resolver_count, sizeof(struct function));
}

static const char *walk_symbols(struct search *search)
{
	struct function_set *set = search->set;
	const struct target *target = search->target;
	bool has_implementations = false, had_allowance = set->demangling_allowance;
	struct symbol_filter filter = { .wants_labels = true };

	if (functions_are_sharded(set))
		filter.range = &set->shards->values;
	if (search->matcher && !search->reads_generics)
		filter.words = matcher_sieve_words(search->matcher);

	const char *err = target_sift_symbols(target, &filter, consider, search);

	if (err)
		return err;
	if (search->misplaced && !filter.range)
		report_warning(
			"%s: left out %zu symbols whose code is not where the file's headers say",
			target->name, search->misplaced);
	if (functions_are_sharded(set) && !filter.range)
		return functions_next_shard(set, target, search->demangle_names);
	if (!search->address)
		copy_resolvers(set);
	if (set->resolver_count)
		ifunc_resolve(target, set->items, set->count);
	if (set->count)
		sort_and_merge(search);
	if (had_allowance && !set->demangling_allowance)
		report_warning(
			"%s: its names expand past the limit for a file, so the larger ones stay mangled",
			target->name);
	for (size_t i = 0; i < set->count; i++) {
		has_implementations |= set->items[i].is_implementation;
		if (search->address && set->items[i].is_resolver)
			set->items[i].hazard =
				"this address is an IFUNC's resolver, which runs once; give the function's name";
	}
	return has_implementations ? size_implementations(search) : NULL;
}

static const char *run_walk(struct search *search)
{
	search->buffers = xreallocarray(NULL, 1, sizeof(*search->buffers));

	const char *err = walk_symbols(search);

	free(search->buffers);
	return err;
}

static const char *run_search(struct search *search)
{
	*search->set = (struct function_set){
		.shards = search->allows_shards ? xcalloc(1, sizeof(struct shards)) : NULL,
		.demangling_allowance =
			LEAST_FILE_COST + COST_PER_FILE_BYTE * target_size(search->target),
	};
	return run_walk(search);
}

const char *functions_first_shard(struct function_set *set, const struct target *target,
				  bool demangle_names)
{
	return run_search(&(struct search){ .set = set,
					    .target = target,
					    .demangle_names = demangle_names,
					    .allows_shards = true });
}

bool functions_are_sharded(const struct function_set *set)
{
	return set->shards && set->shards->is_split;
}

const char *functions_next_shard(struct function_set *set, const struct target *target,
				 bool demangle_names)
{
	struct search search = { .set = set, .target = target, .demangle_names = demangle_names };
	const char *err = NULL;

	set->count = 0;
	while (!err && !set->count && shards_advance(set->shards, target)) {
		set->resolver_count = 0;
		pool_free(&set->strings);
		err = run_walk(&search);
	}
	return err;
}

const char *functions_matching(struct function_set *set, const struct target *target,
			       struct matcher *matcher, bool demangle_names)
{
	struct search search = {
		.set = set, .target = target, .matcher = matcher, .demangle_names = demangle_names
	};
	const struct pattern *pattern = matcher ? &matcher->pattern : NULL;

	if (pattern && pattern->clones) {
		search.seeks_clones = true;
		/* Type arguments may split the words of a method's name: (*List[int]).Push. */
		search.reads_generics =
			target->go.is_go && pattern->whole_name &&
			(pattern->syntax == SYNTAX_FIXED || strpbrk(pattern->text, ")\\"));
	}
	return run_search(&search);
}

const char *functions_at(struct function_set *set, const struct target *target, uint64_t address,
			 bool demangle_names)
{
	return run_search(&(struct search){ .set = set,
					    .target = target,
					    .address = &address,
					    .demangle_names = demangle_names });
}

const char *functions_indirect(struct function_set *set, const struct target *target)
{
	return run_search(&(struct search){ .set = set, .target = target, .ifuncs_only = true });
}

struct name_slot *functions_intern(struct function_set *set, const char *text)
{
	struct name_slot *slot = name_table_find(&set->texts, text);

	return slot ? slot : name_table_add(&set->texts, pool_string(&set->strings, text));
}

void functions_free(struct function_set *set)
{
	free(set->items);
	free(set->resolvers);
	free(set->clones);
	free(set->inlined.names);
	name_table_free(&set->split);
	free(set->shards);
	free(set->insn_sites);
	debuginfo_close(&set->debuginfo);
	name_table_free(&set->texts);
	pool_free(&set->strings);
	*set = (struct function_set){ 0 };
}
