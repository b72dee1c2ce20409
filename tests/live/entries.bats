#!/usr/bin/env bats
# A run's entry probes lie on cheaper instructions, and must see what one on the first would.
# A run that shows the instruction pointer has to stay there, so it is the oracle.
# bats file_tags=portable
# shellcheck disable=SC2154 # bats' run sets stderr
load helpers
load runs

setup() {
	live_setup
	cp "$FIXTURES"/* .
	hide_debug_files
	if [[ $HOSTTYPE == aarch64 ]]; then pin=at=%pc; else pin=at=%ip; fi
}

offsets() { uprobe -qn "$@" | grep -o '^p:[^ ]*/run_entry [^ ]*'; }

# Only two functions have a ninth argument; the others would show whatever lies on the stack.
rows() { hits_shown | sed -E 's/ at=0x[0-9a-f]*//; /^entry f_(many|lowers) /!s/ i=[^ ]*//'; }

@test "values, returns and stacks are those at the first instruction, and a call that faults or overflows is seen" {
	probes=(./calls ^f_ a=arg1:s32 b=arg2:s32 i=arg9:s8 stack)
	(($(offsets -tb "${probes[@]}" | grep -cvxF "$(offsets -tb "${probes[@]}" "$pin")") >= 3))
	exits 0 uprobe -tb "${probes[@]}" "$pin" -- ./calls
	first=$(rows)
	has "$first" 'entry f_many a=2 b=4 i=92 stack=main;f_many'
	has "$first" 'entry f_lowers a=192 b=4 i=99 '
	exits 0 uprobe -tb "${probes[@]}" -- ./calls
	same "$(rows)" "$first"
	exits 0 uprobe -c ./calls ^f_ -- ./calls
	same "$(xargs <<<"$output")" '6 f_leaf 3 f_clobbers 3 f_faults 3 f_frames 3 f_lowers 3 f_many 3 f_overflows 3 f_saves 3 f_swaps 3 f_tests'
}

@test "a return that is probed at a branch comes only if that is not taken" {
	[[ $HOSTTYPE == aarch64 ]] || has "$(uprobe -qntrx ./calls guards)" =%flags
	exits 0 uprobe -trx ./calls guards -- ./calls
	same "$(hits_shown | grep -o 'retval=0x.' | xargs)" 'retval=0x1 retval=0x3'
}

@test "Go's stack check is a call only when it is passed, whoever counts" {
	has "$(uprobe -qncx ./grows main.descend)" ' own0_1=%'
	exits 0 uprobe -cx -w 'n > 10' ./grows main.descend n=arg1 -- ./grows 2
	same "$output" $'400\n380\tmain.descend'
	exits 0 uprobe -cbx -k caller ./grows main.descend -- ./grows 2
	same "$(cut -f 1 <<<"$output" | xargs)" '400 398 2'
	lacks "$(complaints)" 'not both seen'
}
