/* Probes on our own code, to learn by trying what this kernel does. They make up one event. */
#ifndef RUN_SELF_PROBE_H
#define RUN_SELF_PROBE_H

#include "kernel/instance.h"
#include "support/file.h"

#define SELF_PROBE_EVENT "run_timer"

struct self_probe {
	const struct instance *instance;
	const char *group;
	struct mapped_file file;
	char *path;    /* of our own file, for the kernel */
	uint64_t bias; /* from a file offset to an address */
};

/* Tells whether the code of arch/traps.h can be probed. Close it either way. */
bool self_probe_open(struct self_probe *self, const struct instance *instance, const char *group);
void self_probe_close(struct self_probe *self);

/* These tell whether the kernel took it. `fetches` has a space before each. */
bool self_probe_add(const struct self_probe *self, const char *instruction, const char *fetches);
bool self_probe_enable(const struct self_probe *self);

void self_probe_remove(const struct self_probe *self);

#endif
