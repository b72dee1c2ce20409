/*
 * Finds FIPS 140 modules, which hash their own code in memory when a program starts. A breakpoint
 * there fails that test, and so aborts every program that starts while the probe is enabled.
 */
#ifndef FIND_FIPS_H
#define FIND_FIPS_H

#include "formats/gotable.h"
#include "locate/debugfile.h"

struct fips_modules {
	const struct elf *elf;
	const struct mapped_file *file;
	const struct debug_file *debug;
	const struct go_table *go;
	struct fips_search *search; /* what is known so far; each step waits until it is needed */
};

/* For the modules of one ELF file. Borrows all that it is given. */
void fips_open(struct fips_modules *fips, const struct elf *elf, const struct mapped_file *file,
	       const struct debug_file *debug, const struct go_table *go);
void fips_close(struct fips_modules *fips);

/* Returns why the code at this file offset must not change, as a literal; or NULL. */
const char *fips_hazard(const struct fips_modules *fips, uint64_t offset);

#endif
