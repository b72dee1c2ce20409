/* .note.stapsdt: where a file's USDT markers are. Allocates nothing. */
#ifndef FORMATS_STAPSDT_H
#define FORMATS_STAPSDT_H

#include "elfparse.h"
#include "formats/scan.h"

struct stapsdt {
	struct scan section;
	uint64_t base; /* the address of .stapsdt.base, or 0 */
	unsigned word_size;
	bool is_damaged; /* the notes end early */

	/* The current note. Its addresses are virtual; `semaphore` is 0 if there is none. */
	uint64_t address, semaphore;
	const char *provider, *name;
	const char *operands; /* in the assembler's syntax */
};

/* False if the file has no such section. */
bool stapsdt_open(struct stapsdt *notes, const struct elf *elf);

/* False at the end. */
bool stapsdt_next(struct stapsdt *notes);

#endif
