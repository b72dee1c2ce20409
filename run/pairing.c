#include "run/pairing.h"

#include <stdlib.h>

#include "support/search.h"

enum { LEAST_STACK_ALIGNMENT = 4 };

struct open_call {
	struct entry entry;
	struct open_call *older; /* at the same place */

	/* These count only in the newest call at a place, which stands for them all. */
	struct open_call *next, **link; /* among those of its process */
	struct traced_process *process;
	uint64_t stack_pointer;
	const struct function_cfg *fn_cfg; /* that it runs in; NULL with a uretprobe */
	enum awaited awaited;              /* the surest among the calls that end together */
	bool is_in_transit;                /* it has jumped, and not yet arrived in that function */
	bool is_looping, is_astray;
};

/*
 * A place has several lanes, which keep calls apart. Each point with a uretprobe has its own, since
 * its jumps are not followed.
 */
enum { LANE_FOLLOWED, LANE_ASTRAY, LANE_FIRST_URETPROBE };

static uint32_t uretprobe_lane(const struct point *point)
{
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a call without a point has a CFG */
	return LANE_FIRST_URETPROBE + point->number;
}

static uint64_t key_of(const struct traced_process *process, uint32_t lane)
{
	return (uint64_t)process->number << 32 | lane;
}

static void set_place(struct pairing *pairing, const struct open_call *call, struct open_call *item)
{
	uint32_t lane = call->is_astray ? LANE_ASTRAY
			: call->fn_cfg  ? LANE_FOLLOWED
					: uretprobe_lane(call->entry.point);

	number_table_set(&pairing->by_place, call->stack_pointer, key_of(call->process, lane),
			 item);
}

static struct open_call *find_in_lane(const struct pairing *pairing, const struct hit *hit,
				      uint64_t stack_pointer, uint32_t lane)
{
	return number_table_get(&pairing->by_place, stack_pointer, key_of(hit->process, lane));
}

static struct open_call *find(const struct pairing *pairing, const struct hit *hit,
			      uint64_t stack_pointer)
{
	return find_in_lane(pairing, hit, stack_pointer, LANE_FOLLOWED);
}

static void put_in(struct pairing *pairing, struct open_call *call, struct traced_process *process,
		   uint64_t stack_pointer)
{
	call->process = process;
	call->stack_pointer = stack_pointer;
	call->next = process->open_calls;
	call->link = &process->open_calls;
	if (call->next)
		call->next->link = &call->next;
	process->open_calls = call;
	process->open_call_count++;
	set_place(pairing, call, call);
}

static void take_out(struct pairing *pairing, struct open_call *call)
{
	*call->link = call->next;
	if (call->next)
		call->next->link = call->link;
	call->process->open_call_count--;
	set_place(pairing, call, NULL);
}

/* Calls are used again: while libc is probed, each malloc() of ours traps too. */
static struct open_call *new_call(struct pairing *pairing, const struct entry *entry)
{
	struct open_call *call =
		pairing->free_list ? pairing->free_list : xcalloc(1, sizeof(*call));

	pairing->free_list = call->older;
	pairing->count++;
	*call = (struct open_call){ .entry = *entry, .awaited = entry->awaited };
	return call;
}

/* Ends a call that is at no place, and returns the next older one. */
static struct open_call *end_one(struct pairing *pairing, const struct hit *hit,
				 struct open_call *call, enum ending ending)
{
	struct open_call *older = call->older;

	pairing->on_end(&call->entry, ending, hit, pairing->context);
	call->older = pairing->free_list;
	pairing->free_list = call;
	pairing->count--;
	return older;
}

static void end(struct pairing *pairing, const struct hit *hit, struct open_call *call,
		enum ending ending)
{
	take_out(pairing, call);
	while (call)
		call = end_one(pairing, hit, call, ending);
}

void pairing_distrust(struct pairing *pairing, const struct function_cfg *fn_cfg)
{
	number_table_set(&pairing->unprobed, (uintptr_t)fn_cfg, 0, pairing);
}

static bool has_unseen_exit(const struct pairing *pairing, const struct function_cfg *chunk)
{
	return chunk->unseen || number_table_get(&pairing->unprobed, (uintptr_t)chunk, 0);
}

static bool may_have_left_unseen(const struct pairing *pairing, const struct open_call *call)
{
	if (!call->fn_cfg)
		return false;
	for (size_t i = 0; i < call->fn_cfg->chunk_count; i++)
		if (has_unseen_exit(pairing, call->fn_cfg->chunks[i]))
			return true;
	/* A jump through the GOT may lead to a library that was not foreseen. */
	return call->is_astray || call->is_in_transit;
}

/* The call is over, or can no longer be told from another. */
static void give_up(struct pairing *pairing, const struct hit *hit, struct open_call *call)
{
	end(pairing, hit, call,
	    may_have_left_unseen(pairing, call) ? ENDING_UNSEEN : ENDING_ABANDONED);
}

/* The call's caller has gone on without it, or no more hits will come. */
static void write_off(struct pairing *pairing, const struct hit *hit, struct open_call *call)
{
	if (call->awaited == AWAITED_SURELY)
		end(pairing, hit, call, ENDING_ABANDONED);
	else
		give_up(pairing, hit, call);
}

static bool runs_on_into(const struct function_cfg *fn_cfg, const struct function_cfg *next)
{
	for (size_t i = 0; i < fn_cfg->chunk_count; i++)
		if (fn_cfg->chunks[i]->next == next)
			return true;
	return false;
}

/* A call whose callee has its very stack pointer waits one byte higher. */
static uint64_t aside(const struct hit *hit)
{
	return hit->stack_pointer + 1;
}

static void vacate(struct pairing *pairing, const struct hit *hit, uint64_t stack_pointer)
{
	struct open_call *call = find(pairing, hit, stack_pointer);

	if (call)
		give_up(pairing, hit, call);
}

static void shift(struct pairing *pairing, const struct hit *hit, struct open_call *call,
		  uint64_t to)
{
	vacate(pairing, hit, to);
	take_out(pairing, call);
	put_in(pairing, call, call->process, to);
}

/* The call at the hit's place that runs in the hit's code, or NULL. */
static struct open_call *running_call(struct pairing *pairing, const struct hit *hit)
{
	struct open_call *call = find(pairing, hit, hit->stack_pointer);

	if (call && function_cfg_has_chunk(call->fn_cfg, hit->site->fn_cfg))
		return call;
	call = find(pairing, hit, aside(hit));
	if (!call || !function_cfg_has_chunk(call->fn_cfg, hit->site->fn_cfg))
		return NULL;
	shift(pairing, hit, call, hit->stack_pointer);
	return call;
}

bool pairing_arrive(struct pairing *pairing, const struct hit *hit)
{
	const struct function_cfg *fn_cfg = hit->site->fn_cfg;
	bool is_in_function = running_call(pairing, hit);
	struct open_call *call = find(pairing, hit, hit->stack_pointer);

	if (!call)
		return true;
	if (!(call->is_in_transit && is_in_function) && !runs_on_into(call->fn_cfg, fn_cfg)) {
		if (call->fn_cfg->calls_in_place && !is_in_function)
			shift(pairing, hit, call, aside(hit));
		else
			give_up(pairing, hit, call);
		return true;
	}

	bool is_looping = call->is_looping;

	call->fn_cfg = fn_cfg;
	call->is_in_transit = call->is_looping = false;
	return !is_looping;
}

static void push(struct pairing *pairing, const struct hit *hit, struct open_call *older,
		 const struct function_cfg *fn_cfg, const struct entry *entry)
{
	if (pairing->count == PAIRING_MAX_CALLS) {
		pairing->on_end(entry, ENDING_UNSEEN, hit, pairing->context);
		return;
	}

	struct open_call *call = new_call(pairing, entry);

	if (older)
		take_out(pairing, older);
	call->older = older;
	if (older && older->awaited > call->awaited)
		call->awaited = older->awaited;
	call->fn_cfg = fn_cfg;
	put_in(pairing, call, hit->process, hit->stack_pointer);
}

void pairing_enter(struct pairing *pairing, const struct hit *hit, const struct entry *entry)
{
	struct open_call *astray =
		entry->return_address ? find_in_lane(pairing, hit, hit->stack_pointer, LANE_ASTRAY)
				      : NULL;

	/* This is where the astray call has jumped to, unless its caller may have called anew. */
	if (astray && (entry->awaited || entry->return_address != astray->entry.return_address))
		give_up(pairing, hit, astray);
	push(pairing, hit, find(pairing, hit, hit->stack_pointer), hit->site->fn_cfg, entry);
}

bool pairing_return(struct pairing *pairing, const struct hit *hit)
{
	struct open_call *call = running_call(pairing, hit);

	if (call)
		end(pairing, hit, call, ENDING_RETURN);
	return call != NULL;
}

void pairing_lose(struct pairing *pairing, const struct hit *hit)
{
	struct open_call *call = running_call(pairing, hit), *oldest = call;

	if (!call)
		return;

	struct open_call *astray = find_in_lane(pairing, hit, hit->stack_pointer, LANE_ASTRAY);

	if (astray && astray->entry.return_address != call->entry.return_address) {
		give_up(pairing, hit, astray);
		astray = NULL;
	}
	if (!astray && !call->awaited) {
		end(pairing, hit, call, ENDING_UNSEEN);
		return;
	}
	take_out(pairing, call);
	if (astray)
		take_out(pairing, astray);
	while (oldest->older)
		oldest = oldest->older;
	oldest->older = astray;
	call->is_astray = true;
	put_in(pairing, call, call->process, hit->stack_pointer);
}

void pairing_end_if_unprobed(struct pairing *pairing, const struct hit *hit)
{
	const struct function_cfg *fn_cfg = hit->site->fn_cfg;

	if (!has_unseen_exit(pairing, fn_cfg))
		return;
	for (size_t i = 0; i < fn_cfg->chunk_count; i++)
		if (fn_cfg->chunks[i]->exit_count)
			return;
	pairing_lose(pairing, hit);
}

void pairing_resume(struct pairing *pairing, const struct hit *hit, uint32_t address,
		    enum ending ending)
{
	unsigned popped = pairing->arch->least_popped;
	struct open_call *call = find(pairing, hit, hit->stack_pointer - popped);

	/* It left by an exit that takes no probe. With a link register, this may be the caller. */
	if (call && call->awaited && call->entry.return_address == address)
		end(pairing, hit, call, ending);
	else if (call && call->awaited && (popped || !call->fn_cfg->calls_in_place))
		write_off(pairing, hit, call);
	call = find_in_lane(pairing, hit, hit->stack_pointer - popped, LANE_ASTRAY);
	if (call && call->entry.return_address == address)
		end(pairing, hit, call, ending);
	else if (call)
		write_off(pairing, hit, call);
}

void pairing_jump(struct pairing *pairing, const struct hit *hit)
{
	const struct function_cfg *destination = hit->site->exit->destination;
	struct open_call *call = running_call(pairing, hit);

	/* A loop that was running before the probes came must not pass for a call either. */
	if (destination == hit->site->fn_cfg && !call) {
		vacate(pairing, hit, hit->stack_pointer);
		push(pairing, hit, NULL, destination, &(struct entry){ 0 });
		call = running_call(pairing, hit);
	}
	if (!call)
		return;
	call->is_looping = destination == call->fn_cfg;
	call->is_in_transit = true;
	call->fn_cfg = destination;
}

/* Older calls at its place may be over, by longjmp(), or be tail calls that will still return. */
void pairing_enter_uretprobe(struct pairing *pairing, const struct hit *hit,
			     const struct entry *entry)
{
	struct open_call *newest =
		find_in_lane(pairing, hit, hit->stack_pointer, uretprobe_lane(entry->point));
	struct open_call *last_kept = newest;

	for (int count = 2; last_kept && count < PAIRING_MAX_URETPROBES_AT_A_PLACE; count++)
		last_kept = last_kept->older;
	if (last_kept && last_kept->older)
		last_kept->older = end_one(pairing, hit, last_kept->older, ENDING_ABANDONED);
	push(pairing, hit, newest, NULL, entry);
}

bool pairing_return_uretprobe(struct pairing *pairing, const struct hit *hit)
{
	for (unsigned popped = pairing->arch->least_popped; popped <= pairing->arch->most_popped;
	     popped += LEAST_STACK_ALIGNMENT) {
		uint64_t stack_pointer = hit->stack_pointer - popped;
		struct open_call *call =
			find_in_lane(pairing, hit, stack_pointer, uretprobe_lane(hit->site->point));

		if (!call)
			continue;
		take_out(pairing, call);
		call = end_one(pairing, hit, call, ENDING_RETURN);
		if (call)
			put_in(pairing, call, hit->process, stack_pointer);
		return true;
	}
	return false;
}

/* Takes the calls in a range of the stack out, and lists them by `next`. */
static struct open_call *take_range(struct pairing *pairing, const struct hit *hit, uint64_t from,
				    uint64_t size)
{
	bool by_address = size / LEAST_STACK_ALIGNMENT < hit->process->open_call_count;
	struct open_call *taken = NULL, *next = hit->process->open_calls;

	for (uint64_t at = 0; by_address ? at < size : next != NULL; at += LEAST_STACK_ALIGNMENT) {
		struct open_call *call = by_address ? find(pairing, hit, from + at) : next;

		next = call ? call->next : NULL;
		if (!call || !call->fn_cfg || call->is_astray || call->stack_pointer - from >= size)
			continue;
		take_out(pairing, call);
		call->next = taken;
		taken = call;
	}
	return taken;
}

void pairing_move(struct pairing *pairing, const struct hit *hit, uint64_t from, uint64_t to,
		  uint64_t size)
{
	struct open_call *moved = take_range(pairing, hit, from, size), *next;
	struct open_call *overwritten = take_range(pairing, hit, to, size);

	for (; overwritten; overwritten = next) {
		next = overwritten->next;
		put_in(pairing, overwritten, hit->process, overwritten->stack_pointer);
		give_up(pairing, hit, overwritten);
	}
	for (; moved; moved = next) {
		next = moved->next;
		put_in(pairing, moved, hit->process, moved->stack_pointer - from + to);
	}
}

static void inherit(struct pairing *pairing, const struct open_call *original,
		    const struct hit *child, pairing_copier *copy)
{
	struct open_call *newest = NULL, **link = &newest;

	for (const struct open_call *call = original; call && pairing->count < PAIRING_MAX_CALLS;
	     call = call->older) {
		struct entry entry = call->entry;

		entry.call = entry.call ? copy(entry.call, pairing->context) : NULL;
		entry.is_inherited |= call->entry.call && !entry.call;
		entry.thread = child->thread;
		*link = new_call(pairing, &entry);
		link = &(*link)->older;
	}
	if (!newest)
		return;
	newest->fn_cfg = original->fn_cfg;
	newest->is_in_transit = original->is_in_transit;
	newest->is_astray = original->is_astray;
	newest->awaited = original->awaited;
	put_in(pairing, newest, child->process, original->stack_pointer);
}

void pairing_fork(struct pairing *pairing, const struct hit *hit, const struct hit *child,
		  pairing_copier *copy)
{
	for (const struct open_call *call = hit->process->open_calls; call; call = call->next)
		if (call->entry.thread == hit->thread)
			inherit(pairing, call, child, copy);
}

void pairing_end_process(struct pairing *pairing, const struct hit *hit, bool are_lost)
{
	while (hit->process->open_calls) {
		if (are_lost)
			end(pairing, hit, hit->process->open_calls, ENDING_ABANDONED);
		else
			write_off(pairing, hit, hit->process->open_calls);
	}
}

static int by_start(const void *left, const void *right)
{
	const struct call *const *a = left, *const *b = right;

	return compare_numbers((*a)->start, (*b)->start);
}

static void list_wanted(struct call ***list, size_t *count, const struct open_call *newest)
{
	for (const struct open_call *call = newest; call; call = call->older)
		if (call->entry.call)
			*(struct call **)array_add(list, count, sizeof(struct call *)) =
				call->entry.call;
}

static void list_place(const struct pairing *pairing, struct call ***list, size_t *count,
		       const struct open_call *newest)
{
	if (newest->awaited == AWAITED_SURELY || !may_have_left_unseen(pairing, newest))
		list_wanted(list, count, newest);
}

struct call **pairing_list_all(const struct traced_process *process, size_t *count)
{
	struct call **list = NULL;

	*count = 0;
	for (const struct open_call *call = process->open_calls; call; call = call->next)
		list_wanted(&list, count, call);
	if (list)
		qsort(list, *count, sizeof(struct call *), by_start);
	return list;
}

struct call **pairing_list_open(const struct pairing *pairing, const struct traced_process *process,
				size_t *count)
{
	struct call **list = NULL;

	*count = 0;
	for (struct open_call *call = process ? process->open_calls : NULL; call; call = call->next)
		list_place(pairing, &list, count, call);
	for (size_t i = 0; !process && i < pairing->by_place.capacity; i++)
		if (pairing->by_place.slots[i].item)
			list_place(pairing, &list, count, pairing->by_place.slots[i].item);
	if (list)
		qsort(list, *count, sizeof(struct call *), by_start);
	return list;
}

void pairing_init(struct pairing *pairing, const struct arch *arch, pairing_handler *on_end,
		  void *context)
{
	*pairing = (struct pairing){ .on_end = on_end, .context = context, .arch = arch };
}

void pairing_free(struct pairing *pairing)
{
	for (struct open_call *call; (call = pairing->free_list); free(call))
		pairing->free_list = call->older;
	free(pairing->by_place.slots);
	free(pairing->unprobed.slots);
}
