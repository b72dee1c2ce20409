#!/usr/bin/env bats
# The files that a COMMAND loads, against the real loaders. Without a tracefs, nothing is started.
# shellcheck disable=SC2154,SC2016 # bats' run sets stderr, and the loader expands $ORIGIN
load helpers

setup() {
	cd -P "$BATS_TEST_TMPDIR" || return
	unset LD_LIBRARY_PATH LD_PRELOAD
	echo 'int f(void) { return 0; }' | gcc -x c -c -fPIC -o f.o -
	echo 'int main(void) { return 0; }' | gcc -x c -c -fPIC -o main.o -
}

# lib PATH LINKER_ARGUMENT...: its soname is its base name.
lib() {
	mkdir -p "$(dirname "$1")"
	gcc -shared -nostdlib -o "$1" f.o -Wl,--no-as-needed,-soname,"${1##*/}" "${@:2}"
}

program() { "${COMPILER:-gcc}" -o "$1" main.o -Wl,--no-as-needed,--allow-shlib-undefined "${@:2}" 2>/dev/null; }

agree() { exits 0 "$ROOT/tests/loader-agreement" "$@" && same "$output" "$# of $# agree"; }

# means FILE COMMAND...: the file that a run reads, below the working directory if it is there.
means() { uprobe -cvx "$1" f -- "${@:2}" 2>&1 | sed -n "s|^uprobe: read /|/|p" | xargs realpath --relative-base=.; }

# bats test_tags=one_build
@test "every dynamic program in /usr/bin has the loader's files, in its order" {
	exits 0 "$ROOT/tests/loader-agreement" /usr/bin/*
	((${output%% *} > 100))
}

@test "RPATH comes before LD_LIBRARY_PATH and is handed down; RUNPATH does neither" {
	for folder in own path; do
		lib $folder/libb.so
		lib $folder/liba.so $folder/libb.so
	done
	program old own/liba.so -Wl,--disable-new-dtags,-rpath,'$ORIGIN/own'
	program new own/liba.so -Wl,--enable-new-dtags,-rpath,'${ORIGIN}/own'
	agree ./old ./new
	export LD_LIBRARY_PATH=/nowhere\;path
	agree ./old ./new
	same "$(means libb ./old) $(means libb ./new)" 'own/libb.so path/libb.so'
}

@test "a library's RUNPATH hides the program's RPATH, and \$ORIGIN is where it was found" {
	lib own/libb.so
	lib own/deep/libb.so
	lib real/deep/libb.so
	lib real/liba.so own/libb.so -Wl,--enable-new-dtags,-rpath,'$ORIGIN/deep'
	ln -s ../real/liba.so own
	program program own/liba.so -Wl,--disable-new-dtags,-rpath,'$ORIGIN/own'
	mkdir elsewhere && ln -s ../program elsewhere
	agree ./program elsewhere/program
	same "$(means libb elsewhere/program)" own/deep/libb.so
}

@test "cycles end, and missing, foreign and damaged libraries are passed over" {
	lib own/libgone.so
	lib own/liba.so
	lib own/libb.so own/liba.so own/libgone.so
	lib own/liba.so own/libb.so
	program program own/{libgone,liba}.so -Wl,--disable-new-dtags,-rpath,'$ORIGIN/other:$ORIGIN/own'
	rm own/libgone.so
	mkdir other && gcc -m32 -shared -nostdlib -o other/liba.so -x c /dev/null
	agree ./program
	mkfifo other/libb.so
	head -c 100 own/liba.so >other/libgone.so
	same "$(means libb ./program)" own/libb.so
}

@test "\$LIB, names with a slash, a filter's library and builds for newer processors" {
	lib lib/x86_64-linux-gnu/liba.so
	lib own/libb.so
	lib own/libreal.so
	lib own/libfilter.so -Wl,-f,libreal.so
	for level in 2 3 4 9; do
		lib "own/glibc-hwcaps/x86-64-v$level/libb.so"
	done
	gcc -shared -nostdlib -o nameless.so f.o
	program program lib/*/liba.so own/libb.so ./nameless.so -Wl,-rpath,'$ORIGIN/$LIB:$ORIGIN/own'
	agree ./program
	has "$(means libb ./program)" own/glibc-hwcaps/
	program filtered own/libfilter.so -Wl,--disable-new-dtags,-rpath,"$PWD/own"
	same "$(means libreal ./filtered)" own/libreal.so
}

@test "a preloaded library serves for its soname, also when env sets it" {
	lib own/liba.so
	lib other/liba.so
	lib path/liba.so
	program program own/liba.so -Wl,--enable-new-dtags,-rpath,'$ORIGIN/own'
	LD_PRELOAD=$PWD/other/liba.so:libm.so.6 ASAN_OPTIONS=verify_asan_link_order=0 agree ./program
	same "$(means liba env A=b LD_PRELOAD=other/liba.so ./program)" other/liba.so
	same "$(means liba env LD_LIBRARY_PATH=path "PATH=$PWD" program)" path/liba.so
}

@test "a 32-bit program and a musl one have their own libc, and musl its own order" {
	echo 'int main(void) { return 0; }' | gcc -m32 -x c -o narrow -
	for folder in own path; do
		lib $folder/libb.so
		lib $folder/liba.so $folder/libb.so
	done
	COMPILER=musl-gcc program new own/liba.so -Wl,--enable-new-dtags,-rpath,'$ORIGIN/own'
	COMPILER=musl-gcc program old own/liba.so -Wl,--disable-new-dtags,-rpath,'$ORIGIN/own'
	agree ./narrow ./new ./old
	LD_LIBRARY_PATH=path agree ./new ./old
	for name in libc libc.so.6 libpthread libm; do
		[[ $(means $name ./new) -ef /lib/ld-musl-x86_64.so.1 ]]
	done
	has "$(readelf -h "$(means libc ./narrow)")" ELF32
}

@test "an interpreter of its own brings its own libc" {
	mkdir glibc
	cp /lib64/ld-linux-x86-64.so.2 /lib/x86_64-linux-gnu/libc.so.6 glibc
	sed -i 's|/etc/ld.so.cache|/own/ld.so.cache|' glibc/ld-*
	program program -Wl,--dynamic-linker="$PWD/glibc/ld-linux-x86-64.so.2"
	same "$(means libc ./program)" glibc/libc.so.6
}

@test "a script means its interpreter, a path still wins, and what COMMAND lacks is the system's" {
	lib own/libresolv.so.2
	program program own/libresolv.so.2 -Wl,-rpath,'$ORIGIN/own'
	echo "#!$PWD/program -x" >direct
	printf '#! /usr/bin/env  program\nrest\n' >indirect
	echo "#!$PWD/endless" >endless
	chmod +x direct indirect endless
	for command in ./program ./direct indirect; do
		same "$(PATH=$PATH:$PWD means libresolv $command)" own/libresolv.so.2
	done
	for command in true ./endless ./missing; do
		[[ $(means libresolv $command) =~ ^/usr/lib(32)?/(.*/)?libresolv\.so\.2$ ]]
	done
	same "$(cd own && means program ../program)" "$PWD/program"
	lib libresolv
	same "$(means libresolv ./program)" libresolv
}

@test "neither the program nor its interpreter is run" {
	# creat("ran", 0600), then exit(0).
	echo '.globl _start; _start: lea 1f(%rip), %rdi; mov $0600, %esi; mov $85, %eax; syscall
		xor %edi, %edi; mov $60, %eax; syscall; 1: .asciz "ran"' | gcc -x assembler -shared -nostdlib -o ld-trap.so -
	program program -Wl,--dynamic-linker="$PWD/ld-trap.so"
	refuses 2 tracefs uprobe -c '*' main -- ./program
	[[ ! -e ran ]]
	./program
	[[ -e ran ]]
}

# bats test_tags=one_build
@test "a search past the limit is refused, unless FILE is a path" {
	for i in {1..30}; do
		lib "own/lib$i.so"
	done
	{ printf -- '-rpath ' && seq -s : -f /n/%g 40000; } >options
	program program own/*.so -Wl,@options
	refuses 2 'more than the limit' uprobe -c libc malloc -- ./program
	refuses 2 tracefs uprobe -c ./program main -- ./program
}
