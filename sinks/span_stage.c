/*
 * --until and --leaks. A call of a main probe is a hit that begins a span, and one of --until ends
 * it. The next sink gets each span as a call, which is made anew for its beginning and for its end.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "plan/leaks.h"
#include "run/packed.h"
#include "sinks/sinks.h"
#include "sinks/span_stacks.h"
#include "support/report.h"

/* For the notes at the run's end. */
struct span_counts {
	uint64_t ended, stray_ends, replaced;
	uint64_t keyless_hits, unseen_hits, past_limit;
	uint64_t of_ended_processes, across_exec; /* of those that are open at the end */
	const struct point *keyless_point;
};

struct span_stage {
	struct sink sink;
	const struct run_plan *run;
	const struct query *query;
	const struct named_value *size, *old_block; /* of --leaks */
	struct open_spans open;
	struct span_stacks stacks;
	struct outbuf key, kept;
	uint64_t loss_end, last_number;
	struct span_counts counts;
};

static struct span bytes_of(const struct outbuf *out)
{
	return (struct span){ (const unsigned char *)out->bytes, out->length, false };
}

static uint32_t lineage_of(const struct call *hit)
{
	return hit->nest.process->lineage;
}

static uint64_t time_of(const struct call *hit)
{
	return hit->point->spec->is_hit_at_return ? hit->end : hit->start;
}

static const struct clock_reading *clocks_of(const struct call *hit)
{
	return hit->point->spec->is_hit_at_return ? &hit->end_clocks : &hit->start_clocks;
}

/* Appends to the key, or fails if it is unsure. Numbers pair by value, however they are shown. */
static bool put_key_value(struct span_stage *stage, const struct named_value *value,
			  const struct call *hit)
{
	struct value_readings readings;

	value_read_all(&readings, value, hit);
	for (unsigned i = 0; i < readings.count; i++) {
		struct value_reading *reading = &readings.items[i];

		if (reading->kind <= READING_FAULT || reading->is_cut)
			return false;
		if (reading->kind >= READING_CHARACTER && reading->kind <= READING_SIGNED)
			reading->kind = READING_UNSIGNED;
	}
	packed_put(&stage->key, &readings);
	return true;
}

static bool read_key(struct span_stage *stage, const struct call *hit)
{
	const struct span_key *key = &stage->run->key;

	stage->key.length = 0;
	for (size_t i = 0; i < key->count; i++) {
		if (put_key_value(stage, key->values[i], hit))
			continue;
		stage->counts.keyless_hits++;
		stage->counts.keyless_point = hit->point;
		return false;
	}
	return true;
}

static bool pass_end(struct span_stage *stage, struct call *call, uint64_t time, enum ending ending)
{
	call->has_ended = true;
	call->ending = ending;
	call->is_timed = ending_has_time(ending);
	call->label = &stage->run->labels[call->point->number];
	call->end = time > call->start ? time : call->start;
	return stage->sink.next->end(stage->sink.next, call, ending);
}

static void give_untimed(struct span_stage *stage, const struct open_span *span, uint64_t time,
			 enum ending ending)
{
	struct call_span parts;
	struct call call;

	open_span_restore(&call, &parts, span);
	pass_end(stage, &call, time, ending);
}

/* Its own end may have been missed, and a later span's beginning too. */
static bool is_doubtful(const struct span_stage *stage, const struct open_span *span)
{
	return span->start < stage->loss_end || span->start < span->owner->void_until;
}

/* `level` is NULL for a span with a key. Returns the time that it takes from the span around it. */
static uint64_t give_end(struct span_stage *stage, const struct open_span *span,
			 const struct call *hit, const struct span_level *level)
{
	uint64_t child_time = level ? level->child_time : 0;
	struct call_span parts;
	struct call call;

	stage->counts.ended++;
	if (is_doubtful(stage, span)) {
		give_untimed(stage, span, time_of(hit), ENDING_UNSEEN);
		return child_time;
	}
	open_span_restore(&call, &parts, span);
	parts.closer = hit;
	call.child_time = child_time;
	call.split = clocks_between(&span->clocks, clocks_of(hit));
	if (level) {
		parts.outer = span_stacks_starts(&stage->stacks, &hit->nest);
		call.nest = (struct nest){ hit->nest.process, hit->nest.stack_id,
					   .may_recur = span->depth > 0 };
	}
	return pass_end(stage, &call, time_of(hit), ENDING_RETURN) ? call.end - call.start
								   : child_time;
}

static void end_innermost(struct span_stage *stage, const struct call *hit)
{
	struct span_level level;

	if (!span_stacks_pop(&stage->stacks, &hit->nest, &level)) {
		stage->counts.stray_ends++;
		return;
	}
	span_stacks_add_child_time(&stage->stacks, &hit->nest,
				   level.span ? give_end(stage, level.span, hit, &level)
					      : level.child_time);
	if (level.span)
		open_spans_remove(&stage->open, level.span);
}

/* Ends the span with the stage's key, unless it began after `latest`. */
static void end_by_key(struct span_stage *stage, const struct call *hit, uint64_t latest)
{
	struct open_span *span =
		open_spans_find(&stage->open, lineage_of(hit), bytes_of(&stage->key));

	stage->counts.stray_ends += !span;
	if (!span || span->start > latest)
		return;
	give_end(stage, span, hit, NULL);
	open_spans_remove(&stage->open, span);
}

/* Makes the call for a beginning, and tells whether the next sink has taken it. */
static bool give_beginning(struct span_stage *stage, struct call *call, struct call_span *parts,
			   const struct call *hit)
{
	const struct filter *filter = &stage->run->filter;

	if (stage->query->has_within && !hit->within)
		return false;
	stage->kept.length = 0;
	values_keep(&stage->kept, &stage->run->values, hit);
	*parts = (struct call_span){ .kept = bytes_of(&stage->kept) };

	struct span_level around = span_stacks_top(&stage->stacks, &hit->nest);

	*call = (struct call){ .point = hit->point,
			       .site = hit->site,
			       .label = hit->label,
			       .depth = around.depth,
			       .parent_number = around.parent_number,
			       .start_clocks = *clocks_of(hit),
			       .nest = { .stack_id = hit->nest.stack_id,
					 .is_goroutine = hit->nest.is_goroutine },
			       .span = parts,
			       .number = ++stage->last_number,
			       .task = *call_task(hit),
			       .count = 1,
			       .start = time_of(hit),
			       .caller = hit->caller,
			       .stack = hit->stack,
			       .error = hit->error };
	/* A failed lock must not replace the holder's span, even if the filter names `us`. */
	if ((stage->query->is_tree ? stage->run->key.count : filter->role == ROLE_RETURN) &&
	    filter_judge(filter, call) == TRUTH_NO)
		return false;
	return stage->sink.next->begin(stage->sink.next, call);
}

/* A span that cannot be kept has been counted, but gets no time. Returns NULL for such a one. */
static struct open_span *keep(struct span_stage *stage, struct call *call, const struct call *hit,
			      bool has_room)
{
	struct open_span *span = has_room ? open_spans_add(&stage->open, call, lineage_of(hit),
							   bytes_of(&stage->key))
					  : NULL;

	if (span)
		return span;
	if (!stage->counts.past_limit++)
		report_error("past " OPEN_SPANS_LIMIT ", further spans are counted but not paired");
	stage->sink.is_unsound = true;
	pass_end(stage, call, call->start, ENDING_ABANDONED);
	return NULL;
}

static void begin_span(struct span_stage *stage, const struct call *hit)
{
	struct call_span parts;
	struct call call;
	bool is_taken = give_beginning(stage, &call, &parts, hit);

	if (!stage->run->key.count) {
		bool has_room = !span_stacks_are_full(&stage->stacks, &hit->nest);

		span_stacks_push(&stage->stacks, &hit->nest,
				 is_taken ? keep(stage, &call, hit, has_room) : NULL, time_of(hit));
		return;
	}
	if (!is_taken)
		return;
	if (!read_key(stage, hit)) {
		pass_end(stage, &call, call.start, ENDING_ABANDONED);
		return;
	}

	struct open_span *replaced =
		open_spans_find(&stage->open, lineage_of(hit), bytes_of(&stage->key));

	if (replaced) {
		stage->counts.replaced += !is_doubtful(stage, replaced);
		give_untimed(stage, replaced, call.start, ENDING_ABANDONED);
		open_spans_remove(&stage->open, replaced);
	}
	keep(stage, &call, hit, true);
}

static bool is_zero(const struct named_value *value, const struct call *hit)
{
	struct value_reading reading = value_read(value, hit);

	return reading.kind > READING_FAULT && !reading.number;
}

/*
 * A realloc() to no bytes frees its block, though it returns NULL. While one runs, another thread
 * may be given the block that it has let go, so it ends only a span from before its entry.
 */
static void take_allocation(struct span_stage *stage, const struct call *hit)
{
	bool is_null = is_zero(*stage->run->key.values, hit);

	stage->key.length = 0;
	if (stage->old_block && (!is_null || is_zero(stage->size, hit)) &&
	    put_key_value(stage, stage->old_block, hit))
		end_by_key(stage, hit, hit->start);
	if (!is_null)
		begin_span(stage, hit);
}

static void take_hit(struct span_stage *stage, const struct call *hit)
{
	if (call_side(hit) == SIDE_MAIN && stage->query->finds_leaks)
		take_allocation(stage, hit);
	else if (call_side(hit) == SIDE_MAIN)
		begin_span(stage, hit);
	else if (!stage->run->key.count)
		end_innermost(stage, hit);
	else if (read_key(stage, hit))
		end_by_key(stage, hit, UINT64_MAX);
}

static bool span_begin(struct sink *sink, const struct call *call)
{
	struct span_stage *stage = (struct span_stage *)sink;

	if (!call->point->spec->is_hit_at_return) {
		take_hit(stage, call);
		return false;
	}
	stage->counts.unseen_hits += call->is_instant;
	/* A block counts for the outermost allocator alone. */
	return !(stage->query->finds_leaks && call->parent && call_side(call->parent) == SIDE_MAIN);
}

static bool span_end(struct sink *sink, const struct call *call, enum ending ending)
{
	struct span_stage *stage = (struct span_stage *)sink;

	if (ending == ENDING_RETURN)
		take_hit(stage, call);
	stage->counts.unseen_hits += ending == ENDING_UNSEEN;
	return false;
}

/* Only a thread's clock can be read between its hits. */
static void split_age(struct call *call, const struct news *news)
{
	uint32_t thread = call->task.thread;
	struct runner runner = { processes_find(news->processes, thread), thread, thread };
	struct clock_reading now;

	clocks_read(&now, &runner, news->time, false);

	call->split = clocks_between(&call->start_clocks, &now);
}

/* --open shows a doubtful span too, beside the error on lost events. Ages end with a process. */
static void show_open(struct span_stage *stage, const struct news *news)
{
	bool is_last = news->kind == NEWS_END,
	     ends_inner_first = sink_chain_needs(stage->sink.next) & NEEDS_TREES;
	uint64_t time = news->time;

	for (const struct open_span *span = ends_inner_first ? stage->open.newest
							     : stage->open.oldest;
	     span && !sink_chain_is_full(&stage->sink);
	     span = ends_inner_first ? span->older : span->newer) {
		const struct span_owner *owner = span->owner;
		struct call_span parts;
		struct call call;

		if (stage->query->shows_only_open ? span->start < owner->void_until
						  : is_doubtful(stage, span)) {
			give_untimed(stage, span, time, ENDING_ABANDONED);
			continue;
		}
		open_span_restore(&call, &parts, span);
		split_age(&call, news);
		if (!pass_end(stage, &call, owner->end_time ? owner->end_time : time,
			      ENDING_OPEN) ||
		    !is_last)
			continue;
		stage->counts.of_ended_processes += owner->end_time != 0;
		stage->counts.across_exec += span->start < owner->exec_time;
	}
}

static void span_take_news(struct sink *sink, const struct news *news)
{
	struct span_stage *stage = (struct span_stage *)sink;
	struct span_owner *owner =
		news->process ? open_spans_owner(&stage->open, news->process->lineage) : NULL;

	if (news->kind == NEWS_LOSS)
		stage->loss_end = news->time;
	else if (news->kind == NEWS_INTERVAL || news->kind == NEWS_END)
		show_open(stage, news);
	else if (owner && news->kind == NEWS_EXIT)
		owner->end_time = news->time;
	else if (owner && news->kind == NEWS_EXEC && !stage->query->finds_leaks)
		owner->exec_time = news->time;
	else if (owner)
		owner->void_until = news->time;
}

static void note(uint64_t count, const char *noun, const char *rest)
{
	if (count)
		report_warning("%" PRIu64 " %s%s %s", count, noun, plural(count), rest);
}

static void span_warn(const struct sink *sink)
{
	const struct span_stage *stage = (const struct span_stage *)sink;
	const struct span_counts *counts = &stage->counts;
	const struct query *query = stage->query;
	AUTOFREE char *keyless = xasprintf(
		"could not be paired, the last of %s: %s",
		counts->keyless_point ? stage->run->labels[counts->keyless_point->number].start
				      : "",
		query->finds_leaks
			? "the block was unknown; posix_memalign's needs Linux 5.16 with CONFIG_HIST_TRIGGERS"
			: "the key was unknown, a fault or cut");

	note(counts->keyless_hits, "hit", keyless);
	note(counts->unseen_hits, "call",
	     "had no return that could be seen, so spans may be missing or wrongly open");
	note(counts->past_limit, "span", "came past the limit, and had no end or time");
	if (!query->finds_leaks) {
		note(counts->replaced, "span", "gave way to a later beginning with the same key");
		note(counts->ended ? 0 : counts->stray_ends, "hit",
		     "of --until found no span to end");
	}
	if (!query->shows_only_open)
		return;
	note(query->command ? 0 : counts->of_ended_processes, "open span",
	     "belonged to a process that has ended");
	note(counts->across_exec, "open span",
	     "began before an exec(), which frees memory and may close descriptors");
}

static void span_free(struct sink *sink)
{
	struct span_stage *stage = (struct span_stage *)sink;

	open_spans_free(&stage->open);
	number_table_free_items(&stage->stacks.by_thread);
	free(stage->key.bytes);
	free(stage->kept.bytes);
}

struct sink *span_stage(struct sink *next, const struct run_plan *run)
{
	struct span_stage *stage = xcalloc(1, sizeof(*stage));
	unsigned needs =
		NEEDS_EACH_HIT | NEEDS_END | NEEDS_PARENT | NEEDS_RETURNER | NEEDS_SEEN_ENTRY;

	for (size_t i = 0; i < run->values.typed_count; i++)
		if (run->values.items[i].is_key ||
		    (run->query->finds_leaks && run->values.items[i].side != SIDE_WITHIN))
			needs |= value_use(&run->values.items[i]);
	if ((needs | sink_chain_needs(next)) & NEEDS_ENTRY_VALUES)
		needs |= NEEDS_KEPT_ENTRY;
	*stage = (struct span_stage){
		.sink = { .begin = span_begin,
			  .end = span_end,
			  .take_news = span_take_news,
			  .warn = span_warn,
			  .free = span_free,
			  .next = next,
			  .needs = needs },
		.run = run,
		.query = run->query,
		.size = values_find(&run->values, strview_of(LEAK_SIZE), false),
		.old_block = values_find(&run->values, strview_of(LEAK_OLD_BLOCK), false),
	};
	return &stage->sink;
}
