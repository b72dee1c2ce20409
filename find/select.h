/* Works out what the REGEXP operand selects in one file, as a pattern or as a place. */
#ifndef FIND_SELECT_H
#define FIND_SELECT_H

#include "find/functions.h"
#include "names.h"

/*
 * A NULL pattern text selects all. With `any_address`, 0xADDR need not start a known instruction.
 * Both return NULL or a whole message; free the set either way.
 */
const char *select_functions(struct function_set *set, const struct target *target,
			     const struct pattern *pattern, bool any_address);
const char *select_by_name(struct function_set *set, const struct target *target,
			   const struct pattern *pattern);

/* Moves a sharded set on to its next shard; see functions.h. */
const char *select_next_shard(struct function_set *set, const struct target *target,
			      const struct pattern *pattern);

enum number_form { NUMBER_NONE, NUMBER_BARE /* hex */, NUMBER_ADDRESS, NUMBER_OFFSET };

enum number_form select_parse_number(const char *text, uint64_t *number);

/*
 * If the pattern is an address that, read as a file offset, starts another function, returns "NAME,
 * which @0xOFFSET selects" for the caller to free. Otherwise returns NULL.
 */
char *select_number_as_offset(const struct target *target, const struct pattern *pattern);

#endif
