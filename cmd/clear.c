/* -C: disables and removes events. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "cmd/command.h"
#include "find/select.h"
#include "kernel/identity.h"
#include "kernel/removal.h"
#include "kernel/runs.h"

struct clearer {
	const struct options *options;
	const char *path;                     /* absolute, or NULL for all */
	const struct mapped_file *file;       /* what is at that path; NULL if it has gone */
	const struct function_set *functions; /* or NULL for all */
	struct tracefs tracefs;
	bool has_failed;
};

static bool is_selected(const struct clearer *clearer, const struct installed_probe *item)
{
	const char *group = clearer->options->group;
	const struct location *location = &item->probe.location;

	if (group && strcmp(item->probe.group, group) != 0)
		return false;
	if (clearer->functions && !functions_have(clearer->functions, location->offset))
		return false;
	return !clearer->path || strcmp(location->path, clearer->path) == 0 ||
	       (clearer->file && identity_is_on(item, clearer->file, &clearer->tracefs));
}

static void remove_probe(struct clearer *clearer, const struct probe *probe, bool is_whole)
{
	const char *problem = NULL;
	bool has_gone = false;

	if (runs_hold_group(&clearer->tracefs, probe->group))
		problem = failure(
			"%s/%s: is busy: a running uprobe -t or -c holds it, and will remove it",
			probe->group, probe->event);
	else if (!clearer->options->has['n'] &&
		 (problem = removal_run(&clearer->tracefs, probe, is_whole)))
		has_gone = errno == ENOENT;
	if (!problem) {
		const char *line = removal_line(probe, is_whole);

		print_escaped(stdout, line, strlen(line));
		putchar('\n');
	} else if (!has_gone) {
		report_failure(problem);
		clearer->has_failed = true;
	}
}

/* An event goes whole, in one command, unless some of its locations are to stay. */
static void remove_selected(struct clearer *clearer, const struct installed *installed)
{
	bool *is_wanted = allocate(installed->count, sizeof(bool)),
	     *keeps_some = allocate(installed->count, sizeof(bool));

	for (size_t i = 0; i < installed->count; i++) {
		is_wanted[i] = is_selected(clearer, &installed->items[i]);
		keeps_some[installed->items[i].first_in_event - installed->items] |= !is_wanted[i];
	}
	for (size_t i = 0; i < installed->count; i++) {
		const struct installed_probe *item = &installed->items[i];
		bool is_whole = !keeps_some[item->first_in_event - installed->items];

		if (is_wanted[i] && (!is_whole || item == item->first_in_event))
			remove_probe(clearer, &item->probe, is_whole);
	}
	free(keeps_some);
	free(is_wanted);
}

static int clear(struct clearer *clearer)
{
	struct tracefs *tracefs = &clearer->tracefs;
	struct installed installed = { 0 };
	const char *problem = tracefs_open(tracefs, !clearer->options->has['n']);

	if (tracefs->is_writable) {
		/* A reader that leaves early must not stop the job half done. */
		signal(SIGPIPE, SIG_IGN);
		tracefs_lock(tracefs);
		runs_remove_dead_instances(tracefs);
		report_detail("writing %s/uprobe_events", tracefs->path);
	}
	if (!problem)
		problem = installed_read(&installed, tracefs);
	if (succeeds(problem))
		remove_selected(clearer, &installed);
	/* A dead run's leftovers go whatever was selected, and are printed only if they were. */
	if (tracefs->is_writable)
		runs_remove_dead_events(tracefs);
	installed_free(&installed);
	tracefs_close(tracefs);
	return problem || clearer->has_failed ? EXIT_TROUBLE : EXIT_DONE;
}

/* The probes of a file can be removed after it has gone, or whatever it holds now. */
static int clear_file(const struct options *options)
{
	struct found_file found = { 0 };
	struct mapped_file file = { 0 };
	const char *name = options->operands[0], *problem = locate(&found, name, options->pid);

	if (!problem && (problem = file_map(&file, found.path)))
		problem = failure("%s: %s", name, problem);

	char *absolute = file_absolute_path(name);
	struct clearer clearer = { .options = options,
				   .path = problem ? absolute : found.path,
				   .file = problem ? NULL : &file };

	if (problem && absolute && !options->pid && strchr(name, '/') && access(name, F_OK) &&
	    errno == ENOENT) {
		report_warning("%s: has gone; removing the probes that were added by this path",
			       name);
		problem = NULL;
	}

	int status = succeeds(problem) ? clear(&clearer) : EXIT_TROUBLE;

	file_unmap(&file);
	found_file_free(&found);
	free(absolute);
	return status;
}

static int clear_functions(const struct options *options)
{
	struct function_set set = { 0 };
	struct target target;
	int status = EXIT_TROUBLE;

	if (succeeds(target_open(&target, options->operands[0], options->pid,
				 options->symbol_file)) &&
	    succeeds(select_functions(&set, &target, &options->pattern, true))) {
		if (!set.count)
			report_warning("%s", select_explain_nothing(&target, &options->pattern));
		status = clear(&(struct clearer){ .options = options,
						  .path = target.found.path,
						  .file = &target.file,
						  .functions = &set });
	}
	functions_free(&set);
	target_close(&target);
	return status;
}

int command_clear(const struct options *options)
{
	if (options->operand_count == 0 && options->pid)
		die("-p: with -C it needs a FILE to find in that process");
	if (options->operand_count == 0)
		return clear(&(struct clearer){ .options = options });
	return options->operand_count == 1 ? clear_file(options) : clear_functions(options);
}
