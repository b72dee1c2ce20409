#include "plan/callees.h"

#include <stdlib.h>

#include "find/exclusion.h"

bool callees_exclude(const struct callees *callees, const struct function_set *names,
		     const struct target *target, uint64_t offset)
{
	for (size_t i = 0; i < callees->exclusion_count; i++)
		if (exclusion_match(&callees->exclusions[i], names, target, offset))
			return true;
	return false;
}

void callees_free(struct callees *callees)
{
	for (size_t i = 0; i < callees->count; i++) {
		outgoing_free(&callees->callers[i]->calls);
		free(callees->callers[i]);
	}
	for (size_t i = 0; i < callees->exclusion_count; i++)
		matcher_free(&callees->exclusions[i]);
	free(callees->callers);
	free(callees->exclusions);
	free(callees->by_start.slots);
	free(callees->by_return_address.slots);
}
