/* The value syserr: the last system call that failed in each thread or goroutine. */
#ifndef RUN_SYSERR_H
#define RUN_SYSERR_H

#include "run/processes.h"
#include "support/strview.h"

#define SYSERR_GROUP "raw_syscalls"
#define SYSERR_EVENT "sys_exit"

/* The last number is an EINTR that sigreturn() gives back to a 32-bit process. */
#define SYSERR_FILTER "(ret<0&&ret>-4096)||ret==4294967292"

enum { SYSERR_UNKNOWN = -1 };

/* A system call has returned to that thread or goroutine. `number` is the kernel's for it, or 0. */
void syserr_take(struct traced_process *process, uint64_t stack_id, uint64_t time, int32_t number,
		 int64_t result);

/* The last error from `start` on, or 0. */
int syserr_since(const struct traced_process *process, uint64_t stack_id, uint64_t start);

void syserr_end_thread(struct traced_process *process, uint32_t thread);

/* Such as ENOENT; "0" for none, and the number for one without a name. */
struct strview syserr_name(int error);

#endif
