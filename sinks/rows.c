/* -t: a row for each entry and return, or one for both. */
#include "run/lookup.h"
#include "sinks/call_args.h"
#include "sinks/sinks.h"

enum { SECONDS_WIDTH = 11, COMM_WIDTH = 15, TID_WIDTH = 7, PROBE_WIDTH = 6 };

/* Calls nest to any depth, but a terminal is only so wide. Most fit in the usual indent. */
enum { INDENT = 2, USUAL_INDENT = 4 * INDENT, MAX_INDENTED_DEPTH = 32 };

/* Of a tree on a terminal. A time of up to 100 seconds fits. */
enum { TIME_WIDTH = 12, GAP = 2 };

struct rows {
	struct sink sink;
	const struct query *query;
	struct table *table;
	struct call_args args;
	uint64_t start_time;
	int function_width;
	struct wall_clock wall;
	struct probe_share probe_share;
	bool draws_tree;
};

/* What tells a call's two rows apart. */
struct trace_row {
	struct strview probe;
	uint64_t time;
	const struct task *task;
	unsigned args;
};

static void put_function(const struct rows *rows, const struct call *call)
{
	struct table *table = rows->table;
	size_t depth = call->depth < MAX_INDENTED_DEPTH ? call->depth : MAX_INDENTED_DEPTH;

	if (!table_begin_cell(table, COLUMN("function", -rows->function_width)))
		return;
	if (table->format->is_aligned)
		outbuf_put_repeated(&table->out, ' ', INDENT * depth);
	table_put_name(table, *call->label);
}

static void put_id(struct table *table, const struct column *column, uint32_t id)
{
	if (id)
		table_number(table, column, id, 0);
	else
		table_numeral(table, column, table->format->unknown);
}

static void put_seconds(struct rows *rows, uint64_t time)
{
	if (rows->query->shows_wall_time)
		wall_clock_put(&rows->wall, rows->table, time);
	else
		table_number(rows->table, COLUMN("seconds", rows->draws_tree ? 0 : SECONDS_WIDTH),
			     (time - rows->start_time) / 1000, 6);
}

static void print_row(struct rows *rows, const struct call *call, const struct trace_row *row)
{
	struct table *table = rows->table;

	put_seconds(rows, row->time);
	table_text(table, COLUMN("comm", -COMM_WIDTH), task_comm(row->task), QUOTE_BACKSLASH);
	if (table->format->has_names)
		put_id(table, COLUMN("pid", 0), row->task->pid);
	put_id(table, COLUMN("tid", TID_WIDTH), row->task->tid);
	table_text(table, COLUMN("probe", -PROBE_WIDTH), row->probe, QUOTE_NONE);
	put_function(rows, call);
	if (table->format->has_names && call_shows_both_ends(call))
		table_number(table, COLUMN("call", 0), call->number, 0);
	if (table->format->has_names && (call_shows_both_ends(call) || rows->query->is_tree))
		table_number(table, COLUMN("depth", 0), call->depth, 0);
	if (table_begin_cell(table, COLUMN("args", 0)))
		call_args_put(&rows->args, call, row->args);
	cells_put_cut(table, &rows->args.cut);
	table_end_row(table);
}

/* Empty for a call that has returned, or may have. */
static struct strview word_for_ending(const struct rows *rows, const struct call *call)
{
	if (call->ending == ENDING_OPEN)
		return strview_of("open");
	if (call->ending == ENDING_LEFT ||
	    (call->ending == ENDING_ABANDONED && rows->query->is_tree))
		return strview_of("left");
	return (struct strview){ 0 };
}

static void print_end(struct rows *rows, const struct call *call, bool is_whole)
{
	const struct call *ender = call->span && call->span->closer ? call->span->closer : call;
	struct strview word = word_for_ending(rows, call);

	if (!word.length)
		word = is_whole ? strview_of("call") : strview_of("return");
	print_row(rows, call,
		  &(struct trace_row){ word, is_whole ? call->start : call->end,
				       is_whole ? &call->task : call_task(ender),
				       (is_whole ? ARGS_OF_BEGINNING : 0) | ARGS_OF_END |
					       ARGS_TIMES });
}

/* The whole time comes first, and then its parts. */
static void draw_times(struct rows *rows, const struct call *call)
{
	size_t count = rows->args.time_count;

	for (size_t i = 0; i < count; i++) {
		const struct named_value *value = rows->args.times[(i + count - 1) % count];
		struct value_reading reading = value_read(value, call);
		const struct column *column = COLUMN(value->name, TIME_WIDTH);

		if (reading.kind == READING_TIME)
			table_number(rows->table, column, reading.number, TIME_DECIMALS);
		else
			table_numeral(rows->table, column, call->is_instant ? "-" : "?");
	}
}

static void draw_title(struct rows *rows, const struct call *root)
{
	struct table *table = rows->table;

	table_end_row(table);
	put_seconds(rows, root->start);
	table_text(table, COLUMN("comm", 0), task_comm(&root->task), QUOTE_BACKSLASH);
	put_id(table, COLUMN("tid", 0), root->task.tid);
	table_end_row(table);
}

/* A terminal gets one line for a call, with the numbers before the name. */
static void draw_call(struct rows *rows, const struct call *call)
{
	struct table *table = rows->table;
	struct strview word =
		call->is_instant ? (struct strview){ 0 } : word_for_ending(rows, call);

	if (!call->depth && !table->is_heading)
		draw_title(rows, call);
	draw_times(rows, call);
	if (table_begin_cell(table, COLUMN("function", 0))) {
		cells_put_branch(table, *call->label, call->depth, (size_t)rows->function_width);
		if (word.length) {
			outbuf_put(&table->out, " (");
			outbuf_put_bytes(&table->out, word);
			outbuf_put_char(&table->out, ')');
		}

		size_t end = table->out.length;

		outbuf_put_repeated(&table->out, ' ', GAP);
		call_args_put(&rows->args, call,
			      ARGS_OF_BEGINNING | (call->is_instant ? 0 : ARGS_OF_END));
		if (table->out.length == end + GAP)
			table->out.length = end;
	}
	table_end_row(table);
}

/* In a tree, a call has ended by the time that it comes here. */
static bool rows_begin(struct sink *sink, const struct call *call)
{
	struct rows *rows = (struct rows *)sink;
	bool is_whole = rows->query->has_one_row && call_shows_both_ends(call);

	if (rows->draws_tree)
		draw_call(rows, call);
	else if (is_whole && rows->query->is_tree)
		print_end(rows, call, true);
	else if (call->is_cut_mark || (call_shows_beginning(call) && !is_whole))
		print_row(rows, call,
			  &(struct trace_row){ call->is_cut_mark ? strview_of("cut")
								 : strview_of("entry"),
					       call->start, &call->task, ARGS_OF_BEGINNING });
	return true;
}

static bool rows_end(struct sink *sink, const struct call *call, enum ending ending)
{
	struct rows *rows = (struct rows *)sink;
	bool is_whole = rows->query->has_one_row && call_shows_both_ends(call);

	if (call->is_timed)
		probe_share_add(&rows->probe_share, call->label, call->end - call->start,
				call_probe_time(call));
	/* A call that never ended has had no row yet, if it gets only one. */
	if (rows->query->is_tree ? !is_whole && !rows->draws_tree
				 : ending != ENDING_ABANDONED || is_whole)
		print_end(rows, call, is_whole);
	return true;
}

static void rows_warn(const struct sink *sink)
{
	probe_share_warn(&((const struct rows *)sink)->probe_share);
}

static void rows_free(struct sink *sink)
{
	struct rows *rows = (struct rows *)sink;

	call_args_free(&rows->args);
	probe_share_free(&rows->probe_share);
}

static void rows_start(struct sink *sink, uint64_t time)
{
	static const struct call blank;
	struct rows *rows = (struct rows *)sink;
	const struct run_plan *run = rows->args.run;
	size_t count = run->plan->points.count;
	bool indents = count > 1 && sink->needs & NEEDS_PARENT;

	rows->start_time = time;
	if (!rows->table->format->is_aligned)
		return;
	rows->draws_tree = rows->query->is_tree;
	rows->table->is_heading = true;
	if (rows->draws_tree) {
		rows->function_width =
			cells_room(rows->table, rows->args.time_count * (TIME_WIDTH + GAP));
		draw_call(rows, &blank);
	} else {
		rows->function_width =
			cells_function_width(run->labels, count, indents ? USUAL_INDENT : 0);
		print_row(rows, &blank, &(struct trace_row){ .task = &blank.task });
	}
}

struct sink *rows_sink(const struct run_plan *run, struct table *table)
{
	const struct query *query = run->query;
	struct rows *rows = xcalloc(1, sizeof(*rows));

	call_args_init(&rows->args, run, table);
	rows->sink = (struct sink){ .begin = rows_begin,
				    .end = rows_end,
				    .start = rows_start,
				    .warn = rows_warn,
				    .free = rows_free,
				    .needs = rows->args.needs };
	if (query->format == FORMAT_JSON)
		rows->sink.needs |= NEEDS_PID;
	if (query_times_calls(query))
		rows->sink.needs |= probe_share_needs(query);
	if (query->shows_wall_time)
		wall_clock_init(&rows->wall);
	rows->query = query;
	rows->table = table;
	return &rows->sink;
}
