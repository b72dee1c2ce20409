/* The modes, one to a file. Only they and uprobe.c report failures and end the program. */
#ifndef CMD_COMMAND_H
#define CMD_COMMAND_H

#include <limits.h>

#include "locate/pids.h"
#include "names.h"
#include "run/columns.h"
#include "support/report.h"

struct options {
	bool has[UCHAR_MAX + 1]; /* by letter */
	const char *group, *symbol_file, *filter, *keys, *histogram, *output;
	uint64_t duration, interval; /* nanoseconds */
	uint64_t most_hits;
	bool has_budget, has_no_inlined;
	double budget; /* in CPUs; infinite for "off" */
	struct pid_list pids;
	struct pattern pattern;
	char **operands; /* FILE, REGEXP, then fetch arguments */
	int operand_count;
	char **command; /* NULL-terminated, or NULL */
};

/* Each returns the program's exit status. */
int command_add(const struct options *options);
int command_run(const struct options *options);            /* -t and -c */
int command_clear(const struct options *options);          /* -C */
int command_list_functions(const struct options *options); /* -l */
int command_list_installed(const struct options *options); /* -L */

/* Ends a row of -l or -L, and hands it to stdout. */
void print_columns(struct columns *out);

/* Reports the error if there is one, and tells whether there was none. */
bool succeeds(const char *err);

/* These report an error and exit with EXIT_TROUBLE, through the atexit() handlers. */
void must(const char *err); /* unless it is NULL */
_Noreturn void give_up(const char *err);
#define die(...) give_up(failure(__VA_ARGS__))

#endif
