/*
 * Finds call sites: the instructions that calls of some functions return to. A probe there sees the
 * return of a call that leaves its function by a way that cannot be followed, and it changes no
 * return address.
 *
 * A jump may lead to such an instruction too. After a longjmp() or an exception, that would pass
 * for the return of the call that was left. So those jumps, called bypasses, are probed as well.
 */
#ifndef FIND_CALLSITES_H
#define FIND_CALLSITES_H

#include "find/modules.h"

struct callee {
	struct module *module;
	uint64_t address;
	const char *symbol; /* one of its names */
};

struct call_site {
	size_t callee; /* an index */
	const struct target *target;
	uint64_t address, offset; /* of the instruction after the call, or of the bypass */
	bool is_bypass;
};

/*
 * Searches the callees' own modules; and with `in_importers`, also what their process or COMMAND
 * has loaded. Each site can take a probe. Returns the sites in the order of their callees, for the
 * caller to free.
 */
struct call_site *callsites_find(struct module *first, const struct callee *callees,
				 size_t callee_count, bool in_importers, size_t *count);

#endif
