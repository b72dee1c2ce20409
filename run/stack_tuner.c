#include "run/stack_tuner.h"

#include "kernel/profile.h"
#include "run/run_events.h"
#include "support/clock.h"

static uint64_t count_copies(const struct stack_tuner *tuner)
{
	return profile_hits(&tuner->instance->tracefs, run_events_is_stack);
}

static unsigned at_least_usual(unsigned pieces)
{
	return pieces > STACK_USUAL_PIECES ? pieces : STACK_USUAL_PIECES;
}

void stack_tuner_open(struct stack_tuner *tuner, const struct run_plan *run,
		      const struct instance *instance)
{
	unsigned most = stack_pieces_for(run->stack_size);

	*tuner = (struct stack_tuner){
		run, instance, .enabled = most, .ceiling = most, .last_tick = clock_now(),
	};
	stack_policy_init(&tuner->policy, STACK_USUAL_PIECES, most);
	tuner->last_copies = count_copies(tuner);
}

void stack_tuner_learn(struct stack_tuner *tuner, unsigned needed, uint64_t shortfalls)
{
	stack_policy_learn(&tuner->policy, at_least_usual(stack_pieces_for(needed)), shortfalls);
}

void stack_tuner_tick(struct stack_tuner *tuner, unsigned ceiling)
{
	if (!tuner->run)
		return;

	uint64_t now = clock_now(), copies = count_copies(tuner);

	/* The sum falls when another run ends. */
	stack_policy_tick(&tuner->policy, (double)(now - tuner->last_tick) / 1e9,
			  copies > tuner->last_copies ? copies - tuner->last_copies : 0,
			  tuner->enabled);
	tuner->last_tick = now;
	tuner->last_copies = copies;
	tuner->ceiling = at_least_usual(stack_pieces_for(ceiling));
}

static unsigned goal_of(const struct stack_tuner *tuner)
{
	return tuner->policy.wanted < tuner->ceiling ? tuner->policy.wanted : tuner->ceiling;
}

bool stack_tuner_is_settled(const struct stack_tuner *tuner)
{
	return tuner->enabled == goal_of(tuner);
}

/* An event that the kernel refused is not there. After any other failure, stacks show as cut. */
void stack_tuner_step(struct stack_tuner *tuner)
{
	const struct run_plan *run = tuner->run;
	bool grows = goal_of(tuner) > tuner->enabled;
	unsigned piece = grows ? tuner->enabled++ : --tuner->enabled;

	for (const struct run_event *event = run->events;
	     event < run->events + run->probe_event_count; event++)
		if (event->layout.kind == EVENT_STACK && event->layout.piece == piece)
			instance_set_event(tuner->instance, event->group, event->name, "enable",
					   grows ? "1" : "0");
}

unsigned stack_tuner_size(const struct stack_tuner *tuner)
{
	unsigned size = tuner->enabled * (unsigned)STACK_PIECE_SIZE;

	return size < tuner->run->stack_size ? size : tuner->run->stack_size;
}
