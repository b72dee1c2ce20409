#include "cmd/command.h"

#include <stdlib.h>

bool succeeds(const char *problem)
{
	if (problem)
		report_failure(problem);
	return !problem;
}

void must(const char *problem)
{
	if (!succeeds(problem))
		exit(EXIT_TROUBLE);
}

void die(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *message = format_text_list(format, arguments);
	va_end(arguments);
	report_error("%s", message);
	free(message);
	exit(EXIT_TROUBLE);
}
