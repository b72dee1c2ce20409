#include "plan/safety.h"

#include "find/gocode.h"
#include "find/hazards.h"
#include "find/symbolnames.h"

static enum function_state assess_entry(const struct target *target, struct function *function)
{
	if (function->is_resolver) {
		if (!function->hazard)
			function->hazard = "it is an IFUNC resolver, which runs only once";
		return STATE_IFUNC;
	}
	if (name_is_fragment(function->symbol) &&
	    go_table_convention(&target->go, function->address) == CONVENTION_C) {
		function->hazard = "it is a part of another function, jumped to and not called";
		return STATE_COLD;
	}
	if (function->is_data) {
		function->hazard =
			"it is not in executable code, so a breakpoint would change data";
		return STATE_INSN;
	}
	if (function->is_thumb) {
		function->hazard = "it is Thumb code, for which the kernel has no breakpoint";
		return STATE_THUMB;
	}

	enum function_state state = hazard_assess(target, function);

	/*
	 * A Go function's probe lies after its stack check, on the plain instruction that starts
	 * its frame. Seeking that for every function would triple the time of -l.
	 */
	if (state == STATE_INSN && !function->is_inside) {
		uint64_t skipped = gocode_past_check(target, function->address) - function->address;

		if (skipped && !(function->hazard = hazard_at(target, function->offset + skipped)))
			return STATE_OK;
	}
	return state;
}

void safety_assess(const struct target *target, struct function_set *set)
{
	for (size_t i = 0; i < set->count; i++) {
		if (i + LOOK_AHEAD < set->count) {
			prefetch_text(set->items[i + LOOK_AHEAD].symbol);
			__builtin_prefetch(
				span_from(target->elf.file, set->items[i + LOOK_AHEAD].offset)
					.bytes);
		}
		set->items[i].state = (uint8_t)assess_entry(target, &set->items[i]);
	}
}
