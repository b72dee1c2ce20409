#include "kernel/salvage.h"

#include <stdio.h>

#include "tracefs.h"

struct heading {
	char name[TRACEFS_MAX_NAME + 1];
	size_t size;
};

void salvage_add(struct salvage *salvage, const char *name, const void *bytes, size_t size)
{
	struct heading heading = { .size = size };
	size_t end = salvage->size + sizeof(heading) + size;

	if (end > salvage->capacity) {
		salvage->capacity = end + end / 2;
		salvage->bytes = xreallocarray(salvage->bytes, salvage->capacity, 1);
	}
	snprintf(heading.name, sizeof(heading.name), "%s", name);
	memcpy(salvage->bytes + salvage->size, &heading, sizeof(heading));
	memcpy(salvage->bytes + end - size, bytes, size);
	salvage->size = end;
}

struct span salvage_next(const struct salvage *salvage, const char *name, size_t *cursor)
{
	while (*cursor < salvage->size) {
		const unsigned char *start = salvage->bytes + *cursor;
		struct heading heading;

		memcpy(&heading, start, sizeof(heading));
		*cursor += sizeof(heading) + heading.size;
		if (strcmp(heading.name, name) == 0)
			return (struct span){ start + sizeof(heading), heading.size, false };
	}
	return (struct span){ 0 };
}
