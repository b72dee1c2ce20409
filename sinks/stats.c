#include "sinks/stats.h"

#include <math.h>

enum { MEAN_DECIMALS = 3, MEAN_SCALE = 1000 };

unsigned stats_needed_for(enum aggregate_op op)
{
	return op == AGGREGATE_OUTERMOST_SUM ? KEEPS_OUTERMOST
	       : op == AGGREGATE_PERCENTILE  ? KEEPS_PERCENTILES
					     : 0;
}

static void add_real(struct stats *stats, double sum, double min, double max)
{
	stats->sum.real += sum;
	if (!stats->count || min < stats->min.real)
		stats->min.real = min;
	if (!stats->count || max > stats->max.real)
		stats->max.real = max;
}

static void add_integer(struct stats *stats, struct wide sum, struct wide min, struct wide max)
{
	stats->sum.integer = wide_add(stats->sum.integer, sum);
	if (!stats->count || wide_compare(min, stats->min.integer) < 0)
		stats->min.integer = min;
	if (!stats->count || wide_compare(max, stats->max.integer) > 0)
		stats->max.integer = max;
}

bool stats_add(struct stats *stats, const struct value_reading *reading, unsigned keeps)
{
	bool is_real = reading->kind >= READING_F32;
	double real = is_real ? (double)reading_amount(reading) : 0;
	struct wide integer = wide_of(reading->number, reading->kind == READING_SIGNED);

	if (reading->kind < READING_CHARACTER || isnan(real)) {
		stats->unknown_count++;
		return false;
	}
	if (is_real)
		add_real(stats, real, real, real);
	else
		add_integer(stats, integer, integer, integer);
	stats->count++;
	if (keeps & KEEPS_PERCENTILES)
		histogram_add_log_linear(&stats->histogram, reading->number);
	if (keeps & KEEPS_LOG2)
		histogram_add_log2(&stats->histogram, reading_amount(reading));
	return true;
}

void stats_merge(struct stats *stats, const struct stats *more, const struct named_value *value)
{
	if (more->count && value->form == FORM_FLOAT)
		add_real(stats, more->sum.real, more->min.real, more->max.real);
	else if (more->count)
		add_integer(stats, more->sum.integer, more->min.integer, more->max.integer);
	stats->count += more->count;
	stats->unknown_count += more->unknown_count;
	stats->outermost_sum += more->outermost_sum;
	histogram_merge(&stats->histogram, &more->histogram);
}

static void take_mean(struct amount *amount, const struct stats *stats, bool is_time)
{
	if (amount->kind == AMOUNT_REAL) {
		amount->number.real = stats->sum.real / (double)stats->count;
	} else if (is_time && !stats->sum.integer.high) {
		amount->number.integer = wide_of(stats->sum.integer.low / stats->count, false);
	} else {
		amount->number.integer =
			wide_mean(stats->sum.integer, stats->count, is_time ? 1 : MEAN_SCALE);
		amount->decimals = MEAN_DECIMALS;
	}
}

struct amount stats_result(const struct stats *stats, const struct named_value *value,
			   const struct aggregate *aggregate)
{
	struct amount amount = { value->form == FORM_FLOAT ? AMOUNT_REAL : AMOUNT_INTEGER,
				 value_is_time(value) ? TIME_DECIMALS : 0, stats->sum };

	/* The waits of a row must add up to its time. */
	if (stats->unknown_count && aggregate->op == AGGREGATE_OUTERMOST_SUM)
		return (struct amount){ .kind = AMOUNT_UNKNOWN };
	if (!stats->count)
		return (struct amount){ .kind = AMOUNT_NONE };
	switch (aggregate->op) {
	case AGGREGATE_SUM:
		break;
	case AGGREGATE_OUTERMOST_SUM:
		amount.number.integer = wide_of(stats->outermost_sum, false);
		break;
	case AGGREGATE_MIN:
		amount.number = stats->min;
		break;
	case AGGREGATE_MEAN:
		take_mean(&amount, stats, value_is_time(value));
		break;
	case AGGREGATE_MAX:
		amount.number = stats->max;
		break;
	case AGGREGATE_PERCENTILE:
		amount.number.integer = wide_of(
			histogram_percentile(&stats->histogram, stats->count, aggregate->percent),
			false);
		break;
	}
	return amount;
}

int amounts_compare(const struct amount *a, const struct amount *b)
{
	if (a->kind < AMOUNT_INTEGER || b->kind < AMOUNT_INTEGER)
		return (b->kind < AMOUNT_INTEGER) - (a->kind < AMOUNT_INTEGER);
	if (a->kind == AMOUNT_INTEGER)
		return wide_compare(a->number.integer, b->number.integer);

	double left = a->number.real, right = b->number.real;

	return isunordered(left, right) ? !!isnan(right) - !!isnan(left)
					: (left > right) - (left < right);
}
