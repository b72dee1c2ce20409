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

# Prints the commands in that subsection of uprobe(8).
question() { sed -n "/^\.Ss $1/,/^\.Ss /p" "$ROOT/man/uprobe.8" | displays; }

# start_example NAME COMMAND: as start, for a printed command, which then lasts until it is interrupted.
start_example() { eval "start $1 $(sed 's/^uprobe //; s/ -d 10 / /' <<<"$2")"; }

is_waiting() { [[ $(sql -c "select query from pg_stat_activity where wait_event_type = '$1'") ]]; }

# bats test_tags=long
@test "the manual's slowest and stuck queries are those of PostgreSQL's log and pg_stat_activity" {
	local examples runs=() n

	hide_debug_files
	mapfile -t examples < <(question 'Which queries')
	serve_postgres
	start_example slowest "${examples[0]}"
	for n in {01..11}; do echo "select pg_sleep(0.$n);"; done | sql >/dev/null
	kill -INT "$run"
	ends_with 0 "$run"
	# The server reads its clock near its markers, so a busy host can part a few pairs of times.
	sed -n 's/.*duration: \(.*\) ms  statement: /\1\t/p' server.out | awk -F '\t' '
		NR == FNR { logged[$2] = $1 * 1000; next }
		{ split($6, sleep, /[()]/); wrong += $4 < sleep[2] * 1e6 || FNR > 1 && $4 > last; last = $4 }
		{ agree += ($4 - logged[$6]) ^ 2 < 10000 ^ 2 }
		END { exit wrong || FNR != 10 || agree < 7 }' - slowest || { cat slowest server.out && false; }

	start_example queries "${examples[1]}" && runs+=("$run")
	start_example waits "${examples[2]}" && runs+=("$run")
	sql -c 'select 1/0' -c 'create table t (a int)' -c 'begin; lock t; select pg_sleep(999)' 2>/dev/null 3>&- &
	eventually is_waiting Timeout
	sql -c 'select a from t' 2>/dev/null 3>&- &
	eventually is_waiting Lock
	sql -F $'\t' -c "select pid, wait_event_type, query from pg_stat_activity
		where wait_event_type in ('Lock', 'Timeout') and state = 'active' order by query_start" >activity
	kill -INT "${runs[@]}"
	for each in "${runs[@]}"; do ends_with 0 "$each"; done
	same "$(sed -E 's/ us=[0-9.]+$//' queries | cut -f 3,4,6)" \
		"$(awk -F '\t' '{ print $1 "\topen\tsql=\"" $3 "\"" }' activity)"
	same "$(cut -f 3-5 waits)" "$(awk '$2 == "Lock" { print $1 "\topen\tProcSleep" }' activity)"
}

# bats test_tags=long
@test "the manual's trees show why a query is slow, and draw a new connection" {
	local examples

	hide_debug_files
	mapfile -t examples < <(question 'Why is it slow' | grep postgres)
	serve_postgres
	start_example slow "${examples[0]/100000/1000000}"
	sql -c 'select 1' -c 'select pg_sleep(1.2)' >/dev/null
	kill -INT "$run"
	ends_with 0 "$run"
	same "$(grep -cP '\tentry\tPortalRun\t' slow)" 1
	grep -qP '\treturn\tstandard_ExecutorRun\t.* sleep_us=1[12]\d{5}\.' slow
	start_example drawn "${examples[1]}"
	sql -c 'select 1' >/dev/null
	kill -INT "$run"
	ends_with 0 "$run"
	xmllint --noout connect.svg
	grep -q '<title>RelationCacheInitializePhase3 (' connect.svg
}

# bats test_tags=long
@test "the other examples of uprobe(8)" {
	local cgroup=/sys/fs/cgroup/system.slice/redis.service

	cp "$FIXTURES"/* .
	serve_redis
	mountpoint -q /sys/fs/cgroup || mount -t cgroup2 none /sys/fs/cgroup
	mkdir -p "$cgroup" && echo "$server" >"$cgroup/cgroup.procs"
	serve_nginx
	sed -n '/^\.Sh EXAMPLES BY QUESTION/,/^\.Sh /p' "$ROOT/man/uprobe.8" | displays |
		grep -vxFf <(question 'Which queries' && question 'Why is it slow' | grep postgres) >examples
	run_script examples
	grep -qP '^[1-9]\d*(\t[0-9.]+){3}\tpython:gc__start\t2$' <<<"$output"
	grep -qP '^1(\t[0-9.]+){7}\tmalloc\t\S*;textdomain;strdup;malloc$' <<<"$output"
	same "$(grep -oP '\topen\topen\t\K.*(?= fd=\d+ us=)' <<<"$output")" 'path="/etc/group"'
	grep -m 1 -F pthread_mutex_ <<<"$output" | grep -qP '^1\t\d{6,}\.\d+\t.*\thold_long\+'
	has "$output" $'call\topen\tpath="/nowhere" syserr=ENOENT us='
	grep -qP 'call\tconnect\tto="127.0.0.1:1" syserr=E(INPROGRESS|CONNREFUSED) us=' <<<"$output"
	same "$(grep -P '\tentry\taccess\t' <<<"$output" | cut -f 6)" 'path="CMakeLists.txt"'
	grep -qP '^1(\t[0-9.]+){3}\tpam_unix.so:pam_sm_open_session$' <<<"$output"
	grep -qP '^[1-9]\d*(\t[0-9.]+){3}\tmalloc\t\S+\+0x\w+$' <<<"$output"
	grep -qE ';malloc [0-9]+$' stacks.folded
	grep -q '"ph":"B".*"name":"pthread_create"' app.json
	has "$output" $'entry\tmalloc\tsize='
	has "$output" 'plain\x00text"'
	has "$output" $'entry\tmalloc\tbytes='
	has "$output" $'\tpython:function__return\t__init__'
}

# bats test_tags=long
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
	cp "$FIXTURES/leaky" .
	displays <"$ROOT/man/uprobe.8" >in_manual
	sed -n 's/^    # //p' "$ROOT/README.md" | grep -vxFf in_manual >examples
	run_script examples
	grep -qx 'p:malloc_1 /lib/x86_64-linux-gnu/libc.so.6:0x[0-9a-f]* %di' <<<"$output"
	has "$output" -:uprobes/malloc_1
	has "$output" $'\tmalloc\tmain;'
	has "$output" $'\trealloc\tmain;lose_moved;realloc\n'
	has "$output" 'filename="/etc/passwd" mode="r"'
	same "$(<"$TRACING/uprobe_events")" ''
}
