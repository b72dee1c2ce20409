/* -t: a row for each entry and return. */
#include "sinks/cells.h"
#include "sinks/sinks.h"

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
};

/* What tells a call's two rows apart. */
struct trace_row {
	struct strview probe;
	uint64_t time;
	const struct task *task;
	const struct fetch_list *fetches; /* whose values it shows, in their order; or NULL */
	bool is_end;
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

static void put_value(struct rows *rows, const struct named_value *value, const struct call *call,
		      bool is_first)
{
	struct table *table = rows->table;
	struct value_readings readings;

	if (!is_first)
		outbuf_put(&table->out, table->format->map_separator);
	table_put_name(table, value_name(value));
	outbuf_put(&table->out, table->format->map_assignment);
	value_read_all(&readings, value, call);
	cells_put_value(table, value, &readings, true, &rows->cut);
}

static void put_arguments(struct rows *rows, const struct call *call, const struct trace_row *row)
{
	struct table *table = rows->table;
	size_t count = 0;

	if (!table_begin_cell(table, COLUMN("args", 0)))
		return;
	outbuf_put(&table->out, table->format->map_start);
	for (size_t i = 0; row->fetches && i < row->fetches->count; i++) {
		const struct fetch *fetch = &row->fetches->items[i];
		const struct named_value *value =
			fetch->part == PART_DATA ? values_of_fetch(&rows->run->values, fetch)
						 : NULL;

		if (value && value->is_on_return == row->is_end &&
		    !value_is_void(value, call->point))
			put_value(rows, value, call, count++ == 0);
	}
	if (row->is_end && spec_is_timed(call->point->spec))
		put_value(rows, rows->duration, call, count == 0);
	outbuf_put(&table->out, table->format->map_end);
}

static void put_id(struct table *table, const struct column *column, uint32_t id)
{
	if (id)
		table_number(table, column, id, 0);
	else
		table_numeral(table, column, table->format->unknown);
}

static void print_row(struct rows *rows, const struct call *call, const struct trace_row *row)
{
	struct table *table = rows->table;

	table_number(table, COLUMN("seconds", SECONDS_WIDTH), (row->time - rows->start_time) / 1000,
		     6);
	table_text(table, COLUMN("comm", -COMM_WIDTH), task_comm(row->task), QUOTE_BACKSLASH);
	if (table->format->has_names)
		put_id(table, COLUMN("pid", 0), row->task->pid);
	put_id(table, COLUMN("tid", TID_WIDTH), row->task->tid);
	table_text(table, COLUMN("probe", -PROBE_WIDTH), row->probe, QUOTE_NONE);
	put_function(rows, call);
	put_arguments(rows, call, row);
	cells_put_cut(table, &rows->cut);
	table_end_row(table);
}

static bool rows_begin(struct sink *sink, const struct call *call)
{
	if (call->site && call->point->spec->entry)
		print_row((struct rows *)sink, call,
			  &(struct trace_row){ .probe = strview_of("entry"),
					       .time = call->start,
					       .task = &call->task,
					       .fetches = call->site->fetches });
	return true;
}

static bool rows_end(struct sink *sink, const struct call *call, enum ending ending)
{
	bool is_open = ending == ENDING_OPEN;

	if (ending != ENDING_ABANDONED)
		print_row((struct rows *)sink, call,
			  &(struct trace_row){ .probe = is_open ? strview_of("open")
								: strview_of("return"),
					       .time = call->end,
					       .task = call_task(call),
					       .fetches = is_open ? NULL : call->point->on_return,
					       .is_end = true });
	return true;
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
		if (query->specs[i].exit)
			needs |= NEEDS_END | NEEDS_RETURNER;
	if (query_times_calls(query))
		needs |= NEEDS_PARENT;
	if (query->format == FORMAT_JSON)
		needs |= NEEDS_PID;
	rows->sink = (struct sink){
		.begin = rows_begin, .end = rows_end, .start = rows_start, .needs = needs
	};
	rows->run = run;
	rows->table = table;
	rows->duration = values_builtin(&run->values, VALUE_TIME);
	return &rows->sink;
}
