#include "run/diagnose.h"

#include <stdlib.h>

#include "find/interpose.h"
#include "locate/allocator.h"
#include "locate/invocation.h"
#include "locate/library.h"
#include "locate/program.h"
#include "support/memory.h"
#include "support/report.h"

/* A wider pattern catches names that the user had no thought of, so interposing one is no news. */
enum { MAX_CHOSEN_POINTS = 16 };

struct file_finding {
	const struct target *target;
	bool has_hits, is_explained, is_unopened;

	/* The processes that have moved the file's code, and those that run another copy. */
	struct name_list movers, others;
	struct name_list moved; /* the functions that the first of the movers has moved */
	char *copy;             /* what the first of the others runs */
};

/* Whether it is the same library in any version, as libz.so.1.2 and libz.so.1.3 are. */
static bool is_namesake(const struct target *target, const char *path)
{
	const char *name = basename(target->found.home_path), *end = strstr(name, ".so");

	AUTOFREE char *stem =
		xasprintf("%.*s", (int)(end ? (size_t)(end - name) : strlen(name)), name);

	return library_name_fits(stem, basename(path));
}

static bool is_path_probed(const struct diagnosis *diagnosis, const char *path)
{
	for (const struct file_finding *finding = diagnosis->findings; finding->target; finding++)
		if (file_is_at(&finding->target->file, path))
			return true;
	return false;
}

static bool is_mapping_probed(const struct diagnosis *diagnosis, const struct process *process,
			      const struct mapping *mapping)
{
	for (const struct file_finding *finding = diagnosis->findings; finding->target; finding++) {
		const struct mapping *own =
			process_mapping_of(process, finding->target->found.path);

		if (own && mapping_shares_file(own, mapping))
			return true;
	}
	return false;
}

/* Under --isolate, a hard link that has no copy over it still leads to the original. */
static bool is_original(const struct target *target, const char *path)
{
	struct file_identity identity = file_identity(path);

	return file_identities_match(&target->found.identity, &identity);
}

static void note_copy_in_program(struct file_finding *finding, const struct diagnosis *diagnosis,
				 const struct load_order *order, const char *program)
{
	for (size_t i = 0; !finding->is_explained && i < order->count; i++) {
		const char *path = order->items[i].path;
		bool is_musl = order->musl && !strcmp(path, order->musl);

		if (!(is_namesake(finding->target, is_musl ? "libc.so" : path) ||
		      (diagnosis->plan->query->isolates && is_original(finding->target, path))) ||
		    is_path_probed(diagnosis, path))
			continue;
		report_warning("%s: %s runs another copy, which has no probes: %s",
			       finding->target->found.path, program, path);
		finding->is_explained = true;
	}
}

static void add_moved_points(struct name_list *moved, const struct plan *plan,
			     const struct target *target, const struct mapping *code)
{
	uint64_t bias = mapping_bias(code, &target->elf);

	for (const struct point *point = plan->points.items;
	     point < plan->points.items + plan->points.count; point++)
		if (point->target == target &&
		    point->label->address + bias - code->start < code->end - code->start)
			name_list_add(moved, "%s", point->label->name);
}

/* In a container the mapping's own name may be that of the probed file. The caller frees it. */
static char *path_of_copy(const struct process *process, const struct mapping *mapping)
{
	char *path = mapping->is_deleted ? NULL : process_path_to(process, mapping);

	return path ? path
		    : xasprintf("%s%s", mapping->name, mapping->is_deleted ? " (deleted)" : "");
}

static void examine_process(struct file_finding *finding, const struct diagnosis *diagnosis,
			    const struct process *process)
{
	const struct target *target = finding->target;
	const struct mapping *own = NULL, *other = NULL;
	struct name_list unnamed = { 0 },
			 *moved = finding->moved.count ? &unnamed : &finding->moved;

	for (size_t i = 0; i < process->count; i++) {
		const struct mapping *at = &process->mappings[i];

		if (!at->inode || !is_namesake(target, at->name))
			continue;
		own = own ? own : process_mapping_of(process, target->found.path);
		if (own && mapping_shares_file(own, at) && at->is_moved)
			add_moved_points(moved, diagnosis->plan, target, at);
		else if (!own && !is_mapping_probed(diagnosis, process, at))
			other = at;
	}
	if (moved->count)
		name_list_add(&finding->movers, "%d", (int)process->pid);
	free(unnamed.names);
	if (other && pid_list_has(&diagnosis->matches->scope.wrappers, process->pid)) {
		report_warning(
			"%s: process %d wraps a container, so the copy in there is probed, and not its own",
			target->name, (int)process->pid);
		return;
	}
	if (other && !finding->others.count)
		finding->copy = path_of_copy(process, other);
	if (other)
		name_list_add(&finding->others, "%d", (int)process->pid);
}

static void note_findings(struct file_finding *finding)
{
	const struct found_file *found = &finding->target->found;

	if (finding->movers.count) {
		AUTOFREE char *functions = name_list_take(&finding->moved);
		AUTOFREE char *pids = name_list_take(&finding->movers);

		report_warning(
			"%s: process %s has moved this code to anonymous memory, as huge-page "
			"loaders do, where no probe reaches it",
			functions, pids);
		finding->is_explained = true;
	}
	if (finding->others.count) {
		AUTOFREE char *pids = name_list_take(&finding->others);

		report_warning("%s: process %s runs another copy, which has no probes: %s; "
			       "name it to -p, with FILE as %s",
			       found->path, pids, finding->copy, basename(found->home_path));
		free(finding->copy);
		finding->is_explained = true;
	}
}

static void examine_processes(struct diagnosis *diagnosis, const struct pid_list *pids)
{
	struct process process;

	for (size_t i = 0; i < pids->count; i++) {
		bool is_open = !process_open(&process, pids->items[i]);

		for (struct file_finding *finding = diagnosis->findings; is_open && finding->target;
		     finding++)
			if (!finding->is_explained)
				examine_process(finding, diagnosis, &process);
		process_close(&process);
	}
	for (struct file_finding *finding = diagnosis->findings; finding->target; finding++)
		note_findings(finding);
}

static void examine_program(struct diagnosis *diagnosis, const struct load_order *order,
			    const char *program)
{
	for (struct file_finding *finding = diagnosis->findings; finding->target; finding++)
		note_copy_in_program(finding, diagnosis, order, program);
}

/* Specs that match in one file share its finding. */
static void make_findings(struct diagnosis *diagnosis)
{
	const struct plan *plan = diagnosis->plan;

	diagnosis->findings = xcalloc(plan->file_count + 1, sizeof(*diagnosis->findings));
	for (size_t i = 0; i < plan->file_count; i++) {
		struct file_finding *finding = diagnosis->findings;

		while (finding->target && finding->target != plan->files[i].target)
			finding++;
		finding->target = plan->files[i].target;
	}
}

static void warn_of_interposed(const struct diagnosis *diagnosis)
{
	for (size_t i = 0; i < diagnosis->plan->query->spec_count; i++)
		interpose_warn(&diagnosis->matches[i]);
}

void diagnose_begin(struct diagnosis *diagnosis, const struct matches *matches,
		    const struct plan *plan, const struct filewatch *filewatch,
		    const struct pid_list *watched)
{
	const struct file_scope *scope = &matches->scope;

	*diagnosis = (struct diagnosis){ .matches = matches, .plan = plan, .filewatch = filewatch };
	make_findings(diagnosis);
	if (report_level == REPORT_QUIET)
		return;
	if (diagnosis->plan->points.count <= MAX_CHOSEN_POINTS)
		warn_of_interposed(diagnosis);
	if (scope->command)
		examine_program(diagnosis, &scope->program, *scope->command);
	examine_processes(diagnosis, watched);
	breakpoints_open(&diagnosis->breakpoints, diagnosis->plan, scope);
}

/* Marks the files that had hits, and returns whether any did. */
static bool note_hits(const struct diagnosis *diagnosis, const uint64_t *call_counts)
{
	const struct points *points = &diagnosis->plan->points;
	bool has_hits = false;

	for (size_t i = 0; i < points->count; i++) {
		if (!call_counts[i])
			continue;
		has_hits = true;
		for (struct file_finding *finding = diagnosis->findings; finding->target; finding++)
			finding->has_hits |= finding->target == points->items[i].target;
	}
	return has_hits;
}

/* A loader's options choose the libraries, and the record of an exec() has none of them. */
static void note_started_loader(struct diagnosis *diagnosis, const char *loader)
{
	for (struct file_finding *finding = diagnosis->findings; finding->target; finding++) {
		if (finding->is_explained || !target_is_library(finding->target))
			continue;
		report_warning("%s: a program was started through %s, and may run another copy; "
			       "make that the COMMAND, or give its copy as FILE",
			       finding->target->found.path, loader);
		finding->is_explained = true;
	}
}

static bool have_same_program(const struct load_order *a, const struct load_order *b)
{
	return a->count && b->count && a->items->device == b->items->device &&
	       a->items->inode == b->items->inode;
}

static void note_other_allocator(const struct diagnosis *diagnosis, const struct load_order *order,
				 const char *program)
{
	const char *path = allocator_of_program(order);

	if (path && !is_path_probed(diagnosis, path))
		report_warning("--leaks: leaves out %s, whose malloc is in %s; make it the COMMAND",
			       program, path);
}

/* This skips COMMAND's own program behind env, which was examined with env's settings. */
static void examine_started_programs(struct diagnosis *diagnosis, const struct hits *hits)
{
	const struct load_order *own = &diagnosis->matches->scope.program;

	for (size_t i = 0; i < hits->program_count; i++) {
		char *program = hits->programs[i];
		struct load_order order;

		if (invocation_is_loader(program)) {
			if (!own->is_by_loader)
				note_started_loader(diagnosis, program);
			continue;
		}
		if (!program_list(&order, (char *const[]){ program, NULL }) &&
		    !have_same_program(own, &order)) {
			examine_program(diagnosis, &order, program);
			if (diagnosis->plan->query->finds_leaks)
				note_other_allocator(diagnosis, &order, program);
		}
		loader_free(&order);
	}
}

static void note_unused_files(const struct diagnosis *diagnosis)
{
	const struct file_scope *scope = &diagnosis->matches->scope;
	struct name_list globbed = { 0 };

	for (const struct file_finding *finding = diagnosis->findings; finding->target; finding++) {
		const struct found_file *found = &finding->target->found;

		if (finding->has_hits || finding->is_explained || !finding->is_unopened)
			continue;
		if (found->is_globbed)
			name_list_add(&globbed, "%s", basename(found->path));
		else
			report_warning(
				"%s: %s never loaded it%s; to watch all processes, give -d SECONDS and no COMMAND",
				found->path, *scope->command,
				scope->program.count == 1 ? ", and is linked statically" : "");
	}

	AUTOFREE char *names = name_list_take(&globbed);

	if (names)
		report_warning("%s never loaded %s", *scope->command, names);
}

static void explain_silence(struct diagnosis *diagnosis, const struct pid_list *watched)
{
	const struct file_scope *scope = &diagnosis->matches->scope;
	struct pid_list all = { 0 };

	if (diagnosis->plan->points.count > MAX_CHOSEN_POINTS)
		warn_of_interposed(diagnosis);
	if (!scope->command && !scope->chosen.pids.count)
		pids_add_tasks(&all, 0);
	examine_processes(diagnosis, all.count ? &all : watched);
	free(all.items);
}

void diagnose_explain(struct diagnosis *diagnosis, const struct hits *hits,
		      const uint64_t *call_counts, const struct pid_list *watched)
{
	const struct query *query = diagnosis->plan->query;
	bool is_silent = !note_hits(diagnosis, call_counts) && !hits->calls.loss_end;

	if (is_silent)
		report_warning(diagnosis->findings[1].target ? "no hits%s" : "no hits%s in %s",
			       query->filter       ? " passed the filter"
			       : query->has_within ? " came within those calls"
						   : "",
			       diagnosis->findings->target->whole_path);
	/* The functions' names lie in the files, so an overwritten one has lost them. */
	if (report_level == REPORT_QUIET || diagnosis->filewatch->overwritten)
		return;
	for (struct file_finding *finding = diagnosis->findings; finding->target; finding++) {
		struct watched_file file = filewatch_file(diagnosis->filewatch, finding->target);

		finding->is_explained |= file.is_replaced;
		finding->is_unopened = file.is_unopened;
	}
	examine_started_programs(diagnosis, hits);
	note_unused_files(diagnosis);
	if (is_silent)
		explain_silence(diagnosis, watched);
}
