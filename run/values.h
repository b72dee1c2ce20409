/* The values of a call, by the names that -w, -k and -H know them by. */
#ifndef RUN_VALUES_H
#define RUN_VALUES_H

#include "plan/plan.h"
#include "run/columns.h"
#include "run/event_layout.h"

/* A stack whose outer frames are not known starts with this, in their place. */
#define STACK_CUT_MARK "..."

/* A call as a view sees it: at its entry, or at its return. */
struct sighting {
	const struct sample *entry, *exit; /* NULL if not seen, or not kept */
	uint64_t time;
	uint32_t point, thread, pid;
	struct span comm;
	unsigned depth;
	const struct nest *nest; /* of a timed call */
	bool is_return;
	bool is_open; /* in place of a return, at the end of the run; the duration is its age */
	bool is_timed;
	uint64_t counts; /* what it adds to CALLS: 1 once for each call, or the kernel's total */
	uint64_t duration, self_time; /* nanoseconds */
};

/* How the entry's extra bytes hold its frames; and a return's are its FORM_RESULT, less the length.
 */
struct frames_heading {
	uint32_t caller_size; /* the caller's text follows, and then the stack's */
};

struct named_value {
	char name[TRACEFS_MAX_ARGUMENT_NAME + 1];
	const struct fetch *fetch; /* NULL if the user did not type it */
	uint8_t form;              /* enum value_form */
	uint8_t word_size;         /* of the process */
	uint8_t count;             /* of its elements */
	bool is_on_return;
	bool is_bound; /* so that some entries may lack it, or have it in another type */
	bool is_used, is_in_kernels_filter;

	/* These are for a bare retval. */
	const struct point *points; /* whose functions tell what it is; else NULL */
	bool has_functions_type;
	const char *upper_half; /* the register for that, where a result may take two; or NULL */
};

/* The user's in their order, and then those that every call has. */
struct values {
	struct named_value *items;
	size_t count, typed_count;
};

/* The caller frees the items. */
void values_make(struct values *values, const struct plan *plan);

/* NULL if none has that name. The entry and the return may both have one. */
struct named_value *values_find(const struct values *values, struct strview name,
				bool prefers_return);

/* Fails if the name of a value that is used by now means another at some site. */
const char *values_check_names(const struct values *values);

/* That of this fetch, or NULL if it is none of the user's. */
const struct named_value *values_of_fetch(const struct values *values, const struct fetch *fetch);

/* The first with that form that is used, or NULL. */
const struct named_value *values_using(const struct values *values, enum value_form form);

/* The names, between spaces, for the caller to free. */
char *values_names(const struct values *values);

/*
 * The kernel's type of a value that is a plain number of one type at all its sites; else empty.
 * Tells whether reading it may fail at any.
 */
struct strview values_number_type(const struct named_value *value, const struct plan *plan,
				  bool *may_fault);

/* Whether some function's is never negative, only because it was fetched so. */
bool values_is_unsigned(const struct named_value *value, const struct plan *plan);

/* Whether the user did not ask for it, and this point has none: the result of a void function. */
bool value_is_void(const struct named_value *value, uint32_t point);

bool value_is_text(const struct named_value *value);
bool value_is_number(const struct named_value *value);

#endif
