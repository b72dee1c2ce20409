# Each mode on arm64. The guest has bash and busybox's commands, and no other program of the host's.
# shellcheck disable=SC2154 # bats' run sets $stderr
# bats file_tags=core
load ../helpers

setup() {
	live_setup
	cp "$FIXTURES"/* .
}

@test "probes are added, enabled, listed and cleared" {
	expected=$(./basic 3)
	exits 0 uprobe -bex -g mine ./basic target n=arg1:s32 result=retval:s32
	has "${lines[0]}" ' n=%x0:s32'
	same "$(./basic 3)" "$expected"
	same "$(grep -oE '(n|result)=.*' "$TRACING/trace" | xargs)" 'n=0 result=89 n=1 result=80 n=2 result=75'
	same "$(uprobe -L | cut -f 1-4 | xargs)" 'mine/target_1 p on 3 mine/target_1__return r on 3'
	same "$(uprobe -C)" $'-:mine/target_1\n-:mine/target_1__return'
	same "$(<"$TRACING/uprobe_events")" ''
}

@test "-t shows strings, fields and all eight argument registers" {
	exits 0 uprobe -tx ./arguments take text=arg1:string number=arg2:s32 'count=+8(arg3):u32' \
		arg{4,5,6,7}:u64 arg8:s32 -- sh -c './arguments >out'
	same "$(cut -f 4- <<<"$output")" \
		$'entry\ttake\ttext="hello" number=-2 count=33 arg4=4 arg5=5 arg6=6 arg7=777 arg8=-8'
	same "$(<out)" '-919 welcome'
}

@test "-c counts exactly, in a program and in libc, and leaves nothing" {
	exits 0 uprobe -cE ./basic '^(target|main)$' -- sh -c './basic 500 >out'
	same "$output" $'500\ttarget\n1\tmain'
	# lld can fold functions, and its files do not tell those from aliases.
	same "${stderr#*, so }" 'the hits include calls of target_alias (as target)'
	exits 0 uprobe -cx -w 'size == 12345' libc malloc size=arg1:u64 -- sh -c './arguments 70 >out'
	same "$output$stderr" $'70\tmalloc'
	same "$(cat "$TRACING/uprobe_events" && ls "$TRACING/instances")" ''
}

@test "stripped Go gives its arguments" {
	exits 0 uprobe -tx ./go-plain main.target n=arg1:s64 first='+0(arg2):u8' length=arg3:s64 -- ./go-plain
	same "$(cut -f 6 <<<"$output")" "$(printf 'n=%d first=110 length=6\n' {4200..4299})"
	same "$stderr" 'sum 425550'
}

@test "a program that signs its return addresses is unharmed" {
	same "$(./signed)" 'signing 55 caught'
	exits 0 uprobe -cE ./signed '^(triangle|complain)$' -- sh -c './signed >out'
	same "$output $(<out)" $'10\ttriangle\n1\tcomplain signing 55 caught'
	uprobe -rex ./signed triangle sum=retval:s32
	same "$(./signed)" 'signing 55 caught'
	same "$(sed -n 's/.* sum=//p' "$TRACING/trace" | xargs)" '1 3 6 10 15 21 28 36 45 55'
}
