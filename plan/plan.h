/*
 * What to probe, complete before anything is written, so that a dry run and a real one differ only
 * in their last step.
 *
 * The user, the processor and the kernel each count in their own unit, and none of these maps one
 * to one onto the next.
 *
 * A POINT is what the user asked for: a function, say, under all its aliases. It is one row of a
 * summary, and it gets all its probes or none.
 *
 * A SITE is one breakpoint that serves a point, and one line to the kernel. Its role says what a
 * hit means for the point; whether the kernel is told `p` or `r` is a separate matter. A point may
 * have any number of sites in each role.
 *
 * An EVENT is what the kernel names, enables and filters. It holds any number of sites, which may
 * differ in file, offset and in where a fetch reads, but not in `p` or `r`, nor in the names and
 * types of their fetches. Added probes get an event for each point and role, so that other tools
 * can pick them by name. -t and -c put all sites that can share an event into one, since each event
 * is dear to add and dearer to disable, and tell the points apart by a number in the record.
 *
 * An event is identified by its set of locations, never by its name: the kernel merges any line
 * into the event that has its name. So a rerun takes an installed event for its own only if the
 * two sets are equal, and -C removes an event only if its whole set was selected.
 */
#ifndef PLAN_PLAN_H
#define PLAN_PLAN_H

#include "find/points.h"
#include "kernel/line.h"
#include "plan/arguments.h"

enum site_role { ROLE_ENTER, ROLE_LEAVE, ROLE_COUNT };

struct site {
	const struct point *point;
	struct location location;
	const struct fetch_list *fetches;
	uint8_t role;   /* enum site_role */
	bool is_return; /* the kernel's return probe, which fires when the call returns */
};

struct event {
	const struct site *sites; /* a run of the plan's, all in one role */
	uint32_t site_count;
	bool is_installed;
	const char *name; /* NULL until it is chosen */
};

struct plan {
	struct points points; /* those that get probes, in the order of numbering */
	struct site *sites;   /* by point and then role, until events.h regroups them */
	size_t site_count;
	size_t forced_count;  /* of the sites that are there only because of -f */
	struct event *events; /* from events.h */
	size_t event_count;

	/* What the above point to. */
	char *path; /* as the kernel is given it: the target's, or a descriptor for it */
	struct placed_arguments arguments[CONVENTION_COUNT];
	struct string_pool event_names;
};

struct plan_request {
	bool wants_entry, wants_return;
	bool force;
	char *const *fetch_arguments;
	size_t fetch_count;
};

/* Makes the points and sites, and reports what it skips or forces. Free the plan either way. */
const char *plan_make(struct plan *plan, const struct target *target, struct function_set *set,
		      const struct plan_request *request);
void plan_free(struct plan *plan);

/* The site as a location of that event. `group` is NULL for the default. */
struct probe site_probe(const struct site *site, const char *group, const char *event);

#endif
