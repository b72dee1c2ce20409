#include "run/task_ids.h"

#include <stdlib.h>
#include <unistd.h>

const char *task_ids_open(struct task_ids *ids, const struct instance *run, bool maps, bool follows)
{
	/* Our two IDs may be equal by chance. */
	bool is_root = run->own_thread == (uint32_t)getpid() && !pids_are_nested();

	ids->view = maps ? IDS_MAPPED : is_root ? IDS_SAME : IDS_FOREIGN;
	return maps ? pidmap_open(&ids->map, run, follows) : NULL;
}

const char *task_ids_close(struct task_ids *ids)
{
	return pidmap_close(&ids->map);
}

const char *task_ids_next_round(struct task_ids *ids)
{
	ids->has_searched = false;
	return pidmap_catch_up(&ids->map);
}

static void search_proc(struct task_ids *ids)
{
	struct pid_list threads = pids_all_threads();

	/* After a failure the IDs stay unknown, and the run says so. */
	(void)pidmap_translate(&ids->map, threads.items, NULL, threads.count);
	free(threads.items);
	ids->has_searched = true;
}

uint32_t task_ids_look_up(struct task_ids *ids, uint32_t recorded)
{
	pid_t local = pidmap_local(&ids->map, recorded);

	if (!local && !ids->has_searched && ids->map.is_open) {
		search_proc(ids);
		local = pidmap_local(&ids->map, recorded);
	}
	return (uint32_t)local;
}

const char *task_ids_to_recorded(struct task_ids *ids, struct pid_list *tasks)
{
	return ids->view == IDS_MAPPED
		       ? pidmap_translate(&ids->map, tasks->items, tasks->items, tasks->count)
		       : NULL;
}
