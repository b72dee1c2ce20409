/* What a function's name alone says about probing it. */
#ifndef PLAN_KNOWNNAMES_H
#define PLAN_KNOWNNAMES_H

#include <stdbool.h>

enum return_hazard {
	RETURN_UNKNOWN,
	RETURN_HARMLESS, /* whatever its code suggests */
	RETURN_NOT_CALLED,
	RETURN_USES_ADDRESS,
	RETURN_SWITCHES_STACK,
	RETURN_UNWINDS,
	RETURN_MANAGED,
	RETURN_GO,
};

/* Whether it is that of a part split off a function, such as f.cold. Go's names may look so too. */
bool name_is_fragment(const char *symbol);

/* The symbol may end in a version. */
enum return_hazard name_return_hazard(const char *symbol);

#endif
