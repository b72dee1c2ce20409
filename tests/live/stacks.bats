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
	# The frame of a signal holds all vector registers.
	UPROBE_STACK_BYTES=8000 like_gdb signal.gdb -x ./calls leaf stack -- ./calls signal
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
	[[ ${lines[1]} =~ ^stack=\.\.\.\;(descend\;){100,}leaf$ ]]
	same "$(stacks -x ./calls leaf stack -- ./calls wide)" 'stack=...;wide;with_many_registers;leaf'
	same "$(UPROBE_STACK_BYTES=16384 stacks -x ./calls leaf stack -- ./calls wide)" 'stack=main;wide;with_many_registers;leaf'
	same "$(stacks -x ./calls leaf stack -- ./calls bare)" 'stack=...;bare;leaf'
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
	[[ $(UPROBE_STACK_BYTES=8000 stacks ./calls "0x${after%:}" from=caller stack -- ./calls signal) == from=*' stack=main;raise;'*';handle' ]]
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
		uprobe -cx -w "$1" ./calls leaf -- sh -c './calls wide; ./calls bare' 2>&1 |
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
