#include "plan/sites.h"

#include "plan/following.h"
#include "support/report.h"

static const struct fetch_list *fetches_at_tail(const struct siting *siting)
{
	const struct fetch_list *on_return = siting->plan->on_return;
	struct fetch_list *list = siting_shared_list(siting, LIST_TAIL, 0);

	if (list->count)
		return list;
	for (size_t i = 0; i < on_return->count; i++)
		if (on_return->items[i].base != FETCH_RETVAL)
			fetch_list_add(list, &on_return->items[i]);
	return list;
}

static void add_entry(const struct siting *siting, const struct point *point)
{
	uint64_t offset = point->label->offset + point_entry_address(point) - point->label->address;

	siting_add(siting, point, ROLE_ENTER, point->body, offset)->fetches =
		point->on_entry ? point->on_entry
				: &siting->plan->arguments[point->convention].on_entry;
	if (point->body)
		point->body->planned |= HAS_ENTRY;
}

/* Takes those that can share an event with these fetches off the list. */
static void add_stations(const struct siting *siting, const struct point *point,
			 struct station **list, const struct fetch_list *fetches)
{
	const struct plan *plan = siting->plan;

	for (struct station *station; (station = *list);) {
		if (!fetch_lists_are_alike(station->fetches, fetches)) {
			list = &station->next;
			continue;
		}
		*list = station->next;

		const struct site *last =
			plan->site_count ? &plan->sites[plan->site_count - 1] : NULL;

		/* Copies may start together, but the kernel refuses a line that it has. */
		if (last && last->point == point && last->fetches == station->fetches &&
		    last->location.offset == station->function.offset &&
		    (station->kind != STATION_COPY || !siting->request->is_watched))
			continue;

		struct site *site =
			siting_add(siting, point, ROLE_ENTER, NULL, station->function.offset);

		site->location.semaphore = station->semaphore;
		site->fetches = station->fetches;
		site->station = station;
	}
}

static void add_return_probe(const struct siting *siting, const struct point *point)
{
	struct site *site = siting_add(siting, point, ROLE_LEAVE, NULL, point->label->offset);

	site->fetches = siting->plan->on_return;
	site->is_return = true;
}

static void add_own_exits(struct siting *siting, const struct point *point, enum site_role role)
{
	const struct body *body = point->body;

	for (size_t i = 0; i < body->own_count; i++) {
		struct body *part = body->parts[i];

		for (size_t k = 0; k < part->exit_count; k++) {
			const struct exit *exit = &part->exits[k];

			if (body_leaves_at(body, part, exit) &&
			    (exit->kind == EXIT_RETURN) == (role == ROLE_LEAVE))
				siting_add(siting, point, role, part, exit->offset)->fetches =
					role == ROLE_LEAVE ? siting_fetches_at_return(siting, part)
							   : fetches_at_tail(siting);
		}
	}
}

const char *sites_make(struct plan *plan, const struct plan_request *request)
{
	struct siting siting = { .plan = plan,
				 .request = request,
				 .longest_fetches = plan->longest_fetches };
	const char *err = siting_measure_fetches(&siting);

	if (err)
		return err;
	for (size_t i = 0; i < plan->points.count; i++) {
		const struct point *point = &plan->points.items[i];
		struct station *waiting = request->wants_entry ? point->stations : NULL;

		/* A run must see the entry to know whose return it sees. */
		if (point->kind != POINT_STATIONS &&
		    (request->wants_entry || request->is_watched)) {
			add_entry(&siting, point);
			add_stations(&siting, point, &waiting, point->on_entry);
		}
		if (point->has_return_probe) {
			add_return_probe(&siting, point);
		} else if (point->body && request->wants_return && !request->is_watched) {
			add_own_exits(&siting, point, ROLE_LEAVE);
			add_own_exits(&siting, point, ROLE_PASS);
		}
		while (waiting)
			add_stations(&siting, point, &waiting, waiting->fetches);
	}
	if (request->is_watched)
		following_add_sites(&siting);
	if (siting.has_stack_result && request->shows_values)
		report_warning(
			"%s: where Go returns on the stack, retval is the last word of the results",
			request->name);
	return NULL;
}
