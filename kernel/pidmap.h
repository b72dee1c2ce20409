/*
 * Between the IDs of our PID namespace, which are "local", and those of the root namespace, which
 * are all that tracefs knows. waitid() on any task fails harmlessly, and its tracepoint has that
 * task's global ID. This only works while the task lives, so the map asks as soon as one is made,
 * and else tries births.h.
 */
#ifndef KERNEL_PIDMAP_H
#define KERNEL_PIDMAP_H

#include "kernel/births.h"
#include "kernel/instance.h"
#include "support/hashtable.h"

/* Starts zeroed, and is closed then. */
struct pidmap {
	bool is_open;
	struct instance instance;
	struct event_format wait_format, birth_format;

	int doorbell;         /* readable when a followed task has made another; or -1 */
	struct birth *births; /* since the last look */
	size_t birth_count;
	pid_t highest; /* the local ID that was last given out at that look */
	struct unborn unborn;

	/* Local IDs by global ones. What is not used for a whole generation is forgotten. */
	struct number_table young, old;
	size_t generation_size;
};

/*
 * Makes an instance beside the run's, and borrows that one's tracefs. With `follows`, it learns of
 * the tasks that we, or those selected in pidmap_follower(), go on to make. Close it either way.
 */
const char *pidmap_open(struct pidmap *map, const struct instance *run, bool follows);
const char *pidmap_close(struct pidmap *map);

/* The instance whose set_event_pid says whom the map follows; NULL unless it `follows`. */
const struct instance *pidmap_follower(const struct pidmap *map);

/* Gives 0 for a task that has gone. `globals` may be `locals` itself, or NULL. */
const char *pidmap_translate(struct pidmap *map, const pid_t *locals, pid_t *globals, size_t count);

/* Learns of the tasks that were made since the last call. Quick if there are none. */
const char *pidmap_catch_up(struct pidmap *map);

/* The local ID if it is known, and else 0. */
pid_t pidmap_local(struct pidmap *map, uint32_t global);

#endif
