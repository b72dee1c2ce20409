#include "find/parts.h"

#include "support/memory.h"

/* Each release of pages costs the faults that undo it. */
enum { FUNCTIONS_BETWEEN_RELEASES = 1 << 16 };

static size_t slice_width(const struct parts *parts, const struct target *target)
{
	return target->file.contents.size / COUNT_OF(parts->slices) + 1;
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

bool parts_take(struct parts *parts, const struct target *target, uint64_t offset, uint64_t value)
{
	parts->is_split |= ++parts->seen > FUNCTIONS_IN_PART;
	if (parts->is_split && parts->seen % FUNCTIONS_BETWEEN_RELEASES == 0) {
		file_release_pages(&target->file);
		file_release_pages(&target->debug.file);
	}
	if (parts->end)
		return true;
	merge(&parts->slices[offset / slice_width(parts, target)],
	      &(struct slice){ 1, { value, value } });
	return !parts->is_split;
}

bool parts_advance(struct parts *parts, const struct target *target)
{
	struct slice part = { 0 };

	/* Empty slices belong to a part too, since an IFUNC may lead there. */
	for (; parts->next_slice < COUNT_OF(parts->slices); parts->next_slice++) {
		const struct slice *next = &parts->slices[parts->next_slice];

		if (part.count && next->count && part.count + next->count > FUNCTIONS_IN_PART)
			break;
		merge(&part, next);
	}
	parts->values = part.values;
	parts->start = parts->end;
	parts->end = parts->next_slice * slice_width(parts, target);
	return part.count;
}
