#include "run/frames.h"

#include <inttypes.h>
#include <stdlib.h>

#include "plan/load_address.h"
#include "support/report.h"

enum { MAX_FRAME_DISTANCE = 1 << 20 };

void frames_init(struct frames *frames, const struct run_plan *run, struct processes *processes)
{
	*frames = (struct frames){ .run = run, .processes = processes, .unwinder.round = 1 };
	frames->unwinder.images.demangles = run->query->demangles;
	frames->unwinder.wants_caller_only = !values_using(&run->values, FORM_STACK);
	/* These may have the names of -S. */
	for (size_t i = 0; run->locates_files && i < run->plan->probed_count; i++)
		images_of_target(&frames->unwinder.images, run->plan->probed[i].target);
}

void frames_free(struct frames *frames)
{
	images_free(&frames->unwinder.images);
	free(frames->names.bytes);
}

void frames_next_round(struct frames *frames)
{
	frames->unwinder.round++;
}

/* 0 if /proc has other IDs than the records. */
static pid_t pid_in_proc(const struct frames *frames, const struct hit *hit)
{
	if (frames->processes->ids.view == IDS_FOREIGN)
		return 0;
	return (pid_t)processes_pid(frames->processes, hit->process, hit->thread);
}

void frames_take_load_address(struct frames *frames, const struct hit *hit)
{
	const struct sample *sample = hit->sample;
	const struct site *site = hit->site;
	const struct event_format *format = &sample->layout->format;
	struct traced_process *process = hit->process;
	struct unwinder *unwinder = &frames->unwinder;
	unsigned field = sample->layout->first_own;
	enum report_level level = report_level;

	if (site->fetches->count == 1)
		layout_add_hit(&process->layout, images_of_target(&unwinder->images, site->target),
			       site->location.offset, sample_number(sample, field));
	report_level = REPORT_QUIET;
	for (; field + LINK_FIELDS <= format->field_count; field += LINK_FIELDS) {
		char *path = sample_text(sample, field + LINK_NAME);

		if (!path)
			break;
		layout_add_link(&process->layout, &unwinder->images, pid_in_proc(frames, hit),
				&(struct link_entry){ path,
						      sample_number(sample, field + LINK_BIAS),
						      sample_number(sample, field + LINK_DYNAMIC),
						      site->target->elf.word_size });
		free(path);
	}
	report_level = level;
}

const struct region *frames_own_region(struct frames *frames, const struct hit *hit)
{
	return layout_add_hit(&hit->process->layout,
			      images_of_target(&frames->unwinder.images, hit->site->target),
			      hit->site->location.offset, hit_address(hit));
}

const struct region *frames_region_at(struct frames *frames, const struct hit *hit,
				      uint64_t address)
{
	struct unwinder *unwinder = &frames->unwinder;
	struct layout *layout = &hit->process->layout;
	enum report_level level = report_level;
	pid_t pid;

	frames_own_region(frames, hit);
	/* The user did not ask for these files. */
	report_level = REPORT_QUIET;

	const struct region *region = layout_find(layout, &unwinder->images, address);

	if (!region && layout->last_look != unwinder->round && (pid = pid_in_proc(frames, hit))) {
		layout->last_look = unwinder->round;
		if (layout_look(layout, pid, hit_address(hit)))
			region = layout_find(layout, &unwinder->images, address);
	}
	report_level = level;
	return region;
}

const struct frame_info *frames_describe(struct frames *frames, struct image *image,
					 uint64_t address)
{
	enum report_level level = report_level;

	report_level = REPORT_QUIET;

	const struct frame_info *info =
		images_frame_info(&frames->unwinder.images, image, address, false);

	report_level = level;
	return info;
}

static void put_names(struct outbuf *names, const struct unwinder *unwinder,
		      size_t innermost_caller)
{
	if (unwinder->is_cut)
		outbuf_put(names, STACK_CUT_MARK ";");
	for (size_t i = unwinder->count; i-- > innermost_caller;) {
		outbuf_put_bytes(names, strview_of_span(unwinder->frames[i]->name));
		outbuf_put_char(names, ';');
	}
}

static void tally_stack(struct frames *frames, size_t copied)
{
	const struct unwinder *unwinder = &frames->unwinder;
	struct stack_tally *tally = &frames->tally;
	unsigned most = frames->run->stack_size;
	bool is_cut =
		unwinder->is_cut && !(unwinder->wants_caller_only && unwinder->whole_count > 1);
	uint64_t missed = is_cut ? unwinder->reach.missed : 0;
	/* A frame that far away is on another stack, as after sigaltstack(). */
	bool has_run_out = missed && missed <= MAX_FRAME_DISTANCE;

	tally->count++;
	tally->is_copy_short = copied < most;
	if (unwinder->reach.read > tally->needed)
		tally->needed = (unsigned)unwinder->reach.read;
	if (unwinder->reach.read > tally->outgrown)
		tally->outgrown = 0;
	if (missed && missed <= most) {
		tally->shortfalls++;
		tally->outgrown = (unsigned)(missed - 1);
		return;
	}
	tally->too_deep += has_run_out;
	tally->lost += is_cut && !has_run_out;
}

unsigned frames_needed_size(const struct frames *frames)
{
	const struct stack_tally *tally = &frames->tally;

	return tally->needed > 2 * tally->outgrown ? tally->needed : 2 * tally->outgrown;
}

static void add_cause(char **causes, uint64_t count, const char *cause)
{
	AUTOFREE char *text = xasprintf("%" PRIu64 " %s", count, cause);

	if (count)
		text_extend(causes, "; ", text);
}

void frames_warn(const struct frames *frames)
{
	const struct stack_tally *tally = &frames->tally;
	uint64_t count = tally->shortfalls + tally->too_deep + tally->lost;
	unsigned most = frames->run->stack_size;

	if (!count || frames->unwinder.wants_caller_only)
		return;

	AUTOFREE char *causes = NULL;
	AUTOFREE char *deep =
		xasprintf("went on past the %u bytes that were copied%s", most,
			  most < STACK_MAX_SIZE ? ", which --stack-bytes raises" : "");
	AUTOFREE char *untimely = xasprintf(
		"came while less was copied to save time, which --stack-bytes %u prevents", most);

	add_cause(&causes, tally->too_deep, deep);
	add_cause(&causes, tally->shortfalls, untimely);
	add_cause(&causes, tally->lost, "led to another stack, or to code that cannot be unwound");
	report_warning("cut stacks: %" PRIu64 " of %" PRIu64 ", or %.3g%%: %s", count, tally->count,
		       100.0 * (double)count / (double)tally->count, causes);
}

void frames_walk(struct frames *frames, const struct hit *hit, struct strview *caller,
		 struct strview *stack)
{
	const struct site *site = hit->site;
	const char *name = site->point->label->name;
	struct unwinder *unwinder = &frames->unwinder;
	bool is_entry = point_is_entry(site->point) && !site->insn_site;
	/* An inlined instance has no frame, and is called by the function that it lies in. */
	bool is_inlined = site->insn_site && site->insn_site->kind == INSN_SITE_INLINED;
	size_t innermost_caller = is_inlined ? 0 : 1;
	struct stack_copy copy = hit->partial->stack;

	copy.address -= site_distance(site);
	copy.registers[UNWIND_SP] += (uint64_t)site_frame_size(site);
	unwind(unwinder,
	       &(struct unwind_start){ site->target, site->location.offset - site_distance(site),
				       is_entry, &hit->process->layout, pid_in_proc(frames, hit) },
	       &copy);
	tally_stack(frames, hit->partial->stack.bytes.size);
	if (unwinder->whole_count > innermost_caller) {
		struct span place = unwinder->frames[innermost_caller]->place;

		*caller = strview_of_span(place);
	}
	frames->names.length = 0;
	put_names(&frames->names, unwinder, innermost_caller);
	/* Of a function's several names, the last frame has the one that was asked for. */
	if ((is_entry || is_inlined) && !strchr(name, ';'))
		outbuf_put(&frames->names, name);
	else
		outbuf_put_bytes(&frames->names, strview_of_span(unwinder->frames[0]->name));
	*stack = (struct strview){ frames->names.bytes, frames->names.length };
}
