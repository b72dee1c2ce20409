/* The hooks of x86-64 and i386, by the file that defines them. arch.h gives their contracts. */
#ifndef ARCH_X86_H
#define ARCH_X86_H

#include "arch/arch.h"

/* x86flow.c */
extern const struct decoder x86_decoder;

/* x86_probeable.c */
enum verdict x86_probeable(const struct elf *elf, struct span code, enum verdict verdict);
enum quirk x86_quirk_at(const struct elf *elf, struct span code);
enum emulation x86_emulation_at(const struct elf *elf, struct span code);

/* x86stack.c: search_start() and search_row() */
enum stack_use x86_stack_follow(const struct elf *elf, uint64_t offset, uint64_t size,
				bool has_unwind_entry);
enum stack_use x86_stack_search(const struct elf *elf, struct span code, unsigned base,
				uint64_t offset);

/* x86effect.c */
bool x86_effect_of(struct plain_effect *effect, const struct elf *elf, struct span code);

/* x86moves.c */
unsigned x86_follow_move(struct prologue *prologue, struct span code);

/* resultuse.c */
bool x86_reads_result(const struct elf *elf, struct span code);
bool x86_sets_result(const struct elf *elf, struct span code);

/* The decoder's hooks of those names. */
struct jump_operand x86_jump_operand(const struct elf *elf, struct span code, uint64_t address);
bool x86_rewind_operand(struct jump_operand *operand, const struct elf *elf, struct span code);

#endif
