/* What gotable.c, which reads Go's function table, shares with the files that interpret it. */
#ifndef FORMATS_GOFORMAT_H
#define FORMATS_GOFORMAT_H

#include "formats/gotable.h"

struct go_format {
	uint32_t magic;
	uint8_t first_release, last_release; /* N of Go 1.N */
	uint8_t names_word;                  /* header word where the tables' offsets begin, or 0 */
	uint8_t module_word;                 /* word of runtime.moduledata where its ftab begins */
	uint8_t record_size;                 /* of runtime._func, less the entry */
	bool is_relative;                    /* entries are 32-bit offsets, not addresses */
};

/*
 * Offsets in words in runtime.moduledata: MODULE_COUNT from the start of ftab, and the rest from
 * findfunctab.
 */
enum { MODULE_COUNT = 1, MODULE_MIN_PC = 4, MODULE_MAX_PC = 5, MODULE_TEXT = 6 };

/* Offsets in runtime._func, counted from the end of its entry. */
enum {
	GO_NAME = 0,
	GO_ARGUMENTS = 4,
	GO_PCSP = 12,
	GO_PCFILE = 16,
	GO_PCDATA_COUNT = 24,
	GO_UNIT = 28
};

/* Where a field of function `index` is in table->functions, and the 32 bits there. */
uint64_t go_field(const struct go_table *table, size_t index, uint64_t offset);
uint32_t go_value(const struct go_table *table, size_t index, uint64_t offset);

/* Where the code of function `index` starts; with `count`, where the last one ends. */
uint64_t go_entry(const struct go_table *table, size_t index);

/* The last function that starts at or before `address`. */
size_t go_index_of(const struct go_table *table, uint64_t address);

/* Reads the next varint of a pc-value table, and moves `offset` past it. */
uint32_t go_take_varint(const struct go_table *table, uint64_t *offset);

/* The flags of function `index`, which are 0 before Go 1.17. */
enum { GO_TOP_FRAME = 1, GO_WRITES_SP = 2, GO_ASSEMBLY = 4 /* from 1.18 on */ };
uint8_t go_flags(const struct go_table *table, size_t index);

/* The pointer at `offset` in `bytes`, a part of the file, as if it were loaded where it says. */
uint64_t go_pointer(const struct go_table *table, struct span bytes, uint64_t offset);

/* The linker's build info, which names the Go release; no bytes if there is none. */
struct span go_build_info(const struct elf *elf);

/* How compiled functions are called in this release and on this architecture. */
enum convention go_release_convention(const struct go_table *table);

#endif
