#include "cmd/selection.h"

#include "find/debuginfo.h"
#include "find/hints.h"
#include "run/file_offsets.h"
#include "support/memory.h"

static int lack(const char *err)
{
	report_failure(err);
	return EXIT_NO_MATCH;
}

static enum clone_rule clones_for(const struct query *query, const struct probe_spec *spec)
{
	if (!spec->pattern.whole_name)
		return CLONES_NOTED;
	if (query_is_run(query))
		return CLONES_TAKEN;
	/* DWARF knows where a clone has its parameters. */
	return fetch_list_names_variable(&spec->args) ? CLONES_TAKEN_IF_ALONE : CLONES_NOTED;
}

static bool is_raw(const struct fetch *fetch)
{
	return fetch->base == FETCH_REGISTER || fetch->base == FETCH_STACK ||
	       fetch->base == FETCH_STACK_SLOT;
}

/* Why a run leaves out the inlined copies that DWARF has, or NULL. */
static const char *why_no_inlined(const struct probe_spec *spec)
{
	const struct fetch_list *typed = &spec->args;

	if (!spec->pattern.whole_name)
		return "-x or -a takes them";
	if (spec->omits_inlined)
		return "--no-inlined leaves them out";
	if (!spec->entry)
		return "they have no return";
	for (size_t i = 0; i < typed->count; i++) {
		struct fetch length = fetch_length(&typed->items[i]);

		if (is_raw(&typed->items[i]) || is_raw(&length))
			return "a register or a stack word means nothing there, but argN does";
		if (length.base == FETCH_RETVAL)
			return "they have no retval to take for a length";
	}
	return NULL;
}

static enum inlined_rule inlined_for(const struct query *query, const struct probe_spec *spec)
{
	if (!query_is_run(query) || spec->pattern.selects_inlined || spec->pattern.selects_usdt)
		return INLINED_IGNORED;
	if (!why_no_inlined(spec))
		return INLINED_TAKEN;
	return report_level == REPORT_QUIET ? INLINED_IGNORED : INLINED_NOTED;
}

static void warn_of_inlined(struct matches *matches, const char *why)
{
	for (struct matched_file *file = matches->files; file < matches->files + matches->count;
	     file++) {
		AUTOFREE char *names = name_list_take(&file->set.inlined);

		if (names)
			report_warning("%s: calls that were inlined are missed: %s", names,
				       file->set.lacks_places_of_inlined || !why
					       ? "no DWARF says where they are"
					       : why);
	}
}

static int find(struct selection *selection, const struct query *query, bool needs_kernel)
{
	struct matches *matches = &selection->matches;

	const struct probe_spec *spec = query->specs;

	matches->scope.pids = query->pids;
	matches->scope.has_descendants = query_is_run(query);
	matches->scope.command = query->command;
	matches->pattern = spec->pattern;
	matches->pattern.allows_parts = query->mode == MODE_LIST;
	matches->pattern.clones = clones_for(query, spec);
	matches->pattern.inlined = inlined_for(query, spec);

	must(matches_find(matches, &(struct match_request){ spec->file, spec->symbol_file,
							    query->force, needs_kernel }));
	return matches->has_nothing ? lack(hints_explain(matches, query->specs->file)) : EXIT_DONE;
}

const char *selection_check_whole(const struct selection *selection)
{
	const char *err = NULL;

	for (size_t i = 0; !err && i < selection->matches.count; i++)
		err = target_check_whole(&selection->matches.files[i].target);
	return err;
}

int selection_find(struct selection *selection, const struct query *query)
{
	return find(selection, query, false);
}

static void make_request(struct plan_request *request, const struct query *query)
{
	const struct probe_spec *spec = query->specs;

	*request = (struct plan_request){ .spec = spec,
					  .name = spec->file,
					  .wants_entry = spec->entry,
					  .wants_return = spec->exit,
					  .wants_exits = spec->forces_exits,
					  .is_run = query_is_run(query),
					  .shows_values = query_uses_values(query),
					  .force = query->force,
					  .is_dry = query->is_dry,
					  .typed = spec->args,
					  .mistake = spec->args_error };
}

int selection_plan(struct selection *selection, const struct query *query)
{
	struct plan_request *request = &selection->request;
	struct matches *matches = &selection->matches;

	make_request(request, query);

	int status = find(selection, query, !request->is_dry);

	if (status != EXIT_DONE)
		return status;

	must(plan_make(&selection->plan, matches->files, matches->count, request));
	must(file_offsets_correct(&selection->plan, request));
	must(selection_check_whole(selection));
	/* A run may last for days. */
	for (size_t i = 0; i < matches->count; i++)
		debuginfo_close(&matches->files[i].set.debuginfo);
	if (!selection->plan.points.count)
		return lack(failure("%s: every match was skipped", request->name));
	warn_of_inlined(matches, why_no_inlined(request->spec));

	AUTOFREE char *clones = name_list_take(&matches->clones);

	if (clones)
		report_warning("%s: calls that go to the clone %s get no probe; "
			       "-t, -c and -a take clones with -x",
			       request->name, clones);
	return EXIT_DONE;
}
