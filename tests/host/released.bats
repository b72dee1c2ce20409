# What scripts rely on: the stdout and exit status of released command lines, in released.txt.
# Add to that file with each release. Change a line only as CHANGELOG.md says.
load helpers

# Runs each "$ COMMAND" of a transcript, and prints the transcript that results.
replay() {
	local command status

	while IFS= read -r command; do
		echo "\$ $command"
		eval "$command" </dev/null >out 2>/dev/null && status=0 || status=$?
		sed "s|$PWD/|HERE/|g" out
		((status == 0)) || echo "? $status"
	done < <(sed -n 's/^\$ //p' "$1")
}

@test "released command lines give the same stdout and exit status" {
	cd "$BATS_TEST_TMPDIR"
	library lib __libc_malloc malloc_trim malloc free free.cold _start 'main.(*Server).poll' \
		_ZN4shop4Till3addEi _ZN4shop4Till3addEPKc 'api@V1' 'api@@V2'
	scratch_tracefs
	replay "$ROOT/tests/host/released.txt" >actual
	(($(grep -c '^\$ uprobe' actual) > 50))
	diff "$ROOT/tests/host/released.txt" actual
}
