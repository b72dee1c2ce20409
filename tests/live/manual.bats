# The examples of the manual and the README are run as they are printed, but for a shorter -d.
# shellcheck disable=SC2154 # bats' run sets $stderr
load helpers
load runs
load servers

run_script() {
	mkdir -p bin && ln -s "$UPROBE" bin/uprobe
	sed -i 's/ -d 10 / -d 0.1 /' "$1"
	PATH=$PWD/bin:$PATH exits 0 bash -e "$1"
}

# run_section NAME: runs the displays in that section of the manual.
run_section() {
	sed -n "/^\.Sh $1/,/^\.Sh /p" "$ROOT/man/uprobe.8" | sed -n '/^\.Bd/,/^\.Ed/p' |
		sed "/^\./d; s/\\\\(aq/'/g; s/\\\\(ha/^/g; s/\\\\e/\\\\/g" >examples
	run_script examples
}

@test "the manual's opening traces, counts, adds and undoes" {
	run_section DESCRIPTION
	has "$output" $'entry\tfopen\tpath="/etc/passwd"'
	grep -qP '^[1-9]\d*(\t[0-9.]+){3}\tmalloc\t\S+\+0x\w+$' <<<"$output"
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

@test "the manual's examples" {
	cp "$FIXTURES"/* .
	serve_redis
	serve_nginx
	run_section EXAMPLES
	has "$output" 'plain\x00text"'
	grep -qE ';malloc [0-9]+$' stacks.folded
	grep -qE 'ls-[0-9]+ .* malloc_1: \(0x[0-9a-f]+\) size=[0-9]+' <<<"$output"
	# trace-cmd knows a name only if the kernel happened to save it.
	grep -qE '(ls|<\.\.\.>)-[0-9]+ .* malloc_1: +\([0-9a-f]+\) size=[0-9]+' <<<"$output"
	has "$output" -:uprobes/malloc_1
	has "$output" $'entry\tmalloc\tsize='
	has "$output" $'\tread\n'
	has "$output" $'\tpython:function__return\t__init__'
	has "$output" $'entry\tmalloc\tbytes='
	has "$output" $'\ttcache_put\n'
	has "$output" $'uprobes/getenv_1\tp\toff\t0'
	has "$output" $'uprobes/std_ostream_seekp_2\tp\toff\t0'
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

@test "the README's examples" {
	cp "$FIXTURES"/* .
	serve_redis
	serve_nginx
	sed -n 's/^    # //p' "$ROOT/README.md" >examples
	run_script examples
	has "$output" 'p:malloc_1 '
	has "$output" 'filename="/etc/passwd" mode="r"'
	has "$output" 'plain\x00text"'
	has "$output" $'\tmalloc\t'
	has "$output" -:uprobes/malloc_1
}
