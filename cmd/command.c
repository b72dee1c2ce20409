#include "cmd/command.h"

#include <stdlib.h>

static void write_rows(void *context)
{
	struct outbuf *rows = &((struct table *)context)->out;

	if (rows->length)
		fwrite(rows->bytes, 1, rows->length, stdout);
	rows->length = 0;
}

void listing_open(struct table *table, const struct query *query)
{
	*table = (struct table){ .format =
					 query->format == FORMAT_JSON ? &table_json : &table_tabbed,
				 .drain = write_rows,
				 .context = table };
}

void listing_close(struct table *table)
{
	write_rows(table);
	free(table->out.bytes);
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
