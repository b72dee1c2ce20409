#include "cmd/batch.h"

#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "support/report.h"

enum { PROGRESS_STEP = 20, PROGRESS_WIDTH = 48 };

static volatile sig_atomic_t stop_signal;
static bool has_shown_progress;

static void note_signal(int number)
{
	stop_signal = number;
}

void batch_begin(const struct tracefs *tracefs)
{
	static const int signals[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT };
	struct sigaction deferred = { .sa_handler = note_signal,
				      .sa_flags = (int)(SA_RESTART | SA_RESETHAND) };

	tracefs_lock(tracefs);
	for (size_t i = 0; i < COUNT_OF(signals); i++)
		if (signal(signals[i], SIG_IGN) != SIG_IGN)
			sigaction(signals[i], &deferred, NULL);
	/* A reader that leaves early is a failed write, which main() reports. */
	signal(SIGPIPE, SIG_IGN);
}

/* A terminal is not ready after Ctrl-S, or once its other end has stopped reading. */
static bool is_ready_terminal(int descriptor)
{
	return isatty(descriptor) && poll(&(struct pollfd){ descriptor, POLLOUT, 0 }, 1, 0) > 0;
}

bool batch_continues(const char *verb, size_t done, size_t total)
{
	if (verb && done % PROGRESS_STEP == 0 && report_level > REPORT_QUIET &&
	    is_ready_terminal(STDERR_FILENO)) {
		fprintf(stderr, "uprobe: %s %zu of %zu\r", verb, done, total);
		fflush(stderr);
		has_shown_progress = true;
	}
	return !stop_signal;
}

void batch_end(const struct tracefs *tracefs)
{
	/* The blanks wait in stderr's buffer until the unlock, and precede the held messages. */
	if (has_shown_progress)
		fprintf(stderr, "%*s\r", PROGRESS_WIDTH, "");
	tracefs_unlock(tracefs);
	fflush(stderr);
}

void batch_obey_signal(void)
{
	if (!stop_signal)
		return;
	fflush(stdout);
	raise(stop_signal);
}
