#include "find/got.h"

#include <stdlib.h>

#include "support/memory.h"
#include "support/search.h"

static bool add(const struct elf_relocation *relocation, void *context)
{
	struct got *slots = context;
	struct elf_relocation *kept = array_add(&slots->relocations, &slots->count, sizeof(*kept));

	*kept = *relocation;
	return true;
}

void got_open(struct got *slots, const struct elf *elf)
{
	slots->relocations = NULL;
	slots->count = 0;
	elf_symbols_open(&slots->symbols, elf, SHT_DYNSYM);
	elf_each_relocation(elf, add, slots);
	sorted_make(slots->relocations, slots->count, sizeof(*slots->relocations));
}

void got_close(struct got *slots)
{
	free(slots->relocations);
}

const struct elf_relocation *got_relocation(const struct got *slots, uint64_t address)
{
	const struct elf_relocation *relocation =
		sorted_nearest(slots->relocations, slots->count, sizeof(*relocation), address);

	return relocation && relocation->address == address ? relocation : NULL;
}

uint64_t got_stored(const struct elf *elf, uint64_t address)
{
	return span_uint(elf_bytes_at(elf, address), 0, elf->word_size);
}

uint64_t got_value(const struct got *slots, uint64_t address)
{
	const struct elf_relocation *relocation = got_relocation(slots, address);
	struct elf_symbol symbol;

	if (!relocation)
		return got_stored(slots->symbols.elf, address);
	if (relocation->symbol && elf_symbol(&slots->symbols, relocation->symbol, &symbol))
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
