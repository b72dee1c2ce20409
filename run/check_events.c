#include "run/check_events.h"

#include <stdlib.h>

#include "kernel/line.h"
#include "plan/events.h"

/* The pointer is valid until the next event is added. */
static struct check_event *event_for(struct check_events *events, const struct site *site,
				     struct edges edges, const char *group)
{
	struct check_event *event;

	for (size_t i = events->count; i--;) {
		event = &events->items[i];
		if (!memcmp(&event->edges, &edges, sizeof(edges)) &&
		    event->lines->site->is_uretprobe == site->is_uretprobe &&
		    event->line_count < EVENTS_CHEAPEST_SIZE)
			return event;
	}
	event = array_add(&events->items, &events->count, sizeof(*event));
	*event = (struct check_event){ .edges = edges };
	snprintf(event->name, sizeof(event->name),
		 events->count > 1 ? EDGECHECK_UPROBE "_%zu" : EDGECHECK_UPROBE, events->count);
	for (enum edge edge = 0; edge < EDGE_COUNT; edge++)
		event->triggers[edge] = edgecheck_trigger(group, event->name, edges, edge);
	return event;
}

static void add_lines(struct check_event *event, const struct site *site, uint32_t number,
		      unsigned pair, const struct fetch *pointer, const char *group)
{
	for (unsigned round = 0; round < EDGECHECK_ROUNDS; round++) {
		struct fetch_list fields =
			edgecheck_fields(number, pair, round, pointer, event->edges);
		struct probe probe = site_probe(site, group, event->name);
		struct check_line *line =
			array_add(&event->lines, &event->line_count, sizeof(*line));

		probe.fetches = &fields;
		*line = (struct check_line){ site, line_adding(&probe) };
		free(fields.items);
	}
}

void check_events_make(struct check_events *events, const struct plan *plan,
		       const struct faults *faults, const char *group)
{
	for (size_t i = 0; faults->checks_edges && i < plan->site_count; i++) {
		const struct fault_fields *fields = faults->by_site[i];
		const struct site *site = &plan->sites[i];

		for (size_t k = 0; fields && k < fields->range_count; k++) {
			const struct read_range *range = &fields->ranges[k];

			if (range->pair != FAULTS_NO_PAIR)
				add_lines(event_for(events, site, faults_edges_of(range), group),
					  site, (uint32_t)i, range->pair,
					  &fields->pointers.items[range->pointer], group);
		}
	}
	if (events->count)
		events->synthetic_line = edgecheck_synthetic_line(group);
}

void check_events_free(struct check_events *events)
{
	for (size_t i = 0; i < events->count; i++) {
		for (size_t k = 0; k < events->items[i].line_count; k++)
			free(events->items[i].lines[k].text);
		free(events->items[i].lines);
		for (enum edge edge = 0; edge < EDGE_COUNT; edge++)
			free(events->items[i].triggers[edge]);
	}
	free(events->items);
	free(events->synthetic_line);
}
