#include "locate/locate.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "locate/library.h"
#include "locate/paths.h"
#include "locate/program.h"
#include "support/memory.h"
#include "support/report.h"
#include "support/strview.h"

/* The different files that a name may mean. */
struct choices {
	char *paths; /* joined by commas, so one choice is a plain path */
	size_t count;
};

static void offer(const char *path, void *context)
{
	struct choices *choices = context;

	text_extend(&choices->paths, ", ", path);
	choices->count++;
}

static const char *check_single(const struct choices *choices, const char *file)
{
	if (choices->count > 1)
		return failure("%s: several files fit: %s; name one", file, choices->paths);
	return NULL;
}

static const char *take_path(struct found_file *found, const char *file)
{
	found->path = file_absolute_path(file);
	if (!found->path)
		return failure("%s: the working directory is unknown: %s", file, strerror(errno));
	return NULL;
}

static void seek_loaded(struct choices *choices, const char *file, const struct load_order *program)
{
	if (program->musl && loader_musl_holds(file))
		offer(program->musl, choices);
	for (int is_short = 0; is_short < 2 && !choices->count; is_short++) {
		for (size_t i = 0; i < program->count; i++) {
			const struct loaded_file *item = &program->items[i];
			const char *name = basename(item->path);

			if (is_short ? library_name_fits(file, name) ||
					       library_name_fits(file, item->soname)
				     : !strcmp(file, name))
				offer(item->path, choices);
		}
	}
}

/* Whether there is a library such as libssl, for one who typed ssl. */
static bool exists_with_prefix(const char *file, const struct load_order *program)
{
	AUTOFREE char *name = xasprintf("lib%s", file);
	struct choices libraries = { 0 };

	if (program)
		seek_loaded(&libraries, name, program);
	(void)library_search(name, offer, &libraries);
	free(libraries.paths);
	return libraries.count;
}

static const char *explain_absence(const char *file, const struct load_order *program)
{
	bool has_hint = *file && exists_with_prefix(file, program);

	return failure("%s: No such file, program in PATH or native library%s%s", file,
		       has_hint ? "; try lib" : "", has_hint ? file : "");
}

static const char *find_on_disk(struct found_file *found, const char *file,
				const struct load_order *loaded)
{
	struct choices libraries = { 0 };
	mode_t mode = path_mode(file);

	/* A directory or a socket can never be meant, so it hides no program or library. */
	if (strchr(file, '/') || S_ISREG(mode))
		return take_path(found, file);
	if (loaded && *file)
		seek_loaded(&libraries, file, loaded);
	found->path = libraries.paths;
	if (libraries.count)
		return check_single(&libraries, file);

	char *program = program_in_path(file);

	if (program && file_first_byte(program) != '#') {
		found->path = program;
		return NULL;
	}

	const char *err = *file ? library_search(file, offer, &libraries) : NULL;

	found->path = libraries.paths;
	if (libraries.count)
		err = check_single(&libraries, file);
	else if (program)
		err = failure("%s: %s is a script, not an ELF file; name the program that it runs",
			      file, program);
	else if (!err && mode)
		err = take_path(found, file); /* opening it will say what kind of file it is */
	else if (!err)
		err = explain_absence(file, loaded);
	free(program);
	return err;
}

/* The ways to recognise a mapping by what the user typed, from the surest on. */
enum likeness { SAME_PATH, SAME_BASE_NAME, SHORT_NAME, SONAME };

static bool is_like(const struct process *process, const struct mapping *mapping, const char *text,
		    enum likeness likeness)
{
	const char *base_name = basename(mapping->name);

	if (likeness == SAME_BASE_NAME)
		return !strcmp(text, base_name);
	if (likeness == SHORT_NAME)
		return library_name_fits(text, base_name);
	if (likeness == SAME_PATH) {
		const char *home_path = process_home_path(process, mapping);

		if (home_path && !strcmp(text, home_path))
			return true;
		return !strcmp(text, mapping->name);
	}

	char *path = process_path_to(process, mapping);
	bool fits = path && library_soname_fits(text, path);

	free(path);
	return fits;
}

struct mapping_search {
	struct process process;
	const struct mapping *mapping;
	struct choices choices;
	int error; /* why no path leads to a file that fits, or 0 */
};

static bool is_first_of_file(const struct process *process, const struct mapping *mapping)
{
	for (const struct mapping *earlier = process->mappings; earlier < mapping; earlier++)
		if (mapping_shares_file(earlier, mapping))
			return false;
	return true;
}

/* This and the other seek_ functions below do nothing once a mapping is found. */
static void seek_like(struct mapping_search *search, const char *text, enum likeness likeness)
{
	const struct process *process = &search->process;

	if (search->mapping)
		return;
	for (size_t i = 0; i < process->count; i++) {
		const struct mapping *mapping = &process->mappings[i];

		if (!mapping->inode || !is_like(process, mapping, text, likeness) ||
		    !is_first_of_file(process, mapping))
			continue;

		char *path = process_path_to(process, mapping);

		if (!path)
			search->error = errno;
		search->mapping = mapping;
		offer(path ? path : mapping->name, &search->choices);
		free(path);
	}
}

static void seek_resolved(struct mapping_search *search, const char *root, const char *path)
{
	if (search->mapping)
		return;

	char *real_path = path_resolve(root, path);

	seek_like(search, real_path, SAME_PATH);
	free(real_path);
}

/* Seeks the file at `path`; or else the one that the process knows, or once knew, by that path. */
static void seek_path(struct mapping_search *search, const char *path)
{
	if (search->mapping)
		return;
	search->mapping = process_mapping_of(&search->process, path);
	if (search->mapping)
		offer(path, &search->choices);
	seek_resolved(search, search->process.root, path);
	seek_resolved(search, "", path);
}

static void seek_in_directories(struct mapping_search *search, const char *name, const char *list)
{
	for (char *path; !search->mapping && (path = path_in_next_directory(&list, ":", name));
	     free(path))
		seek_path(search, path);
}

/* A file that the process may load later is the one below its own root, if there is one. */
static void prefer_own_copy(struct found_file *found, const struct process *process)
{
	char *path = path_below(process->root, found->path);
	struct mapped_file theirs;

	if (!file_map(&theirs, path) && !file_is_at(&theirs, found->path)) {
		free(found->path);
		found->path = path;
	} else {
		free(path);
	}
	file_unmap(&theirs);
}

/*
 * Fills in `found` for a mapping, and takes over `path`. `error` says why no path leads to the
 * file, or is 0.
 */
static const char *place_mapped(struct found_file *found, const struct process *process,
				const struct mapping *mapping, char *path, int error)
{
	const char *home_path = process_home_path(process, mapping);

	free(found->path);
	found->path = path;
	found->root = xstrdup(home_path ? process->root : "");
	found->home_path = xstrdup(home_path ? home_path : mapping->name);
	found->pid = process->pid;
	if (!error)
		return NULL;
	return failure("%s: cannot open the copy that process %d maps: %s%s", path, process->pid,
		       error == ESTALE ? "overlayfs copied it up" : strerror(error),
		       error == EPERM || error == EACCES ? "; use sudo" : "");
}

static const char *take_mapped(struct found_file *found, const struct mapping_search *search,
			       const char *file)
{
	const struct process *process = &search->process;
	const char *err =
		place_mapped(found, process, search->mapping, search->choices.paths, search->error);

	if (search->choices.count > 1)
		return check_single(&search->choices, file);
	if (!err && process_predates_overlay_file(process, found->path))
		report_warning("%s: newer than process %d; if overlayfs copied it up since "
			       "it was loaded, the probe cannot fire there",
			       file, process->pid);
	return err;
}

static const char *find_in_process(struct found_file *found, struct mapping_search *search,
				   const char *file, bool must_be_mapped)
{
	const char *err = NULL;

	if (*file && !strchr(file, '/')) {
		for (enum likeness likeness = SAME_BASE_NAME; likeness <= SONAME; likeness++)
			seek_like(search, file, likeness);
		seek_in_directories(search, file, ".");
		seek_in_directories(search, file, getenv("PATH"));
	}
	if (!search->mapping && !(err = find_on_disk(found, file, NULL)))
		seek_path(search, found->path);
	if (search->mapping)
		return take_mapped(found, search, file);
	if (must_be_mapped) {
		found_file_free(found);
		return NULL;
	}
	if (err)
		return failure("%s (process %d does not map it)", err, search->process.pid);
	prefer_own_copy(found, &search->process);
	report_warning("%s: process %d does not map it now", found->path, search->process.pid);
	return NULL;
}

/* The length of the "/proc/PID/root" that the path starts with, or 0. */
static int root_length(const char *path)
{
	if (!has_prefix(path, "/proc/"))
		return 0;

	const char *pid = path + strlen("/proc/"), *end = pid + strspn(pid, "0123456789");

	return end > pid && has_prefix(end, "/root") ? (int)(end + strlen("/root") - path) : 0;
}

static void place_by_path(struct found_file *found, const struct load_order *program)
{
	struct stat status;
	int length = root_length(found->path);

	found->root = xasprintf("%.*s", length, found->path);
	found->home_path = path_resolve(found->root, found->path + length);
	if (program && !stat(found->path, &status) &&
	    loader_has(program, status.st_dev, status.st_ino))
		found->program = program;
}

/* Cuts ARCHIVE!/MEMBER in two and returns the member, unless "ARCHIVE!" is a directory. */
static char *cut_member(char *file)
{
	for (char *mark = file; (mark = strstr(mark, "!/")); mark++) {
		mark[1] = '\0';

		bool is_folder = S_ISDIR(path_mode(file));

		mark[1] = '/';
		if (!is_folder) {
			*mark = '\0';
			return xstrdup(mark + 2);
		}
	}
	return NULL;
}

static void name_file(struct found_file *found, const char *name)
{
	*found = (struct found_file){ 0 };
	found->name = xstrdup(name);
}

static const char *find(struct found_file *found, const char *name, pid_t pid,
			const struct load_order *program, bool must_be_mapped)
{
	struct mapping_search search = { 0 };
	const char *err = pid ? process_open(&search.process, pid) : NULL;
	char *file = xstrdup(name);

	name_file(found, name);
	found->member = cut_member(file);
	if (!err)
		err = pid ? find_in_process(found, &search, file, must_be_mapped)
			  : find_on_disk(found, file, program);
	process_close(&search.process);
	if (!err && found->path && !found->root)
		place_by_path(found, program);
	free(file);
	return err;
}

const char *locate(struct found_file *found, const char *file, pid_t pid,
		   const struct load_order *program)
{
	return find(found, file, pid, program, false);
}

const char *locate_mapped(struct found_file *found, const char *file, pid_t pid)
{
	return find(found, file, pid, NULL, true);
}

const char *locate_mapping(struct found_file *found, const struct process *process,
			   const struct mapping *mapping)
{
	char *path = process_path_to(process, mapping);
	int error = path ? 0 : errno;

	name_file(found, basename(mapping->name));

	const char *err =
		place_mapped(found, process, mapping, path ? path : xstrdup(mapping->name), error);

	if (!err && file_first_byte(found->path) != ELFMAG0)
		found->inside = mapping->offset;
	return err;
}

void locate_loaded(struct found_file *found, const char *path, const struct load_order *program)
{
	name_file(found, basename(path));
	found->path = xstrdup(path);
	place_by_path(found, program);
}

void found_file_free(struct found_file *found)
{
	free(found->name);
	free(found->member);
	free(found->path);
	free(found->root);
	free(found->home_path);
	*found = (struct found_file){ 0 };
}
