/* From the command line to a query, and on to the mode that answers it. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/help.h"
#include "cli/parse.h"
#include "cmd/command.h"

static int (*const modes[])(const struct query *query) = {
	[MODE_ADD] = command_add,
	[MODE_TRACE] = command_run,
	[MODE_COUNT] = command_run,
	[MODE_LIST] = command_list_functions,
	[MODE_INSTALLED] = command_list_installed,
	[MODE_CLEAR] = command_clear,
};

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
	if (line_has(line, 'h')) {
		help_print();
		return EXIT_DONE;
	}
	if (line_has(line, 'V')) {
		puts("uprobe " UPROBE_VERSION);
		return EXIT_DONE;
	}
	if (line_has(line, 'q'))
		report_level = REPORT_QUIET;
	else if (line_has(line, 'v') || line_has(line, 'n'))
		report_level = REPORT_VERBOSE;

	const struct query *query = parse_query(line);

	return modes[query->mode](query);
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
	options_read(&line, argc, argv);

	int status = answer(&line);

	if (fflush(stdout))
		die("stdout: cannot write: %s", strerror(errno));
	if (ferror(stdout))
		give_up("stdout: cannot write all of the output");
	return status;
}
