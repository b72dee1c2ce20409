/* The processes that read our output. Each call that passes a row on would make another. */
#ifndef RUN_PIPE_PEERS_H
#define RUN_PIPE_PEERS_H

#include "locate/pids.h"

/*
 * Lists each thread of the processes that read the descriptor's pipe or terminal, or that read what
 * those write in turn. It skips the processes in `wanted`. The caller frees the items.
 */
struct pid_list pipe_peers_find(int descriptor, const struct pid_list *wanted);

#endif
