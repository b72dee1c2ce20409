#include "run/stack_policy.h"

/* If a piece that faults throughout takes 0.1 ms, these are 0.1 s and 2% of a CPU. */
enum { WASTE_PER_STEP = 1000, FORGIVEN_PER_SECOND = 200 };

/* Nothing is dropped while more than one stack in so many has come up short. */
enum { HITS_PER_SHORTFALL = 100 };

enum { CALM_SECONDS = 10 };

void stack_policy_init(struct stack_policy *policy, unsigned least, unsigned most)
{
	*policy = (struct stack_policy){ .most = most, .needed = least, .wanted = most };
}

void stack_policy_learn(struct stack_policy *policy, unsigned needed, uint64_t shortfalls)
{
	policy->needed = needed < policy->most ? needed : policy->most;
	if ((double)shortfalls > policy->shortfalls || policy->wanted < policy->needed) {
		policy->wanted = policy->most;
		policy->waste = 0;
	} else if (policy->waste >= WASTE_PER_STEP &&
		   policy->hits >= HITS_PER_SHORTFALL * policy->shortfalls) {
		policy->wanted = policy->needed + (policy->wanted - policy->needed) / 2;
		policy->waste = 0;
	}
	policy->shortfalls = (double)shortfalls;
}

void stack_policy_tick(struct stack_policy *policy, double seconds, uint64_t copies, unsigned size)
{
	double hits = (double)copies / size, forgiven = FORGIVEN_PER_SECOND * seconds;
	unsigned spare = policy->wanted - policy->needed;

	policy->hits += hits;
	policy->waste += hits * spare - forgiven;
	if (policy->waste < 0)
		policy->waste = 0;
	policy->calm_seconds += seconds;
	if (hits * (policy->most - policy->needed) > forgiven)
		policy->calm_seconds = 0;
	if (policy->calm_seconds >= CALM_SECONDS)
		policy->wanted = policy->most;
}
