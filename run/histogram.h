/* How many numbers fell into which bucket. Only buckets that have any take memory. */
#ifndef RUN_HISTOGRAM_H
#define RUN_HISTOGRAM_H

#include "run/columns.h"

struct bucket {
	uint64_t count, sum;
	int32_t index;
};

/* Starts zeroed, and takes one kind of bucket. The owner frees `buckets`, which are in order. */
struct histogram {
	struct bucket *buckets;
	size_t count;
};

/* A bucket for each power of two, of either sign, and one from 0 to 1. Leaves out a NaN. */
void histogram_add_log2(struct histogram *histogram, long double amount);

/* The column of the least number in the bucket with that index. */
void histogram_print_bound(struct columns *out, const char *name, int32_t index, int width);

/* 64 buckets for each power of two, so each is less than 1.6% wide. */
void histogram_add_log_linear(struct histogram *histogram, uint64_t number);

/* Nearest-rank, among the `total` that were added: the mean of that one's bucket. */
uint64_t histogram_percentile(const struct histogram *histogram, uint64_t total, unsigned percent);

#endif
