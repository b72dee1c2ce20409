#include "run/signals.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/report.h"

#define BIT(number) (UINT32_C(1) << (number))

/* These cannot be caught, or do not end a process. */
#define HARMLESS                                                                                   \
	(BIT(SIGKILL) | BIT(SIGSTOP) | BIT(SIGTSTP) | BIT(SIGTTIN) | BIT(SIGTTOU) | BIT(SIGCONT) | \
	 BIT(SIGURG) | BIT(SIGWINCH) | BIT(SIGCHLD))

/* A script's background job starts with INT and QUIT ignored, yet `kill -INT` should end it. */
#define CAUGHT_IF_IGNORED (BIT(SIGINT) | BIT(SIGQUIT) | BIT(SIGTERM))

/* If the kernel raises one of these, there is no going on. */
#define FAULTS (BIT(SIGILL) | BIT(SIGTRAP) | BIT(SIGBUS) | BIT(SIGFPE) | BIT(SIGSEGV) | BIT(SIGSYS))

#define OWN_LIMITS (BIT(SIGPIPE) | BIT(SIGXFSZ) | BIT(SIGXCPU))

static struct sigaction original_actions[NSIG];
static sigset_t original_mask;
static volatile sig_atomic_t received, is_repeated, child;
static volatile sig_atomic_t missed_by_child; /* a signal that came before the fork */

static bool is_among(int number, uint32_t set)
{
	return number < 32 && set & BIT(number);
}

static void note(int number, siginfo_t *details, void *context)
{
	bool is_from_keyboard =
		details->si_code == SI_KERNEL && (number == SIGINT || number == SIGQUIT);
	/* A failed write or a passed limit of ours must not end the command. */
	bool is_our_own = (details->si_code <= 0 && details->si_pid == getpid()) ||
			  (details->si_code == SI_KERNEL && is_among(number, OWN_LIMITS));
	int saved_errno = errno;

	(void)context;
	if (is_among(number, FAULTS) && details->si_code > 0) {
		sigaction(number, &original_actions[number], NULL);
		raise(number);
		return;
	}
	if (!received)
		received = number;
	else if (is_from_keyboard)
		is_repeated = true;
	if (!child && !is_our_own)
		missed_by_child = number;
	else if (child > 0 && !is_from_keyboard && !is_our_own)
		kill(child, number);
	errno = saved_errno;
}

void signals_catch(void)
{
	const struct sigaction catching = { .sa_sigaction = note, .sa_flags = SA_SIGINFO };
	sigset_t caught;

	sigemptyset(&caught);
	for (int number = 1; number < NSIG; number++)
		if (!sigaction(number, NULL, &original_actions[number]) &&
		    !is_among(number, HARMLESS) &&
		    (is_among(number, CAUGHT_IF_IGNORED) ||
		     original_actions[number].sa_handler != SIG_IGN) &&
		    !sigaction(number, &catching, NULL))
			sigaddset(&caught, number);
	/* While it is ignored, a child leaves no exit status. */
	signal(SIGCHLD, SIG_DFL);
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
	if (result > 0 && missed_by_child)
		kill(result, missed_by_child);
	for (int number = 1; !result && number < NSIG; number++)
		sigaction(number, &original_actions[number], NULL);
	sigprocmask(SIG_SETMASK, result ? &mask : &original_mask, NULL);
	return result;
}

int signals_reap(void)
{
	pid_t pid = child;
	siginfo_t end;

	/* The child is not reaped yet, so that the handler cannot signal a reused PID. */
	while (waitid(P_PID, (id_t)pid, &end, WEXITED | WNOWAIT))
		if (errno != EINTR)
			return EXIT_TROUBLE;
	child = 0;
	waitid(P_PID, (id_t)pid, &end, WEXITED);
	return end.si_code == CLD_EXITED ? end.si_status : -end.si_status;
}
