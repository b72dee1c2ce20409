#include "kernel/removal.h"

#include <errno.h>

#include "kernel/busy.h"
#include "support/report.h"

/* Which users of an event are checked for before the kernel is told to delete it. */
enum suspects { NOBODY, TRACEFS, TRACEFS_AND_PERF };

static const char *remove_unarmed(const struct tracefs *tracefs, const struct probe *probe,
				  bool is_whole, enum suspects suspects)
{
	struct busy_event busy;
	const char *cause = NULL;
	int error = EBUSY;

	busy_open(&busy, tracefs, probe);
	/* perf cannot open an event that is enabled. */
	if (suspects == TRACEFS_AND_PERF && !busy.count)
		cause = busy_in_perf(&busy);
	if (!cause && suspects != NOBODY)
		cause = busy_in_tracefs(&busy);
	if (!cause) {
		AUTOFREE char *line = line_removing(probe, is_whole);

		cause = tracefs_command(tracefs, line);
		error = errno;
		if (error == EBUSY && !(cause = busy_in_tracefs(&busy)))
			cause = BUSY_PERF;
	}
	if (error == ENOENT)
		cause = NULL;
	if (cause)
		cause = failure("%s/%s: %s: %s", probe->group, probe->event,
				error == EBUSY ? "is busy" : "cannot be removed", cause);
	busy_close(&busy, !is_whole);
	errno = error;
	return cause;
}

/* An event with one location needs no checks: every kernel refuses to delete it while armed. */
const char *removal_run(const struct tracefs *tracefs, const struct installed_probe *item,
			bool is_whole)
{
	return remove_unarmed(tracefs, &item->probe, is_whole,
			      item->first_in_event->next_in_event ? TRACEFS_AND_PERF : NOBODY);
}

void removal_end(const struct tracefs *tracefs)
{
	busy_clean_up(tracefs);
}

const char *removal_undo(const struct tracefs *tracefs, const struct probe *probe, bool is_whole)
{
	return remove_unarmed(tracefs, probe, is_whole, TRACEFS);
}
