#include "cli/options.h"

#include <getopt.h>
#include <stdlib.h>

#include "cmd/command.h"

static const char mode_letters[] = {
	[MODE_TRACE] = 't',     [MODE_COUNT] = 'c', [MODE_LIST] = 'l',
	[MODE_INSTALLED] = 'L', [MODE_CLEAR] = 'C',
};

/* Sets of modes. */
enum {
	ADD = 1 << MODE_ADD,
	TRACE = 1 << MODE_TRACE,
	COUNT = 1 << MODE_COUNT,
	LIST = 1 << MODE_LIST,
	INSTALLED = 1 << MODE_INSTALLED,
	CLEAR = 1 << MODE_CLEAR,
	RUN = TRACE | COUNT,
	MATCHING = ADD | RUN | LIST | CLEAR,
	ANY_MODE = MATCHING | INSTALLED,
};

enum option_takes { NO_VALUE, ONE_VALUE, VALUES /* one each time that it is given */ };

/* What an option holds for if it stands before the first FILE. */
enum option_reach {
	COMMAND,    /* and it may stand nowhere else */
	ALL_PROBES, /* it says how to match */
	MAIN_SIDE,  /* it says what to probe */
};

static const struct option_spec {
	int id;
	const char *name;
	enum option_takes takes;
	unsigned modes;
	enum option_reach reach;
} option_specs[] = {
	{ 't', "trace", NO_VALUE, TRACE, COMMAND },
	{ 'c', "count", NO_VALUE, COUNT, COMMAND },
	{ 'l', "list", NO_VALUE, LIST, COMMAND },
	{ 'L', "installed", NO_VALUE, INSTALLED, COMMAND },
	{ 'C', "clear", NO_VALUE, CLEAR, COMMAND },
	{ OPTION_LEAKS, "leaks", NO_VALUE, RUN, COMMAND },
	{ 'n', "dry-run", NO_VALUE, MATCHING, COMMAND },
	{ 'x', "exact", NO_VALUE, MATCHING, ALL_PROBES },
	{ 'i', "ignore-case", NO_VALUE, MATCHING, ALL_PROBES },
	{ 'E', "extended-regexp", NO_VALUE, MATCHING, ALL_PROBES },
	{ 'F', "fixed-strings", NO_VALUE, MATCHING, ALL_PROBES },
	{ 'D', "demangle", NO_VALUE, ANY_MODE, ALL_PROBES },
	{ 'N', "exclude", VALUES, ANY_MODE, ALL_PROBES },
	{ 'U', "usdt", NO_VALUE, MATCHING, MAIN_SIDE },
	{ 'a', "inlined", NO_VALUE, MATCHING, ALL_PROBES },
	{ OPTION_NO_INLINED, "no-inlined", NO_VALUE, RUN, ALL_PROBES },
	{ 'S', "symbols", ONE_VALUE, MATCHING, MAIN_SIDE },
	{ 'p', "pid", VALUES, MATCHING, COMMAND },
	{ 'r', "return", NO_VALUE, ADD | RUN, MAIN_SIDE },
	{ 'b', "both", NO_VALUE, ADD | RUN, MAIN_SIDE },
	{ 'f', "force", NO_VALUE, MATCHING, COMMAND },
	{ 'w', "where", ONE_VALUE, RUN, COMMAND },
	{ 'd', "duration", ONE_VALUE, RUN, COMMAND },
	{ 'm', "max-count", ONE_VALUE, RUN, COMMAND },
	{ 'o', "output", ONE_VALUE, RUN, COMMAND },
	{ OPTION_OPEN, "open", NO_VALUE, RUN, COMMAND },
	{ OPTION_WALL, "wall", NO_VALUE, RUN, COMMAND },
	{ OPTION_ONE_ROW, "one-row", NO_VALUE, TRACE, COMMAND },
	{ OPTION_BUDGET, "budget", ONE_VALUE, RUN, COMMAND },
	{ OPTION_ISOLATE, "isolate", NO_VALUE, RUN, COMMAND },
	{ OPTION_STACK_BYTES, "stack-bytes", ONE_VALUE, RUN, COMMAND },
	{ OPTION_TREE, "tree", NO_VALUE, RUN, COMMAND },
	{ 'G', "callees", ONE_VALUE, RUN, COMMAND },
	{ 'W', "waits", NO_VALUE, RUN, COMMAND },
	{ OPTION_FORMAT, "format", ONE_VALUE, RUN, COMMAND },
	{ 'k', "by", ONE_VALUE, COUNT, COMMAND },
	{ 'H', "histogram", ONE_VALUE, COUNT, COMMAND },
	{ 'I', "interval", ONE_VALUE, COUNT, COMMAND },
	{ 'P', "percentiles", NO_VALUE, COUNT, COMMAND },
	{ OPTION_SUM, "sum", VALUES, COUNT, COMMAND },
	{ OPTION_SORT, "sort", ONE_VALUE, COUNT, COMMAND },
	{ OPTION_TOP, "top", ONE_VALUE, COUNT, COMMAND },
	{ 'R', "exits", NO_VALUE, ADD, MAIN_SIDE },
	{ 's', "name-events", NO_VALUE, ADD, COMMAND },
	{ 'g', "group", ONE_VALUE, ADD | INSTALLED | CLEAR, COMMAND },
	{ 'e', "enable", NO_VALUE, ADD, COMMAND },
	{ 'j', "json", NO_VALUE, RUN | LIST | INSTALLED, COMMAND },
	{ 'v', "verbose", NO_VALUE, ANY_MODE, COMMAND },
	{ 'q', "quiet", NO_VALUE, ANY_MODE, COMMAND },
	{ 'h', "help", NO_VALUE, ANY_MODE, COMMAND },
	{ 'V', "version", NO_VALUE, ANY_MODE, COMMAND },
};

static const struct conflict {
	int option, other;
} conflicts[] = {
	{ 'E', 'F' },
	{ 'R', 'r' },
	{ 'U', 'r' },
	{ 'U', 'R' },
	{ 'U', 'b' },
	{ 'U', 'a' },
	{ OPTION_NO_INLINED, 'a' },
	{ OPTION_NO_INLINED, 'U' },
	{ OPTION_LEAKS, 'U' },
	{ OPTION_LEAKS, 'r' },
	{ OPTION_FORMAT, 'j' },
	{ OPTION_FORMAT, 'H' },
	{ OPTION_FORMAT, 'P' },
	{ OPTION_FORMAT, OPTION_ONE_ROW },
	{ OPTION_FORMAT, OPTION_WALL },
};

static const struct option_spec *find_option(int id)
{
	for (size_t i = 0; i < COUNT_OF(option_specs); i++)
		if (option_specs[i].id == id)
			return &option_specs[i];
	return NULL;
}

/* True of "-r" and "--help", but not of the fetch argument "-8(%bp)" or the regexp "-fz". */
static bool looks_like_option(const char *operand)
{
	if (operand[0] != '-' || !operand[1])
		return false;
	if (operand[1] == '-')
		return isalpha((unsigned char)operand[2]);
	for (const char *letter = operand + 1; *letter; letter++) {
		const struct option_spec *option = find_option((unsigned char)*letter);

		if (!option || option->takes != NO_VALUE)
			return option != NULL;
	}
	return true;
}

static bool is_separator(const char *word)
{
	return word &&
	       (!strcmp(word, "+") || !strcmp(word, "--until") || !strcmp(word, "--within"));
}

/* `result` is what getopt_long() returned for the argument `word`. */
static void take_option(struct given_option *options, int result, const char *word)
{
	const struct option_spec *spec = find_option(result == ':' ? optopt : result);
	bool is_long = has_prefix(word, "--");

	/* An abbreviation would break as soon as a later option starts alike. */
	if (is_long && (!spec || !strview_is((struct strview){ word + 2, strcspn(word + 2, "=") },
					     spec->name)))
		die("%s: unknown option; see uprobe -h", word);
	if (!spec)
		die("-%c: unknown option; see uprobe -h", optopt);

	struct given_option *option = &options[spec->id];

	if (is_long)
		snprintf(option->spelling, sizeof(option->spelling), "--%s", spec->name);
	else
		snprintf(option->spelling, sizeof(option->spelling), "-%c", spec->id);
	if (result == ':')
		die("%s: needs a value; see uprobe -h", option->spelling);
	if (spec->takes == ONE_VALUE && option->count)
		die("%s: can be given only once", option->spelling);
	if (spec->takes != NO_VALUE)
		*(const char **)array_add(&option->values, &option->count, sizeof(char *)) =
			option->value = optarg;
}

/* Takes the options that follow `words[0]`, and returns the words after them and any "--". */
static char **take_options(struct given_option *options, char **words)
{
	struct option long_options[COUNT_OF(option_specs) + 1] = { { 0 } };
	char letters[2 * COUNT_OF(option_specs) + sizeof("+:")] = "+:", *end = letters + 2;
	int count = 1, word = 1;

	for (size_t i = 0; i < COUNT_OF(option_specs); i++) {
		const struct option_spec *spec = &option_specs[i];
		bool has_value = spec->takes != NO_VALUE;

		long_options[i] =
			(struct option){ spec->name, has_value ? required_argument : no_argument,
					 NULL, spec->id };
		if (spec->id <= UCHAR_MAX)
			end += sprintf(end, has_value ? "%c:" : "%c", spec->id);
	}
	while (words[count])
		count++;
	for (optind = 0; !is_separator(words[word]); word = optind) {
		int result = getopt_long(count, words, letters, long_options, NULL);

		if (result == -1)
			return words + optind;
		take_option(options, result, words[word]);
	}
	return words + word;
}

/* With -C, REGEXP is optional. A lone + is still a regexp there, if nothing follows it. */
static bool ends_probe(const struct command_line *line, char *const *word, bool is_regexp)
{
	if (!is_regexp)
		return is_separator(*word) || !strcmp(*word, "--");
	return line_has(line, 'C') && !strcmp(*word, "+") && word[1] && !is_separator(word[1]);
}

/* Returns the words after the probe's operands. With `takes_any_regexp`, "--" came before FILE. */
static char **take_operands(const struct command_line *line, struct typed_probe *probe,
			    char **words, bool takes_any_regexp)
{
	probe->operands = words++;
	for (; *words; words++) {
		bool is_regexp = words == probe->operands + 1;

		if (ends_probe(line, words, is_regexp))
			break;
		if (is_regexp && takes_any_regexp)
			continue;
		if (!strcmp(*words, "--") || (is_separator(*words) && **words == '-'))
			die("REGEXP is missing before %s; see uprobe -h", *words);
		if (looks_like_option(*words))
			die("%s: options go before FILE%s", *words,
			    is_regexp ? "; to match this text, put -- before FILE" : "");
	}
	probe->operand_count = (size_t)(words - probe->operands);
	return words;
}

static struct typed_probe *add_probe(struct command_line *line)
{
	return array_add(&line->probes, &line->probe_count, sizeof(*line->probes));
}

static enum probe_side side_after(const struct command_line *line, const char *separator)
{
	enum probe_side side = strcmp(separator, "--until") == 0 ? SIDE_UNTIL : SIDE_WITHIN;

	if (!line->probe_count && !(line_has(line, OPTION_LEAKS) && !strcmp(separator, "--within")))
		die("%s: needs a FILE and a REGEXP before it", separator);
	if (*separator == '+')
		return line->probes[line->probe_count - 1].side;
	for (size_t i = 0; i < line->probe_count; i++)
		if (line->probes[i].side == side)
			die("%s: can be given only once; join several probes with +", separator);
	return side;
}

/* Takes a separator, its options and its probe. Returns the words after those. */
static char **take_later_probe(struct command_line *line, char **words, bool takes_any_regexp)
{
	enum probe_side side = side_after(line, *words);
	struct typed_probe *probe = add_probe(line);

	probe->separator = *words;
	probe->side = side;
	words = take_options(probe->options, words);
	if (!*words || is_separator(*words) || !strcmp(words[-1], "--"))
		die("%s: needs a FILE and a REGEXP after it", probe->separator);
	for (size_t i = 0; i < COUNT_OF(option_specs); i++)
		if (option_specs[i].reach == COMMAND &&
		    option_is_given(&probe->options[option_specs[i].id]))
			die("%s: holds for the whole command, so it goes before the first FILE",
			    probe->options[option_specs[i].id].spelling);
	return take_operands(line, probe, words, takes_any_regexp);
}

void options_read(struct command_line *line, int argc, char **argv)
{
	if (!argc)
		return;

	char **words = take_options(line->options, argv);
	bool follows_double_dash = strcmp(words[-1], "--") == 0;

	if (line_has(line, OPTION_LEAKS) && follows_double_dash) {
		line->command = words;
		return;
	}
	if (*words && (follows_double_dash || !is_separator(*words))) {
		if (line_has(line, OPTION_LEAKS))
			die("%s: --leaks finds the allocator itself, and takes no FILE; put -- before a COMMAND",
			    *words);
		words = take_operands(line, add_probe(line), words, follows_double_dash);
	}
	while (is_separator(*words))
		words = take_later_probe(line, words, follows_double_dash);
	if (*words)
		line->command = words + 1;
}

/* Whether the probe has an option of its own that excludes this one. */
static bool overrides(const struct typed_probe *probe, int id)
{
	for (const struct conflict *pair = conflicts; pair < conflicts + COUNT_OF(conflicts);
	     pair++)
		if ((pair->option == id && option_is_given(&probe->options[pair->other])) ||
		    (pair->other == id && option_is_given(&probe->options[pair->option])))
			return true;
	return false;
}

const struct given_option *option_for(const struct command_line *line,
				      const struct typed_probe *probe, int id)
{
	enum option_reach reach = find_option(id)->reach;
	bool is_inherited = reach == ALL_PROBES ? !overrides(probe, id)
						: reach == MAIN_SIDE && probe->side == SIDE_MAIN;

	return is_inherited && !option_is_given(&probe->options[id]) ? &line->options[id]
								     : &probe->options[id];
}

enum query_mode options_mode(const struct command_line *line)
{
	for (enum query_mode mode = MODE_TRACE; mode < COUNT_OF(mode_letters); mode++)
		if (line_has(line, mode_letters[mode]))
			return mode;
	return line_has(line, OPTION_LEAKS) ? MODE_COUNT : MODE_ADD;
}

const struct given_option *options_mode_option(const struct command_line *line)
{
	int letter = (unsigned char)mode_letters[options_mode(line)];

	return &line->options[line_has(line, letter) ? letter : OPTION_LEAKS];
}

/* Such as "-t, -c or -l". It is for a last message, so it is never freed. */
static const char *spell_modes(unsigned set)
{
	static char *text;

	for (unsigned mode = 0; set >> mode; mode++)
		if (set >> mode & 1)
			text_extend(&text, set >> mode == 1 ? " or " : ", ",
				    (char[]){ '-', mode_letters[mode], '\0' });
	return text;
}

static void check_modes(const struct command_line *line, const struct given_option *options)
{
	enum query_mode mode = options_mode(line);

	for (size_t i = 0; i < COUNT_OF(option_specs); i++) {
		const struct option_spec *spec = &option_specs[i];
		const char *spelling = options[spec->id].spelling;
		/* -L has no REGEXP, but these say how to match that of -N. */
		bool serves_exclusion =
			line_has(line, 'N') && spec->id <= UCHAR_MAX && strchr("xiEF", spec->id);

		if (!*spelling || spec->modes & 1U << mode || serves_exclusion)
			continue;
		if (mode == MODE_ADD)
			die("%s: needs %s", spelling, spell_modes(spec->modes));
		if (spec->id == 'R' && RUN & 1U << mode)
			die("%s: cannot be used with %s, whose -r and -b probe exits anyway",
			    spelling, options_mode_option(line)->spelling);
		if (spec->modes == COUNT || spec->modes == TRACE || spec->modes == RUN)
			die("%s: cannot be used with %s; it needs %s", spelling,
			    options_mode_option(line)->spelling, spell_modes(spec->modes));
		die("%s: cannot be used with %s", spelling, options_mode_option(line)->spelling);
	}
}

static void check_conflict(const struct given_option *option, const struct given_option *other)
{
	if (option_is_given(option) && option_is_given(other))
		die("%s: cannot be used with %s", option->spelling, other->spelling);
}

void options_check(const struct command_line *line)
{
	const struct typed_probe *end = line->probes + line->probe_count;
	bool has_spans = false;

	check_modes(line, line->options);
	for (const struct typed_probe *probe = line->probes; probe < end; probe++) {
		check_modes(line, probe->options);
		has_spans |= probe->side == SIDE_UNTIL;
	}
	for (const struct conflict *pair = conflicts; pair < conflicts + COUNT_OF(conflicts);
	     pair++) {
		/* A span is timed anyway, even from a marker. */
		if (has_spans && pair->other == 'b')
			continue;
		check_conflict(&line->options[pair->option], &line->options[pair->other]);
		for (const struct typed_probe *probe = line->probes; probe < end; probe++)
			check_conflict(option_for(line, probe, pair->option),
				       option_for(line, probe, pair->other));
	}
}
