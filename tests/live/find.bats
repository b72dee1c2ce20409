#!/usr/bin/env bats
# The finding stage against a real kernel: the probe must fire, on the inode that runs.
# shellcheck disable=SC2154 # bats' run sets stderr, and start sets pid
load helpers
load ../fixtures/find/helpers

teardown() {
	stop_servers
	[[ ! -e cache.saved ]] || cp cache.saved /etc/ld.so.cache
	rm -rf /usr/lib/debug/.build-id/"$(<"$FIXTURES/libone.so.1.id")".debug "/usr/lib/debug$PWD"
	! mountpoint -q disk || { empty_tracefs && umount disk; }
	live_teardown
}

# counts FUNCTION ARGUMENT...: probes it, and a round gives 100 hits.
counts() {
	uprobe -esx "${@:2}" "$1"
	round
	same "$(hits "$1")" 100
}

records() { grep -c -- "$1" "$TRACING/trace"; }
NOBODY=(setpriv --reuid=65534 --regid=65534 --clear-groups)

# install_debug_file NAME ROOT [BUILD_ID_OF]
install_debug_file() {
	install -D "$FIXTURES/$1.debug" "$2/usr/lib/debug/.build-id/$(<"$FIXTURES/${3:-$1}.id").debug"
}

# start_contained: a server whose ./libone.so.1 is another file than ours.
start_contained() {
	mkdir -p lib /usr/lib/debug
	cp "$FIXTURES/libone.so.1" lib
	# shellcheck disable=SC2016 # for the inner shell
	start unshare -m sh -c 'mount -t tmpfs none lib && cp "$0/newer.so" lib/libone.so.1 &&
		mount -t tmpfs none /usr/lib/debug && LD_LIBRARY_PATH=lib exec "$0/server"' "$FIXTURES"
}

@test "100 calls of strlen and of memcpy give 100 hits each, with and without -p" {
	local option

	start "$FIXTURES/strings"
	for option in -q "-p$pid"; do
		uprobe "$option" -x libc strlen s=arg1:string
		uprobe "$option" -x libc memcpy n=arg3:u32
		echo "$pid" >"$TRACING/set_event_pid"
		echo 1 >"$TRACING/events/uprobes/enable"
		round
		echo 0 >"$TRACING/events/uprobes/enable"
		true >"$TRACING/set_event_pid"
		same "$(records 'strlen_.* s="needle"')" 100
		same "$(records 'memcpy_.* n=3001')" 100
		empty_tracefs
	done
}

@test "a static program's IFUNC is hit" {
	start "$FIXTURES/static"
	counts exported -p "$pid" static
}

@test "stripped Go gives its arguments" {
	uprobe -ex "$FIXTURES/go-plain" main.target n=arg1:s64 first='+0(arg2):u8' length=arg3:s64
	same "$("$FIXTURES/go-plain" 2>&1)" 'sum 425550'
	same "$(sed -n 's/.* n=\([0-9]*\) first=110 length=6$/\1/p' "$TRACING/trace" | sort -u)" \
		"$(seq 4200 4299)"
}

@test "stripped Go's assembly and wrappers give theirs" {
	uprobe -e "$FIXTURES/go-assembly" '^main\..*Assembly$' n=arg1:s64
	same "$("$FIXTURES/go-assembly" 2>&1)" 4242
	same "$(records ' n=')" 4
	same "$(records ' n=4242$')" 4
}

@test "a replaced program is hit" {
	cp "$FIXTURES"/whole* .
	start ./whole
	mv whole-newer whole
	counts exported -p "$pid" ./whole
}

# bats test_tags=kernel
@test "a replaced library is hit" {
	cp "$FIXTURES"/{libone.so.1,newer.so} .
	start env LD_LIBRARY_PATH=. "$FIXTURES/server"
	mv newer.so libone.so.1
	counts exported -p "$pid" libone
}

# bats test_tags=kernel
@test "on overlayfs, a lower file is hit before and after it is replaced" {
	mkdir lower upper work disk
	cp "$FIXTURES/libone.so.1" lower
	mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work none disk
	start env LD_LIBRARY_PATH=disk "$FIXTURES/server"
	same "$(probed_path -p "$pid" libone exported)" "$PWD/disk/libone.so.1"
	counts exported -p "$pid" libone
	empty_tracefs
	cp "$FIXTURES/newer.so" disk
	mv disk/newer.so disk/libone.so.1
	counts exported -p "$pid" disk/libone.so.1
}

# bats test_tags=kernel
@test "a file that overlayfs copied up under a process is never probed in silence" {
	mkdir lower upper work disk
	cp "$FIXTURES/libone.so.1" lower/libtwo.so
	mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work none disk
	cp "$FIXTURES/libone.so.1" disk
	start env LD_LIBRARY_PATH=disk "$FIXTURES/server"
	rm disk/libone.so.1
	exits 0 uprobe -l -p "$pid" libone exported
	same "$stderr" ''
	start env LD_PRELOAD=disk/libtwo.so "$FIXTURES/server"
	# uprobe allows for rounding in the time at which a process started, which is in hundredths.
	is_older_than() { read -r uptime _ </proc/uptime && ((10#${uptime/./} > $(cut -d ' ' -f 22 "/proc/$pid/stat") + $1)); }
	eventually is_older_than 3
	let_file_times_advance
	touch disk/libtwo.so
	run uprobe -p "$pid" libtwo.so exported
	has "$output" 'overlayfs copied it up'
}

@test "a library in another mount namespace is hit, by name and by its path there" {
	start_contained
	same "$(probed_path -p "$pid" libone exported)" "/proc/$pid/root$PWD/lib/libone.so.1"
	counts exported -p "$pid" "$PWD/lib/libone.so.1"
}

@test "a debug file is found below the process's root" {
	start_contained
	install_debug_file newer.so "/proc/$pid/root"
	counts hidden -p "$pid" libone
	exits 0 uprobe -l "/proc/$pid/root$PWD/lib/libone.so.1" hidden
}

@test "in a chroot, absolute links start at the process's root" {
	cp -a "$FIXTURES/jail" .
	install_debug_file newer.so jail
	mv jail/usr/lib/debug jail/symbols
	ln -s /symbols jail/usr/lib/debug
	start chroot jail /bin/server
	counts hidden -p "$pid" /lib/libalias.so
}

@test "a file that a contained process has yet to load is its own copy" {
	start_contained
	cp "$FIXTURES/libone.so.1" lib/later.so
	cp "$FIXTURES/newer.so" "/proc/$pid/root$PWD/lib/later.so"
	exits 0 uprobe -n -p "$pid" lib/later.so exported
	has "$output" " /proc/$pid/root$PWD/lib/later.so:"
	has "$stderr" 'does not map it'
}

@test "a static function is hit through a debug file found by build ID or by link" {
	cp "$FIXTURES/libone.so.1" .
	start env LD_LIBRARY_PATH=. "$FIXTURES/server"
	install_debug_file newer.so '' libone.so.1
	refuses 1 'debug file ignored: its build ID is that of another build' uprobe libone.so.1 hidden
	install -D "$FIXTURES/libone.so.1.debug" "/usr/lib/debug$PWD/libone.so.1.debug"
	counts hidden libone.so.1
	empty_tracefs
	rm -r "/usr/lib/debug$PWD"
	install_debug_file libone.so.1 ''
	counts hidden libone.so.1
}

@test "a user can look at their own process, and is told what needs root" {
	cp "$FIXTURES"/{libone.so.1,server} .
	cp "$UPROBE" uprobe
	chmod a+x "$BATS_RUN_TMPDIR"
	start "${NOBODY[@]}" env LD_LIBRARY_PATH=. ./server
	exits 0 "${NOBODY[@]}" ./uprobe -l -p "$pid" libone exported
	refuses 2 "process $$: cannot read its mappings: Permission denied" \
		"${NOBODY[@]}" ./uprobe -l -p $$ libc puts
	rm libone.so.1
	refuses 2 "cannot open the copy that process $pid maps" \
		"${NOBODY[@]}" ./uprobe -l -p "$pid" libone exported
}

@test "a kernel thread is named" {
	refuses 2 'kernel thread' uprobe -p 2 libc puts
}

@test "the cache is read in both formats, and its processor variants are listed" {
	local format

	cp /etc/ld.so.cache cache.saved
	mkdir -p root/{etc,"$PWD"/lib/glibc-hwcaps/x86-64-v2}
	echo "$PWD/lib" >root/etc/ld.so.conf
	ln -s "root$PWD/lib" lib
	cp "$FIXTURES/libone.so.1" lib
	for format in compat new; do
		ldconfig -r root -c "$format"
		cp root/etc/ld.so.cache /etc
		same "$(probed_path libone exported)" "$PWD/lib/libone.so.1"
	done
	cp "$FIXTURES/newer.so" lib/glibc-hwcaps/x86-64-v2/libone.so.1
	ldconfig -r root
	cp root/etc/ld.so.cache /etc
	refuses 2 "x86-64-v2/libone.so.1, $PWD/lib/libone.so.1" uprobe -n libone exported
}

@test "a damaged cache is named, and a missing one is no error" {
	cp /etc/ld.so.cache cache.saved
	head -c 1000 cache.saved >/etc/ld.so.cache
	refuses 2 '/etc/ld.so.cache: damaged: its table is cut short; run ldconfig' uprobe -n libc puts
	cp cache.saved /etc/ld.so.cache
	poke /etc/ld.so.cache 52 '\xff\xff\xff\x7f'
	refuses 2 'damaged: a name is cut short' uprobe -n libc puts
	echo text >/etc/ld.so.cache
	refuses 2 'its header is damaged' uprobe -n libc puts
	rm /etc/ld.so.cache
	cp "$FIXTURES/libone.so.1" /usr/local/lib
	run probed_path libone exported
	rm /usr/local/lib/libone.so.1
	same "$output" /usr/local/lib/libone.so.1
}
