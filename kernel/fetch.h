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

#include "support/word.h"
#include "tracefs.h"

/* Each takes two bytes or more, so a body that fits the kernel has fewer. A stack slot adds one. */
enum { FETCH_MAX_TYPED_DEPTH = 32, FETCH_MAX_DEPTH = FETCH_MAX_TYPED_DEPTH + 1 };

enum fetch_base {
	FETCH_OTHER,      /* such as @ADDRESS: only its spelling is known */
	FETCH_REGISTER,   /* %REGISTER */
	FETCH_STACK,      /* $stack, the stack pointer */
	FETCH_STACK_SLOT, /* $stackNUMBER */
	FETCH_RETVAL,     /* $retval */
	FETCH_COMM,       /* $comm */
	FETCH_IMMEDIATE,  /* \NUMBER */
	FETCH_ARGUMENT,   /* argNUMBER: the kernel needs to be told where that is */
};

struct dereference {
	int32_t offset;
	struct word spelling; /* if it was typed; such as -u0x10 */
};

struct fetch_type {
	struct word name; /* as after the colon; zeroed for the kernel's default */
	bool is_string, is_array;
};

struct fetch {
	char name[TRACEFS_MAX_ARGUMENT_NAME + 1];
	bool is_named; /* or else the kernel gives it that name, argN by its position */

	enum fetch_base base;
	struct word register_name;
	uint64_t number;
	struct word spelling; /* of the base, if it is as typed */

	struct dereference dereferences[FETCH_MAX_DEPTH]; /* innermost first */
	unsigned depth;
	struct fetch_type type;

	struct word typed; /* all of it, for messages */
	unsigned unclosed; /* mistakes, left to the kernel: parentheses too few, and text after them
			    */
	struct word trailer;
};

/* Starts zeroed. The owner frees `items`. */
struct fetch_list {
	struct fetch *items;
	size_t count;
};

/* The fetch borrows `text`, and has no name unless it was typed. Fails with the cause alone. */
const char *fetch_parse(struct fetch *fetch, struct word text);

/* Makes it start by reading memory at `offset` from its base. */
void fetch_dereference_base(struct fetch *fetch, int32_t offset);

/* Copies the fetch. */
void fetch_list_add(struct fetch_list *list, const struct fetch *fetch);
bool fetch_list_has_name(const struct fetch_list *list, const char *name);

/* Whether the names and types are equal, as they must be for all locations of one event. */
bool fetch_lists_are_alike(const struct fetch_list *a, const struct fetch_list *b);

#endif
