#include "watch/guard.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "support/report.h"
#include "support/scratch.h"

/* Its path may lead elsewhere by now. */
static int watch(const struct guard *guard, const struct guarded_file *file)
{
	return inotify_add_watch(guard->descriptor,
				 scratch_text("/proc/self/fd/%d", file->target->file.descriptor),
				 IN_MODIFY | (file->is_unopened ? IN_OPEN : 0));
}

void guard_open(struct guard *guard, const struct plan *plan, bool has_command)
{
	guard->count = plan->probed_count;
	guard->files = xcalloc(guard->count, sizeof(*guard->files));
	guard->descriptor = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);

	int error = guard->descriptor < 0 ? errno : 0;

	for (size_t i = 0; i < guard->count; i++) {
		struct guarded_file *file = &guard->files[i];
		const struct target *target = file->target = plan->probed[i].target;

		if (!target->found.program)
			file->is_unopened = has_command;
		file->watch = watch(guard, file);
		if (file->watch < 0) {
			file->is_unopened = false;
			error = error ? error : errno;
		}
		file->birth = overlay_birth_time(target->found.path);
		if (file_was_modified(&target->file))
			guard->overwritten = target;
	}
	if (error)
		report_warning(
			"inotify: %s; if a probed file is overwritten, this run will not notice",
			strerror(error));
}

void guard_take_news(struct guard *guard)
{
	/* An event of a watched file carries no name. */
	for (struct inotify_event event; read(guard->descriptor, &event, sizeof(event)) > 0;) {
		for (struct guarded_file *file = guard->files; file < guard->files + guard->count;
		     file++) {
			if (file->watch != event.wd)
				continue;
			if (event.mask & IN_MODIFY)
				guard->overwritten = file->target;
			if (file->is_unopened) {
				file->is_unopened = false;
				watch(guard, file);
			}
		}
	}
}

static bool is_still_at(const struct guarded_file *file, const char *path)
{
	return file_is_at(&file->target->file, path) &&
	       (!file->birth || overlay_birth_time(path) == file->birth);
}

void guard_note_replaced(struct guard *guard)
{
	for (struct guarded_file *file = guard->files;
	     !guard->overwritten && file < guard->files + guard->count; file++) {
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

struct guarded_file guard_file(const struct guard *guard, const struct target *target)
{
	for (size_t i = 0; i < guard->count; i++)
		if (guard->files[i].target == target)
			return guard->files[i];
	return (struct guarded_file){ 0 };
}
