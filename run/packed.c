#include "run/packed.h"

#include <math.h>

#include "support/search.h"

/* The bytes are a row of these. Text follows its own, with a NUL. */
struct packed_reading {
	uint8_t kind; /* enum reading_kind */
	bool is_cut;
	bool is_in_array, is_last;        /* of its value */
	uint8_t number[sizeof(uint64_t)]; /* or the size of its text */
};

static bool is_text(enum reading_kind kind)
{
	return kind > READING_FAULT && kind < READING_CHARACTER;
}

/* A point's sites may give a value different types, and a NaN has many patterns of bits. */
static struct value_reading canonical(struct value_reading reading)
{
	if (reading.kind <= READING_FAULT)
		return (struct value_reading){ .kind = reading.kind };
	if (reading.kind == READING_SIGNED && (int64_t)reading.number >= 0)
		reading.kind = READING_UNSIGNED;
	if (reading.kind == READING_F32 && isnan(reading_amount(&reading)))
		reading.number = (reading.number & 0x80000000) | 0x7fffffff;
	if (reading.kind == READING_F64 && isnan(reading_amount(&reading)))
		reading.number |= INT64_MAX;
	if (is_text(reading.kind))
		reading.number = reading.text.size;
	return reading;
}

void packed_put(struct outbuf *out, const struct value_readings *readings)
{
	for (unsigned i = 0; i < readings->count; i++) {
		struct value_reading reading = canonical(readings->items[i]);
		struct packed_reading packed = { .kind = (uint8_t)reading.kind,
						 .is_cut = reading.is_cut,
						 .is_in_array = readings->is_array,
						 .is_last = i + 1 == readings->count };

		memcpy(packed.number, &reading.number, sizeof(packed.number));
		memcpy(outbuf_extend(out, sizeof(packed)), &packed, sizeof(packed));
		if (!is_text(reading.kind))
			continue;
		outbuf_put_bytes(out, strview_of_span(reading.text));
		outbuf_put_char(out, '\0');
	}
}

static struct packed_reading take_reading(struct value_reading *reading, struct span *rest)
{
	struct packed_reading packed;

	memcpy(&packed, rest->bytes, sizeof(packed));
	*rest = span_from(*rest, sizeof(packed));
	*reading = (struct value_reading){ .kind = packed.kind, .is_cut = packed.is_cut };
	memcpy(&reading->number, packed.number, sizeof(packed.number));
	if (is_text(reading->kind)) {
		reading->text = span_slice(*rest, 0, reading->number);
		*rest = span_from(*rest, reading->number + 1);
	}
	return packed;
}

void packed_take(struct value_readings *readings, struct span *rest)
{
	struct packed_reading packed;

	readings->count = 0;
	do
		packed = take_reading(&readings->items[readings->count++], rest);
	while (!packed.is_last);
	readings->is_array = packed.is_in_array;
}

static int compare_readings(const struct value_reading *a, const struct value_reading *b)
{
	if (a->text.bytes && b->text.bytes)
		return strverscmp((const char *)a->text.bytes, (const char *)b->text.bytes);
	/* Faults and unknown values come last. */
	if (a->kind < READING_CHARACTER || b->kind < READING_CHARACTER)
		return compare_numbers(b->kind, a->kind);

	long double left = reading_amount(a), right = reading_amount(b);

	return isunordered(left, right) ? !!isnan(left) - !!isnan(right)
					: (left > right) - (left < right);
}

int packed_compare(struct span a, struct span b)
{
	struct span rest_a = a, rest_b = b;
	int order = 0;

	while (!order && rest_a.size && rest_b.size) {
		struct value_reading left, right;

		take_reading(&left, &rest_a);
		take_reading(&right, &rest_b);
		order = compare_readings(&left, &right);
	}
	/* Such as text that differs only after a NUL. */
	if (!order && a.size == b.size)
		return a.size ? memcmp(a.bytes, b.bytes, a.size) : 0;
	return order ? order : compare_numbers(a.size, b.size);
}
