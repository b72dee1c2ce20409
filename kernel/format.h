/* The kernel's descriptions of its records and pages: an event's `format`, and header_page. */
#ifndef KERNEL_FORMAT_H
#define KERNEL_FORMAT_H

#include <stdbool.h>
#include <stdint.h>

#include "tracefs.h"

enum { FORMAT_MAX_PAGE = 1 << 24 };

enum field_style { STYLE_HEX, STYLE_UNSIGNED, STYLE_SIGNED, STYLE_CHARACTER, STYLE_STRING };

struct field {
	uint8_t style;
	uint8_t width; /* of one element: 1 to 8 bytes */
	bool is_array;
	uint16_t offset, count;
};

struct event_format {
	unsigned id; /* never 0 */
	unsigned field_count;
	struct field address; /* of an entry probe, in the process; otherwise of no width */
	struct field fields[TRACEFS_MAX_ARGUMENTS]; /* those that the kernel prints as NAME=VALUE */
};

struct page_format {
	unsigned commit_offset, commit_width; /* the width is the kernel's word size */
	unsigned data_offset, size;
};

/* These return false for a text that is not understood. */
bool format_parse_event(struct event_format *format, const char *text);
bool format_parse_page(struct page_format *format, const char *text);

/* For one of the kernel's own events: only the numbers with these names, between spaces. */
bool format_parse_numbers(struct event_format *format, const char *text, const char *names);

/* The decimal number after the first `label` in `text`, which may be NULL; else 0. */
uint64_t format_number_after(const char *text, const char *label);

#endif
