/* Whoever takes our output makes calls to pass it on, and each would be another row to pass on. */
#ifndef RUN_PIPE_PEERS_H
#define RUN_PIPE_PEERS_H

#include "locate/pids.h"
#include "support/hashtable.h"

/*
 * Enters each thread of the processes that read the descriptor's pipe or terminal, or what those
 * write to in turn, with the table itself as its item. Those in `wanted` are passed over.
 */
void pipe_peers_find(struct number_table *threads, int descriptor, const struct pid_list *wanted);

#endif
