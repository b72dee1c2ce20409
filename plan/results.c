#include "plan/results.h"

#include "find/debuginfo.h"
#include "find/symbolnames.h"
#include "find/usage.h"

/*
 * If a function leaves the result register alone, gcc's callers may keep a value of their own
 * there. A read of it after the call then proves nothing.
 */
static bool changes_result_register(const struct point *point)
{
	enum { MAX_SEARCHED = 1 << 12 };
	const struct target *target = point->target;
	uint64_t size = point->label->size < MAX_SEARCHED ? point->label->size : MAX_SEARCHED;

	return target->arch->sets_result &&
	       target->arch->sets_result(&target->elf,
					 span_slice(target->elf.file, point->label->offset, size));
}

/* A compiler that sees all calls of a function removes a result that none of them uses. */
static bool may_lack_result(const struct point *point, const struct dwarf_function *function)
{
	const struct function *label = point->label;
	bool is_private = label->binding == STB_LOCAL && function->is_optimised;

	if (!function->is_reshaped && !name_may_lack_result(label->symbol) &&
	    !(is_private && function->hides_reshaping))
		return false;
	if (function->compiler == DWARF_BY_GCC && !changes_result_register(point))
		return true;
	return !usage_reads_result(&point->file->usage, label->address) &&
	       !usage_takes_address(&point->file->usage, label->address);
}

static struct result_type result_of(const struct point *point,
				    const struct dwarf_function *function)
{
	static const uint8_t kinds[] = {
		[DWARF_RETURNS_UNKNOWN] = RESULT_UNTYPED,
		[DWARF_RETURNS_NOTHING] = RESULT_NONE,
		[DWARF_RETURNS_OTHER] = RESULT_UNREADABLE,
		[DWARF_RETURNS_UNSIGNED] = RESULT_UNSIGNED,
		[DWARF_RETURNS_SIGNED] = RESULT_SIGNED,
		[DWARF_RETURNS_POINTER] = RESULT_POINTER,
	};
	struct result_type result = { kinds[function->result], function->result_size };
	bool is_go = point->convention != CONVENTION_C;

	/* Go describes its assembly and its wrappers as if they took and gave nothing. */
	if (!function->is_entry || (is_go && point->convention != CONVENTION_GO_REGISTERS))
		return (struct result_type){ RESULT_UNTYPED, 0 };
	if (result.size && !is_go && may_lack_result(point, function))
		return (struct result_type){ RESULT_UNREADABLE, 0 };
	return result;
}

void results_describe(const struct points *points)
{
	for (struct point *point = points->items; point < points->items + points->count; point++) {
		struct debuginfo *debuginfo = &point->file->set->debuginfo;
		struct dwarf_function function;
		struct dwarf_site site;

		if (debuginfo_open_if_any(debuginfo, point->target) || !point_is_entry(point))
			continue;

		const char *cause = dwarf_site_at(debuginfo->dwarf, point->label->address, &site);

		if (cause || (cause = dwarf_function(debuginfo->dwarf, &site, &function)))
			debuginfo_warn(debuginfo, point->target, cause);
		else
			point->result = result_of(point, &function);
	}
}
