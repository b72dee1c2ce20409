#include "run/clocks.h"

#include <stdlib.h>

#include "support/memory.h"

struct clock {
	struct clock_reading total; /* its waits, up to `since` */
	enum thread_state state;
	uint64_t since;
	uint32_t thread; /* that a goroutine was last seen on */
};

static struct clock *find(const struct traced_process *process, uint64_t stack_id)
{
	return process ? number_table_get(&process->clocks, stack_id, 0) : NULL;
}

static struct clock *clock_of(struct traced_process *process, uint64_t stack_id)
{
	/* A span may outlast its thread, and must not read the clock of a later one with its ID. */
	static uint32_t last_owner;
	struct clock *clock = find(process, stack_id);

	if (!clock) {
		clock = xcalloc(1, sizeof(*clock));
		clock->total = (struct clock_reading){ .owner = ++last_owner, .turn = 1 };
		number_table_set(&process->clocks, stack_id, 0, clock);
	}
	return clock;
}

static void advance(struct clock *clock, enum thread_state state, uint64_t time)
{
	uint64_t passed = time > clock->since ? time - clock->since : 0;

	if (clock->state == THREAD_RUNNABLE)
		clock->total.runq += passed;
	else if (clock->state == THREAD_ASLEEP)
		clock->total.sleep += passed;
	clock->state = state;
	clock->since = time;
}

void clocks_take_hit(const struct runner *runner, uint64_t time, uint64_t cost)
{
	struct clock *own = clock_of(runner->process, runner->stack_id);

	own->total.probes += cost;
	own->total.turn += own->thread != runner->thread;
	own->thread = runner->thread;
	advance(runner->stack_id == runner->thread ? own
						   : clock_of(runner->process, runner->thread),
		THREAD_RUNNING, time);
}

void clocks_set_state(struct traced_process *process, uint32_t thread, enum thread_state state,
		      uint64_t time)
{
	struct clock *clock = find(process, thread);

	if (clock)
		advance(clock, state, time);
}

void clocks_wake(struct traced_process *process, uint32_t thread, uint64_t time)
{
	struct clock *clock = find(process, thread);

	/* A thread may be woken before it has left its CPU. */
	if (clock && clock->state == THREAD_ASLEEP)
		advance(clock, THREAD_RUNNABLE, time);
}

void clocks_schedule(struct traced_process *process, uint64_t goroutine)
{
	struct clock *clock = find(process, goroutine);

	if (clock)
		clock->total.turn++;
}

void clocks_read(struct clock_reading *reading, const struct runner *runner, uint64_t time,
		 bool is_at_hit)
{
	const struct clock *own = find(runner->process, runner->stack_id);
	const struct clock *threads = runner->stack_id == runner->thread ? own
				      : is_at_hit ? find(runner->process, runner->thread)
						  : NULL;

	*reading = (struct clock_reading){ 0 };
	if (!own)
		return;
	reading->probes = own->total.probes;
	reading->owner = own->total.owner;
	if (!threads)
		return;

	uint64_t passed = time > threads->since ? time - threads->since : 0;

	reading->runq = threads->total.runq + (threads->state == THREAD_RUNNABLE ? passed : 0);
	reading->sleep = threads->total.sleep + (threads->state == THREAD_ASLEEP ? passed : 0);
	reading->turn = own->total.turn;
}

struct time_split clocks_between(const struct clock_reading *start, const struct clock_reading *end)
{
	if (!start->owner || start->owner != end->owner)
		return (struct time_split){ 0 };
	return (struct time_split){ end->probes - start->probes, end->runq - start->runq,
				    end->sleep - start->sleep,
				    start->turn && start->turn == end->turn };
}

void clocks_end_thread(struct traced_process *process, uint32_t thread)
{
	struct clock *clock = find(process, thread);

	if (clock)
		number_table_set(&process->clocks, thread, 0, NULL);
	free(clock);
}
