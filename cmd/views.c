#include "cmd/views.h"

#include <stdlib.h>

#include "plan/events.h"
#include "plan/load_address.h"
#include "run/labels.h"
#include "run/needs.h"

/* Only the kernel can say that it is none, and only if it is told of it. */
static bool is_dubious(const struct fetch *fetch)
{
	return fetch->unclosed || fetch->trailer.length ||
	       (fetch->form == FORM_KERNELS && fetch->base == FETCH_OTHER &&
		!strview_has_prefix(fetch->spelling, "@") &&
		!strview_has_prefix(fetch->spelling, "\\"));
}

/* -t shows them all. */
static void use_typed_values(const struct hits *hits)
{
	struct name_list unused = { 0 };

	must(values_check_names(&hits->values));
	for (size_t i = 0; i < hits->values.typed_count; i++) {
		struct named_value *value = &hits->values.items[i];
		struct strview typed = value->fetch->typed;

		value->is_used |= hits->prints || is_dubious(value->fetch);
		if (!value->is_used && typed.start)
			name_list_add(&unused, "%.*s", (int)typed.length, typed.start);
	}
	if (unused.count)
		report_warning("%s: not fetched, since -c uses only what -k, -H or -w names",
			       name_list_close(&unused));
}

static unsigned stack_bytes(void)
{
	const char *text = getenv("UPROBE_STACK_BYTES");
	char *end = NULL;
	unsigned long long size = text && *text ? strtoull(text, &end, 10) : STACK_USUAL_SIZE;

	if ((end && *end) || size < FETCH_MAX_COPY || size > STACK_MAX_SIZE)
		die("UPROBE_STACK_BYTES=%s: is not a number from 512 to 16384", text);
	return (unsigned)size / 8 * 8;
}

/* Only records tell a call from a jump back to the first instruction. */
static void mark_counted_sites(const struct plan *plan)
{
	for (struct site *site = plan->sites; site < plan->sites + plan->site_count; site++)
		site->is_counted = site->role == ROLE_ENTRY && !site->point->loops;
}

void views_open(struct views *views, struct plan *plan, const struct query *query)
{
	const struct probe_spec *spec = query->specs;
	struct hits *hits = &views->hits;
	struct columns *out = &views->output.rows;

	hits->plan = plan;
	hits->prints = query->mode == MODE_TRACE;
	hits->pairs = spec_is_timed(spec);
	hits->shows_entries = spec->entry;
	hits->shows_returns = spec->exit;
	hits->needs_pid = hits->prints && query->format == FORMAT_JSON;
	hits->hits_left = query->max_count ? query->max_count : UINT64_MAX;
	hits->stack_bytes = stack_bytes();
	hits->awaits_exec = hits->keeps_programs = query->command;
	hits->view = hits->prints ? rows_print : summary_take;
	hits->view_context = hits->prints ? (void *)&views->rows : &views->summary;
	hits->walker.images.demangles = query->demangles;
	views->rows.hits = hits;
	views->rows.out = out;
	views->summary = (struct summary){ .hits = hits,
					   .out = out,
					   .has_percentiles = query->aggregate_count > 3,
					   .has_seconds = query->interval };
	out->style = query->format == FORMAT_JSON ? ROWS_JSON : ROWS_TABBED;

	values_make(&hits->values, plan);
	if (query->filter)
		must(filter_make(&hits->filter, query->filter, &hits->values, plan, hits->pairs));
	must(summary_choose(&views->summary, hits, query));
	use_typed_values(hits);
	must(needs_work_out(hits));
	hits_prepare(hits);
	if (hits->stack_size)
		load_address_add_sites(plan);
	/* These may have the names of -S. */
	for (size_t i = 0; hits->stack_size && i < plan->probed_count; i++)
		images_of_target(&hits->walker.images, plan->probed[i].target);
	if (!hits->prints && !hits->shows_returns && !hits->filter.is_ours && !query->key_count &&
	    !query->histogram && !query->interval && !query->max_count)
		mark_counted_sites(plan);
	/* A relay has one event for its entries. */
	events_for_run(plan, hits->result ? UINT32_MAX : EVENTS_CHEAPEST_SIZE);
	must(needs_check_events(hits));
	/* Reads are checked by fetching strings, which could make the kernel warn. */
	faults_plan(&hits->faults, plan, &hits->values, query->force || !fetch_strings_can_panic());

	must(output_open(&views->output, query->output, plan));
	if (query->format != FORMAT_JSON && views->output.is_terminal)
		out->style = ROWS_ALIGNED;
	hits->indents = out->style == ROWS_ALIGNED && hits->pairs;
	labels_make(hits, plan);
}

void views_close(struct views *views)
{
	hits_free(&views->hits);
	labels_free(&views->hits);
	summary_free(&views->summary);
	rows_free(&views->rows);
}
