# argN, as DWARF places it. tests/tools/dwarf/check-words holds the lines to real calls.
# shellcheck disable=SC2154 # bats' run sets stderr
load helpers

setup() { cd "$BATS_TEST_TMPDIR" || return; }

fetches() { uprobe -qnx "$@" | cut -s -d ' ' -f 3-; }

# lacks_only WORDS SOURCE COMPILER...: every word is right, but for those that cannot be had.
lacks_only() {
	"${@:3}" -o program "$SOURCES/signatures/$2"
	exits 0 "$ROOT/tests/tools/dwarf/check-words" ./program
	same "$(sed 's/lacks: //; s/_takes_. /./' <<<"$output" | xargs)" "$1"
}

build_go() { HOME=$PWD GOCACHE=$ROOT/build/go/cache GOENV=off GOFLAGS='' CGO_ENABLED=0 "$1" build "${@:2}"; }

@test "hidden pointers, floats, structs, clones and inlined copies shift no word" {
	lacks_only dropped.arg1 words.c gcc -g -O2
	lacks_only 'dropped.arg1 unused.arg1' words.c clang -g -O2
}

# bats test_tags=one_build
@test "the convention serves where DWARF has no place at the entry" {
	lacks_only '' words.c clang -g -O0
	lacks_only 'windows.arg1 windows.arg2' words.c gcc -g -O0 -pg
}

# bats test_tags=one_build
@test "i386 with its private conventions, and arm64" {
	lacks_only dropped.arg1 words.c gcc -m32 -g -O2
	lacks_only 'dropped.arg1 unused.arg1' words.c clang -m32 -g -O2
	lacks_only '' words.c clang --target=aarch64-linux-gnu -static -fuse-ld=lld -g -O0
}

# bats test_tags=one_build
@test "C++ and Rust" {
	lacks_only '' words.cc g++ -std=c++17 -g -O2
	lacks_only '' words.cc clang++ -std=c++17 -g -O0
	lacks_only item.arg2 words.rs rustc -g
	lacks_only 'dropped.arg1 item.arg2' words.rs rustc -g -O
}

# bats test_tags=one_build
@test "Go, on the stack and in registers, with unnamed parameters and generics" {
	for go in ${MORE_GO-} go; do
		build_go "$go" -o program "$SOURCES/signatures/words.go"
		exits 0 "$ROOT/tests/tools/dwarf/check-words" ./program
		# A copy may start after an instruction of its own has used up a parameter.
		same "$(grep -v both_takes <<<"$output")" ''
		[[ $("$go" version) == *go1.1[0-7]* ]] || lacks_only '' generic.go build_go "$go"
	done
}

@test "a word that a clone lacks is an error, or a warning if another function has it" {
	gcc -g -O2 -o program "$SOURCES/signatures/words.c"
	refuses 2 'arg1: the compiler has not kept it' uprobe -n ./program dropped_takes arg1
	exits 0 uprobe -n ./program 'dropped_takes\|local_takes' arg1
	has "$stderr" 'it is left out there'
	exits 0 uprobe -n ./program dropped_takes arg2
	lacks "$stderr" 'may not be'
}

@test "an unused parameter is had if the function's own source does not call it" {
	echo 'long second(long unused, long b) { return b; }' >alone.c
	clang -g -O2 -shared -o library alone.c
	exits 0 uprobe -nx ./library second arg1
	has "$output" arg1=%di
	lacks "$stderr" 'may not be'
}

@test "without DWARF, a function whose convention the compiler chose gets a warning" {
	for compiler in clang 'gcc -m32' 'clang -gline-tables-only'; do
		$compiler -O2 -o program "$SOURCES/signatures/words.c"
		exits 0 uprobe -nx ./program local_takes_3 arg1
		has "$stderr" 'no DWARF describes it'
		exits 0 uprobe -nx ./program spilled_takes_9 arg1
		lacks "$stderr" 'may not be'
	done
	gcc -O2 -o program "$SOURCES/signatures/words.c"
	exits 0 uprobe -nx ./program local_takes_3 arg1
	lacks "$stderr" 'may not be'
}

@test "a named parameter is where the convention has it, if DWARF has no place for it at the entry" {
	cat >late.c <<-'END'
		long use(long);
		void late(long a, long b, long c, long d, long e, long f, long g) { use(a); use(b); g = use(g); use(g); }
	END
	clang -g -O2 -shared -fPIC -o late late.c
	has "$("${DESCRIBE:-$ROOT/build/describe}" late <<<"at $(nm late | awk '$3 == "late" { print $1 }') g")" 'optimised out'
	same "$(fetches ./late late g)" 'g=+8(%sp):s64'
}

@test "split DWARF that is missing leaves argN to the ABI, with a warning" {
	gcc -g -gsplit-dwarf -O2 -o program "$SOURCES/signatures/words.c"
	rm ./*.dwo
	exits 0 uprobe -nx ./program local_takes_3 arg2
	has "$output" arg2=%si
	has "$stderr" .dwo
}

@test "inside a function, argN is where the parameter is by then" {
	gcc -g -O0 -o program "$SOURCES/signatures/words.c"
	line=words.c:$(grep -n 'sink = a + b + c + d + e + f + g' "$SOURCES/signatures/words.c" | cut -d : -f 1)
	same "$(fetches ./program "$line" n=arg4:s64)" "$(fetches ./program "$line" n=d)"
}
