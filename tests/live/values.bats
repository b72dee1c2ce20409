#!/usr/bin/env bats
# The types that only a run shows, and strings that are too long. The programs are in
# tests/fixtures/values/.
# shellcheck disable=SC2154 # bats' run sets stderr
load helpers
load runs
load values

setup() {
	live_setup
	cp "$FIXTURES"/* .
}

# bats test_tags=core
@test "bytes has just so many, is cut at 512, and tells NULL from nothing" {
	actual=$(values -x ./buffers put b=arg1:bytes:arg2 arg1:bytes:3 -- ./buffers put)
	# Some kernels drop the whole of a word that crosses the end of a mapping.
	same "${actual/very\".../very end\"}" \
		'b="ab\x00c\x22\xff" arg1="ab\x00"
b="" arg1="non"
b=(fault) arg1=(fault)
b="the very end" arg1="the"
b="x*512" arg1="xxx"
b="x*512"... arg1="xxx"'
}

@test "floats, and text by a pointer and a length, are read from memory" {
	same "$(values -x ./buffers weigh w=+0\(arg1\):f32 p=+8\(arg1\):f64 s=+16\(arg1\):str \
		'b=+0(+16(arg1)):bytes:+24(arg1):u32' 'c=+32(arg1):f64[2]' -- ./buffers put)" \
		'w=0.1 p=-2.5e-07 s="label" b="label" c={1,1e+100}'
}

@test "Rust's and C++'s strings are read in each library's layout" {
	same "$(values -bx ./greet greet arg1:str retval:str -- ./greet)" $'arg1="alice"\nretval="lice"'
	same "$(values -x ./strings view arg1:strview -- ./strings)" 'arg1="alice"'
	same "$(values -x ./strings-llvm view arg1:str -- ./strings-llvm)" 'arg1="alice"'
	for program in strings strings-old strings-llvm; do
		same "$(values -x ./$program store arg1:stdstring 'name=+8(arg2):stdstring' -- ./$program)" \
			$'arg1="" name="a\\x00b"\narg1="x*40" name="y*512"...'
	done
}

# bats test_tags=core
@test "a C string is whole up to 4,000 bytes, and then cut but never lost" {
	same "$(values -x ./buffers query a=arg1:string -- ./buffers - 0 0 511 0 512 0 4000 0 4060 0 4090 0 4096 0 5000 0 99999 0)" \
		"$(printf 'a="%s\n' '"' 'x*511"' 'x*512"' 'x*4000"' 'x*512"...'{,,,,})"
}

# bats test_tags=kernel
@test "a long string does not harm its neighbours, and a fault stays one" {
	expected='a="x*512"... b="y*30"
a="x*30" b="y*512"...
a="x*512"... b="y*512"...
a="x*1000" b="y*1000"'
	lengths=(5000 30 30 5000 2040 2040 1000 1000)
	same "$(values -x ./buffers query a=arg1:string b=arg2:string -- ./buffers - "${lengths[@]}")" "$expected"
	same "$(values -x ./buffers query 'a=arg3:string[2]' -- ./buffers - "${lengths[@]}")" \
		"$(sed 's/=/={/; s/ b=/,/; s/$/}/' <<<"$expected")"
	same "$(values -x ./buffers query a=arg1:string b=arg2:string 'c=+0(+0(arg3)):string' -- ./buffers fault)" \
		$'a=(fault) b="" c=(fault)\na=(fault) b=(fault) c=(fault)'
}

@test "faults of many threads keep their rows" {
	exits 0 uprobe -cbx -k a,b ./work tick a=arg1:string b=retval:string -- ./work threads 500
	same "$(cut -f 1,5- <<<"$output")$(complaints)" $'2000\ttick\t(fault)\t(fault)'
}

@test "long strings are timed, filtered and counted like short ones" {
	command=(./buffers query a=arg1:string n='+0(arg2):u8' -- ./buffers - 4070 0 5000 1 20 1 6000 0)
	same "$(values -bx -w 'n != 0' "${command[@]}" | sed 's/retval.*/return/')" \
		$'a="x*512"... n=121\nreturn\na="x*20" n=121\nreturn'
	same "$(values -x -w 'a ~ "xxxxxxxxxxxxxxxxxxxxx*"' "${command[@]}" | uniq -c | xargs -d '\n')" \
		'      1 a="x*512"... n=0       1 a="x*512"... n=121       1 a="x*512"... n=0'
	exits 0 uprobe -cx -w 'a ~ "*z" || a ~ "y*" || a == "x"' "${command[@]}"
	has "$stderr" '3 hits could not be judged'
	same "$(uprobe -qcbx -k a "${command[@]}" | cut -f 1,6 | shortened)" $'3\tx*512...\n1\tx*20'
	same "$(uprobe -tjx -m 1 "${command[@]}" | jq -c '[(.args.a | length), .cut]')" '[512,["a"]]'
}

# bats test_tags=kernel
@test "bytes:retval shows the entry's buffer at the return, in nested calls and threads" {
	exits 0 values -bx ./buffers receive b=arg2:bytes:retval -- ./buffers receive
	same "$(head -6 <<<"$output")$(complaints)" $'b="cc"\nb="bbb"\nb="aaaa"\nb=""\nb="x*512"...\nb="\\x00\\x00"'
	same "$(tail -n +7 <<<"$output" | sort | uniq -c | xargs)" '50 b=ppp 50 b=qqq'
	same "$(values -bfx ./buffers hand_on b=arg2:bytes:retval -- ./buffers hand)" 'b="hh"'
	same "$(uprobe -cbx -k b -w 'b ~ "[ab]*"' ./buffers receive b=arg2:bytes:retval -- ./buffers receive |
		cut -f 1,6 | xargs)" '1 aaaa 1 bbb'
	nothing_left
}

# bats test_tags=core
@test "bytes:retval cleans up after a signal and after SIGKILL, or says what the kernel lacks" {
	relay=(-tbx ./buffers receive b=arg2:bytes:retval)
	if [[ $(uname -r) == 5.10.* ]]; then
		refuses 2 'needs hist triggers and synthetic events' uprobe "${relay[@]}" -- touch ran
		[[ ! -e ran ]]
		nothing_left
		return
	fi
	start out "${relay[@]}"
	has "$(leftovers)" s:synthetic/uprobe_run_
	kill -RTMIN+1 "$run"
	ends_with 0 "$run"
	nothing_left
	for sweep in -C '-qc ./buffers ^put$ -- true'; do
		start out "${relay[@]}"
		kill -STOP "$run"
		pkill -KILL -P "$run"
		kill -KILL "$run"
		ends_with 137 "$run"
		# shellcheck disable=SC2086 # a command line
		exits 0 uprobe $sweep
		nothing_left
	done
}

@test "values that do not fit one record are refused" {
	refuses 2 'limit of 3,072 bytes' uprobe -tx ./buffers put {a,b,c,d,e,f}=arg1:str -- touch ran
	[[ ! -e ran ]]
}
