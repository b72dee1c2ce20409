#!/usr/bin/env bats
# That a run keeps up: the kernel's own counting, our priority, and many events.
# shellcheck disable=SC2154,SC2016 # bats' run sets stderr; scripts hold dollars

load helpers
load runs

setup() {
	live_setup
	cp "$FIXTURES"/{work,odd,many} .
}

# calls_of_many LEAST: what -c prints for the functions of `many` whose argument is at least that.
calls_of_many() {
	seq "$1" 2199 | awk -v least="$1" '$1 % 4 { print $1 % 4 "\tf" $1 } END { if (least <= 10) print "2\tf_loop" }' |
		sort -k 1,1nr -k 2
}

# bats test_tags=core
@test "every call of 200 busy threads is counted" {
	exits 0 uprobe -cx ./work tick -- ./work crowd 2000
	same "$output$(complaints)" $'400000\ttick'
	nothing_left
}

# bats test_tags=kernel
@test "a run installs the lines, filters and triggers that -n prints, and those lines can be replayed" {
	cat >installed <<-'END'
		cd "$TRACING"/instances/*/ && cat ../../uprobe_events
		grep -H . events/uprobe_run_*/run_*/filter events/uprobe_run_*/run_*/trigger
	END
	plain() { sed -E 's/uprobe_run_[0-9]+_[0-9a-f]+/uprobe_run/g; s/:0x0*/:0x/; s/^# //; s/: /:/' | sort; }
	for question in '-cx -w n>7' '-tbx -w n>7 -o /dev/null'; do
		# shellcheck disable=SC2086 # several words
		uprobe -qn $question ./work tick n=arg1:u32 s=arg2:string -- sh installed >planned
		# shellcheck disable=SC2086
		uprobe -q $question ./work tick n=arg1:u32 s=arg2:string -- sh installed >actual
		same "$(grep ^p: actual | plain)" "$(grep ^p: planned | plain)"
		same "$(grep /filter: actual | grep -v ':none$' | plain)" "$(grep /filter: planned | plain)"
		same "$(grep -o '/trigger:hist:keys=own0_0:.* if (.*)' actual | sed 's/:vals.* if/ if/')" \
			"$(grep -o '/trigger: hist.*' planned | sed 's/: /:/; s/:pause//')"
	done
	nothing_left
	while IFS= read -r line; do printf '%s\n' "$line" >>"$TRACING/uprobe_events"; done <planned
	same "$(plain <"$TRACING/uprobe_events")" "$(grep ^p: planned | plain)"
	uprobe -C >/dev/null
}

@test "a run raises its own priority and not COMMAND's, unless it was started nice" {
	niceness='until [ "$(cut -d " " -f 19 /proc/$PPID/stat)" = "$0" ]; do sleep 0.1; done; nice'
	exits 0 timeout 100 "$UPROBE" -qtx ./work tick -- sh -c "$niceness" -20
	same "$output" 0
	nice -n 3 "$UPROBE" -tx ./work tick >out 2>err 3>&- &
	eventually grep -qs Ctrl-C err
	same "$(cut -d ' ' -f 19 /proc/$!/stat)" 3
	kill $!
	ends_with 0 $!
}

# bats test_tags=kernel
@test "-c loses nothing while it is stopped, for a COMMAND, for -p with -w and for everyone" {
	shrink='echo 8 >"$(echo "$TRACING"/instances/*)/buffer_size_kb"'
	exits 0 uprobe -cx ./work tick -- sh -c "$shrink"'; kill -STOP $PPID; ./work fork 1250; kill -CONT $PPID'
	same "$output$(complaints)" $'5000\ttick'

	start_work ./work await 0 threads 2000
	start everyone -cx ./work tick
	everyone=$run
	start chosen -cx -p "$work" -w 'n >= 750' ./work tick n=arg1:u32
	for instance in "$TRACING"/instances/*; do echo 8 >"$instance/buffer_size_kb"; done
	kill -STOP "$everyone" "$run"
	./work count 1000
	release
	ends_with 0 "$work"
	kill -CONT "$everyone" "$run"
	kill -TERM "$everyone"
	ends_with 0 "$run"
	ends_with 0 "$everyone"
	same "$(cat everyone chosen)" $'9000\ttick\n5000\ttick'
	lacks "$(cat ./*.err)" lost
	nothing_left
}

@test "the kernel's counts equal those of the records, over several events and beside a loop" {
	# -m needs the records.
	for records in '' -m99999; do
		exits 0 uprobe -cv $records ./many '^f[0-9_]' -- ./many
		same "$output" "$(calls_of_many 0)"
		same "$(grep -c 'the kernel counts' <<<"$stderr")" $((${#records} ? 0 : 2))
	done
	exits 0 uprobe -c -w 'n >= 10' ./many '^f[0-9_]' n=arg1:u32 -- ./many
	same "$output$(complaints)" "$(calls_of_many 10)"
	nothing_left
}

@test "-cb spreads its sites over events whose first locations lead, and times every call" {
	exits 0 uprobe -cb ./many '^f[0-9_]' -- sh -c './many; cat "$TRACING/uprobe_events" >events'
	same "$(cut -f 1,5 <<<"$output")$(complaints)" "$(calls_of_many 0)"
	# The meter may be timing a trap at that moment.
	sed '/run_timer/d; s/ .*//; s/.*\///' events >names
	same "$(head -n 5 names | sort -u)" "$(sort -u names)"
	same "$(sort names | uniq -c | xargs)" \
		'2048 run_entry 153 run_entry_2 2048 run_return 153 run_return_2 1 run_tail_call'
}

# bats test_tags=kernel
@test "a stranger's exec does not begin the counting before COMMAND's" {
	hide_debug_files
	sh -c 'while :; do /bin/true; done' 3>&- &
	# Our child calls execve for each of those folders. odd has no libc.
	exits 0 env PATH="$(printf '/n%d:' {1..1000})$PWD" "$UPROBE" -qcx libc execve -- odd
	same "$output" ''
}

@test "-d says so if the kernel went on counting while the watcher was held up too" {
	start out -cx -d 2 ./work tick
	kill -STOP "$run"
	pkill -STOP -P "$run"
	sleep 2.5 # the overrun that it must report
	./work count 3
	kill -CONT "$run"
	ends_with 0 "$run"
	[[ $(<out.err) =~ '-d: uprobe was held up, so the counts may cover '([0-9]+)' ms more' ]]
	((BASH_REMATCH[1] >= 500))
	same "$(<out)" $'3\ttick'
}

# bats test_tags=core
@test "the triggers of a run that was killed go with it" {
	exits 137 uprobe -cx ./work tick -- sh -c "$KILL_RUN"
	has "$(leftovers)" run_entry
	exits 0 uprobe -C -g other
	nothing_left
}

# bats test_tags=core
@test "so do those with a filter, while a reader keeps the instance" {
	exits 137 uprobe -cx -w 'n > 1' ./work tick n=arg1:u32 -- sh -c "$KILL_RUN"
	exits 0 uprobe -C -g other 7<"$(echo "$TRACING"/instances/*)/trace_pipe"
	same "$(<"$TRACING/uprobe_events")" ''
	exits 0 uprobe -C
	nothing_left
}
