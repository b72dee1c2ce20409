# Loaded by every test file that runs outside the guest.
bats_require_minimum_version 1.5.0

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
UPROBE=${UPROBE:-$ROOT/uprobe}
export ROOT UPROBE SOURCES=$ROOT/tests/fixtures LC_ALL=C

# make passes on the flags that built uprobe. They must not reach a fixture, and some Go toolchains
# read them.
unset MAKEFLAGS CC CFLAGS CPPFLAGS LDFLAGS
unset UPROBE_MAX_EVENTS UPROBE_STACK_BYTES

# Never this machine's tracefs: a test that wants one fills this folder.
export UPROBE_TRACEFS=${BATS_TEST_TMPDIR:-$BATS_FILE_TMPDIR}/tracefs

# shellcheck source=tests/tools/assert.bash
source "$ROOT/tests/tools/assert.bash"

uprobe() { "$UPROBE" "$@"; }

# fifo PATH: opening it would block for ever, so from here on uprobe has a deadline.
fifo() {
	mkfifo "$1"
	# shellcheck disable=SC2317 # the test calls it
	uprobe() { timeout 60 "$UPROBE" "$@"; }
}

scratch_tracefs() {
	mkdir -p "$UPROBE_TRACEFS"
	: >"$UPROBE_TRACEFS/uprobe_events"
}

# bare TARGET ARGUMENT...: link a program without libc for any architecture.
bare() { clang --target="$1" -O1 -nostdlib -static -fuse-ld=lld "${@:2}"; }

# readelf_offsets FILE NAME...: the file offsets of these symbols by binutils, sorted, on one line.
readelf_offsets() {
	"$ROOT/tests/tools/readelf-functions" "$1" |
		awk -F '\t' 'NR == FNR { wanted[$0]; next } $2 in wanted { print $1 }' \
			<(printf '%s\n' "${@:2}") - | sort -u | xargs | grep .
}

# probed_offsets ARGUMENT...: the offsets of a dry run, in the same form.
probed_offsets() {
	uprobe -qn "$@" | sed 's/^[^ ]* [^ ]*:\(0x[0-9a-f]*\).*/\1/' | sort | xargs
}

# library FILE NAME...: an x86-64 library with a function of each name, whatever bytes it holds.
# Without NAMEs, they are the lines of stdin.
library() { "$ROOT/tests/tools/make-library" "$@"; }

# event_names ARGUMENT...: the names in a dry run, on one line.
event_names() { uprobe -qn "$@" | sed 's/^\([^ ]*\) .*/\1/' | xargs; }

# listed ARGUMENT...: the names that -l prints, sorted, on one line.
listed() { uprobe -l "$@" | cut -f 4 | sort | paste -sd ' '; }

# on_release RELEASE COMMAND...: as if on that kernel. It needs the tag own_build.
on_release() {
	[[ -e uname.so ]] || gcc -shared -fPIC -o uname.so "$SOURCES/uname.c"
	LD_PRELOAD=$PWD/uname.so FAKE_RELEASE=$1 "${@:2}"
}

# poke FILE OFFSET HEX_BYTES
poke() {
	printf %b "$(fold -w 2 <<<"$3" | sed 's/^/\\x/' | tr -d '\n')" |
		dd of="$1" bs=1 seek=$(($2)) conv=notrunc status=none
}
