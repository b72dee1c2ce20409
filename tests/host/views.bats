#!/usr/bin/env bats
# Values, filters, summaries and JSON without a kernel. The scripts are for fixtures/watch/replay.c.
# shellcheck disable=SC2154,SC2016 # bats' run sets stderr; programs for awk and jq
load helpers

setup() { cd "$BATS_TEST_TMPDIR" || return; }

REPLAY=${REPLAY:-$ROOT/build/replay}

# replay OPTION... <SCRIPT, whose lines may also end in semicolons
replay() { tr ';' '\n' | "$REPLAY" "$@"; }

# calls N:R:NANOSECONDS...: a script with a call of g for each.
calls() {
	for call; do
		IFS=: read -r n r time <<<"$call"
		printf 'g+ 1 1 64 %s\ng- %s 1 64 %s\n' "$n" "$time" "$r"
	done
}

# show CONVERSIONS SIZE [LETTERS] <RECORD
show() {
	"${SHOW:-$ROOT/build/show}" \
		"$(printf '\nID: 1\n\tfield:x n;\toffset:0;\tsize:%d;\n\nprint fmt: "() n=%s"' "$2" "$1")" "${3-}"
}

# shown CONVERSIONS CODE NUMBER...: the numbers, packed by that code of Python's, as one field.
shown() {
	python3 -c 'import struct, sys
parse = float if sys.argv[1][-1] in "fd" else int
sys.stdout.buffer.write(struct.pack(sys.argv[1], *map(parse, sys.argv[2:])))' \
		"$(($# - 2))$2" "${@:3}" >record
	show "$1" "$(wc -c <record)" "${letters-}" <record
}

@test "a value is printed as its type says, at both ends of every width" {
	same "$(shown '{%d,%d,%d,%d}' b -128 -1 0 127)" '{-128,-1,0,127}'
	same "$(shown '{%d,%d,%d}' h -32768 -1 32767)" '{-32768,-1,32767}'
	same "$(shown '{%d,%d,%d}' i -2147483648 -1 2147483647)" '{-2147483648,-1,2147483647}'
	same "$(shown %Ld q -9223372036854775808)" -9223372036854775808
	same "$(shown %Ld q -1) $(shown %Ld q 9223372036854775807)" '-1 9223372036854775807'
	same "$(shown %u B 255) $(shown %u H 65535) $(shown %u I 4294967295)" '255 65535 4294967295'
	same "$(shown %Lu Q 18446744073709551615)" 18446744073709551615
	same "$(shown 0x%x i -2) $(shown 0x%Lx q -2)" '0xfffffffe 0xfffffffffffffffe'
	same "$(shown "'%c'" B 65) $(shown "'%c'" B 27)" "'A' '\\x1b'"
	letters=j
	same "$(shown '{%d,%d}' b -128 1) $(shown 0x%x i -2) $(shown "'%c'" B 34)" '[-128,1] "0xfffffffe" "\""'
}

@test "a float has the fewest digits that give it back" {
	letters=f
	same "$(shown '{%x,%x,%x,%x,%x}' d 0.1 -2.5 1e300 0.30000000000000004 inf)" \
		'{0.1,-2.5,1e+300,0.30000000000000004,inf}'
	same "$(shown '{%x,%x,%x}' f 0.1 16777216 3.4028235e38)" '{0.1,16777216,3.4028235e+38}'
	letters=fj
	same "$(shown '{%x,%x,%x}' d 1e-7 nan -inf | jq -c .)" '[1e-07,"nan","-inf"]'
}

@test "JSON gives back any text, and shows a byte that is not UTF-8 as text does" {
	python3 - "${SHOW:-$ROOT/build/show}" <<-'END'
		import json, random, struct, subprocess, sys
		random.seed(1)
		pieces = [bytes([n]) for n in range(1, 256)] + [c.encode() for c in "é€😀\x85\u2028\uffff"]
		pieces += [b"\xed\xa0\x80", b"\xc0\xaf", b"\xf4\x90\x80\x80", b"\xe2\x82", b"\\u0041"]
		text = b"".join(pieces + random.choices(pieces, k=20000))
		layout = '\nID: 1\n\tfield:x n;\toffset:0;\tsize:4;\n\nprint fmt: "() n=%s"'
		line = subprocess.check_output([sys.argv[1], layout, "j"], input=struct.pack("HH", 4, len(text)) + text)
		assert json.loads(line.decode()) == text.decode(errors="backslashreplace")
		assert not any(c < " " or "\x7f" <= c < "\xa0" for c in line.decode()[:-1])
	END
}

@test "-j has the columns' names, and null for what is not known" {
	script='clone 1 7 8 0x10000;f+ 999 8 64 5;f- 2500 8 64 -3;f+ 1 7 64 6;f>? 499 7 64'
	same "$(replay -tbjV <<<"$script" | jq -c .)" \
		'{"seconds":1e-06,"comm":"","pid":7,"tid":8,"probe":"entry","function":"f","call":1,"depth":0,"args":{"n":5}}
{"seconds":3e-06,"comm":"","pid":7,"tid":8,"probe":"return","function":"f","call":1,"depth":0,"args":{"r":-3,"us":2.5}}
{"seconds":3e-06,"comm":"","pid":7,"tid":7,"probe":"entry","function":"f","call":2,"depth":0,"args":{"n":6}}
{"seconds":4e-06,"comm":"","pid":7,"tid":7,"probe":"return","function":"f","call":2,"depth":0,"args":{"r":null,"us":null}}'
	same "$(replay -cbjV -k n,pid <<<"$script" 2>/dev/null | jq -c .)" \
		'{"calls":1,"total_us":2.5,"mean_us":2.5,"max_us":2.5,"function":"f","n":5,"pid":7}
{"calls":1,"total_us":null,"mean_us":null,"max_us":null,"function":"f","n":6,"pid":7}'
	same "$(replay -cbj -H us <<<"$script")" '{"low":2,"high":4,"count":1,"function":"f"}'
	same "$(replay -cbPj <<<"$script" | jq -r 'keys_unsorted | join(" ")')" \
		'calls total_us mean_us max_us p50_us p90_us p99_us self_us function'
}

@test "-lj and -Lj are JSON, whatever a name or a path holds" {
	folder=$'a"\\\xff\e'
	mkdir "$folder"
	library "$folder/one" $'say"\\\t\xc2\x9b\xfe' 'api@@V2'
	library two other
	same "$(uprobe -lj two)" '{"offset":"0x1000","size":4,"state":"ok","name":"other"}'
	uprobe -lj "$folder/one,two" >out
	iconv -f UTF-8 -t UTF-8 out >/dev/null
	same "$(jq -r '.path + " " + .name' out)" "$PWD/"$'a"\\\\xff\e/one say"\\\t\xc2\x9b\\xfe\n'"$PWD/"$'a"\\\\xff\e/one api@@V2\n'"$PWD/two other"

	scratch_tracefs
	printf 'p:g/e %s:0x0000000000001000\nr:g/f /"\xff:0x0000000000000010\n' "$PWD/two" >tracefs/uprobe_events
	printf '  %s e 5\n  /"\xff f 0\n' "$PWD/two" >tracefs/uprobe_profile
	echo g:e >tracefs/set_event
	same "$(uprobe -Lj | jq -c .)" \
		'{"group":"g","event":"e","type":"p","state":"on","hits":5,"path":"'"$PWD"'/two","offset":"0x1000","function":"other"}
{"group":"g","event":"f","type":"r","state":"off","hits":0,"path":"/\"\\xff","offset":"0x10","function":null}'
}

@test "percentiles and histograms agree with an exact calculation from the rows of -t" {
	for script in 'flood 1 1' 'flood 7 1' 'flood 30000 3'; do
		replay -tbV <<<"$script" >rows
		replay -cbPV -k n <<<"$script" >table 2>/dev/null
		replay -cbV -k n -H us <<<"$script" >histogram 2>/dev/null
		"$ROOT/tests/tools/summary-agreement" rows table histogram
	done
}

@test "a histogram has a bucket for each power of two, of either sign" {
	same "$(calls 0:{-2147483648,-5,-4,-3,-2,-1,0,1,2,3,4,2147483647}:1 | replay -cbV -H r 2>/dev/null | xargs)" \
		'-2147483648 -1073741824 1 g -8 -4 1 g -4 -2 2 g -2 -1 1 g -1 0 1 g 0 1 1 g 1 2 1 g 2 4 2 g 4 8 1 g 1073741824 2147483648 1 g'
	same "$(calls 0:0:{999,1000,1999,2000} | replay -cb -H us | xargs)" '0 1 1 g 1 2 2 g 2 4 1 g'
}

@test "self time leaves out the watched callees, in each thread, also past longjmp" {
	self_times() { replay -cbP | cut -f 8,9 | sort -k 2 | xargs; }
	same "$(self_times <<<'f+ 1 1 64;g+ 1000 1 32;k+ 0 2 16;g- 2000 1 32;k- 500 2 16;f- 500 1 64')" '2.000 f 2.000 g 2.500 k'
	same "$(self_times <<<'g+ 1 1 64;g+ 1000 1 48;g+ 1000 1 32;g- 1000 1 32;g- 1000 1 48;g- 1000 1 64')" '5.000 g'
	same "$(self_times <<<'f+ 1 1 64;k+ 1000 1 48;g+ 1000 1 32;g- 1000 1 32;f- 1000 1 64')" '3.000 f 1.000 g - k'
	same "$(self_times <<<'f+ 1 1 64;f>g 1000 1 64;g+ 0 1 64;g- 3000 1 64')" '1.000 f 3.000 g'
}

@test "a total counts the outermost of a row's nested calls, and the mean each call" {
	totals() { replay -cbV "$@" 2>/dev/null | cut -f 1-3,5- | xargs; }
	nested='g+ 1 1 64 1;f+ 1000 1 48 0;g+ 1000 1 32 2;g+ 1000 1 16 1;g- 1000 1 16;g- 1000 1 32;f- 1000 1 48'
	same "$(totals <<<"$nested;g- 1000 1 64")" '3 7.000 3.666 g 1 5.000 5.000 f'
	same "$(totals -k n <<<"$nested;g- 1000 1 64")" '2 7.000 4.000 g 1 1 5.000 5.000 f 0 1 3.000 3.000 g 2'
	same "$(totals <<<"$nested")" '3 3.000 2.000 g 1 5.000 5.000 f'
	same "$(totals <<<'g+ 1 1 64;g+ 1000 2 32;g- 1000 2 32;g- 1000 1 64')" '2 4.000 2.000 g'
}

@test "totals agree with a model, over random calls in threads, with keys and longjmp" {
	python3 - "$REPLAY" <<-'END'
		import collections, random, subprocess, sys
		for seed in range(20):
		    random.seed(seed)
		    script, ended, stacks = [], [], {1: [], 2: []}
		    for now in range(1, 1500):
		        thread = random.choice([1, 2])
		        stack = stacks[thread]
		        if not stack or random.random() < 0.52:
		            stack.append((random.choice("fk"), random.randrange(3), now))
		            script.append(f"{stack[-1][0]}+ 1000 {thread} {99992 - 8 * len(stack)} {stack[-1][1]}")
		            continue
		        if len(stack) > 3 and random.random() < 0.05:
		            del stack[-2:]
		        script.append(f"{stack[-1][0]}- 1000 {thread} {99992 - 8 * len(stack)}")
		        ended.append((thread, *stack.pop(), now))
		    busy = collections.defaultdict(set)
		    for thread, name, key, start, end in ended:
		        busy[name, key] |= {(thread, time) for time in range(start, end)}
		    table = subprocess.run([sys.argv[1], "-cbV", "-kn"], input="\n".join(script), text=True, capture_output=True)
		    totals = {(row[4], int(row[5])): float(row[1]) for row in map(str.split, table.stdout.splitlines())}
		    assert totals == {row: len(times) for row, times in busy.items()}, seed
	END
}

@test "a call that is open at the end has a last row, unless a later hit shows that it has gone" {
	open_rows() { replay -tbV "$@" | sed -n 's/.*\topen\t//p' | xargs; }
	same "$(open_rows <<<'f+ 1000 2 64;k+ 1000 1 64;g+ 1000 1 32;g+ 1000 1 16;g- 1000 1 16;end 9000')" \
		'f us=8.000 k us=7.000 g us=6.000'
	same "$(open_rows <<<'f+ 1000 1 64;g+ 1000 1 32;f- 1000 1 64;end 9000')" ''
	same "$(open_rows <<<'f+ 1000 1 32;k+ 1000 1 48;end 9000')" 'k us=7.000'
	same "$(open_rows -w 'n == 1' <<<'f+ 1000 1 32 1;k+ 1000 1 48 2;end 9000')" ''
	same "$(open_rows <<<'clone 1 1 2 0x10000;f+ 1 2 64;exit 1 2;f+ 1 3 64;exit 1 3;end 9000')" ''
	same "$(open_rows <<<'f+ 1000 1 64;clone 1000 1 2 0;end 9000')" 'f us=8.000'
	same "$(open_rows <<<'f+ 1000 1 64;loss 5000;k+ 9000 2 64;end 11000')" 'k us=1.000'
	script='f+ 1000 1 64 5;g+ 6000 1 32 6;end 9000'
	same "$(replay -tbVj -w 'us > 3' <<<"$script" | jq -c '[.seconds, .probe, .function, .args]' | xargs -d '\n')" \
		'[1e-06,"entry","f",{"n":5}] [9e-06,"open","f",{"us":8}]'
	same "$(replay -cb -w 'us > 3' <<<"$script" | xargs)" '1 - - - f'
	same "$(replay -tr <<<"$script")" ''
}

@test "a filter that turns on an unknown value passes nothing, and such calls are counted" {
	judged() { replay -cbVv -w "$1" <<<'f+ 1 1 64 5;f>? 1000 1 64' 2>&1 |
		sed -E '/times leave out/d; s/.*-w: ([0-9]+) hit could not be judged.*/unjudged \1/' | xargs; }
	same "$(judged 'r == 0') $(judged '!(r == 0)') $(judged 'us > 1 && n == 5')" 'unjudged 1 unjudged 1 unjudged 1'
	same "$(judged 'r == 0 || n == 5')" '1 - - - f'
	same "$(judged 'r == 0 && n == 6')" ''
}

@test "keys split rows, by the entry or the return, and a call that never returns has ?" {
	script="$(calls 10:1:1000 9:1:1000 10:-1:3000 2:1:1000);g+ 1 1 64 9"
	same "$(replay -cbV -k n <<<"$script" 2>/dev/null | cut -f 1,2,5- | xargs)" '2 1.000 g 9 2 4.000 g 10 1 1.000 g 2'
	same "$(replay -cbV -k r,tid <<<"$script" 2>/dev/null | cut -f 1,2,5- | xargs)" '3 3.000 g 1 1 1 3.000 g -1 1 1 - g ? 1'
}

@test "a filter has the kernel's operators and precedence, over both ends of a call" {
	passing() { calls 1:-1:500 2:0:1000 3:7:1500 12:7:20000 | replay -tbV -w "$1" | sed -n 's/.*\tn=//p' | xargs; }
	while IFS=';' read -r filter expected; do
		same "$filter: $(passing "$filter")" "$filter: $expected"
	done <<-'END'
		us > 1;3 12
		us>=1;2 3 12
		us < 0.6 || us == 1.5;1 3
		us <= 1e1 && r != 0;1 3
		r < 0 || n == 2 && us > 5;1
		(r < 0 || n == 2) && us >= 1;2
		!(us > 1) && !(n & 0x2);1
		n == 014 || r == -1;1 12
		r < 3000000000 && n != 4294967297;1 2 3 12
		r == 0xffffffff || r == -18446744073709551609 || n > 99999999999999999999;
		us > 0 && comm == "" && common_pid == 1 && comm ~ "!x*";1 2 3 12
		us > 0 && (comm != '' || comm ~ "?*");
	END
}

@test "-m ends after so many rows or calls, but keeps a slow call whole" {
	calls {1,2,3}:0:1000 >script
	same "$(replay -tb -m 3 <script | cut -f 4 | xargs)" 'entry return entry'
	same "$(replay -cb -m 2 <script)" $'2\t2.000\t1.000\t1.000\tg'
	same "$(replay -tb -m 1 -w 'us > 0' <script | cut -f 4 | xargs)" 'entry return'
}

# peak SCRIPT OPTION...: of memory, in KiB
peak() { /usr/bin/time -f %M -o peak "$REPLAY" "${@:2}" <<<"$1" >out 2>err && cat peak; }

# bats test_tags=one_build,long
@test "memory stays flat over ten million calls" {
	few=$(peak 'flood 1000000 10' -cbPV -k n)
	many=$(peak 'flood 10000000 10' -cbPV -k n)
	same "$(cut -f 1 out | uniq -c | xargs)" '10 1000000'
	((many < few + 1024))
}

# bats test_tags=one_build
@test "past a million keys the rest share a row, and memory grows no more" {
	few=$(peak 'flood 1000001 9999999' -cV -k n)
	many=$(peak 'flood 3000000 9999999' -cV -k n)
	same "$(head -2 out) $(wc -l <out)" $'2000000\tg\t(other)\n1\tg\t0 1000001'
	same "$(grep -c 'past 1,000,000 keys' err)" 1
	((many < few + 1024))
}

@test "a bad value, key or filter is refused before tracefs is touched" {
	gcc -o program "$SOURCES/basic.c"
	while IFS='|' read -r cause options arguments; do
		# shellcheck disable=SC2086 # a command line
		refuses 2 "$cause" uprobe $options -x ./program target $arguments -- touch ran
	done <<-'END'
		-k size: no value has that name|-c -k size|n=arg1
		n caller stack syserr comm pid tid|-c -k pid,size|n=arg1
		-k: a name is empty|-c -k pid,|
		-k: has pid twice|-c -k pid,pid|
		-H us and -P show|-cb -k us|
		JSON has that name|-cj -k count|count=arg1
		-H s: is not a number|-c -H s|s=arg1:string
		-H s: is not a number|-c -H s|s=arg1:str
		-H a: is not a number|-c -H a|a=arg1:u8[2]
		-H stack: is not a number|-c -H stack|
		-H size: no value has that name|-cb -H size|
		so it needs -b|-c -H us|
		so it needs -b|-t -w us>1|
		expected a comparison with a number at x|-tb -w us>x|
		expected the name of a value|-tb -w us>1&&size>1|
		expected a closing parenthesis at the end|-tb -w (us>1|
		text in quotes|-t -w s>1|s=arg1:str
		or use n caller stack syserr comm pid tid|-t -w size>1|n=arg1
		expected the name of a value|-t -w cpu==0|
		expected the name of a value|-c -w 0|
		expected an operator|-cb -w n=>1|n=arg1
		expected an integer|-c -w n&1.5|n=arg1
		cannot read the registers that hold floats|-t|arg1:f64
		cannot read the registers that hold floats|-t|%xmm0:f32
		cannot read the registers that hold floats|-tr|retval:f64
		from 1 to 64 elements|-t|arg1:f64[x]
		give a length|-t|arg1:bytes
		give a length|-t|arg1:bytes:0
		give a length|-t|arg1:bytes:3x
		give a length|-t|arg1:bytes:-1
		arg1:bytes:size: the file has no DWARF|-t|arg1:bytes:size
		use -r or -b|-t|arg1:bytes:retval
		use -b|-tr|arg1:bytes:retval
		must start where a pointer leads|-tb|+8(arg1):bytes:retval
		only one value|-tb|arg1:bytes:retval arg2:bytes:retval
		the next word is not known|-t|%di:str
		and with -t and -c bytes:LENGTH str|-t|arg1:text
		unknown type|-c|arg1:text
		-o missing/out: cannot open: No such file|-t -o missing/out|
		is a file that this run probes|-t -o program|
	END
	for size in 0 32769 4k -1; do
		refuses 2 "--stack-bytes $size: is not a number" uprobe -tx --stack-bytes "$size" ./program target stack -- touch ran
		UPROBE_STACK_BYTES=$size refuses 2 'not a number from 512' uprobe -tx ./program target stack -- touch ran
	done
	[[ ! -e ran && ! -e tracefs && -s program ]]
	for argument in arg1:str arg1:bytes:4 '+0(arg1):f64' stack caller; do
		refuses 2 "$argument: needs -t or -c" uprobe -x ./program target "$argument"
	done
}
