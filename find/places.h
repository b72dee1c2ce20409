/* Selects places inside functions, which are given by a number and not by a name. */
#ifndef FIND_PLACES_H
#define FIND_PLACES_H

#include "find/cfg.h"
#include "find/functions.h"

enum place_form { PLACE_BY_ADDRESS, PLACE_BY_FILE_OFFSET, PLACE_BY_DISTANCE };

struct place {
	uint64_t address;
	enum place_form form;
	const struct function *function; /* that a distance counts from */
	bool is_forced;
};

/*
 * Adds the place to an empty set if an instruction surely starts there, or if it is forced; as a
 * function if the unwind table starts one there. Fails for one that is surely inside an
 * instruction, unless it is a forced address or file offset.
 */
const char *places_add(struct function_set *set, const struct target *target,
		       const struct place *place);

/*
 * `map` and `cfg` are a cache for many addresses, best in order. They start zeroed, and the caller
 * closes them.
 */
bool places_is_inside_instruction(struct code_map *map, struct cfg *cfg,
				  const struct target *target, uint64_t address);

/* Notes for each label in the set whether it starts a function, lies in one, or may be data. */
void places_judge_labels(struct function_set *set, const struct target *target);

#endif
