#include "run/members.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "support/report.h"

#define CLONE_INTO_ANOTHER_CGROUP (UINT64_C(1) << 33)

enum { MAX_THREAD = 1 << 22 }; /* the kernel's bound on pid_max */

bool wanted_threads_have(struct wanted_threads threads, uint32_t thread)
{
	return thread < MAX_THREAD && threads.bits[thread / 8] >> thread % 8 & 1;
}

const char *members_open(struct members *members, const struct chosen *chosen,
			 struct processes *processes)
{
	void *bits = mmap(NULL, MAX_THREAD / 8, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
			  -1, 0);

	if (bits == MAP_FAILED)
		return failure("cannot share memory with the watcher: %s", strerror(errno));
	*members =
		(struct members){ chosen, processes, xcalloc(chosen->cgroup_count, sizeof(char *)),
				  .wanted.bits = bits };
	return NULL;
}

/* The caller frees the items. */
static struct pid_list present_members(const struct members *members)
{
	struct pid_list pids = { 0 };

	for (size_t i = 0; i < members->chosen->cgroup_count; i++)
		cgroup_add_processes(&pids, &members->chosen->cgroups[i]);
	return pids;
}

/* Takes over the list. */
static void give_standing(struct members *members, struct pid_list pids, enum standing standing,
			  bool reads_mappings)
{
	if (pids.count && reads_mappings)
		processes_survey(members->processes, &pids, true);
	if (!task_ids_to_recorded(&members->processes->ids, &pids)) {
		for (size_t i = 0; i < pids.count; i++) {
			struct traced_process *process =
				processes_find(members->processes, (uint32_t)pids.items[i]);

			if (process && process->standing < standing)
				process->standing = standing;
		}
	}
	free(pids.items);
}

void members_survey(struct members *members, bool reads_mappings)
{
	const struct number_table *threads = &members->processes->by_thread;
	struct pid_list named = chosen_named(members->chosen);
	/* Read first, so that each of them is among the processes that the survey finds. */
	struct pid_list present = present_members(members), family = pids_with_descendants(&named);

	processes_survey(members->processes, &(struct pid_list){ 0 }, false);
	for (size_t i = 0; i < threads->capacity; i++) {
		struct traced_process *process = threads->slots[i].item;

		if (process && process->standing != STANDING_NAMED)
			process->standing = STANDING_OUTSIDER;
	}
	give_standing(members, present, STANDING_MEMBER, reads_mappings);
	give_standing(members, family, STANDING_NAMED, reads_mappings);
}

/* No event says which cgroup clone3() has put a child into, so only the present can tell. */
void members_take_fork(struct members *members, const struct hit *hit, uint64_t flags)
{
	struct traced_process *process = hit->process;

	if (process->standing == STANDING_NAMED ||
	    (process->standing != STANDING_UNSURE && !(flags & CLONE_INTO_ANOTHER_CGROUP)))
		return;

	pid_t pid = (pid_t)task_ids_shown(&members->processes->ids, hit->thread);
	struct pid_list present = present_members(members);

	process->standing = pid_list_has(&present, pid)   ? STANDING_MEMBER
			    : pids_status(pid, "\nTgid:") ? STANDING_OUTSIDER
							  : STANDING_UNSURE;
	free(present.items);
}

/*
 * An event has a cgroup's whole path, while a cgroup namespace hides the start of ours. But a
 * cgroup's ID is the inode of its folder, so an event for one at or below ours shows where that
 * start ends.
 */
static char *learn_path(const struct cgroup *cgroup, const char *path, uint32_t id)
{
	for (const char *rest = path;; rest = strchrnul(rest + 1, '/')) {
		AUTOFREE char *folder = xasprintf("%s%s", cgroup->folder, rest);

		if ((uint32_t)file_identity(folder).inode == id)
			return xasprintf("%.*s", (int)(rest - path), path);
		if (!*rest)
			return NULL;
	}
}

static bool holds(struct members *members, size_t index, const struct sample *sample)
{
	const struct cgroup *cgroup = &members->chosen->cgroups[index];
	AUTOFREE char *path = sample_text(sample, ATTACH_PATH);

	if (!path || !*path || sample_number(sample, ATTACH_HIERARCHY) != cgroup->hierarchy)
		return false;
	if (!members->paths[index])
		members->paths[index] =
			learn_path(cgroup, path, (uint32_t)sample_number(sample, ATTACH_ID));

	const char *own = members->paths[index] ? members->paths[index] : cgroup->path;
	size_t length = strlen(own);

	return has_prefix(path, own) && (!path[length] || path[length] == '/');
}

static bool has_hierarchy(const struct members *members, uint64_t hierarchy)
{
	for (size_t i = 0; i < members->chosen->cgroup_count; i++)
		if (members->chosen->cgroups[i].hierarchy == hierarchy)
			return true;
	return false;
}

bool members_take_attach(struct members *members, const struct hit *hit)
{
	struct traced_process *process = hit->process;
	bool was_member = process->standing == STANDING_MEMBER, is_member = false;
	/* A process is where its main thread is. */
	bool is_main = !process->is_sure || !process->pid ||
		       process->pid == task_ids_shown(&members->processes->ids, hit->thread);

	if (process->standing == STANDING_NAMED || !is_main ||
	    !has_hierarchy(members, sample_number(hit->sample, ATTACH_HIERARCHY)))
		return false;
	for (size_t i = 0; i < members->chosen->cgroup_count; i++)
		is_member |= holds(members, i, hit->sample);
	process->standing = is_member ? STANDING_MEMBER : STANDING_OUTSIDER;
	return was_member && !is_member;
}

bool members_want(struct members *members, const struct hit *hit)
{
	bool is_wanted = hit->process->standing >= STANDING_MEMBER;

	members->unsure_count +=
		hit->process->standing == STANDING_UNSURE && hit->site->role == ROLE_ENTRY;
	if (hit->thread < MAX_THREAD &&
	    is_wanted != wanted_threads_have(members->wanted, hit->thread))
		members->wanted.bits[hit->thread / 8] ^= (unsigned char)(1U << hit->thread % 8);
	return is_wanted;
}

void members_warn(const struct members *members)
{
	if (members->unsure_count)
		report_warning("-p: leaves out %" PRIu64
			       " hit%s of processes that were started into "
			       "some cgroup, and ended before uprobe could see which",
			       members->unsure_count, members->unsure_count == 1 ? "" : "s");
}
