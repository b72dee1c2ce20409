#include "run/watcher.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kernel/hist_trigger.h"
#include "run/own_traps.h"
#include "run/stack_tuner.h"
#include "support/clock.h"
#include "support/report.h"
#include "support/strview.h"

/* A run that takes longer to ask for the report is taken to be stopped. */
enum { PATIENCE_MS = 250 };

enum { INSPECTION_MS = 1000 };

enum { RESERVE_BYTES = 1 << 20 };

/*
 * The watcher answers MARK with a byte. It sends another when it has disarmed, and after that it
 * answers STOP with its report and its salvage.
 */
struct order {
	uint64_t kind, value, other_value;
};

enum {
	ORDER_MARK,
	ORDER_METER,
	ORDER_EXPECT,
	ORDER_STACKS,
	ORDER_DEADLINE,
	ORDER_STOP,
	ORDER_DISMISS
};

/* These tell whether all the bytes went or came. */
static bool send_all(int channel, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t count =
			send(channel, (const char *)bytes + done, size - done, MSG_NOSIGNAL);

		if (count < 0 && errno != EINTR)
			return false;
		done += count > 0 ? (size_t)count : 0;
	}
	return true;
}

static bool receive_all(int channel, void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t count = read(channel, (char *)bytes + done, size - done);

		if (!count || (count < 0 && errno != EINTR))
			return false;
		done += count > 0 ? (size_t)count : 0;
	}
	return true;
}

/* The child's side. Static, for the handler that runs if its memory runs out. */
static struct {
	struct watcher own; /* with its end of the channel */
	struct meter_request request;
	struct instance instance; /* the run's, through descriptors of its own */
	struct meter meter;
	struct stack_tuner tuner;
	uint64_t deadline, next_tick, next_inspection, end_of_patience;
	uint64_t event_count; /* that should be enabled, or 0 before the recording */
	bool is_metering, is_run_dead;
} child;

static bool is_disabled(void)
{
	return child.event_count && !instance_is_recording(&child.instance, child.event_count);
}

static void disarm(enum watcher_cause cause)
{
	struct watcher_report *report = &child.own.report;
	const struct instance *instance = &child.instance;

	if (child.own.has_report)
		return;
	if (is_disabled())
		cause = WATCHER_DISABLED;
	child.tuner = (struct stack_tuner){ 0 };
	instance_set(instance, "tracing_on", "0");
	report->time = clock_now();
	hist_trigger_salvage(&instance->run, &instance->tracefs, &child.own.salvage);
	runs_disarm(&instance->run, &instance->tracefs);
	send_all(child.own.channel, "", 1);
	child.deadline = child.next_tick = child.next_inspection = NEVER;
	child.end_of_patience = clock_now() + PATIENCE_MS * NS_PER_MS;
	meter_close(&child.meter);
	report->cause = cause;
	report->trap_time = child.meter.time;
	report->share = child.meter.share;
	report->hottest_site = child.meter.hottest_site;
	report->blames_switches = child.meter.blames_switches;
	child.own.has_report = true;
}

/* The instance must stay, since the stopped run holds it open. */
static void remove_events_of_stopped_run(void)
{
	struct instance *instance = &child.instance;

	child.end_of_patience = NEVER;
	if (!ringbuf_open(&instance->ringbuf, &instance->tracefs, instance->run.name)) {
		*child.own.has_drained = true;
		if (ringbuf_salvage(&instance->ringbuf, &child.own.salvage))
			*child.own.has_drained = false;
		else
			runs_remove_events(&instance->run, &instance->tracefs);
	}
	ringbuf_close(&instance->ringbuf);
}

static void tick(void)
{
	bool is_passed = false;
	const char *err = child.is_metering ? meter_tick(&child.meter, &is_passed) : NULL;

	stack_tuner_tick(&child.tuner,
			 child.is_metering ? child.meter.stack_ceiling : STACK_MAX_SIZE);
	child.next_tick = clock_now() + METER_TICK_MS * NS_PER_MS;
	if (err)
		snprintf(child.own.report.err, sizeof(child.own.report.err), "%s", err);
	if (err || is_passed)
		disarm(err ? WATCHER_FAILED : WATCHER_BUDGET);
}

static void tune(void)
{
	stack_tuner_step(&child.tuner);
	own_traps_drop();
	child.meter.stack_size = stack_tuner_size(&child.tuner);
}

static void begin_ticking(uint32_t run_thread)
{
	const struct run_plan *run = child.request.run_plan;

	own_traps_drop();
	child.is_metering = meter_is_needed(&child.request);
	if (child.is_metering)
		meter_open(&child.meter, &child.request, &child.instance.tracefs, run_thread);
	if (run->tunes_stacks)
		stack_tuner_open(&child.tuner, run, &child.instance);
	if (child.is_metering || run->tunes_stacks)
		child.next_tick = clock_now() + METER_TICK_MS * NS_PER_MS;
}

static void inspect(void)
{
	child.next_inspection = clock_now() + INSPECTION_MS * NS_PER_MS;
	if (is_disabled())
		disarm(WATCHER_DISABLED);
}

static void obey(const struct order *order)
{
	struct watcher *own = &child.own;

	switch (order->kind) {
	case ORDER_MARK:
		instance_mark(&child.instance);
		send_all(own->channel, "", 1);
		break;
	case ORDER_METER:
		begin_ticking((uint32_t)order->value);
		break;
	case ORDER_STACKS:
		stack_tuner_learn(&child.tuner, (unsigned)order->value, order->other_value);
		break;
	case ORDER_EXPECT:
		child.event_count = order->value;
		if (!own->has_report)
			child.next_inspection = clock_now() + INSPECTION_MS * NS_PER_MS;
		break;
	case ORDER_DEADLINE:
		child.deadline = order->value;
		break;
	case ORDER_STOP:
		disarm(WATCHER_ASKED);
		child.end_of_patience = NEVER;
		own->report.salvage_size = own->salvage.size;
		send_all(own->channel, &own->report, sizeof(own->report));
		send_all(own->channel, own->salvage.bytes, own->salvage.size);
		break;
	default:
		_exit(EXIT_DONE);
	}
}

/* A run that lives sees the channel close, and ends by itself; but it may be stopped. */
static void leave_nothing_armed(void)
{
	ringbuf_close(&child.instance.ringbuf);
	ringbuf_close(&child.meter.instance.ringbuf);
	if (child.is_run_dead)
		runs_remove(&child.instance.run, &child.instance.tracefs);
	else
		runs_disarm(&child.instance.run, &child.instance.tracefs);
}

static int milliseconds_to_wait(void)
{
	uint64_t due = earlier(earlier(child.deadline, child.next_inspection),
			       earlier(child.next_tick, child.end_of_patience));
	uint64_t now = clock_now();

	if (due <= now || !stack_tuner_is_settled(&child.tuner))
		return 0;
	return (due - now) / NS_PER_MS < INT_MAX ? (int)((due - now) / NS_PER_MS) + 1 : -1;
}

_Noreturn static void serve(void)
{
	struct pollfd run = { child.own.channel, POLLIN, 0 };
	struct order order;

	while (!child.is_run_dead) {
		if (poll(&run, 1, milliseconds_to_wait()) > 0) {
			child.is_run_dead = !receive_all(run.fd, &order, sizeof(order));
			if (!child.is_run_dead)
				obey(&order);
		} else if (clock_now() >= child.deadline) {
			child.deadline = NEVER;
			disarm(WATCHER_DEADLINE);
		} else if (clock_now() >= child.end_of_patience) {
			remove_events_of_stopped_run();
		} else if (!stack_tuner_is_settled(&child.tuner)) {
			tune();
		} else if (clock_now() >= child.next_tick) {
			tick();
		} else if (clock_now() >= child.next_inspection) {
			inspect();
		}
	}
	leave_nothing_armed();
	_exit(EXIT_DONE);
}

/* Whoever reads the run's output must see it end with the run, and its locks must go with it. */
static void close_others(void)
{
	const struct tracefs *tracefs = &child.instance.tracefs;
	DIR *folder = opendir("/proc/self/fd");

	if (!folder)
		_exit(EXIT_TROUBLE);
	for (const struct dirent *entry; (entry = readdir(folder));) {
		int descriptor = (int)strtoull(entry->d_name, NULL, 10);

		if (descriptor > STDERR_FILENO && descriptor != dirfd(folder) &&
		    descriptor != child.own.channel && descriptor != tracefs->directory &&
		    descriptor != tracefs->events)
			close(descriptor);
	}
	closedir(folder);
	/* Nothing can be written to these, and their numbers stay taken. */
	for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
		dup2(tracefs->directory, descriptor);
}

/*
 * Whatever kills the run, such as a terminal's signal, killall or the OOM killer, should spare the
 * watcher.
 */
static void stand_apart(void)
{
	int score = open("/proc/self/oom_score_adj", O_WRONLY);

	if (score >= 0)
		(void)!write(score, "-1000", strlen("-1000"));
	setsid();
	prctl(PR_SET_NAME, "uprobe-watcher");
	setpriority(PRIO_PROCESS, 0, -NZERO);
	close_others();
}

static const char *fork_child(struct watcher *watcher)
{
	sigset_t all, mask;
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return strerror(errno);
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &mask);

	pid_t pid = fork();

	if (!pid) {
		child.own =
			(struct watcher){ .channel = ends[1], .has_drained = watcher->has_drained };
		atexit(leave_nothing_armed);
		stand_apart();
		serve();
	}

	const char *cause = pid < 0 ? strerror(errno) : NULL;

	sigprocmask(SIG_SETMASK, &mask, NULL);
	close(ends[1]);
	watcher->pid = cause ? 0 : pid;
	watcher->channel = ends[0];
	return cause;
}

const char *watcher_start(struct watcher *watcher, const struct meter_request *request)
{
	/* A lock on the run's own descriptor would outlive the run in a copy of it. */
	const char *err = tracefs_open(&child.instance.tracefs, true);

	if (err)
		return err;
	memory_reserve(RESERVE_BYTES);
	child.request = *request;
	child.instance.run = *request->run;
	child.deadline = child.next_tick = child.next_inspection = child.end_of_patience = NEVER;
	watcher->has_drained = mmap(NULL, sizeof(atomic_bool), PROT_READ | PROT_WRITE,
				    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (watcher->has_drained == MAP_FAILED)
		out_of_memory();
	err = fork_child(watcher);
	tracefs_close(&child.instance.tracefs);
	return err ? failure("cannot start the watcher that removes the probes: %s", err) : NULL;
}

/* A watcher that was stopped along with the run would never answer. */
static bool send_order(const struct watcher *watcher, struct order order)
{
	kill(watcher->pid, SIGCONT);
	return send_all(watcher->channel, &order, sizeof(order));
}

const char *watcher_find_thread(const struct watcher *watcher, struct instance *instance,
				uint32_t *thread)
{
	char answer;

	*thread = (uint32_t)watcher->pid;
	if (instance->own_thread == (uint32_t)getpid())
		return NULL;
	if (!send_order(watcher, (struct order){ .kind = ORDER_MARK }) ||
	    !receive_all(watcher->channel, &answer, 1))
		return WATCHER_DEATH;
	return instance_read_mark(instance, thread);
}

void watcher_begin_metering(const struct watcher *watcher, const struct instance *instance)
{
	send_order(watcher, (struct order){ ORDER_METER, .value = instance->own_thread });
}

void watcher_expect_events(const struct watcher *watcher, size_t count)
{
	send_order(watcher, (struct order){ ORDER_EXPECT, .value = count });
}

void watcher_tell_of_stacks(const struct watcher *watcher, unsigned needed, uint64_t shortfalls)
{
	send_order(watcher, (struct order){ ORDER_STACKS, needed, shortfalls });
}

void watcher_set_deadline(const struct watcher *watcher, uint64_t deadline)
{
	send_order(watcher, (struct order){ ORDER_DEADLINE, .value = deadline });
}

void watcher_stop(struct watcher *watcher)
{
	struct watcher_report report;
	char sign;

	if (!watcher->pid || watcher->has_report)
		return;
	watcher->has_report = true;
	if (!send_order(watcher, (struct order){ .kind = ORDER_STOP }) ||
	    !receive_all(watcher->channel, &sign, 1) ||
	    !receive_all(watcher->channel, &report, sizeof(report)))
		return;
	watcher->salvage.bytes = xcalloc(report.salvage_size, 1);
	if (!receive_all(watcher->channel, watcher->salvage.bytes, report.salvage_size))
		return;
	watcher->salvage.size = report.salvage_size;
	watcher->report = report;
}

const struct salvage *watcher_drained(struct watcher *watcher)
{
	if (!*watcher->has_drained)
		return NULL;
	watcher_stop(watcher);
	return *watcher->has_drained ? &watcher->salvage : NULL;
}

void watcher_dismiss(struct watcher *watcher)
{
	if (!watcher->pid)
		return;
	send_order(watcher, (struct order){ .kind = ORDER_DISMISS });
	close(watcher->channel);
	while (waitpid(watcher->pid, NULL, 0) < 0 && errno == EINTR)
		continue;
	watcher->pid = 0;
}
