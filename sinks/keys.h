/* The key of a summary's row: some values, packed into bytes that keep their types. */
#ifndef SINKS_KEYS_H
#define SINKS_KEYS_H

#include "output/outbuf.h"
#include "run/reading.h"

/* Readings that mean the same give the same bytes. */
void keys_pack(struct outbuf *key, const struct value_readings *readings);

/* Takes one value's readings off the key. They borrow its bytes. */
void keys_unpack(struct value_readings *readings, struct span *key);

/* For sorting: numbers by their amounts, and text as strverscmp() orders it. */
int keys_compare(struct span a, struct span b);

#endif
