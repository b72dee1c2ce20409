#include "watch/traptime.h"

#include <inttypes.h>
#include <stdlib.h>

#include "arch/traps.h"
#include "kernel/identity.h"
#include "kernel/removal.h"
#include "locate/process.h"
#include "support/clock.h"
#include "support/scratch.h"
#include "support/sorted.h"

#define EVENT "run_timer"
#define USUAL_TIME ((struct trap_time){ 400, 1200, 10, 1000 })

enum { BATCHES = 9, TRAPS_IN_BATCH = 16, WORDS = 64 };

struct timer {
	const struct instance *instance;
	const char *group;
	char *path;    /* of our own file, for the kernel */
	uint64_t bias; /* from a file offset to an address */
};

static bool add_probe(const struct timer *timer, const char *instruction, const char *fetches)
{
	return !tracefs_command(&timer->instance->tracefs,
				scratch_text("p:%s/" EVENT " %s:0x%" PRIx64 "%s", timer->group,
					     timer->path, (uintptr_t)instruction - timer->bias,
					     fetches));
}

static bool enable(const struct timer *timer)
{
	return !instance_set_event(timer->instance, timer->group, EVENT, "enable", "1");
}

static void remove_probes(const struct timer *timer)
{
	removal_undo(&timer->instance->tracefs,
		     &(struct probe){ .group = timer->group, .event = EVENT }, true);
}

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

static void measure(const struct timer *timer, struct trap_time *time, bool needs_word)
{
	bool is_armed = add_probe(timer, traps_emulated, "") &&
			add_probe(timer, traps_stepped, "") && enable(timer);

	if (is_armed)
		*time = (struct trap_time){ .emulated = time_of(traps_run_emulated),
					    .stepped = time_of(traps_run_stepped) };
	remove_probes(timer);
	if (!is_armed || !needs_word)
		return;
	if (add_probe(timer, traps_emulated, " copy=+0($stack):x64[64]") &&
	    add_probe(timer, traps_stepped, " copy=@8:x64[64]") && enable(timer)) {
		time->word = time_of_word(traps_run_emulated, time->emulated);
		time->faulting_word = time_of_word(traps_run_stepped, time->stepped);
	}
	remove_probes(timer);
}

struct trap_time traptime_measure(const struct instance *instance, const char *group,
				  bool needs_word)
{
	struct trap_time time = USUAL_TIME;
	struct mapped_file file = { 0 };
	struct process self;
	/* Not /proc/self/exe, which is the loader if that was run with our name. */
	const struct mapping *code = process_open(&self, 0)
					     ? NULL
					     : process_mapping_at(&self, (uintptr_t)traps_emulated);
	char *path = code && !code->is_moved ? process_path_to(&self, code) : NULL;

	if (TRAPS_CAN_BE_PROBED && path && !file_map(&file, path)) {
		struct timer timer = { instance, group, identity_descriptor_path(&file),
				       code->start - code->offset };

		measure(&timer, &time, needs_word);
		free(timer.path);
	}
	file_unmap(&file);
	free(path);
	process_close(&self);
	return time;
}
