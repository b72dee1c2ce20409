#!/usr/bin/env bats
# Which probes -C selects. tests/live/clear.bats has their removal.
# shellcheck disable=SC2154 # bats' run sets stderr
load helpers

setup() {
	cd -P "$BATS_TEST_TMPDIR" || return
	scratch_tracefs
}

# install GROUP/EVENT FILE OFFSET [SUFFIX]
install() {
	printf 'p:%s %s:0x%016x%s\n' "$1" "$(realpath "$2")" $(($3)) "${4:-}" >>"$UPROBE_TRACEFS/uprobe_events"
}

# install_around FILE NAME...: probes on each one's first and last byte, by binutils.
install_around() {
	local name start size

	scratch_tracefs
	"$ROOT/tests/tools/readelf-functions" "$1" >functions
	for name in "${@:2}"; do
		read -r start size < <(awk -F '\t' -v name="$name" '$2 == name { print $1, $3; exit }' functions)
		install "g/$name" "$1" "$start"
		install "g/${name}_end" "$1" $((start + size - 1))
	done
}

cleared() { uprobe -nC "$@" | sed 's|^-:g/||' | xargs; }

@test "-g keeps -C to one group, with or without FILE and REGEXP" {
	library lib first second
	install mine/a lib 0x1000
	install theirs/a lib 0x1000
	install mine/b lib "$(readelf_offsets lib second)"
	same "$(cleared -g mine)" '-:mine/a -:mine/b'
	same "$(cleared -g theirs ./lib)" -:theirs/a
	same "$(cleared -g mine ./lib first)" -:mine/a
	same "$(cleared ./lib first)" '-:mine/a -:theirs/a'
	same "$(cleared -g min)" ''
}

@test "one location of an event is removed by its offset and its semaphore" {
	library lib first second
	install g/both lib 0x1000 '(0x20)'
	install g/both lib "$(readelf_offsets lib second)"
	same "$(uprobe -nC ./lib first)" "-:g/both $PWD/lib:0x0000000000001000(0x20)"
	same "$(uprobe -nC ./lib .)" -:g/both
}

@test "a function's probes go wherever in it they lie, and its neighbours' stay" {
	gcc -Os -DLINKAGE= -shared -fPIC -o lib "$SOURCES/choices.c"
	install_around lib plain better best
	same "$(cleared -x ./lib better)" 'better better_end'
	same "$(cleared ./lib "0x$(nm lib | awk '$3 == "better" { print $1 }')")" 'better better_end'
	same "$(cleared ./lib '^be')" 'better better_end best best_end'
	same "$(cleared ./lib "$(printf %#x $(($(readelf_offsets lib best) - 1)))")" better_end
}

@test "a function inside another keeps its own probes, and an unwind entry serves for a size" {
	gcc -shared -nostdlib -x assembler -o lib - <<-'END'
		.globl outer, inner, sizeless, last
		.type outer, @function; .type inner, @function; .type sizeless, @function; .type last, @function
		outer: nop; nop
		inner: nop; nop
		.size inner, 2
		ret
		.size outer, 5
		sizeless: .cfi_startproc; nop; ret; .cfi_endproc
		last: nop; ret
	END
	for byte in {0..8}; do
		install "g/at$byte" lib "$(readelf_offsets lib outer) + byte"
	done
	same "$(cleared -x ./lib outer)" 'at0 at1 at4'
	same "$(cleared -x ./lib inner)" 'at2 at3'
	same "$(cleared ./lib er)" 'at0 at1 at2 at3 at4'
	same "$(cleared -x ./lib sizeless)" 'at5 at6'
	same "$(cleared -x ./lib last)" at7
}

# bats test_tags=one_build
@test "an IFUNC's probes go from its resolver and from all that it may choose" {
	local compiler linking level

	for compiler in gcc 'gcc -m32' 'clang -fuse-ld=lld' 'clang -fuse-ld=lld --target=aarch64-linux-gnu'; do
		for linking in '-DLINKAGE=static -shared -fPIC' '-DLINKAGE= -shared -fPIC' \
			'-DLINKAGE= -static -fno-pie' '-DLINKAGE= -pie -fPIE'; do
			for level in -O0 -O2; do
				# In a program for arm64, lld puts a stub in the place of the IFUNC.
				[[ $compiler != *aarch64* || $linking == *shared* ]] || continue
				echo "$compiler $linking $level"
				# shellcheck disable=SC2086 # several words
				$compiler $linking $level -nostdlib -o file "$SOURCES/choices.c"
				install_around file choose plain better best unrelated _start
				if [[ $compiler != *aarch64* && $linking == *shared* ]]; then
					strip file
				fi
				same "$(cleared -x ./file chosen)" "$(echo {choose,plain,better,best}{,_end})"
			done
		done
	done
}

@test "libc's IFUNCs lose the probes of another processor's choice, and no other function's" {
	local name

	cp "$(gcc -print-file-name=libc.so.6)" libc
	python3 - >implementations <<-'END'
		import ctypes
		class Choice(ctypes.Structure):
		    _fields_ = [("name", ctypes.c_char_p), ("code", ctypes.c_void_p), ("usable", ctypes.c_bool)]
		libc, choices = ctypes.CDLL("libc.so.6"), (Choice * 32)()
		base = next(int(line.split("-")[0], 16) for line in open("/proc/self/maps") if "/libc.so" in line)
		for name in "strlen", "strrchr", "wcslen", "memchr":
		    for choice in choices[:getattr(libc, "__libc_ifunc_impl_list")(name.encode(), choices, 32)]:
		        if choice.name.endswith((b"sse2", b"avx2", b"evex")):
		            print(name, choice.name.decode(), choice.code - base)
	END
	while read -r _ name offset; do
		install "g/$name" libc "$offset"
	done <implementations
	for name in strlen strrchr wcslen memchr; do
		has "$(cleared -x ./libc $name)" "__${name}_sse2"
		same "$(cleared -x ./libc $name)" "$(awk -v name=$name '$1 == name { print $2 }' implementations | xargs)"
	done
}

@test "where a resolver hides its choices, -C says that probes may remain" {
	gcc -O1 -DLINKAGE=static -shared -fPIC -o lib "$SOURCES/choices.c"
	install_around lib delegate unrelated
	exits 0 uprobe -nC -x ./lib opaque
	same "$output" $'-:g/delegate\n-:g/delegate_end'
	has "$stderr" 'opaque: cannot tell which code this IFUNC chooses from, and 2 other probes stay'
	install_around lib delegate
	exits 0 uprobe -nC -x ./lib opaque
	lacks "$stderr" 'cannot tell'
}
