#include "run/frames.h"

#include <stdlib.h>

#include "plan/load_address.h"
#include "support/report.h"

void frames_init(struct frames *frames, const struct run_plan *run,
		 const struct processes *processes)
{
	*frames = (struct frames){ .processes = processes, .unwinder.round = 1 };
	frames->unwinder.images.demangles = run->query->demangles;
	/* These may have the names of -S. */
	for (size_t i = 0; run->stack_size && i < run->plan->probed_count; i++)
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
	if (!frames->processes->shares_pids)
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
		layout_add_link(
			&process->layout, &unwinder->images, pid_in_proc(frames, hit),
			&(struct link_entry){ path, sample_number(sample, field + LINK_BIAS),
					      sample_number(sample, field + LINK_DYNAMIC) });
		free(path);
	}
	report_level = level;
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

	unwind(unwinder,
	       &(struct unwind_start){ site->target, site->location.offset, is_entry,
				       &hit->process->layout, pid_in_proc(frames, hit) },
	       &hit->partial->stack);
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
