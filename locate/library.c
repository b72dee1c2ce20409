#include "locate/library.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>

#include "locate/hwcaps.h"
#include "locate/ldcache.h"
#include "locate/paths.h"
#include "locate/sparse.h"
#include "support/memory.h"
#include "support/report.h"
#include "support/strview.h"

enum { MAX_FILES_TRIED = 1000 }; /* more files that fit one name are an error */

/* Our own ELF header, from the linker. Both classes agree on the fields that we read. */
extern const Elf32_Ehdr __ehdr_start;

struct library {
	const char *path, *name, *soname;
	dev_t device;
	ino_t inode;
	bool is_cpu_variant, is_offered;
};

struct library_search {
	const char *name;
	struct library *found; /* in the loader's order */
	size_t count, tried;
	struct string_pool strings;
};

static bool is_version_suffix(const char *text)
{
	while (text[0] == '.' && isdigit((unsigned char)text[1]))
		text = strchrnul(text + 1, '.');
	return !*text;
}

bool library_name_fits(const char *name, const char *file_name)
{
	size_t length = strlen(name);

	/* Alpine's is libc.musl-x86_64.so.1. */
	if (!strcmp(name, "libc") && has_prefix(file_name, "libc.musl-"))
		return true;
	if (strncmp(file_name, name, length) != 0)
		return false;

	const char *rest = file_name + length;

	if (has_prefix(rest, ".so"))
		return is_version_suffix(rest + strlen(".so"));
	return strstr(name, ".so") ? is_version_suffix(rest) : !*rest;
}

bool library_map(struct mapped_elf *library, const char *path)
{
	if (file_map(&library->file, path))
		return false;
	return !elf_parse(&library->elf, library->file.contents) &&
	       !sparse_check(&library->elf, &library->file);
}

struct span library_strings(const struct elf *elf)
{
	uint64_t address;

	return elf_dynamic_value(elf, DT_STRTAB, &address) ? elf_bytes_at(elf, address)
							   : (struct span){ 0 };
}

const char *library_string(const struct elf *elf, uint64_t tag, size_t max_size)
{
	uint64_t offset;

	return elf_dynamic_value(elf, tag, &offset)
		       ? span_short_string(library_strings(elf), offset, max_size)
		       : NULL;
}

const char *library_soname(const struct elf *elf)
{
	const char *soname = library_string(elf, DT_SONAME, PATH_MAX);

	return soname ? soname : "";
}

bool library_symbol(const struct elf *elf, uint32_t type, const char *name,
		    struct elf_symbol *symbol)
{
	struct elf_symbols table;

	if (elf_symbols_open(&table, elf, type))
		return false;
	for (size_t i = 1; i < table.count; i++)
		if (elf_symbol(&table, i, symbol) && symbol->section != SHN_UNDEF &&
		    !strcmp(symbol->name, name))
			return true;
	return false;
}

bool library_soname_fits(const char *name, const char *path)
{
	struct mapped_elf mapped;
	bool fits =
		library_map(&mapped, path) && library_name_fits(name, library_soname(&mapped.elf));

	file_unmap(&mapped.file);
	return fits;
}

static void consider(const struct ld_cache_entry *entry, void *context)
{
	struct library_search *search = context;
	struct mapped_elf mapped;

	if (entry->path[0] != '/' || !library_name_fits(search->name, entry->name) ||
	    ++search->tried > MAX_FILES_TRIED)
		return;
	if (library_map(&mapped, entry->path) && mapped.elf.type == ET_DYN &&
	    mapped.elf.machine == __ehdr_start.e_machine &&
	    mapped.elf.word_size == sizeof(void *)) {
		struct library *library =
			array_add(&search->found, &search->count, sizeof(*library));

		library->path = pool_string(&search->strings, entry->path);
		library->name = pool_string(&search->strings, entry->name);
		library->soname = pool_string(&search->strings, library_soname(&mapped.elf));
		library->device = mapped.file.device;
		library->inode = mapped.file.inode;
		library->is_cpu_variant = entry->is_cpu_variant;
	}
	file_unmap(&mapped.file);
}

enum directory_kind { PLAIN_DIRECTORY, VARIANT_DIRECTORY, PARENT_OF_VARIANTS };

/* `path` ends in a slash. */
static void search_directory(struct library_search *search, const char *path,
			     enum directory_kind kind)
{
	DIR *directory = opendir(path);

	if (!directory && errno == ENOMEM)
		out_of_memory();
	if (!directory)
		return;
	for (const struct dirent *item; (item = readdir(directory));) {
		char *item_path = xasprintf(kind == PARENT_OF_VARIANTS ? "%s%s/" : "%s%s", path,
					    item->d_name);

		if (kind != PARENT_OF_VARIANTS)
			consider(&(struct ld_cache_entry){ item->d_name, item_path,
							   kind == VARIANT_DIRECTORY },
				 search);
		else if (item->d_name[0] != '.')
			search_directory(search, item_path, VARIANT_DIRECTORY);
		free(item_path);
	}
	closedir(directory);
}

static void search_directories(struct library_search *search, const char *list)
{
	for (char *directory; (directory = path_in_next_directory(&list, ":;", ""));
	     free(directory)) {
		AUTOFREE char *variants = xasprintf("%s" HWCAPS_DIRECTORY, directory);

		search_directory(search, variants, PARENT_OF_VARIANTS);
		search_directory(search, directory, PLAIN_DIRECTORY);
	}
}

static const char *search_cache(struct library_search *search)
{
	struct mapped_file cache;
	const char *err = file_map(&cache, LD_CACHE_PATH);

	if (err)
		return errno == ENOENT ? NULL : err;
	err = ld_cache_each(cache.contents, consider, search);
	file_unmap(&cache);
	return err;
}

static bool has_file_named(const struct library_search *search, const char *name)
{
	for (size_t i = 0; i < search->count; i++)
		if (!strcmp(search->found[i].name, name))
			return true;
	return false;
}

/* Programs ask for libz.so.1, which need not be the libz.so or libz.so.1.2 at hand. */
static bool yields_to_soname(const struct library_search *search, const struct library *library)
{
	const char *name = library->name, *soname = library->soname;

	return library_name_fits(name, soname) != library_name_fits(soname, name) &&
	       has_file_named(search, soname);
}

/* The loader stops at the first file of a name, unless this processor may not suit that one. */
static bool yields_to_earlier(const struct library_search *search, const struct library *library)
{
	for (const struct library *earlier = search->found; earlier < library; earlier++) {
		bool is_same =
			earlier->device == library->device && earlier->inode == library->inode;

		if (is_same && earlier->is_offered)
			return true;
		if (!earlier->is_cpu_variant && !strcmp(earlier->name, library->name)) {
			if (!is_same)
				report_detail("%s hides %s", earlier->path, library->path);
			return true;
		}
	}
	return false;
}

const char *library_search(const char *name, void (*offer)(const char *path, void *context),
			   void *context)
{
	struct library_search search = { .name = name };
	const char *first_directories = getenv("LD_LIBRARY_PATH");

	if (first_directories && *first_directories)
		search_directories(&search, first_directories);

	const char *err = search_cache(&search);

	if (err)
		err = failure(LD_CACHE_PATH ": %s; run ldconfig, or give the path of %s", err,
			      name);
	else if (!search.count)
		search_directories(&search, LIBRARY_DEFAULT_DIRECTORIES);
	if (search.tried > MAX_FILES_TRIED)
		err = failure("%s: too many files fit; give a path", name);

	bool is_whole_name = has_file_named(&search, name);

	for (size_t i = 0; !err && i < search.count; i++) {
		struct library *library = &search.found[i];

		if ((is_whole_name ? strcmp(library->name, name) != 0
				   : yields_to_soname(&search, library)) ||
		    yields_to_earlier(&search, library))
			continue;
		library->is_offered = true;
		offer(library->path, context);
	}
	free(search.found);
	pool_free(&search.strings);
	return err;
}
