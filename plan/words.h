/*
 * Finds by DWARF where argN is at one site. A function's types say which words it has, and where
 * its calling convention puts them. The locations of its parameters say whether it keeps to that,
 * and are all that there is to go by in a clone, at an inlined copy and past the entry.
 */
#ifndef PLAN_WORDS_H
#define PLAN_WORDS_H

#include "plan/points.h"

struct word_place {
	const char *lack;         /* why it cannot be had, or NULL; a literal */
	const char *doubt;        /* why it may be wrong all the same, or NULL; a literal */
	unsigned plain_number;    /* if not 0, the ABI has the argument of this number there */
	struct dwarf_place place; /* or else here */
	uint8_t size;
	struct dwarf_passed_word passed; /* its origin is 0 unless the convention is sure of it */
};

struct words {
	bool is_described; /* by DWARF; or else argN is where the ABI has it */
	struct word_place items[PASSING_MAX_WORDS]; /* from arg1 on */
};

/* Places the first `count` words at an instruction site of the point, or with NULL at its entry. */
void words_place(struct words *words, unsigned count, const struct point *point,
		 const struct insn_site *insn_site);

/* The words of the point's parameters that its convention is sure of, at its entry. */
void words_passed(struct dwarf_passed *passed, const struct point *point);

#endif
