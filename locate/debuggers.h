/*
 * A debugger that sets a breakpoint on a probed instruction takes the probe's trap for the original
 * code. When it writes that back after the probe has gone, the process dies of SIGTRAP.
 */
#ifndef LOCATE_DEBUGGERS_H
#define LOCATE_DEBUGGERS_H

#include "locate/pids.h"

/* The processes that have a tracer, but for ourselves. The caller frees the items. */
struct pid_list debuggers_find_debugged(void);

/* Warns of the debugged processes that map this file, whose probes are being removed. */
void debuggers_warn(const struct pid_list *debugged, const char *path);

#endif
