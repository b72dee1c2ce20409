#include "watch/filter.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>

#include "support/array.h"
#include "support/prefix.h"
#include "support/report.h"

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
	const char *expected; /* there, once it has failed */
	unsigned nesting;
};

static bool take(struct filter_parser *parser, const char *token)
{
	parser->at += strspn(parser->at, SPACES);
	if (parser->expected || !has_prefix(parser->at, token))
		return false;
	parser->at += strlen(token);
	return true;
}

static void fail(struct filter_parser *parser, const char *expected)
{
	if (!parser->expected)
		parser->expected = expected;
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

	while (isalnum((unsigned char)**text) || **text == '_')
		++*text;
	return word_between(start, *text);
}

/* The kernel's names for the thread serve too. */
static struct named_value *find(const struct values *values, struct word name, bool prefers_return)
{
	struct named_value *value = values_find(values, name, prefers_return);

	if (!value && (word_is(name, "common_pid") || word_is(name, "COMM")))
		return &values->items[values->typed_count - FORM_CALLER +
				      (*name.start == 'c' ? FORM_TID : FORM_COMM)];
	return value;
}

static void parse_literal(struct filter_parser *parser, struct filter_step *step)
{
	const char *start = parser->at += strspn(parser->at, SPACES);
	bool is_quoted = *start == '"' || *start == '\'';
	char *end = is_quoted ? strchr(start + 1, *start) : NULL;

	if (value_is_text(step->value)) {
		if (!end || (step->kind > UNEQUAL && step->kind != LIKE)) {
			fail(parser, "==, != or ~, and then text in quotes");
			return;
		}
		step->text = format_text("%.*s", (int)(end - start - 1), start + 1);
		parser->at = end + 1;
		return;
	}
	step->bits = strtoull(start, &end, 0);
	step->amount = *start == '-' ? (long double)(int64_t)step->bits : (long double)step->bits;
	if (*end == '.' || *end == 'e')
		step->amount = strtold(start, &end);
	if (end == start || step->kind == LIKE)
		fail(parser, "a comparison with a number");
	parser->at = end;
}

static void parse_comparison(struct filter_parser *parser)
{
	static const char operators[NOT][3] = { "==", "!=", "<=", ">=", "<", ">", "~", "&" };
	const char *after = parser->at;
	const struct named_value *value =
		find(parser->values, take_name(&after), parser->filter->is_on_return);
	enum connective kind = EQUAL;

	if (parser->expected || !value || value->count > 1) {
		fail(parser, "the name of a value that is no array");
		return;
	}
	parser->at = after;
	while (kind < NOT && !take(parser, operators[kind]))
		kind++;
	if (kind == NOT) {
		fail(parser, "an operator such as == or >");
		return;
	}

	struct filter_step *step = add_step(parser->filter, kind);

	step->value = value;
	parse_literal(parser, step);
}

/* With `kind` NOT, a single operand. */
static void parse(struct filter_parser *parser, enum connective kind)
{
	if (kind != NOT) {
		parse(parser, kind - 1);
		while (take(parser, kind == AND ? "&&" : "||")) {
			parse(parser, kind - 1);
			add_step(parser->filter, kind);
		}
		return;
	}
	if (++parser->nesting > MAX_NESTING) {
		fail(parser, "no more than 30 levels of nesting");
	} else if (take(parser, "!")) {
		parse(parser, NOT);
		add_step(parser->filter, NOT);
	} else if (take(parser, "(")) {
		parse(parser, OR);
		if (!take(parser, ")"))
			fail(parser, "a closing parenthesis");
	} else {
		parse_comparison(parser);
	}
	parser->nesting--;
}

static bool is_unsigned(const struct named_value *value)
{
	return value->form == FORM_KERNELS && value_is_number(value) && !value->is_bound &&
	       (!value->fetch->type.name.length || strchr("uxb", *value->fetch->type.name.start));
}

/* The value is unsigned. `rest` follows its name in the filter. */
static const char *check_sign(const struct named_value *value, const char *rest)
{
	const char *sign = rest + strspn(rest, SPACES);
	struct word relation = { sign, strspn(sign, "<>=!") };
	const char *number = sign + relation.length + strspn(sign + relation.length, SPACES);
	bool is_zero = isdigit((unsigned char)*number) && strtod(number, NULL) == 0;
	bool is_hopeless = *number == '-' || (is_zero && word_is(relation, "<"));

	if (!is_hopeless && !(is_zero && (word_is(relation, "<=") || word_is(relation, ">="))))
		return NULL;

	struct word typed = value->fetch->typed.start ? value->fetch->typed : word_of("retval");
	const char *colon = memchr(typed.start, ':', typed.length);
	int length = (int)(colon ? word_between(typed.start, colon) : typed).length;
	const char *problem = failure("-w: %s is unsigned, so it is never negative; "
				      "fetch it as %.*s:s32 for an int, or %.*s:s64 for a long",
				      value->name, length, typed.start, length, typed.start);

	if (!is_hopeless)
		report_warning("%s", problem);
	return is_hopeless ? problem : NULL;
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

const char *filter_make(struct filter *filter, const char *text, struct values *values,
			bool knows_time)
{
	struct filter_parser parser = { filter, values, text, NULL, 0 };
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
		filter->names_string |= value->form == FORM_KERNELS && value->fetch->type.is_string;
		filter->names_frames |= value->form == FORM_CALLER || value->form == FORM_STACK;
		/* It would know the thread's ID only by its other name. */
		is_beyond_kernel |= value->fetch
					    ? value->form != FORM_KERNELS || value->is_bound ||
						      value->is_on_return != filter->is_on_return
					    : value->form != FORM_COMM &&
						      (value->form != FORM_TID || at[-3] == 't');
	}
	parse(&parser, OR);
	if (*parser.at)
		fail(&parser, "&& or ||");
	filter->is_ours = !parser.expected && (is_beyond_kernel || filter->names_string);
	if (!is_beyond_kernel || !parser.expected)
		return NULL;
	return failure("-w %s: expected %s at %s", text, parser.expected,
		       *parser.at ? parser.at : "the end");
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
	for (size_t i = 0; i < size; i++)
		subject[i] = (char)text.bytes[i];
	subject[size] = '\0';
	if (step->kind == LIKE)
		return is_turned == (fnmatch(step->text + is_turned, subject, 0) != 0);
	return is_turned != (!reading->is_cut && text.size == strlen(step->text) &&
			     !strcmp(subject, step->text));
}

static bool passes(const struct filter_step *step, const struct sighting *call)
{
	struct value_reading reading = value_read(step->value, call, 0);

	if (reading.kind == READING_UNKNOWN)
		return false;
	if (step->text)
		return text_passes(step, &reading);
	if (reading.kind == READING_FAULT)
		return false;

	long double amount = reading_amount(&reading);
	long double bound = reading.kind == READING_F32   ? (float)step->amount
			    : reading.kind == READING_F64 ? (double)step->amount
							  : step->amount;
	bool results[NOT] = { [EQUAL] = amount == bound,
			      [UNEQUAL] = amount != bound,
			      [AT_MOST] = amount <= bound,
			      [AT_LEAST] = amount >= bound,
			      [LESS] = (amount < bound),
			      [MORE] = (amount > bound),
			      [HAS_BITS] = reading.number & step->bits };

	return results[step->kind];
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
