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

#include "support/formula.h"
#include "support/strview.h"
#include "tracefs.h"

/*
 * A dereference takes two bytes or more, so a fetch that fits the kernel has fewer than this. We
 * add up to two of our own.
 */
enum { FETCH_MAX_TYPED_DEPTH = 32, FETCH_MAX_DEPTH = FETCH_MAX_TYPED_DEPTH + 2 };

enum fetch_base {
	FETCH_OTHER,      /* such as @ADDRESS: only its spelling is known */
	FETCH_REGISTER,   /* %REGISTER */
	FETCH_STACK,      /* $stack, the stack pointer */
	FETCH_RETVAL,     /* $retval; with a `number`, the word so far past it */
	FETCH_COMM,       /* $comm */
	FETCH_STACK_SLOT, /* $stackNUMBER */
	FETCH_IMMEDIATE,  /* \NUMBER */
	FETCH_ARGUMENT,   /* argNUMBER, which we must turn into a register or a slot */
	FETCH_VARIABLE,   /* a name in DWARF, likewise; with `number` 1, its length */
	FETCH_ABSENT,     /* an argument or a variable that cannot be read at this site */
};

/* How the kernel spells each base, before any name or number. */
extern const char *const fetch_base_names[FETCH_ARGUMENT + 1];

static inline bool fetch_base_has_number(enum fetch_base base)
{
	return base >= FETCH_STACK_SLOT && base <= FETCH_ARGUMENT;
}

struct dereference {
	int32_t offset;
	struct strview spelling; /* as typed, such as -u0x10; zeroed if we made it */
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
	/* A string of libc++. PART_LENGTH is the whole object, which may hold the text. */
	FORM_LLVM_STRING,
	FORM_SOCKADDR,
	FORM_RESULT, /* bytes that the entry's pointer leads to at the return */
	FORM_CALLER,
	FORM_STACK,
	FORM_SYSERR,
	/* The rest need no fetch: every hit has them. */
	FORM_COMM,
	FORM_PID,
	FORM_TID,
	FORM_TIME,
	FORM_SELF_TIME,
	FORM_PROBE_TIME,
	FORM_CPU_TIME,
	FORM_RUNQ_TIME,
	FORM_SLEEP_TIME,
};

/* One value may take several fetches. Only the fetch of PART_DATA bears the value's name. */
enum value_part {
	PART_DATA,
	PART_POINTER,
	PART_LENGTH,
	PART_UPPER_HALF,
	PART_FACTOR,
	PART_SECOND_INPUT, /* of the data's formula; the others follow */
	PART_COUNT = PART_SECOND_INPUT + FORMULA_MAX_INPUTS - 1,
};

enum { FETCH_MAX_COPY = 512 }; /* bytes: the kernel's longest array */
/* In a run, numbered from 1; one may be a result that the user did not ask for. */
enum { FETCH_MAX_VALUES = 2002 };

struct fetch {
	enum fetch_base base;
	unsigned depth;                     /* of `dereferences` */
	struct strview register_name, path; /* of FETCH_REGISTER, and of FETCH_VARIABLE */
	uint64_t number;
	struct strview spelling; /* of the base, if it is as typed */
	struct fetch_type type;
	struct strview typed;  /* the whole fetch as typed, for messages */
	struct strview factor; /* of a product: the other one, as typed */
	bool is_hidden;        /* from the rows of a trace */
	bool is_result;        /* a register that holds a further word of the result */
	bool is_out_pointer;   /* FORM_RESULT shows the pointer that a successful call stored */

	enum value_form form;
	enum value_part part;
	uint16_t value;  /* the number of the user's value that it serves, from 1; or 0 */
	uint16_t length; /* of FORM_BYTES or a string, if that is fixed; a signed field's bits */

	/* How a run gets the number from what this fetch reads, and from any further inputs. */
	const struct formula *formula; /* NULL if it needs none */

	bool is_named; /* if not, `name` is the kernel's default: argN by position */
	char name[TRACEFS_MAX_ARGUMENT_NAME + 1];

	/* Syntax errors, kept for the kernel to report: missing ")", and text after the last. */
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

/* Builds a failure that quotes the fetch as it was typed. */
const char *fetch_blame(const struct fetch *fetch, const char *cause);

/* Adds an innermost dereference: the fetch starts by reading at `offset` from its base. */
void fetch_dereference_base(struct fetch *fetch, int32_t offset);

/* Adds an outermost dereference: the fetch reads at `offset` from the value that it had. */
void fetch_dereference(struct fetch *fetch, int32_t offset);

/* Adds `distance` to the outermost dereference, which must exist. */
void fetch_shift(struct fetch *fetch, int32_t distance);

/* Adds `distance` to the innermost dereference, which must exist. */
void fetch_shift_base(struct fetch *fetch, int32_t distance);

/* Gives the fetch the type x32 or x64; with a `count`, an array of those. */
void fetch_make_hex(struct fetch *fetch, unsigned bits, uint8_t count);

/* Makes the fetch an array of words that holds `size` bytes, from 1 to FETCH_MAX_COPY. */
void fetch_copy_bytes(struct fetch *fetch, unsigned size);

/* The bytes that the fetch takes in a record, less any string's text. */
unsigned fetch_size(const struct fetch *fetch);
unsigned fetch_element_count(const struct fetch *fetch);

/* Whether the fetch goes to the kernel. If not, it only keeps a value's place in the list. */
static inline bool fetch_is_real(const struct fetch *fetch)
{
	return fetch->base != FETCH_ABSENT &&
	       (fetch->part != PART_DATA || fetch->form < FORM_RESULT);
}

/* Whether the fetch makes the kernel copy a string of any length from the process. */
bool fetch_reads_string(const struct fetch *fetch);

static inline bool fetch_reads_file_offset(const struct fetch *fetch)
{
	return strview_has_prefix(fetch->spelling, "@+");
}

/* The fetch that this one holds: a length after "bytes:", or a factor. Zeroed if there is none. */
struct fetch fetch_inner(const struct fetch *fetch);

static inline bool fetch_is_syserr(const struct fetch *fetch)
{
	return fetch->base == FETCH_OTHER && !fetch->depth && strview_is(fetch->spelling, "syserr");
}

/* Whether the fetch is $retval itself, with a type of 64 bits. */
bool fetch_is_wide_result(const struct fetch *fetch);

/*
 * How many of the fetch's reads of memory can fail, one after another. A read of a stack slot that
 * we chose ourselves does not count. `stack_pointer` names that register, or is NULL.
 */
unsigned fetch_fallible_reads(const struct fetch *fetch, const char *stack_pointer);

/* A string that fills a page makes the kernel warn. Tells whether it would then panic. */
bool fetch_strings_can_panic(void);

#define FETCH_PANIC_CAUSE \
	"a string of about 4,095 bytes would panic this kernel, which has panic_on_warn set"

/* Both return the new item. The first copies a fetch; the second parses text, and borrows it. */
struct fetch *fetch_list_add(struct fetch_list *list, const struct fetch *fetch);
struct fetch *fetch_list_add_own(struct fetch_list *list, const char *text);
bool fetch_list_has_name(const struct fetch_list *list, const char *name);

/* The first typed fetch that needs a call's return, or NULL. */
const struct fetch *fetch_list_find_of_return(const struct fetch_list *list);

/* Whether any value, or a fetch that it holds, is a variable. */
bool fetch_list_names_variable(const struct fetch_list *list);

/* Whether the names and types are equal, as they must be for all locations of one event. */
bool fetch_lists_are_alike(const struct fetch_list *a, const struct fetch_list *b);

#endif
