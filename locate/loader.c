#include "locate/loader.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "locate/hwcaps.h"
#include "locate/ldcache.h"
#include "locate/library.h"
#include "locate/paths.h"
#include "support/hashtable.h"
#include "support/memory.h"
#include "support/report.h"
#include "support/strview.h"

enum { MAX_STEPS = 1000000, STEPS_PER_NAME = 50, MAX_DIRECTORY_LIST = 1 << 20 };
enum { MAX_EXPANDED = 16 << 20 };

struct loader {
	struct load_order *order;
	struct loader_settings settings;
	const struct elf *program;
	/* The interpreter is loaded before any DT_NEEDED. */
	const char *interpreter, *interpreter_soname;
	/* The library directory that the interpreter was built for, or "". */
	const char *own_directory;
	const char *last_directories;
	const char *levels; /* from hwcaps_levels(), once they are needed */
	long steps;

	/* The search at hand. */
	const char *name, *runpath;
	size_t parent;
	const char *cached;
	unsigned cached_rank;

	struct name_table names; /* the DT_NEEDED names and sonames of what is loaded */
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

/* Fills in `item` for the file at `path`. False if the loader would pass over that file. */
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

/* `name` may be relative, or NULL. */
static bool load(struct loader *loader, const char *name)
{
	struct load_order *order = loader->order;
	char *path = name ? file_absolute_path(name) : NULL;
	struct loaded_file item;
	bool suits = --loader->steps >= 0 && examine(loader, path, &item);

	free(path);
	if (!suits || loader_has(order, item.device, item.inode))
		return suits;
	item.name = pool_string(&order->strings, name);
	*(struct loaded_file *)array_add(&order->items, &order->count, sizeof(item)) = item;
	if (!order->musl)
		name_table_add(&loader->names, item.soname);
	return true;
}

static const char *levels_of(struct loader *loader)
{
	if (!loader->levels)
		loader->levels =
			keep(loader, hwcaps_levels(loader->program, loader->settings.hwcaps_prepend,
						   loader->settings.hwcaps_mask));
	return loader->levels;
}

/* `directory` ends in a slash, or is empty for the working directory. */
static bool load_in(struct loader *loader, const char *directory)
{
	AUTOFREE char *hwcaps = xasprintf("%s" HWCAPS_DIRECTORY, directory);
	AUTOFREE char *plain = xasprintf("%s%s", directory, loader->name);
	bool has_levels = !loader->order->musl && !access(hwcaps, F_OK);

	for (const char *levels = has_levels ? levels_of(loader) : ""; *levels;) {
		struct strview level = path_list_next(&levels);
		AUTOFREE char *variant = xasprintf("%s%.*s/%s", hwcaps, (int)level.length,
						   level.start, loader->name);

		if (level.length && load(loader, variant))
			return true;
	}
	return load(loader, plain);
}

static bool load_from(struct loader *loader, const char *list, const char *separators)
{
	bool is_found = false;

	if (!list || !*list)
		return false;
	while (list && !is_found && loader->steps > 0) {
		const char *end = list + strcspn(list, separators), *last = end;

		while (last > list && last[-1] == '/')
			last--;

		char *directory =
			xasprintf("%.*s%s", (int)(last - list), list, end > list ? "/" : "");

		is_found = load_in(loader, directory);
		free(directory);
		list = *end ? end + 1 : NULL;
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

	unsigned rank = entry->is_cpu_variant ? hwcaps_rank(entry->path, levels_of(loader)) : 1;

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
			    (struct strview){ name, strcspn(name, ".") });
}

static bool search(struct loader *loader)
{
	const char *name = loader->name, *library_path = loader->settings.library_path;

	if (strchr(name, '/'))
		return load(loader, name);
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

/* The length of $NAME or ${NAME} at the start of the text, or 0. */
static size_t token_length(const char *text, const char *name)
{
	bool has_brace = text[1] == '{';
	size_t end = 1 + has_brace + strlen(name);

	if (!has_prefix(text + 1 + has_brace, name))
		return 0;
	if (has_brace)
		return text[end] == '}' ? end + 1 : 0;
	return is_identifier_char(text[end]) ? 0 : end;
}

/* $LIB is built into the loader, and follows from its directory: lib64, or lib/x86_64-linux-gnu. */
static const char *value_of_lib(const char *loader_directory)
{
	const char *value = "lib";

	for (const char *at = loader_directory; (at = strstr(at, "/lib"));)
		value = ++at;
	return value;
}

/*
 * Replaces $ORIGIN, $LIB and $PLATFORM in text from the file at `path`, as a loader in that
 * directory would. The caller frees the result.
 */
static char *expand_tokens(const char *text, const char *path, const char *loader_directory)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): that is how it is handed over */
	const char *platform = (const char *)getauxval(AT_PLATFORM);
	size_t capacity = 1, written = 0, length;
	char *expanded = xcalloc(capacity, 1);

	for (; *text && written < MAX_EXPANDED; text += length) {
		struct strview value = { text, 1 };

		if (*text != '$')
			value.length = length = strcspn(text, "$");
		else if ((length = token_length(text, "ORIGIN")))
			value = strview_between(path, basename(path) - 1);
		else if ((length = token_length(text, "LIB")))
			value = strview_of(value_of_lib(loader_directory));
		else if (platform && (length = token_length(text, "PLATFORM")))
			value = strview_of(platform);
		else
			length = 1;
		if (written + value.length >= capacity) {
			capacity = 2 * (written + value.length);
			expanded = xreallocarray(expanded, capacity, 1);
		}
		memcpy(expanded + written, value.start, value.length);
		written += value.length;
	}
	expanded[written] = '\0';
	return expanded;
}

/* The path whose folder is $ORIGIN. Only the kernel resolves links, in a program that it starts. */
static const char *origin_path(const struct loader *loader)
{
	const struct loaded_file *item = &loader->order->items[loader->parent];

	if (!loader->parent && !loader->settings.loader)
		return keep(loader, path_resolve("", item->path));

	/* The loader keeps a leading "./", and --inhibit-rpath compares names as spelled. */
	const char *directory = *item->name == '/' ? NULL : keep(loader, getcwd(NULL, 0));

	return directory
		       ? keep(loader, xasprintf("%s/%s", directory[1] ? directory : "", item->name))
		       : item->path;
}

/* Expands the tokens in `text`, which may be NULL, at a cost in steps. */
static const char *expand(struct loader *loader, const char *text)
{
	if (!text)
		return NULL;
	text = keep(loader, expand_tokens(text, strchr(text, '$') ? origin_path(loader) : "/",
					  loader->own_directory));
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
	char *names = xstrdup(list ? list : ""), *rest = names;

	while (rest && loader->steps > 0)
		need(loader, strsep(&rest, ": \t\n"));
	free(names);
}

static const char *directories_of(struct loader *loader, const struct elf *elf, uint64_t tag)
{
	const char *list = library_string(elf, tag, MAX_DIRECTORY_LIST);
	const char *inhibited = loader->settings.inhibit_rpath;
	/* To the loader the program has no name. */
	const char *name = loader->parent ? loader->order->items[loader->parent].name : "";

	if (list && inhibited && path_list_has(inhibited, strview_of(name)))
		return "";
	return expand(loader, list);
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
		preload(loader, loader->settings.later_preload);
		preload(loader, musl ? NULL : keep_file(loader, "/etc/ld.so.preload"));
	}
	for (size_t i = 0; i < COUNT_OF(tags); i++)
		for (uint64_t next = 0;
		     loader->steps > 0 && elf_next_dynamic_value(elf, tags[i], &next, &name);)
			need(loader, span_short_string(strings, name, PATH_MAX));
}

/* The string in the interpreter's file that holds `needle`, from its first slash on; or NULL. */
static const char *path_named_in(const struct loader *loader, struct span interpreter,
				 struct span needle)
{
	const unsigned char *found = interpreter.size ? memmem(interpreter.bytes, interpreter.size,
							       needle.bytes, needle.size)
						      : NULL;

	if (!found)
		return NULL;
	while (found > interpreter.bytes && found[-1])
		found--;

	const char *text =
		span_short_string(interpreter, (uint64_t)(found - interpreter.bytes), PATH_MAX);

	return text && (text = strchr(text, '/')) ? pool_string(&loader->order->strings, text)
						  : NULL;
}

/* musl's loader, started as /usr/lib/ld-musl-ARCH.so.1, reads /usr/etc/ld-musl-ARCH.path. */
static void learn_musl(struct loader *loader, const char *name, const char *path_file)
{
	const char *folder =
		*name == '/' ? memrchr(name, '/', (size_t)(basename(name) - 1 - name)) : NULL;
	AUTOFREE char *path =
		xasprintf("%.*s%s", folder ? (int)(folder - name) : 0, name, path_file);
	const char *list = keep_file(loader, path);

	loader->order->musl = loader->interpreter;
	loader->last_directories = list ? list : "/lib:/usr/local/lib:/usr/lib";
}

/* The string at that offset, if it has the form /.../ and names a folder of libraries. */
static const char *system_directory_at(struct span interpreter, uint64_t offset)
{
	const char *text = span_u8(interpreter, offset) == '/'
				   ? span_short_string(interpreter, offset, PATH_MAX)
				   : NULL;

	return text && text[strlen(text) - 1] == '/' && strstr(text, "/lib") ? text : NULL;
}

/*
 * glibc's loader has its default directories built in, as consecutive strings. They hold even if
 * the loader is copied elsewhere.
 */
static void learn_system_directories(struct loader *loader, struct span interpreter)
{
	enum { MAX_DIRECTORIES = 16 };
	const char *first = NULL, *directory;
	char *list = NULL;
	uint64_t at = 0;

	while (!first && ++at < interpreter.size)
		if (!span_u8(interpreter, at - 1))
			first = system_directory_at(interpreter, at);
	if (!first)
		return;
	for (int i = 0; i < MAX_DIRECTORIES && (directory = system_directory_at(interpreter, at));
	     i++, at += strlen(directory) + 1)
		text_extend(&list, ":", directory);
	loader->last_directories = keep(loader, list);
	loader->own_directory = pool_copy(&loader->order->strings, first, strlen(first) - 1);
}

/*
 * Reads the interpreter's built-in paths, and returns that of its cache, or NULL. A loader that was
 * built for another prefix, as Nix's and Homebrew's are, has a cache of its own.
 */
static const char *learn_from_contents(struct loader *loader, const char *name)
{
	struct mapped_file file;
	struct span contents = { 0 };

	if (!file_map(&file, loader->interpreter) && !file_is_sparse(&file))
		contents = file.contents;

	const char *cache = path_named_in(loader, contents, SPAN_OF("/ld.so.cache\0"));
	const char *path_file = path_named_in(loader, contents, SPAN_OF("/etc/ld-musl-"));

	if (path_file)
		learn_musl(loader, name, path_file);
	else
		learn_system_directories(loader, contents);
	file_unmap(&file);
	return cache;
}

static void learn_interpreter(struct loader *loader)
{
	const struct loader_settings *settings = &loader->settings;
	struct elf_segment segment;
	struct loaded_file item;
	const char *cache = LD_CACHE_PATH, *path = settings->loader;

	if (!path && elf_segment_of_type(loader->program, PT_INTERP, &segment))
		path = span_short_string(segment.contents, 0, PATH_MAX);
	if (path && examine(loader, keep(loader, file_absolute_path(path)), &item)) {
		char *directory = path_resolve("", item.path);

		*strrchr(directory, '/') = '\0';
		loader->interpreter = item.path;
		loader->interpreter_soname = item.soname;
		loader->own_directory = keep(loader, directory);
		loader->last_directories =
			keep(loader, xasprintf("%s/:/lib64:/usr/lib64:/lib:/usr/lib",
					       loader->own_directory));
		cache = learn_from_contents(loader,
					    settings->loader ? settings->loader_name : path);
	}
	if (cache && !settings->inhibits_cache && !file_map(&loader->cache, cache) &&
	    file_is_sparse(&loader->cache))
		file_unmap(&loader->cache);
}

/* The loader distrusts the environment of a program that changes its user or group. */
static bool is_secure(const char *path)
{
	struct stat status;

	return !stat(path, &status) && ((status.st_mode & S_ISUID && status.st_uid != getuid()) ||
					(status.st_mode & S_ISGID && status.st_gid != getgid()));
}

static void load_all(struct loader *loader)
{
	struct load_order *order = loader->order;

	learn_interpreter(loader);
	if (!order->musl)
		loader->settings.library_path = expand(loader, loader->settings.library_path);
	if (!order->musl && loader->interpreter && loader->settings.audit &&
	    *loader->settings.audit)
		order->doubt = "an auditor of the loader may choose other files";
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
	return (struct loader_settings){ .preload = getenv("LD_PRELOAD"),
					 .library_path = getenv("LD_LIBRARY_PATH"),
					 .audit = getenv("LD_AUDIT") };
}

const char *loader_list(struct load_order *order, const char *path, struct loader_settings settings)
{
	struct mapped_elf program;
	struct loader loader = { .order = order,
				 .program = &program.elf,
				 .own_directory = "",
				 .last_directories = LIBRARY_DEFAULT_DIRECTORIES,
				 .steps = MAX_STEPS };

	*order = (struct load_order){ .is_by_loader = settings.loader };
	if (settings.loader || !is_secure(path))
		loader.settings = settings;
	if (library_map(&program, path) &&
	    load(&loader, settings.loader ? settings.program_name : path))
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
