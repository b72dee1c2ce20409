/* The watcher's part in copying stacks: turns the pieces' events on and off, as the policy says. */
#ifndef RUN_STACK_TUNER_H
#define RUN_STACK_TUNER_H

#include "kernel/instance.h"
#include "run/run_plan.h"
#include "run/stack_policy.h"

/* Does nothing while it is zeroed. */
struct stack_tuner {
	const struct run_plan *run;
	const struct instance *instance;
	struct stack_policy policy;
	unsigned enabled; /* pieces */
	unsigned ceiling; /* the pieces that bystanders can bear */
	uint64_t last_tick, last_copies;
};

/* For a run that `tunes_stacks`, once all its events are enabled. Borrows both. */
void stack_tuner_open(struct stack_tuner *tuner, const struct run_plan *run,
		      const struct instance *instance);

/* What the run's stacks have needed so far, in bytes; see stack_policy_learn(). */
void stack_tuner_learn(struct stack_tuner *tuner, unsigned needed, uint64_t shortfalls);

/* About ten times a second. Bystanders can bear a copy of `ceiling` bytes. */
void stack_tuner_tick(struct stack_tuner *tuner, unsigned ceiling);

/* While it is not settled, each step changes one piece: some kernels wait at each. */
bool stack_tuner_is_settled(const struct stack_tuner *tuner);
void stack_tuner_step(struct stack_tuner *tuner);

/* In bytes. */
unsigned stack_tuner_size(const struct stack_tuner *tuner);

#endif
