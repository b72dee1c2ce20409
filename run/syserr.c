#include "run/syserr.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/memory.h"

/* The kernel's ERESTARTSYS and its like, which no process sees. */
enum { FIRST_RESTART = 512, LAST_RESTART = 516, MAX_ERROR = 4095 };

/* sigreturn() has this number once it is done. Its result is any register that it has restored. */
enum { NO_SYSCALL = -1 };

struct last_failure {
	uint64_t time;
	int error;
	bool is_interrupted; /* a call was, and will be restarted or else fail with EINTR */
};

void syserr_take(struct traced_process *process, uint64_t stack_id, uint64_t time, int32_t number,
		 int64_t result)
{
	struct last_failure *last = number_table_get(&process->failures, stack_id, 0);

	if (number == NO_SYSCALL)
		result = last && last->is_interrupted && (int32_t)result == -EINTR ? -EINTR : 0;
	if (result >= 0 || result < -MAX_ERROR)
		return;
	if (!last) {
		last = xcalloc(1, sizeof(*last));
		number_table_set(&process->failures, stack_id, 0, last);
	}
	if (-result >= FIRST_RESTART && -result <= LAST_RESTART)
		last->is_interrupted = true;
	else
		*last = (struct last_failure){ time, (int)-result,
					       last->is_interrupted && result != -EINTR };
}

int syserr_since(const struct traced_process *process, uint64_t stack_id, uint64_t start)
{
	const struct last_failure *last = number_table_get(&process->failures, stack_id, 0);

	return last && last->time >= start ? last->error : 0;
}

void syserr_end_thread(struct traced_process *process, uint32_t thread)
{
	struct last_failure *last = number_table_get(&process->failures, thread, 0);

	if (last)
		number_table_set(&process->failures, thread, 0, NULL);
	free(last);
}

#define NAME(error) [error] = #error

/* glibc's strerrorname_np() would do, but musl lacks it. */
static const char *const names[] = {
	NAME(EPERM),
	NAME(ENOENT),
	NAME(ESRCH),
	NAME(EINTR),
	NAME(EIO),
	NAME(ENXIO),
	NAME(E2BIG),
	NAME(ENOEXEC),
	NAME(EBADF),
	NAME(ECHILD),
	NAME(EAGAIN),
	NAME(ENOMEM),
	NAME(EACCES),
	NAME(EFAULT),
	NAME(ENOTBLK),
	NAME(EBUSY),
	NAME(EEXIST),
	NAME(EXDEV),
	NAME(ENODEV),
	NAME(ENOTDIR),
	NAME(EISDIR),
	NAME(EINVAL),
	NAME(ENFILE),
	NAME(EMFILE),
	NAME(ENOTTY),
	NAME(ETXTBSY),
	NAME(EFBIG),
	NAME(ENOSPC),
	NAME(ESPIPE),
	NAME(EROFS),
	NAME(EMLINK),
	NAME(EPIPE),
	NAME(EDOM),
	NAME(ERANGE),
	NAME(EDEADLK),
	NAME(ENAMETOOLONG),
	NAME(ENOLCK),
	NAME(ENOSYS),
	NAME(ENOTEMPTY),
	NAME(ELOOP),
	NAME(ENOMSG),
	NAME(EIDRM),
	NAME(ECHRNG),
	NAME(EL2NSYNC),
	NAME(EL3HLT),
	NAME(EL3RST),
	NAME(ELNRNG),
	NAME(EUNATCH),
	NAME(ENOCSI),
	NAME(EL2HLT),
	NAME(EBADE),
	NAME(EBADR),
	NAME(EXFULL),
	NAME(ENOANO),
	NAME(EBADRQC),
	NAME(EBADSLT),
	NAME(EBFONT),
	NAME(ENOSTR),
	NAME(ENODATA),
	NAME(ETIME),
	NAME(ENOSR),
	NAME(ENONET),
	NAME(ENOPKG),
	NAME(EREMOTE),
	NAME(ENOLINK),
	NAME(EADV),
	NAME(ESRMNT),
	NAME(ECOMM),
	NAME(EPROTO),
	NAME(EMULTIHOP),
	NAME(EDOTDOT),
	NAME(EBADMSG),
	NAME(EOVERFLOW),
	NAME(ENOTUNIQ),
	NAME(EBADFD),
	NAME(EREMCHG),
	NAME(ELIBACC),
	NAME(ELIBBAD),
	NAME(ELIBSCN),
	NAME(ELIBMAX),
	NAME(ELIBEXEC),
	NAME(EILSEQ),
	NAME(ERESTART),
	NAME(ESTRPIPE),
	NAME(EUSERS),
	NAME(ENOTSOCK),
	NAME(EDESTADDRREQ),
	NAME(EMSGSIZE),
	NAME(EPROTOTYPE),
	NAME(ENOPROTOOPT),
	NAME(EPROTONOSUPPORT),
	NAME(ESOCKTNOSUPPORT),
	NAME(EOPNOTSUPP),
	NAME(EPFNOSUPPORT),
	NAME(EAFNOSUPPORT),
	NAME(EADDRINUSE),
	NAME(EADDRNOTAVAIL),
	NAME(ENETDOWN),
	NAME(ENETUNREACH),
	NAME(ENETRESET),
	NAME(ECONNABORTED),
	NAME(ECONNRESET),
	NAME(ENOBUFS),
	NAME(EISCONN),
	NAME(ENOTCONN),
	NAME(ESHUTDOWN),
	NAME(ETOOMANYREFS),
	NAME(ETIMEDOUT),
	NAME(ECONNREFUSED),
	NAME(EHOSTDOWN),
	NAME(EHOSTUNREACH),
	NAME(EALREADY),
	NAME(EINPROGRESS),
	NAME(ESTALE),
	NAME(EUCLEAN),
	NAME(ENOTNAM),
	NAME(ENAVAIL),
	NAME(EISNAM),
	NAME(EREMOTEIO),
	NAME(EDQUOT),
	NAME(ENOMEDIUM),
	NAME(EMEDIUMTYPE),
	NAME(ECANCELED),
	NAME(ENOKEY),
	NAME(EKEYEXPIRED),
	NAME(EKEYREVOKED),
	NAME(EKEYREJECTED),
	NAME(EOWNERDEAD),
	NAME(ENOTRECOVERABLE),
	NAME(ERFKILL),
	NAME(EHWPOISON),
};

struct strview syserr_name(int error)
{
	/* A reading borrows its text, so each number has its own. */
	static char numerals[MAX_ERROR + 1][sizeof("4095")];

	if ((size_t)error < COUNT_OF(names) && names[error])
		return strview_of(names[error]);
	snprintf(numerals[error], sizeof(numerals[error]), "%u", (unsigned)error % (MAX_ERROR + 1));
	return strview_of(numerals[error]);
}
