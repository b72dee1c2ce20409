/* The hooks of arm64, by the file that defines them. arch.h gives their contracts. */
#ifndef ARCH_ARM64_H
#define ARCH_ARM64_H

#include "arch/table.h"

/* arm64flow.c */
extern const struct decoder arm64_decoder;

/* arm64stack.c: search_start() */
enum stack_use arm64_stack_search(const struct elf *elf, uint64_t offset, uint64_t size,
				  bool has_unwind_entry);
bool arm64_has_no_frame(struct span code);

/* arm64effect.c */
bool arm64_effect_of(struct plain_effect *effect, const struct elf *elf, struct span code);
int32_t arm64_added_constant(uint32_t word); /* of add or sub */

/* arm64moves.c */
unsigned arm64_follow_move(struct prologue *prologue, struct span code);

/* resultuse.c */
bool arm64_reads_result(const struct elf *elf, struct span code);
bool arm64_sets_result(const struct elf *elf, struct span code);

#endif
