#include "run/run_plan.h"

#include <stdlib.h>

#include "kernel/triggers.h"
#include "run/labels.h"

const char *run_plan_init(struct run_plan *run, const struct query *query, const struct plan *plan)
{
	*run = (struct run_plan){ .query = query, .plan = plan };
	run->labels = labels_make(&plan->points, &run->strings);
	values_make(&run->values, plan);

	const char *err = query->has_spans ? span_key_find(&run->key, &run->values, plan) : NULL;

	return !err && query->filter ? filter_make(&run->filter, query, &run->values, plan) : err;
}

void run_plan_free(struct run_plan *run)
{
	for (size_t k = 0; k < run->event_count; k++) {
		const struct run_event *event = &run->events[k];

		for (size_t i = 0; event->lines && i < event->planned->site_count; i++)
			free(event->lines[i]);
		free(event->lines);
	}
	free(run->events);
	free(run->labels);
	free(run->values.items);
	free(run->key.values);
	filter_free(&run->filter);
	check_events_free(&run->check_events);
	faults_free(&run->faults);
	pool_free(&run->strings);
}

static void print_line(const struct run_plan *run, const struct site *site, const char *line,
		       FILE *stream, bool names_points)
{
	struct strview label = site->caller ? strview_of(site_function_name(site))
					    : run->labels[site->point->number];

	fputs(line, stream);
	if (names_points) {
		fputs("  # ", stream);
		print_escaped(stream, label.start, label.length);
	}
	fputc('\n', stream);
}

static void print_lines(const struct run_plan *run, const struct run_event *event, FILE *stream,
			bool names_points)
{
	for (size_t i = 0; i < event->planned->site_count; i++)
		if (event->lines[i])
			print_line(run, &event->planned->sites[i], event->lines[i], stream,
				   names_points);
}

static void print_setting(FILE *stream, const char *group, const char *event, const char *file,
			  const char *text)
{
	if (text)
		fprintf(stream, "# events/%s/%s/%s: %s\n", group, event, file, text);
}

static void print_checks(const struct run_plan *run, FILE *stream, bool names_points)
{
	const struct check_events *checks = &run->check_events;

	for (size_t i = 0; i < checks->count; i++)
		for (size_t k = 0; k < checks->items[i].line_count; k++)
			print_line(run, checks->items[i].lines[k].site,
				   checks->items[i].lines[k].text, stream, names_points);
	if (checks->count)
		fprintf(stream, "# dynamic_events: %s\n", checks->synthetic_line);
	for (size_t i = 0; i < checks->count; i++)
		for (enum edge edge = 0; edge < EDGE_COUNT; edge++)
			print_setting(stream, run->group, checks->items[i].name, "trigger",
				      checks->items[i].triggers[edge]);
}

void run_plan_print(const struct run_plan *run, FILE *stream, bool names_points)
{
	for (size_t i = 0; i < run->probe_event_count; i++)
		print_lines(run, &run->events[i], stream, names_points);
	print_checks(run, stream, names_points);
	if (run->buffer)
		fprintf(stream, "# dynamic_events: %s\n# dynamic_events: %s\n", run->synthetic_line,
			run->eprobe_line);
	for (size_t i = 0; i < run->event_count; i++) {
		const struct run_event *event = &run->events[i];

		if (event->definition)
			fprintf(stream, "# dynamic_events: %s\n", event->definition);
		print_setting(stream, event->group, event->name, "enable", "1");
		print_setting(stream, event->group, event->name, "filter", event->filter);
		print_setting(stream, event->group, event->name, "trigger", event->eprobe_trigger);
		print_setting(stream, event->group, event->name, "trigger", event->count_trigger);
		print_setting(stream, TRIGGERS_EXEC_GROUP, TRIGGERS_EXEC_EVENT, "trigger",
			      event->exec_trigger);
	}
}
