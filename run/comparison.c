#include "run/comparison.h"

#include <stdlib.h>

#include <ctype.h>
#include <fnmatch.h>
#include <inttypes.h>

#include "run/sockaddr.h"

enum { MAX_SUBJECT = 16384, MAX_KERNELS_TEXT = 128 };

const char *const relation_names[RELATION_COUNT] = {
	[EQUAL] = "==", [UNEQUAL] = "!=", [AT_MOST] = "<=", [AT_LEAST] = ">=",
	[LESS] = "<",   [MORE] = ">",     [LIKE] = "~",     [HAS_BITS] = "&",
};

static enum truth truth_of(bool holds)
{
	return holds ? TRUTH_YES : TRUTH_NO;
}

static bool amount_passes(enum relation relation, long double amount, long double bound)
{
	switch (relation) {
	case EQUAL:
		return amount == bound;
	case AT_MOST:
		return amount <= bound;
	case AT_LEAST:
		return amount >= bound;
	case LESS:
		return amount < bound;
	case MORE:
		return amount > bound;
	default:
		return amount != bound;
	}
}

/* Only the text's start is known, so only the pattern's plain start can rule a match out. */
static enum truth match_start(const char *pattern, const char *known, bool matches)
{
	size_t plain = strcspn(pattern, "*?[\\"), size = strlen(known), length = strlen(pattern);

	if (matches && length && pattern[length - 1] == '*' &&
	    (length < 2 || pattern[length - 2] != '\\'))
		return TRUTH_YES;
	if (strncmp(pattern, known, plain < size ? plain : size) != 0 ||
	    (!pattern[plain] && plain <= size))
		return TRUTH_NO;
	return TRUTH_UNKNOWN;
}

/* Whether the shorter of two texts is the end of the other. */
static bool ends_alike(const char *a, const char *b)
{
	size_t a_length = strlen(a), b_length = strlen(b);

	return a_length < b_length ? !strcmp(a, b + b_length - a_length)
				   : !strcmp(a + a_length - b_length, b);
}

/* For a stack whose outer frames are missing. A pattern may also ask for the mark of that. */
static enum truth match_end(const char *pattern, const char *stack, bool is_glob, bool matches)
{
	const char *plain = pattern + strlen(pattern);

	if (has_prefix(pattern, STACK_CUT_MARK) || (matches && *pattern == '*'))
		return truth_of(matches);
	while (plain > pattern && !(is_glob && strchr("*?]\\", plain[-1])))
		plain--;
	return ends_alike(plain, stack + strlen(STACK_CUT_MARK)) ? TRUTH_UNKNOWN : TRUTH_NO;
}

/* A glob sees the text up to any NUL. */
static enum truth match_text(const struct comparison *comparison, const char *pattern,
			     const struct value_reading *reading)
{
	static char subject[MAX_SUBJECT];
	size_t size =
		reading->text.size < sizeof(subject) ? reading->text.size : sizeof(subject) - 1;
	bool is_glob = comparison->relation == LIKE;

	memcpy(subject, reading->text.size ? (const char *)reading->text.bytes : "", size);
	subject[size] = '\0';

	bool has_nul = strlen(subject) < size;
	bool matches =
		is_glob ? !fnmatch(pattern, subject, 0) : !has_nul && !strcmp(pattern, subject);
	bool lacks_end = !has_nul && (reading->is_cut || size < reading->text.size);

	if (comparison->value->form == FORM_STACK && has_prefix(subject, STACK_CUT_MARK))
		return lacks_end ? TRUTH_UNKNOWN : match_end(pattern, subject, is_glob, matches);
	if (!lacks_end)
		return truth_of(matches);
	if (is_glob)
		return match_start(pattern, subject, matches);
	return !matches && has_prefix(pattern, subject) ? TRUTH_UNKNOWN : TRUTH_NO;
}

/* As in the kernel, a leading ! negates a glob. */
static bool is_negated_glob(const struct comparison *comparison)
{
	return comparison->relation == LIKE && *comparison->text == '!';
}

enum truth comparison_judge(const struct comparison *comparison, const struct call *call)
{
	struct value_reading reading = value_read(comparison->value, call);
	char address[SOCKADDR_TEXT_SIZE];
	long double bound = comparison->amount;

	if (reading.kind <= READING_FAULT)
		return reading.kind == READING_FAULT ? TRUTH_NO : TRUTH_UNKNOWN;
	if (reading.kind == READING_SOCKADDR)
		reading.text = span_of_view(sockaddr_spell(address, reading.text));
	if (comparison->text) {
		bool is_negated = is_negated_glob(comparison);
		enum truth truth = match_text(comparison, comparison->text + is_negated, &reading);

		return is_negated || comparison->relation == UNEQUAL ? TRUTH_YES - truth : truth;
	}
	if (comparison->relation == HAS_BITS)
		return truth_of(reading.number & comparison->bits);
	if (reading.kind == READING_F32)
		bound = (float)bound;
	else if (reading.kind == READING_F64)
		bound = (double)bound;
	return truth_of(amount_passes(comparison->relation, reading_amount(&reading), bound));
}

/*
 * The kernel cuts a constant to its field's width, so for one outside the type's range it gets our
 * answer.
 */
static char *number_for_kernel(const struct comparison *comparison, const char *field,
			       bool is_signed, unsigned width)
{
	uint64_t sign = UINT64_C(1) << (width - 1), all = 2 * sign - 1, number;
	long double least = is_signed ? -(long double)sign : 0, amount = comparison->amount;

	if (comparison->relation == HAS_BITS) {
		/* The bits above a signed field's width repeat its sign. */
		number = comparison->bits & all;
		if (is_signed && comparison->bits & ~(sign - 1))
			number |= ~(sign - 1);
	} else if (amount < least || amount > least + (long double)all) {
		return xasprintf(amount_passes(comparison->relation, 0, amount) ? KERNELS_YES
										: KERNELS_NO);
	} else {
		number = is_signed ? (uint64_t)(int64_t)amount : (uint64_t)amount;
		if (amount != (is_signed ? (long double)(int64_t)number : (long double)number))
			return NULL;
	}
	if (is_signed)
		return xasprintf("%s%s%" PRId64, field, relation_names[comparison->relation],
				 (int64_t)number);
	return xasprintf("%s%s%" PRIu64, field, relation_names[comparison->relation], number);
}

/* The kernel's sets in brackets differ from fnmatch()'s, and it has no escape for a quote. */
static bool is_plain(const char *text)
{
	for (const char *at = text; *at; at++)
		if (!isprint((unsigned char)*at) || strchr("[]\\\"", *at))
			return false;
	return *text && strlen(text) < MAX_KERNELS_TEXT;
}

static char *name_for_kernel(const struct comparison *comparison, const char *field)
{
	bool is_negated = is_negated_glob(comparison);
	const char *text = comparison->text + is_negated;
	int wild = (int)strspn(text, "*?");

	if (!is_plain(text))
		return NULL;
	if (comparison->relation != LIKE)
		return xasprintf("%s%s\"%s\"", field, relation_names[comparison->relation], text);
	/*
	 * The kernel's shortcuts misread a first digit and a first *. A backslash keeps it from
	 * them.
	 */
	return text[wild] ? xasprintf("%s(%s~\"%.*s\\%s\")", is_negated ? "!" : "", field, wild,
				      text, text + wild)
			  : NULL;
}

char *comparison_for_kernel(const struct comparison *comparison, const char *field,
			    struct strview type)
{
	if (!type.length)
		return name_for_kernel(comparison, field);

	uint64_t width = strtoull(type.start + 1, NULL, 10);

	if (!strchr("usx", *type.start) || width < 8 || width > 64)
		return NULL;
	return number_for_kernel(comparison, field, *type.start == 's', (unsigned)width);
}
