/* The variables that a site sees. */
#ifndef DWARF_VARIABLES_H
#define DWARF_VARIABLES_H

#include "dwarf/functions.h"

/* Reads the entry of the one with that name, with all it inherits; or refuses. */
void variable_find(struct dwarf *dwarf, const struct dwarf_site *site, struct word name,
		   struct debug_entry *variable);

/* For a message: adds a name to a list that starts as NULL, while that is short. */
void known_add(char **known, const char *name);

/* Says that no thing of that kind has the name, and frees the list. */
void known_refuse(struct dwarf *dwarf, char *known, int error, const char *kind, struct word name);

#endif
