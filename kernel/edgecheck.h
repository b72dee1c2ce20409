/*
 * Tells memory that cannot be read from memory that holds 0. The kernel records both as 0, and only
 * a string shows the difference. But a uprobe that takes long text for one makes the kernel warn.
 *
 * So a hit records the EDGES of each range that it reads: its first byte and its last. One that is
 * not 0 proves its page readable. An auxiliary uprobe reads them too. For a 0 that leaves its page
 * in doubt, a hist trigger raises a synthetic event, and an event probe on that takes the byte for
 * a string. Its record comes before the hit's own.
 *
 * An event probe takes no page fault, so it also fails on a page that is being migrated. There are
 * thus two ROUNDS, each after a read that brings the page in, and a fault must show in both.
 */
#ifndef KERNEL_EDGECHECK_H
#define KERNEL_EDGECHECK_H

#include "kernel/fetch.h"
#include "kernel/readcheck.h"
#include "kernel/ringbuf_page.h"

/* The starts of the events' names, in the run's group. */
#define EDGECHECK_UPROBE "run_edges"
#define EDGECHECK_EPROBE "run_check"

/* The synthetic event's name, from the run's. */
#define EDGECHECK_SYNTHETIC "%s_check"

enum edge { EDGE_FIRST, EDGE_LAST, EDGE_COUNT };
enum { EDGECHECK_ROUNDS = 2 };

/* The buffer of kernel/eprobe.h is checked once for all rounds, under these numbers. */
enum { EDGECHECK_BUFFER_SITE = INT32_MAX, EDGECHECK_BUFFER_PAIR = 31 };

/* The check needs Linux 6.1 and hist triggers. A dry run takes the latter for granted. */
bool edgecheck_is_supported(bool is_dry);

/* The offsets of a range's first and last byte from its pointer. */
struct edges {
	int32_t offsets[EDGE_COUNT];
};

/* Adds the two bytes. If the kernel could not take them, returns false and adds nothing. */
bool edgecheck_add_pair(struct fetch_list *list, const struct fetch *pointer, struct edges edges);

/* Adds a pair that reads nothing, to keep the fields of an event's sites alike. */
void edgecheck_add_filler(struct fetch_list *list);

/* The fields of the auxiliary uprobe for one round. The caller frees the items. */
struct fetch_list edgecheck_fields(uint32_t site, unsigned pair, unsigned round,
				   const struct fetch *pointer, struct edges edges);

/* For the auxiliary uprobe with that name, and for the caller to free; NULL if it needs none. */
char *edgecheck_trigger(const char *run, const char *uprobe, struct edges edges, enum edge edge);

/* The lines for dynamic_events. `name` is the event probe's. The caller frees each. */
char *edgecheck_synthetic_line(const char *run);
char *edgecheck_line(const char *run, const char *name);
char *edgecheck_buffer_line(const char *run, const char *name, enum edge edge);

/* Keeps the buffer's text out of the records. */
#define EDGECHECK_BUFFER_FILTER "byte==0"

enum { EDGECHECK_RESULT_FIELDS = 6 };

struct edgecheck_result {
	uint32_t site;
	unsigned check;  /* EDGE_COUNT times the pair, plus the edge */
	unsigned rounds; /* a bit for each */
	uint64_t address;
	enum readability state;
};

/* Reads a record of an event probe. */
struct edgecheck_result edgecheck_read(const struct record *record,
				       const struct event_format *format);

#endif
