#include "watch/hits.h"

#include <sched.h>
#include <stdlib.h>

enum { SECONDS_WIDTH = 11, COMM_WIDTH = 15, TID_WIDTH = 7, CALLS_WIDTH = 10, TIME_WIDTH = 15 };

struct hit {
	const struct record *record;
	const struct source *source;
	const struct site *site;
	struct moment at;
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

/* The columns before ARGS. */
static void print_start(const struct hits *hits, uint64_t time, struct span comm, uint32_t thread,
			bool is_entry, uint32_t point)
{
	const struct columns *out = &hits->out;

	columns_number(out, (time - hits->start_time) / 1000, 6, SECONDS_WIDTH);
	columns_text(out, comm, COMM_WIDTH);
	columns_number(out, thread, 0, TID_WIDTH);
	if (is_entry)
		columns_put(out, out->is_aligned ? "entry   " : "entry\t");
	else
		columns_put(out, out->is_aligned ? "return  " : "return\t");
	columns_name(out, hits->tallies[point].name, hits->name_width);
}

static struct span comm_of(const struct record *record, const struct source *source)
{
	return record_string(record, &source->format.fields[FIELD_COMM], 0);
}

/* `entry` is the record that a return was paired with, or NULL. */
static void print_record(const struct hits *hits, const struct record *record,
			 const struct source *source, uint32_t point, const struct record *entry)
{
	const struct event_format *format = &source->format;
	const struct columns *out = &hits->out;
	const char *separator = "";

	if (!hits->prints)
		return;
	print_start(hits, record->time, comm_of(record, source), record_thread(record),
		    source->kind == SOURCE_ENTRY, point);
	for (unsigned i = OWN_FIELDS; i < format->field_count; i++) {
		columns_put(out, separator);
		columns_put_field(out, record, &format->fields[i]);
		separator = " ";
	}
	if (hits->pairs && source->kind == SOURCE_RETURN) {
		columns_put(out, separator);
		columns_put(out, entry ? "us=" : "us=?");
		if (entry)
			columns_put_number(out, record->time - entry->time, 3);
	}
	columns_put(out, "\n");
}

static uint32_t point_of(const struct hits *hits, const struct site *site)
{
	return (uint32_t)(site->point - hits->plan->points.items);
}

static uint64_t own_number(const struct hit *hit, unsigned field)
{
	return record_number(hit->record, &hit->source->format.fields[field], 0);
}

/* With the filter on the return, nobody knows until then whether the call is wanted. */
static bool counts_returns(const struct hits *hits)
{
	return !hits->shows_entries || hits->filter_place == FILTER_ON_RETURN;
}

/* The present hit is a return of this point. `call` is NULL if its entry is not known. */
static void take_return(struct hits *hits, uint32_t point, const struct call_notes *call)
{
	const struct record *record = hits->hit->record;
	struct tally *tally = &hits->tallies[point];

	tally->calls += counts_returns(hits);
	if (call && hits->pairs) {
		uint64_t time = record->time - call->entry.time;

		tally->timed_calls++;
		tally->total_time += time;
		if (time > tally->longest_time)
			tally->longest_time = time;
		if (call->entry.bytes.bytes)
			print_record(hits, &call->entry, &hits->sources[call->source], point, NULL);
	}
	print_record(hits, record, hits->hit->source, point, call ? &call->entry : NULL);
}

static void take_unseen_return(struct hits *hits, const struct call_notes *call)
{
	size_t length = strnlen((const char *)call->comm, COMM_SIZE);

	hits->tallies[call->point].calls += counts_returns(hits);
	if (!hits->prints)
		return;
	print_start(hits, hits->time, (struct span){ .bytes = call->comm, .size = length },
		    call->thread, false, call->point);
	columns_put(&hits->out, hits->unseen_values);
	columns_put(&hits->out, hits->pairs ? " us=?\n" : "\n");
}

static void take_end(const struct call_notes *call, enum ending ending, void *context)
{
	struct hits *hits = context;

	if (call->is_unwanted || !hits->shows_returns)
		return;
	if (ending == ENDING_RETURN)
		take_return(hits, call->point, call->is_inherited ? NULL : call);
	else if (ending == ENDING_UNSEEN && !call->is_inherited &&
		 hits->filter_place != FILTER_ON_RETURN)
		take_unseen_return(hits, call);
}

void hits_prepare(struct hits *hits, const struct plan *plan)
{
	const struct arch *arch = plan->points.items->target->arch;

	hits->plan = plan;
	hits->pairs = hits->shows_entries && hits->shows_returns;
	hits->follows = hits->shows_returns;
	for (size_t i = 0; i < plan->points.count; i++)
		hits->follows |= plan->points.items[i].loops;
	hits->calls = (struct calls){ .on_end = take_end,
				      .context = hits,
				      .least_popped = arch->least_popped,
				      .most_popped = arch->most_popped };
}

void hits_free(struct hits *hits)
{
	calls_free(&hits->calls);
	free(hits->unseen_values);
	free(hits->readers.slots);
	for (size_t i = 0; i < hits->program_count; i++)
		free(hits->programs[i]);
}

/* Where no exit can be seen, nothing later would tell that the call is over. */
static void end_if_blind(struct hits *hits, const struct hit *hit)
{
	const struct body *body = hit->site->body;
	bool is_blind = body->unseen && hits->shows_returns;

	for (size_t i = 0; is_blind && i < body->part_count; i++)
		is_blind = !body->parts[i]->exit_count;
	if (is_blind)
		calls_leave(&hits->calls, hit->at, body, ENDING_UNSEEN);
}

static void begin_call(struct hits *hits, const struct hit *hit)
{
	const struct site *site = hit->site;
	struct call_notes call = {
		.entry = *hit->record,
		.point = point_of(hits, site),
		.thread = hit->at.thread,
		.source = (uint16_t)(hit->source - hits->sources),
		.is_unwanted = hit->source->kind == SOURCE_REJECTED,
	};
	struct span comm = hits->prints ? comm_of(hit->record, hit->source) : (struct span){ 0 };

	for (size_t i = 0; i < comm.size && i < COMM_SIZE; i++)
		call.comm[i] = comm.bytes[i];
	if (!hits->pairs || hits->filter_place != FILTER_ON_RETURN || !hits->prints)
		call.entry.bytes = (struct span){ 0 };
	if (site->point->has_return_probe) {
		calls_enter_probed(&hits->calls, hit->at, &call);
		call.is_unwanted = true;
	}
	if (site->body &&
	    (site->point->loops || (hits->shows_returns && !site->point->has_return_probe))) {
		calls_enter(&hits->calls, hit->at, site->body, &call);
		end_if_blind(hits, hit);
	}
}

static void take_entry(struct hits *hits, const struct hit *hit)
{
	uint32_t point = point_of(hits, hit->site);

	if (hits->follows && hit->site->body &&
	    !calls_arrive(&hits->calls, hit->at, hit->site->body))
		return;
	if (!counts_returns(hits) && hit->source->kind != SOURCE_REJECTED) {
		hits->tallies[point].calls++;
		print_record(hits, hit->record, hit->source, point, NULL);
	}
	/* Amid lost records, this call's return and the next call's entry may both be missing. */
	if (hits->follows && hit->record->time >= hits->loss_end)
		begin_call(hits, hit);
}

static void take_leave(struct hits *hits, const struct hit *hit)
{
	const struct site *site = hit->site;
	uint32_t point = point_of(hits, site);
	bool is_paired = site->is_return
				 ? calls_leave_probed(&hits->calls, hit->at, point)
				 : calls_leave(&hits->calls, hit->at, site->body, ENDING_RETURN);
	/* An exit also sees calls that began before the run, and those of whatever shares it. */
	bool is_points = site->is_return ? !site->point->loops : site->is_own && hits->loss_end;

	if (!is_paired && is_points && hits->filter_place != FILTER_ON_ENTRY)
		take_return(hits, point, NULL);
}

static void take_pass(struct hits *hits, const struct hit *hit)
{
	const struct site *site = hit->site;
	const struct exit *exit = site->exit;
	uint64_t test = own_number(hit, hits_own_field_count(hits));

	if (site->is_arrival) {
		calls_arrive(&hits->calls, hit->at, site->body);
		end_if_blind(hits, hit);
	}
	if (!exit || (exit->is_conditional &&
		      !site->point->target->arch->decoder->is_taken(exit->condition.test, test)))
		return;
	if (exit->kind == EXIT_LOST)
		calls_leave(&hits->calls, hit->at, site->body, ENDING_UNSEEN);
	else if (hit->record->time >= hits->loss_end)
		calls_jump(&hits->calls, hit->at, site->body, exit);
}

static void take_move(struct hits *hits, const struct hit *hit)
{
	unsigned first = hits_own_field_count(hits);

	calls_move(&hits->calls,
		   (struct moment){ hit->at.thread, own_number(hit, first + MOVE_FROM) },
		   own_number(hit, first + MOVE_TO), own_number(hit, first + MOVE_SIZE));
}

static void take_probe(struct hits *hits, struct hit *hit)
{
	static void (*const takers[ROLE_COUNT])(struct hits *,
						const struct hit *) = { take_entry, take_leave,
									take_pass, take_move };
	enum source_kind kind = hit->source->kind;
	uint64_t time = hit->record->time, site;

	if (kind >= SOURCE_ENTRY_WITNESS) {
		hits->missing_twins += time > hits->witness_from && time < hits->witness_until;
		return;
	}
	if (hit->source->has_witness)
		hits->missing_twins--;
	site = own_number(hit, FIELD_SITE);
	if (site >= hits->plan->site_count)
		return;
	hit->site = &hits->plan->sites[site];
	hit->at.stack = hits->follows ? own_number(hit, FIELD_STACK) : 0;
	takers[hit->site->role](hits, hit);
}

static void keep_program(struct hits *hits, const struct hit *hit)
{
	struct span path = record_string(hit->record, &hit->source->format.fields[1], 0);

	for (size_t i = 0; path.size && i < hits->program_count; i++)
		if (strlen(hits->programs[i]) == path.size &&
		    memcmp(hits->programs[i], path.bytes, path.size) == 0)
			return;
	if (path.size && hits->program_count < MAX_PROGRAMS)
		hits->programs[hits->program_count++] =
			format_text("%.*s", (int)path.size, (const char *)path.bytes);
}

static void take_thread_event(struct hits *hits, const struct hit *hit)
{
	if (hit->source->kind == SOURCE_CLONE) {
		calls_clone(&hits->calls, hit->at.thread, (uint32_t)own_number(hit, 0),
			    own_number(hit, 1) & CLONE_THREAD);
		return;
	}
	calls_end_thread(&hits->calls, hit->at.thread);
	if (hit->source->kind == SOURCE_EXEC) {
		/* A thread takes over its leader's ID. */
		calls_end_thread(&hits->calls, (uint32_t)own_number(hit, 0));
		if (hits->keeps_programs && !hits->awaits_exec)
			keep_program(hits, hit);
		hits->awaits_exec = false;
	}
}

void hits_take(struct hits *hits, const struct record *record, uint64_t loss_end)
{
	struct hit hit = { .record = record,
			   .source = source_of(hits, record),
			   .at.thread = record_thread(record) };

	if (loss_end > hits->loss_end) {
		hits->loss_end = loss_end;
		hits->awaits_exec = false; /* it may be among the lost */
		calls_end_all(&hits->calls, true);
	}
	if (!hit.source || hit.at.thread == hits->own_thread)
		return;
	hits->hit = &hit;
	hits->time = record->time;
	if (hit.source->kind >= SOURCE_EXEC)
		take_thread_event(hits, &hit);
	else if (hits->readers.count && number_table_get(&hits->readers, hit.at.thread, 0))
		hits->muted_reader = hits->muted_reader ? hits->muted_reader : hit.at.thread;
	else if (!hits->awaits_exec)
		take_probe(hits, &hit);
	hits->hit = NULL;
}

void hits_finish(struct hits *hits)
{
	calls_end_all(&hits->calls, false);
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
