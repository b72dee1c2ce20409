/* Units, and the tree of entries in each. */
#ifndef DWARF_ENTRY_H
#define DWARF_ENTRY_H

#include "dwarf/constants.h"
#include "dwarf/cursor.h"

/* The limits on the nesting of entries, and on a chain of origins, types or members. */
enum { MAX_ENTRY_DEPTH = 1024, MAX_CHAIN = 64 };

/* Where an entry keeps each attribute. Attributes that never meet in one entry may share a slot. */
enum attribute_slot {
	ATTR_NAME,
	ATTR_LINKAGE_NAME,
	ATTR_TYPE,
	ATTR_CONSTANT,
	ATTR_FILE,
	ATTR_LINE,
	ATTR_COLUMN,
	ATTR_IS_RESULT,
	ATTR_IS_ARTIFICIAL,
	ATTR_IS_PROTOTYPED,
	ATTR_IS_EXTERNAL,
	ATTR_CONVENTION, /* of a function; or how a class is passed */
	ATTR_ORIGIN,     /* the ones above are inherited through these two */
	ATTR_SPECIFICATION,
	ATTR_SIBLING,
	ATTR_LOCATION, /* also a frame base, a member's offset, and a unit's line table */
	ATTR_LOW,
	ATTR_HIGH,
	ATTR_RANGES,
	ATTR_ENTRY,
	ATTR_VIEWS, /* of a location list, or the one of an entry */
	ATTR_IS_DECLARATION,
	ATTR_SIZE,
	ATTR_ENCODING,
	ATTR_BIT_SIZE,
	ATTR_BIT_OFFSET,
	ATTR_DATA_BIT_OFFSET,
	ATTR_ALIGNMENT,
	ATTR_IGNORED,

	ATTR_DIRECTORY = ATTR_LINKAGE_NAME,
	ATTR_DWO_NAME = ATTR_CONSTANT,
	ATTR_DWO_ID = ATTR_COLUMN,
	ATTR_PRODUCER = ATTR_FILE,
	ATTR_LANGUAGE = ATTR_LINE,
	ATTR_BASES = ATTR_SIZE, /* four of them */
	ATTR_CALL_LINE = ATTR_SIZE,
	ATTR_CALL_COLUMN = ATTR_ENCODING,
	ATTR_DEFAULTED = ATTR_BIT_SIZE,
	ATTR_IS_DELETED = ATTR_BIT_OFFSET,
	ATTR_LISTS_CALLS = ATTR_DATA_BIT_OFFSET,
	ATTR_IS_VECTOR = ATTR_ENTRY,
	ATTR_COUNT = ATTR_BIT_OFFSET,
	ATTR_UPPER_BOUND = ATTR_DATA_BIT_OFFSET,
	ATTR_SIGNATURE = ATTR_SPECIFICATION,
};

/* What an attribute's value is. */
enum attribute_class {
	CLASS_ABSENT,
	CLASS_NUMBER,
	CLASS_ADDRESS,
	CLASS_BLOCK,     /* a position; see entry_block_end() */
	CLASS_STRING,    /* a position */
	CLASS_REFERENCE, /* the position of an entry */
	CLASS_SIGNATURE, /* of a type unit */
	CLASS_LIST,      /* an offset in .debug_rnglists or .debug_loclists */
};

struct debug_entry {
	struct debug_cursor next;
	uint64_t position;
	unsigned tag, depth; /* below the entry that a walk began at */
	bool has_children;
	bool is_folded; /* see function_at() */
	uint8_t classes[ATTR_IGNORED +
			1]; /* enum attribute_class; an absent attribute has the value 0 */
	uint64_t values[ATTR_IGNORED + 1];
	uint32_t block_sizes[ATTR_IGNORED + 1];
	struct unit *file_unit; /* the unit whose line table ATTR_FILE indexes */
};

/* The position after an attribute of CLASS_BLOCK. */
static inline uint64_t entry_block_end(const struct debug_entry *entry, enum attribute_slot slot)
{
	return entry->values[slot] + entry->block_sizes[slot];
}

/* Makes the type units of a section known to unit_of_signature(). */
void unit_read_headers(struct dwarf *dwarf, unsigned section);

/* The type unit in that split file, or with NULL outside any. NULL if none is known. */
struct unit *unit_of_signature(const struct dwarf *dwarf, const struct split_file *split,
			       uint64_t signature);

/* Reads the top entry of each unit in a section. `*index` starts at 0. */
bool unit_next(struct dwarf *dwarf, unsigned section, size_t *index, struct debug_entry *top);

/* Reads a value of the DW_FORM with that number. */
enum attribute_class attribute_read(struct debug_cursor *cursor, unsigned number, uint64_t *result);

/* A unit's start stands for its top entry. After damage, or for position 0, the entry is empty. */
void entry_read(struct dwarf *dwarf, uint64_t position, struct debug_entry *entry);
void entry_read_top(struct unit *unit, struct debug_entry *top);

/* Reads the entry that an attribute refers to. `entry` and `target` may be the same struct. */
void entry_follow(const struct debug_entry *entry, enum attribute_slot slot,
		  struct debug_entry *target);

/*
 * Moves to the next descendant of the entry that was read. Only with `enters` does it go into the
 * children of the current descendant.
 */
bool entry_next(struct debug_entry *entry, bool enters);

/*
 * As entry_next() with `enters`, but quicker: only inlined copies and functions with code get their
 * attributes.
 */
bool entry_next_of_code(struct debug_entry *entry);

/*
 * Fills in the attributes that the entry inherits through DW_AT_abstract_origin and
 * DW_AT_specification. Returns the position of its last abstract origin, or else its own.
 */
uint64_t entry_inherit(struct debug_entry *entry);

/* entry_read(), and then entry_inherit(). */
uint64_t entry_read_inherited(struct dwarf *dwarf, uint64_t position, struct debug_entry *entry);

/* These give NULL if there is none. A symbol is the linkage name, or else the plain name. */
const char *entry_string(const struct debug_entry *entry, enum attribute_slot slot);
const char *entry_symbol(const struct debug_entry *entry);

#endif
