#include "run/tracee.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "run/signals.h"
#include "support/hashtable.h"
#include "support/memory.h"
#include "support/report.h"

enum { MAX_ATTACH_PASSES = 1000 };

static const char *open_process(pid_t pid, int *descriptor)
{
	*descriptor = (int)syscall(SYS_pidfd_open, pid, 0);
	if (*descriptor >= 0)
		return NULL;
	/* pidfd_open() checks no permission, so EPERM comes from a seccomp filter. */
	if (errno == ENOSYS || errno == EPERM)
		return failure(
			"pidfd_open: %s; -p and COMMAND need this system call, which a seccomp filter may deny",
			strerror(errno));
	return failure("PID %d: %s", (int)pid,
		       errno == EINVAL || errno == ENOENT
			       ? "is a thread; give the ID of its process"
			       : strerror(errno));
}

const char *tracee_exclude_us(const struct instance *instance)
{
	return instance_set_number(instance, "set_event_notrace_pid", instance->own_thread);
}

static const char *select_us(const struct instance *instance)
{
	const char *err = instance_set(instance, "options/event-fork", "1");

	return err ? err : instance_set_number(instance, "set_event_pid", instance->own_thread);
}

static const char *await(struct tracee *tracee, pid_t pid)
{
	return open_process(pid, array_add(&tracee->ends, &tracee->count, sizeof(int)));
}

static const char *read_selected(const struct instance *instance, struct pid_list *selected)
{
	char *text =
		tracefs_read(&instance->tracefs, "instances/%s/set_event_pid", instance->run.name);

	if (!text)
		return ringbuf_cannot_read(&instance->ringbuf, "set_event_pid", errno);
	for (char *rest = text; *rest; rest += *rest != '\0')
		pid_list_add(selected, (pid_t)strtol(rest, &rest, 10));
	free(text);
	return NULL;
}

/* Adds the records' IDs to the selection in one write, since each is slow. Skips any 0. */
static const char *select_ids(const struct instance *instance, const struct pid_list *ids)
{
	AUTOFREE char *text = xcalloc(ids->count + 1, sizeof("2147483647\n"));
	char *end = text;

	for (size_t i = 0; i < ids->count; i++)
		if (ids->items[i])
			end += sprintf(end, "%d\n", (int)ids->items[i]);
	return *text ? instance_set(instance, "set_event_pid", text) : NULL;
}

/* `had_all` is cleared if a thread of the process was not selected. */
static const char *select_threads(const struct tracee *tracee, const struct instance *instance,
				  pid_t pid, const struct number_table *selected, bool *had_all)
{
	struct pid_list threads = { 0 }, recorded = { 0 }, missing = { 0 };

	pids_add_tasks(&threads, pid);
	for (size_t i = 0; i < threads.count; i++)
		pid_list_add(&recorded, threads.items[i]);

	const char *err = task_ids_to_recorded(tracee->ids, &recorded);

	for (size_t i = 0; !err && i < threads.count; i++) {
		pid_t thread = threads.items[i];

		if (number_table_get(selected, (uint64_t)recorded.items[i], 0))
			continue;
		/* The ID of a dead thread would stay selected, for whoever gets it next. */
		if (recorded.items[i] &&
		    (syscall(SYS_tgkill, pid, thread, 0) == 0 || errno != ESRCH))
			pid_list_add(&missing, recorded.items[i]);
		/* A process that has ended leaves no descendants: its children are adopted. */
		else if (thread == pid)
			continue;
		*had_all = false;
	}
	if (!err)
		err = select_ids(instance, &missing);
	free(missing.items);
	free(threads.items);
	free(recorded.items);
	return err;
}

static const char *select_family(struct tracee *tracee, const struct instance *instance,
				 const struct pid_list *pids, bool *had_all)
{
	struct number_table table = { 0 };
	struct pid_list selected = { 0 };

	free(tracee->processes.items);
	tracee->processes = pids_with_descendants(pids);

	const char *err = read_selected(instance, &selected);

	for (size_t i = 0; i < selected.count; i++)
		number_table_set(&table, (uint64_t)selected.items[i], 0, &selected);
	for (size_t i = 0; !err && i < tracee->processes.count; i++)
		err = select_threads(tracee, instance, tracee->processes.items[i], &table, had_all);
	free(table.slots);
	free(selected.items);
	return err;
}

/*
 * The kernel selects what a selected thread starts, but not while it copies the list for us. And a
 * listing of threads can skip one when another ends. So this repeats until two passes in a row find
 * nothing missing.
 */
static const char *select_all(struct tracee *tracee, const struct instance *instance,
			      const struct pid_list *pids)
{
	for (int pass = 0, complete = 0; pass < MAX_ATTACH_PASSES; pass++) {
		bool had_all = true;
		const char *err = select_family(tracee, instance, pids, &had_all);

		complete = had_all ? complete + 1 : 0;
		if (err || complete == 2)
			return err;
	}
	return failure("PID %d: its threads come and go too fast; stop it while uprobe starts",
		       (int)*pids->items);
}

/* Any task may join a cgroup and end before its hits are read, so the PID map follows them all. */
static const char *follow_everyone(const struct tracee *tracee, const struct instance *follower)
{
	struct pid_list threads = pids_all_threads();
	const char *err = task_ids_to_recorded(tracee->ids, &threads);

	if (!err)
		err = select_ids(follower, &threads);
	free(threads.items);
	return err;
}

/* A name may choose more processes than the usual limit on descriptors allows. */
static const char *await_all(struct tracee *tracee, const struct chosen *chosen)
{
	struct rlimit limit;
	const char *err = NULL;

	if (!getrlimit(RLIMIT_NOFILE, &limit))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
	for (size_t i = 0; i < chosen->pids.count; i++) {
		if (!(err = await(tracee, chosen->pids.items[i])))
			continue;
		tracee->count--;
		if (!chosen_has_gone(chosen, i))
			return err;
	}
	return tracee->count ? NULL : err;
}

const char *tracee_attach(struct tracee *tracee, const struct instance *instance,
			  const struct chosen *chosen)
{
	const struct instance *follower = pidmap_follower(&tracee->ids->map);
	const struct pid_list *pids = &chosen->pids;
	const char *err;

	if (tracee->ids->view == IDS_FOREIGN)
		return "-p: /proc does not show which PID namespace uprobe is in";
	if (pid_list_has(pids, getpid()))
		return failure("PID %d: is uprobe, which never traces itself", (int)getpid());
	if (chosen->cgroup_count) {
		if (follower && ((err = follow_everyone(tracee, follower)) ||
				 (err = select_all(tracee, follower, pids))))
			return err;
		free(tracee->processes.items);
		tracee->processes = pids_with_descendants(pids);
		return NULL;
	}
	if ((err = await_all(tracee, chosen)))
		return err;
	/* An empty selection would be everyone, should they all have ended by now. */
	if ((err = select_us(instance)))
		return err;
	/* One instance at a time: a short thread may end between two of these slow writes. */
	if (follower && (err = select_all(tracee, follower, pids)))
		return err;
	return select_all(tracee, instance, pids);
}

/* The child inherits our place in the selection, so no ID of its own is needed in any namespace. */
const char *tracee_expect_command(const struct instance *instance)
{
	int descriptor;
	const char *err = open_process(getpid(), &descriptor);

	if (err)
		return err;
	close(descriptor);
	return select_us(instance);
}

const char *tracee_run(struct tracee *tracee, const struct instance *instance, char *const *command)
{
	int channel[2], error = 0;
	const char *err;
	pid_t child;

	if ((err = instance_set(instance, "tracing_on", "1")))
		return err;
	if (pipe2(channel, O_CLOEXEC) || (child = signals_fork()) < 0)
		return failure("%s: cannot start: %s", command[0], strerror(errno));
	if (!child) {
		/* The kernel may count from the exec() on. */
		tracee_exclude_us(instance);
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
		return failure("%s: cannot start: %s", command[0], strerror(error));
	}
	err = tracee_exclude_us(instance);
	return err ? err : await(tracee, child);
}

int tracee_next_end(const struct tracee *tracee)
{
	return tracee->ended_count < tracee->count ? tracee->ends[tracee->ended_count] : -1;
}

void tracee_note_survivors(const struct tracee *tracee, const struct instance *instance)
{
	struct pid_list selected = { 0 };
	struct name_list survivors = { 0 };
	pid_t self = getpid();

	if (tracee->ids->view == IDS_FOREIGN)
		return;
	(void)read_selected(instance, &selected);
	for (size_t i = 0; i < selected.count; i++) {
		pid_t id = (pid_t)task_ids_shown(tracee->ids, (uint32_t)selected.items[i]);

		if (id && id != self && pids_status(id, "\nTgid:") == id)
			name_list_add(&survivors, "%d", (int)id);
	}

	AUTOFREE char *pids = name_list_take(&survivors);

	if (pids)
		report_warning(
			"children were left running, whose later calls are missed; -p watches them: %s",
			pids);
	free(selected.items);
}

int tracee_reap(const char *name)
{
	static const char names[][sizeof("SIGSEGV")] = {
		[SIGHUP] = "SIGHUP",   [SIGINT] = "SIGINT",   [SIGQUIT] = "SIGQUIT",
		[SIGILL] = "SIGILL",   [SIGTRAP] = "SIGTRAP", [SIGABRT] = "SIGABRT",
		[SIGBUS] = "SIGBUS",   [SIGFPE] = "SIGFPE",   [SIGKILL] = "SIGKILL",
		[SIGSEGV] = "SIGSEGV", [SIGPIPE] = "SIGPIPE", [SIGTERM] = "SIGTERM",
	};
	int status = signals_reap(), number = -status;

	if (status >= 0)
		return status;
	/* Whoever sent us that signal knows of it. */
	if (number != signals_received())
		report_warning("%s: was killed by signal %d (%s)%s", name, number,
			       (size_t)number < COUNT_OF(names) && *names[number]
				       ? names[number]
				       : strsignal(number),
			       number != SIGTRAP
				       ? ""
				       : "; most likely it copied its code to anonymous memory, as "
					 "huge-page loaders do, and the breakpoints with it");
	return 128 + number;
}
