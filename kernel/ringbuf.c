#include "kernel/ringbuf.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/memory.h"
#include "support/report.h"

struct cpu_buffer {
	struct ringbuf_page page;
	void *bytes;
	char name[sizeof("cpu4294967295")];
	int descriptor;
	size_t wait; /* its index in the ringbuf's `waits` */
	size_t salvage_cursor;
	struct salvage stray; /* see read_page() */
};

const char *ringbuf_cannot_read(const struct ringbuf *ringbuf, const char *file, int error)
{
	return failure("%s/instances/%s: cannot read %s: %s", ringbuf->tracefs->path,
		       ringbuf->instance, file, strerror(error));
}

static const char *open_cpu(struct ringbuf *ringbuf, unsigned number)
{
	struct cpu_buffer *cpu = array_add(&ringbuf->cpus, &ringbuf->cpu_count, sizeof(*cpu));

	/* If memory runs out below, ringbuf_close() runs, and must find no stray descriptor. */
	cpu->descriptor = -1;
	cpu->bytes = xcalloc(1, ringbuf->format.size);
	snprintf(cpu->name, sizeof(cpu->name), "cpu%u", number);
	cpu->wait = RINGBUF_EXTRA_WAITS + ringbuf->cpu_count - 1;
	cpu->descriptor = tracefs_open_file(ringbuf->tracefs, O_RDONLY | O_NONBLOCK,
					    "instances/%s/per_cpu/%s/trace_pipe_raw",
					    ringbuf->instance, cpu->name);
	return cpu->descriptor < 0 ? ringbuf_cannot_read(ringbuf, "trace_pipe_raw", errno) : NULL;
}

const char *ringbuf_open(struct ringbuf *ringbuf, const struct tracefs *tracefs,
			 const char *instance)
{
	char *text = tracefs_read(tracefs, "instances/%s/events/header_page", instance);
	const char *err = NULL;

	ringbuf->tracefs = tracefs;
	ringbuf->instance = instance;
	if (!text || !format_parse_page(&ringbuf->format, text))
		err = ringbuf_cannot_read(ringbuf, "header_page", text ? EPROTO : errno);
	free(text);

	text = tracefs_list(tracefs, "instances/%s/per_cpu", instance);
	for (const char *name = text; !err && (name = strstr(name, "cpu")); name++)
		err = open_cpu(ringbuf, (unsigned)format_number_after(name, "cpu"));
	free(text);
	if (!err && !ringbuf->cpu_count)
		err = ringbuf_cannot_read(ringbuf, "per_cpu", errno);
	ringbuf->due = xcalloc(ringbuf->cpu_count, sizeof(struct cpu_buffer *));
	ringbuf->waits = xcalloc(RINGBUF_EXTRA_WAITS + ringbuf->cpu_count, sizeof(*ringbuf->waits));
	return err;
}

void ringbuf_close(struct ringbuf *ringbuf)
{
	for (size_t i = 0; i < ringbuf->cpu_count; i++) {
		close(ringbuf->cpus[i].descriptor);
		free(ringbuf->cpus[i].bytes);
		free(ringbuf->cpus[i].stray.bytes);
	}
	free(ringbuf->cpus);
	free(ringbuf->due);
	free(ringbuf->waits);
	*ringbuf = (struct ringbuf){ 0 };
}

static char *read_statistics(const struct ringbuf *ringbuf, size_t cpu)
{
	return tracefs_read(ringbuf->tracefs, "instances/%s/per_cpu/%s/stats", ringbuf->instance,
			    ringbuf->cpus[cpu].name);
}

const char *ringbuf_now(const struct ringbuf *ringbuf, uint64_t *now)
{
	char *text = read_statistics(ringbuf, 0);

	if (!text)
		return ringbuf_cannot_read(ringbuf, "stats", errno);

	const char *line = strstr(text, "now ts:");
	uint64_t microseconds =
		format_number_after(line, ":") * 1000000 + format_number_after(line, ".");

	free(text);
	if (!microseconds)
		return ringbuf_cannot_read(ringbuf, "stats", EPROTO);
	*now = (microseconds - 1) * 1000; /* the kernel may have rounded up */
	return NULL;
}

static const struct salvage *salvage_of(const struct ringbuf *ringbuf)
{
	return ringbuf->find_salvage ? ringbuf->find_salvage() : NULL;
}

const char *ringbuf_count_lost(const struct ringbuf *ringbuf, uint64_t *count)
{
	const struct salvage *salvage = salvage_of(ringbuf);
	struct span saved =
		salvage ? salvage_next(salvage, "lost", &(size_t){ 0 }) : (struct span){ 0 };

	*count = 0;
	if (saved.bytes) {
		memcpy(count, saved.bytes, sizeof(*count));
		return NULL;
	}
	for (size_t i = 0; i < ringbuf->cpu_count; i++) {
		char *text = read_statistics(ringbuf, i);

		if (!text)
			return ringbuf_cannot_read(ringbuf, "stats", errno);
		*count += format_number_after(text, "\noverrun:") +
			  format_number_after(text, "\ncommit overrun:") +
			  format_number_after(text, "\ndropped events:");
		free(text);
	}
	return NULL;
}

const char *ringbuf_salvage(struct ringbuf *ringbuf, struct salvage *salvage)
{
	uint64_t lost;
	const char *err = ringbuf_count_lost(ringbuf, &lost);

	if (err)
		return err;
	salvage_add(salvage, "lost", &lost, sizeof(lost));
	for (struct cpu_buffer *cpu = ringbuf->cpus; cpu < ringbuf->cpus + ringbuf->cpu_count;
	     cpu++) {
		ssize_t size;

		while ((size = read(cpu->descriptor, cpu->bytes, ringbuf->format.size)) > 0)
			salvage_add(salvage, cpu->name, cpu->bytes, (size_t)size);
	}
	return NULL;
}

static uint64_t time_of_page(struct span page)
{
	uint64_t time = 0;

	if (span_has(page, 0, sizeof(time)))
		memcpy(&time, page.bytes, sizeof(time));
	return time;
}

/*
 * Reads a page as read() does: from the kernel, or from the salvage once there is one. A page that
 * we read while the other process was emptying the buffer is kept as `stray`, and merged by time.
 */
static ssize_t read_page(const struct ringbuf *ringbuf, struct cpu_buffer *cpu)
{
	const struct salvage *salvage = salvage_of(ringbuf);

	if (!salvage) {
		ssize_t size = read(cpu->descriptor, cpu->bytes, ringbuf->format.size);
		int error = errno;

		salvage = salvage_of(ringbuf);
		errno = error;
		if (!salvage)
			return size;
		if (size > 0)
			salvage_add(&cpu->stray, "", cpu->bytes, (size_t)size);
	}

	size_t cursor = cpu->salvage_cursor;
	struct span page = salvage_next(salvage, cpu->name, &cursor);
	struct span stray = salvage_next(&cpu->stray, "", &(size_t){ 0 });

	if (stray.bytes && (!page.bytes || time_of_page(stray) < time_of_page(page))) {
		page = stray;
		cpu->stray.size = 0;
	} else {
		cpu->salvage_cursor = cursor;
	}
	if (page.bytes)
		memcpy(cpu->bytes, page.bytes, page.size);
	return (ssize_t)page.size;
}

static const char *refill(struct ringbuf *ringbuf, struct cpu_buffer *cpu)
{
	struct pollfd *wait = &ringbuf->waits[cpu->wait];

	while (!cpu->page.record.bytes.bytes) {
		ssize_t size = read_page(ringbuf, cpu);
		/* A CPU that was never online has no buffer, and would end every poll at once. */
		bool is_absent = size < 0 && errno == ENODEV;

		*wait = (struct pollfd){ is_absent ? -1 : cpu->descriptor, POLLIN, 0 };
		if (size < 0 && errno != EAGAIN && !is_absent)
			return ringbuf_cannot_read(ringbuf, "trace_pipe_raw", errno);
		if (size <= 0)
			break;
		ringbuf_page_open(&cpu->page, &ringbuf->format, cpu->bytes, (size_t)size);
		if (cpu->page.follows_loss && cpu->page.record.time > ringbuf->loss_end)
			ringbuf->loss_end = cpu->page.record.time;
	}
	return NULL;
}

static bool is_due(const struct ringbuf *ringbuf, const struct cpu_buffer *cpu)
{
	return cpu->page.record.bytes.bytes && cpu->page.record.time <= ringbuf->horizon;
}

static bool comes_before(const struct cpu_buffer *a, const struct cpu_buffer *b)
{
	return a->page.record.time != b->page.record.time
		       ? a->page.record.time < b->page.record.time
		       : a < b;
}

static void sift_down(const struct ringbuf *ringbuf, size_t index)
{
	struct cpu_buffer **due = ringbuf->due, *cpu = due[index];

	for (size_t child; (child = 2 * index + 1) < ringbuf->due_count; index = child) {
		child += child + 1 < ringbuf->due_count && comes_before(due[child + 1], due[child]);
		if (comes_before(cpu, due[child]))
			break;
		due[index] = due[child];
	}
	due[index] = cpu;
}

/* Passes the record that was last given. */
static void pass_given(struct ringbuf *ringbuf)
{
	if (ringbuf->has_given)
		ringbuf_page_advance(&ringbuf->due[0]->page);
	ringbuf->has_given = false;
}

const char *ringbuf_catch_up(struct ringbuf *ringbuf, uint64_t horizon)
{
	const char *err;

	pass_given(ringbuf);
	ringbuf->horizon = horizon;
	ringbuf->due_count = 0;
	for (struct cpu_buffer *cpu = ringbuf->cpus; cpu < ringbuf->cpus + ringbuf->cpu_count;
	     cpu++) {
		if ((err = refill(ringbuf, cpu)))
			return err;
		if (is_due(ringbuf, cpu))
			ringbuf->due[ringbuf->due_count++] = cpu;
	}
	for (size_t i = ringbuf->due_count / 2; i--;)
		sift_down(ringbuf, i);
	return NULL;
}

const char *ringbuf_next(struct ringbuf *ringbuf, const struct record **record)
{
	struct cpu_buffer **first = ringbuf->due;
	const char *err;

	*record = NULL;
	if (ringbuf->has_given) {
		pass_given(ringbuf);
		if ((err = refill(ringbuf, *first)))
			return err;
		if (!is_due(ringbuf, *first))
			*first = first[--ringbuf->due_count];
		sift_down(ringbuf, 0);
	}
	ringbuf->has_given = ringbuf->due_count;
	if (ringbuf->has_given)
		*record = &(*first)->page.record;
	return NULL;
}

void ringbuf_wait(struct ringbuf *ringbuf, int milliseconds)
{
	poll(ringbuf->waits, RINGBUF_EXTRA_WAITS + ringbuf->cpu_count, milliseconds);
}
