#!/usr/bin/env bats
# Named parameters, inlined copies and source lines on a real kernel.
# shellcheck disable=SC2154 # bats' run sets stderr
load helpers
load runs
load values

setup() {
	live_setup
	ln -s "$FIXTURES"/* .
}

# bats test_tags=core
@test "members of every kind, and a null pointer on the way is a fault" {
	same "$(values -x ./gcc-O2 charge bill.{id,guest.age,guest.name,code,paid,table,tip,total} retries -- ./gcc-O2)" \
		'id=1 age=30 name="ann" code="AB" paid=1 table=19 tip=-3 total=2.5 retries=-2
id=2 age=(fault) name=(fault) code="FULL" paid=0 table=4 tip=9 total=-1 retries=-2'
}

@test "gcc and clang, optimised or not: parameters, copies and lines" {
	for program in {gcc,clang}-O{0,2}; do
		same "$(values -axE "./$program" 'serve|tax' params -- "./$program" | sed 's/data=0x[0-9a-f]*/data=X/')" \
			"$(printf 'amount=%d\n' 1000 1065 500 1000)"$'\nsize=7 hot=1 cups=-5 note="to go" data=X length=5 seventh=77'
		# clang unrolls the loop, and loses its counter.
		[[ $program == clang-O2 ]] || same "$(values "./$program" "$(<odd)" i -- "./$program" | xargs)" 'i=1 i=3'
	done
	same "$(values ./gcc-O2 "$(<odd)" sink -- ./gcc-O2 | xargs)" 'sink=298 sink=1'
	same "$(values -x ./i386 serve size cups seventh -- ./i386)" 'size=7 cups=-5 seventh=77'
}

@test "a name serves the types of a run, filters and keys, also in a clone" {
	same "$(values -x ./gcc-O2 serve data:bytes:length -- ./gcc-O2)" 'data="ab\x00cd"'
	same "$(values -bx libc read buf:bytes:retval -- head -c 4 /etc/passwd)" 'buf="root"'
	same "$(values -xE ./gcc-O2 'scale|refund' factor number -- ./gcc-O2 | xargs)" \
		'factor=? number=? factor=? number=? factor=3 number=1 factor=3 number=2'
	exits 0 uprobe -cx -o out -k tip -w 'age != 5' ./gcc-O2 charge bill.tip bill.guest.age -- ./gcc-O2
	same "$(<out)" $'1\tcharge\t-3'
	refuses 2 'x: is not of one type everywhere' uprobe -cxE -k x ./gcc-O2 'charge|serve' x=note x=retries -- ./gcc-O2
}

# bats test_tags=core
@test "a run computes what gdb does from random expressions" {
	same "$(values -E ./expressions '^f[0-9]+$' params -- ./expressions)" "$(<expressions.gdb)"
}

@test "a computed value serves other types, filters, keys and lengths" {
	same "$(values ./derived derived.c:20 sum sum:x8 low -- ./derived)" $'sum=-5 sum_2=0xfb low=4\nsum=12 sum_2=0xc low=1'
	same "$(uprobe -c -k sum -w 'sum > 0' ./derived derived.c:20 sum -- ./derived | cut -f 1,3)" $'1\t12'
	same "$(values ./derived derived.c:20 rest rest:bytes:low -- ./derived | xargs)" 'rest=bcdefg rest_2=bcde rest=bcdefg rest_2=b'
	same "$(values ./derived derived.c:20 first:string +0\(own\):s32 -- ./derived | sed 1q)" 'first="abcdefg" own=77'
	[[ $(values ./derived derived.c:20 own seen -- ./derived | sed 1q) =~ ^own=(0x[0-9a-f]+)\ seen=(.*) ]]
	same "${BASH_REMATCH[1]}" "${BASH_REMATCH[2]}"
	same "$(values -x ./derived paired two.right:x32 -- ./derived)" right=0xfffffffd
	refuses 2 'only -t and -c' uprobe ./derived derived.c:20 sum
}

@test "copies share their function's row, have no time, and are called by their host" {
	exits 0 uprobe -cabxE -o out ./gcc-O2 'tax|twice' -- ./gcc-O2
	same "$(sed -E 's/[0-9]+\.[0-9]{3}/N/g' out | xargs)" '4 - - - tax 2 N N N twice'
	has "$stderr" 'the times leave out 5 calls'
	exits 0 uprobe -cax -o out -k stack,caller ./gcc-O2 tax -- ./gcc-O2
	same "$(sed 's/+0x.*//' out | sort | xargs)" '2 tax main;charge;tax charge 2 tax main;refund;tax refund'
	exits 0 uprobe -cabx -o out -k retval ./gcc-O2 twice retval:s64 -- ./gcc-O2
	same "$(cut -f 1,5,6 out | sort | xargs)" '1 twice 42 1 twice ?'
}

@test "added copies count in one event, and are found again" {
	exits 0 uprobe -eax ./gcc-O2 tax amount
	same "$(uprobe -eax ./gcc-O2 tax amount)" "$output"
	./gcc-O2
	same "$(sed -n 's/.* tax_1: .* amount=//p' "$TRACING/trace" | xargs)" '1000 1065 500 1000'
	same "$(uprobe -Cax ./gcc-O2 tax)" -:uprobes/tax_1
}

@test "C++, Rust, Go and libc" {
	same "$(values -Dx ./cafe cafe::Till::add this.total item:stdstring price -- ./cafe)" 'total=40 item="tea" price=2'
	for program in rust rust-debug; do
		same "$(values -x ./$program charge bill.id bill.tip name retries -- ./$program)" 'id=7 tip=-3 name="ann" retries=-2'
	done
	for program in go-*; do
		same "$(values -ax "./$program" $'main.charge\nmain.tax' b.id b.tip name retries -- "./$program")" \
			$'id=7 tip=-3 name="ann" retries=-2\nid=? tip=? name=? retries=?'
	done
	same "$(values -x libc fopen params -- sed -n 1p /etc/passwd | tail -1)" 'filename="/etc/passwd" mode="r"'
}

@test "argN follows the source, -x counts inlined calls, and a library's variable is the program's copy" {
	same "$(values -xE ./words '(returns_large|dropped|inlined)_takes_.' arg1:u8 arg2:u8 -- ./words | xargs)" \
		'arg1=11 arg2=12 arg1=? arg2=12 arg1=11 arg2=12'
	run uprobe -cx -o out ./copies tick -- ./copies
	same "$(xargs <out)" '7 tick'
	same "$(values ./libstock.so stock.c:2 stock -- ./stocked)" stock=64
}
