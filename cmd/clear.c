/* -C: disables and removes events. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "cmd/batch.h"
#include "cmd/command.h"
#include "cmd/examine.h"
#include "find/exclusion.h"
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
	const struct probe_spec *spec;
	const char *path;               /* absolute */
	const struct mapped_file *file; /* what is at that path; NULL if it has gone */
	const struct elf *member;       /* of an archive, or NULL for the whole file */
	struct extents extents;         /* of the selected functions; without a set for all */
	bool *is_spared;                /* by installed probe, if -N has no REGEXP beside it */
	size_t doubtful_count; /* of probes that stay, but may be on a choice of an opaque IFUNC */
};

/* The state of -C. It is static, and left for the program's end to free. */
struct clearer {
	const struct query *query;
	struct cleared_file *files; /* of all the specs */
	size_t file_count;
	struct tracefs tracefs;
	struct installed installed;
	struct removal *removals; /* one for each installed probe */
	struct matches *matches;  /* one for each spec */
	bool *is_spared;          /* by installed probe, for -N without a FILE; or NULL */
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
	size_t index = (size_t)(item - clearer->installed.items);

	if (group && strcmp(item->probe.group, group) != 0)
		return false;
	for (size_t i = 0; i < clearer->file_count; i++) {
		struct cleared_file *file = &clearer->files[i];

		if (file->is_spared && file->is_spared[index])
			continue;
		if (!file->extents.set ||
		    extents_have(&file->extents, item->probe.location.offset) ||
		    insn_sites_have(file->extents.set, item->probe.location.offset)) {
			if (is_on(clearer, file, item))
				return true;
		} else if (file->extents.opaque_ifunc) {
			file->doubtful_count += is_on(clearer, file, item);
		}
	}
	return !clearer->query->spec_count && !(clearer->is_spared && clearer->is_spared[index]);
}

/* Tells of each installed probe whether -N matches its function. NULL if there is no need to. */
static bool *find_spared(const struct clearer *clearer, const struct pattern *pattern)
{
	if (pattern->text || !pattern->excluded)
		return NULL;

	size_t count = clearer->installed.count;
	struct row *rows = xcalloc(count, sizeof(*rows));
	struct row **sorted = xcalloc(count, sizeof(struct row *));
	bool *is_spared = xcalloc(count, sizeof(bool));

	for (size_t i = 0; i < count; i++) {
		rows[i].item = &clearer->installed.items[i];
		sorted[i] = &rows[i];
	}
	/* check_exclusion() has seen that it compiles. */
	(void)rows_examine(sorted, count, &clearer->tracefs, pattern);
	for (size_t i = 0; i < count; i++) {
		is_spared[i] = rows[i].is_excluded;
		free(rows[i].function);
	}
	free(sorted);
	free(rows);
	return is_spared;
}

static void find_all_spared(struct clearer *clearer)
{
	clearer->is_spared = find_spared(clearer, &clearer->query->exclusion);
	for (struct cleared_file *file = clearer->files;
	     file < clearer->files + clearer->file_count; file++)
		file->is_spared = file > clearer->files && file[-1].spec == file->spec
					  ? file[-1].is_spared
					  : find_spared(clearer, &file->spec->pattern);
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

	find_all_spared(clearer);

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

static struct cleared_file *add_file(struct clearer *clearer, const struct probe_spec *spec)
{
	struct cleared_file *file = array_add(&clearer->files, &clearer->file_count, sizeof(*file));

	file->spec = spec;
	return file;
}

static void take_files(struct clearer *clearer, const struct probe_spec *spec,
		       struct matches *matches)
{
	const char *name = spec->file;
	struct file_list *list = &matches->list;
	const char *err = file_list_find(list, name, &matches->scope);

	/* A deleted file cannot show that its commas are part of its name. */
	if (err && list->is_several && !matches->scope.chosen.pids.count && strchr(name, '/')) {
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
	for (size_t i = 0; i < list->count; i++)
		must(take_file(add_file(clearer, spec), &matches->files[i].target,
			       &list->items[i]));
}

static void take_functions(struct clearer *clearer, const struct probe_spec *spec,
			   struct matches *matches)
{
	matches->pattern = spec->pattern;
	must(matches_find(matches, &(struct match_request){ .file = spec->file,
							    .symbol_file = spec->symbol_file,
							    .any_address = true }));
	for (size_t i = 0; i < matches->count; i++) {
		const struct target *target = &matches->files[i].target;
		struct cleared_file *file = add_file(clearer, spec);

		file->path = target->found.path;
		file->file = &target->file;
		must(extents_of(&file->extents, target, &matches->files[i].set));
	}
	if (matches->has_nothing)
		report_warning("%s", hints_explain(matches, spec->file));
}

/* A bad regexp must end the command before anything is removed. */
static void check_exclusion(const struct pattern *pattern)
{
	struct matcher matcher = { 0 };
	const char *err = pattern->excluded ? exclusion_compile(&matcher, pattern) : NULL;

	matcher_free(&matcher);
	must(err);
}

int command_clear(const struct query *query)
{
	static struct clearer clearer;

	clearer.query = query;
	clearer.matches = xcalloc(query->spec_count, sizeof(*clearer.matches));
	check_exclusion(&query->exclusion);
	for (size_t i = 0; i < query->spec_count; i++) {
		const struct probe_spec *spec = &query->specs[i];

		clearer.matches[i].scope.chosen = query->chosen;
		check_exclusion(&spec->pattern);
		if (spec->pattern.text)
			take_functions(&clearer, spec, &clearer.matches[i]);
		else
			take_files(&clearer, spec, &clearer.matches[i]);
	}
	return clear(&clearer);
}
