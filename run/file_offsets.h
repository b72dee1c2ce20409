/*
 * Corrects fetches of the form @+OFFSET, which many kernels read at twice that offset. The fix has
 * reached some releases of each series, under numbers that distributions hide, so only a trial
 * tells.
 */
#ifndef RUN_FILE_OFFSETS_H
#define RUN_FILE_OFFSETS_H

#include "plan/plan.h"

/*
 * Gives each site that has such a fetch one that reads the right place. A run counts from the
 * instruction pointer wherever it can, even in a dry run. Any other fetch stays as it was typed if
 * this kernel reads it rightly, or if this is a dry run, which cannot try the kernel.
 */
const char *file_offsets_correct(struct plan *plan);

#endif
