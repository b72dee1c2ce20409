/*
 * Formats, pages and pairing. The input is a byte of options, header_page, a NUL, an event's
 * format, a NUL, and pages. A text that does not parse gives way to a real one, and with one of
 * the options each three bytes after the texts stand for a well-formed record. The input's
 * last byte has more options, for timed calls.
 */
#include "tests/tools/watch/madeup.h"

enum {
	PRINTS = 1,
	PAIRS = 2,
	JSON = 4,
	POPS = 8,
	WELL_FORMED = 16,
	QUESTION_SHIFT = 5,
	RETURNS = 128
};

enum { TREE = 1, CALLEES = 2, WAITS = 4, PICTURE = 8, ONLY_OPEN = 16 };

/* Of the fields below. */
enum { VALUE_FIELD = FIELD_COMM, FALLBACK_FIELD = 3, LEAST_FIELDS = 6 };

static const char real_page[] = "\tfield: local_t commit;\toffset:8;\tsize:8;\n"
				"\tfield: char data;\toffset:16;\tsize:240;\n";
static const char real_event[] =
	"name: e\nID: 1\nformat:\n"
	"\tfield:u32 function;\toffset:24;\tsize:4;\n"
	"\tfield:u64 stack;\toffset:16;\tsize:8;\n"
	"\tfield:__data_loc char[] comm;\toffset:12;\tsize:4;\n"
	"\tfield:s16 list[2];\toffset:8;\tsize:4;\n"
	"\tfield:u8 from;\toffset:16;\tsize:1;\n"
	"\tfield:u8 size;\toffset:17;\tsize:1;\n"
	"\nprint fmt: \"(%lx) function=%u stack=0x%Lx comm=\\\"%s\\\" list={%d,%d} from=%u size=%u\"\n";

static char *take_text(struct span *input)
{
	char *text = strndup(input->size ? (const char *)input->bytes : "", input->size);
	size_t length = strlen(text);

	*input = span_from(*input, length + (length < input->size));
	return text;
}

static void take_formats(struct span *input, struct page_format *page_format)
{
	char *page_text = take_text(input), *event_text = take_text(input);
	struct event_format format;

	if (!format_parse_page(page_format, page_text) &&
	    !format_parse_page(page_format, real_page))
		abort();
	if ((!format_parse_event(&format, event_text) || format.field_count < LEAST_FIELDS) &&
	    !format_parse_event(&format, real_event))
		abort();
	for (unsigned kind = 0; kind < EVENT_KINDS; kind++) {
		struct event_layout *layout =
			hits_add_layout(&hits, &(struct event_layout){ .kind = kind,
								       .fallback_size = 4,
								       .first_own = FALLBACK_FIELD,
								       .string_fields = 3,
								       .format = format });

		for (size_t i = 0; i < run.values.typed_count; i++)
			layout->field_of[i + 1][PART_DATA] =
				run.values.items[i].is_on_return ? kind == EVENT_RETURN
				: kind == EVENT_STRING_FALLBACK  ? FALLBACK_FIELD
								 : VALUE_FIELD;
		layout->format.id = kind + 1;
	}
	free(page_text);
	free(event_text);
}

static void take_pages(struct span input, const struct page_format *format)
{
	uint64_t loss_end = 0;
	struct ringbuf_page page;

	for (; input.size; input = span_from(input, format->size)) {
		size_t size = input.size < format->size ? input.size : format->size;

		ringbuf_page_open(&page, format, input.bytes, size);
		if (page.follows_loss)
			loss_end = page.record.time;
		for (; page.record.bytes.bytes; ringbuf_page_advance(&page))
			hits_take(&hits, &page.record, loss_end);
	}
}

static void take_well_formed(struct span input)
{
	for (uint64_t time = 1; input.size >= 3; input = span_from(input, 3), time++) {
		unsigned what = input.bytes[0];
		unsigned site = what & 15;

		if (plan.site_count > COUNT_OF(sites) && what >> 7 && site < COUNT_OF(sites))
			site += COUNT_OF(sites);

		bool is_probe = (what & 15) < COUNT_OF(sites);
		enum event_kind kind = is_probe ? (enum event_kind)plan.sites[site].role
						: EVENT_CLONE - (15 - site);

		if (kind == EVENT_EPROBE && what >> 7)
			kind = input.bytes[1] & 1 ? EVENT_SWITCH : EVENT_WAKEUP;
		if (kind == EVENT_STACK && what >> 7)
			kind = EVENT_STRING_FALLBACK;

		uint32_t words[7] = { 1 + kind, 1 + (what >> 4 & 3) };

		words[2] = what >> 6 ? UINT32_MAX : 0;
		words[3] = span_u8(input, 1) & 1 ? 8 << 16 | 8 : 0; /* a string, or a fault */
		words[4] = 4 * (uint32_t)span_u16(input, 1);
		words[6] = is_probe ? site : what >> 6;
		hits_take(
			&hits,
			&(struct record){ time, { (unsigned char *)words, sizeof(words), false } },
			what == 0xff ? time + 2 : 0);
	}
}

/* Whatever the records hold, all lines have as many columns, and no other control character. */
static void check_lines(void *context)
{
	struct outbuf *rows = &((struct output *)context)->table.out;
	unsigned expected = 0, tabs = 0;

	for (size_t i = 0; i < rows->length; i++) {
		unsigned char byte = (unsigned char)rows->bytes[i];

		if (run.query->format > FORMAT_JSON)
			tabs = expected = 0;
		if (byte == '\n' && !expected)
			expected = tabs;
		if (byte == '\n' ? tabs != expected : byte != '\t' && (byte < ' ' || byte == 0x7f))
			abort();
		tabs = byte == '\n' ? 0 : tabs + (byte == '\t');
	}
	rows->length = 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct span input = { data, size, false };
	unsigned choices = span_u8(input, 0), question = choices >> QUESTION_SHIFT & 3;
	static const char *const keys[] = { "n", "comm", "r" };
	struct probe_spec spec = { .entry = choices & PAIRS || !(choices & RETURNS),
				   .exit = choices & (PAIRS | RETURNS) };
	struct query query = { .mode = choices & PRINTS ? MODE_TRACE : MODE_COUNT,
			       .specs = &spec,
			       .spec_count = 1,
			       .format = choices & JSON ? FORMAT_JSON : FORMAT_TEXT,
			       .keys = keys };
	struct probe_spec specs[MADE_UP_POINTS];
	struct page_format page_format;

	if (!size)
		return 0;
	report_level = REPORT_QUIET;
	input = span_from(input, 1);
	query.filter = question == 1   ? "n ~ 'a*' || tid == 1"
		       : question == 2 ? "r > 4 || pid == 1"
				       : NULL;
	/* These two together would mean no more than the second. */
	if (choices & RETURNS && choices & PAIRS) {
		query.has_spans = true;
		query.has_within = question == 1;
		query.shows_only_open = question == 2;
		query.filter = question == 1 ? "s > 4 || us > 1" : NULL;
		question = 0;
		made_up_sides(&query, specs, choices & POPS);
	}
	if (choices & PAIRS) {
		unsigned more = span_u8(input, input.size - 1);

		query.callee_depth = more & CALLEES && !query.has_spans ? 3 : 0;
		query.is_tree = more & (TREE | CALLEES);
		query.shows_waits = more & WAITS;
		query.shows_only_open |= more & ONLY_OPEN;
		if (more & PICTURE && question != 3)
			query.format = choices & PRINTS ? FORMAT_TRACE
				       : choices & JSON ? FORMAT_SVG
							: FORMAT_FOLDED;
	}
	if (query.mode == MODE_COUNT) {
		query.key_count = question ? COUNT_OF(keys) : 0;
		query.histogram = question == 3 ? "r" : NULL;
		if (choices & PAIRS && !query.histogram)
			query_add_columns(&query, true);
	}
	arch = (struct arch){ .least_popped = choices & POPS ? 4 : 0,
			      .most_popped = choices & POPS };
	made_up_open(&query, query.has_spans ? NULL : "n=+0(%di):string", "r=$retval:s32");
	output.table.drain = check_lines;
	take_formats(&input, &page_format);
	if (choices & WELL_FORMED)
		take_well_formed(input);
	else
		take_pages(input, &page_format);
	if (query.shows_only_open && query.mode == MODE_COUNT)
		hits_show_open(&hits, hits.last_time);
	hits_end_open(&hits, hits.last_time);
	hits_finish(&hits);
	pipeline_flush(&pipeline, 0, 0);
	check_lines(&output);
	if (hits.calls.pairing.count)
		abort();
	made_up_close();
	query_free_columns(&query);
	return 0;
}
