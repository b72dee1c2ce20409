#!/usr/bin/env bats
# Go's function table, against unstripped twins. $MORE_GO lists more toolchains than the one in PATH.
# shellcheck disable=SC2030,SC2031,SC2154 # bats' run sets output and stderr
load helpers
load ../fixtures/find/helpers

setup_file() {
	local go folder

	for go in go ${MORE_GO:-}; do
		folder=$("$FIND/build-go" "$go")
		RELEASES+="$folder"$'\n'
	done
	export RELEASES
}

# each_release FUNCTION [ARGUMENT...]: runs it beside each toolchain's programs, with $release set.
each_release() {
	local folder folders release

	mapfile -t folders <<<"${RELEASES%$'\n'}"
	for folder in "${folders[@]}"; do
		release=${folder##*/}
		echo "Go 1.$release: $*"
		cd "$folder" || return
		"$@"
	done
}

setup() { COPY=$BATS_TEST_TMPDIR/copy; }

# Of OFFSET<TAB>NAME rows, those in Go's packages, less what only one of the two tables spells out.
comparable() {
	sed -E 's/\tlocal\./\t/; s/\.abi(0|internal)$//; s/\[.*\]/[]/; s/·/./g' |
		grep -P '\t(main|runtime|plugin|internal)[./]' | grep -vP '\.e?text$|\(\.text' | sort -u
}

# agrees FILE [TWIN]: the same functions at the same offsets.
agrees() {
	local found

	exits 0 uprobe -l "$1"
	found=$(cut -f 1,4 <<<"$output" | comparable)
	has "$found" .target
	diff <(echo "$found") <("$ROOT/tests/tools/readelf-functions" "${2:-$1.full}" | cut -f 1,2 | comparable)
}

# first_argument FILE OFFSET
first_argument() { uprobe -qn "$1" "$(address_of "$1.full" "$2")" arg1 | sed 's/.* arg1=//'; }
address_of() { readelf -sW "$1" | awk -v name="$2" '$8 == name { print "0x" $2; exit }' | grep .; }

@test "a stripped program agrees with its twin: plain, cgo and PIE" {
	local kind

	for kind in plain internal external pie lld; do
		each_release agrees "./$kind"
	done
}

@test "so do a C library and a plugin" {
	each_release agrees ./shared
	each_release agrees ./plugin
}

agrees_partly_stripped() {
	local file

	strip -x -o "$COPY" mixed.full
	lacks "$(nm "$COPY")" main.target
	agrees "$COPY" mixed.full
	same "$(probed_offsets -x "$COPY" c_4000)" "$(readelf_offsets mixed.full c_4000)"
	for file in plain.full internal.full mixed.full; do
		strip -N main.target -o "$COPY" "$file"
		same "$(uprobe -l "$COPY" | cut -f 1,4)" "$(uprobe -l "./$file" | cut -f 1,4)"
		strip -K main.target -o "$COPY" "$file"
		agrees "$COPY" "$file"
	done
}

@test "so does a program that lost only some symbols, also with more C than Go" {
	each_release agrees_partly_stripped
}

# The symbols of the compiler's own equality functions are spelled otherwise in the table.
keeps_table_names() {
	local expected

	strip -w -K 'type*eq*' -o "$COPY" plain.full
	has "$(nm "$COPY")" eq.
	expected=$(uprobe -l ./plain | cut -f 1,4 | sort)
	has "$expected" eq.
	same "$(comm -23 <(echo "$expected") <(uprobe -l "$COPY" | cut -f 1,4 | sort))" ''
}

@test "a few symbols left over hide no name that the stripped program has" {
	each_release keeps_table_names
}

foreign_agree() {
	agrees ./s390x
	agrees ./mips
	((release < 21)) || agrees ./ppc64le
}

@test "so do big-endian and 32-bit programs, and ppc64's local entries" {
	each_release foreign_agree
}

agrees_without_sections() {
	cp "$1" "$COPY"
	drop_section_headers "$COPY"
	agrees "$COPY" "$1.full"
}

@test "so do files without section headers" {
	local kind

	for kind in plain external lld shared; do
		each_release agrees_without_sections "$kind"
	done
}

finds_method() {
	same "$(probed_offsets -Fx ./plain 'main.(*Box).Add')" \
		"$(readelf_offsets plain.full 'main.(*Box).Add')"
}

@test "a method is selected by its name" {
	each_release finds_method
}

# instructions_at FILE FUNCTION OFFSET...: by objdump, the mnemonic before and at each, as a/b.
instructions_at() {
	objdump -dF --disassemble="$2" --no-show-raw-insn "$1" | awk -v offsets=" ${*:3} " '
		function hex(text,   i, n) { for (i = 1; i <= length(text); i++) n = 16 * n + index("123456789abcdef", substr(text, i, 1)); return n }
		/File Offset.*:$/ { shift = hex($1) - hex(substr($NF, 3, length($NF) - 4)) }
		/^ +[0-9a-f]+:/ {
			if (index(offsets, sprintf(" %#x ", hex(substr($1, 1, length($1) - 1)) - shift))) print last "/" $2
			last = $2
		}'
}

probes_exits() {
	local file

	for file in ./{plain,internal,external,lld,shared}; do
		same "$(event_names -frx "$file" main.target | tr ' ' '\n' | sort -u)" p:maintarget_1
		same "$(probed_offsets -rx "$file" main.target)" "$(probed_offsets -Rx "$file.full" main.target)"
		# shellcheck disable=SC2046 # a list of words
		same "$(instructions_at "$file.full" main.target $(probed_offsets -rx "$file" main.target) | cut -d / -f 2 | sort -u)" ret
	done
	same "$(event_names -r ./assembly '^main.inAssembly' | cut -c 1-2)" p:
}

@test "Go functions get probes on their exits and never the kernel's, stripped or not" {
	each_release probes_exits
}

enters_past_check() {
	local file

	for file in ./{plain,pie,external}; do
		has "$(instructions_at "$file.full" main.main "$(probed_offsets -x "$file" main.main)")" jbe/
		same "$(uprobe -lx "$file" main.main | cut -f 1)" "$(readelf_offsets "$file.full" main.main)"
	done
}

@test "an entry probe goes after the stack check, and -l shows the start" {
	each_release enters_past_check
}

# bats test_tags=one_build
@test "a first branch to a panic is not taken for that check" {
	local releases

	cd "$BATS_TEST_TMPDIR"
	read -ra releases <<<"go ${MORE_GO-}"
	printf '%s\n' 'package main' 'func half(n int) int { return n / 2 }' \
		'func target(n int) int { if n <= 0 { panic("no") }; return half(n) }' 'func main() { target(1) }' >panics.go
	HOME=$PWD GOCACHE=$ROOT/build/go/cache GOENV=off GOFLAGS='' CGO_ENABLED=0 "${releases[-1]}" build -gcflags='-N -l' panics.go
	has "$(instructions_at panics main.target "$(probed_offsets -x ./panics main.target)")" jbe/
}

treats_c_as_c() {
	local file

	for file in ./{internal,external,lld,shared}.full ./internal; do
		same "$(uprobe -qnb -x "$file" twice arg1 | sed 's/ [^ ]*:0x[0-9a-f]*//')" \
			$'p:twice_1 arg1=%di\nr:twice_1__return $retval'
	done
}

@test "the C functions of a cgo program get return probes and C's registers" {
	each_release treats_c_as_c
}

places_arguments() {
	local compiled=%ax s390x=%r2

	((release >= 17)) || compiled='+8(%sp)'
	((release >= 26)) || s390x=\$stack1
	same "$(first_argument ./plain main.target)" "$compiled"
	same "$(first_argument ./lld main.target)" "$compiled"
	same "$(first_argument ./s390x main.target)" "$s390x"
}

@test "arguments are where the release and the architecture put them" {
	each_release places_arguments
}

tells_wrappers_apart() {
	if ((release < 17)); then
		same "$(first_argument ./assembly main.inAssembly)" '+8(%sp)'
		return
	fi
	same "$(first_argument ./assembly main.inAssembly.abi0)" '+8(%sp)'
	same "$(first_argument ./assembly main.inAssembly)" %ax
	same "$(first_argument ./assembly main.fromAssembly.abi0)" '+8(%sp)'
	same "$(first_argument ./assembly main.fromAssembly)" %ax
	refuses 2 'calling convention is not known' uprobe -n ./external '^main._Cfunc_twice' arg1
	refuses 2 'calling convention is not known' uprobe -n -x ./plain runtime.memmove arg1
}

@test "assembly and its wrappers are told apart, or said to be unknown" {
	each_release tells_wrappers_apart
}

skips_unknown_convention() {
	local both='^\(main\.target\|runtime\.memmove\)$' force

	((release >= 17)) || return 0
	for force in -n -nf; do
		exits 0 uprobe "$force" ./plain "$both" arg1
		same "${output##*:}" "$(readelf_offsets plain.full main.target) arg1=%ax"
		same "${#lines[@]}" 1
		has "$stderr" "runtime.memmove: skipped (args): the function's calling convention is not known"
		lacks "$stderr" '-f forces'
	done
	same "$(probed_offsets ./plain "$both" %ax | wc -w)" 2
	exits 0 uprobe -n ./plain . arg1
	has "$stderr" ' more: skipped (args)'
}

@test "argN skips a function of unknown convention, and no other" {
	each_release skips_unknown_convention
}

# damage SECTION OFFSET BYTES
damage() { cp "${FILE:-plain}" "$COPY" && poke "$COPY" "$(section_offset "$COPY" "$1") + $2" "$3"; }

refuses_damage() {
	damage .gopclntab 0 '\x12'
	refuses 1 'unknown format' uprobe -n "$COPY" main.target
	damage .gopclntab 8 '\xff\xff\xff\x7f'
	refuses 1 'table is damaged' uprobe -n "$COPY" main.target
	if ((release >= 18)); then
		damage .gopclntab 24 '\x40\x10\x40'
		refuses 1 'cannot tell where the code' uprobe -n "$COPY" main.target
	fi
	if ((release >= 26)); then
		damage .go.module 0 '\x01'
		refuses 1 'cannot tell where the code' uprobe -n "$COPY" main.target
	fi
}

@test "a damaged table or an unknown base is refused, never guessed" {
	each_release refuses_damage
}

stays_careful() {
	FILE=external.full damage .gopclntab 0 '\x12'
	same "$(probed_offsets -x "$COPY" main.target)" "$(probed_offsets -x ./external.full main.target)"
	same "$(probed_offsets -rx "$COPY" main.target)" "$(probed_offsets -Rx ./external.full main.target)"
	refuses 2 'calling convention is not known' uprobe -n -x "$COPY" main.target arg1
}

@test "with a damaged table, symbols still work but no convention is assumed" {
	each_release stays_careful
}

@test "a C program that carries a Go program as data is not Go" {
	cd "$BATS_TEST_TMPDIR"
	printf '.data\n.p2align 12\n.incbin "%s"\n' "${RELEASES%%$'\n'*}/plain" >cargo.s
	library carrier.so cargo.s -Wl,-z,noexecstack
	exits 0 uprobe -nr -x carrier.so exported
	exits 1 uprobe -n carrier.so main.target
}

# tiny RELEASE [ARGUMENT...]: makes $COPY.full and $COPY.
tiny() {
	clang -nostdlib -fuse-ld=lld -DRELEASE="$1" "${@:2}" -o "$COPY.full" "$FIND/gotable.S"
	strip -o "$COPY" "$COPY.full"
}

tiny_agrees() {
	same "$(uprobe -qn "$COPY" main.target | sed 's/.*://')" \
		"$(objdump -dF "$COPY.full" | sed -n 's/.*<_start> (File Offset: \(.*\)):$/\1/p')"
}

@test "every format is read, also where only relocations hold the addresses" {
	local release

	for release in 15 16 18 20 26; do
		tiny "$release" -static
		tiny_agrees
		tiny "$release" -static-pie
		tiny_agrees
	done
}

@test "without the runtime's module, only a table that holds its own base is read" {
	tiny 2 -static -DWITHOUT_MODULE
	tiny_agrees
	tiny 20 -static -DWITHOUT_MODULE
	tiny_agrees
	tiny 26 -static -DWITHOUT_MODULE
	refuses 1 'cannot tell where the code' uprobe -n "$COPY" main.target
}

@test "Go 1.16 and 1.17 share a format but not a convention" {
	tiny 16 -static-pie
	has "$(uprobe -qn "$COPY" main.target arg1)" 'arg1=+8(%sp)'
	tiny 17 -static-pie
	has "$(uprobe -qn "$COPY" main.target arg1)" 'arg1=%ax'
	objcopy -R .go.buildinfo "$COPY" 2>/dev/null
	refuses 2 'calling convention is not known' uprobe -n "$COPY" main.target arg1
}

# compilers_registers GO GOARCH COUNT: where its first arguments arrive, in the kernel's spelling.
compilers_registers() {
	local number

	{
		echo 'package p; var sink int'
		for number in $(seq "$3"); do
			echo "func f$number($(seq -s , -f a%g "$3") int) { sink = a$number }"
		done
	} >pick.go
	GOARCH=$2 "$1" tool compile -p p -S pick.go | sed -nE 's/.*MOV.?\s+([A-Z0-9]+), p.sink.*/%\L\1/p' |
		case $2 in
		arm64) tr r x ;;
		riscv64) awk -F x '{ n = $2; print "%" (n < 10 ? "s" n - 8 : n < 18 ? "a" n - 10 : "s" n - 16) }' ;;
		*) cat ;;
		esac | xargs
}

@test "every argument register is the one that Go's compiler uses" {
	local go goarch machine count since checked=0

	cd "$BATS_TEST_TMPDIR"
	go=$(xargs -n 1 <<<"go ${MORE_GO:-}" | tail -1)
	release=$("$go" version | sed 's/.* go1\.\([0-9]*\).*/\1/')
	while read -r goarch machine count since; do
		((release >= since)) || continue
		if [[ $goarch == s390x ]]; then
			cp "$("$FIND/build-go" "$go")/s390x" "$COPY"
		else
			tiny 26 -static
			poke "$COPY" 18 "$machine"
		fi
		same "$(uprobe -qnfx "$COPY" main.target "$(seq -s ' ' -f arg%g "$count")" | grep -o '%[a-z0-9]*' | xargs)" \
			"$(compilers_registers "$go" "$goarch" "$count")"
		((++checked))
	done <<-'END'
		amd64 \x3e\x00 9 17
		arm64 \xb7\x00 16 18
		ppc64le \x15\x00 12 18
		riscv64 \xf3\x00 16 19
		loong64 \x02\x01 16 23
		s390x - 8 26
	END
	((checked >= 4))
}
