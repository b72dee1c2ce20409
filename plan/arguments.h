/* Turns the fetch arguments that users type into fetches that the kernel takes. */
#ifndef PLAN_ARGUMENTS_H
#define PLAN_ARGUMENTS_H

#include "arch/arch.h"
#include "kernel/fetch.h"
#include "plan/values.h"
#include "plan/variables.h"

#define SYSERR_NEEDS_RETURN "is known when a call returns, so it needs -r or -b"
#define UNKNOWN_CONVENTION "the function's calling convention is not known; name a register instead"

/* Each operand holds any number of arguments, between spaces. Free the list's items either way. */
const char *arguments_parse(struct fetch_list *typed, char *const *operands, size_t count);

struct argument_rules {
	bool wants_entry, wants_return;
	bool wants_result; /* retval is implied, if nothing else is asked of the return */
	bool is_run;       /* so the types of argtypes.h are known */
	bool has_other_conventions;
	const struct elf *elf;
	enum convention convention;
	enum probe_side side;
	const struct dwarf_scope *scope; /* if they are placed for one site; else NULL */
	struct plan_values *values;      /* that number the fetches of a run; else NULL */
};

/* A zeroed struct is empty. */
struct placed_arguments {
	struct fetch_list on_entry, on_return;
	bool follows_narrow_stack_slot; /* which a 64-bit kernel reads as 8 bytes */
};

/*
 * Puts each argument on the entry or the return, names it, and places it by one convention. Free
 * the result either way.
 */
const char *arguments_place(struct placed_arguments *placed, const struct fetch_list *typed,
			    const struct argument_rules *rules);

/* The same for one more argument. Fails with the cause alone, and then adds nothing. */
const char *arguments_place_one(struct placed_arguments *placed, const struct fetch *typed,
				const struct argument_rules *rules);

/* Adds a placeholder for a typed argument that cannot be read at this site. */
void arguments_add_absent(struct fetch_list *list, const struct fetch *typed,
			  const struct argument_rules *rules);

void arguments_free(struct placed_arguments *placed);

/* What differs between a return instruction and a uretprobe, which fires after it. */
struct exit_rules {
	const struct abi *abi;
	const char *base;       /* of the result, as %REGISTER; the fetches borrow it */
	uint32_t result_offset; /* from `base`, if the result is on the stack; else 0 */
	unsigned unpopped;      /* bytes of the stack that the return has yet to take */
};

/* Adds a return probe's fetches as an exit needs them. Tells if one reads a result on the stack. */
bool arguments_at_exit(struct fetch_list *list, const struct fetch_list *on_return,
		       const struct exit_rules *rules);

#endif
