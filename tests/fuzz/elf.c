/* libFuzzer target: a whole ELF file, from its header to the names of its events and frames. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "find/extents.h"
#include "find/hints.h"
#include "find/select.h"
#include "plan/arguments.h"
#include "plan/events.h"
#include "plan/icf.h"
#include "plan/load_address.h"
#include "plan/naming.h"
#include "plan/planner.h"
#include "run/cheap_sites.h"
#include "stack/unwind.h"
#include "support/report.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum mode { ADDS, ADDS_EXITS, RUNS };

/* On a stack of addresses that lie a little way into the functions. */
static void walk_stacks(const struct plan *plan)
{
	static struct unwinder unwinder;
	const struct target *target = plan->points.items->target;
	struct layout layout = { 0 };
	uint64_t words[64];

	memset(&unwinder, 0, sizeof(unwinder));
	unwinder.images.demangles = true;
	for (size_t i = 0; i < COUNT_OF(words); i++)
		words[i] = plan->points.items[i % plan->points.count].label->address + i;
	for (size_t i = 0; i < COUNT_OF(words) / 2; i++) {
		struct stack_copy copy = { words[i],
					   { 0, 16, 32, words[i + 1] },
					   { (unsigned char *)words, sizeof(words), false } };
		struct unwind_start start = { target, 0, i % 2, &layout, 0 };

		if (elf_code_offset(&target->elf, copy.address, &start.offset))
			unwind(&unwinder, &start, &copy);
	}
	layout_free(&layout);
	images_free(&unwinder.images);
}

static void move_sites(struct plan *plan)
{
	struct run_plan run;

	if (!run_plan_init(&run, plan->query, plan)) {
		for (size_t i = 0; i < run.values.count; i++)
			run.values.items[i].is_used = true;
		cheap_sites_choose(&run, plan);
	}
	run_plan_free(&run);
}

static void plan_probes(struct matched_file *file, const struct pattern *pattern, enum mode mode)
{
	static char names[] = "params bill.guest.name arg2:bytes:length";
	struct probe_spec spec = { .file = "input",
				   .pattern = *pattern,
				   .entry = true,
				   .exit = !pattern->selects_usdt,
				   .forces_exits = mode == ADDS_EXITS };
	struct query query = { .mode = mode == RUNS ? MODE_TRACE : MODE_ADD,
			       .specs = &spec,
			       .spec_count = 1,
			       .callee_depth = mode == RUNS ? 2 : 0,
			       .max_probes = 1000 };
	struct matches matches = { .pattern = *pattern, .files = file, .count = 1 };
	const struct target *target = &file->target;
	struct installed installed = { 0 };
	struct plan plan = { 0 };
	struct extents extents;

	arguments_parse(&spec.args, (char *[]){ names }, pattern->selects_inlined);
	if (!select_functions(&file->set, target, pattern, false) &&
	    !plan_make(&plan, &query, &matches) && mode != RUNS) {
		events_for_each_point(&plan);
		naming_apply(&plan, &(struct naming){ .by_function = true,
						      .group = "",
						      .installed = &installed });
	}
	if (mode == RUNS && !pattern->text && plan.site_count && target->arch->unwind.names) {
		load_address_add_sites(&plan);
		walk_stacks(&plan);
	}
	if (mode == RUNS && plan.site_count)
		move_sites(&plan);
	for (const struct site *site = plan.sites; plan.site_count--; site++)
		if (site->location.offset >= site->target->file.contents.size)
			abort();
	if (plan.points.count)
		icf_warn(plan.points.items, 1);
	if (functions_are_none(&file->set))
		hints_explain(&matches, "input");
	extents_of(&extents, target, &file->set);
	extents_free(&extents);
	plan_free(&plan);
	free(spec.args.items);
	functions_free(&file->set);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static int descriptor;
	struct matched_file file;
	struct target *target = &file.target;

	report_level = REPORT_QUIET;
	if (!descriptor)
		descriptor = memfd_create("input", 0);
	if (ftruncate(descriptor, (off_t)size) || pwrite(descriptor, data, size, 0) < 0)
		abort();

	char *path = xasprintf("/proc/self/fd/%d", descriptor);

	if (!target_open(target, path)) {
		/* ASan guards the fuzzer's own buffer, but not the end of a mapping. */
		elf_parse(&target->elf, (struct span){ .bytes = data, .size = size });
		go_table_open(&target->go, &target->elf);
		plan_probes(&file, &(struct pattern){ .demangle = true }, ADDS);
		plan_probes(&file, &(struct pattern){ 0 }, ADDS_EXITS);
		plan_probes(&file, &(struct pattern){ 0 }, RUNS);
		plan_probes(&file, &(struct pattern){ .text = "target+4" }, RUNS);
		plan_probes(&file,
			    &(struct pattern){ .text = "target\nbare\ninner",
					       .whole_name = true,
					       .clones = CLONES_TAKEN },
			    RUNS);
		plan_probes(&file, &(struct pattern){ .text = "targ.t\\|Till", .demangle = true },
			    ADDS);
		plan_probes(&file, &(struct pattern){ .selects_usdt = true },
			    size % 2 ? ADDS : RUNS);
		plan_probes(&file,
			    &(struct pattern){ .text = "tax\nserve", .selects_inlined = true },
			    size % 2 ? ADDS : RUNS);
		plan_probes(&file, &(struct pattern){ .text = "main.c:32" }, ADDS);
	}
	target_close(target);
	free(path);
	return 0;
}
