#include "arch/table.h"

enum stack_use link_register_search(const struct link_register_read *read, struct span code,
				    uint64_t size)
{
	for (unsigned at = 0; at < read->reach && (at < size || !at);) {
		uint32_t word = span_u32(code, at);
		bool is_long = read->long_bits && (word & read->long_bits) == read->long_bits;

		if ((word & read->mask) == read->bits)
			return STACK_USES_RETURN_ADDRESS;
		at += is_long ? 2U * read->step : read->step;
	}
	return STACK_ORDINARY;
}
