/* Holds one name to the limits of depth and work. */
#ifndef DEMANGLE_BUDGET_H
#define DEMANGLE_BUDGET_H

#include "demangle/demangle.h"

/* The first failure sticks, so callers test once. */
struct budget {
	enum demangle_status status;
	unsigned depth;
	size_t work;
};

static inline void budget_fail(struct budget *budget, enum demangle_status status)
{
	if (budget->status == DEMANGLE_OK)
		budget->status = status;
}

/* False if the pass has failed, now or earlier. */
static inline bool budget_spend(struct budget *budget, size_t steps)
{
	budget->work += steps;
	if (budget->work > DEMANGLE_MAX_WORK)
		budget_fail(budget, DEMANGLE_OVER_LIMIT);
	return budget->status == DEMANGLE_OK;
}

/* Guards a recursive rule. After true, the caller owes a budget_leave(). */
static inline bool budget_enter(struct budget *budget)
{
	if (budget->depth == DEMANGLE_MAX_DEPTH)
		budget_fail(budget, DEMANGLE_OVER_LIMIT);
	if (!budget_spend(budget, 1))
		return false;
	budget->depth++;
	return true;
}

static inline void budget_leave(struct budget *budget)
{
	budget->depth--;
}

#endif
