/*
 * --format trace: trace event JSON, in the array form. A call is a slice from B to E on the track
 * of its thread or goroutine. What may overlap others there is an async slice, from b to e.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "sinks/call_args.h"
#include "sinks/sinks.h"
#include "support/search.h"

/* Goroutines get numbers that no thread can have. */
enum { FIRST_GOROUTINE_TRACK = 10000000 };

/* Events that come out of order are sorted in batches of this size. */
enum { MAX_HELD_BYTES = 64 << 20 };

struct track {
	uint32_t pid, tid;
	uint64_t *open; /* the numbers of the calls that have a B and no E */
	size_t open_count;
};

struct held_event {
	uint64_t time;
	size_t offset, size;
};

struct timeline {
	struct sink sink;
	struct table *table;
	struct table events; /* their text, until it goes to the table */
	struct held_event *held;
	size_t held_count;
	bool holds_events; /* since calls come only when they have ended */

	struct call_args args;
	struct probe_share probe_share;
	struct number_table tracks;    /* by PID, and thread or goroutine */
	struct number_table processes; /* that have a name */
	struct number_table placed;    /* the track of each call that has a B and no E */
	uint32_t goroutine_count;
	uint64_t origin;
	bool has_event;
};

/* Events of one time keep their order. */
static int by_time(const void *left, const void *right)
{
	const struct held_event *a = left, *b = right;

	return a->time != b->time ? compare_numbers(a->time, b->time)
				  : compare_numbers(a->offset, b->offset);
}

static void release_events(struct timeline *timeline)
{
	struct table *table = timeline->table;

	if (timeline->held_count > 1)
		qsort(timeline->held, timeline->held_count, sizeof(*timeline->held), by_time);
	for (size_t i = 0; i < timeline->held_count; i++) {
		outbuf_put(&table->out, timeline->has_event ? ",\n" : "");
		timeline->has_event = true;
		outbuf_put_bytes(&table->out, (struct strview){ timeline->events.out.bytes +
									timeline->held[i].offset,
								timeline->held[i].size });
		table_drain_if_full(table);
	}
	timeline->held_count = timeline->events.out.length = 0;
}

static void begin_event(struct timeline *timeline, const char *phase, const struct track *track,
			uint64_t time)
{
	struct table *events = &timeline->events;

	time = time > timeline->origin ? time - timeline->origin : 0;
	*(struct held_event *)array_add(&timeline->held, &timeline->held_count,
					sizeof(struct held_event)) =
		(struct held_event){ time, .offset = events->out.length };
	table_string(events, COLUMN("ph", 0), phase);
	table_number(events, COLUMN("ts", 0), time, TIME_DECIMALS);
	table_number(events, COLUMN("pid", 0), track->pid, 0);
	table_number(events, COLUMN("tid", 0), track->tid, 0);
}

static void end_event(struct timeline *timeline)
{
	struct outbuf *out = &timeline->events.out;
	struct held_event *event = &timeline->held[timeline->held_count - 1];

	outbuf_put_char(out, '}');
	timeline->events.has_cell = false;
	event->size = out->length - event->offset;
	if (!timeline->holds_events || out->length >= MAX_HELD_BYTES)
		release_events(timeline);
}

static void put_name(struct timeline *timeline, const struct track *track, const char *what,
		     struct strview name, uint64_t time)
{
	struct table *events = &timeline->events;

	begin_event(timeline, "M", track, time);
	table_string(events, COLUMN("name", 0), what);
	outbuf_put(&events->out, ",\"args\":{\"name\":");
	table_put_name(events, name);
	outbuf_put_char(&events->out, '}');
	end_event(timeline);
}

/* Inside a PID namespace, an ID may be unknown. */
static struct track *track_of(struct timeline *timeline, const struct call *call)
{
	const struct task *task = &call->task;
	uint64_t key = call->nest.is_goroutine ? call->nest.stack_id : task->thread;
	struct track *track = number_table_get(&timeline->tracks, task->pid, key);

	if (track)
		return track;
	track = xcalloc(1, sizeof(*track));
	track->pid = task->pid;
	track->tid = call->nest.is_goroutine ? FIRST_GOROUTINE_TRACK + ++timeline->goroutine_count
		     : task->tid             ? task->tid
					     : task->thread;
	number_table_set(&timeline->tracks, task->pid, key, track);

	AUTOFREE char *goroutine = xasprintf("goroutine 0x%" PRIx64, key);

	if (!number_table_get(&timeline->processes, task->pid, 0) || task->tid == task->pid)
		put_name(timeline, track, "process_name", task_comm(task), call->start);
	number_table_set(&timeline->processes, task->pid, 0, track);
	put_name(timeline, track, "thread_name",
		 call->nest.is_goroutine ? strview_of(goroutine) : task_comm(task), call->start);
	return track;
}

static void put_call(struct timeline *timeline, const char *phase, const struct track *track,
		     const struct call *call, unsigned which)
{
	struct table *events = &timeline->events;

	begin_event(timeline, phase, track, which & ARGS_OF_END ? call->end : call->start);
	table_text(events, COLUMN("name", 0), *call->label, QUOTE_NONE);
	if (*phase == 'b' || *phase == 'e') {
		table_string(events, COLUMN("cat", 0), call->span ? "span" : "call");
		table_number(events, COLUMN("id", 0), call->number, 0);
	} else if (*phase == 'i') {
		table_string(events, COLUMN("s", 0), "t");
	}
	table_begin_cell(events, COLUMN("args", 0));
	call_args_put(&timeline->args, call, which | ARGS_ENDING);
	cells_put_cut(events, &timeline->args.cut);
	end_event(timeline);
}

static bool may_overlap(const struct timeline *timeline, const struct call *call)
{
	return call->span ? timeline->args.run->key.count
			  : call->nest.shares_stack || call->was_suspended;
}

static bool timeline_begin(struct sink *sink, const struct call *call)
{
	struct timeline *timeline = (struct timeline *)sink;

	if (!call->is_cut_mark && !call_shows_beginning(call))
		return true;

	struct track *track = track_of(timeline, call);

	put_call(timeline,
		 !call_shows_both_ends(call)   ? "i"
		 : may_overlap(timeline, call) ? "b"
					       : "B",
		 track, call, ARGS_OF_BEGINNING);
	if (!call_shows_both_ends(call))
		return true;
	number_table_set(&timeline->placed, call->number, may_overlap(timeline, call), track);
	if (!may_overlap(timeline, call))
		*(uint64_t *)array_add(&track->open, &track->open_count, sizeof(uint64_t)) =
			call->number;
	return true;
}

/* Gives the innermost slice of a track an E, though its call goes on or has no known end. */
static void break_off(struct timeline *timeline, struct track *track, uint64_t time)
{
	number_table_set(&timeline->placed, track->open[--track->open_count], false, NULL);
	begin_event(timeline, "E", track, time);
	outbuf_put(&timeline->events.out, ",\"args\":{\"" ARGS_ENDING_NAME "\":\"unseen\"}");
	end_event(timeline);
}

static bool timeline_end(struct sink *sink, const struct call *call, enum ending ending)
{
	struct timeline *timeline = (struct timeline *)sink;
	struct track *track = number_table_get(&timeline->placed, call->number, false);
	struct track *async = number_table_get(&timeline->placed, call->number, true);

	if (call->is_timed)
		probe_share_add(&timeline->probe_share, call->label, call->end - call->start,
				call_probe_time(call));
	if (track) {
		while (track->open[track->open_count - 1] != call->number)
			break_off(timeline, track, call->end);
		track->open_count--;
		put_call(timeline, "E", track, call, ARGS_OF_END | ARGS_TIMES);
	} else if (async) {
		put_call(timeline, "e", async, call, ARGS_OF_END | ARGS_TIMES);
	} else if (call_shows_both_ends(call) && call->is_timed) {
		/* Its coroutine was suspended, and its first slice broken off. */
		put_call(timeline, "b", track_of(timeline, call), call, ARGS_OF_BEGINNING);
		put_call(timeline, "e", track_of(timeline, call), call, ARGS_OF_END | ARGS_TIMES);
	} else if (!call_shows_both_ends(call) && ending != ENDING_ABANDONED) {
		put_call(timeline, "i", track_of(timeline, call), call, ARGS_OF_END);
	}
	number_table_set(&timeline->placed, call->number, async != NULL, NULL);
	return true;
}

static void timeline_take_news(struct sink *sink, const struct news *news)
{
	struct timeline *timeline = (struct timeline *)sink;
	struct table *events = &timeline->events;

	if (news->kind != NEWS_LOSS && news->kind != NEWS_LOST_COUNT)
		return;

	AUTOFREE char *name = news->count ? xasprintf("%" PRIu64 " events lost in all", news->count)
					  : xstrdup("events lost before this");

	begin_event(timeline, "i", &(struct track){ 0 }, news->time);
	table_string(events, COLUMN("name", 0), name);
	table_string(events, COLUMN("s", 0), "g");
	end_event(timeline);
}

static void timeline_start(struct sink *sink, uint64_t time)
{
	struct timeline *timeline = (struct timeline *)sink;

	timeline->origin = time;
	outbuf_put(&timeline->table->out, "[\n");
}

static void timeline_flush(struct sink *sink, uint64_t time, uint64_t elapsed)
{
	struct timeline *timeline = (struct timeline *)sink;

	(void)elapsed;
	for (size_t i = 0; i < timeline->tracks.capacity; i++)
		for (struct track *track = timeline->tracks.slots[i].item;
		     track && track->open_count;)
			break_off(timeline, track, time);
	release_events(timeline);
	outbuf_put(&timeline->table->out, "\n]\n");
}

static void timeline_warn(const struct sink *sink)
{
	probe_share_warn(&((const struct timeline *)sink)->probe_share);
}

static void timeline_free(struct sink *sink)
{
	struct timeline *timeline = (struct timeline *)sink;

	for (size_t i = 0; i < timeline->tracks.capacity; i++)
		if (timeline->tracks.slots[i].item)
			free(((struct track *)timeline->tracks.slots[i].item)->open);
	number_table_free_items(&timeline->tracks);
	free(timeline->processes.slots);
	free(timeline->placed.slots);
	free(timeline->held);
	free(timeline->events.out.bytes);
	call_args_free(&timeline->args);
	probe_share_free(&timeline->probe_share);
}

struct sink *timeline_sink(const struct run_plan *run, struct table *table, bool gets_late_calls)
{
	const struct query *query = run->query;
	struct timeline *timeline = xcalloc(1, sizeof(*timeline));

	timeline->table = table;
	timeline->events.format = &table_json;
	timeline->holds_events = gets_late_calls;
	call_args_init(&timeline->args, run, &timeline->events);
	timeline->sink = (struct sink){ .begin = timeline_begin,
					.end = timeline_end,
					.start = timeline_start,
					.take_news = timeline_take_news,
					.flush = timeline_flush,
					.warn = timeline_warn,
					.free = timeline_free,
					.needs = timeline->args.needs | NEEDS_PID | NEEDS_PARENT };
	if (query_times_calls(query))
		timeline->sink.needs |= NEEDS_TREES | probe_share_needs(query) |
					(query->has_spans ? 0 : NEEDS_UNWINDS);
	return &timeline->sink;
}
