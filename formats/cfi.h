/*
 * A program's call frame information by address: from .eh_frame, or else from .debug_frame, which
 * is all that code built without unwind tables has. Each is indexed when it is first needed.
 */
#ifndef FORMATS_CFI_H
#define FORMATS_CFI_H

#include "formats/ehframe.h"
#include "unpack/unpack.h"

struct cfi_table {
	bool is_open;
	struct cfi_entry *entries; /* sorted by their starts */
	size_t count;
	struct eh_frame frame;
};

/* Initialise the first two, which are borrowed. `debug` is a debug file, or NULL. */
struct cfi {
	const struct elf *program, *debug;
	struct cfi_table eh_frame, debug_frame;
	struct unpacking unpacked;
};

/* The entry that holds an address, before its first row; or NULL. It lasts until the next call. */
struct eh_frame *cfi_entry_at(struct cfi *cfi, uint64_t address);

/* The same, at the row that holds the address. */
const struct eh_frame *cfi_row_at(struct cfi *cfi, uint64_t address);

void cfi_free(struct cfi *cfi);

#endif
