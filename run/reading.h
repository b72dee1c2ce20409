/* What a value is in one call, from its records, and how that is printed. */
#ifndef RUN_READING_H
#define RUN_READING_H

#include "run/values.h"

enum reading_kind {
	READING_UNKNOWN,
	READING_FAULT,
	READING_TEXT,
	READING_NAMES, /* ours, and so without quotes */
	READING_CHARACTER,
	READING_HEX,
	READING_UNSIGNED,
	READING_SIGNED, /* `number` has been extended */
	READING_TIME,
	READING_F32,
	READING_F64,
};

struct value_reading {
	enum reading_kind kind;
	bool is_cut;
	uint64_t number;
	struct span text;
};

struct value_reading value_read(const struct named_value *value, const struct sighting *call,
				unsigned element);

/* Of one that is a character or any later kind; a time in microseconds. */
long double reading_amount(const struct value_reading *reading);

/* As the kernel prints it, but escaped. Tells whether it was cut, which JSON does not show. */
bool value_put(struct columns *out, const struct named_value *value, const struct sighting *call,
	       bool has_quotes);

/* Collects such values of a JSON row in `names`, which starts zeroed; then adds their column.
 */
void values_note_cut(struct columns *names, const struct named_value *value);
void values_put_cut(struct columns *out, struct columns *names);

#endif
