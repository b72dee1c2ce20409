#!/usr/bin/env bats
# Where exit probes and the probes at call sites go. No probe is placed.
# shellcheck disable=SC2154 # bats' run sets stderr
load helpers

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	gcc -O2 -o shapes "$SOURCES"/exits/{caller.c,shapes.c,shapes.s}
	"$SOURCES/harm/build" gcc g++
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
	export SITES=${SITES:-$ROOT/build/sites}
}

# by_objdump REGEXP FUNCTION...: the offsets of such instructions in shapes, as probed_offsets has them.
by_objdump() {
	local function

	for function in "${@:2}"; do
		objdump -d --disassemble="$function" --no-show-raw-insn shapes
	done | awk -v wanted="^($1)" '/^ +[0-9a-f]+:/ && $2 ~ wanted { print "0x" $1 }' | tr -d : | sort | xargs | grep .
}

# sites FILE FUNCTION ROLE: what -cb would place.
sites() { "$SITES" "$1" "^$2\$" 2>/dev/null | awk -v role="$3" '$1 == role { print $3 }' | sort | xargs; }

# agrees FILE LEAST_FUNCTIONS
agrees() {
	local functions wrong found timed

	read -r _ wrong functions found timed _ < <("$ROOT/tests/tools/exit-agreement" "$1")
	echo "# ${1##*/}: $functions functions, $found% of returns found, $timed% fully timed" >&3
	same "$wrong" 0
	((functions >= $2 && ${found%.*} >= 97 && ${timed%.*} >= 85))
}

@test "-R probes each return of a function and of its cold part, as one event" {
	for function in triple splits spins; do
		same "$(probed_offsets -Rx ./shapes $function)" "$(by_objdump ret $function{,.cold})"
	done
	same "$(event_names -Rx ./shapes splits)" 'p:splits_1 p:splits_1'
	same "$(event_names -bRx ./shapes splits)" 'p:splits_1 p:splits_1__return p:splits_1__return'
	same "$(event_names -Rsx ./shapes splits)" 'p:splits__return p:splits__return'
}

@test "without symbols, a cold part and the cases of a switch are still found" {
	strip -K splits -K switches -o bare shapes
	same "$(probed_offsets -Rx ./bare splits)" "$(by_objdump ret splits{,.cold})"
	same "$(probed_offsets -Rx ./bare switches)" "$(probed_offsets -Rx ./shapes switches)"
	same "$(sites ./bare switches leave)" "$(by_objdump ret switches{,.cold} triple)"
}

@test "a tail jump gets an event of its own, with no return value" {
	exits 0 uprobe -qnRx ./shapes may_jump r=retval:s32 %si
	same "$output" "p:mayjump_1 $PWD/shapes:$(by_objdump ret may_jump) r=%ax:s32 %si
p:mayjump_1__tail $PWD/shapes:$(by_objdump js may_jump) %si"
	for function in jumps dispatches parses borrows; do
		same "$(event_names -Rsx ./shapes $function)" "p:${function}__tail"
		same "$(probed_offsets -Rx ./shapes $function)" "$(by_objdump jmp $function)"
	done
}

@test "a function without an exit is skipped, and -f does not help" {
	refuses 1 'skipped (return): it has no instruction that returns' uprobe -nfRx ./shapes never_returns
	refuses 1 'runs on into the next function' uprobe -nRx ./shapes runs_on
}

@test "data among code, and instructions that overlap, get no probe" {
	same "$(probed_offsets -Rx ./shapes holds_table)" "$(by_objdump ret holds_table | cut -d ' ' -f 1)"
	same "$(probed_offsets -Rx ./shapes skips_data)" "$(printf %#x $(($(readelf_offsets shapes overlaps) - 1)))"
	refuses 1 'does not decode with certainty' uprobe -nfRx ./shapes overlaps
	same "$(sites ./shapes overlaps leave)" ''
}

@test "a run follows jumps, shared epilogues and code that runs on" {
	same "$(sites ./shapes jumps_twice leave)" "$(by_objdump ret triple)"
	same "$(sites ./shapes borrows leave)" "$(by_objdump ret lends)"
	same "$(sites ./shapes runs_on leave)" "$(by_objdump ret doubles)"
	for function in jumps_twice borrows runs_on parses measures; do
		same "$(sites ./shapes $function kernel)" ''
	done
}

# bats test_tags=own_build
@test "a run follows a jump through the PLT into its library, however the PLT was linked" {
	libc=$(realpath "$(gcc -print-file-name=libc.so.6)")
	expected=$(sites "$libc" strtol leave | grep .)
	for flags in -Wl,-z,lazy -Wl,-z,now -fno-plt '-fcf-protection -Wl,-z,ibtplt' -fuse-ld={gold,lld,mold}; do
		# shellcheck disable=SC2086 # a list of words
		gcc -O2 $flags -o linked "$SOURCES"/exits/{caller.c,shapes.c,shapes.s}
		same "$flags $(sites ./linked parses leave)$(sites ./linked parses gap)" "$flags $expected"
	done
}

# after_calls FILE CALLEE: by objdump, the offsets that its calls return to.
after_calls() {
	objdump -d --no-show-raw-insn "$1" | grep -A 1 "call .*<$2>" | awk '/^ / && !/call .*</ { print "0x" $1 }' |
		tr -d : | sort | xargs | grep .
}

@test "a run times an indirect jump after each call, and has no return probe of the kernel's" {
	same "$(sites ./detours dispatch after)" "$(after_calls detours dispatch)"
	same "$(sites ./hopper dispatch after)" "$(after_calls hopper dispatch)"
	same "$("$SITES" ./shapes . 2>/dev/null | cut -f 1 | sort -u | xargs)" 'enter gap leave pass'
	exits 0 "$SITES" ./libtasks.so '^relay$'
	has "$stderr" 'relay: it jumps to an address that is known only at run time, so such calls get retval=? us=?; -f forces'
}

@test "a jump to the instruction after a call is probed too" {
	jump=$(objdump -d --no-show-raw-insn --disassemble=perhaps detours | awk '$2 == "je" { print "0x" $1 }')
	same "$(sites ./detours dispatch bypass):" "$jump"
}

# bats test_tags=own_build
@test "OCaml functions get their exits, even with -f" {
	cp "$SOURCES/exits/collects.ml" . && ocamlopt -o collects collects.ml
	same "$(event_names -frs ./collects Collects__step | tr ' ' '\n' | cut -c 1-2 | sort -u)" p:
	same "$(probed_offsets -r ./collects Collects__step)" "$(probed_offsets -R ./collects Collects__step)"
}

# bats test_tags=own_build
@test "before Linux 5.4, an event of several exits is refused and nothing is written" {
	scratch_tracefs
	refuses 2 5.4 on_release 5.3.18 uprobe -Rx ./shapes splits
	same "$(<"$UPROBE_TRACEFS/uprobe_events")" ''
	exits 0 on_release 5.3.18 uprobe -Rx ./shapes triple
}

@test "an added probe on a function that loops to its start gets a note" {
	exits 0 uprobe -nx ./shapes spins
	has "$stderr" 'spins: it jumps back to its first instruction, so each round is a hit'
	exits 0 uprobe -nx ./shapes may_jump
	lacks "$stderr" 'jumps back'
}

@test "-R goes with neither -r, -t nor -c" {
	for option in -r -t -c; do
		refuses 2 -R uprobe -R $option ./shapes triple
	done
}

@test "a place is each start of an instruction that objdump shows, and no other byte" {
	read -r start size _ < <(uprobe -lx ./shapes switches)
	starts=" $(by_objdump . switches) "
	for ((distance = 0; distance < size; distance++)); do
		offset=$(printf %#x $((start + distance)))
		if ! found=$(uprobe -qn ./shapes "switches+$distance" 2>/dev/null); then
			# Padding is never run.
			[[ $starts != *" $offset "* || " $(by_objdump 'nop|xchg|cs|data16' switches) " == *" $offset "* ]]
		else
			has "$starts" " $offset "
			same "${found##*:}" "$offset"
		fi
	done
}

@test "a place is named by distance, address or file offset" {
	gcc -O2 -no-pie -o fixed "$SOURCES"/exits/{caller.c,shapes.c,shapes.s}
	start=$(readelf_offsets fixed lends) address=0x$(nm fixed | sed -n 's/ T lends$//p')
	for place in lends+1 lends+0x1 "$(printf %#x $((address + 1)))" "$(printf @%#x $((start + 1)))"; do
		same "$(probed_offsets ./fixed "$place")" "$(printf %#x $((start + 1)))"
	done
	refuses 2 'that one starts at lends+0x1, and the next at lends+0x4' uprobe -nf ./fixed lends+2
	refuses 2 "past the function's end" uprobe -n ./fixed lends+20
	refuses 1 'skipped (return)' uprobe -nr ./fixed lends+1
	refuses 1 -f uprobe -n ./fixed holds_table+13
	exits 0 uprobe -n ./fixed lends+1 arg1
	has "$stderr" 'may hold something else by now'
}

@test "a name that looks like a place is a name first" {
	library plus f 'f+2'
	same "$(probed_offsets ./plus f+2)" 0x1004
}

# bats test_tags=own_build,long
@test "on every function of libc, libstdc++ and libcrypto, sites and returns agree with objdump" {
	agrees "$(gcc -print-file-name=libc.so.6)" 2000
	agrees "$(gcc -print-file-name=libstdc++.so.6)" 3000
	agrees "$(gcc -print-file-name=libcrypto.so.3)" 5000
}

# bats test_tags=own_build
@test "so they do for i386 and arm64" {
	agrees "$(gcc -m32 -print-file-name=libc.so.6)" 2000
	for name in libc.so.6 libstdc++.so.6; do
		LD_LIBRARY_PATH=/usr/aarch64-linux-gnu/lib agrees /usr/aarch64-linux-gnu/lib/$name 2000
	done
}

# bats test_tags=own_build
@test "so they do for Go and OCaml" {
	agrees "$("$SOURCES/find/build-go" go)/plain.full" 1000
	load ../live/arm64/compilers
	arm64_go -ldflags=-w -o grows "$SOURCES/exits/grows.go"
	agrees ./grows 1000
	cp "$SOURCES/exits/collects.ml" . && ocamlopt -o collects collects.ml
	agrees ./collects 1000
}
