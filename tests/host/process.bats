#!/usr/bin/env bats
# -p PID: FILE among a process's mappings. Namespaces and real hits are in live/find.bats.
# shellcheck disable=SC2154 # bats' run sets stderr, and start sets pid
load helpers
load ../fixtures/find/helpers

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	library built/lib/libone.so.1.2.3 -Wl,-soname,libone.so.1
	ln -s libone.so.1.2.3 built/lib/libone.so.1
	# shellcheck disable=SC2016 # the loader expands it
	server built/server built/lib/libone.so.1 -Wl,-rpath,'$ORIGIN/lib'
	server built/whole "$FIND/library.c"
	server built/whole-newer "$FIND/library.c" -DPADDED
	library built/newer.so -Wl,-soname,libone.so.1 -DPADDED
}

setup() {
	cd -P "$BATS_TEST_TMPDIR" || return
	cp -a "$BATS_FILE_TMPDIR"/built/* .
	LIBRARY=$PWD/lib/libone.so.1.2.3
}

teardown() { stop_servers; }

may_use_map_files() { stat -L "/proc/$pid/map_files"/* &>/dev/null; }

@test "a mapping is found by base name, short name and soname" {
	local name

	start ./server
	for name in libone.so.1.2.3 libone.so.1 libone.so libone; do
		same "$(probed_path -p "$pid" "$name" exported)" "$LIBRARY"
	done
	same "$(probed_path -p "$pid" server main)" "$PWD/server"
}

@test "a path or a link to the mapped file is kept as typed, without a warning" {
	local path

	ln -s "$LIBRARY" soft
	ln "$LIBRARY" hard
	start ./server
	for path in "$PWD"/{lib/libone.so.1,soft,hard} "/proc/$pid/root$LIBRARY"; do
		exits 0 uprobe -p "$pid" -l "$path" exported
		same "$stderr" ''
		same "$(probed_path -p "$pid" "$path" exported)" "$path"
	done
}

@test "the soname finds a file that is named otherwise" {
	mv "$LIBRARY" lib/libone-2.31.so
	ln -sf libone-2.31.so lib/libone.so.1
	start ./server
	same "$(probed_path -p "$pid" libone exported)" "$PWD/lib/libone-2.31.so"
	same "$(probed_path -p "$pid" libone.so.1 exported)" "$PWD/lib/libone-2.31.so"
}

@test "the mappings come before the working directory, PATH and the loader's search" {
	mkdir other
	cp newer.so other/libone.so.1
	cp newer.so libone.so.1
	start ./server
	same "$(LD_LIBRARY_PATH=other probed_path -p "$pid" libone.so.1 exported)" "$LIBRARY"
}

@test "a link in PATH finds the program behind it, past another of that name" {
	mkdir first second
	cp whole-newer first/tool
	ln -s ../whole second/tool
	start ./whole
	[[ $(PATH=$PWD/first:$PWD/second:$PATH probed_path -p "$pid" tool exported) -ef whole ]]
}

@test "a 32-bit process gives its own libc" {
	server whole32 "$FIND/library.c" -m32
	start ./whole32
	has "$(readelf -h "$(probed_path -p "$pid" -x libc puts)")" ELF32
}

@test "two mapped files that fit are listed" {
	library libone.so.2 -Wl,-soname,libone.so.2
	start env LD_PRELOAD="$PWD/libone.so.2" ./server
	refuses 2 'several files fit' uprobe -n -p "$pid" libone exported
	has "$stderr" "$LIBRARY"
	has "$stderr" "$PWD/libone.so.2"
	same "$(probed_path -p "$pid" libone.so.2 exported)" "$PWD/libone.so.2"
}

@test "a replaced or deleted program is reached through its process" {
	local name old

	old=$(readelf_offsets whole exported)
	[[ $old != "$(readelf_offsets whole-newer exported)" ]]
	ln -s . here
	start ./whole
	mv whole-newer whole
	for name in whole ./whole "$PWD/here/whole" "/proc/$pid/exe"; do
		same "$(uprobe -qn -p "$pid" "$name" exported)" "p:exported_1 /proc/$pid/exe:$old"
	done
	rm whole
	same "$(uprobe -qn -p "$pid" ./whole exported)" "p:exported_1 /proc/$pid/exe:$old"
}

@test "a replaced library is reached through map_files, or the lack of privilege is named" {
	local name old

	old=$(readelf_offsets "$LIBRARY" exported)
	start ./server
	mv newer.so "$LIBRARY"
	for name in libone lib/libone.so.1; do
		if may_use_map_files; then
			has "$(probed_path -p "$pid" "$name" exported)" "/proc/$pid/map_files/"
			same "$(probed_offsets -p "$pid" "$name" exported)" "$old"
		else
			refuses 2 "cannot open the copy that process $pid maps" \
				uprobe -n -p "$pid" "$name" exported
			has "$stderr" 'use sudo'
		fi
	done
}

@test "spaces, a newline and a real ' (deleted)' in a name do not mislead" {
	local name

	cp whole-newer decoy
	for name in 'two  words' $'two\nlines' 'decoy (deleted)'; do
		cp whole "$name"
		start "./$name"
		exits 0 uprobe -l -p "$pid" "$name" exported
		same "${output%%$'\t'*}" "$(readelf_offsets whole exported)"
		same "$stderr" ''
	done
}

@test "a file that the process does not map gets a warning" {
	start ./whole
	exits 0 uprobe -n -p "$pid" ./newer.so exported
	has "$output" " $PWD/newer.so:"
	has "$stderr" "process $pid does not map it"
	refuses 2 "process $pid does not map it" uprobe -n -p "$pid" libone exported
}

@test "-p takes what pidof and pgrep print for several processes" {
	local first pids

	start ./whole
	first=$pid
	start ./whole-newer
	for pids in "$first,$pid" "$first $pid" "$first"$'\n'"$pid"$'\n' " $first, $pid"; do
		same "$(uprobe -lx -p "$pids" '*' exported | cut -f 1 | xargs)" "$PWD/whole $PWD/whole-newer"
	done
	refuses 2 'is not a process ID' uprobe -l -p ' ' ./whole
	refuses 2 'no process has that name' uprobe -l -p "$pid x" ./whole
}

@test "a thread's ID serves as a PID" {
	local thread

	start ./server thread
	thread=$(find "/proc/$pid/task" -mindepth 1 -maxdepth 1 ! -name "$pid" -printf %f)
	same "$(probed_path -p "$thread" libone exported)" "$LIBRARY"
}

@test "a process whose main thread has ended still shows its mappings" {
	start ./server orphan
	eventually grep -q zombie "/proc/$pid/status"
	same "$(probed_path -p "$pid" libone exported)" "$LIBRARY"
}

@test "a vanished process is named" {
	start ./server
	stop_servers
	refuses 2 "process $pid: no such process" uprobe -n -p "$pid" "$LIBRARY" exported
}

@test "a zombie is named" {
	start python3 -uc 'import os
child = os.fork() or os._exit(0)
os.waitid(os.P_PID, child, os.WEXITED | os.WNOWAIT)
print("ready", child)
input()'
	refuses 2 "process $pid: " uprobe -n -p "$pid" "$LIBRARY" exported
	has "$stderr" 'it has exited'
}

@test "a process that was started through its loader has its files in the loader's order" {
	local loader

	library first.so -DPADDED
	musl-gcc -o on-musl "$FIND/server.c" lib/libone.so.1
	for loader in '/lib64/ld-linux-x86-64.so.2 server' '/lib/ld-musl-x86_64.so.1 on-musl'; do
		start "${loader% *}" --library-path lib --preload ./first.so "./${loader#* }"
		refuses 2 tracefs uprobe -cvx -p "$pid" '*' exported
		same "$(sed -n "s|^uprobe: read $PWD/||p" <<<"$stderr" | xargs)" "${loader#* } first.so lib/libone.so.1.2.3"
		stop_servers
	done
}
