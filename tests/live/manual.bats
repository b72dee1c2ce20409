# The examples of the manual and the README are run as they are printed.
# shellcheck disable=SC2154 # bats' run sets $stderr
load helpers

run_script() {
	mkdir bin && ln -s "$UPROBE" bin/uprobe
	PATH=$PWD/bin:$PATH exits 0 bash -e "$1"
}

@test "the manual's examples" {
	sed -n '/^\.Sh EXAMPLES/,/^\.Sh [^E]/p' "$ROOT/man/uprobe.8" | sed -n '/^\.Bd/,/^\.Ed/p' |
		sed "/^\./d; s/\\\\(aq/'/g; s/\\\\(ha/^/g; s/\\\\e/\\\\/g" >examples
	run_script examples
	grep -qE 'ls-[0-9]+ .* malloc_1: \(0x[0-9a-f]+\) size=[0-9]+' <<<"$output"
	grep -qE 'ls-[0-9]+ .* malloc_1: +\([0-9a-f]+\) size=[0-9]+' <<<"$output"
	grep -qE '[1-9][0-9]* +uprobes:malloc_1' <<<"$stderr"
	has "$output" -:uprobes/malloc_1
	has "$output" $'entry\tfopen\tpath="/etc/passwd"'
	has "$output" $'entry\tmalloc\tsize='
	has "$output" $'\tread\n'
	has "$output" $'uprobes/std_ostream_seekp_2\tp\toff\t0'
}

# bats test_tags=core
@test "the README's examples" {
	sed -n 's/^    # //p' "$ROOT/README.md" >examples
	run_script examples
	has "$output" 'p:malloc_1 '
	has "$output" $'entry\tfopen\tpath="/etc/passwd"'
	has "$output" -:uprobes/malloc_1
}
