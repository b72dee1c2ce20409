/* x86's shadow stacks, which keep a second copy of each return address. */
#ifndef LOCATE_SHADOWSTACK_H
#define LOCATE_SHADOWSTACK_H

#include "elfparse.h"

/* Whether any process has a shadow stack now, or one that runs this file could start with one. */
bool shadow_stack_may_be_used(const struct elf *elf);

#endif
