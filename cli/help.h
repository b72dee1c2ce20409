/* What -h prints. */
#ifndef CLI_HELP_H
#define CLI_HELP_H

#include <stdio.h>

void help_print_usage(FILE *stream); /* the first lines alone */
void help_print(void);

#endif
