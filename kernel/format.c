#include "kernel/format.h"

#include <stdlib.h>
#include <string.h>

#include "support/strview.h"

uint64_t format_number_after(const char *text, const char *label)
{
	const char *found = text ? strstr(text, label) : NULL;

	return found ? strtoull(found + strlen(label), NULL, 10) : 0;
}

/* " a=0x%Lx b=%d c='%c' d=\"%s\" e={%u,%u}": `value` follows one of the equals signs. */
static void parse_conversions(struct field *field, const char *value)
{
	size_t length = strcspn(value, " \"");
	const char *letter = value + strcspn(value, "%");

	letter += strspn(letter, "%Ll");
	field->style = *letter == 'u'   ? STYLE_UNSIGNED
		       : *letter == 'd' ? STYLE_SIGNED
		       : *letter == 'c' ? STYLE_CHARACTER
		       : *letter == 's' ? STYLE_STRING
					: STYLE_HEX;
	field->is_array = *value == '{';
	if (field->is_array)
		length = strcspn(value, "}");
	field->count = 1;
	for (size_t i = 0; i < length && field->count < UINT16_MAX; i++)
		if (value[i] == ',')
			field->count++;
}

/* The field has its count of elements already. `line` may be NULL. */
static bool place_field(struct field *field, const char *line)
{
	uint64_t offset = format_number_after(line, "\toffset:");
	uint64_t width = format_number_after(line, "\tsize:") / field->count;

	field->offset = (uint16_t)offset;
	field->width = (uint8_t)width;
	return offset <= UINT16_MAX && width >= 1 && width <= sizeof(uint64_t);
}

/* "field:TYPE NAME[COUNT];\toffset:N;\tsize:N;", where TYPE may hold spaces and brackets. */
static bool parse_field(struct event_format *format, const char *line, const char *printing)
{
	const char *name = memrchr(line, ' ', strcspn(line, ";")), *value;
	size_t length = name ? strcspn(++name, "[;") : 0;
	struct field *field = &format->fields[format->field_count];

	if (!length || length > TRACEFS_MAX_ARGUMENT_NAME)
		return false;

	AUTOFREE char *label = xasprintf(" %.*s=", (int)length, name);

	value = strstr(printing, label);
	if (!value)
		return true;
	if (format->field_count++ == COUNT_OF(format->fields))
		return false;
	parse_conversions(field, value + length + strlen(" ="));
	return place_field(field, line);
}

static bool parse_id(struct event_format *format, const char *text)
{
	uint64_t id = format_number_after(text, "\nID:");

	format->id = (uint16_t)id;
	format->field_count = 0;
	return id && id <= UINT16_MAX;
}

bool format_parse_event(struct event_format *format, const char *text)
{
	const char *printing = strstr(text, "\nprint fmt:");
	bool is_sound = parse_id(format, text) && printing;

	format->address = (struct field){ .count = 1 };
	if (!place_field(&format->address, strstr(text, " __probe_ip;")))
		format->address = (struct field){ 0 };
	while (is_sound && (text = strstr(text, "\tfield:")))
		is_sound = parse_field(format, text++, printing);
	return is_sound;
}

bool format_parse_numbers(struct event_format *format, const char *text, const char *names)
{
	bool is_sound = parse_id(format, text);

	for (struct strview name; is_sound && (name = strview_next_word(&names)).length;) {
		struct field *field = &format->fields[format->field_count++];
		AUTOFREE char *label = xasprintf(" %.*s;", (int)name.length, name.start);

		*field = (struct field){ .count = 1 };
		is_sound = place_field(field, strstr(text, label));
	}
	return is_sound;
}

bool format_parse_page(struct page_format *format, const char *text)
{
	const char *commit = strstr(text, " commit;"), *data = strstr(text, " data;");
	uint64_t commit_offset = format_number_after(commit, "\toffset:");
	uint64_t commit_width = format_number_after(commit, "\tsize:");
	uint64_t data_offset = format_number_after(data, "\toffset:");
	uint64_t data_size = format_number_after(data, "\tsize:");

	*format =
		(struct page_format){ (unsigned)commit_offset, (unsigned)commit_width,
				      (unsigned)data_offset, (unsigned)(data_offset + data_size) };
	return (commit_width == 4 || commit_width == 8) && commit_offset < data_offset &&
	       data_offset < FORMAT_MAX_PAGE && data_size && data_size < FORMAT_MAX_PAGE;
}
