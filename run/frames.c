#include "run/frames.h"

#include <stdlib.h>

#include "plan/load_address.h"
#include "support/report.h"

static pid_t pid_in_proc(const struct walker *walker, const struct watched_process *process)
{
	return walker->trusts_proc ? (pid_t)process->pid : 0;
}

void frames_take_load_address(struct walker *walker, struct watched_process *process,
			      const struct site *site, const struct sample *sample)
{
	const struct event_format *format = &sample->layout->format;
	unsigned field = sample->layout->first_own;
	enum report_level level = report_level;

	if (site->fetches->count == 1)
		layout_add_hit(&process->layout, images_of_target(&walker->images, site->target),
			       site->location.offset, sample_number(sample, field));
	report_level = REPORT_QUIET;
	for (; field + LINK_FIELDS <= format->field_count; field += LINK_FIELDS) {
		char *path = sample_text(sample, field + LINK_NAME);

		if (!path)
			break;
		layout_add_link(
			&process->layout, &walker->images, pid_in_proc(walker, process),
			&(struct link_entry){ path, sample_number(sample, field + LINK_BIAS),
					      sample_number(sample, field + LINK_DYNAMIC) });
		free(path);
	}
	report_level = level;
}

void frames_put(struct columns *bytes, struct walker *walker, struct watched_process *process,
		const struct site *site, const struct stack_copy *copy)
{
	const struct point *point = site->point;
	bool is_entry = point_is_entry(point) && !site->insn_site;

	walk(walker,
	     &(struct walk_start){ site->target, site->location.offset, is_entry, &process->layout,
				   pid_in_proc(walker, process) },
	     copy);

	/* An inlined copy has no frame, and is called by the function that it lies in. */
	size_t last = !site->insn_site || site->insn_site->kind != INSN_SITE_INLINED;
	struct span caller =
		walker->whole_count > last ? walker->frames[last]->place : (struct span){ 0 };
	struct frames_heading heading = { (uint32_t)caller.size };

	columns_put_bytes(bytes,
			  (struct span){ (unsigned char *)&heading, sizeof(heading), false });
	columns_put_bytes(bytes, caller);
	if (walker->is_cut)
		columns_put(bytes, STACK_CUT_MARK ";");
	for (size_t i = walker->count; i-- > last;) {
		columns_put_bytes(bytes, walker->frames[i]->name);
		columns_put_byte(bytes, ';');
	}
	/* Of several names, the one that was asked for. */
	if ((is_entry || !last) && !strchr(point->label->name, ';'))
		columns_put(bytes, point->label->name);
	else
		columns_put_bytes(bytes, walker->frames[0]->name);
}
