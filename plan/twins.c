#include "plan/twins.h"

#include <stdlib.h>

enum { TURNS = 4 };

/*
 * A hit ends a span before it begins the next, and a call is not within itself. A return ends the
 * calls of its place from the newest on, so a span's end comes after its beginning for those.
 */
static unsigned turn_of(const struct probe_spec *spec)
{
	if (spec->side == SIDE_UNTIL)
		return spec->is_hit_at_return ? 2 : 0;
	return spec->side == SIDE_MAIN ? 1 : 3;
}

/* `first` is the twin that comes next, or NULL. */
static const char *put_before(struct point *point, struct point *first)
{
	for (const struct point *twin = first; twin; twin = twin->twin)
		if (twin->spec->side == point->spec->side)
			return failure("%s: is selected by two probes; leave it out of one with -N",
				       point->label->name);
	point->twin = first;
	if (first)
		first->is_later_twin = true;
	return NULL;
}

const char *twins_link(const struct points *points)
{
	struct number_table by_place = { 0 };
	const char *err = NULL;

	for (unsigned turn = TURNS; turn--;) {
		for (size_t i = 0; !err && i < points->count; i++) {
			struct point *point = &points->items[i];
			uint64_t offset = point->label->offset, target = (uintptr_t)point->target;

			if (point->kind == POINT_INSN_SITES || turn_of(point->spec) != turn)
				continue;
			err = put_before(point, number_table_get(&by_place, offset, target));
			number_table_set(&by_place, offset, target, point);
		}
	}
	free(by_place.slots);
	return err;
}
