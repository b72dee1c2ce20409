#include "cmd/selection.h"

#include "find/debuginfo.h"
#include "find/hints.h"
#include "plan/planner.h"
#include "run/file_offsets.h"
#include "support/memory.h"

static int lack(const char *err)
{
	report_failure(err);
	return EXIT_NO_MATCH;
}

static enum clone_rule clones_for(const struct query *query, const struct probe_spec *spec)
{
	if (spec->follows_abi)
		return CLONES_IGNORED;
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
	if (!spec->entry || spec->is_hit_at_return || spec->side == SIDE_WITHIN)
		return "they have no return";
	for (size_t i = 0; i < typed->count; i++) {
		struct fetch length = fetch_inner(&typed->items[i]);

		if (is_raw(&typed->items[i]) || is_raw(&length))
			return "a register or a stack word means nothing there, but argN does";
		if (length.base == FETCH_RETVAL)
			return "they have no retval to take for a length";
	}
	return NULL;
}

static enum inlined_rule inlined_for(const struct query *query, const struct probe_spec *spec)
{
	if (!query_is_run(query) || spec->pattern.selects_inlined || spec->pattern.selects_usdt ||
	    spec->follows_abi)
		return INLINED_IGNORED;
	if (!why_no_inlined(spec))
		return INLINED_TAKEN;
	return report_level == REPORT_QUIET ? INLINED_IGNORED : INLINED_NOTED;
}

/* Tells of the inlined copies and the clones that get no probe. */
static void warn_of_copies(struct matches *matches, const struct probe_spec *spec)
{
	const char *why = why_no_inlined(spec);
	for (struct matched_file *file = matches->files; file < matches->files + matches->count;
	     file++) {
		AUTOFREE char *names = name_list_take(&file->set.inlined);

		if (names)
			report_warning("%s: calls that were inlined are missed: %s", names,
				       file->set.lacks_places_of_inlined || !why
					       ? "no DWARF says where they are"
					       : why);
	}

	AUTOFREE char *clones = name_list_take(&matches->clones);

	if (clones)
		report_warning("%s: calls that go to the clone %s get no probe; "
			       "-t, -c and -a take clones with -x",
			       spec->file, clones);
}

static int find_spec(struct matches *matches, const struct query *query,
		     const struct probe_spec *spec)
{
	struct match_request request = {
		.file = spec->file,
		.symbol_file = spec->symbol_file,
		.any_address = query->force,
		.needs_kernel = query->mode != MODE_LIST && !query->is_dry,
	};

	*matches = (struct matches){
		.scope = { .chosen = query->chosen,
			   .has_descendants = query_is_run(query),
			   .command = query->command },
		.pattern = spec->pattern,
	};
	matches->pattern.allows_shards = query->mode == MODE_LIST;
	matches->pattern.clones = clones_for(query, spec);
	matches->pattern.inlined = inlined_for(query, spec);
	must(matches_find(matches, &request));
	return matches->has_nothing && !spec->is_optional ? lack(hints_explain(matches, spec->file))
							  : EXIT_DONE;
}

int selection_find(struct selection *selection, const struct query *query)
{
	int status = EXIT_DONE;

	selection->matches = xcalloc(query->spec_count, sizeof(*selection->matches));
	selection->spec_count = query->spec_count;
	for (size_t i = 0; status == EXIT_DONE && i < query->spec_count; i++)
		status = find_spec(&selection->matches[i], query, &query->specs[i]);
	return status;
}

const char *selection_check_whole(const struct selection *selection)
{
	const char *err = NULL;

	for (size_t i = 0; i < selection->spec_count; i++)
		for (size_t k = 0; !err && k < selection->matches[i].count; k++)
			err = target_check_whole(&selection->matches[i].files[k].target);
	return err;
}

int selection_plan(struct selection *selection, const struct query *query)
{
	struct plan *plan = &selection->plan;
	int status = selection_find(selection, query);

	if (status != EXIT_DONE)
		return status;
	must(plan_make(plan, query, selection->matches));
	must(file_offsets_correct(plan));
	must(selection_check_whole(selection));
	/* A run may last for days, and needs no DWARF once it has its plan. */
	for (size_t i = 0; i < plan->file_count; i++)
		debuginfo_close(&plan->files[i].set->debuginfo);
	for (size_t i = 0; i < query->spec_count; i++) {
		const struct probe_spec *spec = &query->specs[i];

		if (!points_of_spec(&plan->points, spec).count &&
		    !selection->matches[i].has_nothing)
			return lack(failure("%s: every match was skipped", spec->file));
		warn_of_copies(&selection->matches[i], spec);
	}
	return EXIT_DONE;
}

void warn_of_dry_run(const struct plan *plan, const char *refusal)
{
	if (refusal || (refusal = target_check_kernel(plan->files->target)))
		report_warning("a real run would be refused: %s", refusal);
	for (size_t i = 0; i < plan->probed_count; i++)
		if (strcmp(plan->probed[i].path, plan->probed[i].target->found.path) != 0)
			report_warning(
				"%s: the kernel cannot parse this path, so it is given a descriptor; "
				"these lines cannot be replayed",
				plan->probed[i].target->found.path);
}
