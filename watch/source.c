#include "watch/source.h"

uint64_t sample_number(const struct sample *sample, unsigned field)
{
	return record_number(&sample->record, &sample->source->format.fields[field], 0);
}

char *sample_text(const struct sample *sample, unsigned field)
{
	struct span text = record_string(&sample->record, &sample->source->format.fields[field], 0);

	return text.bytes ? format_text("%.*s", (int)text.size, (const char *)text.bytes) : NULL;
}

void sample_own_bytes(struct sample *sample)
{
	struct span *bytes = &sample->record.bytes;

	if (bytes->bytes)
		bytes->bytes = memcpy(allocate(1, bytes->size + 1), bytes->bytes, bytes->size);
}
