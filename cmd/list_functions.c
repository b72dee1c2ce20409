/* -l: a row for each name and offset. */
#include <stdlib.h>

#include "cmd/selection.h"
#include "plan/safety.h"
#include "plan/skipped.h"

/* Rows are built backwards by hand: printf() would take a quarter of the time of a large -l. */
static char *prepend_number(char *end, uint64_t number, unsigned base)
{
	*--end = '\t';
	do
		*--end = "0123456789abcdef"[number % base];
	while (number /= base);
	return end;
}

static void print_row(const struct function *function)
{
	const char *state = state_word(function->state);
	char columns[64], *middle = columns + 48;
	char *end = stpcpy(stpcpy(middle, state), "\t");
	char *start =
		prepend_number(prepend_number(middle, function->size, 10), function->offset, 16);

	*--start = 'x';
	*--start = '0';
	fwrite_unlocked(start, 1, (size_t)(end - start), stdout);
	print_escaped(stdout, function->name, strlen(function->name));
	if (function->version) {
		fputs(function_version_mark(function), stdout);
		print_escaped(stdout, function->version, strlen(function->version));
	}
	putchar_unlocked('\n');
}

static void print_object(struct columns *out, const struct target *target,
			 const struct function *function)
{
	if (target->tag)
		columns_string(out, "path", target->whole_path);
	columns_offset(out, "offset", function->offset);
	columns_number(out, "size", function->size, 0, 0);
	columns_string(out, "state", state_word(function->state));
	columns_string(out, "name", function_title(function));
	print_columns(out);
}

static void print_file(struct matched_file *file, bool is_json)
{
	const char *path = file->target.whole_path;
	struct columns out = { .style = ROWS_JSON };
	struct function_set *set = &file->set;

	safety_assess(&file->target, set);
	for (size_t i = 0, k = 0;
	     i + k < set->count + set->station_count && !ferror_unlocked(stdout);) {
		bool is_station = k < set->station_count &&
				  (i == set->count ||
				   set->stations[k].function.offset < set->items[i].offset);
		const struct function *function =
			is_station ? &set->stations[k++].function : &set->items[i++];

		if (is_json) {
			print_object(&out, &file->target, function);
			continue;
		}
		if (file->target.tag) {
			print_escaped(stdout, path, strlen(path));
			putchar_unlocked('\t');
		}
		print_row(function);
	}
	free(out.text);
}

int command_list_functions(const struct options *options)
{
	struct selection selection;
	int status = selection_find(&selection, options);

	for (size_t i = 0; status == EXIT_DONE && i < selection.matches.count; i++)
		print_file(&selection.matches.files[i], options->has['j']);
	if (status == EXIT_DONE && !succeeds(selection_check_whole(&selection)))
		status = EXIT_TROUBLE;
	selection_close(&selection);
	return status;
}
