#include "find/debuginfo.h"

#include <stdlib.h>

#include "support/report.h"

static struct span next_split(void *files, const char *directory, const char *name,
			      unsigned *attempt)
{
	return split_files_next(files, directory, name, attempt);
}

static const char *open_once(struct debuginfo *info, const struct target *target)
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
	info->common = xcalloc(1, sizeof(*info->common));

	const char *err = debug_file_find_common(info->common, debug, path, &target->found);

	if (err)
		return err;
	report_detail("read DWARF from %s", path);
	info->split = xcalloc(1, sizeof(*info->split));
	*info->split = (struct split_files){ &target->found, .debug_path = path };
	info->dwarf = dwarf_open(&(struct dwarf_sources){
		.program = &target->elf,
		.go = &target->go,
		.debug = debug,
		.common = info->common->file.path ? &info->common->elf : NULL,
		.next_split = next_split,
		.context = info->split,
	});
	return NULL;
}

const char *debuginfo_open(struct debuginfo *info, const struct target *target)
{
	const char *cause = info->dwarf || info->why_no_dwarf ? NULL : open_once(info, target);

	if (cause)
		info->why_no_dwarf = xstrdup(cause);
	return info->why_no_dwarf;
}

const char *debuginfo_site_at(struct debuginfo *info, const struct target *target, uint64_t address,
			      struct dwarf_site *site)
{
	const char *cause = debuginfo_open(info, target);

	*site = (struct dwarf_site){ .address = address };
	return cause ? cause : dwarf_site_at(info->dwarf, address, site);
}

void debuginfo_warn(struct debuginfo *info, const struct target *target, const char *cause)
{
	if (!info->has_warned)
		report_warning(
			"%s: %s; so inlined calls may be missed, and argN and retval are the "
			"registers of the ABI",
			target->name, cause);
	info->has_warned = true;
}

const char *debuginfo_open_if_any(struct debuginfo *info, const struct target *target)
{
	const char *cause = debuginfo_open(info, target);

	if (cause && info->common)
		debuginfo_warn(info, target, cause);
	return cause;
}

void debuginfo_close(struct debuginfo *info)
{
	dwarf_close(info->dwarf);
	if (info->common)
		debug_file_close(info->common);
	free(info->common);
	if (info->split)
		split_files_close(info->split);
	free(info->split);
	free(info->why_no_dwarf);
	*info = (struct debuginfo){ 0 };
}
