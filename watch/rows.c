#include "watch/rows.h"

enum { SECONDS_WIDTH = 11, COMM_WIDTH = 15, TID_WIDTH = 7, PROBE_WIDTH = 6, INDENT = 2 };

static void print_function(const struct rows *rows, const struct sighting *call)
{
	struct columns *out = rows->out;
	struct span name = rows->hits->tallies[call->point].name;
	size_t indent = INDENT * (size_t)call->depth, width = rows->hits->name_width;

	if (!columns_begin(out, "function", -(int)width))
		return;
	columns_put_repeated(out, ' ', indent);
	columns_put_text(out, name, 0);
	if (out->style == ROWS_ALIGNED && indent + name.size < width)
		out->padding = width - indent - name.size;
}

static void print_arguments(struct rows *rows, const struct sighting *call)
{
	const struct plan *plan = rows->hits->plan;
	const struct values *values = &rows->hits->values;
	struct columns *out = rows->out;
	bool is_json = out->style == ROWS_JSON;
	bool is_first = true;
	/* Such a site has some of the values, in an order of its own. */
	const struct fetch_list *own =
		plan->is_bound && call->entry && !call->is_return
			? plan->sites[sample_number(call->entry, FIELD_SITE)].fetches
			: NULL;

	if (!columns_begin(out, "args", 0))
		return;
	if (is_json)
		columns_put_byte(out, '{');
	for (size_t i = 0; i < (own ? own->count : values->count); i++) {
		const struct named_value *value =
			own ? values_of_fetch(values, &own->items[i]) : &values->items[i];

		if ((own && own->items[i].part != PART_DATA) ||
		    value->is_on_return != call->is_return ||
		    (!value->fetch && !(value->form == FORM_TIME && rows->hits->pairs)))
			continue;
		if (!is_first)
			columns_put_byte(out, is_json ? ',' : ' ');
		is_first = false;
		columns_put_name(out, value->name);
		columns_put_byte(out, is_json ? ':' : '=');
		if (value_put(out, value, call, true))
			values_note_cut(&rows->cut_names, value);
	}
	if (is_json)
		columns_put_byte(out, '}');
	values_put_cut(out, &rows->cut_names);
}

void rows_print(const struct sighting *call, void *context)
{
	struct rows *rows = context;
	struct columns *out = rows->out;
	struct word probe = call->is_return ? (struct word){ "return", strlen("return") }
					    : (struct word){ "entry", strlen("entry") };

	columns_number(out, "seconds", (call->time - rows->start_time) / 1000, 6, SECONDS_WIDTH);
	columns_text(out, "comm", &call->comm, -COMM_WIDTH);
	if (out->style == ROWS_JSON)
		columns_number(out, "pid", call->pid, 0, 0);
	columns_number(out, "tid", call->thread, 0, TID_WIDTH);
	columns_name(out, "probe", probe, -PROBE_WIDTH);
	print_function(rows, call);
	print_arguments(rows, call);
	columns_end_row(out);
}

void rows_print_heading(struct rows *rows)
{
	rows->out->is_heading = rows->out->style == ROWS_ALIGNED;
	if (rows->out->is_heading)
		rows_print(&(struct sighting){ 0 }, rows);
}
