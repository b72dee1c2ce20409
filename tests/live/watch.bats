#!/usr/bin/env bats
# -t and -c on a real kernel. The steps of `work` are in tests/fixtures/watch/work.c.
# shellcheck disable=SC2154,SC2016 # bats' run sets stderr; fetch arguments and scripts hold dollars
# shellcheck disable=SC2030,SC2031 # each test sets its own variables

load helpers
load runs

# Counts as -c does, but never leaves that to the kernel.
FROM_RECORDS=-cm999999

setup() {
	live_setup
	cp "$FIXTURES"/{work,odd,popping,shop} .
}

# between LOW DECIMAL HIGH
between() { ((${2%.*} >= $1 && ${2%.*} < $3)) || { echo "$2 is not in [$1, $3)" >&2 && false; }; }

# So that a few thousand hits overflow it.
shrink_buffer() { echo 8 >"$(echo "$TRACING"/instances/*)/buffer_size_kb"; }

# bats test_tags=core
@test "counts are exact for a loop, children and threads, while a stranger calls the function" {
	./work forever 1 3>&- &
	exits 0 uprobe -c ./work '^tick$' -- ./work count 5000
	same "$output$(complaints)" $'5000\ttick'
	exits 0 uprobe -c ./work '^tick$' -- ./work fork 1250
	same "$output" $'5000\ttick'
	exits 0 uprobe -cb ./work '^tick$' -- ./work threads 1250
	same "$(cut -f 1,5 <<<"$output")$(complaints)" $'5000\ttick'
	nothing_left
}

@test "-c puts the most called first and leaves out the uncalled; -r counts returns" {
	exits 0 uprobe -cE ./work '^(tick|nap|recurse|leap|show)$' -- ./work nap 0 count 3 recurse 3
	same "$output" $'3\trecurse\n3\ttick\n1\tnap'
	exits 0 uprobe -cr ./work '^leap$' -- ./work jump 0
	same "$output" $'1\tleap'
}

@test "a line of -t has six columns, and unnamed arguments have the kernel's names" {
	exits 0 uprobe -t ./work '^tick$' %di own0_function=arg1:u8 '\7:u8' -- \
		sh -c 'echo $$ >pid; exec ./work count 2'
	[[ ${lines[0]%%$'\t'*} =~ ^[0-9]+\.[0-9]{6}$ ]]
	same "$(cut -f 2- <<<"$output")" \
		"$(printf 'work\t%s\tentry\ttick\targ1=0x%s own0_function=%s arg3=7\n' \
			"$(<pid)" 0 0 "$(<pid)" 1 1)"
}

@test "COMMAND is traced from its first instruction, and our own calls never" {
	for mode in -c $FROM_RECORDS; do
		exits 0 uprobe "$mode" ./odd '^_start$' -- ./odd
		same "$output" $'1\t_start'
		# odd has no libc, so any hit would be ours, from either side of the fork.
		PATH=/nowhere:$PWD:$PATH exits 0 uprobe "$mode" -qE libc '^(exec|read|write|poll|sig|str|close)' -- odd
		same "$output" ''
	done
}

@test "every process is watched but ours, until a signal brings the summary" {
	hide_debug_files
	for mode in -c $FROM_RECORDS; do
		start "out$mode" "$mode" -E libc '^(poll|sched_getcpu)$'
		./work migrate 3
		./work migrate 4
		kill -TERM "$run"
		ends_with 0 "$run"
		same "$(<"./out$mode")" $'7\tsched_getcpu'
	done
	nothing_left
}

@test "the exit status is COMMAND's" {
	exits 7 uprobe -c ./work '^tick$' -- sh -c './work count 1; exit 7'
	same "$output" $'1\ttick'
	exits 137 env --ignore-signal=CHLD "$UPROBE" -t ./work '^tick$' -- sh -c 'kill -KILL $$'
	nothing_left
}

@test "COMMAND has the signal mask, dispositions and descriptors that it would have without us" {
	odd_start() { env --block-signal=TERM,USR1 --ignore-signal=INT,HUP,CHLD "$@" <&- 7</dev/null; }
	for probe in 'grep ^Sig[BIC] /proc/self/status' 'ls /proc/self/fd'; do
		read -ra command <<<"$probe"
		same "$(odd_start "$UPROBE" -t ./work '^tick$' -- "${command[@]}")" \
			"$(odd_start "${command[@]}")"
	done
}

# bats test_tags=kernel
@test "-p covers present and future threads, and ends with the process" {
	./work forever 1 3>&- &
	start_work ./work standby 500 threads 625
	start out -c -p "$work" work '^tick$'
	release
	ends_with 0 "$run"
	same "$(<out)" $'5000\ttick'
	nothing_left
}

@test "-p follows a thread through exec, and refuses a thread's ID" {
	start_work ./work standby 0 exec 0 count 5
	thread=$(find "/proc/$work/task" -mindepth 1 -maxdepth 1 -printf '%f\n' | sort -n | sed -n 2p)
	refuses 2 'is a thread' uprobe -c -p "$thread" ./work '^tick$'
	start out -cbE -p "$work" ./work '^(tick|replace)$'
	release
	ends_with 0 "$run"
	same "$(cut -f 1,5 out)" $'5\ttick\n1\treplace'
	has "$(<out)" $'1\t-\t-\t-\treplace'
}

@test "INT, TERM, HUP and QUIT each end a run cleanly" {
	for signal in INT TERM HUP QUIT; do
		start "$signal" -c ./work '^tick$'
		./work count 2
		kill "-$signal" "$run"
		ends_with 0 "$run"
		same "$(<"$signal")" $'2\ttick'
		nothing_left
	done
}

@test "a signal is passed on to COMMAND, but an ignored HUP stays ignored" {
	env --ignore-signal=HUP "$UPROBE" -t ./work '^tick$' -- ./work forever 20 >out 3>&- &
	eventually has_lines out 1
	kill -HUP $!
	eventually has_lines out $(($(wc -l <out) + 20))
	kill -TERM $!
	ends_with 143 $!
	nothing_left
}

@test "a hit reaches a pipe at once, and a closed pipe ends the run even if no other follows" {
	mkfifo pipe
	head -1 pipe >out 3>&- &
	start pipe -t ./work '^tick$'
	./work count 1
	ends_with 141 "$run"
	output=$(<out)
	same "$(hits_shown)" 'entry tick'
	nothing_left
}

@test "a full or closed stdout is an error" {
	for mode in -t -c; do
		refuses 2 'stdout: cannot write: No space left' \
			sh -c '"$0" "$1" ./work "^tick$" -- ./work count 1 >/dev/full' "$UPROBE" "$mode"
		nothing_left
	done
	refuses 2 'stdout: cannot write: Bad file' sh -c '"$0" -c ./work "^tick$" >&-' "$UPROBE"
}

@test "a reader that has stopped neither keeps the probes armed nor defeats a signal" {
	is_disarmed() { ! grep -q run_entry "$TRACING"/instances/*/set_event; }
	mkfifo stuck
	exec 7<>stuck
	start_work ./work await 0 count 5000
	start stuck -t -p "$work" ./work '^tick$'
	release
	eventually is_disarmed
	kill -TERM "$run"
	ends_with 2 "$run"
	has "$(<stuck.err)" 'the rest is dropped'
	nothing_left
}

@test "a slow reader gets every line, whole, among COMMAND's own" {
	uprobe -t ./work '^tick$' n=arg1:u32 -- \
		sh -c 'yes noise | head -600 & ./work count 5000; touch done; wait' |
		{ eventually test -e 'done' && cat; } >out
	same "$(grep -cx noise out)" 600
	same "$(grep -vx noise out | cut -f 2,4-)" "$(seq -f $'work\tentry\ttick\tn=%g' 0 4999)"
}

@test "errors are clear and leave nothing behind" {
	fails() { refuses 2 "$1" uprobe "${@:2}" && nothing_left; }
	fails './absent: cannot start: No such file' -t ./work '^tick$' -- ./absent
	fails '%nothing: is no register' -t ./work . %nothing -- touch ran
	same "$(wc -l <<<"$stderr")" 1
	[[ ! -e ran ]]
}

# bats test_tags=kernel
@test "-t takes 125 fetch arguments and refuses 126" {
	mapfile -t arguments < <(seq -f '\%g:u8' 125)
	exits 0 uprobe -t ./work '^tick$' "${arguments[@]}" -- ./work count 1
	same "$(hits_shown)" "entry tick $(seq 125 | sed 's/.*/arg&=&/' | xargs)"
	refuses 2 'can have 125' uprobe -t ./work '^tick$' "${arguments[@]}" %di -- true
	nothing_left
}

@test "an unnamed return value is called retval" {
	exits 0 uprobe -tb -w 'retval != 12345' ./work '^tick$' -- ./work count 1
	has "${lines[1]}" $'\treturn\ttick\tretval=0x'
}

# bats test_tags=kernel
@test "a neighbour's probe, buffer, options and instance stay as they were" {
	settings() { (cd "$TRACING" && cat trace_options trace_clock set_event{,_pid} buffer_size_kb); }
	mkdir "$TRACING"/instances/{uprobe_run_mine,uprobe_run_1_2}
	uprobe -e -g uprobe_run_mine ./work '^tick$'
	./work count 3
	before=$(leftovers && settings)
	exits 0 uprobe -cb ./work '^tick$' -- ./work count 2
	same "$(cut -f 1 <<<"$output")" 2
	same "$(leftovers && settings)" "$before"
	same "$(grep -c tick_1 "$TRACING/trace")" 5
}

# bats test_tags=core
@test "options of the top level do not reach a run" {
	echo nooverwrite >"$TRACING/trace_options"
	echo nomarkers >"$TRACING/trace_options"
	echo 0 >"$TRACING/tracing_on"
	run uprobe $FROM_RECORDS ./work '^tick$' -- ./work count 2
	echo overwrite >"$TRACING/trace_options"
	echo markers >"$TRACING/trace_options"
	echo 1 >"$TRACING/tracing_on"
	same "$output" $'2\ttick'
}

@test "a CPU that is offline at the start is read once it is back" {
	online=/sys/devices/system/cpu/cpu1/online
	echo 0 >$online
	run uprobe $FROM_RECORDS ./work '^tick$' -- sh -c "./work count 1; echo 1 >$online; taskset 2 ./work count 2"
	echo 1 >$online
	same "$output" $'3\ttick'
}

# bats test_tags=core
@test "every fetch type is printed as the kernel prints it" {
	arguments=(arg2:{u,s,x}{8,16,32,64} '+0(arg1):'{s16,u16,x16,x8}'[4]' '+8(arg1):string[2]'
		'+6(arg1):b4@4/16' '+0(arg2):string' '+0(+8(arg1)):ustring' '$comm' '\"text"')
	arguments=("${arguments[@]/#arg2/%si}")
	[[ $(uname -r) == @(5.10|6.1).* ]] || arguments+=('+24(arg1):char' '+24(arg1):char[2]')
	uprobe -e ./work '^show$' "${arguments[@]}"
	exits 0 uprobe -t ./work '^show$' "${arguments[@]}" -- \
		./work values -5 values -0x8000000000000000
	has "$output" 'arg13={-32768,-1,0,90}'
	same "$(cut -f 6 <<<"$output")" "$(sed -n 's/.*show_1: ([^)]*) //p' "$TRACING/trace")"
}

@test "neither a string nor a process name can forge a line, and COMM is that of the moment" {
	exits 0 uprobe -t ./work '^show$' s=arg1:string -- ./work values 0 forge 0
	same "$(cut -f 2,6 <<<"$output")" 'work	s=""
a\x09b\x0a\x1b[2J\x5c	s="x\x22 y=\x221\x0a0.1\x09fake\x1b[31m\x5cx41\xc2\x9b\xff é"'
}

@test "-D shows demangled names, and namesakes get rows of their own" {
	exits 0 uprobe -tD ./shop 'Till::add' price=arg2:s32 -- ./shop
	same "$(hits_shown)" 'entry shop::Till::add(int) price=-3'
	mapfile -t twins < <(uprobe -lD ./shop twin | cut -f 1)
	exits 0 uprobe -cD ./shop twin -- ./shop
	same "$output" $'2\ttwin(int)@'"${twins[1]}"$'\n1\ttwin(int)@'"${twins[0]}"
}

@test "a path with a space is traced" {
	cp work 'my work'
	exits 0 uprobe -c './my work' '^tick$' -- './my work' count 2
	same "$output" $'2\ttick'
}

@test "on a terminal the columns are aligned under a header" {
	on_terminal() { script -qec "$UPROBE $*" /dev/null </dev/null | tr -d '\r'; }
	exits 0 on_terminal -tb ./work '^tick$' n=arg1:u8 -- ./work count 1
	same "${lines[0]}" '    SECONDS  COMM                 TID  PROBE   FUNCTION  ARGS'
	same "${lines[1]:11:19}|${lines[1]:37}" '  work             |  entry   tick      n=0'
	exits 0 on_terminal -qcb ./work '^leap$' -- ./work jump 0
	same "${lines[0]}" '     CALLS         TOTAL_US          MEAN_US           MAX_US  FUNCTION'
	same "${lines[1]:0:12}|${lines[1]:61}" '         2  |  leap'
}

@test "a sleep of 200 ms is measured as about that" {
	before=${EPOCHREALTIME/./}
	exits 0 uprobe -cb ./work '^nap$' -- ./work nap 200 nap 0
	elapsed=$((${EPOCHREALTIME/./} - before))
	read -r calls total mean longest _ <<<"$output"
	same "$calls" 2
	between 200000 "$longest" "$elapsed"
	between "${longest%.*}" "$total" "$elapsed"
	same "$((10#${mean/./}))" "$((10#${total/./} / 2))"

	# However slow the machine, the time is that between the two lines.
	exits 0 uprobe -tb ./work '^nap$' -- ./work nap 200
	entered=${lines[0]%%$'\t'*} returned=${lines[1]%%$'\t'*}
	gap=$((10#${returned/./} - 10#${entered/./}))
	between 200000 "${lines[1]##*us=}" $((gap + 1))
	between $((gap - 1)) "${lines[1]##*us=}" $((gap + 1))
}

# Each return's duration must lead back to the time of the entry with the same n, the last such.
pairs_are_right() {
	awk -F '\t' '{ split($6, value, /[= ]/); key = $3 " " $5 " " value[2] }
		$4 == "entry" { entered[key] = $1; next }
		{ error = ($1 - entered[key]) * 1e6 - value[4]; seen++ }
		value[4] == "?" || error > 1.1 || error < -1.1 { print "wrong: " $0; wrong++ }
		END { exit wrong || !seen }' <<<"$output"
}

# bats test_tags=core
@test "-b pairs through recursion, longjmp and moves between CPUs" {
	exits 0 uprobe -tbE ./work '^(recurse|leap|migrate)$' n=arg1:u32 n=retval:u32 -- \
		./work recurse 20 jump 50 migrate 200
	same "$(grep -c return <<<"$output")" 221
	pairs_are_right
}

@test "-b pairs tail calls, and i386 functions that pop their arguments" {
	exits 0 uprobe -tb ./odd '^tail' r=retval:u8 -- ./odd
	same "$(hits_shown)" 'entry tail_first
entry tail_second
return tail_second r=0 us=N
return tail_first r=0 us=N'
	exits 0 uprobe -tb ./popping descend n=arg1:u32 n=retval:u32 -- ./popping
	same "${#lines[@]}" 6
	pairs_are_right
}

@test "a return without its entry has no time" {
	hide_debug_files
	exits 0 uprobe -tb libc '^fork$' r=retval:s32 -- ./work fork 0
	same "$(grep -c 'r=0 us=?$' <<<"$output") $(grep -c 'r=[1-9][0-9]* us=[0-9]' <<<"$output")" '4 4'
	start_work ./work await 1 nap 0
	start out -cbE -p "$work" ./work '^(await|nap)$'
	release
	ends_with 0 "$run"
	same "$(cut -f 1,5 out)" $'1\tnap'
}

@test "-w selects hits" {
	exits 0 uprobe -t -w 'n > 7 && comm == "work"' ./work '^tick$' n=arg1:u64 -- ./work count 10
	same "$(hits_shown)" $'entry tick n=8\nentry tick n=9'
}

# bats test_tags=kernel
@test "-w with -b selects whole calls, by their entry or by their return" {
	traced() {
		exits 0 uprobe "$1" -w "$2" -E ./work '^(recurse|leap)$' n=arg1:u32 r=retval:u32 -- \
			./work recurse 3 jump 0
	}
	# The leap that is left by longjmp must not get the return of the one that is rejected.
	traced -tb 'n == 1 || n == 3'
	same "$(hits_shown)" 'entry recurse n=3
entry recurse n=1
return recurse r=1 us=N
return recurse r=3 us=N
entry leap n=1'
	pairs_are_right
	traced -tb 'r == 2 || r == 0'
	same "$(hits_shown)" $'entry recurse n=2\nreturn recurse r=2 us=N\nentry leap n=0\nreturn leap r=0 us=N'
	pairs_are_right
	traced -cb 'r > 1'
	same "$(cut -f 1,5 <<<"$output")" $'2\trecurse'
	same "$stderr" 'uprobe: n=arg1:u32: not fetched, since -c uses only what -k, -H, -w or --sum names'
	traced -cb 'n < 3 && r > 1'
	same "$(cut -f 1,5 <<<"$output")" $'1\trecurse'
	# That is the leap without a return.
	same "${stderr%%, and is left out*}" 'uprobe: -w: 1 hit could not be judged'
}

# bats test_tags=kernel
@test "lost events are counted on stderr, even with -q" {
	start_work ./work await 0 count 5000
	"$UPROBE" -qc -k comm -p "$work" ./work '^tick$' >out 2>err 3>&- &
	run=$!
	is_recording() { grep -qs run_entry "$TRACING"/instances/*/set_event && grep -q 1 "$TRACING"/instances/*/tracing_on; }
	eventually is_recording
	shrink_buffer
	kill -STOP "$run"
	release
	ends_with 0 "$work"
	kill -CONT "$run"
	ends_with 0 "$run"
	[[ $(<err) =~ ^uprobe:\ ([0-9]+)\ events\ were\ lost.*lower\ bounds ]]
	same $((BASH_REMATCH[1] + $(cut -f 1 out))) 5000
}

@test "no return is paired across lost records" {
	start_work taskset 1 ./work await 0 await 1 await 2
	start out -tbE ./work '^(await|tick)$' r=retval:u32
	shrink_buffer
	release
	eventually grep -q 'entry.await' out
	# A flood on that CPU wipes out this call's return, and the entry of the next in its place.
	# The page that the reader holds is never overwritten, so it is filled first.
	kill -STOP "$run"
	taskset 1 ./work count 200
	release
	eventually has_lines work.out 3
	taskset 1 ./work count 1000
	release
	ends_with 0 "$work"
	kill -CONT "$run"
	kill -TERM "$run"
	ends_with 0 "$run"
	has "$(<out.err)" 'hits are missing from here on'
	output=$(grep await out)
	same "$(hits_shown)" $'entry await\nreturn await r=2 us=?'
}

# bats test_tags=core
@test "locations that the kernel refuses are reported, and the rest traced" {
	exits 0 uprobe -cbf ./odd '^step' -- ./odd
	same "$(cut -f 1,5 <<<"$output")" $'1\tstep_a\n1\tstep_c\n1\tstep_d'
	same "$(grep -o '[a-z_]*: not traced' <<<"$stderr")" $'step_b: not traced\nstep_e: not traced'
	refuses 2 'step_b: not traced' uprobe -cf ./odd step_b -- ./odd
	nothing_left
}

@test "-c -b on every function of libc takes few events and leaves a pipeline's output alone" {
	pipeline='seq 200 | sort -r | sed s/1/one/ | cksum'
	hide_debug_files
	# The kernel adds thousands of probes far sooner on tmpfs.
	cp /lib/x86_64-linux-gnu/libc.so.6 .
	LD_LIBRARY_PATH=$PWD exits 0 uprobe -qcb libc . -- sh -c "($pipeline) >out; cat $TRACING/uprobe_events >events"
	same "$(<out)" "$(sh -c "$pipeline")"
	same "$stderr" ''
	(($(cut -d ' ' -f 1 events | sort -u | wc -l) <= $(wc -l <events) / 2048 + 4))
	has_lines events 4000
	same "$(awk -F '\t' '$5 == "execve" { print $1, $2 }' <<<"$output")" '5 -'
	nothing_left
}
