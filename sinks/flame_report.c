#include "sinks/flame_report.h"

#include <inttypes.h>
#include <stdlib.h>

#include "output/flame.h"
#include "sinks/cells.h"

struct flame_builder {
	const struct aggregation *aggregation;
	const struct query *query;
	struct flame flame;
	struct table text;              /* for a key's cell */
	const struct aggregate *weight; /* NULL for the calls */
	struct number_table frames;     /* of the rows of a tree */
	uint64_t negative_count;
};

/* The first sum, or else the self time. */
static const struct aggregate *weight_of(const struct query *query)
{
	const struct aggregate *weight = NULL;

	for (size_t i = query->aggregate_count; i--;) {
		const struct aggregate *aggregate = &query->aggregates[i];

		if (aggregate->op == AGGREGATE_SUM &&
		    (aggregate->is_of_sum ||
		     (!weight && !strcmp(aggregate->value, VALUE_SELF_TIME))))
			weight = aggregate;
	}
	return weight;
}

/* Its last frame is left out, since that is the row's function. */
static struct flame_frame *add_callers(struct flame_builder *builder, struct flame_frame *frame,
				       struct strview stack)
{
	for (const char *end; (end = memchr(stack.start, ';', stack.length));
	     stack = strview_from(stack, (size_t)(end + 1 - stack.start)))
		frame = flame_frame(&builder->flame, frame, strview_between(stack.start, end));
	return frame;
}

/* A root lies on its keys: the other ones first, and then its stack. */
static struct flame_frame *add_keys(struct flame_builder *builder, const struct aggregate_row *row)
{
	struct flame_frame *frame = &builder->flame.root;
	struct value_readings readings;
	struct cut_values cut = { .count = 0 };
	struct strview stack = { 0 };

	for (size_t i = 0; i < builder->query->key_count; i++) {
		const struct named_value *value = builder->aggregation->keys[i];

		if (!aggregate_key(&readings, row, i))
			return flame_frame(&builder->flame, frame, strview_of("(other)"));
		if (value->form == FORM_STACK && readings.items[0].kind == READING_NAMES) {
			stack = strview_of_span(readings.items[0].text);
			continue;
		}
		builder->text.out.length = 0;
		cells_put_value(&builder->text, value, &readings, false, &cut);
		frame = flame_frame(
			&builder->flame, frame,
			(struct strview){ builder->text.out.bytes, builder->text.out.length });
	}
	return stack.length ? add_callers(builder, frame, stack) : frame;
}

static struct wide weight_in(struct flame_builder *builder, const struct aggregate_row *row)
{
	if (!builder->weight)
		return wide_of(row->calls, false);

	struct amount amount = aggregate_result(
		builder->aggregation, row, (size_t)(builder->weight - builder->query->aggregates));
	bool is_real = amount.kind == AMOUNT_REAL;

	if (amount.kind < AMOUNT_INTEGER)
		return wide_of(0, false);
	if (is_real ? amount.number.real >= 0 && amount.number.real < 0x1p63
		    : (int64_t)amount.number.integer.high >= 0)
		return is_real ? wide_of((uint64_t)(amount.number.real + 0.5), false)
			       : amount.number.integer;
	builder->negative_count++;
	return wide_of(0, false);
}

static bool weighs_self_time(const struct flame_builder *builder)
{
	return builder->weight && !builder->weight->is_of_sum;
}

/* The rows come after their parents. */
static void add_row(struct flame_builder *builder, const struct aggregate_row *row)
{
	struct flame_frame *below =
		row->parent ? number_table_get(&builder->frames, (uintptr_t)row->parent, 0)
			    : add_keys(builder, row);
	struct flame_frame *frame = flame_frame(&builder->flame, below, *row->label);

	frame->self = wide_add(frame->self, weight_in(builder, row));
	if (!builder->query->is_tree)
		return;
	number_table_set(&builder->frames, (uintptr_t)row, 0, frame);
	if (!weighs_self_time(builder))
		return;
	frame->probes += (double)row->probe_time;
	if (row->parent)
		below->probes -= (double)row->probe_time;
}

static void print_svg(const struct flame_builder *builder, struct table *table)
{
	const struct aggregation *aggregation = builder->aggregation;
	const struct query *query = builder->query;
	const struct flame_frame *root = &builder->flame.root;
	const struct aggregate *weight = builder->weight;
	bool is_time = weight && value_is_time(aggregation->summed[weight - query->aggregates]);
	const char *unit = query->finds_leaks && weight && !strcmp(weight->value, "size") ? "bytes"
			   : weight           ? weight->value
			   : query->has_spans ? "spans"
					      : "calls";
	AUTOFREE char *title =
		query->finds_leaks
			? xstrdup("Memory that was not freed")
			: xasprintf("%s in %s, by %s", query->specs->pattern.text,
				    query->specs->file, weighs_self_time(builder) ? "time" : unit);
	AUTOFREE char *lost = xasprintf("%" PRIu64 " events were lost, so calls are missing.",
					aggregation->lost_count);
	AUTOFREE char *burden =
		xasprintf("The probes themselves took about %.0f%% of this time.",
			  root->total > 0 ? 100 * root->total_probes / root->total : 0);
	AUTOFREE char *caveat = NULL;

	if (aggregation->lost_count)
		text_extend(&caveat, " ", lost);
	if (root->total_probes > root->total / 10)
		text_extend(&caveat, " ", burden);
	flame_print_svg(&builder->flame,
			&(struct flame_captions){ title, is_time ? NULL : unit, caveat }, table);
}

void flame_report_print(const struct aggregation *aggregation, struct table *table)
{
	const struct query *query = aggregation->run->query;
	struct flame_builder builder = { aggregation, query, .text.format = &table_tabbed,
					 .weight = weight_of(query) };

	for (size_t i = 0; i < aggregation->shown_count; i++)
		add_row(&builder, aggregation->rows[i]);
	flame_finish(&builder.flame);
	if (query->format == FORMAT_FOLDED)
		flame_print_folded(&builder.flame, table);
	else
		print_svg(&builder, table);
	if (builder.negative_count)
		report_warning("--format: leaves out %" PRIu64
			       " row%s whose sum is negative or too great",
			       builder.negative_count, plural(builder.negative_count));
	flame_free(&builder.flame);
	free(builder.frames.slots);
	free(builder.text.out.bytes);
}
