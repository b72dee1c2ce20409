/* The values of options that are numbers. Each function exits on any other text. */
#ifndef CLI_NUMBERS_H
#define CLI_NUMBERS_H

#include "cli/options.h"

/* These give 0 if the option was not given. Seconds come as nanoseconds. */
uint64_t parse_seconds(const struct given_option *option);
uint64_t parse_count(const struct given_option *option, const char *things);
unsigned parse_stack_bytes(const struct given_option *option); /* or else UPROBE_STACK_BYTES */
unsigned parse_depth(const struct given_option *option);

/* As struct query has them. The second is UPROBE_MAX_EVENTS. */
double parse_budget(const char *text);
uint64_t parse_max_probes(void);

/* Adds the IDs in one operand of -p. False if that is no list of numbers, but a name or a path. */
bool parse_pids(struct pid_list *pids, const char *spelling, const char *text);

#endif
