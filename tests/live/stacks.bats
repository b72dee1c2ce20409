#!/usr/bin/env bats
# caller and stack, against gdb. The programs are in tests/fixtures/stacks/.
# shellcheck disable=SC2154,SC2016 # bats' run sets stderr; a program for awk
load helpers
load runs
load stacks

setup() {
	live_setup
	cp "$FIXTURES"/* .
}

teardown() {
	echo 0 >/proc/sys/kernel/randomize_va_space
	live_teardown
}

# bats test_tags=core
@test "optimised C has gdb's stacks, through libraries, a plugin and a thread, after it has ended" {
	echo 2 >/proc/sys/kernel/randomize_va_space
	like_gdb calls.gdb -x ./calls leaf stack -- "${PAUSING[@]}" ./calls
	nothing_left
}

@test "so has a command with many libraries, and a signal's handler" {
	like_gdb many.gdb -x ./many leaf stack -- "${PAUSING[@]}" ./many
	like_gdb signal.gdb -x ./calls leaf stack -- ./calls signal
}

@test "so has code with .debug_frame alone, also in a compressed debug file" {
	like_gdb calls.gdb -x ./calls-debug leaf stack -- ./calls-debug
	like_gdb calls.gdb -x ./calls-stripped leaf stack -- ./calls-stripped
}

# bats test_tags=kernel
@test "a stack goes on where a signal came in the vDSO or the PLT, and past musl's return from one" {
	handled='__restore_rt;handle_in_range;leaf'
	[[ $(stacks -x ./calls leaf stack -- "${PAUSING[@]}" ./calls vdso) == "stack=main;spin;"*"clock_gettime;"*";$handled" ]]
	[[ $(stacks -x ./calls32 leaf stack -- ./calls32 vdso) == *';__kernel_rt_sigreturn;handle_in_range;leaf' ]]
	[[ $(stacks -x ./calls leaf stack -- ./calls plt) == "stack=main;step_into_plt;calls+0x"*";$handled" ]]
	[[ $(stacks -x ./calls-musl leaf stack -- ./calls-musl trap) == 'stack=main;__restore_rt;handle;leaf' ]]
}

@test "C++ and Rust have gdb's stacks, and follow -D" {
	like_gdb calls-cxx.gdb -x ./calls-cxx leaf stack -- ./calls-cxx
	like_gdb calls-rust.gdb -x ./calls-rust leaf stack -- ./calls-rust
	has "$(stacks -Dx ./calls-cxx leaf stack -- ./calls-cxx)" ';void shop::twice<void (*)()>(void (*)());leaf'
}

@test "each release of Go has gdb's stacks, stripped" {
	for program in go-*[0-9]; do
		like_gdb "$program.gdb" -x "./$program" main.leaf stack -- "./$program"
	done
}

@test "a stack is cut where the copy or the unwind table ends, and says so" {
	exits 0 stacks -x ./calls leaf stack -- ./calls deep
	same "${lines[0]}" "stack=main;$(printf 'descend;%.0s' {0..100})leaf"
	[[ ${lines[1]} =~ ^stack=\.\.\.\;(descend\;){1000,}leaf$ ]]
	has "$stderr" 'cut stacks: 1 of 2, or 50%: 1 went on past the 32768 bytes that were copied'
	exits 0 stacks -x ./calls leaf stack -- ./calls wide
	same "$output$(other_complaints)" 'stack=main;wide;with_many_registers;leaf'
	exits 0 stacks -x --stack-bytes 16000 ./calls leaf stack -- ./calls wide
	same "$output" 'stack=...;wide;with_many_registers;leaf'
	has "$stderr" 'which --stack-bytes raises'
	exits 0 stacks -x ./calls leaf stack -- ./calls bare
	same "$output" 'stack=...;bare;leaf'
	has "$stderr" '1 led to another stack, or to code that cannot be unwound'
}

copies_pieces() { (($(grep -c run_stack "$TRACING"/instances/uprobe_run_*/set_event) == $1)); }

@test "the pieces that no stack needs are dropped while hits come fast, and come back for a deep one" {
	start_work ./calls phases
	start out -cx -k stack -p "$work" ./calls leaf
	# Stacks that the run has yet to read may need every piece.
	kill -STOP "$run"
	release
	has_many_hits() { (($(hits run_entry) > 500)); }
	eventually has_many_hits
	copies_pieces 18
	kill -CONT "$run"
	eventually copies_pieces 2
	kill -USR1 "$work"
	eventually copies_pieces 18
	kill -USR1 "$work"
	ends_with 0 "$run"
	has "$(cut -f 3 out)" 'main;go_through_phases;wide;with_many_registers;leaf'
	cut=$(awk -F '\t' '$3 ~ /^\.\.\./ { print $1 }' out)
	grep -q "cut stacks: $cut of .*: $cut came while less was copied" out.err
	nothing_left
}

# With the whole copy, each of its calls would take longer than its pause.
@test "a bystander shortens the copy, and does not end the run" {
	echo 2 >/proc/sys/kernel/randomize_va_space
	./work forever 10 3>&- &
	sleep 1000 3>&- &
	start out -cx -k stack -p $! ./work tick
	eventually copies_pieces 2
	kill "$run"
	ends_with 0 "$run"
}

@test "malloc in Python has whole stacks, but for a few" {
	hide_debug_files
	exits 0 uprobe -cx -k stack libc malloc -- /usr/bin/python3 -IS -c pass
	awk -F '\t' '{ all += $1 } $3 ~ /^\.\.\./ { cut += $1 } END { print cut + 0, all; exit all < 500 || cut > 0.05 * all }' <<<"$output"
	lacks "$stderr" 'does not have the breakpoint'
}

@test "frames have the names of -S" {
	strip -o stripped calls
	same "$(stacks -x -S calls ./stripped leaf stack -- ./stripped bare)" 'stack=...;bare;leaf'
}

@test "a library that takes the place of another has its own names" {
	sed s/hidden/second/ plugin.so >second.so
	same "$(stacks -x ./calls leaf stack -- "${PAUSING[@]}" ./calls reload | xargs)" \
		'stack=main;through_plugin;hidden;leaf stack=main;through_plugin;second;leaf'
}

@test "a process in a container gets the names of its own files" {
	mkdir inside
	# Outside, this path has a library of the same shape with another name in it.
	sed s/hidden/inside/ plugin.so >inside/plugin.so
	start out -tx ./calls leaf stack
	unshare -m sh -c 'mount --bind inside/plugin.so plugin.so && exec ./calls linger' 3>&- &
	eventually grep -q through_plugin out
	kill -TERM "$run"
	ends_with 0 "$run"
	has "$(<out)" 'stack=main;through_plugin;inside;leaf'
}

@test "an i386 program has gdb's stack" {
	like_gdb calls32.gdb -x -m 1 ./calls32 leaf stack -- ./calls32 deep
}

@test "caller is the return address, at an entry, on a return and inside a function" {
	read -r start after < <(objdump -d --no-show-raw-insn --disassemble=handle calls |
		awk '/<handle>:/ { start = $1 } called { print start, $1; exit } /call.*<leaf>/ { called = 1 }')
	expected=$(printf 'caller=handle+%#x' $((0x${after%:} - 0x$start)))
	same "$(stacks -x ./calls leaf caller -- ./calls signal)" "$expected"
	same "$(stacks -rx ./calls leaf caller -- ./calls signal)" "$expected"
	[[ $(stacks ./calls "0x${after%:}" from=caller stack -- ./calls signal) == from=*' stack=main;raise;'*';handle' ]]
	has "$(stacks -x ./calls main caller stack -- ./calls bare)" ' stack=main'
}

@test "-k stack counts by stack, in children too, and feeds a flame graph" {
	exits 0 uprobe -cx -k stack -w 'n < 3' ./work tick n=arg1 -- ./work count 5 fork 2 threads 1
	same "$(awk -F '\t' '{ print $3, $1 }' <<<"$output" | sed 's/^[^m].*;count_in/THREAD;count_in/')$(other_complaints)" \
		'main;step;fork_workers;count;tick 8
THREAD;count_in_thread;count;tick 4
main;step;count;tick 3'
	has "$(stacks -x -w 'stack ~ "*library*"' ./calls leaf stack -- "${PAUSING[@]}" ./calls fork)" \
		'stack=main;through_library;libthrough.so+0x'
}

@test "a filter cannot judge the frames that a cut stack lacks, and says how often" {
	judged() {
		uprobe -cx --stack-bytes 3776 -w "$1" ./calls leaf -- sh -c './calls wide; ./calls bare' 2>&1 |
			sed -n 's/\tleaf$/ passed/p; s/.*-w: \([0-9]*\) hits\? could not be judged.*/\1 unjudged/p' | xargs
	}
	same "$(judged 'stack ~ "*;wide;*"')" '1 passed 1 unjudged'
	same "$(judged '!(stack ~ "main*;bare;leaf")')" '1 passed 1 unjudged'
}

@test "a process of -p keeps its names after it has ended, also in a library that is probed" {
	start_work ./work await 0 nap 0
	start out -cbx -k stack -p "$work" libc nanosleep
	kill -STOP "$run"
	release
	ends_with 0 "$work"
	kill -CONT "$run"
	ends_with 0 "$run"
	same "$(cut -f 1,5- out)" $'1\tnanosleep\tmain;step;nap;sleep_ms;nanosleep'
}

@test "with every process watched, one that has ended has its names" {
	start out -tx libc nanosleep stack
	kill -STOP "$run"
	./work nap 0
	kill -CONT "$run"
	eventually grep -q work out
	kill -TERM "$run"
	ends_with 0 "$run"
	same "$(grep work out | cut -f 6)" 'stack=main;step;nap;sleep_ms;nanosleep'
}
