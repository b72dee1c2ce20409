/* Options, the choice of mode, and the exit status. */
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "cmd/command.h"
#include "plan/eventname.h"
#include "support/strview.h"

#define OPTION_LETTERS "abCcDd:EeFfg:H:hI:ijk:Llm:no:Pp:qRrS:stUVvw:x"
/* Scripts may have regexps such as -fm, from before these were options. */
#define LETTERS_IN_REGEXPS "adHIjkmoPU"

static const char usage[] =
	"usage: uprobe -t|-c [OPTION...] FILE REGEXP [FETCHARG...] [-- COMMAND...]\n"
	"       uprobe [OPTION...] FILE REGEXP [FETCHARG...]      (adds probes that stay)\n"
	"       uprobe [OPTION...] -l FILE [REGEXP] | -L | -C [FILE [REGEXP]]\n";

static const char help[] =
	"FILE      ./server, bash, libc; libssl,libcrypto; '*' for all; ARCHIVE!/MEMBER\n"
	"REGEXP    function names; or main.c:LINE, NAME+OFFSET, 0xADDRESS, @0xFILEOFFSET\n"
	"FETCHARG  size=arg1:u64 path=arg1:string buf=arg2:bytes:arg3 arg1:str retval:s32\n"
	"          arg1:stdstring +8(arg1):f64 caller stack %REG; DWARF: VAR.FIELD params\n"
	"Modes                                Runs of -t and -c\n"
	"  -t  trace: print each hit            -w  only hits that pass FILTER\n"
	"  -c  count calls                      -d  end after SECONDS\n"
	"  -l  list FILE's functions            -m  end after COUNT hits\n"
	"  -L  list installed probes            -o  write the results to FILE\n"
	"  -C  remove probes                    --budget PERCENT|off  bystanders' CPU\n"
	"Functions                            Summaries of -c\n"
	"  -x  whole name   -i  ignore case     -k  a row for each KEY,...: a FETCHARG's\n"
	"  -E  extended regexp   -F  fixed          name, comm, pid, tid, caller, stack\n"
	"  -D  demangled C++ and Rust names     -H  a histogram of us, or of a NAME\n"
	"  -a  inlined copies too, by DWARF     -P  with -b, percentiles and self time\n"
	"  --no-inlined  none, even with -x     -I  report every SECONDS\n"
	"  -U  USDT markers instead           Added probes\n"
	"  -S  take more names from SYMFILE     -R  always on exits     -e  enable them\n"
	"  -p  watch PID,...; find FILE there   -s  named as functions  -n  dry run\n"
	"Probes                                 -g  in GROUP; also for -L and -C\n"
	"  -r  returns in place of entries    Output\n"
	"  -b  both: times each call, as us     -j  JSON   -v  verbose   -q  no warnings\n"
	"  -f  force unsafe ones                -h  this help   -V  version\n"
	"Exit status: 0 done, 1 nothing matched or all skipped, 2 error. See uprobe(8).\n";

enum { ANY_NUMBER = UINT8_MAX };

struct mode {
	char letter;
	char other_options[24];
	uint8_t least_operands, most_operands;
	int (*run)(const struct options *options);
};

/* The last one needs no letter. All take -q and -v. */
static const struct mode modes[] = {
	{ 'C', "aDEFfginpSUx", 0, 2, command_clear },
	{ 'L', "Dgj", 0, 0, command_list_installed },
	{ 'l', "aDEFfijnpSUx", 1, 2, command_list_functions },
	{ 't', "abDdEeFfijmoprSsUwx", 2, ANY_NUMBER, command_run },
	{ 'c', "abDdEeFfHIijkmoPprSsUwx", 2, ANY_NUMBER, command_run },
	{ '\0', "abDEeFfginpRrSsUx", 2, ANY_NUMBER, command_add },
};

/* pidof parts its numbers by spaces, and pgrep by newlines. */
static void parse_pids(struct pid_list *pids, const char *text)
{
	static const char spaces[] = " \t\n";
	const char *start = text + strspn(text, spaces);

	for (bool has_more = true; has_more;) {
		char *end;
		unsigned long long pid = strtoull(start, &end, 10);

		if (!isdigit((unsigned char)*start) || pid < 1 || pid > INT_MAX)
			die("-p %s: is not a process ID, or a list such as 12,34", text);
		if (!pid_list_has(pids, (pid_t)pid))
			pid_list_add(pids, (pid_t)pid);
		start = end + strspn(end, spaces);
		has_more = *start;
		if (*start == ',')
			start += 1 + strspn(start + 1, spaces);
	}
}

/* In nanoseconds. */
static uint64_t parse_seconds(int letter, const char *text)
{
	char *end;
	double seconds = strtod(text, &end);

	if (text[strspn(text, "0123456789.")] || *end || seconds < 0.001 || seconds > 1e9)
		die("-%c %s: is not a number of seconds from 0.001 to 1000000000, such as 10 or 0.5",
		    letter, text);
	return (uint64_t)(int64_t)(seconds * 1e6 + 0.5) * 1000;
}

static uint64_t parse_count(const char *text)
{
	uint64_t count = strtoull(text, NULL, 10);

	if (text[strspn(text, "0123456789")] || !count || count == UINT64_MAX)
		die("-m %s: is not a count of hits, such as 100", text);
	return count;
}

static void take_budget(struct options *options, const char *text)
{
	char *end;
	double percent = strtod(text, &end);

	if (options->has_budget)
		give_up("--budget: can be given only once");
	if (strcmp(text, "off") == 0)
		percent = INFINITY;
	else if (text[strspn(text, "0123456789.")] || end == text || *end)
		die("--budget %s: is neither a percentage of one CPU, such as 50, nor off", text);
	options->has_budget = true;
	options->budget = percent / 100;
}

static void take_value(struct options *options, int letter, const char *text)
{
	const char **texts[] = { &options->group, &options->symbol_file, &options->filter,
				 &options->keys,  &options->histogram,   &options->output };
	static const char with_text[] = "gSwkHo";

	if (letter == 'p')
		parse_pids(&options->pids, text);
	else if (options->has[letter])
		die("-%c: can be given only once", letter);
	else if (letter == 'd')
		options->duration = parse_seconds(letter, text);
	else if (letter == 'I')
		options->interval = parse_seconds(letter, text);
	else if (letter == 'm')
		options->most_hits = parse_count(text);
	else if (letter != 'o' || strcmp(text, "-") != 0)
		*texts[strchr(with_text, letter) - with_text] = text;
}

/* "-r" or "--help", but not the fetch argument "-8(%bp)" or the regexp "-fz". */
static bool looks_like_option(const char *operand, bool is_regexp)
{
	if (operand[0] != '-' || !operand[1])
		return false;
	if (operand[1] == '-')
		return isalpha((unsigned char)operand[2]);
	for (const char *letter = operand + 1; *letter; letter++) {
		const char *known = *letter != ':' ? strchr(OPTION_LETTERS, *letter) : NULL;

		if (is_regexp && strchr(LETTERS_IN_REGEXPS, *letter))
			return false;
		if (!known || known[1] == ':')
			return known != NULL;
	}
	return true;
}

static void take_operands(struct options *options, char **operands, bool follow_double_dash)
{
	int count = 0;

	for (const char *operand; (operand = operands[count]); count++) {
		bool is_regexp = count == 1, is_double_dash = strcmp(operand, "--") == 0;

		if (count == 0 || (is_regexp && follow_double_dash))
			continue;
		if (is_double_dash && is_regexp)
			give_up("REGEXP is missing before --; see uprobe -h");
		if (is_double_dash) {
			options->command = &operands[count + 1];
			break;
		}
		if (looks_like_option(operand, is_regexp))
			die("%s: options go before FILE%s", operand,
			    is_regexp ? "; to match this text, put -- before FILE" : "");
	}
	options->operands = operands;
	options->operand_count = count;
	if (count > 1)
		options->pattern.text = operands[1];
}

static void take_matching(struct pattern *pattern, const bool *has)
{
	pattern->syntax = has['F'] ? SYNTAX_FIXED : has['E'] ? SYNTAX_EXTENDED : SYNTAX_BASIC;
	pattern->ignore_case = has['i'];
	pattern->whole_name = has['x'];
	pattern->demangle = has['D'];
	pattern->selects_usdt = has['U'];
	pattern->selects_inlined = has['a'];
}

static void parse_options(struct options *options, int argc, char **argv)
{
	enum { OPTION_BUDGET = UCHAR_MAX + 1, OPTION_NO_INLINED };
	static const struct option long_options[] = {
		{ "budget", required_argument, NULL, OPTION_BUDGET },
		{ "help", no_argument, NULL, 'h' },
		{ "no-inlined", no_argument, NULL, OPTION_NO_INLINED },
		{ "version", no_argument, NULL, 'V' },
		{ 0 },
	};

	for (int letter, word = optind;
	     (letter = getopt_long(argc, argv, "+:" OPTION_LETTERS, long_options, NULL)) != -1;
	     word = optind) {
		/* An abbreviation would break when a later option starts alike. */
		if ((letter == OPTION_BUDGET || (letter == ':' && optopt == OPTION_BUDGET)) &&
		    !has_prefix(argv[word], "--budget"))
			die("%s: unknown option; see uprobe -h", argv[word]);
		if ((letter == OPTION_NO_INLINED ||
		     (letter == '?' && optopt == OPTION_NO_INLINED)) &&
		    strcmp(argv[word], "--no-inlined") != 0)
			die("%s: unknown option; see uprobe -h", argv[word]);
		if (letter == ':' && optopt == OPTION_BUDGET)
			give_up("--budget: needs a value; see uprobe -h");
		if (letter == ':')
			die("-%c: needs a value; see uprobe -h", optopt);
		if (letter == '?' && optopt && !strchr("hV", optopt))
			die("-%c: unknown option; see uprobe -h", optopt);
		if (letter == '?')
			die("%s: unknown option; see uprobe -h", argv[optind - 1]);
		if (letter == OPTION_BUDGET) {
			take_budget(options, optarg);
			continue;
		}
		if (letter == OPTION_NO_INLINED) {
			options->has_no_inlined = true;
			continue;
		}
		if (strchr(OPTION_LETTERS, letter)[1] == ':')
			take_value(options, letter, optarg);
		options->has[letter] = true;
	}
	take_operands(options, argv + optind, strcmp(argv[optind - 1], "--") == 0);
	take_matching(&options->pattern, options->has);
}

static const char *check_options(const struct options *options, const struct mode *mode)
{
	const char *err;

	for (const char *letter = OPTION_LETTERS; *letter; letter++) {
		if (!options->has[(unsigned char)*letter] || *letter == mode->letter ||
		    strchr("qv", *letter) || strchr(mode->other_options, *letter))
			continue;
		if (*letter == 'R' && strchr("tc", mode->letter))
			return failure(
				"-R: cannot be used with -%c, whose -r and -b probe exits anyway",
				mode->letter);
		if (!mode->letter)
			return failure("-%c: needs %s", *letter,
				       strchr("HIkP", *letter) ? "-c"
				       : *letter == 'j'        ? "-t, -c, -l or -L"
							       : "-t or -c");
		return failure("-%c: cannot be used with -%c", *letter, mode->letter);
	}
	for (const char *pair = "EFRrUrURUbUa"; *pair; pair += 2)
		if (options->has[(unsigned char)pair[0]] && options->has[(unsigned char)pair[1]])
			return failure("-%c: cannot be used with -%c", pair[0], pair[1]);
	if (options->has_budget && !options->has['t'] && !options->has['c'])
		return "--budget: needs -t or -c";
	if (options->has_no_inlined && (options->has['a'] || options->has['U']))
		return failure("--no-inlined: cannot be used with -%c",
			       options->has['a'] ? 'a' : 'U');
	if (options->has_no_inlined &&
	    !(options->has['x'] && (options->has['t'] || options->has['c'])))
		return "--no-inlined: needs -x, and -t or -c";
	if (options->has['P'] && !options->has['b'])
		return "-P: needs -b, which times the calls";
	if (options->has['P'] && options->has['H'])
		return "-P: cannot be used with -H, which replaces the table";
	if (options->command && !options->has['t'] && !options->has['c'])
		return "--: a COMMAND needs -t or -c";
	if (options->command && !options->command[0])
		return "--: COMMAND is missing";
	if (options->command && options->pids.count)
		return "-p: cannot be used with a COMMAND";
	if (options->group && (err = event_group_check(options->group)))
		return failure("-g %s: %s", options->group, err);
	if (mode->most_operands != ANY_NUMBER && options->operand_count > mode->most_operands)
		return failure("%s: is one operand too many for -%c",
			       options->operands[mode->most_operands], mode->letter);
	return NULL;
}

static const struct mode *choose_mode(const struct options *options)
{
	const struct mode *mode = modes;

	while (mode->letter && !options->has[(unsigned char)mode->letter])
		mode++;
	must(check_options(options, mode));
	if (options->operand_count < mode->least_operands) {
		report_error("%s is missing", options->operand_count ? "REGEXP" : "FILE");
		fputs(usage, stderr);
		exit(EXIT_TROUBLE);
	}
	return mode;
}

/* Or uprobe_events could be opened as a closed stdout or stderr, and take our output as commands.
 */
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

static int run(const struct options *options)
{
	const bool *has = options->has;

	if (!has['h'] && !has['V'])
		return choose_mode(options)->run(options);
	fprintf(stdout, has['h'] ? "%s%s" : "uprobe " UPROBE_VERSION "\n", usage, help);
	return EXIT_DONE;
}

int main(int argc, char **argv)
{
	static char output_buffer[1 << 16], message_buffer[1 << 12];
	static struct options options;

	reserve_standard_descriptors();
	sigaction(SIGBUS, &(struct sigaction){ .sa_handler = on_lost_page }, NULL);
	setvbuf(stdout, output_buffer, isatty(STDOUT_FILENO) ? _IOLBF : _IOFBF,
		sizeof(output_buffer));
	setvbuf(stderr, message_buffer, _IOLBF, sizeof(message_buffer));
	parse_options(&options, argc, argv);
	if (options.has['q'])
		report_level = REPORT_QUIET;
	else if (options.has['v'] || options.has['n'])
		report_level = REPORT_VERBOSE;

	int status = run(&options);

	if (fflush(stdout))
		die("stdout: cannot write: %s", strerror(errno));
	if (ferror_unlocked(stdout))
		give_up("stdout: cannot write all of the output");
	return status;
}
