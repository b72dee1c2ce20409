# No event is deleted while it is armed. Linux 5.10 would free all its locations but the last.
# shellcheck disable=SC2016,SC2154 # sh expands its own scripts, and bats' run sets $stderr
load helpers

setup() {
	live_setup
	cp "$FIXTURES/basic" .
}

locations() { wc -l <"$TRACING/uprobe_events"; }

# add_pair GROUP/EVENT: one event with two locations.
add_pair() {
	uprobe -qnE ./basic '^(target|inner)$' | sed "s|^[^ ]*|p:$1|" >>"$TRACING/uprobe_events"
}

# bats test_tags=core
@test "a killed run's events go even though a reader keeps its instance" {
	exits 137 uprobe -cE ./basic '^(target|inner|main)$' -- sh -c "$KILL_RUN"
	same "$(uprobe -L | cut -f 3 | xargs)" 'on on on'
	instance=$(echo "$TRACING"/instances/*)
	exits 0 uprobe -cx ./basic target -- sh -c './basic 3 >out' 7<"$instance/trace_pipe"
	same "$output $(<out) $(locations)" $'3\ttarget 244 0'
	[[ -d $instance ]]
	exits 0 uprobe -C
	[[ ! -d $instance ]]
}

# bats test_tags=core
@test "-C leaves all locations of an event that perf or a trigger holds, and the buffer" {
	add_pair g/counted
	add_pair g/triggered
	add_pair g/idle
	echo stacktrace >"$TRACING/events/g/triggered/trigger"
	echo precious >"$TRACING/trace_marker"
	perf stat -x , -o counts -e g:counted \
		sh -c '"$0" -C >out 2>err; echo $? >status; ./basic 3' "$UPROBE"
	same "$(<status) $(<out) $(locations)" '2 -:g/idle 4'
	has "$(grep counted: err)" perf
	has "$(grep triggered: err)" 'has a trigger'
	has "$(<counts)" $'\n6,,g:counted'
	has "$(<"$TRACING/trace")" precious
	same "$(ls "$TRACING/instances")" ''
}

# bats test_tags=core
@test "a run's own events go when they are enabled elsewhere too, and stay under a trigger" {
	with_events() {
		uprobe -cE ./basic '^(target|inner)$' -- sh -c 'echo "$1" >"$(echo $2)"' - "$1" \
			"$TRACING/events/uprobe_run_*/run_entry/$2"
	}
	exits 0 with_events 1 enable
	same "$(locations)" 0
	refuses 2 'has a trigger' with_events stacktrace trigger
	same "$(locations) $(./basic 3)" '2 244'
}

# bats test_tags=kernel
@test "perf is found from a PID namespace that hides it" {
	add_pair g/counted
	add_pair odd/enable
	exits 2 perf stat -o /dev/null -e g:counted unshare --pid --fork --mount-proc "$UPROBE" -C
	same "$output $(locations)" '-:odd/enable 2'
	has "$stderr" 'g/counted: is busy: perf'
}

@test "while nobody uses perf, -C enables nothing" {
	add_pair g/idle
	echo 'sys_enter_mkdirat' >"$TRACING/set_event"
	exits 0 uprobe -C
	same "$output $(grep -c mkdirat "$TRACING/trace")" '-:g/idle 0'
	add_pair g/idle
	perf stat -o /dev/null -e task-clock "$UPROBE" -C
	echo >"$TRACING/set_event"
	has "$(<"$TRACING/trace")" mkdirat
}
