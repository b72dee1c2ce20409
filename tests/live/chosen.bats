#!/usr/bin/env bats
# Runs on processes that -p chooses by a name or a cgroup, and what --open says while they go on.
# shellcheck disable=SC2154,SC2016 # bats' run sets stderr; scripts for sh
load helpers
load runs

CGROUPS=/sys/fs/cgroup

setup() {
	live_setup
	cp "$FIXTURES"/* .
	mountpoint -q $CGROUPS || mount -t cgroup2 none $CGROUPS
	mkdir -p $CGROUPS/{jobs/below,jobs2}
}

# inside CGROUP COMMAND...
inside() { sh -c 'echo $$ >"$0/cgroup.procs" && exec "$@"' "$CGROUPS/$1" "${@:2}"; }

finish() { kill -INT "$run" && ends_with 0 "$run"; }

@test "a name gives the rows that its processes' numbers do, and none of a later namesake" {
	start_work ./work await 0 fork 3 count 2
	start numbers -cx -k pid -p "$work" ./work tick
	first=$run
	start name -cx -k pid -p work ./work tick
	./work count 50
	release
	ends_with 0 "$run"
	ends_with 0 "$first"
	same "$(cut -f 1 name | xargs)" '3 3 3 3 2'
	same "$(<name)" "$(<numbers)"
}

# Each count is a power of two, so the sum tells which processes were taken.
# bats test_tags=core
@test "a cgroup has all that is or comes to be in it or below it, for as long as it is" {
	start_work sh -c 'echo $$ >"$0/cgroup.procs" && exec ./work await 0 count 1' $CGROUPS/jobs
	start out -cx --budget off -p /jobs ./work tick
	release
	ends_with 0 "$work"
	inside jobs/below ./work count 2
	inside jobs ./work fork 1
	inside jobs2 ./work count 8
	inside jobs sh -c 'echo $$ >"$0/cgroup.procs" && ./work count 16' $CGROUPS/jobs2
	./work count 32
	./into $CGROUPS/jobs ./work count 64 await 0 <gate >into.out 3>&- &
	eventually says into.out waiting
	finish
	same "$(<out)" $'71\ttick'
	nothing_left
}

@test "a cgroup may be a folder and empty at first, also from inside a PID and cgroup namespace" {
	exits 0 inside jobs unshare --pid --fork --mount-proc --cgroup bash -c '
		mkdir view && mount -t cgroup2 none view
		"$0" -cx -k pid -p "$PWD/view/below" ./work tick >out 2>err &
		until grep -qs Ctrl-C err; do sleep 0.1; done
		./work count 1
		sh -c "echo \$\$ | tee view/below/cgroup.procs; exec ./work count 2"
		kill -TERM $! && wait $!' "$UPROBE"
	same "$(<out)" $'2\ttick\t'"$output"
}

@test "a newcomer that ends unseen has its ID in a PID namespace" {
	exits 0 inside jobs2 unshare --pid --fork --mount-proc bash -c '
		join() { sh -c "echo \$\$ >$1/cgroup.procs; echo \$\$; exec ./work count 1"; }
		"$0" -tx --budget off -p "$1" ./work tick >out 2>err &
		until grep -qs Ctrl-C err; do sleep 0.1; done
		join "$1" >/dev/null
		until [ -s out ]; do :; done
		kill -STOP $! && join "$1" && kill -CONT $!
		kill -TERM $! && wait $!' "$UPROBE" $CGROUPS/jobs
	same "$(tail -n +2 out | cut -f 3)" "$output"
}

@test "a cgroup's members are no bystanders, and an outsider is one" {
	inside jobs ./work count 1000000000 3>&- &
	eventually grep -q . $CGROUPS/jobs/cgroup.procs
	exits 0 uprobe -cx -d 1.5 --budget 5 -p /jobs ./work tick
	exits 2 uprobe -cx -d 30 --budget 5 -p /jobs2 ./work tick
	has "$stderr" 'passes the budget of 5%'
	pkill -KILL -x work
}

@test "each interval of --open has what is open then, and lost events make it an error" {
	start_work ./work await 0 await 1 count 5000
	start out -cx -I 0.2 --open -k n -p "$work" ./work await n=arg1:s32 + ./work tick
	release
	eventually has_lines out 2
	same "$(head -n 2 out | cut -f 2,6,7 | uniq)" $'1\tawait\t1'
	awk 'NR == 2 { exit $5 - age < 100000 } { age = $5 }' out
	echo 8 >"$(echo "$TRACING"/instances/uprobe_run_*)/buffer_size_kb"
	kill -STOP "$run"
	release
	ends_with 0 "$work"
	kill -CONT "$run"
	ends_with 2 "$run"
	has "$(<out.err)" unsound
}
