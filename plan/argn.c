#include "plan/argn.h"

#include "find/symbolnames.h"
#include "plan/argtypes.h"
#include "plan/skipped.h"
#include "support/report.h"

enum { MAX_DOUBTS = 16 };

#define MOVED_ON \
	"argN is where the argument was at the function's entry, and may hold something else by now"

/* The doubts about argN. Each cause gets one message, which names its points. */
struct doubts {
	struct doubt {
		const char *cause;
		struct name_list names;
		const struct point *last;
	} items[MAX_DOUBTS];
	size_t count;
};

void argn_collect(struct argument_numbers *numbers, const struct fetch_list *typed,
		  const struct argument_rules *rules)
{
	*numbers = (struct argument_numbers){ 0 };
	for (size_t i = 0; rules->wants_entry && i < typed->count; i++) {
		struct fetch parts[PART_COUNT] = { typed->items[i] };

		if (rules->is_run)
			argtypes_split(parts, rules->elf);
		for (const struct fetch *part = parts; part < parts + PART_COUNT; part++) {
			if (part->base != FETCH_ARGUMENT || part->number - 1 >= MAX_ARGUMENT_NUMBER)
				continue;
			numbers->is_used[part->number - 1] = true;
			if (part->number > numbers->highest)
				numbers->highest = (unsigned)part->number;
		}
	}
}

static void add_doubt(struct doubts *doubts, const struct point *point, const char *cause)
{
	struct doubt *doubt = doubts->items;

	if (!cause)
		return;
	while (doubt < doubts->items + doubts->count && strcmp(doubt->cause, cause) != 0)
		doubt++;
	if (doubt == doubts->items + MAX_DOUBTS || doubt->last == point)
		return;
	if (!doubt->cause)
		doubts->count++;
	doubt->cause = cause;
	doubt->last = point;
	name_list_add(&doubt->names, "%s", point->label->name);
}

/* Why the ABI may not hold at a function that DWARF does not describe, or NULL. */
static const char *doubt_of_undescribed(const struct point *point, bool is_from_llvm)
{
	const struct function *label = point->label;
	const char *doubt = name_argument_doubt(label->symbol, point->convention != CONVENTION_C);

	if (doubt || point->convention != CONVENTION_C || label->binding != STB_LOCAL ||
	    label->is_label || point->kind != POINT_FUNCTION)
		return doubt;
	if (is_from_llvm)
		return "LLVM may drop the parameters of a local function, and no DWARF describes it";
	return passing_registers(&point->target->elf, CONVENTION_C, 1)
		       ? "a local function may take them in registers, and no DWARF describes it"
		       : NULL;
}

struct review {
	const struct argument_numbers *numbers;
	const struct plan_file *file;
	bool is_from_llvm; /* some of that file's code is */
	bool is_irregular;
	struct doubts doubts;
	struct name_list moved_on;
};

static void review_site(struct review *review, const struct point *point,
			const struct insn_site *insn_site)
{
	const struct argument_numbers *numbers = review->numbers;
	struct words words;

	words_place(&words, numbers->highest, point, insn_site);
	for (unsigned i = 0; i < numbers->highest; i++) {
		if (!numbers->is_used[i])
			continue;
		review->is_irregular |= words.items[i].lack || words.items[i].plain_number != i + 1;
		if (!words.items[i].lack)
			add_doubt(&review->doubts, point, words.items[i].doubt);
	}
	if (words.is_described || (insn_site && insn_site->kind == INSN_SITE_INLINED))
		return;
	add_doubt(&review->doubts, point, doubt_of_undescribed(point, review->is_from_llvm));
	if ((insn_site ? insn_site == point->insn_sites->insn_site : point->kind == POINT_PLACE) &&
	    point->convention == CONVENTION_C)
		name_list_add(&review->moved_on, "%s", point->label->name);
}

bool argn_review(const struct points *points, const struct argument_numbers *numbers, bool force)
{
	struct review review = { .numbers = numbers };

	for (const struct point *point = points->items; point < points->items + points->count;
	     point++) {
		if (is_skipped(point, force))
			continue;
		if (point->file != review.file)
			review.is_from_llvm = is_built_with(&point->target->elf, "clang") ||
					      is_built_with(&point->target->elf, "rustc");
		review.file = point->file;
		if (point->kind != POINT_INSN_SITES)
			review_site(&review, point, NULL);
		for (const struct point_insn_site *member = point->insn_sites; member;
		     member = member->next)
			if (member->insn_site->kind != INSN_SITE_USDT)
				review_site(&review, point, member->insn_site);
	}

	AUTOFREE char *moved_on = name_list_take(&review.moved_on);

	if (moved_on)
		report_warning("%s: " MOVED_ON, moved_on);
	for (size_t i = 0; i < review.doubts.count; i++) {
		AUTOFREE char *names = name_list_take(&review.doubts.items[i].names);

		report_warning("%s: argN may not be the source's Nth argument: %s", names,
			       review.doubts.items[i].cause);
	}
	return review.is_irregular;
}
