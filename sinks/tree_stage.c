/* --tree: hands each call to a collector under its parent, and judges a tree by its root. */
#include <inttypes.h>
#include <stdlib.h>

#include "sinks/judge.h"
#include "sinks/sinks.h"
#include "support/report.h"

const struct strview collector_cut_mark = { STACK_CUT_MARK, sizeof(STACK_CUT_MARK) - 1 };

struct tree_stage {
	struct sink sink;
	struct collector *collector;
	struct judge judge;
	struct number_table children; /* the branches of each open call, by its number */
	uint64_t trees_left;          /* for -m */
	uint64_t cut_count;
};

static void *take_children(struct tree_stage *stage, uint64_t number)
{
	void *children = number_table_get(&stage->children, number, 0);

	if (children)
		number_table_set(&stage->children, number, 0, NULL);
	return children;
}

static void take_root(struct tree_stage *stage, const struct call *root, void *children)
{
	struct collector *collector = stage->collector;
	void *tree = NULL;

	if (stage->sink.is_full || !judge_passes(&stage->judge, root)) {
		collector->drop(collector, children);
		return;
	}
	collector->add(collector, &tree, root, children);
	collector->keep(collector, tree);
	stage->sink.is_full = --stage->trees_left == 0;
}

static bool tree_end(struct sink *sink, const struct call *call, enum ending ending)
{
	struct tree_stage *stage = (struct tree_stage *)sink;

	(void)ending;
	/* A return whose entry was not seen has no place in any tree. */
	if (!call->site)
		return false;

	void *children = take_children(stage, call->number);

	if (!call->parent_number) {
		take_root(stage, call, children);
		return true;
	}

	void *siblings = number_table_get(&stage->children, call->parent_number, 0);

	stage->collector->add(stage->collector, &siblings, call, children);
	number_table_set(&stage->children, call->parent_number, 0, siblings);
	return true;
}

static bool tree_begin(struct sink *sink, const struct call *call)
{
	struct tree_stage *stage = (struct tree_stage *)sink;

	if (call->parent_number && stage->collector->is_at_limit) {
		void *siblings = number_table_get(&stage->children, call->parent_number, 0);

		stage->collector->cut(stage->collector, &siblings, call);
		number_table_set(&stage->children, call->parent_number, 0, siblings);
		stage->cut_count++;
		return false;
	}
	return !call->is_instant || tree_end(sink, call, ENDING_RETURN);
}

static void tree_warn(const struct sink *sink)
{
	const struct tree_stage *stage = (const struct tree_stage *)sink;

	judge_warn(&stage->judge, "tree");
	if (stage->cut_count)
		report_error("past %s, %" PRIu64 " call%s left out with all below; " STACK_CUT_MARK
			     " marks each place",
			     stage->collector->limit, stage->cut_count,
			     stage->cut_count == 1 ? " was" : "s were");
}

static void tree_free(struct sink *sink)
{
	struct tree_stage *stage = (struct tree_stage *)sink;

	for (size_t i = 0; i < stage->children.capacity; i++)
		stage->collector->drop(stage->collector, stage->children.slots[i].item);
	free(stage->children.slots);
}

struct sink *tree_stage(struct collector *collector, const struct run_plan *run)
{
	struct tree_stage *stage = xcalloc(1, sizeof(*stage));
	unsigned needs = NEEDS_EACH_HIT | NEEDS_END | NEEDS_PARENT | NEEDS_SEEN_ENTRY |
			 NEEDS_TREES | run->filter.needs;

	if (!run->query->has_spans)
		needs |= NEEDS_UNWINDS;
	if ((needs | sink_chain_needs(&collector->sink)) & NEEDS_ENTRY_VALUES)
		needs |= NEEDS_KEPT_ENTRY;
	*stage = (struct tree_stage){
		.sink = { .begin = tree_begin,
			  .end = tree_end,
			  .warn = tree_warn,
			  .free = tree_free,
			  .next = &collector->sink,
			  .needs = needs },
		.collector = collector,
		.judge.filter = &run->filter,
		.trees_left = run->query->max_count ? run->query->max_count : UINT64_MAX,
	};
	return &stage->sink;
}
