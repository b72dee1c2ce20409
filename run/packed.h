/* Readings, packed into bytes that keep their types: the key of a row, or what a span keeps. */
#ifndef RUN_PACKED_H
#define RUN_PACKED_H

#include "output/outbuf.h"
#include "run/reading.h"

/* Appends one value's readings. Those that mean the same give the same bytes. */
void packed_put(struct outbuf *out, const struct value_readings *readings);

/* Takes one value's readings off the front. They borrow its bytes. */
void packed_take(struct value_readings *readings, struct span *rest);

/* For sorting: numbers by amount, text as strverscmp() orders it, and unknown values last. */
int packed_compare(struct span a, struct span b);

#endif
