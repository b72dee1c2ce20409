/* The vDSO: code that the kernel maps into every process, alike in all of one ELF class. */
#ifndef STACK_VDSO_H
#define STACK_VDSO_H

#include "stack/images.h"

/*
 * Ours serves the processes of our own class. Any other must be copied from a live `process`, which
 * may be NULL. Returns NULL if the image cannot be had.
 */
struct image *vdso_image(struct images *images, unsigned word_size, const struct process *process);

#endif
