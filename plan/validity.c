#include "plan/validity.h"

#include <stdlib.h>

#include "plan/argtypes.h"
#include "support/report.h"
#include "support/strview.h"

#define TYPES "u8 u16 u32 u64 s8 s16 s32 s64 x8 x16 x32 x64 string ustring char"
#define OLD_TYPES "symbol symstr" /* some kernels take them, though they name kernel addresses */

/* A row is a name, or a range such as r8-r15. */
static bool is_in_row(struct strview name, struct strview row)
{
	const char *dash = memchr(row.start, '-', row.length);
	int stem = (int)strcspn(row.start, "0123456789");

	if (!dash)
		return strview_equals(name, row);
	for (uint64_t number = strtoull(row.start + stem, NULL, 10);
	     number <= strtoull(dash + 1 + stem, NULL, 10); number++) {
		char candidate[32];

		snprintf(candidate, sizeof(candidate), "%.*s%d", stem, row.start, (int)number);
		if (strview_is(name, candidate))
			return true;
	}
	return false;
}

static bool is_among(struct strview name, const char *rows)
{
	for (struct strview row; (row = strview_next_word(&rows)).length;)
		if (is_in_row(name, row))
			return true;
	return false;
}

/* The numbers in a bit field or an array are the kernel's to judge. */
static bool is_type(struct strview name)
{
	const char *bracket = memchr(name.start, '[', name.length);

	if (strview_has_prefix(name, "b") && memchr(name.start, '@', name.length))
		return true;
	if (bracket)
		name.length = (size_t)(bracket - name.start);
	return wordlist_has(OLD_TYPES " " TYPES, name);
}

static const char *fault_of(const struct fetch *fetch, const struct abi *abi, bool is_run)
{
	if (fetch->base == FETCH_ABSENT)
		return NULL;
	if (!is_run && fetch->form == FORM_KERNELS && argtypes_needs_run(fetch))
		return NEEDS_RUN;
	if (fetch->type.name.start && !is_type(fetch->type.name))
		return failure("unknown type; the types are %s, bW@O/S and TYPE[N], "
			       "and with -t and -c " RUN_TYPES,
			       TYPES);
	if (fetch->base == FETCH_REGISTER && abi->registers &&
	    !is_among(fetch->register_name, abi->registers))
		return failure("is no register that the kernel can read; on %s those are %s",
			       abi->name, abi->registers);
	return NULL;
}

const char *validity_check(const struct fetch_list *list, const struct abi *abi, bool is_run,
			   bool takes_strings)
{
	for (size_t i = 0; i < list->count; i++) {
		const char *cause = fault_of(&list->items[i], abi, is_run);

		if (!cause && !takes_strings && fetch_reads_string(&list->items[i]))
			cause = FETCH_PANIC_CAUSE
				"; -t and -c copy 512 bytes instead, and so does the "
				"type x64[64]; -f forces it";
		if (cause)
			return fetch_blame(&list->items[i], cause);
	}
	return NULL;
}
