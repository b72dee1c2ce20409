#!/usr/bin/env bats
# Spans, --within, --leaks and the values of failures. The programs are in tests/fixtures/spans/.
# bats file_tags=portable
# shellcheck disable=SC2154 # bats' run sets stderr
load helpers
load runs

setup() {
	live_setup
	cp "$FIXTURES"/* .
	hide_debug_files
}

# rows: those of -t from their fourth column on, with | between them and without their times.
rows() { cut -f 4- <<<"$output" | sed -E 's/ ?us=[0-9.]+$//; s/\t/ /g; s/ $//' | tr '\n' '|'; }

# bats test_tags=core
@test "--within holds across exceptions, longjmp, threads, fork and exec" {
	exits 0 uprobe -tx ./steps note n=arg1:s64 --within ./steps request id=arg1:s64 -- ./steps leave split 6
	same "$(rows)" 'entry note n=100 id=1|entry note n=200 id=2|entry note n=300 id=3|entry note n=500 id=5|'
	same "$(other_complaints)" ''
	nothing_left
}

@test "spans without a key nest in each thread, and those with one last across fork and exec" {
	exits 0 uprobe -tx --one-row ./steps begin from=arg1:s64 --until ./steps end to=arg1:s64 -- ./steps nest
	same "$(rows)" 'call begin from=3 to=3|call begin from=2 to=2|call begin from=1 to=1|'
	exits 0 uprobe -tx ./steps begin key=arg1:s64 --until ./steps end key=arg1:s64 -- ./steps outlast -8
	same "$(rows)" 'entry begin key=7|entry begin key=8|return begin key=8|open begin key=7|'
}

@test "a function on both sides gives the time between its calls, and --open has no call that longjmp left" {
	exits 0 uprobe -tx --one-row ./steps begin from=arg1:s64 --until ./steps begin to=arg1:s64 -- ./steps +1 +2 +3
	same "$(rows)" 'call begin from=1 to=2|call begin from=2 to=3|open begin from=3|'
	before=$(date +%s)
	TZ=XST-5:30 exits 0 uprobe -tbx --open --wall ./steps request id=arg1:s64 + ./steps main -- ./steps leave
	same "$output" ''
	TZ=XST-5:30 exits 0 uprobe -tx --open --wall ./steps begin key=arg1:s64 --until ./steps end key=arg1:s64 -- ./steps +1 +2 -1
	same "$(rows)" 'open begin key=2|'
	[[ $output =~ ^([-0-9]{10})T([:0-9]{8})\.[0-9]{6}\+05:30$'\t' ]]
	shown=$(TZ=XST-5:30 date -d "${BASH_REMATCH[1]} ${BASH_REMATCH[2]}" +%s)
	((before <= shown && shown <= $(date +%s)))
}

@test "goroutines have their own spans and --within, past panics and Goexit; and their own errors" {
	exits 0 uprobe -cx -k id,n ./routines main.note n=arg1:s64 --within ./routines main.request id=arg1:s64 -- ./routines
	same "$(cut -f 1,3,4 <<<"$output" | xargs)" '1 1 100 1 2 200 1 3 300 1 4 400 1 5 500'
	exits 0 uprobe -cx -k from,to ./routines main.begin from=arg1:s64 --until ./routines main.end to=arg1:s64 -- ./routines
	same "$(cut -f 1,6,7 <<<"$output" | xargs)" '1 1 1 1 2 2 1 3 3 1 4 4'
	exits 0 uprobe -tbx --no-inlined --one-row ./routines os.Stat name=arg1:str syserr \
		+ ./routines main.three main.served retval retval2:u8 retval3:s64 -- ./routines
	same "$(rows | tr '|' '\n' | sort | tr '\n' '|')" \
		'call main.three served=-5 retval=7 retval2=1 retval3=-9|call os.Stat name="/etc/passwd" syserr=0|call os.Stat name="/etc/passwd/x" syserr=ENOTDIR|call os.Stat name="/nowhere" syserr=ENOENT|'
}

# bats test_tags=kernel
@test "--leaks counts each block once, for the outermost allocator, and none that a call failed to give" {
	exits 0 uprobe --leaks --stack-bytes 1024 -- ./blocks
	same "$(cut -f 1,5,10 <<<"$output" | tr '\t\n' ' |')" \
		'1 1300 main;lose_moved;realloc|1 128 main;lose_aligned;memalign|1 17 main;lose_unmoved;malloc|1 16 main;lose_posix;posix_memalign|1 14 main;lose_array;reallocarray|1 12 main;lose_zeroed;calloc|1 11 main;lose_plain;malloc|'
	same "$(other_complaints)" ''
	nothing_left
}

# bats test_tags=core
@test "syserr, sockaddr, globals, products and second results have their values" {
	exits 0 uprobe -tbx --one-row ./failures attempt syserr + ./failures interrupted syserr \
		+ ./failures dial to=arg1:sockaddr syserr \
		+ ./failures split user:string title:string depth:s32 optind:s32 'size=arg1*arg2:s64' retval2:s64 -- ./failures
	same "$(rows | tr '|' '\n' | cut -d ' ' -f 3-)" 'syserr=ENOTDIR
syserr=ENOENT
syserr=0
syserr=0
syserr=EINTR
to="127.0.0.1:5999" syserr=EBADF
to="[::1]:80" syserr=EBADF
to="/run/a b" syserr=EBADF
to="@hidden" syserr=EBADF
to="family:16" syserr=EBADF
to=(fault) syserr=EBADF
user="ann" title="first" depth=0 optind=9 size=-42 retval2=-7
user="ann" title="first" depth=-2 optind=9 size=? retval2=4611686018427387904'
	nothing_left
}
