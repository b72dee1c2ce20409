/* Fetch arguments: from what users type to what the kernel takes. */
#ifndef PLAN_FETCH_H
#define PLAN_FETCH_H

#include "arch/arch.h"
#include "tracefs.h"

struct fetch_request {
	char *const *operands; /* each holds any number of arguments, between spaces */
	size_t count;
	bool wants_entry, wants_return;
	const struct elf *elf;
	enum convention convention;
};

/* Each argument comes after a space. */
struct fetch_lists {
	char entry[TRACEFS_MAX_LINE + 1];
	char at_return[TRACEFS_MAX_LINE + 1];
	bool follows_narrow_stack_slot; /* which a 64-bit kernel reads as 8 bytes */
};

/* Returns NULL or a whole message. */
const char *fetch_translate(struct fetch_lists *lists, const struct fetch_request *request);

/* Whether two lists are equal once the kernel has given the unnamed arguments their names. */
bool fetch_lists_equal(const char *a, const char *b);

#endif
