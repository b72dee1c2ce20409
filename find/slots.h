/* The words of a file that the loader fills in, such as those of its GOT. */
#ifndef FIND_SLOTS_H
#define FIND_SLOTS_H

#include "elfparse.h"

struct slots {
	struct elf_relocation *relocations; /* sorted by address */
	size_t count;
	struct elf_symbols symbols; /* the dynamic ones */
};

void slots_open(struct slots *slots, const struct elf *elf);
void slots_close(struct slots *slots);

/* NULL for a word that the loader leaves alone, or only moves with the file. */
const struct elf_relocation *slots_relocation(const struct slots *slots, uint64_t address);

/* Any word as the file holds it. */
uint64_t slots_stored(const struct elf *elf, uint64_t address);

/* The same once the file is loaded where it says; 0 for an import. */
uint64_t slots_value(const struct slots *slots, uint64_t address);

/* For the sections of slots and their stubs. */
bool slots_section_has(const struct elf *elf, const char *name, uint64_t address);

#endif
