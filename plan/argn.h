/* Works out which argN a spec asks for, and whether the ABI alone places them at all its points. */
#ifndef PLAN_ARGN_H
#define PLAN_ARGN_H

#include "plan/arguments.h"

struct argument_numbers {
	unsigned highest;                /* 0 if there is none */
	bool is_used[PASSING_MAX_WORDS]; /* from arg1 on */
};

/* Includes the numbers that a type implies, as arg1:str does arg2. */
void argn_collect(struct argument_numbers *numbers, const struct fetch_list *typed,
		  const struct argument_rules *rules);

/* Warns where an argN may be wrong. Tells whether DWARF has one off the ABI's place, or none. */
bool argn_review(const struct points *points, const struct argument_numbers *numbers, bool force);

#endif
