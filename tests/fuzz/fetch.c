/* libFuzzer target: "AK ARGUMENTS", where A picks the architecture and K the kinds of probe and
 * of command. A filter may follow a tab. */
#include <stdlib.h>

#include "kernel/line.h"
#include "plan/arguments.h"
#include "plan/validity.h"
#include "run/compile.h"
#include "sinks/pipeline.h"
#include "support/report.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The fetches of a line, each after a space, for the caller to free. */
static char *text_of(const struct fetch_list *list)
{
	struct probe probe = { .event = "e", .location.path = "/f", .fetches = list };

	AUTOFREE char *line = line_adding(&probe);

	return xstrdup(line + strlen("p:e /f:0x0"));
}

static void check_placed(const struct fetch_list *list)
{
	char *text = text_of(list);

	if (strpbrk(text, "\n\r#\xa0") || (*text && *text != ' ') ||
	    !line_spells_fetches(text, list))
		abort();
	free(text);
}

/* Parsing loses nothing. A line has no place for a second factor, so a product keeps its word. */
static void check_typed(const struct fetch_list *typed, const char *operand)
{
	char *text = text_of(typed);
	const char *rest = text;
	const struct fetch *fetch = typed->items;

	for (struct strview word; (word = strview_next_word(&operand)).length; fetch++) {
		struct strview spelt = strview_next_word(&rest);

		if (!spelt.length ||
		    !strview_equals(word, fetch->factor.start ? fetch->typed : spelt))
			abort();
	}
	free(text);
}

static void check_run_lines(const struct run_plan *run)
{
	for (size_t i = 0; i < run->probe_event_count; i++) {
		const struct run_event *event = &run->events[i];

		if (strpbrk(event->lines[0], "\n\r#\xa0") ||
		    (event->filter && strpbrk(event->filter, "\n\r")))
			abort();
	}
}

/* Plans a trace of one entry. */
static void check_run(const struct placed_arguments *placed, const struct plan_values *values,
		      const struct elf *elf, const char *filter)
{
	static const struct arch arch;
	static const struct function label = { .name = "f" };
	static const struct probe_spec spec = { .entry = true, .exit = true };
	static struct target target = { .arch = &arch };
	struct query query = { .mode = MODE_TRACE,
			       .specs = &spec,
			       .spec_count = 1,
			       .filter = filter,
			       .is_dry = true };
	struct point point = {
		.target = &target, .label = &label, .spec = &spec, .on_return = &placed->on_return
	};
	struct plan plan = { .points = { .items = &point, .count = 1 },
			     .sites = xcalloc(1, sizeof(struct site)),
			     .site_count = 1,
			     .query = &query,
			     .values = *values };
	struct pipeline pipeline = { 0 };
	struct run_plan run;

	target.elf = *elf;
	*plan.sites = (struct site){ .point = &point,
				     .target = &target,
				     .location.path = "/f",
				     .fetches = &placed->on_entry };
	if (!run_plan_init(&run, &query, &plan) && !pipeline_make(&pipeline, &run, NULL) &&
	    !compile_run(&run, &plan, sink_chain_needs(pipeline.first), "g")) {
		check_run_lines(&run);
		filter_judge(&run.filter,
			     &(struct call){ .point = &point,
					     .task = { .comm = "comm", .comm_size = 4 },
					     .is_timed = true });
	}
	pipeline_free(&pipeline);
	run_plan_free(&run);
	/* Those are borrowed. */
	plan.points = (struct points){ 0 };
	plan.values = (struct plan_values){ 0 };
	plan_free(&plan);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const uint16_t machines[] = { EM_X86_64, EM_386,  EM_AARCH64, EM_ARM,
					     EM_PPC64,  EM_S390, EM_MIPS,    EM_NONE };
	struct placed_arguments placed = { 0 };
	struct plan_values values = { 0 };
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
		.values = &values,
		.convention = data[1] / 4 % CONVENTION_COUNT,
	};

	if (!arguments_parse(&typed, &operand, 1)) {
		check_typed(&typed, operand);
		if (!arguments_place(&placed, &typed, &rules)) {
			if (!rules.is_run) {
				check_placed(&placed.on_entry);
				check_placed(&placed.on_return);
			}
			if (!validity_check(&placed.on_entry, abi_of(&elf), rules.is_run, true))
				check_run(&placed, &values, &elf, strchr(operand, '\t'));
		}
	}
	arguments_free(&placed);
	plan_values_free(&values);
	free(typed.items);
	free(operand);
	return 0;
}
