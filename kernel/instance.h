/* A run's private tracefs instance: its buffer, and whose hits go into it. */
#ifndef KERNEL_INSTANCE_H
#define KERNEL_INSTANCE_H

#include "kernel/reader.h"
#include "kernel/runs.h"

struct instance {
	struct tracefs tracefs;
	struct run run;
	struct reader reader;
	uint32_t own_thread; /* our ID in the root PID namespace, the only one that tracefs knows */
};

/*
 * Makes it with recording off, and catches signals from then on. These end the program through
 * die() if tracefs fails.
 */
void instance_make(struct instance *instance);
void instance_set(const struct instance *instance, const char *file, const char *value);
void instance_set_number(const struct instance *instance, const char *file, uint32_t value);

/* Reports a failure and returns false. Harmless on what is half made or zeroed. */
bool instance_remove(struct instance *instance);

#endif
