#include "run/event_layout.h"

uint64_t sample_number(const struct sample *sample, unsigned field)
{
	return record_number(&sample->record, &sample->layout->format.fields[field], 0);
}

struct span sample_string(const struct sample *sample, const struct field *field, unsigned element)
{
	const struct event_format *format = &sample->layout->format;
	const struct field *end = format->fields + format->field_count, *next = field;
	unsigned next_element = (element + 1) % field->count;

	if (!next_element)
		for (next++; next < end && next->style != STYLE_STRING;)
			next++;
	/* After some failures, the kernel leaves a string pointing at the next one's text. */
	if (next < end && (uint16_t)record_number(&sample->record, field, element) ==
				  (uint16_t)record_number(&sample->record, next, next_element))
		return (struct span){ 0 };
	return record_string(&sample->record, field, element);
}

char *sample_text(const struct sample *sample, unsigned field)
{
	struct span text = sample_string(sample, &sample->layout->format.fields[field], 0);

	return text.bytes ? xasprintf("%.*s", (int)text.size, (const char *)text.bytes) : NULL;
}

void sample_own_bytes(struct sample *sample)
{
	struct span *bytes = &sample->record.bytes;

	if (bytes->bytes)
		bytes->bytes = memcpy(xcalloc(1, bytes->size + 1), bytes->bytes, bytes->size);
}
