/* --leaks: the probes on an allocator, whose blocks are spans. sinks/span_stage.c pairs them. */
#ifndef PLAN_LEAKS_H
#define PLAN_LEAKS_H

#include "plan/query.h"

/* The names of their values: the key, and what realloc() is given. */
#define LEAK_BLOCK "block"
#define LEAK_SIZE "size"
#define LEAK_OLD_BLOCK "old"

/*
 * Finds the allocator of the query's processes, and appends specs for it, which last until the
 * program ends. `symbol_file` may be NULL. Returns NULL or a whole message.
 */
const char *leaks_add_specs(struct probe_spec **specs, size_t *count, const struct query *query,
			    const char *symbol_file);

#endif
