#include "watch/calls.h"

#include <stdlib.h>

enum { LEAST_STACK_ALIGNMENT = 4 };

struct call {
	struct call_notes notes;
	struct call *caller; /* the one before it at this place */

	/* The rest counts only in the newest call at a place, which stands for them all. */
	struct call *next, **link; /* among those of its process */
	struct watched_process *process;
	uint64_t stack;
	const struct body *body; /* that it runs in; NULL with the kernel's return probe */
	bool is_in_transit;      /* it has jumped, and not yet arrived in that body */
	bool is_looping;
};

/* Calls with the kernel's return probe keep apart, since their jumps are not followed. */
static uint64_t realm(const struct watched_process *process, bool is_probed, uint32_t point)
{
	return (uint64_t)process->number << 32 | (is_probed ? point + 1 : 0);
}

static uint64_t realm_of(const struct call *call)
{
	return realm(call->process, !call->body, call->notes.point);
}

static struct call *find(struct calls *calls, struct moment at)
{
	return number_table_get(&calls->by_place, at.stack,
				realm(processes_of(&calls->processes, at.thread), false, 0));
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
	number_table_set(&calls->by_place, stack, realm_of(call), call);
}

static void take_out(struct calls *calls, struct call *call)
{
	*call->link = call->next;
	if (call->next)
		call->next->link = call->link;
	call->process->call_count--;
	number_table_set(&calls->by_place, call->stack, realm_of(call), NULL);
}

/* Calls are used again: while libc is probed, each malloc() of ours traps too. */
static struct call *new_call(struct calls *calls, const struct call_notes *notes)
{
	struct call *call = calls->spare ? calls->spare : allocate(1, sizeof(*call));
	struct span bytes = notes->entry.record.bytes;

	calls->spare = call->caller;
	calls->count++;
	*call = (struct call){ .notes = *notes };
	if (bytes.bytes)
		call->notes.entry.record.bytes.bytes =
			memcpy(allocate(1, bytes.size + 1), bytes.bytes, bytes.size);
	return call;
}

/* Ends one that is at no place, and gives its caller. */
static struct call *end_one(struct calls *calls, struct call *call, enum ending ending)
{
	struct call *caller = call->caller;

	calls->on_end(&call->notes, ending, calls->context);
	if (call->notes.entry.record.bytes.bytes)
		free((void *)call->notes.entry.record.bytes.bytes);
	call->caller = calls->spare;
	calls->spare = call;
	calls->count--;
	return caller;
}

static void end(struct calls *calls, struct call *call, enum ending ending)
{
	take_out(calls, call);
	while (call)
		call = end_one(calls, call, ending);
}

static bool has_unseen_exit(const struct body *body)
{
	for (size_t i = 0; i < body->part_count; i++)
		if (body->parts[i]->unseen)
			return true;
	return false;
}

/* It is over, or can no longer be told from another. */
static void give_up(struct calls *calls, struct call *call)
{
	/* A slot may lead to a library that was not foreseen. */
	bool is_unseen = call->body && (call->is_in_transit || has_unseen_exit(call->body));

	end(calls, call, is_unseen ? ENDING_UNSEEN : ENDING_ABANDONED);
}

static bool runs_on_into(const struct body *body, const struct body *next)
{
	for (size_t i = 0; i < body->part_count; i++)
		if (body->parts[i]->next == next)
			return true;
	return false;
}

/* A call whose callee has its very stack pointer waits one byte higher. */
static struct moment aside(struct moment at)
{
	return (struct moment){ at.thread, at.stack + 1 };
}

static void vacate(struct calls *calls, struct moment at)
{
	struct call *call = find(calls, at);

	if (call)
		give_up(calls, call);
}

static void shift(struct calls *calls, struct call *call, struct moment to)
{
	vacate(calls, to);
	take_out(calls, call);
	put_in(calls, call, call->process, to.stack);
}

/* The call at this place that runs in `part`, or NULL. */
static struct call *running_in(struct calls *calls, struct moment at, const struct body *part)
{
	struct call *call = find(calls, at);

	if (call && body_has_part(call->body, part))
		return call;
	call = find(calls, aside(at));
	if (!call || !body_has_part(call->body, part))
		return NULL;
	shift(calls, call, at);
	return call;
}

bool calls_arrive(struct calls *calls, struct moment at, const struct body *body)
{
	bool is_in_body = running_in(calls, at, body);
	struct call *call = find(calls, at);

	if (!call)
		return true;
	if (!(call->is_in_transit && is_in_body) && !runs_on_into(call->body, body)) {
		if (call->body->calls_in_place && !is_in_body)
			shift(calls, call, aside(at));
		else
			give_up(calls, call);
		return true;
	}

	bool is_looping = call->is_looping;

	call->body = body;
	call->is_in_transit = call->is_looping = false;
	return !is_looping;
}

static void push(struct calls *calls, struct moment at, struct call *caller,
		 const struct body *body, const struct call_notes *notes)
{
	if (calls->count == CALLS_MAX) {
		calls->on_end(notes, ENDING_UNSEEN, calls->context);
		return;
	}

	struct call *call = new_call(calls, notes);

	if (caller)
		take_out(calls, caller);
	call->caller = caller;
	call->body = body;
	put_in(calls, call, processes_of(&calls->processes, at.thread), at.stack);
}

void calls_enter(struct calls *calls, struct moment at, const struct body *body,
		 const struct call_notes *notes)
{
	push(calls, at, find(calls, at), body, notes);
}

bool calls_leave(struct calls *calls, struct moment at, const struct body *part, enum ending ending)
{
	struct call *call = running_in(calls, at, part);

	if (call)
		end(calls, call, ending);
	return call != NULL;
}

void calls_jump(struct calls *calls, struct moment at, const struct body *part,
		const struct exit *exit)
{
	struct call *call = running_in(calls, at, part);

	/* A loop that was running before the probes came is no call either. */
	if (exit->destination == part && !call) {
		vacate(calls, at);
		push(calls, at, NULL, part, &(struct call_notes){ .is_unwanted = true });
		call = running_in(calls, at, part);
	}
	if (!call)
		return;
	call->is_looping = exit->destination == call->body;
	call->is_in_transit = true;
	call->body = exit->destination;
}

/* Older ones at its place may be over, by longjmp, or be tail calls that will still return. */
void calls_enter_probed(struct calls *calls, struct moment at, const struct call_notes *notes)
{
	struct call *newest = number_table_get(
		&calls->by_place, at.stack,
		realm(processes_of(&calls->processes, at.thread), true, notes->point));
	struct call *last_kept = newest;

	for (int count = 2; last_kept && count < CALLS_MAX_RETURN_PROBES_AT_A_PLACE; count++)
		last_kept = last_kept->caller;
	if (last_kept && last_kept->caller)
		last_kept->caller = end_one(calls, last_kept->caller, ENDING_ABANDONED);
	push(calls, at, newest, NULL, notes);
}

bool calls_leave_probed(struct calls *calls, struct moment at, uint32_t point)
{
	struct watched_process *process = processes_of(&calls->processes, at.thread);

	for (unsigned popped = calls->least_popped; popped <= calls->most_popped;
	     popped += LEAST_STACK_ALIGNMENT) {
		struct call *call = number_table_get(&calls->by_place, at.stack - popped,
						     realm(process, true, point));

		if (!call)
			continue;
		take_out(calls, call);
		call = end_one(calls, call, ENDING_RETURN);
		if (call)
			put_in(calls, call, process, at.stack - popped);
		return true;
	}
	return false;
}

/* Takes the calls in a range of the stack out, and lists them by `next`. */
static struct call *take_range(struct calls *calls, struct moment from, uint64_t size)
{
	struct watched_process *process = processes_of(&calls->processes, from.thread);
	bool by_address = size / LEAST_STACK_ALIGNMENT < process->call_count;
	struct call *taken = NULL, *next = process->calls;

	for (uint64_t at = 0; by_address ? at < size : next != NULL; at += LEAST_STACK_ALIGNMENT) {
		struct call *call =
			by_address ? find(calls, (struct moment){ from.thread, from.stack + at })
				   : next;

		next = call ? call->next : NULL;
		if (!call || !call->body || call->stack - from.stack >= size)
			continue;
		take_out(calls, call);
		call->next = taken;
		taken = call;
	}
	return taken;
}

void calls_move(struct calls *calls, struct moment from, uint64_t to, uint64_t size)
{
	struct call *moved = take_range(calls, from, size), *next;
	struct call *overwritten = take_range(calls, (struct moment){ from.thread, to }, size);

	for (; overwritten; overwritten = next) {
		next = overwritten->next;
		put_in(calls, overwritten, overwritten->process, overwritten->stack);
		give_up(calls, overwritten);
	}
	for (; moved; moved = next) {
		next = moved->next;
		put_in(calls, moved, moved->process, moved->stack - from.stack + to);
	}
}

static void inherit(struct calls *calls, const struct call *original, uint32_t thread)
{
	struct call *newest = NULL, **link = &newest;

	for (const struct call *call = original; call && calls->count < CALLS_MAX;
	     call = call->caller) {
		struct call_notes notes = call->notes;

		notes.entry.record.bytes = (struct span){ 0 };
		notes.thread = thread;
		notes.is_inherited = true;
		*link = new_call(calls, &notes);
		link = &(*link)->caller;
	}
	if (!newest)
		return;
	newest->body = original->body;
	newest->is_in_transit = original->is_in_transit;
	put_in(calls, newest, processes_of(&calls->processes, thread), original->stack);
}

void calls_clone(struct calls *calls, uint32_t parent, uint32_t child, bool is_thread)
{
	struct watched_process *process = processes_of(&calls->processes, parent);
	const struct watched_process *surveyed =
		number_table_get(&calls->processes.by_thread, child, 0);

	/* The parent ended before /proc was read, which has placed the child better. */
	if (parent == child || (is_thread && surveyed && surveyed->is_sure && !process->is_sure))
		return;
	calls_end_thread(calls, child);
	if (is_thread) {
		processes_join(&calls->processes, child, process);
		return;
	}
	processes_fork(&calls->processes, child, process);
	for (const struct call *call = process->calls; call; call = call->next)
		if (call->notes.thread == parent)
			inherit(calls, call, child);
}

static void end_calls_of(struct calls *calls, struct watched_process *process, bool are_lost)
{
	while (process->calls) {
		if (are_lost)
			end(calls, process->calls, ENDING_ABANDONED);
		else
			give_up(calls, process->calls);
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
	for (struct call *next; calls->spare; calls->spare = next) {
		next = calls->spare->caller;
		free(calls->spare);
	}
	free(threads->slots);
	free(calls->by_place.slots);
}
