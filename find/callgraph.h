/*
 * Proves that nothing unwinds or switches stacks during a call. That holds if all the code that the
 * function can reach is known, and is either plain code of its own file or one of a few trusted
 * functions of libc.
 */
#ifndef FIND_CALLGRAPH_H
#define FIND_CALLGRAPH_H

#include "find/function.h"
#include "find/modules.h"
#include "support/hashtable.h"

struct call_graph {
	struct module *module;
	struct number_table by_start;
	struct number_table trusted; /* by address, where the module holds libc itself */
	struct graph_node **nodes;
	size_t count, explored_count;
};

void callgraph_open(struct call_graph *graph, struct module *module);
void callgraph_close(struct call_graph *graph);

/* Returns NULL if the function is proven safe, or else the reason against, as a literal. */
const char *callgraph_doubt(struct call_graph *graph, const struct function *function);

#endif
