#include "support/report.h"

#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/clock.h"

enum report_level report_level = REPORT_NORMAL;

struct messages {
	char **items;
	size_t count;
};

static struct messages newest_failure; /* its lines */
static struct messages held;
static bool is_holding;

static bool is_plain_ascii(unsigned char byte)
{
	return byte >= ' ' && byte <= '~';
}

size_t character_length(const unsigned char *text, size_t available)
{
	static const uint32_t least[] = { [2] = 0xa0, 0x800, 0x10000 };

	if (text[0] < 0xc2 || text[0] > 0xf4)
		return is_plain_ascii(text[0]);

	size_t length = text[0] < 0xe0 ? 2 : text[0] < 0xf0 ? 3 : 4;
	uint32_t code = text[0] & (0x7fU >> length);

	for (size_t i = 1; i < length; i++) {
		if (i == available || (text[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (text[i] & 0x3f);
	}
	return code >= least[length] && code <= 0x10ffff && code >> 11 != 0x1b ? length : 0;
}

static bool are_eight_plain_ascii(const unsigned char *text)
{
	const uint64_t each = 0x0101010101010101;
	uint64_t word;

	memcpy(&word, text, sizeof(word));
	return ((word | (word + each) | (word - ' ' * each)) & 0x80 * each) == 0;
}

size_t printable_length(const char *text, size_t length)
{
	const unsigned char *bytes = (const unsigned char *)text;
	size_t done = 0, step;

	while (length - done >= 8 && are_eight_plain_ascii(bytes + done))
		done += 8;
	while (done < length && (step = character_length(bytes + done, length - done)))
		done += step;
	return done;
}

void print_escaped(FILE *stream, const char *text, size_t length)
{
	for (size_t done = 0; done < length; done++) {
		size_t printable = printable_length(text + done, length - done);

		fwrite_unlocked(text + done, 1, printable, stream);
		done += printable;
		if (done < length)
			fprintf(stream, "\\x%02x", (unsigned char)text[done]);
	}
}

bool has_control_characters(const char *text)
{
	size_t length = strlen(text);

	for (size_t done = 0; done < length; done++) {
		done += printable_length(text + done, length - done);
		if (done < length && (unsigned char)text[done] < 0xa0)
			return true;
	}
	return false;
}

static void add_message(struct messages *messages, char *message)
{
	messages->items = grow(messages->items, messages->count, sizeof(char *));
	messages->items[messages->count++] = message;
}

/* Takes over the message. */
static void print_message(char *message)
{
	progress_wipe();
	fputs("uprobe: ", stderr);
	print_escaped(stderr, message, strlen(message));
	fputc('\n', stderr);
	free(message);
}

void report_hold(void)
{
	is_holding = true;
}

void report_release(void)
{
	for (size_t i = 0; i < held.count; i++)
		print_message(held.items[i]);
	free(held.items);
	held = (struct messages){ 0 };
	is_holding = false;
}

VPRINTF_LIKE(2) static void report(enum report_level level, const char *format, va_list arguments)
{
	if (level > report_level)
		return;
	if (is_holding)
		add_message(&held, xvasprintf(format, arguments));
	else
		print_message(xvasprintf(format, arguments));
}

void report_error(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	report(REPORT_QUIET, format, arguments);
	va_end(arguments);
}

void report_warning(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	report(REPORT_NORMAL, format, arguments);
	va_end(arguments);
}

void report_detail(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	report(REPORT_VERBOSE, format, arguments);
	va_end(arguments);
}

const char *failure(const char *format, ...)
{
	int error = errno;
	va_list arguments;

	va_start(arguments, format);
	char *message = xvasprintf(format, arguments);
	va_end(arguments);
	while (newest_failure.count)
		free(newest_failure.items[--newest_failure.count]);
	add_message(&newest_failure, message);
	errno = error;
	return message;
}

void failure_add_line(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	add_message(&newest_failure, xvasprintf(format, arguments));
	va_end(arguments);
}

void report_failure(const char *err)
{
	report_error("%s", err);
	for (size_t i = 1; i < newest_failure.count && err == newest_failure.items[0]; i++)
		report_error("%s", newest_failure.items[i]);
}

enum { MAX_NAMED = 8 };

void name_list_add(struct name_list *list, const char *format, ...)
{
	va_list arguments;

	if (list->count++ >= MAX_NAMED)
		return;
	va_start(arguments, format);
	char *name = xvasprintf(format, arguments);
	va_end(arguments);
	text_extend(&list->names, ", ", name);
	free(name);
}

char *name_list_take(struct name_list *list)
{
	char *text = list->names;

	if (list->count > MAX_NAMED) {
		text = xasprintf("%s and %zu more", list->names, list->count - MAX_NAMED);
		free(list->names);
	}
	*list = (struct name_list){ 0 };
	return text;
}

enum { PATIENCE_MS = 1000, PAUSE_MS = 100 };

static uint64_t next_showing; /* or 0 for never */
static int width;             /* of what has been written over the line */

static uint64_t milliseconds(void)
{
	return clock_now() / NS_PER_MS;
}

void progress_begin(void)
{
	if (isatty(STDERR_FILENO))
		next_showing = milliseconds() + PATIENCE_MS;
}

void progress_show(const char *step, size_t done, size_t total)
{
	if (!next_showing || milliseconds() < next_showing)
		return;
	next_showing = milliseconds() + PAUSE_MS;
	progress_wipe();
	width = fprintf(stderr, "uprobe: %s: %zu of %zu", step, done, total);
	fflush(stderr);
}

void progress_wipe(void)
{
	if (width <= 0)
		return;
	fprintf(stderr, "\r%*s\r", width, "");
	fflush(stderr);
	width = 0;
}
