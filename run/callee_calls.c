#include "run/callee_calls.h"

#include <stdlib.h>

#include "plan/callee_sites.h"

void callee_calls_init(struct callee_calls *callees, struct trees *trees, struct frames *frames)
{
	static const struct probe_spec timed = { .entry = true, .exit = true };
	static const struct fetch_list none;
	const struct plan *plan = frames->run->plan;

	*callees = (struct callee_calls){
		.plan = plan,
		.trees = trees,
		.names.frames = frames,
		.point = { .spec = &timed, .on_entry = &none, .on_return = &none },
		.has_run = xcalloc(plan->callees.count, sizeof(bool)),
	};
}

void callee_calls_free(struct callee_calls *callees)
{
	callee_names_free(&callees->names);
	free(callees->has_run);
}

static void give_code(struct callee_calls *callees, struct call *call,
		      const struct tree_caller *code, unsigned levels)
{
	call->branch.levels = levels;
	call->branch.code = levels ? code : NULL;
	if (call->branch.code)
		callees->has_run[code->index] = true;
}

void callee_calls_begin_root(struct callee_calls *callees, struct call *call)
{
	const struct point *point = call->point;

	give_code(callees, call,
		  callees_find(&callees->plan->callees, point->target, point->label->address),
		  callees->plan->query->callee_depth);
}

static const struct outgoing_call *call_that_arrived(const struct plan *plan, const struct hit *hit)
{
	const struct target *target = hit->site->target;
	uint64_t address = 0;

	elf_code_address(&target->elf, hit->site->location.offset, &address);
	return number_table_get(&plan->callees.by_return_address,
				hit_own_number(hit, CALLEE_OPERAND, 0) - hit_address(hit) + address,
				(uintptr_t)target);
}

/* The stack pointer at the caller's entry, in the terms of `place`; or 0 if it is not known. */
static uint64_t frame_of(const struct outgoing_call *outgoing, const struct nest *place,
			 const struct hit *hit)
{
	const struct target *target = hit->site->target;

	if (!outgoing->frame_register)
		return 0;

	/* An arrival has the frame pointer at hand, and its call has moved the stack pointer. */
	uint64_t base = hit->site->is_arrival && !strcmp(outgoing->frame_register,
							 abi_of(&target->elf)->stack_pointer)
				? hit->stack_pointer + target->arch->least_popped
				: hit_own_number(hit, CALLEE_FRAME, 0);

	return place->stack_pointer - hit->stack_pointer + base + (uint64_t)outgoing->frame_offset;
}

/* A function may jump back to where its calls arrive. */
static bool is_made(const struct outgoing_call *outgoing, const struct nest *place,
		    const struct hit *hit)
{
	if (hit->site->is_arrival)
		return !trees_find_callee(place, outgoing, 0);
	return !outgoing->is_conditional ||
	       hit->site->target->arch->decoder->is_taken(outgoing->condition.test,
							  hit_own_number(hit, CALLEE_OPERAND, 0));
}

struct call *callee_calls_begin(struct callee_calls *callees, struct call_pool *pool,
				struct nest place, const struct hit *hit)
{
	const struct site *site = hit->site;
	const struct outgoing_call *outgoing =
		site->is_arrival ? call_that_arrived(callees->plan, hit) : site->outgoing;

	if (!outgoing || !is_made(outgoing, &place, hit))
		return NULL;

	uint64_t frame = frame_of(outgoing, &place, hit);

	if (!outgoing->is_tail && !site->is_arrival)
		place.stack_pointer -= site->target->arch->least_popped;

	struct call *parent =
		trees_find_caller(callees->trees, &place, frame, outgoing, site->target, hit);

	if (!parent)
		return NULL;

	const struct destination *to = callee_names_find(&callees->names, outgoing, hit);
	const struct tree_caller *code =
		callees_find(&callees->plan->callees, to->file, to->address);
	/* A jump through a pointer may be a switch, or a loop. */
	bool stays = outgoing->is_tail && to->file == site->target &&
		     outgoing_has_code(&parent->branch.code->calls, to->address);

	if (!to->name || stays || (code && code->is_matched))
		return NULL;

	struct call *call = call_pool_take(pool, hit, &callees->point);

	call->outgoing = outgoing;
	call->label = &to->name->label;
	call->nest = place;
	call->branch.leaf = !code && (outgoing->is_pointer || outgoing->import) ? to->name : NULL;
	give_code(callees, call, code, parent->branch.levels - 1);
	trees_set_parent(call, parent);
	return call;
}

void callee_calls_return(struct callee_calls *callees, struct nest place, const struct hit *hit)
{
	const struct arch *arch = hit->site->target->arch;

	place.stack_pointer -= arch->least_popped;

	struct call *call = trees_find_callee(&place, hit->site->outgoing,
					      arch->most_popped - arch->least_popped);

	if (call)
		trees_end(callees->trees, call, ENDING_RETURN, place.stack_id, hit);
}

void callee_calls_take_end(const struct call *call)
{
	if (call->branch.leaf && call->is_timed)
		call->branch.leaf->leaf_time += call->end - call->start;
}

static void warn_of_doubt(struct callee_calls *callees, size_t first)
{
	const struct callees *all = &callees->plan->callees;
	const char *doubt = all->callers[first]->doubt;
	struct name_list list = { 0 };

	for (size_t i = first; i < all->count; i++) {
		const struct tree_caller *caller = all->callers[i];

		if (!callees->has_run[i] || !caller->doubt || strcmp(caller->doubt, doubt) != 0)
			continue;
		name_list_add(&list, "%s", caller->name);
		callees->has_run[i] = false;
	}

	AUTOFREE char *names = name_list_take(&list);

	report_warning("-G: %s: some calls there cannot be probed, and count as self time: %s",
		       names, doubt);
}

void callee_calls_warn(struct callee_calls *callees)
{
	const struct callees *all = &callees->plan->callees;

	for (size_t i = 0; i < all->count; i++)
		if (callees->has_run[i] && all->callers[i]->doubt)
			warn_of_doubt(callees, i);
	callee_names_warn(&callees->names);
}
