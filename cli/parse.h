/* From a command line to the query that it asks. */
#ifndef CLI_PARSE_H
#define CLI_PARSE_H

#include "cli/options.h"

/* The query lasts until the program ends. Exits on a wrong command line. */
const struct query *parse_query(const struct command_line *line);

#endif
