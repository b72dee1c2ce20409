# Loaded by every test file that runs inside the guest.

# These tests wipe tracefs, which belongs to the whole machine.
if [[ " $(</proc/cmdline) " != *' uprobe_test_guest '* ]]; then
	echo 'live tests run only in a guest; use tests/live/run' >&2
	exit 1
fi

bats_require_minimum_version 1.5.0

# shellcheck source=tests/tools/assert.bash
source "$ROOT/tests/tools/assert.bash"

FIXTURES=${BATS_TEST_FILENAME##*/}
export FIXTURES=$FIXTURE_ROOT/${FIXTURES%.bats} TRACING=/sys/kernel/tracing

uprobe() { "$UPROBE" "$@"; }

# Starting sleep(1) would take the emulated CPU from whatever is awaited.
pause_briefly() { read -rt 0.1 _ <>"$SILENT_FIFO" || true; }

has_ended() { ! kill -0 "$1" 2>/dev/null; }

# ends_with STATUS PID
ends_with() {
	local actual=0

	eventually has_ended "$2"
	wait "$2" || actual=$?
	same "$actual" "$1" || { grep -sH . ./*.err; false; }
}

# Waits until a file that is changed gets a later time than all that has happened so far.
let_file_times_advance() {
	touch tick
	eventually is_later_than tick
}

is_later_than() { touch "$1.later" && [[ $1.later -nt $1 ]]; }

# For a test that probes libc and needs no debug file. Searching libc's takes each run a second.
hide_debug_files() { mount -t tmpfs -o ro hidden /usr/lib/debug && are_debug_files_hidden=yes; }

# hits EVENT: how often it fired, over all its locations and groups. Fails if there is no such event.
hits() {
	awk -v event="$1" '$(NF - 1) == event { sum += $NF; found = 1 }
		END { if (!found) exit 1; print sum }' "$TRACING/uprobe_profile"
}

# $stderr without the note on what many traps cost, which depends on the machine's speed.
# shellcheck disable=SC2154 # bats' run sets it
complaints() { grep -vE "^uprobe: the probes(' [0-9]* traps| themselves) took" <<<"$stderr" || true; }

# The same without the note on probes in files that were not named.
other_complaints() { complaints | grep -v '^uprobe: also probing ' || true; }

# For a COMMAND: kills its run and that run's watcher, so that the probes stay.
# shellcheck disable=SC2016,SC2034 # a script for sh
KILL_RUN='kill -STOP $PPID; pkill -KILL -P $PPID uprobe-watcher; kill -KILL $PPID'

remove_triggers() {
	local file trigger

	while IFS=: read -r file trigger; do
		trigger=${trigger%% \[*}
		echo "!${trigger/:unlimited/}" >>"$file"
	done < <(sed -n 's|^.:\([^ ]*\) .*|'"$TRACING"'/events/\1/trigger|p' "$TRACING/uprobe_events" |
		xargs -r grep -Hsv '^#')
}

remove_events() {
	local instance

	for instance in "$TRACING"/instances/*; do
		[[ ! -d $instance ]] || rmdir "$instance" || return
	done
	read -r _ <"$TRACING/uprobe_events" || return 0
	echo 0 >"$TRACING/events/enable"
	true >"$TRACING/uprobe_events" || { remove_triggers && true >"$TRACING/uprobe_events"; }
}

# A process that was just killed may hold an event or an instance for a moment longer.
empty_tracefs() {
	local attempt

	[[ -e $TRACING/uprobe_events ]] || mount -t tracefs tracefs "$TRACING"
	for ((attempt = 0; attempt < 50; attempt++)); do
		remove_events 2>/dev/null && break
		pause_briefly
	done
	((attempt < 50)) || remove_events || return
	true >"$TRACING/error_log"
	true >"$TRACING/trace"
}

stop_background_jobs() {
	local job

	for job in $(jobs -p); do
		kill -KILL "$job" && wait "$job"
	done 2>/dev/null || true
}

# Prints the sanitizers' reports, and fails if there are any. They go to files, since a watcher's
# status and stderr reach no test.
take_reports() {
	local reports=("$REPORTS"/*)

	[[ -e ${reports[0]} ]] || return 0
	cat "${reports[@]}"
	rm "${reports[@]}"
	return 1
}

# A file with a setup or teardown of its own calls these from there.
live_setup() { cd "$BATS_TEST_TMPDIR" || return; }

live_teardown() {
	stop_background_jobs
	[[ -z ${are_debug_files_hidden-} ]] || umount -l /usr/lib/debug
	empty_tracefs && take_reports
}

setup() { live_setup; }
teardown() { live_teardown; }
