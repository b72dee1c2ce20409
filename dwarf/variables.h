/* The variables that a site sees. */
#ifndef DWARF_VARIABLES_H
#define DWARF_VARIABLES_H

#include "dwarf/functions.h"

enum { SEES_PARAMETERS = 1, SEES_LOCALS };

struct scope_search {
	struct dwarf *dwarf;
	const struct dwarf_site *site;
	void (*visit)(const char *name, void *context);
	void *context;
	unsigned kinds; /* SEES_PARAMETERS, SEES_LOCALS or both */

	/* If `name` is set, the search leaves the innermost such variable's position and depth. */
	unsigned depth;
	struct strview name;
	uint64_t position;
	bool is_escaped; /* see variable_find() */
};

/* Visits what a scope declares, starting with the site's at depth 0. Hidden names come too. */
void scope_search_run(struct scope_search *search, uint64_t position, unsigned depth);

/*
 * Replaces the entry of the site's scope with a variable's and all it inherits; or refuses. True if
 * Go has moved the variable to the heap: the entry is then that of a pointer to it.
 */
bool variable_find(struct dwarf *dwarf, const struct dwarf_site *site, struct strview name,
		   struct debug_entry *entry);

/* For a message: adds a name to a `char *` that starts as NULL, while that is short. */
void known_add(const char *name, void *known);

/* Frees the list of known_add(). With a `kind` such as "member", refuses: none has that name. */
void known_close(struct dwarf *dwarf, char *known, const char *kind, struct strview name);

#endif
