# glibc's assembly and IFUNCs on arm64.
# shellcheck disable=SC2154 # bats' run sets $stderr
# bats file_tags=core
load ../helpers

setup() {
	live_setup
	cp "$FIXTURES/scanning" .
}

@test "every IFUNC outside the vDSO is resolved, and memmove is counted" {
	same "$(uprobe -l libc | awk -F '\t' '$3 == "ifunc" && sub(/@.*/, "", $4) { print $4 }' | sort | xargs)" \
		'__gettimeofday gettimeofday'
	exits 0 uprobe -cx -w 'size == 12345' libc memmove size=arg3:u64 -- sh -c './scanning 7 >out'
	same "$output$stderr $(<out)" $'7\tmemmove read'
}

# rawmemchr keeps its return address in x15 while it calls strlen.
@test "asking for the returns of both rawmemchr and strlen leaves sscanf unharmed, unless forced" {
	both=(-xE libc 'rawmemchr|strlen')
	exits 0 uprobe -rse "${both[@]}"
	has "$stderr" 'rawmemchr@@GLIBC_2.17: its exits are probed'
	same "$(./scanning 3)" read
	has "$(grep scanning- "$TRACING/trace")" strlen
	empty_tracefs
	uprobe -Rse "${both[@]}"
	same "$(./scanning 3) $(grep -c 'scanning-.* rawmemchr' "$TRACING/trace")" 'read 3'
	empty_tracefs
	exits 0 uprobe -cb "${both[@]}" -- sh -c './scanning 3 >out'
	same "$(cut -f 1,5 <<<"$output" | xargs)$(complaints) $(<out)" '3 rawmemchr 3 strlen read'
	uprobe -fre "${both[@]}"
	exits 132 ./scanning 3
}
