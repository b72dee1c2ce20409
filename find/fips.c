#include "find/fips.h"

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

enum { BORINGSSL, GO = COUNT_OF(bounds) };

_Static_assert(GO + 1 == COUNT_OF(((struct fips_modules *)0)->ranges), "a range for each maker");

static bool contains(struct span bytes, const char *text)
{
	return bytes.bytes && memmem(bytes.bytes, bytes.size, text, strlen(text));
}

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

/* Tells whether the table names BoringSSL or a fork of it. Most files need only two searches. */
static bool search_table(struct fips_modules *fips, const struct elf *elf, uint32_t type)
{
	struct elf_symbols table;

	if (!elf->word_size || elf_symbols_open(&table, elf, type))
		return false;

	bool has_boringssl = contains(table.strings, "BORINGSSL_");

	if (has_boringssl || contains(table.strings, "FIPS_"))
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
static bool mentions_integrity_test(const struct elf *elf)
{
	for (uint32_t i = 0; i < elf->load_count; i++)
		if (contains(elf_bytes_at(elf, elf->loads[i].address), "FIPS integrity test"))
			return true;
	return false;
}

void fips_find(struct target *target)
{
	struct fips_modules *fips = &target->fips;
	const struct fips_range *boringssl = &fips->ranges[BORINGSSL];
	bool has_boringssl = search_table(fips, &target->elf, SHT_SYMTAB);

	has_boringssl |= search_table(fips, &target->elf, SHT_DYNSYM);
	has_boringssl |= search_table(fips, &target->debug.elf, SHT_SYMTAB);
	if (has_boringssl && !(boringssl->start && boringssl->end))
		fips->has_unknown_bounds = mentions_integrity_test(&target->elf);
	if (target->go.is_go)
		find_go_module(&fips->ranges[GO], &target->elf);
}

static bool is_go_code(const struct target *target, uint64_t address)
{
	return go_table_convention(&target->go, address) != CONVENTION_C;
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
	return fips->has_unknown_bounds && !is_go_code(target, address) ? MAYBE_HASHED : NULL;
}

const char *fips_hazard_unnamed(const struct target *target, uint64_t offset)
{
	const char *hazard = fips_hazard(target, offset);
	uint64_t address;

	if (hazard || target->fips.ranges[BORINGSSL].end ||
	    !elf_code_address(&target->elf, offset, &address) || is_go_code(target, address))
		return hazard;
	return mentions_integrity_test(&target->elf) ? MAYBE_HASHED : NULL;
}
