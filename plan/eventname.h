/* Spells the names of events. Each is a C identifier of at most TRACEFS_MAX_NAME bytes. */
#ifndef PLAN_EVENTNAME_H
#define PLAN_EVENTNAME_H

#include "find/functions.h"
#include "tracefs.h"

#define RETURN_SUFFIX "__return"
#define TAIL_SUFFIX "__tail"

/* What comes before a name's number. A stem that was too long has lost its middle. */
struct stem {
	char text[TRACEFS_MAX_NAME + 1];
	bool numbers_first; /* STEM_1, STEM_2; or else STEM, STEM_2 */
};

void stem_of_pattern(struct stem *stem, const char *pattern);
void stem_of_function(struct stem *stem, const struct function *function);

/* With `leaves_room`, either suffix can be added to the name. Returns its end. */
char *event_name_spell(char name[static TRACEFS_MAX_NAME + 1], const struct stem *stem,
		       uint32_t number, bool leaves_room);

/* The number that a name ends in, before any suffix; 0 if none. */
uint32_t event_name_number(const char *name);

/* Returns NULL, or why the kernel or tracefs cannot take this group's name. */
const char *event_group_check(const char *group);

#endif
