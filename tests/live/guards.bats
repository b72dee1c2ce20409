#!/usr/bin/env bats
# The edges of what harm.bats shows: call sites, the watcher, the budget and the kernel's own faults.
# shellcheck disable=SC2154,SC2016 # bats' run sets stderr; scripts for sh
# shellcheck disable=SC2030,SC2031 # each test sets its own variables
load helpers
load returns
load runs

setup() {
	live_setup
	cp "$FIXTURES"/* .
}

teardown() {
	echo 0 >/proc/sys/kernel/panic_on_warn
	echo 0 >/proc/sys/kernel/randomize_va_space
	live_teardown
}

@test "a jump to the instruction after a call is not the return of a call that longjmp left" {
	exits 0 uprobe -tbx ./detours dispatch r=retval:s32 -- sh -c './detours leaps >out'
	same "$(hits_shown)" $'entry dispatch\nentry dispatch\nreturn dispatch r=3 us=N'
}

@test "a call through a pointer has no known call site, and a warning says so" {
	exits 0 uprobe -tbx ./detours dispatch r=retval:s32 -- sh -c './detours pointer >out'
	same "$(hits_shown)" $'entry dispatch\nreturn dispatch r=? us=?'
	has "$stderr" 'so such calls get retval=? us=?'
}

@test "a library's function is timed in the program that calls it, and the run names that file" {
	exits 0 uprobe -tbx libtasks relay r=retval:s32 -- ./detours library
	has "$(hits_shown)" $'entry relay\nreturn relay r=8 us=N'
	has "$stderr" "also probing $PWD/detours"
}

@test "a return at a call site has its buffer, and a filter judges it" {
	exits 0 uprobe -tbx ./detours fill text=arg2:bytes:retval -- sh -c './detours fills >out'
	same "$(hits_shown)" $'entry fill\nreturn fill text="hello" us=N'
	exits 0 uprobe -cbx -w 'r == 100' ./detours dispatch r=retval:s32 -- sh -c './detours signals >out'
	same "$(cut -f 1 <<<"$output")$(complaints)" 5
}

@test "Go's BoringCrypto and its own FIPS module pass their tests under probes" {
	for file in digest-boring.full digest-[0-9][0-9]; do
		[[ $file != *'['* ]] || continue
		exits 0 env GODEBUG=fips140=on "$UPROBE" -cE "./$file" '^main\.main$|SHA256|sha256' -- "./$file"
		has "$stderr" 'skipped (fips)'
		has "$stderr" 2c26b46b
		has "$output" $'1\tmain.main'
	done
}

@test "if the watcher is killed too, the next -c, -t or -C removes the dead run and spares a live one" {
	start live -cx ./busy churn
	live=$run before=$(leftovers)
	for sweep in '-qcx ./busy main -- true' '-qtx ./busy main -- true' '-C -g other' -C; do
		start dead -cbx ./busy churn
		kill -STOP "$run"
		pkill -KILL -P "$run"
		kill -KILL "$run"
		ends_with 137 "$run"
		has "$(leftovers)" "uprobe_run_${run}_"
		./busy 1
		read -ra arguments <<<"$sweep"
		run uprobe "${arguments[@]}"
		if [[ $sweep == -C ]]; then has "$output" 'is busy'; else same "$status$output" 0; fi
		same "$(leftovers)" "$before"
	done
	kill -TERM "$live"
	ends_with 0 "$live"
	same "$(<live)" $'4\tchurn'
	nothing_left
}

@test "a run does not go on without its watcher" {
	start out -cbx ./busy churn
	./busy 2
	pkill -KILL -P "$run"
	ends_with 2 "$run"
	has "$(<out.err)" 'the watcher that guards this run has died'
	same "$(cut -f 1 out)" 2
	nothing_left
}

@test "a run that runs out of memory leaves nothing, wherever that happens" {
	failing=0
	touch failed
	while rm failed 2>/dev/null; do
		((failing += 37))
		run env LD_PRELOAD=./scarce.so FAILING_ALLOCATION=$failing "$UPROBE" -qcx ./busy churn -- ./busy 2
		((status == 2)) || same "$status $output" $'0 2\tchurn'
		eventually is_clean
	done
	((failing > 100))
}

@test "the budget holds while the run is stopped, and in a PID namespace" {
	start out -cx ./libtasks.so doubled
	kill -STOP "$run"
	./busy 3>&- &
	eventually has_no_events
	kill -CONT "$run"
	ends_with 2 "$run"
	has "$(<out.err)" "doubled: its probes in $PWD/libtasks.so cost processes that were not chosen"
	has "$(<out)" $'\tdoubled'
	exits 2 unshare --pid --fork --mount-proc "$UPROBE" -tx ./libtasks.so doubled stack -- \
		sh -c 'until [ -z "$(cat $TRACING/uprobe_events)" ]; do [ $((turns += 1)) -lt 1000 ] || exit; sleep 0.1; done'
	has "$stderr" 'passes the budget of 25%'
	has "$stderr" 'its own copy with --isolate'
}

@test "a chosen process is no bystander, even if its hits are filtered out or lost" {
	./busy 3>&- &
	busy=$!
	exits 0 uprobe -cx -d 1.5 --budget 5 -p "$busy" -w 'n == 0' ./libtasks.so doubled n=arg1:s32
	has "$stderr" '% of the traced time; the hottest function was doubled'
	exits 0 uprobe -cx -d 1.5 --budget 5 ./busy,./libtasks.so doubled
	start out -cbx -d 1.5 --budget 5 -p "$busy" ./libtasks.so doubled
	echo 8 >"$(echo "$TRACING"/instances/uprobe_run_*)/buffer_size_kb"
	kill -STOP "$run"
	eventually has_no_events
	kill -CONT "$run"
	ends_with 0 "$run"
	has "$(<out.err)" 'events were lost'
}

# With no environment, most of the copy lies past the stack's end, where each word is a page fault.
# That needs random addresses: a fixed stack ends with user space, past which reads fail at once.
# bats test_tags=kernel
@test "the budget counts what a copy of a shallow stack really takes" {
	echo 2 >/proc/sys/kernel/randomize_va_space
	env -i ./busy 3>&- &
	eventually grep -q libtasks /proc/$!/maps
	UPROBE_STACK_BYTES=16384 exits 2 uprobe -cx -d 30 -k stack --budget 25 ./libtasks.so doubled
	has "$stderr" 'passes the budget of 25%'
}

@test "--budget moves the bound, or lifts it" {
	./busy 3>&- &
	for budget in 400 off; do
		exits 0 uprobe -cx -d 1.5 --budget $budget ./libtasks.so doubled
	done
}

# The guest reboots on a panic, which fails the whole suite.
# bats test_tags=core
@test "with panic_on_warn, a string that would make the kernel warn is cut or refused" {
	echo 1 >/proc/sys/kernel/panic_on_warn
	exits 0 uprobe -tx ./busy churn s=arg1:string -- sh -c 'for n in 3 4094 4095; do ./busy 1 $n; done'
	cut=$(printf 's="%0512d"...' 0 | tr 0 x)
	same "$(cut -f 6 <<<"$output")" $'s="xxx"\n'"$cut"$'\n'"$cut"
	refuses 2 panic_on_warn uprobe -x ./busy churn arg1:string
	exits 0 uprobe -x ./busy churn arg1
}

# QEMU has no shadow stacks, so /proc is made to tell of them.
# bats test_tags=kernel
@test "a call takes no probe where the kernel would skip a shadow stack" {
	state_with() { unshare -m sh -c 'mount --bind told "$2" && "$0" -lx "$1" calls' "$UPROBE" "$@" | cut -f 3; }
	[[ $(uname -r) == @(5.10|6.1|7.[3-9]).* ]] && state=ok || state=insn
	echo 'flags : fpu user_shstk' >told
	same "$(state_with ./marked /proc/cpuinfo) $(state_with ./unmarked /proc/cpuinfo)" "$state ok"
	printf 'Name:\tinit\nx86_Thread_features:\tshstk\n' >told
	same "$(state_with ./unmarked /proc/1/status)" "$state"
	same "$(state_with ./marked /proc/version)" ok
}

@test "a process under a debugger is named when the probes go" {
	start_work ./debugged
	debugged=$(pgrep -P "$work")
	exits 0 uprobe -cx ./debugged main -- true
	has "$stderr" "is mapped by PID $debugged, under a debugger"
	uprobe -qex ./debugged main
	exits 0 uprobe -C
	has "$stderr" "is mapped by PID $debugged, under a debugger"
	exits 0 uprobe -cx ./busy main -- true
	lacks "$stderr" debugger
	release
}

@test "a sparse debug file is refused, and tmpfs does not fill its hole" {
	truncate -s 100G sparse.debug
	blocks=$(stat -c %b sparse.debug)
	exits 1 uprobe -lx ./sparse churn
	has "$stderr" 'it is sparse'
	same "$(stat -c %b sparse.debug)" "$blocks"
}
