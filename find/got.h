/* Reads the words of a file that the loader fills in, such as the slots of its GOT. */
#ifndef FIND_GOT_H
#define FIND_GOT_H

#include "elfparse.h"

struct got {
	struct elf_relocation *relocations; /* sorted by address */
	size_t count;
	struct elf_symbols symbols; /* the dynamic ones */
};

void got_open(struct got *got, const struct elf *elf);
void got_close(struct got *got);

/* Returns NULL for a word that the loader leaves alone, or only moves with the file. */
const struct elf_relocation *got_relocation(const struct got *got, uint64_t address);

/* Returns any word as the file holds it. */
uint64_t got_stored(const struct elf *elf, uint64_t address);

/* Returns a word as it is once the file is loaded at its own addresses; 0 for an import. */
uint64_t got_value(const struct got *got, uint64_t address);

/* Whether the section of that name, such as .got or .plt, holds the address. */
bool got_section_has(const struct elf *elf, const char *name, uint64_t address);

#endif
