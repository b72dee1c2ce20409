/*
 * merge CPUS PAGES: fills an instance in $UPROBE_TRACEFS with so many pages for each CPU, and reads
 * them back in rounds as a run does. Prints the number of records written and read, and of those
 * that came out of order; and on stderr the nanoseconds that each took.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/command.h"
#include "kernel/ringbuf.h"
#include "support/clock.h"

enum { PAGE_WORDS = 1024, FIRST_WORD = 4, RECORD_WORDS = 7, MOST_DELTA = 2000, ROUNDS = 50 };
enum { PAGE_RECORDS = (PAGE_WORDS - FIRST_WORD) / (1 + RECORD_WORDS) };

/* Makes the folders on the way. Takes over the path. */
static FILE *create(char *path)
{
	for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		mkdir(path, 0777);
	}

	FILE *file = fopen(path, "w");

	if (!file)
		abort();
	free(path);
	return file;
}

/* Each CPU has its own pace, so they run dry one by one. */
static void write_pages(FILE *file, unsigned cpu, uint64_t pages)
{
	uint64_t time = 1, chance = cpu;

	while (pages--) {
		uint32_t words[PAGE_WORDS] = { [2] = 4 * PAGE_RECORDS * (1 + RECORD_WORDS) };

		memcpy(words, &time, sizeof(time));
		for (unsigned i = 0; i < PAGE_RECORDS; i++) {
			chance = chance * 6364136223846793005 + 1442695040888963407;

			uint32_t delta = (uint32_t)(chance >> 40) % (MOST_DELTA >> cpu % 3);

			words[FIRST_WORD + i * (1 + RECORD_WORDS)] = delta << 5 | RECORD_WORDS;
			time += delta;
		}
		fwrite(words, sizeof(words), 1, file);
	}
	fclose(file);
}

static void write_instance(const char *folder, unsigned cpus, uint64_t pages)
{
	FILE *header = create(xasprintf("%s/instances/i/events/header_page", folder));

	fputs("\tfield: local_t commit;\toffset:8;\tsize:8;\n"
	      "\tfield: char data;\toffset:16;\tsize:4080;\n",
	      header);
	fclose(header);
	fclose(create(xasprintf("%s/uprobe_events", folder)));
	for (unsigned cpu = 0; cpu < cpus; cpu++)
		write_pages(create(xasprintf("%s/instances/i/per_cpu/cpu%u/trace_pipe_raw", folder,
					     cpu)),
			    cpu, pages);
}

int main(int argc, char **argv)
{
	static struct tracefs tracefs;
	static struct ringbuf ringbuf;
	const char *folder = getenv("UPROBE_TRACEFS");

	if (argc != 3 || !folder)
		return 2;

	uint64_t cpus = strtoull(argv[1], NULL, 10), pages = strtoull(argv[2], NULL, 10);
	uint64_t count = 0, misplaced = 0, last = 0, horizon = 0;

	write_instance(folder, (unsigned)cpus, pages);
	must(tracefs_open(&tracefs, false));
	must(ringbuf_open(&ringbuf, &tracefs, "i"));

	uint64_t start = clock_now();

	for (unsigned round = 0; round < ROUNDS; round++) {
		const struct record *record;

		horizon += pages * PAGE_RECORDS * MOST_DELTA / ROUNDS;
		must(ringbuf_catch_up(&ringbuf, horizon));
		/* A run may leave a round before its end. */
		for (must(ringbuf_next(&ringbuf, &record)); record;
		     must(ringbuf_next(&ringbuf, &record))) {
			misplaced += record->time < last || record->time > horizon;
			last = record->time;
			if (++count == 100)
				break;
		}
	}
	fprintf(stderr, "%.1f\n", (double)(clock_now() - start) / (double)count);
	printf("%" PRIu64 " %" PRIu64 " %" PRIu64 "\n", cpus * pages * PAGE_RECORDS, count,
	       misplaced);
	return 0;
}
