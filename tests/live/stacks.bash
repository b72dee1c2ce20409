# like_gdb EXPECTED ARGUMENT...: each stack of uprobe -t fits that line from tests/tools/gdb-stacks.
# shellcheck disable=SC2154 # bats' run sets output and lines
like_gdb() {
	local patterns i

	mapfile -t patterns <"$1"
	exits 0 uprobe -qt "${@:2}"
	same "${#lines[@]}" "${#patterns[@]}"
	for i in "${!patterns[@]}"; do
		[[ ${lines[i]##*stack=} =~ ^${patterns[i]}$ ]] || same "${lines[i]##*stack=}" "${patterns[i]}"
	done
}

# stacks ARGUMENT...: the last column of uprobe -t.
stacks() { uprobe -t "$@" | cut -f 6; }

# Goes before a COMMAND, so that uprobe reads nothing until that has ended.
# shellcheck disable=SC2016,SC2034 # a script for sh
PAUSING=(sh -c 'kill -STOP $PPID; "$@"; kill -CONT $PPID' sh)
