/*
 * Instruction sites: the instructions at which a marker, an inlined copy or a source line is
 * passed. They have no symbol and no return, and each keeps its values in places of its own.
 */
#ifndef FIND_INSN_SITE_H
#define FIND_INSN_SITE_H

#include "dwarf/dwarf.h"
#include "find/functions.h"
#include "kernel/fetch.h"

enum insn_site_kind { INSN_SITE_USDT, INSN_SITE_INLINED, INSN_SITE_LINE };

struct insn_site {
	struct function function; /* with the name of its marker, function or line */
	uint8_t kind;             /* enum insn_site_kind */
	const char *doubt;        /* why it may miss hits, or NULL; a literal */

	/* Those with an equal family are one point, which is that of `host` if they have one. */
	const char *family;
	const struct function *host;

	uint64_t semaphore;      /* a marker's, as a file offset; or 0 */
	const char *operands;    /* a marker's */
	struct dwarf_site scope; /* of a marker, only the address */

	/* A plan fills these in. */
	struct insn_site *next; /* of the same point */
	const struct fetch_list *fetches;
};

/* The set's one copy of this text, to compare as a pointer. Its value is 0 until it is given one.
 */
struct name_slot *insn_sites_intern(struct function_set *set, const char *text);

/* Adds a zeroed one with that name, or gives NULL if the address is not in executable code. */
struct insn_site *insn_sites_add(struct function_set *set, const struct target *target,
				 uint64_t address, const char *name);

/* Sorts them by offset, and gives a state to those that cannot take a probe. */
void insn_sites_finish(struct function_set *set, const struct target *target);

bool insn_sites_have(const struct function_set *set, uint64_t offset);

/* Frees them, with all that was read for them or for named values. */
void insn_sites_free(struct function_set *set);

#endif
