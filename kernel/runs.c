#include "kernel/runs.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#include "kernel/eprobe.h"
#include "kernel/removal.h"
#include "kernel/triggers.h"
#include "support/report.h"
#include "support/strview.h"

#define RUN_PREFIX "uprobe_run_"

static const char *const helper_prefixes[RUN_HELPERS] = {
	[RUN_METER] = "uprobe_meter_",
	[RUN_PIDMAP] = "uprobe_pids_",
};

enum { STAMP_DIGITS = 8, REMOVAL_ATTEMPTS = 100, REMOVAL_PAUSE_MS = 20 };

/* uprobe_run_PID_STAMP. The PID is for people; the stamp keeps PID namespaces apart. */
static bool is_run_name(const char *name)
{
	size_t digits;

	if (!has_prefix(name, RUN_PREFIX))
		return false;
	name += strlen(RUN_PREFIX);
	digits = strspn(name, "0123456789");
	if (!digits || name[digits] != '_')
		return false;
	name += digits + 1;
	return strspn(name, "0123456789abcdef") == STAMP_DIGITS && !name[STAMP_DIGITS];
}

/*
 * Opens the file that a live run keeps locked. The kernel drops the lock however the process dies,
 * and keeps the instance while the file is open.
 */
static int open_claim(const struct tracefs *tracefs, const char *name)
{
	return tracefs_open_file(tracefs, O_RDONLY, "instances/%s/tracing_on", name);
}

bool runs_hold_group(const struct tracefs *tracefs, const char *group)
{
	bool is_held;
	int claim;

	if (!is_run_name(group))
		return false;
	claim = open_claim(tracefs, group);
	if (claim < 0)
		return errno != ENOENT && errno != ENODEV; /* in doubt, the run lives */
	is_held = flock(claim, LOCK_SH | LOCK_NB) != 0;
	close(claim);
	return is_held;
}

static bool is_dead_run(const struct tracefs *tracefs, const char *name)
{
	return is_run_name(name) && !runs_hold_group(tracefs, name);
}

void runs_name_helper(struct run *helper, const struct run *run, enum run_helper kind)
{
	*helper = (struct run){ .claim = -1 };
	snprintf(helper->name, sizeof(helper->name), "%.16s%.32s", helper_prefixes[kind],
		 run->name + strlen(RUN_PREFIX));
}

static bool is_dead_helper(const struct tracefs *tracefs, const char *name)
{
	char run[TRACEFS_MAX_NAME + 1];

	for (unsigned kind = 0; kind < RUN_HELPERS; kind++) {
		if (!has_prefix(name, helper_prefixes[kind]))
			continue;
		snprintf(run, sizeof(run), RUN_PREFIX "%s", name + strlen(helper_prefixes[kind]));
		return is_dead_run(tracefs, run);
	}
	return false;
}

void runs_remove_dead_instances(const struct tracefs *tracefs)
{
	char *names = tracefs_list(tracefs, "instances"), *rest = names;

	for (const char *name; (name = strsep(&rest, "/"));)
		if (is_dead_run(tracefs, name)) {
			triggers_remove(tracefs, name);
			eprobe_remove(tracefs, name);
			tracefs_remove_instance(tracefs, name);
		} else if (is_dead_helper(tracefs, name)) {
			tracefs_remove_instance(tracefs, name);
		}
	free(names);
}

void runs_remove_dead_events(const struct tracefs *tracefs)
{
	struct installed installed;

	installed_read(&installed, tracefs);
	for (size_t i = 0; i < installed.count; i++) {
		const struct installed_probe *item = &installed.items[i];

		if (item == item->first_in_event && is_dead_run(tracefs, item->probe.group))
			removal_run(tracefs, item, true);
	}
	removal_end(tracefs);
	installed_free(&installed);
}

void runs_name(struct run *run)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	*run = (struct run){ .claim = -1 };
	snprintf(run->name, sizeof(run->name), RUN_PREFIX "%d_%0*x", (int)getpid(), STAMP_DIGITS,
		 (unsigned)now.tv_nsec);
}

const char *runs_begin(struct run *run, const struct tracefs *tracefs)
{
	runs_remove_dead_instances(tracefs);
	runs_remove_dead_events(tracefs);
	run->has_instance = !tracefs_make_instance(tracefs, run->name);
	if (run->has_instance && (run->claim = open_claim(tracefs, run->name)) >= 0 &&
	    !flock(run->claim, LOCK_EX))
		return NULL;
	return failure("%s/instances: cannot make an instance: %s%s", tracefs->path,
		       strerror(errno), errno == EACCES ? "; use sudo" : "");
}

const char *runs_end(struct run *run, const struct tracefs *tracefs)
{
	const char *err;

	if (!run->has_instance)
		return NULL;
	if (run->claim >= 0)
		close(run->claim);
	run->claim = -1;
	/* Whoever looks at the instance, such as -L, keeps it busy for that moment. */
	for (int attempt = 1; (err = tracefs_remove_instance(tracefs, run->name)) &&
			      errno == EBUSY && attempt < REMOVAL_ATTEMPTS;
	     attempt++)
		usleep(REMOVAL_PAUSE_MS * 1000);
	/* Once the lock is gone, another run may have removed the instance. */
	if (errno == ENOENT || errno == ENODEV)
		err = NULL;
	if (err)
		err = failure("%s/instances/%s: cannot remove it: %s; run uprobe -C -g %s later",
			      tracefs->path, run->name, err, run->name);
	run->has_instance = false;
	return err;
}

void runs_disarm(const struct run *run, const struct tracefs *tracefs)
{
	struct run meter;

	runs_name_helper(&meter, run, RUN_METER);
	triggers_remove(tracefs, run->name);
	tracefs_write(tracefs, "0", "instances/%s/events/%s/enable", meter.name, run->name);
	tracefs_write(tracefs, "0", "instances/%s/events/%s/enable", run->name, run->name);
	/* Every task takes a slower path while one of these is enabled. */
	tracefs_write(tracefs, "0", "instances/%s/events/raw_syscalls/enable", run->name);
}

void runs_remove_events(const struct run *run, const struct tracefs *tracefs)
{
	eprobe_remove(tracefs, run->name);

	char *names = tracefs_list(tracefs, "events/%s", run->name), *rest = names;

	for (const char *event; *(event = strsep(&rest, "/"));)
		if (has_prefix(event, "run_")) /* a group's folder has other files too */
			removal_undo(tracefs, &(struct probe){ .group = run->name, .event = event },
				     true);
	free(names);
}

void runs_remove(const struct run *run, const struct tracefs *tracefs)
{
	struct run instances[1 + RUN_HELPERS] = { *run };

	runs_disarm(run, tracefs);
	eprobe_remove(tracefs, run->name);
	for (enum run_helper kind = 0; kind < RUN_HELPERS; kind++)
		runs_name_helper(&instances[1 + kind], run, kind);
	for (size_t i = 0; i < COUNT_OF(instances); i++) {
		instances[i].has_instance = true;
		instances[i].claim = -1;
		runs_end(&instances[i], tracefs);
	}
	runs_remove_events(run, tracefs);
}
