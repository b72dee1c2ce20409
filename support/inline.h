#ifndef SUPPORT_INLINE_H
#define SUPPORT_INLINE_H

/* For hot steps that are hardly larger than a call, which gcc would make in a build for size. */
#define ALWAYS_INLINE __attribute__((always_inline)) static inline

#endif
