# Exit probes on arm64, with pointer authentication. The fixtures are those of ../exits.bats.
# shellcheck disable=SC2154 # bats' run sets $stderr
load ../helpers
load ../returns

setup() {
	live_setup
	cp "$FIXTURES"/* .
}

@test "calls pair past exceptions, longjmp, cancellation, backtraces and coroutines, unharmed" {
	returns ./unwinds step ./unwinds throws leaps cancels traces yields migrates
	same "$calls $values" "31 1 2 4 5 7 8 2 4 1 $(echo {0..7} {0..7})"
}

@test "functions give their values by whatever way they leave" {
	returns ./shapes 'jumps_twice\|splits\|pick\|parses\|measures' ./shapes triple 1 jumps_twice 2 \
		splits -7 pick 1 pick 2 pick 9 parses 42 measures four
	same "$calls $values$(other_complaints)" '7 15 -7 105 18 0 42 4'
}

@test "retaa takes no probe, so such a function is timed after its calls" {
	returns ./unwinds-retaa step ./unwinds-retaa throws
	same "$calls $values$(complaints)" '9 1 2 4 5 7 8'
	returns ./shapes-retaa splits ./shapes-retaa splits -7 splits 2
	same "$calls $values$(complaints)" '2 -7 8'
}

@test "Go's calls are counted once and return 1 to 200, also among several goroutines" {
	returns ./grows main.descend ./grows 1
	same "$calls $values" "200 $(seq 200 | xargs)"
	exits 0 uprobe -cbx ./grows main.descend -- sh -c './grows 6 >out'
	same "$(cut -f 1,5 <<<"$output")$(complaints) $(<out)" $'1200\tmain.descend 1200'
}

@test "a program that unwinds is unchanged while libc's functions are timed" {
	steps='throws leaps cancels traces yields sorts'
	exits 0 uprobe -qcbE libc '^(_*[a-z]*(jmp|context)|pthread_|backtrace|qsort|dl|mem|str|raw|.*printf)' -- \
		sh -c "./unwinds $steps >out"
	same "$(<out)" "$(sh -c "./unwinds $steps")"
	has "$output" $'\tswapcontext'
}

@test "a Go call is counted once though preemption repeats its first instructions" {
	same "$(uprobe -cx "$FIXTURES/preempted" main.leaf -- "$FIXTURES/preempted")" $'20000\tmain.leaf'
}
