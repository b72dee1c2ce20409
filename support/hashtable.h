/*
 * Hash tables, which are empty when zeroed. libc's will not do: glibc's hsearch() hashes only 8
 * bytes of a key, and tsearch() allocates for each item.
 */
#ifndef SUPPORT_HASHTABLE_H
#define SUPPORT_HASHTABLE_H

#include <stddef.h>
#include <stdint.h>

uint64_t hash_bytes(const void *bytes, size_t size);

struct name_slot {
	const char *name; /* borrowed; NULL in an empty slot */
	uint32_t hash, value;
};

/* From strings to numbers. */
struct name_table {
	struct name_slot *slots;
	size_t count, capacity;
};

/* A slot is valid until the next name_table_add(). */
struct name_slot *name_table_find(const struct name_table *table, const char *name);
struct name_slot *name_table_add(struct name_table *table, const char *name); /* or finds it */
void name_table_free(struct name_table *table);

struct number_slot {
	uint64_t first, second;
	void *item; /* NULL in an empty slot */
};

/* From pairs of numbers to pointers. The owner frees `slots`. */
struct number_table {
	struct number_slot *slots;
	size_t count, capacity;
};

void *number_table_get(const struct number_table *table, uint64_t first, uint64_t second);

/* Replaces any item with these numbers. NULL removes it. */
void number_table_set(struct number_table *table, uint64_t first, uint64_t second, void *item);

/* Frees the slots, and the items that malloc() gave. */
void number_table_free_items(struct number_table *table);

#endif
