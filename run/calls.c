#include "run/calls.h"

#include <inttypes.h>
#include <stdlib.h>

#include "run/nesting.h"
#include "run/syserr.h"

static bool needs(const struct calls *calls, enum sink_need need)
{
	return calls->run->needs & need;
}

/* The fields of a site that is no entry and no return follow our own. */
static uint64_t site_field(const struct calls *calls, const struct hit *hit, unsigned field)
{
	return sample_number(hit->sample, calls->run->own_field_count + field);
}

static uint32_t return_address(const struct hit *hit)
{
	unsigned field = hit->sample->layout->return_field;

	return field ? (uint32_t)sample_number(hit->sample, field) : 0;
}

/* Amid lost records, a call's return and the next call's entry may both be missing. */
static bool is_past_loss(const struct calls *calls, const struct hit *hit)
{
	return hit->time >= calls->loss_end;
}

static void read_task(struct task *task, struct calls *calls, const struct hit *hit)
{
	struct task_ids *ids = &calls->processes.ids;

	*task = (struct task){ hit->thread, .tid = task_ids_shown(ids, hit->thread) };
	ids->has_unknown |= !task->tid;
	if (needs(calls, NEEDS_PID))
		task->pid = processes_pid(&calls->processes, hit->process, hit->thread);
	if (!needs(calls, NEEDS_COMM))
		return;

	struct span comm = record_string(&hit->sample->record,
					 &hit->sample->layout->format.fields[FIELD_COMM], 0);

	for (; task->comm_size < comm.size && task->comm_size < COMM_SIZE; task->comm_size++)
		task->comm[task->comm_size] = comm.bytes[task->comm_size];
}

/* The hit's thread, or its goroutine if the point is Go's and the run records that. */
static uint64_t stack_id_of(const struct calls *calls, const struct hit *hit,
			    const struct point *point)
{
	return calls->run->own_field_count > FIELD_GOROUTINE &&
			       point->convention == CONVENTION_GO_REGISTERS
		       ? sample_number(hit->sample, FIELD_GOROUTINE)
		       : hit->thread;
}

static struct nest nest_of(const struct calls *calls, const struct hit *hit,
			   const struct point *point)
{
	struct nest nest = { .process = hit->process,
			     .stack_id = stack_id_of(calls, hit, point),
			     .stack_pointer = hit->stack_pointer };

	if (nest.stack_id != hit->thread) {
		/* Go moves a stack, but keeps each frame as far from its top. */
		nest.stack_pointer -= sample_number(hit->sample, FIELD_STACK_TOP) + 1;
		nest.is_goroutine = true;
	} else if (point->convention != CONVENTION_C) {
		nest.stack_pointer = UINT64_MAX;
		nest.shares_stack = true;
	}
	return nest;
}

static uint32_t cost_of(const struct calls *calls, const struct hit *hit)
{
	return calls->site_costs ? calls->site_costs[hit->site - calls->run->plan->sites] : 0;
}

/* `hit` is the call's own thread's, or NULL. A hit's cost comes after its record. */
static void read_clocks(struct clock_reading *reading, const struct calls *calls,
			const struct call *call, const struct hit *hit, uint64_t time)
{
	struct runner runner = { call->nest.process, hit ? hit->thread : call->task.thread,
				 call->nest.stack_id };

	if (hit && !call->nest.is_goroutine)
		runner.stack_id = hit->thread;
	clocks_read(reading, &runner, time, hit);
	if (hit && reading->owner)
		reading->probes -= cost_of(calls, hit);
	/* The thread may have run any other goroutine or coroutine meanwhile. */
	if (call->nest.shares_stack || call->was_suspended)
		reading->turn = 0;
}

static void give_end(struct calls *calls, struct call *call, enum ending ending,
		     const struct hit *hit)
{
	bool has_self_time = call->is_timed && ending == ENDING_RETURN && call->nest.process &&
			     !calls->run->makes_trees;

	call->has_ended = true;
	call->ending = ending;
	call->end = hit->time > call->start ? hit->time : call->start;
	if (has_self_time)
		call->child_time = nesting_child_time(call);
	if (needs(calls, NEEDS_CLOCKS) && ending_has_time(ending)) {
		read_clocks(&call->end_clocks, calls, call, hit->site ? hit : NULL, call->end);
		call->split = clocks_between(&call->start_clocks, &call->end_clocks);
	}
	if (calls->sink->end(calls->sink, call, ending) && has_self_time)
		nesting_add_self_time(call);
}

/* The records of a callee's sites lack the thread's name. */
static void read_callees_task(struct task *task, const struct task *callers, struct calls *calls,
			      const struct hit *hit)
{
	*task = *callers;
	task->thread = hit->thread;
	if (hit->thread != callers->thread)
		task->tid = task_ids_shown(&calls->processes.ids, hit->thread);
}

/* Without `is_own_hit`, the hit has none of the call's values. */
static void give_return(struct calls *calls, struct call *call, const struct hit *hit,
			bool is_own_hit)
{
	struct task returner;

	if (needs(calls, NEEDS_RETURNER)) {
		if (hit->site->caller)
			read_callees_task(&returner, &call->task, calls, hit);
		else
			read_task(&returner, calls, hit);
		call->returner = &returner;
	}
	if (needs(calls, NEEDS_ERRORS) && call->site)
		call->error = syserr_since(hit->process, stack_id_of(calls, hit, hit->site->point),
					   call->start);
	if (is_own_hit && !call->outgoing) {
		call->exit = hit->sample;
		call->buffer = hit->partial && hit->partial->piece_count
				       ? &hit->partial->stack.bytes
				       : NULL;
	}
	give_end(calls, call, ENDING_RETURN, hit);
	call->returner = NULL;
}

static void end_call(struct call *call, enum ending ending, const struct hit *hit, bool is_own_hit,
		     void *context)
{
	struct calls *calls = context;

	call->is_timed = ending_has_time(ending) && spec_is_timed(call->point->spec);
	if (ending == ENDING_RETURN)
		give_return(calls, call, hit, is_own_hit);
	else
		give_end(calls, call, ending, hit);
	if (call->outgoing) {
		callee_calls_take_end(call);
		call_pool_release(&calls->pool, call);
	}
}

/* Ends a call of a point, after any that are open inside it in its tree. */
static void end_point_call(struct calls *calls, struct call *call, enum ending ending,
			   const struct hit *hit)
{
	if (call->branch.is_open)
		trees_end(&calls->trees, call, ending,
			  call->nest.is_goroutine ? call->nest.stack_id : hit->thread, hit);
	else
		end_call(call, ending, hit, true, calls);
}

/* The call began before the run, amid lost records, or in the parent of a fork. */
static void give_lone_return(struct calls *calls, const struct point *point, const struct hit *hit)
{
	struct call call = { .point = point,
			     .label = &calls->run->labels[point->number],
			     .count = 1,
			     .start = hit->time,
			     .error = SYSERR_UNKNOWN };

	if (needs(calls, NEEDS_PARENT)) {
		call.nest = nest_of(calls, hit, point);
		/* An exit does not record the top of a goroutine's stack. */
		if (point->convention == CONVENTION_C)
			nesting_locate(&calls->pool, &call);
	}
	read_task(&call.task, calls, hit);
	give_return(calls, &call, hit, true);
}

static void take_end(const struct entry *entry, enum ending ending, const struct hit *hit,
		     void *context)
{
	struct calls *calls = context;
	struct call *call = entry->call;

	if ((call || entry->is_inherited) && ending == ENDING_UNSEEN)
		calls->has_unseen_return[entry->point->number] = true;
	if (entry->is_inherited && ending == ENDING_RETURN)
		give_lone_return(calls, entry->point, hit);
	if (!call)
		return;
	if (!call->has_ended)
		end_point_call(calls, call, ending, hit);
	else if (call->ending == ENDING_LEFT && ending == ENDING_RETURN)
		calls->trees.has_switched = true;
	nesting_leave(&calls->pool, call, ending == ENDING_RETURN);
	call->is_paired = false;
	call_pool_release(&calls->pool, call);
}

/* Wherever a file is loaded, its addresses keep their distances, and their offsets in a page. */
static enum awaited how_awaited(const struct calls *calls, const struct hit *hit, uint32_t point,
				uint32_t address)
{
	const struct field *own_address = &hit->sample->layout->format.address;

	if (own_address->width &&
	    number_table_get(&calls->own_call_sites, point,
			     address + (uint32_t)site_distance(hit->site) -
				     (uint32_t)record_number(&hit->sample->record, own_address, 0)))
		return AWAITED_SURELY;
	return number_table_get(&calls->other_call_sites, point, address % LEAST_PAGE_SIZE)
		       ? AWAITED_PERHAPS
		       : AWAITED_NOT;
}

/* `call` is NULL if no sink awaits the end. */
static void await_end(struct calls *calls, const struct hit *hit, const struct point *point,
		      struct call *call)
{
	struct entry entry = { .point = point,
			       .call = call,
			       .thread = hit->thread,
			       .return_address = return_address(hit) };

	if (point->call_sites)
		entry.awaited = how_awaited(calls, hit, point->number, entry.return_address);
	if (point->has_uretprobe) {
		pairing_enter_uretprobe(&calls->pairing, hit, &entry);
		entry.call = NULL;
	}
	/* A function that loops to its first instruction is followed to tell that from a call. */
	if (!hit->site->fn_cfg || !(point->loops || (point->spec->exit && !point->has_uretprobe)))
		return;
	pairing_enter(&calls->pairing, hit, &entry);
	if (point->spec->exit)
		pairing_end_if_unprobed(&calls->pairing, hit);
}

static bool is_for_tree(const struct calls *calls, const struct call *call)
{
	return calls->run->makes_trees && call_side(call) == SIDE_MAIN && !call->nest.shares_stack;
}

/* Returns whether the sink has taken it. */
static bool give_beginning(struct calls *calls, struct call *call, const struct hit *hit)
{
	if (needs(calls, NEEDS_PARENT)) {
		call->nest = nest_of(calls, hit, call->point);
		nesting_locate(&calls->pool, call);
	}
	if (hit->sample->layout->kind == EVENT_REJECTED)
		return false;
	call->label = &calls->run->labels[call->point->number];
	read_task(&call->task, calls, hit);
	if (is_for_tree(calls, call))
		trees_locate(&calls->trees, call, hit);
	if (needs(calls, NEEDS_CLOCKS))
		read_clocks(&call->start_clocks, calls, call, hit, hit->time);
	if (run_copies_stack_for(calls->run, call->point) && hit->partial &&
	    hit->partial->piece_count)
		frames_walk(&calls->frames, hit, &call->caller, &call->stack);
	return calls->sink->begin(calls->sink, call);
}

static void enter(struct calls *calls, const struct hit *hit, const struct point *point)
{
	const struct site *site = hit->site;
	struct call *call = call_pool_take(&calls->pool, hit, point);
	bool is_followed =
		calls->run->follows_calls && !site->insn_site && is_past_loss(calls, hit);

	bool awaits_end = give_beginning(calls, call, hit) && !call->is_instant;

	call->is_paired = awaits_end && is_followed && (site->fn_cfg || point->has_uretprobe);
	if (awaits_end && !call->is_paired && calls->run->makes_trees)
		end_call(call, ENDING_UNSEEN, hit, false, calls);
	if (!call->is_paired) {
		call_pool_release(&calls->pool, call);
		call = NULL;
	} else if (needs(calls, NEEDS_KEPT_ENTRY)) {
		call_keep_entry(call);
	} else {
		call_forget_entry(call);
	}
	if (call && needs(calls, NEEDS_PARENT))
		nesting_push(call);
	if (call && is_for_tree(calls, call)) {
		callee_calls_begin_root(&calls->callees, call);
		trees_add(call);
	}
	if (is_followed)
		await_end(calls, hit, point, call);
}

static void take_entry(struct calls *calls, const struct hit *hit)
{
	const struct site *site = hit->site;

	if (calls->run->follows_calls && site->fn_cfg && !pairing_arrive(&calls->pairing, hit))
		return;
	for (const struct point *point = site->point; point;
	     point = site->insn_site ? NULL : point->twin)
		enter(calls, hit, point);
}

static void take_return(struct calls *calls, const struct hit *hit)
{
	const struct site *site = hit->site;

	if (site->call_site) {
		pairing_resume(&calls->pairing, hit, return_address(hit),
			       hit->sample->layout->kind == EVENT_REJECTED ? ENDING_ABANDONED
									   : ENDING_RETURN);
		return;
	}
	if (site->is_uretprobe ? pairing_return_uretprobe(&calls->pairing, hit)
			       : pairing_return(&calls->pairing, hit))
		return;
	/* An exit sees the calls of all that share it, so only a loss makes one likely ours. */
	if ((site->is_uretprobe ? !site->point->loops : site->is_own && calls->loss_end) &&
	    !needs(calls, NEEDS_SEEN_ENTRY))
		give_lone_return(calls, site->point, hit);
}

static void take_tail_call(struct calls *calls, const struct hit *hit)
{
	const struct site *site = hit->site;
	const struct exit *exit = site->exit;

	if (site->call_site)
		pairing_resume(&calls->pairing, hit, 0, ENDING_UNSEEN);
	if (site->is_arrival) {
		pairing_arrive(&calls->pairing, hit);
		if (needs(calls, NEEDS_END))
			pairing_end_if_unprobed(&calls->pairing, hit);
	}
	if (!exit ||
	    (exit->is_conditional && !site->point->target->arch->decoder->is_taken(
					     exit->condition.test, site_field(calls, hit, 0))))
		return;
	if (exit->kind == EXIT_LOST)
		pairing_lose(&calls->pairing, hit);
	else if (is_past_loss(calls, hit))
		pairing_jump(&calls->pairing, hit);
}

static void take_unwind(struct calls *calls, const struct hit *hit)
{
	struct nest nest = nest_of(calls, hit, hit->site->point);

	if (hit->site->ends_goroutine)
		nest.stack_pointer = UINT64_MAX;
	if (calls->run->makes_trees)
		trees_unwind(&calls->trees, &nest, hit);
	nesting_unwind(&calls->pool, &nest);
}

static void take_callee_entry(struct calls *calls, const struct hit *hit)
{
	struct call *call = callee_calls_begin(&calls->callees, &calls->pool,
					       nest_of(calls, hit, hit->site->point), hit);

	if (!call)
		return;
	call_forget_entry(call);
	read_callees_task(&call->task, &call->branch.parent->task, calls, hit);
	read_clocks(&call->start_clocks, calls, call, hit, hit->time);
	if (calls->sink->begin(calls->sink, call))
		trees_add(call);
	else
		call_pool_release(&calls->pool, call);
}

void calls_take_hit(struct calls *calls, const struct hit *hit)
{
	if (needs(calls, NEEDS_CLOCKS) && hit->site->role != ROLE_LOAD_ADDRESS)
		clocks_take_hit(&(struct runner){ hit->process, hit->thread,
						  stack_id_of(calls, hit, hit->site->point) },
				hit->time, cost_of(calls, hit));
	switch (hit->site->role) {
	case ROLE_ENTRY:
		take_entry(calls, hit);
		break;
	case ROLE_RETURN:
		take_return(calls, hit);
		break;
	case ROLE_TAIL_CALL:
		take_tail_call(calls, hit);
		break;
	case ROLE_STACK_COPY:
		pairing_move(&calls->pairing, hit, site_field(calls, hit, STACK_COPY_FROM),
			     site_field(calls, hit, STACK_COPY_TO),
			     site_field(calls, hit, STACK_COPY_SIZE));
		break;
	case ROLE_UNWIND:
		take_unwind(calls, hit);
		break;
	case ROLE_SYSCALL:
		syserr_take(hit->process, stack_id_of(calls, hit, hit->site->point), hit->time, 0,
			    (int64_t)site_field(calls, hit, 0));
		break;
	case ROLE_SCHEDULE:
		clocks_schedule(hit->process, site_field(calls, hit, 0));
		break;
	case ROLE_CALLEE_ENTRY:
		take_callee_entry(calls, hit);
		break;
	case ROLE_CALLEE_RETURN:
		callee_calls_return(&calls->callees, nest_of(calls, hit, hit->site->point), hit);
		break;
	default:
		frames_take_load_address(&calls->frames, hit);
	}
}

void calls_take_count(void *context, uint64_t site, uint64_t count)
{
	struct calls *calls = context;
	const struct plan *plan = calls->run->plan;

	if (site < plan->site_count)
		calls->sink->begin(
			calls->sink,
			&(struct call){
				.point = plan->sites[site].point,
				.site = &plan->sites[site],
				.label = &calls->run->labels[plan->sites[site].point->number],
				.count = count,
				.is_instant = true });
}

static void tell(struct calls *calls, enum news_kind kind, const struct hit *hit)
{
	sink_chain_tell(calls->sink, &(struct news){ kind, hit->time, .process = hit->process });
}

static void end_thread(struct calls *calls, uint32_t thread, uint64_t time, enum news_kind why)
{
	struct hit hit = { time, thread, .process = processes_find(&calls->processes, thread) };

	if (!hit.process)
		return;
	if (calls->run->makes_trees) {
		calls_end_open(calls, &hit, ENDING_LEFT);
		trees_end_thread(hit.process, thread);
	}
	nesting_end_thread(&calls->pool, hit.process, thread);
	clocks_end_thread(hit.process, thread);
	syserr_end_thread(hit.process, thread);
	if (!processes_leave(&calls->processes, thread, hit.process))
		return;
	pairing_end_process(&calls->pairing, &hit, false);
	tell(calls, why, &hit);
	nesting_end_process(&calls->pool, hit.process);
	processes_free_one(hit.process);
}

void calls_end_thread(struct calls *calls, uint32_t thread, uint64_t time)
{
	end_thread(calls, thread, time, NEWS_EXIT);
}

struct traced_process *calls_exec(struct calls *calls, const struct hit *hit, uint32_t old_thread)
{
	const struct traced_process *old = processes_of(&calls->processes, old_thread);
	uint32_t lineage = old->lineage;
	enum standing standing = old->standing;

	/* A thread that calls exec() takes over its leader's ID, so both end. */
	end_thread(calls, hit->thread, hit->time, NEWS_EXEC);
	end_thread(calls, old_thread, hit->time, NEWS_EXEC);

	struct traced_process *process = processes_of_leader(&calls->processes, hit->thread);

	process->lineage = lineage;
	process->standing = standing;
	return process;
}

void calls_depart(struct calls *calls, const struct hit *hit)
{
	pairing_end_process(&calls->pairing, hit, true);
	tell(calls, NEWS_DEPARTURE, hit);
}

/* The child's hits are within such a call too. Any other call is its parent's alone. */
static struct call *copy_for_child(const struct call *call, void *context)
{
	struct calls *calls = context;

	return call_side(call) == SIDE_WITHIN && call->nest.is_on_stack && !call->has_ended
		       ? call_pool_copy(&calls->pool, call)
		       : NULL;
}

static void fork_calls(struct calls *calls, const struct hit *hit, uint32_t thread)
{
	struct hit child = { hit->time, thread,
			     .process = processes_fork(&calls->processes, thread, hit->process) };
	size_t count;

	calls->forked_count +=
		number_table_get(&hit->process->innermost_calls, hit->thread, 0) != NULL;
	pairing_fork(&calls->pairing, hit, &child, copy_for_child);

	struct call **copies = pairing_list_all(child.process, &count);

	for (size_t i = 0; i < count; i++) {
		copies[i]->task.thread = thread;
		copies[i]->nest.process = child.process;
		copies[i]->nest.stack_id = thread;
		nesting_locate(&calls->pool, copies[i]);
		nesting_push(copies[i]);
	}
	free(copies);
}

void calls_clone(struct calls *calls, const struct hit *hit, uint32_t child, bool is_thread)
{
	const struct traced_process *surveyed = processes_find(&calls->processes, child);

	/* Later, the parent may have gone from /proc. */
	if (needs(calls, NEEDS_PID))
		processes_pid(&calls->processes, hit->process, hit->thread);
	/* The parent ended before /proc was read, which has placed the child better. */
	if (hit->thread == child ||
	    (is_thread && surveyed && surveyed->is_sure && !hit->process->is_sure))
		return;
	calls_end_thread(calls, child, hit->time);
	if (is_thread)
		processes_join(&calls->processes, child, hit->process);
	else
		fork_calls(calls, hit, child);
}

static bool is_surely_open(const struct calls *calls, const struct call *call)
{
	if (call->has_ended || !spec_is_timed(call->point->spec) || !nesting_may_stand(call))
		return false;
	/* A goroutine outlives its thread. */
	return call->point->convention != CONVENTION_C ||
	       processes_find(&calls->processes, call->task.thread) == call->nest.process;
}

/* Gives the sink a copy. Returns the call's age. */
static uint64_t show_open(struct calls *calls, const struct call *call, uint64_t time,
			  uint64_t open_child_time)
{
	struct call copy = *call;

	copy.is_timed = true;
	copy.child_time += open_child_time;
	give_end(calls, &copy, ENDING_OPEN, &(struct hit){ .time = time });
	return copy.end - copy.start;
}

void calls_show_open(struct calls *calls, uint64_t time)
{
	size_t count;
	struct call **open = pairing_list_open(&calls->pairing, NULL, &count);

	for (size_t i = 0; i < count; i++) {
		uint64_t age = 0;

		if (!is_surely_open(calls, open[i]) || open[i]->branch.parent)
			continue;
		for (const struct call *call = trees_innermost(open[i]); call;
		     call = call->branch.parent)
			age = show_open(calls, call, time, age);
	}
	free(open);
}

void calls_end_open(struct calls *calls, const struct hit *hit, enum ending ending)
{
	size_t count;
	struct call **open = pairing_list_open(&calls->pairing, hit->process, &count);
	bool takes_all = !hit->process || hit->process->thread_count == 1;

	for (size_t i = 0; i < count && !sink_chain_is_full(calls->sink); i++) {
		struct call *call = open[i];
		/* A goroutine outlives its thread. */
		bool is_of_thread =
			call->task.thread == hit->thread &&
			(ending == ENDING_OPEN || call->point->convention == CONVENTION_C);

		if ((takes_all || is_of_thread) && is_surely_open(calls, call))
			end_point_call(calls, call, ending, &(struct hit){ .time = hit->time });
	}
	free(open);
}

void calls_end_all(struct calls *calls, uint64_t time, bool are_lost)
{
	const struct number_table *threads = &calls->processes.by_thread;

	for (size_t i = 0; calls->pairing.count && i < threads->capacity; i++)
		if (threads->slots[i].item)
			pairing_end_process(
				&calls->pairing,
				&(struct hit){ .time = time, .process = threads->slots[i].item },
				are_lost);
}

void calls_warn(struct calls *calls)
{
	frames_warn(&calls->frames);
	if (!calls->run->query->is_tree)
		return;
	trees_warn(&calls->trees);
	if (calls->forked_count)
		report_warning("%" PRIu64
			       " fork%s inside a tree: a child's calls are shown only from its "
			       "own next call of a matched function",
			       calls->forked_count, plural(calls->forked_count));
	callee_calls_warn(&calls->callees);
}

static void index_call_sites(struct calls *calls, const struct point *point)
{
	for (size_t i = 0; i < point->call_site_count; i++) {
		struct call_site *site = &point->call_sites[i];

		if (site->is_bypass)
			continue;
		if (site->target == point->target)
			number_table_set(&calls->own_call_sites, point->number,
					 (uint32_t)(site->address - point->label->address), site);
		else
			number_table_set(&calls->other_call_sites, point->number,
					 site->address % LEAST_PAGE_SIZE, site);
	}
}

void calls_init(struct calls *calls, const struct run_plan *run, struct sink *sink)
{
	const struct points *points = &run->plan->points;

	*calls = (struct calls){ .run = run,
				 .sink = sink,
				 .trees = { .on_end = end_call, .context = calls },
				 .has_unseen_return = xcalloc(points->count, sizeof(bool)) };
	pairing_init(&calls->pairing, points->items->target->arch, take_end, calls);
	frames_init(&calls->frames, run, &calls->processes);
	callee_calls_init(&calls->callees, &calls->trees, &calls->frames);
	for (size_t i = 0; i < points->count; i++)
		index_call_sites(calls, &points->items[i]);
}

void calls_free(struct calls *calls)
{
	const struct number_table *threads = &calls->processes.by_thread;

	for (size_t i = 0; i < threads->capacity; i++) {
		struct traced_process *process = threads->slots[i].item;

		if (!process || --process->thread_count)
			continue;
		nesting_end_process(&calls->pool, process);
		processes_free_one(process);
	}
	free(threads->slots);
	pairing_free(&calls->pairing);
	call_pool_free(&calls->pool);
	callee_calls_free(&calls->callees);
	frames_free(&calls->frames);
	free(calls->site_costs);
	free(calls->has_unseen_return);
	free(calls->own_call_sites.slots);
	free(calls->other_call_sites.slots);
}
