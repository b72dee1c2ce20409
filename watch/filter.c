#include "watch/filter.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "support/array.h"
#include "support/ascii.h"
#include "support/prefix.h"
#include "support/report.h"
#include "support/wordlist.h"

#define SPACES " \t\n"

/* The results that wait for an operator are the bits of one word. */
enum { MAX_NESTING = 30, MAX_SUBJECT = 16384 };

enum connective { EQUAL, UNEQUAL, AT_MOST, AT_LEAST, LESS, MORE, LIKE, HAS_BITS, NOT, AND, OR };

/* In postfix order. */
struct filter_step {
	enum connective kind;
	const struct named_value *value;
	char *text;
	long double amount;
	uint64_t bits;
};

struct filter_parser {
	struct filter *filter;
	const struct values *values;
	const char *at;
	unsigned nesting;
};

static void skip_spaces(const char **text)
{
	*text += strspn(*text, SPACES);
}

static bool take(struct filter_parser *parser, const char *token)
{
	skip_spaces(&parser->at);
	if (!has_prefix(parser->at, token))
		return false;
	parser->at += strlen(token);
	return true;
}

static struct filter_step *add_step(struct filter *filter, enum connective kind)
{
	struct filter_step *step = array_add(&filter->steps, &filter->count, sizeof(*step));

	step->kind = kind;
	return step;
}

static struct word take_name(const char **text)
{
	const char *start = *text;

	while (ascii_is_in_name(**text))
		++*text;
	return word_between(start, *text);
}

/* The kernel's names for the thread serve too. */
static struct named_value *find(const struct values *values, struct word name, bool prefers_return)
{
	struct named_value *value = values_find(values, name, prefers_return);

	if (!value && wordlist_has("common_pid COMM", name))
		return &values->items[values->typed_count - FORM_CALLER +
				      (*name.start == 'c' ? FORM_TID : FORM_COMM)];
	return value;
}

/* The parsers return NULL, or what they expected where they have stopped. */
static const char *parse_literal(struct filter_parser *parser, struct filter_step *step)
{
	skip_spaces(&parser->at);

	const char *start = parser->at;
	char *end;

	if (value_is_text(step->value)) {
		if ((*start != '"' && *start != '\'') || !(end = strchr(start + 1, *start)) ||
		    (step->kind > UNEQUAL && step->kind != LIKE))
			return "==, != or ~, and then text in quotes";
		step->text = format_text("%.*s", (int)(end - start - 1), start + 1);
		parser->at = end + 1;
		return NULL;
	}
	step->bits = strtoull(start, &end, 0);
	step->amount = *start == '-' ? (long double)(int64_t)step->bits : (long double)step->bits;
	if (*end == '.' || *end == 'e')
		step->amount = strtold(start, &end);
	parser->at = end;
	return end == start || step->kind == LIKE ? "a comparison with a number" : NULL;
}

static const char *parse_comparison(struct filter_parser *parser)
{
	static const char operators[NOT][3] = { "==", "!=", "<=", ">=", "<", ">", "~", "&" };
	const char *after = parser->at;
	const struct named_value *value =
		find(parser->values, take_name(&after), parser->filter->is_on_return);

	if (!value || value->count > 1)
		return "the name of a value that is no array";
	parser->at = after;
	for (enum connective kind = EQUAL; kind < NOT; kind++) {
		if (take(parser, operators[kind])) {
			struct filter_step *step = add_step(parser->filter, kind);

			step->value = value;
			return parse_literal(parser, step);
		}
	}
	return "an operator such as == or >";
}

/* With `kind` NOT, a single operand. */
static const char *parse(struct filter_parser *parser, enum connective kind)
{
	const char *expected;

	if (kind != NOT) {
		expected = parse(parser, kind - 1);
		while (!expected && take(parser, kind == AND ? "&&" : "||")) {
			expected = parse(parser, kind - 1);
			add_step(parser->filter, kind);
		}
		return expected;
	}
	if (++parser->nesting > MAX_NESTING)
		return "no more than 30 levels of nesting";
	if (take(parser, "!")) {
		expected = parse(parser, NOT);
		add_step(parser->filter, NOT);
	} else if (take(parser, "(")) {
		expected = parse(parser, OR);
		if (!expected && !take(parser, ")"))
			return "a closing parenthesis";
	} else {
		expected = parse_comparison(parser);
	}
	parser->nesting--;
	return expected;
}

static bool is_unsigned(const struct named_value *value)
{
	if (value->form != FORM_KERNELS || !value_is_number(value) || value->is_bound)
		return false;
	return !value->fetch->type.name.length || strchr("uxb", *value->fetch->type.name.start);
}

/* The value is unsigned. `rest` follows its name in the filter. */
static const char *check_sign(const struct named_value *value, const char *rest)
{
	const char *sign = rest + strspn(rest, SPACES);
	size_t sign_length = strspn(sign, "<>=!");
	const char *number = sign + sign_length;

	skip_spaces(&number);

	bool is_hopeless = *number == '-';

	if (!is_hopeless) {
		if (!ascii_is_digit(*number) || strtod(number, NULL) != 0 ||
		    !wordlist_has("< <= >=", (struct word){ sign, sign_length }))
			return NULL;
		is_hopeless = sign_length == 1;
	}

	struct word typed = value->fetch->typed.start ? value->fetch->typed : word_of("retval");
	int length = 0;

	while ((size_t)length < typed.length && typed.start[length] != ':')
		length++;

	const char *problem = failure("-w: %s is unsigned, so it is never negative; "
				      "fetch it as %.*s:s32 for an int, or %.*s:s64 for a long",
				      value->name, length, typed.start, length, typed.start);

	if (is_hopeless)
		return problem;
	report_warning("%s", problem);
	return NULL;
}

/* The next value that the text names outside quotes, or NULL. Needs no grammar. */
static struct named_value *next_named(const char **text, const struct values *values,
				      bool prefers_return)
{
	while (**text) {
		struct named_value *value = find(values, take_name(text), prefers_return);

		if (value)
			return value;
		if (**text == '"' || **text == '\'')
			*text = strchrnul(*text + 1, **text);
		*text += **text != '\0';
	}
	return NULL;
}

/* `rest` follows its name. The kernel would know the thread's ID only by its other one. */
static bool is_known_to_kernel(const struct filter *filter, const struct named_value *value,
			       const char *rest)
{
	if (!value->fetch)
		return value->form == FORM_TID ? rest[-3] != 't' : value->form == FORM_COMM;
	if (value->form != FORM_KERNELS || value->is_bound)
		return false;
	return value->is_on_return == filter->is_on_return;
}

const char *filter_make(struct filter *filter, const char *text, struct values *values,
			bool knows_time)
{
	bool is_beyond_kernel = false;
	struct named_value *value;
	const char *problem, *at;

	*filter = (struct filter){ .text = text };
	for (at = text; (value = next_named(&at, values, false));)
		filter->is_on_return |= value->is_on_return;
	for (at = text; (value = next_named(&at, values, filter->is_on_return));) {
		if (value->form == FORM_TIME && !knows_time)
			return "-w: us is the time from a call's entry to its return, so it needs -b";
		if (is_unsigned(value) && (problem = check_sign(value, at)))
			return problem;
		value->is_filtered = value->is_used = true;
		if (value->form == FORM_KERNELS)
			filter->names_string |= value->fetch->type.is_string;
		if (value->form == FORM_CALLER || value->form == FORM_STACK)
			filter->names_frames = true;
		if (!is_known_to_kernel(filter, value, at))
			is_beyond_kernel = true;
	}

	struct filter_parser parser = { filter, values, text, 0 };
	const char *expected = parse(&parser, OR);

	skip_spaces(&parser.at);
	if (!expected && !*parser.at)
		filter->is_ours = is_beyond_kernel | filter->names_string;
	else if (is_beyond_kernel)
		return failure("-w %s: expected %s at %s", text, expected ? expected : "&& or ||",
			       *parser.at ? parser.at : "the end");
	return NULL;
}

void filter_free(struct filter *filter)
{
	for (size_t i = 0; i < filter->count; i++)
		free(filter->steps[i].text);
	free(filter->steps);
}

/* A pattern sees the text up to any NUL. As in the kernel, a first ! turns it round. */
static bool text_passes(const struct filter_step *step, const struct value_reading *reading)
{
	static char subject[MAX_SUBJECT];
	struct span text = reading->text;
	bool is_turned = step->kind == LIKE ? *step->text == '!' : step->kind == UNEQUAL;
	size_t size = text.size < sizeof(subject) ? text.size : sizeof(subject) - 1;

	if (reading->kind == READING_FAULT)
		return is_turned;
	if (step->kind != LIKE)
		return is_turned !=
		       (!reading->is_cut && size == text.size &&
			word_is((struct word){ (const char *)text.bytes, size }, step->text));
	for (size_t i = 0; i < size; i++)
		subject[i] = (char)text.bytes[i];
	subject[size] = '\0';
	return is_turned == (fnmatch(step->text + is_turned, subject, 0) != 0);
}

static bool passes(const struct filter_step *step, const struct sighting *call)
{
	enum { BELOW = 1, AT = 2, ABOVE = 4, UNORDERED = 8 };
	static const uint8_t accepted[NOT] = {
		[EQUAL] = AT,           [UNEQUAL] = BELOW | ABOVE | UNORDERED,
		[AT_MOST] = BELOW | AT, [AT_LEAST] = AT | ABOVE,
		[LESS] = BELOW,         [MORE] = ABOVE,
	};
	struct value_reading reading = value_read(step->value, call, 0);

	if (reading.kind == READING_UNKNOWN)
		return false;
	if (step->text)
		return text_passes(step, &reading);
	if (reading.kind == READING_FAULT)
		return false;
	if (step->kind == HAS_BITS)
		return reading.number & step->bits;

	long double amount = reading_amount(&reading);
	long double bound = reading.kind == READING_F32   ? (float)step->amount
			    : reading.kind == READING_F64 ? (double)step->amount
							  : step->amount;
	return accepted[step->kind] & (amount < bound    ? BELOW
				       : amount > bound  ? ABOVE
				       : amount == bound ? AT
							 : UNORDERED);
}

bool filter_passes(const struct filter *filter, const struct sighting *call)
{
	uint64_t results = 0;

	for (size_t i = 0; i < filter->count; i++) {
		const struct filter_step *step = &filter->steps[i];

		if (step->kind == NOT)
			results ^= 1;
		else if (step->kind == AND)
			results = results >> 1 & (results | ~UINT64_C(1));
		else if (step->kind == OR)
			results = results >> 1 | (results & 1);
		else
			results = results << 1 | passes(step, call);
	}
	return results & 1;
}
