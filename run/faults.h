/*
 * Did a fetch fail to read memory? The kernel gives no sign. If the last read of a fetch fails, a
 * number is 0; if an earlier one does, it keeps the bytes of an older record, perhaps another
 * process's. So a run also records each pointer on the way, and the checks of kernel/readcheck.h.
 */
#ifndef RUN_FAULTS_H
#define RUN_FAULTS_H

#include "kernel/readcheck.h"
#include "run/values.h"
#include "support/hashtable.h"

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
};

/* For the values that are used. Without `may_check`, a 0 from memory stays unknown. */
void faults_plan(struct faults *faults, const struct plan *plan, const struct values *values,
		 bool may_check);
void faults_free(struct faults *faults);

/* How many words of memory those fields read at each hit of that site. */
unsigned faults_words_read(const struct faults *faults, size_t site);

/* Memory that one fetch has read in one hit. */
struct memory_read {
	bool is_settled; /* or else `state` depends on the bytes and the checks */
	enum readability state;
	bool has_address;
	uint64_t address;
	struct checked_range range;
};

struct memory_read faults_find(const struct sample *sample, uint16_t value, enum value_part part);

/*
 * Judges the first `size` bytes of a read. `copy` is what the kernel recorded, and may be longer.
 * Unless all are readable, sets `size` to how many are.
 */
enum readability faults_readability(const struct memory_read *read, struct span copy, size_t *size);

/* Whether a string may have failed for lack of room alone. */
bool faults_crowd_strings(const struct sample *sample);

#endif
