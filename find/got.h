/* The words of a file that the loader fills in, such as those of its GOT. */
#ifndef FIND_GOT_H
#define FIND_GOT_H

#include "elfparse.h"

struct got {
	struct elf_relocation *relocations; /* sorted by address */
	size_t count;
	struct elf_symbols symbols; /* the dynamic ones */
};

void got_open(struct got *slots, const struct elf *elf);
void got_close(struct got *slots);

/* NULL for a word that the loader leaves alone, or only moves with the file. */
const struct elf_relocation *got_relocation(const struct got *slots, uint64_t address);

/* Any word as the file holds it. */
uint64_t got_stored(const struct elf *elf, uint64_t address);

/* The same once the file is loaded where it says; 0 for an import. */
uint64_t got_value(const struct got *slots, uint64_t address);

/* For the sections of slots and their stubs. */
bool got_section_has(const struct elf *elf, const char *name, uint64_t address);

#endif
