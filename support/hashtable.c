#include "support/hashtable.h"

#include <stdlib.h>
#include <string.h>

#include "support/memory.h"

#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

/* The high bits of the product are folded into the low ones, which choose a slot. */
static uint64_t mix(uint64_t value)
{
	value *= GOLDEN_RATIO;
	return value ^ value >> 32;
}

/* A word at a time, since a stack's text is long and is hashed for each hit. */
uint64_t hash_bytes(const void *bytes, size_t size)
{
	const unsigned char *at = bytes;
	uint64_t hash = size, word;

	for (; size >= sizeof(word); size -= sizeof(word), at += sizeof(word)) {
		memcpy(&word, at, sizeof(word));
		hash = mix(hash ^ word);
	}
	for (word = 0; size; size--)
		word = word << 8 | *at++;
	return mix(mix(hash ^ word));
}

static uint32_t hash_of(const char *name)
{
	return (uint32_t)hash_bytes(name, strlen(name));
}

static struct name_slot *name_slot_for(const struct name_table *table, const char *name,
				       uint32_t hash)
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
	table->slots = xcalloc(table->capacity, sizeof(*table->slots));
	for (size_t i = 0; i < old.capacity; i++)
		if (old.slots[i].name)
			*name_slot_for(table, old.slots[i].name, old.slots[i].hash) = old.slots[i];
	free(old.slots);
}

struct name_slot *name_table_find(const struct name_table *table, const char *name)
{
	struct name_slot *slot = table->count ? name_slot_for(table, name, hash_of(name)) : NULL;

	return slot && slot->name ? slot : NULL;
}

struct name_slot *name_table_add(struct name_table *table, const char *name)
{
	if (table->count * 4 >= table->capacity * 3)
		double_capacity(table);

	uint32_t hash = hash_of(name);
	struct name_slot *slot = name_slot_for(table, name, hash);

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

/* The slot with these numbers, or else the empty one where they belong. */
static struct number_slot *number_slot_for(const struct number_table *table, uint64_t first,
					   uint64_t second)
{
	for (size_t i = (size_t)(mix(first + second * GOLDEN_RATIO) * GOLDEN_RATIO >> 32);; i++) {
		struct number_slot *slot = &table->slots[i & (table->capacity - 1)];

		if (!slot->item || (slot->first == first && slot->second == second))
			return slot;
	}
}

void *number_table_get(const struct number_table *table, uint64_t first, uint64_t second)
{
	return table->count ? number_slot_for(table, first, second)->item : NULL;
}

static void resettle(const struct number_table *table, struct number_slot *slot)
{
	struct number_slot moved = *slot;

	slot->item = NULL;
	*number_slot_for(table, moved.first, moved.second) = moved;
}

static void enlarge(struct number_table *table)
{
	struct number_table old = *table;

	table->capacity = old.capacity ? 2 * old.capacity : 64;
	table->slots = xcalloc(table->capacity, sizeof(*table->slots));
	for (size_t i = 0; i < old.capacity; i++)
		if (old.slots[i].item)
			resettle(table, &old.slots[i]);
	free(old.slots);
}

void number_table_set(struct number_table *table, uint64_t first, uint64_t second, void *item)
{
	if (table->count >= table->capacity / 2)
		enlarge(table);

	struct number_slot *slot = number_slot_for(table, first, second);
	size_t mask = table->capacity - 1;

	table->count -= slot->item != NULL;
	table->count += item != NULL;
	*slot = (struct number_slot){ first, second, item };
	/* A search stops at a gap, so the items behind a new one must find their places again. */
	for (size_t i = (size_t)(slot - table->slots) + 1; !item && table->slots[i & mask].item;
	     i++)
		resettle(table, &table->slots[i & mask]);
}

void number_table_free_items(struct number_table *table)
{
	for (size_t i = 0; i < table->capacity; i++)
		free(table->slots[i].item);
	free(table->slots);
}
