/* A command line as it was typed: its options, its probes and its COMMAND. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include <limits.h>

#include "plan/query.h"

/* An option's ID is its letter, or one of these if it has none. */
enum {
	OPTION_BUDGET = UCHAR_MAX + 1,
	OPTION_FORMAT,
	OPTION_LEAKS,
	OPTION_NO_INLINED,
	OPTION_ONE_ROW,
	OPTION_OPEN,
	OPTION_SORT,
	OPTION_ISOLATE,
	OPTION_STACK_BYTES,
	OPTION_SUM,
	OPTION_TOP,
	OPTION_TREE,
	OPTION_WALL,
	OPTION_IDS,
};

struct given_option {
	char spelling[sizeof("--extended-regexp")]; /* as typed; empty if it was not */
	const char *value;                          /* the last */
	const char **values;
	size_t count;
};

/* [SEPARATOR [OPTION...]] FILE [REGEXP [FETCHARG...]] */
struct typed_probe {
	const char *separator; /* NULL for the first */
	enum probe_side side;
	struct given_option options[OPTION_IDS]; /* those after the separator */
	char **operands;
	size_t operand_count;
};

/* What it holds lasts until the program ends. */
struct command_line {
	struct given_option options[OPTION_IDS]; /* those before the first FILE */
	struct typed_probe *probes;
	size_t probe_count;
	char **command;
};

/* Exits on a word that has no place there. The line starts zeroed. */
void options_read(struct command_line *line, int argc, char **argv);

static inline bool option_is_given(const struct given_option *option)
{
	return *option->spelling;
}

static inline bool line_has(const struct command_line *line, int id)
{
	return option_is_given(&line->options[id]);
}

/* The option as it holds for one probe: its own, or else the one before the first FILE. */
const struct given_option *option_for(const struct command_line *line,
				      const struct typed_probe *probe, int id);

enum query_mode options_mode(const struct command_line *line);

/* The option that chose the mode. It is not given if probes are added. */
const struct given_option *options_mode_option(const struct command_line *line);

/* Exits on an option that does not serve the mode, and on two that exclude each other. */
void options_check(const struct command_line *line);

#endif
