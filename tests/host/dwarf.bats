#!/usr/bin/env bats
# The DWARF reader, through tests/tools/dwarf/describe.c.

load helpers

FIXTURES=$SOURCES/dwarf
NEVER_READ=$'weight: lost: in a float register here\nown: lost: thread-local'

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	build_c plain gcc -g -O2
}

setup() {
	export DESCRIBE=${DESCRIBE:-$ROOT/build/describe}
	PLAIN=$BATS_FILE_TMPDIR/plain
	cd "$BATS_TEST_TMPDIR" || return
}

# build_c PROGRAM COMPILER...
build_c() { "${@:2}" -o "$1" "$FIXTURES/values.c" "$FIXTURES/other.c"; }

# holds SOURCE COMPILER...: the values at its sites are the known ones. Leaves the refusals in $output.
holds() {
	if [[ $1 == values.c ]]; then build_c program "${@:2}"; else "${@:2}" -o program "$FIXTURES/$1"; fi
	exits 0 "$ROOT/tests/tools/dwarf/check-values" "$FIXTURES/$1" ./program
}

# ask QUESTION FILE...
ask() { "$DESCRIBE" "${@:2}" <<<"$1"; }

address_of() { nm "$1" | awk -v name="$2" '$3 == name { print $1 }'; }

# marked FILE TEXT: the place of the line that has the text.
marked() { echo "$1:$(grep -nF "$2" "$FIXTURES/$1" | cut -d : -f 1)"; }

# everything PROGRAM [DEBUG [COMMON]]: answers that touch every section, without addresses.
everything() {
	ask "inlined *
at $(address_of "$1" members) order.buyer.name order.level hidden.secret
line $(marked values.c 'i=1,3')" "$@" | sed 's/0x[0-9a-f]*//g'
}

@test "a parameter is right at the first instruction of unoptimised code" {
	for compiler in 'gcc -gdwarf-5' 'clang -gdwarf-4'; do
		# shellcheck disable=SC2086 # a list of words
		holds values.c $compiler -O0
		same "$output" "$NEVER_READ"
	done
}

# bats test_tags=one_build
@test "so it is after a profiler's hook, or probes of the stack" {
	for compiler in 'gcc -pg -fstack-clash-protection' 'gcc -pg -mfentry -fno-asynchronous-unwind-tables' \
		'clang -finstrument-functions -fstack-clash-protection -fomit-frame-pointer'; do
		# shellcheck disable=SC2086 # a list of words
		holds values.c $compiler -g -O0
		same "$(grep -v ^amount <<<"$output")" "$NEVER_READ"
	done
	has "$output" 'amount: lost: not seen' # the copy's hook comes before its parameter is stored
}

# gcc for arm64 and Rust before 1.67 are not at hand, so clang's code is rewritten into theirs.
# bats test_tags=one_build
@test "a large frame may be built by a loop, from a register, or by a call" {
	clang --target=aarch64-linux-gnu -g -S -o - "$FIXTURES/roomy.c" | sed -E '
		s/sub\tsp, sp, (#48, lsl #12)/sub x12, sp, \1; 1: sub sp, sp, #4096; str xzr, [sp]; cmp sp, x12; b.ne 1b/
		s/sub\tsp, sp, (#3[0-9]{3})/mov x12, \1; sub sp, sp, x12/' >arm64.s
	same "$(grep -c 'sp, x12' arm64.s)" 2
	clang --target=aarch64-linux-gnu -static -fuse-ld=lld -o arm64 arm64.s
	clang -g -S -o - "$FIXTURES/roomy.c" |
		sed -E 's/subq\t(\$[0-9]{6}), %rsp/movl \1, %eax; call probe; subq %rax, %rsp/; s/^roomy:/probe: ret; &/' >x86.s
	grep -q 'call probe' x86.s
	clang -o x86 x86.s
	for program in ./arm64 ./x86; do
		exits 0 "$ROOT/tests/tools/dwarf/check-values" "$FIXTURES/roomy.c" $program
		same "$output" ''
	done
}

@test "random expressions have gdb's values" {
	"$ROOT/tests/tools/dwarf/make-expressions" 1 100 | gcc -x assembler -o program -
	exits 0 "$ROOT/tests/tools/dwarf/entry-values" ./program ./program
	same "$output" '800 of 800 parameters, 100.00%'
}

@test "a frame base may be the CFA plus a constant" {
	bare x86_64-linux-gnu -DSHIFTED_FRAME -o shifted "$FIXTURES/damaged.S"
	has "$(ask "at $(address_of shifted _start) p.m" shifted)" $'p.m\t+16(r7) unsigned 4'
}

@test "optimised code, with clones and values in pieces" {
	holds values.c gcc -gdwarf-5 -O2
	has "$output" 'unused: lost: optimised out'
	lacks "$output" 'pair.'
	lacks "$output" 'constant'
	lacks "$(cut -d : -f 1 <<<"$output" | xargs)" 'next'
	lacks "$output" 'sum:'
}

# bats test_tags=one_build
@test "the other versions, formats and levels of gcc and clang" {
	holds values.c gcc -gdwarf-4 -O0 -fstack-protector-all -fcf-protection
	holds values.c gcc -gdwarf-4 -O2
	holds values.c gcc -gdwarf-5 -gdwarf64 -O3 -flto -fno-ipa-cp -fno-ipa-sra
	holds values.c clang -gdwarf-5 -O0
	holds values.c clang -gdwarf-5 -O2
	holds values.c clang -gdwarf-4 -O2
	lacks "$output" truth
}

# bats test_tags=one_build
@test "views, unrolled statements, cold parts and split functions" {
	holds optimised.c gcc -g -O2
	has "$(nm program)" split.cold
	has "$(nm program)" halved.part
	(($(llvm-dwarfdump program | grep -A 1 inlined_subroutine | grep -c '"rejoined"') > 1))
	same "$(ask 'inlined rejoined -' program | wc -l)" 1
}

# bats test_tags=one_build
@test "i386 and arm64" {
	holds values.c gcc -m32 -g -O0
	holds values.c gcc -m32 -g -O2
	holds values.c clang -m32 -g -O0
	for level in 0 2; do
		holds values.c clang --target=aarch64-linux-gnu -static -fuse-ld=lld -g -O$level
	done
}

# bats test_tags=one_build
@test "C++, also with type units" {
	holds values.cc g++ -gdwarf-4 -O0 -fdebug-types-section
	holds values.cc clang++ -gdwarf-5 -O2 -fdebug-types-section
}

# bats test_tags=one_build
@test "Rust" {
	holds values.rs rustc -g
	holds values.rs rustc -g -O
}

# bats test_tags=one_build
@test "Go" {
	for go in ${MORE_GO-} go; do
		holds values.go env HOME="$PWD" GOCACHE="$ROOT/build/go/cache" GOENV=off GOFLAGS= CGO_ENABLED=0 "$go" build
	done
	lacks "$output" 'p.'
	lacks "$output" 'g.first'
	lacks "$output" 'f.text'
	holds values.go env HOME="$PWD" GOCACHE="$ROOT/build/go/cache" GOENV=off GOFLAGS= CGO_ENABLED=0 go build -gcflags='-N -l'
	same "$output" ''
}

@test "bit fields of a big-endian file, in both encodings" {
	for version in 2 5; do
		build_c big bare powerpc-linux-gnu -gdwarf-$version -e main -Wl,--unresolved-symbols=ignore-all
		exits 0 ask "at $(address_of big members) order.rush order.level order.debt" big
		has "$output" $'rush\t+16(r3) unsigned 1 1@7'
		has "$output" $'level\t+16(r3) unsigned 2 11@4'
		has "$output" $'debt\t+16(r3) signed 4 5@15'
	done
}

@test "where prologues are not followed, a register is trusted at the entry but no slot" {
	for level in 0 2; do
		build_c arm$level bare armv7a-linux-gnueabi -g -O$level -e main -Wl,--unresolved-symbols=ignore-all
	done
	has "$(ask "at $(address_of arm0 many) a" arm0)" 'lost: not seen'
	has "$(ask "at $(address_of arm2 many) a" arm2)" $'a\tr0 signed 4'
}

@test "compressed sections, a separate file and dwz give the same answers" {
	expected=$(everything "$PLAIN")
	has "$expected" $'hidden.secret\t+8(r1) signed 4'
	for format in zlib zlib-gnu zstd; do
		objcopy --only-keep-debug --compress-debug-sections=$format "$PLAIN" debug
		same "$(everything "$PLAIN" debug)" "$expected"
	done
	for style in --no-import-optimize --dwarf-5; do
		cp "$PLAIN" one && cp "$PLAIN" two
		dwz $style -m common one two
		same "$(everything one one common)" "$expected"
		has "$(everything one)" 'its dwz file is missing'
	done
}

@test "units that .debug_aranges leaves out are found" {
	clang -g -O2 -c "$FIXTURES/other.c"
	gcc -g -O2 -o mixed "$FIXTURES/values.c" other.o
	has "$(ask "at $(address_of mixed escape)" mixed)" $'address\tr5 pointer 8'
}

@test "a type that a unit only declares is found in a type unit, also in a namespace" {
	echo 'namespace a { struct Outer { struct Inner; }; } extern "C" int f(a::Outer::Inner *p) { return !p; }' >user.cc
	echo 'struct Inner { int wrong; } other;
		namespace a { struct Outer { struct Inner; }; struct Outer::Inner { long pad; int secret; } own; }' >owner.cc
	for compiler in {g++,clang++}\ -gdwarf-{4,5} 'g++ -gdwarf-4 -gsplit-dwarf'; do
		$compiler -O2 -fdebug-types-section -shared -fPIC -o library user.cc owner.cc
		has "$(ask "at $(address_of library f) p.secret" library)" $'p.secret\t+8(r5) signed 4'
	done
}

# split_off FLAG...: builds ./split, with values.dwo and other.dwo.
split_off() {
	"$@" -gsplit-dwarf -O2 -c "$FIXTURES/values.c" "$FIXTURES/other.c"
	"$1" -o split values.o other.o
}

@test "split DWARF gives the same answers, from .dwo files and from a package" {
	for compiler in {gcc,clang}\ -gdwarf-{4,5}; do
		# shellcheck disable=SC2086 # a list of words
		build_c whole $compiler -O2 && split_off $compiler
		expected=$(everything whole)
		same "$(everything split)" "$expected"
		case $compiler in
		'gcc -gdwarf-4') dwp -e split ;;
		'gcc -gdwarf-5') continue ;; # neither packager of Debian 12 can read those
		*) llvm-dwp -o split.dwp values.dwo other.dwo ;;
		esac
		rm ./*.dwo
		same "$(everything split)" "$expected"
		rm split.dwp
	done
}

@test "split DWARF may be compressed, have type units, and move with its program" {
	mkdir built && cd built
	split_off gcc -gdwarf-5 -fdebug-types-section
	objcopy --compress-debug-sections=zlib other.dwo
	cd .. && mv built moved
	same "$(everything moved/split)" "$(everything "$PLAIN")"
	split_off clang -gdwarf-4 -fdebug-types-section -x c++ -w -D_Alignas=alignas
	llvm-dwp -o split.dwp values.dwo other.dwo && rm ./*.dwo
	has "$(ask "at $(nm split | awk '/members/ { print $1 }') order.buyer.age hidden.secret" split)" $'secret\t+8(r1) signed 4'
}

@test "split DWARF of another build is refused with the name of its file" {
	for version in 4 5; do
		split_off gcc -gdwarf-$version
		gcc -gdwarf-$version -gsplit-dwarf -O1 -Dmembers=renamed -c "$FIXTURES/values.c"
		for question in "at $(address_of split members)" 'inlined tax' "line $(marked values.c 'i=1,3')"; do
			exits 1 ask "$question" split
			same "$output" 'error: its DWARF is split off into values.dwo, which is missing or stale'
		done
	done
}

@test "discarded code has no sites, and folded code no values" {
	for linker in bfd gold lld; do
		gcc -g -O1 -ffunction-sections -fuse-ld=$linker -Wl,--gc-sections -o linked "$FIXTURES/linked.c"
		same "$(ask 'inlined note -' linked | wc -l)" 1
		same "$(ask "line $(marked linked.c noted) -" linked | wc -l)" 1
	done
	gcc -g -O1 -ffunction-sections -fuse-ld=gold -Wl,--icf=all -o folded "$FIXTURES/linked.c"
	has "$(ask "at $(address_of folded backward) a" folded)" 'lost: several functions share this code'
	gcc -g -O1 -ffunction-sections -fuse-ld=lld -Wl,--icf=all -o folded "$FIXTURES/linked.c"
	has "$(ask "line $(marked linked.c 'b - a') a" folded)" 'lost: several functions share this code'
}

@test "a slot is refused inside the prologue and after the epilogue" {
	build_c slow clang -g -O0
	read -r start size < <(nm -S slow | awk '$4 == "taken" { print "0x" $1, "0x" $2 }')
	for offset in 1 4 8 $((size - 1)); do
		has "$(ask "$(printf 'at %x first' $((start + offset)))" slow)" 'lost: not seen'
	done
	has "$(ask "$(printf 'at %x first' $((start + 11)))" slow)" $'first\t-4(r6) signed 4'
}

@test "a slot that first gets another parameter is not taken for its own" {
	clang -g -O2 -shared -fPIC -o library -x c - <<<'struct two { long a, b; }; void escape(void *);
		void f(struct two first, long second) { first.a = second; escape(&first); }'
	exits 0 ask "at $(address_of library f) first.a first.b" library
	has "$output" $'first.a\tlost: not seen'
	has "$output" $'first.b\tr4 signed 8'
}

@test "a base class that is only declared hides no other member" {
	g++ -g -O2 -shared -fPIC -o library -x c++ - <<<'struct Base { virtual void key(); int far; };
		struct Own : Base { int near; }; extern "C" int f(Own *own) { return own->near; }
		void Base_user() { new Own; }'
	exits 0 ask "at $(address_of library f) own.near own.far" library
	has "$output" $'own.near\t+12(r5) signed 4'
	has "$output" 'only declared in this file'
}

# bats test_tags=one_build
@test "a line with thousands of copies in one function stays within the limit of work" {
	{
		echo 'volatile int sink; static inline void add(int value) {'
		echo 'sink += value; }'
		echo 'void f(int a) {'
		printf '{ int b = a + %d; add(b); }\n' {1..3000}
		echo '}'
	} >giant.c
	gcc -g -gz -O1 -shared -fPIC -o giant giant.c
	same "$(ask 'line giant.c:2 -' giant | grep -c inline)" 3000
}

@test "an unknown name lists the known ones" {
	exits 0 ask "at $(address_of "$PLAIN" members) nothing order.buyer.nothing order.id.more" "$PLAIN"
	has "$output" "unknown: no parameter 'nothing'; known: order, tight, hidden"
	has "$output" "invalid: no member 'nothing'; known: age, name"
	has "$output" "invalid: no member 'more'; known: none"
}

@test "a file matches by whole components, and a line without code names its neighbours" {
	place=$(marked values.c 'i=1,3')
	for path in "$FIXTURES/$place" "dwarf/$place" "./other/../$place"; do
		has "$(ask "line $path i" "$PLAIN")" $'\tlines\t'
	done
	has "$(ask "line arf/$place" "$PLAIN")" 'no code comes from a source file of that name'
	line=$(marked values.c 'int main')
	line=${line#*:}
	has "$(ask "line values.c:$((line - 1))" "$PLAIN")" " or $((line + 1))"
}

@test "a size that lies, or a cycle, gets a quick refusal" {
	for fault in NONE LONG_UNIT ORIGIN_CYCLE TYPE_CYCLE MEMBER_CYCLE MEMBER_EXPLOSION DEEP_TREE FRAME_CYCLE; do
		bare x86_64-linux-gnu -D$fault -o damaged "$FIXTURES/damaged.S"
		run timeout 10 "$DESCRIBE" damaged <<<"at $(address_of damaged _start) p.m"
		((status < 2))
		case $fault in
		NONE) has "$output" $'p.m\tr5 unsigned 4' ;;
		FRAME_CYCLE) has "$output" 'lost: computed' ;;
		*) has "$output" 'its DWARF is damaged' ;;
		esac
	done
	objcopy --compress-debug-sections=zlib "$PLAIN" huge
	poke huge "0x$(readelf -SW huge | sed -n 's/.*\.debug_info *[A-Z]* *[0-9a-f]* \([0-9a-f]*\).*/\1/p') + 8" 000000f0
	has "$(ask 'inlined tax' huge)" 'its DWARF is damaged'
}

# bats test_tags=one_build
@test "all of libc's functions agree with gdb" {
	libc=$(realpath /lib/x86_64-linux-gnu/libc.so.6)
	id=$(readelf -n "$libc" | awk '/Build ID/ { print $3 }')
	"$ROOT/tests/tools/dwarf/agreement" gdb "$libc" "/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug"
}
