#include "kernel/probe_inode.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "kernel/kernel_version.h"
#include "kernel/removal.h"
#include "support/memory.h"
#include "support/report.h"
#include "support/strview.h"

#define DESCRIPTOR_PREFIX "/proc/self/fd/"

/* The descriptor that stands for a file: from 100 to 1018, under the usual limit. */
static int descriptor_number(const struct mapped_file *file)
{
	return 100 + (int)(((uint64_t)file->inode + (uint64_t)file->device * 31) % 919);
}

/* For the caller to free. */
static char *path_of_descriptor(int descriptor)
{
	return xasprintf(DESCRIPTOR_PREFIX "%d", descriptor);
}

char *probe_inode_descriptor_path(const struct mapped_file *file)
{
	int descriptor = fcntl(file->descriptor, F_DUPFD_CLOEXEC, descriptor_number(file));

	return path_of_descriptor(descriptor < 0 ? file->descriptor : descriptor);
}

/* -1 for any other path. */
static int descriptor_in(const char *path)
{
	return has_prefix(path, DESCRIPTOR_PREFIX)
		       ? (int)strtoull(path + strlen(DESCRIPTOR_PREFIX), NULL, 10)
		       : -1;
}

void probe_inode_renew_path(const char *path, const struct mapped_file *file)
{
	if (descriptor_in(path) >= 0 && strcmp(path, file->path) != 0)
		dup3(file->descriptor, descriptor_in(path), O_CLOEXEC);
}

enum answer { NO, YES, UNKNOWN };

static enum answer path_leads_to(const char *path, const struct mapped_file *file)
{
	if (descriptor_in(path) >= 0)
		return descriptor_in(path) == descriptor_number(file) ? YES : UNKNOWN;
	if (file_is_at(file, path))
		return YES;
	return path[0] == '/' && access(path, F_OK) == 0 ? NO : UNKNOWN;
}

static bool can_command(const struct tracefs *tracefs)
{
	return tracefs->is_writable && tracefs->is_kernels;
}

/* Before 5.4, a line with an event's name replaces that event. */
static bool can_ask(const struct tracefs *tracefs)
{
	return can_command(tracefs) && !kernel_is_before("5.4");
}

static void warn_of_doubt(const struct mapped_file *file)
{
	static bool has_warned;

	if (!has_warned)
		report_warning(
			"%s: has such probes already, but before Linux 5.4 they may be on a file that it replaced; if so, remove them with -C first",
			file->path);
	has_warned = true;
}

/* Returns 0 or an errno. */
static int add_probe(const struct probe *probe, const struct tracefs *tracefs)
{
	AUTOFREE char *line = line_adding(probe);

	tracefs_command(tracefs, line);
	return errno;
}

/*
 * Does any probe lie on this file at this probe's offset? The kernel shows no inodes, so it is
 * given a command that must fail, with the probe's name, the other kind and an odd reference
 * counter. It first compares counters among the probes on that inode and offset (EINVAL), and
 * only then kinds (EEXIST).
 */
static enum answer ask_kernel(const struct probe *probe, const struct mapped_file *file,
			      const struct tracefs *tracefs)
{
	AUTOFREE char *path = path_of_descriptor(file->descriptor);
	struct probe question = *probe;

	question.is_uretprobe = !probe->is_uretprobe;
	question.location.path = path;
	question.location.semaphore = 1;

	int error = add_probe(&question, tracefs);
	/* Someone removed the event meanwhile, so the question made a new one. */
	if (!error) {
		removal_undo(tracefs, probe, true);
		return NO;
	}
	return error == EINVAL ? YES : error == EEXIST ? NO : UNKNOWN;
}

bool probe_inode_is_on(const struct installed_probe *item, const struct mapped_file *file,
		       const struct tracefs *tracefs)
{
	/* A path that led to this file when one probe was added did so for every newer one. */
	static struct {
		const struct installed_probe *since;
		char *path;
		ino_t inode;
	} confirmed;
	const char *path = item->probe.location.path;
	enum answer by_path = path_leads_to(path, file);

	if (by_path == NO)
		return false;
	if (!can_ask(tracefs))
		return by_path == YES;
	if (by_path == UNKNOWN)
		return item->offset_has_one_path && ask_kernel(&item->probe, file, tracefs) == YES;
	if (confirmed.path && confirmed.inode == file->inode &&
	    (item >= confirmed.since || item->newest_at_offset == confirmed.since) &&
	    strcmp(path, confirmed.path) == 0)
		return true;

	enum answer by_kernel = ask_kernel(&item->probe, file, tracefs);

	if (by_kernel == YES) {
		free(confirmed.path);
		confirmed.path = xstrdup(path);
		confirmed.since = item->newest_at_offset;
		confirmed.inode = file->inode;
	}
	return by_kernel != NO;
}

bool probe_inode_is_surely_on(const struct installed_probe *item, const struct fetch_list *fetches,
			      const struct mapped_file *file, const struct tracefs *tracefs)
{
	if (!probe_inode_is_on(item, file, tracefs))
		return false;
	if (!can_ask(tracefs)) {
		if (can_command(tracefs))
			warn_of_doubt(file);
		return true;
	}

	AUTOFREE char *path = path_of_descriptor(file->descriptor);
	struct probe copy = item->probe;

	copy.location.path = path;
	copy.fetches = fetches;
	/* The kernel refuses a duplicate, but takes a probe on another file as a new location. */
	if (item->is_alone_at_offset || add_probe(&copy, tracefs))
		return true;
	if (!removal_undo(tracefs, &copy, false))
		return false;
	report_warning("%s/%s: is busy, and now counts both %s and the file that it replaced",
		       copy.group, copy.event, file->path);
	return true;
}
