# Offsets answer to binutils, for every way of linking a file.
# shellcheck disable=SC2154 # bats' run sets $stderr
load helpers

setup() { cd "$BATS_TEST_TMPDIR" || return; }

# agrees FILE NAME: probing NAME gives the offsets that readelf does.
agrees() { same "$(probed_offsets -Fx "./$1" "$2")" "$(readelf_offsets "$1" "$2")"; }

# lists_all FILE: -l has each function that readelf shows, with its size, at the same offset.
lists_all() {
	"$ROOT/tests/tools/readelf-functions" "$1" |
		awk -F '\t' '$4 == "FUNC" { sub(/@.*/, "", $2); print $1, $3, $2 }' | sort -u >expected
	uprobe -l "$1" | awk -F '\t' '{ sub(/@.*/, "", $4); print $1, $2, $4 }' | sort -u >actual
	[[ -s expected ]] && same "$(comm -23 expected actual)" ''
}

without_sections() {
	cp "$1" "$2"
	poke "$2" 40 0000000000000000
	poke "$2" 58 000000000000
}

as_elfv1() { poke "$1" 48 00000001; }

@test "-l lists every function of libc, 32-bit libc, libstdc++ and bash" {
	lists_all "$(gcc -print-file-name=libc.so.6)"
	lists_all "$(gcc -m32 -print-file-name=libc.so.6)"
	lists_all "$(g++ -print-file-name=libstdc++.so.6)"
	lists_all "$(command -v bash)"
}

@test "-l shows libc's versions as readelf does" {
	libc=$(gcc -print-file-name=libc.so.6)
	"$ROOT/tests/tools/readelf-functions" "$libc" | awk -F '\t' '$4 == "FUNC" { print $1, $2 }' | sort -u >expected
	uprobe -l "$libc" | awk -F '\t' '{ print $1, $4 }' | sort -u >actual
	has "$(<expected)" 'malloc@@GLIBC'
	same "$(comm -23 expected actual)" ''
}

@test "-l has one row for each name and offset, sorted by offset and then name" {
	uprobe -l "$(gcc -print-file-name=libc.so.6)" >rows
	while IFS=$'\t' read -r offset _ _ name; do
		printf '%012x %s\n' "$offset" "$name"
	done <rows >keys
	(($(wc -l <keys) > 2000))
	sort -cu keys
}

@test "-l lists no more than readelf does" {
	gcc -O1 -rdynamic -o program "$SOURCES/basic.c"
	same "$(uprobe -l ./program | cut -f 1,4 | sort)" \
		"$("$ROOT/tests/tools/readelf-functions" program | cut -f 1,2 | sort -u)"
}

# bats test_tags=one_build
@test "PIE, non-PIE, static, prelinked, and linked by gold or lld" {
	for flags in -pie -no-pie -static -static-pie -fuse-ld=gold -fuse-ld=lld -m32 \
		'-shared -fPIC -Wl,-Ttext-segment=0x3400000000'; do
		# shellcheck disable=SC2086 # several flags
		gcc -O1 $flags -o program "$SOURCES/basic.c"
		agrees program target
		agrees program inner
		agrees program target_weak
	done
}

@test "both classes and byte orders" {
	for target in i386 armv7a aarch64 aarch64_be powerpc powerpc64le mips mips64 riscv64; do
		bare "$target-linux-gnu" -mno-relax -Qunused-arguments -o "$target" "$SOURCES/bare.c"
		lists_all "./$target"
		agrees "$target" target
	done
}

@test "symbol versions in a big-endian library" {
	clang --target=powerpc-linux-gnu -O1 -shared -fPIC -nostdlib -fuse-ld=lld -s -o library \
		-Wl,--version-script="$SOURCES/versions.map" "$SOURCES/versions.c"
	same "$(listed ./library)" 'api2@@V1 api@@V2 api@V1'
}

@test "ppc64 ELFv2 is probed at the local entry" {
	bare powerpc64le-linux-gnu -o program "$SOURCES/bare.c"
	has "$(readelf -sW program | grep ' target$')" '<localentry>: 8'
	agrees program target
}

@test "ppc64 ELFv1 is probed at the code of the descriptor, stored or relocated" {
	bare powerpc64-linux-gnu -o program "$SOURCES/descriptors.s"
	clang --target=powerpc64-linux-gnu -shared -nostdlib -fuse-ld=lld -o library "$SOURCES/descriptors.s"
	for file in program library; do
		as_elfv1 "$file"
		same "$(probed_offsets -x "./$file" target)" "$(readelf_offsets "$file" code_of_target)"
	done
}

@test "more than 65,280 sections" {
	seq 66000 | awk '{ printf ".section s%d,\"ax\"\n.type fn%d,@function\nfn%d: nop; ret\n", $1, $1, $1 }' >many.s
	clang -shared -nostdlib -fuse-ld=lld -o many many.s
	has "$(readelf -h many)" 'Number of section headers:         0'
	same "$(probed_offsets -x ./many 'fn7\|fn66000')" "$(readelf_offsets many fn7 fn66000)"
}

@test "no section headers: names and versions come through PT_DYNAMIC" {
	for style in gnu sysv; do
		gcc -O1 -shared -fPIC -s -Wl,--hash-style=$style,--version-script="$SOURCES/versions.map" \
			-o twin "$SOURCES/versions.c"
		without_sections twin library
		same "$(listed ./library)" 'api2@@V1 api@@V2 api@V1'
		same "$(uprobe -l ./library)" "$(uprobe -l ./twin)"
	done
}

@test "same-named statics stay apart, aliases give one probe, clones count" {
	library names helper helper work.part.0 work.isra.0
	same "$(probed_offsets ./names '^helper$')" '0x1000 0x1004'
	same "$(probed_offsets ./names '^work')" '0x1008 0x100c'
	gcc -O1 -o program "$SOURCES/basic.c"
	same "$(probed_offsets -x ./program 'target\|target_alias')" "$(readelf_offsets program target)"
	agrees program target_alias
}

@test "an import with an address is not a function of the file" {
	echo 'int puts(const char *); int (*volatile out)(const char *); int main(void) { out = puts; }' |
		gcc -fno-pie -no-pie -o program -x c -
	refuses 1 'imported from a library' uprobe -n ./program '^puts'
}

@test "a function symbol in data gets no probe" {
	printf '.section .rodata\n.globl table\n.type table,@function\ntable: nop; ret\n' |
		gcc -shared -Wl,-z,separate-code,-z,noexecstack -o library -x assembler -
	same "$(uprobe -l ./library '^table$' | cut -f 3)" insn
	refuses 1 'not in executable code' uprobe -n ./library '^table$'
}

@test "a marker at the very end of the code is left out without a warning" {
	printf '.globl f, end\n.type f,@function\n.type end,@function\nf: ret\nend:\n' |
		gcc -shared -nostdlib -Wl,-z,separate-code,-z,noexecstack -o library -x assembler -
	same "$(uprobe -l ./library 2>&1 | cut -f 4)" f
}

@test "a section that disagrees with its segment gives no offset" {
	library damaged one
	headers=$(readelf -h damaged | awk '/Start of section headers/ { print $5 }')
	poke damaged $((headers + 64 + 24)) 0410
	refuses 1 'is not where' uprobe -n ./damaged one
}

@test "bad input gets one line and exit 2, and nothing is written" {
	scratch_tracefs
	gcc -g -o program "$SOURCES/basic.c"
	gcc -c -o object "$SOURCES/basic.c"
	ar rc archive object
	objcopy --only-keep-debug program debug
	eu-strip -f eu-debug -o /dev/stdout program >stripped
	echo 'GROUP ( libc.so.6 )' >linker-script
	echo '#!/bin/sh' >shell-script
	echo hello >text
	: >empty
	mkdir folder
	fifo fifo
	head -c 30 program >no-header
	head -c 5000 program >cut-short
	without_sections program sectionless
	head -c 5000 sectionless >cut-sectionless
	while read -r file cause; do
		refuses 2 "$cause" uprobe -v "$file" main
		same "$(wc -l <<<"$stderr")" 1
		has "$stderr" "uprobe: $file: "
	done <<-'END'
		./object object file
		./archive archive
		./debug debug file
		./eu-debug debug file
		./linker-script linker script
		./shell-script script
		./text not an ELF file
		./empty empty
		./folder directory
		./fifo FIFO
		/dev/null not a regular file
		./no-header truncated
		./cut-short truncated
		./cut-sectionless truncated
		./missing No such file
	END
	[[ ! -s $UPROBE_TRACEFS/uprobe_events ]]
}

@test "a cut or damaged file ends with exit 0, 1 or 2" {
	g++ -O1 -rdynamic -o program "$SOURCES/shop.cc"
	gcc -O1 -shared -fPIC -Wl,--version-script="$SOURCES/versions.map" -o twin "$SOURCES/versions.c"
	without_sections twin library
	"$ROOT/tests/tools/damage" program twin library
}
