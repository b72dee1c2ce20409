#include "run/self_probe.h"

#include <inttypes.h>
#include <stdlib.h>

#include "arch/traps.h"
#include "kernel/probe_inode.h"
#include "kernel/removal.h"
#include "locate/process.h"

bool self_probe_open(struct self_probe *self, const struct instance *instance, const char *group)
{
	struct process process;
	/* Not /proc/self/exe, which is the loader if that was run with our name. */
	const struct mapping *code =
		process_open(&process, 0) ? NULL
					  : process_mapping_at(&process, (uintptr_t)traps_emulated);
	char *path = code && !code->is_moved ? process_path_to(&process, code) : NULL;

	*self = (struct self_probe){ .instance = instance, .group = group };
	if (TRAPS_CAN_BE_PROBED && path && !file_map(&self->file, path)) {
		self->path = probe_inode_descriptor_path(&self->file);
		self->bias = code->start - code->offset;
	}
	free(path);
	process_close(&process);
	return self->path;
}

void self_probe_close(struct self_probe *self)
{
	free(self->path);
	file_unmap(&self->file);
}

bool self_probe_add(const struct self_probe *self, const char *instruction, const char *fetches)
{
	AUTOFREE char *line = xasprintf("p:%s/" SELF_PROBE_EVENT " %s:0x%" PRIx64 "%s", self->group,
					self->path, (uintptr_t)instruction - self->bias, fetches);

	return !tracefs_command(&self->instance->tracefs, line);
}

bool self_probe_enable(const struct self_probe *self)
{
	return !instance_set_event(self->instance, self->group, SELF_PROBE_EVENT, "enable", "1");
}

void self_probe_remove(const struct self_probe *self)
{
	removal_undo(&self->instance->tracefs,
		     &(struct probe){ .group = self->group, .event = SELF_PROBE_EVENT }, true);
}
