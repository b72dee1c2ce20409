/*
 * How much of each stack to copy. The kernel cannot stop at a stack's end, and each word past it is
 * a page fault, so a long copy is dearest for the shallow stacks that need it least. A run starts
 * with all pieces of the copy. While hits come fast, it drops those that no stack has needed, half
 * at a time. It takes all back when a stack comes up short, or when hits are rare again.
 *
 * This is the arithmetic alone. Sizes count pieces.
 */
#ifndef RUN_STACK_POLICY_H
#define RUN_STACK_POLICY_H

#include <stdint.h>

struct stack_policy {
	unsigned most, needed;
	unsigned wanted; /* the answer */

	double hits, shortfalls;
	double waste; /* copies of pieces that no stack has needed, less what time has forgiven */
	double calm_seconds;
};

void stack_policy_init(struct stack_policy *policy, unsigned least, unsigned most);

/*
 * After each round of records. Pieces are dropped only here, since stacks that are still unread may
 * need them. `shortfalls` counts those so far that a longer copy would have led further into.
 */
void stack_policy_learn(struct stack_policy *policy, unsigned needed, uint64_t shortfalls);

/* In so many seconds, the kernel has copied `copies` pieces, `size` of them at each hit. */
void stack_policy_tick(struct stack_policy *policy, double seconds, uint64_t copies, unsigned size);

#endif
