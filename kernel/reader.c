#include "kernel/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/report.h"

struct cpu_buffer {
	struct page page;
	void *bytes;
	unsigned number;
	int descriptor;
};

static _Noreturn void fail(const struct reader *reader, const char *file)
{
	die("%s/instances/%s: cannot read %s: %s", reader->tracefs->path, reader->instance, file,
	    strerror(errno));
}

static void open_cpu(struct reader *reader, unsigned number)
{
	int descriptor = tracefs_open_file(reader->tracefs, O_RDONLY | O_NONBLOCK,
					   "instances/%s/per_cpu/cpu%u/trace_pipe_raw",
					   reader->instance, number);

	if (descriptor < 0)
		fail(reader, "trace_pipe_raw");
	reader->cpus = grow(reader->cpus, reader->cpu_count, sizeof(*reader->cpus));
	reader->cpus[reader->cpu_count] = (struct cpu_buffer){
		.bytes = allocate(1, reader->format.size),
		.number = number,
		.descriptor = descriptor,
	};
	reader->cpu_count++;
}

void reader_open(struct reader *reader, const struct tracefs *tracefs, const char *instance)
{
	char *text = tracefs_read(tracefs, "instances/%s/events/header_page", instance);

	reader->tracefs = tracefs;
	reader->instance = instance;
	if (text)
		errno = EPROTO;
	if (!text || !format_parse_page(&reader->format, text))
		fail(reader, "header_page");
	free(text);

	text = tracefs_list(tracefs, "instances/%s/per_cpu", instance);
	for (const char *name = text; (name = strstr(name, "cpu")); name++)
		open_cpu(reader, (unsigned)format_number_after(name, "cpu"));
	free(text);
	if (!reader->cpu_count)
		fail(reader, "per_cpu");
	reader->waits = allocate(READER_EXTRA_WAITS + reader->cpu_count, sizeof(*reader->waits));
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
	char *text = tracefs_read(reader->tracefs, "instances/%s/per_cpu/cpu%u/stats",
				  reader->instance, reader->cpus[cpu].number);

	if (!text)
		fail(reader, "stats");
	return text;
}

uint64_t reader_now(const struct reader *reader)
{
	char *text = read_statistics(reader, 0);
	const char *line = strstr(text, "now ts:");
	uint64_t microseconds =
		format_number_after(line, ":") * 1000000 + format_number_after(line, ".");

	free(text);
	errno = EPROTO;
	if (!microseconds)
		fail(reader, "stats");
	return (microseconds - 1) * 1000; /* the kernel may have rounded up */
}

uint64_t reader_lost_count(const struct reader *reader)
{
	uint64_t count = 0;

	for (size_t i = 0; i < reader->cpu_count; i++) {
		char *text = read_statistics(reader, i);

		count += format_number_after(text, "\noverrun:") +
			 format_number_after(text, "\ncommit overrun:") +
			 format_number_after(text, "\ndropped events:");
		free(text);
	}
	return count;
}

static void refill(struct reader *reader, struct cpu_buffer *cpu)
{
	struct pollfd *wait = &reader->waits[READER_EXTRA_WAITS + (cpu - reader->cpus)];

	while (!cpu->page.record.bytes.bytes) {
		ssize_t size = read(cpu->descriptor, cpu->bytes, reader->format.size);
		/* A CPU that was never online has no buffer, and would end every poll at once. */
		bool is_absent = size < 0 && errno == ENODEV;

		*wait = (struct pollfd){ is_absent ? -1 : cpu->descriptor, POLLIN, 0 };
		if (size < 0 && errno != EAGAIN && !is_absent)
			fail(reader, "trace_pipe_raw");
		if (size <= 0)
			return;
		page_open(&cpu->page, &reader->format, cpu->bytes, (size_t)size);
		if (cpu->page.follows_loss && cpu->page.record.time > reader->loss_end)
			reader->loss_end = cpu->page.record.time;
	}
}

void reader_catch_up(struct reader *reader, uint64_t horizon)
{
	reader->horizon = horizon;
	for (size_t i = 0; i < reader->cpu_count; i++)
		refill(reader, &reader->cpus[i]);
}

const struct record *reader_next(struct reader *reader)
{
	const struct record *first = NULL;

	if (reader->taken_from) {
		page_advance(&reader->taken_from->page);
		refill(reader, reader->taken_from);
	}
	reader->taken_from = NULL;
	for (size_t i = 0; i < reader->cpu_count; i++) {
		const struct record *record = &reader->cpus[i].page.record;

		if (record->bytes.bytes && record->time <= reader->horizon &&
		    (!first || record->time < first->time)) {
			first = record;
			reader->taken_from = &reader->cpus[i];
		}
	}
	return first;
}

void reader_wait(struct reader *reader, int milliseconds)
{
	poll(reader->waits, READER_EXTRA_WAITS + reader->cpu_count, milliseconds);
}
