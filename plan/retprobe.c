#include "plan/retprobe.h"

#include <stdlib.h>

#include "find/gocode.h"
#include "find/symbolnames.h"
#include "plan/skipped.h"
#include "plan/uretprobe.h"
#include "support/memory.h"
#include "support/report.h"

/* One message about many functions: their names, and each different cause. */
struct complaint {
	struct name_list names;
	char *causes;
};

static void complaint_add(struct complaint *complaint, const struct point *point, const char *cause)
{
	function_add_title(&complaint->names, point->label);
	if (!complaint->causes || !strstr(complaint->causes, cause))
		text_extend(&complaint->causes, ", or ", cause);
}

static void complaint_report(struct complaint *complaint, const char *consequence)
{
	AUTOFREE char *names = name_list_take(&complaint->names);

	if (names)
		report_warning("%s: %s, so %s", names, complaint->causes, consequence);
	free(complaint->causes);
	complaint->causes = NULL;
}

/* The runtimes of Go and OCaml look up each return address, and crash on a uretprobe's. */
static bool is_managed(const struct point *point)
{
	if (!point->target->arch->decoder)
		return false;
	return point->convention != CONVENTION_C || name_is_ocaml(point->label->symbol);
}

static bool has_own_exit(const struct function_cfg *fn_cfg,
			 bool (*fits)(const struct function_cfg *, const struct function_cfg *,
				      const struct exit *))
{
	for (size_t i = 0; fn_cfg && i < fn_cfg->own_count; i++)
		for (size_t k = 0; k < fn_cfg->chunks[i]->exit_count; k++)
			if (fits(fn_cfg, fn_cfg->chunks[i], &fn_cfg->chunks[i]->exits[k]))
				return true;
	return false;
}

/* The kernel counts @+OFFSET from the start of whichever file the probe is on. */
static bool reads_by_file_offset(const struct probe_spec *spec)
{
	for (size_t i = 0; i < spec->args.count; i++)
		if (strstr(spec->args.items[i].typed.start, "@+"))
			return true;
	/* A return reads a global in that way too. */
	return !spec->entry && fetch_list_names_variable(&spec->args);
}

struct decision {
	struct plan *plan;
	bool is_run, force;
	struct uretprobe_judge judge; /* of the last point's file */
	struct complaint copied;
	struct name_list unproven; /* the points that get exits in place of a return probe */
	const struct point *first_unproven;
};

static const char *doubt_of(struct decision *decision, const struct point *point)
{
	if (decision->judge.file != point->file) {
		uretprobe_close(&decision->judge);
		uretprobe_open(&decision->judge, decision->plan, point->file);
	}
	return uretprobe_doubt(&decision->judge, point);
}

/* If there is a doubt, the point is then skipped, or counts as forced. */
static void give_return_probe(struct point *point, const char *doubt)
{
	point->has_uretprobe = true;
	if (doubt && point->state == STATE_OK) {
		point->state = STATE_NO_RETURN_PROBE;
		point->hazard = doubt;
	}
}

/* Decides for an added return probe. Tells whether the function's exits are to be probed. */
static bool decide_for_added(struct decision *decision, struct point *point)
{
	if (point->spec->forces_exits || is_managed(point))
		return true;

	const char *doubt = doubt_of(decision, point);

	if (!doubt || decision->force || !point->target->arch->decoder) {
		give_return_probe(point, doubt);
		return false;
	}
	point->hazard = doubt;
	return true;
}

/* A run follows the tail calls of a function whose return it shows. */
static enum tail_call_reach reach_of(const struct query *query)
{
	enum tail_call_reach reach = FOLLOWS_NOTHING;

	for (size_t i = 0; query_is_run(query) && i < query->spec_count; i++) {
		if (!query->specs[i].exit)
			continue;
		if (reads_by_file_offset(&query->specs[i]))
			return FOLLOWS_OWN_FILE;
		reach = FOLLOWS_LIBRARIES;
	}
	return reach;
}

static void find_function_cfgs(struct decision *decision, enum tail_call_reach reach)
{
	struct plan *plan = decision->plan;
	struct point *end = plan->points.items + plan->points.count;

	plan->exits.follows = reach;
	plan->exits.keeps_cfgs = decision->is_run;
	for (struct point *point = plan->points.items; point < end; point++) {
		/* Exits alone put nothing on the first instruction. */
		if (point->spec->forces_exits && !point->spec->entry &&
		    point->state == STATE_INSN && !point->label->is_data)
			point->state = STATE_OK;
		if (point->kind != POINT_FUNCTION || is_skipped(point, decision->force))
			continue;
		if (decision->is_run || (point->spec->exit && decide_for_added(decision, point)))
			point->fn_cfg =
				exits_add(&plan->exits, point->target, point->label->address);
	}
	exits_explore(&plan->exits);
	for (struct point *point = plan->points.items; point < end; point++)
		point->loops = has_own_exit(point->fn_cfg, function_cfg_loops_at);
}

static void decide_for_run(struct decision *decision, struct point *point)
{
	if (!point->fn_cfg->unprobed_exit || !decision->force || is_managed(point))
		return;

	AUTOFREE char *title = function_title(point->label);

	report_detail("%s: gets the kernel's return probe, since %s", title,
		      point->fn_cfg->unprobed_exit);
	give_return_probe(point, doubt_of(decision, point));
}

static bool needs_call_sites(const struct point *point)
{
	return point_may_return_unseen(point) && point->convention == CONVENTION_C &&
	       point->target->arch->decoder;
}

static void find_call_sites(struct plan *plan)
{
	struct callee *callees = NULL;
	struct point **points = NULL;
	size_t count = 0, point_count = 0, site_count;

	for (size_t i = 0; i < plan->points.count; i++) {
		struct point *point = &plan->points.items[i];

		if (!needs_call_sites(point))
			continue;
		*(struct callee *)array_add(&callees, &count, sizeof(*callees)) =
			(struct callee){ point->fn_cfg->module, point->label->address,
					 point->label->symbol };
		*(struct point **)array_add(&points, &point_count, sizeof(struct point *)) = point;
	}
	if (!count)
		return;
	plan->call_sites = callsites_find(plan->exits.modules, callees, count,
					  reach_of(plan->query) == FOLLOWS_LIBRARIES, &site_count);
	for (size_t i = site_count; i--;) {
		struct point *point = points[plan->call_sites[i].callee];

		point->call_sites = &plan->call_sites[i];
		point->call_site_count++;
	}
	free(callees);
	free(points);
}

void retprobe_warn_of_untimed(const struct points *points,
			      bool (*is_wanted)(const struct point *point, void *context),
			      void *context)
{
	struct complaint untimed = { 0 };
	bool can_be_forced = false;

	for (const struct point *point = points->items; point < points->items + points->count;
	     point++) {
		if (!point_may_return_unseen(point) || !is_wanted(point, context))
			continue;
		complaint_add(&untimed, point, point->fn_cfg->unprobed_exit);
		can_be_forced |= !is_managed(point);
	}
	complaint_report(
		&untimed,
		can_be_forced
			? "such calls get retval=? us=?; -f forces the kernel's return probe, "
			  "which kills a process that unwinds or switches stacks through it"
			: "such calls get retval=? us=?; even -f gives Go and OCaml no "
			  "return probe of the kernel's, which would crash them");
}

static bool has_no_call_site(const struct point *point, void *context)
{
	(void)context;
	return !point->call_sites;
}

/* Returns why added probes on a function's own exits would miss some calls, or NULL. */
static const char *own_doubt(const struct function_cfg *fn_cfg)
{
	for (size_t i = 0; i < fn_cfg->own_count; i++)
		if (fn_cfg->chunks[i]->unseen || fn_cfg->chunks[i]->next)
			return fn_cfg->chunks[i]->unseen ? fn_cfg->chunks[i]->unseen
							 : "it runs on into the next function";
	return NULL;
}

/* `hazard` may tell why the point has exits in place of a return probe. */
static void require_own_exit(struct decision *decision, struct point *point)
{
	const char *unproven =
		point->state == STATE_OK && !point->spec->forces_exits ? point->hazard : NULL;

	if (has_own_exit(point->fn_cfg, function_cfg_leaves_at)) {
		if (unproven && !decision->unproven.count)
			decision->first_unproven = point;
		if (unproven)
			function_add_title(&decision->unproven, point->label);
		return;
	}

	const char *doubt = point->fn_cfg ? own_doubt(point->fn_cfg) : "no function starts there";

	point->state = unproven ? STATE_NO_RETURN_PROBE : STATE_NO_EXIT;
	point->hazard = doubt ? doubt : "it has no instruction that returns";
	if (unproven)
		point->hazard =
			plan_keep(decision->plan, xasprintf("%s; and %s", unproven, point->hazard));
}

static void report_unproven(struct decision *decision)
{
	bool is_one = decision->unproven.count == 1;
	AUTOFREE char *names = name_list_take(&decision->unproven);

	if (names)
		report_warning(
			"%s: %s exits are probed, as with -R, since a return probe is not proven "
			"safe%s: %s; -f forces one",
			names, is_one ? "its" : "their", is_one ? "" : " on them; as for the first",
			decision->first_unproven->hazard);
}

static void excuse_return(struct point *point, bool keeps_entries)
{
	if (keeps_entries)
		return;
	point->state = STATE_NO_EXIT;
	point->hazard = "a line or an inlined copy has no return";
}

static void decide_for_spec(struct decision *decision, const struct probe_spec *spec)
{
	struct points points = points_of_spec(&decision->plan->points, spec);

	for (struct point *point = points.items; point < points.items + points.count; point++) {
		if (is_skipped(point, decision->force))
			continue;

		bool has_copies = point->insn_sites &&
				  point->insn_sites->insn_site->kind == INSN_SITE_INLINED;

		if (has_copies && (point->spec->entry || point->kind != POINT_INSN_SITES))
			complaint_add(&decision->copied, point, "an inlined copy has no return");
		if (point->kind == POINT_INSN_SITES)
			excuse_return(point, has_copies && point->spec->entry);
		else if (point->fn_cfg && decision->is_run)
			decide_for_run(decision, point);
		else if (point->fn_cfg || point->spec->forces_exits)
			require_own_exit(decision, point);
		else if (!point->has_uretprobe)
			give_return_probe(point, doubt_of(decision, point));
	}
	complaint_report(&decision->copied,
			 spec->entry ? "only its entry is probed" : "its calls are missed");
	report_unproven(decision);
}

static bool has_point_without_time(const struct points *points)
{
	for (const struct point *point = points->items; point < points->items + points->count;
	     point++)
		if (needs_call_sites(point) && !point->call_sites &&
		    !strcmp(point->fn_cfg->unprobed_exit, UNKNOWN_IMPORT))
			return true;
	return false;
}

/*
 * -G keeps out of libraries, so a point that jumps to one is timed in its callers. Tells whether
 * that serves; it does not for a point that is called only through pointers.
 */
static bool keep_to_own_files(struct decision *decision)
{
	struct plan *plan = decision->plan;

	find_function_cfgs(decision, FOLLOWS_OWN_FILE);
	find_call_sites(plan);
	if (!has_point_without_time(&plan->points))
		return true;
	exits_free(&plan->exits);
	plan->exits = (struct exits){ 0 };
	free(plan->call_sites);
	plan->call_sites = NULL;
	for (size_t i = 0; i < plan->points.count; i++) {
		plan->points.items[i].call_sites = NULL;
		plan->points.items[i].call_site_count = 0;
	}
	return false;
}

void retprobe_decide(struct plan *plan)
{
	const struct query *query = plan->query;
	struct decision decision = { .plan = plan,
				     .is_run = query_is_run(query),
				     .force = query->force };

	bool has_call_sites = query->callee_depth && !query->force && keep_to_own_files(&decision);

	if (!has_call_sites)
		find_function_cfgs(&decision, reach_of(query));
	for (size_t i = 0; i < query->spec_count; i++)
		if (query->specs[i].exit)
			decide_for_spec(&decision, &query->specs[i]);
	uretprobe_close(&decision.judge);
	if (!decision.is_run)
		return;
	if (!has_call_sites)
		find_call_sites(plan);
	retprobe_warn_of_untimed(&plan->points, has_no_call_site, NULL);
}

/*
 * A linear sweep will do for a note. It is far quicker than a graph, which needs all symbols
 * sorted.
 */
static bool seems_to_loop(const struct point *point)
{
	const struct target *target = point->target;
	const struct decoder *decoder = target->arch->decoder;
	uint64_t start = point->label->address;
	struct span code = span_slice(target->elf.file, point->label->offset, point->label->size);
	struct instruction next;

	if (!decoder || gocode_past_check(target, start) != start ||
	    !decoder->may_jump_to_start(code))
		return false;
	for (uint64_t at = 0; at < code.size; at += next.length) {
		decoder->decode(&next, &target->elf, span_from(code, at), start + at,
				&(struct regstate){ 0 });
		if ((next.flow == FLOW_JUMP || next.flow == FLOW_BRANCH) && next.target == start)
			return true;
	}
	return false;
}

void retprobe_warn_of_added(const struct point *points, size_t count)
{
	struct complaint looping = { 0 }, doubtful = { 0 };
	uint64_t allowance = target_size(points->target);

	for (const struct point *point = points; point < points + count; point++) {
		bool is_probed_at_start = point->spec->entry || point->has_uretprobe;
		bool loops = point->loops;

		/* The sweeps have an allowance, since the sizes of symbols may be crafted. */
		if (point->label->size <= allowance) {
			allowance -= point->label->size;
			if (is_probed_at_start && !point->fn_cfg)
				loops = seems_to_loop(point);
		}
		if (is_probed_at_start && loops)
			complaint_add(&looping, point, "it jumps back to its first instruction");
		if (point->fn_cfg && own_doubt(point->fn_cfg))
			complaint_add(&doubtful, point, own_doubt(point->fn_cfg));
	}
	complaint_report(&looping, "each round is a hit; -t and -c count only the calls");
	complaint_report(&doubtful, "some calls may leave without a hit");
}
