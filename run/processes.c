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
		process->number = ++processes->last_number;
		processes_join(processes, thread, process);
	}
	return process;
}

struct traced_process *processes_of_leader(struct processes *processes, uint32_t pid)
{
	struct traced_process *process = processes_of(processes, pid);

	process->pid = pid;
	process->is_sure = true;
	return process;
}

uint32_t processes_pid(const struct processes *processes, struct traced_process *process,
		       uint32_t thread)
{
	if (process->pid)
		return process->pid;
	if (processes->shares_pids)
		process->pid = (uint32_t)pids_status((pid_t)thread, "\nTgid:");
	process->is_sure = process->pid;
	if (!process->is_sure)
		process->pid = thread;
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

	if (parent->layout.count || parent->layout.snapshot)
		layout_copy(&process->layout, &parent->layout);
	return process;
}

void processes_free_one(struct traced_process *process)
{
	layout_free(&process->layout);
	free(process);
}

bool processes_leave(struct processes *processes, uint32_t thread, struct traced_process *process)
{
	number_table_set(&processes->by_thread, thread, 0, NULL);
	return --process->thread_count == 0;
}

static void survey_threads(struct processes *processes, pid_t pid)
{
	struct pid_list threads = { 0 };

	pids_add_tasks(&threads, pid);
	processes_of_leader(processes, (uint32_t)pid);
	for (size_t i = 0; i < threads.count; i++) {
		uint32_t thread = (uint32_t)threads.items[i];

		if (thread != (uint32_t)pid && !processes_find(processes, thread))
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
