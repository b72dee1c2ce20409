# USDT markers: -U, against readelf.
# shellcheck disable=SC2154 # bats' run sets stderr
load helpers

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	gcc -o forms "$SOURCES/markers/x86_64.S"
	gcc -O2 -o till "$SOURCES/markers/till.c"
	bare aarch64-linux-gnu -e main -o arm64 "$SOURCES/markers/aarch64.S"
}

setup() { cd "$BATS_TEST_TMPDIR" && cp "$BATS_FILE_TMPDIR"/{forms,till,arm64} .; }

fetches() { uprobe -qnUx "$@" | cut -s -d ' ' -f 3-; }

# agrees FILE: on every marker's offset, semaphore, name, and arguments' sizes and signs.
agrees() {
	local ours

	ours=$(uprobe -qnU "$1" . | sed -E 's/^[^ ]* [^ ]*:0x/0x/; s/ arg[0-9]+=[^ ]*:/ /g' | sort)
	same "$ours" "$("$ROOT/tests/tools/readelf-markers" "$1" | cut -d ' ' -f 1,3- | sort)"
	same "$(uprobe -lU "$1" | cut -f 1,4 | sort)" \
		"$("$ROOT/tests/tools/readelf-markers" "$1" | sed 's/(.*)//' | awk '{ print $1 "\t" $2 }' | sort)"
	[[ $ours ]]
}

# address FILE SYMBOL, and marker_address FILE NAME: by binutils, in decimal.
address() { echo $((0x$(nm "$1" | awk -v name="$2" '$3 == name { print $1 }'))); }
marker_address() { echo $(($(readelf -n "$1" | grep -A 1 "Name: $2$" | grep -oPm 1 'Location: \K\w+'))); }

@test "python3, libstdc++ and PostgreSQL have the markers that readelf shows" {
	for file in /usr/bin/python3 "$(g++ -print-file-name=libstdc++.so.6)" /usr/lib/postgresql/*/bin/postgres; do
		agrees "$file"
	done
}

@test "so do programs from each compiler and linker, also stripped, for i386 and for arm64" {
	for build in 'gcc -O0' 'gcc -O2 -no-pie -fno-pie' 'gcc -O2 -static' 'gcc -O2 -fuse-ld=gold' 'gcc -O2 -m32' \
		'gcc -O2 -m32 -no-pie -fno-pie' 'clang -O2 -fuse-ld=lld' 'gcc -O2 -fuse-ld=mold' \
		'clang -O2 -fuse-ld=lld --target=aarch64-linux-gnu'; do
		$build -idirafter /usr/include/x86_64-linux-gnu -o program "$SOURCES/markers/till.c"
		agrees program
	done
	gcc -O0 -s -o program "$SOURCES/markers/till.c"
	agrees program
}

@test ".stapsdt.base corrects the notes of a file whose sections were moved" {
	expected=$(uprobe -qnU ./till sale)
	objcopy --dump-section .note.stapsdt=notes till
	python3 - <<-'END'
		import re, struct
		notes = bytearray(open("notes", "rb").read())
		for match in re.finditer(b"stapsdt\0", bytes(notes)):
		    words = struct.unpack_from("<3Q", notes, match.end())
		    struct.pack_into("<3Q", notes, match.end(), *(word + 0x70000 for word in words))
		open("notes", "wb").write(notes)
	END
	objcopy --update-section .note.stapsdt=notes till
	has "$(readelf -n till)" 'Semaphore: 0x0000000000074'
	same "$(uprobe -qnU ./till sale)" "$expected"
}

@test "x86-64's operands" {
	same "$(fetches ./forms registers)" \
		'arg1=%ax:u64 arg2=%r9:s32 arg3=%ax:u16 arg4=%ax:s8 arg5=%ax:b8@8/16 arg6=%si:u8 arg7=%r9:s16 arg8=%r9:u8 arg9=%r9:u64'
	same "$(fetches ./forms memory)" 'arg1=+0(%di):s32 arg2=-4(%di):u32 arg3=+4(%di):s32 arg4=+0(%dx):u8'
	same "$(fetches ./forms constants)" 'arg1=\-7:s32 arg2=\8192:u32 arg3=\-1:u64 arg4=\16:s64'
	distance=$(($(address forms table) - $(marker_address forms symbols)))
	same "$(fetches ./forms symbols)" \
		"arg1=+$distance(%ip):u32 arg2=+$((distance + 4))(%ip):s32 arg3=+$((distance + 8))(%ip):u32 arg4=+$((distance + 8))(%ip):u32"
	same "$(fetches ./forms none)" ''
}

@test "arm64's operands" {
	same "$(fetches ./arm64 registers)" 'arg1=%x1:u64 arg2=%x9:s32 arg3=%x9:u8 arg4=\0:u64'
	same "$(fetches ./arm64 memory)" \
		'arg1=+0(%x3):s32 arg2=-4(%x3):u32 arg3=+4(%x3):s32 arg4=+0(%sp):u64 arg5=+1(%sp):u8'
	same "$(fetches ./arm64 constants)" 'arg1=\-7:s32 arg2=\8192:u32 arg3=\16:s64'
	low=$(($(address arm64 table) % 4096))
	same "$(fetches ./arm64 symbols)" "arg1=+$low(%x2):u32 arg2=+$((low + 4))(%x2):s32"
	same "$(fetches ./arm64 beyond)" 'arg4=%x1:u8'
}

@test "argN is the marker's, and may be named, typed and followed" {
	same "$(fetches ./forms text item=arg1:string n=arg2 arg2:x8 'first=+1(arg1):u8' %ax)" \
		'item=+0(%dx):string n=\2:s32 arg2=\2:x8 first=+1(%dx):u8 %ax'
	same "$(fetches ./forms memory arg2:string)" 'arg2=+0(-4(%di)):string'
	refuses 2 "forms:text: arg3: the marker has no such argument, only '8@%rdx -4@\$2'" uprobe -nUx ./forms text arg3
	refuses 2 'a marker has no named values' uprobe -nUx ./forms text item
}

@test "an operand that the kernel cannot fetch is left out with a note, or is an error if asked for" {
	exits 0 uprobe -nUx ./forms beyond
	same "$(cut -d ' ' -f 3- <<<"$output")" 'arg6=%si:u8'
	same "$(grep -o 'arg. is left out' <<<"$stderr" | cut -c 4 | xargs)" '1 2 3 4 5'
	refuses 2 'arg1: the kernel cannot fetch 4@(%rdi,%rsi,4)' uprobe -nU ./forms 'beyond\|text' arg1
	refuses 2 'the file has no such symbol' uprobe -nUx ./forms beyond arg4
	refuses 2 'needs -t or -c' uprobe -nUx ./forms signed_byte arg1
	strip forms
	refuses 2 'the file has no such symbol' uprobe -nUx ./forms symbols arg1
}

@test "a value in two registers is refused" {
	printf '#include "note.s"\n.text\n.globl _start\n_start: marker wide, "-8@%%eax -8@4(%%esp)"\n' >wide.S
	bare i386-linux-gnu -I "$SOURCES/markers" -o wide wide.S
	same "$(fetches ./wide wide)" 'arg2=+4(%sp):s64'
}

@test "a symbol that two sources define is not guessed" {
	echo 'static volatile int table = 1; int other(void) { return table; }' >other.c
	gcc -o both "$SOURCES/markers/x86_64.S" other.c
	refuses 2 'several symbols have that name' uprobe -nUx ./both symbols arg1
}

@test "of several namesakes, DWARF or the code tells which a marker means" {
	cat >own.c <<-'END'
		#include <sys/sdt.h>
		static volatile int level = 1;
		void passes(void) { STAP_PROBE1(own, passes, level); }
		void sets(void) { level = 2; STAP_PROBE1(own, sets, level); }
	END
	echo 'int level = 3; int main(void) { return level; }' >exported.c
	means_static() {
		local static
		static=0x$(nm whole | awk '$2 == "d" && $3 == "level" { print $1 }')
		same "$(fetches "$1" "$2")" "arg1=+$((static - $(marker_address whole "$2")))(%ip):s32"
	}
	gcc -O2 -g -rdynamic -o whole own.c exported.c
	means_static ./whole passes
	strip -g -o plain whole
	means_static ./plain sets
	refuses 2 'several symbols have that name' uprobe -nUx ./plain passes arg1
	for flag in -s -x; do
		strip -g $flag -o stripped whole
		refuses 2 'may be that of a static variable' uprobe -nUx ./stripped passes arg1
		refuses 2 'may be that of a static variable' uprobe -nUx ./stripped sets arg1
	done
}

@test "places share an event where their arguments allow it" {
	same "$(uprobe -qnUx ./forms twice | cut -d ' ' -f 1,3-)" \
		$'p:twice_1 arg1=\\1:u32\np:twice_1 arg1=%si:u32\np:twice_2 arg1=%r9:s64 arg2=\\2:u32'
	same "$(event_names -Uxs ./forms twice n=arg1:u8)" 'p:forms_twice p:forms_twice p:forms_twice'
	exits 0 uprobe -nUx ./forms twice arg2
	has "$stderr" "forms:twice: arg2: the marker has no such argument, only '4@\$1'; it is left out there"
}

@test "the regexp sees provider:name, and -x the bare name too" {
	same "$(listed -U ./forms 's:te')" forms:text
	same "$(listed -Ux ./forms forms:text) $(listed -Ux ./forms text)" 'forms:text forms:text'
	same "$(listed -UEi ./forms 'TEXT|^forms:no')" 'forms:none forms:text'
	same "$(uprobe -ljUx ./forms none | jq -c '[.state, .name]')" '["ok","forms:none"]'
	same "$(uprobe -lU ./forms,./till 'sale\|none' | cut -f 1,5 | uniq)" "$PWD/forms	forms:none"$'\n'"$PWD/till	till:sale"
	refuses 1 'without -x it matches forms:text' uprobe -lUx ./forms tex
	refuses 1 'it is a marker; try -U' uprobe -n ./till sale
	refuses 1 'it is a function; leave out -U' uprobe -nU ./till main
	refuses 1 '-lU lists the markers' uprobe -nU ./till 0x1000
	refuses 1 'has no USDT markers' uprobe -lU /bin/true
	for option in r b R; do
		refuses 2 "-U: cannot be used with -$option" uprobe -nU$option ./till sale
	done
}

@test "a note that names no nop is skipped, and one for dropped code is no marker" {
	refuses 1 'skipped (insn)' uprobe -nUx ./forms misplaced
	printf '#include <sys/sdt.h>\nvoid unused(void) { DTRACE_PROBE(a, gone); }\nint main(void) { DTRACE_PROBE(a, kept); }' >two.c
	clang -ffunction-sections -fuse-ld=lld -Wl,--gc-sections -o two two.c
	has "$(readelf -n two)" gone
	same "$(listed -U ./two)" a:kept
}

@test "a semaphore that the kernel may miss gets a warning" {
	exits 0 uprobe -nU ./till sale
	lacks "$stderr" 'may miss'
	sed 's/ __attribute__((section(".probes")))//' "$SOURCES/markers/till.c" | gcc -xc -o zeroed -
	exits 0 uprobe -nU ./zeroed sale
	has "$stderr" 'may miss hits: the kernel cannot set a semaphore'
	clang -fuse-ld=lld -o packed "$SOURCES/markers/till.c"
	exits 0 uprobe -nU ./packed sale
	has "$stderr" 'is mapped twice'
	has "$output" '(0x'
	lacks "$(uprobe -qcnU ./packed sale -- ./packed)" '(0x'
	clang -fuse-ld=lld -Wl,-z,separate-loadable-segments -o apart "$SOURCES/markers/till.c"
	exits 0 uprobe -nU ./apart sale
	lacks "$stderr" 'may miss'
}

@test "damaged notes are an error, and names stay text" {
	start=$(readelf -SW forms | sed -n 's/.*\.note\.stapsdt *NOTE *\w* \(\w*\).*/0x\1/p')
	poke forms $((start + 44)) 1b0a
	same "$(listed -U ./forms registers)" '\x1b\x0arms:registers'
	same "$(uprobe -qnUs ./forms registers | cut -d ' ' -f 1)" p:rms_registers
	poke forms $((start + 4)) ffffff7f
	refuses 2 '.note.stapsdt is damaged' uprobe -lU ./forms
}

@test "-CU removes a marker's probes alone" {
	scratch_tracefs
	uprobe -Ux -g mine ./till sale >/dev/null
	uprobe -x -g mine ./till main >/dev/null
	same "$(uprobe -qCnUx ./till sale)" -:mine/sale_1
}
