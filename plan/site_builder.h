/* Adds sites to a plan, with paths and fetches, for sites.c, tailcall.c and load_address.c. */
#ifndef PLAN_SITE_BUILDER_H
#define PLAN_SITE_BUILDER_H

#include "plan/plan.h"

enum list_kind { LIST_EXIT, LIST_TAIL, LIST_TAIL_CALL, LIST_STACK_COPY, LIST_JOINED, LIST_KINDS };

struct site_builder {
	struct plan *plan;
	size_t longest_fetches;                /* the bytes of a line that a path must leave free */
	const struct point *with_stack_result; /* any point whose retval is read from Go's stack */
	struct number_table lists[LIST_KINDS];
};

/* Fails if no path leaves room for the plan's fetches. Close the builder either way. */
const char *site_builder_open(struct site_builder *builder, struct plan *plan);
void site_builder_close(struct site_builder *builder);

/* Adds a site, which may move when the next is added. `fn_cfg` is NULL if it is not known. */
struct site *site_builder_add(struct site_builder *builder, const struct point *point,
			      enum site_role role, struct function_cfg *fn_cfg, uint64_t offset);

/* Adds a site in any file, and not only the point's. */
struct site *site_builder_add_in(struct site_builder *builder, const struct point *point,
				 enum site_role role, const struct target *target, uint64_t offset);

/*
 * Sites share their lists, which are large. Returns the list of that kind and variant that is made
 * from `source`, which may be NULL. A list that is empty is yet to be filled.
 */
struct fetch_list *site_builder_shared_list(struct site_builder *builder, enum list_kind kind,
					    const struct fetch_list *source, uint64_t variant);

/* Adds a site at a return instruction, which reads `on_return` as a uretprobe would. */
struct site *site_builder_add_return(struct site_builder *builder, const struct point *point,
				     struct function_cfg *chunk, uint64_t offset,
				     const struct fetch_list *on_return);

/* Returns the fetches of `on_return` as the instruction that a call returns to reads them. */
const struct fetch_list *site_builder_fetches_after_call(struct site_builder *builder,
							 const struct target *target,
							 const struct fetch_list *on_return);

#endif
