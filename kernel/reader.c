#include "kernel/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/array.h"
#include "support/report.h"
#include "support/scratch.h"

struct cpu_buffer {
	struct page page;
	void *bytes;
	unsigned number;
	int descriptor;
	size_t wait; /* its index among the reader's */
};

const char *reader_cannot_read(const struct reader *reader, const char *file, int error)
{
	return failure("%s/instances/%s: cannot read %s: %s", reader->tracefs->path,
		       reader->instance, file, strerror(error));
}

static const char *open_cpu(struct reader *reader, unsigned number)
{
	int descriptor = tracefs_open_file(reader->tracefs, O_RDONLY | O_NONBLOCK,
					   scratch_text("instances/%s/per_cpu/cpu%u/trace_pipe_raw",
							reader->instance, number));

	if (descriptor < 0)
		return reader_cannot_read(reader, "trace_pipe_raw", errno);

	struct cpu_buffer *cpu = array_add(&reader->cpus, &reader->cpu_count, sizeof(*cpu));

	cpu->bytes = allocate(1, reader->format.size);
	cpu->number = number;
	cpu->descriptor = descriptor;
	cpu->wait = READER_EXTRA_WAITS + reader->cpu_count - 1;
	return NULL;
}

const char *reader_open(struct reader *reader, const struct tracefs *tracefs, const char *instance)
{
	char *text = tracefs_read(tracefs, "instances/%s/events/header_page", instance);
	const char *problem = NULL;

	reader->tracefs = tracefs;
	reader->instance = instance;
	if (!text || !format_parse_page(&reader->format, text))
		problem = reader_cannot_read(reader, "header_page", text ? EPROTO : errno);
	free(text);

	text = tracefs_list(tracefs, scratch_text("instances/%s/per_cpu", instance));
	for (const char *name = text; !problem && (name = strstr(name, "cpu")); name++)
		problem = open_cpu(reader, (unsigned)format_number_after(name, "cpu"));
	free(text);
	if (!problem && !reader->cpu_count)
		problem = reader_cannot_read(reader, "per_cpu", errno);
	reader->waits = allocate(READER_EXTRA_WAITS + reader->cpu_count, sizeof(*reader->waits));
	return problem;
}

void reader_close(struct reader *reader)
{
	for (size_t i = 0; i < reader->cpu_count; i++) {
		close(reader->cpus[i].descriptor);
		free(reader->cpus[i].bytes);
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

const char *reader_count_lost(const struct reader *reader, uint64_t *count)
{
	*count = 0;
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

static const char *refill(struct reader *reader, struct cpu_buffer *cpu)
{
	struct pollfd *wait = &reader->waits[cpu->wait];

	while (!cpu->page.record.bytes.bytes) {
		ssize_t size = read(cpu->descriptor, cpu->bytes, reader->format.size);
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
	const char *problem;

	reader->horizon = horizon;
	for (size_t i = 0; i < reader->cpu_count; i++)
		if ((problem = refill(reader, &reader->cpus[i])))
			return problem;
	return NULL;
}

const char *reader_next(struct reader *reader, const struct record **record)
{
	struct cpu_buffer *cpu = reader->taken_from;
	const char *problem;

	*record = NULL;
	reader->taken_from = NULL;
	if (cpu) {
		page_advance(&cpu->page);
		if (!cpu->page.record.bytes.bytes && (problem = refill(reader, cpu)))
			return problem;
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
