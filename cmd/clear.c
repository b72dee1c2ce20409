#include "cmd/clear.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>

#include "kernel/identity.h"
#include "kernel/removal.h"
#include "kernel/runs.h"
#include "support/nametable.h"
#include "support/report.h"

struct clearer {
	const struct clear_request *request;
	struct tracefs tracefs;
	bool has_failed;
};

static bool is_selected(const struct clearer *clearer, const struct installed *probe)
{
	const struct clear_request *request = clearer->request;

	if (request->group && strcmp(probe->group, request->group) != 0)
		return false;
	if (request->functions && !functions_have(request->functions, probe->offset))
		return false;
	return !request->path || strcmp(probe->path, request->path) == 0 ||
	       (request->file && installed_is_on(probe, request->file, &clearer->tracefs));
}

static void remove_probe(struct clearer *clearer, const struct installed *probe, bool is_whole)
{
	char *command = removal_command(probe, is_whole);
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
		print_escaped(stdout, command, strlen(command));
		putchar('\n');
	} else if (!has_gone) {
		report_failure(problem);
		clearer->has_failed = true;
	}
	free(command);
}

/* An event goes whole, in one command, unless some of its locations are to stay. */
static void remove_selected(struct clearer *clearer, const struct listing *listing)
{
	enum { WHOLE, IN_PART, DONE };
	const char **selected = allocate(listing->count, sizeof(char *));
	struct name_table events = { 0 };
	struct string_pool names = { 0 };

	for (size_t i = 0; i < listing->count; i++) {
		char *name = format_text("%s/%s", listing->items[i].group, listing->items[i].event);
		struct name_slot *event =
			name_table_add(&events, pool_copy(&names, name, strlen(name)));

		if (is_selected(clearer, &listing->items[i]))
			selected[i] = event->name;
		else
			event->value = IN_PART;
		free(name);
	}
	for (size_t i = 0; i < listing->count; i++) {
		struct name_slot *event =
			selected[i] ? name_table_find(&events, selected[i]) : NULL;

		if (!event || event->value == DONE)
			continue;
		remove_probe(clearer, &listing->items[i], event->value == WHOLE);
		if (event->value == WHOLE)
			event->value = DONE;
	}
	name_table_free(&events);
	pool_free(&names);
	free(selected);
}

int clear_probes(const struct clear_request *request)
{
	struct clearer clearer = { .request = request };
	struct listing listing = { 0 };
	const char *problem = tracefs_open(&clearer.tracefs, !request->is_dry_run);

	if (!problem && !request->is_dry_run) {
		/* A reader that leaves early must not stop the job half done. */
		signal(SIGPIPE, SIG_IGN);
		tracefs_lock(&clearer.tracefs);
		runs_remove_dead_instances(&clearer.tracefs);
		report_detail("writing %s/uprobe_events", clearer.tracefs.path);
	}
	if (problem || (problem = listing_read(&listing, &clearer.tracefs)))
		report_error("%s", problem);
	else
		remove_selected(&clearer, &listing);
	/* A dead run's leftovers go whatever was selected, and are listed only if they were. */
	if (clearer.tracefs.is_writable)
		runs_remove_dead_events(&clearer.tracefs);
	listing_free(&listing);
	tracefs_close(&clearer.tracefs);
	return problem || clearer.has_failed ? EXIT_TROUBLE : EXIT_DONE;
}
