/* -t and -c: add a plan's probes privately, show their hits, and remove them. */
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "cmd/selection.h"
#include "plan/events.h"
#include "watch/filter.h"
#include "watch/labels.h"
#include "watch/missing.h"
#include "watch/output.h"
#include "watch/readers.h"
#include "watch/recorder.h"
#include "watch/signals.h"
#include "watch/subject.h"

/* Waking for every hit would feed back through whoever prints our output. */
enum { ROUND_MS = 50, RECORDS_PER_FLUSH = 64, ROUNDS_PER_LOOK = 20 };

enum { WAIT_SUBJECT, WAIT_STDOUT, WAIT_FILES };

/* Static, for the handler that cleans up when the program ends early. */
static struct instance instance;
static struct recorder recorder;
static struct hits hits;
static struct output output;
static struct subject subject;
static struct guard guard;
static struct missing missing;
static bool is_recording;

static uint64_t now(void)
{
	uint64_t time = 0;

	must(reader_now(&instance.reader, &time));
	return time;
}

static bool clean_up(void)
{
	bool has_removed_events = succeeds(recorder_remove(&recorder));

	return succeeds(instance_remove(&instance)) && has_removed_events;
}

static void clean_up_at_exit(void)
{
	clean_up();
}

static bool has_subject_ended(void)
{
	return subject.count && subject.ended_count == subject.count;
}

/* Also runs while stdout is stuck, since every process that maps the file pays for the probes. */
static void stop_if_over(void)
{
	struct pollfd *waits = instance.reader.waits;

	if (!is_recording)
		return;
	poll(waits, READER_EXTRA_WAITS, 0);
	/* Fail as the next write would, since there may never be another hit. */
	if (waits[WAIT_STDOUT].revents && !output.error) {
		output.error = waits[WAIT_STDOUT].revents & POLLNVAL ? EBADF
			       : hits.out.is_aligned                 ? EIO
								     : EPIPE;
		if (output.error == EPIPE)
			raise(SIGPIPE);
	}
	if (waits[WAIT_FILES].revents)
		guard_take_news(&guard);
	subject.ended_count += waits[WAIT_SUBJECT].revents != 0;
	waits[WAIT_SUBJECT].fd = subject_next_end(&subject);
	if (!has_subject_ended() && !guard.overwritten && !signals_received() && !output.error)
		return;
	is_recording = false;
	hits.witness_until = now();
	must(instance_set(&instance, "tracing_on", "0"));
	recorder_disable(&recorder);
	if (guard.overwritten)
		report_error("%s: was overwritten during the run, so probing has stopped: "
			     "breakpoints at the old offsets corrupt the new code",
			     guard.overwritten->found.path);
}

static void take_records(uint64_t horizon)
{
	struct reader *reader = &instance.reader;
	const struct record *record;

	must(reader_catch_up(reader, horizon));
	for (unsigned count = 1; !output.error; count++) {
		must(reader_next(reader, &record));
		if (!record)
			break;
		if (reader->loss_end && !hits.loss_end && hits.prints)
			report_error("the buffer has overflowed, so hits are missing from here on");

		uint32_t muted_reader = hits.muted_reader;

		hits_take(&hits, record, reader->loss_end);
		if (hits.muted_reader != muted_reader)
			report_warning(
				"leaving out the readers of this output, such as TID %" PRIu32
				": their calls would feed on themselves",
				hits.muted_reader);
		if (hits.prints && count % RECORDS_PER_FLUSH == 0) {
			output_flush(&output, stop_if_over);
			stop_if_over();
			if (signals_insist())
				output.error = ECANCELED;
		}
	}
	output_flush(&output, stop_if_over);
}

/* A signal may end the wait for the lock, since nothing is made by then. */
static void make_instance(void)
{
	must(tracefs_open(&instance.tracefs, true));
	tracefs_lock(&instance.tracefs);
	signals_catch();

	const char *problem = runs_begin(&instance.run, &instance.tracefs);

	tracefs_unlock(&instance.tracefs);
	must(problem);
	report_detail("using the instance and group %s", instance.run.name);
	must(instance_prepare(&instance));
}

static void prepare(const struct plan *plan, const struct options *options)
{
	output_open(&output);
	hits.out = (struct columns){ output.stream, isatty(STDOUT_FILENO) };
	hits.prints = !options->has['c'];
	hits.shows_entries = options->has['b'] || !options->has['r'];
	hits.shows_returns = options->has['b'] || options->has['r'];
	hits_prepare(&hits, plan);
	hits.unseen_values = fields_unseen(plan);
	hits.awaits_exec = hits.keeps_programs = options->command;
	hits.witness_until = UINT64_MAX;
	labels_make(&hits, plan);
	recorder = (struct recorder){
		.instance = &instance,
		.plan = plan,
		.filter = options->filter,
		.hits = &hits,
	};
	atexit(clean_up_at_exit);
	make_instance();
	hits.own_thread = instance.own_thread;
}

static void arm(const struct options *options)
{
	if (options->pids.count)
		must(subject_attach(&subject, &instance, &options->pids));
	missing_foresee(&missing, &subject.family);
	guard_open(&guard, recorder.plan, options->command);
	if (!guard.overwritten)
		must(recorder_install(&recorder));
	if (hits.prints && !options->command && instance.own_thread == (uint32_t)getpid())
		readers_find(&hits.readers, &options->pids);
	guard_take_news(&guard);
	if (guard.overwritten)
		die("%s: was modified while it was being read; try again",
		    guard.overwritten->found.path);
	if (signals_received())
		must(SIGNALS_TOO_EARLY);
}

static void start(const struct options *options)
{
	size_t count;

	if (hits.prints) {
		if (instance.own_thread != (uint32_t)getpid())
			report_warning("TIDs are those of the root PID namespace, not of this one");
		hits_print_header(&hits);
		output_flush(&output, stop_if_over);
	}
	hits.start_time = now();
	if (options->command)
		must(subject_run(&subject, &instance, options->command));
	must(subject_exclude_us(&instance));
	must(instance_set(&instance, "tracing_on", "1"));
	instance.reader.waits[WAIT_SUBJECT] =
		(struct pollfd){ subject_next_end(&subject), POLLIN, 0 };
	instance.reader.waits[WAIT_FILES] = (struct pollfd){ guard.descriptor, POLLIN, 0 };
	instance.reader.waits[WAIT_STDOUT] = (struct pollfd){ STDOUT_FILENO, 0, 0 };
	is_recording = true;
	count = hits.tally_count - recorder.refused_point_count;
	if (options->command)
		return;
	hits.witness_from = now();
	if (hits.follows && instance.own_thread == (uint32_t)getpid())
		processes_survey(&hits.calls.processes, &subject.family);
	report_warning("watching %zu function%s; Ctrl-C ends it", count, count == 1 ? "" : "s");
}

static void print_summary(void)
{
	uint64_t untimed = 0;

	hits_sort_tallies(&hits);
	hits_print_header(&hits);
	for (size_t i = 0; i < hits.tally_count && hits.tallies[i].calls; i++) {
		hits_print_tally(&hits, &hits.tallies[i]);
		untimed += hits.tallies[i].calls - hits.tallies[i].timed_calls;
	}
	output_flush(&output, stop_if_over);
	if (hits.pairs && untimed)
		report_warning("the times leave out %" PRIu64
			       " call%s whose entry and return were not both seen",
			       untimed, untimed == 1 ? "" : "s");
}

static int conclude(const struct options *options)
{
	uint64_t lost;

	must(reader_count_lost(&instance.reader, &lost));
	if (has_subject_ended() && !signals_received())
		subject_note_survivors(&instance);
	guard_take_news(&guard);
	guard_note_replaced(&guard);
	missing_take_tallies(&missing, &hits);

	bool is_sound = clean_up();
	const char *cause = "they came too fast; probe fewer functions, or use -w";
	int status = EXIT_DONE;

	if (options->has['c'])
		print_summary();
	if (!lost && hits.missing_twins > 0) {
		lost = (uint64_t)hits.missing_twins;
		cause = "their strings did not fit a page";
	}
	if (lost && !output.error)
		report_error("%" PRIu64 " event%s lost, so all totals are lower bounds: %s", lost,
			     lost == 1 ? " was" : "s were", cause);
	missing_explain(&missing, &hits, &subject.family);
	is_sound &= succeeds(output_close(&output));
	if (options->command)
		status = subject_reap(*options->command);
	else if (output.error)
		status = 128 + SIGPIPE;
	return is_sound ? status : EXIT_TROUBLE;
}

static int watch(struct selection *selection, const struct options *options)
{
	struct plan *plan = &selection->plan;
	int status;

	missing = (struct missing){ .matches = &selection->matches, .plan = plan, .guard = &guard };
	events_fewest(plan);
	prepare(plan, options);
	arm(options);
	start(options);
	for (unsigned round = 1; is_recording; round++) {
		reader_wait(&instance.reader, ROUND_MS);
		stop_if_over();
		take_records(now());
		if (round % ROUNDS_PER_LOOK == 0)
			guard_note_replaced(&guard);
	}
	take_records(UINT64_MAX);
	hits_finish(&hits);
	output_flush(&output, stop_if_over);
	status = conclude(options);
	subject_free(&subject);
	guard_close(&guard);
	hits_free(&hits);
	labels_free(&hits);
	recorder_free(&recorder);
	return status;
}

int command_watch(const struct options *options)
{
	struct selection selection;
	int status = selection_plan(&selection, options);

	if (status == EXIT_DONE && options->filter &&
	    !succeeds(filter_check(options->filter, &selection.plan)))
		status = EXIT_TROUBLE;
	if (status == EXIT_DONE)
		status = watch(&selection, options);
	selection_close(&selection);
	return status;
}
