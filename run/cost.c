#include "run/cost.h"

#include <inttypes.h>
#include <stdlib.h>

#include "kernel/profile.h"
#include "run/run_events.h"
#include "support/report.h"

#define NOTABLE_SHARE 0.05

/* Below this, the traps take less time than it takes to measure one. */
enum { LEAST_NOTABLE_TRAPS = 1000 };

/* Below this, the time to copy the words is lost in the trap's own. */
enum { LEAST_NOTABLE_WORDS = 16 };

static unsigned words_copied(const struct run_plan *run, const struct site *site,
			     unsigned stack_size)
{
	unsigned size = site->copies_stack ? stack_size : 0;

	for (size_t i = 0; i < site->fetches->count; i++) {
		const struct fetch *fetch = &site->fetches->items[i];
		const struct named_value *value = values_of_fetch(&run->values, fetch);

		if (value && value->is_used && fetch_is_real(fetch))
			size += fetch_reads_string(fetch) ? FETCH_MAX_COPY : fetch_size(fetch);
		else if (site->caller && fetch->type.is_array)
			size += fetch_size(fetch);
	}
	return size / 8 + faults_words_read(&run->faults, (size_t)(site - run->plan->sites));
}

struct hit_cost cost_of_hit(const struct run_plan *run, const struct site *site,
			    unsigned stack_size, const struct trap_time *time)
{
	double trap = stretch_is_emulated(site->target, site->location.offset) ? time->emulated
									       : time->stepped;
	unsigned words = words_copied(run, site, stack_size);

	return (struct hit_cost){ trap + words * time->word, trap + words * time->faulting_word };
}

/* Of the sites on one instruction, the first to be enabled is recorded last, before the step. */
uint32_t *cost_of_each_site(const struct run_plan *run, const struct trap_time *time)
{
	const struct plan *plan = run->plan;
	uint32_t *costs = xcalloc(plan->site_count, sizeof(*costs));
	unsigned stack_size = run->tunes_stacks ? STACK_USUAL_SIZE : run->stack_size;
	struct number_table trapping = { 0 };

	for (size_t k = 0; k < run->probe_event_count; k++) {
		const struct event *event = run->events[k].planned;

		for (size_t i = 0;
		     run_events_is_primary(run->events[k].name) && i < event->site_count; i++) {
			const struct site *site = &event->sites[i];
			uint64_t offset = site->location.offset, file = (uintptr_t)site->target;
			bool shares_trap =
				number_table_get(&trapping, offset, file) && !site->is_uretprobe;

			costs[site - plan->sites] =
				(uint32_t)(time->record +
					   (shares_trap ? 0
							: cost_of_hit(run, site, stack_size, time)
								  .least));
			number_table_set(&trapping, offset, file, costs);
		}
	}
	free(trapping.slots);
	return costs;
}

static unsigned most_words_copied(const struct run_plan *run)
{
	unsigned most = 0;

	for (size_t i = 0; i < run->plan->site_count; i++) {
		unsigned words = words_copied(run, &run->plan->sites[i], run->stack_size);

		most = words > most ? words : most;
	}
	return most;
}

double cost_of_dearest_hit(const struct run_plan *run, const struct trap_time *time)
{
	return time->stepped + most_words_copied(run) * time->faulting_word;
}

struct trap_time cost_measure(const struct run_plan *run, const struct instance *instance,
			      const char *group, unsigned extras)
{
	return trap_time_measure(
		instance, group,
		extras | (most_words_copied(run) >= LEAST_NOTABLE_WORDS ? TRAP_WORDS : 0));
}

struct traps {
	const struct plan *plan;
	uint64_t *by_site, count;
	uint64_t entries, stack_pieces;
};

/* The first argument of each line is the number of its site, as NAME=\NUMBER:u32. */
static void take_location(const struct installed_probe *item, uint64_t hits, void *context)
{
	struct traps *traps = context;
	uint64_t site = format_number_after(item->fetch_text, "=\\");

	if (run_events_is_stack(item->probe.event))
		traps->stack_pieces += hits;
	if (!run_events_is_primary(item->probe.event) || site >= traps->plan->site_count)
		return;
	traps->by_site[site] += hits;
	traps->count += hits;
	traps->entries += traps->plan->sites[site].copies_stack ? hits : 0;
}

static unsigned mean_stack_size(const struct run_plan *run, const struct traps *traps)
{
	uint64_t size =
		traps->entries ? traps->stack_pieces * STACK_PIECE_SIZE / traps->entries : 0;

	return size < run->stack_size ? (unsigned)size : run->stack_size;
}

static void warn_of_traps(const struct run_plan *run, const struct traps *traps,
			  const struct trap_time *time, double traced_ns)
{
	const struct plan *plan = run->plan;
	double *by_function = xcalloc(plan->points.count + plan->callees.count, sizeof(double));
	double total = 0, most = 0;
	size_t hottest = 0;

	for (size_t i = 0; i < plan->site_count; i++) {
		if (!traps->by_site[i])
			continue;

		const struct tree_caller *caller = plan->sites[i].caller;
		size_t function = caller && !caller->is_matched ? plan->points.count + caller->index
								: plan->sites[i].point->number;
		double cost =
			(double)traps->by_site[i] *
			cost_of_hit(run, &plan->sites[i], mean_stack_size(run, traps), time).least;

		total += cost;
		by_function[function] += cost;
		if (by_function[function] > most) {
			most = by_function[function];
			hottest = i;
		}
	}
	if (total > NOTABLE_SHARE * traced_ns)
		report_warning("the probes' %" PRIu64
			       " traps took about %.0f ms of CPU time, which is "
			       "%.0f%% of the traced time; the hottest function was %s",
			       traps->count, total / 1e6, 100 * total / traced_ns,
			       site_function_name(&plan->sites[hottest]));
	free(by_function);
}

void cost_warn(const struct run_plan *run, const struct instance *instance, struct trap_time time,
	       uint64_t traced_ns)
{
	if (report_level == REPORT_QUIET || !traced_ns ||
	    profile_hits(&instance->tracefs, run_events_is_primary) < LEAST_NOTABLE_TRAPS)
		return;

	struct traps traps = { run->plan,
			       .by_site = xcalloc(run->plan->site_count, sizeof(uint64_t)) };
	double most = cost_of_dearest_hit(run, time.stepped > 0 ? &time : &TRAP_TIME_CEILING);

	profile_each(&instance->tracefs, instance->run.name, take_location, &traps);
	if (traps.count >= LEAST_NOTABLE_TRAPS &&
	    (double)traps.count * most > NOTABLE_SHARE * (double)traced_ns) {
		if (time.stepped <= 0)
			time = cost_measure(run, instance, instance->run.name, 0);
		warn_of_traps(run, &traps, &time, (double)traced_ns);
	}
	free(traps.by_site);
}
