#!/usr/bin/env bats
# -t, -c and -L without a kernel: made-up records, and a scratch tracefs.
# shellcheck disable=SC2154 # bats' run sets stderr

load helpers

RUN=uprobe_run_12_0123abcd
CLONE_THREAD=0x10000

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	gcc -O0 -D_GNU_SOURCE -pthread -o work "$SOURCES/watch/work.c"
}

setup() {
	scratch_tracefs
	cd "$UPROBE_TRACEFS" || return
	work=$BATS_FILE_TMPDIR/work
}

replay() { "${REPLAY:-$ROOT/build/replay}" "$@"; }

# durations LINE...: each return in this script for replay, with what it took in microseconds.
durations() { printf '%s\n' "$@" | replay -tb | sed -n 's/.*return\t\(.\).*us=/\1=/p' | xargs; }

# install GROUP/EVENT PATH OFFSET HITS
install() {
	printf 'p:%s %s:0x%016x\n' "${@:1:3}" >>uprobe_events
	printf '  %s %-44s %15s\n' "$2" "${1#*/}" "$4" >>uprobe_profile
}

@test "pages of 32-bit and 64-bit kernels are read, with every kind of item" {
	for options in -tb -tb4; do
		exits 0 replay $options <<-END
			time 5000000000
			wide 1000 7 0xfffffff0
			padding 2000 8 16
			extend 200000000
			f- 5 7 0xfffffff0
			padding 0 8 16
			f+ 1 9 16
		END
		same "$output" $'5.000001\t\t7\tentry\tf\t\n5.200003\t\t7\treturn\tf\tus=200002.005'
	done
}

@test "a row is spelled the same, whatever rows came before it" {
	awk 'BEGIN { for (i = 0; i < 3000; i++) print substr("fgk", 1 + int(3 * rand()), 1) "+ 1000",
		1 + int(i % 100 < 50 ? 3 * rand() : 300 * rand()), 64, i }' >script
	exits 0 replay -tV <script
	same "$output" "$(awk '{ printf "0.%06d\t\t%d\tentry\t%s\tn=%d\n", NR, $3, substr($1, 1, 1), $5 }' script)"
}

@test "a call ends in any thread of its process, in any order, and in no other process" {
	same "$(durations 'f+ 1 1 64' 'f+ 1000 1025 64' 'f- 1000 1 64' 'f- 5000 1025 64')" 'f=2.000 f=6.000'
	same "$(durations "clone 1 1 2 $CLONE_THREAD" 'f+ 1 1 64' 'f+ 1000 1 32' 'f- 1000 3 64' \
		'f- 1000 2 64' 'f- 1000 2 32')" 'f=3.000 f=3.000'
}

@test "a return takes only an entry of its function at its own place on the stack" {
	same "$(durations 'f+ 1 1 64' 'f- 1000 1 48' 'g- 1000 1 64' 'f- 1000 1 64' 'f- 1000 1 64')" f=3.000
	same "$(durations 'k+ 1 1 64' 'k- 1000 1 48' 'k- 1000 1 64' 'k- 1000 1 64')" 'k=? k=2.000 k=?'
}

@test "a call that was unwound never takes the return of the next one in its place" {
	same "$(durations 'f+ 1 1 64' 'f+ 1000 1 64' 'f- 2000 1 64' 'f- 1000 1 64')" f=2.000
	same "$(durations 'f+ 1 1 64' 'f>g 1000 1 64' 'g+ 0 1 64' 'g+ 1000 1 64' 'g- 1000 1 64')" g=1.000
}

@test "a function that calls without a frame keeps its call, until it is entered anew" {
	same "$(durations 'g+ 1 1 64' 'f+ 1000 1 64' 'f- 1000 1 64' 'g- 1000 1 64')" 'f=1.000 g=3.000'
	same "$(durations 'g+ 1 1 64' 'f+ 1000 1 64' 'g+ 1000 1 64' 'g- 1000 1 64' 'g- 1000 1 64')" g=1.000
}

@test "a jump hands a call on, loops, or loses sight of it" {
	same "$(durations 'f+ 1 1 64' 'f>g 1000 1 64' 'g+ 1000 1 64' 'g- 1000 1 64')" 'g=1.000 f=3.000'
	same "$(durations 'f+ 1 1 64' 'f>f 1000 1 64' 'f+ 1000 1 64' 'f- 1000 1 64')" f=3.000
	same "$(durations 'f>f 1000 1 64' 'f+ 1000 1 64' 'f- 1000 1 64')" ''
	same "$(durations 'f+ 1 1 64' 'f>? 1000 1 64' 'g+ 1000 1 64' 'g- 1000 1 64')" 'f=? g=1.000'
}

@test "calls move with their stack, and those that it lands on are over" {
	same "$(durations 'g+ 1 1 '{60,64,96,128,1032} 'move 995 1 64 1000 64' 'g- 1000 1 '{64,96,1000,1032,1032,60,128})" \
		'g=3.998 g=4.997 g=6.999 g=7.996'
}

@test "a process's calls end with its last thread, and with its exec under either ID" {
	same "$(durations 'f+ 1 1 64' 'exit 1 1' 'f- 1 1 64')" ''
	same "$(durations "clone 1 1 2 $CLONE_THREAD" 'f+ 1 1 64' 'exit 1 1' 'f- 1 2 64')" f=0.002
	same "$(durations 'k+ 1 '{1,2,3}' 64' 'exec 1 1 2' 'k- 1 '{1,2,3}' 64')" 'k=? k=? k=0.004'
}

@test "a forked child returns from its parent's calls, without a time" {
	same "$(durations 'f+ 1 1 64' 'clone 1000 1 2 0' 'f- 1000 2 64' 'f- 1000 1 64')" 'f=? f=3.000'
}

@test "while records of another CPU are missing, nothing is paired" {
	for name in f k; do
		same "$(durations "$name+ 1000 1 64" 'loss 5000' "$name+ 1000 2 64" "$name+ 4000 3 64" \
			"$name- 1000 "{1,2,3}' 64')" "$name=? $name=? $name=3.000"
	done
}

@test "exits pair 2,000 deep; of the kernel's return probes at one place the newest 64 are kept" {
	mapfile -t script < <(seq -f 'f+ 1000 1 %g' 8000 -4 4 && seq -f 'f- 0 1 %g' 4 4 8000)
	same "$(durations "${script[@]}")" "$(seq -f f=%.3f 0 1999 | xargs)"
	mapfile -t script < <(yes 'k+ 1000 1 64' | head -65 && yes 'k- 0 1 64' | head -65)
	same "$(durations "${script[@]}")" "$(seq -f k=%.3f 0 63 | xargs) k=?"
}

@test "-t and -c say so if they can make no instance, and start nothing" {
	for mode in -t -c; do
		refuses 2 'cannot make an instance' uprobe "$mode" "$work" '^tick$' -- touch ran
	done
	[[ ! -e ran && ! -s uprobe_events ]]
}

@test "a run removes its instance when the kernel lacks a file" {
	mkdir instances
	refuses 2 'cannot make an instance' uprobe -c "$work" '^tick$' -- true
	same "$(ls instances)" ''
}

@test "a run removes the events of dead runs, and of nothing else" {
	mkdir -p instances/{$RUN,uprobe_run_7_00000000,uprobe_run_7_0}
	touch "instances/$RUN/tracing_on"
	for group in $RUN uprobe_run_7_00000000 uprobe_run_8_ffffffff uprobe_run_7_0 uprobe_run__00000000; do
		install "$group/e" "$work" 1 0
	done
	exits 2 flock "instances/$RUN/tracing_on" "$UPROBE" -c "$work" '^tick$' -- true
	same "$(grep ^- uprobe_events | xargs)" '-:uprobe_run_7_00000000/e -:uprobe_run_8_ffffffff/e'
	same "$(echo instances/*)" "instances/$RUN instances/uprobe_run_7_0"
}

@test "-L joins the installed probes with hits, states and functions" {
	tick=$(readelf_offsets "$work" tick)
	install a/e "$work" "$tick" 5
	install b/e "$work" $((tick + 4)) 18446744073709551615
	install c/e /gone 16 0
	mkdir -p instances/other
	echo a:e >set_event
	printf 'b:ee\nc:e\n' >instances/other/set_event
	exits 0 uprobe -L
	same "$output$stderr" "$(printf '%s\tp\t%s\t%s\t%s:%#x\t%s\n' a/e on 5 "$work" "$tick" tick \
		b/e off 18446744073709551615 "$work" $((tick + 4)) tick+0x4 c/e on 0 /gone 16 '?')"
	exits 0 uprobe -L -g none
	same "$output" ''
}

@test "-L never gives a probe the hits of another" {
	install a/first /gone 1 5
	install a/second /gone 2 6
	sed -i 1d uprobe_profile
	same "$(uprobe -L | cut -f 4 | xargs)" '? ?'
}

@test "-L escapes a path, and does not open a FIFO" {
	fifo fifo
	install a/e $'/\e[2J' 1 0
	install a/f "$PWD/fifo" 1 0
	same "$(uprobe -L | cut -f 5,6)" '/\x1b[2J:0x1	?'$'\n'"$PWD/fifo:0x1	?"
}

@test "-L names 50,000 probes" {
	tick=$(readelf_offsets "$work" tick)
	seq -f "p:g/e%g $work:$tick" 50000 >uprobe_events
	seq -f "  $work e%g 1" 50000 >uprobe_profile
	seq -f 'g:e%g' 2 2 50000 >set_event
	same "$(uprobe -L | cut -f 3,4,6 | sort | uniq -c | xargs)" '25000 off 1 tick 25000 on 1 tick'
}

@test "the records of any number of CPUs come whole and in the order of time" {
	for cpus in 1 2 7 64; do
		rm -rf "$UPROBE_TRACEFS"
		same "$("${MERGE:-$ROOT/build/merge}" $cpus 3 2>/dev/null)" "$((cpus * 381)) $((cpus * 381)) 0"
	done
}

@test "an ID that follows from the order of births is right, whenever forks and strangers come" {
	for strangers in none any apart; do
		read -r right unknown wrong < <("${BIRTHS:-$ROOT/build/births}" 100 $strangers)
		same "$wrong" 0
		((right > 5000))
	done
	same "$unknown" 0
}

@test "--isolate needs a COMMAND, and a dry run of it mounts nothing" {
	refuses 2 '--isolate: needs a COMMAND' uprobe -ncx --isolate libc free
	refuses 2 '--isolate: needs -t or -c' uprobe -nx --isolate libc free
	same "$(uprobe -qncx --isolate libc free -- true)" "$(uprobe -qncx libc free -- true)"
}
