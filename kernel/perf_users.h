/* Does any process have a perf event open? The kernel does not show which event. */
#ifndef KERNEL_PERF_USERS_H
#define KERNEL_PERF_USERS_H

#include <stdbool.h>

/* Also true if some processes are hidden from us. Only the first call looks. */
bool perf_may_be_in_use(void);

#endif
