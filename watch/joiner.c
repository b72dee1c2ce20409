#include "watch/joiner.h"

#include <stdlib.h>

#define NO_SITE UINT64_MAX

static void release_faulty(const struct joiner *joiner, struct annex *annex, bool is_replaced)
{
	struct span *bytes = &annex->faulty.record.bytes;

	if (!bytes->bytes)
		return;
	if (!is_replaced)
		joiner->on_sample(&annex->faulty, annex, joiner->context);
	free((void *)bytes->bytes);
	bytes->bytes = NULL;
}

/* One is kept for the next: while libc is probed, each malloc() of ours traps too. */
static void close_annex(struct joiner *joiner, struct annex *annex)
{
	release_faulty(joiner, annex, false);
	number_table_set(&joiner->by_thread, annex->thread, 0, NULL);
	if (joiner->unused)
		free(annex);
	else
		joiner->unused = annex;
}

static struct annex *open_annex(struct joiner *joiner, uint32_t thread, uint64_t site)
{
	struct annex *annex = joiner->unused ? joiner->unused : xcalloc(1, sizeof(*annex));

	joiner->unused = NULL;
	annex->thread = thread;
	annex->site = site;
	annex->awaits_spare = false;
	annex->piece_count = 0;
	annex->stack.bytes = (struct span){ annex->bytes, 0, false };
	number_table_set(&joiner->by_thread, thread, 0, annex);
	return annex;
}

/* The fields from that one on lie side by side. */
static void append(struct annex *annex, const struct sample *sample, unsigned first_field)
{
	const struct event_format *format = &sample->source->format;
	const struct field *last = &format->fields[format->field_count - 1];
	unsigned start = format->fields[first_field].offset;
	struct span bytes = span_slice(sample->record.bytes, start,
				       last->offset + (unsigned)last->width * last->count - start);
	struct span *all = &annex->stack.bytes;

	if (!bytes.bytes || bytes.size > sizeof(annex->bytes) - all->size)
		return;
	memcpy(annex->bytes + all->size, bytes.bytes, bytes.size);
	all->size += bytes.size;
	all->big_endian = bytes.big_endian;
	annex->piece_count++;
}

static void take_piece(struct annex *annex, const struct sample *sample)
{
	unsigned field = sample->source->first_own;

	if (sample->source->piece != annex->piece_count)
		return;
	annex->stack.address = sample_number(sample, field++);
	for (unsigned i = 0; i < WALK_REGISTERS; i++)
		annex->stack.registers[i] = sample_number(sample, field++);
	append(annex, sample, field);
}

enum { HAS_LONG_STRING = 1, HAS_FAULT = 2 };

static unsigned survey_strings(const struct sample *sample)
{
	const struct source *source = sample->source;
	unsigned found = 0;

	for (unsigned i = source->first_value; i < source->format.field_count; i++) {
		const struct field *field = &source->format.fields[i];

		for (unsigned k = 0; field->style == STYLE_STRING && k < field->count; k++) {
			struct span text = sample_string(sample, field, k);

			found |= !text.bytes                       ? HAS_FAULT
				 : text.size >= source->spare_size ? HAS_LONG_STRING
								   : 0;
		}
	}
	return found;
}

/* Past a pointer that it cannot read, the kernel leaves the bytes of an earlier record. */
static bool fills_an_array(const struct sample *spare)
{
	const struct source *source = spare->source;

	for (unsigned i = source->first_own; i < source->format.field_count;
	     i += source->string_fields) {
		struct span text = span_slice(spare->record.bytes, source->format.fields[i].offset,
					      source->spare_size);

		if (text.bytes && !memchr(text.bytes, 0, text.size) && sample_number(spare, i + 1))
			return true;
	}
	return false;
}

static void take_spare(const struct joiner *joiner, struct annex *annex, const struct sample *spare)
{
	bool is_taken = annex && annex->awaits_spare && !annex->faulty.record.bytes.bytes;

	if (is_taken || !fills_an_array(spare))
		return;
	if (annex)
		release_faulty(joiner, annex, true);
	joiner->on_sample(spare, annex, joiner->context);
}

static void hold(struct annex *annex, const struct sample *sample)
{
	annex->faulty = *sample;
	sample_own_bytes(&annex->faulty);
}

void joiner_take(struct joiner *joiner, const struct sample *sample)
{
	const struct source *source = sample->source;
	uint32_t thread = record_start(&sample->record).thread;
	struct annex *annex = number_table_get(&joiner->by_thread, thread, 0);
	enum source_kind kind = source->kind;
	uint64_t site = kind < SOURCE_RESULT ? sample_number(sample, FIELD_SITE) : NO_SITE;
	bool is_first = kind == SOURCE_RELAY || (kind == SOURCE_STACK && !source->piece);
	unsigned strings = kind <= SOURCE_RETURN && source->spare_size ? survey_strings(sample) : 0;

	if (kind == SOURCE_RESULT) {
		if (annex && !annex->piece_count)
			append(annex, sample, 0);
		return;
	}
	if (annex &&
	    (annex->site != site || is_first || (annex->awaits_spare && kind != SOURCE_SPARE))) {
		close_annex(joiner, annex);
		annex = NULL;
	}
	if (!annex && (is_first || strings))
		annex = open_annex(joiner, thread, site);
	if (kind == SOURCE_STACK && annex)
		take_piece(annex, sample);
	if (kind == SOURCE_STACK || kind == SOURCE_RELAY)
		return;
	if (kind == SOURCE_SPARE)
		take_spare(joiner, annex, sample);
	else if (strings & HAS_FAULT)
		hold(annex, sample);
	else
		joiner->on_sample(sample, annex, joiner->context);
	if (strings)
		annex->awaits_spare = true;
	else if (annex)
		close_annex(joiner, annex);
}

void joiner_settle(struct joiner *joiner, uint64_t time, bool is_loss)
{
	for (size_t i = 0; joiner->by_thread.count && i < joiner->by_thread.capacity; i++) {
		struct annex *annex = joiner->by_thread.slots[i].item;

		if (!annex)
			continue;
		if (annex->faulty.record.time <= time)
			release_faulty(joiner, annex, false);
		if (is_loss)
			annex->site = NO_SITE;
	}
}

void joiner_free(struct joiner *joiner)
{
	number_table_free_items(&joiner->by_thread);
	free(joiner->unused);
}
