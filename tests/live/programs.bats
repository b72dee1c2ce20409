#!/usr/bin/env bats
# Real programs are unchanged while every function of theirs, or of a library, is timed.
# shellcheck disable=SC2154,SC2016 # bats' run sets stderr; scripts for other languages
load helpers

# unchanged FILE COMMAND...: the same output and status, and at least 20 functions that were timed.
unchanged() {
	local script='"$@" >traced 2>&1; echo "status $?" >>traced'

	sh -c "$script" sh "${@:2}"
	mv traced alone
	has "$(<alone)" 'status 0'
	exits 0 uprobe -qcb "$1" . -- sh -c "$script" sh "${@:2}"
	same "$(<traced)" "$(<alone)"
	lacks "$stderr" 'not traced'
	(($(grep -cP '^\d+\t\d' <<<"$output") >= 20))
}

# Probes on a copy leave the rest of the guest alone.
program() { cp "$(command -v "$1")" . && unchanged "./${1##*/}" "./${1##*/}" "${@:2}"; }

# bats test_tags=long
@test "shells: traps, subshells and errors" {
	for shell in bash zsh; do
		program $shell -fc 'trap "echo caught" USR1; kill -USR1 $$; (eval "echo ${x?}"); echo "$(echo a)" | cat'
	done
}

# bats test_tags=long
@test "interpreters: exceptions and callbacks" {
	program perl -e 'eval { die "no\n" }; print $@, sort { $b <=> $a } 1 .. 5'
	program /usr/bin/python3 -ISc $'try: sorted([2, 1], key=lambda n: 1 / 0)\nexcept Exception as e: print(e)'
}

# bats test_tags=long
@test "C tools and libraries" {
	printf '%s\n' 'all: $(addsuffix .x,a b)' '%.x: ; @echo $@' >Makefile
	program make -j1
	unchanged liblzma sh -c 'xz -0 </etc/passwd | xz -d'
	unchanged libdw eu-addr2line -fe "$FIXTURES/thrower" main
}

# bats test_tags=long
@test "C++: exceptions through libstdc++ and the unwinder itself, and apt" {
	program "$FIXTURES/thrower"
	unchanged libapt-pkg apt-config dump APT::Architecture
}

@test "Rust: panics through its standard library" {
	cp "$FIXTURES/panics" .
	unchanged ./panics ./panics
}

# bats test_tags=long
@test "Go and OCaml: collectors and growing stacks" {
	program /usr/lib/go/bin/gofmt "$SOURCES/exits/grows.go"
	echo "rule token = parse 'a'* { 1 } | _ { 0 }" >lexer.mll
	program ocamllex.opt lexer.mll -o /dev/stdout
}
