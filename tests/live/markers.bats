#!/usr/bin/env bats
# USDT markers on a real kernel.
# shellcheck disable=SC2154 # bats' run sets stderr
load helpers
load runs

setup() {
	live_setup
	cp "$FIXTURES"/* .
}

SALES=$'count=-1 item="tea" sold=1\ncount=0 item="tea" sold=2\ncount=1 item="milk" sold=3'

# bats test_tags=core
@test "every form of operand gives its value" {
	exits 0 uprobe -qtU ./forms . -- ./forms
	same "$(hits_shown | cut -d : -f 2- | sed 's/^text arg1=[0-9]*/text arg1=ADDRESS/')" "$(
		cat <<-'END'
			registers arg1=305462917 arg2=-3 arg3=65157 arg4=-123 arg5=254 arg6=127 arg7=-3 arg8=253 arg9=18446744073709551613
			signed_byte arg1=-2
			memory arg1=-22 arg2=11 arg3=33 arg4=116
			constants arg1=-7 arg2=8192 arg3=18446744073709551615 arg4=16
			symbols arg1=11 arg2=-22 arg3=33 arg4=33
			floats arg1=0.5 arg2=0.5
			text arg1=ADDRESS arg2=2
			beyond arg6=127
			twice arg1=1
			twice arg1=-3 arg2=2
			twice arg1=127
			none
		END
	)"
}

# bats test_tags=core
@test "a semaphore is set in a running process and in a new one, and is 0 again afterwards" {
	start_work ./till wait
	start out -tUx ./till sale count=arg1 item=arg2:string sold=arg3
	release
	eventually has_lines out 3
	same "$(./till)" 'sold 3'
	kill "$run"
	ends_with 0 "$run"
	same "$(cut -f 6 out)" "$SALES"$'\n'"$SALES"
	release
	eventually has_lines work.out 3
	same "$(xargs <work.out) $(./till)" 'waiting sold 3 sold 0 sold 0'
	nothing_left
}

@test "markers are counted, split, filtered and read in other types" {
	exits 0 uprobe -cUx -k arg1 -w 'arg1 < 100' ./forms twice -- ./forms
	same "$(sort <<<"$output")$stderr" $'1\tforms:twice\t-3\n1\tforms:twice\t1'
	exits 0 uprobe -tUx ./forms twice arg2 -- ./forms
	same "$(cut -f 6 <<<"$output" | xargs)" 'arg2=? arg2=2 arg2=?'
	exits 0 uprobe -tjUx ./forms text arg1:bytes:arg2 both=arg1:str -- ./forms
	same "$(jq -c .args <<<"$output")" '{"arg1":"te","both":"te"}'
	exits 0 uprobe -tUx ./till32 sale count=arg1 sold=arg3 -- sh -c './till32 >out'
	same "$(cut -f 6 <<<"$output")" "$(cut -d ' ' -f 1,3 <<<"$SALES")"
}

@test "an added marker is found again, listed and removed" {
	exits 0 uprobe -eUx ./till sale count=arg1 item=arg2:string sold=arg3
	same "$(uprobe -eUx ./till sale count=arg1 item=arg2:string sold=arg3)" "$output"
	same "$(./till)" 'sold 3'
	same "$(grep -o 'count=.*' "$TRACING/trace")" "$SALES"
	same "$(uprobe -L | cut -f 1,6 | sed 's/+.*//' | uniq)" $'uprobes/sale_1\tmain'
	same "$(uprobe -CUx ./till sale) $(./till)" '-:uprobes/sale_1 sold 0'
}

@test "where lld maps the semaphore's page twice, a new process misses it, and -p is the cure" {
	exits 0 uprobe -cUx ./till-lld sale -- ./till-lld
	same "$output" 'sold 0'
	has "$stderr" 'is mapped twice'
	start_work ./till-lld wait
	start out -cUx -p "$work" ./till-lld sale
	release
	eventually says work.out 'sold 3'
}

@test "Python's functions, and who throws in C++" {
	# Python 3.11 passes its entry marker only while the semaphore of its lines is set too.
	exits 0 uprobe -cUxE -k name -w 'name == "brew"' /usr/bin/python3 'function__(entry|return)|line' \
		name=arg2:string -- /usr/bin/python3 -IS app.py
	same "$(xargs <<<"$output")" '2 python:function__entry brew 2 python:function__return brew'
	exits 0 uprobe -cDUx -k stack libstdc++ libstdcxx:throw -- ./throws
	same "$output$(other_complaints)" $'3\tlibstdcxx:throw\tmain;complain();__cxa_throw'
}

# bats test_tags=core
@test "a marker's long nop spares the red zone, a seccomp filter and a forked child" {
	exits 0 uprobe -tU ./marked sale n=arg1 last=arg2 -- ./marked
	same "$(cut -f 6 <<<"$output")" "$(for n in {1..6}; do echo "n=$n last=$((n + 11))"; done)"
}
