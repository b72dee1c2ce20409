#!/usr/bin/env bats
# Runs find the file that is really run, and say why hits are missing. See fixtures/files/caller.c.
# shellcheck disable=SC2154,SC2016 # bats' run sets stderr, and scripts hold dollars
# shellcheck disable=SC2030,SC2031 # each test sets its own variables

load helpers
load runs

setup() {
	live_setup
	cp -r "$FIXTURES"/* .
}

# counts ROWS ARGUMENT...: a run gives these rows, with spaces for white space, and says nothing.
counts() { exits 0 uprobe "${@:2}" && same "$(xargs <<<"$output")$stderr" "$1"; }

# bats test_tags=core
@test "a library is the one that COMMAND loads, and several files have their names in the rows" {
	counts '5 exported' -cx libresolv exported -- ./bundled
	counts '7 malloc' -cx libc malloc -- ./on-musl
	exits 0 uprobe -cbx --no-inlined '*' 'malloc\|own\|exported' -- ./pooled
	same "$(cut -f 1,5 <<<"$output" | xargs)$(complaints)" '7 libpool.so:malloc 5 libresolv.so.2:exported 5 pooled:own'
	lacks "$output" -
}

@test "a list is traced in every file, by path where the base names are equal" {
	exits 0 uprobe -tbx bundled,libresolv 'own\|exported' arg1:s32 -- ./bundled
	same "$(hits_shown | tail -4 | xargs)" "entry bundled:own arg1=4 entry libresolv.so.2:exported arg1=4 \
return libresolv.so.2:exported retval=0x3f5 us=N return bundled:own retval=0x3f6 us=N"
	counts "5 $PWD/other/libresolv.so.2:exported 5 $PWD/own/libresolv.so.2:exported" \
		-cx own/libresolv.so.2,other/libresolv.so.2 exported -- sh -c './bundled; LD_LIBRARY_PATH=other ./bundled'
}

@test "a run without hits says so, and whether COMMAND never loaded the file or runs another copy" {
	exits 0 uprobe -cx own/libpool.so malloc -- ./bundled
	has "$stderr" "no hits in $PWD/own/libpool.so"
	has "$stderr" './bundled never loaded it'
	exits 0 uprobe -cx other/libresolv.so.2 padding -- ./on-musl open other/libresolv.so.2
	same "$stderr" "uprobe: no hits in $PWD/other/libresolv.so.2"
	for command in ./bundled 'timeout 99 ./bundled'; do
		# shellcheck disable=SC2086 # several words
		exits 0 uprobe -cx other/libresolv.so.2 exported -- $command
		has "$stderr" "./bundled runs another copy, which has no probes: $PWD/own/libresolv.so.2"
	done
	exits 0 uprobe -tx -w 'arg1 > 9' bundled own arg1 -- ./bundled
	has "$stderr" 'no hits passed the filter'
	counts '' -qcx own/libpool.so malloc -- ./bundled
}

@test "an earlier library that defines the name is named, for COMMAND and for a process" {
	hide_debug_files
	exits 0 uprobe -cx libc 'malloc\|wait' -- ./pooled
	same "$output" $'1\twait'
	has "$stderr" 'malloc: libpool.so defines it first'
	counts '7 malloc' -cx libpool malloc -- ./pooled
	start_work env LD_PRELOAD="$PWD/other/libresolv.so.2:$PWD/own/libpool.so" ./bundled wait
	start out -cx -p "$work" libc malloc
	has "$(<out.err)" 'malloc: libpool.so defines it first'
	start first -cx -p "$work" libpool malloc
	release
	ends_with 0 "$run"
	same "$(<first) $(wc -l <first.err)" $'7\tmalloc 1'
}

@test "a process that runs an older copy is named, with -p and without" {
	start_work ./bundled wait
	cp own/libresolv.so.2 new && ln own/libresolv.so.2 old && mv new own/libresolv.so.2
	start everyone -cx own/libresolv.so.2 exported
	kill "$run"
	ends_with 0 "$run"
	has "$(<everyone.err)" "process $work runs another copy"
	start out -cx -p "$work" other/libresolv.so.2 exported
	has "$(<out.err)" "process $work runs another copy, which has no probes: $PWD/own/libresolv.so.2 (deleted)"
}

# bats test_tags=core
@test "-p watches a list of processes and their descendants, until all those named have ended" {
	mkfifo gate && exec 8<>gate
	sh -c './bundled fork; true' <gate >>work.out 3>&- &
	first=$!
	./bundled wait <gate >>work.out 3>&- &
	second=$!
	./bundled wait <gate >>work.out 3>&- &
	eventually has_lines work.out 5
	start family -cx -p "$first" libresolv exported
	family=$run
	start out -cbx -p "$first,$second" bundled own
	printf 12345 >&8
	ends_with 0 "$run" && ends_with 0 "$family"
	same "$(<family) $(cut -f 1,5 out)" $'15\texported 20\town'
	same "$(cat family.err out.err | grep -vcE 'watching|over a tenth')" 0
}

@test "uprobe is left out of its parent's descendants, and refuses its own PID" {
	hide_debug_files
	start out -cx -p "$BASHPID" libc poll
	kill "$run"
	ends_with 0 "$run"
	same "$(<out)" ''
	refuses 2 'never traces itself' sh -c 'exec "$UPROBE" -cx -p $$ libc poll'
}

@test "moved code: COMMAND's SIGTRAP gets its cause, and a process's is seen before the run" {
	exits 133 uprobe -cx bundled own -- ./bundled move
	has "$stderr" 'killed by signal 5 (SIGTRAP); most likely it copied its code to anonymous memory'
	for program in bundled joined; do
		rm -f gate work.out
		start_work ./$program move wait
		start out -cx -p "$work" $program own
		release
		ends_with 0 "$run"
		has "$(<out.err)" "own: process $work has moved this code to anonymous memory"
		lacks "$(<out.err)" 'does not map'
	done
}

# bats test_tags=kernel
@test "a page without its breakpoint is named with the cause, at the start and later" {
	start_work ./pages
	start out -c -p "$work" pages ^page_
	has "$(<out.err)" "page_writable: process $work does not have the breakpoint, so its calls are missed: \
the kernel puts none into code that is writable"
	has "$(grep page_shared out.err)" 'shared mapping'
	same "$(grep -c breakpoint out.err)" 2
	release
	eventually grep -q page_patched out.err
	eventually grep -q page_dropped out.err
	release
	ends_with 0 "$run"
	same "$(<out)" $'100\tpage_intact'
	lacks "$(<out.err)" page_intact
}

@test "a COMMAND's pages are looked at too, and a writable segment is seen in the file" {
	mkfifo gate && exec 8<>gate
	"$UPROBE" -cx pages page_dropped -- ./pages <gate >out 2>out.err 3>&- &
	release
	eventually grep -q 'page_dropped: process .* has dropped or overwritten that page' out.err
	release
	ends_with 0 $!
	exits 0 uprobe -cx all-writable own -- ./all-writable
	has "$stderr" 'all-writable loads this code as writable'
	has "$stderr" 'no hits'
}

@test "a loader as the command, or one that a script runs, and env's library path" {
	hide_debug_files
	counts '7 malloc' -cx -w 'arg1 == 123' libc malloc arg1 -- /lib64/ld-linux-x86-64.so.2 --library-path system ./bundled
	counts '5 exported' -cx libresolv exported -- env LD_LIBRARY_PATH=other ./bundled
	exits 0 uprobe -cx libc wait -- sh -c '/lib64/ld-linux-x86-64.so.2 --library-path system ./bundled'
	has "$stderr" 'a program was started through /lib64/ld-linux-x86-64.so.2, and may run another copy'
}

@test "tracefs is found below debugfs" {
	mkdir debug
	exits 0 unshare -m sh -c 'umount -lR /sys && mount -t debugfs nodev debug && exec "$@"' - \
		"$UPROBE" -cx bundled own -- ./bundled
	same "$output$stderr" $'5\town'
}

@test "another signal, and children that are left running, are reported" {
	exits 139 uprobe -cx bundled own -- sh -c './bundled; sleep 99 >&- 2>&- 3>&- & echo $! >pid; kill -SEGV $$'
	kill "$(<pid)"
	same "$stderr" "uprobe: children were left running, whose later calls are missed; -p watches them: $(<pid)
uprobe: sh: was killed by signal 11 (SIGSEGV)"
}

@test "a file that is renamed over, or a link that is turned, gets a note while the run goes on" {
	exits 0 uprobe -cx first value -- sh -c './first; cp second new; mv new first; ./first'
	same "$(xargs <<<"$output")" '1 11223344 1 value'
	has "$stderr" "$PWD/first: was replaced during the run"
	ln -s second link
	start out -cx link value
	ln -sf first link
	eventually grep -q 'link: was replaced' out.err
	kill -0 "$run"
}

# bats test_tags=core
@test "an overwrite ends the probing, and the new program runs unharmed" {
	start out -cx first value
	./first
	cp second first
	ends_with 0 "$run"
	same "$(<out) $(./first)" $'1\tvalue 11223344'
	has "$(<out.err)" 'first: was overwritten during the run, so probing has stopped'
	nothing_left
	# The kernel must not have kept the old probe either.
	counts '11223344 1 value' -cx first value -- ./first
}

# bats test_tags=kernel
@test "-L marks a probe on a file that was overwritten, also by cp -p, and no other" {
	cp first kept && cp first dated
	uprobe -x first,kept,dated value
	let_file_times_advance
	chmod 700 kept && cp second first && touch -d yesterday second && cp -p second dated
	exits 0 uprobe -L
	same "$(cut -f 6 <<<"$output" | paste -sd ,)" '? (overwritten),value,? (overwritten)'
	has "$stderr" 'dated: was modified after it was probed'
	echo 2 >/proc/sys/vm/drop_caches
	exits 0 uprobe -L
	has "$stderr" first
	same "$(uprobe -C first)" -:uprobes/value_1
}

@test "clones have their own rows, and folded functions and labels their calls" {
	counts '97 86 7 2 scale.constprop.0 1 scale' -cx clones scale -- ./clones
	exits 0 uprobe -cbx clones 'twin_a\|bare' -- ./clones
	same "$(tail -2 <<<"$output" | cut -f 1,5 | xargs)" '2 twin_a 1 bare'
	has "$stderr" twin_b
}

@test "a member of an archive is hit where a program maps it" {
	offset=$(uprobe -lx 'app.apk!/lib/libresolv.so.2' hidden | cut -f 1)
	exits 0 uprobe -trx 'app.apk!/lib/libresolv.so.2' hidden retval:s32 -- ./member app.apk "$offset"
	same "$(cut -f 6 <<<"$output" | xargs)$stderr" 'retval=1003 retval=1006 retval=1009'
}

@test "the readers of the output are left out, down a pipeline and behind a terminal" {
	hide_debug_files
	mkfifo pipe keys && exec 8<>keys
	cat <pipe 3>&- | cat >piped 3>&- &
	last=$!
	start pipe -tx libc write
	/bin/echo seed >/dev/null
	eventually grep -q 'leaving out the readers' pipe.err
	kill "$run" && ends_with 0 "$last"
	has "$(cut -f 2 piped)" echo
	lacks "$(cut -f 2 piped)" cat
	script -qfec "exec $UPROBE -tx libc write" /dev/null <keys >shown 3>&- &
	eventually grep -qs 'leaving out the readers' shown
	printf '\3' >&8
	ends_with 0 $!
	lacks "$(<shown)" ' script '
}

# bats test_tags=kernel
@test "what only the kernel refuses is named by the user's word, without the run's line" {
	refuses 2 'uprobe: b=arg2:u8[99]: the kernel refused it: ' uprobe -tbx bundled own a=arg1 'b=arg2:u8[99]' -- true
	same "${#stderr_lines[@]}" 1
	refuses 2 'uprobe: ?nonsense: the kernel refused it: ' uprobe -cx bundled own '?nonsense' -- true
	lacks "$stderr" uprobe_run
}

# bats test_tags=core
@test "the kernel takes every register and type that uprobe offers" {
	refuses 2 'those are' uprobe bundled own %none
	read -ra names <<<"${stderr##*those are }"
	names=("${names[@]/r8-r15/r8 %r15}")
	refuses 2 'the types are' uprobe bundled own arg1:none
	types=${stderr##*types are } && read -ra types <<<"${types%% char,*}"
	exits 0 uprobe -x bundled own "${names[@]/#/%}" "${types[@]/#/+0(arg1):}"
	same "$(wc -w <<<"$output")" $((2 + 15 + 14))
}
