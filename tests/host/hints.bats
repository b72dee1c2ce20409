#!/usr/bin/env bats
# What is said of a near miss: in REGEXP, FILE, a number, a fetch argument or a filter.
# shellcheck disable=SC2154,SC2016 # bats' run sets stderr, and the loader expands $ORIGIN
load helpers

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	library names read_line SSL_read _ZN4shop4Till3addEi
	echo 'int deep(void) { return 1; }' | gcc -x c -shared -fPIC -Wl,-soname,libdeep.so.3 -o libdeep.so.3 -
	echo 'int near(void) { return 1; }' | gcc -x c -shared -fPIC -o libnear.so - -x none \
		-Wl,--no-as-needed,-rpath,'$ORIGIN' libdeep.so.3
	echo 'int near(void); int main(void) { return near(); }' |
		gcc -x c -s -o program - -L. -lnear -Wl,-rpath,'$ORIGIN'
	# Its code lies one page above its offsets, and each function takes a page.
	for name in _start second third; do
		echo ".balign 4096; .globl $name; .type $name, @function; $name: ret; .size $name, 1"
	done | gcc -x assembler -nostdlib -static-pie -fuse-ld=lld -o paged -
}

setup() { cd "$BATS_FILE_TMPDIR" || return; }

# hint OPTIONS FILE REGEXP
hint() { uprobe -l"$1" "${@:2}" 2>&1 | sed "s/.*no function matches '[^']*'; //"; }

@test "an option is named only if it gives a match" {
	same "$(hint '' names Read_Line)" 'try -i'
	same "$(hint '' names till::add)" 'try -Di'
	same "$(hint '' names 'ssl_(read|write)')" 'try -Ei'
	same "$(hint x names read)" 'without -x it matches read_line and more'
	for regexp in shop::nothing 'this|that' '*none*'; do
		same "$(hint '' names "$regexp")" 'it may have been inlined; -l lists the functions'
	done
}

@test "a glob is translated" {
	same "$(hint '' names '*read*')" "it is read as a regexp, not as a glob; try '.*read.*'"
	has "$(hint x names 'SSL_*')" "try 'SSL_.*'"
	has "$(hint '' names 'rea?_line')" "try 'rea._line'"
	has "$(hint '' names '*Till::*')" "try -D and '.*Till::.*'"
}

@test "the dependency that has the name is named, in place of 'stripped'" {
	same "$(hint '' ./program near)" "it is imported from a library: it is in libnear.so ($PWD/libnear.so)"
	same "$(hint '' ./program deep)" "it is in libdeep.so.3 ($PWD/libdeep.so.3)"
	has "$(hint '' libpthread pthread_create)" 'it is in libc.so.6'
	has "$(hint '' ./program alloc)" stripped
	cp program "$BATS_TEST_TMPDIR"
	same "$(hint '' "$BATS_TEST_TMPDIR/program" near)" 'it is imported from a library that was not found'
}

@test "a library's name without lib is completed" {
	refuses 2 'try libdeep' uprobe -c deep deep -- ./program
	refuses 2 'try libresolv' uprobe -l resolv
	refuses 2 'No such file' uprobe -l deep
	lacks "$stderr" try
}

@test "a number that is one function's address and another's offset names both" {
	second=$(readelf_offsets paged second) first=$(readelf_offsets paged _start)
	same "$(nm paged | awk '$3 == "_start" { print $1 }')" "$(printf %016x "$second")"
	for number in "$second" "${second#0x}"; do
		exits 0 uprobe -l paged "$number"
		has "$output" _start
		has "$stderr" "the address of _start; as a file offset it is second, which @$second selects"
	done
	for number in "$first" "${first#0x}"; do
		refuses 1 "as a file offset it is _start, which @$first selects" uprobe -n paged "$number"
	done
	for words in "paged @$second" 'names 0x1004'; do
		# shellcheck disable=SC2086 # two words
		exits 0 uprobe -l $words
		same "$stderr" ''
	done
}

@test "a bad type or register is named as typed, with the valid ones; -n only warns" {
	scratch_tracefs
	for mode in -x -tx -cbx; do
		refuses 2 'x=+8(arg1):double: unknown type; the types are u8 ' uprobe $mode names SSL_read 'x=+8(arg1):double'
		refuses 2 '%xmm0: is no register that the kernel can read; on x86-64 those are ax ' \
			uprobe $mode names SSL_read arg1 %xmm0
	done
	for word in arg1: arg1:u 'arg1:int[2]' arg1:bool %r16 %r08 %r7 % %al; do
		refuses 2 "uprobe: $word: " uprobe -x names SSL_read "$word"
	done
	same "$(<"$UPROBE_TRACEFS/uprobe_events")" ''
	exits 0 uprobe -nx names SSL_read arg1:double
	has "$output" 'arg1=%di:double'
	has "$stderr" 'a real run would be refused: arg1:double: unknown type'
	exits 0 uprobe -x names SSL_read %r8 %r15:s8 %edi %orig_ax 'arg1:x16[4]' arg2:b1@2/32 arg3:ustring arg4:char
	same "$stderr" ''
}

@test "a filter that seeks an unsigned value below 0 is an error that gives the cure" {
	refuses 2 'retval is unsigned, so it is never negative; fetch it as retval:s32 for an int, or retval:s64' \
		uprobe -tb -w 'retval < 0' names SSL_read
	refuses 2 'fetch it as fd=arg1:s32' uprobe -t -w 'n == 1 && (fd==-1)' names SSL_read fd=arg1:u32 n=arg2
	refuses 2 'arg2 is unsigned' uprobe -c -w 'arg2<0x0' names SSL_read arg2
	refuses 2 tracefs uprobe -cr -w 'retval <= 0' names SSL_read
	has "$stderr" 'retval is unsigned'
	for filter in 'fd < 0' 'n < 1' 'n > 0' 'text == "n < 0"' 'other_n < 0'; do
		refuses 2 tracefs uprobe -t -w "$filter" names SSL_read fd=arg1:s32 n=arg2 text=arg3:string other_n=arg4:s32
		lacks "$stderr" unsigned
	done
}

# cures FILE REGEXP NAME: the hint's command selects the function of that name.
cures() {
	local said

	said=$(hint Dx "$1" "$2")
	has "$said" 'the file spells it otherwise; try -DFx '
	said=${said#*-DFx \'}
	has "$(listed -DFx "$1" "${said%\'*}")" "$3"
}

@test "a Rust method is found by its type or its trait, in both manglings" {
	cat >space.rs <<-'END'
		pub struct Workspace(pub u32);
		pub struct Holder<T>(pub T);
		pub trait Shape { fn area(&self) -> u32; }
		impl Workspace { #[inline(never)] pub fn new(n: u32) -> Self { Self(n + 1) } }
		impl Shape for Workspace { #[inline(never)] fn area(&self) -> u32 { self.0 * 3 } }
		impl<T> Holder<T> { #[inline(never)] pub fn wrap(t: T) -> Self { Self(t) } }
		#[no_mangle] pub fn entry() -> u32 { Holder::wrap(Workspace::new(1)).0.area() }
	END
	for scheme in '' '-C symbol-mangling-version=v0'; do
		# shellcheck disable=SC2086 # two words
		rustc --crate-type lib --emit obj $scheme space.rs
		gcc -shared -o space.so space.o
		cures space.so Workspace::new 'Workspace'
		cures space.so Workspace::area '<space::Workspace as space::Shape>::area'
		cures space.so Shape::area '<space::Workspace as space::Shape>::area'
		cures space.so Holder::wrap 'Holder<'
		has "$(hint D space.so Workspace::wrap)" inlined
	done
	same "$(hint '' space.so Workspace::new)" "the file spells it otherwise; try -DFx '<space::Workspace>::new'"
}

@test "C++ is found without its template arguments and ABI tags, and Go without its receiver's star" {
	g++ -shared -fPIC -o stack.so -x c++ - <<-'END'
		template <class T> struct Stack { void push(T) {} };
		template struct Stack<int>;
		template struct Stack<Stack<char>>;
		struct [[gnu::abi_tag("v2")]] Name { int size(); };
		int Name::size() { return 0; }
	END
	cures stack.so Stack::push '>::push('
	has "$(hint '' stack.so Stack::push)" 'or list the others by -lD with push'
	cures stack.so Name::size 'Name[abi:v2]::size()'
	library gopher 'net/http.(*conn).serve' 'main.(*List[go.shape.int]).Add' main.Point.Len
	cures gopher http.conn.serve 'net/http.(*conn).serve'
	cures gopher List.Add 'main.(*List[go.shape.int]).Add'
	cures gopher 'main.(*Point).Len' main.Point.Len
	has "$(hint '' gopher main.conn.serve)" inlined
}

@test "a near miss in a stripped file says that it is stripped" {
	echo 'static int parse(void) { return 1; } int PARSE_all(void) { return parse(); }
		int main_parser(void) { return 2; }' | gcc -x c -shared -fPIC -s -o bare.so -
	has "$(hint '' ./bare.so parse_)" 'try -i; but the file is stripped; install'
	has "$(hint x ./bare.so parse)" 'without -x it matches main_parser; but the file is stripped'
	has "$(hint '' ./bare.so,names parse_)" 'try -i; but ./bare.so is stripped'
	lacks "$(hint '' names,paged nothing)" stripped
}

@test "a library that dlopen loads later is named, or else that there may be one" {
	mkdir -p plugins
	for name in known given; do
		echo "int $name(void) { return 1; }" | gcc -x c -shared -fPIC -o plugins/lib$name.so -
	done
	echo '#include <dlfcn.h>
		int main(int n, char **words) { return !dlopen(n > 1 ? words[1] : "libknown.so", RTLD_NOW); }' |
		gcc -x c -o host - -Wl,-rpath,'$ORIGIN/plugins'
	./host
	for file in '*' ./host; do
		refuses 1 "it is in libknown.so ($PWD/plugins/libknown.so), which" uprobe -cx "$file" known -- ./host
		has "$stderr" 'host may load later with dlopen; give that path as FILE'
		refuses 1 "$PWD/plugins/libgiven.so" uprobe -cx "$file" given -- ./host plugins/libgiven.so
		refuses 1 'host loads later with dlopen, which must be given as FILE' uprobe -cx "$file" given -- ./host
	done
	refuses 1 'program is stripped' uprobe -cx '*' given -- ./program
	lacks "$stderr" dlopen
	refuses 1 'a program that sh starts' uprobe -cx '*' near -- sh -c ./program
}
