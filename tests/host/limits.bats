# Each limit of the manual: what is just inside works, and what is just past it is refused.
# shellcheck disable=SC2154 # bats' run sets stderr
load helpers

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	library lib a
}

repeated() { python3 -c 'import sys; print(sys.argv[1] * int(sys.argv[2]))' "$@"; }

@test "regexp length" {
	exits 1 uprobe -lF ./lib "$(repeated x 32768)"
	refuses 2 'limit of 32768' uprobe -lF ./lib "$(repeated x 32769)"
}

@test "regexp repetition" {
	exits 1 uprobe -lE ./lib '(x{254}){128}'
	refuses 2 'limit of 32768' uprobe -lE ./lib '(x{254}){128}x'
	refuses 2 'limit of 32768' uprobe -lE ./lib '((x{255}){255}){255}'
	refuses 2 'limit' uprobe -lE ./lib "x$(repeated + 40)"
}

@test "regexp alternatives" {
	exits 0 uprobe -lFx ./lib "$(seq 4096 && echo a)"
	refuses 2 'limit of 4096' uprobe -lFx ./lib "$(seq 4097 && echo a)"
}

@test "regexp depth" {
	exits 0 uprobe -lE ./lib "$(repeated '(' 64)a$(repeated ')' 64)"
	refuses 2 'limit of 64' uprobe -lE ./lib "$(repeated '(' 65)a$(repeated ')' 65)"
}

@test "regexp parts that match nothing, in a row" {
	exits 0 uprobe -lE ./lib "$(repeated '\b' 8)a$(repeated '\b' 8)"
	exits 0 uprobe -lE ./lib "$(seq -f '^\bf%g\b$' 100 && echo a)"
	exits 0 uprobe -lE ./lib '^(a|$)+'
	for regexp in "$(repeated '\b' 9)a" "$(repeated '\<x?' 9)" '((\b|\B){0,3})*' \
		'^(((a|)*){0,3}){0,9}'; do
		refuses 2 'in a row than the limit of 8' uprobe -lE ./lib "$regexp"
	done
}

@test "a repeated back-reference that may be empty" {
	library lib a baaa
	same "$(uprobe -l ./lib '\(.\)\1\{2,\}' | cut -f 4)" baaa
	same "$(uprobe -lx ./lib '\(b*\)\(\1\)\?a' | cut -f 4)" a
	refuses 2 'repeats a back-reference' uprobe -l ./lib '\(\)\(\1\1\)*'
	for regexp in '\(a\|\)\(\1\1\)*' '\(\<\)\(\1\{2\}\1\)\{2,\}' '\(\([ab]\?\)\{2,\}\2\)\{2\}'; do
		refuses 2 'repeats a back-reference' uprobe -l ./lib "$regexp"
	done
}

@test "with -E a back-reference works or is refused, and is never a digit" {
	library lib aa a1
	if readelf -d "$UPROBE" | grep -q 'libc\.so\.6' || grep -q GLIBC_TUNABLES "$UPROBE"; then
		same "$(uprobe -lE ./lib '(a)\1' | cut -f 4)" aa
	else
		refuses 2 'only without -E' uprobe -lE ./lib '(a)\1'
	fi
}

@test "name length" {
	repeated x $((1 << 20)) | library lib
	same "$(probed_offsets -s ./lib 'x$')" 0x1000
	repeated x $(((1 << 20) + 1)) | library lib
	refuses 2 'limit of 1 MiB' uprobe -n ./lib x
}

@test "one long name shared by very many symbols" {
	yes "$(repeated x 100000)" | head -300 | library lib
	refuses 2 'many times its size' uprobe -l ./lib
}

@test "names that all expand enormously" {
	# Each level names the one before twice.
	python3 -c 'print("_Z1f1AI1B1BE" + "".join(f"S_IS{n:X}_S{n:X}_E" for n in range(2, 14)))' >name
	library lib <name
	(($(uprobe -lD ./lib | wc -c) > 50000))
	{ yes "$(<name)" | head -5000 && echo _ZN4shop4Till3addEi; } | library lib
	uprobe -lD ./lib 2>warning | tail -2 | cut -f 4 >last
	same "$(<last)" "$(<name)"$'\nshop::Till::add(int)'
	has "$(<warning)" 'larger ones stay mangled'
}

@test "argument count, body and name" {
	exits 0 uprobe -n ./lib a "$(repeated '%di ' 128)"
	refuses 2 'limit of 128' uprobe -n ./lib a "$(repeated '%di ' 129)"
	exits 0 uprobe -n ./lib a arg128
	refuses 2 'limit of 128' uprobe -n ./lib a arg129
	exits 0 uprobe -n ./lib a "@$(repeated 0 62)"
	refuses 2 'limit of 63' uprobe -n ./lib a "@$(repeated 0 63)"
	exits 0 uprobe -n ./lib a "$(repeated n 32)=%di"
	refuses 2 'limit of 32' uprobe -n ./lib a "$(repeated n 33)=%di"
}

@test "line length" {
	exits 0 uprobe -n ./lib a "$(repeated "@$(repeated 0 58) " 65)"
	refuses 2 'limit of 4094' uprobe -n ./lib a "$(repeated "@$(repeated 0 58) " 66)"
	refuses 2 'limit of 4094' uprobe -n ./lib a "$(repeated "@$(repeated 0 58) " 100)"
}

@test "events" {
	scratch_tracefs
	seq 10001 | sed 's/^/f/' | library lib
	refuses 2 'limit of 10000' uprobe ./lib f
	[[ ! -s $UPROBE_TRACEFS/uprobe_events ]]
	same "$(uprobe -qn ./lib f | wc -l)" 10001
	same "$(uprobe -f ./lib f | wc -l)" 10001
	same "$(uprobe -g other ./lib 'f[0-9]\{1,4\}$\|f10000' | wc -l)" 10000
}

@test "UPROBE_MAX_EVENTS moves the limit on events, and leaves the safety checks on" {
	scratch_tracefs
	{ seq 10001 | sed 's/^/f/' && echo f.cold; } | library lib
	refuses 2 'set UPROBE_MAX_EVENTS=10001' uprobe ./lib f
	UPROBE_MAX_EVENTS=10001 refuses 2 'limit of 10001' uprobe -b ./lib f
	UPROBE_MAX_EVENTS=0 refuses 2 'limit of 0' uprobe -x ./lib f1
	UPROBE_MAX_EVENTS='' refuses 2 'limit of 10000' uprobe ./lib f
	for value in many -1 '5 ' 0x10; do
		UPROBE_MAX_EVENTS=$value refuses 2 'is not a number' uprobe -x ./lib f1
	done
	[[ ! -s $UPROBE_TRACEFS/uprobe_events ]]
	UPROBE_MAX_EVENTS=10001 uprobe ./lib f >lines 2>notes
	same "$(wc -l <lines)" 10001
	has "$(<notes)" 'f.cold: skipped'
	has "$(uprobe -f -g other ./lib f 2>&1 >/dev/null)" 'UPROBE_MAX_EVENTS=10002 in place of -f'
}

@test "-n says when a real run would pass the limit on events, which counts new ones only" {
	scratch_tracefs
	library lib f1 f2 f3
	export UPROBE_MAX_EVENTS=2
	exits 0 uprobe -n ./lib f
	same "${#lines[@]}" 3
	has "$stderr" 'a real run would be refused: ./lib: 3 events are more than the limit of 2'
	exits 0 uprobe -nf ./lib f
	lacks "$stderr" refused
	uprobe -s ./lib f1
	exits 0 uprobe -ns ./lib f
	lacks "$stderr" refused
	exits 0 uprobe -s ./lib f
}

@test "symbol versions" {
	echo 'void f(void) {}' >f.c
	# The file's own name is version 1.
	versions() {
		seq -f 'V%g { };' 2 "$1" >map && clang -shared -fuse-ld=lld -Wl,--version-script=map -o lib f.c
	}
	versions 4095
	exits 0 uprobe -l ./lib
	versions 4096
	refuses 2 'limit of 4095' uprobe -l ./lib
}

@test "program headers" {
	truncate -s +8192 lib
	poke lib 56 8000
	exits 0 uprobe -l ./lib
	poke lib 56 8100
	refuses 2 'limit of 128' uprobe -l ./lib
}

@test "a file that shrinks while it is read is an error" {
	seq 100000 | sed 's/^/function/' | library lib
	# The pipe holds far less than the listing, so most names are read after the cut.
	cut_midway() {
		uprobe -l ./lib | { read -r _ && truncate -s 4096 lib && cat >/dev/null; }
		return "${PIPESTATUS[0]}"
	}
	refuses 2 shrank cut_midway
}

@test "a failed allocation is an error" {
	# ASan cannot start under a memory limit, and has a cap of its own instead.
	with_little_memory() {
		if grep -q __asan_init "$UPROBE"; then
			ASAN_OPTIONS=allocator_may_return_null=1:max_allocation_size_mb=3:detect_leaks=0 uprobe "$@"
		else
			(ulimit -d 12000 && uprobe "$@")
		fi
	}
	seq 500000 | library lib
	exits 0 with_little_memory -l ./lib '^500000$'
	refuses 2 'out of memory' with_little_memory -l ./lib
}

# bats test_tags=one_build
@test "whichever allocation fails, the result is whole or an error" {
	if ! readelf -d "$UPROBE" | grep -q 'libc\.so\.6' || grep -q __asan_init "$UPROBE"; then
		skip "only glibc's shared allocator can be replaced"
	fi
	readelf -h "$UPROBE" | grep -q ELF64 && bits=-m64 || bits=-m32
	gcc "$bits" -shared -fPIC -o scarce.so "$SOURCES/scarce.c"
	fail_each_allocation() {
		uprobe "$@" >whole
		touch failed
		for ((number = 1; ; number++)); do
			rm failed 2>/dev/null || break
			FAILING_ALLOCATION=$number LD_PRELOAD=./scarce.so "$UPROBE" "$@" >out 2>err &&
				status=0 || status=$?
			if ((status == 0)); then cmp out whole; else same "$number: $status" "$number: 2"; fi
		done
		((number > 50))
	}
	library lib execute_a execute_command other
	fail_each_allocation -qlD ./lib '^execute_'
	fail_each_allocation -qnbs libc '^\(strlen\|mallo*c\)$' %di
	# Each run would unpack all of libc's DWARF again.
	gcc -g -gz -O2 -o program "$SOURCES/basic.c"
	fail_each_allocation -qncbx -k n -w 'n > 1' ./program target n=arg1:s32
}

# bats test_tags=one_build
@test "a list that comes in parts equals one that is made at once" {
	# One IFUNC leads from the first part to the last, and one back.
	awk 'function define(name, type) { printf ".type %s, @%s\n.size %s, 1\n%s:\n", name, type, name, name }
	BEGIN {
		define("first", "function"); print "ret"
		define("chosen", "gnu_indirect_function"); print "lea last(%rip), %rax; ret"
		for (i = 0; i < 150000; i++) {
			name = i % 50000 ? "_Z" length("f" i) "f" i "v" : "_Z99broken" i
			print ".globl " name; define(name, "function")
			if (i % 7 == 0) define("alias" i, "function")
			print "ret"
		}
		define("back", "gnu_indirect_function"); print "lea first(%rip), %rax; ret"
		define("last", "function"); print "ret; .data; .quad chosen, back"
	}' >many.s
	cc -shared -nostdlib -Wl,-z,noexecstack -o many many.s
	for options in -l -lD -lj; do
		LD_PRELOAD=$PWD/many "$UPROBE" -v $options ./many >parts 2>"notes$options"
		LD_PRELOAD=$PWD/many "$UPROBE" $options ./many . | cmp - parts
	done
	has "$(tail -2 parts | head -1)" '"size":1,"state":"ok","name":"chosen"'
	same "$(grep mangled notes-lD | cut -d ' ' -f 2-5)" '3 names stay mangled:'
}

# bats test_tags=one_build
@test "listing a million functions takes less than 150 MB" {
	seq -f '_ZN2ns5Klass8m%07gERKSt6vectorIiSaIiEE' 0 999999 | library lib
	same "$(command time -f %M -o peak "$UPROBE" -lD ./lib | wc -l)" 1000000
	(($(<peak) * 1024 < 150000000))
}

@test "holes" {
	headers=$(readelf -h lib | awk '/Start of section headers/ { print $5 }')
	truncate -s 1G lib
	same "$(listed ./lib)" a
	# The size of .strtab, which is the last section: 60 MiB, and then 68.
	poke lib $((headers + 3 * 64 + 32)) 0000c003
	same "$(listed ./lib)" a
	poke lib $((headers + 3 * 64 + 32)) 00004004
	refuses 2 'it is sparse' uprobe -l ./lib
}

@test "a sparse copy of a program with a large array of zeros is ordinary" {
	gcc -o full -x c - <<<'char table[80 << 20] = { 1 }; int main(void) { return *table; }'
	cp --sparse=always full sparse
	(($(stat -c %b sparse) < 2048))
	same "$(uprobe -lx ./sparse main)" "$(uprobe -lx ./full main)"
}
