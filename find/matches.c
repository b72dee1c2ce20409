#include "find/matches.h"

#include <stdlib.h>

#include "find/select.h"
#include "support/report.h"

static const char *search_file(struct matches *matches, const struct found_file *found,
			       const struct match_request *request)
{
	struct matched_file *file = &matches->files[matches->count++];
	const char *problem = target_open_found(&file->target, found, request->symbol_file);

	file->set = (struct function_set){ 0 };
	/* A process may run code from any file, as a compiler inside it does. */
	if (problem && matches->list.is_all && !file->target.elf.machine) {
		report_detail("%s", problem);
		problem = NULL;
	} else if (!problem &&
		   !(request->needs_kernel && (problem = target_check_kernel(&file->target)))) {
		problem = select_functions(&file->set, &file->target, &matches->pattern,
					   request->any_address);
	}
	if (!problem && matches->pattern.selects_copies && file->set.why_no_dwarf) {
		const char *lack = failure("%s: -a: %s", found->name, file->set.why_no_dwarf);

		if (!matches->list.is_several)
			problem = lack;
		else if (file->set.count)
			report_warning("%s", lack);
	}
	for (size_t i = 0; i < file->set.clone_count; i++)
		roll_add(&matches->clones, "%s", file->set.clones[i].name);
	matches->has_nothing &= functions_are_none(&file->set);
	/* A process may map more files than we may keep open. */
	if (!problem && functions_are_none(&file->set) && matches->list.is_several) {
		functions_free(&file->set);
		target_close(&file->target);
		matches->count--;
	}
	return problem;
}

static const char *short_name(const struct target *target)
{
	const struct found_file *found = &target->found;

	return basename(found->pid && !target->elf.base ? found->home_path : target->whole_path);
}

static void tag_files(struct matches *matches)
{
	struct matched_file *end = matches->files + matches->count;

	for (struct matched_file *file = matches->files; file < end; file++) {
		file->target.tag = short_name(&file->target);
		for (const struct matched_file *other = matches->files; other < end; other++)
			if (other != file &&
			    !strcmp(short_name(&other->target), short_name(&file->target)))
				file->target.tag = file->target.whole_path;
	}
}

const char *matches_find(struct matches *matches, const struct match_request *request)
{
	const struct file_list *list = &matches->list;
	const char *problem = file_list_find(&matches->list, request->file, &matches->scope);
	uint64_t number;

	if (!problem && list->is_several && request->symbol_file)
		problem = "-S: holds the names of one file, but FILE means several";
	if (!problem && list->is_several && matches->pattern.text &&
	    !matches->pattern.selects_markers &&
	    select_parse_number(matches->pattern.text, &number) >= NUMBER_ADDRESS)
		problem = failure("%s: is a place in one file, but FILE means several",
				  matches->pattern.text);
	matches->files = allocate(list->count, sizeof(*matches->files));
	matches->has_nothing = true;
	if (matches->pattern.selects_copies && matches->pattern.whole_name)
		matches->pattern.clones = CLONES_TAKEN;
	for (size_t i = 0; !problem && i < list->count; i++)
		problem = search_file(matches, &list->items[i], request);
	if (!problem && list->is_several)
		tag_files(matches);
	return problem;
}
