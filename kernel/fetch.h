/*
 * A fetch: one value that a probe records. It starts from a base, follows pointers, and has a type.
 *
 *	[NAME=] [OFFSET( ...] BASE [) ...] [:TYPE]
 *
 * What a user typed keeps its spelling, since scripts and the kernel both compare text; and what is
 * not understood is kept too, for the kernel to judge. Only line.h turns a fetch into text again.
 */
#ifndef KERNEL_FETCH_H
#define KERNEL_FETCH_H

#include "support/strview.h"
#include "tracefs.h"

/* Each takes two bytes or more, so a body that fits the kernel has fewer. We add up to two. */
enum { FETCH_MAX_TYPED_DEPTH = 32, FETCH_MAX_DEPTH = FETCH_MAX_TYPED_DEPTH + 2 };

enum fetch_base {
	FETCH_OTHER,      /* such as @ADDRESS: only its spelling is known */
	FETCH_REGISTER,   /* %REGISTER */
	FETCH_STACK,      /* $stack, the stack pointer */
	FETCH_RETVAL,     /* $retval */
	FETCH_COMM,       /* $comm */
	FETCH_STACK_SLOT, /* $stackNUMBER */
	FETCH_IMMEDIATE,  /* \NUMBER */
	FETCH_ARGUMENT,   /* argNUMBER: the kernel needs to be told where that is */
	FETCH_VARIABLE,   /* the same for a name in DWARF; with `number` 1, for its length */
	FETCH_ABSENT,     /* one of those two that cannot be read at this site */
};

/* How the kernel spells each of those, before any name or number. */
extern const char *const fetch_base_names[FETCH_ARGUMENT + 1];

static inline bool fetch_base_has_number(enum fetch_base base)
{
	return base >= FETCH_STACK_SLOT && base <= FETCH_ARGUMENT;
}

struct dereference {
	int32_t offset;
	struct strview spelling; /* if it was typed; such as -u0x10 */
};

struct fetch_type {
	struct strview name; /* as after the colon; zeroed for the kernel's default */
	bool is_string, is_array;
};

/* A run shows some values in a way of its own, for which the kernel has no type. */
enum value_form {
	FORM_KERNELS,
	FORM_FLOAT,
	FORM_BYTES,
	FORM_LLVM_STRING, /* its length part is the whole object, which holds a short text itself */
	FORM_RESULT,      /* bytes that the entry's pointer leads to at the return */
	FORM_CALLER,
	FORM_STACK,
	/* These are in no fetch: every hit has them. */
	FORM_COMM,
	FORM_PID,
	FORM_TID,
	FORM_TIME,
	FORM_SELF_TIME,
};

/* One value may take several fetches. Only that of its data bears its name. */
enum value_part { PART_DATA, PART_POINTER, PART_LENGTH, PART_UPPER_HALF, PART_COUNT };

enum { FETCH_MAX_COPY = 512 };    /* bytes: the kernel's longest array */
enum { FETCH_MAX_VALUES = 2002 }; /* of a run, numbered from 1; one may be a result not typed */

struct fetch {
	enum fetch_base base;
	unsigned depth;                     /* of `dereferences` */
	struct strview register_name, path; /* the second of FETCH_VARIABLE */
	uint64_t number;
	struct strview spelling; /* of the base, if it is as typed */
	struct fetch_type type;
	struct strview typed; /* all of it, for messages */

	enum value_form form;
	enum value_part part;
	uint16_t value;  /* which of the user's it serves, from 1; else 0 */
	uint16_t length; /* of FORM_BYTES or a string, if that is fixed; a signed field's bits */

	bool is_named; /* or else the kernel gives it that name, argN by its position */
	char name[TRACEFS_MAX_ARGUMENT_NAME + 1];

	/* Mistakes, left to the kernel: parentheses too few, and text after them. */
	unsigned unclosed;
	struct strview trailer;

	struct dereference dereferences[FETCH_MAX_DEPTH]; /* innermost first */
};

/* Starts zeroed. The owner frees `items`. */
struct fetch_list {
	struct fetch *items;
	size_t count;
};

/* The fetch borrows `text`, and has no name unless it was typed. Fails with the cause alone. */
const char *fetch_parse(struct fetch *fetch, struct strview text);

/* A failure that quotes it as it was typed. */
const char *fetch_blame(const struct fetch *fetch, const char *cause);

/* Makes it start by reading memory at `offset` from its base. */
void fetch_dereference_base(struct fetch *fetch, int32_t offset);

/* The same from the place that it reads now, plus `offset`. */
void fetch_dereference(struct fetch *fetch, int32_t offset);

/* Makes it read `distance` bytes further on. It has a dereference. */
void fetch_shift(struct fetch *fetch, int32_t distance);

/* The same for its innermost one. */
void fetch_shift_base(struct fetch *fetch, int32_t distance);

/* Gives it the type x32 or x64; with a `count`, an array of those. */
void fetch_make_hex(struct fetch *fetch, unsigned bits, uint8_t count);

/* Makes it an array of words that holds `size` bytes, from 1 to FETCH_MAX_COPY. */
void fetch_copy_bytes(struct fetch *fetch, unsigned size);

/* In a record, less any string's text. */
unsigned fetch_size(const struct fetch *fetch);
unsigned fetch_element_count(const struct fetch *fetch);

/* Whether the kernel is told of it. Otherwise it only holds a value's place among the others. */
static inline bool fetch_is_real(const struct fetch *fetch)
{
	return fetch->base != FETCH_ABSENT &&
	       (fetch->part != PART_DATA || fetch->form < FORM_RESULT);
}

/* Whether the kernel copies a string from the process for it, however long that is. */
bool fetch_reads_string(const struct fetch *fetch);

static inline bool fetch_reads_file_offset(const struct fetch *fetch)
{
	return strview_has_prefix(fetch->spelling, "@+");
}

/* The value that follows "bytes:" in its type; zeroed if none does. */
struct fetch fetch_length(const struct fetch *fetch);

/* Whether it is the result itself, with a type of 64 bits. */
bool fetch_is_wide_result(const struct fetch *fetch);

/*
 * How many of its reads of memory can fail, one after another. That leaves out a slot of the
 * stack where we placed it. `stack_pointer` names that register, or is NULL.
 */
unsigned fetch_fallible_reads(const struct fetch *fetch, const char *stack_pointer);

/* A string that fills a page makes the kernel warn. Tells whether it would then panic. */
bool fetch_strings_can_panic(void);

#define FETCH_PANIC_CAUSE \
	"a string of about 4,095 bytes would panic this kernel, which has panic_on_warn set"

/* Both give the new item. The first copies the fetch, and the second borrows the text. */
struct fetch *fetch_list_add(struct fetch_list *list, const struct fetch *fetch);
struct fetch *fetch_list_add_own(struct fetch_list *list, const char *text);
bool fetch_list_has_name(const struct fetch_list *list, const char *name);

/* Whether any value, or the length that its type gives, is a variable. */
bool fetch_list_names_variable(const struct fetch_list *list);

/* Whether the names and types are equal, as they must be for all locations of one event. */
bool fetch_lists_are_alike(const struct fetch_list *a, const struct fetch_list *b);

#endif
