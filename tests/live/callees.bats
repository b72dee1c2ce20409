#!/usr/bin/env bats
# Trees, waits and pictures against their oracles and readers, on x86.
# shellcheck disable=SC2154 # bats' run sets stderr
load helpers
load runs
load trees

@test "-G gives the calls that uftrace records" {
	(($(wc -l <profiled.chains) > 10))
	has_known_chains profiled
}

# bats test_tags=kernel
@test "-G gives the calls of i386 code with absolute addresses, and harms none of it" {
	has_known_chains i386
}

# QEMU has no shadow stacks, so /proc is made to tell of them.
# bats test_tags=kernel
@test "-G gives the same calls where no call may take a probe" {
	echo 'flags : fpu user_shstk' >told
	mount --bind told /proc/cpuinfo
	run uprobe -qncx -G 1 ./shadowed f0
	dry=$output
	has_known_chains shadowed || { umount /proc/cpuinfo && false; }
	umount /proc/cpuinfo
	# shellcheck disable=SC2016 # the kernel's variable
	[[ $(uname -r) == 6.1.* ]] || has "$dry" '=+0($stack):x64'
}

# bats test_tags=kernel
@test "the waits add up to the time, and are those of /proc/PID/schedstat" {
	taskset -c 0 sh -c 'while :; do :; done' 3>&- &
	exits 0 uprobe -cx -W -o row ./shapes root -- taskset -c 0 ./shapes w300
	kill $!
	read -r cpu runq <<<"$output"
	awk -v cpu="$cpu" -v runq="$runq" '{
		exit ($5 + $6 + $7 - $2) ^ 2 > 1e-4 || $6 < 100000 || $7 < 300000 ||
			($5 - cpu / 1000) ^ 2 > 60000 ^ 2 || ($6 - runq / 1000) ^ 2 > 60000 ^ 2 }' row || { cat row && false; }
}

@test "the budget bounds -W where it records every thread's switches" {
	./shapes z 3>&- &
	idle=$!
	taskset -c 0 sh -c 'dd if=/dev/zero bs=64k | cat >/dev/null' 3>&- &
	exits 2 uprobe -cx -W --budget 0.1 -d 20 ./shapes nap
	has "$stderr" '-W: recording the switches of all threads costs about'
	exits 0 uprobe -cx -W --budget 0.1 -d 1 -p "$idle" ./shapes nap
	pkill -x dd
	kill "$idle"
}

@test "long names are shortened on a terminal and in notes" {
	output=$(script -qec "stty cols 100; $UPROBE -cx -G 2 ./long root -- ./long h" /dev/null)
	has "$output" '%      box<>::work(box<>)'
	has "$output" ' box<>::work(box<>) ('
}

@test "the probes' own time is told, and a tree that hangs is shown to the end" {
	exits 0 uprobe -cxE --tree ./shapes 'hot|leaf|nap' -- ./shapes h n300
	(($(cell hot 6) * 5 > $(cell hot 2) && $(cell nap 6) * 100 < $(cell nap 2)))
	[[ $stderr =~ themselves\ took\ over\ a\ tenth.*\ hot\ \( && $stderr != *' nap ('* ]]
	start_work ./shapes . r2 z
	start hung -tx -G 2 --open -p "$work" ./shapes root
	release
	eventually grep -q '^34 ' "/proc/$work/syscall"
	kill -INT "$run"
	ends_with 0 "$run"
	same "$(cut -f 4,5 hung | xargs)" 'open root open pause'
}

@test "a tree is 10,000 calls deep" {
	exits 0 uprobe -tjx --one-row -G 10000 -o rows ./shapes root -- ./shapes r10000
	has "$(tail -2 rows | head -1)" '"function":"recurse","call":10001,"depth":10000,'
}

@test "odd names spoil no flame graph, folded stack or timeline" {
	exits 0 uprobe -cx -G 1 --format svg -o odd.svg ./odd root -- ./odd
	same "$(xmllint --xpath '//*[local-name()="title"]/text()' odd.svg | sed 's/ ([0-9].*//' | paste -sd '|')" \
		$'all|root|\']]&gt;"&lt;script&gt;|a&lt;b&gt;&amp;amp;c|bad\\xff\\x01\xef\xbf\xbd|ends in 12'
	same "$(grep -c '<script' odd.svg)" 1
	exits 0 uprobe -cx -G 1 --format folded ./odd root -- ./odd
	same "$(sed -E 's/ [0-9]+$//' <<<"$output" | paste -sd '|')" \
		$'root|root;\']]>"<script>|root;a<b>&amp\\x3bc|root;bad\\xff\\x01\xef\xbf\xbe|root;ends in\\x2012'
	exits 0 uprobe -tx -G 1 --format trace ./odd root -- ./odd
	same "$(jq -r '.[] | select(.ph == "B").name' <<<"$output" | paste -sd '|')" \
		$'root|a<b>&amp;c|ends in 12|\']]>"<script>|bad\\xff\x01\xef\xbf\xbe'
}
