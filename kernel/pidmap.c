#include "kernel/pidmap.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/file.h"
#include "support/memory.h"
#include "support/report.h"

enum { BUFFER_KIB = 256, BATCH = 1024, MOST_BIRTHS = 1 << 16, LEAST_GENERATION = 1 << 16 };

static const char *enable(struct pidmap *map, const char *group, const char *event,
			  struct event_format *format)
{
	const struct instance *instance = &map->instance;
	AUTOFREE char *text = tracefs_read(&instance->tracefs, "events/%s/%s/format", group, event);
	const char *cause = text && format_parse_numbers(format, text, "pid")
				    ? instance_set_event(instance, group, event, "enable", "1")
				    : "its format cannot be read";

	return cause ? failure("%s, which a PID namespace needs: cannot enable the event: %s",
			       event, cause)
		     : NULL;
}

/* It ends /proc/loadavg, and is that of the reader's namespace. */
static pid_t last_local_id(void)
{
	AUTOFREE char *text = file_read_text(AT_FDCWD, "/proc/loadavg");
	const char *last = text ? strrchr(text, ' ') : NULL;

	return last ? (pid_t)strtoull(last, NULL, 10) : 0;
}

static const char *begin_following(struct pidmap *map)
{
	const struct instance *instance = &map->instance;
	const char *err;

	if ((err = instance_set(instance, "options/event-fork", "1")) ||
	    (err = instance_set(instance, "options/block", "0")) ||
	    (err = instance_set(instance, "buffer_percent", "0")) ||
	    (err = enable(map, "task", "task_newtask", &map->birth_format)))
		return err;
	map->highest = last_local_id();
	/* It is only polled, which it does for all CPUs at once. */
	map->doorbell = tracefs_open_file(&instance->tracefs, O_RDONLY | O_NONBLOCK,
					  "instances/%s/trace_pipe", instance->run.name);
	return NULL;
}

const char *pidmap_open(struct pidmap *map, const struct instance *run, bool follows)
{
	struct instance *instance = &map->instance;
	AUTOFREE char *filter = xasprintf("common_pid==%u", run->own_thread);
	const char *err;

	*map = (struct pidmap){ .is_open = true,
				.instance.tracefs = run->tracefs,
				.doorbell = -1,
				.generation_size = LEAST_GENERATION };
	runs_name_helper(&instance->run, &run->run, RUN_PIDMAP);
	if ((err = instance_make_helper(instance, BUFFER_KIB)) ||
	    (err = instance_set_number(instance, "set_event_pid", instance->own_thread)) ||
	    (err = enable(map, "sched", "sched_process_wait", &map->wait_format)) ||
	    (follows && (err = begin_following(map))))
		return err;
	/* The filter only spares us the wake-ups. */
	instance_set_event(instance, "sched", "sched_process_wait", "filter", filter);
	return instance_set(instance, "tracing_on", "1");
}

const char *pidmap_close(struct pidmap *map)
{
	if (!map->is_open)
		return NULL;
	if (map->doorbell >= 0)
		close(map->doorbell);

	const char *err = instance_remove(&map->instance);

	free(map->young.slots);
	free(map->old.slots);
	free(map->births);
	free(map->unborn.living.slots);
	*map = (struct pidmap){ 0 };
	return err;
}

const struct instance *pidmap_follower(const struct pidmap *map)
{
	return map->birth_format.id ? &map->instance : NULL;
}

static void remember(struct pidmap *map, uint32_t global, pid_t local)
{
	if (map->young.count >= map->generation_size) {
		free(map->old.slots);
		map->old = map->young;
		map->young = (struct number_table){ 0 };
	}
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	number_table_set(&map->young, global, 0, (void *)(uintptr_t)local);
}

pid_t pidmap_local(struct pidmap *map, uint32_t global)
{
	pid_t local = (pid_t)(uintptr_t)number_table_get(&map->young, global, 0);

	if (!local && (local = (pid_t)(uintptr_t)number_table_get(&map->old, global, 0)))
		remember(map, global, local);
	return local;
}

static void take_birth(struct pidmap *map, uint32_t parent, uint32_t child)
{
	/* The ID may have been another task's. */
	number_table_set(&map->young, child, 0, NULL);
	number_table_set(&map->old, child, 0, NULL);
	*(struct birth *)array_add(&map->births, &map->birth_count, sizeof(*map->births)) =
		(struct birth){ parent, child, 0 };
}

/*
 * Takes all records. The IDs in ours go to `answers`, which has room for `*count`; that becomes how
 * many there were.
 */
static const char *read_records(struct pidmap *map, pid_t *answers, size_t *count)
{
	struct ringbuf *ringbuf = &map->instance.ringbuf;
	uint64_t loss_end = ringbuf->loss_end, now;
	const struct record *record;
	size_t room = *count;
	const char *err;

	*count = 0;
	if ((err = ringbuf_now(ringbuf, &now)) ||
	    (err = ringbuf_catch_up(ringbuf, now + RINGBUF_ROUNDING_NS)))
		return err;
	while (!(err = ringbuf_next(ringbuf, &record)) && record) {
		struct record_start start = record_start(record);

		if (start.event == map->birth_format.id) {
			take_birth(map, start.thread,
				   (uint32_t)record_number(record, map->birth_format.fields, 0));
		} else if (start.event == map->wait_format.id &&
			   start.thread == map->instance.own_thread && (*count)++ < room) {
			answers[*count - 1] =
				(pid_t)record_number(record, map->wait_format.fields, 0);
		}
	}
	if (ringbuf->loss_end != loss_end) {
		free(map->young.slots);
		free(map->old.slots);
		map->young = map->old = (struct number_table){ 0 };
	}
	return err;
}

/* An answer does not say whom we asked about, so none may be missing. */
static const char *translate_batch(struct pidmap *map, const pid_t *locals, pid_t *globals,
				   size_t count)
{
	enum { ATTEMPTS = 8 };
	pid_t answers[BATCH];
	size_t answered = 0;
	const char *err;

	for (unsigned attempt = 0; answered != count; attempt++) {
		if (attempt == ATTEMPTS)
			return "the kernel does not tell the IDs that it has for this PID namespace";
		if ((err = read_records(map, answers, &(size_t){ 0 })))
			return err;
		for (size_t i = 0; i < count; i++)
			waitid(P_PID, (id_t)locals[i], &(siginfo_t){ 0 },
			       WEXITED | WNOHANG | WNOWAIT);
		answered = count;
		if ((err = read_records(map, answers, &answered)))
			return err;
	}
	for (size_t i = 0; i < count; i++) {
		if (answers[i])
			remember(map, (uint32_t)answers[i], locals[i]);
		if (globals)
			globals[i] = answers[i];
	}
	return NULL;
}

const char *pidmap_translate(struct pidmap *map, const pid_t *locals, pid_t *globals, size_t count)
{
	const char *err = NULL;

	if (map->generation_size < 2 * count)
		map->generation_size = 2 * count;
	for (size_t done = 0; !err && done < count; done += BATCH)
		err = translate_batch(map, locals + done, globals ? globals + done : NULL,
				      count - done < BATCH ? count - done : BATCH);
	return err;
}

/* Takes the births so far, and gives the last local ID that any of them can have. */
static const char *take_births(struct pidmap *map, pid_t *last)
{
	enum { ATTEMPTS = 3 };
	const char *err = NULL;
	pid_t before = -1;

	/* An ID that is gone before its birth is taken spoils the inference, so this seeks a lull.
	 */
	*last = last_local_id();
	for (unsigned attempt = 0; !err && *last != before && attempt < ATTEMPTS; attempt++) {
		before = *last;
		err = read_records(map, NULL, &(size_t){ 0 });
		*last = last_local_id();
	}
	return err;
}

/* After the local IDs wrap, only the caller's own search finds the tasks. */
static const char *look_up_births(struct pidmap *map)
{
	struct look look = { .first_id = map->highest + 1 };
	const char *err = take_births(map, &map->highest);

	look.births = map->births;
	look.birth_count = map->birth_count;
	map->births = NULL;
	map->birth_count = 0;
	if (map->highest >= look.first_id && map->highest - look.first_id < MOST_BIRTHS)
		look.id_count = (size_t)(map->highest - look.first_id) + 1;

	pid_t *ids = xcalloc(look.id_count, sizeof(*ids));

	for (size_t i = 0; i < look.id_count; i++)
		ids[i] = look.first_id + (pid_t)i;
	look.globals = ids;
	if (!err && !(err = pidmap_translate(map, ids, ids, look.id_count))) {
		look.was_quiet = !map->birth_count;
		births_infer(&look, &map->unborn);
	}
	for (size_t i = 0; i < look.birth_count; i++)
		if (look.births[i].local)
			remember(map, look.births[i].child, look.births[i].local);
	free(ids);
	free(look.births);
	return err;
}

const char *pidmap_catch_up(struct pidmap *map)
{
	struct pollfd doorbell = { map->doorbell, POLLIN, 0 };

	if (!map->is_open || (!map->birth_count && poll(&doorbell, 1, 0) <= 0))
		return NULL;

	const char *err = look_up_births(map);

	/* Reading the answers also takes the records of any later births, which ring no more. */
	return err || !map->birth_count ? err : look_up_births(map);
}
