/* The events whose records a run reads, and where a record has each value. */
#ifndef RUN_EVENT_LAYOUT_H
#define RUN_EVENT_LAYOUT_H

#include "kernel/fetch.h"
#include "kernel/ringbuf_page.h"

enum event_kind {
	/* The plan's events, in the order of their roles. */
	EVENT_ENTRY,
	EVENT_RETURN,
	EVENT_TAIL_CALL,
	EVENT_STACK_COPY,
	EVENT_LOAD_ADDRESS,
	/* Auxiliary events of those, on the same sites. */
	EVENT_REJECTED,        /* the hits that the kernel's filter refuses */
	EVENT_STRING_FALLBACK, /* comes after, with the starts of strings that may be too long */
	EVENT_STACK,           /* comes before, with registers and a piece of the stack */
	EVENT_SYNTH_TRIGGER,   /* comes before a return, and raises EVENT_EPROBE */
	EVENT_EPROBE,          /* see kernel/eprobe.h */
	/* The kernel's own. */
	EVENT_EXEC, /* its fields: the thread's old ID, and the program's path */
	EVENT_EXIT,
	EVENT_CLONE, /* its fields: the new thread's ID, and the flags of clone() */
	EVENT_KINDS,
};

/*
 * Our own arguments come before the user's. After a string that is too long, the kernel would give
 * that the room meant for COMM, and so cut it short instead of marking a fault.
 */
enum { FIELD_SITE, FIELD_STACK, FIELD_COMM, FIELD_GOROUTINE, FIELD_STACK_TOP, OWN_FIELDS };

/*
 * Two pieces fit a page of the buffer, with the hit's own record. They also stay within what glibc
 * keeps above a thread's stack: each word past the end of a mapping costs the process a page fault.
 */
enum { STACK_PIECE_SIZE = 1888, STACK_USUAL_SIZE = 2 * STACK_PIECE_SIZE };
enum { STACK_MAX_SIZE = 16384, STACK_PIECES = STACK_MAX_SIZE / STACK_PIECE_SIZE + 1 };

struct event_layout {
	const struct faults *faults; /* NULL if no site's reads can fail */
	enum event_kind kind;
	uint16_t fallback_size; /* of each string's array, in a string fallback and in its auxiliary
				   event; else 0 */
	uint8_t piece;          /* of EVENT_STACK, which it is */
	uint8_t first_own;      /* the field at which an auxiliary event's additions start */
	uint8_t return_field;   /* with the low bits of a return address, or 0; see fields.c */
	uint8_t string_fields;  /* a string fallback's for each string: the text, its pointer, first
				   words */
	uint8_t first_value;    /* the field at which the user's start */

	/* The fields of faults.h come before those: as many as any site has, pointers first. */
	uint8_t first_pointer, pointer_count, check_count;

	uint8_t field_of[FETCH_MAX_VALUES][PART_COUNT]; /* 0 if it lacks that part */
	struct event_format format;
};

/* A hit's record. Its bytes may be followed by more, which other records brought. */
struct sample {
	struct record record;
	const struct event_layout *layout;
	uint32_t extra_start; /* of those bytes, or 0 */
};

uint64_t sample_number(const struct sample *sample, unsigned field);

/* One element of a string field, without its NUL; no bytes if the kernel could not read it. */
struct span sample_string(const struct sample *sample, const struct field *field, unsigned element);

/* A copy of a string field for the caller to free, or NULL. */
char *sample_text(const struct sample *sample, unsigned field);

/* Gives it a copy of its bytes, for the caller to free. */
void sample_own_bytes(struct sample *sample);

#endif
