/* -l: a row for each name and offset. */
#include <stdlib.h>

#include "cmd/selection.h"
#include "find/debuginfo.h"
#include "find/select.h"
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

static void print_text(const char *text)
{
	print_escaped(stdout, text, strlen(text));
}

static void print_row(const struct target *target, const struct function *function,
		      const char *state)
{
	char columns[64], *middle = columns + 48;
	char *end = stpcpy(stpcpy(middle, state), "\t");
	char *start =
		prepend_number(prepend_number(middle, function->size, 10), function->offset, 16);

	if (target->tag) {
		print_text(target->whole_path);
		putchar_unlocked('\t');
	}
	*--start = 'x';
	*--start = '0';
	fwrite_unlocked(start, 1, (size_t)(end - start), stdout);
	print_text(function->name);
	if (function->version) {
		fputs(function_version_mark(function), stdout);
		print_text(function->version);
	}
}

static void put_object(struct columns *out, const struct target *target,
		       const struct function *function, const char *state)
{
	if (target->tag)
		columns_string(out, "path", target->whole_path);
	columns_offset(out, "offset", function->offset);
	columns_number(out, "size", function->size, 0, 0);
	columns_string(out, "state", state);
	columns_string(out, "name", function_title(function));
}

static void put_parameter(const char *name, void *context)
{
	struct columns *out = context;
	bool is_json = out->style == ROWS_JSON;

	if (out->text[out->length - 1] != (is_json ? '[' : '\t'))
		columns_put(out, is_json ? "," : " ");
	columns_put_name(out, name);
}

/* The columns of -a. `insn_site` is NULL for a function. */
static const char *put_source(struct columns *out, struct matched_file *file,
			      const struct function *function, const struct insn_site *insn_site)
{
	struct function_set *set = &file->set;
	struct dwarf_site site = insn_site ? insn_site->scope : (struct dwarf_site){ 0 };
	bool is_json = out->style == ROWS_JSON;
	const char *path = NULL, *cause = NULL;
	uint64_t line = 0;

	if (!insn_site && !debuginfo_open(set, &file->target))
		cause = dwarf_site_at(set->dwarf, function->address, &site);
	if (!cause && site.scope)
		cause = dwarf_declaration(set->dwarf, &site, &path, &line);
	out->has_column = true;
	if (!path) {
		columns_nothing(out, "file", 0);
	} else {
		columns_string(out, "file", path);
		if (is_json)
			columns_begin(out, "line", 0);
		else
			columns_put(out, ":");
		columns_put_number(out, line, 0);
	}
	columns_begin(out, "params", 0);
	columns_put(out, is_json ? "[" : "");
	if (!cause && site.scope)
		cause = dwarf_each_parameter(set->dwarf, &site, put_parameter, out);
	columns_put(out, is_json ? "]" : "");
	return cause ? failure("%s: %s", file->target.name, cause) : NULL;
}

static const char *print_part(struct matched_file *file, const struct query *query)
{
	struct function_set *set = &file->set;
	struct columns out = { .style = query->format == FORMAT_JSON ? ROWS_JSON : ROWS_TABBED };
	const struct function *next = set->items;
	const struct insn_site *insn_site = set->insn_sites;
	size_t functions_left = set->count, insn_sites_left = set->insn_site_count;
	const char *err = NULL;

	safety_assess(&file->target, set);
	while (!err && functions_left + insn_sites_left && !ferror_unlocked(stdout)) {
		bool is_insn_site = insn_sites_left &&
				    (!functions_left || insn_site->function.offset < next->offset);
		const struct function *function = is_insn_site ? &insn_site->function : next;
		const char *state =
			is_insn_site && insn_site->kind == INSN_SITE_INLINED && !function->state
				? "inline"
				: state_word(function->state);

		if (query->format == FORMAT_JSON)
			put_object(&out, &file->target, function, state);
		else
			print_row(&file->target, function, state);
		if (query->specs->pattern.selects_inlined)
			err = put_source(&out, file, function, is_insn_site ? insn_site : NULL);
		if (out.length)
			print_columns(&out);
		else
			putchar_unlocked('\n');
		if (is_insn_site)
			insn_site++, insn_sites_left--;
		else
			next++, functions_left--;
	}
	free(out.text);
	return err;
}

static const char *print_file(struct matched_file *file, const struct query *query)
{
	const char *err;

	do
		err = print_part(file, query);
	while (!err && functions_are_in_parts(&file->set) && !ferror_unlocked(stdout) &&
	       !(err = select_next_part(&file->set, &file->target, &query->specs->pattern)) &&
	       file->set.count);
	return err;
}

int command_list_functions(const struct query *query)
{
	static struct selection selection;
	int status = selection_find(&selection, query);
	const char *err = NULL;

	for (size_t i = 0; status == EXIT_DONE && !err && i < selection.matches.count; i++)
		err = print_file(&selection.matches.files[i], query);
	if (status == EXIT_DONE && !succeeds(err ? err : selection_check_whole(&selection)))
		status = EXIT_TROUBLE;
	return status;
}
