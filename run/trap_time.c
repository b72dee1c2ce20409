#include "run/trap_time.h"

#include "arch/traps.h"
#include "run/self_probe.h"
#include "support/clock.h"
#include "support/search.h"

#define USUAL_TIME ((struct trap_time){ 400, 1200, 10, 1000, 0 })

enum { BATCHES = 9, TRAPS_IN_BATCH = 16, WORDS = 64 };

/* The median of some batches, since a few will be interrupted. */
static double time_of(void (*run)(void))
{
	uint64_t taken[BATCHES];

	for (int batch = 0; batch < BATCHES; batch++) {
		uint64_t start = clock_now();

		for (int i = 0; i < TRAPS_IN_BATCH; i++)
			run();
		taken[batch] = clock_now() - start;
	}
	sorted_make(taken, BATCHES, sizeof(*taken));

	uint64_t median = taken[BATCHES / 2];

	return (double)median / TRAPS_IN_BATCH;
}

static double time_of_word(void (*run)(void), double bare_time)
{
	double copying = time_of(run) - bare_time;

	return copying > 0 ? copying / WORDS : 0;
}

/* A run's records have about these fields. */
static void measure_bare(const struct self_probe *self, struct trap_time *time, bool needs_record)
{
	const char *fetches = needs_record ? " site=\\0:u32 stack=$stack name=$comm" : "";

	if (!self_probe_add(self, traps_emulated, fetches) ||
	    !self_probe_add(self, traps_stepped, fetches) || !self_probe_enable(self))
		return;
	*time = (struct trap_time){ .emulated = time_of(traps_run_emulated),
				    .stepped = time_of(traps_run_stepped) };
	if (!needs_record || instance_set(self->instance, "tracing_on", "1"))
		return;

	double recording = time_of(traps_run_emulated) - time->emulated;

	time->record = recording > 0 ? recording : 0;
	instance_set(self->instance, "tracing_on", "0");
}

static void measure(const struct self_probe *self, struct trap_time *time, unsigned extras)
{
	measure_bare(self, time, extras & TRAP_RECORDS);
	self_probe_remove(self);
	if (!(extras & TRAP_WORDS))
		return;
	if (self_probe_add(self, traps_emulated, " copy=+0($stack):x64[64]") &&
	    self_probe_add(self, traps_stepped, " copy=@8:x64[64]") && self_probe_enable(self)) {
		time->word = time_of_word(traps_run_emulated, time->emulated);
		time->faulting_word = time_of_word(traps_run_stepped, time->stepped);
	}
	self_probe_remove(self);
}

struct trap_time trap_time_measure(const struct instance *instance, const char *group,
				   unsigned extras)
{
	struct trap_time time = USUAL_TIME;
	struct self_probe self;

	if (self_probe_open(&self, instance, group))
		measure(&self, &time, extras);
	self_probe_close(&self);
	return time;
}
