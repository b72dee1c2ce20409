/* A hash table from pairs of numbers to pointers. tsearch() would allocate for each item. */
#ifndef SUPPORT_NUMBERTABLE_H
#define SUPPORT_NUMBERTABLE_H

#include <stddef.h>
#include <stdint.h>

struct number_slot {
	uint64_t first, second;
	void *item; /* NULL in an empty slot */
};

/* Starts zeroed. The owner frees `slots`. */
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
