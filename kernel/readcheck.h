/*
 * Tells memory that cannot be read from memory that holds 0, where the kernel lacks what
 * kernel/edgecheck.h needs.
 *
 * A CHECK loads a word as the pointer to a string. The kernel leaves a string's field in one state
 * if loading its pointer fails, and in another if only reading its text does. Which is which
 * depends on the release, and from 6.1.196 on they are alike; so each record has a REFERENCE of
 * either kind. The checks end with $comm, since a field's state shows only beside the next
 * string's.
 *
 * Taking the value itself for a string would tell the same. But that copies up to a page, which
 * loses the record, and makes the kernel warn or overrun its buffer. A check's word straddles the
 * edge of the value, so it is no pointer that the process has, and all but never leads to text.
 */
#ifndef KERNEL_READCHECK_H
#define KERNEL_READCHECK_H

#include "kernel/fetch.h"
#include "support/span.h"

enum { READCHECK_PAGE = 4096 }; /* no machine has smaller pages */

/* A pair of checks serves a range of at most so many bytes. */
enum { READCHECK_MAX_RANGE = READCHECK_PAGE / 2 };

/* The fields: two references, a pair of checks for each range, and the end. */
enum { READCHECK_OTHER_FIELDS = 3 };

void readcheck_add_references(struct fetch_list *list);
void readcheck_add_end(struct fetch_list *list);

/*
 * Adds the pair of checks for the bytes `first` to `last` from where `pointer` leads. If the kernel
 * could not take them, returns false and leaves the list as it was.
 */
bool readcheck_add_pair(struct fetch_list *list, const struct fetch *pointer, int64_t first,
			int64_t last);

/* Adds a pair that checks nothing, to keep the fields of an event's sites alike. */
void readcheck_add_filler(struct fetch_list *list);

enum readability { MEMORY_UNREADABLE, MEMORY_UNKNOWN, MEMORY_READABLE };

/* A pair of checks in a record. */
struct checked_range {
	struct span fields; /* from the references to the end; no bytes if the range has no pair */
	unsigned pair;
	uint64_t first, last; /* addresses */
};

/* Whether the page that holds `address` could be read. The address lies in the range. */
enum readability readcheck_page(const struct checked_range *range, uint64_t address);

/* Whether a check's word did point to a long text, which took the room of the later strings. */
bool readcheck_has_overrun(struct span fields);

#endif
