#include "arch/traps.h"

#if defined(__x86_64__) || defined(__i386__)
#define EMULATED "nop"
#define STEPPED "cld"
#elif defined(__aarch64__)
#define EMULATED "b .+4"
#define STEPPED "mov x0, x0"
#else
#define EMULATED "nop"
#define STEPPED "nop"
#endif

#define LABEL(name) ".globl " name "\n.hidden " name "\n" name ":\n"

/* A copy of either function would define its label again. */
__attribute__((noinline)) void traps_run_emulated(void)
{
	__asm__ volatile(LABEL("traps_emulated") EMULATED);
}

__attribute__((noinline)) void traps_run_stepped(void)
{
	__asm__ volatile(LABEL("traps_stepped") STEPPED);
}
