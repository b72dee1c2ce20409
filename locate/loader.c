#include "locate/loader.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include "locate/hwcaps.h"
#include "locate/ldcache.h"
#include "locate/library.h"
#include "locate/paths.h"
#include "locate/tokens.h"
#include "support/array.h"
#include "support/copy.h"
#include "support/nametable.h"
#include "support/prefix.h"
#include "support/report.h"
#include "support/scratch.h"
#include "support/wordlist.h"

enum { MAX_STEPS = 1000000, STEPS_PER_NAME = 50, MAX_DIRECTORY_LIST = 1 << 20 };

struct loader {
	struct load_order *order;
	struct loader_settings settings;
	const struct elf *program;
	const char *interpreter, *interpreter_soname; /* it is there before anything needs it */
	const char *own_directory;                    /* the interpreter's real one, or "" */
	const char *last_directories;
	long steps;

	/* The search at hand. */
	const char *name, *runpath;
	size_t parent;
	const char *cached;
	unsigned cached_rank;

	struct name_table names; /* of what is loaded: those asked for, and the sonames */
	struct mapped_file cache;
};

/* Takes over the text, which may be NULL. */
static const char *keep(const struct loader *loader, char *text)
{
	return text ? pool_take(&loader->order->strings, text) : NULL;
}

static const char *keep_file(const struct loader *loader, const char *path)
{
	struct mapped_file file;
	const char *text = NULL;

	if (!file_map(&file, path) && file.contents.size &&
	    file.contents.size <= MAX_DIRECTORY_LIST)
		text = pool_copy(&loader->order->strings, (const char *)file.contents.bytes,
				 file.contents.size);
	file_unmap(&file);
	return text;
}

/* False for a file that the loader passes over. Sets the soname and the identity. */
static bool examine(const struct loader *loader, const char *path, struct loaded_file *item)
{
	struct string_pool *strings = &loader->order->strings;
	struct mapped_elf mapped;

	if (!path)
		return false;

	bool suits = library_map(&mapped, path) && mapped.elf.machine == loader->program->machine &&
		     mapped.elf.word_size == loader->program->word_size;

	if (suits) {
		item->path = pool_string(strings, path);
		item->soname = pool_string(strings, library_soname(&mapped.elf));
		item->device = mapped.file.device;
		item->inode = mapped.file.inode;
		item->parent = loader->parent;
		item->rpath = NULL;
	}
	file_unmap(&mapped.file);
	return suits;
}

bool loader_has(const struct load_order *order, dev_t device, ino_t inode)
{
	for (size_t i = 0; i < order->count; i++)
		if (order->items[i].inode == inode && order->items[i].device == device)
			return true;
	return false;
}

static bool load(struct loader *loader, const char *path)
{
	struct load_order *order = loader->order;
	struct loaded_file item;

	if (--loader->steps < 0 || !examine(loader, path, &item))
		return false;
	if (loader_has(order, item.device, item.inode))
		return true;
	*(struct loaded_file *)array_add(&order->items, &order->count, sizeof(item)) = item;
	if (!order->musl)
		name_table_add(&loader->names, item.soname);
	return true;
}

static bool load_from(struct loader *loader, const char *list, const char *separators)
{
	bool is_found = false;

	if (!list || !*list)
		return false;
	for (char *directory; !is_found && loader->steps > 0 &&
			      (directory = path_in_next_directory(&list, separators, ""));
	     free(directory)) {
		const char *levels =
			loader->order->musl ? "" : hwcaps_in(directory, loader->program);

		for (struct word level = { .length = 1 }; !is_found && level.length;) {
			level = word_next(&levels);
			is_found = load(loader,
					scratch_text("%s%s%.*s%s", directory,
						     level.length ? HWCAPS_DIRECTORY : "",
						     (int)level.length, level.start, loader->name));
		}
	}
	return is_found;
}

static bool load_by_rpaths(struct loader *loader)
{
	for (size_t i = loader->parent;; i = loader->order->items[i].parent) {
		if (load_from(loader, loader->order->items[i].rpath, ":"))
			return true;
		if (!i)
			return false;
	}
}

static void consider_cached(const struct ld_cache_entry *entry, void *context)
{
	struct loader *loader = context;
	struct loaded_file item;

	if (strcmp(entry->name, loader->name) != 0)
		return;

	unsigned rank = entry->is_cpu_variant ? hwcaps_rank(entry->path, loader->program) : 1;

	if (rank > loader->cached_rank && examine(loader, entry->path, &item)) {
		loader->cached = item.path;
		loader->cached_rank = rank;
	}
}

static bool load_from_cache(struct loader *loader)
{
	loader->cached_rank = 0;
	(void)ld_cache_each(loader->cache.contents, consider_cached, loader);
	return loader->cached_rank && load(loader, loader->cached);
}

bool loader_musl_holds(const char *name)
{
	return wordlist_has("libc libpthread librt libm libdl libutil libxnet",
			    (struct word){ name, strcspn(name, ".") });
}

static bool search(struct loader *loader)
{
	const char *name = loader->name, *library_path = loader->settings.library_path;

	if (strchr(name, '/'))
		return load(loader, keep(loader, file_absolute_path(name)));
	if (loader->order->musl)
		return loader_musl_holds(name)
			       ? load(loader, loader->interpreter)
			       : load_from(loader, library_path, ":\n") || load_by_rpaths(loader) ||
					 load_from(loader, loader->last_directories, ":\n");
	if (loader->interpreter && !strcmp(name, loader->interpreter_soname))
		return load(loader, loader->interpreter);
	return (!loader->runpath && load_by_rpaths(loader)) ||
	       load_from(loader, library_path, ":;") || load_from(loader, loader->runpath, ":") ||
	       load_from_cache(loader) || load_from(loader, loader->last_directories, ":");
}

/* NULL stays so. */
static const char *expand(struct loader *loader, const char *text)
{
	const char *path = loader->order->items[loader->parent].path;

	if (!text)
		return NULL;
	/* The kernel resolves the links in a program's path, but nobody does in a library's. */
	if (!loader->parent && strchr(text, '$'))
		path = keep(loader, path_resolve("", path));
	text = keep(loader, tokens_expand(text, path, loader->own_directory));
	loader->steps -= (long)(strlen(text) / 64);
	return text;
}

static void need(struct loader *loader, const char *name)
{
	loader->steps--;
	if (!name || !*name || name_table_find(&loader->names, name))
		return;
	loader->steps -= STEPS_PER_NAME;
	loader->name = expand(loader, name);
	if (search(loader))
		name_table_add(&loader->names, loader->name);
}

static void preload(struct loader *loader, const char *list)
{
	char *names = copy_text(list ? list : ""), *rest = names;

	while (rest && loader->steps > 0)
		need(loader, strsep(&rest, ": \t\n"));
	free(names);
}

static const char *directories_of(struct loader *loader, const struct elf *elf, uint64_t tag)
{
	return expand(loader, library_string(elf, tag, MAX_DIRECTORY_LIST));
}

static void load_needs(struct loader *loader, const struct elf *elf)
{
	static const uint32_t tags[] = { DT_NEEDED, DT_FILTER, DT_AUXILIARY };
	struct span strings = library_strings(elf);
	const char *musl = loader->order->musl;
	uint64_t name;

	/* To glibc a RUNPATH voids the RPATH, and is not handed down. To musl they are alike. */
	loader->runpath = directories_of(loader, elf, DT_RUNPATH);
	if (!loader->runpath || musl)
		loader->order->items[loader->parent].rpath =
			loader->runpath ? loader->runpath : directories_of(loader, elf, DT_RPATH);
	if (!loader->parent && (loader->interpreter || elf_dynamic_value(elf, DT_NEEDED, &name))) {
		preload(loader, loader->settings.preload);
		preload(loader, musl ? NULL : keep_file(loader, "/etc/ld.so.preload"));
	}
	for (size_t i = 0; i < COUNT_OF(tags); i++)
		for (uint64_t next = 0;
		     loader->steps > 0 && elf_next_dynamic_value(elf, tags[i], &next, &name);)
			need(loader, span_short_string(strings, name, PATH_MAX));
}

/* /usr/lib/ld-musl-ARCH.so.1 reads /usr/etc/ld-musl-ARCH.path. */
static void learn_musl(struct loader *loader)
{
	const char *path = loader->interpreter, *name = basename(path);
	const char *folder = memrchr(path, '/', (size_t)(name - 1 - path));
	const char *list = keep_file(loader, scratch_text("%.*s/etc/%.*s.path",
							  folder ? (int)(folder - path) : 0, path,
							  (int)strcspn(name, "."), name));

	loader->order->musl = path;
	loader->last_directories = list ? list : "/lib:/usr/local/lib:/usr/lib";
}

/* One that was built for another prefix, as Nix's and Homebrew's are, has its own cache. */
static const char *cache_named_in(const struct loader *loader, const char *interpreter)
{
	static const char ending[] = "/ld.so.cache";
	struct mapped_file file;
	const char *path = NULL;

	if (!file_map(&file, interpreter) && file.contents.size && !file_is_sparse(&file)) {
		const char *start = (const char *)file.contents.bytes;
		const char *at = memmem(start, file.contents.size, ending, sizeof(ending));

		while (at && at > start && at[-1])
			at--;
		if (at && (at = strchr(at, '/')))
			path = keep(loader, format_text("%.*s", PATH_MAX, at));
	}
	file_unmap(&file);
	return path;
}

static void learn_interpreter(struct loader *loader)
{
	struct elf_segment segment;
	struct loaded_file item;
	const char *cache = LD_CACHE_PATH, *name = NULL;

	if (elf_segment_of_type(loader->program, PT_INTERP, &segment))
		name = span_short_string(segment.contents, 0, PATH_MAX);
	if (name && examine(loader, keep(loader, file_absolute_path(name)), &item)) {
		char *directory = path_resolve("", item.path);

		*strrchr(directory, '/') = '\0';
		loader->interpreter = item.path;
		loader->interpreter_soname = item.soname;
		loader->own_directory = keep(loader, directory);
		loader->last_directories =
			keep(loader, format_text("%s/:/lib64:/usr/lib64:/lib:/usr/lib",
						 loader->own_directory));
		cache = cache_named_in(loader, item.path);
		if (has_prefix(basename(item.path), "ld-musl-") || (!cache && !*item.soname))
			learn_musl(loader);
	}
	if (cache && !file_map(&loader->cache, cache) && file_is_sparse(&loader->cache))
		file_unmap(&loader->cache);
}

/* The loader distrusts the environment of a program that changes its user or group. */
static bool is_secure(const char *path)
{
	struct stat status;

	return !stat(path, &status) &&
	       ((status.st_mode & S_ISUID && status.st_uid != getauxval(AT_UID)) ||
		(status.st_mode & S_ISGID && status.st_gid != getauxval(AT_GID)));
}

static void load_all(struct loader *loader)
{
	struct load_order *order = loader->order;

	learn_interpreter(loader);
	loader->settings.library_path = expand(loader, loader->settings.library_path);
	for (; loader->parent < order->count && loader->steps > 0; loader->parent++) {
		struct mapped_elf mapped;

		if (library_map(&mapped, order->items[loader->parent].path))
			load_needs(loader, &mapped.elf);
		file_unmap(&mapped.file);
	}
	loader->parent = 0;
	load(loader, loader->interpreter);
}

struct loader_settings loader_own_settings(void)
{
	return (struct loader_settings){ getenv("LD_PRELOAD"), getenv("LD_LIBRARY_PATH") };
}

const char *loader_list(struct load_order *order, const char *path, struct loader_settings settings)
{
	struct mapped_elf program;
	struct loader loader = { .order = order,
				 .program = &program.elf,
				 .own_directory = "",
				 .last_directories = LIBRARY_DEFAULT_DIRECTORIES,
				 .steps = MAX_STEPS };

	*order = (struct load_order){ 0 };
	if (!is_secure(path))
		loader.settings = settings;
	if (library_map(&program, path) && load(&loader, path))
		load_all(&loader);
	file_unmap(&program.file);
	file_unmap(&loader.cache);
	name_table_free(&loader.names);
	if (loader.steps <= 0)
		return failure("%s: finding its libraries takes more than the limit of %d steps; "
			       "give FILE as a path",
			       path, MAX_STEPS);
	return NULL;
}

void loader_free(struct load_order *order)
{
	free(order->items);
	pool_free(&order->strings);
	*order = (struct load_order){ 0 };
}
