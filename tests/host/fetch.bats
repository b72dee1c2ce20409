# Fetch arguments, as each architecture's kernel is given them.
# shellcheck disable=SC2016,SC2154 # $retval is the kernel's, and bats' run sets $stderr
load helpers

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	for target in x86_64 i386 aarch64 armv7a powerpc64le riscv64 mips; do
		bare "$target-linux-gnu" -mno-relax -Qunused-arguments -o "$target" "$SOURCES/bare.c"
	done
	bare powerpc64-linux-gnu -o elfv1 "$SOURCES/descriptors.s"
	poke elfv1 48 00000001
	# lld 14 links neither of these, and only the header's machine matters here.
	cp elfv1 s390x && poke s390x 18 0016
	cp riscv64 loongarch && poke loongarch 18 0201
}

setup() { cd "$BATS_FILE_TMPDIR" || return; }

# becomes FILE TYPED EXPECTED [OPTION]
becomes() {
	exits 0 uprobe -qnf "${@:4}" "./$1" '^target$' "$2" && same "$(cut -d ' ' -f 3- <<<"$output")" "$3"
}

@test "the kernel's syntax passes through" {
	for typed in '%di' '-8(%bp)' 'n=+0(+u8(%si)):ustring' '$comm:string' '@0x1000:string' '$stack3' \
		'\"arg1"' 'bits=+0(%di):b4@2/32' 'args=%ax' '%di %si'; do
		becomes x86_64 "$typed" "$typed"
	done
}

@test "argN, retval, :string and full register names on x86-64" {
	becomes x86_64 'arg1 $arg2 size=arg3:u64' 'arg1=%di arg2=%si size=%dx:u64'
	becomes x86_64 'arg4 arg5 arg6 arg7 arg8:s32' 'arg4=%cx arg5=%r8 arg6=%r9 arg7=+8(%sp) arg8=+16(%sp):s32'
	becomes x86_64 'path=arg1:string +8(arg2):u32' 'path=+0(%di):string +8(%si):u32'
	becomes x86_64 'arg7:string %si:ustring bytes=arg1:u8[4]' 'arg7=+0(+8(%sp)):string +0(%si):ustring bytes=+0(%di):u8[4]'
	becomes x86_64 '%rdi -8(%rbp) %esi %r8d:s32' '%di -8(%bp) %si:x32 %r8:s32'
	becomes x86_64 'retval s=retval:string +4($retval)' '$retval s=+0($retval):string +4($retval)' -r
}

@test "names that would clash with the kernel's defaults are kept apart" {
	becomes x86_64 'arg2 +8(arg2) arg2:string' 'arg2=%si arg2_2=+8(%si) arg2_3=+0(%si):string'
}

@test "each architecture's first argument, last register and first stack slot" {
	becomes i386 'arg1 arg2:s32 %eax' 'arg1=+4(%sp):x32 arg2=+8(%sp):s32 %ax:x32'
	becomes aarch64 'arg1 arg8 arg9 %w1' 'arg1=%x0 arg8=%x7 arg9=+0(%sp) %x1:x32'
	becomes armv7a 'arg1 arg4 arg5 top=%r13' 'arg1=%r0 arg4=%r3 arg5=+0(%sp):x32 top=%sp'
	becomes powerpc64le 'arg1 arg8 arg9' 'arg1=%r3 arg8=%r10 arg9=+96(%r1)'
	becomes elfv1 'arg1 arg9:s32' 'arg1=%r3 arg9=$stack14:s32'
	becomes s390x 'arg1 arg5 arg6' 'arg1=%r2 arg5=%r6 arg6=$stack20'
	becomes riscv64 'arg1 arg8 arg9' 'arg1=%a0 arg8=%a7 arg9=+0(%sp)'
	becomes loongarch 'arg1 arg8 arg9 %a0' 'arg1=%r4 arg8=%r11 arg9=+0(%r3) %r4'
	refuses 2 'calling convention is not known' uprobe -n ./mips '^target$' arg1
}

# compilers_register TARGET EXPRESSION: where clang has it on entry, in the kernel's spelling.
compilers_register() {
	clang --target="$1-linux-gnu" -O2 -S -x c -o - - <<-END |
		void f(long a1, long a2, long a3, long a4, long a5, long a6, long a7, long a8)
		{
			__asm__ volatile("/* held in %0 */" : : "r"($2));
		}
	END
		sed -nE 's/.*held in %?([a-z0-9]+).*/\1/p' | sed -E 's/^r([a-z]{2})$/\1/; s/^[0-9]/r&/'
}

@test "every argument register is the one that clang uses" {
	local row

	for row in x86_64:6 aarch64:8 armv7a:4 powerpc64le:8 s390x:5 riscv64:8; do
		for number in $(seq "${row#*:}"); do
			becomes "${row%:*}" "arg$number" "arg$number=%$(compilers_register "${row%:*}" "a$number")"
		done
	done
	# clang 14 has no LoongArch; these are from its psABI.
	becomes loongarch "$(echo arg{1..8} %a{0..7})" \
		"$(for n in {1..8}; do echo "arg$n=%r$((n + 3))"; done | xargs) $(echo %r{4..11})"
}

@test "%fp is clang's frame pointer, and a half register is half of its own whole" {
	for target in aarch64 riscv64; do
		becomes $target %fp "%$(compilers_register $target '__builtin_frame_address(0)')"
	done
	becomes armv7a "%$(compilers_register armv7a '__builtin_frame_address(0)')" %fp
	becomes aarch64 "$(echo %w{0..7})" "$(echo %x{0..7}:x32)"
	becomes x86_64 "$(echo %r{ax,bx,cx,dx,si,di,bp,sp,ip,flags})" "$(echo %{ax,bx,cx,dx,si,di,bp,sp,ip,flags})"
	becomes x86_64 "$(echo %e{ax,bx,cx,dx,si,di,bp,sp,ip,flags} %r{8..15}d)" \
		"$(echo %{ax,bx,cx,dx,si,di,bp,sp,ip,flags,r{8..15}}:x32)"
}

@test "following a pointer on a 32-bit stack gets a warning" {
	exits 0 uprobe -n ./i386 '^target$' arg1:string
	has "$stderr" 'reads 8 bytes'
}

@test "-b sends what uses the return value to the return probe, and the rest to the entry" {
	becomes x86_64 'n=arg1 r=retval:s32 %si' $'n=%di %si\nr=$retval:s32' -b
}

@test "an argument in the wrong kind of probe is an error with the cure" {
	refuses 2 'use -b' uprobe -nr ./x86_64 '^target$' '+0(arg1)'
	refuses 2 'use -r or -b' uprobe -n ./x86_64 '^target$' retval
	refuses 2 'from 1' uprobe -n ./x86_64 '^target$' arg0
}

@test "an added probe warns of what only a run gets right: a failed read on the way, a wide result" {
	bare i386-linux-gnu -o narrow "$SOURCES/bare.c"
	bare x86_64-linux-gnu -o wide "$SOURCES/bare.c"
	for argument in '+0(+8(arg1))' '+0(+8(arg1)):string' 'arg1:string[2]' '+0(@0x1000)'; do
		exits 0 uprobe -n ./wide . "$argument"
		has "$stderr" "$argument: if a pointer on the way cannot be read, an added probe shows old bytes"
	done
	exits 0 uprobe -nb ./wide . '+8(arg1)' arg1:string arg7:string retval:s64
	lacks "$stderr" 'an added probe'
	exits 0 uprobe -nfr ./narrow . retval:s64
	has "$stderr" 'retval:s64: an added probe has only the low half'
}

@test "an argument never becomes a comment or a second command" {
	for typed in $'%di\n-:uprobes/other' '%di#x' $'%di\r' $'\\"\xa0"' $'\e[2J'; do
		refuses 2 'cannot hold' uprobe -n ./x86_64 '^target$' "$typed"
		lacks "$stderr" $'\e'
	done
}
