/* The sections .debug_NAME, plain or compressed; and the older compressed form .zdebug_NAME. */
#ifndef FORMATS_DEBUGSECTION_H
#define FORMATS_DEBUGSECTION_H

#include "elfparse.h"
#include "unpack/unpack.h"

/* The section's NAME, such as "info" or "info.dwo"; NULL if it is of another kind, or empty. */
const char *debug_section_name(const struct elf_section *section);

bool debug_section_find(const struct elf *elf, const char *name, struct elf_section *section);

/*
 * Fills in a zeroed `data`, for the caller to free. A compressed section is not unpacked yet.
 * Returns NULL, or what is wrong as a literal.
 */
const char *debug_section_open(struct unpacking *data, const struct elf *elf,
			       const struct elf_section *section);

/* The same, but unpacks all of it. */
const char *debug_section_read(struct unpacking *data, const struct elf *elf,
			       const struct elf_section *section);

#define DAMAGED_DWARF "its DWARF is damaged, or beyond a limit"

#endif
