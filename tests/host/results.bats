# The type that a run gives to retval, through tests/tools/sites.c.
load helpers

setup() {
	SITES=${SITES:-$ROOT/build/sites}
	cd "$BATS_TEST_TMPDIR" || return
}

result_of() { "$SITES" "$1" "$2" -xr | cut -f 2,3 | xargs; }

# as_named FILE WORD_SIZE COUNT: at least COUNT functions have the results that their names say.
as_named() {
	"$SITES" "$1" '\(main\.\)\?[a-z]*_\([0-9]\|word\).*' -xr >results
	(($(wc -l <results) >= $3))
	same "$(cut -f 2,3 results)" "$(cut -f 1 results | sed "s/^main\.//; s/word/$2/" | cut -d _ -f 1,2 | tr _ '\t')"
}

@test "a result has its declared type" {
	for compiler in 'gcc -O2' 'clang -O0' 'gcc -O2 -flto -rdynamic'; do
		$compiler -g -o program "$SOURCES/signatures/results.c"
		as_named ./program 8 13
	done
	gcc -m32 -g -o program "$SOURCES/signatures/results.c"
	as_named ./program 4 12
}

@test "DWARF without types does not make a function void" {
	for flags in -g1 -g0; do
		gcc $flags -o program "$SOURCES/signatures/results.c"
		same "$(result_of ./program signed_4)" 'untyped 0'
	done
	gcc -S -o results.s "$SOURCES/signatures/results.c" && gcc -g -o program results.s
	same "$(result_of ./program signed_4)" 'untyped 0'
}

@test "a result that the compiler may have removed is unreadable, unless a caller reads it" {
	cat >local.c <<-'END'
		#define LOCAL static __attribute__((noinline))
		volatile int sink;
		LOCAL int ignored(int n) { sink = n; return 7 * n; }
		LOCAL int used(int unused, int n) { sink = n; return 9 * sink; }
		LOCAL int callback(void) { return sink; }
		int (*volatile pointer)(void) = callback;
		int main(int n, char **words) { ignored(n); ignored(n + 1); sink = used(n, n + 2); return 0; }
	END
	for compiler in gcc clang 'clang -m32' 'clang --target=aarch64-linux-gnu -fuse-ld=lld'; do
		$compiler -O2 -g -o program local.c
		same "$(result_of ./program ignored)" 'unreadable 0'
		same "$(result_of ./program used) $(result_of ./program callback)" 'signed 4 signed 4'
	done
}

# bats test_tags=one_build
@test "Go's first result is typed where it is in a register" {
	for go in ${MORE_GO-} go; do
		HOME=$PWD GOCACHE=$ROOT/build/go/cache GOENV=off GOFLAGS='' CGO_ENABLED=0 \
			"$go" build -o program "$SOURCES/signatures/results.go"
		if [[ $("$go" version) == *go1.1[0-7]* ]]; then
			same "$(result_of ./program main.signed_4)" 'untyped 0'
		else
			as_named ./program 8 7
			same "$(result_of ./program runtime.memequal)" 'untyped 0'
		fi
	done
}
