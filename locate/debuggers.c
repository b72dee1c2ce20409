#include "locate/debuggers.h"

#include <stdlib.h>
#include <unistd.h>

#include "locate/process.h"
#include "support/report.h"

struct pid_list debuggers_find_debugged(void)
{
	struct pid_list all = { 0 }, debugged = { 0 };

	pids_add_tasks(&all, 0);
	for (size_t i = 0; i < all.count; i++)
		if (all.items[i] != getpid() && pids_status(all.items[i], "\nTracerPid:"))
			pid_list_add(&debugged, all.items[i]);
	free(all.items);
	return debugged;
}

void debuggers_warn(const struct pid_list *debugged, const char *path)
{
	struct name_list pids = { 0 };

	for (size_t i = 0; i < debugged->count; i++) {
		struct process process;

		if (!process_open(&process, debugged->items[i]) &&
		    process_mapping_of(&process, path))
			name_list_add(&pids, "%d", (int)debugged->items[i]);
		process_close(&process);
	}

	AUTOFREE char *names = name_list_take(&pids);

	if (names)
		report_warning(
			"%s: is mapped by PID %s, under a debugger; a breakpoint that was set "
			"meanwhile on a probed instruction would kill the process with SIGTRAP, "
			"unless the original byte is written back there",
			path, names);
}
