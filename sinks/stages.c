/* The stages: sinks that decide which calls reach the next one, and when. */
#include <inttypes.h>

#include "run/nesting.h"
#include "sinks/judge.h"
#include "sinks/sinks.h"
#include "support/report.h"

static bool pass_end(struct sink *sink, const struct call *call, enum ending ending)
{
	return sink->next->end(sink->next, call, ending);
}

struct filter_stage {
	struct sink sink;
	struct judge judge;
};

static bool passes_filter(struct filter_stage *stage, const struct call *call)
{
	const struct filter *filter = stage->judge.filter;

	if (!filter->is_ours && filter->role == ROLE_ENTRY)
		return true;
	/* Without a record of the return, the kernel may have seen it and refused it. */
	if (!filter->is_ours && !call->is_instant)
		return call->exit;
	return !sink_chain_is_full(&stage->sink) && judge_passes(&stage->judge, call);
}

static bool filter_begin(struct sink *sink, const struct call *call)
{
	return passes_filter((struct filter_stage *)sink, call) &&
	       sink->next->begin(sink->next, call);
}

static void filter_warn(const struct sink *sink)
{
	judge_warn(&((const struct filter_stage *)sink)->judge, "hit");
}

struct sink *filter_stage(struct sink *next, const struct filter *filter)
{
	struct filter_stage *stage = xcalloc(1, sizeof(*stage));
	bool is_on_entry = filter->role == ROLE_ENTRY;

	stage->sink = (struct sink){
		.begin = filter_begin, .end = pass_end, .warn = filter_warn, .next = next
	};
	stage->judge.filter = filter;
	if (filter->is_ours || !is_on_entry)
		stage->sink.needs = filter->needs;
	if (is_on_entry && sink_chain_needs(next) & NEEDS_END)
		stage->sink.needs |= NEEDS_SEEN_ENTRY;
	return &stage->sink;
}

struct defer_stage {
	struct sink sink;
	bool defers_all;
};

static bool is_deferred(const struct sink *sink, const struct call *call)
{
	return !call->is_instant &&
	       (((const struct defer_stage *)sink)->defers_all || !call->point->spec->entry);
}

static bool defer_begin(struct sink *sink, const struct call *call)
{
	return is_deferred(sink, call) || sink->next->begin(sink->next, call);
}

static bool defer_end(struct sink *sink, const struct call *call, enum ending ending)
{
	if (!is_deferred(sink, call))
		return pass_end(sink, call, ending);
	/* Where only returns are shown, a call that never returned is none. */
	if (ending == ENDING_ABANDONED && !call->point->spec->entry)
		return false;
	return sink->next->begin(sink->next, call) && pass_end(sink, call, ending);
}

struct sink *defer_stage(struct sink *next, bool defers_all)
{
	struct defer_stage *stage = xcalloc(1, sizeof(*stage));

	stage->sink = (struct sink){
		.begin = defer_begin, .end = defer_end, .next = next, .needs = NEEDS_END
	};
	if (sink_chain_needs(next) & NEEDS_ENTRY_VALUES)
		stage->sink.needs |= NEEDS_KEPT_ENTRY;
	stage->defers_all = defers_all;
	return &stage->sink;
}

static bool open_begin(struct sink *sink, const struct call *call)
{
	(void)sink;
	return !call->is_instant;
}

static bool open_end(struct sink *sink, const struct call *call, enum ending ending)
{
	return ending == ENDING_OPEN && sink->next->begin(sink->next, call) &&
	       pass_end(sink, call, ending);
}

struct sink *open_stage(struct sink *next)
{
	struct sink *stage = xcalloc(1, sizeof(*stage));

	*stage = (struct sink){
		.begin = open_begin, .end = open_end, .next = next, .needs = NEEDS_END
	};
	if (sink_chain_needs(next) & NEEDS_ENTRY_VALUES)
		stage->needs |= NEEDS_KEPT_ENTRY;
	return stage;
}

struct within_stage {
	struct sink sink;
	bool leaves_it_to_spans; /* whose ends count wherever they come */
	uint64_t lost_count;     /* of the calls that went on where we could not follow */
};

static bool within_begin(struct sink *sink, const struct call *call)
{
	if (call_side(call) == SIDE_WITHIN)
		return !call->is_instant;
	return (call->within || call->outgoing ||
		((struct within_stage *)sink)->leaves_it_to_spans) &&
	       sink->next->begin(sink->next, call);
}

static bool within_end(struct sink *sink, const struct call *call, enum ending ending)
{
	if (call_side(call) != SIDE_WITHIN)
		return pass_end(sink, call, ending);
	((struct within_stage *)sink)->lost_count +=
		ending == ENDING_UNSEEN || (ending == ENDING_RETURN && !nesting_may_stand(call));
	return false;
}

static void within_warn(const struct sink *sink)
{
	uint64_t count = ((const struct within_stage *)sink)->lost_count;

	if (count)
		report_warning("--within: hits may be missed in %" PRIu64
			       " call%s that switched stacks, "
			       "as coroutines do, or left by a jump that cannot be followed",
			       count, count == 1 ? "" : "s");
}

struct sink *within_stage(struct sink *next, const struct run_plan *run)
{
	struct within_stage *stage = xcalloc(1, sizeof(*stage));

	stage->sink = (struct sink){
		.begin = within_begin,
		.end = within_end,
		.warn = within_warn,
		.next = next,
		.needs = NEEDS_EACH_HIT | NEEDS_END | NEEDS_PARENT | NEEDS_SEEN_ENTRY |
			 NEEDS_UNWINDS,
	};
	for (size_t i = 0; i < run->values.typed_count; i++)
		if (run->values.items[i].is_used && run->values.items[i].side == SIDE_WITHIN)
			stage->sink.needs |= NEEDS_KEPT_ENTRY;
	stage->leaves_it_to_spans = run->query->has_spans;
	return &stage->sink;
}

struct limit_stage {
	struct sink sink;
	uint64_t hits_left;
	bool has_one_row;
	bool awaits_deferred_end; /* the last beginning came at its call's end, which is next */
};

static bool take_one(struct limit_stage *stage)
{
	if (!stage->hits_left)
		return false;
	stage->sink.is_full = --stage->hits_left == 0;
	return true;
}

static bool limit_begin(struct sink *sink, const struct call *call)
{
	struct limit_stage *stage = (struct limit_stage *)sink;

	if (!take_one(stage))
		return false;
	stage->awaits_deferred_end = call->has_ended;
	return sink->next->begin(sink->next, call);
}

/* In a trace, a call's end is a further row if its entry had one. */
static bool limit_end_row(struct sink *sink, const struct call *call, enum ending ending)
{
	struct limit_stage *stage = (struct limit_stage *)sink;
	bool was_deferred = stage->awaits_deferred_end;
	bool has_entry_row = call_shows_beginning(call) && !stage->has_one_row;

	stage->awaits_deferred_end = false;
	if (ending == ENDING_ABANDONED || (was_deferred && !has_entry_row))
		return pass_end(sink, call, ending);
	/* An entry row that has waited for its return is of no use alone. */
	return (take_one(stage) || was_deferred) && pass_end(sink, call, ending);
}

struct sink *limit_stage(struct sink *next, const struct query *query)
{
	struct limit_stage *stage = xcalloc(1, sizeof(*stage));

	stage->sink = (struct sink){ .begin = limit_begin,
				     .end = query->mode == MODE_TRACE ? limit_end_row : pass_end,
				     .next = next,
				     .needs = NEEDS_EACH_HIT };
	stage->hits_left = query->max_count;
	stage->has_one_row = query->has_one_row;
	return &stage->sink;
}

struct tally_stage {
	struct sink sink;
	const struct values *values;
	const struct named_value *buffer;
	uint64_t *counts;
	uint64_t missing_buffer_count;
};

static void tally_start(struct sink *sink, uint64_t time)
{
	struct tally_stage *stage = (struct tally_stage *)sink;

	(void)time;
	stage->buffer = values_using(stage->values, FORM_RESULT);
}

static bool tally_begin(struct sink *sink, const struct call *call)
{
	if (!call->outgoing)
		((struct tally_stage *)sink)->counts[call->point->number] += call->count;
	return sink->next->begin(sink->next, call);
}

static bool tally_end(struct sink *sink, const struct call *call, enum ending ending)
{
	struct tally_stage *stage = (struct tally_stage *)sink;

	if (stage->buffer && call->site && !call->outgoing && ending == ENDING_RETURN &&
	    value_is_in(stage->buffer, call) &&
	    value_read(stage->buffer, call).kind == READING_UNKNOWN)
		stage->missing_buffer_count++;
	return pass_end(sink, call, ending);
}

static void tally_warn(const struct sink *sink)
{
	uint64_t count = ((const struct tally_stage *)sink)->missing_buffer_count;

	if (count)
		report_warning(
			"bytes:retval: %" PRIu64 " return%s had no buffer: the kernel keeps the "
			"pointers of 16,384 threads and stack depths, and loses one whose stack moves",
			count, count == 1 ? "" : "s");
}

struct sink *tally_stage(struct sink *next, const struct values *values, uint64_t *counts)
{
	struct tally_stage *stage = xcalloc(1, sizeof(*stage));

	stage->sink = (struct sink){ .begin = tally_begin,
				     .end = tally_end,
				     .start = tally_start,
				     .warn = tally_warn,
				     .next = next };
	stage->values = values;
	stage->counts = counts;
	return &stage->sink;
}
