#include "run/filewatch.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "support/report.h"

/* Goes by the file's descriptor, since its path may lead elsewhere by now. */
static int watch(const struct filewatch *filewatch, const struct watched_file *file)
{
	AUTOFREE char *path = xasprintf("/proc/self/fd/%d", file->target->file.descriptor);

	return inotify_add_watch(filewatch->descriptor, path,
				 IN_MODIFY | (file->is_unopened ? IN_OPEN : 0));
}

void filewatch_open(struct filewatch *filewatch, const struct plan *plan, bool has_command)
{
	filewatch->count = plan->probed_count;
	filewatch->files = xcalloc(filewatch->count, sizeof(*filewatch->files));
	filewatch->descriptor = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);

	int error = filewatch->descriptor < 0 ? errno : 0;

	for (size_t i = 0; i < filewatch->count; i++) {
		struct watched_file *file = &filewatch->files[i];
		const struct target *target = file->target = plan->probed[i].target;

		if (!target->found.program)
			file->is_unopened = has_command;
		file->watch = watch(filewatch, file);
		if (file->watch < 0) {
			file->is_unopened = false;
			error = error ? error : errno;
		}
		file->birth = overlay_birth_time(target->found.path);
		if (file_was_modified(&target->file))
			filewatch->overwritten = target;
	}
	if (error)
		report_warning(
			"inotify: %s; if a probed file is overwritten, this run will not notice",
			strerror(error));
}

void filewatch_take_news(struct filewatch *filewatch)
{
	/* An event of a watched file carries no name. */
	for (struct inotify_event event; read(filewatch->descriptor, &event, sizeof(event)) > 0;) {
		for (struct watched_file *file = filewatch->files;
		     file < filewatch->files + filewatch->count; file++) {
			if (file->watch != event.wd)
				continue;
			if (event.mask & IN_MODIFY)
				filewatch->overwritten = file->target;
			if (file->is_unopened) {
				file->is_unopened = false;
				watch(filewatch, file);
			}
		}
	}
}

static bool is_still_at(const struct watched_file *file, const char *path)
{
	return file_is_at(&file->target->file, path) &&
	       (!file->birth || overlay_birth_time(path) == file->birth);
}

void filewatch_note_replaced(struct filewatch *filewatch)
{
	for (struct watched_file *file = filewatch->files;
	     !filewatch->overwritten && file < filewatch->files + filewatch->count; file++) {
		const char *path = file->target->found.path;

		if (file->is_replaced || is_still_at(file, path) || access(path, F_OK))
			continue;
		file->is_replaced = true;
		report_warning(
			"%s: was replaced during the run; the probes stay on the old file, so "
			"calls in the new one are missed",
			path);
	}
}

struct watched_file filewatch_file(const struct filewatch *filewatch, const struct target *target)
{
	for (size_t i = 0; i < filewatch->count; i++)
		if (filewatch->files[i].target == target)
			return filewatch->files[i];
	return (struct watched_file){ 0 };
}
