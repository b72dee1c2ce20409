#!/usr/bin/env bats
# The instruction decoders: against objdump, against the processor, and on the idioms of compilers.
# shellcheck disable=SC2016 # $ marks an immediate in assembly
load helpers

export ANNOTATE=${ANNOTATE:-$ROOT/build/annotate}
TOOLS=$ROOT/tests/tools/decoder ARM64=/usr/aarch64-linux-gnu/lib

setup() { cd "$BATS_TEST_TMPDIR" || return; }

# annotated FILE [OPTION...]: see annotate.c.
annotated() {
	local objdump=objdump

	[[ $(readelf -h "$1") != *AArch64* ]] || objdump=aarch64-linux-gnu-objdump
	"$objdump" -Dwz --no-show-raw-insn "${@:2}" "$1" | "$ANNOTATE" "$1" | grep .
}

# last_instructions TARGET [FLAG...]: each row on stdin is "WORDS | INSTRUCTIONS", and the words
# describe its last instruction. "to" gives a target and "at" a reference; `data` is at 20000.
last_instructions() {
	cat >rows
	awk -F '|' '{ print ".section .row" NR ", \"ax\"\n" $2 }' rows |
		bare "$@" -Wl,-e,0,-Ttext=0x10000,--defsym=data=0x20000 -x assembler - -o code
	# shellcheck disable=SC2046 # a word for each row
	annotated code $(seq -f -j.row%g "$(wc -l <rows)") >listing
	objdump -h code | awk '$2 ~ /^.row/ { print "0x" $4, "0x" $3 }' | while read -r start size; do
		printf '%x\n' $((start + size))
	done >ends
	python3 - >found <<-'END'
		rows = [line.split("\t") for line in open("listing")]
		for end, row in zip(open("ends"), open("rows")):
		    last = [row for row in rows if int(row[0], 16) < int(end, 16)][-1]
		    places = [f" {word} {place}" for word, place in zip(("to", "at"), last[1:]) if place != "0"]
		    print(last[5] + "".join(places), row[row.index("|"):], end="")
	END
	diff rows found
}

# agrees FILE [ODD]: no difference, and nothing odd in a function but what the regexp allows.
agrees() {
	local compared in_functions

	"$TOOLS/compare" "$1" >report
	same "$(head -n -1 report | grep -vE "^odd \w+ (${2:-$^})" | head -20)" ''
	read -r compared in_functions < <(tail -1 report)
	echo "# ${1##*/}: $compared instructions" >&3
	((compared > 50000 && 100 * in_functions > 80 * compared))
}

# sweeps TARGET [EXTRA]: no difference, and no opcode unknown to objdump but those of the regexp.
sweeps() {
	local compared bad rejected

	"$TOOLS/sweep" "$1" >report
	same "$(head -n -1 report | grep -vE "^extra (${2:-$^})$" | head -20)" ''
	read -r compared bad rejected < <(tail -1 report)
	echo "# $1: $compared encodings; $rejected of the $bad others are invalid or odd" >&3
	((compared > 30000 && 100 * rejected > 40 * bad))
}

# Newer than binutils 2.40, or in need of operands that the sweep lacks.
UNSWEPT='0f3af0|vex2-(6c|c[bcd]|d[23a])|vex3-de|xop9-[01]2|xop10-12'
UNSWEPT+='|evex2-(67|74|d[23a])|evex3-5[23]|evex5-(1[8be]|6[89a-df]|74)'

@test "x86-64: flows and their conditions" {
	last_instructions x86_64-linux-gnu <<-'END'
		return | ret $8
		return | rep ret
		return | .byte 0xf2, 0xc3
		indirect odd | lretq
		indirect odd | iretq
		indirect odd | ljmp *(%rax)
		call | call *%rax
		call to 20000 | .byte 0x66, 0x66, 0x48; call data
		call to 20000 | .byte 0x67; call data
		jump to 20000 | .byte 0xf2; jmp data
		branch %flags to 20000 | .byte 0x3e; jne data
		branch to 20000 | xbegin data
		trap | ud1 (%eax),%eax
		trap | int3
		trap | hlt
		padding | xchg %ax,%ax
		padding | .byte 0x66, 0x66, 0x2e, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0
		on | endbr64
		on | pause
		on | mov %esi,%esi
		on | xchg %rax,%r8
		on skippable | lock incl (%rdi)
	END
}

@test "x86-64: what has no certain length is invalid" {
	local bytes

	for bytes in 66e90000 660f840000 66c7f80000 d50190 62f47c0801c0 62f97c0810c0 62f1780810c0 \
		66c5f877 486690 0f04 06 c4e07800c0 e8000000 8b 0f "$(printf '66%.0s' {1..15})90"; do
		echo ".byte $(fold -w 2 <<<"$bytes" | sed 's/^/0x/' | paste -sd ,)" |
			bare x86_64-linux-gnu -Wl,-e,0 -x assembler - -o code
		same "$bytes $(annotated code -j.text | head -1 | cut -f 6)" "$bytes invalid"
	done
	echo '.fill 14, 1, 0x66; nop' | bare x86_64-linux-gnu -Wl,-e,0 -x assembler - -o code
	same "$(annotated code -j.text | head -1 | cut -f 4,6)" $'f\tpadding'
}

@test "x86-64: indirect jumps" {
	last_instructions x86_64-linux-gnu <<-'END'
		slot accesses to 20000 at 20000 | jmp *data(%rip)
		slot to 20000 | mov data(%rip),%rax; test %rax,%rax; je .; pop %rbx; pxor %xmm0,%xmm0; jmp *%rax
		slot to 20000 | mov data(%rip),%rbx; mov %rbx,%r11; pop %rbx; jmp *%r11
		indirect | mov data(%rip),%eax; jmp *%rax
		indirect | mov data(%rip),%rax; mov $1,%ah; jmp *%rax
		indirect | mov data(%rip),%rbx; call data; jmp *%rbx
		indirect | mov data(%rip),%rdx; mul %rcx; jmp *%rdx
		indirect | mov data(%rip),%rdx; cqto; jmp *%rdx
		indirect | mov data(%rip),%rax; lock cmpxchg %rcx,(%rdi); jmp *%rax
		indirect | mov data(%rip),%rsi; movsb; jmp *%rsi
		indirect | mov data(%rip),%r11; syscall; jmp *%r11
		indirect | mov data(%rip),%r9; blsr %rax,%r9; jmp *%r9
		indirect | mov data(%rip),%rcx; pcmpistri $0,%xmm0,%xmm1; jmp *%rcx
		indirect | mov data(%rip),%rax; xchg %rax,%rcx; jmp *%rax
		indirect | mov data(%rip),%rax; jmp *8(%rax)
		indirect | jmp *%fs:16
		sum to 20000 | lea data(%rip),%rdx; movslq (%rdx,%rdi,4),%rax; add %rdx,%rax; notrack jmp *%rax
		sum to 20000 | lea data(%rip),%r11; movslq (%r11,%rdx,4),%rcx; lea (%r11,%rcx),%rcx; jmp *%rcx
		sum | movslq (%r12,%rdi,4),%rax; add %r12,%rax; jmp *%rax
		sum | lea data(%rip),%rdx; movslq (%rdx,%rdi,4),%rax; lea data+8(%rip),%rdx; add %rdx,%rax; jmp *%rax
		sum | lea data(%rip),%r9; shl $6,%ecx; add %r9,%rcx; jmp *%rcx
		indirect | add %rdx,%rax; mov (%rax),%rax; jmp *%rax
		indirect | add $8,%rax; jmp *%rax
		indirect | movabs $64,%rax; add %rbx,%rax; jmp *%rax
		indirect | movslq 4(%rax),%rcx; add %rax,%rcx; jmp *%rcx
		table to 20000 | jmp *data(,%rax,8)
		table to 20000 | mov data(,%rax,8),%rax; jmp *%rax
		table to 20000 | lea data(%rip),%rcx; jmp *(%rcx,%rax,8)
		table | jmp *(%rcx,%rax,8)
		indirect | mov -1(%rax,%rsi),%rax; jmp *%rax
	END
}

@test "x86-64: references, oddities and stack switches" {
	last_instructions x86_64-linux-gnu <<-'END'
		on at 20000 | lea data(%rip),%rax
		on accesses at 20000 | movl $1,data(%rip)
		on accesses at 20000 | vpshufd $1,data(%rip),%zmm0
		on accesses at 20000 | mov data,%ecx
		on accesses at 20000 | movabs data,%eax
		on | .byte 0x66, 0x66, 0x66; mov %fs:0,%rax
		on | mov data(%rcx),%eax
		on odd | .byte 0, 0
		on odd | in (%dx),%al
		on odd | mov %eax,%ds
		on odd | wrmsr
		on odd | int $0x21
		on odd | or %eax,%esp
		on odd | .byte 0xf3; add %eax,%ecx
		on odd | .byte 0x42; add %eax,%ecx
		on odd skippable | .byte 0xf0; add %eax,%ecx
		on stack | mov %rdi,%rsp
		on stack | mov 8(%rbp),%rsp
		on stack | lea 8(%rdi),%rsp
		on stack | xchg %rsp,(%rdi)
		on stack | xchg %rax,%rsp
		on odd stack | pop %rsp
		on | pop %r12
		on | mov %rbp,%rsp
		on | mov %rsp,%rdi
		on | lea -40(%rbp),%rsp
		on | sub %rax,%rsp
		on | leave
	END
}

@test "x86-64: a use of the return address is seen in each of its encodings" {
	cat >rows <<-'END'
		uses %rsp,8 mov (%rsp),%rax
		uses %rsp,16 mov 8(%rsp),%r12
		uses %rsp,16 push 8(%rsp)
		uses %rsp,144 cmp %rax,136(%rsp)
		uses %rsp,264 mov 256(%rsp),%rax
		uses %rsp,16 mov (%rdi),%rsp
		uses %rbp,16 mov 8(%rbp),%rax
		uses %rbp,16 {disp32} mov 8(%rbp),%rax
		uses %rbp,16 .byte 0x48, 0x8b, 0x44, 0x25, 8
		plain %rsp,16 mov 8(%r12),%rax
		plain %rsp,16 mov (%rdi),%r12
		plain %rbp,16 mov 8(%r13),%rax
		plain %rbp,16 mov 16(%rbp),%rax
	END
	awk '{ f = "f" NR; frame = $2; $1 = $2 = ""
		print ".type " f ", @function\n" f ": .cfi_startproc; call *%rax; .cfi_def_cfa " frame
		print $0 "; ud2; .cfi_endproc; .size " f ", . - " f }' rows |
		bare x86_64-linux-gnu -Wl,-e,0 -x assembler - -o code
	for ((row = 1; row <= $(wc -l <rows); row++)); do
		exits 0 uprobe -nrfx code "f$row"
		# shellcheck disable=SC2154 # bats' run sets stderr
		[[ $stderr =~ it\ (uses\ its\ return\ address|switches\ stacks) ]] && echo uses || echo plain
	done >verdicts
	same "$(<verdicts)" "$(cut -d ' ' -f 1 rows)"
}

@test "i386" {
	last_instructions i386-linux-gnu <<-'END'
		padding | mov %esi,%esi
		padding | .byte 0x8d, 0x76, 0
		padding | .byte 0x2e, 0x8d, 0xb4, 0x26, 0, 0, 0, 0
		on | lea (%esi,%eax),%esi
		jump to fffffff0 | .byte 0xe9; .long -16 - . - 4
		slot accesses to 20000 at 20000 | jmp *data
		slot to 20000 | mov data,%eax; jmp *%eax
		indirect | jmp *%gs:16
		table to 20000 | jmp *data(,%eax,4)
		sum | add 64(%ebx,%eax,4),%edx; jmp *%edx
		sum | mov 64(%ebx,%eax,4),%edx; add %ebx,%edx; jmp *%edx
		on | int $0x80
		on odd | daa
		on odd | mov (%bx,%si),%eax
		indirect odd | ljmp $8,$0
		on stack | mov 4(%eax),%esp
	END
}

@test "arm64" {
	last_instructions aarch64-linux-gnu -march=armv8.5-a <<-'END'
		return | ret x15
		return | retab
		return | br x30
		indirect odd | eret
		call | blraa x1, x2
		branch %pstate to 20000 | b.hi data
		branch %x19 to 20000 | cbnz w19, data
		branch to 20000 | cbz xzr, data
		trap | .inst 0
		trap | brk 1000
		padding | nop
		on | bti c
		invalid | .inst 0x00010000
		invalid | .inst 0xd61f0001
		invalid | .inst 0x74800000
		on odd | msr vbar_el1, x0
		on | mrs x0, midr_el1
		on at 20000 | adr x0, data
		on accesses at 20000 | ldr q0, data
		on at 20010 | adrp x1, data; add x0, x1, 16
		on accesses at 20010 | adrp x1, data; ldr q0, [x1, 16]
		on accesses at 20002 | adrp x1, data; strh w0, [x1, 2]
		slot to 20008 | adrp x16, data; ldr x17, [x16, 8]; add x16, x16, 8; autia1716; br x17
		slot to 20008 | adrp x1, data; ldr x1, [x1, 8]; mov x16, x1; ldp x29, x30, [sp], 16; autiasp; br x16
		indirect | adrp x1, data; ldr w1, [x1, 8]; br x1
		indirect | adrp x1, data; ldr x1, [x1, 8]; ldp x0, x1, [sp]; br x1
		indirect | adrp x1, data; ldr x1, [x1, 8]; str x0, [x1], 8; br x1
		indirect | adrp x19, data; ldr x19, [x19, 8]; bl data; br x19
		sum | ldrb w1, [x1, w0, uxtw]; adr x2, .; add x1, x2, w1, sxtb 2; br x1
		sum to 20000 | adr x9, data; ldrsw x8, [x9, x0, lsl 2]; add x8, x9, x8; br x8
		indirect | mov x8, 64; add x8, x9, x8; br x8
		table to 20000 | adrp x1, data; add x1, x1, 0; ldr x27, [x1, x0, lsl 3]; br x27
		on stack | mov sp, x2
		on stack | sub sp, x2, 16
		on | mov sp, x29
		on | sub sp, sp, x12
	END
}

@test "a compiler's switch is known for one, with its table where that has offsets or addresses" {
	while read -r flow has_table compiler; do
		for level in -O0 -O2; do
			[[ $level$compiler != -O0*-m32\ -fno-pic ]] || continue # these scale the index apart
			$compiler $level -c "$SOURCES/decoder/switch.c" -o object
			ld.lld -e 0 --unresolved-symbols=ignore-all object -o code
			table=$(readelf -SW code | sed -nE 's/.* \.rodata +\w+ +0*(\w+).*/\1/p')
			((has_table)) || table=0
			same "$compiler $level: $(annotated code -j.text | cut -f 2,6 | grep -E 'slot|table|sum|indirect' | xargs)" \
				"$compiler $level: $table $flow"
		done
	done <<-'END'
		sum 1 gcc -fpic -fcf-protection
		sum 1 clang -fpic
		table 1 gcc -fno-pic
		table 1 clang -fno-pic
		sum 0 gcc -mx32 -fpic
		sum 0 gcc -m32 -fpic
		sum 0 clang -m32 -fpic
		table 1 gcc -m32 -fno-pic
		sum 0 clang --target=aarch64-linux-gnu
	END
}

@test "each entry of a PLT jumps through the slot that its relocation names" {
	for file in "$(cc -print-file-name=libc.so.6)" "$(cc -m32 -print-file-name=libc.so.6)" "$ARM64/libc.so.6"; do
		annotated "$file" -j.plt | awk -F '\t' '$6 ~ /^slot/ { print $2 }' | tail -n +2 | sort >found
		readelf -rW "$file" | awk '/^Relocation/ { is_plt = /\.plt/ } is_plt && / R_/ { print $1 }' |
			sed 's/^0*//' | sort | diff - found
		[[ -s found ]]
	done
}

# bats test_tags=own_build
@test "branches are taken as the processor and the manual say, and jumps to the start are seen" {
	for width in -m64 -m32; do
		cc $width -O1 -mno-red-zone -D_GNU_SOURCE -I"$ROOT" "$TOOLS/branches.c" "$ROOT/elfparse.c" \
			"$ROOT"/arch/*.c "$ROOT"/support/*.c -o branches
		[[ $(./branches | head -20 | tee /dev/stderr) =~ ^[0-9]{5}$ ]]
	done
}

# bats test_tags=own_build
@test "objdump agrees on a sweep of x86-64's opcodes" { sweeps x86_64 "$UNSWEPT"; }

# bats test_tags=own_build
@test "objdump agrees on a sweep of i386's opcodes" { sweeps i386 "$UNSWEPT|vex2-(4[9b]|5[ce]|e.)"; }

# bats test_tags=own_build
@test "objdump agrees on a sweep of arm64's encodings" { sweeps aarch64; }

# bats test_tags=own_build,long
@test "objdump agrees on x86 libraries" {
	for name in libc.so.6 libstdc++.so.6 libcrypto.so.3; do
		agrees "$(cc -print-file-name=$name)"
	done
	# Assembly: getcontext and its like, and a gap of zeros in a string function.
	agrees "$(cc -m32 -print-file-name=libc.so.6)" 'mov .*%[fg]s|add +%al,\(%eax\)|out '
	agrees "$(cc -m32 -print-file-name=libstdc++.so.6)"
}

# bats test_tags=own_build
@test "objdump agrees on arm64 libraries" {
	agrees "$ARM64/libc.so.6"
	agrees "$ARM64/libstdc++.so.6"
}

# bats test_tags=own_build,long
@test "objdump agrees on Go and Rust" {
	export CGO_ENABLED=0 GOENV=off GOFLAGS='' GOPROXY=off
	for machine in amd64 arm64; do
		GOARCH=$machine GOCACHE=$ROOT/build/go/cache go build -o "go-$machine" "$SOURCES/decoder/program.go"
		agrees "go-$machine"
	done
	echo 'fn main() { println!("{:?}", std::env::args()); }' | rustc -O - -o rust
	agrees rust
}
