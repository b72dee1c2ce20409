/*
 * --isolate. A probe belongs to an inode, so one on a copy traps only where that copy is mapped.
 * The run enters a mount namespace of its own, and there mounts a copy over each probed file.
 * COMMAND inherits that. The copies lie on a tmpfs that has no other name, so they go with their
 * last user.
 */
#ifndef RUN_ISOLATION_H
#define RUN_ISOLATION_H

#include "plan/plan.h"

/*
 * Afterwards each of the plan's targets is its copy. Call it before any process is started.
 * `program` has the paths by which COMMAND loads its files.
 */
const char *isolation_begin(const struct plan *plan, const struct load_order *program);

#endif
