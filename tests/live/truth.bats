#!/usr/bin/env bats
# Where the kernel gives a wrong answer without a sign: failed reads, filters, results and lost events.
# shellcheck disable=SC2154,SC2016 # bats' run sets stderr; the kernel's variables
load helpers
load runs
load values

setup() {
	live_setup
	cp "$FIXTURES"/* .
}

teardown() {
	echo 0 >/proc/sys/kernel/panic_on_warn
	live_teardown
}

CHAINS=(id='+0(+8(arg1)):s64' name='+0(+8(+8(arg1))):string' tags='arg2:string[2]' job.rank)

# bats test_tags=core
@test "a read that fails is a fault, and a 0 that was read is 0, at both edges of a mapping" {
	actual=$(values -x ./edges look b=+0\(arg1\):u8 n=+0\(arg1\):u32 a=arg1:u16[2] s=arg1:bytes:3 -- ./edges edges)
	# Some kernels drop the whole of a word that crosses the edge.
	same "${actual/\"zz\"/\"\"}" \
		'b=(fault) n=(fault) a=(fault) s=(fault)
b=(fault) n=(fault) a=(fault) s=(fault)
b=(fault) n=(fault) a=(fault) s=(fault)
b=0 n=0 a={0,0} s="\x00\x00\x00"
b=0 n=0 a={0,0} s=""...
b=0 n=(fault) a=(fault) s=""...
b=122 n=(fault) a=(fault) s=""...
b=(fault) n=(fault) a=(fault) s=(fault)
b=48 n=858927408 a={12592,13106} s="012"'
	same "$(values -x ./edges submit "${CHAINS[@]}" -- ./edges jobs)" \
		'id=9 name="bea" tags={(fault),"rush"} rank=1
id=(fault) name=(fault) tags={(fault),"rush"} rank=(fault)
id=(fault) name=(fault) tags={(fault),(fault)} rank=(fault)
id=(fault) name=(fault) tags={(fault),"rush"} rank=0
id=(fault) name=(fault) tags={(fault),"rush"} rank=2
id=0 name=(fault) tags={(fault),"rush"} rank=3'
}

@test "a fault passes no comparison, is a key of its own, and is missed by a histogram with a word" {
	counted() { uprobe -qcx "$@" ./edges submit "${CHAINS[@]}" -- ./edges jobs | xargs; }
	same "$(counted -k rank -w 'rank == 0 || id != 9 || name != "bea"')" '1 submit 0 1 submit 3'
	same "$(counted -k id -w '!(id == 9)')" '4 submit (fault) 1 submit 0'
	exits 0 uprobe -cx -H rank ./edges submit job.rank -- ./edges jobs
	has "$stderr" '-H rank: leaves out 2 calls whose value is unknown or a fault'
}

@test "an address, a slot of the stack and a buffer at the return have faults too" {
	same "$(values -x ./edges main a=@0x12345000:u8 b='$stack100000' -- ./edges)" 'a=(fault) b=(fault)'
	same "$(values -bx ./edges fill b=arg1:bytes:retval -- ./edges fill)" $'b="abc"\nb=(fault)\nb="\\x00\\x00\\x00"'
}

# bats test_tags=core
@test "checking a read loses no hit amid long text; with panic_on_warn, a 0 is unknown before 6.1" {
	same "$(uprobe -cx -k c ./edges look c=+0\(arg1\):u8 -- ./edges text | xargs)" '96 look 120 1 look 48'
	echo 1 >/proc/sys/kernel/panic_on_warn
	zero=0 fault='(fault)'
	[[ $(uname -r) != 5.10.* ]] || zero='?' fault='?'
	same "$(values -x ./edges submit "${CHAINS[0]}" job.rank -- ./edges jobs | xargs)" \
		"id=9 rank=1 id=(fault) rank=(fault) id=(fault) rank=$fault id=(fault) rank=$zero id=$fault rank=2 id=$zero rank=3"
}

# bats test_tags=core
@test "@+OFFSET reads that offset, in a run and in added probes of both kinds" {
	at=$(<landmark)
	same "$(values -x ./edges main "c=@+$((at + 1)):u8" "s=@+$at:string" -- ./edges)" 'c=49 s="0123456789abcdef"'
	entry=$(uprobe -ex ./edges main "c=@+$((at + 1)):u8")
	uprobe -qferx ./edges look "c=@+$((at + at % 2)):u8"
	./edges
	same "$(grep -o 'c=[0-9]*$' "$TRACING/trace" | xargs)" "c=49 c=$((48 + at % 2))"
	[[ $(uname -r) == 5.10.* ]] || has "$entry" "c=@+$((at + 1)):u8"
	same "$(ls "$TRACING/instances")" ''
}

# bats test_tags=core
@test "the kernel gets only filters that it evaluates as we do" {
	exits 0 ./filters "$(uname -r | tr -cd 0-9 | head -c 3)" 150
	same "${#lines[@]}: $output" "1: ${lines[-1]}"
	read -r whole part <<<"$output"
	((whole > 75 && part > 5))
}

@test "the kernel counts by a constant that its field cannot hold, and by a glob that it would misread" {
	cp work 7z-worker
	exits 0 uprobe -cxv -w '(b > 300 || n < 3000000000) && !(b == 256) && comm ~ "7z*" && comm ~ "*worker"' \
		./7z-worker tick b=arg1:u8 n=arg1:s32 -- ./7z-worker count 100
	same "$output" $'100\ttick'
	has "$stderr" 'the kernel counts its hits'
}

@test "retval has its function's type, and on i386 both registers" {
	for program in results results32; do
		exits 0 uprobe -tr ./$program ^of_ -- ./$program
		same "$(cut -f 5- <<<"$output" | xargs)" \
			'of_int retval=-7 of_bool retval=0 of_byte retval=200 of_wide retval=-12884901888 of_pointer retval=0x40 of_float retval=? of_struct retval=? of_void'
	done
	same "$(values -rx ./results32 of_wide retval:x64 retval:u8 -- ./results32)" 'retval=0xfffffffd00000000 arg2=0'
	exits 0 uprobe -cr -w 'retval < 0' ./results ^of_ -- ./results
	same "$(xargs <<<"$output")" '1 of_int 1 of_wide'
	has "$stderr" '3 hits could not be judged'
}

@test "a call that hangs is an open row, also when Ctrl-C kills it, and -cb gives its age" {
	start_work ./work await 0 nap 600000
	start slow -tbx -w 'us > 100000' -p "$work" ./work nap
	slow=$run
	start counts -cbx -p "$work" ./work nap
	release
	eventually grep -qs nanosleep "/proc/$work/wchan"
	sleep 0.2 # the age that the row must show
	kill -INT "$slow"
	ends_with 0 "$slow"
	same "$(cut -f 4,5 slow | xargs)" 'entry nap open nap'
	age=$(sed -n 's/.*\topen\tnap\tus=\([0-9]*\)\.[0-9]*$/\1/p' slow)
	((age > 200000))

	kill -STOP "$run"
	kill -INT "$run"
	kill -KILL "$work"
	eventually has_ended "$work"
	kill -CONT "$run"
	ends_with 0 "$run"
	same "$(xargs <counts)" '1 - - - nap'
	grep -E '1 call was still open at the end; the oldest, of nap, for [0-9]{6,}\.[0-9]{3} us' counts.err
}

# bats test_tags=kernel
@test "a run whose events something else disables ends with an error" {
	exits 2 uprobe -tx ./work tick -- sh -c './work count 2; trace-cmd reset; ./work count 2'
	same "${#lines[@]}" 2
	has "$stderr" "the run's events were disabled"
	start out -cbx ./work tick
	echo 0 >"$(echo "$TRACING"/instances/uprobe_run_*)/tracing_on"
	ends_with 2 "$run"
	nothing_left
}
