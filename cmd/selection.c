#include "cmd/selection.h"

#include <stdlib.h>

#include "find/debuginfo.h"
#include "find/hints.h"

static int fail(int status, const char *problem)
{
	report_failure(problem);
	return status;
}

/* DWARF knows where a clone has its parameters. */
static bool names_variable(const struct options *options)
{
	struct fetch_list typed = { 0 };

	if (options->operand_count > 2)
		arguments_parse(&typed, options->operands + 2, (size_t)options->operand_count - 2);

	bool does = fetch_list_names_variable(&typed);

	free(typed.items);
	return does;
}

static int find(struct selection *selection, const struct options *options, bool needs_kernel)
{
	struct matches *matches = &selection->matches;
	bool is_watched = options->has['t'] || options->has['c'];

	*selection = (struct selection){ 0 };
	matches->scope = (struct file_scope){ .pids = options->pids,
					      .has_descendants = is_watched,
					      .command = options->command };
	matches->pattern = options->pattern;
	matches->pattern.clones = !options->has['x']        ? CLONES_NOTED
				  : is_watched              ? CLONES_TAKEN
				  : names_variable(options) ? CLONES_TAKEN_IF_ALONE
							    : CLONES_NOTED;

	const char *problem = matches_find(
		matches, &(struct match_request){ options->operands[0], options->symbol_file,
						  options->has['f'], needs_kernel });

	if (problem)
		return fail(EXIT_TROUBLE, problem);
	if (matches->has_nothing)
		return fail(EXIT_NO_MATCH, hints_explain(matches, options->operands[0]));
	return EXIT_DONE;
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

int selection_plan(struct selection *selection, const struct options *options)
{
	const bool *has = options->has;
	struct matches *matches = &selection->matches;
	struct plan_request request = {
		.name = options->operands[0],
		.wants_entry = has['b'] || !(has['r'] || has['R']),
		.wants_return = has['b'] || has['r'] || has['R'],
		.wants_exits = has['R'],
		.is_watched = has['t'] || has['c'],
		.shows_values = !has['c'] || has['w'] || has['k'] || has['H'],
		.force = has['f'],
		.is_dry = has['n'],
		.fetch_arguments = options->operands + 2,
		.fetch_count = (size_t)options->operand_count - 2,
	};
	int status = find(selection, options, !has['n']);

	if (status != EXIT_DONE)
		return status;

	const char *problem = plan_make(&selection->plan, matches->files, matches->count, &request);

	if (problem || (problem = selection_check_whole(selection)))
		return fail(EXIT_TROUBLE, problem);
	/* A run may last for days. */
	for (size_t i = 0; i < matches->count; i++)
		debuginfo_close(&matches->files[i].set);
	if (!selection->plan.points.count)
		return fail(EXIT_NO_MATCH, failure("%s: every match was skipped", request.name));
	if (matches->clones.count)
		report_warning("%s: calls that go to the clone %s get no probe; "
			       "-t and -c take clones with -x",
			       request.name, roll_close(&matches->clones));
	return EXIT_DONE;
}

void selection_close(struct selection *selection)
{
	plan_free(&selection->plan);
	matches_close(&selection->matches);
}
