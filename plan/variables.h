/* Values whose place depends on the site: DWARF's variables and words, and a marker's arguments. */
#ifndef PLAN_VARIABLES_H
#define PLAN_VARIABLES_H

#include "find/words.h"
#include "kernel/fetch.h"

/* The instruction at which they are read. */
struct vantage {
	struct function_set *set;
	const struct target *target;
	const struct station *station; /* NULL at a function's entry or a place */
	struct dwarf_site scope;       /* its address is that of the probe, even with no DWARF */
	const char *blindness;         /* why no variable is known there, or NULL */
	bool is_watched, wants_entry;
	struct words words; /* as far as argN asks for them; none at a marker */
};

/* Of an argN that is in range, anywhere but at a marker. */
const struct word_place *variables_word(const struct vantage *vantage, const struct fetch *fetch);

/* Whether the vantage decides its place. */
bool variables_own(const struct vantage *vantage, const struct fetch *fetch);

/* Both fail with the cause alone, and errno as for dwarf_value(). */

/* Gives a typed fetch its value's name and type, where it has none. */
const char *variables_adopt(const struct vantage *vantage, struct fetch *fetch);

/* Replaces the base of such a fetch, or of a part of one, by what the kernel reads. */
const char *variables_place(const struct vantage *vantage, struct fetch *fetch);

#endif
