#include "run/processes.h"

#include <stdlib.h>

#include "support/memory.h"

struct watched_process *processes_of(struct processes *processes, uint32_t thread)
{
	struct watched_process *process = number_table_get(&processes->by_thread, thread, 0);

	if (!process) {
		process = xcalloc(1, sizeof(*process));
		process->number = ++processes->last_number;
		processes_join(processes, thread, process);
	}
	return process;
}

struct watched_process *processes_of_leader(struct processes *processes, uint32_t pid)
{
	struct watched_process *process = processes_of(processes, pid);

	process->pid = pid;
	process->is_sure = true;
	return process;
}

void processes_join(struct processes *processes, uint32_t thread, struct watched_process *process)
{
	number_table_set(&processes->by_thread, thread, 0, process);
	process->thread_count++;
}

void processes_fork(struct processes *processes, uint32_t child,
		    const struct watched_process *parent)
{
	struct watched_process *process = processes_of_leader(processes, child);

	if (parent->layout.count || parent->layout.snapshot)
		layout_copy(&process->layout, &parent->layout);
}

void processes_free_one(struct watched_process *process)
{
	number_table_free_items(&process->thread_stacks);
	layout_free(&process->layout);
	free(process);
}

struct watched_process *processes_leave(struct processes *processes, uint32_t thread)
{
	struct watched_process *process = number_table_get(&processes->by_thread, thread, 0);

	if (!process)
		return NULL;
	number_table_set(&processes->by_thread, thread, 0, NULL);
	if (process->thread_stacks.count) {
		free(number_table_get(&process->thread_stacks, thread, 0));
		number_table_set(&process->thread_stacks, thread, 0, NULL);
	}
	return --process->thread_count ? NULL : process;
}

static void survey_threads(struct processes *processes, pid_t pid)
{
	struct pid_list threads = { 0 };

	pids_add_tasks(&threads, pid);
	processes_of_leader(processes, (uint32_t)pid);
	for (size_t i = 0; i < threads.count; i++) {
		uint32_t thread = (uint32_t)threads.items[i];

		if (thread != (uint32_t)pid && !number_table_get(&processes->by_thread, thread, 0))
			processes_join(processes, thread, processes_of(processes, (uint32_t)pid));
	}
	free(threads.items);
}

void processes_survey(struct processes *processes, const struct pid_list *pids)
{
	struct pid_list all = { 0 };

	if (!pids->count) {
		pids_add_tasks(&all, 0);
		pids = &all;
	}
	for (size_t i = 0; i < pids->count; i++)
		survey_threads(processes, pids->items[i]);
	free(all.items);
}
