#include "find/matches.h"

#include <stdlib.h>

#include "find/select.h"
#include "support/report.h"

static const char *search_file(struct matches *matches, const struct found_file *found,
			       const struct match_request *request)
{
	struct matched_file *file = &matches->files[matches->count++];
	const char *err = target_open_found(&file->target, found, request->symbol_file);

	file->set = (struct function_set){ 0 };
	/* A process may run code from any file, as a compiler inside it does. */
	if (err && matches->list.is_all && !file->target.elf.machine) {
		report_detail("%s", err);
		err = NULL;
	} else if (!err && !(request->needs_kernel && (err = target_check_kernel(&file->target)))) {
		err = select_functions(&file->set, &file->target, &matches->pattern,
				       request->any_address);
	}
	if (!err && matches->pattern.selects_inlined && file->set.debuginfo.why_no_dwarf) {
		const char *lack =
			failure("%s: -a: %s", found->name, file->set.debuginfo.why_no_dwarf);

		if (!matches->list.is_several)
			err = lack;
		else if (file->set.count)
			report_warning("%s", lack);
	}
	for (size_t i = 0; i < file->set.clone_count; i++)
		name_list_add(&matches->clones, "%s", file->set.clones[i].name);
	matches->has_nothing &= functions_are_none(&file->set);
	/* A process may map more files than we may keep open. */
	if (!err && functions_are_none(&file->set) && matches->list.is_several) {
		functions_free(&file->set);
		target_close(&file->target);
		matches->count--;
	}
	return err;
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
	const char *err = file_list_find(&matches->list, request->file, &matches->scope);
	uint64_t number;

	if (!err && list->is_several && request->symbol_file)
		err = "-S: holds the names of one file, but FILE means several";
	if (!err && list->is_several && matches->pattern.text && !matches->pattern.selects_usdt &&
	    select_parse_number(matches->pattern.text, &number) >= NUMBER_ADDRESS)
		err = failure("%s: is a place in one file, but FILE means several",
			      matches->pattern.text);
	matches->files = xcalloc(list->count, sizeof(*matches->files));
	matches->has_nothing = true;
	if (matches->pattern.selects_inlined && matches->pattern.whole_name)
		matches->pattern.clones = CLONES_TAKEN;
	for (size_t i = 0; !err && i < list->count; i++)
		err = search_file(matches, &list->items[i], request);
	if (!err && list->is_several)
		tag_files(matches);
	return err;
}
