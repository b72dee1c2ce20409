#include "cli/parse.h"

#include <stdlib.h>

#include "cli/help.h"
#include "cli/numbers.h"
#include "cmd/command.h"
#include "plan/arguments.h"
#include "plan/eventname.h"
#include "plan/leaks.h"

/* Of one probe. */
static const struct {
	size_t least, most;
} operand_counts[] = {
	[MODE_ADD] = { 2, SIZE_MAX },   [MODE_TRACE] = { 2, SIZE_MAX },
	[MODE_COUNT] = { 2, SIZE_MAX }, [MODE_LIST] = { 1, 2 },
	[MODE_INSTALLED] = { 0, 0 },    [MODE_CLEAR] = { 0, 2 },
};

static _Noreturn void lack_operand(const char *name)
{
	report_error("%s is missing", name);
	help_print_usage(stderr);
	exit(EXIT_TROUBLE);
}

static void check_operands(const struct command_line *line, const struct typed_probe *probe,
			   const struct query *query)
{
	const char *mode = options_mode_option(line)->spelling;
	size_t most = operand_counts[query->mode].most;

	if (probe->side != SIDE_MAIN && !query_is_run(query))
		die("%s: needs -t or -c", probe->separator);
	if (probe->separator && query->mode == MODE_LIST)
		die("%s: cannot be used with %s; join files with commas", probe->separator, mode);
	if (probe->operand_count > most)
		die("%s: is one operand too many for %s", probe->operands[most], mode);
	if (probe->operand_count >= operand_counts[query->mode].least)
		return;
	if (probe->separator)
		die("%s %s: needs a REGEXP after it", probe->separator, *probe->operands);
	lack_operand("REGEXP");
}

static void check_command(const struct command_line *line, const struct query *query)
{
	if (line->command && !query_is_run(query))
		give_up("--: a COMMAND needs -t or -c");
	if (line->command && !line->command[0])
		give_up("--: COMMAND is missing");
	if (line->command && line_has(line, 'p'))
		die("%s: cannot be used with a COMMAND", line->options['p'].spelling);
	if (query->mode == MODE_CLEAR && !line->probe_count && line_has(line, 'p'))
		die("%s: with -C it needs a FILE to find in that process",
		    line->options['p'].spelling);
	if (query->isolates && !line->command)
		give_up("--isolate: needs a COMMAND, since a process that is running keeps its files");
	if (query->finds_leaks && !line->command && !line_has(line, 'p'))
		give_up("--leaks: needs -p or a COMMAND");
	if (!query->finds_leaks && !line->probe_count && operand_counts[query->mode].least)
		lack_operand("FILE");
}

/* The regexps become the lines of one, which is NULL if there are none. */
static void add_exclusions(char **lines, const struct given_option *option)
{
	for (size_t i = 0; i < option->count; i++) {
		if (!option->values[i][strspn(option->values[i], "\n")])
			die("%s: REGEXP is empty", option->spelling);
		text_extend(lines, "\n", option->values[i]);
	}
}

static bool probe_has(const struct command_line *line, const struct typed_probe *probe, int id)
{
	return option_is_given(option_for(line, probe, id));
}

static struct pattern parse_pattern(const struct command_line *line,
				    const struct typed_probe *probe)
{
	char *excluded = NULL;

	add_exclusions(&excluded, &line->options['N']);
	add_exclusions(&excluded, &probe->options['N']);
	return (struct pattern){
		.text = probe->operand_count > 1 ? probe->operands[1] : NULL,
		.excluded = excluded,
		.syntax = probe_has(line, probe, 'F')   ? SYNTAX_FIXED
			  : probe_has(line, probe, 'E') ? SYNTAX_EXTENDED
							: SYNTAX_BASIC,
		.ignore_case = probe_has(line, probe, 'i'),
		.whole_name = probe_has(line, probe, 'x'),
		.demangle = probe_has(line, probe, 'D'),
		.selects_usdt = probe_has(line, probe, 'U'),
		.selects_inlined = probe_has(line, probe, 'a'),
	};
}

static void check_within(const struct command_line *line, const struct typed_probe *probe,
			 const struct probe_spec *spec)
{
	const struct fetch *of_return = fetch_list_find_of_return(&spec->args);

	if (spec->pattern.selects_usdt)
		give_up("--within: needs a function, since a marker has no return");
	if (probe_has(line, probe, 'r'))
		die("%s: cannot be used with --within, which goes by a call's entry and its exit",
		    probe->options['r'].spelling);
	if (of_return)
		give_up(fetch_blame(of_return, "--within has only the values of a call's entry"));
}

static void choose_ends(struct probe_spec *spec, const struct command_line *line,
			const struct typed_probe *probe, const struct query *query)
{
	bool is_return = probe_has(line, probe, 'r') || probe_has(line, probe, 'R');
	bool is_both = probe_has(line, probe, 'b');

	if (spec->side == SIDE_WITHIN) {
		check_within(line, probe, spec);
		is_both = true;
	} else if (query->has_spans) {
		is_both = is_return = spec->is_hit_at_return =
			is_return || fetch_list_find_of_return(&spec->args);
	} else if (query->shows_only_open) {
		if (spec->pattern.selects_usdt)
			give_up("--open: a marker has no return, so it needs --until");
		is_both = true;
	} else if (query->is_tree || query->shows_waits) {
		is_both = !spec->pattern.selects_usdt;
	}
	if (spec->pattern.selects_usdt && spec->is_hit_at_return)
		give_up(fetch_blame(fetch_list_find_of_return(&spec->args),
				    "a marker has no return"));
	spec->entry = is_both || !is_return;
	spec->exit = is_both || is_return;
}

static void parse_probe(struct probe_spec *spec, const struct command_line *line,
			const struct typed_probe *probe, const struct query *query)
{
	*spec = (struct probe_spec){
		.file = probe->operands[0],
		.symbol_file = option_for(line, probe, 'S')->value,
		.pattern = parse_pattern(line, probe),
		.side = probe->side,
		.forces_exits = probe_has(line, probe, 'R'),
		.omits_inlined = probe_has(line, probe, OPTION_NO_INLINED),
	};
	if (spec->omits_inlined && !spec->pattern.whole_name)
		give_up("--no-inlined: needs -x");

	const char *err = probe->operand_count > 2
				  ? arguments_parse(&spec->args, probe->operands + 2,
						    probe->operand_count - 2)
				  : NULL;

	spec->args_error = err ? xstrdup(err) : NULL;
	choose_ends(spec, line, probe, query);
}

static void parse_probes(struct query *query, const struct command_line *line)
{
	static const struct typed_probe no_probe;
	struct probe_spec *specs = NULL;

	if (query->finds_leaks)
		must(leaks_add_specs(&specs, &query->spec_count, query, line->options['S'].value));
	for (size_t i = 0; i < line->probe_count; i++)
		parse_probe(array_add(&specs, &query->spec_count, sizeof(*specs)), line,
			    &line->probes[i], query);
	query->specs = specs;
	if (!query->spec_count)
		query->exclusion = parse_pattern(line, &no_probe);
}

static void parse_processes(struct query *query, const struct given_option *option)
{
	const char **others = NULL;
	size_t count = 0;

	/* The numbers come first in the list, since only they must not have gone by now. */
	for (size_t i = 0; i < option->count; i++)
		if (!parse_pids(&query->chosen.pids, option->spelling, option->values[i]))
			*(const char **)array_add(&others, &count, sizeof(*others)) =
				option->values[i];
	for (size_t i = 0; i < count; i++) {
		const char *cause = chosen_add(&query->chosen, others[i]);

		if (cause)
			die("%s %s: %s", option->spelling, others[i], cause);
	}
	chosen_add_members(&query->chosen);
	free(others);
}

static void add_name(const char ***names, size_t *count, const char *name, const char *spelling)
{
	if (!*name)
		die("%s: a name is empty", spelling);
	for (size_t i = 0; *names && i < *count; i++)
		if (strcmp((*names)[i], name) == 0)
			die("%s: has %s twice", spelling, name);
	*(const char **)array_add(names, count, sizeof(name)) = name;
}

/* Each value of the option is a list with commas between. */
static const char **parse_names(const struct given_option *option, const char *otherwise,
				size_t *count)
{
	const char **names = NULL;

	for (size_t i = 0; i < option->count; i++)
		for (char *rest = xstrdup(option->values[i]); rest;)
			add_name(&names, count, strsep(&rest, ","), option->spelling);
	if (!names && otherwise)
		add_name(&names, count, otherwise, "");
	return names;
}

static void parse_summary(struct query *query, const struct command_line *line)
{
	const struct given_option *options = line->options;
	bool sums_leaks = query->finds_leaks && !query->histogram;

	for (const int *id = (const int[]){ 'P', OPTION_SUM, 0 }; *id; id++)
		if (line_has(line, *id) && query->histogram)
			die("%s: cannot be used with %s, which replaces the table",
			    options[*id].spelling, options['H'].spelling);
	if (line_has(line, 'P') && !query_times_calls(query))
		die("%s: needs -b, which times the calls", options['P'].spelling);
	query->keys = parse_names(&options['k'], sums_leaks ? "stack" : NULL, &query->key_count);
	query->sums =
		parse_names(&options[OPTION_SUM], sums_leaks ? LEAK_SIZE : NULL, &query->sum_count);
	query_add_columns(query, line_has(line, 'P'));
}

static enum output_format parse_format(const struct command_line *line)
{
	static const char *const names[] = {
		[FORMAT_FOLDED] = "folded", [FORMAT_SVG] = "svg", [FORMAT_TRACE] = "trace"
	};
	const char *name = line->options[OPTION_FORMAT].value;

	if (!name)
		return line_has(line, 'j') ? FORMAT_JSON : FORMAT_TEXT;
	for (enum output_format format = FORMAT_FOLDED; format < COUNT_OF(names); format++)
		if (!strcmp(name, names[format]))
			return format;
	die("--format %s: is none of folded, svg and trace; -j gives JSON", name);
}

static bool has_stack_key(const struct query *query)
{
	for (size_t i = 0; i < query->key_count; i++)
		if (!strcmp(query->keys[i], "stack"))
			return true;
	return false;
}

static void check_format(const struct query *query, const char *name)
{
	if (query->format == FORMAT_TRACE && query->mode != MODE_TRACE)
		give_up("--format trace: needs -t; folded and svg serve -c");
	if (!query_is_flame_graph(query))
		return;
	if (query->mode != MODE_COUNT)
		die("--format %s: needs -c; trace serves -t", name);
	if (!query->is_tree && !query->finds_leaks && !has_stack_key(query))
		die("--format %s: needs -k stack, --tree, -G or --leaks, which give the frames",
		    name);
	if (query->format == FORMAT_SVG && query->interval)
		give_up("--format svg: is one picture, so it cannot be used with -I");
	if (query->shows_waits && !query->filter && !query->sum_count)
		die("--format %s: has no place for the waits, unless -w or --sum names one", name);
}

static void check_times(const struct query *query, const struct command_line *line)
{
	for (const int *id = (const int[]){ OPTION_TREE, 'G', 'W', 0 }; *id; id++)
		if (line_has(line, *id) && !query_times_calls(query))
			die("%s: a marker has no return, so it needs a function or --until",
			    line->options[*id].spelling);
	if (query->callee_depth && query->has_spans)
		die("%s: follows the calls of a function, and a span has no code; --tree nests spans",
		    line->options['G'].spelling);
	if (query->has_one_row && !query_times_calls(query))
		give_up("--one-row: needs -b or --until, which pair the two rows");
	if (query->shows_wall_time && query->mode == MODE_COUNT && !query->interval)
		give_up("--wall: needs -t or -I, whose rows have SECONDS");
}

static bool has_side(const struct command_line *line, enum probe_side side)
{
	for (size_t i = 0; i < line->probe_count; i++)
		if (line->probes[i].side == side)
			return true;
	return false;
}

const struct query *parse_query(const struct command_line *line)
{
	static struct query query;
	const struct given_option *options = line->options;
	const char *output = options['o'].value, *err;
	bool finds_leaks = line_has(line, OPTION_LEAKS);

	options_check(line);
	query = (struct query){
		.mode = options_mode(line),
		.command = line->command,
		.is_dry = line_has(line, 'n'),
		.force = line_has(line, 'f'),
		.demangles = line_has(line, 'D'),
		.format = parse_format(line),
		.group = options['g'].value,
		.names_events = line_has(line, 's'),
		.enables = line_has(line, 'e'),
		.filter = options['w'].value,
		.output = output && strcmp(output, "-") != 0 ? output : NULL,
		.has_spans = finds_leaks || has_side(line, SIDE_UNTIL),
		.has_within = has_side(line, SIDE_WITHIN),
		.isolates = line_has(line, OPTION_ISOLATE),
		.shows_only_open = finds_leaks || line_has(line, OPTION_OPEN),
		.finds_leaks = finds_leaks,
		.has_one_row = line_has(line, OPTION_ONE_ROW) || finds_leaks ||
			       line_has(line, OPTION_OPEN),
		.shows_waits = line_has(line, 'W'),
		.is_tree = line_has(line, OPTION_TREE) || line_has(line, 'G'),
		.shows_wall_time = line_has(line, OPTION_WALL),
		.histogram = options['H'].value,
		.sort_column = options[OPTION_SORT].value,
	};
	query.duration = parse_seconds(&options['d']);
	query.interval = parse_seconds(&options['I']);
	query.max_count = parse_count(&options['m'], "hits");
	query.top = parse_count(&options[OPTION_TOP], "rows");
	query.callee_depth = parse_depth(&options['G']);
	if (query.callee_depth || query.mode == MODE_ADD)
		query.max_probes = parse_max_probes();
	query.budget = parse_budget(options[OPTION_BUDGET].value);
	if (query_is_run(&query))
		query.stack_bytes = parse_stack_bytes(&options[OPTION_STACK_BYTES]);
	if (query.group && (err = event_group_check(query.group)))
		die("%s %s: %s", options['g'].spelling, query.group, err);
	if (finds_leaks && has_side(line, SIDE_UNTIL))
		give_up("--until: cannot be used with --leaks, whose spans end at free()");
	check_command(line, &query);
	for (size_t i = 0; i < line->probe_count; i++)
		check_operands(line, &line->probes[i], &query);
	parse_processes(&query, &options['p']);
	parse_probes(&query, line);
	if (query.mode == MODE_COUNT)
		parse_summary(&query, line);
	check_times(&query, line);
	check_format(&query, options[OPTION_FORMAT].value);
	return &query;
}
