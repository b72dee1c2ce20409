/*
 * On entry, a return probe swaps the return address for that of a trampoline. So it overwrites data
 * where there was no call, and misleads code that looks at the address. Names, unwind tables and
 * the code itself each catch cases that the others miss.
 */
#include "plan/returns.h"

#include <stdlib.h>

#include "formats/ehframe.h"
#include "plan/knownnames.h"
#include "support/search.h"

/* One for each offset, in order. */
struct candidate {
	uint64_t offset, end;
	enum return_hazard hazard;
	bool has_unwind_entry;
};

struct survey {
	const struct target *target;
	struct candidate *candidates, *end;
};

static const char *describe(enum return_hazard hazard)
{
	switch (hazard) {
	case RETURN_NOT_CALLED:
		return "it is not entered by a normal call, so a return probe would overwrite data";
	case RETURN_USES_ADDRESS:
		return "it uses its return address, which a return probe replaces";
	case RETURN_SWITCHES_STACK:
		return "it switches stacks, which a return probe cannot follow";
	case RETURN_UNWINDS:
		return "it unwinds the stack, which a return probe cuts short";
	case RETURN_MANAGED:
		return "V8 crashes when it finds a return probe on its stack";
	case RETURN_GO:
		return "Go crashes when it finds a return probe on its stack";
	default:
		return NULL;
	}
}

static void note(struct candidate *candidate, enum return_hazard hazard)
{
	if (candidate->hazard == RETURN_UNKNOWN)
		candidate->hazard = hazard;
}

static void note_stack_use(struct candidate *candidate, enum stack_use use)
{
	if (use != STACK_ORDINARY)
		note(candidate,
		     use == STACK_SWITCHED ? RETURN_SWITCHES_STACK : RETURN_USES_ADDRESS);
}

static uint64_t offset_at(const void *candidates, size_t index)
{
	return ((const struct candidate *)candidates)[index].offset;
}

static struct candidate *first_from(const struct survey *survey, uint64_t offset)
{
	size_t count = (size_t)(survey->end - survey->candidates);

	return survey->candidates + search_first(survey->candidates, count, offset, offset_at);
}

static void check_symbol(const struct target_symbol *symbol, void *context)
{
	const struct survey *survey = context;
	struct entry_point entry;
	struct candidate *candidate;
	enum return_hazard hazard;

	if (!target_entry_point(survey->target, symbol, &entry))
		return;
	candidate = first_from(survey, entry.offset);
	if (candidate == survey->end || candidate->offset != entry.offset)
		return;
	/* With descriptors or local entries, only the symbol's value equals the entry point. */
	hazard = symbol->raw.value == survey->target->elf.entry
			 ? RETURN_NOT_CALLED
			 : name_return_hazard(symbol->raw.name);
	if (hazard > candidate->hazard)
		candidate->hazard = hazard;
}

/* Searches the part of a function that lies between two offsets, where one rule holds. */
static void check_row(const struct survey *survey, struct candidate *candidate,
		      const struct eh_rule *rule, uint64_t start, uint64_t end)
{
	const struct target *target = survey->target;

	start = start > candidate->offset ? start : candidate->offset;
	end = candidate->end && candidate->end < end ? candidate->end : end;
	if (!target->arch->search_row || start >= end)
		return;

	struct span code = span_slice(target->elf.file, start, end - start);

	note_stack_use(candidate,
		       target->arch->search_row(&target->elf, code, rule->base, rule->offset));
}

/* One entry may cover several functions. */
static void check_unwind_entry(const struct survey *survey, struct eh_frame *frame, uint64_t offset)
{
	struct candidate *next = first_from(survey, offset), *current = NULL;
	uint64_t to_offset = offset - frame->start;

	if (next == survey->end || next->offset >= frame->end + to_offset || next->has_unwind_entry)
		return;
	while (eh_frame_next_row(frame)) {
		uint64_t start = frame->row_start + to_offset, end = frame->row_end + to_offset;

		for (;; current = next++) {
			bool starts_here = next < survey->end && next->offset < end;

			if (current)
				check_row(survey, current, &frame->rule, start,
					  starts_here ? next->offset : end);
			if (!starts_here)
				break;
			next->has_unwind_entry = true;
			if (!eh_frame_is_fresh(frame, survey->target->arch))
				note(next, RETURN_NOT_CALLED);
		}
	}
}

static void check_first_instructions(const struct survey *survey, struct candidate *candidate)
{
	const struct target *target = survey->target;
	uint64_t end = candidate->end;

	if (candidate + 1 < survey->end && end > candidate[1].offset)
		end = candidate[1].offset;
	note_stack_use(candidate, target->arch->search_start(&target->elf, candidate->offset,
							     end ? end - candidate->offset : 0,
							     candidate->has_unwind_entry));
}

static void check_unwind_table(const struct survey *survey)
{
	struct eh_frame frame;
	uint64_t offset;

	eh_frame_open(&frame, &survey->target->elf);
	while (eh_frame_next_entry(&frame))
		if (elf_code_offset(&survey->target->elf, frame.start, &offset))
			check_unwind_entry(survey, &frame, offset);
}

static void add_candidate(struct survey *survey, const struct function *function)
{
	const struct target *target = survey->target;
	struct candidate *candidate;

	if (survey->end == survey->candidates || survey->end[-1].offset != function->offset)
		survey->end++->offset = function->offset;
	candidate = survey->end - 1;
	if (function->size && function->offset + function->size > candidate->end)
		candidate->end = function->offset + function->size;
	if (go_table_convention(&target->go, function->address) != CONVENTION_C)
		candidate->hazard = RETURN_GO;
	else if (function->address == target->elf.entry)
		candidate->hazard = RETURN_NOT_CALLED;
}

void returns_assess(const struct target *target, struct function_set *set)
{
	struct candidate *candidates = xcalloc(set->count + 1, sizeof(*candidates));
	struct survey survey = { target, candidates, candidates };

	for (size_t i = 0; i < set->count; i++)
		add_candidate(&survey, &set->items[i]);
	/* It fails only on damage that the search for the functions has already met. */
	(void)target_each_symbol(target, check_symbol, &survey);
	if (target->arch->entry_frame.is_known)
		check_unwind_table(&survey);
	if (target->arch->search_start)
		for (struct candidate *candidate = candidates; candidate < survey.end; candidate++)
			check_first_instructions(&survey, candidate);

	for (size_t i = 0; i < set->count; i++) {
		struct function *function = &set->items[i];
		const char *hazard = describe(first_from(&survey, function->offset)->hazard);

		if (hazard && function->state == STATE_OK) {
			function->state = STATE_NO_RETURN_PROBE;
			function->hazard = hazard;
		}
	}
	free(candidates);
}
