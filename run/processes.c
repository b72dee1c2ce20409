#include "run/processes.h"

#include <stdlib.h>

#include "support/memory.h"

struct traced_process *processes_find(const struct processes *processes, uint32_t thread)
{
	return number_table_get(&processes->by_thread, thread, 0);
}

struct traced_process *processes_of(struct processes *processes, uint32_t thread)
{
	struct traced_process *process = processes_find(processes, thread);

	if (!process) {
		process = xcalloc(1, sizeof(*process));
		process->lineage = process->number = ++processes->last_number;
		processes_join(processes, thread, process);
	}
	return process;
}

struct traced_process *processes_of_leader(struct processes *processes, uint32_t leader)
{
	struct traced_process *process = processes_of(processes, leader);

	process->pid = task_ids_shown(&processes->ids, leader);
	process->is_sure = true;
	return process;
}

uint32_t processes_pid(struct processes *processes, struct traced_process *process, uint32_t thread)
{
	if (process->pid || process->is_sure)
		return process->pid;

	uint32_t shown = task_ids_shown(&processes->ids, thread);

	if (processes->ids.view != IDS_FOREIGN)
		process->pid = (uint32_t)pids_status((pid_t)shown, "\nTgid:");
	process->is_sure = process->pid;
	if (!process->is_sure)
		process->pid = shown;
	return process->pid;
}

void processes_join(struct processes *processes, uint32_t thread, struct traced_process *process)
{
	number_table_set(&processes->by_thread, thread, 0, process);
	process->thread_count++;
}

struct traced_process *processes_fork(struct processes *processes, uint32_t child,
				      const struct traced_process *parent)
{
	struct traced_process *process = processes_of_leader(processes, child);

	process->standing = parent->standing;
	if (parent->layout.count || parent->layout.snapshot)
		layout_copy(&process->layout, &parent->layout);
	return process;
}

void processes_free_one(struct traced_process *process)
{
	layout_free(&process->layout);
	number_table_free_items(&process->failures);
	number_table_free_items(&process->clocks);
	free(process->innermost_calls.slots);
	free(process->calls_by_place.slots);
	free(process);
}

bool processes_leave(struct processes *processes, uint32_t thread, struct traced_process *process)
{
	number_table_set(&processes->by_thread, thread, 0, NULL);
	return --process->thread_count == 0;
}

/* NULL if it has gone. */
static struct traced_process *survey_threads(struct processes *processes, pid_t pid)
{
	struct pid_list threads = { 0 };
	struct traced_process *process = NULL;

	pid_list_add(&threads, pid);
	pids_add_tasks(&threads, pid);
	if (!task_ids_to_recorded(&processes->ids, &threads) && *threads.items)
		process = processes_of_leader(processes, (uint32_t)*threads.items);
	for (size_t i = 1; process && i < threads.count; i++) {
		uint32_t thread = (uint32_t)threads.items[i];

		if (thread && !processes_find(processes, thread))
			processes_join(processes, thread, process);
	}
	free(threads.items);
	return process;
}

void processes_survey(struct processes *processes, const struct pid_list *pids, bool reads_mappings)
{
	struct pid_list all = { 0 };

	if (!pids->count) {
		pids_add_tasks(&all, 0);
		pids = &all;
		reads_mappings = false;
	}
	for (size_t i = 0; i < pids->count; i++) {
		struct traced_process *process = survey_threads(processes, pids->items[i]);

		if (process && reads_mappings)
			layout_look(&process->layout, pids->items[i], 0);
	}
	free(all.items);
}
