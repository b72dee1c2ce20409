#include "cmd/selection.h"

#include "find/debuginfo.h"
#include "find/hints.h"
#include "support/copy.h"
#include "watch/fileoffsets.h"

static int lack(const char *problem)
{
	report_failure(problem);
	return EXIT_NO_MATCH;
}

static enum clone_rule clones_for(const struct plan_request *request)
{
	if (request->is_watched)
		return CLONES_TAKEN;
	/* DWARF knows where a clone has its parameters. */
	return fetch_list_names_variable(&request->typed) ? CLONES_TAKEN_IF_ALONE : CLONES_NOTED;
}

static int find(struct selection *selection, const struct options *options, bool needs_kernel)
{
	struct matches *matches = &selection->matches;

	matches->scope.pids = options->pids;
	matches->scope.has_descendants = selection->request.is_watched;
	matches->scope.command = options->command;
	matches->pattern = options->pattern;
	matches->pattern.allows_parts = options->has['l'];
	matches->pattern.clones =
		options->has['x'] ? clones_for(&selection->request) : CLONES_NOTED;

	must(matches_find(matches,
			  &(struct match_request){ options->operands[0], options->symbol_file,
						   options->has['f'], needs_kernel }));
	return matches->has_nothing ? lack(hints_explain(matches, options->operands[0]))
				    : EXIT_DONE;
}

const char *selection_check_whole(const struct selection *selection)
{
	const char *problem = NULL;

	for (size_t i = 0; !problem && i < selection->matches.count; i++)
		problem = target_check_whole(&selection->matches.files[i].target);
	return problem;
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
		request->mistake = copy_text(mistake);
	request->name = options->operands[0];
	request->wants_entry = has['b'] | !(has['r'] | has['R']);
	request->wants_return = has['b'] | has['r'] | has['R'];
	request->wants_exits = has['R'];
	request->is_watched = has['t'] | has['c'];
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
	if (matches->clones.count)
		report_warning("%s: calls that go to the clone %s get no probe; "
			       "-t, -c and -a take clones with -x",
			       request->name, roll_close(&matches->clones));
	return EXIT_DONE;
}
