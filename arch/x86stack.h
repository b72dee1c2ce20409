/* Signs in x86 code that a function does more with its return address than return to it. */
#ifndef ARCH_X86STACK_H
#define ARCH_X86STACK_H

#include "arch/arch.h"
#include "arch/x86decode.h"

/* Searches whole instructions, throughout which the return address lies at `distance` from register
 * `base`. */
enum stack_use x86_stack_search(struct span code, bool is_64_bit, enum x86_register base,
				uint64_t distance);

/*
 * Follows the function at `offset` for as long as its instructions are simple. If they set up a
 * frame pointer, the rest of its `size` bytes is searched too.
 */
enum stack_use x86_stack_follow(struct span file, bool is_64_bit, uint64_t offset, uint64_t size);

#endif
