/* -t and -c: compiles the query into a run's plan, and then prints that plan or carries it out. */
#include <unistd.h>

#include "cmd/selection.h"
#include "cmd/tracer.h"
#include "run/compile.h"
#include "run/isolation.h"

/* A real run has a group of its own, with its PID in the name. */
#define DRY_RUN_GROUP "uprobe_run"

static void warn_of_other_files(const struct plan *plan, const struct matches *matches)
{
	struct name_list others = { 0 };

	for (size_t i = 0; i < plan->probed_count; i++)
		if (!matches_name_file(matches, plan->query->spec_count,
				       plan->probed[i].target->found.path))
			name_list_add(&others, "%s", plan->probed[i].target->whole_path);

	AUTOFREE char *paths = name_list_take(&others);

	if (paths)
		report_warning(
			"also probing %s, to follow calls or to read stacks; every process that "
			"runs the code there traps",
			paths);
}

int command_run(const struct query *query)
{
	/* What these hold is left for the program's end to free. */
	static struct selection selection;
	static struct run_plan run;
	static struct pipeline pipeline;
	static struct output output;
	static struct run instance_name;

	if (report_level != REPORT_QUIET)
		progress_begin();

	int status = selection_plan(&selection, query);

	if (status != EXIT_DONE)
		return status;
	runs_name(&instance_name);
	must(run_plan_init(&run, query, &selection.plan));
	must(pipeline_make(&pipeline, &run, &output.table));
	must(compile_run(&run, &selection.plan, sink_chain_needs(pipeline.first),
			 query->is_dry ? DRY_RUN_GROUP : instance_name.name));
	if (!query->isolates)
		warn_of_other_files(run.plan, selection.matches);
	if (query->isolates && !query->is_dry)
		must(isolation_begin(run.plan, &selection.matches->scope.program));
	if (!query->is_dry)
		return tracer_run(&(struct tracer_job){ &run, &instance_name, selection.matches,
							&pipeline, &output });
	progress_wipe();
	warn_of_dry_run(run.plan, NULL);
	run_plan_print(&run, stdout, isatty(STDOUT_FILENO));
	return EXIT_DONE;
}
