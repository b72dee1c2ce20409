#include "find/gocode.h"

#include "find/codemap.h"
#include "support/memory.h"

/* These count instructions. The code that grows a stack saves all the argument registers. */
enum { MAX_CHECK = 12, MAX_GROWING = 128 };

/* Whether the code at `address` calls something, and then goes straight back to `start`. */
static bool starts_over(const struct target *target, uint64_t address, uint64_t start)
{
	bool has_called = false;
	struct instruction next;

	for (unsigned count = 0; count < MAX_GROWING; count++) {
		codemap_decode(target, address, NULL, &next);
		if (next.flow == FLOW_CALL)
			has_called = true;
		else if (next.flow != FLOW_ON && next.flow != FLOW_PADDING)
			return has_called && next.flow == FLOW_JUMP && next.target == start;
		address += next.length;
	}
	return false;
}

uint64_t gocode_past_check(const struct target *target, uint64_t start)
{
	uint64_t address = start, past = start, offset;

	if (!target->go.is_go || !target->arch->decoder ||
	    go_table_convention(&target->go, start) == CONVENTION_C)
		return start;
	/* A large frame takes two branches, and a shared object a call to find the goroutine. */
	for (unsigned count = 0; count < MAX_CHECK; count++) {
		struct instruction next;
		uint32_t frame_size = 0;

		/* A later branch may lead to a panic, whose call lies just before that code. */
		if (go_table_frame(&target->go, address, &frame_size) == GO_FRAME_PLAIN &&
		    frame_size)
			break;
		codemap_decode(target, address, NULL, &next);
		address += next.length;
		if (next.flow == FLOW_BRANCH && starts_over(target, next.target, start))
			past = address;
		else if (next.flow != FLOW_ON && next.flow != FLOW_PADDING &&
			 next.flow != FLOW_CALL)
			break;
	}
	return elf_code_offset(&target->elf, past, &offset) ? past : start;
}

uint64_t gocode_entry(const struct target *target, uint64_t start)
{
	uint64_t past = gocode_past_check(target, start), offset;

	if (past != start || !target->arch->go_restartable ||
	    go_table_convention(&target->go, start) == CONVENTION_C)
		return past;
	past += target->arch->go_restartable(elf_bytes_at(&target->elf, start));
	return elf_code_offset(&target->elf, past, &offset) &&
			       !arch_instruction_hazard(&target->elf, offset)
		       ? past
		       : start;
}

static void each_call(const struct target *target, const struct go_function *caller,
		      const char *name, address_visitor *visit, void *context)
{
	struct go_function callee;
	struct instruction next;

	for (uint64_t at = caller->address; at - caller->address < caller->size;
	     at += next.length) {
		codemap_decode(target, at, NULL, &next);
		if (next.flow == FLOW_INVALID)
			return;
		if (next.flow == FLOW_CALL &&
		    go_table_function_at(&target->go, next.target, &callee) &&
		    strcmp(callee.name, name) == 0)
			visit(at, context);
	}
}

static bool find_function(const struct target *target, const char *name,
			  struct go_function *function)
{
	for (size_t i = 0; go_table_function(&target->go, i, function); i++)
		if (strcmp(function->name, name) == 0)
			return true;
	return false;
}

enum convention gocode_each_stack_copy(const struct target *target, address_visitor *visit,
				       void *context)
{
	/* syncadjustsudogs moves the bytes that a channel may write to meanwhile. */
	static const char *const movers[] = { "runtime.copystack", "runtime.syncadjustsudogs" };
	enum convention convention = CONVENTION_GO_UNKNOWN;
	struct go_function function;

	for (size_t mover = 0; mover < COUNT_OF(movers); mover++) {
		if (!find_function(target, movers[mover], &function))
			continue;
		convention = go_table_convention(&target->go, function.address);
		each_call(target, &function, "runtime.memmove", visit, context);
	}
	return convention;
}

/* Such a function's first act is to call deferreturn. */
void gocode_each_recovery(const struct target *target, address_visitor *visit, void *context)
{
	struct go_function function;

	if (find_function(target, "runtime.deferreturn", &function))
		visit(gocode_entry(target, function.address), context);
}

void gocode_each_schedule(const struct target *target, address_visitor *visit, void *context)
{
	struct go_function function;

	if (find_function(target, "runtime.execute", &function))
		visit(gocode_entry(target, function.address), context);
}

void gocode_each_goexit(const struct target *target, address_visitor *visit, void *context)
{
	struct go_function function;

	if (find_function(target, "runtime.Goexit", &function))
		each_call(target, &function, "runtime.goexit1", visit, context);
}

/* The package that has them has moved from release to release, but they have kept their names. */
void gocode_each_syscall_return(const struct target *target, address_visitor *visit, void *context)
{
	struct go_function function;
	struct instruction next;

	for (size_t i = 0; go_table_function(&target->go, i, &function); i++) {
		if (!strstr(function.name, "Syscall") || strstr(function.name, "Vfork"))
			continue;
		for (uint64_t at = function.address; at - function.address < function.size;) {
			codemap_decode(target, at, NULL, &next);
			if (next.flow == FLOW_INVALID)
				break;
			at += next.length;
			if (next.is_system_call)
				visit(at, context);
		}
	}
}
