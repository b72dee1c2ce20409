#include "plan/leaving.h"

#include <stdlib.h>

#include "find/gocode.h"
#include "find/symbolnames.h"
#include "kernel/release.h"
#include "plan/returns.h"
#include "plan/signs.h"
#include "plan/skipped.h"
#include "support/report.h"
#include "support/scratch.h"

/* For one message about many functions: their names, and each different cause. */
struct complaint {
	struct roll names;
	char *causes;
};

static void complaint_add(struct complaint *complaint, const struct point *point, const char *cause)
{
	roll_add(&complaint->names, "%s", function_title(point->label));
	if (!complaint->causes || !strstr(complaint->causes, cause))
		text_extend(&complaint->causes, ", or ", cause);
}

static void complaint_report(struct complaint *complaint, const char *consequence)
{
	if (complaint->causes)
		report_warning("%s: %s, so %s", roll_close(&complaint->names), complaint->causes,
			       consequence);
	free(complaint->causes);
}

/* Their runtimes look up each return address on the stack, and crash on the kernel's. */
static bool is_managed(const struct point *point)
{
	if (!point->target->arch->decoder)
		return false;
	return point->convention != CONVENTION_C || name_is_ocaml(point->label->symbol);
}

static bool needs_body(const struct point *point, const struct plan_request *request)
{
	return point->kind == POINT_FUNCTION && !is_skipped(point, request->force) &&
	       (request->is_watched || request->wants_exits ||
		(request->wants_return && is_managed(point)));
}

static bool has_own_exit(const struct body *body,
			 bool (*fits)(const struct body *, const struct body *,
				      const struct exit *))
{
	for (size_t i = 0; body && i < body->own_count; i++)
		for (size_t k = 0; k < body->parts[i]->exit_count; k++)
			if (fits(body, body->parts[i], &body->parts[i]->exits[k]))
				return true;
	return false;
}

/* The kernel counts @+OFFSET from the start of whichever file the probe is on. */
static bool reads_by_file_offset(const struct plan_request *request)
{
	for (size_t i = 0; i < request->typed.count; i++)
		if (strstr(request->typed.items[i].typed.start, "@+"))
			return true;
	return false;
}

static void find_bodies(struct plan *plan, const struct plan_request *request)
{
	struct point *end = plan->points.items + plan->points.count;

	if (request->is_watched && request->wants_return)
		plan->exits.follows =
			reads_by_file_offset(request) ? FOLLOWS_OWN_FILE : FOLLOWS_LIBRARIES;
	for (struct point *point = plan->points.items; point < end; point++) {
		/* Exits alone put nothing on the first instruction. */
		if (request->wants_exits && !request->wants_entry && point->state == STATE_INSN &&
		    !point->label->is_data)
			point->state = STATE_OK;
		if (needs_body(point, request))
			point->body = exits_add(&plan->exits, point->target, point->label->address);
	}
	exits_explore(&plan->exits);
	for (struct point *point = plan->points.items; point < end; point++)
		point->loops = has_own_exit(point->body, body_loops_at);
}

struct decision {
	struct plan *plan;
	const struct plan_request *request;
	struct matched_file *file; /* at hand; the next three are about it */
	bool is_assessed, knows_risk;
	const char *risk;
	struct complaint copied, unseen;
	const char *obstacle; /* to a return probe on the first of the latter */
};

static const char *return_hazard(struct decision *decision, const struct point *point)
{
	if (point->kind == POINT_PLACE)
		return "it lies inside a function, where a return probe would overwrite data";
	if (!decision->is_assessed)
		returns_assess(point->target, &decision->file->set);
	decision->is_assessed = true;
	return point->label->state == STATE_NO_RETURN_PROBE ? point->label->hazard : NULL;
}

static void give_return_probe(struct point *point, const char *hazard)
{
	point->has_return_probe = true;
	if (hazard && point->state == STATE_OK) {
		point->state = STATE_NO_RETURN_PROBE;
		point->hazard = hazard;
	}
}

static bool trips_seccomp(const struct target *target)
{
	if (target->elf.word_size != 8 || !release_return_probes_trip_seccomp())
		return false;
	return !arch_check_kernel(&target->elf);
}

static bool is_library(const struct elf *elf)
{
	struct elf_segment interpreter;
	uint64_t flags = 0;

	elf_dynamic_value(elf, DT_FLAGS_1, &flags);
	return elf->type == ET_DYN && !(flags & DF_1_PIE) &&
	       !elf_segment_of_type(elf, PT_INTERP, &interpreter);
}

/* Why the kernel's return probe cannot stand in for the exits, or NULL. It lasts with the plan. */
static const char *fallback_obstacle(struct decision *decision, const struct point *point)
{
	const char *hazard = return_hazard(decision, point);

	if (!decision->knows_risk) {
		const char *sign =
			signs_of_risk(decision->plan->exits.modules, point->body->module);

		decision->risk =
			sign ? plan_keep(decision->plan, format_text("the file %s", sign)) : NULL;
		decision->knows_risk = true;
	}
	if (decision->risk || hazard)
		return decision->risk ? decision->risk : hazard;
	if (point->body->is_gap_foreign && is_library(&point->target->elf))
		return "a library may jump to a program's code that throws";
	if (point->loops)
		return "it loops to its first instruction";
	return trips_seccomp(point->target) ? "on this kernel it kills processes under seccomp"
					    : NULL;
}

static void decide_for_run(struct decision *decision, struct point *point)
{
	const char *gap = point->body->gap, *obstacle = NULL;

	if (!gap)
		return;
	if (is_managed(point) ||
	    ((obstacle = fallback_obstacle(decision, point)) && !decision->request->force)) {
		complaint_add(&decision->unseen, point, gap);
		if (!decision->obstacle)
			decision->obstacle = obstacle;
		return;
	}
	report_detail("%s: gets the kernel's return probe, since %s", function_title(point->label),
		      gap);
	give_return_probe(point, obstacle);
}

/* Why an added probe on its own exits would miss some, or NULL. */
static const char *own_doubt(const struct body *body)
{
	for (size_t i = 0; i < body->own_count; i++)
		if (body->parts[i]->unseen || body->parts[i]->next)
			return body->parts[i]->unseen ? body->parts[i]->unseen
						      : "it runs on into the next function";
	return NULL;
}

static void require_own_exit(struct point *point)
{
	if (has_own_exit(point->body, body_leaves_at))
		return;

	const char *doubt = point->body ? own_doubt(point->body) : "no function starts there";

	point->state = STATE_NO_EXIT;
	point->hazard = doubt ? doubt : "it has no instruction that returns";
}

static void excuse_return(struct point *point, bool keeps_entries)
{
	if (keeps_entries)
		return;
	point->state = STATE_NO_EXIT;
	point->hazard = "a line or an inlined copy has no return";
}

void leaving_decide(struct plan *plan, const struct plan_request *request)
{
	struct decision decision = { .plan = plan, .file = plan->files, .request = request };

	find_bodies(plan, request);
	for (size_t i = 0; request->wants_return && i < plan->points.count; i++) {
		struct point *point = &plan->points.items[i];

		for (; &decision.file->target != point->target; decision.file++)
			decision.is_assessed = decision.knows_risk = false;
		if (is_skipped(point, request->force))
			continue;

		bool has_copies = point->stations && point->stations->kind == STATION_COPY;

		if (has_copies && (request->wants_entry || point->kind != POINT_STATIONS))
			complaint_add(&decision.copied, point, "an inlined copy has no return");
		if (point->kind == POINT_STATIONS)
			excuse_return(point, has_copies && request->wants_entry);
		else if (point->body && request->is_watched)
			decide_for_run(&decision, point);
		else if (point->body || request->wants_exits)
			require_own_exit(point);
		else
			give_return_probe(point, return_hazard(&decision, point));
	}
	complaint_report(&decision.copied,
			 request->wants_entry ? "only its entry is probed" : "it gets no probe");
	complaint_report(&decision.unseen,
			 decision.obstacle
				 ? scratch_text("such calls get retval=? us=?; -f forces the "
						"kernel's return probe, which is unsafe here: %s",
						decision.obstacle)
				 : "such calls get retval=? us=?; even -f gives Go and "
				   "OCaml no return probe of the kernel's, which would crash them");
}

/* For a note, a sweep will do: it is far quicker than a body, which needs all symbols sorted. */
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
				&(struct trail){ 0 });
		if ((next.flow == FLOW_JUMP || next.flow == FLOW_BRANCH) && next.target == start)
			return true;
	}
	return false;
}

static void warn_of_added(const struct point *points, size_t count,
			  const struct plan_request *request)
{
	struct complaint looping = { 0 }, doubtful = { 0 };
	uint64_t allowance = target_size(points->target);

	for (const struct point *point = points; point < points + count; point++) {
		bool is_probed_at_start = request->wants_entry | point->has_return_probe,
		     loops = point->loops;

		/* Sizes may be crafted. */
		if (point->label->size <= allowance) {
			allowance -= point->label->size;
			if (is_probed_at_start && !point->body)
				loops = seems_to_loop(point);
		}
		if (is_probed_at_start && loops)
			complaint_add(&looping, point, "it jumps back to its first instruction");
		if (point->body && own_doubt(point->body))
			complaint_add(&doubtful, point, own_doubt(point->body));
	}
	complaint_report(&looping, "each round is a hit; -t and -c count only the calls");
	complaint_report(&doubtful, "some calls may leave without a hit");
}

void leaving_warn(const struct point *points, size_t count, const struct plan_request *request)
{
	const struct target *target = points->target;
	const char *sign, *cure = request->is_watched ? "" : "; -R probes the exits instead";
	bool has_return_probe = false;

	for (size_t i = 0; i < count; i++)
		has_return_probe |= points[i].has_return_probe;
	if (!request->is_watched)
		warn_of_added(points, count, request);
	if (!has_return_probe)
		return;
	if ((sign = signs_of_harm(target)))
		report_warning(
			"%s: %s, and unwinding or switching past a return probe can kill any "
			"process that maps it%s",
			target->name, sign, cure);
	if (trips_seccomp(target))
		report_warning("on this kernel a return probe kills a process whose seccomp filter "
			       "denies unknown system calls, as in Docker%s",
			       cure);
}
