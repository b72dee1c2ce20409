/* -t: a row for each entry and return, or one for both. */
#include <stdlib.h>

#include "run/lookup.h"
#include "sinks/cells.h"
#include "sinks/sinks.h"
#include "sinks/wall.h"

enum { SECONDS_WIDTH = 11, COMM_WIDTH = 15, TID_WIDTH = 7, PROBE_WIDTH = 6 };

/* Calls nest to any depth, but a terminal is only so wide. Most fit in the usual indent. */
enum { INDENT = 2, USUAL_INDENT = 4 * INDENT, MAX_INDENTED_DEPTH = 32 };

struct rows {
	struct sink sink;
	const struct run_plan *run;
	struct table *table;
	const struct named_value *duration;
	uint64_t start_time;
	int function_width;
	struct cut_values cut;
	struct wall_clock wall;
	bool has_one_row;

	/* Of the present row's values. Their names are kept only where two lists may share one. */
	size_t count;
	struct strview *names;
};

/* What tells a call's two rows apart. */
struct trace_row {
	struct strview probe;
	uint64_t time;
	const struct task *task;
	bool shows_beginning, shows_end; /* the values of those */
	bool is_open;
};

static void put_function(const struct rows *rows, const struct call *call)
{
	struct table *table = rows->table;
	size_t depth = call->depth < MAX_INDENTED_DEPTH ? call->depth : MAX_INDENTED_DEPTH;

	if (!table_begin_cell(table, COLUMN("function", -rows->function_width)))
		return;
	if (table->format->is_aligned)
		outbuf_put_repeated(&table->out, ' ', INDENT * depth);
	table_put_name(table, rows->run->labels[call->point->number]);
}

static size_t count_namesakes(const struct rows *rows, struct strview name)
{
	size_t count = 0;

	for (size_t i = 0; i < rows->count; i++)
		count += strview_equals(rows->names[i], name);
	return count;
}

/* A span's key is shown once. Any other name that comes again gets a number, as in retval_2. */
static void put_value(struct rows *rows, const struct named_value *value, const struct call *call)
{
	struct table *table = rows->table;
	struct strview name = value_name(value);
	size_t namesakes = rows->names ? count_namesakes(rows, name) : 0;
	AUTOFREE char *numbered =
		namesakes ? xasprintf("%s_%zu", value->name, namesakes + 1) : NULL;
	struct value_readings readings;

	if (namesakes && value->is_key && value->side == SIDE_UNTIL)
		return;
	if (rows->count)
		outbuf_put(&table->out, table->format->map_separator);
	if (rows->names)
		rows->names[rows->count] = name;
	rows->count++;
	table_put_name(table, numbered ? strview_of(numbered) : name);
	outbuf_put(&table->out, table->format->map_assignment);
	value_read_exactly(&readings, value, call);
	cells_put_value(table, value, &readings, true, &rows->cut);
}

/* Puts the values of the entry or the return of `owner`: the call itself, or a span's closer. */
static void put_list(struct rows *rows, const struct call *call, const struct call *owner,
		     bool is_return)
{
	const struct fetch_list *list =
		is_return ? owner->point->on_return : call_entry_fetches(owner);

	for (size_t i = 0; list && i < list->count; i++) {
		const struct fetch *fetch = &list->items[i];
		const struct named_value *value =
			fetch->part == PART_DATA ? values_of_fetch(&rows->run->values, fetch)
						 : NULL;

		if (value && value->is_on_return == is_return && !fetch->is_hidden &&
		    !value_is_void(value, owner->point))
			put_value(rows, value, call);
	}
}

static void put_key(struct rows *rows, const struct named_value *first, const struct call *call)
{
	const struct named_value *value = first;

	do {
		if (value->side == SIDE_MAIN && value_is_in(value, call))
			put_value(rows, value, call);
	} while ((value = value->namesake) != first);
}

static void put_within(struct rows *rows, const struct call *call)
{
	const struct values *values = &rows->run->values;

	for (size_t i = 0; i < values->typed_count; i++)
		if (values->items[i].side == SIDE_WITHIN && value_is_in(&values->items[i], call))
			put_value(rows, &values->items[i], call);
}

static void put_arguments(struct rows *rows, const struct call *call, const struct trace_row *row)
{
	struct table *table = rows->table;
	const struct span_key *key = &rows->run->key;
	const struct call *closer = call->span ? call->span->closer : NULL;

	if (!table_begin_cell(table, COLUMN("args", 0)))
		return;
	rows->count = 0;
	outbuf_put(&table->out, table->format->map_start);
	if (row->shows_beginning)
		put_list(rows, call, call, false);
	if (call->span ? row->shows_beginning : row->shows_end && !row->is_open)
		put_list(rows, call, call, true);
	/* Nothing else would tell which span such a row ends. */
	for (size_t i = 0; call->span && !closer && !row->shows_beginning && i < key->count; i++)
		put_key(rows, key->values[i], call);
	if (row->shows_end && closer) {
		put_list(rows, call, closer, false);
		put_list(rows, call, closer, true);
	}
	if (rows->run->query->has_within && (row->shows_beginning || !call_shows_beginning(call)))
		put_within(rows, call);
	if (row->shows_end && call_has_two_ends(call))
		put_value(rows, rows->duration, call);
	outbuf_put(&table->out, table->format->map_end);
}

static void put_id(struct table *table, const struct column *column, uint32_t id)
{
	if (id)
		table_number(table, column, id, 0);
	else
		table_numeral(table, column, table->format->unknown);
}

static bool is_paired(const struct call *call)
{
	return call_has_two_ends(call) && call_shows_beginning(call) && !call->is_instant;
}

static void print_row(struct rows *rows, const struct call *call, const struct trace_row *row)
{
	struct table *table = rows->table;

	if (rows->run->query->shows_wall_time)
		wall_clock_put(&rows->wall, table, row->time);
	else
		table_number(table, COLUMN("seconds", SECONDS_WIDTH),
			     (row->time - rows->start_time) / 1000, 6);
	table_text(table, COLUMN("comm", -COMM_WIDTH), task_comm(row->task), QUOTE_BACKSLASH);
	if (table->format->has_names)
		put_id(table, COLUMN("pid", 0), row->task->pid);
	put_id(table, COLUMN("tid", TID_WIDTH), row->task->tid);
	table_text(table, COLUMN("probe", -PROBE_WIDTH), row->probe, QUOTE_NONE);
	put_function(rows, call);
	if (table->format->has_names && is_paired(call)) {
		table_number(table, COLUMN("call", 0), call->number, 0);
		table_number(table, COLUMN("depth", 0), call->depth, 0);
	}
	put_arguments(rows, call, row);
	cells_put_cut(table, &rows->cut);
	table_end_row(table);
}

static bool rows_begin(struct sink *sink, const struct call *call)
{
	struct rows *rows = (struct rows *)sink;

	if (call_shows_beginning(call) && !(rows->has_one_row && is_paired(call)))
		print_row(rows, call,
			  &(struct trace_row){ strview_of("entry"), call->start, &call->task,
					       .shows_beginning = true });
	return true;
}

static bool rows_end(struct sink *sink, const struct call *call, enum ending ending)
{
	struct rows *rows = (struct rows *)sink;
	bool is_whole = rows->has_one_row && is_paired(call), is_open = ending == ENDING_OPEN;
	const struct call *ender = call->span && call->span->closer ? call->span->closer : call;

	/* A call that never ended has had no row yet, if it gets only one. */
	if (ending != ENDING_ABANDONED || is_whole)
		print_row(rows, call,
			  &(struct trace_row){ .probe = is_open    ? strview_of("open")
							: is_whole ? strview_of("call")
								   : strview_of("return"),
					       .time = is_whole ? call->start : call->end,
					       .task = is_whole ? &call->task : call_task(ender),
					       .shows_beginning = is_whole,
					       .shows_end = true,
					       .is_open = is_open });
	return true;
}

static void rows_free(struct sink *sink)
{
	free(((struct rows *)sink)->names);
}

static void rows_start(struct sink *sink, uint64_t time)
{
	struct rows *rows = (struct rows *)sink;
	size_t count = rows->run->plan->points.count;
	bool indents = count > 1 && sink->needs & NEEDS_PARENT;

	rows->start_time = time;
	rows->function_width =
		cells_function_width(rows->run->labels, count, indents ? USUAL_INDENT : 0);
	if (!rows->table->format->is_aligned)
		return;

	static const struct call blank;

	rows->table->is_heading = true;
	print_row(rows, &blank, &(struct trace_row){ .task = &blank.task });
}

struct sink *rows_sink(const struct run_plan *run, struct table *table)
{
	const struct query *query = run->query;
	struct rows *rows = xcalloc(1, sizeof(*rows));
	unsigned needs = NEEDS_EACH_HIT | NEEDS_COMM;

	for (size_t i = 0; i < run->values.typed_count; i++) {
		struct named_value *value = &run->values.items[i];
		unsigned own = value_use(value);

		needs |= own;
		if (value->is_on_return && own & NEEDS_ENTRY_VALUES)
			needs |= NEEDS_KEPT_ENTRY;
	}
	for (size_t i = 0; i < query->spec_count; i++)
		if (query->has_spans || (query->specs[i].exit && query->specs[i].side == SIDE_MAIN))
			needs |= NEEDS_END | NEEDS_RETURNER;
	if (query_times_calls(query))
		needs |= NEEDS_PARENT;
	if (query->format == FORMAT_JSON)
		needs |= NEEDS_PID;
	rows->sink = (struct sink){ .begin = rows_begin,
				    .end = rows_end,
				    .start = rows_start,
				    .free = rows_free,
				    .needs = needs };
	rows->has_one_row = query->has_one_row || query->shows_only_open;
	if (rows->has_one_row || query->has_spans || query->has_within)
		rows->names = xcalloc(run->values.count, sizeof(*rows->names));
	if (query->shows_wall_time)
		wall_clock_init(&rows->wall);
	rows->run = run;
	rows->table = table;
	rows->duration = values_builtin(&run->values, VALUE_TIME);
	return &rows->sink;
}
