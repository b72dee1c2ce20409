/*
 * Judges whether a function may get a uretprobe. That replaces a return address in every process,
 * so it kills any that unwinds or switches stacks through the function.
 */
#ifndef PLAN_URETPROBE_H
#define PLAN_URETPROBE_H

#include "find/callgraph.h"
#include "plan/plan.h"

/* A judge serves the points of one file. Each proof is made when it is first needed. */
struct uretprobe_judge {
	struct plan *plan;
	struct plan_file *file;
	bool is_assessed, knows_program;
	const char *program_doubt;
	struct module *modules; /* the file's comes first */
	struct call_graph graph;
};

void uretprobe_open(struct uretprobe_judge *judge, struct plan *plan, struct plan_file *file);
void uretprobe_close(struct uretprobe_judge *judge); /* harmless on a zeroed struct */

/* Returns NULL if a uretprobe is proven safe, or else why not, in a text that the plan owns. */
const char *uretprobe_doubt(struct uretprobe_judge *judge, const struct point *point);

#endif
