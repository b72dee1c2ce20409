# Assertions that show both sides when they fail. Used inside and outside the guest.
# shellcheck disable=SC2154 # bats' run sets status, output and stderr

# same ACTUAL EXPECTED
same() {
	[[ $1 == "$2" ]] || { printf 'expected: %s\n  actual: %s\n' "$2" "$1" >&2 && false; }
}

# has TEXT PART
has() {
	[[ $1 == *"$2"* ]] || { printf 'expected to find: %s\nin: %s\n' "$2" "$1" >&2 && false; }
}

# lacks TEXT PART
lacks() {
	[[ $1 != *"$2"* ]] || { printf 'expected no: %s\nin: %s\n' "$2" "$1" >&2 && false; }
}

# exits STATUS COMMAND...: runs it, and leaves $output and $stderr.
exits() {
	run --separate-stderr "${@:2}"
	[[ $status == "$1" ]] ||
		{ printf 'expected status %s, not %s\n%s\n%s\n' "$1" "$status" "$output" "$stderr" >&2 && false; }
}

# refuses STATUS CAUSE COMMAND...: nothing on stdout, and the cause on stderr.
refuses() {
	exits "$1" "${@:3}" && same "$output" '' && has "$stderr" "$2"
}

pause_briefly() { sleep 0.1; }

# eventually COMMAND...: waits until it succeeds, for at most two minutes.
eventually() {
	local deadline=$((SECONDS + 120))

	until "$@"; do
		((SECONDS < deadline)) || { echo "never true: $*" >&2 && return 1; }
		pause_briefly
	done
}

# bats notes the call stack before each command, in case that fails, which costs more than most
# tests do. These two replace its own, and note the stack once a command has failed.
if [[ ${BATS_VERSION-} == 1.8.* ]]; then
	bats_debug_trap() { trap - DEBUG; }

	bats_error_trap() {
		bats_check_status_from_trap
		bats_capture_stack_trace
		# shellcheck disable=SC2034 # bats reads it
		BATS_DEBUG_LAST_STACK_TRACE_IS_VALID=1
	}
fi
