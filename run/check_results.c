#include "run/check_results.h"

#include <stdlib.h>

#include "kernel/edgecheck.h"

struct pending_check {
	struct edgecheck_result rounds[EDGECHECK_ROUNDS];
	uint64_t time;
	struct pending_check *next_unused;
};

static uint64_t owner_of(const struct sample *sample, uint32_t site)
{
	return (uint64_t)record_start(&sample->record).thread << 32 | site;
}

/* Closed checks are reused: while libc is probed, each malloc() of ours traps too. */
static struct pending_check *open_check(struct check_results *results, uint64_t owner,
					unsigned number)
{
	struct pending_check *check = number_table_get(&results->by_check, owner, number);

	if (check)
		return check;
	check = results->unused ? results->unused : xcalloc(1, sizeof(*check));
	results->unused = check->next_unused;
	*check = (struct pending_check){ 0 };
	number_table_set(&results->by_check, owner, number, check);
	return check;
}

static void close_check(struct check_results *results, uint64_t owner, uint64_t number,
			struct pending_check *check)
{
	number_table_set(&results->by_check, owner, number, NULL);
	check->next_unused = results->unused;
	results->unused = check;
}

void check_results_take(struct check_results *results, const struct sample *sample)
{
	struct edgecheck_result result = edgecheck_read(&sample->record, &sample->layout->format);
	struct pending_check *check =
		open_check(results, owner_of(sample, result.site), result.check);

	check->time = sample->record.time;
	for (unsigned i = 0; i < EDGECHECK_ROUNDS; i++)
		if (result.rounds >> i & 1)
			check->rounds[i] = result;
}

/* Another thread may have changed a pointer between the rounds, so each must have the address. */
static void apply(struct check_results *results, struct sample *sample, uint32_t site,
		  unsigned number)
{
	uint64_t owner = owner_of(sample, site);
	struct pending_check *check = number_table_get(&results->by_check, owner, number);
	uint64_t is_readable = false, is_unreadable = true;

	if (!check)
		return;
	for (unsigned i = 0; i < EDGECHECK_ROUNDS; i++) {
		const struct edgecheck_result *round = &check->rounds[i];
		bool is_valid =
			round->rounds && (site == EDGECHECK_BUFFER_SITE ||
					  round->address == faults_edge_address(sample, number));

		is_readable |= is_valid && round->state == MEMORY_READABLE;
		is_unreadable &= is_valid && round->state == MEMORY_UNREADABLE;
	}
	sample->readable_edges |= is_readable << number;
	sample->unreadable_edges |= is_unreadable << number;
	close_check(results, owner, number, check);
}

void check_results_apply(struct check_results *results, const struct run_plan *run,
			 struct sample *sample)
{
	const struct event_layout *layout = sample->layout;
	/* The trigger comes before the buffer's checks, so it takes any that are left over. */
	bool has_buffer = run->buffer &&
			  (layout->kind == EVENT_RETURN || layout->kind == EVENT_STRING_FALLBACK ||
			   layout->kind == EVENT_SYNTH_TRIGGER);

	for (enum edge edge = 0; has_buffer && edge < EDGE_COUNT; edge++)
		apply(results, sample, EDGECHECK_BUFFER_SITE,
		      EDGE_COUNT * EDGECHECK_BUFFER_PAIR + edge);
	for (unsigned number = 0; number < layout->check_count; number++)
		apply(results, sample, (uint32_t)sample_number(sample, FIELD_SITE), number);
}

void check_results_forget(struct check_results *results, uint64_t time)
{
	const struct number_table *table = &results->by_check;

	/* A removal may move another item into that slot. */
	for (size_t i = 0; table->count && i < table->capacity;) {
		struct number_slot slot = table->slots[i];
		struct pending_check *check = slot.item;

		if (check && check->time < time)
			close_check(results, slot.first, slot.second, check);
		else
			i++;
	}
}

void check_results_free(struct check_results *results)
{
	number_table_free_items(&results->by_check);
	while (results->unused) {
		struct pending_check *next = results->unused->next_unused;

		free(results->unused);
		results->unused = next;
	}
}
