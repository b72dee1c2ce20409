/* Where the members of a zip archive lie. An APK or a JAR is one. */
#ifndef FORMATS_ZIP_H
#define FORMATS_ZIP_H

#include "support/span.h"

struct zip_member {
	struct span name;
	uint64_t offset, size; /* of its bytes, which lie inside the archive */
};

/*
 * Finds the member with that name, or with NULL the one that holds `offset`. Fails with the cause
 * alone, also for a member that is compressed or encrypted.
 */
const char *zip_find(struct span archive, const char *name, uint64_t offset,
		     struct zip_member *member);

#endif
