#include "kernel/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/memory.h"
#include "support/report.h"
#include "support/scratch.h"

struct cpu_buffer {
	struct page page;
	void *bytes;
	unsigned number;
	int descriptor;
	size_t wait; /* its index among the reader's */
	size_t salvage_cursor;
	struct salvage stray; /* see read_page() */
};

const char *reader_cannot_read(const struct reader *reader, const char *file, int error)
{
	return failure("%s/instances/%s: cannot read %s: %s", reader->tracefs->path,
		       reader->instance, file, strerror(error));
}

static const char *open_cpu(struct reader *reader, unsigned number)
{
	struct cpu_buffer *cpu = array_add(&reader->cpus, &reader->cpu_count, sizeof(*cpu));

	/* Memory may run out, and a descriptor that reader_close() misses holds the instance. */
	cpu->descriptor = -1;
	cpu->bytes = xcalloc(1, reader->format.size);
	cpu->number = number;
	cpu->wait = READER_EXTRA_WAITS + reader->cpu_count - 1;
	cpu->descriptor =
		tracefs_open_file(reader->tracefs, O_RDONLY | O_NONBLOCK,
				  scratch_text("instances/%s/per_cpu/cpu%u/trace_pipe_raw",
					       reader->instance, number));
	return cpu->descriptor < 0 ? reader_cannot_read(reader, "trace_pipe_raw", errno) : NULL;
}

const char *reader_open(struct reader *reader, const struct tracefs *tracefs, const char *instance)
{
	char *text = tracefs_read(tracefs, "instances/%s/events/header_page", instance);
	const char *err = NULL;

	reader->tracefs = tracefs;
	reader->instance = instance;
	if (!text || !format_parse_page(&reader->format, text))
		err = reader_cannot_read(reader, "header_page", text ? EPROTO : errno);
	free(text);

	text = tracefs_list(tracefs, scratch_text("instances/%s/per_cpu", instance));
	for (const char *name = text; !err && (name = strstr(name, "cpu")); name++)
		err = open_cpu(reader, (unsigned)format_number_after(name, "cpu"));
	free(text);
	if (!err && !reader->cpu_count)
		err = reader_cannot_read(reader, "per_cpu", errno);
	reader->waits = xcalloc(READER_EXTRA_WAITS + reader->cpu_count, sizeof(*reader->waits));
	return err;
}

void reader_close(struct reader *reader)
{
	for (size_t i = 0; i < reader->cpu_count; i++) {
		close(reader->cpus[i].descriptor);
		free(reader->cpus[i].bytes);
		free(reader->cpus[i].stray.bytes);
	}
	free(reader->cpus);
	free(reader->waits);
	*reader = (struct reader){ 0 };
}

static char *read_statistics(const struct reader *reader, size_t cpu)
{
	return tracefs_read(reader->tracefs, "instances/%s/per_cpu/cpu%u/stats", reader->instance,
			    reader->cpus[cpu].number);
}

const char *reader_now(const struct reader *reader, uint64_t *now)
{
	char *text = read_statistics(reader, 0);

	if (!text)
		return reader_cannot_read(reader, "stats", errno);

	const char *line = strstr(text, "now ts:");
	uint64_t microseconds =
		format_number_after(line, ":") * 1000000 + format_number_after(line, ".");

	free(text);
	if (!microseconds)
		return reader_cannot_read(reader, "stats", EPROTO);
	*now = (microseconds - 1) * 1000; /* the kernel may have rounded up */
	return NULL;
}

static const struct salvage *salvage_of(const struct reader *reader)
{
	return reader->find_salvage ? reader->find_salvage() : NULL;
}

const char *reader_count_lost(const struct reader *reader, uint64_t *count)
{
	const struct salvage *salvage = salvage_of(reader);
	struct span saved =
		salvage ? salvage_next(salvage, "lost", &(size_t){ 0 }) : (struct span){ 0 };

	*count = 0;
	if (saved.bytes) {
		memcpy(count, saved.bytes, sizeof(*count));
		return NULL;
	}
	for (size_t i = 0; i < reader->cpu_count; i++) {
		char *text = read_statistics(reader, i);

		if (!text)
			return reader_cannot_read(reader, "stats", errno);
		*count += format_number_after(text, "\noverrun:") +
			  format_number_after(text, "\ncommit overrun:") +
			  format_number_after(text, "\ndropped events:");
		free(text);
	}
	return NULL;
}

static const char *name_of(const struct cpu_buffer *cpu)
{
	return scratch_text("cpu%u", cpu->number);
}

const char *reader_salvage(struct reader *reader, struct salvage *salvage)
{
	uint64_t lost;
	const char *err = reader_count_lost(reader, &lost);

	if (err)
		return err;
	salvage_add(salvage, "lost", &lost, sizeof(lost));
	for (struct cpu_buffer *cpu = reader->cpus; cpu < reader->cpus + reader->cpu_count; cpu++) {
		ssize_t size;

		while ((size = read(cpu->descriptor, cpu->bytes, reader->format.size)) > 0)
			salvage_add(salvage, name_of(cpu), cpu->bytes, (size_t)size);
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

/* As read(). A page that came while the buffer was being emptied takes its turn among the saved. */
static ssize_t read_page(const struct reader *reader, struct cpu_buffer *cpu)
{
	const struct salvage *salvage = salvage_of(reader);

	if (!salvage) {
		ssize_t size = read(cpu->descriptor, cpu->bytes, reader->format.size);
		int error = errno;

		salvage = salvage_of(reader);
		errno = error;
		if (!salvage)
			return size;
		if (size > 0)
			salvage_add(&cpu->stray, "", cpu->bytes, (size_t)size);
	}

	size_t cursor = cpu->salvage_cursor;
	struct span page = salvage_next(salvage, name_of(cpu), &cursor);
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

static const char *refill(struct reader *reader, struct cpu_buffer *cpu)
{
	struct pollfd *wait = &reader->waits[cpu->wait];

	while (!cpu->page.record.bytes.bytes) {
		ssize_t size = read_page(reader, cpu);
		/* A CPU that was never online has no buffer, and would end every poll at once. */
		bool is_absent = size < 0 && errno == ENODEV;

		*wait = (struct pollfd){ is_absent ? -1 : cpu->descriptor, POLLIN, 0 };
		if (size < 0 && errno != EAGAIN && !is_absent)
			return reader_cannot_read(reader, "trace_pipe_raw", errno);
		if (size <= 0)
			break;
		page_open(&cpu->page, &reader->format, cpu->bytes, (size_t)size);
		if (cpu->page.follows_loss && cpu->page.record.time > reader->loss_end)
			reader->loss_end = cpu->page.record.time;
	}
	return NULL;
}

const char *reader_catch_up(struct reader *reader, uint64_t horizon)
{
	const char *err;

	reader->horizon = horizon;
	for (size_t i = 0; i < reader->cpu_count; i++)
		if ((err = refill(reader, &reader->cpus[i])))
			return err;
	return NULL;
}

const char *reader_next(struct reader *reader, const struct record **record)
{
	struct cpu_buffer *cpu = reader->taken_from;
	const char *err;

	*record = NULL;
	reader->taken_from = NULL;
	if (cpu) {
		page_advance(&cpu->page);
		if (!cpu->page.record.bytes.bytes && (err = refill(reader, cpu)))
			return err;
	}
	cpu = reader->cpus;
	for (size_t left = reader->cpu_count; left--; cpu++) {
		const struct record *next = &cpu->page.record;

		if (next->bytes.bytes && next->time <= reader->horizon &&
		    (!*record || next->time < (*record)->time)) {
			*record = next;
			reader->taken_from = cpu;
		}
	}
	return NULL;
}

void reader_wait(struct reader *reader, int milliseconds)
{
	poll(reader->waits, READER_EXTRA_WAITS + reader->cpu_count, milliseconds);
}
