# The examples of both manual pages and the README are run as they are printed, but for a shorter -d.
# shellcheck disable=SC2154 # bats' run sets $stderr
load helpers
load runs
load servers

run_script() {
	mkdir -p bin && ln -s "$UPROBE" bin/uprobe
	sed -i 's/ -d 10 / -d 0.1 /' "$1"
	PATH=$PWD/bin:$PATH exits 0 bash -e "$1"
}

# Prints the commands in the displays of the mdoc on stdin, each on one line.
displays() {
	sed -n '/^\.Bd/,/^\.Ed/p' | sed "/^\./d; s/\\\\(aq/'/g; s/\\\\(ha/^/g; s/\\\\e/\\\\/g" |
		sed ':join; /\\$/ { N; s/\\\n *//; b join }'
}

# run_section NAME: runs the displays in that section of uprobe(8).
run_section() {
	sed -n "/^\.Sh $1/,/^\.Sh /p" "$ROOT/man/uprobe.8" | displays >examples
	run_script examples
}

@test "the manual's opening traces, counts, adds and undoes" {
	run_section DESCRIPTION
	has "$output" $'entry\tfopen\tpath="/etc/passwd"'
	grep -qP '^[1-9]\d*\tmalloc$' <<<"$output"
	grep -qE '[1-9][0-9]* +uprobes:malloc_1' <<<"$stderr"
	has "$output" $'uprobes/malloc_1\tp\t'
	same "$(<"$TRACING/uprobe_events")" ''
}

# The kernel counts a hit for each trap, whoever is watching. The work is done in place of the sleep.
# bats test_tags=kernel
@test "the manual's recipe for a busy machine traps in no other process" {
	local others='dd if=/dev/zero of=/dev/null count=500 status=none'

	mkdir bin
	printf '%s\n' '#!/bin/sh' 'redis-cli -r 5 ping' "$others" "cp $TRACING/uprobe_profile ." >bin/sleep
	chmod +x bin/sleep
	serve_redis
	run_section 'BUSY MACHINES'
	same "$(grep -c 'redis-server .* uprobes:write_1: .* size=7$' <<<"$output")" 5
	same "$(awk '{ print $NF }' uprobe_profile)" "$(grep -c 'uprobes:write_1:' <<<"$output")"
	same "$(<"$TRACING/uprobe_events")" ''

	uprobe -ex libc write
	$others
	(($(hits write_1) >= 500))
}

@test "the examples of uprobe(8)" {
	cp "$FIXTURES"/* .
	serve_redis
	serve_nginx
	run_section 'EXAMPLES BY QUESTION'
	has "$output" $'entry\topen\tpath="/nowhere"'
	has "$output" $'return\topen\tretval=-1 us='
	grep -qP '^[1-9]\d*(\t[0-9.]+){3}\tmalloc\t\S+\+0x\w+$' <<<"$output"
	grep -qE ';malloc [0-9]+$' stacks.folded
	has "$output" $'entry\tmalloc\tsize='
	has "$output" 'plain\x00text"'
	has "$output" $'entry\tmalloc\tbytes='
	has "$output" $'\tpython:function__return\t__init__'
}

@test "the examples of uprobe(7)" {
	displays <"$ROOT/man/uprobe.7" >examples
	run_script examples
	has "$output" $'\tread\n'
	has "$output" $'\ttcache_put\n'
	grep -qE 'ls-[0-9]+ .* malloc_1: \(0x[0-9a-f]+\) size=[0-9]+' <<<"$output"
	# trace-cmd knows a name only if the kernel happened to save it.
	grep -qE '(ls|<\.\.\.>)-[0-9]+ .* malloc_1: +\([0-9a-f]+\) size=[0-9]+' <<<"$output"
	has "$output" $'uprobes/getenv_1\tp\toff\t0'
	has "$output" $'uprobes/std_ostream_seekp_2\tp\toff\t0'
	has "$output" -:uprobes/malloc_1
}

# bats test_tags=kernel
@test "the kernel takes the manual's values and types" {
	# shellcheck disable=SC2016 # the kernel's variables
	exits 0 uprobe -bx libc puts arg1 retval %di '+8(%di)' @0x1000 @+0x10 '$stack' \
		'$stack0' '$comm' '\5' '\"text"' arg1:{u,s,x}{8,16,32,64} arg1:{,u}string \
		arg1:b4@2/32 'arg1:u8[1]' 'arg1:u8[64]'
	exits 2 uprobe -x libc puts 'arg1:u8[65]'
	[[ $(uname -r) != 6.1.* ]] || exits 2 uprobe -x libc puts arg1:char
}

# Those that uprobe(8) has too, word for word, have run above.
@test "the README's examples" {
	displays <"$ROOT/man/uprobe.8" >in_manual
	sed -n 's/^    # //p' "$ROOT/README.md" | grep -vxFf in_manual >examples
	run_script examples
	grep -qx 'p:malloc_1 /lib/x86_64-linux-gnu/libc.so.6:0x[0-9a-f]* %di' <<<"$output"
	has "$output" -:uprobes/malloc_1
	has "$output" $'\tmalloc\tmain;'
	has "$output" 'filename="/etc/passwd" mode="r"'
	same "$(<"$TRACING/uprobe_events")" ''
}
