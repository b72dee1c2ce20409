#include "kernel/instance.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/report.h"

/*
 * For each CPU: about 100,000 plain hits, or 8,000 stacks. Machines with many keep the kernel's
 * 1.4 MiB, or share out a total.
 */
enum { BUFFER_KIB = 4096, MANY_CPUS = 32, LARGE_BUFFER_KIB = 32768, LARGE_TOTAL_KIB = 262144 };

/*
 * An instance inherits the top level's options, so each that matters is set. The two lists of PIDs
 * come first, so that a kernel without them is refused at once, by the name of the newer.
 */
static const struct {
	const char *file, *value;
} settings[] = {
	{ "set_event_notrace_pid", "" }, { "set_event_pid", "" },
	{ "trace_clock", "mono" },    /* one that all CPUs agree on */
	{ "options/overwrite", "1" }, /* only then is the place of a loss marked */
	{ "options/markers", "1" },      { "options/event-fork", "0" },
	{ "options/stacktrace", "0" },   { "options/userstacktrace", "0" },
	{ "buffer_percent", "25" },
};

const char *instance_set(const struct instance *instance, const char *file, const char *value)
{
	const char *cause = tracefs_write(&instance->tracefs, value, "instances/%s/%s",
					  instance->run.name, file);

	if (!cause)
		return NULL;
	if (errno == ENOENT)
		return failure("%s: an instance has no %s; -t and -c need Linux 5.7 or later",
			       instance->tracefs.path, file);
	return failure("%s/instances/%s/%s: %s", instance->tracefs.path, instance->run.name, file,
		       cause);
}

const char *instance_set_number(const struct instance *instance, const char *file, uint32_t value)
{
	AUTOFREE char *text = xasprintf("%" PRIu32, value);

	return instance_set(instance, file, text);
}

const char *instance_set_event(const struct instance *instance, const char *group,
			       const char *event, const char *file, const char *text)
{
	return tracefs_write(&instance->tracefs, text, INSTANCE_EVENT_FILE, instance->run.name,
			     group, event, file);
}

const char *instance_mark(const struct instance *instance)
{
	const char *err;

	if ((err = instance_set(instance, "tracing_on", "1")) ||
	    (err = instance_set(instance, "trace_marker", "uprobe")))
		return err;
	return instance_set(instance, "tracing_on", "0");
}

const char *instance_read_mark(struct instance *instance, uint32_t *thread)
{
	const struct record *mark;
	const char *err;

	if ((err = ringbuf_catch_up(&instance->ringbuf, UINT64_MAX)) ||
	    (err = ringbuf_next(&instance->ringbuf, &mark)))
		return err;
	*thread = mark ? record_start(mark).thread : 0;
	if (!*thread)
		return failure("%s: the kernel records nothing; see its log",
			       instance->tracefs.path);
	return ringbuf_next(&instance->ringbuf, &mark);
}

const char *instance_prepare(struct instance *instance)
{
	const char *err;

	for (size_t i = 0; i < COUNT_OF(settings); i++)
		if ((err = instance_set(instance, settings[i].file, settings[i].value)))
			return err;
	if ((err = ringbuf_open(&instance->ringbuf, &instance->tracefs, instance->run.name)) ||
	    (err = instance_mark(instance)))
		return err;
	return instance_read_mark(instance, &instance->own_thread);
}

const char *instance_make_helper(struct instance *instance, uint32_t buffer_kib)
{
	const char *cause = tracefs_make_instance(&instance->tracefs, instance->run.name);

	if (cause)
		return failure("%s/instances: cannot make an instance: %s", instance->tracefs.path,
			       cause);
	instance->run.has_instance = true;
	instance_set_number(instance, "buffer_size_kb", buffer_kib);
	return instance_prepare(instance);
}

void instance_enlarge(const struct instance *instance, bool has_large_records)
{
	uint32_t cpus = (uint32_t)sysconf(_SC_NPROCESSORS_ONLN), share = LARGE_TOTAL_KIB / cpus;

	if (cpus < MANY_CPUS)
		instance_set_number(instance, "buffer_size_kb", BUFFER_KIB);
	if (has_large_records && share >= BUFFER_KIB / 2)
		instance_set_number(instance, "buffer_size_kb",
				    share < LARGE_BUFFER_KIB ? share : LARGE_BUFFER_KIB);
}

bool instance_is_recording(const struct instance *instance, uint64_t event_count)
{
	const char *run = instance->run.name;
	char *state = tracefs_read(&instance->tracefs, "instances/%s/tracing_on", run);
	char *enabled = tracefs_read(&instance->tracefs, "instances/%s/set_event", run);
	AUTOFREE char *group = xasprintf("%s:", run);
	uint64_t count = 0;

	for (const char *at = enabled; at && (at = strstr(at, group)); at++)
		count++;

	bool is_recording = state && *state == '1' && count >= event_count;

	free(state);
	free(enabled);
	return is_recording;
}

const char *instance_remove(struct instance *instance)
{
	ringbuf_close(&instance->ringbuf);
	return runs_end(&instance->run, &instance->tracefs);
}
