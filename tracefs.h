/* The only code that touches tracefs. Paths are relative to it. */
#ifndef TRACEFS_H
#define TRACEFS_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#include "support/memory.h"

enum {
	TRACEFS_MAX_NAME = 63,
	TRACEFS_MAX_LINE = 4094,
	TRACEFS_MAX_ARGUMENTS = 128,
	TRACEFS_MAX_ARGUMENT_NAME = 32,
	TRACEFS_MAX_ARGUMENT_BODY = 63,
	TRACEFS_ENOTSUPP = 524, /* the kernel's own errno, which libc has no text for */
};

#define TRACEFS_DEFAULT_GROUP "uprobes"

struct tracefs {
	char *path;
	int directory, events; /* all descriptors are close-on-exec */
	bool is_writable;
	bool is_kernels;  /* false for a plain directory that stands in for tracefs */
	char *old_errors; /* error_log as it was before our first write */
};

/* Returns NULL, or a whole message with the cure. Close it either way. */
const char *tracefs_open(struct tracefs *tracefs, bool for_writing);
void tracefs_close(struct tracefs *tracefs);

/*
 * Keeps other runs of uprobe out between a reading of uprobe_events and the writes that rely on it.
 * Printing may block, so messages are held until the unlock, and the caller leaves stdout alone.
 */
void tracefs_lock(const struct tracefs *tracefs);
void tracefs_unlock(const struct tracefs *tracefs);

/*
 * These four fail with the cause alone, and set errno, to 0 on success. One command is one write;
 * `line` has no newline.
 */
const char *tracefs_command(const struct tracefs *tracefs, const char *line);
const char *tracefs_write(const struct tracefs *tracefs, const char *text, const char *path, ...)
	PRINTF_LIKE(3); /* never truncates */
const char *tracefs_make_instance(const struct tracefs *tracefs, const char *name);
const char *tracefs_remove_instance(const struct tracefs *tracefs, const char *name);

/* Returns a descriptor, or -1 and errno. */
int tracefs_open_file(const struct tracefs *tracefs, int flags, const char *path, ...)
	PRINTF_LIKE(3);

/* Returns the file's text for the caller to free, or NULL and errno. */
char *tracefs_read(const struct tracefs *tracefs, const char *path, ...) PRINTF_LIKE(2);

/* The names in a directory, each followed by '/', for the caller to free; "" if unreadable. */
char *tracefs_list(const struct tracefs *tracefs, const char *path, ...) PRINTF_LIKE(2);

/*
 * When the event was added, or some later time: from Linux 6.7 on, that of the first look since
 * the kernel last dropped its caches. Zeroed if there is no such event.
 */
struct timespec tracefs_event_time(const struct tracefs *tracefs, const char *group,
				   const char *event);

struct kernel_complaint {
	char *reason;  /* for the caller to free; NULL if the kernel logged none */
	size_t column; /* of its caret in the command */
};

/* The newest entry about `command` in the error_log of an instance, or with NULL the top level. */
struct kernel_complaint tracefs_complaint(const struct tracefs *tracefs, const char *instance,
					  const char *command);

/*
 * Builds the failure for a refused `command`: the kernel's logged reason or else `cause`, then the
 * command and a caret.
 */
const char *tracefs_refusal(const struct tracefs *tracefs, const char *instance, const char *object,
			    const char *command, const char *cause);

#endif
