/* -t and -c: add a plan's probes privately, show their hits, and remove them. */
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "cmd/selection.h"
#include "cmd/views.h"
#include "locate/debuggers.h"
#include "plan/retprobe.h"
#include "run/diagnose.h"
#include "run/pipe_peers.h"
#include "run/recorder.h"
#include "run/signals.h"
#include "run/tracee.h"
#include "run/watcher.h"
#include "support/clock.h"
#include "support/report.h"

/* Waking for every hit would feed back through whoever prints our output. */
enum { ROUND_MS = 50, RECORDS_PER_FLUSH = 256, LOOK_NS = 1000000000 };

/* The kernel's counts have no times, so they end when they are read. */
enum { MOST_DELAY_NS = 100000000 };

/* The instance's clock is read in whole microseconds, so a record may seem this much later. */
enum { ROUNDING_NS = 2000 };

enum { WAIT_TRACEE, WAIT_OUTPUT, WAIT_FILES, WAIT_WATCHER };

/* By the instance's clock. */
struct schedule {
	uint64_t start, end;
	uint64_t interval, next_report;
};

/* Static, for the handler that cleans up when the program ends early. */
static struct instance instance;
static struct recorder recorder;
static struct views views;
static struct tracee tracee;
static struct filewatch filewatch;
static struct diagnosis diagnosis;
static struct schedule schedule;
static struct watcher watcher;
static double budget; /* in CPUs */
static bool is_recording;
static pid_t cleaner; /* the one process that is to clean up at its exit, or 0 */

static struct hits *const hits = &views.hits;
static struct output *const output = &views.output;

static uint64_t now(void)
{
	uint64_t time = 0;

	must(ringbuf_now(&instance.ringbuf, &time));
	return time;
}

/* The instance goes first, or the kernel would stop to wipe its buffer for each event. */
static bool clean_up(void)
{
	cleaner = 0;
	watcher_stop(&watcher);
	recorder_release(&recorder);

	bool is_sound = succeeds(instance_remove(&instance));

	is_sound &= succeeds(recorder_remove(&recorder));
	/* A watcher that was killed may have left an instance and an event of its own. */
	if (watcher.pid && watcher.report.cause == WATCHER_DIED)
		runs_remove(&instance.run, &instance.tracefs);
	/* If anything is left, the watcher stays, and tries again after our end. */
	if (is_sound)
		watcher_dismiss(&watcher);
	return is_sound;
}

/* If memory runs out amid the cleaning, the watcher finishes it. */
static void clean_up_at_exit(void)
{
	if (cleaner == getpid())
		clean_up();
}

static bool has_tracee_ended(void)
{
	return tracee.count && tracee.ended_count == tracee.count;
}

static const struct salvage *find_salvage(void)
{
	return watcher_drained(&watcher);
}

static bool has_ended_well(void)
{
	return watcher.report.cause == WATCHER_ASKED || watcher.report.cause == WATCHER_DEADLINE;
}

static void explain_early_end(const struct watcher_report *report)
{
	const struct site *site = &recorder.plan->sites[report->hottest_site];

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
	else
		report_error(
			"%s: its probes in %s cost processes that were not chosen %.0f%% of a CPU, "
			"which passes the budget of %g%%, so the run has ended; probe a function "
			"that they call less or a private copy of the file, choose them with -p, "
			"or use --budget PERCENT or --budget off",
			site->point->label->name, site->target->whole_path, 100 * report->share,
			100 * budget);
}

static void warn_of_debuggers(const struct plan *plan)
{
	struct pid_list debugged = debuggers_find_debugged();

	for (size_t i = 0; i < plan->probed_count; i++)
		debuggers_warn(&debugged, plan->probed[i].target->found.path);
	free(debugged.items);
}

static void stop_recording(void)
{
	is_recording = false;
	watcher_stop(&watcher);
	must(instance_set(&instance, "tracing_on", "0"));

	uint64_t elapsed = watcher.report.time ? clock_now() - watcher.report.time : 0;
	uint64_t time = now() + ROUNDING_NS - elapsed;

	schedule.end = earlier(schedule.end, time > schedule.start ? time : schedule.start);

	const char *err = recorder_take_counts(&recorder, &watcher.salvage);

	/* Whatever disabled the events may have removed their counts too. */
	if (watcher.report.cause != WATCHER_DISABLED)
		must(err);
	if (recorder.is_counting && time > schedule.end + MOST_DELAY_NS)
		report_error("-d: uprobe was held up, so the counts may cover %" PRIu64 " ms more",
			     (time - schedule.end) / NS_PER_MS);
	recorder_disable(&recorder);
	if (filewatch.overwritten)
		report_error("%s: was overwritten during the run, so probing has stopped: "
			     "breakpoints at the old offsets corrupt the new code",
			     filewatch.overwritten->found.path);
	if (!has_ended_well())
		explain_early_end(&watcher.report);
	if (report_level != REPORT_QUIET)
		warn_of_debuggers(recorder.plan);
}

/* Also runs while the output is stuck: every process that maps the file pays for the probes. */
static void stop_if_over(void)
{
	struct pollfd *waits = instance.ringbuf.waits;

	if (!is_recording)
		return;
	poll(waits, RINGBUF_EXTRA_WAITS, 0);
	/* Fail as the next write would, since there may never be another hit. */
	if (waits[WAIT_OUTPUT].revents && !output->error) {
		output->error = waits[WAIT_OUTPUT].revents & POLLNVAL ? EBADF
				: output->is_terminal                 ? EIO
								      : EPIPE;
		if (output->error == EPIPE)
			raise(SIGPIPE);
	}
	if (waits[WAIT_FILES].revents)
		filewatch_take_news(&filewatch);
	tracee.ended_count += waits[WAIT_TRACEE].revents != 0;
	waits[WAIT_TRACEE].fd = tracee_next_end(&tracee);
	if (has_tracee_ended() || filewatch.overwritten || signals_received() || output->error ||
	    !hits->hits_left || waits[WAIT_WATCHER].revents || watcher.has_report ||
	    (schedule.end != NEVER && now() >= schedule.end))
		stop_recording();
}

static void flush(void)
{
	output_flush(output, stop_if_over);
}

static void take_records(uint64_t horizon)
{
	struct ringbuf *ringbuf = &instance.ringbuf;
	const struct record *record;

	must(ringbuf_catch_up(ringbuf, horizon));
	hits->is_interrupted = signals_received();
	for (unsigned count = 1; !output->error; count++) {
		const char *err = ringbuf_next(ringbuf, &record);

		if (err) /* must() would be a call for each hit */
			give_up(err);
		/* After the last hit of -m, the returns that are at hand still give their times. */
		if (!record ||
		    (!hits->hits_left && (hits->prints || ringbuf->loss_end > hits->loss_end)))
			break;
		if (ringbuf->loss_end && !hits->loss_end && hits->prints)
			report_error("the buffer has overflowed, so hits are missing from here on");

		uint32_t muted_peer = hits->muted_peer;

		hits_take(hits, record, ringbuf->loss_end);
		if (hits->muted_peer != muted_peer)
			report_warning(
				"leaving out the readers of this output, such as TID %" PRIu32
				": their calls would feed on themselves",
				hits->muted_peer);
		if (hits->prints && count % RECORDS_PER_FLUSH == 0) {
			flush();
			stop_if_over();
			if (signals_insist())
				output->error = ECANCELED;
		}
	}
	hits_catch_up(hits, horizon);
	flush();
}

/* A hit belongs to the interval of its own time, however late it is read. */
static void catch_up(uint64_t time)
{
	while (schedule.next_report < earlier(time, schedule.end) && !output->error) {
		take_records(schedule.next_report);
		summary_print(&views.summary, schedule.next_report - schedule.start, flush);
		schedule.next_report += schedule.interval;
	}
	take_records(earlier(time, schedule.end));
}

/* 5% of the machine, or a quarter of one CPU if that is more. */
static double default_budget(void)
{
	double share = 0.05 * (double)sysconf(_SC_NPROCESSORS_ONLN);

	return share > 0.25 ? share : 0.25;
}

static void start_watcher(const struct query *query, const struct file_list *named)
{
	budget = query->budget >= 0 ? query->budget : default_budget();
	runs_name(&instance.run);
	must(watcher_start(&watcher, &(struct meter_request){
					     .hits = hits,
					     .run = &instance.run,
					     .named = named,
					     .budget = budget,
					     .has_selection = query->command || query->pids.count,
				     }));
}

/* A signal may end the wait for the lock, since nothing is made by then. */
static void make_instance(void)
{
	must(tracefs_open(&instance.tracefs, true));
	cleaner = getpid();
	atexit(clean_up_at_exit);
	tracefs_lock(&instance.tracefs);
	signals_catch();

	const char *err = runs_begin(&instance.run, &instance.tracefs);

	tracefs_unlock(&instance.tracefs);
	must(err);
	report_detail("using the instance and group %s", instance.run.name);
	must(instance_prepare(&instance));
	instance.ringbuf.find_salvage = find_salvage;

	uint32_t watcher_thread;

	must(watcher_find_thread(&watcher, &instance, &watcher_thread));
	must(instance_set_number(&instance, "set_event_notrace_pid", watcher_thread));
	hits->own_thread = instance.own_thread;
	hits->shares_pids = hits->walker.trusts_proc = instance.own_thread == (uint32_t)getpid();
}

static void warn_of_other_files(const struct plan *plan, const struct file_list *named)
{
	struct name_list others = { 0 };

	for (size_t i = 0; i < plan->probed_count; i++)
		if (!file_list_has(named, plan->probed[i].target->found.path))
			name_list_add(&others, "%s", plan->probed[i].target->whole_path);
	if (others.count)
		report_warning(
			"also probing %s, to follow calls or to read stacks; every process that "
			"runs the code there traps",
			name_list_close(&others));
}

static void arm(const struct query *query)
{
	if (query->pids.count)
		must(tracee_attach(&tracee, &instance, &query->pids));
	diagnose_foresee(&diagnosis, &tracee.processes);
	filewatch_open(&filewatch, recorder.plan, query->command);
	if (!filewatch.overwritten)
		must(recorder_install(&recorder));
	watcher_begin_metering(&watcher, &instance);
	progress_wipe();
	breakpoints_look(&diagnosis.breakpoints);
	if (hits->prints && !query->command && hits->shares_pids)
		pipe_peers_find(&hits->pipe_peers, output->descriptor, &query->pids);
	filewatch_take_news(&filewatch);
	if (filewatch.overwritten)
		die("%s: was modified while it was being read; try again",
		    filewatch.overwritten->found.path);
	if (signals_received())
		must(SIGNALS_TOO_EARLY);
}

static void start(const struct query *query)
{
	size_t count = hits->tally_count - recorder.refused_point_count;
	struct pollfd *waits = instance.ringbuf.waits;

	if (!hits->shares_pids && (hits->prints || values_using(&hits->values, FORM_PID) ||
				   values_using(&hits->values, FORM_TID)))
		report_warning("TIDs are those of the root PID namespace, not of this one");
	if (hits->prints)
		rows_print_heading(&views.rows);
	flush();
	must(query->command ? tracee_expect_command(&instance) : tracee_exclude_us(&instance));
	if (!recorder_begin_counting(&recorder))
		instance_enlarge(&instance, hits->has_large_records);
	views.rows.start_time = now();
	if (query->command)
		must(tracee_run(&tracee, &instance, query->command));
	/* Or many busy threads leave too little time to read. Whoever made us nice has a reason. */
	if (nice(0) <= 0)
		(void)!nice(-NZERO);
	must(instance_set(&instance, "tracing_on", "1"));
	watcher_expect_events(&watcher, recorder_enabled_count(&recorder));
	schedule.start = now();
	schedule.end = query->duration ? schedule.start + query->duration : NEVER;
	if (query->duration)
		watcher_set_deadline(&watcher, clock_now() + query->duration + ROUNDING_NS);
	schedule.interval = query->interval;
	schedule.next_report = query->interval ? schedule.start + query->interval : NEVER;
	waits[WAIT_TRACEE] = (struct pollfd){ tracee_next_end(&tracee), POLLIN, 0 };
	waits[WAIT_FILES] = (struct pollfd){ filewatch.descriptor, POLLIN, 0 };
	waits[WAIT_OUTPUT] = (struct pollfd){ output->descriptor, 0, 0 };
	waits[WAIT_WATCHER] = (struct pollfd){ watcher.channel, POLLIN, 0 };
	is_recording = true;
	if (query->command)
		return;
	if (hits->tracks_threads && hits->shares_pids)
		hits_survey(hits, &tracee.processes);
	report_warning("watching %zu %s%s; Ctrl-C ends it", count,
		       query->specs->pattern.selects_usdt ? "marker" : "function",
		       count == 1 ? "" : "s");
}

static void follow(void)
{
	for (uint64_t time = schedule.start, last_look = time; is_recording;) {
		uint64_t due = earlier(schedule.end, schedule.next_report);

		ringbuf_wait(&instance.ringbuf,
			     due > time ? (int)earlier(ROUND_MS, (due - time) / 1000000 + 1) : 0);
		stop_if_over();
		catch_up(time = now());
		if (!hits->hits_left)
			stop_if_over();
		breakpoints_look(&diagnosis.breakpoints);
		if (time - last_look >= LOOK_NS) {
			filewatch_note_replaced(&filewatch);
			last_look = time;
		}
	}
	catch_up(NEVER);
	if (watcher.report.cause != WATCHER_DISABLED && watcher.report.cause != WATCHER_DIED &&
	    !output->error)
		hits_show_open(hits, schedule.end);
	hits_finish(hits);
	flush();
}

static void print_summary(void)
{
	const struct summary *summary = &views.summary;
	uint64_t untimed = summary->calls - summary->timed_calls;

	summary_print(&views.summary, schedule.end - schedule.start, flush);
	if (hits->pairs && summary->calls > summary->timed_calls)
		report_warning("the times leave out %" PRIu64
			       " call%s whose entry and return were not both seen",
			       untimed, untimed == 1 ? "" : "s");
	if (hits->open.count)
		report_warning(
			"%" PRIu64 " call%s still open at the end; the oldest, of %s, for %" PRIu64
			".%03u us",
			hits->open.count, hits->open.count == 1 ? " was" : "s were",
			(const char *)hits->tallies[hits->open.oldest_point].name.bytes,
			hits->open.oldest_age / 1000, (unsigned)(hits->open.oldest_age % 1000));
	if (summary->unplotted_calls)
		report_warning("-H %s: leaves out %" PRIu64
			       " call%s whose value is unknown or a fault",
			       summary->histogram->name, summary->unplotted_calls,
			       summary->unplotted_calls == 1 ? "" : "s");
}

static void warn_of_unjudged(void)
{
	uint64_t count = hits->unjudged_count;

	if (count)
		report_warning(
			"-w: %" PRIu64
			" hit%s could not be judged, and %s left out: a value that the filter names was unknown or cut%s",
			count, count == 1 ? "" : "s", count == 1 ? "is" : "are",
			hits->filter.names_frames ? "; UPROBE_STACK_BYTES copies more of a stack"
						  : "");
}

/* A point without call sites had its warning before the run. */
static bool has_unseen_return(const struct point *point, void *context)
{
	(void)context;
	return point->call_sites &&
	       hits->tallies[point - recorder.plan->points.items].has_unseen_return;
}

static int conclude(const struct query *query)
{
	uint64_t lost = 0;

	/* What overflows after the last hit of -m is not missed. */
	if (hits->hits_left || hits->loss_end)
		must(ringbuf_count_lost(&instance.ringbuf, &lost));
	lost += recorder.lost_count;
	if (has_tracee_ended() && !signals_received())
		tracee_note_survivors(&instance);
	filewatch_take_news(&filewatch);
	filewatch_note_replaced(&filewatch);
	diagnose_take_tallies(&diagnosis, hits);
	retprobe_warn_of_untimed(&recorder.plan->points, has_unseen_return, NULL);
	cost_warn(hits, &instance, watcher.report.trap_time, schedule.end - views.rows.start_time);

	bool is_sound = clean_up() && has_ended_well();
	int status = EXIT_DONE;

	if (!hits->prints)
		print_summary();
	if (lost && !output->error)
		report_error("%" PRIu64 " event%s lost, so all totals are lower bounds: "
			     "they came too fast; probe fewer functions, or use -w",
			     lost, lost == 1 ? " was" : "s were");
	warn_of_unjudged();
	if (hits->missing_buffer_count)
		report_warning(
			"bytes:retval: %" PRIu64 " return%s had no buffer: the kernel keeps the "
			"pointers of 16,384 threads and stack depths, and loses one whose stack moves",
			hits->missing_buffer_count, hits->missing_buffer_count == 1 ? "" : "s");
	diagnose_explain(&diagnosis, hits, &tracee.processes);
	is_sound &= succeeds(output_close(output));
	if (query->command)
		status = tracee_reap(*query->command);
	else if (output->error)
		status = 128 + SIGPIPE;
	return is_sound ? status : EXIT_TROUBLE;
}

static int watch(struct selection *selection, const struct query *query)
{
	struct plan *plan = &selection->plan;

	diagnosis = (struct diagnosis){ .matches = &selection->matches,
					.plan = plan,
					.filewatch = &filewatch };
	recorder = (struct recorder){
		.instance = &instance, .plan = plan, .hits = hits, .force = query->force
	};
	views_open(&views, plan, query);
	warn_of_other_files(plan, &selection->matches.list);
	start_watcher(query, &selection->matches.list);
	make_instance();
	arm(query);
	start(query);
	follow();
	return conclude(query);
}

int command_run(const struct query *query)
{
	static struct selection selection;

	if (report_level != REPORT_QUIET)
		progress_begin();

	int status = selection_plan(&selection, query);

	if (status == EXIT_DONE && query->is_dry)
		give_up("-n: cannot be used with -t or -c");
	if (status == EXIT_DONE)
		status = watch(&selection, query);
	return status;
}
