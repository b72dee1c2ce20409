#include "support/ascii.h"

#include <stdlib.h>

bool ascii_is_in_name(char c)
{
	return ascii_is_letter(c) || ascii_is_digit(c) || c == '_';
}

uint64_t ascii_number(const char *text)
{
	return strtoull(text, NULL, 10);
}
