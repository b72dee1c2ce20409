/* The values of a call, by the names that -w, -k and -H know them by. */
#ifndef RUN_VALUES_H
#define RUN_VALUES_H

#include "run/sink.h"

struct named_value {
	char name[TRACEFS_MAX_ARGUMENT_NAME + 1];
	size_t name_length;
	const struct fetch *fetch; /* NULL if the user did not type it */
	uint8_t form;              /* enum value_form */
	uint8_t word_size;         /* of the process */
	uint8_t count;             /* of its elements */
	enum probe_side side;

	/* The next in the ring of those with its name. A name means whichever a call has. */
	struct named_value *namesake;
	bool is_scattered; /* over several probes or namesakes, so a call must be asked for it */
	bool is_late;      /* some value of its ring is known only when a call or a span ends */
	bool is_key;       /* of spans */

	bool is_on_return;
	bool varies;      /* so that some entries may lack it, or have it in another type */
	bool is_computed; /* see struct plan_value */
	bool is_used, is_in_kernels_filter;

	/* These are for a bare retval. */
	bool has_functions_type; /* DWARF gives it a type, for some point at least */
	const char *upper_half;  /* the register for that, where a result may take two; or NULL */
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

/* Whether both are text, or numbers of one kind and count; so they can be one key or column. */
bool values_are_alike(const struct named_value *a, const struct named_value *b);

/* Makes all values of that name the spans' key, which is known from a span's beginning on. */
void values_mark_key(struct named_value *value);

/* Fails if a value that is used by now has a namesake that is not alike, or cannot be known. */
const char *values_check_used(const struct values *values, const struct query *query);

/* Fails if the value is a time that the query does not take. `option` has named it. */
const char *value_check_time(const struct named_value *value, const struct query *query,
			     const char *option);

/* One of those that every call has, even if the user has given that name to another. */
struct named_value *values_builtin(const struct values *values, const char *name);

/* The value that this fetch serves, or NULL if it is none of the user's. */
const struct named_value *values_of_fetch(const struct values *values, const struct fetch *fetch);

/* The first value of that form that is used, or NULL. */
const struct named_value *values_using(const struct values *values, enum value_form form);

/* The fetch for that part of the value in a site's list, or NULL. */
const struct fetch *value_fetch_in(const struct named_value *value, const struct fetch_list *list,
				   enum value_part part);

/* The names, between spaces, for the caller to free. */
char *values_names(const struct values *values);

/*
 * The kernel's type of a value that is a plain number of one type at all its sites; else empty.
 * Tells whether reading it may fail at any.
 */
struct strview values_number_type(const struct named_value *value, const struct plan *plan,
				  bool *may_fault);

/* Whether some function's value is never negative, only because of the type that it was given. */
bool values_is_unsigned(const struct named_value *value, const struct plan *plan);

/* Whether the user did not ask for it, and this point has none: the result of a void function. */
bool value_is_void(const struct named_value *value, const struct point *point);

/* Marks it and its namesakes to be fetched. Returns the enum sink_need for reading it. */
unsigned value_use(struct named_value *value);

bool value_is_text(const struct named_value *value);
bool value_is_number(const struct named_value *value);

static inline struct strview value_name(const struct named_value *value)
{
	return (struct strview){ value->name, value->name_length };
}

/* Whether it is one field of a record, which may be an array. */
static inline bool value_is_field(const struct named_value *value)
{
	return value->form == FORM_KERNELS || value->form == FORM_FLOAT;
}

/* Whether it is bytes in memory, with a length beside them. */
static inline bool value_is_bytes(const struct named_value *value)
{
	return value->form == FORM_BYTES || value->form == FORM_LLVM_STRING ||
	       value->form == FORM_SOCKADDR || value->form == FORM_RESULT;
}

static inline bool value_is_frames(const struct named_value *value)
{
	return value->form == FORM_CALLER || value->form == FORM_STACK;
}

/* Whether every call of a main probe has it, even if only one probe asks for it. */
static inline bool value_is_common(const struct named_value *value)
{
	return !value->fetch ||
	       (value->side == SIDE_MAIN && (value_is_frames(value) || value->form == FORM_SYSERR));
}

static inline bool value_is_time(const struct named_value *value)
{
	return value->form >= FORM_TIME;
}

static inline bool value_is_wait(const struct named_value *value)
{
	return value->form >= FORM_CPU_TIME;
}

#endif
