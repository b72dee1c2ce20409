# The inlined copies that a run takes, or says that it misses.
# shellcheck disable=SC2154 # bats' run sets stderr
load helpers

setup_file() { gcc -O2 -g -o "$BATS_FILE_TMPDIR/program" "$SOURCES/signatures/copies.c"; }

setup() {
	SITES=${SITES:-$ROOT/build/sites}
	cd "$BATS_TEST_TMPDIR" && cp "$BATS_FILE_TMPDIR/program" .
	scratch_tracefs
}

entries() { "$SITES" "$1" "$2" -xi 2>/dev/null | awk '$1 == "enter" { print $3 }'; }

# hits FILE NAME: how often a run's entries are passed, by gdb. Addresses are offsets here.
hits() {
	local main commands=()

	main=$(readelf_offsets "$1" main)
	for offset in $(entries "$@"); do commands+=(-ex "dprintf *(char *)main + $((offset - main)),\"hit\\n\""); done
	gdb -batch -nx -ex starti "${commands[@]}" -ex continue "$1" 2>&1 | grep -c '^hit$'
}

# What a run says before it finds that this is no tracefs.
warnings() { uprobe "$@" 2>&1 | grep -o '[^ ]*: calls that were inlined are missed.*' || true; }

@test "each call is one hit, also where gcc duplicated a copy or split the function" {
	run ./program
	same "$(hits ./program tick)" "$status"
	has "$(nm program)" halved.part
	same "$(hits ./program halved)" 2
	gcc -O3 -g -o rejoined "$SOURCES/signatures/copies.c"
	lacks "$(nm rejoined)" halved.part
	same "$(hits ./rejoined halved)" 2
	has "$(uprobe -cx ./rejoined halved 2>&1)" 'starts before a branch that may lead past it'
}

@test "a copy that starts with a loop of its own is skipped" {
	exits 1 uprobe -cx ./program spin
	has "$stderr" 'skipped (count): the inlined copy starts with a loop'
	exits 1 uprobe -cx --no-inlined ./program spin
	has "$stderr" 'it exists only inlined, and --no-inlined'
}

@test "a header's wrapper is no call of the function that it wraps" {
	echo '#include <unistd.h>
		char room[8]; int main(int n) { return read(0, room, n); }' >fortified.c
	gcc -O2 -g -D_FORTIFY_SOURCE=2 -o fortified fortified.c
	has "$(uprobe -lax ./fortified read)" inline
	same "$(entries ./fortified read)" ''
}

@test "wherever a run leaves copies out, it says why" {
	same "$(warnings -cx ./program tick)$(warnings -tx ./program tick arg1)$(warnings -cx --no-inlined ./program spins)" ''
	has "$(warnings -cx --no-inlined ./program tick)" 'tick: calls that were inlined are missed: --no-inlined'
	has "$(warnings -c ./program tic)" '-x or -a takes them'
	has "$(warnings -crx ./program tick)" 'no return'
	has "$(warnings -tbx ./program tick arg1:bytes:retval)" 'no retval'
	for fetch in %di '+8(%sp)' "\$stack1" arg1:bytes:%si; do
		has "$(warnings -tx ./program tick "$fetch")" 'means nothing there'
	done
}

@test "without DWARF, a .part symbol shows that there are copies" {
	strip -g program
	same "$(warnings -cx ./program halved)" 'halved: calls that were inlined are missed: no DWARF says where they are'
	same "$(warnings -cx ./program spins)" ''
}

@test "DWARF that cannot be read is no error" {
	gcc -O3 -g -gsplit-dwarf -o split "$SOURCES/signatures/copies.c"
	rm ./*.dwo
	same "$(entries ./split tick)" "$(readelf_offsets split tick)"
	has "$(uprobe -cx ./split tick 2>&1)" '.dwo, which is missing or stale; so inlined calls may be missed'
}

# bats test_tags=one_build,long
@test "Go's table shows them in a stripped program" {
	for go in ${MORE_GO-} go; do
		HOME=$PWD GOCACHE=$ROOT/build/go/cache GOENV=off GOFLAGS='' CGO_ENABLED=0 \
			"$go" build -ldflags='-s -w' -o stripped "$SOURCES/signatures/words.go"
		has "$(warnings -cx ./stripped main.both_takes_2)" 'no DWARF says where they are'
		same "$(warnings -cx ./stripped main.blank_takes_3)" ''
	done
}
