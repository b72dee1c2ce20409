/* ELF files whose tables or code lie in holes, which would take hours to read. */
#ifndef LOCATE_SPARSE_H
#define LOCATE_SPARSE_H

#include "elfparse.h"
#include "support/file.h"

#define SPARSE_LIMIT "more than the limit of 64 MiB"

/* Returns NULL, or why the file is refused. `elf` was parsed from `file`. */
const char *sparse_check(const struct elf *elf, const struct mapped_file *file);

#endif
