#!/usr/bin/env bats
# Do no harm: what is skipped really does harm, and what is probed does none.
# shellcheck disable=SC2016 # a script for sh
load helpers

# Probes on this copy leave the rest of the guest alone.
copy_libc() { cp /lib/x86_64-linux-gnu/libc.so.6 .; }
with_libc() { LD_LIBRARY_PATH=$PWD "$@" 2>&1 || echo "status $?"; }

# Linux 6.12 waits for every CPU as it disables each event: 50 ms, and 8 ms when hurried like this.
hurry() {
	local expedited=/sys/kernel/rcu_expedited online=/sys/devices/system/cpu/cpu1/online before

	before=$(<$expedited)
	echo 1 >$expedited
	[[ ! -e $online ]] || echo 0 >$online
	"$@"
	[[ ! -e $online ]] || echo 1 >$online
	echo "$before" >$expedited
}

teardown() {
	if (($(wc -l <"$TRACING/uprobe_events") > 4000)); then
		hurry empty_tracefs
	fi
	live_teardown
}

# place_all FILE: an entry probe on every case, as one event, since 6.12 is slow to disable many.
place_all() {
	awk -v file="$1" '{ print "p:all " file ":" $1 }' cases |
		dd of="$TRACING/uprobe_events" bs=1M iflag=fullblock conv=notrunc status=none
	echo 1 >"$TRACING/events/uprobes/all/enable"
}

# Compares the state of each case with what a probe does to it. An instruction that QEMU lacks
# raises SIGILL (4) and shows only some harm; cmps, scas and loop depend on their operands; and with
# a relative operand QEMU itself runs shld and shrd wrongly. On i386, inc, dec and the address prefix
# do harm only if a 64-bit process maps the file first.
sweep() {
	cp "$FIXTURES/sweep$1" sweep
	uprobe -l ./sweep ^case_ >cases
	timeout -s KILL 300 ./sweep >before
	place_all ./sweep
	timeout -s KILL 300 ./sweep >after
	awk '{ print $NF }' "$TRACING/uprobe_profile" | paste cases before after - | awk -v bits="$1" '
		bits == 32 && $3 == "insn" && $4 ~ /^case_((66|f3)?4|67)/ { next }
		/_(rdtsc|rdpmc|cpuid|rdrand|rdpid)\t|_0fa[4c]05_/ { next }
		{ is_harmless = $5 == $7 && $6 == $8 && $9 == 1; count[$3]++ }
		$3 == "ok" && !is_harmless && !($5 == 4 && $4 ~ /^case_62/ && $9 == 0) { print "missed:", $0 }
		$3 != "ok" && is_harmless && $5 != 4 && $4 !~ /_f[23]a[67ef]|_66(48)?e[0-3]/ { print "harmless:", $0 }
		END { if (count["ok"] < 1000 || count["insn"] < 100) print "too few cases" }' >faults
	same "$(<faults)" ''
}

# bats test_tags=kernel
@test "a probe on vmovdqu loses the store, so it needs -f" {
	cp "$FIXTURES/store" .
	refuses 1 'skipped (insn)' uprobe -ex ./store store
	same "$(./store)" 42
	uprobe -fex ./store store
	same "$(./store)" 0
}

@test "a return probe on a .cold fragment overwrites data, so it needs -f" {
	cp "$FIXTURES/split" .
	uprobe -re ./split ^total
	same "$(./split | xargs)" '1 42'
	same "$(hits total_1)" 1
	uprobe -fre ./split '^total\.cold'
	exits 0 ./split
	[[ ${lines[1]} != 42 ]]
}

@test "a return probe on _start overwrites argc, so it needs -f" {
	cp "$FIXTURES/split" .
	uprobe -be ./split .
	same "$(./split | xargs)" '1 42'
	uprobe -frex ./split _start
	run ./split
	[[ ${lines[0]-} != 1 ]]
}

@test "a forced return probe breaks each kind of odd function in libc" {
	copy_libc
	for pair in _setjmp:jump swapcontext:context dlsym:lookup backtrace:backtrace pthread_exit:threads; do
		expected=$(with_libc "$FIXTURES/tricks" "${pair#*:}")
		lacks "$expected" status
		lacks "$(uprobe -qnrx ./libc.so.6 "${pair%:*}")" r:
		uprobe -frex ./libc.so.6 "${pair%:*}"
		lacks "$(with_libc "$FIXTURES/tricks" "${pair#*:}")" "$expected"
		empty_tracefs
	done
}

# bats test_tags=kernel
@test "the kernel agrees about every x86-64 opcode" { sweep 64; }

# bats test_tags=kernel
@test "the kernel agrees about every i386 opcode" { sweep 32; }

# bats test_tags=long
@test "programs are unchanged under both probes on every function of libc" {
	run_programs() {
		with_libc sh -c 'trap "echo caught" USR1; kill -USR1 $$; echo "$(echo a)" | cat; eval "exit 3"'
		with_libc ls -l "$SOURCES/safety"
		with_libc sort /etc/passwd
		with_libc "$FIXTURES/tricks"
	}
	copy_libc
	expected=$(run_programs)
	has "$expected" 'threads 28'
	# A debug file's names, if it is installed, include all the others.
	uprobe -qsbe ./libc.so.6 . >probes
	(($(wc -l <probes) > 4000))
	same "$(run_programs)" "$expected"
	(($(hits malloc__return) > 0))
}
