#include "run/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "run/signals.h"
#include "support/report.h"

enum { PAUSE_MS = 100, PATIENCE_AFTER_SIGNAL_MS = 2000 };

static void drain(void *output)
{
	output_flush(output);
}

const char *output_open(struct output *output, const struct query *query, const struct plan *plan,
			void (*while_waiting)(void *context), void *context)
{
	const char *path = query->output;

	*output = (struct output){ .table = { .drain = drain, .context = output },
				   .while_waiting = while_waiting,
				   .context = context,
				   .name = path ? path : "stdout",
				   .descriptor = STDOUT_FILENO };
	for (size_t i = 0; path && i < plan->probed_count; i++)
		if (file_is_at(&plan->probed[i].target->file, path))
			return failure("-o %s: is a file that this run probes", path);
	if (path)
		output->descriptor =
			open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOCTTY | O_CLOEXEC, 0666);
	if (output->descriptor < 0)
		return failure("-o %s: cannot open: %s", path, strerror(errno));
	output->is_terminal = isatty(output->descriptor);

	struct winsize size;

	if (output->is_terminal && !ioctl(output->descriptor, TIOCGWINSZ, &size))
		output->table.width = size.ws_col;
	output->table.format = query->format == FORMAT_JSON ? &table_json
			       : output->is_terminal        ? &table_aligned
							    : &table_tabbed;
	return NULL;
}

/* As many whole lines as a pipe takes at once, without blocking, when it polls as writable. */
static size_t portion(const char *text, size_t length)
{
	const char *last_newline;

	if (length <= PIPE_BUF)
		return length;
	last_newline = memrchr(text, '\n', PIPE_BUF);
	return last_newline ? (size_t)(last_newline - text) + 1 : PIPE_BUF;
}

void output_flush(struct output *output)
{
	struct pollfd reader = { output->descriptor, POLLOUT, 0 };
	struct outbuf *rows = &output->table.out;
	int waited = 0;

	for (size_t done = 0; done < rows->length && !output->error;) {
		const char *rest = rows->bytes + done;
		ssize_t count = 0;

		if (poll(&reader, 1, PAUSE_MS) > 0)
			count = write(reader.fd, rest, portion(rest, rows->length - done));
		if (count > 0) {
			done += (size_t)count;
			waited = 0;
		} else if (count < 0 && errno != EINTR && errno != EAGAIN) {
			output->error = errno;
		} else if (signals_received() && (waited += PAUSE_MS) > PATIENCE_AFTER_SIGNAL_MS) {
			output->error = ECANCELED;
		} else {
			output->while_waiting(output->context);
		}
	}
	rows->length = 0;
}

void output_take_hangup(struct output *output, short events)
{
	if (output->error)
		return;
	output->error = events & POLLNVAL ? EBADF : output->is_terminal ? EIO : EPIPE;
	if (output->error == EPIPE)
		raise(SIGPIPE);
}

const char *output_close(struct output *output)
{
	free(output->table.out.bytes);
	/* A network's file system may not tell of a full disk before this. */
	if (output->descriptor != STDOUT_FILENO && close(output->descriptor) && !output->error)
		output->error = errno;
	if (!output->error || (output->error == EPIPE && signals_received()))
		return NULL;
	if (output->error == ECANCELED)
		return failure("%s: not read in time; the rest is dropped", output->name);
	return failure("%s: cannot write: %s", output->name, strerror(output->error));
}
