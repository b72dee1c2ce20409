#include "find/fips.h"

#include "match/sieve.h"
#include "support/memory.h"
#include <stdlib.h>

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
_Static_assert(GO + 1 == COUNT_OF(((struct fips_modules *)0)->ranges), "a range for each maker");

static bool ends_with(const char *name, size_t length, const char *ending)
{
	size_t size = strlen(ending);

	return length >= size && memcmp(name + length - size, ending, size) == 0;
}

/* A program may hold two copies of a module. The range then takes in both. */
static void take_bounds(struct fips_modules *fips, const struct elf_symbols *table)
{
	enum { MAX_NAME = 256 };
	struct elf_symbol symbol;

	for (size_t i = 1; i < table->count; i++) {
		if (!elf_symbol(table, i, &symbol) || symbol.section == SHN_UNDEF)
			continue;

		size_t length = strnlen(symbol.name, MAX_NAME);

		for (size_t k = 0; k < COUNT_OF(bounds); k++) {
			struct fips_range *range = &fips->ranges[k];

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
static struct elf_symbols largest_table(const struct elf *elf)
{
	struct elf_symbols all = { 0 }, exported = { 0 };

	if (!elf->word_size || elf_symbols_open(&all, elf, SHT_SYMTAB))
		all = (struct elf_symbols){ 0 };
	if (!elf->word_size || elf_symbols_open(&exported, elf, SHT_DYNSYM))
		return all;
	return exported.count > all.count ? exported : all;
}

/* A module's bounds are mostly hidden names, which go when a file's local symbols are stripped. */
static bool has_local_function(const struct elf *elf)
{
	struct elf_symbols table = largest_table(elf);
	struct elf_symbol symbol;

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

/* Tells whether the file names BoringSSL or a fork of it. Every command pays for this search. */
static bool search_names(struct fips_modules *fips, const struct elf *elf,
			 const struct mapped_file *file)
{
	enum { MANY_SYMBOLS = 1 << 18 }; /* whose names are not worth keeping in memory */
	static const char *const words[] = { "BORINGSSL_", "FIPS_" };
	struct elf_symbols table = largest_table(elf);
	bool is_found[2] = { false };

	seek_words(table.strings, words, is_found, table.count > MANY_SYMBOLS ? file : NULL);
	if (is_found[0] || is_found[1])
		take_bounds(fips, &table);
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
	const struct fips_range *ranges = fips->ranges;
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
	struct elf_symbols table = largest_table(elf);
	struct elf_symbol symbol;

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
	*fips = (struct fips_modules){ .elf = elf, .file = file, .go = go };

	bool has_boringssl = search_names(fips, elf, file);

	has_boringssl |= search_names(fips, &debug->elf, &debug->file);
	if ((has_boringssl && !has_bounds(&fips->ranges[BORINGSSL])) ||
	    !(has_local_function(elf) || has_local_function(&debug->elf)))
		fips->search = xcalloc(1, sizeof(*fips->search));
	if (go->is_go)
		find_go_module(&fips->ranges[GO], elf);
}

void fips_close(struct fips_modules *fips)
{
	free(fips->search);
}

/* This search reads the whole file, so it waits until some C code there is to take a probe. */
static bool has_module_without_bounds(const struct fips_modules *fips)
{
	struct fips_search *search = fips->search;

	if (search && !search->is_done) {
		search->is_done = true;
		search->has_module =
			has_text_of_test(fips) || (!has_bounds(&fips->ranges[WOLFCRYPT]) &&
						   defines_wolfcrypt_status(fips->elf));
	}
	return search && search->has_module;
}

const char *fips_hazard(const struct fips_modules *fips, uint64_t offset)
{
	uint64_t address;

	if (!elf_code_address(fips->elf, offset, &address))
		return NULL;
	for (size_t i = 0; i < COUNT_OF(fips->ranges); i++)
		if (address >= fips->ranges[i].start && address < fips->ranges[i].end)
			return HASHED;
	if (go_table_convention(fips->go, address) != CONVENTION_C)
		return NULL;
	return has_module_without_bounds(fips) ? MAYBE_HASHED : NULL;
}
