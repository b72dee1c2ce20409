/* Reads Go's code for what its runtime means to probes. This needs the machine's decoder. */
#ifndef FIND_GOCODE_H
#define FIND_GOCODE_H

#include "find/target.h"

/*
 * A Go function first checks its stack, and starts over if that has to grow. This gives the address
 * after the check, which each call passes once; or `start` itself for any other code.
 */
uint64_t gocode_past_check(const struct target *target, uint64_t start);

/* Returns the same, but also skips what a function without a check may run twice at its start. */
uint64_t gocode_entry(const struct target *target, uint64_t start);

/*
 * Visits the address of each call of memmove(to, from, size) by which the runtime moves a
 * goroutine's stack. Returns the convention of those calls.
 */
enum convention gocode_each_stack_copy(const struct target *target, address_visitor *visit,
				       void *context);

/* Visits the place that a function goes on at once it has recovered from a panic. */
void gocode_each_recovery(const struct target *target, address_visitor *visit, void *context);

/* Visits the entry of the function that runs a goroutine, which is its first argument. */
void gocode_each_schedule(const struct target *target, address_visitor *visit, void *context);

/* Visits the call by which runtime.Goexit() ends its goroutine. */
void gocode_each_goexit(const struct target *target, address_visitor *visit, void *context);

/* Visits the instruction after each system call that Go's packages make; not the runtime's own. */
void gocode_each_syscall_return(const struct target *target, address_visitor *visit, void *context);

#endif
