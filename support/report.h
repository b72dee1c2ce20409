/*
 * Messages on stderr, as "uprobe: object: cause; cure", and text that is safe to show.
 * Each message is escaped as a whole, so its arguments may hold any bytes.
 */
#ifndef SUPPORT_REPORT_H
#define SUPPORT_REPORT_H

#include <stdbool.h>
#include <stdio.h>

#include "support/memory.h"

enum exit_status { EXIT_DONE, EXIT_NO_MATCH, EXIT_TROUBLE };

enum report_level { REPORT_QUIET, REPORT_NORMAL, REPORT_VERBOSE };
extern enum report_level report_level;

void report_error(const char *format, ...) PRINTF_LIKE(1);
void report_warning(const char *format, ...) PRINTF_LIKE(1); /* not with -q */
void report_detail(const char *format, ...) PRINTF_LIKE(1);  /* with -v */

/* Between these two, messages wait in memory. */
void report_hold(void);
void report_release(void);

/* Writes control characters (C0, DEL, C1) and bytes that are not UTF-8 as \xHH. */
void print_escaped(FILE *stream, const char *text, size_t length);

/* The length of the character that starts there, or 0 if its first byte would be so written. */
size_t character_length(const unsigned char *text, size_t available);

/* How many bytes at the start of `text` would be written as they are. */
size_t printable_length(const char *text, size_t length);

/* Whether a terminal could take part of `text` as a command. Latin-1 letters are no such part. */
bool has_control_characters(const char *text);

/*
 * How everything below the commands fails: it returns `const char *`, NULL for success or else a
 * message for the command to report. Where a header speaks of errno, that tells the causes apart.
 *
 * This builds such a message, and leaves errno alone. It may quote the previous failure, and lasts
 * until the next.
 */
const char *failure(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));

/* Gives the newest failure one more line. */
void failure_add_line(const char *format, ...) PRINTF_LIKE(1);

/* Reports a message as an error, with any such lines. */
void report_failure(const char *err);

/* The ending of a noun for so many. */
static inline const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

/* For one message about many things: the first few by name, and a count of the rest. */
struct name_list {
	char *names;
	size_t count;
};

void name_list_add(struct name_list *list, const char *format, ...) PRINTF_LIKE(2);

/* Empties it, and returns "a, b and 3 more" for the caller to free; or NULL if it was empty. */
char *name_list_take(struct name_list *list);

/*
 * One line on a terminal shows how far a slow start has come. Nothing is shown before
 * progress_begin(), in the second after it, or if stderr is not a terminal.
 */
void progress_begin(void);
void progress_show(const char *step, size_t done, size_t total); /* `step` is a literal */
void progress_wipe(void);

#endif
