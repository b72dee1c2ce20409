/* The operations of DWARF's expressions, one at a time. */
#ifndef DWARF_OPERATION_H
#define DWARF_OPERATION_H

#include "dwarf/constants.h"
#include "dwarf/cursor.h"

struct operation {
	unsigned code;          /* 0 if it is not known, and so neither is its length */
	uint64_t first, second; /* a block gives its length and its position */
};

/*
 * Gives all constants as DW_OP_consts, all addresses as DW_OP_addr, all registers as DW_OP_regx or
 * DW_OP_bregx, and GNU's operations as the standard's.
 */
struct operation operation_read(struct debug_cursor *cursor);

#endif
