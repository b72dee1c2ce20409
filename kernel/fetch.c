#include "kernel/fetch.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/file.h"
#include "support/memory.h"
#include "support/report.h"

const char *const fetch_base_names[FETCH_ARGUMENT + 1] = {
	[FETCH_REGISTER] = "%",     [FETCH_STACK] = "$stack", [FETCH_STACK_SLOT] = "$stack",
	[FETCH_RETVAL] = "$retval", [FETCH_COMM] = "$comm",   [FETCH_IMMEDIATE] = "\\",
	[FETCH_ARGUMENT] = "$arg",
};

static const char *find(const char *start, const char *end, char wanted)
{
	const char *found = memchr(start, wanted, (size_t)(end - start));

	return found ? found : end;
}

/* Whether `word` is `prefix` and then digits. The number saturates at UINT32_MAX. */
static bool is_numbered(struct strview word, const char *prefix, uint64_t *number)
{
	size_t first = strlen(prefix);
	uint64_t value = 0;

	if (word.length == first || !strview_has_prefix(word, prefix))
		return false;
	for (size_t i = first; i < word.length; i++) {
		if (!isdigit((unsigned char)word.start[i]))
			return false;
		value = value * 10 + (unsigned)(word.start[i] - '0');
		value = value < UINT32_MAX ? value : UINT32_MAX;
	}
	*number = value;
	return true;
}

static enum fetch_base parse_base(struct fetch *fetch, struct strview word)
{
	if (!word.length)
		return FETCH_OTHER;
	if (*word.start == '%') {
		fetch->register_name = (struct strview){ word.start + 1, word.length - 1 };
		return FETCH_REGISTER;
	}
	if (is_numbered(word, *word.start == '$' ? "$retval" : "retval", &fetch->number)) {
		fetch->number--;
		return FETCH_RETVAL;
	}
	for (enum fetch_base base = FETCH_STACK; base <= FETCH_ARGUMENT; base++) {
		const char *name = fetch_base_names[base];

		/* retval and argN may be typed without the $. */
		if (*word.start != '$' && (base == FETCH_RETVAL || base == FETCH_ARGUMENT))
			name++;
		if (fetch_base_has_number(base) ? is_numbered(word, name, &fetch->number)
						: strview_is(word, name))
			return base;
	}
	if (!is_identifier_char(*word.start) || isdigit((unsigned char)*word.start))
		return FETCH_OTHER;
	fetch->path = word;
	/* These are a run's own values, unless a type or more text follows. */
	return wordlist_has("caller stack syserr", word) &&
			       word.start + word.length == fetch->typed.start + fetch->typed.length
		       ? FETCH_OTHER
		       : FETCH_VARIABLE;
}

static void set_type(struct fetch *fetch, struct strview name)
{
	fetch->type.name = name;
	fetch->type.is_string =
		strview_has_prefix(name, "string") || strview_has_prefix(name, "ustring");
	fetch->type.is_array = memchr(name.start, '[', name.length) != NULL;
}

/* The offset is a sign, perhaps a u for user memory, and a number in C's notation. */
static void add_innermost(struct fetch *fetch, struct strview offset)
{
	uint32_t size = (uint32_t)strtoull(offset.start + 1 + (offset.start[1] == 'u'), NULL, 0);

	fetch_dereference_base(fetch, (int32_t)(*offset.start == '-' ? 0 - size : size));
	fetch->dereferences[0].spelling = offset;
}

static const char *parse_body(struct fetch *fetch, const char *at, const char *end)
{
	const char *colon = find(at, end, ':'), *open;

	for (; (open = find(at, colon, '(')) < colon && (*at == '+' || *at == '-'); at = open + 1) {
		if (fetch->depth == FETCH_MAX_TYPED_DEPTH)
			return "it is longer than the kernel's limit of 63 bytes";
		add_innermost(fetch, strview_between(at, open));
	}
	fetch->spelling = strview_between(at, find(at, colon, ')'));
	fetch->base = parse_base(fetch, fetch->spelling);
	fetch->unclosed = fetch->depth;
	for (at += fetch->spelling.length; fetch->unclosed && at < colon && *at == ')'; at++)
		fetch->unclosed--;
	fetch->trailer = strview_between(at, colon);
	if (colon < end)
		set_type(fetch, strview_between(colon + 1, end));
	return NULL;
}

/* A factor of the return is taken for the first, since the product is known only then. */
static const char *parse_product(struct fetch *fetch, struct strview left, struct strview right)
{
	struct fetch second = { .typed = right };
	const char *cause = parse_body(&second, right.start, right.start + right.length);
	struct strview first = second.base == FETCH_RETVAL ? right : left;

	if (!left.length || !right.length || memchr(right.start, '*', right.length))
		return "a product has two factors, as in arg1*arg2";
	fetch->factor = second.base == FETCH_RETVAL ? left : right;
	if (!fetch->is_named)
		stpcpy(fetch->name, "product");
	return cause ? cause : parse_body(fetch, first.start, first.start + first.length);
}

const char *fetch_parse(struct fetch *fetch, struct strview text)
{
	const char *end = text.start + text.length, *equals = find(text.start, end, '=');
	const char *at = equals < end ? equals + 1 : text.start, *star = find(at, end, '*');

	*fetch = (struct fetch){ .is_named = equals < end, .typed = text };
	if (fetch->is_named) {
		if (equals - text.start > TRACEFS_MAX_ARGUMENT_NAME)
			return "its name is longer than the kernel's limit of 32 bytes";
		memcpy(fetch->name, text.start, (size_t)(equals - text.start));
	}
	if (star == end || find(at, star, '"') < star)
		return parse_body(fetch, at, end);
	return parse_product(fetch, strview_between(at, star), strview_between(star + 1, end));
}

const char *fetch_blame(const struct fetch *fetch, const char *cause)
{
	enum { MAX_QUOTED = 200 };
	struct strview word = fetch->typed;

	return failure("%.*s: %s", word.length < MAX_QUOTED ? (int)word.length : MAX_QUOTED,
		       word.start ? word.start : fetch->name, cause);
}

void fetch_dereference_base(struct fetch *fetch, int32_t offset)
{
	memmove(fetch->dereferences + 1, fetch->dereferences,
		fetch->depth++ * sizeof(*fetch->dereferences));
	fetch->dereferences[0] = (struct dereference){ .offset = offset };
}

void fetch_dereference(struct fetch *fetch, int32_t offset)
{
	fetch->dereferences[fetch->depth++] = (struct dereference){ .offset = offset };
}

static void shift(struct dereference *dereference, int32_t distance)
{
	*dereference = (struct dereference){ .offset = (int32_t)((uint32_t)dereference->offset +
								 (uint32_t)distance) };
}

void fetch_shift(struct fetch *fetch, int32_t distance)
{
	shift(&fetch->dereferences[fetch->depth - 1], distance);
}

void fetch_shift_base(struct fetch *fetch, int32_t distance)
{
	shift(fetch->dereferences, distance);
}

void fetch_make_hex(struct fetch *fetch, unsigned bits, uint8_t count)
{
	/* A type is borrowed text, and the kernel needs one for each count. */
	static char names[2][UINT8_MAX + 1][sizeof("x64[255]")];
	char *name = names[bits == 64][count];

	sprintf(name, count ? "x%u[%u]" : "x%u", bits, count);
	set_type(fetch, strview_of(name));
}

void fetch_copy_bytes(struct fetch *fetch, unsigned size)
{
	fetch_make_hex(fetch, 64, (uint8_t)((size + 7) / 8));
}

/* The kernel checks the count. It is capped here only to keep sums of sizes small. */
unsigned fetch_element_count(const struct fetch *fetch)
{
	const char *bracket = fetch->type.is_array ? strchr(fetch->type.name.start, '[') : NULL;
	unsigned long long count = bracket ? strtoull(bracket + 1, NULL, 0) : 1;

	return count < UINT8_MAX ? (unsigned)count : UINT8_MAX;
}

unsigned fetch_size(const struct fetch *fetch)
{
	const char *name = fetch->type.name.length ? fetch->type.name.start : "x64";
	unsigned width = fetch->type.is_string ? 4 : (uint8_t)strtoull(name + 1, NULL, 10) / 8U;

	return fetch_element_count(fetch) * (width && *name != 'b' ? width : 8);
}

static struct fetch *add_item(struct fetch_list *list)
{
	return array_add(&list->items, &list->count, sizeof(*list->items));
}

bool fetch_reads_string(const struct fetch *fetch)
{
	return fetch->type.is_string && (fetch->depth || strview_has_prefix(fetch->spelling, "@"));
}

struct fetch fetch_inner(const struct fetch *fetch)
{
	struct strview text = strview_has_prefix(fetch->type.name, "bytes:")
				      ? strview_from(fetch->type.name, strlen("bytes:"))
				      : fetch->factor;
	struct fetch inner;

	return !text.start || fetch_parse(&inner, text) ? (struct fetch){ 0 } : inner;
}

bool fetch_is_wide_result(const struct fetch *fetch)
{
	return fetch->base == FETCH_RETVAL && !fetch->depth &&
	       wordlist_has("u64 s64 x64", fetch->type.name);
}

unsigned fetch_fallible_reads(const struct fetch *fetch, const char *stack_pointer)
{
	if (fetch->base == FETCH_STACK_SLOT || strview_has_prefix(fetch->spelling, "@"))
		return fetch->depth + 1;
	if (fetch->depth && fetch->base == FETCH_REGISTER && !fetch->spelling.start &&
	    !fetch->dereferences->spelling.start && stack_pointer &&
	    strview_is(fetch->register_name, stack_pointer))
		return fetch->depth - 1;
	return fetch->depth;
}

bool fetch_strings_can_panic(void)
{
	char *setting = file_read_text(AT_FDCWD, "/proc/sys/kernel/panic_on_warn");
	bool is_set = setting && *setting != '0';

	free(setting);
	return is_set;
}

struct fetch *fetch_list_add(struct fetch_list *list, const struct fetch *fetch)
{
	return memcpy(add_item(list), fetch, sizeof(*fetch));
}

struct fetch *fetch_list_add_own(struct fetch_list *list, const char *text)
{
	struct fetch *fetch = add_item(list);

	fetch_parse(fetch, strview_of(text));
	fetch->typed = (struct strview){ 0 };
	return fetch;
}

bool fetch_list_has_name(const struct fetch_list *list, const char *name)
{
	for (size_t i = 0; i < list->count; i++)
		if (strcmp(list->items[i].name, name) == 0)
			return true;
	return false;
}

const struct fetch *fetch_list_find_of_return(const struct fetch_list *list)
{
	for (const struct fetch *fetch = list->items; fetch < list->items + list->count; fetch++)
		if (fetch->base == FETCH_RETVAL || fetch_inner(fetch).base == FETCH_RETVAL ||
		    fetch_is_syserr(fetch))
			return fetch;
	return NULL;
}

bool fetch_list_names_variable(const struct fetch_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->items[i].base == FETCH_VARIABLE ||
		    fetch_inner(&list->items[i]).base == FETCH_VARIABLE)
			return true;
	return false;
}

bool fetch_lists_are_alike(const struct fetch_list *a, const struct fetch_list *b)
{
	if (a->count != b->count)
		return false;
	for (size_t i = 0; a != b && i < a->count; i++)
		if (strcmp(a->items[i].name, b->items[i].name) != 0 ||
		    !strview_equals(a->items[i].type.name, b->items[i].type.name))
			return false;
	return true;
}
