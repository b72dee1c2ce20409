/*
 * @+OFFSET. Many kernels read at twice that offset. The fix has reached some releases of each
 * series, under numbers that distributions hide, so only a trial tells.
 */
#ifndef RUN_FILE_OFFSETS_H
#define RUN_FILE_OFFSETS_H

#include "plan/plan.h"

/*
 * Gives each site that has such a fetch one that reads the right place. An added probe keeps what
 * was typed if this kernel reads that rightly, and so does a dry run, which cannot try.
 */
const char *file_offsets_correct(struct plan *plan);

#endif
