/* What the schemes share: the limits on one name, character classes, and the bounded output. */
#ifndef DEMANGLE_TEXT_H
#define DEMANGLE_TEXT_H

#include <ctype.h>
#include <stdint.h>
#include <string.h>

#include "demangle/demangle.h"
#include "support/memory.h"

/* The first failure sticks, so callers test once. */
struct budget {
	enum demangle_status status;
	unsigned depth;
	size_t work;
};

static inline void budget_fail(struct budget *budget, enum demangle_status status)
{
	if (budget->status == DEMANGLE_OK)
		budget->status = status;
}

/* False if the pass has failed, now or earlier. */
static inline bool budget_spend(struct budget *budget, size_t steps)
{
	budget->work += steps;
	if (budget->work > DEMANGLE_MAX_WORK)
		budget_fail(budget, DEMANGLE_OVER_LIMIT);
	return budget->status == DEMANGLE_OK;
}

/* Guards a recursive rule. After true, the caller owes a budget_leave(). */
static inline bool budget_enter(struct budget *budget)
{
	if (budget->depth == DEMANGLE_MAX_DEPTH)
		budget_fail(budget, DEMANGLE_OVER_LIMIT);
	if (!budget_spend(budget, 1))
		return false;
	budget->depth++;
	return true;
}

static inline void budget_leave(struct budget *budget)
{
	budget->depth--;
}

struct text {
	char *start;
	size_t length;
	struct budget budget;
};

static inline bool is_digit(char c)
{
	return isdigit((unsigned char)c);
}

static inline bool is_lower(char c)
{
	return islower((unsigned char)c);
}

static inline bool is_upper(char c)
{
	return isupper((unsigned char)c);
}

static inline bool is_word_character(char c)
{
	return isalnum((unsigned char)c) || c == '_';
}

/* The value of a lower-case hex digit, or -1. */
static inline int hex_value(char c)
{
	if (is_digit(c))
		return c - '0';
	return c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

static inline void text_put_char(struct text *text, char c)
{
	if (text->length < DEMANGLE_MAX_OUTPUT - 1)
		text->start[text->length++] = c;
	else
		budget_fail(&text->budget, DEMANGLE_OVER_LIMIT);
}

void text_put_bytes(struct text *text, const char *bytes, size_t length);
void text_put_string(struct text *text, const char *string);
void text_put_number(struct text *text, uint64_t number);
void text_put_utf8(struct text *text, uint32_t code_point);

/* A word to look for in a printer's tables. A % in a table matches any digit. */
struct sought_word {
	const char *letters;
	size_t length;
	bool ignore_case;
};

/* A NULL text has no words. */
bool text_has_word(const char *text, const struct sought_word *word);
bool texts_have_word(const char *const *texts, size_t count, const struct sought_word *word);

#endif
