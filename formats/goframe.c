/* The frames of Go's functions, by the table's record of the stack pointer. */
#include "formats/goformat.h"

#include "support/strview.h"

/* The flags tell this too, but only from Go 1.17 on, and not of the last two. */
#define OUTERMOST "goexit mstart rt0_go"
#define OPAQUE "systemstack mcall morestack asmcgocall cgocallback sigtramp sigpanic asyncPreempt"

static bool is_among(const char *name, const char *names)
{
	for (struct strview word;
	     has_prefix(name, "runtime.") && (word = strview_next_word(&names)).length;)
		if (strview_is(word, name + strlen("runtime.")))
			return true;
	return false;
}

enum go_frame_kind go_table_frame(const struct go_table *table, uint64_t address, uint32_t *size)
{
	struct go_function function;

	if (!go_table_function_at(table, address, &function))
		return GO_FRAME_FOREIGN;

	size_t index = go_index_of(table, address);
	uint64_t offset = go_value(table, index, GO_PCSP), end = go_entry(table, index);

	if (!offset)
		return GO_FRAME_FOREIGN;
	if (go_flags(table, index) & GO_TOP_FRAME || is_among(function.name, OUTERMOST))
		return GO_FRAME_OUTERMOST;
	if (go_flags(table, index) & GO_WRITES_SP || is_among(function.name, OPAQUE))
		return GO_FRAME_OPAQUE;
	/* Pairs of a change, which has its sign in the lowest bit, and of how far that holds. */
	for (*size = UINT32_MAX; end <= address;) {
		uint32_t change = go_take_varint(table, &offset);

		if (!change)
			return GO_FRAME_OPAQUE;
		*size += change & 1 ? ~(change >> 1) : change >> 1;
		end += (uint64_t)go_take_varint(table, &offset) * table->quantum;
	}
	return GO_FRAME_PLAIN;
}
