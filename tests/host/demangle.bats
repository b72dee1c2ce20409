#!/usr/bin/env bats
# The demanglers alone, through tests/tools/demangle/filter.c. The oracle is c++filt -i.

load ../tools/assert

setup() {
	export LC_ALL=C
	export DEMANGLE_FILTER=${DEMANGLE_FILTER:-$BATS_TEST_DIRNAME/../../build/demangle-filter}
	data=$BATS_TEST_DIRNAME/demangle
	tools=$BATS_TEST_DIRNAME/../tools/demangle sources=$BATS_TEST_DIRNAME/../fixtures/demangle
	cd "$BATS_TEST_TMPDIR" || return
}

# filter [OPTION] <lines, on a stack that is a sixteenth of the usual one
filter() {
	(ulimit -s 512 && exec "$DEMANGLE_FILTER" "$@")
}

# column N LIST
column() {
	grep -v -e '^#' -e '^$' "$data/$2" | cut -f "$1"
}

# answers OPTION LINE EXPECTED
answers() {
	same "$(filter "$1" <<<"$2")" "$3"
}

# repeat COUNT TEXT
repeat() {
	awk -v count="$1" -v text="$2" 'BEGIN { while (count--) printf "%s", text }'
}

# agrees FILE: with c++filt on at least 99.99% of its names, and each keeps its words
agrees() {
	local report figure
	report=$("$tools/agreement" -v "$1")
	figure=${report##*$'\n'}
	echo "$report" | tail -n 30
	echo "# $figure" >&3
	awk -v percent="${figure%%\%*}" 'BEGIN { exit !(percent >= 99.99) }'
	"$tools/function-names" "$1" >symbols
	keep_their_words <symbols
}

keep_their_words() {
	filter -w >verdicts
	grep -q sound verdicts
	same "$(grep '^lost' verdicts)" ''
}

# compiles_to OBJECT <names: it holds those, agrees with c++filt and has no name that we cannot read
compiles_to() {
	sort >expected
	agrees "$1"
	filter <symbols | sort -u >names
	same "$(comm -23 expected names)" ''
	same "$(filter -s <symbols | grep -v -e ok -e plain)" ''
}

# library_of PROGRAM NAME
library_of() {
	ldd "$1" | awk -v name="$2" 'index($1, name) == 1 { print $3 }'
}

# doubling LEVELS: parameters a<int>, a<a<int>, a<int> >, ..., each made of two of the one before
doubling() {
	awk -v levels="$1" 'function id(n, digit) {
		digit = substr("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ", n % 36 + 1, 1)
		return (n < 36 ? "" : id(int(n / 36))) digit
	}
	BEGIN {
		printf "1aIiE"
		for (i = 0; i < levels; i++) printf "S_IS%s_S%s_E", id(i), id(i)
	}'
}

# rust_doubling LEVELS: the generic arguments of a::b, each a tuple of two of the one before
rust_doubling() {
	awk -v levels="$1" 'function id(n, digit) {
		digit = substr("0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ", n % 62 + 1, 1)
		return (n < 62 ? "" : id(int(n / 62))) digit
	}
	BEGIN {
		name = "INvC1a1b"
		for (item = "h"; levels--; item = "T" backref backref "E") {
			backref = "B" id(length(name) - 1) "_"
			name = name item
		}
		print "_R" name "E"
	}'
}

@test "the C++ grammar, from g++" {
	g++ -std=c++20 -c "$sources/grammar.cpp" -o grammar.o
	column 1 grammar-cpp.txt | compiles_to grammar.o
}

@test "the C++ grammar, from clang++" {
	clang++ -std=c++20 -c "$sources/grammar.cpp" -o grammar.o
	column 1 grammar-cpp.txt | compiles_to grammar.o
}

@test "Rust's v0 grammar, from rustc" {
	rustc -C symbol-mangling-version=v0 --emit obj "$sources/grammar.rs" -o grammar.o
	column 1 grammar-rs.txt | compiles_to grammar.o
}

@test "Rust's legacy grammar, from rustc" {
	# Where it is no longer the default, it is an unstable option.
	RUSTC_BOOTSTRAP=1 rustc -Z unstable-options -C symbol-mangling-version=legacy --emit obj \
		"$sources/grammar.rs" -o grammar.o
	compiles_to grammar.o <<-'END'
		<shop::Till<u8> as core::fmt::Display>::fmt
		core::ops::function::FnOnce::call_once{{vtable.shim}}
		shop::Count::provided
		shop::Till<u8>::add
		shop::all::{{closure}}
		shop::of
	END
}

@test "the rules that those compilers do not reach read as in c++filt" {
	diff <(column 1 agreed.txt | filter) <(column 2 agreed.txt)
	diff <(column 1 agreed.txt | c++filt -i) <(column 2 agreed.txt)
}

@test "names that are too new for c++filt read naturally" {
	diff <(column 1 beyond.txt | filter) <(column 2 beyond.txt)
}

@test "the known differences from c++filt are as listed" {
	diff <(column 1 differences.txt | filter) <(column 2 differences.txt)
	diff <(column 1 differences.txt | c++filt -i) <(column 3 differences.txt)
}

@test "a name over c++filt's 1,024 bytes is demangled" {
	symbol=_Z1f$(repeat 600 Pi)
	same "$(filter <<<"$symbol")" "$(c++filt -i --no-recurse-limit "$symbol")"
	answers -s "$symbol" ok
}

@test "libstdc++ agrees with c++filt" {
	agrees "$(g++ -print-file-name=libstdc++.so)"
}

# bats test_tags=one_build
@test "libLLVM agrees with c++filt" {
	agrees "$(library_of "$(command -v clang)" libLLVM)"
}

# bats test_tags=one_build,long
@test "node agrees with c++filt" {
	node=$(node -p process.execPath)
	libnode=$(library_of "$node" libnode)
	agrees "${libnode:-$node}"
}

# bats test_tags=one_build,long
@test "librustc_driver agrees with c++filt" {
	agrees "$(library_of "$(rustc --print sysroot)/bin/rustc" librustc_driver)"
}

@test "the agreement figure counts a difference, and only names that c++filt can read" {
	for symbol in _Z1fv _Z1gv _Z1fIiEKPFvvEv _Z1fDB8_ plain; do
		echo "void of$symbol(void) __asm__(\"$symbol\"); void of$symbol(void) {}"
	done | cc -c -x c - -o few.o
	same "$("$tools/agreement" few.o)" '66.6666% (2 of 3) few.o'
	has "$("$tools/agreement" -v few.o)" _Z1fIiEKPFvvEv
}

@test "the qualified form is the name alone" {
	answers -q _ZN4shop4Till3addEi shop::Till::add
	answers -q _ZNVKR4shop4Till3addEdPKc shop::Till::add
	answers -q _ZN4shop5twiceIiEET_S1_ 'shop::twice<int>'
	answers -q _Z1fIiEPFvvEv 'f<int>'
	answers -q _ZN1aclEi.isra.0.cold 'a::operator()'
	answers -q _ZN1acvT_IiEEv 'a::operator int<int>'
	answers -q _ZN1aIiE1fEvQ1CIT_E 'a<int>::f'
}

@test "the qualified form drops the function's own ABI tags and no others" {
	answers -q _Z1fB5cxx11v f
	answers -q _ZN1aB1x1fB1yB1zI1bB1wEEvv 'a[abi:x]::f<b[abi:w]>'
}

@test "the qualified form keeps what leads up to the name" {
	answers -q _ZThn8_N1a1fEi 'non-virtual thunk to a::f'
	answers -q _ZTW1x 'TLS wrapper function for x'
	answers -q _ZZ1fiENKUlcE_clEc 'f(int)::{lambda(char)#1}::operator()'
}

@test "the qualified form of a Rust name is its full form" {
	answers -q _ZN4shop3add17h0123456789abcdefE shop::add
	answers -q _RINvC4shop3addhE 'shop::add::<u8>'
}

@test "other names are plain" {
	for symbol in '' _ main Z1fv _start _RTLD _R _GLOBAL_ _GLOBAL__sub_I_main.cpp; do
		answers -s "$symbol" plain
	done
}

@test "damaged names are malformed" {
	for symbol in _Z _Z9f _Z1fS_ _Z1fT_ _Z1fIT_EvT_ _Z1fvE _Z1fv.A _ZC1v _ZNE _Z99999999999999999999f \
		_Z1fSZZZZZZZZZZZZZZZZ_ _GLOBAL__I_ _RC _RC9a _RNvB9_1a _RNvC1a1b- _RCu1_ _RCu9zzzzzzzzz \
		_RIC1aKb2_E _RIC1aKh_E _RIC1aKRe6_E; do
		answers -s "$symbol" malformed
	done
}

@test "every cut and every one-byte gap in the listed names gets an answer that keeps its words" {
	for list in agreed.txt beyond.txt differences.txt; do
		column 1 "$list"
	done | awk '{
		for (i = 1; i <= length($0); i++) print substr($0, 1, i) "\n" substr($0, 1, i - 1) substr($0, i + 1)
	}' >symbols
	keep_their_words <symbols
	same "$(wc -l <verdicts)" "$(wc -l <symbols)"
}

@test "a symbol may have 65,536 bytes" {
	answers -s "_Z65528$(repeat 65528 a)v" ok
	answers -s "_Z65529$(repeat 65529 a)v" 'over limit'
}

@test "a demangled name may have 262,143 bytes" {
	# Five parameters of 52,000 bytes and ten bytes of punctuation follow the name.
	parameters=52000$(repeat 52000 a)S_S_S_S_
	answers -s "_Z2133$(repeat 2133 f)$parameters" ok
	answers -s "_Z2134$(repeat 2134 f)$parameters" 'over limit'
}

@test "a C++ name may have 32,768 parts" {
	answers -s "_Z1f$(repeat 16382 i)" ok
	answers -s "_Z1f$(repeat 16383 i)" 'over limit'
}

@test "rules may nest 512 deep" {
	answers -s "_Z1f$(repeat 509 P)i" ok
	answers -s "_Z1f$(repeat 510 P)i" 'over limit'
	answers -s "_RIC1a$(repeat 510 R)hE" ok
	answers -s "_RIC1a$(repeat 511 R)hE" 'over limit'
}

@test "each rule that can nest stops at the limit" {
	for start in _Z1f:{P,PK,A_,PF,M,1aI,Dp,U1a,Z,Z1fvE,N1aUl,NDTst,N1acv,DOst} _Z1fI:{J,Tp,Tt,L_Z1fI} \
		_Z1fDT:{ng,cl,il,sr1aIX,rqQ,di1a} _Z:{Th_,GA} _R:{Nv,I,M,Y} _RIC1a:{S,T,F,DIC1a} \
		_RIC1aK:{R,A,VC1aT} _RIC1aWh:O; do
		symbol=${start%:*}$(repeat 3000 "${start#*:}")
		same "$start $(filter -s <<<"$symbol")" "$start over limit"
	done
	answers -s "_ZN$(repeat 3000 1a)E" 'over limit'
	answers -s "_Z1fv$(repeat 3000 .a)" 'over limit'
}

@test "a back-reference into itself stops at the limit" {
	answers -s _RNvB_1a 'over limit'
	answers -s _RIC1aKRB4_E 'over limit'
}

@test "a name that doubles at each step stops at the limit" {
	answers -s "_Z1f$(doubling 10)" ok
	answers -s "_Z1f$(doubling 200)" 'over limit'
	answers -s "$(rust_doubling 10)" ok
	answers -s "$(rust_doubling 200)" 'over limit'
}

@test "work that prints nothing stops at the limit too" {
	# The search for a pack, expansions of expansions, and a conversion's two readings.
	answers -s "_Z1fDpF$(doubling 200)E" 'over limit'
	answers -s "_Z1fIJ$(repeat 200 JE)EEv$(repeat 8 DpFT_)v$(repeat 8 E)" 'over limit'
	answers -s "_ZN1acv$(repeat 100 T_I)i$(repeat 100 E)Ev" 'over limit'
	answers -s "_RCu60000$(repeat 60000 a)" 'over limit'
}

@test "words from the source are kept" {
	for word in CollectGarbage parse_expr Heap add internal String m992 v8 sha256Update; do
		answers -k "$word" kept
	done
	answers -i CollectGarbage kept
}

@test "words of a printer, and their parts, are not kept" {
	for word in operator perato std string char_traits unsigned anonymous lambda thunk ull \
		reinterpret_cast closure usize dyn a 992 5ul u8 char16_t t32x T1 _26; do
		answers -k "$word" invented
	done
	answers -i String invented
	answers -i OPERATOR invented
}

@test "only a symbol that spells letters in a code may hide words" {
	answers -w _RINvC1a1bKRe48656170_E hides
	answers -w "_ZN8\$u48\$eap17h0123456789abcdefE" hides
	answers -w "_ZN6m\$u39\$17h0123456789abcdefE" hides
	answers -w "_ZN10\$LT\$a\$u20\$17h0123456789abcdefE" sound
	answers -w _RNvC1au9bcher_kva sound
	answers -w _RINvC1a1bKj1_ReNtC1a6ResultE sound
	answers -w _ZN4Heap3addEv sound
}
