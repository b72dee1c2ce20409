#include "watch/signals.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/memory.h"
#include "support/report.h"

enum handling { CATCH, CATCH_UNLESS_IGNORED, DEFAULT };

/* A script's background job starts with INT and QUIT ignored, yet `kill -INT` should end it. */
static const struct {
	unsigned char number, handling;
} signals[] = {
	{ SIGINT, CATCH },
	{ SIGQUIT, CATCH },
	{ SIGTERM, CATCH },
	{ SIGHUP, CATCH_UNLESS_IGNORED },
	{ SIGPIPE, CATCH_UNLESS_IGNORED },
	{ SIGALRM, CATCH_UNLESS_IGNORED },
	{ SIGUSR1, CATCH_UNLESS_IGNORED },
	{ SIGUSR2, CATCH_UNLESS_IGNORED },
	{ SIGXCPU, CATCH_UNLESS_IGNORED },
	{ SIGXFSZ, CATCH_UNLESS_IGNORED },
	{ SIGCHLD, DEFAULT }, /* while it is ignored, a child leaves no exit status */
};

static struct sigaction original_actions[COUNT_OF(signals)];
static sigset_t original_mask;
static volatile sig_atomic_t received, is_repeated, child;

static void note(int number, siginfo_t *details, void *context)
{
	bool is_from_keyboard =
		details->si_code == SI_KERNEL && (number == SIGINT || number == SIGQUIT);
	int saved_errno = errno;

	(void)context;
	if (!received)
		received = number;
	else if (is_from_keyboard)
		is_repeated = true;
	if (child > 0 && !is_from_keyboard)
		kill(child, number);
	errno = saved_errno;
}

void signals_catch(void)
{
	const struct sigaction catching = { .sa_sigaction = note, .sa_flags = SA_SIGINFO };
	sigset_t caught;

	sigemptyset(&caught);
	for (size_t i = 0; i < COUNT_OF(signals); i++) {
		int number = signals[i].number;

		sigaction(number, NULL, &original_actions[i]);
		if (signals[i].handling == DEFAULT) {
			signal(number, SIG_DFL);
		} else if (signals[i].handling == CATCH ||
			   original_actions[i].sa_handler != SIG_IGN) {
			sigaction(number, &catching, NULL);
			sigaddset(&caught, number);
		}
	}
	sigprocmask(SIG_UNBLOCK, &caught, &original_mask);
}

int signals_received(void)
{
	return received;
}

bool signals_insist(void)
{
	return is_repeated;
}

pid_t signals_fork(void)
{
	sigset_t all, mask;
	pid_t result;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &mask);
	child = result = fork();
	if (result > 0 && received) /* just before there was anyone to pass it to */
		kill(result, received);
	for (size_t i = 0; !result && i < COUNT_OF(signals); i++)
		sigaction(signals[i].number, &original_actions[i], NULL);
	sigprocmask(SIG_SETMASK, result ? &mask : &original_mask, NULL);
	return result;
}

int signals_reap(void)
{
	pid_t pid = child;
	siginfo_t end;

	/* Its PID stays its own until the handler can no longer use it. */
	while (waitid(P_PID, (id_t)pid, &end, WEXITED | WNOWAIT))
		if (errno != EINTR)
			return EXIT_TROUBLE;
	child = 0;
	waitpid(pid, NULL, 0);
	return end.si_code == CLD_EXITED ? end.si_status : -end.si_status;
}
