#include "watch/missing.h"

#include <stdlib.h>

#include "find/rivals.h"
#include "locate/library.h"
#include "locate/program.h"
#include "support/copy.h"
#include "support/report.h"

/* A wider net catches names that the user had no thought of, and a rival for one is no news. */
enum { MAX_CHOSEN_POINTS = 16 };

struct file_story {
	bool has_hits, is_explained;
};

/* Of any version: libz.so.1.2 and libz.so.1.3 are. */
static bool is_namesake(const struct target *target, const char *path)
{
	char *stem = copy_text(basename(target->found.home_path)), *end = strstr(stem, ".so");

	if (end)
		*end = '\0';

	bool fits = library_name_fits(stem, basename(path));

	free(stem);
	return fits;
}

static bool is_probed(const struct missing *missing, const struct process *process,
		      const struct mapping *mapping, const char *path)
{
	for (size_t i = 0; i < missing->matches->count; i++) {
		const struct target *target = &missing->matches->files[i].target;
		const struct mapping *own =
			process ? process_mapping_of(process, target->found.path) : NULL;

		if (process ? own && mapping_shares_file(own, mapping)
			    : file_is_at(&target->file, path))
			return true;
	}
	return false;
}

/* Tells whether it said anything, as do the next ones. */
static bool note_copy_in_program(const struct missing *missing, const struct target *target,
				 const struct load_order *order, const char *program)
{
	for (size_t i = 0; i < order->count; i++) {
		const char *path = order->items[i].path;
		bool is_musl = order->musl && !strcmp(path, order->musl);

		if (!is_namesake(target, is_musl ? "libc.so" : path) ||
		    is_probed(missing, NULL, NULL, path))
			continue;
		report_warning("%s: %s runs another copy, which has no probes: %s",
			       target->found.path, program, path);
		return true;
	}
	return false;
}

static void add_moved_points(struct roll *moved, const struct plan *plan,
			     const struct target *target, const struct mapping *code)
{
	uint64_t bias = mapping_bias(code, &target->elf);

	for (const struct point *point = plan->points.items;
	     point < plan->points.items + plan->points.count; point++)
		if (point->target == target &&
		    point->label->address + bias - code->start < code->end - code->start)
			roll_add(moved, "%s", point->label->name);
}

struct findings {
	struct roll movers, others; /* processes */
	struct roll moved;          /* the first mover's functions */
	char *copy;                 /* the first other's */
};

static void examine_process(struct findings *findings, const struct missing *missing,
			    const struct target *target, const struct process *process)
{
	const struct mapping *own = NULL, *other = NULL;
	struct roll moved = { 0 };

	for (const struct mapping *at = process->mappings; at < process->mappings + process->count;
	     at++) {
		if (!at->inode || !is_namesake(target, at->name))
			continue;
		own = own ? own : process_mapping_of(process, target->found.path);
		if (own && mapping_shares_file(own, at) && at->is_moved)
			add_moved_points(&moved, missing->plan, target, at);
		else if (!own && !is_probed(missing, process, at, NULL))
			other = at;
	}
	if (moved.count)
		roll_add(&findings->movers, "%d", (int)process->pid);
	if (findings->moved.count)
		free(moved.names);
	else
		findings->moved = moved;
	if (other)
		roll_add(&findings->others, "%d", (int)process->pid);
	if (other && !findings->copy)
		findings->copy =
			format_text("%s%s", other->name, other->is_deleted ? " (deleted)" : "");
}

static bool note_findings(struct findings *findings, const struct target *target)
{
	bool has_any = findings->movers.count || findings->others.count;

	if (findings->movers.count) {
		char *functions = copy_text(roll_close(&findings->moved));

		report_warning(
			"%s: process %s has moved this code to anonymous memory, as huge-page "
			"loaders do, where no probe reaches it",
			functions, roll_close(&findings->movers));
		free(functions);
	}
	if (findings->others.count)
		report_warning("%s: process %s runs another copy, which has no probes: %s; "
			       "name it to -p, with FILE as %s",
			       target->found.path, roll_close(&findings->others), findings->copy,
			       basename(target->found.home_path));
	free(findings->copy);
	return has_any;
}

static void examine_processes(struct missing *missing, const struct id_list *pids)
{
	const struct matches *matches = missing->matches;
	struct findings *findings = allocate(matches->count, sizeof(*findings));
	struct process process;

	for (size_t i = 0; i < pids->count; i++) {
		bool is_open = !process_open(&process, pids->items[i]);

		for (size_t k = 0; is_open && k < matches->count; k++)
			if (!missing->stories[k].is_explained)
				examine_process(&findings[k], missing, &matches->files[k].target,
						&process);
		process_close(&process);
	}
	for (size_t k = 0; k < matches->count; k++)
		missing->stories[k].is_explained |=
			note_findings(&findings[k], &matches->files[k].target);
	free(findings);
}

static void examine_program(struct missing *missing, const struct load_order *order,
			    const char *program)
{
	for (size_t i = 0; i < missing->matches->count; i++)
		if (!missing->stories[i].is_explained)
			missing->stories[i].is_explained = note_copy_in_program(
				missing, &missing->matches->files[i].target, order, program);
}

void missing_foresee(struct missing *missing, const struct id_list *watched)
{
	const struct file_scope *scope = &missing->matches->scope;

	missing->stories = allocate(missing->matches->count, sizeof(*missing->stories));
	if (report_level == REPORT_QUIET)
		return;
	if (missing->plan->points.count <= MAX_CHOSEN_POINTS)
		rivals_note(missing->matches);
	if (scope->command)
		examine_program(missing, &scope->program, *scope->command);
	examine_processes(missing, watched);
}

void missing_take_tallies(struct missing *missing, const struct hits *hits)
{
	for (size_t i = 0; i < hits->tally_count; i++) {
		for (size_t k = 0; hits->tallies[i].calls && k < missing->matches->count; k++)
			missing->stories[k].has_hits |= &missing->matches->files[k].target ==
							missing->plan->points.items[i].target;
		missing->has_hits |= hits->tallies[i].calls > 0;
	}
}

static void examine_started_programs(struct missing *missing, const struct hits *hits)
{
	for (size_t i = 0; i < hits->program_count; i++) {
		struct load_order order;

		if (!program_list(&order, (char *const[]){ hits->programs[i], NULL }))
			examine_program(missing, &order, hits->programs[i]);
		loader_free(&order);
	}
}

static void note_unused_files(const struct missing *missing)
{
	const struct matches *matches = missing->matches;

	for (size_t i = 0; i < matches->count; i++)
		if (!missing->stories[i].has_hits && !missing->stories[i].is_explained &&
		    guard_file(missing->guard, &matches->files[i].target).is_unopened)
			report_warning(
				"%s: %s never loaded it%s; to watch all processes, give -d SECONDS and no COMMAND",
				matches->files[i].target.found.path, *matches->scope.command,
				matches->scope.program.count == 1 ? ", and is linked statically"
								  : "");
}

static void explain_silence(struct missing *missing, const struct id_list *watched)
{
	const struct file_scope *scope = &missing->matches->scope;
	struct id_list all = { 0 };

	if (missing->plan->points.count > MAX_CHOSEN_POINTS)
		rivals_note(missing->matches);
	if (!scope->command && !scope->pids.count)
		family_add_tasks(&all, 0);
	examine_processes(missing, all.count ? &all : watched);
	free(all.items);
}

void missing_explain(struct missing *missing, const struct hits *hits,
		     const struct id_list *watched)
{
	const struct matches *matches = missing->matches;
	bool is_silent = !missing->has_hits && !hits->loss_end;

	if (is_silent)
		report_warning("no hits%s%s%s",
			       hits->filter_place != FILTER_NOWHERE ? " passed the filter" : "",
			       matches->count == 1 ? " in " : "",
			       matches->count == 1 ? matches->files->target.whole_path : "");
	/* The names lie in the files. */
	if (report_level != REPORT_QUIET && !missing->guard->overwritten) {
		for (size_t i = 0; i < matches->count; i++)
			missing->stories[i].is_explained |=
				guard_file(missing->guard, &matches->files[i].target).is_replaced;
		examine_started_programs(missing, hits);
		note_unused_files(missing);
		if (is_silent)
			explain_silence(missing, watched);
	}
	free(missing->stories);
}
