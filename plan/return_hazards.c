/*
 * On entry, a return probe swaps the return address for that of a trampoline. So it overwrites data
 * where there was no call, and misleads code that looks at the address. Names, unwind tables and
 * the code itself each catch cases that the others miss.
 */
#include "plan/return_hazards.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "find/symbolnames.h"
#include "formats/ehframe.h"
#include "support/search.h"

/* Of two hazards that a function's names have, the later in this list is reported. */
enum return_hazard {
	RETURN_UNKNOWN,
	RETURN_HARMLESS, /* whatever its code suggests */
	RETURN_NOT_CALLED,
	RETURN_USES_ADDRESS,
	RETURN_SWITCHES_STACK,
	RETURN_UNWINDS,
	RETURN_MANAGED,
	RETURN_GO,
	RETURN_HAZARD_COUNT,
};

static const char *const descriptions[RETURN_HAZARD_COUNT] = {
	[RETURN_NOT_CALLED] =
		"it is not entered by a normal call, so a return probe would overwrite data",
	[RETURN_USES_ADDRESS] = "it uses its return address, which a return probe replaces",
	[RETURN_SWITCHES_STACK] = "it switches stacks, which a return probe cannot follow",
	[RETURN_UNWINDS] = "it unwinds the stack, which a return probe cuts short",
	[RETURN_MANAGED] = "V8 crashes when it finds a return probe on its stack",
	[RETURN_GO] = "Go crashes when it finds a return probe on its stack",
};

#define PATTERNS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/*
 * Shell patterns for the functions that are known to have each hazard. A name is compared without
 * its suffixes and leading underscores, though it needs an underscore if the pattern has one.
 */
static const char *const *const known_names[RETURN_HAZARD_COUNT] = {
	/* Allocators note their caller only for debugging hooks. */
	[RETURN_HARMLESS] = PATTERNS("malloc", "calloc", "realloc", "free", "memalign",
				     "posix_memalign", "valloc", "pvalloc"),
	/* Entry points, trampolines, retpolines, and shared prologues and epilogues. */
	[RETURN_NOT_CALLED] = PATTERNS(
		"_start", "_dl_start_user", "_start_context", "_startcontext", "_restore",
		"_restore_rt", "_kernel_*sigreturn", "_dl_runtime_*", "_dl_tlsdesc_resolve*",
		"_x86_*_thunk*", "_llvm_retpoline_*", "_s390_indirect_*", "OUTLINED_FUNCTION_*",
		"_riscv_save_*", "_riscv_restore_*", "_save[gfv]*r*_[0-9]*", "_rest[gfv]*r*_[0-9]*",
		"_sse_resms64*", "_avx_resms64*"),
	/* These functions return twice, or act on behalf of their caller. */
	[RETURN_USES_ADDRESS] =
		PATTERNS("setjmp", "sigsetjmp", "getcontext", "vfork", "dlopen", "dlmopen", "dlsym",
			 "dlvsym", "dl_iterate_phdr", "mcount", "_fentry__", "_gnu_mcount_nc",
			 "_dl_mcount_wrapper*", "_x86", "_i686"),
	/* The kernel expects each thread's returns in the order of its calls. */
	[RETURN_SWITCHES_STACK] = PATTERNS("setcontext", "swapcontext", "jump_fcontext",
					   "ontop_fcontext", "_morestack*"),
	/* An unwinder finds no caller beyond the probe. */
	[RETURN_UNWINDS] =
		PATTERNS("backtrace", "unw_backtrace", "unw_getcontext", "_Unwind_Backtrace",
			 "_Unwind_ForcedUnwind", "_Unwind_RaiseException", "_Unwind_Resume*",
			 "_cxa_throw*", "_cxa_rethrow", "_ZSt??__throw_*",
			 "_ZSt17rethrow_exception*", "rust_panic", "pthread_exit", "thrd_exit",
			 "pthread_testcancel", "_pthread_unwind*", "sigcancel_handler"),
	/* V8's collector looks up each return address on the stack. */
	[RETURN_MANAGED] =
		PATTERNS("Builtins_*", "_ZN2v88internal??Runtime_*", "_ZN2v88internal??Builtin_*"),
};

static bool is_among(const char *const *patterns, const char *stem, bool had_underscore)
{
	for (; patterns && *patterns; patterns++) {
		bool needs_underscore = **patterns == '_';
		const char *pattern = *patterns + needs_underscore;

		/* The first byte rules out most patterns far sooner than fnmatch() does. */
		if (*pattern == *stem && (had_underscore || !needs_underscore) &&
		    fnmatch(pattern, stem, 0) == 0)
			return true;
	}
	return false;
}

/* The symbol may end in a version. */
static enum return_hazard hazard_of_name(const char *symbol)
{
	const char *name = symbol + strspn(symbol, "_");
	char stem[64]; /* a longer name can only match a pattern that ends in a star */

	if (name_is_fragment(symbol))
		return RETURN_NOT_CALLED;
	snprintf(stem, sizeof(stem), "%.*s", (int)strcspn(name, ".@"), name);
	for (enum return_hazard hazard = 0; hazard < RETURN_HAZARD_COUNT; hazard++)
		if (is_among(known_names[hazard], stem, name != symbol))
			return hazard;
	return RETURN_UNKNOWN;
}

/* There is one candidate for each offset of the set, in order. */
struct candidate {
	uint64_t offset, end;
	enum return_hazard hazard;
	bool has_unwind_entry;
};

struct survey {
	const struct target *target;
	struct candidate *candidates, *end;
};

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
	hazard = symbol->raw.value == survey->target->elf.entry ? RETURN_NOT_CALLED
								: hazard_of_name(symbol->raw.name);
	if (hazard > candidate->hazard)
		candidate->hazard = hazard;
}

/* Searches a function's code between two offsets, where one unwind rule holds. */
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

/* One entry of the unwind table may cover several functions. */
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

void return_hazards_assess(const struct target *target, struct function_set *set)
{
	struct candidate *candidates = xcalloc(set->count + 1, sizeof(*candidates));
	struct survey survey = { target, candidates, candidates };

	for (size_t i = 0; i < set->count; i++)
		add_candidate(&survey, &set->items[i]);
	/* The walk fails only on damage that the search for the functions has already met. */
	(void)target_each_symbol(target, check_symbol, &survey);
	if (target->arch->entry_frame.is_known)
		check_unwind_table(&survey);
	if (target->arch->search_start)
		for (struct candidate *candidate = candidates; candidate < survey.end; candidate++)
			check_first_instructions(&survey, candidate);

	for (size_t i = 0; i < set->count; i++) {
		struct function *function = &set->items[i];
		const char *hazard = descriptions[first_from(&survey, function->offset)->hazard];

		if (hazard && function->state == STATE_OK) {
			function->state = STATE_NO_RETURN_PROBE;
			function->hazard = hazard;
		}
	}
	free(candidates);
}
