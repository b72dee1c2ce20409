#include "find/shards.h"

#include "support/memory.h"

/* Each release of pages costs the faults that undo it. */
enum { FUNCTIONS_BETWEEN_RELEASES = 1 << 16 };

static size_t slice_width(const struct shards *shards, const struct target *target)
{
	return target->file.contents.size / COUNT_OF(shards->slices) + 1;
}

static void merge(struct slice *slice, const struct slice *more)
{
	if (!more->count)
		return;
	if (!slice->count || more->values.lowest < slice->values.lowest)
		slice->values.lowest = more->values.lowest;
	if (more->values.highest > slice->values.highest)
		slice->values.highest = more->values.highest;
	slice->count += more->count;
}

bool shards_take(struct shards *shards, const struct target *target, uint64_t offset,
		 uint64_t value)
{
	shards->is_split |= ++shards->seen > FUNCTIONS_IN_SHARD;
	if (shards->is_split && shards->seen % FUNCTIONS_BETWEEN_RELEASES == 0) {
		file_release_pages(&target->file);
		file_release_pages(&target->debug.file);
	}
	if (shards->end)
		return true;
	merge(&shards->slices[offset / slice_width(shards, target)],
	      &(struct slice){ 1, { value, value } });
	return !shards->is_split;
}

bool shards_advance(struct shards *shards, const struct target *target)
{
	struct slice shard = { 0 };

	/* Empty slices belong to a shard too, since an IFUNC may lead there. */
	for (; shards->next_slice < COUNT_OF(shards->slices); shards->next_slice++) {
		const struct slice *next = &shards->slices[shards->next_slice];

		if (shard.count && next->count && shard.count + next->count > FUNCTIONS_IN_SHARD)
			break;
		merge(&shard, next);
	}
	shards->values = shard.values;
	shards->start = shards->end;
	shards->end = shards->next_slice * slice_width(shards, target);
	return shard.count;
}
