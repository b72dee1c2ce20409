#include "run/file_offsets.h"

#include <inttypes.h>
#include <stdlib.h>

#include "arch/traps.h"
#include "kernel/kernel_version.h"
#include "run/self_probe.h"
#include "support/report.h"

enum kernels_way { WAY_UNTRIED, WAY_RIGHT, WAY_DOUBLES, WAY_UNKNOWN };

/* Makes the kernel read a word of our own code, by its offset and by half of that offset. */
static enum kernels_way try_in(const struct instance *instance)
{
	const char *code = traps_stepped - (uintptr_t)traps_stepped % 2;
	enum kernels_way way = WAY_UNKNOWN;
	struct self_probe self;

	if (self_probe_open(&self, instance, instance->run.name)) {
		uint64_t offset = (uintptr_t)code - self.bias;
		char *fetches = xasprintf(" true=@%" PRIuPTR ":u32 whole=@+%" PRIu64
					  ":u32 half=@+%" PRIu64 ":u32",
					  (uintptr_t)code, offset, offset / 2);

		if (self_probe_add(&self, traps_emulated, fetches) && self_probe_enable(&self))
			traps_run_emulated();

		char *trace =
			tracefs_read(&instance->tracefs, "instances/%s/trace", instance->run.name);
		uint64_t word = format_number_after(trace, " true=");

		if (word && word == format_number_after(trace, " whole="))
			way = WAY_RIGHT;
		else if (word && word == format_number_after(trace, " half="))
			way = WAY_DOUBLES;
		self_probe_remove(&self);
		free(trace);
		free(fetches);
	}
	self_probe_close(&self);
	return way;
}

static enum kernels_way try_kernel(void)
{
	struct instance instance = { 0 };
	enum kernels_way way = WAY_UNKNOWN;

	if (!kernel_may_double_file_offsets())
		return WAY_RIGHT;
	if (!tracefs_open(&instance.tracefs, true)) {
		runs_name(&instance.run);
		tracefs_lock(&instance.tracefs);
		if (!runs_begin(&instance.run, &instance.tracefs))
			way = try_in(&instance);
		runs_end(&instance.run, &instance.tracefs);
		tracefs_unlock(&instance.tracefs);
	}
	tracefs_close(&instance.tracefs);
	return way;
}

/*
 * Makes the fetch count from the instruction pointer, and tells whether it could. A uretprobe
 * cannot, since its instruction pointer is the caller's.
 */
static bool count_from_instruction(struct fetch *fetch, const struct site *site, int64_t offset)
{
	const char *names = site->target->arch->unwind.names;
	int64_t distance = (int64_t)((uint64_t)offset - site->location.offset);

	if (!names || site->is_uretprobe || distance != (int32_t)distance)
		return false;
	fetch->base = FETCH_REGISTER;
	fetch->register_name = strview_next_word(&names);
	fetch->spelling = (struct strview){ 0 };
	fetch_dereference_base(fetch, (int32_t)distance);
	return true;
}

struct correction {
	struct plan *plan;
	enum kernels_way way;
	const struct fetch *doubtful; /* a fetch that may stay wrong, or NULL */
};

static const char *correct(struct correction *correction, struct fetch *fetch,
			   const struct site *site)
{
	char *end;
	int64_t offset = strtoll(fetch->spelling.start + strlen("@+"), &end, 0);

	/* The kernel reports a malformed offset. A run needs the address, to check the read. */
	if (end != fetch->spelling.start + fetch->spelling.length ||
	    fetch->spelling.length == strlen("@+") ||
	    (query_is_run(correction->plan->query) && count_from_instruction(fetch, site, offset)))
		return NULL;
	if (correction->plan->query->is_dry) {
		if (kernel_may_double_file_offsets())
			correction->doubtful = fetch;
		return NULL;
	}
	if (correction->way == WAY_UNTRIED)
		correction->way = try_kernel();
	if (correction->way == WAY_RIGHT || count_from_instruction(fetch, site, offset))
		return NULL;
	if (correction->way == WAY_UNKNOWN)
		correction->doubtful = fetch;
	else if (offset % 2)
		return fetch_blame(
			fetch,
			"this kernel doubles the offset, and its return probe has no other way to an odd one; use -R, or a run without -f");
	else
		fetch->spelling = strview_of(
			plan_keep(correction->plan, xasprintf("@+%" PRId64, offset / 2)));
	return NULL;
}

static bool reads_by_offset(const struct fetch_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		if (fetch_reads_file_offset(&list->items[i]))
			return true;
	return false;
}

static const char *correct_site(struct correction *correction, struct site *site)
{
	const struct fetch_list *typed = site->fetches;
	struct fetch_list *own = plan_keep_fetches(correction->plan, (struct fetch_list){ 0 });
	const char *err = NULL;

	site->fetches = own;
	for (size_t i = 0; i < typed->count; i++)
		fetch_list_add(own, &typed->items[i]);
	for (size_t i = 0; !err && i < own->count; i++)
		if (fetch_reads_file_offset(&own->items[i]))
			err = correct(correction, &own->items[i], site);
	return err;
}

const char *file_offsets_correct(struct plan *plan)
{
	struct correction correction = { .plan = plan };
	const char *err = NULL;

	for (size_t i = 0; !err && i < plan->site_count; i++)
		if (reads_by_offset(plan->sites[i].fetches))
			err = correct_site(&correction, &plan->sites[i]);
	if (!err && correction.doubtful)
		report_warning(
			"%s",
			fetch_blame(
				correction.doubtful,
				plan->query->is_dry
					? "this kernel may read at twice the offset; a real run tries that, and corrects the line"
					: "this kernel may read at twice the offset, which cannot be tried here"));
	return err;
}
