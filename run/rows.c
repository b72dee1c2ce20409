#include "run/rows.h"

#include <stdlib.h>

enum { SECONDS_WIDTH = 11, COMM_WIDTH = 15, TID_WIDTH = 7, PROBE_WIDTH = 6, INDENT = 2 };
enum { MAX_INDENTED_DEPTH = 32 };

static unsigned shown_depth(const struct hits *hits, const struct sighting *call)
{
	if (!hits->indents)
		return 0;
	return call->depth < MAX_INDENTED_DEPTH ? call->depth : MAX_INDENTED_DEPTH;
}

static void spell_function(struct columns *out, const struct hits *hits,
			   const struct sighting *call)
{
	struct span name = hits->tallies[call->point].name;
	size_t indent = INDENT * (size_t)shown_depth(hits, call), width = hits->name_width;

	if (!columns_begin(out, "function", -(int)width))
		return;
	columns_put_repeated(out, ' ', indent);
	columns_put_text(out, name, 0);
	if (out->style == ROWS_ALIGNED && indent + name.size < width)
		out->padding = width - indent - name.size;
}

static bool is_in_row(const struct named_value *value, const struct hits *hits,
		      const struct sighting *call)
{
	if (value->is_on_return != call->is_return)
		return false;
	if (!value->fetch)
		return value->form == FORM_TIME && hits->pairs;
	return !call->is_open && !value_is_void(value, call->point);
}

/* A site with fetches of its `own` has some of the values, in their order. */
static void spell_arguments(struct row_form *form, const struct hits *hits,
			    const struct sighting *call, const struct fetch_list *own)
{
	const struct values *values = &hits->values;
	struct columns *out = &form->text;
	bool is_json = out->style == ROWS_JSON;

	if (!columns_begin(out, "args", 0))
		return;
	if (is_json)
		columns_put_byte(out, '{');
	for (size_t i = 0; i < (own ? own->count : values->count); i++) {
		const struct named_value *value =
			own ? values_of_fetch(values, &own->items[i]) : &values->items[i];

		if ((own && own->items[i].part != PART_DATA) || !is_in_row(value, hits, call))
			continue;
		if (form->blank_count)
			columns_put_byte(out, is_json ? ',' : ' ');
		columns_put_name(out, value->name);
		columns_put_byte(out, is_json ? ':' : '=');
		form->blanks[form->blank_count++] = (struct row_blank){ out->length, value };
	}
	if (is_json)
		columns_put_byte(out, '}');
}

static void spell_form(struct row_form *form, const struct rows *rows, const struct sighting *call,
		       const struct fetch_list *own)
{
	static const struct strview probes[] = { { "entry", 5 }, { "return", 6 }, { "open", 4 } };
	struct columns *out = &form->text;

	if (!form->blanks)
		form->blanks = xcalloc(rows->hits->values.count, sizeof(*form->blanks));
	form->blank_count = out->length = 0;
	out->style = rows->out->style;
	out->is_heading = rows->out->is_heading;
	out->has_column = true;
	columns_text(out, "comm", &call->comm, -COMM_WIDTH);
	if (out->style == ROWS_JSON)
		columns_number(out, "pid", call->pid, 0, 0);
	columns_number(out, "tid", call->thread, 0, TID_WIDTH);
	columns_name(out, "probe", probes[call->is_return + call->is_open], -PROBE_WIDTH);
	spell_function(out, rows->hits, call);
	spell_arguments(form, rows->hits, call, own);
}

static const struct row_form *form_of(struct rows *rows, const struct sighting *call)
{
	const struct plan *plan = rows->hits->plan;
	bool has_own = plan->is_bound && call->entry && !call->is_return;
	uint64_t place = has_own ? sample_number(call->entry, FIELD_SITE) : call->point;
	uint64_t who = (uint64_t)call->pid << 32 | call->thread;
	uint64_t depth = shown_depth(rows->hits, call);
	uint64_t what = (depth << 1 | call->is_open) << 32 | place << 1 | call->is_return;
	struct row_form *form = &rows->forms[(7 * (who + depth) + what) % ROWS_KEPT_FORMS];
	size_t comm_size = call->comm.size;
	uint64_t difference = (form->who ^ who) | (form->what ^ what) |
			      (form->comm_size ^ comm_size) | comm_size / COMM_SIZE;

	for (size_t i = 0; i < comm_size % COMM_SIZE; i++) {
		difference |= form->comm[i] ^ call->comm.bytes[i];
		form->comm[i] = call->comm.bytes[i];
	}
	if (difference || !form->blanks) {
		form->who = who;
		form->what = what;
		form->comm_size = comm_size;
		spell_form(form, rows, call, has_own ? plan->sites[place].fetches : NULL);
	}
	return form;
}

void rows_print(const struct sighting *call, void *context)
{
	struct rows *rows = context;
	struct columns *out = rows->out;
	const struct row_form *form = form_of(rows, call);
	size_t done = 0;

	columns_number(out, "seconds", (call->time - rows->start_time) / 1000, 6, SECONDS_WIDTH);
	for (size_t i = 0; i < form->blank_count; done = form->blanks[i++].place) {
		columns_put_part(out, form->text.text + done, form->blanks[i].place - done);
		if (value_put(out, form->blanks[i].value, call, true))
			values_note_cut(&rows->cut_names, form->blanks[i].value);
	}
	if (done < form->text.length)
		columns_put_part(out, form->text.text + done, form->text.length - done);
	if (rows->cut_names.length)
		values_put_cut(out, &rows->cut_names);
	columns_end_row(out);
}

void rows_print_heading(struct rows *rows)
{
	rows->out->is_heading = rows->out->style == ROWS_ALIGNED;
	if (rows->out->is_heading)
		rows_print(&(struct sighting){ 0 }, rows);
}

void rows_free(struct rows *rows)
{
	for (size_t i = 0; i < ROWS_KEPT_FORMS; i++) {
		free(rows->forms[i].text.text);
		free(rows->forms[i].blanks);
	}
	free(rows->cut_names.text);
}
