#include "run/trees.h"

#include <inttypes.h>

#include "support/report.h"

/* Until a process shows how far apart its stacks are, only frames this far apart are on two. */
enum { USUAL_STACK_DISTANCE = 128 << 20 };

static uint64_t pointer_of(const struct call *call)
{
	return call->nest.stack_pointer;
}

static struct call *top_of(const struct nest *nest)
{
	return number_table_get(&nest->process->innermost_calls, nest->stack_id, 0);
}

static void set_top(const struct nest *nest, struct call *call)
{
	number_table_set(&nest->process->innermost_calls, nest->stack_id, 0, call);
}

/* A goroutine's stack pointers count from its stack's top. Any other is unique in its process. */
static uint64_t space_of(const struct nest *nest)
{
	return nest->is_goroutine ? nest->stack_id : 0;
}

/* The innermost, if tail calls have brought several there. */
static struct call *call_at(const struct nest *nest, uint64_t stack_pointer)
{
	return number_table_get(&nest->process->calls_by_place, stack_pointer, space_of(nest));
}

static void set_place(const struct nest *nest, struct call *call)
{
	number_table_set(&nest->process->calls_by_place, nest->stack_pointer, space_of(nest), call);
}

/* Whether the call surely lies on its parent's stack. */
static bool is_attached(const struct call *call)
{
	return call->outgoing || pointer_of(call) == pointer_of(call->branch.parent);
}

static bool may_return_unseen(const struct call *call)
{
	if (!call->outgoing)
		return point_may_return_unseen(call->point) && !call->point->call_sites;
	return call->outgoing->may_return && !call->outgoing->return_site;
}

/* Cuts the current chain of a thread back to `kept`, which is NULL or on it. */
static void suspend_down_to(const struct nest *nest, struct call *kept)
{
	for (struct call *call = top_of(nest); call != kept; call = call->branch.parent) {
		call->branch.is_current = false;
		call->was_suspended = true;
	}
	set_top(nest, kept);
}

static void unlink_from_parent(struct call *call)
{
	struct branch *branch = &call->branch;

	if (!branch->parent)
		return;
	*branch->link = branch->next_sibling;
	if (branch->next_sibling)
		branch->next_sibling->branch.link = branch->link;
}

static void detach(struct trees *trees, struct call *call)
{
	if (call->branch.is_current)
		suspend_down_to(&call->nest, call->branch.parent);
	unlink_from_parent(call);
	call->branch.parent = NULL;
	call->parent_number = 0;
	trees->detached_count++;
}

static void learn_distance(const struct call *resumed, const struct call *other)
{
	struct traced_process *process = resumed->nest.process;
	uint64_t a = pointer_of(resumed), b = pointer_of(other), half = (a > b ? a - b : b - a) / 2;

	if (half && (!process->stack_distance || half < process->stack_distance))
		process->stack_distance = half;
}

/* Makes the chain of a call the current one of the thread in `nest`. */
static void resume(struct trees *trees, const struct nest *nest, struct call *call)
{
	if (call->branch.is_current && call->nest.stack_id != nest->stack_id)
		suspend_down_to(&call->nest, NULL);
	if (call->branch.is_current)
		return;

	struct call *outermost = call, *top = top_of(nest);

	while (outermost->branch.parent && !outermost->branch.parent->branch.is_current)
		outermost = outermost->branch.parent;
	if (outermost->branch.parent && !is_attached(outermost))
		detach(trees, outermost);

	struct call *kept = outermost->branch.parent;

	if (kept && kept->nest.stack_id != nest->stack_id) {
		suspend_down_to(&kept->nest, NULL);
		kept = NULL;
	}
	if (top && !kept)
		learn_distance(call, top);
	suspend_down_to(nest, kept);
	for (struct call *link = call; link != kept; link = link->branch.parent) {
		link->branch.is_current = true;
		link->nest.stack_id = nest->stack_id;
	}
	set_top(nest, call);
}

/* A signal's handler on another stack returns to the chain that it has interrupted. */
static void restore_displaced(struct trees *trees, const struct call *root)
{
	struct call *displaced = root->branch.displaced_number
					 ? call_at(&root->nest, root->branch.displaced_pointer)
					 : NULL;

	if (displaced && displaced->number == root->branch.displaced_number &&
	    !displaced->branch.is_current)
		resume(trees, &root->nest, displaced);
}

/* The call has no child left. */
static void finish(struct trees *trees, struct call *call, const struct hit *hit, bool is_own_hit)
{
	struct branch *branch = &call->branch;
	struct call *parent = branch->parent;

	unlink_from_parent(call);
	if (call_at(&call->nest, pointer_of(call)) == call)
		set_place(&call->nest,
			  parent && pointer_of(parent) == pointer_of(call) ? parent : NULL);
	if (branch->is_current)
		set_top(&call->nest, parent);
	if (branch->is_current && !parent && call->ending == ENDING_RETURN && !call->was_suspended)
		restore_displaced(trees, call);
	branch->is_open = false;
	if (parent)
		parent->child_time += ending_has_time(call->ending) && hit->time > call->start
					      ? hit->time - call->start
					      : call->child_time;
	trees->on_end(call, call->ending, hit, is_own_hit, trees->context);
}

static enum ending ending_if_gone(const struct call *call, enum ending ending)
{
	return ending != ENDING_ABANDONED && may_return_unseen(call) ? ENDING_UNSEEN : ending;
}

/* Tells whether a call ends with its parent, and sets how. */
static bool ends_with_parent(struct call *call)
{
	const struct call *parent = call->branch.parent;
	bool is_over = parent->ending == ENDING_RETURN || parent->ending == ENDING_UNSEEN;

	if (pointer_of(call) == pointer_of(parent))
		call->ending = parent->ending;
	else
		call->ending = is_over ? ENDING_UNSEEN : ending_if_gone(call, parent->ending);
	return is_attached(call) || parent->ending == ENDING_ABANDONED ||
	       (!is_over && call->branch.is_current);
}

static void end_subtree(struct trees *trees, struct call *top, enum ending ending,
			const struct hit *hit, bool is_own_hit)
{
	top->ending = ending;
	for (struct call *call = top, *child; call;) {
		if (!(child = call->branch.first_child)) {
			struct call *next = call == top ? NULL : call->branch.parent;

			finish(trees, call, hit, is_own_hit && call == top);
			call = next;
		} else if (ends_with_parent(child)) {
			call = child;
		} else {
			detach(trees, child);
		}
	}
}

void trees_end(struct trees *trees, struct call *call, enum ending ending, uint64_t stack_id,
	       const struct hit *hit)
{
	if (ending == ENDING_RETURN) {
		trees->has_switched |= !call->branch.is_current;
		resume(trees, &(struct nest){ call->nest.process, .stack_id = stack_id }, call);
	}
	end_subtree(trees, call, ending, hit, true);
}

static bool are_on_one_stack(const struct nest *nest, const struct call *call)
{
	uint64_t a = nest->stack_pointer, b = pointer_of(call);
	uint64_t most = nest->process->stack_distance;

	return nest->is_goroutine || (a > b ? a - b : b - a) < (most ? most : USUAL_STACK_DISTANCE);
}

/* The innermost current call whose stack pointer is at least that. */
static struct call *innermost_from(const struct nest *nest, uint64_t stack_pointer)
{
	struct call *call = top_of(nest);

	while (call && pointer_of(call) < stack_pointer)
		call = call->branch.parent;
	return call;
}

void trees_set_parent(struct call *call, struct call *parent)
{
	call->branch.parent = parent;
	call->parent_number = parent ? parent->number : 0;
	call->depth = parent ? parent->depth + 1 : 0;
}

void trees_locate(struct trees *trees, struct call *call, const struct hit *hit)
{
	const struct nest *nest = &call->nest;

	/* Only a running call can have jumped here, and only a sure end tells that it runs. */
	for (struct call *other;
	     !call->is_instant && (other = call_at(nest, nest->stack_pointer)) &&
	     (!other->branch.is_current || (other->outgoing && may_return_unseen(other)));)
		end_subtree(trees, other, ENDING_UNSEEN, hit, false);

	struct call *parent = innermost_from(nest, nest->stack_pointer);

	trees_set_parent(call, parent && are_on_one_stack(nest, parent) ? parent : NULL);
}

void trees_add(struct call *call)
{
	struct branch *branch = &call->branch;
	struct call *parent = branch->parent, *top = top_of(&call->nest);

	if (top && !parent) {
		branch->displaced_number = top->number;
		branch->displaced_pointer = pointer_of(top);
	}
	suspend_down_to(&call->nest, parent);
	if (parent) {
		branch->link = &parent->branch.first_child;
		branch->next_sibling = *branch->link;
		if (branch->next_sibling)
			branch->next_sibling->branch.link = &branch->next_sibling;
		*branch->link = call;
	}
	branch->is_open = branch->is_current = true;
	set_top(&call->nest, call);
	set_place(&call->nest, call);
}

/* The caller's own code is running, so what it has called before is over. */
static void end_children(struct trees *trees, struct call *caller, const struct outgoing_call *next,
			 const struct hit *hit)
{
	struct call *child = caller->branch.first_child;

	/* The newest child has suspended the others, so only it can be running. */
	if (!child || !(child->branch.is_current || is_attached(child)))
		return;
	if (child->outgoing && may_return_unseen(child) &&
	    child->outgoing->return_address == next->address)
		end_subtree(trees, child, ENDING_RETURN, hit, false);
	else
		end_subtree(trees, child, ending_if_gone(child, ENDING_LEFT), hit, false);
}

struct call *trees_find_caller(struct trees *trees, const struct nest *place, uint64_t frame,
			       const struct outgoing_call *outgoing, const struct target *target,
			       const struct hit *hit)
{
	struct call *caller =
		frame ? call_at(place, frame) : innermost_from(place, place->stack_pointer + 1);
	const struct tree_caller *code = caller ? caller->branch.code : NULL;

	if (!code || code->calls.module->target != target ||
	    !outgoing_has_code(&code->calls, outgoing->address))
		return NULL;
	trees->has_switched |= !caller->branch.is_current;
	resume(trees, place, caller);
	end_children(trees, caller, outgoing, hit);
	for (struct call *other; !outgoing->is_tail && place->stack_pointer != pointer_of(caller) &&
				 (other = call_at(place, place->stack_pointer));)
		end_subtree(trees, other, ENDING_ABANDONED, hit, false);
	return caller;
}

struct call *trees_find_callee(const struct nest *place, const struct outgoing_call *outgoing,
			       unsigned slack)
{
	struct call *call = call_at(place, place->stack_pointer);

	/* On i386, a return may pop the arguments too. */
	for (struct call *inner = call || !slack ? NULL : top_of(place);
	     inner && pointer_of(inner) < place->stack_pointer; inner = inner->branch.parent)
		if (inner->outgoing == outgoing &&
		    place->stack_pointer - pointer_of(inner) <= slack)
			call = inner;
	while (call && call->outgoing != outgoing)
		call = call->branch.parent && pointer_of(call->branch.parent) == pointer_of(call)
			       ? call->branch.parent
			       : NULL;
	return call;
}

void trees_unwind(struct trees *trees, const struct nest *place, const struct hit *hit)
{
	struct call *outermost = NULL;

	for (struct call *call = top_of(place);
	     call && pointer_of(call) <= place->stack_pointer && are_on_one_stack(place, call);
	     call = call->branch.parent) {
		/* The site is at the entry of a function, and this is the call of that. */
		if (hit->site->is_arrival && call->outgoing && !call->outgoing->is_tail &&
		    pointer_of(call) == place->stack_pointer)
			break;
		outermost = call;
	}
	if (outermost)
		end_subtree(trees, outermost, ending_if_gone(outermost, ENDING_LEFT), hit, false);
}

const struct call *trees_innermost(const struct call *call)
{
	for (const struct call *child; (child = call->branch.first_child) &&
				       (child->branch.is_current || is_attached(child));)
		call = child;
	return call;
}

void trees_end_thread(struct traced_process *process, uint32_t thread)
{
	const struct nest nest = { process, .stack_id = thread };

	if (top_of(&nest))
		suspend_down_to(&nest, NULL);
}

void trees_warn(const struct trees *trees)
{
	if (trees->has_switched || trees->detached_count)
		report_warning(
			"the program switches stacks, as coroutines do, or unwinds them unseen: %" PRIu64
			" call%s outlasted the call around, and got a tree apart; one that ran wholly "
			"while another waited may be shown inside that",
			trees->detached_count, plural(trees->detached_count));
}
