/* libFuzzer target for Go's function table. The input is a whole ELF file. */
#include <stdlib.h>

#include "formats/gotable.h"

enum { MAX_FUNCTIONS = 2000 };

static void measure(const char *name, void *total)
{
	*(size_t *)total += strlen(name);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct elf elf;
	struct go_table table;
	struct go_function function;

	if (elf_parse(&elf, (struct span){ .bytes = data, .size = size }))
		return 0;
	go_table_open(&table, &elf);
	if (table.count && (table.err || !table.is_go))
		abort();
	if (go_table_convention(&table, elf.entry) == CONVENTION_C && table.err)
		abort();
	for (size_t i = 0; i < table.count && i < MAX_FUNCTIONS; i++)
		if (go_table_function(&table, i, &function) &&
		    (strlen(function.name) >= size ||
		     go_table_convention(&table, function.address) >= CONVENTION_COUNT))
			abort();
	go_table_each_inlined(&table, measure, &(size_t){ 0 });
	return 0;
}
