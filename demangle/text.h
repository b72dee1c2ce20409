/* What the schemes share: character classes, and the bounded output. */
#ifndef DEMANGLE_TEXT_H
#define DEMANGLE_TEXT_H

#include <ctype.h>
#include <stdint.h>
#include <string.h>

#include "demangle/budget.h"
#include "support/memory.h"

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

/* To be looked for in the tables of a printer, where a % may stand for a digit. */
struct sought_word {
	const char *letters;
	size_t length;
	bool ignore_case;
};

/* A NULL text has no words. */
bool text_has_word(const char *text, const struct sought_word *word);
bool texts_have_word(const char *const *texts, size_t count, const struct sought_word *word);

#endif
