#include "locate/filelist.h"

#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <unistd.h>

#include "locate/linkmap.h"
#include "locate/program.h"
#include "support/file.h"
#include "support/memory.h"
#include "support/report.h"

static bool is_same(const struct found_file *a, const struct found_file *b)
{
	if (!file_identities_match(&a->identity, &b->identity) || a->inside != b->inside)
		return false;
	return !strcmp(a->member ? a->member : "", b->member ? b->member : "");
}

/* Takes over `found`; drops it if it has an `err`, has no path or is listed. Returns `err`. */
static const char *add(struct file_list *list, struct found_file *found, const char *err)
{
	bool is_new = !err && found->path;

	if (is_new)
		found->identity = file_identity(found->path);
	for (size_t i = 0; is_new && i < list->count; i++)
		is_new = !is_same(&list->items[i], found);
	if (is_new)
		*(struct found_file *)array_add(&list->items, &list->count, sizeof(*found)) =
			*found;
	else
		found_file_free(found);
	return err;
}

static void add_loaded(struct file_list *list, const struct load_order *order,
		       const struct load_order *program)
{
	for (size_t i = 0; i < order->count; i++) {
		struct found_file found;

		locate_loaded(&found, order->items[i].path, program);
		add(list, &found, NULL);
	}
	list->ordered_count = list->count;
}

static const char *add_mapped(struct file_list *list, pid_t pid)
{
	struct process process;
	const char *err = process_open(&process, pid);
	size_t ordered_count = err ? 0 : link_map_sort(&process);

	for (size_t i = 0; !err && i < process.count; i++) {
		struct found_file found;

		if (!process.mappings[i].inode)
			continue;

		const char *flaw =
			add(list, &found, locate_mapping(&found, &process, &process.mappings[i]));

		if (flaw)
			report_warning("%s", flaw);
		else if (i < ordered_count)
			list->ordered_count = list->count;
	}
	process_close(&process);
	return err;
}

/*
 * The descendants of a process that lie in a container, for the caller to free. `is_wrapper` tells
 * whether all do, and the process itself lies outside that.
 */
static struct pid_list contained_below(const struct file_scope *scope, pid_t pid, bool *is_wrapper)
{
	struct pid_list tree = pid_tree_family(&scope->tree, &(struct pid_list){ &pid, 1 });
	size_t count = 0;

	*is_wrapper = tree.count > 1;
	for (size_t i = 1; i < tree.count; i++) {
		bool is_apart = pids_is_contained(tree.items[i], pid);

		*is_wrapper &= is_apart;
		if (is_apart || pids_is_contained(tree.items[i], getpid()))
			tree.items[count++] = tree.items[i];
	}
	tree.count = count;
	return tree;
}

enum { KIND_SIZE = EI_NIDENT + 4 };

/* The start of an ELF header, up to its machine. */
static bool read_kind(const char *path, unsigned char header[static KIND_SIZE])
{
	struct mapped_file file;
	bool is_read = !file_map(&file, path) && file.contents.size >= KIND_SIZE &&
		       !memcmp(file.contents.bytes, ELFMAG, SELFMAG);

	if (is_read)
		memcpy(header, file.contents.bytes, KIND_SIZE);
	file_unmap(&file);
	return is_read;
}

static bool are_of_one_kind(const unsigned char *a, const unsigned char *b)
{
	return a[EI_CLASS] == b[EI_CLASS] && !memcmp(a + EI_NIDENT + 2, b + EI_NIDENT + 2, 2);
}

/* One run has one architecture. A descendant's file that the user did not name must not stop it. */
static void drop_foreign(struct file_list *list, size_t first)
{
	unsigned char own[KIND_SIZE], other[sizeof(own)];
	size_t kept = first ? first : 1;

	if (list->count <= kept || !read_kind(list->items->path, own))
		return;
	for (size_t i = kept; i < list->count; i++) {
		if (read_kind(list->items[i].path, other) && are_of_one_kind(other, own))
			list->items[kept++] = list->items[i];
		else
			found_file_free(&list->items[i]);
	}
	list->count = kept;
}

static void add_mapped_in_containers(struct file_list *list, const struct file_scope *scope,
				     pid_t pid)
{
	struct pid_list inside = contained_below(scope, pid, &(bool){ false });
	size_t first = list->count, ordered_count = list->ordered_count;

	/* A descendant may end at any time. */
	for (size_t i = 0; i < inside.count; i++)
		(void)add_mapped(list, inside.items[i]);
	list->ordered_count = ordered_count;
	drop_foreign(list, first);
	free(inside.items);
}

static const char *add_all(struct file_list *list, const struct file_scope *scope)
{
	const char *err;

	list->is_all = true;
	add_loaded(list, &scope->program, &scope->program);
	for (size_t i = 0; i < scope->chosen.pids.count; i++)
		if ((err = add_mapped(list, scope->chosen.pids.items[i])) &&
		    !chosen_has_gone(&scope->chosen, i))
			return err;
	for (size_t i = 0; scope->has_descendants && i < scope->chosen.pids.count; i++)
		add_mapped_in_containers(list, scope, scope->chosen.pids.items[i]);
	if (list->count || scope->chosen.pids.count)
		return NULL;
	if (scope->command)
		return failure("*: %s is not a program that can be found and read",
			       *scope->command);
	if (scope->chosen.cgroup_count)
		return "*: means all the files of a process, but the cgroup has none yet";
	return "*: means all the files of a process, so it needs -p or a COMMAND";
}

/* Adds the file of that name if the process maps one, and tells whether it does. */
static bool add_from_process(struct file_list *list, const char *name, pid_t pid, const char **err)
{
	struct found_file found;

	*err = locate_mapped(&found, name, pid);

	bool is_mapped = !*err && found.path;

	add(list, &found, *err);
	return is_mapped;
}

static bool add_from_descendants(struct file_list *list, const char *name,
				 const struct file_scope *scope)
{
	const struct pid_list *pids = &scope->chosen.pids;
	struct pid_list tree = pid_tree_family(&scope->tree, pids);
	bool is_found = false;
	const char *ignored; /* a descendant may end at any time */

	for (size_t i = pids->count; !is_found && i < tree.count; i++)
		is_found = add_from_process(list, name, tree.items[i], &ignored);
	free(tree.items);
	return is_found;
}

/* Adds the files of that name in the containers below a process. False if there are none. */
static bool add_from_containers(struct file_list *list, const char *name, pid_t pid,
				const struct file_scope *scope, bool *is_wrapper)
{
	struct pid_list inside = contained_below(scope, pid, is_wrapper);
	enum report_level level = report_level;
	size_t first = list->count;
	bool is_found = false;
	const char *ignored; /* a descendant may end at any time */

	for (size_t i = 0; i < inside.count; i++) {
		is_found |= add_from_process(list, name, inside.items[i], &ignored);
		/* The others would repeat any warning. */
		if (is_found)
			report_level = REPORT_QUIET;
	}
	report_level = level;
	drop_foreign(list, first);
	free(inside.items);
	return is_found;
}

/* A wrapper's own copy is most often the machine's, where a probe would make every process trap. */
static bool add_from_family(struct file_list *list, const char *name, pid_t pid,
			    struct file_scope *scope, const char **err)
{
	bool is_wrapper = false;
	bool is_inside =
		scope->has_descendants && add_from_containers(list, name, pid, scope, &is_wrapper);

	if (!is_inside || !is_wrapper)
		return add_from_process(list, name, pid, err) || is_inside;
	if (!pid_list_has(&scope->wrappers, pid))
		pid_list_add(&scope->wrappers, pid);
	return true;
}

static const char *add_named(struct file_list *list, const char *name, struct file_scope *scope)
{
	const struct pid_list *pids = &scope->chosen.pids;
	const char *err = NULL;
	struct found_file found;
	bool is_mapped = false;
	pid_t first = 0;

	for (size_t i = 0; !err && i < pids->count; i++) {
		is_mapped |= add_from_family(list, name, pids->items[i], scope, &err);
		if (err && chosen_has_gone(&scope->chosen, i))
			err = NULL;
		else if (!first)
			first = pids->items[i];
	}
	if (err || is_mapped ||
	    (pids->count && scope->has_descendants && add_from_descendants(list, name, scope)))
		return err;
	return add(list, &found, locate(&found, name, first, &scope->program));
}

/* Whether the whole operand names one file, with any commas as part of its name. */
static bool names_one_file(const char *operand, struct file_scope *scope)
{
	enum report_level level = report_level;
	struct file_list list = { 0 };

	report_level = REPORT_QUIET;

	bool is_one = !add_named(&list, operand, scope) && list.items &&
		      !access(list.items->path, F_OK) &&
		      (!list.items->member || !strchr(list.items->member, ','));

	report_level = level;
	file_list_free(&list);
	return is_one;
}

/* A file that has that very name goes first. */
static bool is_glob(const char *name, struct file_scope *scope)
{
	return strchr(name, '/') && strpbrk(name, "*?[") && !strstr(name, "!/") &&
	       !names_one_file(name, scope);
}

/* The program whose libraries a glob seeks, for the caller to free. */
static char *program_of(const struct file_scope *scope)
{
	if (scope->program.count)
		return xstrdup(scope->program.items->path);
	return scope->chosen.pids.count ? xasprintf("/proc/%d/exe", (int)*scope->chosen.pids.items)
					: xstrdup("/proc/self/exe");
}

/* Drops what is no ELF file. If some suit the program's architecture, drops the others too. */
static void sift_matches(const glob_t *matches, const struct file_scope *scope)
{
	AUTOFREE char *program = program_of(scope);
	unsigned char own[KIND_SIZE] = { 0 }, kind[KIND_SIZE];
	bool has_native = false;

	read_kind(program, own);
	for (size_t i = 0; i < matches->gl_pathc; i++) {
		if (read_kind(matches->gl_pathv[i], kind))
			has_native |= are_of_one_kind(kind, own);
		else
			*matches->gl_pathv[i] = '\0';
	}
	for (size_t i = 0; has_native && i < matches->gl_pathc; i++)
		if (read_kind(matches->gl_pathv[i], kind) && !are_of_one_kind(kind, own))
			*matches->gl_pathv[i] = '\0';
}

/* In a container, the glob is matched below its root. */
static const char *add_globbed(struct file_list *list, const char *pattern,
			       struct file_scope *scope)
{
	const struct pid_list *pids = &scope->chosen.pids;
	AUTOFREE char *root =
		*pattern == '/' && pids->count && pids_is_contained(*pids->items, getpid())
			? xasprintf("/proc/%d/root", (int)*pids->items)
			: xstrdup("");
	AUTOFREE char *whole = xasprintf("%s%s", root, pattern);
	enum report_level level = report_level;
	size_t first = list->count;
	const char *err = NULL;
	bool has_elf = false;
	glob_t matches;

	if (glob(whole, 0, NULL, &matches))
		return failure("%s: no file matches", pattern);
	sift_matches(&matches, scope);
	/* Each file that is not loaded yet would have a warning of its own. */
	report_level = REPORT_QUIET;
	for (size_t i = 0; !err && i < matches.gl_pathc; i++) {
		if (!*matches.gl_pathv[i])
			continue;
		has_elf = true;
		err = add_named(list, matches.gl_pathv[i], scope);
	}
	report_level = level;
	globfree(&matches);
	for (size_t i = first; i < list->count; i++)
		list->items[i].is_globbed = true;
	return has_elf ? err : failure("%s: no ELF file matches", pattern);
}

static const char *add_each(struct file_list *list, const char *operand, struct file_scope *scope)
{
	char *names = xstrdup(operand), *rest = names;
	const char *err = NULL;

	while (rest && !err) {
		const char *name = strsep(&rest, ",");

		err = !*name                 ? failure("%s: a name in this list is empty", operand)
		      : !strcmp(name, "*")   ? add_all(list, scope)
		      : is_glob(name, scope) ? add_globbed(list, name, scope)
					     : add_named(list, name, scope);
	}
	free(names);
	return err;
}

static const char *add_operand(struct file_list *list, const char *operand, bool is_plural,
			       struct file_scope *scope)
{
	if ((is_plural && !(operand[1] && names_one_file(operand, scope))) ||
	    is_glob(operand, scope)) {
		list->is_several = true;
		return add_each(list, operand, scope);
	}

	const char *err = add_named(list, operand, scope);

	list->is_several = list->count > 1;
	return err;
}

const char *file_list_find(struct file_list *list, const char *operand, struct file_scope *scope)
{
	const char *err = scope->command ? program_list(&scope->program, scope->command) : NULL;
	bool is_plural = strchr(operand, ',') || (!strcmp(operand, "*") && access("*", F_OK));

	*list = (struct file_list){ 0 };
	if (scope->chosen.pids.count && !pids_match_proc())
		return "-p: " PIDS_FOREIGN_PROC;
	if (err && (is_plural || !strchr(operand, '/')))
		return err;
	if (scope->command && scope->program.doubt && !strchr(operand, '/') &&
	    access(operand, F_OK))
		report_warning("%s: may not be what %s loads, since %s; give FILE as a path",
			       operand, *scope->command, scope->program.doubt);
	if (scope->has_descendants && scope->chosen.pids.count)
		pid_tree_read(&scope->tree);
	err = add_operand(list, operand, is_plural, scope);
	pid_tree_free(&scope->tree);
	return err;
}

void file_list_beside(struct file_list *list, const struct found_file *found)
{
	enum report_level level = report_level;
	struct load_order own = { 0 };

	*list = (struct file_list){ 0 };
	report_level = REPORT_QUIET;
	if (found->pid)
		(void)add_mapped(list, found->pid);
	else if (found->program)
		add_loaded(list, found->program, found->program);
	else if (!*found->root && !loader_list(&own, found->path, loader_own_settings()))
		add_loaded(list, &own, NULL);
	loader_free(&own);
	report_level = level;
}

bool file_list_has(const struct file_list *list, const char *path)
{
	struct file_identity identity = file_identity(path);

	for (size_t i = 0; i < list->count; i++)
		if (file_identities_match(&identity, &list->items[i].identity))
			return true;
	return false;
}

void file_list_free(struct file_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		found_file_free(&list->items[i]);
	free(list->items);
	*list = (struct file_list){ 0 };
}
