#include "cmd/clear.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>

#include "kernel/identity.h"
#include "kernel/removal.h"
#include "kernel/runs.h"
#include "support/report.h"

struct clearer {
	const struct clear_request *request;
	struct tracefs tracefs;
	bool has_failed;
};

static bool is_selected(const struct clearer *clearer, const struct installed_probe *item)
{
	const struct clear_request *request = clearer->request;
	const struct location *location = &item->probe.location;

	if (request->group && strcmp(item->probe.group, request->group) != 0)
		return false;
	if (request->functions && !functions_have(request->functions, location->offset))
		return false;
	return !request->path || strcmp(location->path, request->path) == 0 ||
	       (request->file && identity_is_on(item, request->file, &clearer->tracefs));
}

static void remove_probe(struct clearer *clearer, const struct probe *probe, bool is_whole)
{
	const char *problem = NULL;
	bool has_gone = false;

	if (runs_hold_group(&clearer->tracefs, probe->group))
		problem = failure(
			"%s/%s: is busy: a running uprobe -t or -c holds it, and will remove it",
			probe->group, probe->event);
	else if (!clearer->request->is_dry_run &&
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

int clear_probes(const struct clear_request *request)
{
	struct clearer clearer = { .request = request };
	struct installed installed = { 0 };
	const char *problem = tracefs_open(&clearer.tracefs, !request->is_dry_run);

	if (!problem && !request->is_dry_run) {
		/* A reader that leaves early must not stop the job half done. */
		signal(SIGPIPE, SIG_IGN);
		tracefs_lock(&clearer.tracefs);
		runs_remove_dead_instances(&clearer.tracefs);
		report_detail("writing %s/uprobe_events", clearer.tracefs.path);
	}
	if (problem || (problem = installed_read(&installed, &clearer.tracefs)))
		report_error("%s", problem);
	else
		remove_selected(&clearer, &installed);
	/* A dead run's leftovers go whatever was selected, and are listed only if they were. */
	if (clearer.tracefs.is_writable)
		runs_remove_dead_events(&clearer.tracefs);
	installed_free(&installed);
	tracefs_close(&clearer.tracefs);
	return problem || clearer.has_failed ? EXIT_TROUBLE : EXIT_DONE;
}
