/* The IDs that a run shows and that /proc has, for those of the records, and the other way. */
#ifndef RUN_TASK_IDS_H
#define RUN_TASK_IDS_H

#include "kernel/pidmap.h"
#include "locate/pids.h"

enum id_view {
	IDS_FOREIGN, /* in a PID namespace: rows show the records' IDs, which /proc does not have */
	IDS_SAME,    /* in the root namespace */
	IDS_MAPPED,  /* in a PID namespace, whose own IDs are shown */
};

/* Starts zeroed. */
struct task_ids {
	enum id_view view;
	struct pidmap map; /* for IDS_MAPPED */
	bool has_searched; /* all of /proc, in this round */
	bool has_unknown;  /* a hit had an ID that cannot be shown */
};

/*
 * `maps` asks for IDS_MAPPED, and is for a nested namespace only. With `follows`, the tasks that
 * start later are looked up at once. Close it either way.
 */
const char *task_ids_open(struct task_ids *ids, const struct instance *run, bool maps,
			  bool follows);
const char *task_ids_close(struct task_ids *ids);

/* Begins a round of records, all of which are from before now. */
const char *task_ids_next_round(struct task_ids *ids);

uint32_t task_ids_look_up(struct task_ids *ids, uint32_t recorded);

/* 0 if the task ended before it could be looked up. */
static inline uint32_t task_ids_shown(struct task_ids *ids, uint32_t recorded)
{
	return ids->view == IDS_MAPPED ? task_ids_look_up(ids, recorded) : recorded;
}

/* Replaces /proc's IDs by those of the records, or by 0 for a task that has gone. */
const char *task_ids_to_recorded(struct task_ids *ids, struct pid_list *tasks);

#endif
