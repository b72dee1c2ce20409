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

#include "formats/cfi.h"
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
	DEBUG_SECTIONS = 16,
};

/* What follows ".debug_" in each section's name. */
extern const char *const debug_section_names[DEBUG_SECTIONS];

/*
 * A part is one set of those sections: the debug file's, the dwz file's, or a split unit's. Each
 * part numbers its sections on from the last one's.
 */
enum { DEBUG_COMMON = DEBUG_SECTIONS, DEBUG_FIRST_SPLIT = 2 * DEBUG_SECTIONS };

/* A position has the offset in its low half, and the section's number in the other. */
enum { POSITION_SECTION_SHIFT = 32 };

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
	unsigned file; /* what its part adds to the number of a section */
	bool is_open, is_indexed;
	bool is_searched_for_types, has_types, is_searched_for_calls, is_searched_for_split;
	uint64_t start, top, end;      /* positions */
	uint64_t split_id;             /* shared by a skeleton and its split unit; or 0 */
	struct unit *skeleton, *split; /* each has the other, once they are joined */
	struct abbreviations *abbreviations;
	struct debug_list functions;
	struct debug_list files[2]; /* its directories, and its source files */
	uint64_t base_address;
	uint64_t bases[4]; /* see unit_base() */
};

/* Where the unit's table starts, in a section from DEBUG_STR_OFFSETS on. */
static inline uint64_t *unit_base(struct unit *unit, enum debug_section_number section)
{
	return &unit->bases[section - DEBUG_STR_OFFSETS];
}

static inline bool unit_is_split(const struct unit *unit)
{
	return unit->file >= DEBUG_FIRST_SPLIT;
}

/* The unit that has this one's addresses and line table. */
static inline struct unit *unit_in_program(struct unit *unit)
{
	return unit->skeleton ? unit->skeleton : unit;
}

struct debug_section {
	struct unpacking data;
	struct debug_list units; /* pointers to the units whose headers are read so far */
	uint64_t next_unit;      /* an offset */
	bool is_open;
};

struct debug_part {
	struct debug_section sections[DEBUG_SECTIONS];
	struct split_file *split; /* that it comes from, or NULL */
};

/*
 * What `by_number` holds: abbreviations, split units, layouts, and for a callee a unit that calls
 * it. It also has the units of unit_of_signature().
 */
enum { BY_POSITION = 1, BY_SPLIT_ID, BY_TYPE, BY_CALLEE };

struct dwarf {
	const char *damage, *refusal;
	int64_t work_left; /* for the current question */
	int error;
	uint8_t unit_source; /* how many of .debug_aranges and the units' own ranges are tried */
	bool has_definitions, has_packages;
	struct dwarf_sources sources;
	const struct elf *program; /* these two are the sources' */
	const struct go_table *go;
	const struct arch *arch;
	struct debug_list parts, packages; /* of pointers */
	struct debug_list unpacked;        /* what dwarf_unpack() must free */
	struct cfi cfi;
	uint64_t file_size; /* as the limits count it */
	struct debug_block *blocks;
	uint64_t memory; /* bytes in `blocks` */
	struct number_table by_number;
	struct debug_list units, definitions;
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

/* Raises the limits on work and memory, for one more file of that size. */
void dwarf_allow_for(struct dwarf *dwarf, uint64_t size);

/* All the bytes of a section of another file. They last until dwarf_close(). */
struct span dwarf_unpack(struct dwarf *dwarf, const struct elf *elf,
			 const struct elf_section *section);

/* Takes DEBUG_SECTIONS spans. Returns what the new part adds to the number of a section. */
unsigned dwarf_add_part(struct dwarf *dwarf, struct split_file *split, const struct span *sections);

/* The part that has the section with this number, which must exist. */
static inline struct debug_part *dwarf_part(const struct dwarf *dwarf, uint64_t section)
{
	return ((struct debug_part **)dwarf->parts.items)[section / DEBUG_SECTIONS];
}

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
