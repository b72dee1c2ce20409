#include "kernel/edgecheck.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "kernel/kernel_version.h"
#include "kernel/line.h"

/* An event probe's fields. They end on a multiple of 8 bytes, so state_of() meets no padding. */
enum { SITE, ADDRESS, TEXT, CHECK, ROUNDS, BYTE };

_Static_assert(BYTE + 1 == EDGECHECK_RESULT_FIELDS, "the fields of an event probe");

static const char *const edge_names[EDGE_COUNT] = { "first", "last" };

static bool lacks_hist_triggers(void)
{
	struct tracefs tracefs;
	bool is_open = !tracefs_open(&tracefs, false) && tracefs.is_kernels;
	bool lacks =
		is_open && faccessat(tracefs.directory, "events/sched/sched_switch/hist", F_OK, 0);

	tracefs_close(&tracefs);
	return lacks;
}

bool edgecheck_is_supported(bool is_dry)
{
	return !kernel_is_before("6.1") && (is_dry || !lacks_hist_triggers());
}

/* With a NULL `name`, the field is named later, with the rest of its event. */
static struct fetch *add(struct fetch_list *list, const char *name, const struct fetch *fetch,
			 const char *type)
{
	struct fetch *added = fetch_list_add(list, fetch);

	added->type = (struct fetch_type){ .name = strview_of(type) };
	added->is_named = name;
	snprintf(added->name, sizeof(added->name), "%s", name ? name : "");
	return added;
}

static void add_number(struct fetch_list *list, const char *name, uint64_t number, const char *type)
{
	add(list, name, &(struct fetch){ .base = FETCH_IMMEDIATE, .number = number }, type);
}

struct fetch_list edgecheck_fields(uint32_t site, unsigned pair, unsigned round,
				   const struct fetch *pointer, struct edges edges)
{
	struct fetch_list list = { 0 };

	add_number(&list, "site", site, "u32");
	add_number(&list, "first_check", EDGE_COUNT * pair + EDGE_FIRST, "u8");
	add_number(&list, "last_check", EDGE_COUNT * pair + EDGE_LAST, "u8");
	add_number(&list, "rounds", 1U << round, "u8");
	add(&list, "pointer", pointer, sizeof(long) == 8 ? "x64" : "x32");
	add(&list, "in_page", pointer, sizeof(long) == 8 ? "b12@0/64" : "b12@0/32");
	for (enum edge edge = 0; edge < EDGE_COUNT; edge++)
		fetch_dereference(add(&list, edge_names[edge], pointer, "u8"), edges.offsets[edge]);
	return list;
}

bool edgecheck_add_pair(struct fetch_list *list, const struct fetch *pointer, struct edges edges)
{
	struct fetch_list fields = edgecheck_fields(0, 0, 0, pointer, edges);
	bool fits = true;

	for (size_t i = 0; i < fields.count; i++)
		fits &= line_body_length(&fields.items[i]) <= TRACEFS_MAX_ARGUMENT_BODY;
	free(fields.items);
	for (enum edge edge = 0; fits && edge < EDGE_COUNT; edge++)
		fetch_dereference(add(list, NULL, pointer, "u8"), edges.offsets[edge]);
	return fits;
}

void edgecheck_add_filler(struct fetch_list *list)
{
	for (enum edge edge = 0; edge < EDGE_COUNT; edge++)
		add_number(list, NULL, 0, "u8");
}

/* Either edge speaks for both, unless the pointer's place in its page puts them in two. */
static char *doubt_of(struct edges edges, enum edge edge)
{
	unsigned least = -(uint32_t)edges.offsets[EDGE_LAST] % READCHECK_PAGE;
	unsigned most = ~(uint32_t)edges.offsets[EDGE_FIRST] % READCHECK_PAGE;
	AUTOFREE char *apart =
		xasprintf("(in_page>=%u%sin_page<=%u)", least, least <= most ? "&&" : "||", most);

	if (edges.offsets[EDGE_FIRST] == edges.offsets[EDGE_LAST])
		return edge == EDGE_FIRST ? xstrdup("first==0") : NULL;
	return edge == EDGE_FIRST ? xasprintf("first==0&&(last==0||%s)", apart)
				  : xasprintf("last==0&&%s", apart);
}

/* A CPU keeps its thread throughout a trigger, so it can be the key of the variable. */
char *edgecheck_trigger(const char *run, const char *uprobe, struct edges edges, enum edge edge)
{
	AUTOFREE char *doubt = doubt_of(edges, edge);
	const char *name = edge_names[edge];

	return doubt ? xasprintf("hist:keys=common_cpu:%s_at=pointer%+" PRId32
				 ":onmatch(%s.%s).trace(" EDGECHECK_SYNTHETIC
				 ",site,%s_check,rounds,$%s_at) if %s",
				 name, edges.offsets[edge], run, uprobe, run, name, name, doubt)
		     : NULL;
}

char *edgecheck_synthetic_line(const char *run)
{
	return xasprintf("s:" EDGECHECK_SYNTHETIC " u32 site; u8 check; u8 rounds; u%zu at", run,
			 8 * sizeof(long));
}

/* Without the u, an event probe would read the kernel's memory. */
char *edgecheck_line(const char *run, const char *name)
{
	return xasprintf("e:%s/%s synthetic/" EDGECHECK_SYNTHETIC " site=$site:u64 at=$at:x64"
			 " text=+u0($at):ustring check=$check:u16 rounds=$rounds:u8 byte=\\0:u8",
			 run, name, run);
}

char *edgecheck_buffer_line(const char *run, const char *name, enum edge edge)
{
	int offset = edge == EDGE_FIRST ? 0 : FETCH_MAX_COPY - 1;

	return xasprintf("e:%s/%s synthetic/%s site=\\%d:u64 at=$at:x64 text=+u%d($at):ustring"
			 " check=\\%u:u16 rounds=\\%d:u8 byte=+u%d($at):u8",
			 run, name, run, EDGECHECK_BUFFER_SITE, offset,
			 EDGE_COUNT * EDGECHECK_BUFFER_PAIR + edge, (1 << EDGECHECK_ROUNDS) - 1,
			 offset);
}

/*
 * Most kernels give an empty string the length 0, as they do one that has failed. But they make
 * room for its NUL, so the record passes its fields by more than any padding. A longer string is
 * new text, or the "(fault)" of some releases before 6.5.
 */
static enum readability state_of(const struct record *record, const struct event_format *format)
{
	size_t fields_end = format->fields[BYTE].offset + 1U, padded = (fields_end + 7) / 8 * 8;
	uint64_t length = record_number(record, &format->fields[TEXT], 0) >> 16;

	if (record_number(record, &format->fields[BYTE], 0))
		return MEMORY_READABLE;
	if (record->bytes.size == fields_end)
		return MEMORY_UNREADABLE;
	return record->bytes.size > padded && length <= 1 ? MEMORY_READABLE : MEMORY_UNKNOWN;
}

struct edgecheck_result edgecheck_read(const struct record *record,
				       const struct event_format *format)
{
	return (struct edgecheck_result){
		.site = (uint32_t)record_number(record, &format->fields[SITE], 0),
		.check = (uint8_t)record_number(record, &format->fields[CHECK], 0),
		.rounds = (uint8_t)record_number(record, &format->fields[ROUNDS], 0),
		.address = record_number(record, &format->fields[ADDRESS], 0),
		.state = state_of(record, format),
	};
}
