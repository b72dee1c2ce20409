#include "plan/safety.h"

#include "plan/knownnames.h"
#include "plan/returns.h"
#include "support/prefix.h"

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
	function->hazard = arch_instruction_hazard(&target->elf, function->offset);
	return function->hazard ? STATE_INSN : STATE_OK;
}

void safety_assess(const struct target *target, struct function_set *set, bool for_return)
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
	if (for_return && set->count)
		returns_assess(target, set);
}

struct unwinding_signs {
	bool has_exceptions;
	bool has_c_cleanups; /* which account for an exception table */
};

static void note_name(const char *name, struct unwinding_signs *signs)
{
	if (has_prefix(name, "__gxx_personality") || has_prefix(name, "__cxa_throw") ||
	    has_prefix(name, "rust_eh_personality"))
		signs->has_exceptions = true;
	if (has_prefix(name, "__gcc_personality") || has_prefix(name, "gnu_get_libc_version"))
		signs->has_c_cleanups = true;
}

static void note_definition(const struct target_symbol *symbol, void *signs)
{
	note_name(symbol->raw.name, signs);
}

/* C++ that neither throws nor catches is still unwound by what it calls. _ZGV is vector math. */
static bool is_throwing_import(const char *name, void *signs)
{
	note_name(name, signs);
	return has_prefix(name, "_Unwind_RaiseException") ||
	       (has_prefix(name, "_Z") && !has_prefix(name, "_ZGV"));
}

bool safety_may_unwind(const struct target *target)
{
	struct sieve_words telling = { .items = { "_personality", "__cxa_throw", "libc_version" },
				       .count = 3 };
	struct unwinding_signs signs = { false, false };
	struct elf_section table;

	if (target_imports(target, is_throwing_import, &signs))
		return true;
	(void)target_sift_symbols(target, &telling, note_definition, &signs);
	return signs.has_exceptions ||
	       (!signs.has_c_cleanups &&
		elf_section_named(&target->elf, ".gcc_except_table", &table));
}
