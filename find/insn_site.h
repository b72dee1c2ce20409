/* Adds instruction sites to a function set, and checks them against the code. */
#ifndef FIND_INSN_SITE_H
#define FIND_INSN_SITE_H

#include "find/functions.h"

/* Adds a site with that name, or returns NULL if the address is not in executable code. */
struct insn_site *insn_sites_add(struct function_set *set, const struct target *target,
				 uint64_t address, const char *name);

/* Sorts the sites by offset, and gives a state to those that cannot take a probe. */
void insn_sites_finish(struct function_set *set, const struct target *target);

bool insn_sites_have(const struct function_set *set, uint64_t offset);

#endif
