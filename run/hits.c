#include "run/hits.h"

#include <inttypes.h>
#include <sched.h>
#include <stdlib.h>

#include "run/syserr.h"
#include "support/report.h"

/* A string fallback comes within microseconds, unless its thread is kept from running. */
enum { FALLBACK_PATIENCE_NS = 200000000 };

/* How long a check's result is kept for the record of its hit. No row waits for this. */
#define CHECK_PATIENCE_NS UINT64_C(10000000000)

static const struct event_layout *layout_of(const struct hits *hits, const struct record *record)
{
	unsigned id = record_start(record).event;

	for (size_t i = 0; i < hits->layout_count; i++)
		if (hits->layouts[i].format.id == id)
			return &hits->layouts[i];
	return NULL;
}

/* A site that was moved to a branch is reached only if the branch is not taken. */
static bool is_taken(const struct hit *hit)
{
	unsigned field = hit->sample->layout->flags_field;

	return field && site_is_conditional(hit->site) &&
	       hit->site->target->arch->decoder->is_taken(hit->site->stretch->condition.test,
							  sample_number(hit->sample, field));
}

static void take_probe(struct hits *hits, struct hit *hit)
{
	const struct run_plan *run = hits->calls.run;
	uint64_t site = sample_number(hit->sample, FIELD_SITE);

	if (site >= run->plan->site_count)
		return;
	hit->site = &run->plan->sites[site];
	if (is_taken(hit))
		return;
	if (run->follows_calls)
		hit->stack_pointer = sample_number(hit->sample, FIELD_STACK) +
				     (uint64_t)site_frame_size(hit->site);
	if (run->tracks_threads)
		hit->process = processes_of(&hits->calls.processes, hit->thread);
	if (!hits->members.chosen || members_want(&hits->members, hit))
		calls_take_hit(&hits->calls, hit);
}

static void keep_program(struct hits *hits, const char *path)
{
	for (size_t i = 0; i < hits->program_count; i++)
		if (!strcmp(hits->programs[i], path))
			return;
	if (*path && hits->program_count < HITS_MAX_PROGRAMS)
		hits->programs[hits->program_count++] = xstrdup(path);
}

static void take_exec(struct hits *hits, const struct hit *hit)
{
	const struct run_plan *run = hits->calls.run;
	char *path = sample_text(hit->sample, EXEC_PATH);

	if (path && run->query->command && !hits->awaits_exec)
		keep_program(hits, path);
	hits->awaits_exec = false;
	if (run->tracks_threads)
		calls_exec(&hits->calls, hit, (uint32_t)sample_number(hit->sample, EXEC_OLD_THREAD))
			->layout.program = path;
	else
		free(path);
}

static void take_exit(struct hits *hits, struct hit *hit)
{
	hit->process = processes_find(&hits->calls.processes, hit->thread);
	/* Ctrl-C also kills a COMMAND that hangs, and the user wants to know where it hung. */
	if (hits->is_interrupted && hit->process)
		calls_end_open(&hits->calls, hit, ENDING_OPEN);
	calls_end_thread(&hits->calls, hit->thread, hit->time);
}

static void take_clone(struct hits *hits, struct hit *hit)
{
	struct processes *processes = &hits->calls.processes;
	uint32_t child = (uint32_t)sample_number(hit->sample, CLONE_CHILD);
	uint64_t flags = sample_number(hit->sample, CLONE_FLAGS);

	hit->process = processes_of(processes, hit->thread);
	calls_clone(&hits->calls, hit, child, flags & CLONE_THREAD);
	if (hits->members.chosen && !(flags & CLONE_THREAD))
		members_take_fork(&hits->members,
				  &(struct hit){ hit->time, child,
						 .process = processes_of(processes, child) },
				  flags);
}

static void take_attach(struct hits *hits, struct hit *hit)
{
	hit->thread = (uint32_t)sample_number(hit->sample, ATTACH_THREAD);
	hit->process = processes_of(&hits->calls.processes, hit->thread);
	if (hits->members.chosen && members_take_attach(&hits->members, hit))
		calls_depart(&hits->calls, hit);
}

static void take_failure(struct hits *hits, const struct hit *hit)
{
	uint64_t result = sample_number(hit->sample, FAILURE_RESULT);
	bool is_narrow = hit->sample->layout->format.fields[FAILURE_RESULT].width == 4;

	syserr_take(processes_of(&hits->calls.processes, hit->thread), hit->thread, hit->time,
		    (int32_t)sample_number(hit->sample, FAILURE_NUMBER),
		    is_narrow ? (int32_t)result : (int64_t)result);
}

static void take_switch(struct hits *hits, const struct hit *hit)
{
	/* A higher bit only says that the thread was preempted. */
	enum { SLEEPING_STATES = 0xff };
	const struct processes *processes = &hits->calls.processes;
	uint32_t from = (uint32_t)sample_number(hit->sample, SWITCH_FROM);
	uint32_t to = (uint32_t)sample_number(hit->sample, SWITCH_TO);
	bool sleeps = sample_number(hit->sample, SWITCH_STATE) & SLEEPING_STATES;

	clocks_set_state(processes_find(processes, from), from,
			 sleeps ? THREAD_ASLEEP : THREAD_RUNNABLE, hit->time);
	clocks_set_state(processes_find(processes, to), to, THREAD_RUNNING, hit->time);
}

static void take_wakeup(struct hits *hits, const struct hit *hit)
{
	uint32_t thread = (uint32_t)sample_number(hit->sample, WAKEUP_THREAD);

	clocks_wake(processes_find(&hits->calls.processes, thread), thread, hit->time);
}

static void take_kernels_event(struct hits *hits, struct hit *hit)
{
	switch (hit->sample->layout->kind) {
	case EVENT_EXEC:
		take_exec(hits, hit);
		break;
	case EVENT_EXIT:
		take_exit(hits, hit);
		break;
	case EVENT_CLONE:
		take_clone(hits, hit);
		break;
	case EVENT_FAILURE:
		take_failure(hits, hit);
		break;
	case EVENT_SWITCH:
		take_switch(hits, hit);
		break;
	case EVENT_WAKEUP:
		take_wakeup(hits, hit);
		break;
	default:
		take_attach(hits, hit);
	}
}

static void mute_peer(struct hits *hits, uint32_t thread)
{
	if (!hits->has_muted_peer)
		report_warning("leaving out the readers of this output, such as TID %" PRIu32
			       ": their calls would feed on themselves",
			       task_ids_shown(&hits->calls.processes.ids, thread));
	hits->has_muted_peer = true;
}

static void take_sample(const struct sample *sample, const struct partial_hit *partial,
			void *context)
{
	struct hits *hits = context;
	struct hit hit = { .time = sample->record.time,
			   .thread = record_start(&sample->record).thread,
			   .sample = sample,
			   .partial = partial };

	hits->last_time = hit.time;
	if (sample->layout->kind >= EVENT_EXEC)
		take_kernels_event(hits, &hit);
	else if (hits->pipe_peers.count && number_table_get(&hits->pipe_peers, hit.thread, 0))
		mute_peer(hits, hit.thread);
	else if (!hits->awaits_exec)
		take_probe(hits, &hit);
}

void hits_take(struct hits *hits, const struct record *record, uint64_t loss_end)
{
	struct sample sample = { .record = *record, .layout = layout_of(hits, record) };

	if (loss_end > hits->calls.loss_end) {
		reassembly_settle(&hits->reassembly, UINT64_MAX, true);
		check_results_forget(&hits->check_results, UINT64_MAX);
		hits->calls.loss_end = loss_end;
		hits->awaits_exec = false; /* its record may be among the lost */
		calls_end_all(&hits->calls, hits->last_time, true);
		sink_chain_tell(hits->calls.sink, &(struct news){ NEWS_LOSS, .time = loss_end });
		hits->needs_survey = hits->members.chosen;
	}
	/* The scheduler's records are about others than the thread that makes them. */
	bool is_of_scheduler = sample.layout && sample.layout->kind >= EVENT_SWITCH;

	if (!sample.layout || (record_start(record).thread == hits->own_thread && !is_of_scheduler))
		return;
	if (sample.layout->kind == EVENT_CHECK) {
		check_results_take(&hits->check_results, &sample);
		return;
	}
	if (hits->check_results.by_check.count)
		check_results_apply(&hits->check_results, hits->calls.run, &sample);
	if (!is_of_scheduler && reassembly_needs(&hits->reassembly, sample.layout))
		reassembly_take(&hits->reassembly, &sample);
	else
		take_sample(&sample, NULL, hits);
}

void hits_catch_up(struct hits *hits, uint64_t time)
{
	reassembly_settle(&hits->reassembly, time - FALLBACK_PATIENCE_NS, false);
	if (time > CHECK_PATIENCE_NS)
		check_results_forget(&hits->check_results, time - CHECK_PATIENCE_NS);
	frames_next_round(&hits->calls.frames);
	if (hits->needs_survey)
		members_survey(&hits->members, false);
	hits->needs_survey = false;
}

void hits_show_open(struct hits *hits, uint64_t time)
{
	calls_show_open(&hits->calls, time);
	sink_chain_tell(hits->calls.sink, &(struct news){ NEWS_INTERVAL, .time = time,
							  .processes = &hits->calls.processes });
}

void hits_end_open(struct hits *hits, uint64_t time)
{
	reassembly_settle(&hits->reassembly, UINT64_MAX, false);
	calls_end_open(&hits->calls, &(struct hit){ .time = time }, ENDING_OPEN);
	sink_chain_tell(hits->calls.sink, &(struct news){ NEWS_END, .time = time,
							  .processes = &hits->calls.processes });
}

void hits_finish(struct hits *hits)
{
	reassembly_settle(&hits->reassembly, UINT64_MAX, false);
	calls_end_all(&hits->calls, hits->last_time, false);
}

void hits_survey(struct hits *hits, const struct pid_list *pids)
{
	struct processes *processes = &hits->calls.processes;

	if (hits->members.chosen)
		members_survey(&hits->members, hits->calls.run->locates_files);
	else if (hits->calls.run->tracks_threads && processes->ids.view != IDS_FOREIGN)
		processes_survey(processes, pids, hits->calls.run->locates_files);
}

struct event_layout *hits_add_layout(struct hits *hits, const struct event_layout *planned)
{
	struct event_layout *layout =
		array_add(&hits->layouts, &hits->layout_count, sizeof(*layout));

	*layout = *planned;
	return layout;
}

void hits_init(struct hits *hits, const struct run_plan *run, struct sink *sink)
{
	*hits = (struct hits){ .reassembly = { .on_sample = take_sample, .context = hits },
			       .awaits_exec = run->query->command };
	calls_init(&hits->calls, run, sink);
}

void hits_free(struct hits *hits)
{
	calls_free(&hits->calls);
	check_results_free(&hits->check_results);
	reassembly_free(&hits->reassembly);
	free(hits->layouts);
	free(hits->pipe_peers.slots);
	for (size_t i = 0; i < hits->program_count; i++)
		free(hits->programs[i]);
}
