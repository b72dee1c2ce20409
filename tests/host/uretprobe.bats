#!/usr/bin/env bats
# An added -r is the kernel's return probe only on proof, and else the function's exits.
# shellcheck disable=SC2154,SC2016 # bats' run sets stderr; $ORIGIN is for the loader
load helpers

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	"$SOURCES/harm/build" gcc g++
	gcc -O2 -c "$SOURCES/harm/callees.c"
}

setup() { cd "$BATS_FILE_TMPDIR" || return; }

# proven FILE [REGEXP]: the functions that get r:, sorted, on one line.
proven() { uprobe -qnrsE "$1" "${2:-^(safe|risky)_}" | sed -n 's/^r:\(.*\)__return .*/\1/p' | sort | xargs; }

# doubted FILE NAME CAUSE: it gets the lines of -R and a note, and r: with -f.
doubted() {
	exits 0 uprobe -nrDx "$1" "$2"
	same "$output" "$(uprobe -qnRDx "$1" "$2")"
	[[ $stderr == *'its exits are probed'*"$3"*'-f forces one'* ]] || same "$stderr" "$3"
	has "$(event_names -rfDx "$1" "$2")" r:
}

# program_with ASSEMBLY [FLAG...]: ./program, of callees.c and those lines.
program_with() {
	gcc -o program callees.o -x assembler - "${@:2}" <<<"$1; .section .note.GNU-stack"
}

SAFE='safe_chain safe_leaf safe_recursion safe_switch safe_tail safe_trusted'
RISKY='risky_cold risky_deep risky_import risky_pointer risky_switch risky_tail'

@test "in a library, a function is proven if all that it reaches is known and harmless" {
	for compiler in gcc clang 'gcc -m32' 'clang --target=aarch64-linux-gnu -fuse-ld=lld'; do
		for flags in -O0 -O2 '-O2 -fstack-protector-all -D_FORTIFY_SOURCE=2'; do
			# shellcheck disable=SC2086 # each holds several words
			$compiler $flags -shared -fPIC -o library "$SOURCES/harm/callees.c"
			same "$compiler $flags: $(proven ./library)" "$compiler $flags: $SAFE"
		done
	done
	gcc -O2 -fno-plt -shared -fPIC -o library "$SOURCES/harm/callees.c"
	same "$(proven ./library)" "$SAFE"
	doubted ./libtasks.so sum_of 'it calls through a pointer, and any program may load the file'
	doubted ./libtasks.so task_yield 'not known to be harmless'
}

@test "in libc, the trusted functions are proven, and those that call back or may be cancelled are not" {
	same "$(proven libc '^(malloc|free|getenv|strtol|strdup|qsort|read|fopen|abs)$')" \
		'abs free getenv malloc strdup strtol'
	doubted libc qsort ''
}

@test "a library's own malloc is not trusted" {
	gcc -fno-builtin -shared -fPIC -o library -x c - <<<'int (*hook)(void); int malloc(void) { return hook(); }'
	doubted ./library malloc 'calls through a pointer'
}

@test "every function is proven in a program without the means to unwind or switch stacks" {
	program_with ''
	same "$(proven ./program)" "$RISKY $SAFE"
	exits 0 uprobe -nrx ./program risky_pointer
	lacks "$stderr" proven
}

@test "any such means leaves only the functions that are proven by themselves" {
	for sign in swapcontext:'switch stacks' sigaltstack:'switch stacks' longjmp:'switch stacks' \
		pthread_cancel:cancels pthread_exit:cancels backtrace:backtraces dlopen:'loads code' \
		dlsym:'by its name' __cxa_throw:exceptions; do
		program_with ".data; .quad ${sign%:*}" -lstdc++
		same "$(proven ./program)" "$SAFE"
		doubted ./program risky_pointer "${sign#*:}"
	done
	program_with 'mov %rdi, %rsp; ret'
	doubted ./program risky_pointer 'the program may switch stacks'
	program_with '.type rust_eh_personality, @function; rust_eh_personality: ret'
	doubted ./program risky_pointer 'Rust unwinding'
	doubted ./visitor parse 'C++ exceptions'
}

@test "so it does in a library that the program needs, however indirectly, and so does a missing one" {
	doubted ./hopper run_task 'its library libtasks.so may switch stacks'
	needing=('-Wl,--no-as-needed,-rpath,$ORIGIN' -L.)
	gcc -shared -o libbetween.so -x c /dev/null "${needing[@]}" -ltasks
	program_with '' "${needing[@]}" -lbetween
	doubted ./program risky_pointer 'its library libtasks.so may switch stacks'
	rm libbetween.so
	doubted ./program risky_pointer 'needs a library that was not found'
}

@test "a stripped static program is not proven, since its libc's means have no names" {
	program_with '' -static
	strip -K risky_pointer program
	doubted ./program risky_pointer 'the program'
}

@test "an architecture without a decoder has neither proof nor exits" {
	bare riscv64-linux-gnu -mno-relax -w -Wl,-e,begin "$SOURCES/safety/callers.c" -o program
	refuses 1 'skipped (return): uprobe cannot decode' uprobe -nrx ./program ordinary
	same "$(event_names -rfx ./program ordinary)" r:ordinary_1
}

# bats test_tags=own_build
@test "nothing is proven on a kernel whose return probes trip seccomp" {
	exits 0 on_release 6.12.9 uprobe -nrx libc malloc
	same "$output" "$(uprobe -qnRx libc malloc)"
	has "$stderr" 'a return probe kills a process whose seccomp filter'
	has "$(on_release 6.12.9 event_names -rfx libc malloc)" r:
	has "$(on_release 6.12.14 event_names -rx libc malloc)" r:
}
