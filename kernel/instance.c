#include "kernel/instance.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "support/report.h"
#include "watch/signals.h"

/* About 100,000 hits for each CPU. Machines with many keep the kernel's 1.4 MiB. */
#define BUFFER_KIB "4096"
enum { MANY_CPUS = 32 };

/* An instance inherits the top level's options, so each that matters is set. */
static const struct {
	char file[sizeof("options/userstacktrace")], value[sizeof("mono")];
} settings[] = {
	{ "trace_clock", "mono" },    /* one that all CPUs agree on */
	{ "options/overwrite", "1" }, /* only then is the place of a loss marked */
	{ "options/markers", "1" },    { "options/event-fork", "0" },
	{ "options/stacktrace", "0" }, { "options/userstacktrace", "0" },
	{ "buffer_percent", "25" },
};

static int try_setting(const struct instance *instance, const char *file, const char *value)
{
	return tracefs_write(&instance->tracefs, value, "instances/%s/%s", instance->run.name,
			     file);
}

void instance_set(const struct instance *instance, const char *file, const char *value)
{
	int error = try_setting(instance, file, value);

	if (error)
		die("%s/instances/%s/%s: %s%s", instance->tracefs.path, instance->run.name, file,
		    tracefs_error_text(error),
		    error == ENOENT ? "; -t and -c need Linux 5.7 or later" : "");
}

void instance_set_number(const struct instance *instance, const char *file, uint32_t value)
{
	char text[sizeof("4294967295")];

	snprintf(text, sizeof(text), "%" PRIu32, value);
	instance_set(instance, file, text);
}

/* The record of a mark names its writer. */
static uint32_t find_own_thread(struct instance *instance)
{
	const struct record *mark;
	uint32_t thread;

	instance_set(instance, "trace_marker", "uprobe");
	instance_set(instance, "tracing_on", "0");
	reader_catch_up(&instance->reader, UINT64_MAX);
	mark = reader_next(&instance->reader);
	thread = mark ? record_thread(mark) : 0;
	if (!thread)
		die("%s: the kernel records nothing; see its log", instance->tracefs.path);
	reader_next(&instance->reader);
	return thread;
}

void instance_make(struct instance *instance)
{
	const char *problem = tracefs_open(&instance->tracefs, true);
	int error;

	if (problem)
		die("%s", problem);
	tracefs_lock(&instance->tracefs);
	signals_catch();
	error = runs_begin(&instance->run, &instance->tracefs);
	tracefs_unlock(&instance->tracefs);
	if (error)
		die("%s/instances: cannot make an instance: %s%s", instance->tracefs.path,
		    tracefs_error_text(error), error == EACCES ? "; use sudo" : "");
	report_detail("using the instance and group %s", instance->run.name);

	for (size_t i = 0; i < COUNT_OF(settings); i++)
		instance_set(instance, settings[i].file, settings[i].value);
	/* A wish, since memory may be short. */
	if (sysconf(_SC_NPROCESSORS_ONLN) < MANY_CPUS)
		try_setting(instance, "buffer_size_kb", BUFFER_KIB);
	reader_open(&instance->reader, &instance->tracefs, instance->run.name);
	instance->own_thread = find_own_thread(instance);
}

bool instance_remove(struct instance *instance)
{
	int error = 0;

	reader_close(&instance->reader);
	if (instance->run.name[0])
		error = runs_end(&instance->run, &instance->tracefs);
	if (error)
		report_error("%s/instances/%s: cannot remove it: %s; run uprobe -C -g %s later",
			     instance->tracefs.path, instance->run.name, tracefs_error_text(error),
			     instance->run.name);
	instance->run.name[0] = '\0';
	return !error;
}
