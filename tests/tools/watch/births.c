/*
 * births SEEDS STRANGERS: plays a PID namespace in which two threads fork, and looks at it as a run
 * does, with forks and exits between any two of its steps. STRANGERS is "none", "any", or "apart",
 * with which only one thread forks, and a stranger has a look to itself.
 * Prints how many tasks got their right ID, none, and a wrong one.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernel/births.h"

enum { MOST_IDS = 4096, LOOKS = 200, PARENTS = 2, FIRST_CHILD = 10, GLOBALS = 300 };

static struct world {
	struct task {
		uint32_t global;
		bool lives, is_forking, is_known;
	} tasks[MOST_IDS]; /* by local ID */
	pid_t last, looked, forking[PARENTS];
	uint32_t last_global;
	struct birth births[MOST_IDS];
	pid_t truths[MOST_IDS];
	size_t recorded, taken;
	struct unborn unborn;
} world;

static bool has_strangers, is_apart;
static unsigned long right, unknown, wrong;

static bool one_in(int count)
{
	return random() % count == 0;
}

static bool is_in_use(uint32_t global)
{
	for (pid_t id = 1; id <= world.last; id++)
		if (world.tasks[id].global == global &&
		    (world.tasks[id].lives || id + GLOBALS / 2 > world.last))
			return true;
	return false;
}

/* Unless strangers are apart, there are few global IDs, so that they come round again. */
static pid_t take_id(bool is_forking)
{
	do
		world.last_global = (world.last_global + 1) % (is_apart ? MOST_IDS : GLOBALS);
	while (is_in_use(FIRST_CHILD + world.last_global));
	world.tasks[++world.last] =
		(struct task){ FIRST_CHILD + world.last_global, true, is_forking, false };
	return world.last;
}

/* Half of a fork. */
static void step(int parent)
{
	pid_t id = world.forking[parent];

	world.forking[parent] = id ? 0 : take_id(true);
	if (!id)
		return;
	world.tasks[id].is_forking = false;
	world.truths[world.recorded] = id;
	world.births[world.recorded++] =
		(struct birth){ (uint32_t)parent + 1, world.tasks[id].global, 0 };
}

static void let_time_pass(int steps)
{
	while (steps--) {
		if (has_strangers && one_in(6))
			take_id(false);
		else
			step(!is_apart && one_in(8));
	}
	for (pid_t id = 1; id <= world.last; id++)
		if (world.tasks[id].lives && !world.tasks[id].is_forking && !one_in(4))
			world.tasks[id].lives = false;
}

static void look(bool is_disturbed)
{
	pid_t globals[MOST_IDS];
	struct look look = { .births = world.births + world.taken,
			     .birth_count = world.recorded - world.taken,
			     .first_id = world.looked + 1,
			     .globals = globals };

	let_time_pass(is_disturbed ? (int)(random() % 3) : 0);
	look.id_count = (size_t)(world.last - world.looked);
	world.looked = world.last;
	let_time_pass(is_disturbed ? (int)(random() % 3) : 0);
	for (size_t i = 0; i < look.id_count; i++) {
		struct task *task = &world.tasks[look.first_id + (pid_t)i];

		globals[i] = task->lives ? (pid_t)task->global : 0;
		/* A run forgets what it knew of a global ID when it takes a birth with it. */
		task->is_known = task->lives && !task->is_forking;
	}
	look.was_quiet = world.recorded == world.taken + look.birth_count;
	births_infer(&look, &world.unborn);
	for (size_t i = 0; i < look.birth_count; i++) {
		pid_t truth = world.truths[world.taken++], local = look.births[i].local;

		if (local ? local == truth : world.tasks[truth].is_known)
			right++;
		else
			++*(local ? &wrong : &unknown);
	}
}

static void play(void)
{
	for (int i = 0; i < LOOKS; i++) {
		if (is_apart && !world.forking[0] && one_in(3)) {
			take_id(false);
			look(false);
		}
		let_time_pass((int)(random() % 8));
		look(!is_apart && one_in(2));
	}
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	has_strangers = !strcmp(argv[2], "any");
	is_apart = !strcmp(argv[2], "apart");
	for (unsigned seed = (unsigned)strtoul(argv[1], NULL, 10); seed; seed--) {
		srandom(seed);
		play();
		free(world.unborn.living.slots);
		memset(&world, 0, sizeof(world));
	}
	printf("%lu %lu %lu\n", right, unknown, wrong);
	return 0;
}
