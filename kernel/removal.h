/* The only code that deletes an event or one of its locations, and never while that is armed. */
#ifndef KERNEL_REMOVAL_H
#define KERNEL_REMOVAL_H

#include "kernel/installed.h"

/*
 * Deletes the probe, or with `is_whole` its event. Disables the event first, and enables any
 * remaining locations again where they were. If the event is busy, the message says who probably
 * holds it, and the cure. Sets errno: 0, or without failing ENOENT if the probe had gone. The
 * caller holds tracefs_lock(), and calls removal_end() before unlocking.
 */
const char *removal_run(const struct tracefs *tracefs, const struct installed_probe *item,
			bool is_whole);
void removal_end(const struct tracefs *tracefs);

/*
 * As removal_run(), for a probe that this command added, which perf has had no time to open. It
 * needs no removal_end().
 */
const char *removal_undo(const struct tracefs *tracefs, const struct probe *probe, bool is_whole);

#endif
