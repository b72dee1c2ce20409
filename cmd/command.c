#include "cmd/command.h"

#include <stdlib.h>

void print_columns(struct columns *out)
{
	columns_end_row(out);
	fwrite_unlocked(out->text, 1, out->length, stdout);
	out->length = 0;
}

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
