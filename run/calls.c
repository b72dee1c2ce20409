#include "run/calls.h"

#include <stdlib.h>

#include "support/memory.h"
#include "support/search.h"

enum { LEAST_STACK_ALIGNMENT = 4 };

struct call {
	struct call *caller; /* the one before it at this place */

	/* These count only in the newest call at a place, which stands for them all. */
	struct call *next, **link; /* among those of its process */
	struct watched_process *process;
	uint64_t stack;
	const struct function_cfg
		*fn_cfg;    /* that it runs in; NULL with the kernel's return probe */
	bool is_in_transit; /* it has jumped, and not yet arrived in that body */
	bool is_looping, is_astray;
	uint8_t awaited; /* enum awaited: the surest among it and the calls that end with it */

	struct call_notes notes;
};

/* Calls with the kernel's return probe keep apart by point, since their jumps are not followed. */
#define NO_POINT UINT32_MAX
#define ASTRAY (UINT32_MAX - 1)

static uint64_t realm(const struct watched_process *process, uint32_t probed_point)
{
	return (uint64_t)process->number << 32 | (probed_point + 1);
}

static struct watched_process *present_process(struct calls *calls)
{
	return processes_of(&calls->processes, calls->thread);
}

static void set_place(struct calls *calls, const struct call *call, struct call *item)
{
	uint32_t point = call->is_astray ? ASTRAY : call->fn_cfg ? NO_POINT : call->notes.point;

	number_table_set(&calls->by_place, call->stack, realm(call->process, point), item);
}

static struct call *find_probed(struct calls *calls, uint64_t stack, uint32_t point)
{
	return number_table_get(&calls->by_place, stack, realm(present_process(calls), point));
}

static struct call *find(struct calls *calls, uint64_t stack)
{
	return find_probed(calls, stack, NO_POINT);
}

static void put_in(struct calls *calls, struct call *call, struct watched_process *process,
		   uint64_t stack)
{
	call->process = process;
	call->stack = stack;
	call->next = process->calls;
	call->link = &process->calls;
	if (call->next)
		call->next->link = &call->next;
	process->calls = call;
	process->call_count++;
	set_place(calls, call, call);
}

static void take_out(struct calls *calls, struct call *call)
{
	*call->link = call->next;
	if (call->next)
		call->next->link = call->link;
	call->process->call_count--;
	set_place(calls, call, NULL);
}

/* Calls are used again: while libc is probed, each malloc() of ours traps too. */
static struct call *new_call(struct calls *calls, const struct call_notes *notes)
{
	struct call *call = calls->free_list ? calls->free_list : xcalloc(1, sizeof(*call));

	calls->free_list = call->caller;
	calls->count++;
	call->caller = NULL;
	call->fn_cfg = NULL;
	call->is_in_transit = call->is_looping = call->is_astray = false;
	call->awaited = notes->awaited;
	call->notes = *notes;
	sample_own_bytes(&call->notes.entry);
	return call;
}

/* Ends one that is at no place, and gives its caller. */
static struct call *end_one(struct calls *calls, struct call *call, enum ending ending)
{
	struct call *caller = call->caller;

	calls->on_end(&call->notes, ending, calls->context);
	if (call->notes.entry.record.bytes.bytes)
		free((void *)call->notes.entry.record.bytes.bytes);
	call->caller = calls->free_list;
	calls->free_list = call;
	calls->count--;
	return caller;
}

static void end(struct calls *calls, struct call *call, enum ending ending)
{
	take_out(calls, call);
	while (call)
		call = end_one(calls, call, ending);
}

static bool has_unseen_exit(const struct function_cfg *fn_cfg)
{
	for (size_t i = 0; i < fn_cfg->chunk_count; i++)
		if (fn_cfg->chunks[i]->unseen)
			return true;
	return false;
}

static bool may_have_left_unseen(const struct call *call)
{
	/* A slot may lead to a library that was not foreseen. */
	return call->fn_cfg &&
	       (call->is_astray || call->is_in_transit || has_unseen_exit(call->fn_cfg));
}

/* It is over, or can no longer be told from another. */
static void give_up(struct calls *calls, struct call *call)
{
	end(calls, call, may_have_left_unseen(call) ? ENDING_UNSEEN : ENDING_ABANDONED);
}

/* Its caller has gone on without it, or nothing more will come. */
static void write_off(struct calls *calls, struct call *call)
{
	if (call->awaited == AWAITED_SURELY)
		end(calls, call, ENDING_ABANDONED);
	else
		give_up(calls, call);
}

static bool runs_on_into(const struct function_cfg *fn_cfg, const struct function_cfg *next)
{
	for (size_t i = 0; i < fn_cfg->chunk_count; i++)
		if (fn_cfg->chunks[i]->next == next)
			return true;
	return false;
}

/* A call whose callee has its very stack pointer waits one byte higher. */
static uint64_t aside(const struct calls *calls)
{
	return calls->stack + 1;
}

static void vacate(struct calls *calls, uint64_t stack)
{
	struct call *call = find(calls, stack);

	if (call)
		give_up(calls, call);
}

static void shift(struct calls *calls, struct call *call, uint64_t to)
{
	vacate(calls, to);
	take_out(calls, call);
	put_in(calls, call, call->process, to);
}

/* The call at this place that runs in `chunk`, or NULL. */
static struct call *running_in(struct calls *calls, const struct function_cfg *chunk)
{
	struct call *call = find(calls, calls->stack);

	if (call && function_cfg_has_chunk(call->fn_cfg, chunk))
		return call;
	call = find(calls, aside(calls));
	if (!call || !function_cfg_has_chunk(call->fn_cfg, chunk))
		return NULL;
	shift(calls, call, calls->stack);
	return call;
}

bool calls_arrive(struct calls *calls, const struct function_cfg *fn_cfg)
{
	bool is_in_function = running_in(calls, fn_cfg);
	struct call *call = find(calls, calls->stack);

	if (!call)
		return true;
	if (!(call->is_in_transit && is_in_function) && !runs_on_into(call->fn_cfg, fn_cfg)) {
		if (call->fn_cfg->calls_in_place && !is_in_function)
			shift(calls, call, aside(calls));
		else
			give_up(calls, call);
		return true;
	}

	bool is_looping = call->is_looping;

	call->fn_cfg = fn_cfg;
	call->is_in_transit = call->is_looping = false;
	return !is_looping;
}

static void push(struct calls *calls, struct call *caller, const struct function_cfg *fn_cfg,
		 const struct call_notes *notes)
{
	if (calls->count == CALLS_MAX) {
		calls->on_end(notes, ENDING_UNSEEN, calls->context);
		return;
	}

	struct call *call = new_call(calls, notes);

	if (caller)
		take_out(calls, caller);
	call->caller = caller;
	if (caller && caller->awaited > call->awaited)
		call->awaited = caller->awaited;
	call->fn_cfg = fn_cfg;
	put_in(calls, call, present_process(calls), calls->stack);
}

void calls_enter(struct calls *calls, const struct function_cfg *fn_cfg,
		 const struct call_notes *notes)
{
	struct call *astray =
		notes->return_address ? find_probed(calls, calls->stack, ASTRAY) : NULL;

	/* This is where that call has jumped to, unless it can be a new call from its caller. */
	if (astray && (notes->awaited || notes->return_address != astray->notes.return_address))
		give_up(calls, astray);
	push(calls, find(calls, calls->stack), fn_cfg, notes);
}

bool calls_leave(struct calls *calls, const struct function_cfg *chunk, enum ending ending)
{
	struct call *call = running_in(calls, chunk);

	if (call)
		end(calls, call, ending);
	return call != NULL;
}

void calls_lose(struct calls *calls, const struct function_cfg *chunk)
{
	struct call *call = running_in(calls, chunk);

	if (!call)
		return;

	struct call *astray = find_probed(calls, calls->stack, ASTRAY), *oldest = call;

	if (astray && astray->notes.return_address != call->notes.return_address) {
		give_up(calls, astray);
		astray = NULL;
	}
	if (!astray && !call->awaited) {
		end(calls, call, ENDING_UNSEEN);
		return;
	}
	take_out(calls, call);
	if (astray)
		take_out(calls, astray);
	while (oldest->caller)
		oldest = oldest->caller;
	oldest->caller = astray;
	call->is_astray = true;
	put_in(calls, call, call->process, calls->stack);
}

void calls_resume(struct calls *calls, uint32_t address, enum ending ending)
{
	uint64_t stack = calls->stack - calls->least_popped;
	struct call *call = find(calls, stack);

	/* It left by an exit that takes no probe. With a link register, this may be the caller. */
	if (call && call->awaited && call->notes.return_address == address)
		end(calls, call, ending);
	else if (call && call->awaited && (calls->least_popped || !call->fn_cfg->calls_in_place))
		write_off(calls, call);
	call = find_probed(calls, stack, ASTRAY);
	if (call && call->notes.return_address == address)
		end(calls, call, ending);
	else if (call)
		write_off(calls, call);
}

void calls_jump(struct calls *calls, const struct function_cfg *chunk, const struct exit *exit)
{
	struct call *call = running_in(calls, chunk);

	/* A loop that was running before the probes came is no call either. */
	if (exit->destination == chunk && !call) {
		vacate(calls, calls->stack);
		push(calls, NULL, chunk, &(struct call_notes){ .is_unwanted = true });
		call = running_in(calls, chunk);
	}
	if (!call)
		return;
	call->is_looping = exit->destination == call->fn_cfg;
	call->is_in_transit = true;
	call->fn_cfg = exit->destination;
}

/* Older ones at its place may be over, by longjmp, or be tail calls that will still return. */
void calls_enter_probed(struct calls *calls, const struct call_notes *notes)
{
	struct call *newest = find_probed(calls, calls->stack, notes->point);
	struct call *last_kept = newest;

	for (int count = 2; last_kept && count < CALLS_MAX_RETURN_PROBES_AT_A_PLACE; count++)
		last_kept = last_kept->caller;
	if (last_kept && last_kept->caller)
		last_kept->caller = end_one(calls, last_kept->caller, ENDING_ABANDONED);
	push(calls, newest, NULL, notes);
}

bool calls_leave_probed(struct calls *calls, uint32_t point)
{
	for (unsigned popped = calls->least_popped; popped <= calls->most_popped;
	     popped += LEAST_STACK_ALIGNMENT) {
		struct call *call = find_probed(calls, calls->stack - popped, point);

		if (!call)
			continue;
		take_out(calls, call);

		struct call *caller = end_one(calls, call, ENDING_RETURN);

		/* The ended one is kept in the free list. */
		if (caller)
			put_in(calls, caller, call->process, call->stack);
		return true;
	}
	return false;
}

/* Takes the calls in a range of the stack out, and lists them by `next`. */
static struct call *take_range(struct calls *calls, uint64_t from, uint64_t size)
{
	struct watched_process *process = present_process(calls);
	bool by_address = size / LEAST_STACK_ALIGNMENT < process->call_count;
	struct call *taken = NULL, *next = process->calls;

	for (uint64_t at = 0; by_address ? at < size : next != NULL; at += LEAST_STACK_ALIGNMENT) {
		struct call *call = by_address ? find(calls, from + at) : next;

		next = call ? call->next : NULL;
		if (!call || !call->fn_cfg || call->is_astray || call->stack - from >= size)
			continue;
		take_out(calls, call);
		call->next = taken;
		taken = call;
	}
	return taken;
}

void calls_move(struct calls *calls, uint64_t from, uint64_t to, uint64_t size)
{
	struct call *moved = take_range(calls, from, size), *next;
	struct call *overwritten = take_range(calls, to, size);

	for (; overwritten; overwritten = next) {
		next = overwritten->next;
		put_in(calls, overwritten, overwritten->process, overwritten->stack);
		give_up(calls, overwritten);
	}
	for (; moved; moved = next) {
		next = moved->next;
		put_in(calls, moved, moved->process, moved->stack - from + to);
	}
}

static void inherit(struct calls *calls, const struct call *original, uint32_t thread)
{
	struct call *newest = NULL, **link = &newest;

	for (const struct call *call = original; call && calls->count < CALLS_MAX;
	     call = call->caller) {
		struct call_notes notes = call->notes;

		notes.entry.record.bytes.bytes = NULL;
		notes.thread = thread;
		notes.is_inherited = true;
		*link = new_call(calls, &notes);
		link = &(*link)->caller;
	}
	if (!newest)
		return;
	newest->fn_cfg = original->fn_cfg;
	newest->is_in_transit = original->is_in_transit;
	newest->is_astray = original->is_astray;
	newest->awaited = original->awaited;
	put_in(calls, newest, processes_of(&calls->processes, thread), original->stack);
}

void calls_clone(struct calls *calls, uint32_t child, bool is_thread)
{
	struct watched_process *process = present_process(calls);
	const struct watched_process *surveyed =
		number_table_get(&calls->processes.by_thread, child, 0);

	/* The parent ended before /proc was read, which has placed the child better. */
	if (calls->thread == child ||
	    (is_thread && surveyed && surveyed->is_sure && !process->is_sure))
		return;
	calls_end_thread(calls, child);
	if (is_thread) {
		processes_join(&calls->processes, child, process);
		return;
	}
	processes_fork(&calls->processes, child, process);
	for (const struct call *call = process->calls; call; call = call->next)
		if (call->notes.thread == calls->thread)
			inherit(calls, call, child);
}

static void end_calls_of(struct calls *calls, struct watched_process *process, bool are_lost)
{
	while (process->calls) {
		if (are_lost)
			end(calls, process->calls, ENDING_ABANDONED);
		else
			write_off(calls, process->calls);
	}
}

void calls_end_thread(struct calls *calls, uint32_t thread)
{
	struct watched_process *process = processes_leave(&calls->processes, thread);

	if (!process)
		return;
	end_calls_of(calls, process, false);
	processes_free_one(process);
}

static int by_entry(const void *left, const void *right)
{
	const struct call_notes *const *a = left, *const *b = right;

	return compare_numbers((*a)->entry.record.time, (*b)->entry.record.time);
}

static void list_place(struct call_notes ***list, size_t *count, struct call *newest)
{
	if (newest->awaited != AWAITED_SURELY && may_have_left_unseen(newest))
		return;
	for (struct call *call = newest; call; call = call->caller) {
		struct call_notes **item = array_add(list, count, sizeof(struct call_notes *));

		*item = &call->notes;
	}
}

struct call_notes **calls_list_open(const struct calls *calls,
				    const struct watched_process *process, size_t *count)
{
	struct call_notes **list = NULL;

	*count = 0;
	for (struct call *call = process ? process->calls : NULL; call; call = call->next)
		list_place(&list, count, call);
	for (size_t i = 0; !process && i < calls->by_place.capacity; i++)
		if (calls->by_place.slots[i].item)
			list_place(&list, count, calls->by_place.slots[i].item);
	if (list)
		qsort(list, *count, sizeof(struct call_notes *), by_entry);
	return list;
}

void calls_end_all(struct calls *calls, bool are_lost)
{
	const struct number_table *threads = &calls->processes.by_thread;

	for (size_t i = 0; calls->count && i < threads->capacity; i++)
		if (threads->slots[i].item)
			end_calls_of(calls, threads->slots[i].item, are_lost);
}

void calls_free(struct calls *calls)
{
	const struct number_table *threads = &calls->processes.by_thread;

	calls_end_all(calls, true);
	for (size_t i = 0; i < threads->capacity; i++) {
		struct watched_process *process = threads->slots[i].item;

		if (process && !--process->thread_count)
			processes_free_one(process);
	}
	for (struct call *next; calls->free_list; calls->free_list = next) {
		next = calls->free_list->caller;
		free(calls->free_list);
	}
	free(threads->slots);
	free(calls->by_place.slots);
}
