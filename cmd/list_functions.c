/* -l: a row for each name and offset. */
#include "cmd/selection.h"
#include "find/debuginfo.h"
#include "find/select.h"
#include "plan/safety.h"
#include "plan/skipped.h"

static void put_function(struct table *table, const struct target *target,
			 const struct function *function, const char *state)
{
	if (target->tag)
		table_string(table, COLUMN("path", 0), target->whole_path);
	table_begin_cell(table, COLUMN("offset", 0));
	table_put_hex(table, function->offset);
	table_number(table, COLUMN("size", 0), function->size, 0);
	table_string(table, COLUMN("state", 0), state);
	if (table->format->has_names) {
		AUTOFREE char *title = function_title(function);

		table_string(table, COLUMN("name", 0), title);
		return;
	}
	/* The title is not built first, which would slow a large listing by a tenth. */
	table_string(table, COLUMN("name", 0), function->name);
	if (function->version) {
		outbuf_put(&table->out, function_version_mark(function));
		table_put_name(table, strview_of(function->version));
	}
}

struct parameter_list {
	struct table *table;
	size_t count;
};

static void put_parameter(const char *name, void *context)
{
	struct parameter_list *list = context;

	if (list->count++)
		outbuf_put(&list->table->out, list->table->format->map_separator);
	table_put_name(list->table, strview_of(name));
}

/* The columns of -a. `insn_site` is NULL for a function. */
static const char *put_source(struct table *table, struct matched_file *file,
			      const struct function *function, const struct insn_site *insn_site)
{
	struct function_set *set = &file->set;
	struct dwarf_site site = insn_site ? insn_site->scope : (struct dwarf_site){ 0 };
	bool is_json = table->format->has_names;
	const char *path = NULL, *cause = NULL;
	uint64_t line = 0;

	if (!insn_site && !debuginfo_open(&set->debuginfo, &file->target))
		cause = dwarf_site_at(set->debuginfo.dwarf, function->address, &site);
	if (!cause && site.scope)
		cause = dwarf_declaration(set->debuginfo.dwarf, &site, &path, &line);
	if (path) {
		table_string(table, COLUMN("file", 0), path);
		table_begin_part(table, COLUMN("line", 0), ':');
		outbuf_put_decimal(&table->out, line, 0, 0);
	} else {
		table_nothing(table, COLUMN("file", 0));
	}
	table_begin_cell(table, COLUMN("params", 0));
	outbuf_put(&table->out, is_json ? "[" : "");
	if (!cause && site.scope)
		cause = dwarf_each_parameter(set->debuginfo.dwarf, &site, put_parameter,
					     &(struct parameter_list){ table, 0 });
	outbuf_put(&table->out, is_json ? "]" : "");
	return cause ? failure("%s: %s", file->target.name, cause) : NULL;
}

static const char *print_shard(struct table *table, struct matched_file *file,
			       const struct query *query)
{
	struct function_set *set = &file->set;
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

		put_function(table, &file->target, function, state);
		if (query->specs->pattern.selects_inlined)
			err = put_source(table, file, function, is_insn_site ? insn_site : NULL);
		table_end_row(table);
		if (is_insn_site)
			insn_site++, insn_sites_left--;
		else
			next++, functions_left--;
	}
	return err;
}

static const char *print_file(struct table *table, struct matched_file *file,
			      const struct query *query)
{
	const char *err;

	do
		err = print_shard(table, file, query);
	while (!err && functions_are_sharded(&file->set) && !ferror_unlocked(stdout) &&
	       !(err = select_next_shard(&file->set, &file->target, &query->specs->pattern)) &&
	       file->set.count);
	return err;
}

int command_list_functions(const struct query *query)
{
	static struct selection selection;
	int status = selection_find(&selection, query);
	const char *err = NULL;
	struct table table;

	listing_open(&table, query);
	for (size_t i = 0; status == EXIT_DONE && !err && i < selection.matches->count; i++)
		err = print_file(&table, &selection.matches->files[i], query);
	listing_close(&table);
	if (status == EXIT_DONE && !succeeds(err ? err : selection_check_whole(&selection)))
		status = EXIT_TROUBLE;
	return status;
}
