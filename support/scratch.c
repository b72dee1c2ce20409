#include "support/scratch.h"

#include <stdlib.h>

const char *scratch_text(const char *format, ...)
{
	static char *text;
	char *earlier = text;
	va_list arguments;

	va_start(arguments, format);
	text = xvasprintf(format, arguments);
	va_end(arguments);
	free(earlier);
	return text;
}
