/* The key that pairs the two hits of a span: the names that the user gave on both sides. */
#ifndef RUN_SPAN_KEY_H
#define RUN_SPAN_KEY_H

#include "run/values.h"

/* The owner frees `values`. With none, hits pair within their thread. */
struct span_key {
	struct named_value **values;
	size_t count;
};

/* Marks its values as keys. Fails if a probe lacks one, or has it in a type that cannot match. */
const char *span_key_find(struct span_key *key, const struct values *values,
			  const struct plan *plan);

#endif
