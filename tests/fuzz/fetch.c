/* libFuzzer target: "AK ARGUMENTS", where A picks the architecture and K the kinds of probe and
 * of command. A filter may follow a tab. */
#include <stdlib.h>

#include "kernel/line.h"
#include "plan/validity.h"
#include "run/fields.h"
#include "support/report.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The fetches of a line, each after a space, for the caller to free. */
static char *text_of(const struct fetch_list *list)
{
	struct probe probe = { .event = "e", .location.path = "/f", .fetches = list };

	return xstrdup(line_adding(&probe) + strlen("p:e /f:0x0"));
}

static void check_placed(const struct fetch_list *list)
{
	char *text = text_of(list);

	if (strpbrk(text, "\n\r#\xa0") || (*text && *text != ' ') ||
	    !line_spells_fetches(text, list))
		abort();
	free(text);
}

/* Parsing loses nothing. */
static void check_typed(const struct fetch_list *typed, const char *operand)
{
	char *text = text_of(typed);
	const char *rest = text;

	for (struct strview word; (word = strview_next_word(&operand)).length;)
		if (!strview_equals(word, strview_next_word(&rest)))
			abort();
	free(text);
}

/* The operand serves as the filter too, since it holds the names. */
static void check_run(const struct placed_arguments *placed, const struct elf *elf,
		      const char *operand)
{
	static struct target target;
	static struct event_layout layout;
	struct hits hits = { 0 };
	struct point point = { .target = &target };
	struct site site = { .point = &point, .target = &target, .fetches = &placed->on_entry };
	struct plan plan = { .points = { &point, 1 },
			     .sites = &site,
			     .site_count = 1,
			     .arguments = { *placed },
			     .on_return = &placed->on_return };
	const char *filter = strchr(operand, '\t');

	target.elf = *elf;
	hits.plan = &plan;
	hits.own_field_count = FIELD_COMM + 1;
	values_make(&hits.values, &plan);
	if (!filter_make(&hits.filter, filter ? filter : operand, &hits.values, &plan, true) &&
	    hits.filter.is_ours)
		filter_judge(&hits.filter,
			     &(struct sighting){ .comm = SPAN_OF("comm"), .is_timed = true });
	for (size_t i = 0; i < hits.values.typed_count; i++)
		hits.values.items[i].is_used = true;
	faults_plan(&hits.faults, &plan, &hits.values, true);

	struct own_fields own = fields_choose(&hits, false);

	for (int is_fallback = false; is_fallback <= true; is_fallback++) {
		struct fetch_list fields;

		layout = (struct event_layout){ .kind = is_fallback ? EVENT_STRING_FALLBACK
								    : EVENT_ENTRY };
		fields_prepare(&layout, &own, &(struct event){ .sites = &site, .site_count = 1 });
		if (!fields_of_site(&fields, &layout, &own, &site))
			check_placed(&fields);
		free(fields.items);
	}
	filter_free(&hits.filter);
	faults_free(&hits.faults);
	free(hits.values.items);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const uint16_t machines[] = { EM_X86_64, EM_386,  EM_AARCH64, EM_ARM,
					     EM_PPC64,  EM_S390, EM_MIPS,    EM_NONE };
	struct placed_arguments placed = { 0 };
	struct fetch_list typed;

	if (size < 2)
		return 0;
	report_level = REPORT_QUIET;

	char *operand = strndup((const char *)data + 2, size - 2);
	struct elf elf = {
		.machine = machines[data[0] % COUNT_OF(machines)],
		.word_size = data[0] & 8 ? 4 : 8,
		.file = { data, size, data[0] & 64 },
	};
	struct argument_rules rules = {
		.wants_entry = data[1] % 4 != 1,
		.wants_return = data[1] % 4 != 0,
		.is_run = data[1] >= 'a',
		.elf = &elf,
		.convention = data[1] / 4 % CONVENTION_COUNT,
	};

	if (!arguments_parse(&typed, &operand, 1)) {
		check_typed(&typed, operand);
		if (!arguments_place(&placed, &typed, &rules)) {
			if (!rules.is_run) {
				check_placed(&placed.on_entry);
				check_placed(&placed.on_return);
			}
			if (!validity_check(&placed.on_entry, abi_of(&elf), true))
				check_run(&placed, &elf, operand);
		}
	}
	arguments_free(&placed);
	free(typed.items);
	free(operand);
	return 0;
}
