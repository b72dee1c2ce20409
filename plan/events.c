#include "plan/events.h"

#include <stdlib.h>

#include "support/memory.h"

/* In two specs, fetches of one name and type may serve two values. The lists are equally long. */
static bool have_same_values(const struct site *a, const struct site *b)
{
	if (a->role == ROLE_ENTRY && a->point->spec == b->point->spec && !a->point->twin &&
	    !b->point->twin)
		return true;
	for (size_t i = 0; a->fetches != b->fetches && i < a->fetches->count; i++)
		if (a->fetches->items[i].value != b->fetches->items[i].value)
			return false;
	return true;
}

static bool can_share_event(const struct site *a, const struct site *b)
{
	return a->role == b->role && a->is_uretprobe == b->is_uretprobe &&
	       site_is_after_call(a) == site_is_after_call(b) && a->is_counted == b->is_counted &&
	       site_is_conditional(a) == site_is_conditional(b) &&
	       site_is_callee_arrival(a) == site_is_callee_arrival(b) &&
	       a->copies_stack == b->copies_stack && site_ends_spans(a) == site_ends_spans(b) &&
	       fetch_lists_are_alike(a->fetches, b->fetches) && have_same_values(a, b);
}

/* Puts neighbouring sites into one event wherever they can share it. */
static void cut_into_events(struct plan *plan, bool may_mix_points, uint32_t most_sites)
{
	struct event *event = NULL;

	for (size_t i = 0; i < plan->site_count; i++) {
		const struct site *site = &plan->sites[i];

		if (!event || (site->point != event->sites->point && !may_mix_points) ||
		    event->site_count == most_sites || !can_share_event(site, event->sites)) {
			event = array_add(&plan->events, &plan->event_count, sizeof(*event));
			event->sites = site;
		}
		event->site_count++;
	}
}

void events_for_each_point(struct plan *plan)
{
	cut_into_events(plan, false, UINT32_MAX);
}

void events_for_run(struct plan *plan, uint32_t most_sites)
{
	struct site *waiting = plan->sites;
	size_t waiting_count = plan->site_count, placed = 0;

	plan->sites = xreallocarray(NULL, plan->site_count, sizeof(struct site));
	while (waiting_count) {
		struct site first = waiting[0];
		size_t left = 0;

		for (size_t i = 0; i < waiting_count; i++) {
			if (can_share_event(&waiting[i], &first))
				plan->sites[placed++] = waiting[i];
			else
				waiting[left++] = waiting[i];
		}
		waiting_count = left;
	}
	free(waiting);
	cut_into_events(plan, true, most_sites);
}

size_t events_of_point(const struct plan *plan, size_t first)
{
	const struct event *events = plan->events;
	size_t end = first + 1;

	while (end < plan->event_count && events[end].sites->point == events[first].sites->point &&
	       events[end].sites->role > events[end - 1].sites->role)
		end++;
	return end - first;
}
