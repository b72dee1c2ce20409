/* The entries that describe types. */
#ifndef DWARF_TYPES_H
#define DWARF_TYPES_H

#include "dwarf/entry.h"

enum { DW_ATE_complex_float = 3, DW_ATE_float, DW_ATE_signed, DW_ATE_signed_char };
enum { DW_ATE_decimal_float = 0xf };

/* Values of DW_AT_go_kind, which is kept in a struct's ATTR_ENCODING. */
enum { GO_KIND_SLICE = 23, GO_KIND_STRING };

#define VIRTUAL ((uint64_t)1 << 48)

bool type_is_record(const struct debug_entry *type); /* a class, a struct or a union */
bool type_is_pointer_or_reference(const struct debug_entry *type);
bool type_is_named(const struct debug_entry *entry, const char *name);

/* Reads an entry's type, without typedefs and qualifiers. `entry` and `type` may be the same. */
void type_of(const struct debug_entry *entry, struct debug_entry *type);

/* Replaces a declaration by its definition. Refuses if the units that define the name disagree. */
void type_complete(struct dwarf *dwarf, struct debug_entry *type);

/* The member's offset, or VIRTUAL if that is not fixed. */
uint64_t type_member_offset(const struct debug_entry *member);

/* The number of an array's elements, or 0 if that is not fixed. Overwrites the entry. */
uint64_t type_element_count(struct debug_entry *entry);

uint64_t type_size(const struct debug_entry *type);

/*
 * In layout.c. The scalars in the type of a parameter, a variable or a function's result. The
 * layout lasts until dwarf_close().
 */
const struct type_layout *layout_of(const struct debug_entry *typed, enum dwarf_compiler compiler);

#endif
