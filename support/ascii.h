/* Smaller than <ctype.h>, each use of which fetches the locale's table. */
#ifndef SUPPORT_ASCII_H
#define SUPPORT_ASCII_H

#include <stdbool.h>
#include <stdint.h>

static inline bool ascii_is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline bool ascii_is_letter(char c)
{
	return (unsigned char)((c | 0x20) - 'a') < 26;
}

/* A letter, a digit or _. */
bool ascii_is_in_name(char c);

/* The decimal number that the text starts with, or 0; as strtoull() reads it. */
uint64_t ascii_number(const char *text);

#endif
