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
	export INSTALLED="$PWD/staged root/usr"
}

setup() { cd "$BATS_TEST_TMPDIR" || return; }

@test "the release builds silently and installs four files" {
	same "$(<"$BATS_FILE_TMPDIR/build-errors")" ''
	same "$(find "$INSTALLED" -type f -printf '%P\n' | sort | xargs)" \
		'bin/uprobe share/bash-completion/completions/uprobe share/man/man8/uprobe.8 share/zsh/site-functions/_uprobe'
}

@test "the installed copy does the main job" {
	gcc -o program "$SOURCES/basic.c"
	same "$("$INSTALLED/bin/uprobe" -qnx ./program target arg1)" \
		"p:target_1 $PWD/program:$(readelf_offsets program target) arg1=%di"
}

@test "the default build links libc alone and is at most 288 KiB stripped" {
	same "$(readelf -d "$INSTALLED/bin/uprobe" | awk '/NEEDED/ { print $NF }')" '[libc.so.6]'
	strip -o stripped "$INSTALLED/bin/uprobe"
	(($(stat -c %s stripped) <= 288 * 1024))
}

@test "install takes the build that is there, and other flags rebuild it" {
	cp -a "$BATS_FILE_TMPDIR/release" .
	make -s -C release -j "$(nproc)" CFLAGS=-O0 LDFLAGS=-static
	make -s -C release install PREFIX="$PWD/prefix"
	same "$(readelf -d prefix/bin/uprobe | xargs)" 'There is no dynamic section in this file.'
}

@test "uninstall removes what install put in" {
	make -s -C "$BATS_FILE_TMPDIR/release" install PREFIX="$PWD/prefix"
	[[ -x prefix/bin/uprobe ]]
	make -s -C "$BATS_FILE_TMPDIR/release" uninstall PREFIX="$PWD/prefix"
	same "$(find prefix -type f)" ''
}

@test "bash and zsh complete options, files and function names" {
	# shellcheck disable=SC2016 # a name that must stay text
	library library malloc_trim _ZN4shop4Till3addEi 'odd$(touch harm)'
	gcc -o till "$SOURCES/markers/till.c"
	for shell in bash zsh; do
		tab() { "$ROOT/tests/press-tab" "$shell" "$INSTALLED" "$1"; }
		same "$(tab 'uprobe --vers')" 'uprobe --version'
		same "$(tab 'uprobe -g group ./lib')" 'uprobe -g group ./library'
		same "$(tab 'uprobe -c -k pid,st')" 'uprobe -c -k pid,stack'
		same "$(tab 'uprobe -cd 10 -o out -H us ./library mal')" 'uprobe -cd 10 -o out -H us ./library malloc_trim'
		same "$(tab 'uprobe -n ./library mal')" 'uprobe -n ./library malloc_trim'
		same "$(tab 'uprobe -nD ./library shop::T')" 'uprobe -nD ./library shop::Till::add(int)'
		same "$(tab 'uprobe -tU ./till ti')" 'uprobe -tU ./till till:sale'
		has "$(tab 'uprobe ./library odd')" 'touch harm'
		[[ ! -e harm ]]
	done
}
