#include "tracefs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <mntent.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "support/file.h"
#include "support/memory.h"
#include "support/report.h"
#include "support/strview.h"

enum { TRACEFS_MAGIC_NUMBER = 0x74726163 };

#define MOUNT_CURE "run: mount -t tracefs nodev /sys/kernel/tracing"

/* The first writable mount point of `type`, or else the last one, plus `below`; or NULL. */
static char *find_mount(const char *type, const char *below)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	const struct mntent *mount;
	char *path = NULL;

	if (!mounts)
		return NULL;
	while ((mount = getmntent(mounts))) {
		if (strcmp(mount->mnt_type, type) != 0)
			continue;
		free(path);
		path = xasprintf("%s%s", mount->mnt_dir, below);
		if (!has_prefix(mount->mnt_opts, "ro"))
			break;
	}
	endmntent(mounts);
	return path;
}

static const char *explain_open_error(const struct tracefs *tracefs)
{
	const char *path = tracefs->path;
	int error = errno;
	struct stat status;
	bool is_empty = error == ENOENT && fstatat(tracefs->directory, "trace", &status, 0) != 0;

	if (error == EACCES)
		return failure("%s: permission denied; run uprobe with sudo, or try -n", path);
	/* A kernel that boots locked down leaves tracefs empty. */
	if (error == EPERM || (is_empty && tracefs->is_kernels))
		return failure(
			"%s: the kernel's lockdown forbids tracing; boot without lockdown=confidentiality",
			path);
	if (error == EROFS)
		return failure("%s: is read-only; run: mount -o remount,rw %s", path, path);
	if (error != ENOENT)
		return failure("%s: cannot open uprobe_events: %s", path, strerror(error));
	if (tracefs->directory < 0)
		return failure("%s: tracefs is not mounted there; %s", path, MOUNT_CURE);
	if (!is_empty)
		return failure(
			"%s: this kernel has no uprobe_events; use one built with CONFIG_UPROBE_EVENTS",
			path);
	return failure("%s: has no uprobe_events: either tracefs is not mounted there (%s) or "
		       "the kernel lacks CONFIG_UPROBE_EVENTS",
		       path, MOUNT_CURE);
}

const char *tracefs_open(struct tracefs *tracefs, bool for_writing)
{
	const char *chosen = getenv("UPROBE_TRACEFS");
	struct statfs file_system;

	*tracefs = (struct tracefs){ .directory = -1, .events = -1 };
	tracefs->path = chosen && *chosen ? xstrdup(chosen) : find_mount("tracefs", "");
	/* Below debugfs, tracefs is an automount, which appears when opened with O_DIRECTORY. */
	if (!tracefs->path)
		tracefs->path = find_mount("debugfs", "/tracing");
	if (!tracefs->path)
		return "tracefs: is not mounted; " MOUNT_CURE;
	tracefs->directory = open(tracefs->path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (tracefs->directory < 0)
		return explain_open_error(tracefs);
	tracefs->is_kernels = statfs(tracefs->path, &file_system) == 0 &&
			      file_system.f_type == TRACEFS_MAGIC_NUMBER;

	/* Never O_TRUNC: that would delete other people's probes too. */
	tracefs->events = tracefs_open_file(tracefs, for_writing ? O_WRONLY | O_APPEND : O_RDONLY,
					    "uprobe_events");
	if (tracefs->events < 0)
		return explain_open_error(tracefs);
	tracefs->is_writable = for_writing;
	if (for_writing)
		tracefs->old_errors = tracefs_read(tracefs, "error_log");
	return NULL;
}

void tracefs_close(struct tracefs *tracefs)
{
	if (tracefs->events >= 0)
		close(tracefs->events);
	if (tracefs->directory >= 0)
		close(tracefs->directory);
	free(tracefs->path);
	free(tracefs->old_errors);
	*tracefs = (struct tracefs){ .directory = -1, .events = -1 };
}

void tracefs_lock(const struct tracefs *tracefs)
{
	if (flock(tracefs->events, LOCK_EX | LOCK_NB)) {
		report_detail("waiting for another run to finish with uprobe_events");
		while (flock(tracefs->events, LOCK_EX) && errno == EINTR)
			continue;
	}
	report_hold();
}

void tracefs_unlock(const struct tracefs *tracefs)
{
	flock(tracefs->events, LOCK_UN);
	report_release();
}

static const char *outcome(int error)
{
	const char *cause = !error ? NULL
			    : error == TRACEFS_ENOTSUPP
				    ? "the kernel cannot probe its first instruction"
				    : strerror(error);

	errno = error;
	return cause;
}

/* Returns 0 or an errno. */
static int write_whole(int descriptor, const char *text)
{
	size_t length = strlen(text);
	ssize_t written = write(descriptor, text, length);

	return written < 0 ? errno : (size_t)written == length ? 0 : EIO;
}

const char *tracefs_command(const struct tracefs *tracefs, const char *line)
{
	char command[TRACEFS_MAX_LINE + sizeof("\n")];

	/* The kernel would run a line that is cut, or holds a newline, as two commands. */
	if (strlen(line) > TRACEFS_MAX_LINE)
		return outcome(E2BIG);
	if (strchr(line, '\n'))
		return outcome(EINVAL);
	snprintf(command, sizeof(command), "%s\n", line);
	return outcome(write_whole(tracefs->events, command));
}

const char *tracefs_write(const struct tracefs *tracefs, const char *text, const char *path, ...)
{
	va_list arguments;

	va_start(arguments, path);
	char *name = xvasprintf(path, arguments);
	va_end(arguments);

	int descriptor = tracefs_open_file(tracefs, O_WRONLY | O_APPEND, "%s", name);
	int error = descriptor < 0 ? errno : write_whole(descriptor, text);

	if (descriptor >= 0)
		close(descriptor);
	free(name);
	return outcome(error);
}

static const char *change_instance(const struct tracefs *tracefs, const char *name, bool make)
{
	char *path = xasprintf("instances/%s", name);
	int failed = make ? mkdirat(tracefs->directory, path, 0750)
			  : unlinkat(tracefs->directory, path, AT_REMOVEDIR);
	int error = failed ? errno : 0;

	free(path);
	return outcome(error);
}

const char *tracefs_make_instance(const struct tracefs *tracefs, const char *name)
{
	return change_instance(tracefs, name, true);
}

const char *tracefs_remove_instance(const struct tracefs *tracefs, const char *name)
{
	return change_instance(tracefs, name, false);
}

int tracefs_open_file(const struct tracefs *tracefs, int flags, const char *path, ...)
{
	va_list arguments;

	va_start(arguments, path);
	char *name = xvasprintf(path, arguments);
	va_end(arguments);

	int descriptor = openat(tracefs->directory, name, flags | O_CLOEXEC), error = errno;

	free(name);
	errno = error;
	return descriptor;
}

char *tracefs_read(const struct tracefs *tracefs, const char *path, ...)
{
	va_list arguments;

	va_start(arguments, path);
	char *name = xvasprintf(path, arguments);
	va_end(arguments);

	char *text = file_read_text(tracefs->directory, name);

	free(name);
	return text;
}

char *tracefs_list(const struct tracefs *tracefs, const char *path, ...)
{
	va_list arguments;

	va_start(arguments, path);
	AUTOFREE char *relative = xvasprintf(path, arguments);
	va_end(arguments);

	AUTOFREE char *whole_path = xasprintf("%s/%s", tracefs->path, relative);
	char *names = xstrdup("");
	DIR *directory = opendir(whole_path);
	size_t length = 0;

	if (!directory && errno == ENOMEM)
		out_of_memory();
	if (!directory)
		return names;
	for (struct dirent *entry; (entry = readdir(directory));) {
		const char *name = entry->d_name;

		if (!strcmp(name, ".") || !strcmp(name, ".."))
			continue;
		names = xreallocarray(names, length + strlen(name) + sizeof("/"), 1);
		length += (size_t)sprintf(names + length, "%s/", name);
	}
	closedir(directory);
	return names;
}

struct timespec tracefs_event_time(const struct tracefs *tracefs, const char *group,
				   const char *event)
{
	char *path = xasprintf("events/%s/%s", group, event);
	struct stat status = { 0 };

	fstatat(tracefs->directory, path, &status, 0);
	free(path);
	return status.st_mtim;
}

/*
 * An entry has three lines, and names no writer:
 *	[TIME] SOURCE: error: REASON
 *	  Command: COMMAND
 *	           ^
 */
struct kernel_complaint tracefs_complaint(const struct tracefs *tracefs, const char *instance,
					  const char *command)
{
	static const char label[] = "  Command: ", reason_mark[] = ": error: ";
	char *log =
		tracefs_read(tracefs, instance ? "instances/%s/error_log" : "error_log", instance);
	struct kernel_complaint complaint = { 0 };
	const char *heading = "";

	for (char *rest = log, *line; (line = strsep(&rest, "\n")); heading = line) {
		const char *reason = strstr(heading, reason_mark);

		if (!reason || !rest || !has_prefix(line, label) ||
		    strcmp(line + strlen(label), command) != 0 ||
		    (tracefs->old_errors && strstr(tracefs->old_errors, heading)))
			continue;

		size_t indent = strspn(rest, " ");

		free(complaint.reason);
		complaint.reason = xstrdup(reason + strlen(reason_mark));
		complaint.column = indent > strlen(label) ? indent - strlen(label) : 0;
	}
	free(log);
	return complaint;
}

const char *tracefs_refusal(const struct tracefs *tracefs, const char *instance, const char *object,
			    const char *command, const char *cause)
{
	struct kernel_complaint complaint = tracefs_complaint(tracefs, instance, command);
	const char *err = failure("%s: the kernel refused it: %s", object,
				  complaint.reason ? complaint.reason : cause);

	failure_add_line("  %s", command);
	if (complaint.reason)
		failure_add_line("  %*s^", (int)complaint.column, "");
	free(complaint.reason);
	return err;
}
