#include "run/meter.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "kernel/profile.h"
#include "run/own_traps.h"
#include "run/run_events.h"
#include "support/clock.h"
#include "support/memory.h"
#include "support/report.h"

/* A tick reads no more records than this holds, and takes the lost ones to be alike. */
enum { BUFFER_KIB = 64 };

struct metered_event {
	unsigned id;
	struct field site, stack;
};

/* Whoever runs the code of a program that was named is one of its processes. */
static bool is_named_program(const struct plan *plan, const struct target *target)
{
	for (size_t i = 0; i < plan->file_count; i++)
		if (plan->files[i].target == target)
			return !target_is_library(target);
	return false;
}

double meter_default_budget(void)
{
	double share = 0.05 * (double)sysconf(_SC_NPROCESSORS_ONLN);

	return share > 0.25 ? share : 0.25;
}

/* The kernel leaves out the threads that are not chosen, unless a cgroup is. */
static bool records_all_switches(const struct meter_request *request)
{
	return request->run_plan->needs & NEEDS_WAITS &&
	       (!request->has_selection || request->wanted.bits);
}

/* Those that were recorded since the last time. */
static double take_switches(struct meter *meter)
{
	if (!records_all_switches(&meter->request))
		return 0;

	AUTOFREE char *text = file_read_text(AT_FDCWD, "/proc/stat");
	uint64_t before = meter->last_switches;

	meter->last_switches = text ? format_number_after(text, "\nctxt ") : 0;
	return before && meter->last_switches > before ? (double)(meter->last_switches - before)
						       : 0;
}

bool meter_is_needed(const struct meter_request *request)
{
	const struct plan *plan = request->run_plan->plan;

	if (plan->query->isolates)
		return false;
	for (size_t i = 0; !isinf(request->budget) && i < plan->probed_count; i++)
		if (request->has_selection || !is_named_program(plan, plan->probed[i].target))
			return true;
	return !isinf(request->budget) && records_all_switches(request);
}

void meter_open(struct meter *meter, const struct meter_request *request,
		const struct tracefs *tracefs, uint32_t run_thread)
{
	*meter = (struct meter){
		.request = *request,
		.run_thread = run_thread,
		.stack_size = request->run_plan->stack_size,
		.stack_ceiling = request->run_plan->stack_size,
		.instance.tracefs = *tracefs,
		.dearest_hit = cost_of_dearest_hit(request->run_plan, &TRAP_TIME_CEILING),
		.last_tick = clock_now(),
		.last_traps = profile_hits(tracefs, run_events_is_primary),
	};
	runs_name_helper(&meter->instance.run, request->run, RUN_METER);
}

void meter_close(struct meter *meter)
{
	instance_remove(&meter->instance);
}

static const char *exclude(const struct meter *meter, uint32_t thread)
{
	return instance_set_number(&meter->instance, "set_event_notrace_pid", thread);
}

/* What an excluded thread starts is excluded too, and so is the run's COMMAND. */
static const char *make_instance(struct meter *meter)
{
	struct instance *instance = &meter->instance;
	const char *err;

	if ((err = instance_make_helper(instance, BUFFER_KIB)) ||
	    (err = instance_set(instance, "options/event-fork", "1")) ||
	    (err = exclude(meter, instance->own_thread)))
		return err;
	return exclude(meter, meter->run_thread);
}

static void read_threads(struct number_table *threads, const struct meter *meter,
			 const char *instance, const char *file)
{
	char *text = tracefs_read(&meter->instance.tracefs, "instances/%s/%s", instance, file);

	for (char *rest = text; rest && *rest; rest += *rest != '\0')
		number_table_set(threads, strtoull(rest, &rest, 10), 0, threads);
	free(text);
}

/* Excludes the threads that the run has selected by now. The caller frees the table of them. */
static const char *exclude_selected(const struct meter *meter, struct number_table *selected)
{
	struct number_table excluded = { 0 };

	read_threads(selected, meter, meter->request.run->name, "set_event_pid");
	read_threads(&excluded, meter, meter->instance.run.name, "set_event_notrace_pid");

	char *missing = xcalloc(selected->count + 1, sizeof("4294967295\n")), *end = missing;

	for (size_t i = 0; i < selected->capacity; i++)
		if (selected->slots[i].item &&
		    !number_table_get(&excluded, selected->slots[i].first, 0))
			end += sprintf(end, "%u\n", (unsigned)selected->slots[i].first);

	const char *err =
		*missing ? instance_set(&meter->instance, "set_event_notrace_pid", missing) : NULL;

	free(missing);
	free(excluded.slots);
	return err;
}

static const char *enable_event(struct meter *meter, const char *name)
{
	const char *group = meter->request.run->name, *cause = NULL;
	char *text = tracefs_read(&meter->instance.tracefs, "events/%s/%s/format", group, name);
	struct event_format format = { 0 };

	if (!text || !format_parse_event(&format, text) || !format.field_count)
		cause = "its format cannot be read";
	free(text);
	if (cause || (cause = instance_set_event(&meter->instance, group, name, "enable", "1")))
		return failure("%s: cannot enable the event: %s", name, cause);
	own_traps_drop();
	*(struct metered_event *)array_add(&meter->events, &meter->event_count,
					   sizeof(*meter->events)) =
		(struct metered_event){ format.id, format.fields[FIELD_SITE],
					format.fields[FIELD_STACK] };
	return NULL;
}

static const char *begin_counting(struct meter *meter)
{
	size_t site_count = meter->request.run_plan->plan->site_count;
	const char *err = NULL;

	/* The second pass finds what a selected thread started during the first. */
	for (int pass = 0; !err && pass < 2; pass++) {
		struct number_table selected = { 0 };

		err = exclude_selected(meter, &selected);
		free(selected.slots);
	}

	char *names = tracefs_list(&meter->instance.tracefs, "events/%s", meter->request.run->name),
	     *rest = names;

	for (const char *name; !err && *(name = strsep(&rest, "/"));)
		if (run_events_is_primary(name))
			err = enable_event(meter, name);
	free(names);
	meter->site_costs = xcalloc(site_count, sizeof(*meter->site_costs));
	meter->site_totals = xcalloc(site_count, sizeof(double));
	meter->last_tick = clock_now();
	take_switches(meter);
	return err ? err : instance_set(&meter->instance, "tracing_on", "1");
}

/* As the rate of all traps rises, first times a trap, and then starts to count the bystanders'. */
static const char *watch_traps(struct meter *meter, double duration)
{
	uint64_t traps = profile_hits(&meter->instance.tracefs, run_events_is_primary);
	/* The sum falls when another run ends. */
	double rate =
		traps > meter->last_traps ? (double)(traps - meter->last_traps) / duration : 0;
	double threshold = meter->request.budget / 2;
	const char *err;

	meter->last_traps = traps;
	rate += take_switches(meter) / duration;
	if (meter->state == METER_IDLE && rate * meter->dearest_hit > threshold) {
		if ((err = make_instance(meter)))
			return err;
		meter->time = cost_measure(meter->request.run_plan, &meter->instance,
					   meter->request.run->name, 0);
		meter->dearest_hit = cost_of_dearest_hit(meter->request.run_plan, &meter->time);
		meter->state = METER_TIMED;
	}
	if (meter->state != METER_TIMED || rate * meter->dearest_hit <= threshold)
		return NULL;
	meter->state = METER_COUNTING;
	return begin_counting(meter);
}

static void take_record(const struct meter *meter, struct trap_sample *sample,
			const struct record *record)
{
	const struct run_plan *run = meter->request.run_plan;

	for (const struct metered_event *event = meter->events;
	     event < meter->events + meter->event_count; event++) {
		if (event->id != record_start(record).event)
			continue;

		uint64_t site = record_number(record, &event->site, 0);
		uint64_t stack = run->own_field_count > FIELD_STACK
					 ? record_number(record, &event->stack, 0)
					 : 0;

		if (site < run->plan->site_count)
			trap_sample_add(sample, record_start(record).thread, (uint32_t)site, stack,
					record->time);
	}
}

static const char *take_sample(struct meter *meter, struct trap_sample *sample)
{
	struct ringbuf *ringbuf = &meter->instance.ringbuf;
	const struct record *record;
	const char *err;
	uint64_t now;

	if ((err = ringbuf_now(ringbuf, &now)) || (err = ringbuf_catch_up(ringbuf, now)))
		return err;
	while (!(err = ringbuf_next(ringbuf, &record)) && record)
		take_record(meter, sample, record);
	return err;
}

static bool runs_named_program(const struct meter *meter, uint32_t thread)
{
	AUTOFREE char *program = xasprintf("/proc/%u/exe", thread);

	/* In another PID namespace, /proc has other IDs. */
	return meter->instance.own_thread == (uint32_t)getpid() &&
	       matches_name_file(meter->request.matches, meter->request.run_plan->query->spec_count,
				 program);
}

/* Excludes the sample's threads that belong to a named program, and adds them to `chosen`. */
static const char *exclude_programs(const struct meter *meter, const struct trap_sample *sample,
				    struct number_table *chosen)
{
	const struct plan *plan = meter->request.run_plan->plan;
	struct number_table asked = { 0 };
	const char *err = NULL;

	for (size_t i = 0; !err && i < sample->count; i++) {
		uint32_t thread = sample->items[i]->thread;

		if (number_table_get(chosen, thread, 0))
			continue;
		if (is_named_program(plan, plan->sites[sample->items[i]->site].target) ||
		    (!number_table_get(&asked, thread, 0) && runs_named_program(meter, thread))) {
			number_table_set(chosen, thread, 0, chosen);
			err = exclude(meter, thread);
		}
		number_table_set(&asked, thread, 0, &asked);
	}
	free(asked.slots);
	return err;
}

/* A run that is stopped or behind has not marked its newcomers, but those that live are listed. */
static const char *exclude_members(const struct meter *meter, const struct trap_sample *sample,
				   struct number_table *chosen)
{
	const struct chosen *groups = &meter->request.run_plan->query->chosen;
	struct number_table listed = { 0 };
	struct pid_list threads = { 0 };
	const char *err = NULL;

	for (size_t i = 0;
	     meter->instance.own_thread == (uint32_t)getpid() && i < groups->cgroup_count; i++)
		cgroup_add_threads(&threads, &groups->cgroups[i]);
	for (size_t i = 0; i < threads.count; i++)
		number_table_set(&listed, (uint64_t)threads.items[i], 0, &listed);
	for (size_t i = 0; !err && i < sample->count; i++) {
		uint32_t thread = sample->items[i]->thread;

		if (number_table_get(chosen, thread, 0) ||
		    !(wanted_threads_have(meter->request.wanted, thread) ||
		      number_table_get(&listed, thread, 0)))
			continue;
		number_table_set(chosen, thread, 0, chosen);
		err = exclude(meter, thread);
	}
	free(threads.items);
	free(listed.slots);
	return err;
}

static const char *exclude_chosen(const struct meter *meter, const struct trap_sample *sample,
				  struct number_table *chosen)
{
	if (meter->request.wanted.bits)
		return exclude_members(meter, sample, chosen);
	return meter->request.has_selection ? exclude_selected(meter, chosen)
					    : exclude_programs(meter, sample, chosen);
}

/* No record tells how many of its words were page faults, but a hit is over before the next. */
static double cost_of_one(struct meter *meter, const struct sampled_hits *hit)
{
	const struct run_plan *run = meter->request.run_plan;
	struct hit_cost *cost = &meter->site_costs[hit->site];

	if (cost->least <= 0)
		*cost = cost_of_hit(run, &run->plan->sites[hit->site], meter->stack_size,
				    &meter->time);

	double most = (double)hit->least_gap < cost->most ? (double)hit->least_gap : cost->most;

	return most > cost->least ? most : cost->least;
}

/* Adds the bystanders' hits to the sites' totals, and to the tick. */
static void weigh(struct meter *meter, const struct trap_sample *sample,
		  const struct number_table *chosen, uint64_t lost, struct meter_tick *tick)
{
	const struct site *sites = meter->request.run_plan->plan->sites;
	uint64_t count = 0;

	for (size_t i = 0; i < sample->count; i++) {
		count += sample->items[i]->count;
		/* The lost records may be this thread's, which was not yet excluded. */
		if (number_table_get(chosen, sample->items[i]->thread, 0))
			lost = 0;
	}
	for (size_t i = 0; i < sample->count; i++) {
		const struct sampled_hits *hit = sample->items[i];

		if (number_table_get(chosen, hit->thread, 0))
			continue;

		double hits = (double)hit->count * (double)(count + lost) / (double)count;
		double cost = cost_of_one(meter, hit) * hits;

		tick->cost += cost;
		tick->entries += sites[hit->site].copies_stack ? hits : 0;
		meter->site_totals[hit->site] += cost;
		if (meter->site_totals[hit->site] > meter->site_totals[meter->hottest_site])
			meter->hottest_site = hit->site;
	}
}

/* Only the run can tell a cgroup's newcomer from a bystander, so it gets a tick for that. */
static void swap_with_held(struct meter *meter, struct trap_sample *sample, uint64_t *lost)
{
	struct trap_sample held = meter->held;
	uint64_t held_lost = meter->held_lost;

	meter->held = *sample;
	meter->held_lost = *lost;
	*sample = held;
	*lost = held_lost;
}

static const char *count_tick(struct meter *meter, struct meter_tick *tick)
{
	struct trap_sample sample = { 0 };
	struct number_table chosen = { 0 };
	uint64_t all_lost = meter->last_lost;
	const char *err = take_sample(meter, &sample);

	if (!err)
		err = ringbuf_count_lost(&meter->instance.ringbuf, &all_lost);

	uint64_t lost = all_lost - meter->last_lost;

	meter->last_lost = all_lost;
	if (meter->request.wanted.bits)
		swap_with_held(meter, &sample, &lost);
	if (!err && sample.count)
		err = exclude_chosen(meter, &sample, &chosen);
	weigh(meter, &sample, &chosen, lost, tick);
	trap_sample_free(&sample);
	free(chosen.slots);
	return err;
}

/* A short burst is spread over the whole window. */
static bool window_passes_budget(struct meter *meter)
{
	double cost = 0, duration = 0,
	       least = (double)(NS_PER_MS * METER_TICK_MS * METER_WINDOW_TICKS);

	for (unsigned i = 0; i < METER_WINDOW_TICKS; i++) {
		cost += meter->window[i].cost;
		duration += meter->window[i].duration;
	}
	meter->share = cost / duration;
	return cost > meter->request.budget * (duration > least ? duration : least);
}

/*
 * The pieces of a stack beyond the usual ones get half the budget, as if all their words faulted. A
 * burst is remembered for some seconds, since each costs too much until it is seen. If the other
 * half proves too little for the rest, they get nothing more. Tells whether the copy must shrink.
 */
static bool bound_stack_copy(struct meter *meter, const struct meter_tick *tick)
{
	const double memory = 0.98;
	const struct run_plan *run = meter->request.run_plan;
	double rate = tick->entries / tick->duration;

	meter->entry_rate = rate > memory * meter->entry_rate ? rate : memory * meter->entry_rate;

	double piece = meter->entry_rate * meter->time.faulting_word * STACK_PIECE_SIZE / 8;
	unsigned size = STACK_USUAL_SIZE;

	for (double cost = piece; size < run->stack_size && cost <= meter->request.budget / 2;
	     size += STACK_PIECE_SIZE)
		cost += piece;
	meter->keeps_stacks_short |= size >= meter->stack_size && window_passes_budget(meter);
	if (meter->keeps_stacks_short)
		size = STACK_USUAL_SIZE;
	meter->stack_ceiling = size;
	return size < meter->stack_size;
}

const char *meter_tick(struct meter *meter, bool *is_passed)
{
	uint64_t now = clock_now();
	double duration = (double)(now - meter->last_tick);

	*is_passed = false;
	meter->last_tick = now;
	if (meter->state != METER_COUNTING)
		return watch_traps(meter, duration);

	struct meter_tick *tick = &meter->window[meter->tick_count++ % METER_WINDOW_TICKS];

	/* The hottest site is that of the last few ticks. */
	for (size_t i = 0; i < meter->request.run_plan->plan->site_count; i++) {
		meter->site_totals[i] /= 2;
		if (meter->costed_stack_size != meter->stack_size)
			meter->site_costs[i].least = 0;
	}
	meter->costed_stack_size = meter->stack_size;
	*tick = (struct meter_tick){ .cost = take_switches(meter) * meter->time.emulated,
				     .duration = duration };
	meter->switch_total = meter->switch_total / 2 + tick->cost;

	const char *err = count_tick(meter, tick);

	/* A shorter copy gets its chance before the run is ended. */
	if (meter->request.run_plan->tunes_stacks && bound_stack_copy(meter, tick))
		for (unsigned i = 0; i < METER_WINDOW_TICKS; i++)
			meter->window[i].cost = 0;
	meter->blames_switches = meter->switch_total > meter->site_totals[meter->hottest_site];
	*is_passed = !err && window_passes_budget(meter);
	return err;
}
