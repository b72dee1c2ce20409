/* Two instructions of uprobe's own, on which it can time the two kinds of trap. */
#ifndef ARCH_TRAPS_H
#define ARCH_TRAPS_H

extern const char traps_emulated[], traps_stepped[];

/* Each runs that instruction once. */
void traps_run_emulated(void);
void traps_run_stepped(void);

/* The kernel's breakpoint would break Thumb code. */
#ifdef __thumb__
#define TRAPS_CAN_BE_PROBED false
#else
#define TRAPS_CAN_BE_PROBED true
#endif

#endif
