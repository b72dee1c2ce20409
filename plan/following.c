#include "plan/following.h"

#include <stdlib.h>

#include "find/gocode.h"
#include "find/hazards.h"
#include "support/memory.h"
#include "support/report.h"

/* A body whose exits get sites, and the first point that needs them. */
struct needed_body {
	struct body *body;
	const struct point *point;
	bool is_own;
};

/* One value: what decides the jump, if anything does. */
static const struct fetch_list *fetches_at_pass(const struct siting *siting,
						const struct exit *exit)
{
	const char *name = exit && exit->is_conditional ? exit->condition.register_name : "";
	uint64_t variant = 0;

	memcpy(&variant, name, strlen(name));

	struct fetch_list *list = siting_shared_list(siting, LIST_PASS, variant);

	if (!list->count)
		fetch_list_add_own(
			list,
			plan_keep(siting->plan, xasprintf(*name ? "test=%%%s" : "test=\\0", name)));
	return list;
}

static void need_parts(struct siting *siting, const struct body *body, const struct point *point,
		       bool is_own)
{
	for (size_t i = 0; i < (is_own ? body->own_count : body->part_count); i++) {
		if (body->parts[i]->planned & HAS_EXITS)
			continue;
		body->parts[i]->planned |= HAS_EXITS;

		struct needed_body *need =
			array_add(&siting->needs, &siting->need_count, sizeof(*need));

		*need = (struct needed_body){ body->parts[i], point, is_own };
	}
}

/* Or a direct call of the destination could pass for one that was handed to it, and then threw. */
static void need_arrival(struct body *body)
{
	if (!(body->planned & HAS_ENTRY) && body->entry_offset &&
	    !hazard_at(body->module->target, body->entry_offset))
		body->planned |= HAS_ARRIVAL;
}

static void reach(struct siting *siting, struct body *destination, const struct point *point)
{
	if (destination->planned & IS_REACHED)
		return;
	destination->planned |= IS_REACHED;
	need_parts(siting, destination, point, false);
	need_arrival(destination);
	for (size_t i = 0; !destination->entry_offset && i < destination->link_count; i++)
		need_arrival(destination->links[i].body);
}

static void find_needs(struct siting *siting)
{
	const struct points *points = &siting->plan->points;
	const struct point *end = points->items + points->count;

	for (int is_own = true; is_own >= false; is_own--)
		for (const struct point *point = points->items; point < end; point++)
			if (point->body && !point->has_return_probe)
				need_parts(siting, point->body, point, is_own);
	for (size_t i = 0; i < siting->need_count; i++) {
		struct needed_body need = siting->needs[i];

		for (size_t k = 0; k < need.body->exit_count; k++)
			if (need.body->exits[k].kind == EXIT_JUMP)
				reach(siting, need.body->exits[k].destination, need.point);
	}
}

static struct site *add_pass(const struct siting *siting, const struct point *point,
			     struct body *body, const struct exit *exit)
{
	struct site *site = siting_add(siting, point, ROLE_PASS, body,
				       exit ? exit->offset : body->entry_offset);

	site->exit = exit;
	site->fetches = fetches_at_pass(siting, exit);
	return site;
}

static void add_needed(struct siting *siting, const struct needed_body *need)
{
	struct body *body = need->body;
	bool lacks_arrival = body->planned & HAS_ARRIVAL;

	for (size_t i = 0; i < body->exit_count; i++) {
		const struct exit *exit = &body->exits[i];
		struct site *site;

		if (exit->kind == EXIT_RETURN) {
			site = siting_add(siting, need->point, ROLE_LEAVE, body, exit->offset);
			site->fetches = siting_fetches_at_return(siting, body);
			site->is_own = need->is_own;
		} else if (exit->kind != EXIT_SHARING) {
			/* Two records of one event at one place would come in no known order. */
			site = add_pass(siting, need->point, body, exit);
			if (exit->offset == body->entry_offset) {
				site->is_arrival = lacks_arrival;
				lacks_arrival = false;
			}
		}
	}
	if (lacks_arrival)
		add_pass(siting, need->point, body, NULL)->is_arrival = true;
}

/* For a point whose exits have no sites: or each round would count as a call. */
static void add_loops(const struct siting *siting, const struct point *point)
{
	for (size_t i = 0; i < point->body->own_count; i++) {
		struct body *part = point->body->parts[i];

		for (size_t k = 0; k < part->exit_count && !(part->planned & HAS_EXITS); k++)
			if (body_loops_at(point->body, part, &part->exits[k]))
				add_pass(siting, point, part, &part->exits[k]);
	}
}

static void add_call_sites(struct siting *siting, const struct point *point)
{
	for (const struct call_site *call = point->call_sites; call; call = call->next) {
		struct site *site =
			siting_add_in(siting, point, call->is_bypass ? ROLE_PASS : ROLE_LEAVE,
				      call->target, call->offset);

		site->call_site = call;
		site->fetches = call->is_bypass ? fetches_at_pass(siting, NULL)
						: siting_fetches_after_call(siting, call->target);
	}
}

static void add_move(uint64_t address, void *context)
{
	const struct siting *siting = context;
	uint64_t offset;

	if (elf_code_offset(&siting->go_point->target->elf, address, &offset))
		siting_add(siting, siting->go_point, ROLE_MOVE, NULL, offset);
}

/* Older Go keeps no goroutine in a register, so calls are followed to their new stack instead. */
static void add_moves(struct siting *siting)
{
	static const char names[MOVE_FIELDS][sizeof("size")] = { "to", "from", "size" };
	const struct target *target = siting->go_point->target;
	const struct abi *abi = abi_of(&target->elf);
	size_t before = siting->plan->site_count;
	enum convention convention = gocode_each_move(target, add_move, siting);
	struct argument_places places = abi_argument_places(abi, convention);
	struct fetch_list *list = siting_shared_list(siting, LIST_MOVE, convention);

	if (!places.registers || siting->plan->site_count == before) {
		siting->plan->site_count = before;
		report_warning("%s: its Go runtime is not known, so a call gets no return if its "
			       "stack moves",
			       target->name);
		return;
	}
	for (size_t i = before; i < siting->plan->site_count; i++)
		siting->plan->sites[i].fetches = list;
	for (unsigned i = (unsigned)list->count; i < MOVE_FIELDS; i++) {
		struct strview name = strview_next_word(&places.registers);
		/* The call has yet to push its return address. */
		unsigned offset =
			places.stack_start - target->arch->least_popped + i * abi->word_size;
		char *text =
			name.length ? xasprintf("%s=%%%.*s", names[i], (int)name.length, name.start)
				    : xasprintf("%s=+%u(%%%s):x%u", names[i], offset,
						abi->stack_pointer, 8U * abi->word_size);

		fetch_list_add_own(list, plan_keep(siting->plan, text));
	}
}

static const struct point *go_point_in(const struct siting *siting, const struct target *target)
{
	for (size_t i = 0; target->go.is_go && target->arch->decoder && i < siting->need_count; i++)
		if (siting->needs[i].point->target == target &&
		    siting->needs[i].point->convention != CONVENTION_C)
			return siting->needs[i].point;
	return NULL;
}

void following_add_sites(struct siting *siting)
{
	const struct points *points = &siting->plan->points;

	if (siting->request->wants_return)
		find_needs(siting);
	for (size_t i = 0; i < siting->need_count; i++)
		add_needed(siting, &siting->needs[i]);
	for (size_t i = 0; i < points->count; i++) {
		if (points->items[i].loops)
			add_loops(siting, &points->items[i]);
		add_call_sites(siting, &points->items[i]);
	}
	for (size_t i = 0; i < siting->plan->file_count; i++)
		if ((siting->go_point = go_point_in(siting, &siting->plan->files[i].target)))
			add_moves(siting);
	free(siting->needs);
}
