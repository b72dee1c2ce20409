/* The calls that Go has inlined, by the tree that its table keeps for tracebacks. */
#include "formats/goformat.h"

enum { PCDATA_INLINE_INDEX = 2, FUNCDATA_COUNT_FROM_END = 1 };

/* Of runtime.inlinedCall, before Go 1.20 and from then on. */
struct call_format {
	uint8_t size, name_offset;
	uint8_t words_to_base; /* in runtime.moduledata, from text to gofunc */
};

static struct call_format call_format(const struct go_table *table)
{
	return table->format->first_release < 20 ? (struct call_format){ 20, 12, 16 }
						 : (struct call_format){ 16, 4, 18 };
}

static struct span tree_of(const struct go_table *table, size_t index)
{
	const struct go_format *format = table->format;
	uint64_t word = table->elf->word_size;
	unsigned number = format->names_word ? 3 : 4; /* FUNCDATA_InlTree, which moved in Go 1.16 */
	uint64_t first =
		format->record_size + 4 * (uint64_t)go_value(table, index, GO_PCDATA_COUNT);
	uint64_t address = 0;

	if (span_u8(table->functions,
		    go_field(table, index, format->record_size - FUNCDATA_COUNT_FROM_END)) <=
	    number)
		return (struct span){ 0 };
	if (!format->is_relative) {
		uint64_t start = (go_field(table, index, first) + word - 1) / word * word;

		address = go_pointer(table, table->functions, start + number * word);
	} else if (go_value(table, index, first + 4ULL * number) != UINT32_MAX) {
		uint64_t base = (uint64_t)format->module_word + MODULE_TEXT +
				call_format(table).words_to_base;

		address = go_pointer(table, table->module, base * word) +
			  go_value(table, index, first + 4ULL * number);
	}
	return address ? elf_bytes_at(table->elf, address) : (struct span){ 0 };
}

/* The tree has no length, so this is one more than the highest index that the code has. */
static uint32_t count_calls(const struct go_table *table, size_t index, uint64_t *allowance)
{
	uint64_t offset =
		go_value(table, index, table->format->record_size + 4 * PCDATA_INLINE_INDEX);
	uint32_t value = 0, count = 0;

	if (go_value(table, index, GO_PCDATA_COUNT) <= PCDATA_INLINE_INDEX || !offset)
		return 0;
	/* Pairs of a change, which has its sign in the lowest bit, and of how far that holds. */
	for (bool is_first = true; *allowance; is_first = false, --*allowance) {
		uint32_t change = go_take_varint(table, &offset);

		if (!change && !is_first)
			break;
		value += change & 1 ? ~(change >> 1) : change >> 1;
		count = value > count ? value : count;
		go_take_varint(table, &offset);
	}
	return count;
}

void go_table_each_inlined(const struct go_table *table,
			   void (*visit)(const char *name, void *context), void *context)
{
	enum { MAX_NAME = 1 << 12 };
	uint64_t allowance =
		table->count ? table->elf->file.size : 0; /* functions may share a tree */

	for (size_t i = 0; i < table->count; i++) {
		struct call_format format = call_format(table);
		struct span tree = tree_of(table, i);
		uint64_t count = tree.size ? count_calls(table, i, &allowance) : 0;

		for (uint64_t k = 0; k < count && k < tree.size / format.size && allowance;
		     k++, allowance--) {
			const char *name = span_short_string(
				table->names, span_u32(tree, k * format.size + format.name_offset),
				MAX_NAME);

			if (name)
				visit(name, context);
		}
	}
}
