#!/usr/bin/env bats
# The files that a COMMAND loads, against the real loaders. Without a tracefs, uprobe starts nothing.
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

agree() { exits 0 "$ROOT/tests/tools/loader-agreement" "$@" && same "$output" "$# of $# agree"; }

LD_SO=/lib64/ld-linux-x86-64.so.2

# From here on, programs print their own mappings.
mapper() {
	gcc -x c -c -fPIC -o main.o - <<-'END'
		#include <stdio.h>
		int main(void)
		{
			FILE *maps = fopen("/proc/self/maps", "r");
			for (int byte; (byte = getc(maps)) != EOF;)
				putchar(byte);
		}
	END
}

# runs_alike COMMAND...: it maps the files that '*' means.
runs_alike() { exits 0 "$ROOT/tests/tools/loader-agreement" -- "$@"; }

# means FILE COMMAND...: the file that a run reads, below the working directory if it is there.
means() { uprobe -cvx "$1" f -- "${@:2}" 2>&1 | sed -n "s|^uprobe: read /|/|p" | xargs realpath --relative-base=.; }

# bats test_tags=one_build,long
@test "every dynamic program in /usr/bin has the loader's files, in its order" {
	# Programs of one folder that name the same libraries and paths cannot differ.
	mapfile -t programs < <(realpath /usr/bin/* | xargs -d '\n' readelf -d 2>/dev/null | awk '
		function finish() { if (needs && !seen[folder needs]++) print file }
		/^File: / { finish(); file = folder = substr($0, 7); sub(/[^\/]*$/, "", folder); needs = "" }
		/\((NEEDED|RPATH|RUNPATH)\)/ { needs = needs $2 $NF }
		END { finish() }')
	exits 0 "$ROOT/tests/tools/loader-agreement" "${programs[@]}"
	((${output%% *} > 50))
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
	fifo other/libb.so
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

@test "an interpreter of its own brings its own libc, but a mere copy does not" {
	mapper
	mkdir libown copy
	cp "$LD_SO" /lib/x86_64-linux-gnu/libc.so.6 libown
	cp libown/* copy
	sed -i 's|/etc/ld.so.cache|/own/ld.so.cache|; s|\x00/lib/x86_64-linux-gnu/\x00|\x00/proc/self/cwd/libown/\x00|' libown/ld-*
	program program -Wl,--dynamic-linker="$PWD/libown/${LD_SO##*/}"
	runs_alike ./program
	same "$(means libc ./program)" libown/libc.so.6
	runs_alike copy/ld-* --inhibit-cache ./program
}

@test "glibc's loader as the command: its library path, its preloads and its cache" {
	mapper
	for folder in own path option; do
		lib $folder/liba.so
		lib "$folder/lib$folder.so"
	done
	cp /lib/x86_64-linux-gnu/libc.so.6 option
	cp "$LD_SO" renamed
	program program own/liba.so -Wl,--enable-new-dtags,-rpath,'$ORIGIN/own'
	same "$(means libc ld.so --library-path option ./program)" option/libc.so.6
	runs_alike ./renamed --argv0 --preload --library-path path --library-path '$ORIGIN/option' ./program --library-path own
	runs_alike env LD_LIBRARY_PATH=path "$LD_SO" --library-path '' ./program
	runs_alike env LD_PRELOAD=path/liba.so "$LD_SO" --preload 'option/liba.so libown.so' ./program
	# The loader does not follow the link, as the kernel would.
	mkdir linked && ln -s ../program linked && cp -r path linked/own
	runs_alike "$LD_SO" linked/program
	gcc -static -o static main.o
	runs_alike "$LD_SO" --preload own/liba.so ./static
	# Only the cache leads to fakeroot's library.
	ldconfig -p | grep -q libfakeroot-0.so || return 0
	runs_alike "$LD_SO" --preload libfakeroot-0.so ./program
	runs_alike "$LD_SO" --inhibit-cache --preload libfakeroot-0.so ./program
}

@test "glibc's loader as the command: inhibited RPATHs, and folders for processors" {
	mapper
	for folder in own own/deep path own/glibc-hwcaps/{mine,x86-64-v2,x86-64-v3}; do
		lib "$folder/libb.so"
	done
	lib own/liba.so own/libb.so -Wl,--disable-new-dtags,-rpath,'$ORIGIN/deep'
	cp own/liba.so path
	program program own/liba.so -Wl,--disable-new-dtags,-rpath,'$ORIGIN/own'
	for list in '' x: :x own/liba.so "$PWD/own/liba.so" "x:$PWD/./own/liba.so"; do
		runs_alike "$LD_SO" --library-path path --inhibit-rpath "$list" ./program
	done
	mkdir path/deep && cp own/libb.so path/deep
	for list in :path/liba.so :./path/liba.so; do
		runs_alike "$LD_SO" --library-path ./path// --inhibit-rpath $list ./program
	done
	program direct own/libb.so -Wl,-rpath,'$ORIGIN/own'
	runs_alike "$LD_SO" --glibc-hwcaps-prepend none::mine --glibc-hwcaps-mask x86-64-v2 ./direct
	for mask in '' x86-64-v2:mine x86-64-v; do
		runs_alike "$LD_SO" --glibc-hwcaps-mask "$mask" ./direct
	done
}

@test "musl's loader as the command" {
	mapper
	for folder in own path listed; do
		lib $folder/liba.so
		lib "$folder/lib$folder.so"
	done
	COMPILER=musl-gcc program program own/liba.so
	runs_alike /lib/ld-musl-x86_64.so.1 --library-path=path --argv0 other -- program
	runs_alike env LD_PRELOAD=libm.so.6 /lib/ld-musl-x86_64.so.1 --library-path own --preload path/libpath.so ./program
	mkdir -p prefix/{lib,etc}
	cp /lib/ld-musl-x86_64.so.1 prefix/lib/libc.so
	echo "$PWD/listed" >prefix/etc/ld-musl-x86_64.path
	runs_alike "$PWD/prefix/lib/libc.so" ./program
	same "$(means libc prefix/lib/libc.so ./program)" prefix/lib/libc.so
}

@test "a loader behind env's options or a #! line" {
	mapper
	lib own/liba.so
	lib path/liba.so
	program program own/liba.so -Wl,--enable-new-dtags,-rpath,'$ORIGIN/own'
	echo "#!/usr/bin/env -S $LD_SO --library-path path ./program" >separate
	echo "#!$LD_SO  ./program " >direct
	echo "#!/usr/bin/env -S $LD_SO --argv0" >partial
	chmod +x separate direct partial
	runs_alike ./separate
	runs_alike ./direct
	runs_alike ./partial --library-path path ./program
	runs_alike env -S "A=b $LD_SO --library-path" path ./program
	for option in -i '-u LD_LIBRARY_PATH' --unset=LD_LIBRARY_PATH -uOTHER --; do
		# shellcheck disable=SC2086 # several words
		runs_alike env LD_LIBRARY_PATH=path env $option "$LD_SO" ./program
	done
}

@test "what cannot be known of a command is said, unless FILE is a path" {
	program program
	refuses 2 'its option --novel is not known' uprobe -c libc malloc -- "$LD_SO" --novel ./program
	refuses 2 'seeks program as a library' uprobe -c libc malloc -- "$LD_SO" program
	refuses 2 'an auditor of the loader may' uprobe -c libc malloc -- "$LD_SO" --audit x.so ./program
	refuses 2 'an auditor of the loader may' uprobe -c libc malloc -- env LD_AUDIT=x.so ./program
	refuses 2 'env has an option' uprobe -c libc malloc -- env -C / ./program
	for option in --novel --audit; do
		refuses 2 tracefs uprobe -c ./program main -- "$LD_SO" $option x.so ./program
		lacks "$stderr" 'as a path'
	done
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
