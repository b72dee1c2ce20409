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

static enum clone_rule clones_for(const struct plan_request *request)
{
	if (request->is_run)
		return CLONES_TAKEN;
	/* DWARF knows where a clone has its parameters. */
	return fetch_list_names_variable(&request->typed) ? CLONES_TAKEN_IF_ALONE : CLONES_NOTED;
}

static bool is_raw(const struct fetch *fetch)
{
	return fetch->base == FETCH_REGISTER || fetch->base == FETCH_STACK ||
	       fetch->base == FETCH_STACK_SLOT;
}

/* Why a run leaves out the inlined copies that DWARF has, or NULL. */
static const char *why_no_inlined(const struct options *options, const struct fetch_list *typed)
{
	if (!options->has['x'])
		return "-x or -a takes them";
	if (options->has_no_inlined)
		return "--no-inlined leaves them out";
	if (options->has['r'] && !options->has['b'])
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

static enum inlined_rule inlined_for(const struct options *options,
				     const struct plan_request *request)
{
	if (!request->is_run || options->has['a'] || options->has['U'])
		return INLINED_IGNORED;
	if (!why_no_inlined(options, &request->typed))
		return INLINED_TAKEN;
	return report_level == REPORT_QUIET ? INLINED_IGNORED : INLINED_NOTED;
}

static void warn_of_inlined(struct matches *matches, const char *why)
{
	for (struct matched_file *file = matches->files; file < matches->files + matches->count;
	     file++)
		if (file->set.inlined.count)
			report_warning("%s: calls that were inlined are missed: %s",
				       name_list_close(&file->set.inlined),
				       file->set.lacks_places_of_inlined || !why
					       ? "no DWARF says where they are"
					       : why);
}

static int find(struct selection *selection, const struct options *options, bool needs_kernel)
{
	struct matches *matches = &selection->matches;

	matches->scope.pids = options->pids;
	matches->scope.has_descendants = selection->request.is_run;
	matches->scope.command = options->command;
	matches->pattern = options->pattern;
	matches->pattern.allows_parts = options->has['l'];
	matches->pattern.clones =
		options->has['x'] ? clones_for(&selection->request) : CLONES_NOTED;
	matches->pattern.inlined = inlined_for(options, &selection->request);

	must(matches_find(matches,
			  &(struct match_request){ options->operands[0], options->symbol_file,
						   options->has['f'], needs_kernel }));
	return matches->has_nothing ? lack(hints_explain(matches, options->operands[0]))
				    : EXIT_DONE;
}

const char *selection_check_whole(const struct selection *selection)
{
	const char *err = NULL;

	for (size_t i = 0; !err && i < selection->matches.count; i++)
		err = target_check_whole(&selection->matches.files[i].target);
	return err;
}

int selection_find(struct selection *selection, const struct options *options)
{
	return find(selection, options, false);
}

static void make_request(struct plan_request *request, const struct options *options)
{
	const bool *has = options->has;
	const char *mistake = arguments_parse(&request->typed, options->operands + 2,
					      (size_t)options->operand_count - 2);

	if (mistake)
		request->mistake = xstrdup(mistake);
	request->name = options->operands[0];
	request->wants_entry = has['b'] | !(has['r'] | has['R']);
	request->wants_return = has['b'] | has['r'] | has['R'];
	request->wants_exits = has['R'];
	request->is_run = has['t'] | has['c'];
	request->shows_values = (!has['c']) | has['w'] | has['k'] | has['H'];
	request->force = has['f'];
	request->is_dry = has['n'];
}

int selection_plan(struct selection *selection, const struct options *options)
{
	struct plan_request *request = &selection->request;
	struct matches *matches = &selection->matches;

	make_request(request, options);

	int status = find(selection, options, !request->is_dry);

	if (status != EXIT_DONE)
		return status;

	must(plan_make(&selection->plan, matches->files, matches->count, request));
	must(file_offsets_correct(&selection->plan, request));
	must(selection_check_whole(selection));
	/* A run may last for days. */
	for (size_t i = 0; i < matches->count; i++)
		debuginfo_close(&matches->files[i].set);
	if (!selection->plan.points.count)
		return lack(failure("%s: every match was skipped", request->name));
	warn_of_inlined(matches, why_no_inlined(options, &request->typed));
	if (matches->clones.count)
		report_warning("%s: calls that go to the clone %s get no probe; "
			       "-t, -c and -a take clones with -x",
			       request->name, name_list_close(&matches->clones));
	return EXIT_DONE;
}
