# For the tests of trees.
# shellcheck disable=SC2154 # bats' run sets output

setup() {
	live_setup
	cp "$FIXTURES"/* .
	hide_debug_files
}

# The rows of -c as CALLS and CHAIN, sorted, with | between them.
chains() { awk -F '\t' '{ print $1, $NF }' <<<"$output" | sort -k 2 | tr '\n' '|'; }

# cell CHAIN COLUMN: of -c, in whole microseconds.
cell() { awk -F '\t' -v chain="$1" -v column="$2" '$NF == chain { printf "%d", $column }' <<<"$output"; }

# has_known_chains PROGRAM: one of tests/tools/watch/random-calls makes the calls in PROGRAM.chains.
has_known_chains() {
	exits 0 uprobe -cx -G 14 "./$1" f0 -- "./$1"
	same "$(awk -F '\t' '$7 ~ /^f[0-9]+$/ { print $1, $8 }' <<<"$output" | sort)" "$(sort "$1.chains")"
}
