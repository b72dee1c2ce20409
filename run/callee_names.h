/* -G: where a call went, and what that is named. */
#ifndef RUN_CALLEE_NAMES_H
#define RUN_CALLEE_NAMES_H

#include "run/frames.h"

/* One for each different name. */
struct callee_name {
	struct strview label;
	const char *file;   /* its base name, or NULL if that is not known */
	uint64_t leaf_time; /* of the calls that were not followed, though the depth allowed it */
};

struct destination {
	struct callee_name *name; /* NULL if -N leaves it out */
	const struct target *file;
	uint64_t address; /* in that file; 0 if that is not known */
};

/* Initialise it as { .frames = ... }. */
struct callee_names {
	struct frames *frames;
	struct module *modules;       /* of the files that pointers lead to or through */
	struct number_table by_place; /* the destinations, by address and file; imports by name */
	struct name_table indexes;    /* of `items`, plus 1 */
	struct callee_name **items;
	size_t count;
	struct string_pool strings;
};

/* For a hit of ROLE_CALLEE_ENTRY, which has made that call. The result lasts until the end. */
const struct destination *callee_names_find(struct callee_names *names,
					    const struct outgoing_call *call,
					    const struct hit *hit);

/* Names the leaves that took longest. */
void callee_names_warn(struct callee_names *names);

void callee_names_free(struct callee_names *names);

#endif
