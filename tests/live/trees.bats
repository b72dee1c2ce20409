#!/usr/bin/env bats
# Trees and waits. The programs are in tests/fixtures/trees/.
# bats file_tags=portable
# shellcheck disable=SC2154 # bats' run sets stderr
load helpers
load runs
load trees

# bats test_tags=core
@test "-G gives the calls of a random program, past jumps, pointers, exceptions and longjmp" {
	has_known_chains random
	lacks "$stderr" 'not both seen'
	nothing_left
}

@test "-G follows a pointer by name, stops at its depth, and times what does not return" {
	exits 0 uprobe -cx -G 2 -N __cxa_begin_catch -N __cxa_end_catch ./shapes root -- ./shapes p r9 s f j t
	same "$(chains | sed 's/[0-9]* root;thrower;__cxa_[a-z_]*|//g')" \
		'6 root|1 root;fork|1 root;getpid|1 root;hidden|1 root;hidden;leaf|1 root;jumper|1 root;jumper;longjmp|1 root;jumper;nap|4 root;leaf|1 root;raise|1 root;recurse|1 root;recurse;recurse|1 root;thrower|1 root;thrower;nap|1 root;triple|1 root;wait|'
	(($(cell 'root;jumper' 2) >= 20000 && $(cell 'root;thrower' 2) >= 20000))
	has "$stderr" 'left by an exception, a longjmp() or an exit'
	has "$stderr" '1 fork inside a tree'
	exits 0 uprobe -cx -G 1 ./shapes root -- ./shapes p
	has "$stderr" 'getpid in libc.so.6 ('
}

# bats test_tags=core
@test "coroutines keep their own trees, and a handler on another stack interrupts none" {
	exits 0 uprobe -cx -G 2 ./shapes root + ./shapes handler -- ./shapes a y
	same "$(chains)" '1 handler|1 handler;hidden|1 handler;hidden;leaf|4 root|6 root;give_way|6 root;give_way;swapcontext|7 root;leaf|1 root;raise|'
	has "$stderr" 'the program switches stacks'
	# Each goes on in a new thread.
	exits 0 uprobe -cx -G 2 ./shapes root -- ./shapes y1
	same "$(chains)" '3 root|6 root;give_way|6 root;give_way;swapcontext|6 root;leaf|'
}

# bats test_tags=core
@test "-t prints each slow tree whole and in the order of its calls, and no other" {
	exits 0 uprobe -tx -G 2 -W -w 'us > 250000 && step == 110' ./shapes root step=arg1:s32 ms=arg2:s64 -- ./shapes w300 T
	same "$(grep -v '^[0-9]* [0-9]*$' <<<"$output" | cut -f 4- | sed -E 's/(retval|probes_us)=.*//; s/\t/ /g' | xargs)" \
		"$(for ms in 300 600; do echo "entry root step=110 ms=$ms entry nap entry usleep return usleep return nap entry leaf return leaf return root"; done | xargs)"
	[[ $output =~ return.usleep.probes_us=[0-9.]+\ cpu_us=[0-9.]+\ runq_us=[0-9.]+\ sleep_us=[56][0-9]{5}\. ]]
}

@test "goroutines have their own trees past panics and moving stacks, and a parked one has no waits" {
	exits 0 uprobe -cx -G 1 -W -N runtime.deferreturn -N 'main.request.func1' ./requests main.request -- ./requests
	same "$(chains)" '4 main.request|1 main.request;main.(*plain).work|1 main.request;main.fail|1 main.request;main.grow|3 main.request;main.leaf|1 main.request;main.park|'
	(($(cell 'main.request;main.park' 2) >= 300000))
	same "$(grep 'main.park$' <<<"$output" | cut -f 7-9 | xargs)" '? ? ?'
	# Any goroutine may be preempted, but hardly in each of its short calls.
	cut -f 7 <<<"$output" | grep -q '^[0-9]'
}
