/*
 * The state of an open DWARF file, and the bytes of its sections. A position names a section and an
 * offset in one number, and is never 0.
 *
 * Failure sticks, so callers test once. A refusal fails the current question, but lets reads go on.
 * Damage fails every later question too, and makes every read give 0, which ends every list.
 */
#ifndef DWARF_CURSOR_H
#define DWARF_CURSOR_H

#include "dwarf/dwarf.h"

#include "support/hashtable.h"
#include "support/memory.h"
#include "unpack/unpack.h"

enum debug_section_number {
	DEBUG_INFO = 1,
	DEBUG_TYPES,
	DEBUG_ABBREV,
	DEBUG_STR,
	DEBUG_LINE_STR,
	DEBUG_LINE,
	DEBUG_ARANGES,
	DEBUG_RANGES,
	DEBUG_LOC,
	DEBUG_STR_OFFSETS, /* from here on, a unit has a base in each */
	DEBUG_ADDR,
	DEBUG_RNGLISTS,
	DEBUG_LOCLISTS,
	DEBUG_COMMON = 16, /* added to a section's number, for the dwz file's */
	DEBUG_SECTIONS = 32,
};

/* A position has the offset in its low half, then the section. A block's also has its length. */
enum { POSITION_SECTION_SHIFT = 32, POSITION_LENGTH_SHIFT = 40 };

/* Starts zeroed, and grows by list_add(). */
struct debug_list {
	void *items;
	size_t count;
};

/* A range of addresses, and the position of the unit or entry that it belongs to. */
struct owned_range {
	uint64_t low, owner, high;
};

struct unit {
	struct dwarf *dwarf;
	uint8_t version, address_size, offset_size;
	uint8_t file; /* 0 or DEBUG_COMMON */
	bool is_open, is_indexed;
	bool is_searched_for_types, has_types, is_searched_for_calls;
	uint64_t start, top, end; /* positions */
	struct abbreviations *abbreviations;
	struct debug_list functions;
	struct debug_list files[2]; /* its directories, and its source files */
	uint64_t base_address;
	uint64_t bases[4]; /* from DEBUG_STR_OFFSETS on */
};

struct debug_section {
	struct unpacking data;
	struct debug_list units; /* pointers to the units whose headers are read so far */
	uint64_t next_unit;      /* an offset */
	bool is_open;
};

/* What `by_number` holds: abbreviations, units, layouts, and for a callee a unit that calls it. */
enum { BY_POSITION, BY_SIGNATURE, BY_TYPE, BY_CALLEE };

struct dwarf {
	const char *damage, *refusal;
	int64_t work_left; /* for the current question */
	int error;
	uint8_t unit_source; /* how many of .debug_aranges and the units' own ranges are tried */
	bool has_definitions, has_frames;
	const struct elf *program, *debug, *common;
	const struct go_table *go;
	const struct arch *arch;
	struct debug_section *sections; /* DEBUG_SECTIONS of them */
	uint64_t file_size;             /* as the limits count it */
	struct debug_block *blocks;
	uint64_t memory; /* bytes in `blocks` */
	struct number_table by_number;
	struct debug_list units, frames, definitions;
	struct string_pool pool;
	struct unit no_unit; /* what an empty entry belongs to */
};

struct debug_cursor {
	struct unit *unit;
	uint64_t at;
};

/* Every question starts and ends with these. dwarf_end() returns its failure, and sets errno. */
void dwarf_begin(struct dwarf *dwarf);
const char *dwarf_end(struct dwarf *dwarf);

void dwarf_damaged(struct dwarf *dwarf);
void dwarf_refuse(struct dwarf *dwarf, int error, const char *cause);

/* These give zeroed memory that lasts until dwarf_close(). list_add() appends an item. */
void *dwarf_allocate(struct dwarf *dwarf, size_t size);
void *list_add(struct dwarf *dwarf, struct debug_list *list, size_t size);

/* Sorts by the three uint64_t that each item starts with. */
void list_sort(struct debug_list *list, size_t size);

uint64_t dwarf_position(unsigned section, uint64_t offset);
struct debug_section *dwarf_section(struct dwarf *dwarf, uint64_t position);
bool dwarf_has_byte(struct dwarf *dwarf, uint64_t position);

/* NULL for position 0. */
const char *dwarf_string(struct dwarf *dwarf, uint64_t position);

/* How a value is stored. A kind from 1 to 8 is an unsigned integer of so many bytes. */
enum read_kind {
	READ_NOTHING, /* gives 0 */
	READ_1,
	READ_2,
	READ_3,
	READ_4,
	READ_8 = 8,
	READ_ULEB,
	READ_SLEB,
	READ_ADDRESS,
	READ_OFFSET,
	READ_ADDRESS_INDEX, /* gives the address, from .debug_addr */
	READ_STRING,        /* gives the string's position */
};

/* For tables of operands. */
struct read_pair {
	enum read_kind first, second;
};

uint64_t cursor_read(struct debug_cursor *cursor, enum read_kind kind);
unsigned cursor_byte(struct debug_cursor *cursor);
uint64_t cursor_leb(struct debug_cursor *cursor);

/* Returns the position of the first byte that it skips. */
uint64_t cursor_skip(struct debug_cursor *cursor, uint64_t length);

/* Reads the length that starts a table, and gives the table's end. Sets the unit's offset size. */
uint64_t cursor_table_end(struct debug_cursor *cursor);

/* Entry `index` of the unit's table in .debug_addr, .debug_str_offsets or a section of lists. */
uint64_t unit_indexed(struct unit *unit, unsigned section, uint64_t index);

#endif
