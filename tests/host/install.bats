# The release: unpacked, built with the defaults, installed, and used away from its source.
load helpers

# bats file_tags=own_build

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	mkdir checkout
	tar -C "$ROOT" --exclude=./.git --exclude=./build --exclude=./uprobe -c . | tar -C checkout -x
	make -s -C checkout dist
	tar -xzf checkout/uprobe-*.tar.gz
	mv uprobe-* release
	make -s -C release -j "$(nproc)" install DESTDIR="$PWD/staged root" PREFIX=/usr 2>build-errors
	(umask 077 && make -s -C release deb >/dev/null)
	export INSTALLED="$PWD/staged root/usr"
	DEB=$PWD/release/uprobe_$("$INSTALLED/bin/uprobe" -V | cut -d ' ' -f 2)_$(dpkg --print-architecture).deb
	export DEB
}

setup() { cd "$BATS_TEST_TMPDIR" || return; }

@test "the release builds silently and installs four files" {
	same "$(<"$BATS_FILE_TMPDIR/build-errors")" ''
	same "$(find "$INSTALLED" -type f -printf '%P\n' | sort | xargs)" \
		'bin/uprobe share/bash-completion/completions/uprobe share/man/man7/uprobe.7 share/man/man8/uprobe.8 share/zsh/site-functions/_uprobe'
}

@test "the installed copy does the main job" {
	gcc -o program "$SOURCES/basic.c"
	same "$("$INSTALLED/bin/uprobe" -qnx ./program target arg1)" \
		"p:target_1 $PWD/program:$(readelf_offsets program target) arg1=%di"
}

# is_hardened BINARY
is_hardened() {
	has "$(readelf -d "$1" | grep FLAGS_1)" 'NOW PIE'
	has "$(readelf -lW "$1")" GNU_RELRO
	has "$(readelf -lW "$1")" GNU_EH_FRAME
	same "$(readelf -lW "$1" | awk '$1 == "GNU_STACK" { print $7 }')" RW
	has "$(nm -D "$1")" __stack_chk_fail
	has "$(nm -D "$1")" __longjmp_chk
	(($(readelf --debug-dump=frames "$1" | grep -c FDE) > 500))
}

@test "the default build links libc alone and is under 1 MiB stripped" {
	same "$(readelf -d "$INSTALLED/bin/uprobe" | awk '/NEEDED/ { print $NF }')" '[libc.so.6]'
	strip -o stripped "$INSTALLED/bin/uprobe"
	(($(stat -c %s stripped) < 1024 * 1024))
}

@test "the installed binary and the package's are hardened" {
	is_hardened "$INSTALLED/bin/uprobe"
	dpkg-deb -x "$DEB" unpacked
	is_hardened unpacked/usr/bin/uprobe
}

# bats test_tags=long
@test "a packager's flags reach the compiler and the linker, cost no hardening, and are installed" {
	cp -a "$BATS_FILE_TMPDIR/release" .
	CPPFLAGS='-Werror -D_FORTIFY_SOURCE=1' CFLAGS='-Og -g1' LDFLAGS=-Wl,--build-id=0xfeedfeed \
		make -s -C release -j "$(nproc)"
	make -s -C release install PREFIX="$PWD/prefix"
	has "$(readelf -n prefix/bin/uprobe)" 'Build ID: feedfeed'
	has "$(readelf -S prefix/bin/uprobe)" .debug_line
	is_hardened prefix/bin/uprobe
}

@test "uninstall removes what install put in" {
	make -s -C "$BATS_FILE_TMPDIR/release" install PREFIX="$PWD/prefix"
	[[ -x prefix/bin/uprobe ]]
	make -s -C "$BATS_FILE_TMPDIR/release" uninstall PREFIX="$PWD/prefix"
	same "$(find prefix -type f)" ''
}

@test "the package installs, serves man and both shells, and leaves nothing" {
	mkdir root database
	in_root() {
		dpkg --instdir="$PWD/root" --admindir="$PWD/database" --log=/dev/null --force-not-root \
			--ignore-depends=libc6 "$@"
	}
	in_root -i "$DEB"
	same "$(in_root --verify uprobe)" ''
	same "$(root/usr/bin/uprobe -lx libc malloc)" "$("$INSTALLED/bin/uprobe" -lx libc malloc | grep .)"
	lacks "$(readelf -S root/usr/bin/uprobe)" .symtab
	zcmp root/usr/share/doc/uprobe/README.md.gz "$ROOT/README.md"
	zcmp root/usr/share/doc/uprobe/changelog.gz "$ROOT/CHANGELOG.md"
	zcmp "$(man -M root/usr/share/man -w uprobe)" "$ROOT/man/uprobe.8"
	zcmp "$(man -M root/usr/share/man -w 7 uprobe)" "$ROOT/man/uprobe.7"
	has "$(XDG_DATA_DIRS=$PWD/root/usr/share bash -c '. /usr/share/bash-completion/bash_completion
		_completion_loader uprobe; complete -p uprobe')" '-F _uprobe'
	has "$(zsh -fc 'fpath=($PWD/root$^fpath $fpath); autoload compinit; compinit -uD; echo $_comps[uprobe]')" _uprobe
	in_root -r uprobe
	same "$(find root -mindepth 1)" ''
}

@test "the package has the right owner, modes, sums and dependency" {
	same "$(dpkg-deb -c "$DEB" | awk '{ print $1, $2 }' | sort -u | xargs)" \
		'-rw-r--r-- root/root -rwxr-xr-x root/root drwxr-xr-x root/root'
	dpkg-deb -R "$DEB" unpacked
	same "$(cd unpacked && md5sum -c DEBIAN/md5sums | grep -c OK)" "$(find unpacked/usr -type f | wc -l)"
	mkdir debian && touch debian/control
	same "shlibs:Depends=$(dpkg-deb -f "$DEB" Depends)" "$(dpkg-shlibdeps -O unpacked/usr/bin/uprobe)"
}

@test "the package has the same bytes each time, and takes no binary that it cannot describe" {
	"$ROOT/package/make-deb" "$INSTALLED/bin/uprobe" "$(dpkg-deb -f "$DEB" Version)"
	cmp "${DEB##*/}" "$DEB"
	refuses 1 'a library other than glibc' "$ROOT/package/make-deb" /bin/bash 1
	gcc -m32 -o narrow "$SOURCES/basic.c"
	refuses 1 'is not built for' "$ROOT/package/make-deb" narrow 1
}

# bats test_tags=long
@test "bash and zsh complete options, files, commands and function names" {
	# shellcheck disable=SC2016 # a name that must stay text
	library library malloc_trim _ZN4shop4Till3addEi 'odd$(touch harm)'
	gcc -o till "$SOURCES/markers/till.c"
	gcc -O2 -g -o inlining -x c - <<<'static int twice(int n) { return 2 * n; } int main(int n, char **v) { return twice(n); }'
	for shell in bash zsh; do
		tab() { "$ROOT/tests/tools/press-tab" "$shell" "$INSTALLED" "$1"; }
		same "$(tab 'uprobe --vers')" 'uprobe --version'
		same "$(tab 'uprobe -c --bu')" 'uprobe -c --budget'
		same "$(tab 'uprobe -cx --no')" 'uprobe -cx --no-inlined'
		same "$(tab 'uprobe -c --budget o')" 'uprobe -c --budget off'
		same "$(tab 'uprobe -c --budget 50 ./library mal')" 'uprobe -c --budget 50 ./library malloc_trim'
		same "$(tab 'uprobe --count --by pid,st')" 'uprobe --count --by pid,stack'
		same "$(tab 'uprobe --count --by=pid,st')" 'uprobe --count --by=pid,stack'
		same "$(tab 'uprobe --group g --demangle ./library shop::T')" 'uprobe --group g --demangle ./library shop::Till::add(int)'
		same "$(tab 'uprobe --trace --duration=1 --usdt ./till ti')" 'uprobe --trace --duration=1 --usdt ./till till:sale'
		same "$(tab 'uprobe -g group ./lib')" 'uprobe -g group ./library'
		same "$(tab 'uprobe -c -k pid,st')" 'uprobe -c -k pid,stack'
		same "$(tab 'uprobe -cd 10 -o out -H us ./library mal')" 'uprobe -cd 10 -o out -H us ./library malloc_trim'
		same "$(tab 'uprobe -n ./library mal')" 'uprobe -n ./library malloc_trim'
		same "$(tab 'uprobe -nD ./library shop::T')" 'uprobe -nD ./library shop::Till::add(int)'
		same "$(tab 'uprobe -tU ./till ti')" 'uprobe -tU ./till till:sale'
		same "$(tab 'uprobe -ca ./inlining twi')" 'uprobe -ca ./inlining twice'
		same "$(tab "uprobe -tp$$ -p $$ '*' tgeten")" "uprobe -tp$$ -p $$ * tgetent"
		same "$(tab 'uprobe -t sha256s')" 'uprobe -t sha256sum'
		same "$(tab 'uprobe -t libc malloc arg1 -- sha256s')" 'uprobe -t libc malloc arg1 -- sha256sum'
		has "$(tab 'uprobe ./library odd')" 'touch harm'
		[[ ! -e harm ]]
	done
}
