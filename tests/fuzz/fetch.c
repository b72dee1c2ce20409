/* libFuzzer target: "AK ARGUMENTS", where A picks the architecture and K the kinds of probe. */
#include <stdlib.h>

#include "kernel/line.h"
#include "plan/validity.h"
#include "support/report.h"
#include "watch/filter.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The fetches of a line, each after a space, for the caller to free. */
static char *text_of(const struct fetch_list *list)
{
	struct probe probe = { .event = "e", .location.path = "/f", .fetches = list };

	return format_text("%s", line_adding(&probe) + strlen("p:e /f:0x0"));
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

	for (struct word word; (word = word_next(&operand)).length;)
		if (!word_equals(word, word_next(&rest)))
			abort();
	free(text);
}

/* The operand serves as the filter too, since it holds the names. */
static void check_filter(const struct placed_arguments *placed, const char *operand)
{
	struct point point = { 0 };
	struct plan plan = { .points = { &point, 1 },
			     .arguments = { *placed },
			     .on_return = &placed->on_return };

	report_level = REPORT_QUIET;
	(void)filter_check(operand, &plan);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const uint16_t machines[] = { EM_X86_64, EM_386,  EM_AARCH64, EM_ARM,
					     EM_PPC64,  EM_S390, EM_MIPS,    EM_NONE };
	struct placed_arguments placed = { 0 };
	struct fetch_list typed;

	if (size < 2)
		return 0;

	char *operand = strndup((const char *)data + 2, size - 2);
	struct elf elf = {
		.machine = machines[data[0] % COUNT_OF(machines)],
		.word_size = data[0] & 8 ? 4 : 8,
		.file.big_endian = data[0] & 64,
	};
	struct argument_rules rules = {
		.wants_entry = data[1] % 4 != 1,
		.wants_return = data[1] % 4 != 0,
		.elf = &elf,
		.convention = data[1] / 4 % CONVENTION_COUNT,
	};

	if (!arguments_parse(&typed, &operand, 1)) {
		check_typed(&typed, operand);
		if (!arguments_place(&placed, &typed, &rules)) {
			check_placed(&placed.on_entry);
			check_placed(&placed.on_return);
			(void)validity_check(&placed.on_entry, abi_of(&elf));
			check_filter(&placed, operand);
		}
	}
	arguments_free(&placed);
	free(typed.items);
	free(operand);
	return 0;
}
