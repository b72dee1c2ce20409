#include "kernel/readcheck.h"

#include "kernel/kernel_version.h"
#include "kernel/line.h"

enum { CHECK_SIZE = sizeof(long), FIELD_SIZE = 4 };
enum { UNREADABLE_REFERENCE, READABLE_REFERENCE, FIRST_CHECK };
enum { MAX_DEREFERENCES = 8 }; /* the limit of Linux 7.3 */

/* Added to a small number, this gives a kernel address: a read fails without a page fault. */
#define TEXT_OFFSET INT32_MIN

/* Before 6.1 the two failures look alike in a plain string, but differ in an array of strings. */
static bool needs_array(void)
{
	return kernel_is_before("6.1");
}

static void add_check(struct fetch_list *list, const struct fetch *pointer, int32_t offset)
{
	struct fetch *check = fetch_list_add(list, pointer);
	bool is_array = needs_array();

	fetch_dereference(check, offset);
	if (!is_array)
		fetch_dereference(check, TEXT_OFFSET);
	check->type = (struct fetch_type){ strview_of(is_array ? "string[1]" : "string"), true,
					   is_array };
}

static void add_unreadable(struct fetch_list *list)
{
	add_check(list, &(struct fetch){ .base = FETCH_IMMEDIATE, .number = (uint64_t)-CHECK_SIZE },
		  0);
}

void readcheck_add_references(struct fetch_list *list)
{
	add_unreadable(list);
	fetch_list_add_own(list, needs_array() ? "+1($stack):string[1]" : "+0(\\-8):string");
}

void readcheck_add_end(struct fetch_list *list)
{
	fetch_list_add_own(list, "$comm");
}

bool readcheck_add_pair(struct fetch_list *list, const struct fetch *pointer, int64_t first,
			int64_t last)
{
	size_t count = list->count;

	if (first < INT32_MIN + CHECK_SIZE || last > INT32_MAX ||
	    pointer->depth + 2 > MAX_DEREFERENCES)
		return false;
	add_check(list, pointer, (int32_t)first + 1 - CHECK_SIZE);
	add_check(list, pointer, (int32_t)last);
	for (size_t i = count; i < list->count; i++)
		if (line_body_length(&list->items[i]) > TRACEFS_MAX_ARGUMENT_BODY)
			list->count = count;
	return list->count > count;
}

void readcheck_add_filler(struct fetch_list *list)
{
	add_unreadable(list);
	add_unreadable(list);
}

enum string_state { STRING_EMPTY, STRING_UNTOUCHED, STRING_COPIED };

/*
 * A string's field is a __data_loc: the length in the high half, and the offset in the low. The
 * kernel first sets the length to all the room that is left.
 */
static enum string_state state_of(struct span fields, unsigned index)
{
	uint32_t own = span_u32(fields, (uint64_t)index * FIELD_SIZE);
	uint32_t next = span_u32(fields, (uint64_t)(index + 1) * FIELD_SIZE);

	if (!(own >> 16))
		return STRING_EMPTY;
	return (uint16_t)own == (uint16_t)next ? STRING_UNTOUCHED : STRING_COPIED;
}

bool readcheck_has_overrun(struct span fields)
{
	return fields.size &&
	       state_of(fields, (unsigned)(fields.size / FIELD_SIZE) - 1) == STRING_EMPTY;
}

enum readability readcheck_page(const struct checked_range *range, uint64_t address)
{
	const uint64_t starts[] = { range->first + 1 - CHECK_SIZE, range->last };
	enum string_state failed = state_of(range->fields, UNREADABLE_REFERENCE);
	enum string_state loaded = state_of(range->fields, READABLE_REFERENCE);
	uint64_t page = address / READCHECK_PAGE;

	if (failed == loaded || loaded == STRING_COPIED || readcheck_has_overrun(range->fields))
		return MEMORY_UNKNOWN;
	for (unsigned i = 0; i < COUNT_OF(starts); i++) {
		bool starts_there = starts[i] / READCHECK_PAGE == page;
		bool ends_there = (starts[i] + CHECK_SIZE - 1) / READCHECK_PAGE == page;
		bool has_failed =
			state_of(range->fields, FIRST_CHECK + 2 * range->pair + i) == failed;

		/* A check that reaches into another page may have failed for that one. */
		if (has_failed && starts_there && ends_there)
			return MEMORY_UNREADABLE;
		if (!has_failed && (starts_there || ends_there))
			return MEMORY_READABLE;
	}
	return MEMORY_UNKNOWN;
}
