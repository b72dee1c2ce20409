#include "watch/values.h"

#include <stdio.h>
#include <stdlib.h>

#include "support/report.h"
#include "support/roll.h"

/* Nothing is mapped there, and the kernel would copy zeros without a word. */
enum { LEAST_ADDRESS = 4096 };

static struct named_value *add(struct values *values, struct word name, enum value_form form)
{
	values->items = grow(values->items, values->count, sizeof(*values->items));

	struct named_value *value = &values->items[values->count++];

	*value = (struct named_value){ .form = (uint8_t)form, .count = 1 };
	memcpy(value->name, name.start, name.length);
	return value;
}

static void add_typed(struct values *values, const struct plan *plan, bool is_on_return)
{
	const struct point *point = plan->points.items;
	const struct fetch_list *list = is_on_return ? plan->on_return
					: plan->is_bound
						? &plan->bound_values
						: &plan->arguments[point->convention].on_entry;
	bool has_retval = fetch_list_has_name(list, "retval");

	for (size_t i = 0; i < list->count; i++) {
		const struct fetch *fetch = &list->items[i];

		if (fetch->part != PART_DATA)
			continue;

		/* The kernel's "arg1" for the return value would pass for the first argument. */
		bool is_retval = !has_retval && !fetch->is_named && fetch->base == FETCH_RETVAL;
		struct named_value *value =
			add(values, word_of(is_retval ? "retval" : fetch->name), fetch->form);

		has_retval |= is_retval;
		value->fetch = fetch;
		value->word_size = (uint8_t)point->target->elf.word_size;
		value->is_on_return = is_on_return;
		value->is_bound = plan->is_bound && !is_on_return;
		if (fetch->form <= FORM_FLOAT)
			value->count = (uint8_t)fetch_element_count(fetch);
	}
}

void values_make(struct values *values, const struct plan *plan)
{
	const char *names = "caller stack comm pid tid us";

	*values = (struct values){ 0 };
	add_typed(values, plan, false);
	add_typed(values, plan, true);
	values->typed_count = values->count;
	for (enum value_form form = FORM_CALLER; form <= FORM_TIME; form++)
		add(values, word_next(&names), form)->is_on_return = form == FORM_TIME;
}

static bool is_absent(const struct named_value *value)
{
	return value->fetch && value->fetch->base == FETCH_ABSENT;
}

const char *values_check_names(const struct values *values)
{
	for (const struct named_value *value = values->items; value->is_bound; value++)
		for (const struct named_value *other = value + 1; value->is_used && other->is_bound;
		     other++)
			if (!is_absent(other) && !strcmp(value->name, other->name))
				return failure(
					"%s: is not of one type everywhere; give it one, as in %s:x64",
					value->name, value->name);
	return NULL;
}

struct named_value *values_find(const struct values *values, struct word name, bool prefers_return)
{
	struct named_value *found = NULL;

	for (size_t i = 0; name.length && i < values->count; i++)
		if (word_is(name, values->items[i].name) && !is_absent(&values->items[i]) &&
		    (!found || (prefers_return && i < values->typed_count)))
			found = &values->items[i];
	return found;
}

const struct named_value *values_of_fetch(const struct values *values, const struct fetch *fetch)
{
	for (size_t i = 0; i < values->typed_count; i++)
		if (values->items[i].fetch->value == fetch->value)
			return &values->items[i];
	return NULL;
}

const struct named_value *values_using(const struct values *values, enum value_form form)
{
	for (size_t i = 0; i < values->count; i++)
		if (values->items[i].form == form && values->items[i].is_used)
			return &values->items[i];
	return NULL;
}

char *values_names(const struct values *values)
{
	char *names = NULL;

	for (size_t i = 0; i < values->count; i++)
		if (values->items[i].form != FORM_TIME && !is_absent(&values->items[i]))
			text_extend(&names, " ", values->items[i].name);
	return names;
}

bool value_is_text(const struct named_value *value)
{
	const struct fetch *fetch = value->fetch;

	if (value->form != FORM_KERNELS)
		return value->form >= FORM_BYTES && value->form <= FORM_COMM;
	return fetch->type.is_string || fetch->base == FETCH_COMM ||
	       word_has_prefix(fetch->spelling, "\\\"");
}

bool value_is_number(const struct named_value *value)
{
	return !value_is_text(value) && (!value->fetch || !value->fetch->type.is_array);
}

/* One part of a value in the record that has it. */
struct found_part {
	const struct record *record;
	const struct field *field; /* NULL if none has */
	const struct source *source;
};

static struct found_part find_part(const struct named_value *value, const struct sighting *call,
				   enum value_part part)
{
	const struct sample *samples[] = { call->entry, call->exit };

	for (size_t i = 0; i < COUNT_OF(samples); i++) {
		const struct source *source = samples[i] ? samples[i]->source : NULL;
		unsigned field = source ? source->field_of[value->fetch->value][part] : 0;

		if (field)
			return (struct found_part){ &samples[i]->record,
						    &source->format.fields[field], source };
	}
	return (struct found_part){ 0 };
}

static struct span array_bytes(const struct record *record, const struct field *field)
{
	return span_slice(record->bytes, field->offset, (uint64_t)field->width * field->count);
}

static bool is_wild(const struct named_value *value, uint64_t pointer)
{
	return pointer < LEAST_ADDRESS || (value->word_size == 4 && pointer > UINT32_MAX);
}

/*
 * A word that crosses into a page that cannot be read may come as zeros, though it starts on one
 * that can. Text that ends in such a word is cut before it.
 */
static void cut_before_doubt(struct value_reading *reading, struct span copy, uint64_t pointer)
{
	size_t last_word = (reading->text.size - 1) & ~(size_t)7;
	uint64_t before_page_end = -(pointer + last_word) % LEAST_ADDRESS;

	if (reading->text.size > last_word + 1 && before_page_end && before_page_end < 8 &&
	    !span_uint(copy, last_word + 1, 7)) {
		reading->text.size = last_word;
		reading->is_cut = true;
	}
}

static struct value_reading read_bytes(const struct named_value *value, const struct sighting *call)
{
	struct found_part data = find_part(value, call, PART_DATA);
	struct found_part pointer = find_part(value, call, PART_POINTER);
	struct found_part length = find_part(value, call, PART_LENGTH);
	uint64_t address = pointer.field ? record_number(pointer.record, pointer.field, 0) : 0;
	uint64_t size =
		length.field ? record_number(length.record, length.field, 0) : value->fetch->length;
	struct span copy = data.field ? array_bytes(data.record, data.field) : (struct span){ 0 };
	struct value_reading reading = { READING_TEXT, false, 0, { 0 } };

	/* The kernel's table may have lost the pointer, or hold that of another call. */
	if (value->form == FORM_RESULT && pointer.field && call->exit && call->exit->extra_start &&
	    span_u64(call->exit->record.bytes, call->exit->extra_start) == address)
		copy = span_from(call->exit->record.bytes, call->exit->extra_start + 8);
	if (!length.field && !size)
		return (struct value_reading){ READING_UNKNOWN, false, 0, { 0 } };
	if (value->form == FORM_LLVM_STRING && length.field) {
		if (!(size & 1)) {
			reading.text = span_slice(array_bytes(length.record, length.field), 1,
						  (uint8_t)size / 2);
			reading.kind = reading.text.bytes ? READING_TEXT : READING_FAULT;
			return reading;
		}
		size = record_number(length.record, length.field, 1);
	}
	/* It may be an int, with anything in the upper half; and an error's is slightly negative.
	 */
	size = (uint32_t)size > UINT32_MAX - UINT16_MAX ? 0 : (uint32_t)size;
	if (!size)
		return reading;
	if (!copy.bytes || (pointer.field && is_wild(value, address)))
		return (struct value_reading){
			copy.bytes ? READING_FAULT : READING_UNKNOWN, false, 0, { 0 }
		};
	reading.is_cut = size > copy.size;
	reading.text = span_slice(copy, 0, reading.is_cut ? copy.size : size);
	cut_before_doubt(&reading, copy, address);
	return reading;
}

/* The start of a string, since the kernel could not take all of it or of a neighbour. */
static struct value_reading read_spare(const struct named_value *value, struct found_part data,
				       unsigned element)
{
	const struct field *field = data.field + (size_t)element * data.source->string_fields;
	struct span copy = array_bytes(data.record, field);
	size_t length = copy.bytes ? strnlen((const char *)copy.bytes, copy.size) : 0;

	return (struct value_reading){ is_wild(value, record_number(data.record, field + 1, 0))
					       ? READING_FAULT
					       : READING_TEXT,
				       length == copy.size, 0, span_slice(copy, 0, length) };
}

static struct value_reading read_field(const struct named_value *value, const struct sighting *call,
				       unsigned element)
{
	static const uint8_t kinds[] = { [STYLE_HEX] = READING_HEX,
					 [STYLE_UNSIGNED] = READING_UNSIGNED,
					 [STYLE_SIGNED] = READING_SIGNED,
					 [STYLE_CHARACTER] = READING_CHARACTER,
					 [STYLE_STRING] = READING_TEXT };
	struct found_part data = find_part(value, call, PART_DATA);
	struct value_reading reading = { 0 };

	if (!data.field)
		return reading;
	if (value->fetch->type.is_string && data.field->style != STYLE_STRING)
		return read_spare(value, data, element);

	/* The pointers on the way to a member follow it. */
	const struct field *last_guard = find_part(value, call, PART_POINTER).field;
	unsigned length = value->fetch->length;
	uint64_t sign = UINT64_C(1) << ((length ? length : 8U * data.field->width) - 1) % 64;

	for (const struct field *guard = data.field + 1; last_guard && guard <= last_guard; guard++)
		if (is_wild(value, record_number(data.record, guard, 0)))
			return (struct value_reading){ .kind = READING_FAULT };
	reading.kind = kinds[data.field->style];
	if (length && reading.kind != READING_TEXT)
		reading.kind = READING_SIGNED;
	reading.number = record_number(data.record, data.field, element);
	if (value->form == FORM_FLOAT)
		reading.kind = data.field->width == 4 ? READING_F32 : READING_F64;
	if (reading.kind == READING_SIGNED)
		reading.number = (reading.number ^ sign) - sign;
	if (reading.kind == READING_TEXT &&
	    !(reading.text = record_string(data.record, data.field, element)).bytes)
		reading.kind = READING_FAULT;
	if (length && reading.text.size > length)
		reading.text.size = length;
	return reading;
}

static struct value_reading read_frames(const struct sample *entry, bool wants_stack)
{
	if (!entry || !entry->extra_start)
		return (struct value_reading){ 0 };

	struct span extra = span_from(entry->record.bytes, entry->extra_start);
	struct span texts = span_from(extra, sizeof(struct frames_heading));
	uint32_t caller_size = span_u32(extra, 0);
	struct span text =
		wants_stack ? span_from(texts, caller_size) : span_slice(texts, 0, caller_size);

	return (struct value_reading){ text.size ? READING_NAMES : READING_UNKNOWN, false, 0,
				       text };
}

struct value_reading value_read(const struct named_value *value, const struct sighting *call,
				unsigned element)
{
	struct value_reading reading = { READING_UNSIGNED, false, call->thread, call->comm };

	if (value->form <= FORM_FLOAT)
		return read_field(value, call, element);
	if (value->form <= FORM_RESULT)
		return read_bytes(value, call);
	if (value->form <= FORM_STACK)
		return read_frames(call->entry, value->form == FORM_STACK);
	if (value->form == FORM_COMM)
		reading.kind = READING_TEXT;
	if (value->form == FORM_PID)
		reading.number = call->pid;
	if (value->form == FORM_TIME) {
		reading.kind = call->is_timed ? READING_TIME : READING_UNKNOWN;
		reading.number = call->duration;
	}
	return reading;
}

long double reading_amount(const struct value_reading *reading)
{
	union {
		uint32_t half;
		float single;
	} narrow = { (uint32_t)reading->number };
	union {
		uint64_t word;
		double twice;
	} wide = { reading->number };

	return reading->kind == READING_F32      ? narrow.single
	       : reading->kind == READING_F64    ? wide.twice
	       : reading->kind == READING_SIGNED ? (long double)(int64_t)reading->number
	       : reading->kind == READING_TIME   ? (long double)reading->number / 1000
						 : (long double)reading->number;
}

/* The fewest digits that give the same number back. JSON has no words for nan and inf. */
static void put_float(struct columns *out, const struct value_reading *reading)
{
	double amount = (double)reading_amount(reading);
	bool is_single = reading->kind == READING_F32;
	char text[32];

	for (int digits = is_single ? 6 : 15; digits <= 17; digits++) {
		snprintf(text, sizeof(text), "%.*g", digits, amount);
		if ((is_single ? strtof(text, NULL) : strtod(text, NULL)) == amount)
			break;
	}

	const char *quote = out->style == ROWS_JSON && strchr(text, 'n') ? "\"" : "";

	columns_put(out, quote);
	columns_put(out, text);
	columns_put(out, quote);
}

static void put_reading(struct columns *out, struct value_reading reading, bool has_quotes)
{
	bool is_json = out->style == ROWS_JSON;
	unsigned char character = (unsigned char)reading.number;

	if (reading.kind <= READING_FAULT) {
		columns_put(out, is_json ? "null" : reading.kind ? "(fault)" : "?");
	} else if (reading.kind <= READING_NAMES) {
		columns_put_text(out, reading.text,
				 reading.kind == READING_NAMES ? 0
				 : has_quotes                  ? '"'
							       : '\\');
		if (reading.is_cut && !is_json)
			columns_put(out, "...");
	} else if (reading.kind == READING_CHARACTER) {
		columns_put_text(out, (struct span){ &character, 1, false },
				 has_quotes ? '\'' : '\\');
	} else if (reading.kind == READING_HEX) {
		columns_put_hex(out, reading.number);
	} else if (reading.kind >= READING_F32) {
		put_float(out, &reading);
	} else {
		if (reading.kind == READING_SIGNED && (int64_t)reading.number < 0) {
			columns_put(out, "-");
			reading.number = -reading.number;
		}
		columns_put_number(out, reading.number, reading.kind == READING_TIME ? 3 : 0);
	}
}

bool value_put(struct columns *out, const struct named_value *value, const struct sighting *call,
	       bool has_quotes)
{
	bool is_array = value->form <= FORM_FLOAT && value->fetch->type.is_array, is_cut = false;
	bool is_json = out->style == ROWS_JSON;

	for (unsigned element = 0; element < value->count; element++) {
		struct value_reading reading = value_read(value, call, element);

		if (reading.kind == READING_UNKNOWN) {
			put_reading(out, reading, false);
			return false;
		}
		if (is_array)
			columns_put(out, element ? "," : is_json ? "[" : "{");
		put_reading(out, reading, has_quotes || is_array);
		is_cut |= reading.is_cut && reading.kind == READING_TEXT;
	}
	if (is_array)
		columns_put(out, is_json ? "]" : "}");
	return is_cut && is_json;
}

void values_note_cut(struct columns *names, const struct named_value *value)
{
	names->style = ROWS_JSON;
	columns_put(names, names->length ? "," : "[");
	columns_put_name(names, value->name);
}

void values_put_cut(struct columns *out, struct columns *names)
{
	if (!names->length)
		return;
	columns_begin(out, "cut", 0);
	columns_put_bytes(out, (struct span){ (unsigned char *)names->text, names->length, false });
	columns_put(out, "]");
	names->length = 0;
}
