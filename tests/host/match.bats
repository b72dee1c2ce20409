# Which names a REGEXP selects.
# shellcheck disable=SC2154 # bats' run sets $stderr
load helpers

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	library names malloc calloc malloc_trim __libc_malloc Malloc 'put(int)' 'a+b' dead \
		'main.(*conn).serve' 'void start' café 'pkg@v1.2/x.Run'
	gcc -O1 -no-pie -o program "$SOURCES/basic.c"
	gcc -O1 -shared -fPIC -Wl,--version-script="$SOURCES/versions.map" -o versions-full "$SOURCES/versions.c"
	strip -o versions versions-full
	g++ -O1 -o shop "$SOURCES/shop.cc"
	rustc -o rust-default "$SOURCES/shop.rs"
	rustc -Csymbol-mangling-version=v0 -o rust-v0 "$SOURCES/shop.rs"
}

setup() { cd "$BATS_FILE_TMPDIR" || return; }

address_of() { nm "$1" | awk -v name="$2" '$3 == name { print $1 }'; }

@test "REGEXP is unanchored GNU basic syntax" {
	same "$(listed ./names malloc)" '__libc_malloc malloc malloc_trim'
	same "$(listed ./names '^malloc$\|^calloc')" 'calloc malloc'
	same "$(listed ./names 'put(int)')" 'put(int)'
	same "$(listed ./names 'a+b')" 'a+b'
	same "$(listed ./names '^[cM]al\{2\}oc')" 'Malloc calloc'
}

@test "only the name is matched, not readelf's line" {
	refuses 1 'no function matches' uprobe -n ./program 'FUNC\|GLOBAL'
}

@test "-E, -F, -i and -x are grep's" {
	same "$(listed -E ./names '^(m|c)al+oc$')" 'calloc malloc'
	same "$(listed -F ./names '.(*conn).')" 'main.(*conn).serve'
	same "$(listed -ix ./names MALLOC)" 'Malloc malloc'
	same "$(listed -x ./names 'mal\|malloc\|malloc_t')" malloc
	same "$(listed -Fx ./names $'calloc\n\na+b\n')" 'a+b calloc'
	same "$(listed -Ex ./names $'c.*c\ndead')" 'calloc dead'
	same "$(listed -x ./names '\(.\)ea\1')" dead
}

@test "each line of REGEXP numbers its own groups, as in grep" {
	cd "$BATS_TEST_TMPDIR"
	printf '%s\n' aa ab abab ba bb cc cd dd xyyx xyxy eee plain 1 | tee all | library lib
	many=$(printf '\\(%s\\)\\1\n' {m..w} d)
	for regexp in $'\\(a\\)b\n\\(b\\)\\1' $'\\(a\\)\\1\nplain\n\n\\(x\\)\\(y\\)\\2\\1\n\\(c\\)d' \
		"$many" $'\\(z*\\)q\n\\(e\\)\\1\\{2,\\}' $'[\\1]\n^cd$'; do
		for options in -G -x -i; do
			same "$(listed ${options%-G} ./lib "$regexp")" \
				"$(grep $options -e "${regexp//$'\n\n'/$'\n'}" all | sort | xargs)"
		done
	done
	refuses 2 'bad regexp' uprobe -l ./lib $'\\(a\\)\n\\1'
}

@test "a leading space also matches the start of the name" {
	same "$(listed ./names ' malloc')" 'malloc malloc_trim'
	same "$(listed ./names ' start\| calloc')" 'calloc void start'
	same "$(listed ./versions ' api@')" 'api@@V2 api@V1'
}

@test "a bare name selects every version, and @ picks one" {
	for file in ./versions ./versions-full; do
		same "$(probed_offsets $file '^api$')" "$(readelf_offsets versions-full old_api new_api)"
		same "$(probed_offsets $file '^api@V1$')" "$(readelf_offsets versions-full old_api)"
		same "$(probed_offsets -Fx $file 'api@@V2')" "$(readelf_offsets versions-full new_api)"
		refuses 1 'no function matches' uprobe -n $file V1
	done
}

@test "an @ inside a Go name is no version" {
	same "$(listed ./names 'x.Run$')" 'pkg@v1.2/x.Run'
}

@test "bytes are compared in any locale" {
	for locale in C C.UTF-8 POSIX tr_TR.UTF-8; do
		same "$(LC_ALL=$locale listed ./names '^caf..$')" café
		LC_ALL=$locale refuses 1 'no function matches' uprobe -l -i ./names 'CAFÉ'
	done 2>/dev/null
}

@test "an address selects the function that starts there" {
	address=$(address_of program target)
	for form in "$address" "0x$address" "$(printf %x "0x$address")"; do
		same "$(probed_offsets ./program "$form")" "$(readelf_offsets program target)"
	done
	same "$(listed ./program "0x$address")" 'target target_alias'
}

@test "bare hex is a name first, and 0x is always an address" {
	library hex other 1000 0x1000
	same "$(probed_offsets ./hex 1000)" '0x1004 0x1008'
	same "$(probed_offsets ./hex 0x1000)" 0x1000
}

@test "an address inside an instruction needs -f, and must be in code" {
	inside=$(printf %x $((0x$(address_of program target) + 1)))
	refuses 1 'inside an instruction' uprobe -n ./program "0x$inside"
	refuses 1 'no function matches' uprobe -nf ./program "$inside"
	same "$(probed_offsets -f ./program "0x$inside")" "$(printf %#x $(($(readelf_offsets program target) + 1)))"
	refuses 2 'not in executable code' uprobe -nf ./program "0x$(address_of program _IO_stdin_used)"
	refuses 2 'not in executable code' uprobe -nf ./program 0x111111111111111111111
}

@test "no match is exit 1 with a hint" {
	refuses 1 'imported from a library' uprobe -n ./program '^printf$'
	refuses 1 'imported from a library' uprobe -n ./program ' printf@'
	refuses 1 'try -D' uprobe -n ./shop 'Till::add'
	refuses 1 'try -E' uprobe -n ./names 'malloc|calloc'
	refuses 1 'try -DE' uprobe -n ./shop 'Till::(add|sub)'
	refuses 1 'try -F' uprobe -n ./names 'main.(*conn).serve'
	refuses 1 'stripped' uprobe -n ./versions old_api
	refuses 1 'inlined' uprobe -l ./program nothing
}

@test "a bad regexp is one line and exit 2" {
	for regexp in '\(' '[a' 'a\{2,1\}' '[[:nothing:]]'; do
		refuses 2 'bad regexp' uprobe -n ./names "$regexp"
		same "$(wc -l <<<"$stderr")" 1
	done
}

@test "-D matches what c++filt prints, and other names stay" {
	same "$(uprobe -lD ./shop | cut -f 4)" "$(uprobe -l ./shop | cut -f 4 | c++filt -i)"
	same "$(probed_offsets -D ./shop '^shop::Till::operator()(char const\*, unsigned int) const$')" \
		"$(readelf_offsets shop _ZNK4shop4TillclEPKcj)"
	same "$(probed_offsets -D ./shop 'shop::twice<unsigned long long>')" "$(readelf_offsets shop _ZN4shop5twiceIyEET_S1_)"
	same "$(probed_offsets -Dx ./shop main)" "$(readelf_offsets shop main)"
}

@test "-Dx takes the qualified name as whole, and so selects every overload" {
	same "$(listed -Dx ./shop shop::Till::add)" 'shop::Till::add(char const*) shop::Till::add(int)'
	same "$(listed -DFx ./shop 'shop::Till::add(int)')" 'shop::Till::add(int)'
	same "$(listed -Dx ./shop 'shop::twice<int>')" 'int shop::twice<int>(int)'
	refuses 1 'no function matches' uprobe -lDx ./shop Till::add
}

@test "Rust in both manglings, where equal names stay separate probes" {
	for file in ./rust-default ./rust-v0; do
		mapfile -t price < <(nm $file | awk '/Item.*5price/ { print $3 }')
		mapfile -t scale < <(nm $file | awk '/5stock5scale/ { print $3 }')
		same "${#scale[@]}" 2
		same "$(probed_offsets -Dx $file '<shop::stock::Item as shop::Price>::price')" "$(readelf_offsets $file "${price[@]}")"
		same "$(probed_offsets -D $file '^shop::stock::scale')" "$(readelf_offsets $file "${scale[@]}")"
	done
}

@test "a malformed name stays mangled, can be matched, and is counted by -v" {
	library broken _ZN4shop4TillE3 _ZN4shop5wholeEv "_Z4deep$(printf 'P%.0s' {1..100000})i"
	exits 0 uprobe -vlD ./broken 'shop\|deep'
	has "$output" _ZN4shop4TillE3
	has "$output" 'shop::whole()'
	has "$output" _Z4deepPPP
	has "$stderr" '2 names stay mangled'
}

# bats test_tags=one_build
@test "the literal shortcut selects what the slow path and grep do" {
	"$ROOT/tests/tools/shortcut" "$(g++ -print-file-name=libstdc++.so.6)" ./rust-default ./rust-v0
}

@test "the shortcut finds words that are spelled in a code, and digits that a printer adds" {
	hash=17h0123456789abcdefE
	hex() { printf %b "$1" | od -An -v -tx1 | tr -d ' \n'; }
	library coded "_RINvC1a1bKRe$(hex 'a Heap\tof PLENTIFUL9wares')_E" "_RINvC1a1cKe$(hex 'é\nearby')_E" \
		"_ZN11Gar\$u62\$age$hash" "_ZN9item\$u37\$$hash" _Z4halfDF16_ _Z5widerDF32x \
		_Z5countILm5EEvv _RINvC1a1dFGp_RL0_hEuE _Z10int32Arrayv _ZN2ns5Klass4m992Ev
	for word in Heap tof PLENTIFUL9wares nearby Garbage item7 Float16 t32x 5ul _26 int32Array m992; do
		expected=$(uprobe -lD ./coded | grep -e "$word")
		same "$(uprobe -lD ./coded "$word")" "$expected"
		same "$(uprobe -lDi ./coded "${word~~}")" "$expected"
	done
	"$ROOT/tests/tools/shortcut" ./coded
}

@test "the shortcut finds a word wherever it lies in the string table" {
	# An odd size moves the word through every place in a vector and in a stretch of the sieve.
	seq -f 'needle%08g' 20000 | library every
	same "$(uprobe -l ./every needle | wc -l)" 20000
	for length in {0..70}; do
		library last "$(printf "%$((8100 + length))s" '' | tr ' ' .)" "$(printf 'x%.0s' {1..20})needle"
		uprobe -l ./last needle
	done
}

@test "text without an operator is matched as the regexp would be" {
	for options in -G -i -x -ix -E -F -Fx; do
		for text in malloc MALLOC 'a+b' 'put(int)' 'l{2}o' 'm.*c' 'c$' '^c' '[c]a' 'l\{2\}' 'e|b' 'l?o'; do
			same "$(listed -q ${options%-G} ./names "$text")" \
				"$(uprobe -l ./names | cut -f 4 | grep $options -e "$text" | sort | paste -sd ' ')"
		done
	done 2>/dev/null
}
