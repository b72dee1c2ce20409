/* The events whose records a run reads, and where a record has each value. */
#ifndef RUN_EVENT_LAYOUT_H
#define RUN_EVENT_LAYOUT_H

#include "kernel/fetch.h"
#include "kernel/ringbuf_page.h"
#include "plan/query.h"

enum event_kind {
	/* The plan's events, in the order of their roles. */
	EVENT_ENTRY,
	EVENT_RETURN,
	EVENT_TAIL_CALL,
	EVENT_STACK_COPY,
	EVENT_UNWIND,
	EVENT_SYSCALL,
	EVENT_SCHEDULE,
	EVENT_CALLEE_ENTRY,
	EVENT_CALLEE_RETURN,
	EVENT_LOAD_ADDRESS,
	/* Auxiliary events of those, on the same sites. */
	EVENT_REJECTED,        /* the hits that the kernel's filter refuses */
	EVENT_CHECK,           /* comes before; see kernel/edgecheck.h */
	EVENT_STRING_FALLBACK, /* comes after, with the starts of strings that may be too long */
	EVENT_STACK,           /* comes before, with registers and a piece of the stack */
	EVENT_SYNTH_TRIGGER,   /* comes before a return, and raises EVENT_EPROBE */
	EVENT_EPROBE,          /* see kernel/eprobe.h */
	/* The kernel's own. */
	EVENT_EXEC,
	EVENT_EXIT,
	EVENT_CLONE,
	EVENT_FAILURE, /* of a system call */
	EVENT_ATTACH,  /* to a cgroup */
	EVENT_SWITCH,  /* of a CPU to another thread */
	EVENT_WAKEUP,
	EVENT_KINDS,
};

/* The fields that a run reads of the kernel's own events. */
enum { EXEC_OLD_THREAD, EXEC_PATH };
enum { CLONE_CHILD, CLONE_FLAGS };
enum { FAILURE_NUMBER, FAILURE_RESULT };
enum { SWITCH_FROM, SWITCH_STATE, SWITCH_TO };
enum { WAKEUP_THREAD };
enum { ATTACH_THREAD, ATTACH_HIERARCHY, ATTACH_ID, ATTACH_PATH };

/*
 * A probe's first fields are ours. If COMM came after a string that is too long, the kernel would
 * give that string COMM's room, and so cut it short instead of marking a fault.
 */
enum { FIELD_SITE, FIELD_STACK, FIELD_COMM, FIELD_GOROUTINE, FIELD_STACK_TOP, OWN_FIELDS };

/* A stack is copied in pieces. Two of them fit a page of the buffer, with the hit's own record. */
enum { STACK_USUAL_PIECES = 2, STACK_PIECE_SIZE = STACK_USUAL_SIZE / STACK_USUAL_PIECES };

static inline unsigned stack_pieces_for(unsigned size)
{
	return (size + STACK_PIECE_SIZE - 1) / STACK_PIECE_SIZE;
}

/* Fields are given by their indexes. They come in the order of the members below. */
struct event_layout {
	enum event_kind kind;
	unsigned piece; /* which of the stack's an EVENT_STACK has */

	unsigned return_field; /* the low bits of a return address; or 0 */
	unsigned flags_field;  /* of a conditional site; or 0 */

	/* Those of faults.h: as many as any site has, pointers first. */
	const struct faults *faults; /* NULL if no site's reads can fail */
	unsigned first_pointer, pointer_count, check_count;

	unsigned first_value;                           /* the user's start here */
	uint8_t field_of[FETCH_MAX_VALUES][PART_COUNT]; /* 0 if the event lacks that part */

	unsigned first_own;     /* what an auxiliary event adds starts here */
	unsigned string_fields; /* for each string of a fallback: text, pointer, first words */
	unsigned fallback_size; /* of each such text; also set in the event that it backs up */

	unsigned field_count;
	struct event_format format; /* from the kernel, once the event is added */
};

/* A record, with the means to read it. */
struct sample {
	struct record record;
	const struct event_layout *layout;
	uint64_t readable_edges, unreadable_edges; /* by event probes: two bits for each pair */
};

uint64_t sample_number(const struct sample *sample, unsigned field);

/* One element of a string field, without its NUL; no bytes if the kernel could not read it. */
struct span sample_string(const struct sample *sample, const struct field *field, unsigned element);

/* A copy of a string field for the caller to free, or NULL. */
char *sample_text(const struct sample *sample, unsigned field);

/* Gives the sample a copy of its bytes, for the caller to free. */
void sample_own_bytes(struct sample *sample);

#endif
