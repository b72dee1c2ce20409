#!/usr/bin/env bats
# Summaries, and the options that end a run or direct its output. The steps of `work` are in
# tests/fixtures/watch/work.c.
# shellcheck disable=SC2154,SC2016 # bats' run sets stderr; scripts hold dollars
# shellcheck disable=SC2030,SC2031 # each test sets its own variables
load helpers
load runs

setup() {
	live_setup
	cp "$FIXTURES"/* .
}

on_terminal() { script -qec "$UPROBE $*" /dev/null </dev/null; }

@test "-k and -H count by arguments, and an unused one is noted and not fetched" {
	exits 0 uprobe -cx -k n,comm ./work tick n=arg1:u8 m=arg1:string -- \
		sh -c "./work count 2 count 1; cat $TRACING/uprobe_events >events"
	same "$output" $'2\ttick\t0\twork\n1\ttick\t1\twork'
	has "$stderr" 'm=arg1:string: not fetched'
	has "$(<events)" ' n=%di:u8'
	lacks "$(<events)" ':string'
	exits 0 uprobe -cx -H n ./work tick n=arg1 -- ./work count 10
	same "$(xargs <<<"$output")$stderr" '0 1 1 tick 1 2 1 tick 2 4 2 tick 4 8 4 tick 8 16 2 tick'
}

@test "pid is the process and tid the thread, for COMMAND and for threads that were there" {
	exits 0 uprobe -cx -k pid,tid ./work tick -- sh -c 'echo $$ >pid; exec ./work threads 1 fork 2'
	same "$(awk -v pid="$(<pid)" '{ print $1, $3 == pid, $3 == $4 }' <<<"$output" | uniq -c | xargs)" '4 2 0 1 4 1 1 0'
	start_work ./work standby 1
	start out -tjx -p "$work" ./work tick
	release
	ends_with 0 "$run"
	same "$(jq -sc '[(map(.pid) | unique), (map(.tid) | unique | length)]' out)" "[[$work],5]"
}

@test "-P and -H us agree with the times of the kernel's own records" {
	exits 0 uprobe -cbPj -E ./work '^(nap|sleep_ms)$' -- ./work nap 1 nap 1 nap 1 nap 300
	jq -se 'INDEX(.function) | .nap.calls == 4 and .nap.p99_us >= 300000 and .nap.p50_us < .nap.p90_us and
		.sleep_ms.self_us == .sleep_ms.total_us and
		(.nap.total_us - .sleep_ms.total_us - .nap.self_us | fabs) < 0.0005' <<<"$output"
	exits 0 uprobe -cbx -H us -k ms ./work nap ms=arg1:u32 -- ./work nap 300
	read -r low high count _ key <<<"$output"
	same "$count $key $high" "1 300 $((2 * low))"
	((high > 300000))
}

@test "a goroutine's self time is not charged to another on its thread" {
	exits 0 uprobe -cbPE ./turns '^main\.(inner|outer)$' -- ./turns
	same "$(awk '{ print $2 == $8, $9 }' <<<"$output" | xargs)" '1 main.inner 1 main.outer'
}

@test "in Go, a total counts each goroutine's outermost call, and one that a panic left is not open" {
	mkfifo gate
	exec 8<>gate
	./turns climb <gate >work.out 3>&- &
	work=$!
	eventually grep -qs turns "/proc/$work/comm"
	start out -cbE -p "$work" ./turns '^main\.(climb|fail|rest)$'
	release
	eventually grep -qs waiting work.out
	kill -INT "$run"
	ends_with 0 "$run"
	same "$(awk '/climb/ { print $1, ($2 > $4 + 200000 && $2 <= 2 * $4) }' out)" '10 1'
	has "$(<out.err)" '1 call was still open at the end; the oldest, of main.rest,'
}

@test "-w on us keeps both rows of the slow calls, and mixes with arguments" {
	exits 0 uprobe -tbx -w 'us > 400000 && ms != 401 && r > 0' ./work nap ms=arg1:u32 r=retval:s32 -- \
		./work nap 401 nap 402
	same "$(hits_shown)" $'entry nap ms=402\nreturn nap r=402 us=N'
	exits 0 uprobe -cbx -w 'us > 100000000' ./work nap -- ./work nap 0
	same "$output" ''
	has "$stderr" 'no hits passed the filter'
}

@test "-d and -m remove the probes and print, while COMMAND runs on and gives the status" {
	mkfifo gate
	for limit in '-d 5' '-m 3'; do
		rm -f out
		# shellcheck disable=SC2086 # an option and its value
		"$UPROBE" -cx $limit -o out ./work tick -- sh -c './work count 3; read -r _ <gate; ./work count 5; exit 7' 3>&- &
		eventually test -s out
		nothing_left
		echo >gate
		ends_with 7 $!
		same "$(<out)" $'3\ttick'
	done
}

@test "without a COMMAND, -d and -m end with 0, and no row is later than -d" {
	./work forever 10 3>&- &
	exits 0 uprobe -tx -m 5 ./work tick
	same "${#lines[@]}" 5
	exits 0 uprobe -cx -m 20 -p $! ./work tick
	same "$output" $'20\ttick'
	start=$SECONDS
	exits 0 uprobe -cx -I 0.5 -d 2 ./work tick
	((SECONDS - start >= 2))
	same "$(cut -f 1 <<<"$output" | grep -vxE '0\.500000|1\.[05]00000|2\.000000')" ''
	((${#lines[@]} > 1))
	nothing_left
}

@test "-I gives each call to one interval, also those that are read late" {
	start_work ./work await 0 count 100 nap 700 count 50
	start out -cjx -I 0.3 -p "$work" ./work tick
	kill -STOP "$run"
	release
	ends_with 0 "$work"
	kill -CONT "$run"
	ends_with 0 "$run"
	jq -se '(map(.calls) | add) == 150 and .[-1].seconds - .[0].seconds > 0.3 and
		(map(.seconds) | . == unique) and (.[0] | keys_unsorted) == ["seconds", "calls", "function"]' out
}

@test "-o keeps the results apart, and a full disk is an error" {
	echo stale >out
	exits 0 uprobe -tx -o out ./work tick -- sh -c './work count 1; ls /proc/self/fd | wc -l'
	same "$output" "$(sh -c 'ls /proc/self/fd | wc -l')"
	same "$(cut -f 4,5 out)" $'entry\ttick'
	mkdir small && mount -t tmpfs -o size=4k small small
	run --separate-stderr uprobe -tx -o small/out ./work tick -- ./work count 500
	umount small
	same "$status $stderr" '2 uprobe: small/out: cannot write: No space left on device'
	refuses 2 '/dev/full: cannot write: No space left' uprobe -cx -o /dev/full ./work tick -- ./work count 1
	nothing_left
}

@test "-j survives hostile strings and process names" {
	exits 0 uprobe -tjx ./work show s=arg1:string arg2 -- ./work forge 0
	same "$(jq -j '.comm, "|", .args.s, "|", .args.arg2' <<<"$output")" \
		$'a\tb\n\e[2J\\|x" y="1\n0.1\tfake\e[31m\\x41\xc2\x9b\\xff \xc3\xa9|0x0'
	exits 0 uprobe -tjx ./work show $'a"\xff=caller' -- ./work forge 0
	same "$(jq -r '.args | keys[0]' <<<"$output")" 'a"\xff'
	exits 0 uprobe -cjx -k comm,s ./work show s=arg1:string -- ./work forge 0
	same "$(jq -j '.comm, .s[:2]' <<<"$output")" $'a\tb\n\e[2J\\x"'
	exits 0 uprobe -cx -k s,comm ./work show s=arg1:string -- ./work forge 0
	same "$output" '1	show	x" y="1\x0a0.1\x09fake\x1b[31m\x5cx41\xc2\x9b\xff é	a\x09b\x0a\x1b[2J\x5c'
}

@test "on a terminal -tb indents by depth, and -H draws bars" {
	exits 0 on_terminal -qtbE ./work "'^(recurse|leap|tick)$'" -- ./work recurse 2 jump 0 count 1
	same "$(tail -n +2 <<<"$output" | cut -c 40- | sed -E 's/(recurse|leap|tick).*/\1/')" 'entry   recurse
entry     recurse
return    recurse
return  recurse
entry   leap
entry   leap
return  leap
entry   tick
return  tick'
	exits 0 on_terminal -cx -H n ./work tick n=arg1 -- ./work count 4
	same "$(tr -d '\r' <<<"$output" | sed -E 's/#{20}/20/g' | xargs)" \
		'LOW HIGH COUNT FUNCTION 0 1 1 20 tick 1 2 1 20 tick 2 4 2 2020 tick'
}

@test "a slow start shows its progress on a terminal, and wipes it" {
	exec 7<"$TRACING/uprobe_events"
	flock 7
	on_terminal -vcx -k tid ./work tick -- ./work count 1 >out 7<&- 3>&- &
	eventually grep -q 'waiting for another run' out
	sleep 1 # a start is slow once it has taken that long
	exec 7<&-
	ends_with 0 $!
	[[ $(<out) =~ uprobe:\ adding\ probes:\ 0\ of\ 1$'\r'\ +$'\r'\ +CALLS ]]
}

@test "any signal that would end uprobe ends the run cleanly" {
	for signal in ABRT SEGV BUS SYS PROF IO PWR RTMAX; do
		start "$signal" -cx ./work tick
		kill "-$signal" "$run"
		ends_with 0 "$run"
		nothing_left
	done
}
