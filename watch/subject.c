#include "watch/subject.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "support/report.h"
#include "watch/signals.h"

enum { MAX_ATTACH_PASSES = 1000 };

static int open_process(pid_t pid)
{
	int descriptor = (int)syscall(SYS_pidfd_open, pid, 0);

	if (descriptor < 0)
		die("PID %d: %s", (int)pid,
		    errno == EINVAL || errno == ENOENT ? "is a thread; give the ID of its process"
						       : strerror(errno));
	return descriptor;
}

void subject_exclude_us(const struct instance *instance)
{
	instance_set_number(instance, "set_event_notrace_pid", instance->own_thread);
}

/* Returns whether all were selected already. */
static bool select_threads(const struct instance *instance, pid_t pid)
{
	char *folder = format_text("/proc/%d/task", (int)pid), *text, *selected, *missing, *end;
	struct dirent **threads;
	int count = scandir(folder, &threads, NULL, NULL);
	bool had_all = true;

	text = tracefs_read(&instance->tracefs, "instances/%s/set_event_pid", instance->run.name);
	if (count < 0 || !text)
		die("PID %d: cannot list its threads; has it ended?", (int)pid);
	selected = format_text("\n%s", text);
	end = missing = allocate((size_t)count + 1, sizeof("\n2147483647\n"));
	for (int i = 0; i < count; i++) {
		int id = (int)strtol(threads[i]->d_name, NULL, 10);
		int length = sprintf(end, "\n%d\n", id);

		if (id && !strstr(selected, end)) {
			had_all = false;
			/* The ID of a dead thread would stay selected, for whoever gets it next. */
			if (syscall(SYS_tgkill, pid, id, 0) == 0 || errno != ESRCH)
				end += length;
		}
		*end = '\0';
		free(threads[i]);
	}
	if (*missing)
		instance_set(instance, "set_event_pid", missing);
	free(missing);
	free(selected);
	free(text);
	free(threads);
	free(folder);
	return had_all;
}

/*
 * The kernel selects what a selected thread starts, but not while it copies the list for us; and a
 * listing of threads can skip one when another ends. So look until twice nothing is missing.
 */
int subject_attach(const struct instance *instance, pid_t pid)
{
	int process;

	if (instance->own_thread != (uint32_t)getpid())
		die("-p: tracefs knows only the root PID namespace; run uprobe there, with the PID that the process has there");
	process = open_process(pid);
	instance_set(instance, "options/event-fork", "1");
	for (int pass = 0, complete = 0; complete < 2; pass++) {
		if (pass == MAX_ATTACH_PASSES)
			die("PID %d: its threads come and go too fast; stop it while uprobe starts",
			    (int)pid);
		complete = select_threads(instance, pid) ? complete + 1 : 0;
	}
	return process;
}

/* The child inherits our place in the selection, so no ID of its own is needed in any namespace. */
int subject_run(const struct instance *instance, char *const *command)
{
	int channel[2], error = 0;
	pid_t child;

	instance_set(instance, "options/event-fork", "1");
	instance_set_number(instance, "set_event_pid", instance->own_thread);
	instance_set(instance, "tracing_on", "1");
	if (pipe2(channel, O_CLOEXEC) || (child = signals_fork()) < 0)
		die("%s: cannot start: %s", command[0], strerror(errno));
	if (!child) {
		execvp(command[0], command);
		error = errno;
		(void)!write(channel[1], &error, sizeof(error));
		_exit(EXIT_TROUBLE);
	}
	close(channel[1]);
	while (read(channel[0], &error, sizeof(error)) < 0 && errno == EINTR)
		continue;
	close(channel[0]);
	if (error) {
		signals_reap();
		die("%s: cannot start: %s", command[0], strerror(error));
	}
	return open_process(child);
}
