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
	if (err && ((matches->list.is_all && !file->target.elf.machine) || found->is_globbed)) {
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
	matches->has_excluded |= file->set.has_excluded;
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

static bool has_namesake(const struct target *target, const struct matches *matches, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		for (size_t k = 0; k < matches[i].count; k++) {
			const struct target *other = &matches[i].files[k].target;

			if (!target_is_same_file(other, target) &&
			    !strcmp(short_name(other), short_name(target)))
				return true;
		}
	}
	return false;
}

void matches_tag_files(struct matches *matches, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		for (size_t k = 0; k < matches[i].count; k++) {
			struct target *target = &matches[i].files[k].target;

			target->tag = has_namesake(target, matches, count) ? target->whole_path
									   : short_name(target);
		}
	}
}

static void note_unmapped(const struct matches *matches, const char *file)
{
	struct name_list unmapped = { 0 };

	for (size_t i = 0; i < matches->count; i++) {
		const struct found_file *found = &matches->files[i].target.found;

		if (found->is_globbed && !found->pid)
			name_list_add(&unmapped, "%s", basename(found->path));
	}

	AUTOFREE char *names = name_list_take(&unmapped);

	if (names)
		report_warning("%s: no process of -p maps these now: %s", file, names);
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
		matches_tag_files(matches, 1);
	if (!err && matches->scope.chosen.pids.count)
		note_unmapped(matches, request->file);
	return err;
}

bool matches_name_file(const struct matches *matches, size_t count, const char *path)
{
	for (size_t i = 0; i < count; i++)
		if (file_list_has(&matches[i].list, path))
			return true;
	return false;
}
