#!/usr/bin/env bats
# --isolate: only COMMAND traps, and nobody else sees a change.
# shellcheck disable=SC2154,SC2016 # bats' run sets stderr; scripts for sh
load helpers
load runs

setup() {
	live_setup
	cp "$FIXTURES"/* .
	hide_debug_files
}

# bats test_tags=core
@test "COMMAND's calls of libc are counted with their stacks, and no other process traps" {
	exits 0 uprobe -cx -k stack --isolate libc strtol -- ./basic 3
	same "$(tail -n 1 <<<"$output")$(complaints)" $'1\tstrtol\tmain;strtol'
	start_work "$UPROBE" -cx -o counts --isolate libc strtol -- ./waits
	before=$(hits run_entry)
	./basic 1
	same "$(hits run_entry)" "$before"
	release
	ends_with 0 "$work"
	same "$(<counts)" $'1\tstrtol'
	nothing_left
}

# A new mount in a shared tree would show in every namespace that has it.
@test "no mount shows outside, and the copy goes with COMMAND even after SIGKILL" {
	shared_kib() { awk '/^Shmem:/ { print $2 }' /proc/meminfo; }
	has_shrunk() { (($(shared_kib) < $1)); }
	head -c 32M /dev/zero >>waits
	mount --make-rshared /
	mounts=$(</proc/self/mountinfo) inode=$(stat -c %d:%i waits) bound=$(($(shared_kib) + 16384))
	start_work "$UPROBE" -cx --isolate ./waits main -- ./waits
	same "$(</proc/self/mountinfo) $(stat -c %d:%i waits)" "$mounts $inode"
	run ! has_shrunk "$bound"
	kill -KILL "$work"
	eventually is_clean
	release
	eventually has_shrunk "$bound"
	same "$(</proc/self/mountinfo)" "$mounts"
	mount --make-rprivate /
}

@test "the copy has the file's owner, mode, time and capabilities, and cannot be changed" {
	describe='stat -c "%a %u:%g %s %Y" basic; ./attribute basic'
	chown 12:34 basic && chmod 4751 basic && ./attribute basic set
	exits 0 uprobe -qcx --isolate ./basic target -- sh -c "$describe; ! echo >>basic && ./basic 2 >out"
	same "$output" "$(sh -c "$describe")"$'\n2\ttarget'
	has "$output" 'has capabilities'
	has "$stderr" 'Read-only file system'
	mkdir jail && mount -t tmpfs -o noexec jail jail && cp basic jail
	refuses 2 'Permission denied' uprobe -cx --isolate jail/basic target -- jail/basic
	mount -o remount,exec,nosuid jail
	exits 0 uprobe -qcx --isolate jail/basic target -- grep jail/basic /proc/self/mountinfo
	has "$output" ' ro,nosuid,'
	umount jail
}

@test "a hard link and an odd path lead to the copy, and a link that does not is named" {
	mkdir 'odd #' far
	mv basic 'odd #' && ln 'odd #/basic' 'odd #/twin'
	exits 0 uprobe -cx --isolate 'odd #/basic' target -- sh -c '"odd #/twin" 2 >out'
	same "$output$stderr" $'2\ttarget'
	ln 'odd #/basic' far/link
	exits 0 uprobe -cx -o counts --isolate 'odd #/basic' target -- far/link 3
	same "$(<counts)$stderr" $'3\ttarget'
	exits 0 uprobe -cx --isolate 'odd #/basic' target -- sh -c 'far/link 2 >out'
	has "$stderr" 'far/link runs another copy, which has no probes'
	has "$stderr" 'basic: has a hard link in another folder'
	exits 0 uprobe -cx -o counts --isolate 'odd #/basic' target -- 'odd #/basic' 3
	same "$(<counts)$stderr" $'3\ttarget'
}

@test "overwriting the original harms nothing, and without the right to mount nothing starts" {
	start_work "$UPROBE" -cx -o counts --isolate ./waits main -- ./waits
	cat basic >waits
	same "$(./waits 1)" "$(./basic 1)"
	release
	ends_with 0 "$work"
	same "$(<counts)" $'1\tmain'
	refuses 2 'needs CAP_SYS_ADMIN' setpriv --bounding-set -sys_admin "$UPROBE" -cx --isolate ./basic main -- ./basic
	nothing_left
}
