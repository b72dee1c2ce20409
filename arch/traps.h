/* Two instructions in uprobe itself, for timing a trap: one is emulated, one single-stepped. */
#ifndef ARCH_TRAPS_H
#define ARCH_TRAPS_H

extern const char traps_emulated[], traps_stepped[];

/* Each of these runs its instruction once. */
void traps_run_emulated(void);
void traps_run_stepped(void);

/* The kernel's breakpoint would break Thumb code. */
#ifdef __thumb__
#define TRAPS_CAN_BE_PROBED false
#else
#define TRAPS_CAN_BE_PROBED true
#endif

#endif
