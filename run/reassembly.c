#include "run/reassembly.h"

#include <stdlib.h>

#define NO_SITE UINT64_MAX

static void release_faulty(const struct reassembly *reassembly, struct partial_hit *partial,
			   bool is_replaced)
{
	struct span *bytes = &partial->faulty.record.bytes;

	if (!bytes->bytes)
		return;
	if (!is_replaced)
		reassembly->on_sample(&partial->faulty, partial, reassembly->context);
	free((void *)bytes->bytes);
	bytes->bytes = NULL;
}

/* One struct is kept for the next hit: while libc is probed, each malloc() of ours traps too. */
static void close_partial(struct reassembly *reassembly, struct partial_hit *partial)
{
	release_faulty(reassembly, partial, false);
	number_table_set(&reassembly->by_thread, partial->thread, 0, NULL);
	if (reassembly->unused)
		free(partial);
	else
		reassembly->unused = partial;
}

static struct partial_hit *open_partial(struct reassembly *reassembly, uint32_t thread,
					uint64_t site)
{
	struct partial_hit *partial =
		reassembly->unused ? reassembly->unused : xcalloc(1, sizeof(*partial));

	reassembly->unused = NULL;
	partial->thread = thread;
	partial->site = site;
	partial->awaits_fallback = false;
	partial->piece_count = partial->pieces = 0;
	partial->size = 0;
	partial->stack.bytes = (struct span){ partial->bytes, 0, false };
	number_table_set(&reassembly->by_thread, thread, 0, partial);
	return partial;
}

/* Takes the bytes of all fields from `first_field` on, which lie side by side, as that piece. */
static void take_bytes(struct partial_hit *partial, const struct sample *sample,
		       unsigned first_field, unsigned piece)
{
	_Static_assert(STACK_MAX_SIZE / STACK_PIECE_SIZE < 31, "a bit for each piece");

	const struct event_format *format = &sample->layout->format;
	const struct field *last = &format->fields[format->field_count - 1];
	unsigned start = format->fields[first_field].offset;
	struct span bytes = span_slice(sample->record.bytes, start,
				       last->offset + (unsigned)last->width * last->count - start);
	size_t offset = piece * (size_t)STACK_PIECE_SIZE, end = offset + bytes.size;

	if (!bytes.bytes || end > sizeof(partial->bytes))
		return;
	memcpy(partial->bytes + offset, bytes.bytes, bytes.size);
	partial->pieces |= 1U << piece;
	partial->piece_count = (unsigned)__builtin_ctz(~partial->pieces);
	if (end > partial->size)
		partial->size = end;

	size_t whole = partial->piece_count * (size_t)STACK_PIECE_SIZE;

	partial->stack.bytes.size = partial->size < whole ? partial->size : whole;
	partial->stack.bytes.big_endian = bytes.big_endian;
}

static void take_piece(struct partial_hit *partial, const struct sample *sample)
{
	unsigned field = sample->layout->first_own;

	partial->stack.address = sample_number(sample, field++);
	for (unsigned i = 0; i < UNWIND_REGISTERS; i++)
		partial->stack.registers[i] = sample_number(sample, field++);
	take_bytes(partial, sample, field, sample->layout->piece);
}

/* An earlier hit's pieces are left over if the kernel dropped its own record. */
static bool starts_hit(const struct partial_hit *partial, const struct sample *piece)
{
	const struct event_layout *layout = piece->layout;

	return !partial || partial->pieces >> layout->piece & 1 ||
	       partial->stack.registers[UNWIND_SP] !=
		       sample_number(piece, layout->first_own + 1 + UNWIND_SP);
}

enum { HAS_LONG_STRING = 1, HAS_FAULT = 2 };

static unsigned survey_strings(const struct sample *sample)
{
	const struct event_layout *layout = sample->layout;
	unsigned found = 0;

	for (unsigned i = layout->first_value; i < layout->format.field_count; i++) {
		const struct field *field = &layout->format.fields[i];

		for (unsigned k = 0; field->style == STYLE_STRING && k < field->count; k++) {
			struct span text = sample_string(sample, field, k);

			found |= !text.bytes                          ? HAS_FAULT
				 : text.size >= layout->fallback_size ? HAS_LONG_STRING
								      : 0;
		}
	}
	return found;
}

/* Past a pointer that it cannot read, the kernel leaves the bytes of an earlier record. */
static bool fills_an_array(const struct sample *fallback)
{
	const struct event_layout *layout = fallback->layout;

	for (unsigned i = layout->first_own; i < layout->format.field_count;
	     i += layout->string_fields) {
		struct span text =
			span_slice(fallback->record.bytes, layout->format.fields[i].offset,
				   layout->fallback_size);

		if (text.bytes && !memchr(text.bytes, 0, text.size) &&
		    sample_number(fallback, i + 1))
			return true;
	}
	return false;
}

static void take_fallback(const struct reassembly *reassembly, struct partial_hit *partial,
			  const struct sample *fallback)
{
	bool is_taken = partial && partial->awaits_fallback && !partial->faulty.record.bytes.bytes;

	if (is_taken || !fills_an_array(fallback))
		return;

	struct sample sample = *fallback;

	/* The checks went to the first record that came. */
	if (partial && partial->faulty.record.bytes.bytes) {
		sample.readable_edges = partial->faulty.readable_edges;
		sample.unreadable_edges = partial->faulty.unreadable_edges;
		release_faulty(reassembly, partial, true);
	}
	reassembly->on_sample(&sample, partial, reassembly->context);
}

static void hold(struct partial_hit *partial, const struct sample *sample)
{
	partial->faulty = *sample;
	sample_own_bytes(&partial->faulty);
}

void reassembly_take(struct reassembly *reassembly, const struct sample *sample)
{
	const struct event_layout *layout = sample->layout;
	uint32_t thread = record_start(&sample->record).thread;
	struct partial_hit *partial = number_table_get(&reassembly->by_thread, thread, 0);
	enum event_kind kind = layout->kind;
	uint64_t site = kind < EVENT_EPROBE ? sample_number(sample, FIELD_SITE) : NO_SITE;
	bool is_first =
		kind == EVENT_SYNTH_TRIGGER || (kind == EVENT_STACK && starts_hit(partial, sample));
	unsigned strings =
		kind <= EVENT_RETURN && layout->fallback_size ? survey_strings(sample) : 0;

	if (kind == EVENT_EPROBE) {
		if (partial && !partial->piece_count)
			take_bytes(partial, sample, 0, 0);
		return;
	}
	if (partial && (partial->site != site || is_first ||
			(partial->awaits_fallback && kind != EVENT_STRING_FALLBACK))) {
		close_partial(reassembly, partial);
		partial = NULL;
	}
	if (!partial && (is_first || kind == EVENT_STACK || strings))
		partial = open_partial(reassembly, thread, site);
	if (kind == EVENT_STACK)
		take_piece(partial, sample);
	if (kind == EVENT_STACK || kind == EVENT_SYNTH_TRIGGER)
		return;
	if (kind == EVENT_STRING_FALLBACK)
		take_fallback(reassembly, partial, sample);
	else if (strings & HAS_FAULT)
		hold(partial, sample);
	else
		reassembly->on_sample(sample, partial, reassembly->context);
	if (strings)
		partial->awaits_fallback = true;
	else if (partial)
		close_partial(reassembly, partial);
}

void reassembly_settle(struct reassembly *reassembly, uint64_t time, bool is_loss)
{
	for (size_t i = 0; reassembly->by_thread.count && i < reassembly->by_thread.capacity; i++) {
		struct partial_hit *partial = reassembly->by_thread.slots[i].item;

		if (!partial)
			continue;
		if (partial->faulty.record.time <= time)
			release_faulty(reassembly, partial, false);
		if (is_loss)
			partial->site = NO_SITE;
	}
}

void reassembly_free(struct reassembly *reassembly)
{
	number_table_free_items(&reassembly->by_thread);
	free(reassembly->unused);
}
