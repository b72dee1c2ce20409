#include "run/cheap_sites.h"

#include <stdlib.h>

#include "find/joins.h"
#include "plan/restate.h"

/* The fields that fields.c adds. hits.c corrects the stack pointer. */
static bool has_own_fields(const struct run_plan *run, const struct site *site,
			   const struct stretch *stretch)
{
	const struct target *target = site->target;
	const struct arch *arch = target->arch;
	const uint8_t *numbers = arch->unwind.numbers;

	if (run->own_field_count > FIELD_GOROUTINE &&
	    site->point->convention == CONVENTION_GO_REGISTERS &&
	    !restate_keeps_register(target, stretch, arch->abi.goroutine))
		return false;
	/* The kernel pairs a buffer's ends itself, by the stack pointer and from one event. */
	if (run->buffer && (stretch->frame_size || stretch->is_backward))
		return false;
	if (site->role == ROLE_RETURN)
		return arch->abi.word_size == 8 || !query_uses_values(run->query) ||
		       restate_keeps_register(target, stretch, arch->abi.second_result);
	if ((site->copies_stack || (site->role == ROLE_ENTRY && run->plan->call_sites)) &&
	    !arch->least_popped && !restate_has_copy(stretch, numbers[UNWIND_RETURN]))
		return false;
	return !site->copies_stack || (restate_has_copy(stretch, numbers[UNWIND_FP]) &&
				       restate_has_copy(stretch, numbers[UNWIND_BASE]));
}

/* NULL if a value is not at hand. The site's own list serves if no fetch has to change. */
static const struct fetch_list *restate_all(const struct run_plan *run, struct plan *plan,
					    const struct site *site, const struct stretch *stretch)
{
	struct fetch_list list = { 0 };

	for (size_t i = 0; site->role <= ROLE_RETURN && i < site->fetches->count; i++) {
		struct fetch *fetch = fetch_list_add(&list, &site->fetches->items[i]);
		const struct named_value *value = values_of_fetch(&run->values, fetch);

		if (value && value->is_used && fetch_is_real(fetch) &&
		    !restate_fetch(fetch, site->target, stretch)) {
			free(list.items);
			return NULL;
		}
	}
	if (list.count &&
	    memcmp(list.items, site->fetches->items, list.count * sizeof(*list.items)) != 0)
		return plan_keep_fetches(plan, list);
	free(list.items);
	return site->fetches;
}

/* The sites on one instruction. */
struct neighbours {
	size_t count;
	bool precede_entry; /* some would be recorded before an entry there */
};

static bool is_recorded_after_entry(const struct site *site)
{
	return !site->is_arrival && !site->call_site && !site->is_uretprobe &&
	       (site->role == ROLE_RETURN || site->role == ROLE_TAIL_CALL ||
		site->role == ROLE_CALLEE_ENTRY);
}

static void index_sites(struct number_table *index, const struct plan *plan)
{
	for (const struct site *site = plan->sites; site < plan->sites + plan->site_count; site++) {
		struct neighbours *all =
			number_table_get(index, site->location.offset, (uintptr_t)site->target);

		if (!all) {
			all = xcalloc(1, sizeof(*all));
			number_table_set(index, site->location.offset, (uintptr_t)site->target,
					 all);
		}
		all->count++;
		all->precede_entry |= !is_recorded_after_entry(site);
	}
}

/* Whether the move would change the order of records, or leave a trap behind. */
static bool passes_other_site(const struct number_table *index, const struct site *site,
			      const struct stretch *stretch)
{
	int32_t distance = stretch_distance(stretch), step = stretch->is_backward ? -1 : 1;

	for (int32_t at = 0; at != distance + step; at += step) {
		const struct neighbours *all = number_table_get(
			index, site->location.offset + (uint64_t)at, (uintptr_t)site->target);

		if (!all || (!at && all->count == 1))
			continue;
		/* A return is recorded after whatever shares its instruction. */
		return at != distance || !(site->role == ROLE_RETURN ||
					   (site->role == ROLE_ENTRY && !stretch->is_backward &&
					    !all->precede_entry));
	}
	return false;
}

/* A function's own return instruction, or where a tail call arrives. */
static bool find_other_stretch(struct stretch *stretch, const struct site *site, uint64_t address)
{
	if (!site->fn_cfg || site->call_site || site->exit)
		return false;
	if (site->role == ROLE_RETURN)
		return stretch_to_return(stretch, site->target, &site->fn_cfg->cfg, address);
	return site->role == ROLE_TAIL_CALL && stretch_from_entry(stretch, site->target, address);
}

static bool find_stretch(struct stretch *stretch, const struct site *site)
{
	const struct target *target = site->target;
	const struct point *point = site->point;
	uint64_t address;

	if (!elf_code_address(&target->elf, site->location.offset, &address))
		return false;
	if (site->role != ROLE_ENTRY)
		return find_other_stretch(stretch, site, address);
	if (site->insn_site)
		return site->insn_site->kind == INSN_SITE_USDT &&
		       stretch_from_marker(stretch, target, address);
	return point_is_entry(point) && point->state == STATE_OK &&
	       (stretch_to_go_entry(stretch, target, point->label->address) ||
		stretch_from_entry(stretch, target, address));
}

static void move(const struct run_plan *run, struct plan *plan, struct site *site,
		 const struct stretch *stretch)
{
	const struct fetch_list *fetches = restate_all(run, plan, site, stretch);

	if (!fetches)
		return;
	site->stretch = stretch;
	site->fetches = fetches;
	site->location.offset += site_distance(site);
}

static void choose_in(const struct run_plan *run, struct plan *plan, const struct target *target,
		      const struct number_table *index)
{
	struct join_question *questions = NULL;
	size_t count = 0;

	for (struct site *site = plan->sites; site < plan->sites + plan->site_count; site++) {
		struct stretch found;

		if (site->target != target || !find_stretch(&found, site) ||
		    passes_other_site(index, site, &found) || !has_own_fields(run, site, &found))
			continue;

		const struct stretch *stretch = plan_keep_copy(plan, &found, sizeof(found));

		if (site->role == ROLE_ENTRY && stretch->is_backward)
			move(run, plan, site, stretch);
		else
			*(struct join_question *)array_add(&questions, &count, sizeof(*questions)) =
				(struct join_question){ stretch->start, stretch, site->fn_cfg, site,
							false };
	}
	if (count)
		joins_find(modules_add(&plan->exits.modules, target), questions, count);
	for (size_t i = 0; i < count; i++)
		if (!questions[i].is_joined)
			move(run, plan, questions[i].asker, questions[i].stretch);
	free(questions);
}

void cheap_sites_choose(const struct run_plan *run, struct plan *plan)
{
	struct number_table index = { 0 };

	index_sites(&index, plan);
	for (size_t i = 0; i < plan->probed_count; i++)
		choose_in(run, plan, plan->probed[i].target, &index);
	number_table_free_items(&index);
	exits_drop_cfgs(&plan->exits);
}
