#include "find/slots.h"

#include <stdlib.h>

#include "support/memory.h"
#include "support/search.h"

static bool add(const struct elf_relocation *relocation, void *context)
{
	struct slots *slots = context;
	struct elf_relocation *kept = array_add(&slots->relocations, &slots->count, sizeof(*kept));

	*kept = *relocation;
	return true;
}

void slots_open(struct slots *slots, const struct elf *elf)
{
	slots->relocations = NULL;
	slots->count = 0;
	elf_symbols_open(&slots->symbols, elf, SHT_DYNSYM);
	elf_each_relocation(elf, add, slots);
	sorted_make(slots->relocations, slots->count, sizeof(*slots->relocations));
}

void slots_close(struct slots *slots)
{
	free(slots->relocations);
}

const struct elf_relocation *slots_relocation(const struct slots *slots, uint64_t address)
{
	const struct elf_relocation *relocation =
		sorted_nearest(slots->relocations, slots->count, sizeof(*relocation), address);

	return relocation && relocation->address == address ? relocation : NULL;
}

uint64_t slots_stored(const struct elf *elf, uint64_t address)
{
	return span_uint(elf_bytes_at(elf, address), 0, elf->word_size);
}

uint64_t slots_value(const struct slots *slots, uint64_t address)
{
	const struct elf_relocation *relocation = slots_relocation(slots, address);
	struct elf_symbol symbol;

	if (!relocation)
		return slots_stored(slots->symbols.elf, address);
	if (relocation->symbol && elf_symbol(&slots->symbols, relocation->symbol, &symbol))
		return symbol.section == SHN_UNDEF ? 0 : symbol.value;
	return relocation->addend;
}

bool slots_section_has(const struct elf *elf, const char *name, uint64_t address)
{
	struct elf_section section;

	if (!elf_section_named(elf, name, &section))
		return false;
	return address - section.address < section.size;
}
