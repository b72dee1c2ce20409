/* Text that is needed only for a moment, such as a path for one system call. */
#ifndef SUPPORT_SCRATCH_H
#define SUPPORT_SCRATCH_H

#include "support/memory.h"

/* Valid until the next call, which may quote it. So give it only to code that makes none. */
const char *scratch_text(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));

#endif
