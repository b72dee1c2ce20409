/* What only the running kernel's version tells, because trying it would do harm. */
#ifndef KERNEL_KERNEL_VERSION_H
#define KERNEL_KERNEL_VERSION_H

#include <stdbool.h>

/* `version` is such as "5.4" or "6.12.14". A distribution's backports do not show. */
bool kernel_is_before(const char *version);

/* Whether it may delete locations of an event that is armed, and so crash at their next hit. */
bool kernel_frees_armed_probes(void);

/* Whether it may read @+OFFSET at twice that offset. */
bool kernel_may_double_file_offsets(void);

/* Whether a return probe makes a system call in a 64-bit process, which its filter may punish. */
bool kernel_uretprobes_trip_seccomp(void);

/* Whether it replaces a probed 5-byte nop by a call, which writes below the stack pointer. */
bool kernel_overwrites_red_zone(void);

/* Whether it runs a probed call without pushing onto the shadow stack. */
bool kernel_skips_shadow_stack(void);

#endif
