/* How many numbers fell into which bucket. Only the buckets that have any take memory. */
#ifndef SINKS_HISTOGRAM_H
#define SINKS_HISTOGRAM_H

#include <stddef.h>
#include <stdint.h>

struct bucket {
	uint64_t count, sum;
	int32_t index;
};

/* Empty when zeroed. It takes one kind of bucket. The owner frees `buckets`, which are in order. */
struct histogram {
	struct bucket *buckets;
	size_t count;
};

/* A bucket for each power of two, of either sign, and one from 0 to 1. Leaves out a NaN. */
void histogram_add_log2(struct histogram *histogram, long double amount);

/* The least number in the log2 bucket with that index. */
long double histogram_log2_bound(int32_t index);

/* 64 buckets for each power of two, so each is less than 1.6% wide. */
void histogram_add_log_linear(struct histogram *histogram, uint64_t number);

void histogram_merge(struct histogram *histogram, const struct histogram *more);

/* By nearest rank, among the `total` that were added: the mean of that number's bucket. */
uint64_t histogram_percentile(const struct histogram *histogram, uint64_t total, unsigned percent);

#endif
