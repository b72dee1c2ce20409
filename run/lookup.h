/*
 * What a value is for a call or a span. It may be the call's own, a namesake's, that of the call
 * around it or that of the hit that has ended the span; and where none has it, it is unknown.
 */
#ifndef RUN_LOOKUP_H
#define RUN_LOOKUP_H

#include "output/outbuf.h"
#include "run/reading.h"

/* These two go by the value's name. Its own probe comes first, and then --until and --within. */
struct value_reading value_read(const struct named_value *value, const struct call *call);
void value_read_all(struct value_readings *readings, const struct named_value *value,
		    const struct call *call);

/* Reads just that value, and no namesake. */
void value_read_exactly(struct value_readings *readings, const struct named_value *value,
			const struct call *call);

/* Whether the call or span has just that value. */
bool value_is_in(const struct named_value *value, const struct call *call);

/* Appends the values that are used, as a span that begins at this call has them in `kept`. */
void values_keep(struct outbuf *kept, const struct values *values, const struct call *call);

#endif
