/* Whose hits are recorded: COMMAND's, those of -p's process, or everyone's. Never our own. */
#ifndef WATCH_SUBJECT_H
#define WATCH_SUBJECT_H

#include <sys/types.h>

#include "kernel/instance.h"

/*
 * Both select a process with all the threads and children that it starts. `ended` becomes a
 * descriptor that is readable once it has ended. subject_run() turns recording on.
 */
const char *subject_attach(const struct instance *instance, pid_t pid, int *ended);
const char *subject_run(const struct instance *instance, char *const *command, int *ended);

const char *subject_exclude_us(const struct instance *instance);

#endif
