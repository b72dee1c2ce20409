/* A hash table from strings to numbers. hsearch() will not do: glibc's hashes 8 bytes of a key. */
#ifndef SUPPORT_NAMETABLE_H
#define SUPPORT_NAMETABLE_H

#include <stddef.h>
#include <stdint.h>

struct name_slot {
	const char *name; /* borrowed; NULL in an empty slot */
	uint32_t hash, value;
};

/* Starts zeroed. */
struct name_table {
	struct name_slot *slots;
	size_t count, capacity;
};

/* A slot is valid until the next name_table_add(). */
struct name_slot *name_table_find(const struct name_table *table, const char *name);
struct name_slot *name_table_add(struct name_table *table, const char *name); /* or finds it */
void name_table_free(struct name_table *table);

#endif
