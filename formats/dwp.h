/* The index of a .dwp package, which says where each unit has its share of each section. */
#ifndef FORMATS_DWP_H
#define FORMATS_DWP_H

#include "support/span.h"

/* The shares that a unit can have. GNU's index and DWARF 5's number them differently. */
enum dwp_section {
	DWP_OTHER,
	DWP_INFO,
	DWP_TYPES,
	DWP_ABBREV,
	DWP_LOC,
	DWP_LOCLISTS,
	DWP_RNGLISTS,
	DWP_STR_OFFSETS,
	DWP_SECTIONS,
};

struct dwp_share {
	uint32_t offset, size;
};

/* `index` is .debug_cu_index or .debug_tu_index. Gives 0 if it is damaged. */
uint32_t dwp_slot_count(struct span index);

/* The ID of the unit in a slot of the hash table, or 0. */
uint64_t dwp_id_in_slot(struct span index, uint32_t slot);

/* False if the index has no unit with that ID. Adds the slots that it looked at to `*work`. */
bool dwp_find(struct span index, uint64_t id, struct dwp_share shares[static DWP_SECTIONS],
	      uint64_t *work);

#endif
