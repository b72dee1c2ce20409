/* -C: disables and removes events. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "cmd/batch.h"
#include "cmd/command.h"
#include "find/extents.h"
#include "find/hints.h"
#include "find/insn_site.h"
#include "kernel/probe_inode.h"
#include "kernel/removal.h"
#include "kernel/runs.h"
#include "locate/debuggers.h"
#include "support/memory.h"

/* Linux 6.12 takes seconds to disable this many. */
enum { PROGRESS_FROM = 100 };

/* What becomes of one installed probe. An event goes whole unless some of its locations stay. */
struct removal {
	bool is_wanted;
	bool keeps_some; /* on an event's first probe: some of its locations stay */
	bool is_whole, is_done;
};

/* A file whose probes are to go. */
struct cleared_file {
	const char *path;               /* absolute */
	const struct mapped_file *file; /* what is at that path; NULL if it has gone */
	const struct elf *member;       /* of an archive, or NULL for the whole file */
	struct extents extents;         /* of the selected functions; without a set for all */
	size_t doubtful_count; /* of probes that stay, but may be on a choice of an opaque IFUNC */
};

/* The state of -C. It is static, and left for the program's end to free. */
struct clearer {
	const struct query *query;
	struct cleared_file *files; /* NULL for all */
	size_t file_count;
	struct tracefs tracefs;
	struct installed installed;
	struct removal *removals; /* one for each installed probe */
	struct matches matches;
};

static bool is_on(const struct clearer *clearer, const struct cleared_file *file,
		  const struct installed_probe *item)
{
	const struct location *location = &item->probe.location;

	if (file->member &&
	    (location->offset < file->member->base || location->offset >= file->member->file.size))
		return false;
	if (strcmp(location->path, file->path) == 0)
		return true;
	return file->file && probe_inode_is_on(item, file->file, &clearer->tracefs);
}

static bool is_selected(const struct clearer *clearer, const struct installed_probe *item)
{
	const char *group = clearer->query->group;

	if (group && strcmp(item->probe.group, group) != 0)
		return false;
	for (size_t i = 0; i < clearer->file_count; i++) {
		struct cleared_file *file = &clearer->files[i];

		if (!file->extents.set ||
		    extents_have(&file->extents, item->probe.location.offset) ||
		    insn_sites_have(file->extents.set, item->probe.location.offset)) {
			if (is_on(clearer, file, item))
				return true;
		} else if (file->extents.opaque_ifunc) {
			file->doubtful_count += is_on(clearer, file, item);
		}
	}
	return !clearer->files;
}

/* Returns how many commands it takes: a whole event needs only that of its first probe. */
static size_t choose_removals(struct clearer *clearer)
{
	const struct installed_probe *items = clearer->installed.items;
	size_t count = clearer->installed.count, commands = 0;
	struct removal *removals = clearer->removals = xcalloc(count, sizeof(*removals));

	for (size_t i = 0; i < count; i++) {
		removals[i].is_wanted = is_selected(clearer, &items[i]);
		removals[items[i].first_in_event - items].keeps_some |= !removals[i].is_wanted;
	}
	for (size_t i = 0; i < count; i++) {
		size_t first = (size_t)(items[i].first_in_event - items);

		removals[i].is_whole = !removals[first].keeps_some;
		if (removals[i].is_whole && i != first)
			removals[i].is_wanted = false;
		commands += removals[i].is_wanted;
	}
	return commands;
}

static const char *carry_out(const struct tracefs *tracefs, const struct installed_probe *item,
			     struct removal *removal)
{
	const struct probe *probe = &item->probe;

	if (runs_hold_group(tracefs, probe->group))
		return failure(
			"%s/%s: is busy: a running uprobe -t or -c holds it, and will remove it",
			probe->group, probe->event);

	if (!tracefs->is_writable) {
		removal->is_done = true;
		return NULL;
	}

	const char *err = removal_run(tracefs, item, removal->is_whole);

	removal->is_done = !errno;
	return err;
}

/* Tells whether all went well. */
static bool remove_selected(struct clearer *clearer)
{
	const struct tracefs *tracefs = &clearer->tracefs;
	bool is_sound = succeeds(installed_read(&clearer->installed, tracefs));
	size_t count = choose_removals(clearer);
	const char *verb = tracefs->is_writable && count >= PROGRESS_FROM ? "removing" : NULL;

	for (size_t i = 0, done = 0; done < count; i++) {
		if (!clearer->removals[i].is_wanted)
			continue;
		if (!batch_continues(verb, done++, count))
			break;
		is_sound &= succeeds(
			carry_out(tracefs, &clearer->installed.items[i], &clearer->removals[i]));
	}
	return is_sound;
}

static void print_removals(const struct clearer *clearer)
{
	for (size_t i = 0; i < clearer->installed.count; i++) {
		if (!clearer->removals[i].is_done)
			continue;

		AUTOFREE char *line = line_removing(&clearer->installed.items[i].probe,
						    clearer->removals[i].is_whole);

		print_escaped(stdout, line, strlen(line));
		putchar_unlocked('\n');
	}
}

static void warn_of_debuggers(const struct clearer *clearer)
{
	struct name_table paths = { 0 };
	struct pid_list debugged = { 0 };

	for (size_t i = 0; i < clearer->installed.count; i++) {
		const struct installed_probe *item = &clearer->installed.items[i];
		const struct removal *whole =
			&clearer->removals[item->first_in_event - clearer->installed.items];

		if (!clearer->removals[i].is_done && !(whole->is_whole && whole->is_done))
			continue;
		if (!paths.count)
			debugged = debuggers_find_debugged();
		if (!name_table_add(&paths, item->probe.location.path)->value++)
			debuggers_warn(&debugged, item->probe.location.path);
	}
	name_table_free(&paths);
	free(debugged.items);
}

static int clear(struct clearer *clearer)
{
	struct tracefs *tracefs = &clearer->tracefs;
	must(tracefs_open(tracefs, !clearer->query->is_dry));

	if (tracefs->is_writable) {
		batch_begin(tracefs);
		runs_remove_dead_instances(tracefs);
		report_detail("writing %s/uprobe_events", tracefs->path);
	}
	bool is_sound = remove_selected(clearer);

	if (tracefs->is_writable) {
		removal_end(tracefs);
		/* A dead run's leftovers always go, but are printed only if they were selected. */
		runs_remove_dead_events(tracefs);
		batch_end(tracefs);
	}
	print_removals(clearer);
	if (tracefs->is_writable && tracefs->is_kernels && report_level != REPORT_QUIET)
		warn_of_debuggers(clearer);
	for (size_t i = 0; i < clearer->file_count; i++) {
		size_t count = clearer->files[i].doubtful_count;

		if (count)
			report_warning(
				"%s: cannot tell which code this IFUNC chooses from, and %zu other probe%s on the file; -L lists them",
				clearer->files[i].extents.opaque_ifunc, count,
				count == 1 ? " stays" : "s stay");
	}
	batch_obey_signal();
	return is_sound ? EXIT_DONE : EXIT_TROUBLE;
}

/* The probes of a file can be removed after it has gone, or whatever it holds now. */
static const char *take_file(struct cleared_file *file, struct target *target,
			     const struct found_file *found)
{
	const char *err = found->member || found->inside ? target_open_found(target, found, NULL)
							 : file_map(&target->file, found->path);
	bool has_gone = !target->file.path && errno == ENOENT && strchr(found->name, '/');

	file->path = found->path;
	if (target->elf.base)
		file->member = &target->elf;
	if (!has_gone)
		file->file = &target->file;
	else
		report_warning("%s: has gone; removing the probes that were added by this path",
			       found->name);
	if (!err || has_gone || (found->inside && target->file.path))
		return NULL;
	return target->name ? err : failure("%s: %s", found->name, err);
}

static void make_room(struct clearer *clearer, size_t file_count)
{
	clearer->file_count = file_count;
	clearer->files = xcalloc(file_count, sizeof(*clearer->files));
}

static void take_files(struct clearer *clearer, const char *name)
{
	struct matches *matches = &clearer->matches;
	struct file_list *list = &matches->list;
	const char *err = file_list_find(list, name, &matches->scope);

	/* A deleted file cannot show that its commas are part of its name. */
	if (err && list->is_several && !matches->scope.pids.count && strchr(name, '/')) {
		char *message = xstrdup(err);

		file_list_free(list);
		list->count = 1;
		list->items = xcalloc(1, sizeof(*list->items));
		err = locate(list->items, name, 0, NULL);
		report_warning("%s; taking the list as one path", message);
		free(message);
	}
	must(err);
	matches->files = xcalloc(list->count, sizeof(*matches->files));
	make_room(clearer, list->count);
	for (size_t i = 0; i < list->count; i++)
		must(take_file(&clearer->files[i], &matches->files[i].target, &list->items[i]));
}

static void take_functions(struct clearer *clearer, const char *name)
{
	struct matches *matches = &clearer->matches;

	matches->pattern = clearer->query->specs->pattern;
	must(matches_find(
		matches, &(struct match_request){ .file = name,
						  .symbol_file = clearer->query->specs->symbol_file,
						  .any_address = true }));
	make_room(clearer, matches->count);
	for (size_t i = 0; i < matches->count; i++) {
		const struct target *target = &matches->files[i].target;
		struct cleared_file *file = &clearer->files[i];

		file->path = target->found.path;
		file->file = &target->file;
		must(extents_of(&file->extents, target, &matches->files[i].set));
	}
	if (matches->has_nothing)
		report_warning("%s", hints_explain(matches, name));
}

int command_clear(const struct query *query)
{
	static struct clearer clearer;

	clearer.query = query;
	clearer.matches.scope.pids = query->pids;
	if (query->spec_count && query->specs->pattern.text)
		take_functions(&clearer, query->specs->file);
	else if (query->spec_count)
		take_files(&clearer, query->specs->file);
	return clear(&clearer);
}
