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
	}
	return size / 8 + faults_words_read(&run->faults, (size_t)(site - run->plan->sites));
}

struct hit_cost cost_of_hit(const struct run_plan *run, const struct site *site,
			    unsigned stack_size, const struct trap_time *time)
{
	const struct target *target = site->target;
	bool is_emulated = target->arch->is_emulated &&
			   target->arch->is_emulated(
				   &target->elf, arch_code_at(&target->elf, site->location.offset));
	double trap = is_emulated ? time->emulated : time->stepped;
	unsigned words = words_copied(run, site, stack_size);

	return (struct hit_cost){ trap + words * time->word, trap + words * time->faulting_word };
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
			      const char *group)
{
	return trap_time_measure(instance, group, most_words_copied(run) >= LEAST_NOTABLE_WORDS);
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
	double *by_point = xcalloc(plan->points.count, sizeof(*by_point)), total = 0;
	size_t hottest = 0;

	for (size_t i = 0; i < plan->site_count; i++) {
		if (!traps->by_site[i])
			continue;

		size_t point = (size_t)(plan->sites[i].point - plan->points.items);
		double cost =
			(double)traps->by_site[i] *
			cost_of_hit(run, &plan->sites[i], mean_stack_size(run, traps), time).least;

		total += cost;
		by_point[point] += cost;
		hottest = by_point[point] > by_point[hottest] ? point : hottest;
	}
	if (total > NOTABLE_SHARE * traced_ns)
		report_warning("the probes' %" PRIu64
			       " traps took about %.0f ms of CPU time, which is "
			       "%.0f%% of the traced time; the hottest function was %s",
			       traps->count, total / 1e6, 100 * total / traced_ns,
			       plan->points.items[hottest].label->name);
	free(by_point);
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
			time = cost_measure(run, instance, instance->run.name);
		warn_of_traps(run, &traps, &time, (double)traced_ns);
	}
	free(traps.by_site);
}
