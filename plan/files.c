#include "plan/files.h"

#include <stdlib.h>

/*
 * Each spec has opened its files for itself, but exits are shared only within one target. So all
 * the specs of a file take the first target that has a symbol file, or else the very first.
 */
static const char *share_target(struct plan_file *earlier, struct plan_file *file)
{
	const char *symbol_file = file->spec->symbol_file;

	for (struct plan_file *other = earlier; other < file; other++) {
		if (!target_is_same_file(other->target, file->target))
			continue;
		if (symbol_file && other->spec->symbol_file &&
		    !file_is_at(&other->target->debug.file, symbol_file))
			return failure("%s: has two different symbol files; give it only one",
				       file->target->name);
		if (symbol_file)
			other->target = file->target;
		else
			file->target = other->target;
	}
	return NULL;
}

static const char *check_architecture(const struct target *target, const struct target *first)
{
	if (abi_of(&target->elf) == abi_of(&first->elf))
		return NULL;
	return failure("%s: is for another architecture than %s; probe them in two commands",
		       target->whole_path, first->whole_path);
}

const char *plan_files_open(struct plan_file **files, size_t *count, const struct query *query,
			    struct matches *matches)
{
	const char *err = NULL;
	bool are_several = false;

	*files = NULL;
	*count = 0;
	for (size_t i = 0; i < query->spec_count; i++) {
		for (size_t k = 0; !err && k < matches[i].count; k++) {
			struct plan_file *file = array_add(files, count, sizeof(*file));

			file->spec = &query->specs[i];
			file->target = &matches[i].files[k].target;
			file->set = &matches[i].files[k].set;
			if (!(err = check_architecture(file->target, (*files)->target)))
				err = share_target(*files, file);
		}
	}
	for (size_t i = 0; i < *count; i++) {
		struct plan_file *file = &(*files)[i];

		file->globals = globals_open(file->target, &file->set->debuginfo);
		usage_open(&file->usage, file->target);
		are_several |= file->spec->side == SIDE_MAIN && file->target != (*files)->target;
	}
	if (are_several && query->spec_count > 1)
		matches_tag_files(matches, query->spec_count);
	return err;
}

void plan_files_close(struct plan_file *files, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		globals_close(files[i].globals);
		usage_close(&files[i].usage);
	}
	free(files);
}
