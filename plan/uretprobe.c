#include "plan/uretprobe.h"

#include "kernel/kernel_version.h"
#include "plan/return_hazards.h"
#include "plan/uretprobe_safety.h"

void uretprobe_open(struct uretprobe_judge *judge, struct plan *plan, struct plan_file *file)
{
	*judge = (struct uretprobe_judge){ .plan = plan, .file = file };
	modules_add(&judge->modules, file->target);
}

void uretprobe_close(struct uretprobe_judge *judge)
{
	callgraph_close(&judge->graph);
	modules_close(judge->modules);
	*judge = (struct uretprobe_judge){ 0 };
}

/* What the function itself does with its return address. */
static const char *own_hazard(struct uretprobe_judge *judge, const struct point *point)
{
	if (point->kind == POINT_PLACE)
		return "it lies inside a function, where a return probe would overwrite data";
	if (!judge->is_assessed)
		return_hazards_assess(point->target, judge->file->set);
	judge->is_assessed = true;
	return point->label->state == STATE_NO_RETURN_PROBE ? point->label->hazard : NULL;
}

static bool trips_seccomp(const struct target *target)
{
	if (target->elf.word_size != 8 || !kernel_uretprobes_trip_seccomp())
		return false;
	return !arch_check_kernel(&target->elf);
}

static const char *program_doubt(struct uretprobe_judge *judge)
{
	if (!judge->knows_program) {
		char *doubt = uretprobe_safety_of_program(judge->modules);

		judge->program_doubt = doubt ? plan_keep(judge->plan, doubt) : NULL;
		judge->knows_program = true;
	}
	return judge->program_doubt;
}

const char *uretprobe_doubt(struct uretprobe_judge *judge, const struct point *point)
{
	const char *doubt = own_hazard(judge, point);

	if (doubt)
		return doubt;
	if (trips_seccomp(point->target))
		return "on this kernel a return probe kills a process whose seccomp filter denies "
		       "unknown system calls, as in Docker";
	if (!point->target->arch->decoder)
		return "uprobe cannot decode this architecture's code, to prove a return probe safe";
	if (judge->knows_program && !judge->program_doubt)
		return NULL;
	if (!judge->graph.module)
		callgraph_open(&judge->graph, judge->modules);
	if (!(doubt = callgraph_doubt(&judge->graph, point->label)) || !program_doubt(judge))
		return NULL;
	return plan_keep(judge->plan, xasprintf("%s, and %s", doubt, judge->program_doubt));
}
