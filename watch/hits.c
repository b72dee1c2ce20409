#include "watch/hits.h"

#include <stdlib.h>

enum { SECONDS_WIDTH = 11, COMM_WIDTH = 15, TID_WIDTH = 7, CALLS_WIDTH = 10, TIME_WIDTH = 15 };

struct hit {
	const struct record *record;
	const struct source *source;
	struct tally *tally;
	const struct call *call; /* that a return was paired with, or NULL */
};

static const struct source *source_of(const struct hits *hits, const struct record *record)
{
	unsigned id = record_event(record);

	for (size_t i = 0; i < hits->source_count; i++)
		if (hits->sources[i].format.id == id)
			return &hits->sources[i];
	return NULL;
}

void hits_print_header(const struct hits *hits)
{
	const struct columns *out = &hits->out;

	if (!out->is_aligned)
		return;
	if (hits->prints)
		fprintf(out->stream, "    SECONDS  COMM                 TID  PROBE   %-*s  ARGS\n",
			(int)hits->name_width, "FUNCTION");
	else
		fprintf(out->stream, "     CALLS  %sFUNCTION\n",
			hits->pairs ? "       TOTAL_US          MEAN_US           MAX_US  " : "");
}

static void print_hit(const struct hits *hits, const struct hit *hit)
{
	const struct event_format *format = &hit->source->format;
	const struct record *record = hit->record;
	const struct columns *out = &hits->out;
	const char *separator = "";

	if (!hits->prints)
		return;
	columns_number(out, (record->time - hits->start_time) / 1000, 6, SECONDS_WIDTH);
	columns_text(out, record_string(record, &format->fields[FIELD_COMM], 0), COMM_WIDTH);
	columns_number(out, record_thread(record), 0, TID_WIDTH);
	if (hit->source->kind == SOURCE_ENTRY)
		columns_put(out, out->is_aligned ? "entry   " : "entry\t");
	else
		columns_put(out, out->is_aligned ? "return  " : "return\t");
	columns_name(out, hit->tally->name, hits->name_width);
	for (unsigned i = OWN_FIELDS; i < format->field_count; i++) {
		columns_put(out, separator);
		columns_put_field(out, record, &format->fields[i]);
		separator = " ";
	}
	if (hits->pairs && hit->source->kind == SOURCE_RETURN) {
		columns_put(out, separator);
		columns_put(out, hit->call ? "us=" : "us=?");
		if (hit->call)
			columns_put_number(out, record->time - hit->call->entry.time, 3);
	}
	columns_put(out, "\n");
}

static uint64_t own_number(const struct hit *hit, unsigned field)
{
	return record_number(hit->record, &hit->source->format.fields[field], 0);
}

/* With the filter on the return, nobody knows until then whether the call is wanted. */
static void take_entry(struct hits *hits, const struct hit *hit)
{
	bool must_wait = hits->filter_place == FILTER_ON_RETURN;
	struct call call = {
		.entry = *hit->record,
		.stack = own_number(hit, FIELD_STACK),
		.point = (uint32_t)(hit->tally - hits->tallies),
		.source = (uint16_t)(hit->source - hits->sources),
		.is_rejected = hit->source->kind == SOURCE_REJECTED,
	};

	if (!must_wait || !hits->prints)
		call.entry.bytes = (struct span){ 0 };
	/* Amid lost records, this call's return and the next call's entry may both be missing. */
	if (call.entry.time >= hits->loss_end)
		calls_enter(&hits->calls, record_thread(hit->record), &call);
	if (!must_wait && !call.is_rejected) {
		hit->tally->calls++;
		print_hit(hits, hit);
	}
}

static void take_return(struct hits *hits, struct hit *hit)
{
	struct tally *tally = hit->tally;
	const struct call *call =
		calls_leave(&hits->calls, record_thread(hit->record),
			    (uint32_t)(tally - hits->tallies), own_number(hit, FIELD_STACK));

	if (hits->filter_place == FILTER_ON_ENTRY && (!call || call->is_rejected))
		return;
	tally->calls += hits->filter_place == FILTER_ON_RETURN;
	if (call) {
		uint64_t time = hit->record->time - call->entry.time;

		tally->timed_calls++;
		tally->total_time += time;
		if (time > tally->longest_time)
			tally->longest_time = time;
		if (call->entry.bytes.bytes)
			print_hit(hits, &(struct hit){ &call->entry, &hits->sources[call->source],
						       tally, NULL });
	}
	hit->call = call;
	print_hit(hits, hit);
}

static void take_probe(struct hits *hits, struct hit *hit)
{
	uint64_t time = hit->record->time, point;

	if (hit->source->kind >= SOURCE_ENTRY_WITNESS) {
		hits->missing_twins += time > hits->witness_from && time < hits->witness_until;
		return;
	}
	if (hit->source->has_witness)
		hits->missing_twins--;
	point = own_number(hit, FIELD_POINT);
	if (point >= hits->tally_count)
		return;
	hit->tally = &hits->tallies[point];
	if (!hits->pairs) {
		hit->tally->calls++;
		print_hit(hits, hit);
	} else if (hit->source->kind == SOURCE_RETURN) {
		take_return(hits, hit);
	} else {
		take_entry(hits, hit);
	}
}

void hits_take(struct hits *hits, const struct record *record, uint64_t loss_end)
{
	struct hit hit = { .record = record, .source = source_of(hits, record) };

	if (loss_end > hits->loss_end) {
		hits->loss_end = loss_end;
		hits->awaits_exec = false; /* it may be among the lost */
		calls_forget_all(&hits->calls);
	}
	if (!hit.source || record_thread(record) == hits->own_thread)
		return;
	if (hit.source->kind < SOURCE_EXEC) {
		if (!hits->awaits_exec)
			take_probe(hits, &hit);
		return;
	}
	calls_forget_thread(&hits->calls, record_thread(record));
	if (hit.source->kind == SOURCE_EXEC) {
		/* A thread takes over its leader's ID, and the last field is its old one. */
		unsigned last = hit.source->format.field_count - 1;

		calls_forget_thread(&hits->calls, (uint32_t)own_number(&hit, last));
		hits->awaits_exec = false;
	}
}

static int compare_tallies(const void *left, const void *right)
{
	const struct tally *a = left, *b = right;

	if (a->calls != b->calls)
		return a->calls > b->calls ? -1 : 1;
	return strcmp((const char *)a->name.bytes, (const char *)b->name.bytes);
}

void hits_sort_tallies(struct hits *hits)
{
	qsort(hits->tallies, hits->tally_count, sizeof(*hits->tallies), compare_tallies);
}

void hits_print_tally(const struct hits *hits, const struct tally *tally)
{
	const struct columns *out = &hits->out;

	columns_number(out, tally->calls, 0, CALLS_WIDTH);
	if (tally->timed_calls) {
		columns_number(out, tally->total_time, 3, TIME_WIDTH);
		columns_number(out, tally->total_time / tally->timed_calls, 3, TIME_WIDTH);
		columns_number(out, tally->longest_time, 3, TIME_WIDTH);
	} else if (hits->pairs) {
		for (int column = 0; column < 3; column++)
			columns_put(out, out->is_aligned ? "              -  " : "-\t");
	}
	columns_last_name(out, tally->name);
}
