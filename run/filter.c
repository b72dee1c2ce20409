#include "run/filter.h"

#include <errno.h>
#include <stdlib.h>

#include "support/memory.h"
#include "support/report.h"
#include "support/strview.h"

#define SPACES " \t\n"

/* Each level of nesting keeps up to two results waiting for their operators. */
enum { MAX_NESTING = 100, MAX_WAITING = 2 * (MAX_NESTING + 2) };

/* A kernel's filter must fit a page, with a trigger's text or a string fallback's own filter. */
enum { MAX_KERNELS_LENGTH = 2048 };

enum connective { COMPARISON, NOT, AND, OR };

/* In postfix order. */
struct filter_step {
	enum connective kind;
	struct comparison comparison;
};

struct filter_parser {
	struct filter *filter;
	const struct values *values;
	const struct plan *plan;
	const char *at;
	unsigned nesting;
	bool is_negated;   /* by the operators around this place */
	bool helps_kernel; /* some comparison has been translated */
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

/* Appends to the kernel's filter, until that is too long to be of use. */
static void tell_kernel(struct filter *filter, const char *text)
{
	if (!filter->kernels_text || strlen(filter->kernels_text) <= MAX_KERNELS_LENGTH)
		text_extend(&filter->kernels_text, "", text);
}

/* Takes a token that the kernel gets as it is. */
static bool pass_on(struct filter_parser *parser, const char *token)
{
	if (!take(parser, token))
		return false;
	tell_kernel(parser->filter, token);
	return true;
}

static struct filter_step *add_step(struct filter *filter, enum connective kind)
{
	struct filter_step *step = array_add(&filter->steps, &filter->count, sizeof(*step));

	step->kind = kind;
	return step;
}

static struct strview take_name(const char **text)
{
	const char *start = *text;

	while (is_identifier_char(**text))
		++*text;
	return strview_between(start, *text);
}

/* The kernel's names for the thread serve too. */
static struct named_value *find(const struct values *values, struct strview name,
				bool prefers_return)
{
	struct named_value *value = values_find(values, name, prefers_return);

	if (!value && wordlist_has("common_pid COMM", name))
		return values_builtin(values, strview_is(name, "COMM") ? "comm" : "tid");
	return value;
}

/* The comparison for the kernel, or NULL unless it sees the value as we do, faults aside. */
static char *translate(const struct filter_parser *parser, const struct comparison *comparison,
		       bool *may_fault)
{
	const struct named_value *value = comparison->value;
	const struct values *values = parser->values;

	*may_fault = false;
	/* The kernel would drop the hits of --until and --within too. */
	if (parser->plan->query->has_spans || parser->plan->query->has_within)
		return NULL;
	if (value->form == FORM_TID)
		return query_has_local_pids(parser->plan->query)
			       ? NULL
			       : comparison_for_kernel(comparison, "common_pid", strview_of("s32"));
	/* A fetch argument named COMM would hide the kernel's own. */
	if (value->form == FORM_COMM && !values_find(values, strview_of("COMM"), false))
		return comparison_for_kernel(comparison, "COMM", (struct strview){ 0 });
	if (value->is_on_return != parser->filter->names_return || value->upper_half)
		return NULL;

	struct strview type = values_number_type(value, parser->plan, may_fault);

	return type.length ? comparison_for_kernel(comparison, value->name, type) : NULL;
}

/* Where the kernel cannot judge, it gets the answer that lets more hits through. */
static void tell_comparison(struct filter_parser *parser, struct named_value *value,
			    const struct comparison *comparison)
{
	struct filter *filter = parser->filter;
	bool may_fault;
	char *text = translate(parser, comparison, &may_fault);
	/* A fault fails a comparison, and so passes its negation, whatever the kernel has read. */
	bool is_told = text && !(may_fault && parser->is_negated);

	tell_kernel(filter, "(");
	tell_kernel(filter, is_told ? text : parser->is_negated ? KERNELS_NO : KERNELS_YES);
	tell_kernel(filter, ")");
	free(text);
	value->is_in_kernels_filter |= is_told;
	parser->helps_kernel |= is_told;
	filter->is_ours |= !is_told || may_fault;
}

/* The parsers return NULL, or what they expected where they have stopped. */
static const char *parse_text(struct filter_parser *parser, struct comparison *comparison)
{
	const char *start = parser->at, *end;

	if ((*start != '"' && *start != '\'') || !(end = strchr(start + 1, *start)) ||
	    (comparison->relation > UNEQUAL && comparison->relation != LIKE))
		return "==, != or ~, and then text in quotes";
	comparison->text = xasprintf("%.*s", (int)(end - start - 1), start + 1);
	parser->at = end + 1;
	return NULL;
}

static const char *parse_number(struct filter_parser *parser, struct comparison *comparison)
{
	const char *start = parser->at;
	bool is_negative = *start == '-';
	char *end;

	if (!isdigit((unsigned char)start[is_negative || *start == '+']) &&
	    start[is_negative] != '.')
		return "a comparison with a number";
	errno = 0;

	uint64_t size = strtoull(start + is_negative, &end, 0);
	bool is_whole = !errno && *end != '.' && *end != 'e';

	comparison->bits = is_negative ? -size : size;
	comparison->amount = !is_whole     ? strtold(start, &end)
			     : is_negative ? -(long double)size
					   : (long double)size;
	if (end == start || comparison->relation == LIKE)
		return "a comparison with a number";
	if (comparison->relation == HAS_BITS && !is_whole)
		return "an integer of up to 64 bits";
	parser->at = end;
	return NULL;
}

static const char *parse_comparison(struct filter_parser *parser)
{
	const char *after = parser->at, *expected;
	struct named_value *value =
		find(parser->values, take_name(&after), parser->filter->names_return);
	enum relation relation = EQUAL;

	if (!value || (value_is_field(value) && value->fetch->type.is_array))
		return "the name of a value that is no array";
	parser->at = after;
	while (relation < RELATION_COUNT && !take(parser, relation_names[relation]))
		relation++;
	if (relation == RELATION_COUNT)
		return "an operator such as == or >";

	struct comparison *comparison = &add_step(parser->filter, COMPARISON)->comparison;

	*comparison = (struct comparison){ .value = value, .relation = relation };
	skip_spaces(&parser->at);
	expected = value_is_text(value) ? parse_text(parser, comparison)
					: parse_number(parser, comparison);
	if (!expected)
		tell_comparison(parser, value, comparison);
	return expected;
}

/* Parses operands that `kind` joins; with NOT, a single one. */
static const char *parse(struct filter_parser *parser, enum connective kind)
{
	const char *expected;

	if (kind != NOT) {
		expected = parse(parser, kind - 1);
		while (!expected && pass_on(parser, kind == AND ? "&&" : "||")) {
			expected = parse(parser, kind - 1);
			add_step(parser->filter, kind);
		}
		return expected;
	}
	if (++parser->nesting > MAX_NESTING)
		return "no more than 100 levels of nesting";
	if (pass_on(parser, "!")) {
		parser->is_negated = !parser->is_negated;
		expected = parse(parser, NOT);
		parser->is_negated = !parser->is_negated;
		add_step(parser->filter, NOT);
	} else if (pass_on(parser, "(")) {
		expected = parse(parser, OR);
		if (!expected && !pass_on(parser, ")"))
			return "a closing parenthesis";
	} else {
		expected = parse_comparison(parser);
	}
	parser->nesting--;
	return expected;
}

/* Refuses or warns of a search for an unsigned value below 0. `rest` follows its name. */
static const char *check_sign(const struct named_value *value, const char *rest)
{
	const char *sign = rest + strspn(rest, SPACES);
	size_t sign_length = strspn(sign, "<>=!");
	const char *number = sign + sign_length;

	skip_spaces(&number);

	bool is_hopeless = *number == '-';

	if (!is_hopeless) {
		if (!isdigit((unsigned char)*number) || strtod(number, NULL) != 0 ||
		    !wordlist_has("< <= >=", (struct strview){ sign, sign_length }))
			return NULL;
		is_hopeless = sign_length == 1;
	}

	struct strview typed =
		value->fetch->typed.start ? value->fetch->typed : strview_of("retval");
	int length = 0;

	while ((size_t)length < typed.length && typed.start[length] != ':')
		length++;

	const char *err = failure("-w: %s is unsigned, so it is never negative; "
				  "fetch it as %.*s:s32 for an int, or %.*s:s64 for a long",
				  value->name, length, typed.start, length, typed.start);

	if (is_hopeless)
		return err;
	report_warning("%s", err);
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

static const char *explain(const struct filter_parser *parser, const char *expected)
{
	const char *after = parser->at;
	struct strview name = take_name(&after);
	const char *err = failure("-w %s: expected %s at %s", parser->filter->text, expected,
				  *parser->at ? parser->at : "the end");

	if (name.length && has_prefix(expected, "the name") && !find(parser->values, name, false)) {
		char *names = values_names(parser->values);

		failure_add_line("-w: fetch a value as in size=arg1:u64, or use %s", names);
		free(names);
	}
	return err;
}

static bool shows_an_entry(const struct query *query)
{
	for (size_t i = 0; i < query->spec_count; i++)
		if (query->specs[i].entry && query->specs[i].side == SIDE_MAIN)
			return true;
	return false;
}

const char *filter_make(struct filter *filter, const struct query *query, struct values *values,
			const struct plan *plan)
{
	const char *text = query->filter;
	struct named_value *value;
	const char *err, *at;

	*filter = (struct filter){ .text = text };
	for (at = text; (value = next_named(&at, values, false));)
		filter->names_return |= value->is_late;
	for (at = text; (value = next_named(&at, values, filter->names_return));) {
		if ((err = value_check_time(value, query, "-w:")))
			return err;
		if (values_is_unsigned(value, plan) && (err = check_sign(value, at)))
			return err;
		filter->needs |= value_use(value);
	}
	filter->role = filter->names_return || !shows_an_entry(query) ? ROLE_RETURN : ROLE_ENTRY;

	struct filter_parser parser = {
		.filter = filter, .values = values, .plan = plan, .at = text
	};
	const char *expected = parse(&parser, OR);

	skip_spaces(&parser.at);
	if (expected || *parser.at)
		return explain(&parser, expected ? expected : "&& or ||");
	if (!parser.helps_kernel || strlen(filter->kernels_text) > MAX_KERNELS_LENGTH)
		filter_keep_from_kernel(filter);
	return NULL;
}

void filter_keep_from_kernel(struct filter *filter)
{
	free(filter->kernels_text);
	filter->kernels_text = NULL;
	filter->is_ours = true;
}

void filter_free(struct filter *filter)
{
	for (size_t i = 0; i < filter->count; i++)
		free(filter->steps[i].comparison.text);
	free(filter->steps);
	free(filter->kernels_text);
}

enum truth filter_judge(const struct filter *filter, const struct call *call)
{
	enum truth waiting[MAX_WAITING], last = TRUTH_YES;
	size_t count = 0;

	for (size_t i = 0; i < filter->count; i++) {
		const struct filter_step *step = &filter->steps[i];

		if (step->kind == COMPARISON) {
			waiting[count++] = last;
			last = comparison_judge(&step->comparison, call);
		} else if (step->kind == NOT) {
			last = TRUTH_YES - last;
		} else if (count) {
			enum truth other = waiting[--count];

			last = (other < last) == (step->kind == AND) ? other : last;
		}
	}
	return last;
}
