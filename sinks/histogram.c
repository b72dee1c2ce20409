#include "sinks/histogram.h"

#include <math.h>
#include <string.h>

#include "support/memory.h"
#include "support/search.h"

enum { FINE_BITS = 6, WORD_BITS = 64, LEAST_INDEX = -WORD_BITS - 1 };

static uint64_t rank_of(const void *buckets, size_t position)
{
	return (uint64_t)((int64_t)((const struct bucket *)buckets)[position].index - LEAST_INDEX);
}

static void add(struct histogram *histogram, int32_t index, uint64_t count, uint64_t sum)
{
	size_t position = search_first(histogram->buckets, histogram->count,
				       (uint64_t)((int64_t)index - LEAST_INDEX), rank_of);

	if (position == histogram->count || histogram->buckets[position].index != index) {
		histogram->buckets =
			grow(histogram->buckets, histogram->count, sizeof(struct bucket));
		memmove(&histogram->buckets[position + 1], &histogram->buckets[position],
			(histogram->count++ - position) * sizeof(struct bucket));
		histogram->buckets[position] = (struct bucket){ .index = index };
	}
	histogram->buckets[position].count += count;
	histogram->buckets[position].sum += sum;
}

void histogram_merge(struct histogram *histogram, const struct histogram *more)
{
	for (size_t i = 0; i < more->count; i++)
		add(histogram, more->buckets[i].index, more->buckets[i].count,
		    more->buckets[i].sum);
}

static int32_t bit_length(uint64_t number)
{
	return number ? WORD_BITS - __builtin_clzll(number) : 0;
}

void histogram_add_log2(struct histogram *histogram, long double amount)
{
	long double size = amount < 0 ? -amount : amount;

	if (isnan(amount))
		return;

	uint64_t whole = size < (long double)UINT64_MAX ? (uint64_t)size : UINT64_MAX;

	/* A negative power of two is its bucket's least number too. */
	add(histogram,
	    amount < 0 ? -1 - bit_length(whole - ((long double)whole == size)) : bit_length(whole),
	    1, 0);
}

long double histogram_log2_bound(int32_t index)
{
	long double size = index ? 1 : 0;

	for (int32_t power = index < 0 ? -1 - index : index - 1; power > 0; power--)
		size *= 2;
	return index < 0 ? -size : size;
}

void histogram_add_log_linear(struct histogram *histogram, uint64_t number)
{
	int32_t shift = bit_length(number >> (FINE_BITS + 1));

	add(histogram, (shift << FINE_BITS) + (int32_t)(number >> shift), 1, number);
}

uint64_t histogram_percentile(const struct histogram *histogram, uint64_t total, unsigned percent)
{
	const struct bucket *bucket = histogram->buckets;

	for (uint64_t rank = (total * percent + 99) / 100; rank > bucket->count; bucket++)
		rank -= bucket->count;
	return bucket->sum / bucket->count;
}
