#include "support/roll.h"

#include <stdlib.h>

enum { MAX_NAMED = 8 };

void text_extend(char **text, const char *separator, const char *more)
{
	char *earlier = *text;

	*text = format_text("%s%s%s", earlier ? earlier : "", earlier ? separator : "", more);
	free(earlier);
}

void roll_add(struct roll *roll, const char *format, ...)
{
	va_list arguments;

	if (roll->count++ >= MAX_NAMED)
		return;
	va_start(arguments, format);
	char *name = format_text_list(format, arguments);
	va_end(arguments);
	text_extend(&roll->names, ", ", name);
	free(name);
}

const char *roll_close(struct roll *roll)
{
	static char *text;

	free(text);
	text = roll->names;
	if (roll->count > MAX_NAMED) {
		text = format_text("%s and %zu more", roll->names, roll->count - MAX_NAMED);
		free(roll->names);
	}
	*roll = (struct roll){ 0 };
	return text;
}
