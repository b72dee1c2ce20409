#include "kernel/identity.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "kernel/removal.h"
#include "support/prefix.h"
#include "support/report.h"

#define DESCRIPTOR_PREFIX "/proc/self/fd/"

/* From 100 to 1018: under the usual limit on descriptors. */
static int descriptor_number(const struct mapped_file *file)
{
	return 100 + (int)(((uint64_t)file->inode + (uint64_t)file->device * 31) % 919);
}

char *identity_descriptor_path(const struct mapped_file *file)
{
	int descriptor = fcntl(file->descriptor, F_DUPFD_CLOEXEC, descriptor_number(file));

	return format_text(DESCRIPTOR_PREFIX "%d", descriptor < 0 ? file->descriptor : descriptor);
}

enum answer { NO, YES, UNKNOWN };

static enum answer path_leads_to(const char *path, const struct mapped_file *file)
{
	if (has_prefix(path, DESCRIPTOR_PREFIX))
		return strtol(path + strlen(DESCRIPTOR_PREFIX), NULL, 10) == descriptor_number(file)
			       ? YES
			       : UNKNOWN;
	if (file_is_at(file, path))
		return YES;
	return path[0] == '/' && access(path, F_OK) == 0 ? NO : UNKNOWN;
}

static bool can_ask(const struct tracefs *tracefs)
{
	return tracefs->is_writable && tracefs->is_kernels;
}

/*
 * Does any probe lie on this file at this probe's offset? The kernel shows no inodes, so it is
 * given a command that must fail, with the probe's name, the other kind and an odd reference
 * counter. It first compares counters among the probes on that inode and offset (EINVAL), and
 * only then kinds (EEXIST).
 */
static enum answer ask_kernel(const struct installed *probe, const struct mapped_file *file,
			      const struct tracefs *tracefs)
{
	if (!can_ask(tracefs))
		return UNKNOWN;

	char *question = format_text("%c:%s/%s " DESCRIPTOR_PREFIX "%d:0x%" PRIx64 "(0x1)",
				     probe->is_return ? 'p' : 'r', probe->group, probe->event,
				     file->descriptor, probe->offset);
	int error = tracefs_command(tracefs, question) ? errno : 0;

	free(question);
	/* Someone removed the event meanwhile, so the question made a new one. */
	if (!error)
		removal_run(tracefs, probe, true);
	return error == EINVAL ? YES : error == EEXIST || !error ? NO : UNKNOWN;
}

bool installed_is_on(const struct installed *probe, const struct mapped_file *file,
		     const struct tracefs *tracefs)
{
	/* A path that led to this file when one probe was added did so for every newer one. */
	static struct {
		const struct installed *since;
		char *path;
		ino_t inode;
	} confirmed;
	enum answer by_path = path_leads_to(probe->path, file);

	if (by_path == NO || (by_path == UNKNOWN && !probe->offset_has_one_path))
		return false;
	if (by_path == YES && confirmed.path && confirmed.inode == file->inode &&
	    (probe >= confirmed.since || probe->newest_at_offset == confirmed.since) &&
	    strcmp(probe->path, confirmed.path) == 0)
		return true;

	enum answer by_kernel = ask_kernel(probe, file, tracefs);

	if (by_kernel == YES && by_path == YES) {
		free(confirmed.path);
		confirmed.path = format_text("%s", probe->path);
		confirmed.since = probe->newest_at_offset;
		confirmed.inode = file->inode;
	}
	return (by_kernel == UNKNOWN ? by_path : by_kernel) == YES;
}

bool installed_is_surely_on(const struct installed *probe, const struct mapped_file *file,
			    const struct tracefs *tracefs)
{
	if (!installed_is_on(probe, file, tracefs))
		return false;
	if (probe->is_alone_at_offset || !can_ask(tracefs))
		return true;

	/* The kernel refuses the very same probe, and takes one on another file as a new location.
	 */
	struct installed copy = *probe;
	char *path = format_text(DESCRIPTOR_PREFIX "%d", file->descriptor);
	char *line = format_text("%c:%s/%s %s%s %s", probe->is_return ? 'r' : 'p', probe->group,
				 probe->event, path, probe->place, probe->arguments);
	bool is_on_file = tracefs_command(tracefs, line) != NULL;

	copy.path = path;
	if (!is_on_file && removal_run(tracefs, &copy, false)) {
		report_warning(
			"%s/%s: is busy, and now counts both %s and the file that it replaced",
			probe->group, probe->event, file->path);
		is_on_file = true;
	}
	free(line);
	free(path);
	return is_on_file;
}
