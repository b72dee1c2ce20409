/* The modes, one to a file. Only they and uprobe.c report failures and end the program. */
#ifndef CMD_COMMAND_H
#define CMD_COMMAND_H

#include "output/table.h"
#include "plan/query.h"
#include "support/report.h"

/* Each returns the program's exit status. */
int command_add(const struct query *query);
int command_run(const struct query *query);            /* -t and -c */
int command_clear(const struct query *query);          /* -C */
int command_list_functions(const struct query *query); /* -l */
int command_list_installed(const struct query *query); /* -L */

/* For the rows of -l and -L, which are never aligned. Closing it writes the last of them. */
void listing_open(struct table *table, const struct query *query);
void listing_close(struct table *table);

/* Reports the error if there is one, and tells whether there was none. */
bool succeeds(const char *err);

/* These report an error and exit with EXIT_TROUBLE, through the atexit() handlers. */
void must(const char *err); /* unless it is NULL */
_Noreturn void give_up(const char *err);
#define die(...) give_up(failure(__VA_ARGS__))

#endif
