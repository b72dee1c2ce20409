/* What a value is in one call, from its records. */
#ifndef RUN_READING_H
#define RUN_READING_H

#include "run/values.h"

enum reading_kind {
	READING_UNKNOWN,
	READING_FAULT,
	READING_TEXT,
	READING_NAMES,    /* of frames, or of an error */
	READING_SOCKADDR, /* `text` has its bytes; see sockaddr.h */
	READING_CHARACTER,
	READING_HEX,
	READING_UNSIGNED,
	READING_SIGNED, /* `number` has been extended */
	READING_TIME,   /* nanoseconds */
	READING_F32,
	READING_F64,
};

struct value_reading {
	enum reading_kind kind;
	bool is_cut;
	uint64_t number;
	struct span text;
};

/* From the records of a call whose own probe has the value. lookup.h finds that call. */
struct value_reading reading_of(const struct named_value *value, const struct call *call,
				unsigned element);

/* A time is shown in microseconds, with so many decimals. */
enum { TIME_DECIMALS = 3 };

/* Of a reading that is a character or any later kind. A time is in microseconds. */
long double reading_amount(const struct value_reading *reading);

/* Every element of a value. An array that cannot be read at all gives one reading, and no array. */
struct value_readings {
	bool is_array;
	unsigned count;
	struct value_reading items[UINT8_MAX];
};

void readings_of(struct value_readings *readings, const struct named_value *value,
		 const struct call *call);

#endif
