/* What sites.c, tailcall.c and load_address.c share while they make a plan's sites. */
#ifndef PLAN_SITE_BUILDER_H
#define PLAN_SITE_BUILDER_H

#include "plan/plan.h"

struct site_builder {
	struct plan *plan;
	const struct plan_request *request;
	size_t longest_fetches;
	bool has_stack_result;

	/* For tailcall.c. */
	struct cfg_needs *cfg_needs; /* by the index of a function_cfg */
	struct needed_cfg *needs;
	size_t need_count;
	const struct point *go_point; /* of the file at hand: any whose exits are probed */
};

/* Comes first. Fails if no path leaves room for the fetches. */
const char *site_builder_measure_fetches(struct site_builder *builder);

/* The site lasts until the next is added. `fn_cfg` is NULL if it is not known. */
struct site *site_builder_add(const struct site_builder *builder, const struct point *point,
			      enum site_role role, struct function_cfg *fn_cfg, uint64_t offset);

/* The same in any file. */
struct site *site_builder_add_in(const struct site_builder *builder, const struct point *point,
				 enum site_role role, const struct target *target, uint64_t offset);

enum list_kind {
	LIST_EXIT,
	LIST_TAIL,
	LIST_TAIL_CALL,
	LIST_STACK_COPY,
	LIST_LOAD_ADDRESS,
	LIST_BOUND
};

/* Sites share their lists, which are large. One that is empty is yet to be filled. */
struct fetch_list *site_builder_shared_list(const struct site_builder *builder, enum list_kind kind,
					    uint64_t variant);

/* The user's fetches for a return, as an exit of this body reads them. */
const struct fetch_list *site_builder_fetches_at_return(struct site_builder *builder,
							const struct function_cfg *fn_cfg);

/* The same for the instruction that a call returns to. */
const struct fetch_list *site_builder_fetches_after_call(struct site_builder *builder,
							 const struct target *target);

#endif
