/* uprobe_profile: how often each location has trapped, in all processes, filtered or not. */
#ifndef KERNEL_PROFILE_H
#define KERNEL_PROFILE_H

#include "kernel/installed.h"

/* The hits of the events with such names, in all groups: uprobe_profile has none. This is quick. */
uint64_t profile_hits(const struct tracefs *tracefs, bool (*counts)(const char *event));

typedef void profile_visitor(const struct installed_probe *item, uint64_t hits, void *context);

/* Visits the locations of one group. It visits none if the probes keep changing meanwhile. */
void profile_each(const struct tracefs *tracefs, const char *group, profile_visitor *visit,
		  void *context);

#endif
