#include "run/calls.h"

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
	} else if (point->convention != CONVENTION_C) {
		nest.stack_pointer = UINT64_MAX;
		nest.shares_stack = true;
	}
	return nest;
}

/* The call's `end` has been set. */
static void give_end(struct calls *calls, struct call *call, enum ending ending)
{
	bool has_self_time = call->is_timed && ending == ENDING_RETURN && call->nest.process;

	call->has_ended = true;
	if (has_self_time)
		call->child_time = nesting_child_time(call);
	if (calls->sink->end(calls->sink, call, ending) && has_self_time)
		nesting_add_self_time(call);
}

static void give_return(struct calls *calls, struct call *call, const struct hit *hit)
{
	struct task returner;

	if (needs(calls, NEEDS_RETURNER)) {
		read_task(&returner, calls, hit);
		call->returner = &returner;
	}
	call->end = hit->time;
	call->exit = hit->sample;
	if (needs(calls, NEEDS_ERRORS) && call->site)
		call->error = syserr_since(hit->process, stack_id_of(calls, hit, call->point),
					   call->start);
	if (hit->partial && hit->partial->piece_count)
		call->buffer = &hit->partial->stack.bytes;
	give_end(calls, call, ENDING_RETURN);
	call->returner = NULL;
}

/* The call began before the run, amid lost records, or in the parent of a fork. */
static void give_lone_return(struct calls *calls, const struct point *point, const struct hit *hit)
{
	struct call call = {
		.point = point, .count = 1, .start = hit->time, .error = SYSERR_UNKNOWN
	};

	if (needs(calls, NEEDS_PARENT)) {
		call.nest = nest_of(calls, hit, point);
		/* An exit does not record the top of a goroutine's stack. */
		if (point->convention == CONVENTION_C)
			nesting_locate(&calls->pool, &call);
	}
	read_task(&call.task, calls, hit);
	give_return(calls, &call, hit);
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
	if (!call->has_ended && ending == ENDING_RETURN) {
		call->is_timed = spec_is_timed(call->point->spec);
		give_return(calls, call, hit);
	} else if (!call->has_ended) {
		call->end = hit->time;
		give_end(calls, call, ending);
	}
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
			     address -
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

/* Returns whether the sink has taken it. */
static bool give_beginning(struct calls *calls, struct call *call, const struct hit *hit)
{
	if (needs(calls, NEEDS_PARENT)) {
		call->nest = nest_of(calls, hit, call->point);
		nesting_locate(&calls->pool, call);
	}
	if (hit->sample->layout->kind == EVENT_REJECTED)
		return false;
	read_task(&call->task, calls, hit);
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

	call->is_paired = give_beginning(calls, call, hit) && is_followed && !call->is_instant &&
			  (site->fn_cfg || point->has_uretprobe);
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
	nesting_unwind(&calls->pool, &nest);
}

void calls_take_hit(struct calls *calls, const struct hit *hit)
{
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
	default:
		frames_take_load_address(&calls->frames, hit);
	}
}

void calls_take_count(void *context, uint64_t site, uint64_t count)
{
	struct calls *calls = context;
	const struct plan *plan = calls->run->plan;

	if (site < plan->site_count)
		calls->sink->begin(calls->sink, &(struct call){ .point = plan->sites[site].point,
								.site = &plan->sites[site],
								.count = count,
								.is_instant = true });
}

static void tell(struct calls *calls, enum news_kind kind, const struct hit *hit)
{
	sink_chain_tell(calls->sink, &(struct news){ kind, hit->time, hit->process });
}

static void end_thread(struct calls *calls, uint32_t thread, uint64_t time, enum news_kind why)
{
	struct hit hit = { time, thread, .process = processes_find(&calls->processes, thread) };

	if (!hit.process)
		return;
	nesting_end_thread(&calls->pool, hit.process, thread);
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

static void give_open(struct calls *calls, struct call *call, uint64_t time)
{
	call->end = time > call->start ? time : call->start;
	call->is_timed = true;
	give_end(calls, call, ENDING_OPEN);
}

void calls_show_open(struct calls *calls, uint64_t time)
{
	size_t count;
	struct call **open = pairing_list_open(&calls->pairing, NULL, &count);

	for (size_t i = 0; i < count; i++) {
		struct call copy = *open[i];

		if (is_surely_open(calls, &copy))
			give_open(calls, &copy, time);
	}
	free(open);
}

void calls_end_open(struct calls *calls, const struct hit *hit)
{
	size_t count;
	struct call **open = pairing_list_open(&calls->pairing, hit->process, &count);
	bool takes_all = !hit->process || hit->process->thread_count == 1;

	for (size_t i = 0; i < count && !sink_chain_is_full(calls->sink); i++) {
		struct call *call = open[i];

		if ((takes_all || call->task.thread == hit->thread) && is_surely_open(calls, call))
			give_open(calls, call, hit->time);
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
				 .has_unseen_return = xcalloc(points->count, sizeof(bool)) };
	pairing_init(&calls->pairing, points->items->target->arch, take_end, calls);
	frames_init(&calls->frames, run, &calls->processes);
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
	frames_free(&calls->frames);
	free(calls->has_unseen_return);
	free(calls->own_call_sites.slots);
	free(calls->other_call_sites.slots);
}
