#include "run/reading.h"

#include <stdio.h>
#include <stdlib.h>

#include "run/faults.h"

/* One part of a value in the record that has it. */
struct found_part {
	const struct sample *sample;
	const struct field *field; /* NULL if none has */
};

static struct found_part find_part(const struct named_value *value, const struct sighting *call,
				   enum value_part part)
{
	for (unsigned i = 0; i < 2; i++) {
		const struct sample *sample = i ? call->exit : call->entry;
		unsigned field = sample && sample->layout
					 ? sample->layout->field_of[value->fetch->value][part]
					 : 0;

		if (field)
			return (struct found_part){ sample, &sample->layout->format.fields[field] };
	}
	return (struct found_part){ 0 };
}

static uint64_t part_number(struct found_part part, unsigned element)
{
	return part.field ? record_number(&part.sample->record, part.field, element) : 0;
}

static void take_array(struct span *bytes, struct found_part part)
{
	if (part.field)
		*bytes = span_slice(part.sample->record.bytes, part.field->offset,
				    (uint64_t)part.field->width * part.field->count);
}

static bool is_wild(const struct named_value *value, uint64_t pointer)
{
	return pointer < READCHECK_PAGE || (value->word_size == 4 && pointer > UINT32_MAX);
}

/* What to show for memory that is not readable for sure. */
static enum reading_kind kind_of_failure(enum readability state)
{
	return state == MEMORY_UNREADABLE ? READING_FAULT : READING_UNKNOWN;
}

/* Of all the bytes of a number or an array of them. */
static enum readability judge_numbers(const struct named_value *value, struct found_part found,
				      enum value_part part)
{
	if (!found.field || !found.sample->layout->faults)
		return MEMORY_READABLE;

	struct memory_read read = faults_find(found.sample, value->fetch->value, part);
	struct span copy;

	take_array(&copy, found);

	size_t size = copy.size;

	return faults_judge(&read, copy, &size);
}

/*
 * A word that crosses into a page that cannot be read may come as zeros, though it starts on one
 * that can. Text that ends in such a word is cut before it.
 */
static size_t size_before_doubt(const struct span *copy, size_t size, uint64_t pointer)
{
	size_t last_word = (size - 1) & ~(size_t)7;
	uint64_t before_page_end = -(pointer + last_word) % READCHECK_PAGE;

	return size > last_word + 1 && before_page_end && before_page_end < 8 &&
			       !span_uint(*copy, last_word + 1, 7)
		       ? last_word
		       : size;
}

/* The kernel's table may have lost the pointer, or hold that of another call. */
static struct memory_read take_eprobe_copy(struct span *text, const struct sample *exit,
					   uint64_t address)
{
	struct span copied = exit && exit->extra_start
				     ? span_from(exit->record.bytes, exit->extra_start)
				     : (struct span){ 0 };

	if (span_u64(copied, 0) == address)
		*text = span_slice(copied, sizeof(address), FETCH_MAX_COPY);
	return (struct memory_read){
		.address = address,
		.range = { span_from(copied, sizeof(address) + FETCH_MAX_COPY), 0, address,
			   address + FETCH_MAX_COPY - 1 },
	};
}

/* `text` is the whole copy. Where only its start can be read, it is cut. */
static enum reading_kind end_bytes(struct value_reading *reading, const struct memory_read *read,
				   size_t size, uint64_t pointer)
{
	struct span *text = &reading->text;
	size_t known = size < text->size ? size : text->size;
	enum readability state = faults_judge(read, *text, &known);

	if (!known)
		return kind_of_failure(state);
	text->size = size_before_doubt(text, known, read->has_address ? read->address : pointer);
	reading->is_cut = text->size < size;
	return READING_TEXT;
}

/* These fill in a zeroed reading, and give its kind. */
static enum reading_kind read_bytes(struct value_reading *reading, const struct named_value *value,
				    const struct sighting *call)
{
	struct found_part pointer = find_part(value, call, PART_POINTER);
	struct found_part length = find_part(value, call, PART_LENGTH);
	uint64_t address = part_number(pointer, 0);
	uint32_t size = length.field ? (uint32_t)part_number(length, 0) : value->fetch->length;
	struct found_part data = find_part(value, call, PART_DATA);
	enum readability state = judge_numbers(value, length, PART_LENGTH);
	struct memory_read read = { 0 };
	struct span *text = &reading->text;

	if (!length.field && !size)
		return READING_UNKNOWN;
	if (state != MEMORY_READABLE)
		return kind_of_failure(state);
	if (value->form == FORM_LLVM_STRING && length.field) {
		if (!(size & 1)) {
			take_array(text, length);
			*text = span_slice(*text, 1, (uint8_t)size / 2);
			return text->bytes ? READING_TEXT : READING_FAULT;
		}
		size = (uint32_t)part_number(length, 1);
	}
	/* It may be an int, with anything in the upper half; and an error's is slightly negative.
	 */
	if (!size || size > UINT32_MAX - UINT16_MAX)
		return READING_TEXT;
	if (value->form == FORM_RESULT && pointer.field) {
		if (judge_numbers(value, pointer, PART_POINTER) == MEMORY_UNREADABLE)
			return READING_FAULT;
		read = take_eprobe_copy(text, call->exit, address);
	} else if (data.field) {
		take_array(text, data);
		read = faults_find(data.sample, value->fetch->value, PART_DATA);
	}
	if (!text->bytes)
		return READING_UNKNOWN;
	if (value->form == FORM_RESULT && is_wild(value, address))
		return READING_FAULT;
	return end_bytes(reading, &read, size, address);
}

/* A char[] that is full has no NUL. `size` is 0 for any other string. */
static enum reading_kind end_in_array(struct value_reading *reading, size_t size)
{
	if (size && reading->text.size >= size) {
		reading->text.size = size;
		reading->is_cut = false;
	}
	return READING_TEXT;
}

/* The start of a string, since the kernel could not take all of it or of a neighbour. */
static enum reading_kind read_fallback(struct value_reading *reading,
				       const struct named_value *value, struct found_part data,
				       unsigned element)
{
	struct span *text = &reading->text;

	data.field += (size_t)element * data.sample->layout->string_fields;
	take_array(text, data);

	size_t length = text->bytes ? strnlen((const char *)text->bytes, text->size) : 0;

	data.field++;

	uint64_t pointer = part_number(data, 0),
		 before_page_end = -(pointer + length) % READCHECK_PAGE;

	if (is_wild(value, pointer))
		return READING_FAULT;
	/* What cannot be read comes as zeros; so does a word that crosses into such a page. */
	if (!length && text->bytes && text->size &&
	    !memcmp(text->bytes, text->bytes + 1, text->size - 1))
		return READING_UNKNOWN;
	reading->is_cut = length == text->size || (length % 8 == 0 && before_page_end &&
						   before_page_end < 8 && !span_u64(*text, length));
	text->size = length;
	return end_in_array(reading, value->fetch->length);
}

/* Past a pointer that it cannot read, the kernel leaves the rest of an array as it was. */
static enum readability judge_string_array(const struct named_value *value, struct found_part data,
					   const struct memory_read *read)
{
	size_t size = sizeof(long) * value->count;
	enum readability state = faults_judge(read, (struct span){ 0 }, &size);

	if (state == MEMORY_UNKNOWN &&
	    read->address % READCHECK_PAGE + sizeof(long) * value->count <= READCHECK_PAGE &&
	    sample_string(data.sample, data.field, 0).bytes)
		return MEMORY_READABLE;
	return state;
}

static enum reading_kind read_string(struct value_reading *reading, const struct named_value *value,
				     struct found_part data, unsigned element)
{
	struct memory_read read = faults_find(data.sample, value->fetch->value, PART_DATA);
	enum readability state;

	if (read.is_settled && read.state != MEMORY_READABLE)
		return kind_of_failure(read.state);
	if (data.field->style != STYLE_STRING)
		return read_fallback(reading, value, data, element);
	if (data.field->is_array &&
	    (state = judge_string_array(value, data, &read)) != MEMORY_READABLE)
		return kind_of_failure(state);
	reading->text = sample_string(data.sample, data.field, element);
	if (reading->text.bytes)
		return end_in_array(reading, value->fetch->length);
	return faults_crowd_strings(data.sample) ? READING_UNKNOWN : READING_FAULT;
}

static enum reading_kind extend_sign(struct value_reading *reading, unsigned bits)
{
	uint64_t sign = UINT64_C(1) << (bits - 1) % 64;

	reading->number = (reading->number ^ sign) - sign;
	return READING_SIGNED;
}

/* The register's other bits may hold anything. */
static enum reading_kind narrow_result(struct value_reading *reading, struct result_type type)
{
	if (type.kind <= RESULT_UNREADABLE)
		return type.kind == RESULT_UNTYPED ? READING_HEX : READING_UNKNOWN;
	reading->number &= UINT64_MAX >> (64 - 8U * type.size) % 64;
	if (type.kind == RESULT_SIGNED)
		return extend_sign(reading, 8U * type.size);
	return type.kind == RESULT_POINTER ? READING_HEX : READING_UNSIGNED;
}

static void join_halves(struct value_reading *reading, const struct named_value *value,
			const struct sighting *call)
{
	const struct point *point = &value->points[call->point];

	if (point->convention == CONVENTION_C &&
	    (!value->has_functions_type || point->result.size == 8))
		reading->number = (uint32_t)reading->number |
				  part_number(find_part(value, call, PART_UPPER_HALF), 0) << 32;
}

static enum reading_kind read_field(struct value_reading *reading, const struct named_value *value,
				    const struct sighting *call, unsigned element)
{
	static const uint8_t kinds[] = { [STYLE_HEX] = READING_HEX,
					 [STYLE_UNSIGNED] = READING_UNSIGNED,
					 [STYLE_SIGNED] = READING_SIGNED,
					 [STYLE_CHARACTER] = READING_CHARACTER };
	struct found_part data = find_part(value, call, PART_DATA);
	unsigned length = value->fetch->length;

	if (!data.field)
		return READING_UNKNOWN;
	if (data.field->style == STYLE_STRING || value->fetch->type.is_string)
		return read_string(reading, value, data, element);

	enum readability state = judge_numbers(value, data, PART_DATA);

	if (state != MEMORY_READABLE)
		return kind_of_failure(state);
	reading->number = record_number(&data.sample->record, data.field, element);
	if (value->upper_half)
		join_halves(reading, value, call);
	if (value->has_functions_type)
		return narrow_result(reading, value->points[call->point].result);
	if (value->form == FORM_FLOAT)
		return data.field->width == 4 ? READING_F32 : READING_F64;
	if (!length && data.field->style != STYLE_SIGNED)
		return kinds[data.field->style];
	return extend_sign(reading, length ? length : 8U * data.field->width);
}

static enum reading_kind read_frames(struct span *text, const struct sample *entry,
				     bool wants_stack)
{
	if (!entry || !entry->extra_start)
		return READING_UNKNOWN;

	uint64_t start = entry->extra_start + (uint64_t)sizeof(struct frames_heading);
	uint32_t caller_size = span_u32(entry->record.bytes, entry->extra_start);

	*text = wants_stack ? span_from(entry->record.bytes, start + caller_size)
			    : span_slice(entry->record.bytes, start, caller_size);
	return text->size ? READING_NAMES : READING_UNKNOWN;
}

static enum reading_kind read_any(struct value_reading *reading, const struct named_value *value,
				  const struct sighting *call, unsigned element)
{
	enum value_form form = value->form;

	if (form <= FORM_FLOAT)
		return read_field(reading, value, call, element);
	if (form <= FORM_RESULT)
		return read_bytes(reading, value, call);
	if (form <= FORM_STACK)
		return read_frames(&reading->text, call->entry, form == FORM_STACK);
	reading->text = call->comm;
	reading->number = form == FORM_TIME  ? call->duration
			  : form == FORM_PID ? call->pid
					     : call->thread;
	if (form == FORM_TIME)
		return call->is_timed ? READING_TIME : READING_UNKNOWN;
	return form == FORM_COMM ? READING_TEXT : READING_UNSIGNED;
}

struct value_reading value_read(const struct named_value *value, const struct sighting *call,
				unsigned element)
{
	struct value_reading reading = { 0 };

	reading.kind = read_any(&reading, value, call, element);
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

		/* An array of numbers is read as a whole, or not at all. */
		if (!element && reading.kind <= READING_FAULT &&
		    (reading.kind == READING_UNKNOWN || !value_is_text(value))) {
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
	columns_put_part(out, names->text, names->length);
	columns_put(out, "]");
	names->length = 0;
}
