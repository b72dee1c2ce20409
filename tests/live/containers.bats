#!/usr/bin/env bats
# Runs from inside other PID and mount namespaces, and on processes in those from outside.
# shellcheck disable=SC2154,SC2016 # bats' run sets stderr; scripts for sh
load helpers
load runs

setup() {
	live_setup
	cp "$FIXTURES"/* .
}

CONTAINER=(unshare --pid --fork --kill-child --mount-proc)

# start_container COMMAND...: as start_work. Inside, the command has the ID 1, and outside $init.
start_container() {
	start_work "${CONTAINER[@]}" "$@"
	init=$(pgrep -P "$work")
}

# start_inside NAME ARGUMENT...: as start, in that container.
start_inside() {
	local own=$UPROBE

	UPROBE=nsenter start "$1" -t "$init" -p -m -w "$own" "${@:2}"
}

# bats test_tags=core
@test "-p inside a PID namespace takes and shows its IDs, for old threads and for later ones" {
	./work forever 20 3>&- &
	start_container sh -c './work standby 1 await 0 fork 1 threads 1 await 0; read -r _'
	start_inside out -tjx --budget off -p 2 ./work tick stack
	release
	eventually has_lines out 5
	# A task that starts and ends within a single look may leave the next ones unknown.
	# nsenter stops when its child does, and wakes it when it goes on.
	pkill -STOP -P "$run"
	eventually grep -q '^State:.T' "/proc/$run/status"
	release
	eventually has_lines work.out 3
	kill -CONT "$run"
	eventually has_lines out 13
	release
	ends_with 0 "$run"
	same "$(jq -r 'select(.tid and .tid <= 6) | "\(.pid) \(.tid)"' out | sort | xargs)" '2 3 2 4 2 5 2 6'
	# The four children and the four threads after them got the last IDs.
	same "$(jq -rs '.[-8:] | sort_by(.tid) | .[0].tid as $first | .[] | "\(.pid == .tid),\(.pid == 2),\(.tid - $first)"' out | xargs)" \
		"$(echo true,false,{0..3} false,true,{4..7})"
	same "$(jq -r .args.stack out | grep -c '^\.\.\.')" 0
	nothing_left
}

@test "so do a COMMAND's rows, keys and filters, also in a nested namespace with its own clock" {
	exits 0 "${CONTAINER[@]}" --time --monotonic -5 "$UPROBE" -cx -k pid,tid -w 'tid < 100' ./work tick -- \
		unshare --pid --fork sh -c 'read -r id _ </proc/self/stat; echo "$id"; exec ./work count 3'
	same "$output" "${lines[0]}"$'\n3\ttick\t'"${lines[0]}"$'\t'"${lines[0]}"
	((lines[0] > 1))
	nothing_left
}

@test "threads that end unseen have their IDs by their order, unless a stranger's is among those" {
	unseen() {
		exits 0 "${CONTAINER[@]}" sh -c "$1"' & "$0" "$@"; exit' "$UPROBE" -tx ./work tick -- \
			sh -c 'kill -STOP $PPID; ./work threads 1; echo >done; read -r _ <resume; kill -CONT $PPID; echo $$ >id'
	}
	mkfifo 'done' resume
	unseen '{ read -r _ <done; echo >resume; }'
	same "$(cut -f 3 <<<"$output" | sort -n | xargs)" "$(seq -s ' ' $(($(<id) + 2)) $(($(<id) + 5)))"
	unseen '{ read -r _ <done; /bin/true; echo >resume; }'
	same "$(cut -f 3 <<<"$output" | xargs)" '? ? ? ?'
	has "$stderr" 'some threads ended before their IDs in this PID namespace could be learnt'
}

@test "a stranger that was there at an earlier look leaves that order sure" {
	mkfifo 'done' resume
	exits 0 "${CONTAINER[@]}" sh -c '{ read -r _ <done; /bin/true; echo >resume; } & "$0" "$@" >rows; exit' \
		"$UPROBE" -tx ./work tick -- sh -c 'echo >done; read -r _ <resume; ./work count 1
			until [ -s rows ]; do :; done; kill -STOP $PPID; ./work threads 1 & echo $! >id; wait; kill -CONT $PPID'
	same "$(tail -n +2 rows | cut -f 3 | sort -n | xargs)" "$(seq -s ' ' $(($(<id) + 1)) $(($(<id) + 4)))"
}

@test "a run inside that is killed leaves nothing, and one that chooses no process says whose IDs it shows" {
	start_container ./work await 0
	start_inside out -tx -p 1 ./work tick
	pkill -KILL -x uprobe
	eventually is_clean
	start_inside out -tx ./work tick
	has "$(<out.err)" 'TIDs are those of the root PID namespace'
}

@test "-p is refused where /proc is another namespace's" {
	refuses 2 'mount ours' unshare --pid --fork sh -c '"$0" -c -p 1 libc "^read$"; exit' "$UPROBE"
}

# The container has a copy of its own under the same path.
OWN_COPY='cp libthrough.so copy.so && mount --bind copy.so libthrough.so && exec ./user'

@test "-p on a wrapper probes the file in its container, and not the wrapper's own" {
	LD_PRELOAD=$PWD/libthrough.so start_container env -u LD_PRELOAD sh -c "$OWN_COPY"
	for file in libthrough "$PWD/libthrough.so"; do
		same "$(uprobe -qcnx -p "$work" "$file" through_library | grep -o ' /.*\.so')" " /proc/$init/root$PWD/libthrough.so"
	done
	has "$(uprobe -qcnx -p "$work" '*' through_library)" "/proc/$init/root$PWD/libthrough.so"
	start out -cx -p "$work" libthrough through_library
	release
	ends_with 0 "$run"
	same "$(<out)" $'5\tthrough_library'
	has "$(<out.err)" "process $work wraps a container"
}

@test "a parent with calls of its own keeps its copy beside the container's" {
	start_work unshare -m --fork env LD_PRELOAD="$PWD/libthrough.so" sh -c 'sh -c "$0"; exit' "unset LD_PRELOAD; $OWN_COPY"
	start out -cx -p "$(pgrep -P "$work")" libthrough through_library
	release
	ends_with 0 "$run"
	has "$(<out.err)" 'watching 2 functions'
	same "$(cut -f 1 out)" 5
}
