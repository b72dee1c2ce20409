/* What -t and -c call each point, so that no two rows have one name. */
#ifndef RUN_LABELS_H
#define RUN_LABELS_H

#include "plan/plan.h"

/*
 * A label is `name`, or `name@VERSION` for a version that is not the default, with `@0xOFFSET`
 * added where two would be alike. Among several files, the tag of its own comes first.
 *
 * Returns an array by point, for the caller to free. The texts end in a NUL, and are copies in the
 * pool, since the file may change during a long run.
 */
struct strview *labels_make(const struct points *points, struct string_pool *pool);

#endif
