/* From the command line to a query, and on to the mode that answers it. */
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <limits.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "cmd/command.h"
#include "plan/arguments.h"
#include "plan/eventname.h"

static const char usage[] =
	"usage: uprobe -t|-c [OPTION...] FILE REGEXP [FETCHARG...] [-- COMMAND...]\n"
	"       uprobe [OPTION...] FILE REGEXP [FETCHARG...]      (adds probes that stay)\n"
	"       uprobe [OPTION...] -l FILE [REGEXP] | -L | -C [FILE [REGEXP]]\n";

static const char help[] =
	"FILE      ./server, bash, libc; libssl,libcrypto; '*' for all; ARCHIVE!/MEMBER\n"
	"REGEXP    function names; or main.c:LINE, NAME+OFFSET, 0xADDRESS, @0xFILEOFFSET\n"
	"FETCHARG  size=arg1:u64 path=arg1:string buf=arg2:bytes:arg3 arg1:str retval:s32\n"
	"          arg1:stdstring +8(arg1):f64 caller stack %REG; DWARF: VAR.FIELD params\n"
	"Modes     -t --trace  print each hit         -l --list       FILE's functions\n"
	"          -c --count  sum up the calls       -L --installed  probes that stay\n"
	"          -n --dry-run  only show the lines  -C --clear      remove those\n"
	"Matching  -x --exact  -i --ignore-case  -E --extended-regexp  -F --fixed-strings\n"
	"          -D --demangle  C++ and Rust names  -U --usdt  USDT markers instead\n"
	"          -a --inlined   inlined calls too   --no-inlined  none, even with -x\n"
	"          -S --symbols SYMFILE  more names   -p --pid PID,...  those processes\n"
	"Probes    -r --return  in place of the entry -b --both  times each call, as us\n"
	"          -f --force   unsafe probes too\n"
	"Runs      -w --where FILTER  only such hits  -d --duration SECONDS\n"
	"          -m --max-count HITS                -o --output FILE\n"
	"          --budget PERCENT|off  the CPU time that other processes may lose\n"
	"          --stack-bytes N  copy just so much of each stack\n"
	"Counts    -k --by KEY,...  rows by a FETCHARG, comm, pid, tid, caller or stack\n"
	"          -H --histogram us|NAME             -I --interval SECONDS\n"
	"          -P --percentiles  with -b; adds self time too\n"
	"Adding    -R --exits  never a uretprobe      -s --name-events  after functions\n"
	"          -g --group GROUP  also for -L, -C  -e --enable\n"
	"Output    -j --json   -v --verbose   -q --quiet   -h --help   -V --version\n"
	"Exit status: 0 done, 1 nothing matched or all skipped, 2 error. See uprobe(8).\n";

enum { ANY_NUMBER = INT_MAX };

static const struct mode {
	char letter;
	int least_operands, most_operands;
	int (*run)(const struct query *query);
} modes[] = {
	[MODE_ADD] = { '\0', 2, ANY_NUMBER, command_add },
	[MODE_TRACE] = { 't', 2, ANY_NUMBER, command_run },
	[MODE_COUNT] = { 'c', 2, ANY_NUMBER, command_run },
	[MODE_LIST] = { 'l', 1, 2, command_list_functions },
	[MODE_INSTALLED] = { 'L', 0, 0, command_list_installed },
	[MODE_CLEAR] = { 'C', 0, 2, command_clear },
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

/* An option's ID is its letter, or one of these if it has none. */
enum { BUDGET = UCHAR_MAX + 1, NO_INLINED, STACK_BYTES, OPTION_IDS };

static const struct option_spec {
	int id;
	const char *name;
	bool has_value;
	unsigned modes;
} option_specs[] = {
	{ 't', "trace", false, TRACE },
	{ 'c', "count", false, COUNT },
	{ 'l', "list", false, LIST },
	{ 'L', "installed", false, INSTALLED },
	{ 'C', "clear", false, CLEAR },
	{ 'n', "dry-run", false, MATCHING },
	{ 'x', "exact", false, MATCHING },
	{ 'i', "ignore-case", false, MATCHING },
	{ 'E', "extended-regexp", false, MATCHING },
	{ 'F', "fixed-strings", false, MATCHING },
	{ 'D', "demangle", false, ANY_MODE },
	{ 'U', "usdt", false, MATCHING },
	{ 'a', "inlined", false, MATCHING },
	{ NO_INLINED, "no-inlined", false, RUN },
	{ 'S', "symbols", true, MATCHING },
	{ 'p', "pid", true, MATCHING },
	{ 'r', "return", false, ADD | RUN },
	{ 'b', "both", false, ADD | RUN },
	{ 'f', "force", false, MATCHING },
	{ 'w', "where", true, RUN },
	{ 'd', "duration", true, RUN },
	{ 'm', "max-count", true, RUN },
	{ 'o', "output", true, RUN },
	{ BUDGET, "budget", true, RUN },
	{ STACK_BYTES, "stack-bytes", true, RUN },
	{ 'k', "by", true, COUNT },
	{ 'H', "histogram", true, COUNT },
	{ 'I', "interval", true, COUNT },
	{ 'P', "percentiles", false, COUNT },
	{ 'R', "exits", false, ADD },
	{ 's', "name-events", false, ADD },
	{ 'g', "group", true, ADD | INSTALLED | CLEAR },
	{ 'e', "enable", false, ADD },
	{ 'j', "json", false, RUN | LIST | INSTALLED },
	{ 'v', "verbose", false, ANY_MODE },
	{ 'q', "quiet", false, ANY_MODE },
	{ 'h', "help", false, ANY_MODE },
	{ 'V', "version", false, ANY_MODE },
};

static const struct {
	int option, other;
} conflicts[] = {
	{ 'E', 'F' }, { 'R', 'r' }, { 'U', 'r' },        { 'U', 'R' },
	{ 'U', 'b' }, { 'U', 'a' }, { NO_INLINED, 'a' }, { NO_INLINED, 'U' },
};

struct command_line {
	struct given_option {
		char spelling[sizeof("--extended-regexp")]; /* as typed; empty if it was not */
		const char *value;
	} options[OPTION_IDS];
	struct pid_list pids; /* of every -p */
	char **operands;      /* FILE, REGEXP, then fetch arguments */
	int operand_count;
	char **command;
};

static bool has(const struct command_line *line, int id)
{
	return *line->options[id].spelling;
}

static const struct option_spec *find_option(int id)
{
	for (size_t i = 0; i < COUNT_OF(option_specs); i++)
		if (option_specs[i].id == id)
			return &option_specs[i];
	return NULL;
}

/* pidof parts its numbers by spaces, and pgrep by newlines. */
static void parse_pids(struct pid_list *pids, const struct given_option *option)
{
	static const char spaces[] = " \t\n";
	const char *start = option->value + strspn(option->value, spaces);

	for (bool has_more = true; has_more;) {
		char *end;
		unsigned long long pid = strtoull(start, &end, 10);

		if (!isdigit((unsigned char)*start) || pid < 1 || pid > INT_MAX)
			die("%s %s: is not a process ID, or a list such as 12,34", option->spelling,
			    option->value);
		if (!pid_list_has(pids, (pid_t)pid))
			pid_list_add(pids, (pid_t)pid);
		start = end + strspn(end, spaces);
		has_more = *start;
		if (*start == ',')
			start += 1 + strspn(start + 1, spaces);
	}
}

/* Digits with at most one point, which is stricter than strtod(). Negative for any other text. */
static double parse_decimal(const char *text)
{
	char *end;
	double number = strtod(text, &end);

	return text[strspn(text, "0123456789.")] || end == text || *end ? -1 : number;
}

/* In nanoseconds; 0 if the option was not given. */
static uint64_t parse_seconds(const struct given_option *option)
{
	if (!option->value)
		return 0;

	double seconds = parse_decimal(option->value);

	if (seconds < 0.001 || seconds > 1e9)
		die("%s %s: is not a number of seconds from 0.001 to 1000000000, such as 10 or 0.5",
		    option->spelling, option->value);
	return (uint64_t)(seconds * 1e6 + 0.5) * 1000;
}

static uint64_t parse_count(const struct given_option *option)
{
	if (!option->value)
		return 0;

	uint64_t count = strtoull(option->value, NULL, 10);

	if (option->value[strspn(option->value, "0123456789")] || !count || count == UINT64_MAX)
		die("%s %s: is not a count of hits, such as 100", option->spelling, option->value);
	return count;
}

static double parse_budget(const char *text)
{
	if (!text)
		return -1;
	if (strcmp(text, "off") == 0)
		return INFINITY;

	double percent = parse_decimal(text);

	if (percent < 0)
		die("--budget %s: is neither a percentage of one CPU, such as 50, nor off", text);
	return percent / 100;
}

static unsigned parse_stack_bytes(const struct given_option *option)
{
	const char *text = option->value ? option->value : getenv("UPROBE_STACK_BYTES");

	if (!option->value && (!text || !*text))
		return 0;

	char *end;
	unsigned long long size = strtoull(text, &end, 10);

	if (*end || size < FETCH_MAX_COPY || size > STACK_MAX_SIZE)
		die("%s%s: is not a number from 512 to 32768",
		    option->value ? "--stack-bytes " : "UPROBE_STACK_BYTES=", text);
	return (unsigned)size / 8 * 8;
}

static void parse_keys(struct query *query, const struct given_option *option)
{
	const char **keys = NULL;

	for (char *rest = option->value ? xstrdup(option->value) : NULL; rest;) {
		const char *name = strsep(&rest, ",");

		if (!*name)
			die("%s: a name is empty", option->spelling);
		for (size_t i = 0; keys && i < query->key_count; i++)
			if (strcmp(keys[i], name) == 0)
				die("%s: has %s twice", option->spelling, name);
		*(const char **)array_add(&keys, &query->key_count, sizeof(*keys)) = name;
	}
	query->keys = keys;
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

		if (!option || option->has_value)
			return option != NULL;
	}
	return true;
}

static void take_operands(struct command_line *line, char **operands, bool follow_double_dash)
{
	int count = 0;

	for (const char *operand; (operand = operands[count]); count++) {
		bool is_regexp = count == 1, is_double_dash = strcmp(operand, "--") == 0;

		if (count == 0 || (is_regexp && follow_double_dash))
			continue;
		if (is_double_dash && is_regexp)
			give_up("REGEXP is missing before --; see uprobe -h");
		if (is_double_dash) {
			line->command = &operands[count + 1];
			break;
		}
		if (looks_like_option(operand))
			die("%s: options go before FILE%s", operand,
			    is_regexp ? "; to match this text, put -- before FILE" : "");
	}
	line->operands = operands;
	line->operand_count = count;
}

/* `result` is what getopt_long() returned for the argument `word`. */
static void take_option(struct command_line *line, int result, const char *word)
{
	const struct option_spec *spec = find_option(result == ':' ? optopt : result);
	bool is_long = has_prefix(word, "--");

	/* An abbreviation would break as soon as a later option starts alike. */
	if (is_long && (!spec || !strview_is((struct strview){ word + 2, strcspn(word + 2, "=") },
					     spec->name)))
		die("%s: unknown option; see uprobe -h", word);
	if (!spec)
		die("-%c: unknown option; see uprobe -h", optopt);

	struct given_option *option = &line->options[spec->id];

	if (is_long)
		snprintf(option->spelling, sizeof(option->spelling), "--%s", spec->name);
	else
		snprintf(option->spelling, sizeof(option->spelling), "-%c", spec->id);
	if (result == ':')
		die("%s: needs a value; see uprobe -h", option->spelling);
	if (option->value && spec->id != 'p')
		die("%s: can be given only once", option->spelling);
	option->value = spec->has_value ? optarg : NULL;
	if (spec->id == 'p' && option->value)
		parse_pids(&line->pids, option);
}

static void read_command_line(struct command_line *line, int argc, char **argv)
{
	struct option long_options[COUNT_OF(option_specs) + 1] = { { 0 } };
	char letters[2 * COUNT_OF(option_specs) + sizeof("+:")] = "+:", *end = letters + 2;

	for (size_t i = 0; i < COUNT_OF(option_specs); i++) {
		const struct option_spec *spec = &option_specs[i];

		long_options[i] =
			(struct option){ spec->name,
					 spec->has_value ? required_argument : no_argument, NULL,
					 spec->id };
		if (spec->id <= UCHAR_MAX)
			end += sprintf(end, spec->has_value ? "%c:" : "%c", spec->id);
	}
	for (int result, word = optind;
	     (result = getopt_long(argc, argv, letters, long_options, NULL)) != -1; word = optind)
		take_option(line, result, argv[word]);
	take_operands(line, argv + optind, strcmp(argv[optind - 1], "--") == 0);
}

static enum query_mode choose_mode(const struct command_line *line)
{
	for (enum query_mode mode = MODE_TRACE; mode < COUNT_OF(modes); mode++)
		if (has(line, modes[mode].letter))
			return mode;
	return MODE_ADD;
}

/* Such as "-t, -c or -l", for the caller to free. */
static char *spell_modes(unsigned set)
{
	char *text = NULL;

	for (unsigned mode = 0; set >> mode; mode++)
		if (set >> mode & 1)
			text_extend(&text, set >> mode == 1 ? " or " : ", ",
				    (char[]){ '-', modes[mode].letter, '\0' });
	return text;
}

static void check_modes_of_options(const struct command_line *line, enum query_mode mode)
{
	for (size_t i = 0; i < COUNT_OF(option_specs); i++) {
		const struct option_spec *spec = &option_specs[i];
		const char *spelling = line->options[spec->id].spelling;

		if (!*spelling || spec->modes & 1U << mode)
			continue;
		if (mode == MODE_ADD)
			die("%s: needs %s", spelling, spell_modes(spec->modes));
		die("%s: cannot be used with %s%s", spelling,
		    line->options[(unsigned char)modes[mode].letter].spelling,
		    spec->id == 'R' && RUN & 1U << mode ? ", whose -r and -b probe exits anyway"
							: "");
	}
}

static void check_combinations(const struct command_line *line)
{
	const struct given_option *options = line->options;
	const char *err;

	for (size_t i = 0; i < COUNT_OF(conflicts); i++)
		if (has(line, conflicts[i].option) && has(line, conflicts[i].other))
			die("%s: cannot be used with %s", options[conflicts[i].option].spelling,
			    options[conflicts[i].other].spelling);
	if (has(line, NO_INLINED) && !has(line, 'x'))
		give_up("--no-inlined: needs -x");
	if (has(line, 'P') && !has(line, 'b'))
		die("%s: needs -b, which times the calls", options['P'].spelling);
	if (has(line, 'P') && has(line, 'H'))
		die("%s: cannot be used with %s, which replaces the table", options['P'].spelling,
		    options['H'].spelling);
	if (has(line, 'g') && (err = event_group_check(options['g'].value)))
		die("%s %s: %s", options['g'].spelling, options['g'].value, err);
}

static void check_operands(const struct command_line *line, const struct query *query)
{
	const struct mode *mode = &modes[query->mode];

	if (line->command && !query_is_run(query))
		give_up("--: a COMMAND needs -t or -c");
	if (line->command && !line->command[0])
		give_up("--: COMMAND is missing");
	if (line->command && has(line, 'p'))
		die("%s: cannot be used with a COMMAND", line->options['p'].spelling);
	if (query->mode == MODE_CLEAR && !line->operand_count && has(line, 'p'))
		die("%s: with -C it needs a FILE to find in that process",
		    line->options['p'].spelling);
	if (line->operand_count > mode->most_operands)
		die("%s: is one operand too many for %s", line->operands[mode->most_operands],
		    line->options[(unsigned char)mode->letter].spelling);
	if (line->operand_count < mode->least_operands) {
		report_error("%s is missing", line->operand_count ? "REGEXP" : "FILE");
		fputs(usage, stderr);
		exit(EXIT_TROUBLE);
	}
}

static void parse_probe(struct probe_spec *spec, const struct command_line *line)
{
	bool is_return = has(line, 'r') || has(line, 'R');

	*spec = (struct probe_spec){
		.file = line->operands[0],
		.symbol_file = line->options['S'].value,
		.pattern = { .text = line->operand_count > 1 ? line->operands[1] : NULL,
			     .syntax = has(line, 'F')   ? SYNTAX_FIXED
				       : has(line, 'E') ? SYNTAX_EXTENDED
							: SYNTAX_BASIC,
			     .ignore_case = has(line, 'i'),
			     .whole_name = has(line, 'x'),
			     .demangle = has(line, 'D'),
			     .selects_usdt = has(line, 'U'),
			     .selects_inlined = has(line, 'a') },
		.entry = has(line, 'b') || !is_return,
		.exit = has(line, 'b') || is_return,
		.forces_exits = has(line, 'R'),
		.omits_inlined = has(line, NO_INLINED),
	};
	if (line->operand_count <= 2)
		return;

	const char *err =
		arguments_parse(&spec->args, line->operands + 2, (size_t)line->operand_count - 2);

	spec->args_error = err ? xstrdup(err) : NULL;
}

/* The query lasts until the program ends. Exits on a wrong command line. */
static const struct query *parse_query(const struct command_line *line)
{
	static struct probe_spec spec;
	static struct query query;
	const struct given_option *options = line->options;
	const char *output = options['o'].value;

	query = (struct query){
		.mode = choose_mode(line),
		.specs = &spec,
		.spec_count = line->operand_count > 0,
		.pids = line->pids,
		.command = line->command,
		.is_dry = has(line, 'n'),
		.force = has(line, 'f'),
		.demangles = has(line, 'D'),
		.format = has(line, 'j') ? FORMAT_JSON : FORMAT_TEXT,
		.group = options['g'].value,
		.names_events = has(line, 's'),
		.enables = has(line, 'e'),
		.filter = options['w'].value,
		.output = output && strcmp(output, "-") != 0 ? output : NULL,
		.histogram = options['H'].value,
	};
	check_modes_of_options(line, query.mode);
	query.duration = parse_seconds(&options['d']);
	query.interval = parse_seconds(&options['I']);
	query.max_count = parse_count(&options['m']);
	query.budget = parse_budget(options[BUDGET].value);
	if (query_is_run(&query))
		query.stack_bytes = parse_stack_bytes(&line->options[STACK_BYTES]);
	parse_keys(&query, &options['k']);
	check_combinations(line);
	check_operands(line, &query);
	if (query.spec_count)
		parse_probe(&spec, line);
	if (query.mode == MODE_COUNT && has(line, 'b') && !query.histogram)
		query_add_time_columns(&query, has(line, 'P'));
	return &query;
}

/* If stdout or stderr were closed, uprobe_events could take its number, and our output with it. */
static void reserve_standard_descriptors(void)
{
	for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
		if (fcntl(descriptor, F_GETFD) < 0 && open("/", O_PATH | O_CLOEXEC) < 0)
			exit(EXIT_TROUBLE);
}

/* Raised by our own read of a mapping, never inside malloc(), so give_up() is safe here. */
static void on_lost_page(int signal_number)
{
	(void)signal_number;
	report_release();
	give_up("a file shrank or became unreadable while it was being read; try again");
}

static int answer(const struct command_line *line)
{
	if (has(line, 'h')) {
		printf("%s%s", usage, help);
		return EXIT_DONE;
	}
	if (has(line, 'V')) {
		puts("uprobe " UPROBE_VERSION);
		return EXIT_DONE;
	}
	if (has(line, 'q'))
		report_level = REPORT_QUIET;
	else if (has(line, 'v') || has(line, 'n'))
		report_level = REPORT_VERBOSE;

	const struct query *query = parse_query(line);

	return modes[query->mode].run(query);
}

int main(int argc, char **argv)
{
	static char output_buffer[1 << 16], message_buffer[1 << 12];
	static struct command_line line;

	reserve_standard_descriptors();
	sigaction(SIGBUS, &(struct sigaction){ .sa_handler = on_lost_page }, NULL);
	setvbuf(stdout, output_buffer, isatty(STDOUT_FILENO) ? _IOLBF : _IOFBF,
		sizeof(output_buffer));
	setvbuf(stderr, message_buffer, _IOLBF, sizeof(message_buffer));
	read_command_line(&line, argc, argv);

	int status = answer(&line);

	if (fflush(stdout))
		die("stdout: cannot write: %s", strerror(errno));
	if (ferror(stdout))
		give_up("stdout: cannot write all of the output");
	return status;
}
