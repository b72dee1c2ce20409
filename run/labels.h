/* What -t and -c call each function, so that no two rows have one name. */
#ifndef RUN_LABELS_H
#define RUN_LABELS_H

#include "run/hits.h"

/*
 * Gives `hits` a tally for each point, named `name`, or `name@VERSION` for a version that is not
 * the default, and with `@0xOFFSET` added where that leaves two alike. Among several files, the tag
 * of its own comes first. The names are copies: the file may change during a long run.
 */
void labels_make(struct hits *hits, const struct plan *plan);
void labels_free(struct hits *hits);

#endif
