#!/usr/bin/env bats
# Do no harm: which functions are skipped, and why.
# shellcheck disable=SC2016,SC2154 # $ marks an immediate in assembly; bats' run sets stderr
load helpers

LIBC=$(cc -print-file-name=libc.so.6)

setup() { cd "$BATS_TEST_TMPDIR" || return; }

# states FILE [REGEXP]: NAME=STATE words.
states() { uprobe -l "$@" | awk -F '\t' '{ printf "%s%s=%s", (NR > 1 ? " " : ""), $4, $3 }'; }

# probed ARGUMENT...: the functions that get a probe, sorted, on one line.
probed() { uprobe -qns "$@" | sed 's/^.:\([^ ]*\) .*/\1/; s/__return$//' | sort -u | xargs; }

OWN_CAUSES='forced \(return\): it (is not entered|uses its return|switches stacks|unwinds)'

# fit FILE NAME...: those that do nothing themselves against a return probe, whatever they call.
fit() {
	local name said

	for name in "${@:2}"; do
		said=$(uprobe -nrfx "$1" "$name" 2>&1) || echo "no-$name"
		[[ $said =~ $OWN_CAUSES ]] || echo "$name"
	done | xargs
}

# few_are_unfit FILE PERCENT
few_are_unfit() {
	local all unfit

	all=$(uprobe -qnf "$1" . | wc -l)
	unfit=$(uprobe -nrf "$1" . 2>&1 | grep -E "$OWN_CAUSES" | awk '{ n += $3 == "and" ? $4 + 1 : 1 } END { print n }')
	((unfit > 0 && 100 * unfit < $2 * all))
}

# gets_exits CAUSE FILE NAME: in place of a return probe.
gets_exits() {
	exits 0 uprobe -nrx "${@:2}"
	lacks $'\n'"$output" $'\nr:'
	has "$stderr" "not proven safe: $1"
}

# named FILE NAME...: builds an x86-64 file of harmless functions.
named() {
	for name in "${@:2}"; do
		printf '.type "%s", @function\n"%s": ret\n' "$name" "$name"
	done | bare x86_64-linux-gnu -Wl,-e,0 -x assembler - -o "$1"
}

# assemble TARGET [FLAG...]: ./code from the rows "STATE INSTRUCTION" in ./rows.
assemble() {
	awk '{ $1 = ""; print ".balign 16\n.type f" NR ", %function\nf" NR ":" $0 "\nnop\nnop" }' rows |
		bare "$@" -Wl,-e,0 -x assembler - -o code
}

rows_hold() {
	diff rows <(paste -d ' ' <(uprobe -l code | cut -f 3) <(cut -d ' ' -f 2- rows))
	same "$(uprobe -qn code . | wc -l)" "$(grep -c ^ok rows)"
	same "$(uprobe -qnf code . | wc -l)" "$(wc -l <rows)"
}

# first_instructions TARGET [FLAG...]: each row on stdin holds, and -f forces them all.
first_instructions() {
	cat >rows
	assemble "$@"
	rows_hold
}

# patch_bytes FILE OFFSET ESCAPED_BYTES
patch_bytes() { printf '%b' "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none; }

@test "a fragment that GCC split off is skipped, unless forced" {
	gcc -O2 "$SOURCES/safety/split.c" -o split
	same "$(states split ^total)" 'total.cold=cold total=ok'
	refuses 1 'total.cold: skipped (cold)' uprobe -x split total.cold
	same "$(probed_offsets -f split ^total)" "$(readelf_offsets split total total.cold)"
}

@test "fragments are told from clones and from names that only look alike" {
	named fragments f.cold f.cold.12 f.part.0.cold f.__part.1 f.eh f.warm.0
	same "$(uprobe -l fragments | cut -f 3 | uniq -c | xargs)" '6 cold'
	named others cold f_cold f.colder f.part.0 f.isra.1 f.cold.x '_ZN9a..cold..b1fE'
	same "$(uprobe -l others | cut -f 3 | uniq -c | xargs)" '7 ok'
}

@test "an IFUNC resolver is skipped, unless forced" {
	echo '.globl pick; .type pick, @gnu_indirect_function; pick: ret' |
		cc -shared -nostdlib -x assembler - -o library
	same "$(states library)" pick=ifunc
	refuses 1 'skipped (ifunc)' uprobe -n library pick
	same "$(probed -f library pick)" pick
}

@test "Thumb code is skipped, unless forced" {
	bare armv7a-linux-gnueabihf -mthumb -Wl,-e,begin "$SOURCES/safety/callers.c" -o thumb
	same "$(states thumb ordinary)" ordinary=thumb
	refuses 1 'skipped (thumb)' uprobe -n thumb ordinary
	same "$(probed -f thumb ordinary)" ordinary
}

@test "first instructions: x86-64" {
	first_instructions x86_64-linux-gnu <<-'END'
		ok endbr64
		ok push %r15
		ok mov %fs:0x28,%rax
		ok jmp *f1(%rip)
		ok rep ret
		ok pause
		ok ud2
		ok xgetbv
		ok movsb
		ok movdqu %xmm0,(%rdi)
		ok pxor %xmm0,%xmm0
		ok vaddpd %ymm0,%ymm1,%ymm2
		ok vmovups (%rdi),%zmm0
		ok shlx %rsi,%rdi,%rax
		insn lock decl (%rdi)
		insn notrack jmp *%rax
		insn nopw %cs:(%rax)
		insn int3
		insn hlt
		insn mov %eax,%ss
		insn .byte 0x66,0xe9,0,0
		insn vpxor %xmm0,%xmm0,%xmm0
		insn vmovdqu (%rdi),%ymm0
		insn vmovdqu64 (%rdi),%zmm0
		insn vmovq %xmm0,(%rdi)
		insn vmovdqu %xmm0,(%rdi)
		insn vzeroupper
		insn vpbroadcastb %esi,%ymm16
		insn vpor %xmm0,%xmm1,%xmm2
		insn vcmpltps %xmm0,%xmm1,%xmm2
		insn vfnmadd132sd %xmm0,%xmm1,%xmm2
		insn kmovw (%rdi),%k1
		insn vfmaddsd %xmm0,%xmm1,%xmm2,%xmm3
		insn vprotd $1,f1(%rip),%xmm0
		insn .byte 0x49,0x90
		insn pushf
		insn syscall
		insn sgdt (%rdi)
		insn rep stosb
	END
}

@test "first instructions: i386" {
	first_instructions i386-linux-gnu <<-'END'
		ok pusha
		insn inc %ecx
		ok push %es
		ok call f1
		ok les 0x70(%eax),%eax
		ok vmovq %xmm0,(%eax)
		insn pop %es
		insn int $0x80
		insn lock incl (%eax)
		insn vmovdqu %xmm0,(%eax)
		insn vpminsw %xmm0,%xmm1,%xmm2
	END
}

@test "first instructions: arm64, in both byte orders" {
	cat >rows <<-'END'
		ok stp x29, x30, [sp, -16]!
		ok paciasp
		ok bti c
		ok nop
		ok adrp x0, f1
		ok cbz x0, f1
		ok ret
		ok mrs x0, tpidr_el0
		ok ldar x0, [x1]
		ok dmb ish
		insn ldr x0, f1
		insn ldr q0, f1
		insn ldaxr w0, [x1]
		insn svc 0
		insn brk 1
		insn yield
		insn msr fpcr, x0
		insn retaa
	END
	for target in aarch64 aarch64_be; do
		assemble "$target-linux-gnu" -march=armv8.5-a
		rows_hold
	done
}

@test "first instructions: arm" {
	first_instructions armv7a-linux-gnueabihf -marm -mcpu=cortex-a15 <<-'END'
		ok push {r4, lr}
		ok ldr r0, [pc, 4]
		ok bx lr
		ok clz r0, r0
		ok movw r0, 1
		ok mla r0, r1, r2, r3
		ok pld [r0]
		ok nop
		insn vpush {d8}
		insn mrc p15, 0, r0, c13, c0, 3
		insn svc 0
		insn dmb ish
		insn ldrex r0, [r1]
		insn sdiv r0, r0, r1
		insn bkpt 0
		insn push {fp, ip, lr, pc}
	END
}

@test "first instructions: powerpc, in both widths and byte orders" {
	cat >rows <<-'END'
		ok mflr 0
		ok cmpw 3, 4
		ok blr
		insn trap
		insn twi 4, 3, 0
		insn sc
		insn lwarx 3, 0, 4
	END
	for target in powerpc powerpc64le; do
		assemble "$target-linux-gnu"
		rows_hold
	done
}

@test "first instructions: riscv" {
	first_instructions riscv64-linux-gnu -mno-relax <<-'END'
		ok addi sp, sp, -16
		ok auipc a0, 0
		ok c.addiw a0, 1
		ok c.jr ra
		insn ecall
		insn frrm a0
		insn fence
		insn c.ebreak
		insn lr.w a0, (a1)
	END
}

# lld 14 links for neither machine, so their instructions are put in another's file.
@test "first instructions: s390x" {
	cat >rows <<-'END'
		ok .byte 0xeb,0x6f,0xf0,0x30,0,0x24,7,7 /* stmg */
		ok .byte 0xc6,0x1d,0,0,0,0,7,7 /* crl */
		insn .byte 0xc6,0x10,0,0,0,0,7,7 /* exrl */
		insn .byte 0x44,0x10,0x20,0x00 /* ex */
		insn .byte 0xe5,0x60,0,0,0xff,0x0c,7,7 /* tbegin */
	END
	assemble sparc64-linux-gnu -fintegrated-as
	patch_bytes code 18 '\x00\x16'
	rows_hold
}

@test "first instructions: loongarch" {
	cat >rows <<-'END'
		ok .long 0x02ffc063, 0x29c02061 # addi.d, st.d
		ok .long 0x38720000, 0x4c000020 # dbar, ret
		insn .long 0x2000008c, 0x4c000020 # ll.w
		insn .long 0x3869148c, 0x4c000020 # amswap_db.w
		insn .long 0x02ffc063, 0x48000400 # addi.d, bceqz
	END
	assemble x86_64-linux-gnu
	patch_bytes code 18 '\x02\x01'
	rows_hold
}

@test "a function that is not aligned to the breakpoint is skipped" {
	echo '.byte 0, 0; .type askew, %function; askew: .long 0, 0' |
		bare aarch64-linux-gnu -Wl,-e,0 -x assembler - -o code
	refuses 1 'not aligned' uprobe -n code askew
}

@test "the entry point gets no return probe, whatever its name or machine" {
	for target in x86_64 i386 aarch64 powerpc64le riscv64 mips; do
		bare "$target-linux-gnu" -mno-relax -w -Wl,-e,begin "$SOURCES/safety/callers.c" -o program
		refuses 1 'not entered by a normal call' uprobe -nr program begin
		same "$(probed program begin)" begin
		same "$(probed -rf program begin)" begin
	done
}

@test "-b gives neither probe to a function that has no return" {
	cc "$SOURCES/safety/split.c" -o program
	same "$(probed -bE program '^(_start|main)$')" main
}

@test "functions known to break under a return probe are told by name" {
	named known _start __restore_rt _setjmp __sigsetjmp vfork swapcontext dlsym _mcount \
		__x86.get_pc_thunk.bx __x86_indirect_thunk_rax _dl_runtime_resolve_xsave __morestack \
		OUTLINED_FUNCTION_7 _restgpr0_14 __riscv_save_2 _Unwind_Resume __cxa_throw \
		_ZSt17__throw_bad_allocv pthread_exit backtrace.part.0 Builtins_ArrayMap \
		"_ZN2v88internal18Runtime_StackGuard$(printf 'x%.0s' {1..200})"
	same "$(uprobe -qnr known . | cut -c 1 | uniq -c | xargs)" '22 p'
	named alike start restore my_setjmp dlsym_cached backtrace_symbols _savegame ___
	same "$(uprobe -qnr alike . | grep -c ^r:)" 7
}

@test "an alias that was not selected still rules a return probe out" {
	echo '.type mark, @function; .type setjmp, @function; mark: setjmp: ret' |
		bare x86_64-linux-gnu -Wl,-e,0 -x assembler - -o code
	gets_exits 'it uses its return address' code mark
}

@test "x86 code that reads its return address is found, however it was compiled" {
	for compiler in gcc clang 'gcc -m32' 'clang -m32'; do
		for flags in -O0 -O2 '-O2 -fno-omit-frame-pointer' '-O0 -fno-asynchronous-unwind-tables'; do
			# shellcheck disable=SC2086 # each holds several words
			$compiler $flags -fPIC -shared -nostdlib "$SOURCES/safety/callers.c" -o library
			same "$(fit library ordinary at_once after_work)" ordinary
		done
	done
}

@test "a tail call hands the return address on" {
	gcc -O2 -static -nostdlib -Wl,-e,begin "$SOURCES/safety/callers.c" -o program
	gets_exits 'it uses its return address' program hands_on
}

@test "code that reads the link register is found" {
	for target in aarch64-linux-gnu armv7a-linux-gnueabihf riscv64-linux-gnu; do
		bare "$target" -mno-relax -w -funwind-tables -c "$SOURCES/safety/callers.c" -o object
		ld.lld -e begin --unresolved-symbols=ignore-all object -o program
		same "$(fit program ordinary at_once)" ordinary
	done
}

@test "unwind entries and first instructions give odd functions away" {
	cc -shared -nostdlib -Wl,-Bsymbolic "$SOURCES/safety/frames.s" -o library
	same "$(fit library plain pops reads_an_argument)" 'plain reads_an_argument'
	for name in inside_a_frame jumped_to signal_return outermost; do
		exits 0 uprobe -nrfx library "$name"
		has "$stderr" 'not entered by a normal call'
	done
	gets_exits 'it switches stacks' library switches
}

@test "unwind entries are found without section headers" {
	cc -shared -nostdlib -Wl,-Bsymbolic "$SOURCES/safety/frames.s" -o library
	patch_bytes library 40 '\0\0\0\0\0\0\0\0'
	patch_bytes library 60 '\0\0\0\0'
	same "$(fit library plain inside_a_frame jumped_to signal_return outermost switches)" plain
}

@test "damage anywhere in the unwind table is survived" {
	cc -shared -nostdlib -Wl,-Bsymbolic "$SOURCES/safety/frames.s" -o library
	read -r start size < <(objdump -h library | awk '$2 == ".eh_frame" { print $6, $3 }')
	for ((at = 0x$start; at < 0x$start + 0x$size; at++)); do
		cp library damaged
		patch_bytes damaged "$at" '\xff'
		uprobe -qnr damaged . >lines
		[[ -s lines ]]
	done
}

@test "an allocator may note its caller" {
	cc -O2 -fno-builtin -Dat_once=malloc -fPIC -shared -nostdlib "$SOURCES/safety/callers.c" -o library
	same "$(event_names -r library malloc)" r:malloc_1
}

@test "ordinary functions of real files are not taken for odd ones" {
	same "$(fit "$LIBC" malloc free fopen read write nanosleep fork clone)" \
		'malloc free fopen read write nanosleep fork clone'
	for file in "$LIBC" "$(cc -m32 -print-file-name=libc.so.6)" "$BASH" \
		"$(c++ -print-file-name=libstdc++.so.6)"; do
		few_are_unfit "$file" 2
	done
}

@test "Go functions get no return probe, and are no fragments" {
	printf 'package main\n//go:noinline\nfunc cold() { println() }\nfunc main() { cold() }\n' >main.go
	go build -o program main.go
	same "$(states program '^main\.cold$')" main.cold=ok
	same "$(event_names -rf program '^main\.')" 'p:main_1 p:main_2'
}

@test "first instructions: arm64 branches that the kernel does not know" {
	first_instructions aarch64-linux-gnu <<-'END'
		ok b.ne f1
		insn .inst 0x54000051 // bc.ne
		insn .inst 0x74010040 // cbgt w0, w1
		insn .inst 0xf4e10040 // cbne x0, x1
		insn .inst 0x74c18040 // cbbeq w0, w1
		insn .inst 0x74c1c040 // cbheq w0, w1
		insn .inst 0x75028040 // cbgt w0, 5
		insn .inst 0xf5228040 // cblt x0, 5
		insn .inst 0x5500003f // retaasppc
	END
}

@test "first instructions: vector opcodes that only Linux 5.10 refuses" {
	first_instructions x86_64-linux-gnu <<-'END'
		insn ldtilecfg (%rdi)
		insn {vex} vpdpwssd %xmm0,%xmm1,%xmm2
		insn {vex} vpdpwssds %xmm0,%xmm1,%xmm2
		ok vpdpwssd %zmm0,%zmm1,%zmm2
	END
}

@test "arm64 code that copies its return address is told from code that saves it" {
	cat >rows <<-'END'
		uses mov x15, x30; bl f1; ret x15
		uses cbz w1, 1f; b f1; 1: mov x15, x30; bl f1; mov x30, x15; ret
		uses cbz w1, 1f; str x30, [sp, -16]!; bl f1; ldr x30, [sp], 16; ret; 1: mov x9, x30; br x9
		uses ldr x9, [x0]; ret x9
		uses paciasp; dmb ish; mov x0, x30; retaa
		uses xpaci x30; ret
		uses stp x29, x30, [sp, -16]!; bl f1; ldr x8, [sp, 8]; xpaci x8; ret
		uses sub x0, x30, 4; ret
		uses and x0, x30, 0xffffffffffff; ret
		uses fmov d0, x30; ret
		uses str x30, [x0]; ret
		uses stp x29, x30, [x0, 80]; ret
		saves ret
		saves stp x29, x30, [sp, -16]!; mov x29, sp; bl f1; ldp x29, x30, [sp], 16; ret
		saves paciasp; stp x30, x19, [sp, -16]!; bl f1; ldp x30, x19, [sp], 16; autiasp; ret
		saves pacia x30, sp; str x30, [sp, 8]; bl f1; ldr x30, [sp, 8]; retaa
		saves str x30, [x18], 8; bl f1; ldr x30, [x18, -8]!; ret
		saves str x30, [sp, -16]!; mul x30, x0, x1; b 1f; 1: mov x0, x30; ldr x30, [sp], 16; ret
		saves str x30, [sp, -16]!; ldp x2, x30, [x0]; str x30, [x1]; ldr x30, [sp], 16; ret
		saves str x30, [sp, -16]!; ldr x30, [sp, 8]; add x0, x30, 1; ldr x30, [sp], 16; ret
	END
	for target in aarch64 aarch64_be; do
		awk '{ $1 = ""; f = "f" NR; print ".type " f ", %function\n" f ":" $0 "\n.size " f ", . - " f }' rows |
			bare "$target-linux-gnu" -march=armv8.3-a -Wl,-e,0 -x assembler - -o code
		same "$(fit code f{1..20})" "$(awk '$1 == "saves" { print "f" NR }' rows | xargs)"
	done
}

@test "arm64's __builtin_return_address is found with and without pointer authentication" {
	for flags in -O0 -O2 '-O0 -march=armv8.3-a' '-O2 -march=armv8.3-a' \
		'-O2 -mbranch-protection=standard' '-O2 -march=armv8.3-a -mbranch-protection=pac-ret+leaf'; do
		# shellcheck disable=SC2086 # several words
		bare aarch64-linux-gnu $flags -Wl,-e,0 "$SOURCES/safety/callers.c" -o program
		same "$(fit program begin ordinary at_once after_work)" 'begin ordinary'
	done
}

@test "arm64's rawmemchr is odd, and next to nothing else in its libraries" {
	gets_exits 'it uses its return address' /usr/aarch64-linux-gnu/lib/libc.so.6 rawmemchr
	for file in /usr/aarch64-linux-gnu/lib/{libc,libstdc++}.so.6; do
		few_are_unfit "$file" 3
	done
}
