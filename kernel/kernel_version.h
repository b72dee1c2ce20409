/* What only the running kernel's version tells, because trying it would do harm. */
#ifndef KERNEL_KERNEL_VERSION_H
#define KERNEL_KERNEL_VERSION_H

#include <stdbool.h>

/* `version` is such as "5.4" or "6.12.14". A distribution's backports do not show. */
bool kernel_is_before(const char *version);

/* Whether the kernel may delete locations of an armed event, and so crash at their next hit. */
bool kernel_frees_armed_probes(void);

/* Whether the kernel may read @+OFFSET at twice that offset. */
bool kernel_may_double_file_offsets(void);

/* Whether a uretprobe makes a 64-bit process do a system call, which seccomp may punish. */
bool kernel_uretprobes_trip_seccomp(void);

/* Whether the kernel replaces a probed 5-byte nop by a call, which writes in the red zone. */
bool kernel_overwrites_red_zone(void);

/* Whether it replaces the 10-byte nop of a USDT marker by a call, which spares the red zone. */
bool kernel_replaces_marker_nops(void);

/* Whether the kernel runs a probed call without pushing onto the shadow stack. */
bool kernel_skips_shadow_stack(void);

#endif
