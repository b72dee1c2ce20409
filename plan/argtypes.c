#include "plan/argtypes.h"

#include <stdlib.h>
#include <sys/un.h>

#include "plan/computed.h"
#include "support/report.h"

#define BAD_LENGTH "give a length after bytes, such as bytes:16, bytes:arg3 or bytes:retval"

enum run_type {
	KERNEL_TYPE,
	BYTES,
	STR,
	STRVIEW,
	STDSTRING,
	SOCKADDR,
	F32,
	F64,
	PRODUCT,
	CALLER,
	STACK,
	SYSERR
};

/* The types that only a run can show. */
static const struct {
	const char *name;
	enum run_type type;
	char suffix_mark; /* what may follow the name, as in bytes:16 and f64[3]; or 0 */
} run_types[] = {
	{ "bytes", BYTES, ':' },       { "str", STR, 0 },   { "strview", STRVIEW, 0 },
	{ "stdstring", STDSTRING, 0 }, { "f32", F32, '[' }, { "f64", F64, '[' },
	{ "sockaddr", SOCKADDR, 0 },
};

/* "caller", "stack" and "syserr" are whole values, which take no type and no dereference. */
static enum run_type untyped_run_type(const struct fetch *fetch)
{
	if (fetch->depth)
		return KERNEL_TYPE;
	if (strview_is(fetch->spelling, "caller"))
		return CALLER;
	if (fetch_is_syserr(fetch))
		return SYSERR;
	return strview_is(fetch->spelling, "stack") ? STACK : KERNEL_TYPE;
}

static enum run_type run_type_of(const struct fetch *fetch)
{
	struct strview name = fetch->type.name;

	if (fetch->factor.start)
		return PRODUCT;
	if (!name.start)
		return untyped_run_type(fetch);
	for (size_t i = 0; i < COUNT_OF(run_types); i++) {
		size_t length = strlen(run_types[i].name);

		if (!strview_has_prefix(name, run_types[i].name) ||
		    (name.length > length && name.start[length] != run_types[i].suffix_mark))
			continue;
		/* Only bytes has anything after a colon. */
		if (run_types[i].type == BYTES || !memchr(name.start, ':', name.length))
			return run_types[i].type;
	}
	return KERNEL_TYPE;
}

bool argtypes_needs_run(const struct fetch *typed)
{
	return run_type_of(typed) != KERNEL_TYPE;
}

static bool is_in_memory(const struct fetch *fetch)
{
	return fetch->depth || fetch->base == FETCH_STACK_SLOT ||
	       strview_has_prefix(fetch->spelling, "@");
}

static const char *make_float(struct fetch *fetch, enum run_type type)
{
	struct strview name = fetch->type.name;
	uint8_t count = 0;

	if (fetch->type.is_array) {
		count = (uint8_t)fetch_element_count(fetch);
		if (!count || name.start[name.length - 1] != ']')
			return "an array has from 1 to 64 elements, as in f64[3]";
	} else if (!is_in_memory(fetch)) {
		return "the kernel cannot read the registers that hold floats; only one in memory can be shown, as in +8(arg1):f64";
	}
	fetch_make_hex(fetch, type == F64 ? 64 : 32, count);
	fetch->form = FORM_FLOAT;
	return NULL;
}

/* Fills in a nameless part that reads the word `offset` bytes past what the data would. */
static struct fetch *take_part(struct fetch *parts, enum value_part part, int32_t offset)
{
	struct fetch *fetch = &parts[part];

	*fetch = parts[PART_DATA];
	fetch->part = (uint8_t)part;
	fetch->name[0] = '\0';
	fetch->type = (struct fetch_type){ 0 };
	if (offset)
		fetch_shift(fetch, offset);
	return fetch;
}

/* Makes the data be read from where the pointer part leads. */
static void follow_pointer(struct fetch *parts)
{
	struct fetch *data = &parts[PART_DATA], *pointer = &parts[PART_POINTER];

	stpcpy(pointer->name, data->name);
	*data = *pointer;
	pointer->name[0] = '\0';
	data->part = PART_DATA;
	fetch_dereference(data, 0);
	fetch_copy_bytes(data, FETCH_MAX_COPY);
}

/* Copies so many bytes from where the value leads. */
static void copy_from_pointer(struct fetch *parts, unsigned size)
{
	struct fetch *data = &parts[PART_DATA];

	if (!data->depth && !strview_has_prefix(data->spelling, "@"))
		fetch_dereference(data, 0);
	if (data->depth)
		take_part(parts, PART_POINTER, 0)->depth--;
	fetch_copy_bytes(data, size);
}

static const char *split_sockaddr(struct fetch *parts)
{
	parts->form = FORM_SOCKADDR;
	parts->length = sizeof(struct sockaddr_un);
	copy_from_pointer(parts, parts->length);
	return NULL;
}

static bool is_integer(const struct fetch *fetch)
{
	return computed_suits(fetch) && fetch->base != FETCH_COMM &&
	       (fetch->base != FETCH_OTHER || strview_has_prefix(fetch->spelling, "@"));
}

/* A type that only one factor has serves both. */
static const char *split_product(struct fetch *parts)
{
	struct fetch *data = &parts[PART_DATA], *factor = &parts[PART_FACTOR];

	*factor = fetch_inner(data);
	if (factor->is_named || !is_integer(data) || !is_integer(factor))
		return "only two integers can be multiplied";
	factor->typed = data->typed;
	factor->part = PART_FACTOR;
	if (!data->type.name.start)
		data->type = factor->type;
	else if (!factor->type.name.start && data->base != FETCH_VARIABLE &&
		 factor->base != FETCH_VARIABLE)
		factor->type = data->type;
	return NULL;
}

static const char *split_bytes(struct fetch *parts)
{
	struct fetch *data = &parts[PART_DATA], *length = &parts[PART_LENGTH];
	struct strview type = data->type.name;
	const char *start = type.start + strlen("bytes:"), *end = type.start + type.length;
	unsigned long long fixed = 0;
	char *rest;

	if (start >= end)
		return BAD_LENGTH;
	if (*start >= '0' && *start <= '9') {
		if (!(fixed = strtoull(start, &rest, 0)) || rest != end)
			return BAD_LENGTH;
		data->length = (uint16_t)(fixed > FETCH_MAX_COPY ? FETCH_MAX_COPY + 1 : fixed);
	} else {
		if (fetch_parse(length, strview_between(start, end)) || length->is_named ||
		    length->type.is_string || length->type.is_array || argtypes_needs_run(length) ||
		    length->base == FETCH_COMM || (length->base == FETCH_OTHER && *start != '@'))
			return BAD_LENGTH;
		length->typed = data->typed;
		length->part = PART_LENGTH;
	}
	copy_from_pointer(parts,
			  fixed && fixed < FETCH_MAX_COPY ? (unsigned)fixed : FETCH_MAX_COPY);
	if (length->base != FETCH_RETVAL || data->base == FETCH_RETVAL)
		return NULL;
	if (!data->depth || data->dereferences[data->depth - 1].offset)
		return "with retval as the length, the bytes must start where a pointer leads, as in arg2:bytes:retval";
	data->form = FORM_RESULT;
	data->base = FETCH_RETVAL;
	data->number = 0;
	return NULL;
}

static const char *split_pair(struct fetch *parts, bool has_length_first, unsigned word_size)
{
	const struct fetch *data = &parts[PART_DATA];
	struct fetch *second = &parts[has_length_first ? PART_POINTER : PART_LENGTH];

	take_part(parts, PART_POINTER, 0);
	take_part(parts, PART_LENGTH, 0);
	if (data->depth) {
		fetch_shift(second, (int32_t)word_size);
	} else if (data->base == FETCH_ARGUMENT || data->base == FETCH_RETVAL ||
		   data->base == FETCH_STACK_SLOT || data->base == FETCH_VARIABLE) {
		second->number++;
		if (data->base != FETCH_RETVAL)
			second->spelling = (struct strview){ 0 };
	} else {
		return "the next word is not known; use argN, or name both, as in %di:bytes:%si";
	}
	follow_pointer(parts);
	return NULL;
}

static bool mentions(const struct elf *elf, const char *text)
{
	return memmem(elf->file.bytes, elf->file.size, text, strlen(text)) != NULL;
}

/* The names that a file uses tell which library's std::string it has. */
static const char *split_std_string(struct fetch *parts, const struct elf *elf)
{
	struct fetch *data = &parts[PART_DATA];
	int32_t word = (int32_t)elf->word_size;
	bool is_usual = mentions(elf, "St7__cxx11");

	if (data->base == FETCH_OTHER && !data->depth)
		return "it needs a pointer to the string, such as arg1";
	if (!data->depth)
		fetch_dereference(data, 0);
	if (!is_usual && (mentions(elf, "libc++.so") || mentions(elf, "NSt3__1") ||
			  mentions(elf, "NSt6__ndk1"))) {
		if (word != 8 || elf->file.big_endian)
			return "libc++'s strings are known only on 64-bit little-endian machines";
		data->form = FORM_LLVM_STRING;
		take_part(parts, PART_POINTER, 2 * word);
		fetch_copy_bytes(take_part(parts, PART_LENGTH, 0), 3 * 8);
	} else if (!is_usual && mentions(elf, "_ZNSs")) {
		/* Before GCC 5, a length, a capacity and a count came before the text. */
		take_part(parts, PART_POINTER, 0);
		fetch_dereference(take_part(parts, PART_LENGTH, 0), -3 * word);
	} else {
		take_part(parts, PART_POINTER, 0);
		take_part(parts, PART_LENGTH, word);
	}
	follow_pointer(parts);
	return NULL;
}

const char *argtypes_split(struct fetch parts[static PART_COUNT], const struct elf *elf)
{
	struct fetch *data = &parts[PART_DATA];
	enum run_type type = run_type_of(data);
	const char *cause;

	if (type == KERNEL_TYPE)
		return NULL;
	if (type >= CALLER) {
		data->form = type == CALLER  ? FORM_CALLER
			     : type == STACK ? FORM_STACK
					     : FORM_SYSERR;
		if (data->typed.start == data->spelling.start)
			snprintf(data->name, sizeof(data->name), "%.*s", (int)data->spelling.length,
				 data->spelling.start);
		return NULL;
	}
	if (type == PRODUCT)
		return split_product(parts);
	if (type == F32 || type == F64)
		return make_float(data, type);
	if (data->depth > FETCH_MAX_TYPED_DEPTH - 2)
		return "it is longer than the kernel's limit of 63 bytes";
	data->form = FORM_BYTES;
	if (type == BYTES)
		cause = split_bytes(parts);
	else if (type == SOCKADDR)
		cause = split_sockaddr(parts);
	else if (type == STDSTRING)
		cause = split_std_string(parts, elf);
	else
		cause = split_pair(parts, type == STRVIEW, elf->word_size);
	/*
	 * The pointer is as wide as the kernel reads it, which may be more than a 32-bit process
	 * meant.
	 */
	if (parts[PART_POINTER].part && sizeof(long) == 8)
		parts[PART_POINTER].type.name = strview_of("x64");
	return cause;
}
