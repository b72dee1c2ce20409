/* Signs in x86 code that a function does more with its return address than return to it. */
#ifndef ARCH_X86STACK_H
#define ARCH_X86STACK_H

#include "arch/arch.h"

/* The hook search_row(). */
enum stack_use x86_stack_search(const struct elf *elf, struct span code, unsigned base,
				uint64_t offset);

/*
 * The hook search_start(). Follows the function for as long as its instructions are simple. If they
 * set up a frame pointer, the rest is searched too.
 */
enum stack_use x86_stack_follow(const struct elf *elf, uint64_t offset, uint64_t size,
				bool has_unwind_entry);

#endif
