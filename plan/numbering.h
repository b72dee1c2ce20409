/* argN across a plan: which numbers are asked for, and whether the ABI alone places them. */
#ifndef PLAN_NUMBERING_H
#define PLAN_NUMBERING_H

#include "plan/arguments.h"

struct argument_numbers {
	unsigned highest;                /* 0 if there is none */
	bool is_used[PASSING_MAX_WORDS]; /* from arg1 on */
};

/* With those that a type implies, as arg1:str does arg2. */
void numbering_collect(struct argument_numbers *numbers, const struct fetch_list *typed,
		       const struct argument_rules *rules);

/* Warns where one may be wrong. Tells whether DWARF has one elsewhere than the ABI, or nowhere. */
bool numbering_review(const struct points *points, const struct argument_numbers *numbers,
		      bool force);

#endif
