#!/usr/bin/env bats
# Exit probes on a real kernel. Each fixture in tests/fixtures/exits says what it does and returns.
# shellcheck disable=SC2154,SC2016 # bats' run sets stderr; scripts for sh
load helpers
load returns

setup() {
	live_setup
	cp "$FIXTURES"/{shapes,shapes32,unwinds,fibers} .
}

# bats test_tags=core
@test "calls pair past exceptions, longjmp, cancellation, backtraces and coroutines, unharmed" {
	returns ./unwinds step ./unwinds throws leaps cancels traces yields migrates
	same "$calls $values" "31 1 2 4 5 7 8 2 4 1 $(echo {0..7} {0..7})"
	same "$(complaints)" ''
}

@test "the kernel's return probe does kill the same program" {
	uprobe -qfrex ./unwinds step
	for step in throws yields; do
		run ./unwinds $step
		((status > 128))
	done
}

@test "calls pair deeper than the kernel's 64" {
	returns ./unwinds step ./unwinds descends
	same "$calls $values" "200 $(seq 200 | xargs)"
}

@test "so they do past Rust's panics, OCaml's collector and a hand-written switch" {
	cp "$FIXTURES"/{panics,collects} .
	returns ./panics step ./panics
	same "$calls $values" '9 1 2 4 5 7 8'
	# OCaml keeps n as 2n + 1.
	returns ./collects 'camlCollects.*step_.*' ./collects
	same "$calls $values" "20 $(seq 21 20 401 | xargs)"
	returns ./fibers step ./fibers
	same "$calls $values" "8 $(echo {0..7})"
}

# bats test_tags=core
@test "compiled functions give their values by whatever way they leave, on i386 too" {
	for file in ./shapes ./shapes32; do
		returns $file 'jumps_twice\|splits\|pick' $file triple 1 jumps_twice 2 triple 2 splits -7 splits 2 pick 1 pick 2 pick 9
		same "$calls $values" '6 15 -7 8 105 18 0'
	done
}

# bats test_tags=core
@test "so does assembly; an entry comes before an exit on the same instruction, and a loop is one call" {
	returns ./shapes 'spins\|may_jump\|borrows\|runs_on\|skips_data' ./shapes spins 10 negates 1 \
		may_jump -3 may_jump 3 lends 1 borrows 1 doubles 1 runs_on 1 skips_data 0
	same "$calls $values" '6 5 3 103 21 62 195'
	exits 0 uprobe -tbx ./shapes only_returns -- sh -c './shapes only_returns 1 >out'
	same "$(cut -f 4 <<<"$output" | xargs)" 'entry return'
	exits 0 uprobe -cx ./shapes spins -- sh -c './shapes spins 10 spins 1 >out'
	same "$output" $'2\tspins'
}

@test "a jump into libc is followed, also to an IFUNC, and libc's other calls are no returns" {
	returns ./shapes 'parses\|measures' ./shapes triple 1 parses 42 triple 2 measures four
	same "$calls $values$(other_complaints)" '2 42 4'
	[[ $stderr =~ ^uprobe:\ also\ probing\ /[^\ ]*/libc.so.6,\ to\ follow ]]
}

@test "a function and the one that it jumps to are each timed" {
	returns ./shapes 'jumps\|triple' ./shapes jumps 4 triple 1
	same "$calls $values" '3 15 15 3'
}

@test "-tr records the return value, and -cr counts returns" {
	exits 0 uprobe -trx ./unwinds step -- sh -c './unwinds leaps >out'
	same "$(cut -f 4- <<<"$output")" $'return\tstep\tretval=0x2\nreturn\tstep\tretval=0x4'
	exits 0 uprobe -crx ./unwinds step -- sh -c './unwinds throws >out'
	same "$output" $'6\tstep'
}

# bats test_tags=kernel
@test "a call that leaves unseen and has no known call site gets a question mark" {
	exits 0 uprobe -cbx ./shapes overlaps -- sh -c './shapes overlaps 7 >out'
	same "$output" $'1\t-\t-\t-\toverlaps'

	exits 0 uprobe -tbx ./fibers hand_over -- sh -c './fibers >out'
	same "$(grep return <<<"$output" | cut -f 6 | xargs) $(<out)" 'retval=? us=? retval=? us=? 28'
	has "$stderr" '-f forces'
	exits 0 uprobe -cbx ./fibers hand_over -- sh -c './fibers >out'
	same "$output" $'2\t-\t-\t-\thand_over'
}

@test "-f forces the kernel's return probe, which nests only 64 deep" {
	cp "$FIXTURES/nests" .
	returns ./nests hand_over ./nests
	same "$calls $values" "100 $(seq 100 | xargs)"
	exits 0 uprobe -cbfx ./nests hand_over -- ./nests
	has "$stderr" '-f forced 2 unsafe probes'
	has "$stderr" 'the times leave out 36 calls'
}

# bats test_tags=core
@test "a process that is not traced is unharmed, during the run and after it" {
	hide_debug_files
	exits 0 uprobe -cbx libc qsort -- ./unwinds sorts
	same "$output" $'fine\n1\t-\t-\t-\tqsort'
	mkfifo gate
	"$UPROBE" -cb libc '^\(qsort\|read\|write\)$' -- sh -c 'echo >ready; read -r _ <gate' >out 3>&- &
	run=$!
	eventually test -e ready
	same "$(./unwinds sorts)" fine
	# It enters read() under the probes, and is cancelled there once they have gone.
	mkfifo cancel
	./unwinds blocks <cancel >blocked 3>&- &
	exec 7>cancel
	is_reading() { [[ -s blocked ]] && grep -qs '^0 ' "/proc/$1"/task/*/syscall; }
	eventually is_reading $!
	echo >gate
	ends_with 0 "$run"
	exec 7>&-
	ends_with 0 $!
	same "$(xargs <blocked)" 'reading cleaned up'
}

@test "a program linked by mold is unchanged, though its PLT entry for dlsym has a name" {
	cp "$FIXTURES/lookup" .
	grep -qF 'dlsym$plt' lookup
	exits 0 uprobe -qcb ./lookup . -- sh -c './lookup >out'
	same "$(<out)" found
	grep -qP '^1(\t[0-9.]+){3}\tmain$' <<<"$output"
	lacks "$output" '$plt'
}

@test "Go's calls are counted once and return 1 to 200, in each release and for i386" {
	for file in "$FIXTURES"/grows-*; do
		echo "$file"
		cp "$file" grows
		returns ./grows main.descend ./grows 1
		same "$calls $values" "200 $(seq 200 | xargs)"
	done
}

@test "they pair among many goroutines" {
	for file in "$FIXTURES"/grows-*-stripped; do
		cp "$file" grows
		exits 0 uprobe -cbx ./grows main.descend -- sh -c './grows 12 >out'
		same "$(cut -f 1,5 <<<"$output")$(complaints) $(<out)" $'2400\tmain.descend 2400'
	done
}

# bats test_tags=core
@test "-R adds exits that other tools can read, reruns as the same, and is cleared whole" {
	exits 0 uprobe -bRex ./shapes 'splits\|may_jump' r=retval:s32
	first=$output
	same "$(./shapes splits -7 splits 2 may_jump 1 | xargs)" '-7 8 101'
	same "$(sed -n 's/.*__return: .* r=//p' "$TRACING/trace" | xargs)" '-7 8 101'
	exits 0 uprobe -bRx ./shapes 'splits\|may_jump' r=retval:s32
	same "$output" "$first"
	same "$(wc -l <"$TRACING/uprobe_events")" "${#lines[@]}"
	uprobe -Cx ./shapes 'splits\|may_jump'
	same "$(<"$TRACING/uprobe_events")" ''
}

@test "a place inside a function is traced" {
	exits 0 uprobe -t ./shapes lends+4 sum=%bx:s32 -- sh -c './shapes lends 1 borrows 1 >out'
	same "$(cut -f 5,6 <<<"$output")" $'lends+0x4\tsum=11\nlends+0x4\tsum=21'
}
