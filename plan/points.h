/* A point is one thing that the user selected. plan.h tells how it becomes sites and events. */
#ifndef PLAN_POINTS_H
#define PLAN_POINTS_H

#include "find/callsites.h"
#include "find/exits.h"
#include "plan/files.h"
#include "plan/query.h"

enum point_kind {
	POINT_FUNCTION,
	POINT_PLACE,      /* an instruction inside a function */
	POINT_ADDRESS,    /* where no instruction is known to start */
	POINT_INSN_SITES, /* a marker, a line, or a function that is only inlined */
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

/* An instruction site as a member of its point's list. */
struct point_insn_site {
	const struct insn_site *insn_site;
	const struct fetch_list *fetches;
	struct point_insn_site *next;
};

/* One function, by whichever of its names it was selected. It borrows from its file. */
struct point {
	const struct probe_spec *spec; /* that selected it */
	uint32_t number;               /* its index among the plan's */
	struct plan_file *file;
	const struct target *target;       /* that file's */
	const struct function *label;      /* its best-known selected name, with its place */
	const struct function *first_name; /* the one that decides its turn in numbering */
	const char *hazard; /* why `state` is not STATE_OK, or why exits replace a uretprobe */
	struct function_cfg *fn_cfg; /* if the plan needs its exits or its loops; else NULL */
	struct point_insn_site *insn_sites; /* by offset */
	struct call_site *call_sites; /* in a run whose exits may miss its return; else NULL */
	size_t call_site_count;
	const struct fetch_list *on_entry;  /* not used by POINT_INSN_SITES */
	const struct fetch_list *on_return; /* the values that its return shows */
	const struct point *twin;           /* the next point of the same function; see twins.h */
	bool is_later_twin;                 /* so it has no entry site of its own */
	struct result_type result;          /* in a run that shows its retval */
	bool has_uretprobe;                 /* or else any return is seen at its exits */
	bool loops;                         /* back to its first instruction */
	uint8_t state;                      /* enum function_state: STATE_OK if any name's is */
	uint8_t kind;                       /* enum point_kind */
	uint8_t convention;                 /* enum convention */
};

/* Whether the point's probe sees the registers and the stack as a call leaves them. */
static inline bool point_is_entry(const struct point *point)
{
	return point->kind == POINT_FUNCTION && point->state != STATE_COLD;
}

/* Whether it is Go's, and a register there tells which goroutine runs it. */
static inline bool point_knows_goroutine(const struct point *point)
{
	return point->convention == CONVENTION_GO_REGISTERS &&
	       *abi_of(&point->target->elf)->goroutine;
}

/* Whether the point's return is wanted, and a call may leave by a way that takes no probe. */
static inline bool point_may_return_unseen(const struct point *point)
{
	return point->fn_cfg && point->fn_cfg->unprobed_exit && !point->has_uretprobe &&
	       point->spec->exit;
}

/* Returns the address of the point's entry probe. In Go, that lies past what may run again. */
uint64_t point_entry_address(const struct point *point);

struct points {
	struct point *items;
	size_t count;
	struct point_insn_site *insn_sites; /* the members of all their lists */
};

/*
 * Makes a point for each offset of each file, in order. A point's safe names go before its others,
 * unless `force` is set. After a file's functions comes a point for each marker, line or inlined
 * function that has no host, and one for each instruction site that is not safe.
 */
void points_make(struct points *points, struct plan_file *files, size_t file_count, bool force);
void points_free(struct points *points);

/* Returns a view of the points that one spec has selected. They are always neighbours. */
struct points points_of_spec(const struct points *points, const struct probe_spec *spec);

/* Puts each spec's points in the order of numbering: exact names, then by file, name and offset. */
void points_sort(struct points *points);

#endif
