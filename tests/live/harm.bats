#!/usr/bin/env bats
# Under the defaults no process is harmed, watched or not. The programs are in tests/fixtures/harm.
# shellcheck disable=SC2154,SC2016 # bats' run sets stderr; scripts for sh
# shellcheck disable=SC2030,SC2031 # each test sets its own variables
# bats file_tags=core,portable
load helpers
load returns
load runs

setup() {
	live_setup
	cp "$FIXTURES"/* .
}

# The field r of the records of events that match, on one line.
recorded() { sed -n "s/.* $1: .* r=//p" "$TRACING/trace" | xargs; }

@test "a call that leaves by an indirect jump is timed, though stacks are switched inside it" {
	returns ./detours dispatch ./detours signals
	same "$calls $values$(complaints)" '10 100 1 100 2 100 3 100 4 100 5'
	returns ./hopper dispatch ./hopper
	same "$calls $values$(complaints)" '8 10 1 10 2 10 3 10'
}

@test "added -r and -b record the returns of functions that are unwound or switched, unharmed" {
	exits 0 uprobe -erDx ./visitor parse r=retval:s32
	has "$stderr" 'its exits are probed'
	uprobe -qebx ./libtasks.so sum_of r=retval:s32
	uprobe -qebsxE ./hopper 'pause_task|run_task' r=retval:s32
	same "$(./visitor) $(./hopper)" '6 caught 46'
	same "$(recorded parse_1), $(recorded sumof_1__return)" '4, 6'
	same "$(recorded '[a-z]*_task__return')" '10 1 10 2 10 3 10'
}

@test "a FIPS module is skipped, so its sum stays; the code beside it is probed" {
	sum=$(./hashed)
	refuses 1 'inside: skipped (fips)' uprobe -cx ./hashed inside -- ./hashed
	exits 0 uprobe -ebxE ./hashed 'inside|beside'
	exits 0 uprobe -cbxE ./hashed 'inside|beside|wrapper' -- ./hashed
	same "$(cut -f 1,5 <<<"$output" | xargs)" "$sum 1 beside 1 wrapper"
	uprobe -qfex ./hashed inside
	[[ $(./hashed) != "$sum" ]]
}

@test "a closed pipe or a full output ends the tracing, and COMMAND runs on" {
	script='./busy 1; until [ -z "$(cat $TRACING/uprobe_events)" ]; do [ $((turns += 1)) -lt 1000 ] || exit; sleep 0.1; done; exit 7'
	exits 0 bash -c '"$0" -tx ./busy churn -- sh -c "$1" | head -1; echo "${PIPESTATUS[0]}"' "$UPROBE" "$script"
	same "$(hits_shown)$stderr" $'entry churn\n7'
	exits 2 uprobe -tx -o /dev/full ./busy churn -- sh -c "trap 'echo survived' EXIT; $script"
	same "$output" survived
	has "$stderr" 'No space left'
}

@test "when a run is killed, its probes go and its output ends" {
	mkfifo pipe
	cat pipe >out 3>&- &
	reader=$!
	start pipe -tx ./busy churn
	watcher=$(<"/proc/$run/task/$run/children")
	kill -STOP "${watcher% }"
	kill -KILL "$run"
	ends_with 0 "$reader"
	kill -CONT "${watcher% }"
	eventually is_clean
}

@test "when a run is stopped past -d, its probes go, and it still has its results" {
	for mode in -c -cb; do
		# churn ends in libc's free(), where this shell is a bystander.
		start "out$mode" "$mode" -x -d 2 --budget off ./busy churn
		kill -STOP "$run"
		./busy 3
		eventually has_no_events
		./busy 4
		kill -CONT "$run"
		ends_with 0 "$run"
		same "$(cut -f 1 "out$mode")" 3
		nothing_left
	done
}

@test "a run ends when a bystander passes the budget" {
	hide_debug_files
	sleep 1000 3>&- &
	chosen=$!
	./busy 3>&- &
	busy=$!
	# The emulated CPUs take turns, so one that spins would hold up each step of the run's start.
	eventually grep -q libtasks "/proc/$busy/maps"
	kill -STOP "$busy"
	start out -cx -p "$chosen" libc free
	kill -CONT "$busy"
	ends_with 2 "$run"
	[[ $(<out.err) =~ free:\ its\ probes\ in\ /[^\ ]*libc[^\ ]*\ cost.*--budget\ off ]]
	nothing_left
}
