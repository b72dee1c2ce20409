#include "cmd/command.h"

#include <stdlib.h>

void print_columns(struct columns *out)
{
	columns_end_row(out);
	fwrite_unlocked(out->text, 1, out->length, stdout);
	out->length = 0;
}

bool succeeds(const char *err)
{
	if (err)
		report_failure(err);
	return !err;
}

void must(const char *err)
{
	if (err)
		give_up(err);
}

void give_up(const char *err)
{
	report_failure(err);
	exit(EXIT_TROUBLE);
}
