#include "run/reading.h"

#include "run/faults.h"
#include "run/sockaddr.h"
#include "run/syserr.h"

/* One part of a value in the record that has it. */
struct found_part {
	const struct sample *sample;
	const struct field *field; /* NULL if none has */
};

static struct found_part find_part(const struct named_value *value, const struct call *call,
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

/* Whether all the bytes of a number, or of an array of them, could be read. */
static enum readability readability_of_numbers(const struct named_value *value,
					       struct found_part found, enum value_part part)
{
	if (!found.field || !found.sample->layout->faults)
		return MEMORY_READABLE;

	struct memory_read read = faults_find(found.sample, value->fetch->value, part);
	struct span copy;

	take_array(&copy, found);

	size_t size = copy.size;

	return faults_readability(&read, copy, &size);
}

/* The formula for a part of the value at this call's site, or NULL. */
static const struct formula *formula_for(const struct named_value *value, const struct call *call,
					 enum value_part part)
{
	const struct fetch *fetch = value->is_computed && call->site
					    ? value_fetch_in(value, call->site->fetches, part)
					    : NULL;

	return fetch ? fetch->formula : NULL;
}

/* For a pointer or a length, whose formula has no other input and no division. */
static uint64_t computed_number(const struct named_value *value, const struct call *call,
				struct found_part found, enum value_part part)
{
	const struct formula *formula = found.field ? formula_for(value, call, part) : NULL;
	uint64_t inputs[FORMULA_MAX_INPUTS] = { part_number(found, 0) }, number = inputs[0];

	if (formula)
		formula_apply(formula, inputs, &number);
	return number;
}

/* Replaces the first input by the result. Gives `kind`, unless that fails. */
static enum reading_kind compute(struct value_reading *reading, const struct named_value *value,
				 const struct call *call, const struct formula *formula,
				 enum reading_kind kind)
{
	uint64_t inputs[FORMULA_MAX_INPUTS] = { reading->number };

	for (unsigned i = 1; i < FORMULA_MAX_INPUTS; i++) {
		enum value_part part = PART_SECOND_INPUT + i - 1;
		struct found_part input = find_part(value, call, part);
		enum readability state = readability_of_numbers(value, input, part);

		if (state != MEMORY_READABLE)
			return kind_of_failure(state);
		inputs[i] = part_number(input, 0);
	}
	return formula_apply(formula, inputs, &reading->number) ? kind : READING_UNKNOWN;
}

/*
 * A word that crosses into a page that cannot be read may come as zeros, though it starts on one
 * that can. Text that ends in such a word is cut before it.
 */
static size_t size_before_doubt(const struct span *copy, size_t size,
				const struct memory_read *read, uint64_t pointer)
{
	size_t last_word = (size - 1) & ~(size_t)7, whole = last_word + 8;
	uint64_t before_page_end = -(pointer + last_word) % READCHECK_PAGE;

	if (!before_page_end || before_page_end >= 8 || span_uint(*copy, last_word + 1, 7) ||
	    faults_readability(read, *copy, &whole) == MEMORY_READABLE)
		return size;
	/* Some kernels copy its first byte alone. */
	return size == last_word + 1 && span_u8(*copy, last_word) ? size : last_word;
}

/* The hist trigger's table may have lost the pointer, or hold that of another call. */
static struct memory_read take_eprobe_copy(struct span *text, const struct call *call,
					   uint64_t address)
{
	struct span copied = call->buffer ? *call->buffer : (struct span){ 0 };
	struct memory_read read = {
		.address = address,
		.range = { .first = address, .last = address + FETCH_MAX_COPY - 1 },
	};

	if (span_u64(copied, 0) != address)
		return read;
	*text = span_slice(copied, sizeof(address), FETCH_MAX_COPY);
	if (call->exit)
		faults_take_edges(&read, call->exit, EDGECHECK_BUFFER_PAIR);
	return read;
}

/* Trims the whole copy in `reading` to its size. If only its start can be read, it is cut. */
static enum reading_kind end_bytes(struct value_reading *reading, const struct memory_read *read,
				   size_t size, uint64_t pointer)
{
	struct span *text = &reading->text;
	size_t known = size < text->size ? size : text->size;
	enum readability state = faults_readability(read, *text, &known);

	if (!known)
		return kind_of_failure(state);
	text->size =
		size_before_doubt(text, known, read, read->has_address ? read->address : pointer);
	reading->is_cut = text->size < size;
	return READING_TEXT;
}

/* These fill in a zeroed reading, and give its kind. */
static enum reading_kind read_bytes(struct value_reading *reading, const struct named_value *value,
				    const struct call *call)
{
	struct found_part pointer = find_part(value, call, PART_POINTER);
	struct found_part length = find_part(value, call, PART_LENGTH);
	uint64_t address = computed_number(value, call, pointer, PART_POINTER);
	/* The length may be an int, with anything in the upper half of its register. */
	uint32_t size = length.field ? (uint32_t)computed_number(value, call, length, PART_LENGTH)
				     : value->fetch->length;
	struct found_part data = find_part(value, call, PART_DATA);
	enum readability state = readability_of_numbers(value, length, PART_LENGTH);
	struct memory_read read = { 0 };
	struct span *text = &reading->text;

	if (!length.field && !size)
		return READING_UNKNOWN;
	/* Its length is the call's result. A call that fails stores nothing. */
	if (value->fetch->is_out_pointer)
		size = size ? 0 : value->word_size;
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
	/* The length of a read that has failed is slightly negative. */
	if (!size || size > UINT32_MAX - UINT16_MAX)
		return READING_TEXT;
	if (value->form == FORM_RESULT && pointer.field) {
		if (readability_of_numbers(value, pointer, PART_POINTER) == MEMORY_UNREADABLE)
			return READING_FAULT;
		read = take_eprobe_copy(text, call, address);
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

static enum reading_kind read_sockaddr(struct value_reading *reading, enum reading_kind kind)
{
	size_t size = sockaddr_size(reading->text);

	if (kind != READING_TEXT || size > reading->text.size)
		return kind == READING_TEXT ? READING_FAULT : kind;
	reading->text.size = size;
	reading->is_cut = false;
	return READING_SOCKADDR;
}

static enum reading_kind read_out_pointer(struct value_reading *reading, enum reading_kind kind)
{
	struct value_reading bytes = *reading;

	if (kind != READING_TEXT || bytes.is_cut)
		return kind == READING_TEXT ? READING_UNKNOWN : kind;
	*reading = (struct value_reading){ 0 };
	if (bytes.text.size)
		reading->number = span_uint(bytes.text, 0, (unsigned)bytes.text.size);
	return READING_HEX;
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

/*
 * Reads the start of a string from a fallback, as the kernel could not take it or a neighbour
 * whole.
 */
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
static enum readability readability_of_strings(const struct named_value *value,
					       struct found_part data,
					       const struct memory_read *read)
{
	size_t size = sizeof(long) * value->count;
	enum readability state = faults_readability(read, (struct span){ 0 }, &size);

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
	    (state = readability_of_strings(value, data, &read)) != MEMORY_READABLE)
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
			const struct call *call)
{
	const struct point *point = call->point;

	if (point->convention == CONVENTION_C &&
	    (!value->has_functions_type || point->result.size == 8))
		reading->number = (uint32_t)reading->number |
				  part_number(find_part(value, call, PART_UPPER_HALF), 0) << 32;
}

static enum reading_kind read_field(struct value_reading *reading, const struct named_value *value,
				    const struct call *call, unsigned element)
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

	enum readability state = readability_of_numbers(value, data, PART_DATA);

	if (state != MEMORY_READABLE)
		return kind_of_failure(state);
	reading->number = record_number(&data.sample->record, data.field, element);

	const struct formula *formula = formula_for(value, call, PART_DATA);

	if (formula)
		return compute(reading, value, call, formula, kinds[data.field->style]);
	if (value->upper_half)
		join_halves(reading, value, call);
	if (value->has_functions_type)
		return narrow_result(reading, call->point->result);
	if (value->form == FORM_FLOAT)
		return data.field->width == 4 ? READING_F32 : READING_F64;
	if (!length && data.field->style != STYLE_SIGNED)
		return kinds[data.field->style];
	return extend_sign(reading, length ? length : 8U * data.field->width);
}

/* Multiplies the first factor, which `reading` has, by any second. Past 64 bits it is unknown. */
static enum reading_kind multiply(struct value_reading *reading, const struct named_value *value,
				  const struct call *call, enum reading_kind kind)
{
	struct found_part found = find_part(value, call, PART_FACTOR);
	const struct fetch *data =
		value->is_on_return ? value_fetch_in(value, call->point->on_return, PART_DATA)
				    : value_fetch_in(value, call_entry_fetches(call), PART_DATA);

	if (kind <= READING_FAULT || !data || !data->factor.start)
		return kind;
	if (!found.field)
		return READING_UNKNOWN;

	enum readability state = readability_of_numbers(value, found, PART_FACTOR);
	struct value_reading factor = { .number =
						computed_number(value, call, found, PART_FACTOR) };
	bool is_signed = found.field->style == STYLE_SIGNED;

	if (state != MEMORY_READABLE)
		return kind_of_failure(state);
	if (is_signed && !formula_for(value, call, PART_FACTOR))
		extend_sign(&factor, 8U * found.field->width);

	bool is_first_negative = kind == READING_SIGNED && (int64_t)reading->number < 0;
	bool is_second_negative = is_signed && (int64_t)factor.number < 0;

	if (__builtin_mul_overflow(is_first_negative ? -reading->number : reading->number,
				   is_second_negative ? -factor.number : factor.number,
				   &reading->number))
		return READING_UNKNOWN;
	if (is_first_negative == is_second_negative)
		return READING_UNSIGNED;
	reading->number = -reading->number;
	return (int64_t)reading->number <= 0 ? READING_SIGNED : READING_UNKNOWN;
}

static enum reading_kind read_typed(struct value_reading *reading, const struct named_value *value,
				    const struct call *call, unsigned element)
{
	if (value_is_field(value)) {
		enum reading_kind kind = read_field(reading, value, call, element);

		return value->is_computed && (call->site || value->is_on_return)
			       ? multiply(reading, value, call, kind)
			       : kind;
	}

	enum reading_kind kind = read_bytes(reading, value, call);

	if (value->form == FORM_SOCKADDR)
		return read_sockaddr(reading, kind);
	return value->fetch->is_out_pointer ? read_out_pointer(reading, kind) : kind;
}

static struct value_reading names_reading(struct strview names)
{
	return (struct value_reading){ .kind = names.length ? READING_NAMES : READING_UNKNOWN,
				       .text = span_of_view(names) };
}

static struct value_reading id_reading(uint32_t id)
{
	return (struct value_reading){ .kind = id ? READING_UNSIGNED : READING_UNKNOWN,
				       .number = id };
}

static struct value_reading time_reading(const struct call *call, uint64_t time)
{
	return (struct value_reading){ .kind = call->is_timed ? READING_TIME : READING_UNKNOWN,
				       .number = time };
}

static struct value_reading wait_reading(const struct call *call, enum value_form form)
{
	const struct time_split *split = &call->split;

	if (!call->is_timed || !split->has_waits)
		return (struct value_reading){ .kind = READING_UNKNOWN };
	if (form == FORM_CPU_TIME)
		return time_reading(call, call->end - call->start - split->runq - split->sleep);
	return time_reading(call, form == FORM_RUNQ_TIME ? split->runq : split->sleep);
}

struct value_reading reading_of(const struct named_value *value, const struct call *call,
				unsigned element)
{
	const struct task *task = call_task(call);
	struct value_reading reading = { 0 };

	switch (value->form) {
	case FORM_CALLER:
		return names_reading(call->caller);
	case FORM_STACK:
		return names_reading(call->stack);
	case FORM_SYSERR:
		return call->error == SYSERR_UNKNOWN ? reading
						     : names_reading(syserr_name(call->error));
	case FORM_COMM:
		return (struct value_reading){ .kind = READING_TEXT,
					       .text = span_of_view(task_comm(task)) };
	case FORM_PID:
		return id_reading(task->pid);
	case FORM_TID:
		return id_reading(task->tid);
	case FORM_TIME:
		return time_reading(call, call->end - call->start);
	case FORM_SELF_TIME:
		return time_reading(call, call_self_time(call));
	case FORM_PROBE_TIME:
		return time_reading(call, call_probe_time(call));
	case FORM_CPU_TIME:
	case FORM_RUNQ_TIME:
	case FORM_SLEEP_TIME:
		return wait_reading(call, value->form);
	default:
		reading.kind = read_typed(&reading, value, call, element);
		return reading;
	}
}

void readings_of(struct value_readings *readings, const struct named_value *value,
		 const struct call *call)
{
	enum reading_kind first = (readings->items[0] = reading_of(value, call, 0)).kind;

	/* An array of numbers is read as a whole or not at all, but each string by itself. */
	readings->is_array = value_is_field(value) && value->fetch->type.is_array &&
			     first != READING_UNKNOWN &&
			     (first != READING_FAULT || value_is_text(value));
	for (readings->count = 1; readings->is_array && readings->count < value->count;
	     readings->count++)
		readings->items[readings->count] = reading_of(value, call, readings->count);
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
