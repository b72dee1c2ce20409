/* -C: disables and removes events. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "cmd/batch.h"
#include "cmd/command.h"
#include "find/extents.h"
#include "find/hints.h"
#include "find/stations.h"
#include "kernel/identity.h"
#include "kernel/removal.h"
#include "kernel/runs.h"
#include "support/copy.h"

/* Linux 6.12 takes seconds to disable this many. */
enum { PROGRESS_FROM = 100 };

/* One command: an event goes whole unless some of its locations are to stay. */
struct removal {
	const struct installed_probe *item;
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

struct clearer {
	const struct options *options;
	struct cleared_file *files; /* NULL for all */
	size_t file_count;
	struct tracefs tracefs;
	struct removal *removals;
	size_t count;
	bool has_failed;
};

static bool is_on(const struct clearer *clearer, const struct cleared_file *file,
		  const struct installed_probe *item)
{
	const struct location *location = &item->probe.location;

	if (file->member &&
	    (location->offset < file->member->base || location->offset >= file->member->file.size))
		return false;
	return strcmp(location->path, file->path) == 0 ||
	       (file->file && identity_is_on(item, file->file, &clearer->tracefs));
}

static bool is_selected(const struct clearer *clearer, const struct installed_probe *item)
{
	const char *group = clearer->options->group;

	if (group && strcmp(item->probe.group, group) != 0)
		return false;
	for (size_t i = 0; i < clearer->file_count; i++) {
		struct cleared_file *file = &clearer->files[i];

		if (!file->extents.set ||
		    extents_have(&file->extents, item->probe.location.offset) ||
		    stations_have(file->extents.set, item->probe.location.offset)) {
			if (is_on(clearer, file, item))
				return true;
		} else if (file->extents.opaque_ifunc) {
			file->doubtful_count += is_on(clearer, file, item);
		}
	}
	return !clearer->files;
}

static void choose_removals(struct clearer *clearer, const struct installed *installed)
{
	bool *is_wanted = allocate(installed->count, sizeof(bool));
	bool *keeps_some = allocate(installed->count, sizeof(bool)); /* by an event's first probe */

	for (size_t i = 0; i < installed->count; i++) {
		is_wanted[i] = is_selected(clearer, &installed->items[i]);
		keeps_some[installed->items[i].first_in_event - installed->items] |= !is_wanted[i];
	}
	clearer->removals = allocate(installed->count, sizeof(struct removal));
	for (size_t i = 0; i < installed->count; i++) {
		const struct installed_probe *item = &installed->items[i];
		bool is_whole = !keeps_some[item->first_in_event - installed->items];

		if (is_wanted[i] && (!is_whole || item == item->first_in_event))
			clearer->removals[clearer->count++] =
				(struct removal){ .item = item, .is_whole = is_whole };
	}
	free(keeps_some);
	free(is_wanted);
}

static const char *carry_out(const struct tracefs *tracefs, struct removal *removal)
{
	const struct probe *probe = &removal->item->probe;

	if (runs_hold_group(tracefs, probe->group))
		return failure(
			"%s/%s: is busy: a running uprobe -t or -c holds it, and will remove it",
			probe->group, probe->event);

	const char *problem = tracefs->is_writable
				      ? removal_run(tracefs, removal->item, removal->is_whole)
				      : NULL;

	removal->is_done = !tracefs->is_writable || !errno;
	return problem;
}

static const char *remove_selected(struct clearer *clearer, struct installed *installed)
{
	const char *problem = installed_read(installed, &clearer->tracefs);

	choose_removals(clearer, installed);

	const char *verb =
		clearer->tracefs.is_writable && clearer->count >= PROGRESS_FROM ? "removing" : NULL;

	for (size_t i = 0; i < clearer->count && batch_continues(verb, i, clearer->count); i++)
		clearer->has_failed |=
			!succeeds(carry_out(&clearer->tracefs, &clearer->removals[i]));
	if (clearer->tracefs.is_writable)
		removal_end(&clearer->tracefs);
	return problem;
}

static void print_removals(const struct clearer *clearer)
{
	for (size_t i = 0; i < clearer->count; i++) {
		const struct removal *removal = &clearer->removals[i];

		if (!removal->is_done)
			continue;

		const char *line = removal_line(&removal->item->probe, removal->is_whole);

		print_escaped(stdout, line, strlen(line));
		putchar_unlocked('\n');
	}
}

static int clear(struct clearer *clearer)
{
	struct tracefs *tracefs = &clearer->tracefs;
	struct installed installed = { 0 };
	const char *problem = tracefs_open(tracefs, !clearer->options->has['n']);

	if (tracefs->is_writable) {
		batch_begin(tracefs);
		runs_remove_dead_instances(tracefs);
		report_detail("writing %s/uprobe_events", tracefs->path);
	}
	if (!succeeds(problem ? problem : remove_selected(clearer, &installed)))
		clearer->has_failed = true;
	if (tracefs->is_writable) {
		/* A dead run's leftovers go whatever was selected, and are printed only if they
		 * were. */
		runs_remove_dead_events(tracefs);
		batch_end(tracefs);
	}
	print_removals(clearer);
	for (size_t i = 0; i < clearer->file_count; i++) {
		size_t count = clearer->files[i].doubtful_count;

		if (count)
			report_warning(
				"%s: cannot tell which code this IFUNC chooses from, and %zu other probe%s on the file; -L lists them",
				clearer->files[i].extents.opaque_ifunc, count,
				count == 1 ? " stays" : "s stay");
	}
	batch_obey_signal();
	free(clearer->removals);
	installed_free(&installed);
	tracefs_close(tracefs);
	return clearer->has_failed ? EXIT_TROUBLE : EXIT_DONE;
}

/* The probes of a file can be removed after it has gone, or whatever it holds now. */
static const char *take_file(struct cleared_file *file, struct target *target,
			     const struct found_file *found)
{
	const char *problem = found->member || found->inside
				      ? target_open_found(target, found, NULL)
				      : file_map(&target->file, found->path);
	bool has_gone = !target->file.path && errno == ENOENT && strchr(found->name, '/');

	*file = (struct cleared_file){ .path = found->path,
				       .file = has_gone ? NULL : &target->file,
				       .member = target->elf.base ? &target->elf : NULL };
	if (has_gone)
		report_warning("%s: has gone; removing the probes that were added by this path",
			       found->name);
	if (!problem || has_gone || (found->inside && target->file.path))
		return NULL;
	return target->name ? problem : failure("%s: %s", found->name, problem);
}

static int clear_files(const struct options *options)
{
	struct file_scope scope = { .pids = options->pids };
	struct file_list list;
	const char *name = options->operands[0], *problem = file_list_find(&list, name, &scope);

	/* No file shows any more that its commas are part of its name. */
	if (problem && list.is_several && !scope.pids.count && strchr(name, '/')) {
		char *message = copy_text(problem);

		file_list_free(&list);
		list.items = allocate(list.count = 1, sizeof(*list.items));
		problem = locate(list.items, name, 0, NULL);
		report_warning("%s; taking the list as one path", message);
		free(message);
	}

	struct target *targets = allocate(list.count, sizeof(*targets));
	struct clearer clearer = { .options = options,
				   .files = allocate(list.count, sizeof(*clearer.files)),
				   .file_count = list.count };

	for (size_t i = 0; !problem && i < list.count; i++)
		problem = take_file(&clearer.files[i], &targets[i], &list.items[i]);

	int status = succeeds(problem) ? clear(&clearer) : EXIT_TROUBLE;

	for (size_t i = 0; i < list.count; i++)
		target_close(&targets[i]);
	free(clearer.files);
	free(targets);
	file_list_free(&list);
	return status;
}

static int clear_functions(const struct options *options)
{
	struct matches matches = { .scope.pids = options->pids, .pattern = options->pattern };
	const char *problem =
		matches_find(&matches, &(struct match_request){ .file = options->operands[0],
								.symbol_file = options->symbol_file,
								.any_address = true });
	struct clearer clearer = { .options = options,
				   .files = allocate(matches.count, sizeof(*clearer.files)),
				   .file_count = matches.count };

	for (size_t i = 0; !problem && i < matches.count; i++) {
		const struct target *target = &matches.files[i].target;

		clearer.files[i] =
			(struct cleared_file){ .path = target->found.path, .file = &target->file };
		problem = extents_of(&clearer.files[i].extents, target, &matches.files[i].set);
	}
	if (!problem && matches.has_nothing)
		report_warning("%s", hints_explain(&matches, options->operands[0]));

	int status = succeeds(problem) ? clear(&clearer) : EXIT_TROUBLE;

	for (size_t i = 0; i < matches.count; i++)
		extents_free(&clearer.files[i].extents);
	free(clearer.files);
	matches_close(&matches);
	return status;
}

int command_clear(const struct options *options)
{
	if (options->operand_count == 0 && options->pids.count)
		die("-p: with -C it needs a FILE to find in that process");
	if (options->operand_count == 0)
		return clear(&(struct clearer){ .options = options });
	return options->operand_count == 1 ? clear_files(options) : clear_functions(options);
}
