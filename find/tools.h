/* The compilers and the linker that made a file, as far as they have signed it. */
#ifndef FIND_TOOLS_H
#define FIND_TOOLS_H

#include "elfparse.h"

bool tools_include(const struct elf *elf, const char *signature);

/* GNU ld folds nothing, and C compilers keep the addresses of global functions apart. */
bool tools_may_fold_globals(const struct elf *elf);

#endif
