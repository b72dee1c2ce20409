#include "support/nametable.h"

#include <stdlib.h>
#include <string.h>

#include "support/memory.h"

/* FNV-1a, with the high bits folded into the low ones that choose the slot. */
static uint32_t hash_of(const char *name)
{
	uint64_t hash = 0xcbf29ce484222325;

	for (; *name; name++)
		hash = (hash ^ (unsigned char)*name) * 0x100000001b3;
	return (uint32_t)(hash ^ hash >> 32);
}

static struct name_slot *slot_for(const struct name_table *table, const char *name, uint32_t hash)
{
	for (size_t i = hash;; i++) {
		struct name_slot *slot = &table->slots[i & (table->capacity - 1)];

		if (!slot->name || (slot->hash == hash && strcmp(slot->name, name) == 0))
			return slot;
	}
}

static void double_capacity(struct name_table *table)
{
	struct name_table old = *table;

	table->capacity = old.capacity ? old.capacity * 2 : 64;
	table->slots = allocate(table->capacity, sizeof(*table->slots));
	for (size_t i = 0; i < old.capacity; i++)
		if (old.slots[i].name)
			*slot_for(table, old.slots[i].name, old.slots[i].hash) = old.slots[i];
	free(old.slots);
}

struct name_slot *name_table_find(const struct name_table *table, const char *name)
{
	struct name_slot *slot = table->count ? slot_for(table, name, hash_of(name)) : NULL;

	return slot && slot->name ? slot : NULL;
}

struct name_slot *name_table_add(struct name_table *table, const char *name)
{
	if (table->count * 4 >= table->capacity * 3)
		double_capacity(table);

	uint32_t hash = hash_of(name);
	struct name_slot *slot = slot_for(table, name, hash);

	if (!slot->name) {
		*slot = (struct name_slot){ name, hash, 0 };
		table->count++;
	}
	return slot;
}

void name_table_free(struct name_table *table)
{
	free(table->slots);
	*table = (struct name_table){ 0 };
}
