/* Refuses the types and registers that no kernel takes. It would blame only a whole line. */
#ifndef PLAN_VALIDITY_H
#define PLAN_VALIDITY_H

#include "arch/arch.h"
#include "kernel/fetch.h"

/* Checks placed fetches. Fails with the word that the user typed, and the valid ones. */
const char *validity_check(const struct fetch_list *list, const struct abi *abi, bool is_run,
			   bool takes_strings);

#endif
