#include "locate/splitfile.h"

#include <stdlib.h>

#include "locate/debugfile.h"
#include "locate/paths.h"
#include "support/report.h"

enum { PACKAGE_PLACES = 3, UNIT_PLACES = 5 };

/* These two give a path as the file's own root sees it, for the caller to free. */
static char *package_path(const struct split_files *files, unsigned place)
{
	const char *home = files->found->home_path;

	if (place == 0)
		return xasprintf("%s.dwp", home);
	if (place == 1)
		return xasprintf(DEBUG_DIRECTORY "%s.dwp", home);

	AUTOFREE char *beside = debug_file_path_beside(files->found, files->debug_path, ".");

	return xasprintf("%s/%s.dwp", beside, basename(files->debug_path));
}

/* Where it was built; and then beside the program or its debug file, since those may have moved. */
static char *unit_path(const struct split_files *files, const char *directory, const char *name,
		       unsigned place)
{
	const struct found_file *found = files->found;

	if (place > 0)
		return debug_file_path_beside(found, place <= 2 ? found->path : files->debug_path,
					      place % 2 ? name : basename(name));

	AUTOFREE char *path =
		*name == '/' || !directory ? xstrdup(name) : xasprintf("%s/%s", directory, name);

	return *path == '/' ? xstrdup(path) : debug_file_path_beside(found, found->path, path);
}

static struct span map_once(struct split_files *files, const char *path)
{
	struct mapped_file file;
	const char *cause = file_map(&file, path);

	if (cause) {
		report_detail("no split DWARF in %s: %s", path, cause);
		return (struct span){ 0 };
	}
	if (number_table_get(&files->mapped, file.inode, file.device) || file_is_sparse(&file)) {
		file_unmap(&file);
		return (struct span){ 0 };
	}
	report_detail("looking for split DWARF in %s", path);
	/* A program may have more units than we can have descriptors. */
	file_keep_mapping_only(&file);
	number_table_set(&files->mapped, file.inode, file.device,
			 memcpy(xcalloc(1, sizeof(file)), &file, sizeof(file)));
	return file.contents;
}

struct span split_files_next(struct split_files *files, const char *directory, const char *name,
			     unsigned *attempt)
{
	const char *root = files->found->root;
	struct span contents = { 0 };

	/* Each place is tried below the process's root, and then below ours. */
	for (; !contents.size && *attempt / 2 < (name ? UNIT_PLACES : PACKAGE_PLACES); ++*attempt) {
		bool is_ours = *attempt % 2;

		if (!is_ours && !*root)
			continue;

		AUTOFREE char *own = name ? unit_path(files, directory, name, *attempt / 2)
					  : package_path(files, *attempt / 2);
		AUTOFREE char *path = path_below(is_ours ? "" : root, own);

		contents = map_once(files, path);
	}
	return contents;
}

void split_files_close(struct split_files *files)
{
	for (size_t i = 0; i < files->mapped.capacity; i++)
		if (files->mapped.slots[i].item)
			file_unmap(files->mapped.slots[i].item);
	number_table_free_items(&files->mapped);
}
