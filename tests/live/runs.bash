# For tests of -t and -c that go on in the background.
# shellcheck disable=SC2154,SC2034 # bats' run sets output, and the tests read run and work

leftovers() { cat "$TRACING/dynamic_events" && ls "$TRACING/instances"; }
is_clean() { [[ ! $(leftovers) ]]; }
nothing_left() { same "$(leftovers)" ''; }
has_lines() { (($(wc -l <"$1") >= $2)); }
says() { [[ -e $1 && $(<"$1") == *"$2"* ]]; }
has_no_events() { [[ ! $(<"$TRACING/uprobe_events") ]]; }

# start NAME ARGUMENT...: a run in the background, as $run, once it says that it has begun.
start() {
	: >"$1.err" # or an earlier run's words might be read first
	"$UPROBE" "${@:2}" >"$1" 2>"$1.err" 3>&- &
	run=$!
	eventually says "$1.err" Ctrl-C
}

# start_work COMMAND...: as $work, once it has reached its step that waits; `release` lets it go on.
start_work() {
	mkfifo gate
	: >work.out
	exec 8<>gate
	"$@" <gate >work.out 3>&- &
	work=$!
	eventually says work.out waiting
}

release() { echo >&8; }

# The lines of -t in $output from their fourth column on, with spaces for tabs and N for a duration.
hits_shown() { cut -f 4- <<<"$output" | sed -E 's/us=[0-9]+\.[0-9]{3}$/us=N/; s/\t/ /g; s/ $//'; }
