#include "watch/output.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/report.h"
#include "watch/signals.h"

enum { PAUSE_MS = 100, PATIENCE_AFTER_SIGNAL_MS = 2000 };

void output_open(struct output *output)
{
	output->stream = open_memstream(&output->text, &output->length);
	if (!output->stream)
		out_of_memory();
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

void output_flush(struct output *output, void (*while_waiting)(void))
{
	struct pollfd reader = { STDOUT_FILENO, POLLOUT, 0 };
	int waited = 0;

	if (fflush(output->stream) || ferror(output->stream))
		output->error = ENOMEM;
	for (size_t done = 0; done < output->length && !output->error;) {
		const char *rest = output->text + done;
		ssize_t count = 0;

		if (poll(&reader, 1, PAUSE_MS) > 0)
			count = write(STDOUT_FILENO, rest, portion(rest, output->length - done));
		if (count > 0) {
			done += (size_t)count;
			waited = 0;
		} else if (count < 0 && errno != EINTR && errno != EAGAIN) {
			output->error = errno;
		} else if (signals_received() && (waited += PAUSE_MS) > PATIENCE_AFTER_SIGNAL_MS) {
			output->error = ECANCELED;
		} else {
			while_waiting();
		}
	}
	fseek(output->stream, 0, SEEK_SET);
	output->length = 0; /* musl would leave it until the next write */
}

const char *output_close(struct output *output)
{
	fclose(output->stream);
	free(output->text);
	if (!output->error || (output->error == EPIPE && signals_received()))
		return NULL;
	if (output->error == ECANCELED)
		return "stdout: not read in time; the rest is dropped";
	return failure("stdout: cannot write: %s", strerror(output->error));
}
