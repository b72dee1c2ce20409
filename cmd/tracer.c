#include "cmd/tracer.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "cmd/command.h"
#include "locate/debuggers.h"
#include "plan/retprobe.h"
#include "run/diagnose.h"
#include "run/own_traps.h"
#include "run/pipe_peers.h"
#include "run/recorder.h"
#include "run/signals.h"
#include "run/tracee.h"
#include "run/watcher.h"
#include "support/clock.h"

/* Waking for every hit would feed back through whoever prints our output. */
enum { ROUND_MS = 50, RECORDS_PER_FLUSH = 256, LOOK_NS = 1000000000 };

/* While stacks are copied in part, all the deep ones are cut until we have seen the first. */
enum { SHORT_COPY_ROUND_MS = 10 };

/* The kernel's counts have no times, so they end when they are read. */
enum { MOST_DELAY_NS = 100000000 };

/* What the run waits for besides records. */
enum { WAIT_TRACEE, WAIT_OUTPUT, WAIT_FILES, WAIT_WATCHER, WAIT_BIRTHS };

/* By the instance's clock. */
struct schedule {
	uint64_t origin; /* of the rows' SECONDS: just before COMMAND starts */
	uint64_t start, end, next_report;
};

struct tracer {
	const struct query *query;
	const struct plan *plan;
	const struct matches *matches;
	const struct pipeline *pipeline;
	struct output *output;
	double budget;              /* in CPUs */
	struct trap_time trap_time; /* zeroed unless the rows need it */

	struct instance instance;
	struct recorder recorder;
	struct hits hits;
	struct tracee tracee;
	struct watcher watcher;
	struct filewatch filewatch;
	struct diagnosis diagnosis;
	struct schedule schedule;
	bool is_recording;
	pid_t cleaner; /* the one process that is to clean up at its exit, or 0 */
};

/* Static, for the two callbacks that take no context. */
static struct tracer the_tracer;

static uint64_t now(const struct tracer *tracer)
{
	uint64_t time = 0;

	must(ringbuf_now(&tracer->instance.ringbuf, &time));
	return time;
}

static bool prints_hits(const struct tracer *tracer)
{
	return tracer->query->mode == MODE_TRACE;
}

static struct task_ids *ids_of(struct tracer *tracer)
{
	return &tracer->hits.calls.processes.ids;
}

static bool shows_ids(const struct tracer *tracer)
{
	const struct values *values = &tracer->recorder.run->values;

	return prints_hits(tracer) || values_using(values, FORM_PID) ||
	       values_using(values, FORM_TID);
}

static bool has_enough_hits(const struct tracer *tracer)
{
	return sink_chain_is_full(tracer->pipeline->first);
}

/* The instance goes first, or the kernel would stop to wipe its buffer for each event. */
static bool clean_up(struct tracer *tracer)
{
	struct instance *instance = &tracer->instance;
	struct watcher *watcher = &tracer->watcher;

	tracer->cleaner = 0;
	watcher_stop(watcher);
	recorder_release(&tracer->recorder);

	bool is_sound = succeeds(task_ids_close(ids_of(tracer)));

	is_sound &= succeeds(instance_remove(instance));
	is_sound &= succeeds(recorder_remove(&tracer->recorder));
	/* A watcher that was killed may have left an instance and an event of its own. */
	if (watcher->pid && watcher->report.cause == WATCHER_DIED)
		runs_remove(&instance->run, &instance->tracefs);
	/* If anything is left, the watcher stays, and tries again after our end. */
	if (is_sound)
		watcher_dismiss(watcher);
	return is_sound;
}

/* If memory runs out amid the cleaning, the watcher finishes it. */
static void clean_up_at_exit(void)
{
	if (the_tracer.cleaner == getpid())
		clean_up(&the_tracer);
}

static const struct salvage *find_salvage(void)
{
	return watcher_drained(&the_tracer.watcher);
}

static bool has_tracee_ended(const struct tracee *tracee)
{
	return tracee->count && tracee->ended_count == tracee->count;
}

static bool has_ended_well(const struct watcher_report *report)
{
	return report->cause == WATCHER_ASKED || report->cause == WATCHER_DEADLINE;
}

static void explain_early_end(const struct tracer *tracer)
{
	const struct watcher_report *report = &tracer->watcher.report;
	const struct site *site = &tracer->plan->sites[report->hottest_site];

	if (report->cause == WATCHER_DIED)
		report_error(WATCHER_DEATH);
	else if (report->cause == WATCHER_DISABLED)
		report_error(
			"the run's events were disabled by something else, such as trace-cmd reset, so hits are missing and the run has ended");
	else if (report->cause == WATCHER_FAILED)
		report_error(
			"%s; so the cost to other processes is not known, and the run has ended; "
			"--budget off does without",
			report->err);
	else if (report->blames_switches)
		report_error(
			"-W: recording the switches of all threads costs about %.0f%% of a CPU, "
			"which passes the budget of %g%%, so the run has ended; choose "
			"processes with -p, or use --budget PERCENT or --budget off",
			100 * report->share, 100 * tracer->budget);
	else
		report_error(
			"%s: its probes in %s cost processes that were not chosen %.0f%% of a CPU, "
			"which passes the budget of %g%%, so the run has ended; probe a function "
			"that they call less, give a COMMAND its own copy with --isolate, choose "
			"them with -p, or use --budget PERCENT or --budget off",
			site_function_name(site), site->target->whole_path, 100 * report->share,
			100 * tracer->budget);
}

static void warn_of_debuggers(const struct plan *plan)
{
	struct pid_list debugged = debuggers_find_debugged();

	for (size_t i = 0; i < plan->probed_count; i++)
		debuggers_warn(&debugged, plan->probed[i].target->found.path);
	free(debugged.items);
}

static void stop_recording(struct tracer *tracer)
{
	const struct watcher_report *report = &tracer->watcher.report;
	struct schedule *schedule = &tracer->schedule;

	tracer->is_recording = false;
	watcher_stop(&tracer->watcher);
	must(instance_set(&tracer->instance, "tracing_on", "0"));

	uint64_t elapsed = report->time ? clock_now() - report->time : 0;
	uint64_t time = now(tracer) + RINGBUF_ROUNDING_NS - elapsed;

	schedule->end = earlier(schedule->end, time > schedule->start ? time : schedule->start);

	const char *err = recorder_take_counts(&tracer->recorder, &tracer->watcher.salvage);

	/* Whatever disabled the events may have removed their counts too. */
	if (report->cause != WATCHER_DISABLED)
		must(err);
	if (tracer->recorder.is_counting && time > schedule->end + MOST_DELAY_NS)
		report_error("-d: uprobe was held up, so the counts may cover %" PRIu64 " ms more",
			     (time - schedule->end) / NS_PER_MS);
	recorder_disable(&tracer->recorder);
	if (tracer->filewatch.overwritten)
		report_error("%s: was overwritten during the run, so probing has stopped: "
			     "breakpoints at the old offsets corrupt the new code",
			     tracer->filewatch.overwritten->found.path);
	if (!has_ended_well(report))
		explain_early_end(tracer);
	if (report_level != REPORT_QUIET)
		warn_of_debuggers(tracer->plan);
}

/* This also runs while the output is stuck: every process that maps the file pays for a probe. */
static void stop_if_over(void *context)
{
	struct tracer *tracer = context;
	struct pollfd *waits = tracer->instance.ringbuf.waits;
	uint64_t end = tracer->schedule.end;

	if (!tracer->is_recording)
		return;
	poll(waits, RINGBUF_EXTRA_WAITS, 0);
	if (waits[WAIT_OUTPUT].revents)
		output_take_hangup(tracer->output, waits[WAIT_OUTPUT].revents);
	if (waits[WAIT_BIRTHS].revents)
		must(pidmap_catch_up(&ids_of(tracer)->map));
	if (waits[WAIT_FILES].revents)
		filewatch_take_news(&tracer->filewatch);
	tracer->tracee.ended_count += waits[WAIT_TRACEE].revents != 0;
	waits[WAIT_TRACEE].fd = tracee_next_end(&tracer->tracee);
	if (has_tracee_ended(&tracer->tracee) || tracer->filewatch.overwritten ||
	    signals_received() || tracer->output->error || has_enough_hits(tracer) ||
	    waits[WAIT_WATCHER].revents || tracer->watcher.has_report ||
	    (end != NEVER && now(tracer) >= end))
		stop_recording(tracer);
}

static void tell_of_stacks(struct tracer *tracer)
{
	const struct frames *frames = &tracer->hits.calls.frames;

	if (tracer->is_recording && frames->run->tunes_stacks)
		watcher_tell_of_stacks(&tracer->watcher, frames_needed_size(frames),
				       frames->tally.shortfalls);
}

static void take_records(struct tracer *tracer, uint64_t horizon)
{
	struct ringbuf *ringbuf = &tracer->instance.ringbuf;
	struct output *output = tracer->output;
	struct hits *hits = &tracer->hits;
	const struct record *record;

	must(ringbuf_catch_up(ringbuf, horizon));
	must(task_ids_next_round(ids_of(tracer)));
	hits->is_interrupted = signals_received();
	for (unsigned count = 1; !output->error; count++) {
		must(ringbuf_next(ringbuf, &record));

		bool follows_loss = ringbuf->loss_end > hits->calls.loss_end;

		/* After -m's last call, the returns at hand still give their times. */
		if (!record || (has_enough_hits(tracer) && (prints_hits(tracer) || follows_loss)))
			break;
		if (follows_loss && !hits->calls.loss_end && prints_hits(tracer))
			report_error("the buffer has overflowed, so hits are missing from here on");
		hits_take(hits, record, ringbuf->loss_end);
		if (count % RECORDS_PER_FLUSH)
			continue;
		tell_of_stacks(tracer);
		must(pidmap_catch_up(&ids_of(tracer)->map));
		if (prints_hits(tracer)) {
			output_flush(output);
			stop_if_over(tracer);
			if (signals_insist())
				output->error = ECANCELED;
		}
	}
	hits_catch_up(hits, horizon);
	tell_of_stacks(tracer);
	output_flush(output);
}

static void report_until(struct tracer *tracer, uint64_t time)
{
	pipeline_flush(tracer->pipeline, time, time - tracer->schedule.start);
	output_flush(tracer->output);
}

/* A hit belongs to the interval of its own time, however late it is read. */
static void catch_up(struct tracer *tracer, uint64_t time)
{
	struct schedule *schedule = &tracer->schedule;

	while (schedule->next_report < earlier(time, schedule->end) && !tracer->output->error) {
		take_records(tracer, schedule->next_report);
		if (tracer->query->shows_only_open)
			hits_show_open(&tracer->hits, schedule->next_report);
		report_until(tracer, schedule->next_report);
		schedule->next_report += tracer->query->interval;
	}
	take_records(tracer, earlier(time, schedule->end));
}

/* A signal may end the wait for the lock, since nothing is made by then. */
static void make_instance(struct tracer *tracer)
{
	struct instance *instance = &tracer->instance;
	uint32_t watcher_thread;

	must(tracefs_open(&instance->tracefs, true));
	tracer->cleaner = getpid();
	atexit(clean_up_at_exit);
	tracefs_lock(&instance->tracefs);
	signals_catch();

	const char *err = runs_begin(&instance->run, &instance->tracefs);

	tracefs_unlock(&instance->tracefs);
	must(err);
	report_detail("using the instance and group %s", instance->run.name);
	must(instance_prepare(instance));
	instance->ringbuf.find_salvage = find_salvage;
	must(watcher_find_thread(&tracer->watcher, instance, &watcher_thread));
	must(instance_set_number(instance, "set_event_notrace_pid", watcher_thread));
	tracer->hits.own_thread = instance->own_thread;
}

/* This empties the buffer, and needs our own hits; so it comes before anyone is chosen. */
static void time_traps(struct tracer *tracer)
{
	const struct run_plan *run = tracer->recorder.run;

	if (!(run->needs & NEEDS_CLOCKS))
		return;
	tracer->trap_time = cost_measure(run, &tracer->instance, run->group, TRAP_RECORDS);
	tracer->hits.calls.site_costs = cost_of_each_site(run, &tracer->trap_time);
}

/* Stacks need the IDs too, to read /proc. */
static void open_ids(struct tracer *tracer)
{
	const struct query *query = tracer->query;
	bool follows = shows_ids(tracer) || tracer->recorder.run->locates_files;
	bool maps = (follows || chosen_has_any(&query->chosen)) && query_has_local_pids(query);

	tracer->tracee.ids = ids_of(tracer);
	must(task_ids_open(ids_of(tracer), &tracer->instance, maps, follows));
}

static void mute_readers(struct tracer *tracer)
{
	struct pid_list named = chosen_named(&tracer->query->chosen);
	struct pid_list threads = pipe_peers_find(tracer->output->descriptor, &named);
	struct hits *hits = &tracer->hits;

	must(task_ids_to_recorded(ids_of(tracer), &threads));
	for (size_t i = 0; i < threads.count; i++)
		number_table_set(&hits->pipe_peers, (uint64_t)threads.items[i], 0, hits);
	free(threads.items);
}

static void arm(struct tracer *tracer)
{
	const struct query *query = tracer->query;
	struct filewatch *filewatch = &tracer->filewatch;

	if (chosen_has_any(&query->chosen))
		must(tracee_attach(&tracer->tracee, &tracer->instance, &query->chosen));
	diagnose_begin(&tracer->diagnosis, tracer->matches, tracer->plan, filewatch,
		       &tracer->tracee.processes);
	filewatch_open(filewatch, tracer->plan, query->command);
	if (!filewatch->overwritten)
		must(recorder_install(&tracer->recorder));
	watcher_begin_metering(&tracer->watcher, &tracer->instance);
	progress_wipe();
	breakpoints_look(&tracer->diagnosis.breakpoints);
	if (prints_hits(tracer) && !query->command && ids_of(tracer)->view != IDS_FOREIGN)
		mute_readers(tracer);
	filewatch_take_news(filewatch);
	if (filewatch->overwritten)
		die("%s: was modified while it was being read; try again",
		    filewatch->overwritten->found.path);
	if (signals_received())
		give_up(SIGNALS_TOO_EARLY);
}

static void start_recording(struct tracer *tracer)
{
	const struct query *query = tracer->query;
	struct instance *instance = &tracer->instance;
	struct schedule *schedule = &tracer->schedule;
	struct pollfd *waits = instance->ringbuf.waits;

	must(query->command ? tracee_expect_command(instance) : tracee_exclude_us(instance));
	if (!recorder_begin_counting(&tracer->recorder))
		instance_enlarge(instance, tracer->recorder.run->has_large_records);
	schedule->origin = now(tracer);
	pipeline_start(tracer->pipeline, schedule->origin);
	output_flush(tracer->output);
	if (query->command)
		must(tracee_run(&tracer->tracee, instance, query->command));
	/*
	 * Many busy threads would leave us too little time to read. Whoever made us nice had a
	 * reason.
	 */
	if (nice(0) <= 0)
		(void)!nice(-NZERO);
	must(instance_set(instance, "tracing_on", "1"));
	watcher_expect_events(&tracer->watcher, recorder_enabled_count(&tracer->recorder));
	schedule->start = now(tracer);
	schedule->end = query->duration ? schedule->start + query->duration : NEVER;
	schedule->next_report = query->interval ? schedule->start + query->interval : NEVER;
	if (query->duration)
		watcher_set_deadline(&tracer->watcher,
				     clock_now() + query->duration + RINGBUF_ROUNDING_NS);
	waits[WAIT_TRACEE] = (struct pollfd){ tracee_next_end(&tracer->tracee), POLLIN, 0 };
	waits[WAIT_FILES] = (struct pollfd){ tracer->filewatch.descriptor, POLLIN, 0 };
	waits[WAIT_OUTPUT] = (struct pollfd){ tracer->output->descriptor, 0, 0 };
	waits[WAIT_WATCHER] = (struct pollfd){ tracer->watcher.channel, POLLIN, 0 };
	waits[WAIT_BIRTHS] =
		(struct pollfd){ ids_of(tracer)->map.is_open ? ids_of(tracer)->map.doorbell : -1,
				 POLLIN, 0 };
	tracer->is_recording = true;
}

static const char *noun_of_points(const struct query *query)
{
	size_t markers = 0;

	for (size_t i = 0; i < query->spec_count; i++)
		markers += query->specs[i].pattern.selects_usdt;
	return markers == query->spec_count ? "marker" : markers ? "place" : "function";
}

static void start(struct tracer *tracer)
{
	size_t count = tracer->plan->points.count - tracer->recorder.refused_point_count;

	if (ids_of(tracer)->view == IDS_FOREIGN && shows_ids(tracer))
		report_warning("TIDs are those of the root PID namespace, not of this one");
	if (ids_of(tracer)->view == IDS_FOREIGN && tracer->recorder.run->key.count)
		report_warning(
			"from this PID namespace, threads that are older than the run are not "
			"known to share a process, so their spans may not pair; use -p");
	start_recording(tracer);
	if (tracer->query->command)
		return;
	hits_survey(&tracer->hits, &tracer->tracee.processes);
	report_warning("watching %zu %s%s; Ctrl-C ends it", count, noun_of_points(tracer->query),
		       count == 1 ? "" : "s");
}

static void follow(struct tracer *tracer)
{
	const struct schedule *schedule = &tracer->schedule;

	for (uint64_t time = schedule->start, last_look = time; tracer->is_recording;) {
		uint64_t due = earlier(schedule->end, schedule->next_report);
		uint64_t round = tracer->hits.calls.frames.tally.is_copy_short ? SHORT_COPY_ROUND_MS
									       : ROUND_MS;

		ringbuf_wait(&tracer->instance.ringbuf,
			     due > time ? (int)earlier(round, (due - time) / NS_PER_MS + 1) : 0);
		own_traps_drop();
		stop_if_over(tracer);
		time = now(tracer);
		catch_up(tracer, time);
		if (has_enough_hits(tracer))
			stop_if_over(tracer);
		breakpoints_look(&tracer->diagnosis.breakpoints);
		if (time - last_look >= LOOK_NS) {
			filewatch_note_replaced(&tracer->filewatch);
			last_look = time;
		}
	}
	catch_up(tracer, NEVER);

	enum watcher_cause cause = tracer->watcher.report.cause;

	if (cause != WATCHER_DISABLED && cause != WATCHER_DIED && !tracer->output->error)
		hits_end_open(&tracer->hits, schedule->end);
	hits_finish(&tracer->hits);
	output_flush(tracer->output);
}

/* A point without call sites had its warning before the run. */
static bool has_unseen_return(const struct point *point, void *context)
{
	const struct calls *calls = context;

	return point->call_sites && calls->has_unseen_return[point->number];
}

static void report_loss(const struct query *query, uint64_t lost)
{
	const char *harm =
		query->shows_only_open
			? "the answer is unsound, since what is shown as open may have ended, and what is open may be missing"
		: query->has_spans
			? "the spans around them have no time, and all totals are lower bounds"
		: query->sum_count ? "all totals are lower bounds, and the sums lack their values"
				   : "all totals are lower bounds";

	report_error("%" PRIu64 " event%s lost, so %s: they came too fast; %s", lost,
		     lost == 1 ? " was" : "s were", harm,
		     query->finds_leaks ? "-k caller, or a lower --stack-bytes, records less"
					: "probe fewer functions, or use -w");
}

static int conclude(struct tracer *tracer)
{
	const struct query *query = tracer->query;
	struct output *output = tracer->output;
	struct hits *hits = &tracer->hits;
	uint64_t lost = 0;

	/* What overflows after the last hit of -m is not missed. */
	if (!has_enough_hits(tracer) || hits->calls.loss_end)
		must(ringbuf_count_lost(&tracer->instance.ringbuf, &lost));
	lost += tracer->recorder.lost_count;
	if (has_tracee_ended(&tracer->tracee) && !signals_received())
		tracee_note_survivors(&tracer->tracee, &tracer->instance);
	if (ids_of(tracer)->has_unknown && shows_ids(tracer))
		report_warning(
			"some threads ended before their IDs in this PID namespace could be learnt, "
			"so those are unknown");
	filewatch_take_news(&tracer->filewatch);
	filewatch_note_replaced(&tracer->filewatch);
	retprobe_warn_of_untimed(&tracer->plan->points, has_unseen_return, &hits->calls);
	cost_warn(tracer->recorder.run, &tracer->instance,
		  tracer->trap_time.stepped > 0 ? tracer->trap_time
						: tracer->watcher.report.trap_time,
		  tracer->schedule.end - tracer->schedule.origin);

	bool is_sound = clean_up(tracer) && has_ended_well(&tracer->watcher.report);
	int status = EXIT_DONE;

	if (lost)
		pipeline_take_lost_count(tracer->pipeline, tracer->schedule.end, lost);
	report_until(tracer, tracer->schedule.end);
	pipeline_warn(tracer->pipeline);
	calls_warn(&hits->calls);
	members_warn(&hits->members);
	if (query->shows_only_open && !query->command)
		report_warning("%s: shows only what began during the run",
			       query->finds_leaks ? "--leaks" : "--open");
	if (lost && !output->error)
		report_loss(query, lost);
	is_sound &= !(query->shows_only_open &&
		      (lost || sink_chain_is_unsound(tracer->pipeline->first)));
	diagnose_explain(&tracer->diagnosis, hits, tracer->pipeline->call_counts,
			 &tracer->tracee.processes);
	is_sound &= succeeds(output_close(output));
	if (query->command)
		status = tracee_reap(*query->command);
	else if (output->error)
		status = 128 + SIGPIPE;
	return is_sound ? status : EXIT_TROUBLE;
}

int tracer_run(const struct tracer_job *job)
{
	const struct query *query = job->run->query;
	struct tracer *tracer = &the_tracer;

	*tracer = (struct tracer){
		.query = query,
		.plan = job->run->plan,
		.matches = job->matches,
		.pipeline = job->pipeline,
		.output = job->output,
		.budget = query->budget < 0 ? meter_default_budget() : query->budget,
		.instance.run = *job->name,
	};
	must(output_open(tracer->output, query, tracer->plan, stop_if_over, tracer));
	hits_init(&tracer->hits, job->run, job->pipeline->first);
	if (query->chosen.cgroup_count)
		must(members_open(&tracer->hits.members, &query->chosen,
				  &tracer->hits.calls.processes));
	recorder_init(&tracer->recorder, &tracer->instance, &tracer->hits);
	own_traps_find(job->run);
	must(watcher_start(
		&tracer->watcher,
		&(struct meter_request){
			.run_plan = job->run,
			.run = &tracer->instance.run,
			.matches = job->matches,
			.budget = tracer->budget,
			.has_selection = query->command || chosen_has_any(&query->chosen),
			.wanted = tracer->hits.members.wanted,
		}));
	make_instance(tracer);
	time_traps(tracer);
	open_ids(tracer);
	arm(tracer);
	start(tracer);
	follow(tracer);
	return conclude(tracer);
}
