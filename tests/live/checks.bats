#!/usr/bin/env bats
# The checks that tell a failed read from 0; see kernel/edgecheck.h.
# shellcheck disable=SC2154 # start sets run
# bats file_tags=portable
load helpers
load runs

setup() {
	live_setup
	cp "$FIXTURES"/* .
}

ACROSS=(a='-6(arg1):u16' b='+0(arg1):u32' c='+5(arg1):u64' d='+3(arg2):u32')

# shown ARGUMENT...: the values of a trace. The program's own lines go to the file "expected".
shown() { uprobe -qtx -o rows "$@" >expected && cut -f 6 rows; }

# is_right_or_unknown TEXT: each value is the expected one or a ?, and not all are a ?.
is_right_or_unknown() {
	same "$(paste <(tr ' ' '\n' <expected) <(tr ' ' '\n' <<<"$1") | awk '$1 != $2 && $2 !~ /=[?]$/')" ''
	has "$1" b=120
}

# bats test_tags=core,kernel
@test "a number is right or a fault at each distance from each kind of page border" {
	actual=$(shown ./borders look "${ACROSS[@]}" -- ./borders cross)
	same "$(wc -l <expected)" 174
	if [[ $(uname -r) == 5.10.* ]]; then
		is_right_or_unknown "$actual"
	else
		same "$actual" "$(<expected)"
	fi
	nothing_left
}

# bats test_tags=core,kernel
@test "threads keep their own checks, also where the kernel's filter refuses hits" {
	same "$(uprobe -qcx -k n -w 'turn != 0' ./borders look n='+0(arg1):u32' turn=arg3 -- ./borders threads |
		xargs)" '268 look (fault) 264 look 0'
}

@test "a 0 is known beside long text" {
	same "$(shown ./borders look s=arg1:bytes:2 n='+0(arg2):u32' -- ./borders text)" 's="xx" n=0'
}

# bats test_tags=core,kernel
@test "bytes are whole before a page that can be read, and never made up before one that cannot" {
	actual=$(shown ./borders look s=arg1:bytes:arg3 -- ./borders ends)
	# Some kernels drop the whole of a word that crosses the border.
	same "${actual/%x\".../xx\"}" 's="\x00\x00\x00"
s="xxxxxxxxx"'
}

# bats test_tags=kernel
@test "without hist triggers, a value is right or unknown" {
	# shellcheck disable=SC2016 # a script for sh
	unshare -m sh -c 'mount -t tmpfs none "$0" && exec "$@"' "$TRACING/events/sched/sched_switch" \
		"$UPROBE" -qtx -o rows ./borders look "${ACROSS[@]}" \
		-- sh -c './borders cross; cat "$TRACING/dynamic_events" >events' >expected
	has "$(<events)" /run_entry
	lacks "$(<events)" /run_check
	is_right_or_unknown "$(cut -f 6 rows)"
}

# bats test_tags=kernel
@test "the checks are disarmed at the deadline, and go after SIGKILL of the run or also of its watcher" {
	is_disarmed() { ! grep -q run_edges "$TRACING"/instances/*/set_event; }
	checked=(-tx ./borders look "${ACROSS[@]}")

	start out -d 2 "${checked[@]}"
	kill -STOP "$run"
	has "$(leftovers)" /run_check
	eventually is_disarmed
	kill -CONT "$run"
	ends_with 0 "$run"
	nothing_left
	start out "${checked[@]}"
	has "$(cat "$TRACING"/instances/*/set_event)" run_edges
	kill -KILL "$run"
	eventually is_clean
	[[ $(uname -m) == x86_64 ]] || return 0 # the other guest's pkill cannot choose by name
	uprobe "${checked[@]}" -- sh -c "$KILL_RUN" 3>&- || true
	has "$(leftovers)" /run_check
	exits 0 uprobe -C
	nothing_left
}
