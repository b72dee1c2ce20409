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
	if (problem)
		give_up(problem);
}

void give_up(const char *problem)
{
	report_failure(problem);
	exit(EXIT_TROUBLE);
}
