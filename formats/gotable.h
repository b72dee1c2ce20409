/* The function table that every Go program carries, stripped or not. Allocates nothing. */
#ifndef FORMATS_GOTABLE_H
#define FORMATS_GOTABLE_H

#include "arch/arch.h"

struct go_table {
	bool is_go;
	const char *err;     /* why a Go program's table cannot be used, or NULL; a literal */
	size_t count;        /* 0 if not Go or there is a problem */
	uint64_t start, end; /* the addresses of the functions' code */

	/* The rest is private to the users of goformat.h. */
	const struct elf *elf;
	const struct arch *arch;
	const struct go_format *format;
	struct span names, units, files, pc_values, functions;
	struct span relocations; /* the file's relative relocations */
	struct span module;      /* runtime.moduledata, if it was found */
	uint64_t functions_address;
	uint64_t text_start;        /* what the entries count from */
	unsigned quantum;           /* the unit of code addresses, in bytes */
	unsigned entry_size;        /* of an address or offset in `functions` */
	enum convention convention; /* of compiled functions */
};

struct go_function {
	const char *name;
	uint64_t address, size;
	uint32_t argument_size; /* on the stack, results included; 0 if unknown */
};

/* Costs next to nothing on a file that is not Go. */
void go_table_open(struct go_table *table, const struct elf *elf);

/* False for a damaged entry. */
bool go_table_function(const struct go_table *table, size_t index, struct go_function *function);

/* The function whose code holds `address`, if there is one. */
bool go_table_function_at(const struct go_table *table, uint64_t address,
			  struct go_function *function);

enum go_frame_kind {
	GO_FRAME_FOREIGN, /* the table does not describe it */
	GO_FRAME_PLAIN,
	GO_FRAME_OUTERMOST,
	GO_FRAME_OPAQUE, /* it switches stacks or was never called, so its caller is not known */
};

/* Sets `size` to how far the function has moved the stack pointer by that instruction. */
enum go_frame_kind go_table_frame(const struct go_table *table, uint64_t address, uint32_t *size);

/* Marks, by index, the functions that have a symbol in `source`, and says how many it found. */
size_t go_table_mark_named(const struct go_table *table, const struct elf *source, bool *is_named);

/* Visits the name of the function of each inlined call. */
void go_table_each_inlined(const struct go_table *table,
			   void (*visit)(const char *name, void *context), void *context);

/* How the code at `address` is called: CONVENTION_C unless it is, or may be, Go's. */
enum convention go_table_convention(const struct go_table *table, uint64_t address);

#endif
