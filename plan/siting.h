/* What sites.c, following.c and landmarks.c share while they make a plan's sites. */
#ifndef PLAN_SITING_H
#define PLAN_SITING_H

#include "plan/plan.h"

struct siting {
	struct plan *plan;
	const struct plan_request *request;
	size_t longest_fetches;
	bool has_stack_result;

	/* For following.c. */
	struct needed_body *needs;
	size_t need_count;
	const struct point *go_point; /* of the file at hand: any whose exits are probed */
};

/* Comes first. Fails if no path leaves room for the fetches. */
const char *siting_measure_fetches(struct siting *siting);

/* The site lasts until the next is added. `body` is NULL if it is not known. */
struct site *siting_add(const struct siting *siting, const struct point *point, enum site_role role,
			struct body *body, uint64_t offset);

/* The same in any file. */
struct site *siting_add_in(const struct siting *siting, const struct point *point,
			   enum site_role role, const struct target *target, uint64_t offset);

enum list_kind { LIST_EXIT, LIST_TAIL, LIST_PASS, LIST_MOVE, LIST_MARK, LIST_BOUND };

/* Sites share their lists, which are large. One that is empty is yet to be filled. */
struct fetch_list *siting_shared_list(const struct siting *siting, enum list_kind kind,
				      uint64_t variant);

/* The user's fetches for a return, as an exit of this body reads them. */
const struct fetch_list *siting_fetches_at_return(struct siting *siting, const struct body *body);

/* The same for the instruction that a call returns to. */
const struct fetch_list *siting_fetches_after_call(struct siting *siting,
						   const struct target *target);

#endif
