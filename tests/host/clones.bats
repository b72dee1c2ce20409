#!/usr/bin/env bats
# Names that are more or less than one function: clones, generics, folded functions and labels.
# shellcheck disable=SC2154,SC2016 # bats' run sets stderr, and symbols hold dollars
load helpers

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	for linker in mold lld gold; do
		gcc -O3 --param ipa-cp-eval-threshold=1 -ffunction-sections -fuse-ld=$linker -Wl,--icf=all \
			-o $linker "$SOURCES/files/clones.c"
	done
	gcc -nostdlib -static -fuse-ld=lld -Wl,--no-rosegment -o labels "$SOURCES/files/labels.s"
	library names f f.constprop.0 f.isra.0 f.lto_priv.12 f.llvm.987654321 f.cfi f.constprop.1.isra.0 \
		f.part.0 f.cold f.part.0.isra.0 f.isra.0.cold f.cfi_jt f.israel fx.isra.0 only.isra.0 \
		_ZN4shop3addEi _ZN4shop3addEi.isra.0 _ZN4shop3addEi.part.0 _ZN4shop3addEi.cold \
		camlList__map_123 'puts$plt' 'puts$pltgot'
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
	export SITES=${SITES:-$ROOT/build/sites}
}

# watched FILE REGEXP OPTIONS: the functions of a run.
watched() { "$SITES" "$@" 2>/dev/null | awk -F '\t' '$1 == "enter" { print $4 }' | sort | paste -sd ' '; }

@test "a run with -x takes whole clones, and no parts" {
	same "$(watched names f -x)" \
		'f f.cfi f.constprop.0 f.constprop.1.isra.0 f.isra.0 f.llvm.987654321 f.lto_priv.12'
	same "$(watched names only -x)" only.isra.0
	same "$(watched names f.part.0 -x)" 'f.part.0 f.part.0.isra.0'
	for name in shop::add 'shop::add(int)'; do
		same "$(watched names "$name" -Dx)" 'shop::add(int) shop::add(int) [clone .isra.0]'
	done
	exits 2 uprobe -cbDx names shop::add
	lacks "$stderr" cold
}

@test "added probes and other regexps stay as they were, with a note that names the clones" {
	exits 0 uprobe -nx mold scale
	same "$output" "p:scale_1 $PWD/mold:$(readelf_offsets mold scale)"
	has "$stderr" 'the clone scale.constprop.0 get no probe'
	exits 2 uprobe -c mold '^scale$'
	has "$stderr" 'the clone scale.constprop.0 get no probe'
	exits 0 uprobe -n mold scale
	lacks "$stderr" 'the clone'
	exits 0 uprobe -lx mold scale
	same "${#lines[@]}$stderr" 1
	refuses 1 'only as the clone only.isra.0' uprobe -nx names only
}

@test "argN gets a warning where the parameters may have changed, or the convention is another" {
	for name in f.constprop.0 f.isra.0 f.part.0 camlList__map_123; do
		exits 0 uprobe -nx names $name arg1
		has "$stderr" "$name: argN may not be the source's"
	done
	for words in 'f arg1' 'f.lto_priv.12 arg1' 'f.cfi arg1' 'f.isra.0 %di'; do
		# shellcheck disable=SC2086 # two words
		exits 0 uprobe -nx names $words
		lacks "$stderr" argN
	done
}

# bats test_tags=one_build
@test "a run with -x takes the instances of a Go generic, stripped or not" {
	export CGO_ENABLED=0 GOCACHE=$ROOT/build/go/cache GOENV=off GOFLAGS='' GOPROXY=off GOTOOLCHAIN=local
	go build -ldflags=-w -o generic "$SOURCES/files/generic.go"
	go build -ldflags='-s -w' -o generic-stripped "$SOURCES/files/generic.go"
	for pair in 'main.Largest|main\.Largest\[' 'main.(\*Stack).Push|main\.\(\*Stack\[.*\]\)\.Push$'; do
		expected=$(nm generic | cut -c 18- | sed -n 's/^[Tt] //p' | grep -E "^${pair#*|}" | sort | paste -sd ' ')
		has "$expected" ' '
		same "$(watched generic "${pair%|*}" -x)" "$expected"
		same "$(watched generic-stripped "${pair%|*}" -x | wc -w)" "$(wc -w <<<"$expected")"
	done
	refuses 1 'only as the clone main.Largest[' uprobe -nx generic main.Largest
	exits 2 uprobe -cx generic main.Largest arg1
	has "$stderr" 'hidden argument'
}

@test "a folded function is named, by whichever linker and whichever twin" {
	for file in mold lld gold; do
		exits 0 uprobe -nx $file twin_b
		has "$stderr" 'include calls of twin_a (as twin_b)'
		exits 0 uprobe -n $file twin
		has "$stderr" 'include calls of twin_b (as twin_a)'
	done
	echo 'namespace shop { int in(int n) { return n + 9; } int out(int n) { return n + 9; } }
		int main() {}' | g++ -O1 -x c++ -ffunction-sections -fuse-ld=lld -Wl,--icf=all -o shop -
	exits 0 uprobe -nDx shop shop::in
	has "$stderr" 'calls of shop::out(int) (as shop::in(int))'
}

@test "an alias is no folded function, as its name or the linker shows" {
	echo 'struct Till { Till(); ~Till(); }; Till::Till() {} Till::~Till() {}
		extern "C" { int get() { return 1; }
		[[gnu::alias("get")]] int __get(), je_get(), obtain();
		[[gnu::alias("get"), gnu::weak]] int fetch(); }' | g++ -x c++ -shared -fPIC -o aliases.so -
	objcopy -R .comment aliases.so unsigned.so
	exits 0 uprobe -nx unsigned.so get
	same "$(grep -o 'calls of .*' <<<"$stderr")" 'calls of obtain (as get)'
	for words in './aliases.so Till' './aliases.so ^get$' './aliases.so fetch' \
		'libc ^malloc$\|open\|^str\|^p*read\|^p*write\|^pthread'; do
		exits 0 uprobe -n "${words% *}" "${words#* }"
		lacks "$stderr" 'one body'
	done
}

# offset_by_objdump FILE LABEL
offset_by_objdump() { objdump -dF "$1" | sed -n "s/^[0-9a-f]* <$2> (File Offset: \(.*\)):/\1/p" | grep .; }

@test "a global label in code is selected by its whole name" {
	for file in mold lld gold labels; do
		same "$(probed_offsets -x $file bare)" "$(offset_by_objdump $file bare)"
	done
	same "$(probed_offsets -R labels '^secret$')" "$(offset_by_objdump labels secret)"
	same "$(listed -x labels 'bare\|bare_metal')" 'bare bare_metal'
	same "$(listed labels bare)" bare_metal
	same "$(listed -x labels '.*')" "$(listed labels)"
	for name in local datum text_end; do
		refuses 1 'no function matches' uprobe -nx labels $name
	done
}

@test "a label inside a function takes no return probe, and one on data or inside an instruction none" {
	same "$(probed_offsets -x labels inner)" "$(offset_by_objdump labels inner)"
	refuses 1 'inside a function' uprobe -nrx labels inner
	refuses 1 skipped uprobe -nx labels table
	refuses 1 'may lie inside an instruction' uprobe -nx labels split
}

@test "an entry of the PLT is an import, whatever mold calls it" {
	has "$(nm mold)" 'printf$plt'
	refuses 1 'imported from a library: it is in libc.so.6' uprobe -n mold printf
	lacks "$(uprobe -l names)" '$plt'
}
