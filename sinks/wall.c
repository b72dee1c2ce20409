#include "sinks/wall.h"

#include <fcntl.h>
#include <stdlib.h>

#include "support/clock.h"
#include "support/file.h"
#include "support/memory.h"

#define NS_PER_SECOND (1000 * NS_PER_MS)

enum { WIDTH = sizeof("2026-01-31T09:15:02.123456+01:00") - 1, MICROSECOND_DIGITS = 6 };

void wall_clock_init(struct wall_clock *clock)
{
	AUTOFREE char *offsets = file_read_text(AT_FDCWD, "/proc/self/timens_offsets");
	char *numbers = offsets ? strchr(offsets, ' ') : NULL;

	*clock = (struct wall_clock){ .second = -1 };
	tzset();
	/* Its first line is: monotonic SECONDS NANOSECONDS */
	if (numbers) {
		clock->shift = (uint64_t)strtoll(numbers, &numbers, 10) * NS_PER_SECOND;
		clock->shift += strtoull(numbers, NULL, 10);
	}
}

static void refresh_offset(struct wall_clock *clock, uint64_t time)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);

	uint64_t offset = (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec -
			  (clock_now() - clock->shift);

	/* The two clocks are not read at once. That must not turn two rows round. */
	if (llabs((long long)(offset - clock->offset)) > (long long)NS_PER_MS)
		clock->offset = offset;
	clock->fresh_until = time + NS_PER_SECOND;
}

static void spell_second(struct wall_clock *clock, time_t second)
{
	struct tm parts = { 0 };

	clock->second = second;
	localtime_r(&second, &parts);
	strftime(clock->date, sizeof(clock->date), "%Y-%m-%dT%H:%M:%S", &parts);
	strftime(clock->zone, sizeof(clock->zone), "%z", &parts);
	memmove(clock->zone + strlen("+01:"), clock->zone + strlen("+01"), sizeof("00"));
	clock->zone[strlen("+01")] = ':';
}

void wall_clock_put(struct wall_clock *clock, struct table *table, uint64_t time)
{
	struct outbuf *out = &table->out;

	if (!table_begin_cell(table, COLUMN("seconds", -WIDTH)))
		return;
	if (time >= clock->fresh_until)
		refresh_offset(clock, time);
	time += clock->offset;
	if ((time_t)(time / NS_PER_SECOND) != clock->second)
		spell_second(clock, (time_t)(time / NS_PER_SECOND));
	outbuf_put(out, table->format->word_quote);
	outbuf_put(out, clock->date);
	outbuf_put_char(out, '.');

	char *digits = outbuf_extend(out, MICROSECOND_DIGITS);

	time /= 1000;
	for (unsigned i = MICROSECOND_DIGITS; i--; time /= 10)
		digits[i] = (char)('0' + time % 10);
	outbuf_put(out, clock->zone);
	outbuf_put(out, table->format->word_quote);
}
