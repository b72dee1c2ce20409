/*
 * Did a fetch fail to read memory? The kernel gives no sign. If the last read of a fetch fails, a
 * number is 0; if an earlier one does, it keeps the bytes of an older record, perhaps another
 * process's. So a run also records each pointer on the way, and a pair of checks for each range
 * that it reads: those of kernel/edgecheck.h, or else of kernel/readcheck.h.
 */
#ifndef RUN_FAULTS_H
#define RUN_FAULTS_H

#include "kernel/edgecheck.h"
#include "kernel/readcheck.h"
#include "run/values.h"
#include "support/hashtable.h"

enum { FAULTS_NO_PAIR = UINT8_MAX };

/* Bytes that lie close together behind one pointer. */
struct read_range {
	uint8_t pointer; /* its index */
	uint8_t pair;
	int64_t first, last;
};

/* For a range that has a pair. */
static inline struct edges faults_edges_of(const struct read_range *range)
{
	return (struct edges){ { (int32_t)range->first, (int32_t)range->last } };
}

/* The extra fields of one site. Its fetches share pointers, and neighbouring reads share checks. */
struct fault_fields {
	struct fetch_list pointers;
	struct fetch_list checks; /* in pairs */
	struct checked_read *reads;
	size_t read_count;
	struct read_range *ranges;
	size_t range_count;
	unsigned word_size; /* of the process */
};

/* Empty when zeroed. */
struct faults {
	const struct fault_fields **by_site; /* NULL for a site whose fetches cannot fail */
	struct number_table by_list;
	size_t site_count;
	bool checks_edges;
};

/* For the values that are used. */
void faults_plan(struct faults *faults, const struct plan *plan, const struct values *values);
void faults_free(struct faults *faults);

/* How many words of memory those fields read at each hit of that site. */
unsigned faults_words_read(const struct faults *faults, size_t site);

/* The address of the edge with that number in a hit's record; 0 if its site has no such check. */
uint64_t faults_edge_address(const struct sample *sample, unsigned number);

/* Memory that one fetch has read in one hit. */
struct memory_read {
	bool is_settled; /* or else `state` depends on the bytes and the checks */
	enum readability state;
	bool has_address;
	uint64_t address;
	struct checked_range range;
	unsigned readable_edges, unreadable_edges; /* a bit for each edge of that range */
};

/* Takes what the event probes have found for that pair. */
void faults_take_edges(struct memory_read *read, const struct sample *sample, unsigned pair);

struct memory_read faults_find(const struct sample *sample, uint16_t value, enum value_part part);

/*
 * Judges the first `size` bytes of a read. `copy` is what the kernel recorded, and may be longer.
 * Unless all are readable, sets `size` to how many are.
 */
enum readability faults_readability(const struct memory_read *read, struct span copy, size_t *size);

/* Whether a string may have failed for lack of room alone. */
bool faults_crowd_strings(const struct sample *sample);

#endif
