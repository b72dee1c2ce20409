#include "find/debuginfo.h"

#include <stdlib.h>

#include "support/report.h"

static const char *open_once(struct function_set *set, const struct target *target)
{
	bool is_apart = target->debug.file.path && dwarf_is_in(&target->debug.elf);
	const struct elf *debug = is_apart ? &target->debug.elf : &target->elf;
	const char *path = is_apart ? target->debug.file.path : target->found.path;

	if (!dwarf_is_in(debug)) {
		AUTOFREE char *id = debug_file_build_id(debug);

		return failure(
			"the file has no DWARF; build it with -g, or install its debug file%s%s",
			id ? ", as by: debuginfod-find debuginfo " : "", id ? id : "");
	}
	set->common = xcalloc(1, sizeof(*set->common));

	const char *err = debug_file_find_common(set->common, debug, path, &target->found);

	if (err)
		return err;
	report_detail("read DWARF from %s", path);
	set->dwarf = dwarf_open(&target->elf, &target->go, debug,
				set->common->file.path ? &set->common->elf : NULL);
	return NULL;
}

const char *debuginfo_open(struct function_set *set, const struct target *target)
{
	const char *cause = set->dwarf || set->why_no_dwarf ? NULL : open_once(set, target);

	if (cause)
		set->why_no_dwarf = pool_string(&set->strings, cause);
	return set->why_no_dwarf;
}

const char *debuginfo_site_at(struct function_set *set, const struct target *target,
			      uint64_t address, struct dwarf_site *site)
{
	const char *cause = debuginfo_open(set, target);

	*site = (struct dwarf_site){ .address = address };
	return cause ? cause : dwarf_site_at(set->dwarf, address, site);
}

void debuginfo_warn(struct function_set *set, const struct target *target, const char *cause)
{
	if (!set->has_dwarf_warning)
		report_warning(
			"%s: %s; so inlined calls may be missed, and argN and retval are the "
			"registers of the ABI",
			target->name, cause);
	set->has_dwarf_warning = true;
}

const char *debuginfo_open_if_any(struct function_set *set, const struct target *target)
{
	const char *cause = debuginfo_open(set, target);

	if (cause && set->common)
		debuginfo_warn(set, target, cause);
	return cause;
}

void debuginfo_close(struct function_set *set)
{
	dwarf_close(set->dwarf);
	if (set->common)
		debug_file_close(set->common);
	free(set->common);
	set->dwarf = NULL;
	set->common = NULL;
}
