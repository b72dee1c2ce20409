#include "sinks/call_args.h"

#include <stdlib.h>

#include "run/lookup.h"

static size_t count_namesakes(const struct call_args *args, struct strview name)
{
	size_t count = 0;

	for (size_t i = 0; i < args->count; i++)
		count += strview_equals(args->names[i], name);
	return count;
}

static void begin_item(struct call_args *args, struct strview name)
{
	struct table *table = args->table;

	if (args->count++)
		outbuf_put(&table->out, table->format->map_separator);
	table_put_name(table, name);
	outbuf_put(&table->out, table->format->map_assignment);
}

/* A span's key is shown once. Any other name that comes again gets a number, as in retval_2. */
static void put_value(struct call_args *args, const struct named_value *value,
		      const struct call *call)
{
	struct strview name = value_name(value);
	size_t namesakes = args->names ? count_namesakes(args, name) : 0;
	AUTOFREE char *numbered =
		namesakes ? xasprintf("%s_%zu", value->name, namesakes + 1) : NULL;
	struct value_readings readings;

	if (namesakes && value->is_key && value->side == SIDE_UNTIL)
		return;
	if (args->names)
		args->names[args->count] = name;
	begin_item(args, numbered ? strview_of(numbered) : name);
	value_read_exactly(&readings, value, call);
	cells_put_value(args->table, value, &readings, true, &args->cut);
}

/* Puts the values of the entry or the return of `owner`: the call itself, or a span's closer. */
static void put_list(struct call_args *args, const struct call *call, const struct call *owner,
		     bool is_return)
{
	const struct fetch_list *list =
		is_return ? owner->point->on_return : call_entry_fetches(owner);

	for (size_t i = 0; list && i < list->count; i++) {
		const struct fetch *fetch = &list->items[i];
		const struct named_value *value =
			fetch->part == PART_DATA ? values_of_fetch(&args->run->values, fetch)
						 : NULL;

		if (value && value->is_on_return == is_return && !fetch->is_hidden &&
		    !value_is_void(value, owner->point))
			put_value(args, value, call);
	}
}

static void put_key(struct call_args *args, const struct named_value *first,
		    const struct call *call)
{
	const struct named_value *value = first;

	do {
		if (value->side == SIDE_MAIN && value_is_in(value, call))
			put_value(args, value, call);
	} while ((value = value->namesake) != first);
}

static void put_within(struct call_args *args, const struct call *call)
{
	const struct values *values = &args->run->values;

	for (size_t i = 0; i < values->typed_count; i++)
		if (values->items[i].side == SIDE_WITHIN && value_is_in(&values->items[i], call))
			put_value(args, &values->items[i], call);
}

static void put_values(struct call_args *args, const struct call *call, unsigned which)
{
	const struct span_key *key = &args->run->key;
	const struct call *closer = call->span ? call->span->closer : NULL;
	bool shows_beginning = which & ARGS_OF_BEGINNING, shows_end = which & ARGS_OF_END;

	if (shows_beginning)
		put_list(args, call, call, false);
	if (call->span ? shows_beginning
		       : shows_end && call->ending != ENDING_OPEN && call->ending != ENDING_LEFT)
		put_list(args, call, call, true);
	/* Nothing else would tell which span such a row ends. */
	for (size_t i = 0; call->span && !closer && !shows_beginning && i < key->count; i++)
		put_key(args, key->values[i], call);
	if (shows_end && closer) {
		put_list(args, call, closer, false);
		put_list(args, call, closer, true);
	}
	if (args->run->query->has_within && (shows_beginning || !call_shows_beginning(call)))
		put_within(args, call);
}

void call_args_put(struct call_args *args, const struct call *call, unsigned which)
{
	struct table *table = args->table;

	args->count = 0;
	outbuf_put(&table->out, table->format->map_start);
	if (call->is_cut_mark) {
		begin_item(args, strview_of("calls"));
		outbuf_put_decimal(&table->out, call->count, 0, 0);
	} else if (!call->outgoing) {
		put_values(args, call, which);
	}
	for (size_t i = 0; which & ARGS_TIMES && call_has_two_ends(call) && i < args->time_count;
	     i++)
		put_value(args, args->times[i], call);
	if (which & ARGS_ENDING && which & ARGS_OF_END && call->ending != ENDING_RETURN) {
		begin_item(args, strview_of(ARGS_ENDING_NAME));
		table_put_name(table, strview_of(call->ending == ENDING_OPEN   ? "open"
						 : call->ending == ENDING_LEFT ? "left"
									       : "unseen"));
	}
	outbuf_put(&table->out, table->format->map_end);
}

static void add_time(struct call_args *args, const char *name)
{
	struct named_value *value = values_builtin(&args->run->values, name);

	args->needs |= value_use(value);
	args->times[args->time_count++] = value;
}

void call_args_init(struct call_args *args, const struct run_plan *run, struct table *table)
{
	const struct query *query = run->query;

	*args = (struct call_args){ run, table, .needs = NEEDS_EACH_HIT | NEEDS_COMM };
	for (size_t i = 0; i < run->values.typed_count; i++) {
		struct named_value *value = &run->values.items[i];
		unsigned own = value_use(value);

		args->needs |= own;
		if (value->is_on_return && own & NEEDS_ENTRY_VALUES)
			args->needs |= NEEDS_KEPT_ENTRY;
	}
	for (size_t i = 0; i < query->spec_count; i++)
		if (query->has_spans || (query->specs[i].exit && query->specs[i].side == SIDE_MAIN))
			args->needs |= NEEDS_END | NEEDS_RETURNER;
	if (query_times_calls(query))
		args->needs |= NEEDS_PARENT;
	if (query->is_tree)
		add_time(args, VALUE_PROBE_TIME);
	if (query->shows_waits) {
		add_time(args, VALUE_CPU_TIME);
		add_time(args, VALUE_RUNQ_TIME);
		add_time(args, VALUE_SLEEP_TIME);
	}
	add_time(args, VALUE_TIME);
	if (query->has_one_row || query->has_spans || query->has_within || query->is_tree)
		args->names = xcalloc(run->values.count, sizeof(*args->names));
}

void call_args_free(struct call_args *args)
{
	free(args->names);
}
