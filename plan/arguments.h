/* Fetch arguments: from what users type to fetches that the kernel takes. */
#ifndef PLAN_ARGUMENTS_H
#define PLAN_ARGUMENTS_H

#include "arch/arch.h"
#include "kernel/fetch.h"

#define UNKNOWN_CONVENTION "the function's calling convention is not known; name a register instead"

/* Each operand holds any number of arguments, between spaces. Free the list's items either way. */
const char *arguments_parse(struct fetch_list *typed, char *const *operands, size_t count);

struct argument_rules {
	bool wants_entry, wants_return;
	const struct elf *elf;
	enum convention convention;
};

/* Starts zeroed. */
struct placed_arguments {
	struct fetch_list on_entry, on_return;
	bool follows_narrow_stack_slot; /* which a 64-bit kernel reads as 8 bytes */
};

/* Gives each its probe, its name and its place in one convention. Free the result either way. */
const char *arguments_place(struct placed_arguments *placed, const struct fetch_list *typed,
			    const struct argument_rules *rules);
void arguments_free(struct placed_arguments *placed);

#endif
