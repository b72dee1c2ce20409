/* Points: what the user asked for. plan/plan.h tells how they become sites and events. */
#ifndef FIND_POINTS_H
#define FIND_POINTS_H

#include "find/insn_site.h"

enum point_kind {
	POINT_FUNCTION,
	POINT_PLACE,      /* an instruction inside a function */
	POINT_ADDRESS,    /* where no instruction is known to start */
	POINT_INSN_SITES, /* those alone: a marker, a line, or a function that is only inlined */
};

enum result_kind {
	RESULT_UNTYPED,    /* no DWARF tells, so it is the whole register */
	RESULT_NONE,       /* void */
	RESULT_UNREADABLE, /* a float, or a struct */
	RESULT_UNSIGNED,
	RESULT_SIGNED,
	RESULT_POINTER,
};

/* What a function returns. */
struct result_type {
	uint8_t kind; /* enum result_kind */
	uint8_t size; /* of an integer or a pointer: 1, 2, 4 or 8 bytes */
};

/* One function, by whichever of its names it was selected. It borrows from the set and target. */
struct point {
	const struct target *target;
	const struct function *label;      /* its best-known selected name, with its place */
	const struct function *first_name; /* the one that decides its turn in numbering */
	const char *hazard;           /* why `state` is not STATE_OK, or exits stand in for r: */
	struct function_cfg *fn_cfg;  /* from find/exits.h, if the plan needs it */
	struct insn_site *insn_sites; /* a list, by offset */
	struct call_site *call_sites; /* a list, in a run whose exits may miss its return */
	const struct fetch_list *on_entry;  /* where the sites have lists of their own */
	const struct fetch_list *on_return; /* the values that its return shows */
	uint32_t number;                    /* its index among the plan's */
	const struct probe_spec *spec;      /* that selected it */
	struct result_type result;          /* in a run that shows its retval */
	bool has_uretprobe; /* the kernel's; or else any return is seen at its exits */
	bool loops;         /* to its first instruction, as its body shows */
	uint8_t state;      /* enum function_state: STATE_OK if any name's is */
	uint8_t kind;       /* enum point_kind */
	uint8_t convention; /* enum convention */
};

/* Whether its probe sees the frame as a call leaves it. */
static inline bool point_is_entry(const struct point *point)
{
	return point->kind == POINT_FUNCTION && point->state != STATE_COLD;
}

/* Where its entry probe goes: in Go, past what may run again. */
uint64_t point_entry_address(const struct point *point);

/* Starts zeroed. */
struct points {
	struct point *items; /* for the owner to free */
	size_t count;
};

/*
 * A point for each offset, in order. Its safe names go before the others, unless all are forced.
 * Then one for each family of instruction sites that has no host, and for each instruction site
 * that is not safe.
 */
void points_add(struct points *points, const struct target *target, struct function_set *set,
		bool force);

/* The order of numbering: exact names first, then by file, name and offset. The targets are in one
 * array. */
void points_sort(struct points *points);

#endif
