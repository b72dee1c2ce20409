/* Places the values that depend on the site: DWARF's variables and words, and USDT arguments. */
#ifndef PLAN_VARIABLES_H
#define PLAN_VARIABLES_H

#include "kernel/fetch.h"
#include "plan/plan.h"
#include "plan/words.h"

#define NOT_AT_RETURN \
	"a return probe cannot read an argument, since its register no longer holds it; use -b"

enum { MAX_ARGUMENT_NUMBER = 128 };

/* The instruction at which such values are read. */
struct dwarf_scope {
	const struct point *point;
	struct plan_file *file;
	const struct target *target;
	const struct insn_site *insn_site; /* NULL at a function's entry or a place */
	struct dwarf_site site;      /* its address is that of the probe, even with no DWARF */
	const char *no_scope_reason; /* why no variable is known there, or NULL */
	struct plan *plan;           /* keeps the formulas */
	bool is_run, wants_entry;
	struct words words; /* as far as argN asks for them; none at a marker */
};

/* Returns the place of an argN that is in range, anywhere but at a marker. */
const struct word_place *variables_word(const struct dwarf_scope *scope, const struct fetch *fetch);

/* Whether the scope decides where this fetch reads. `scope` may be NULL. */
bool variables_own(const struct dwarf_scope *scope, const struct fetch *fetch);

/* If the first of a value's `parts` is computed from several inputs, adds a part for each other. */
void variables_add_inputs(const struct dwarf_scope *scope, struct fetch parts[static PART_COUNT]);

/* The next two functions fail with the cause alone, and set errno as dwarf_value() does. */

/* Gives a typed fetch its value's name and type, where it has none. */
const char *variables_adopt(const struct dwarf_scope *scope, struct fetch *fetch);

/* Replaces the base of such a fetch, or of one part of its value, by what the kernel reads. */
const char *variables_place(const struct dwarf_scope *scope, struct fetch *fetch);

#endif
