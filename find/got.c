#include "find/got.h"

#include <stdlib.h>

#include "support/memory.h"
#include "support/search.h"

static bool add(const struct elf_relocation *relocation, void *context)
{
	struct got *got = context;
	struct elf_relocation *kept = array_add(&got->relocations, &got->count, sizeof(*kept));

	*kept = *relocation;
	return true;
}

void got_open(struct got *got, const struct elf *elf)
{
	got->relocations = NULL;
	got->count = 0;
	elf_symbols_open(&got->symbols, elf, SHT_DYNSYM);
	elf_each_relocation(elf, add, got);
	sorted_make(got->relocations, got->count, sizeof(*got->relocations));
}

void got_close(struct got *got)
{
	free(got->relocations);
}

const struct elf_relocation *got_relocation(const struct got *got, uint64_t address)
{
	const struct elf_relocation *relocation =
		sorted_nearest(got->relocations, got->count, sizeof(*relocation), address);

	return relocation && relocation->address == address ? relocation : NULL;
}

uint64_t got_stored(const struct elf *elf, uint64_t address)
{
	return span_uint(elf_bytes_at(elf, address), 0, elf->word_size);
}

uint64_t got_value(const struct got *got, uint64_t address)
{
	const struct elf_relocation *relocation = got_relocation(got, address);
	struct elf_symbol symbol;

	if (!relocation)
		return got_stored(got->symbols.elf, address);
	if (relocation->symbol && elf_symbol(&got->symbols, relocation->symbol, &symbol))
		return symbol.section == SHN_UNDEF ? 0 : symbol.value;
	return relocation->addend;
}

bool got_section_has(const struct elf *elf, const char *name, uint64_t address)
{
	struct elf_section section;

	if (!elf_section_named(elf, name, &section))
		return false;
	return address - section.address < section.size;
}
