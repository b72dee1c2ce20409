/* The processes that -p chooses: by their numbers, by their names, or by their cgroups. */
#ifndef LOCATE_CHOSEN_H
#define LOCATE_CHOSEN_H

#include "locate/cgroup.h"

/* Starts zeroed, and gets its numbers first. It lasts until the program ends. */
struct chosen {
	struct pid_list pids; /* by number, then by name, and then the cgroups' present members */
	size_t loose_count; /* of the last two kinds, which may end at any time without an error */
	size_t member_count;
	struct cgroup *cgroups;
	size_t cgroup_count;
};

/* `operand` is a name, or a cgroup if it starts with a slash. Fails with the cause alone. */
const char *chosen_add(struct chosen *chosen, const char *operand);

/* After the last chosen_add(). */
void chosen_add_members(struct chosen *chosen);

static inline bool chosen_has_any(const struct chosen *chosen)
{
	return chosen->pids.count || chosen->cgroup_count;
}

/* A view of those that were given by number or name. */
static inline struct pid_list chosen_named(const struct chosen *chosen)
{
	return (struct pid_list){ chosen->pids.items, chosen->pids.count - chosen->member_count };
}

/* Whether the process at this index of `pids` is one whose end is no error, and has ended. */
bool chosen_has_gone(const struct chosen *chosen, size_t index);

#endif
