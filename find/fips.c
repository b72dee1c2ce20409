#include "find/fips.h"

#include <stdlib.h>

#include "match/sieve.h"
#include "support/memory.h"

#define HASHED "it lies in a FIPS module, whose integrity test a breakpoint would fail"
#define MAYBE_HASHED                                                                           \
	"it may lie in the file's FIPS module, whose integrity test a breakpoint would fail, " \
	"and whose bounds were stripped"

enum maker { BORINGSSL, WOLFCRYPT, OPENSSL, GO };

/* How the symbols end that enclose a module's code. A build may give them all a prefix. */
static const struct {
	const char *start, *end;
} bounds[] = {
	[BORINGSSL] = { "BORINGSSL_bcm_text_start", "BORINGSSL_bcm_text_end" }, /* AWS-LC too */
	[WOLFCRYPT] = { "wolfCrypt_FIPS_first", "wolfCrypt_FIPS_last" },
	[OPENSSL] = { "FIPS_text_start", "FIPS_text_end" }, /* its FIPS Object Module 2.0 */
};

_Static_assert(GO == COUNT_OF(bounds), "bounds for each maker but Go");

struct fips_search {
	struct fips_range {
		uint64_t start, end; /* virtual addresses */
	} ranges[GO + 1];            /* most are empty */
	bool has_read_names;
	bool may_lack_bounds; /* of a module, so that the whole file is yet to be searched */
	bool has_module_without_bounds;
};

static bool ends_with(const char *name, size_t length, const char *ending)
{
	size_t size = strlen(ending);

	return length >= size && memcmp(name + length - size, ending, size) == 0;
}

/* A program may hold two copies of a module. The range then takes in both. */
static void take_bounds(struct fips_search *search, const struct elf_symbols *table)
{
	enum { MAX_NAME = 256 };
	struct elf_symbol symbol;

	for (size_t i = 1; i < table->count; i++) {
		if (!elf_symbol(table, i, &symbol) || symbol.section == SHN_UNDEF)
			continue;

		size_t length = strnlen(symbol.name, MAX_NAME);

		for (size_t k = 0; k < COUNT_OF(bounds); k++) {
			struct fips_range *range = &search->ranges[k];

			if (ends_with(symbol.name, length, bounds[k].start) &&
			    (!range->start || symbol.value < range->start))
				range->start = symbol.value;
			if (ends_with(symbol.name, length, bounds[k].end) &&
			    symbol.value > range->end)
				range->end = symbol.value;
		}
	}
}

/* A whole .symtab has the names of .dynsym too. */
static void open_largest_table(struct elf_symbols *table, const struct elf *elf)
{
	size_t exported =
		elf->word_size && !elf_symbols_open(table, elf, SHT_DYNSYM) ? table->count : 0;

	if (elf->word_size && !elf_symbols_open(table, elf, SHT_SYMTAB) && table->count >= exported)
		return;
	if (!exported || elf_symbols_open(table, elf, SHT_DYNSYM)) {
		table->count = 0;
		table->strings = (struct span){ 0 };
	}
}

/* A module's bounds are mostly hidden names, which go when a file's local symbols are stripped. */
static bool has_local_function(const struct elf *elf)
{
	struct elf_symbols table;
	struct elf_symbol symbol;

	open_largest_table(&table, elf);
	for (size_t i = 1; i < table.count; i++) {
		if (!elf_symbol(&table, i, &symbol) || symbol.binding != STB_LOCAL)
			break;
		if (symbol.type == STT_FUNC)
			return true;
	}
	return false;
}

/*
 * Seeks two words in one pass, a stretch at a time so that the second search finds it in the cache.
 * With `file`, it gives back that file's pages as it goes.
 */
static void seek_words(struct span bytes, const char *const words[2], bool is_found[2],
		       const struct mapped_file *file)
{
	enum { STRETCH = 1 << 15, LONGEST_WORD = 32, BYTES_BETWEEN_RELEASES = 1 << 23 };

	for (uint64_t at = 0; at < bytes.size; at += STRETCH) {
		struct span stretch = span_from(bytes, at);

		if (stretch.size > STRETCH + LONGEST_WORD)
			stretch = span_slice(stretch, 0, STRETCH + LONGEST_WORD);
		if (file && at && at % BYTES_BETWEEN_RELEASES == 0)
			file_release_pages(file);
		for (int i = 0; i < 2; i++)
			is_found[i] = is_found[i] || (words[i] && sieve_finds(stretch, words[i]));
	}
}

/* Tells whether the file names BoringSSL or a fork of it. */
static bool search_names(struct fips_search *search, const struct elf *elf,
			 const struct mapped_file *file)
{
	enum { MANY_SYMBOLS = 1 << 18 }; /* whose names are not worth keeping in memory */
	static const char *const words[] = { "BORINGSSL_", "FIPS_" };
	struct elf_symbols table;
	bool is_found[2] = { false };

	open_largest_table(&table, elf);
	seek_words(table.strings, words, is_found, table.count > MANY_SYMBOLS ? file : NULL);
	if (is_found[0] || is_found[1])
		take_bounds(search, &table);
	return is_found[0];
}

struct relocated_range {
	uint64_t address, word_size; /* of its two words */
	struct fips_range *range;
};

static bool take_relocation(const struct elf_relocation *relocation, void *context)
{
	const struct relocated_range *words = context;

	if (relocation->address == words->address)
		words->range->start = relocation->addend;
	if (relocation->address == words->address + words->word_size)
		words->range->end = relocation->addend;
	return true;
}

/*
 * From Go 1.24 on, GODEBUG=fips140=on makes any program test its module. The section holds a magic
 * text, the sum and its own address, and then the bounds of the code.
 */
static void find_go_module(struct fips_range *range, const struct elf *elf)
{
	enum { MAGIC_SIZE = 16, SUM_SIZE = 32 };
	unsigned word_size = elf->word_size, place = MAGIC_SIZE + SUM_SIZE + word_size;
	struct elf_section section;

	if (!elf_section_named(elf, ".go.fipsinfo", &section))
		return;
	range->start = span_uint(section.contents, place, word_size);
	range->end = span_uint(section.contents, place + word_size, word_size);
	if (!range->end) /* lld leaves the words of a PIE to the loader */
		elf_each_relocation(
			elf, take_relocation,
			&(struct relocated_range){ section.address + place, word_size, range });
}

static bool has_bounds(const struct fips_range *range)
{
	return range->start && range->end;
}

/* Only a FIPS build has the message of BoringSSL's and AWS-LC's test, or the key of OpenSSL's. */
static bool has_text_of_test(const struct fips_modules *fips)
{
	const struct fips_range *ranges = fips->search->ranges;
	const char *const texts[] = {
		has_bounds(&ranges[BORINGSSL]) ? NULL : "FIPS integrity test",
		has_bounds(&ranges[OPENSSL]) ? NULL : "etaonrishdlcupfm",
	};
	uint64_t allowance = fips->elf->file.size; /* crafted segments may all overlap */
	struct elf_segment segment;
	bool is_found[2] = { false };

	for (uint32_t i = 0; elf_segment(fips->elf, i, &segment); i++) {
		if (segment.type != PT_LOAD || segment.contents.size > allowance)
			continue;
		allowance -= segment.contents.size;
		seek_words(segment.contents, texts, is_found, fips->file);
	}
	return is_found[0] || is_found[1];
}

/* No text is known that only a FIPS build of wolfCrypt has, but its library exports this name. */
static bool defines_wolfcrypt_status(const struct elf *elf)
{
	static const char name[] = "wolfCrypt_GetStatus_fips";
	struct elf_symbols table;
	struct elf_symbol symbol;

	open_largest_table(&table, elf);
	if (!sieve_finds(table.strings, name))
		return false;
	for (size_t i = 1; i < table.count; i++)
		if (elf_symbol(&table, i, &symbol) && symbol.section != SHN_UNDEF &&
		    strcmp(symbol.name, name) == 0)
			return true;
	return false;
}

void fips_open(struct fips_modules *fips, const struct elf *elf, const struct mapped_file *file,
	       const struct debug_file *debug, const struct go_table *go)
{
	*fips = (struct fips_modules){ elf, file, debug, go, xcalloc(1, sizeof(*fips->search)) };
	if (go->is_go)
		find_go_module(&fips->search->ranges[GO], elf);
}

void fips_close(struct fips_modules *fips)
{
	free(fips->search);
}

static void read_names(const struct fips_modules *fips)
{
	struct fips_search *search = fips->search;
	const struct debug_file *debug = fips->debug;
	bool has_boringssl = search_names(search, fips->elf, fips->file);

	has_boringssl |= search_names(search, &debug->elf, &debug->file);
	search->has_read_names = true;
	search->may_lack_bounds =
		(has_boringssl && !has_bounds(&search->ranges[BORINGSSL])) ||
		!(has_local_function(fips->elf) || has_local_function(&debug->elf));
}

/* This search reads the whole file. */
static bool has_module_without_bounds(const struct fips_modules *fips)
{
	struct fips_search *search = fips->search;

	if (search->may_lack_bounds)
		search->has_module_without_bounds =
			has_text_of_test(fips) || (!has_bounds(&search->ranges[WOLFCRYPT]) &&
						   defines_wolfcrypt_status(fips->elf));
	search->may_lack_bounds = false;
	return search->has_module_without_bounds;
}

static bool is_in_module(const struct fips_search *search, uint64_t address)
{
	for (size_t i = 0; i < COUNT_OF(search->ranges); i++)
		if (address >= search->ranges[i].start && address < search->ranges[i].end)
			return true;
	return false;
}

const char *fips_hazard(const struct fips_modules *fips, uint64_t offset)
{
	uint64_t address;

	if (!elf_code_address(fips->elf, offset, &address))
		return NULL;

	bool may_be_go = go_table_convention(fips->go, address) != CONVENTION_C;

	/* The modules that have symbols for bounds hold nothing that Go has compiled. */
	if (!fips->search->has_read_names && (!may_be_go || fips->go->err))
		read_names(fips);
	if (is_in_module(fips->search, address))
		return HASHED;
	return !may_be_go && has_module_without_bounds(fips) ? MAYBE_HASHED : NULL;
}
