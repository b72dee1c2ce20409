#include "plan/fetch.h"

#include <stdlib.h>

#include "support/report.h"

enum { MAX_ARGUMENT_NUMBER = 128 };

struct text {
	const char *start;
	int length;
};

/* [NAME=] [OFFSET( ...] SOURCE [) ...] [:TYPE] */
struct argument {
	struct text name, opening, source, closing, type;
	bool is_named;
	unsigned number; /* N of argN, or 0 */
	bool is_result;
};

struct list {
	char *text;
	size_t length;
	unsigned count;
	char names[TRACEFS_MAX_ARGUMENTS][TRACEFS_MAX_ARGUMENT_NAME + 1];
};

static struct text between(const char *start, const char *end)
{
	return (struct text){ start, (int)(end - start) };
}

static bool is(struct text text, const char *word)
{
	return strlen(word) == (size_t)text.length && memcmp(text.start, word, strlen(word)) == 0;
}

static bool starts_with(struct text text, const char *prefix)
{
	return (size_t)text.length >= strlen(prefix) &&
	       strncmp(text.start, prefix, strlen(prefix)) == 0;
}

/* The next word of a space-separated list; empty at its end. */
static struct text next_word(const char **list)
{
	const char *start = *list + strspn(*list, " \t");

	*list = start + strcspn(start, " \t");
	return between(start, *list);
}

static const char *find(const char *start, const char *end, char wanted)
{
	const char *found = memchr(start, wanted, (size_t)(end - start));

	return found ? found : end;
}

static unsigned argument_number(struct text source)
{
	unsigned number = 0;

	if (!starts_with(source, "arg") && !starts_with(source, "$arg"))
		return 0;
	for (int i = source.start[0] == '$' ? 4 : 3; i < source.length; i++) {
		if (source.start[i] < '0' || source.start[i] > '9')
			return 0;
		if (number <= MAX_ARGUMENT_NUMBER)
			number = number * 10 + (unsigned)(source.start[i] - '0');
	}
	return number;
}

static struct argument parse_argument(struct text word)
{
	const char *end = word.start + word.length, *equals = find(word.start, end, '=');
	const char *body = equals < end ? equals + 1 : word.start, *type = find(body, end, ':');
	const char *source = body;

	while ((*source == '+' || *source == '-') && find(source, type, '(') < type)
		source = find(source, type, '(') + 1;

	const char *closing = find(source, type, ')');
	struct argument argument = {
		.is_named = equals < end,
		.name = between(word.start, equals < end ? equals : word.start),
		.opening = between(body, source),
		.source = between(source, closing),
		.closing = between(closing, type),
		.type = between(type, end),
	};

	argument.number = argument_number(argument.source);
	argument.is_result = is(argument.source, "retval") || is(argument.source, "$retval");
	return argument;
}

/* Where the kernel finds an argument's source. */
struct place {
	char text[32]; /* empty if it is as typed */
	bool is_low_half, is_narrow_stack_slot;
};

static const char *place_argument(struct place *place, const struct argument *argument,
				  const struct fetch_request *request)
{
	const struct abi *abi = abi_of(request->elf);
	struct argument_places places = abi_argument_places(abi, request->convention);
	unsigned number = argument->number;

	if (!request->wants_entry)
		return "a return probe cannot read an argument, since its register no longer holds it; use -b";
	if (!places.registers)
		return "the function's calling convention is not known; name a register instead";
	if (number > MAX_ARGUMENT_NUMBER)
		return "arguments are numbered up to the limit of 128";
	for (struct text name; (name = next_word(&places.registers)).length;) {
		if (--number == 0) {
			snprintf(place->text, sizeof(place->text), "%%%.*s", name.length,
				 name.start);
			return NULL;
		}
	}

	unsigned offset = places.stack_start + (number - 1) * abi->word_size;

	/* A narrow type would read the wrong end of a big-endian slot; $stackN reads all of it. */
	if (request->elf->file.big_endian && abi->word_size == 8)
		snprintf(place->text, sizeof(place->text), "$stack%u", offset / 8);
	else
		snprintf(place->text, sizeof(place->text), "+%u(%%%s)", offset, abi->stack_pointer);
	place->is_low_half = place->is_narrow_stack_slot = abi->word_size == 4;
	return NULL;
}

static void place_register(struct place *place, struct text source, const struct abi *abi)
{
	const char *names = abi->other_names;
	struct text typed = { source.start + 1, source.length - 1 };

	for (struct text row; (row = next_word(&names)).length;) {
		int length = (int)strcspn(row.start, "=/");

		if (length == typed.length && memcmp(row.start, typed.start, (size_t)length) == 0) {
			snprintf(place->text, sizeof(place->text), "%%%.*s",
				 row.length - length - 1, row.start + length + 1);
			place->is_low_half = row.start[length] == '/';
		}
	}
}

static const char *place_source(struct place *place, const struct argument *argument,
				const struct fetch_request *request)
{
	*place = (struct place){ 0 };
	if (argument->number)
		return place_argument(place, argument, request);
	if (is(argument->source, "arg0") || is(argument->source, "$arg0"))
		return "arguments are numbered from 1";
	if (is(argument->source, "retval")) {
		if (!request->wants_return)
			return "an entry probe has no return value; use -r or -b";
		snprintf(place->text, sizeof(place->text), "$retval");
	} else if (starts_with(argument->source, "%")) {
		place_register(place, argument->source, abi_of(request->elf));
	}
	return NULL;
}

/* The kernel reads strings and arrays from memory only, so a pointer to one must be followed. */
static bool needs_following(const struct argument *argument)
{
	struct text type = argument->type;
	bool is_in_memory = starts_with(type, ":string") || starts_with(type, ":ustring") ||
			    memchr(type.start, '[', (size_t)type.length);

	return is_in_memory && !argument->opening.length &&
	       (argument->number || argument->is_result || starts_with(argument->source, "%") ||
		starts_with(argument->source, "$stack"));
}

static bool has_name(const struct list *list, const char *name)
{
	for (unsigned i = 0; i < list->count; i++)
		if (strcmp(list->names[i], name) == 0)
			return true;
	return false;
}

/*
 * A bare argN is named after itself, and the kernel names the rest argN by position. Returns the
 * name to write, if any: where those two clash, the later one gets a number.
 */
static struct text choose_name(struct list *list, const struct argument *argument)
{
	char *name = list->names[list->count];
	bool is_bare = argument->number && !argument->opening.length;
	unsigned number = is_bare ? argument->number : list->count + 1, copy = 1;

	if (argument->is_named) {
		snprintf(name, TRACEFS_MAX_ARGUMENT_NAME + 1, "%.*s", argument->name.length,
			 argument->name.start);
		return argument->name;
	}
	snprintf(name, TRACEFS_MAX_ARGUMENT_NAME + 1, "arg%u", number);
	while (has_name(list, name))
		snprintf(name, TRACEFS_MAX_ARGUMENT_NAME + 1, "arg%u_%u", number, ++copy);
	return (struct text){ name, is_bare || copy > 1 ? (int)strlen(name) : 0 };
}

static const char *append(struct list *list, const struct argument *argument,
			  const struct place *place)
{
	if (list->count == TRACEFS_MAX_ARGUMENTS)
		return "a probe takes no more than the limit of 128 arguments";

	struct text source = *place->text ? (struct text){ place->text, (int)strlen(place->text) }
					  : argument->source;
	struct text type = argument->type, name = choose_name(list, argument);
	bool follows = needs_following(argument);
	char body[TRACEFS_MAX_ARGUMENT_BODY + 1];

	if (place->is_low_half && !type.length && !argument->opening.length)
		type = (struct text){ ":x32", 4 };

	int length = snprintf(body, sizeof(body), "%s%.*s%.*s%.*s%s%.*s", follows ? "+0(" : "",
			      argument->opening.length, argument->opening.start, source.length,
			      source.start, argument->closing.length, argument->closing.start,
			      follows ? ")" : "", type.length, type.start);
	size_t room = TRACEFS_MAX_LINE + 1 - list->length;

	if (length > TRACEFS_MAX_ARGUMENT_BODY)
		return "it is longer than the kernel's limit of 63 bytes";
	if (name.length > TRACEFS_MAX_ARGUMENT_NAME)
		return "its name is longer than the kernel's limit of 32 bytes";
	length = snprintf(list->text + list->length, room, " %.*s%s%s", name.length, name.start,
			  name.length || argument->is_named ? "=" : "", body);
	if ((size_t)length >= room)
		return "with it the line is longer than the kernel's limit of 4094 bytes";
	list->length += (size_t)length;
	list->count++;
	return NULL;
}

/* To the kernel # starts a comment, a newline another command, and byte 0xA0 another word. */
static bool is_plain_text(const char *operand)
{
	bool is_plain = !strpbrk(operand, "#\xa0");

	for (struct text word; is_plain && (word = next_word(&operand)).length;) {
		char *copy = format_text("%.*s", word.length, word.start);

		is_plain = !has_control_characters(copy);
		free(copy);
	}
	return is_plain;
}

const char *fetch_translate(struct fetch_lists *lists, const struct fetch_request *request)
{
	struct list entry = { .text = lists->entry }, at_return = { .text = lists->at_return };

	lists->entry[0] = lists->at_return[0] = '\0';
	lists->follows_narrow_stack_slot = false;
	for (size_t i = 0; i < request->count; i++) {
		const char *operand = request->operands[i];

		if (!is_plain_text(operand))
			return failure(
				"%.200s: a fetch argument cannot hold a newline, a # or a control byte",
				operand);
		for (struct text word; (word = next_word(&operand)).length;) {
			struct argument argument = parse_argument(word);
			bool goes_to_return = request->wants_return &&
					      (argument.is_result || !request->wants_entry);
			struct place place;
			const char *cause = place_source(&place, &argument, request);

			if (cause || (cause = append(goes_to_return ? &at_return : &entry,
						     &argument, &place)))
				return failure("%.*s: %s", word.length < 200 ? word.length : 200,
					       word.start, cause);
			if (place.is_narrow_stack_slot &&
			    (argument.opening.length || needs_following(&argument)))
				lists->follows_narrow_stack_slot = true;
		}
	}
	if (request->wants_entry && request->wants_return && !at_return.count)
		snprintf(lists->at_return, sizeof(lists->at_return), " $retval");
	return NULL;
}

/* The word less the name that the kernel would give it anyway. */
static struct text without_default_name(struct text word, unsigned position)
{
	char name[16];
	int length = snprintf(name, sizeof(name), "arg%u=", position);

	return starts_with(word, name) ? (struct text){ word.start + length, word.length - length }
				       : word;
}

bool fetch_lists_equal(const char *a, const char *b)
{
	for (unsigned position = 1;; position++) {
		struct text left = without_default_name(next_word(&a), position);
		struct text right = without_default_name(next_word(&b), position);

		if (left.length != right.length ||
		    memcmp(left.start, right.start, (size_t)left.length) != 0)
			return false;
		if (!left.length)
			return true;
	}
}
