#include "plan/runtime_sites.h"

#include "find/gocode.h"
#include "find/hazards.h"
#include "find/landings.h"
#include "plan/site_builder.h"

struct runtime_adder {
	struct site_builder builder;
	const struct point *point; /* any of those that they serve, for its convention */
	enum site_role role;
	struct fetch_list *fetches;
};

static void open_adder(struct runtime_adder *adder, struct plan *plan, enum site_role role)
{
	*adder = (struct runtime_adder){ .builder.plan = plan,
					 .role = role,
					 .fetches = plan_keep_fetches(plan,
								      (struct fetch_list){ 0 }) };
}

static void add_in(struct runtime_adder *adder, const struct target *target, uint64_t address,
		   bool is_entry)
{
	uint64_t offset;

	if (!elf_code_offset(&target->elf, address, &offset) || hazard_at(target, offset))
		return;

	struct site *site =
		site_builder_add_in(&adder->builder, adder->point, adder->role, target, offset);

	site->fetches = adder->fetches;
	site->is_arrival = is_entry;
}

static void add_in_module(struct module *module, uint64_t address, void *adder)
{
	struct code_range range;

	codemap_range(module_map(module), address, &range);
	add_in(adder, module->target, address, range.start == address);
}

static void add_go_entry(uint64_t address, void *context)
{
	struct runtime_adder *adder = context;

	add_in(adder, adder->point->target, address, true);
}

static void add_in_go(uint64_t address, void *context)
{
	struct runtime_adder *adder = context;

	add_in(adder, adder->point->target, address, false);
}

/* Returns NULL unless the file is the first with its target, since specs may share one. */
static const struct point *go_point_in(const struct plan *plan, const struct plan_file *file)
{
	for (const struct plan_file *other = plan->files; other < file; other++)
		if (other->target == file->target)
			return NULL;
	for (size_t i = 0; i < plan->points.count; i++)
		if (plan->points.items[i].target == file->target &&
		    point_knows_goroutine(&plan->points.items[i]))
			return &plan->points.items[i];
	return NULL;
}

static void add_landings(struct runtime_adder *adder, struct plan *plan)
{
	struct module **modules = &plan->exits.modules;

	for (size_t i = 0; i < plan->file_count; i++)
		modules_add(modules, plan->files[i].target);
	for (size_t i = 0; i < plan->file_count; i++)
		modules_load(*modules, modules_add(modules, plan->files[i].target));

	const struct module *blind =
		landings_each(*modules, plan->query->callee_depth, add_in_module, adder);

	if (blind)
		report_warning("%s: its unwinder has no symbols, so a call that an exception or "
			       "longjmp() leaves may pass for one that is open",
			       blind->target->name);
}

void runtime_sites_add_unwinds(struct plan *plan)
{
	const struct point *point = plan->points.items, *end = point + plan->points.count;
	struct runtime_adder adder;

	open_adder(&adder, plan, ROLE_UNWIND);
	while (point < end && point->convention != CONVENTION_C)
		point++;
	adder.point = point;
	if (point < end && point->target->arch->decoder)
		add_landings(&adder, plan);
	for (size_t i = 0; i < plan->file_count; i++) {
		if (!(adder.point = go_point_in(plan, &plan->files[i])))
			continue;
		gocode_each_recovery(adder.point->target, add_go_entry, &adder);

		size_t first = plan->site_count;

		gocode_each_goexit(adder.point->target, add_in_go, &adder);
		while (first < plan->site_count)
			plan->sites[first++].ends_goroutine = true;
	}
}

const char *runtime_sites_add_schedules(struct plan *plan)
{
	struct runtime_adder adder;

	open_adder(&adder, plan, ROLE_SCHEDULE);
	for (size_t i = 0; i < plan->file_count; i++) {
		size_t before = plan->site_count;

		if (!(adder.point = go_point_in(plan, &plan->files[i])))
			continue;

		const struct target *target = adder.point->target;
		const char *registers = abi_of(&target->elf)->go_registers;

		if (!adder.fetches->count)
			fetch_list_add_own(adder.fetches,
					   plan_keep(plan, xasprintf("goroutine=%%%.*s",
								     (int)strcspn(registers, " "),
								     registers)));
		gocode_each_schedule(target, add_go_entry, &adder);
		if (plan->site_count == before)
			return failure(
				"-W: %s has no runtime.execute, which shows that a goroutine "
				"was parked",
				target->name);
	}
	return NULL;
}

const char *runtime_sites_add_syscalls(struct plan *plan)
{
	struct runtime_adder adder;

	open_adder(&adder, plan, ROLE_SYSCALL);
	for (size_t i = 0; i < plan->file_count; i++) {
		size_t before = plan->site_count;

		if (!(adder.point = go_point_in(plan, &plan->files[i])))
			continue;

		const struct target *target = adder.point->target;

		if (!adder.fetches->count)
			fetch_list_add_own(
				adder.fetches,
				plan_keep(plan,
					  xasprintf("result=%%%s", abi_of(&target->elf)->result)));
		gocode_each_syscall_return(target, add_in_go, &adder);
		if (plan->site_count == before)
			return failure("syserr: %s has none of Go's functions for system calls",
				       target->name);
	}
	return NULL;
}
