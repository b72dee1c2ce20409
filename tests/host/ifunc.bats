#!/usr/bin/env bats
# IFUNCs: the implementation that the loader chose, or the reason that it is not known.
# shellcheck disable=SC2154 # bats' run sets stderr, and start sets pid
load helpers
load ../fixtures/find/helpers

setup() { cd -P "$BATS_TEST_TMPDIR" || return; }
teardown() { stop_servers; }

ifunc_library() { gcc -O1 -shared -fPIC -o libchoice.so "$FIND/ifunc.c" "$@"; }
client() { server client -L. -Wl,--no-as-needed "$@" -lchoice -Wl,-rpath,"$PWD"; }
runs_on_glibc() { readelf -d "$UPROBE" | grep -q 'libc\.so\.6'; }

# loader_offset NAME: where dlsym() finds a function of libc, or the name of another mapping.
loader_offset() {
	python3 - "$1" <<-'END'
		import ctypes, sys
		address = ctypes.cast(ctypes.CDLL("libc.so.6")[sys.argv[1]], ctypes.c_void_p).value
		for fields in map(str.split, open("/proc/self/maps")):
		    start, end = (int(number, 16) for number in fields[0].split("-"))
		    if start <= address < end:
		        print(hex(address - start + int(fields[2], 16)) if "libc" in fields[5] else fields[5])
	END
}

# chose IMPLEMENTATION FILE [NAME]
chose() { same "$(probed_offsets -p "$pid" -x "$2" "${3:-exported}")" "$(readelf_offsets "$2" "$1")"; }

@test "the libc that we run on needs no process; any other does" {
	local name

	for name in strlen memcpy strchr index memcmp wcsrchr; do
		if runs_on_glibc; then
			same "$(probed_offsets -f libc "^$name@@")" "$(loader_offset "$name")"
		else
			refuses 1 'give -p PID' uprobe -n libc "^$name@@"
		fi
	done
	cp "$(probed_path -x libc puts)" copy.so
	refuses 1 'give -p PID' uprobe -n -x copy.so strlen
}

@test "every IFUNC of the libc that we run on is resolved, whether or not anything calls it" {
	local name

	runs_on_glibc || skip 'uprobe is not linked with this libc'
	for name in __memcpy_chk __memset_chk __wmemset_chk __memcmpeq; do
		same "$(probed_offsets -f libc "^$name@@")" "$(loader_offset "$name")"
	done
	same "$(uprobe -l libc | awk -F '\t' '$3 == "ifunc" && sub(/@.*/, "", $4) { print $4 }' | sort | xargs)" \
		'__gettimeofday gettimeofday time'
}

@test "libc's IFUNCs are read from a process, as the loader chose them there" {
	local tunables=glibc.cpu.hwcaps=-AVX2,-AVX512VL

	server whole "$FIND/library.c"
	start env GLIBC_TUNABLES=$tunables ./whole
	same "$(probed_offsets -f -p "$pid" -x libc strlen)" \
		"$(GLIBC_TUNABLES=$tunables loader_offset strlen)"
}

@test "a resolver that chose the vDSO is named as such" {
	same "$(loader_offset time)" '[vdso]'
	server whole "$FIND/library.c" -Wl,-z,now -x c <(echo 'long time(long *); long now(void) { return time(0); }')
	start ./whole
	refuses 1 vDSO uprobe -n -p "$pid" -x libc time
}

@test "no code of the file runs" {
	ifunc_library -DCALLS_ITSELF
	refuses 1 'give -p PID' uprobe -n -x libchoice.so exported
	[[ ! -e resolved ]]
	client -Wl,-z,now
	start ./client
	rm -f resolved
	chose narrow libchoice.so
	[[ ! -e resolved ]]
}

@test "a slot in the importing program tells the choice, for each alias" {
	local flags

	for flags in -Wl,-z,now -fno-plt '-no-pie -Wl,-z,now' '-fuse-ld=lld -Wl,-z,now'; do
		# shellcheck disable=SC2086 # several words
		ifunc_library ${flags#-no-pie} && client $flags
		rm -f wide
		start ./client
		chose narrow libchoice.so
		touch wide
		start ./client
		chose wide libchoice.so
		chose wide libchoice.so alias
		stop_servers
	done
}

@test "a slot in another library tells it too" {
	ifunc_library
	echo 'int alias(int); int (*keep)(int) = alias;' | gcc -shared -fPIC -x c -o libuser.so -
	client -Wl,-z,lazy -luser
	start ./client
	chose narrow libchoice.so
}

@test "a lazy slot counts only once it is bound, in the file itself too" {
	local width

	for width in -m64 -m32; do
		ifunc_library "$width" -DCALLS_ITSELF -Wl,-z,lazy
		client "$width" -Wl,-z,lazy
		start ./client
		refuses 1 'has not bound' uprobe -n -p "$pid" -x libchoice exported
		round
		chose narrow libchoice.so
		stop_servers
	done
}

@test "a program's own IFUNC: static, PIE and 32-bit" {
	local flags

	touch wide
	for flags in -static -static-pie -pie -no-pie '-m32 -static' '-m32 -pie'; do
		# shellcheck disable=SC2086 # several words
		server whole "$FIND/ifunc.c" $flags
		start ./whole
		chose wide whole
		stop_servers
	done
}

@test "a stripped library's implementation is found without its name" {
	local expected

	ifunc_library
	expected=$(readelf_offsets libchoice.so narrow)
	strip libchoice.so
	client -Wl,-z,now
	start ./client
	same "$(probed_offsets -p "$pid" -x libchoice exported)" "$expected"
}

@test "an interposed function is not taken for the implementation" {
	ifunc_library
	library libfirst.so
	client -Wl,-z,now
	start env LD_PRELOAD="$PWD/libfirst.so" ./client
	refuses 1 'has not bound' uprobe -n -p "$pid" -x libchoice exported
}

@test "a slot bound to an older version is not taken for the implementation" {
	echo 'OLD { global: exported; };' >old.map
	echo 'OLD { }; NEW { global: exported; } OLD;' >new.map
	library libchoice.so -Wl,--version-script=old.map
	client -Wl,-z,now
	ifunc_library -DHAS_OLD_VERSION -Wl,--version-script=new.map
	start ./client
	refuses 1 'has not bound' uprobe -n -p "$pid" libchoice 'exported@@NEW'
	stop_servers
	client -Wl,-z,now
	start ./client
	chose narrow libchoice.so 'exported@@NEW'
}

@test "an implementation in another file is named as such" {
	library libother.so -Dexported=elsewhere
	server whole "$FIND/ifunc.c" -DELSEWHERE -fPIE -pie -L. -lother -Wl,-rpath,"$PWD"
	start ./whole
	refuses 1 'another file' uprobe -n -p "$pid" -x whole exported
}
