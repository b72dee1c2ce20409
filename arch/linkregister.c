#include "arch/table.h"

enum stack_use link_register_search(const struct elf *elf, uint64_t offset, uint64_t size,
				    bool has_unwind_entry)
{
	const struct link_register_read *read = &arch_of(elf)->link_register_read;
	unsigned at = 0;

	(void)has_unwind_entry;
	do {
		uint32_t word = span_u32(arch_code_at(elf, offset), at);

		if ((word & read->mask) == read->bits)
			return STACK_USES_RETURN_ADDRESS;
		if (read->long_bits && !(~word & read->long_bits))
			at += read->step;
		at += read->step;
	} while (at < read->reach && at < size);
	return STACK_ORDINARY;
}
