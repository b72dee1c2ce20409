# -C on a real kernel.
# shellcheck disable=SC2016,SC2154 # sh expands its own scripts, and bats' run sets $stderr
load helpers
load ../fixtures/find/helpers

setup() {
	live_setup
	cp "$FIXTURES/basic" one
	cp "$FIXTURES/basic" two
}

events() { cut -d ' ' -f 1 "$TRACING/uprobe_events" | xargs; }
place() { uprobe -qnx "$1" "$2" | cut -d ' ' -f 2; }

# bats test_tags=core
@test "-C disables and removes every event, wherever it is enabled" {
	uprobe -ex ./one target
	uprobe -x -g other ./one inner
	echo "p:odd/enable $(place ./one main)" >>"$TRACING/uprobe_events"
	mkdir "$TRACING/instances/theirs"
	echo 1 >"$TRACING/instances/theirs/events/other/enable"
	echo 'odd:*' >>"$TRACING/set_event"
	exits 0 uprobe -C
	same "$output" $'-:uprobes/target_1\n-:other/inner_1\n-:odd/enable'
	same "$(events)" ''
	[[ -d $TRACING/instances/theirs ]]
	exits 0 uprobe -C
	same "$output$stderr" ''
}

@test "-C by group, by file and by function" {
	uprobe -x -g mine ./one main
	uprobe -bx ./one target
	uprobe -x ./one inner
	uprobe -x ./two target
	ln -s one link
	same "$(uprobe -C -g mine)" -:mine/main_1
	same "$(uprobe -C ./one nothing 2>/dev/null)" ''
	same "$(uprobe -Cx ./link target_alias)" $'-:uprobes/target_1\n-:uprobes/target_1__return'
	same "$(uprobe -C ./link)" -:uprobes/inner_1
	same "$(events)" p:uprobes/target_2
}

@test "-C FILE REGEXP finds probes inside a function, and on an IFUNC whose process has gone" {
	local inside

	inside=$(objdump -d --disassemble=target one | awk '/^ +[0-9a-f]+:/ && ++n == 2 { print "0x" $1 }')
	uprobe -qf ./one "${inside%:}"
	uprobe -x ./one inner
	same "$(uprobe -Cx ./one target)" "-:uprobes/_${inside%:}_1"
	start "$FIXTURES/chooser"
	uprobe -p "$pid" -x "$FIXTURES/chooser" exported
	stop_servers
	same "$(uprobe -Cx "$FIXTURES/chooser" exported)" -:uprobes/exported_1
	same "$(events)" p:uprobes/inner_1
}

@test "-C FILE works after the file, or the process that named it, has gone" {
	uprobe -x ./one target
	rm one
	same "$(uprobe -qC ./one)" -:uprobes/target_1
	sh -c '"$0" -x "/proc/$$/cwd/two" inner; true' "$UPROBE"
	same "$(uprobe -C ./two)" -:uprobes/inner_1
}

# bats test_tags=core
@test "-C FILE leaves an event's other locations, still enabled" {
	printf 'p:g/shared %s\n' "$(place ./one target)" "$(place ./two target)" >>"$TRACING/uprobe_events"
	echo 1 >"$TRACING/events/g/shared/enable"
	has "$(uprobe -C ./one)" "-:g/shared $PWD/one:0x"
	./one 2 && ./two 3
	same "$(grep -c shared: "$TRACING/trace")" 3
}

# bats test_tags=core
@test "a busy event is named with its holder, and the rest still go" {
	uprobe ./one target
	echo stacktrace >"$TRACING/events/uprobes/target_1/trigger"
	perf stat -o /dev/null -e uprobes:target_2 sh -c '"$0" -C >out 2>err; echo $? >status' "$UPROBE"
	same "$(<status) $(<out)" '2 -:uprobes/target_3'
	has "$(grep target_1: err)" 'has a trigger'
	has "$(grep target_2: err)" perf
	same "$(events)" 'p:uprobes/target_1 p:uprobes/target_2'
}
