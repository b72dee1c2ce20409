/* Proves that a whole program has no means to trip over a uretprobe on any of its functions. */
#ifndef PLAN_URETPROBE_SAFETY_H
#define PLAN_URETPROBE_SAFETY_H

#include "find/modules.h"

/*
 * NULL if the module is a program, and neither it nor a library that it needs can unwind, cancel,
 * switch stacks or load code. Otherwise the reason, for the caller to free.
 */
char *uretprobe_safety_of_program(struct module *program);

#endif
