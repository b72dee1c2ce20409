#!/usr/bin/env bats
# FILE by name: paths, PATH and the loader's search.
# shellcheck disable=SC2154 # bats' run sets stderr
load helpers
load ../fixtures/find/helpers

setup() {
	cd -P "$BATS_TEST_TMPDIR" || return
	unset LD_LIBRARY_PATH
}

# loaded_path PROGRAM SONAME: the loader's own answer.
loaded_path() { ldd "$1" | awk -v name="$2" '$1 == name { print $3 }' | grep .; }

versioned() { library "$1" "-Wl,-soname,$2" "${@:3}"; }

@test "an existing path wins, made absolute but not resolved" {
	library real/libone.so
	ln -s real/libone.so libc
	ln -s real link
	same "$(probed_path libc exported)" "$PWD/libc"
	same "$(probed_path ./link/libone.so exported)" "$PWD/link/libone.so"
}

@test "an existing file wins even when it cannot be probed" {
	echo 'INPUT(libbash.so.1)' >bash
	refuses 2 'linker script' uprobe -n bash main
}

@test "a directory or a FIFO hides no program or library, and is named if nothing else fits" {
	mkdir bash libc folder
	ln -s folder libm
	fifo libresolv
	same "$(probed_path -x bash main)" "$(type -P bash)"
	for name in libc libm libresolv; do
		same "$(probed_path $name .)" "$(cd folder && probed_path $name .)"
		has "$(probed_path $name .)" "/$name.so."
	done
	same "$(probed_path -p $$ -x bash main)" "$(realpath /proc/$$/exe)"
	refuses 2 'is a directory' uprobe -n ./libc malloc
	refuses 2 'folder: is a directory' uprobe -n folder main
}

@test "a name with a slash is never searched for" {
	library lib/sub/libone.so
	LD_LIBRARY_PATH=$PWD/lib refuses 2 'No such file' uprobe -n sub/libone.so exported
}

@test "an unknown or empty name says where it was sought" {
	refuses 2 'libnowhere: No such file, program in PATH or native library' uprobe -n libnowhere f
	refuses 2 'No such file' uprobe -n '' f
}

@test "a program is the one that the shell would run" {
	mkdir -p unrunnable folder/tool first second
	server first/tool "$FIND/library.c"
	cp first/tool second/tool
	install -m 644 first/tool unrunnable/tool
	same "$(PATH=$PWD/unrunnable:$PWD/folder:first/:$PWD/second:$PATH probed_path tool exported)" \
		"$PWD/first/tool"
	same "$(probed_path -x bash main)" "$(type -P bash)"
}

@test "a script in PATH is named, not passed over for a later program" {
	mkdir shims real
	server real/tool "$FIND/library.c"
	echo '#!/bin/sh' >shims/tool
	chmod +x shims/tool
	PATH=$PWD/shims:$PWD/real:$PATH refuses 2 "$PWD/shims/tool is a script" uprobe -n tool exported
}

@test "system libraries are those that the loader takes" {
	local name

	echo 'int main() { throw 1; }' | g++ -x c++ -o program -
	for name in libc libc.so libc.so.6; do
		[[ $(probed_path -x "$name" puts) -ef $(loaded_path ./program libc.so.6) ]]
	done
	[[ $(probed_path -x libstdc++ __cxa_throw) -ef $(loaded_path ./program libstdc++.so.6) ]]
}

@test "all names of one library are one file" {
	local name

	versioned lib/libone.so.1.2.3 libone.so.1
	ln -s libone.so.1.2.3 lib/libone.so.1
	ln lib/libone.so.1.2.3 lib/libone.so.7
	ln -s libone.so.1 lib/libone.so
	ln -s lib again
	for name in libone libone.so libone.so.1 libone.so.1.2 libone.so.1.2.3; do
		[[ $(LD_LIBRARY_PATH='lib;again' probed_path "$name" exported) -ef lib/libone.so.1 ]]
	done
}

@test "longer names, linker scripts, backups and other architectures do not fit" {
	versioned lib/libone.so.1 libone.so.1
	library lib/libone2.so.1
	library lib/libone-extra.so
	library lib/libone.so.1.bak
	library lib32/libone.so.1 -m32
	echo 'INPUT(libone.so.1)' >lib/libone.so
	fifo lib/libone.so.9
	same "$(LD_LIBRARY_PATH=lib32:lib probed_path libone exported)" "$PWD/lib/libone.so.1"
	same "$(LD_LIBRARY_PATH=lib32:lib probed_path libone.so exported)" "$PWD/lib/libone.so.1"
	LD_LIBRARY_PATH=lib32 refuses 2 'native library' uprobe -n libone exported
}

@test "several versions are listed and stop the run; a whole name picks one" {
	versioned lib/libone.so.1 libone.so.1
	versioned lib/libone.so.10 libone.so.10
	ln -s libone.so.10 lib/libone.so
	LD_LIBRARY_PATH=lib refuses 2 'several files fit' uprobe -n libone exported
	has "$stderr," "$PWD/lib/libone.so.10"
	has "${stderr/.so.10/}" "$PWD/lib/libone.so.1"
	same "$(LD_LIBRARY_PATH=lib probed_path libone.so.1 exported)" "$PWD/lib/libone.so.1"
}

@test "an earlier directory hides the same soname, as for the loader" {
	versioned first/libone.so.1 libone.so.1
	versioned first/libone.so.1.0.9 libone.so.1
	versioned second/libone.so.1 libone.so.1
	ln -s libone.so.1 second/libone.so
	server program -Lsecond -lone
	LD_LIBRARY_PATH=$PWD/first:$PWD/second exits 0 uprobe -n libone exported
	has "$output" " $(LD_LIBRARY_PATH=$PWD/first:$PWD/second loaded_path ./program libone.so.1):"
	has "$stderr" "$PWD/first/libone.so.1 hides $PWD/second/libone.so.1"
}

@test "LD_LIBRARY_PATH hides the cache's library" {
	versioned lib/libresolv.so.2 libresolv.so.2
	same "$(LD_LIBRARY_PATH=lib probed_path libresolv exported)" "$PWD/lib/libresolv.so.2"
}

@test "an empty element is the working directory, and an empty list is nothing" {
	library libone.so.1
	same "$(LD_LIBRARY_PATH=/nowhere: probed_path libone exported)" "$PWD/libone.so.1"
	LD_LIBRARY_PATH='' refuses 2 'No such file' uprobe -n libone exported
}

@test "a build for a newer processor is listed beside the plain one" {
	versioned lib/libone.so.1 libone.so.1
	versioned lib/glibc-hwcaps/x86-64-v3/libone.so.1 libone.so.1
	LD_LIBRARY_PATH=lib refuses 2 \
		"$PWD/lib/glibc-hwcaps/x86-64-v3/libone.so.1, $PWD/lib/libone.so.1" \
		uprobe -n libone.so.1 exported
}

@test "more than 1000 files that fit are refused" {
	mkdir lib
	touch lib/libone.so.{0..1000}
	LD_LIBRARY_PATH=lib refuses 2 'too many files fit' uprobe -n libone exported
}

@test "a loop of links is an error" {
	ln -s two one
	ln -s one two
	refuses 2 'ymbolic link' uprobe -n ./one f
}

@test "a working directory that has gone is named, and only where it is needed" {
	library libone.so.1
	mkdir gone && cd gone && rmdir ../gone
	refuses 2 'the working directory is unknown' uprobe -n ../libone.so.1 exported
	same "$(PATH=.:$PATH LD_LIBRARY_PATH=.:$BATS_TEST_TMPDIR probed_path libone exported)" \
		"$BATS_TEST_TMPDIR/libone.so.1"
}
