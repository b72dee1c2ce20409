#include "find/fips.h"

#include "find/parts.h"
#include "match/sieve.h"
#include "support/memory.h"

#define HASHED "it lies in a FIPS module, whose integrity test a breakpoint would fail"
#define MAYBE_HASHED                                                                           \
	"it may lie in the file's FIPS module, whose integrity test a breakpoint would fail, " \
	"and whose bounds were stripped"

/* How the symbols end that enclose a module's code. A build may give them all a prefix. */
static const struct {
	const char *start, *end;
} bounds[] = {
	{ "BORINGSSL_bcm_text_start", "BORINGSSL_bcm_text_end" }, /* AWS-LC too */
	{ "wolfCrypt_FIPS_first", "wolfCrypt_FIPS_last" },
	{ "FIPS_text_start", "FIPS_text_end" }, /* OpenSSL's FIPS Object Module 2.0 */
};

enum { BYTES_BETWEEN_RELEASES = 1 << 23 };
enum { BORINGSSL, GO = COUNT_OF(bounds) };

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

/* BoringSSL's own names are hidden ones, which go when a file's local symbols are stripped. */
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

/* With some bytes more, so that every word which starts in it is whole. */
static struct span stretch_of(struct span bytes, uint64_t start, uint64_t size)
{
	enum { OVERLAP = 32 };
	struct span rest = span_from(bytes, start);

	return rest.size > size + OVERLAP ? span_slice(rest, 0, size + OVERLAP) : rest;
}

/* Tells whether the file names BoringSSL or a fork of it. Every command pays for this search. */
static bool search_names(struct fips_modules *fips, const struct elf *elf,
			 const struct mapped_file *file)
{
	enum { STRETCH = 1 << 15 };
	struct elf_symbols table = largest_table(elf);
	bool has_boringssl = false, has_fips = false;

	for (uint64_t at = 0; at < table.strings.size; at += STRETCH) {
		struct span stretch = stretch_of(table.strings, at, STRETCH);

		has_boringssl = has_boringssl || sieve_finds(stretch, "BORINGSSL_");
		has_fips = has_fips || sieve_finds(stretch, "FIPS_");
		if (table.count > FUNCTIONS_IN_PART && at % BYTES_BETWEEN_RELEASES == 0)
			file_release_pages(file);
	}
	if (has_boringssl || has_fips)
		take_bounds(fips, &table);
	return has_boringssl;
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

/* Only a FIPS build of BoringSSL or AWS-LC has this message. */
static bool has_test_message(struct span bytes, const struct mapped_file *file)
{
	static const char message[] = "FIPS integrity test";

	for (uint64_t at = 0; at < bytes.size; at += BYTES_BETWEEN_RELEASES) {
		struct span stretch = stretch_of(bytes, at, BYTES_BETWEEN_RELEASES);

		if (at)
			file_release_pages(file);
		if (stretch.bytes && sieve_finds(stretch, "FIPS integrity") &&
		    memmem(stretch.bytes, stretch.size, message, strlen(message)))
			return true;
	}
	return false;
}

static bool mentions_integrity_test(const struct target *target)
{
	uint64_t allowance = target->elf.file.size; /* crafted segments may all overlap */
	struct elf_segment segment;

	for (uint32_t i = 0; elf_segment(&target->elf, i, &segment); i++) {
		if (segment.type != PT_LOAD || segment.contents.size > allowance)
			continue;
		allowance -= segment.contents.size;
		if (has_test_message(segment.contents, &target->file))
			return true;
	}
	return false;
}

void fips_find(struct target *target)
{
	struct fips_modules *fips = &target->fips;
	const struct fips_range *boringssl = &fips->ranges[BORINGSSL];
	bool has_boringssl = search_names(fips, &target->elf, &target->file);

	has_boringssl |= search_names(fips, &target->debug.elf, &target->debug.file);
	if (!(boringssl->start && boringssl->end) &&
	    (has_boringssl ||
	     !(has_local_function(&target->elf) || has_local_function(&target->debug.elf))))
		fips->search = allocate(1, sizeof(*fips->search));
	if (target->go.is_go)
		find_go_module(&fips->ranges[GO], &target->elf);
}

/* It reads the whole file, so it waits until C code there is to take a probe. */
static bool has_module_without_bounds(const struct target *target)
{
	struct fips_search *search = target->fips.search;

	if (search && !search->is_done)
		*search = (struct fips_search){ true, mentions_integrity_test(target) };
	return search && search->has_module;
}

const char *fips_hazard(const struct target *target, uint64_t offset)
{
	const struct fips_modules *fips = &target->fips;
	uint64_t address;

	if (!elf_code_address(&target->elf, offset, &address))
		return NULL;
	for (size_t i = 0; i < COUNT_OF(fips->ranges); i++)
		if (address >= fips->ranges[i].start && address < fips->ranges[i].end)
			return HASHED;
	if (go_table_convention(&target->go, address) != CONVENTION_C)
		return NULL;
	return has_module_without_bounds(target) ? MAYBE_HASHED : NULL;
}
