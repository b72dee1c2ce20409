#!/usr/bin/env bats
# Which instruction a run probes for an entry or a return. live/entries.bats holds the results equal.
# shellcheck disable=SC2016 # lines hold dollars

load helpers

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	gcc -shared -nostdlib -Wl,-Bsymbolic -o x86.so "$SOURCES/entries/x86_64.s"
	clang --target=aarch64-linux-gnu -shared -nostdlib -fuse-ld=lld -Wl,-Bsymbolic -o arm64.so \
		"$SOURCES/entries/aarch64.s"
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	cp "$BATS_FILE_TMPDIR"/*.so .
}

# site EVENT OPTIONS FILE NAME [FETCH...]: objdump's word for its instruction, then its fetches less the first.
site() {
	local objdump=objdump place fetches

	[[ $3 != arm64* ]] || objdump=aarch64-linux-gnu-objdump
	# shellcheck disable=SC2086 # several options
	read -r _ place _ fetches < <(uprobe -qnx $2 "./$3" "${@:4}" | grep -m 1 "/run_$1 ")
	place=$(($(nm "$3" | sed -n "s/^\(.*\) [Tt] $4\$/0x\1/p") + ${place##*:} - $(uprobe -lx "./$3" "$4" | cut -f 1)))
	fetches=$(sed -E 's/own0_[0-9]+=//g; s/\$stack \$comm ?//' <<<"$fetches")
	echo "$($objdump -d --no-show-raw-insn --start-address=$place --stop-address=$((place + 15)) "$3" |
		awk '/:\t/ { print $2; exit }')${fetches:+ $fetches}"
}

@test "a count goes to the first emulated instruction, past what cannot fault" {
	for pair in pushes:push shuffles:jmp frames:call narrows:jmp reads_argument:jmp reads_global:jmp reads_thread:jmp \
		seems_joined:push; do
		same "${pair%:*}:$(site entry -c x86.so "${pair%:*}")" "$pair"
	done
	same "$(site entry -c arm64.so frames) $(site entry -c arm64.so divides)" 'cbz ret'
}

@test "it stays before what may fault or wait, and before any place that something else leads to" {
	for file in x86.so arm64.so; do
		mapfile -t names < <(nm "$file" | grep -o 'stays_.*')
		same "$(probed_offsets -c "./$file" ^stays_ | grep -o '0x[0-9a-f]*' | xargs)" \
			"$(readelf_offsets "$file" "${names[@]}")"
	done
}

@test "added probes stay at the first instruction" {
	same "$(probed_offsets -x ./x86.so pushes)" "$(readelf_offsets x86.so pushes)"
}

@test "values follow their registers and the stack pointer, or else keep the probe where it was" {
	while IFS='|' read -r words expected; do
		# shellcheck disable=SC2086 # a command line
		same "$words: $(site entry -t $words)" "$words: $expected"
	done <<-'END'
		x86.so shuffles a=arg1 b=arg2|jmp a=%si b=%dx
		x86.so shuffles s=arg1:s32 c=arg3|endbr64 s=%di:s32 c=%dx
		x86.so narrows a=arg1|endbr64 a=%di
		x86.so narrows b=arg2|jmp b=%si
		x86.so frames g=arg7|call g=+32(%sp)
		x86.so frames at=%sp|endbr64 at=%sp
		x86.so frames at=%bp|call at=%r11
		x86.so pushes at=$stack|push at=$stack
		x86.so pushes at=%ip|endbr64 at=%ip
		x86.so pushes f=%flags|endbr64 f=%flags
		arm64.so frames a=arg1 i=arg9|cbz a=%x10 i=+32(%sp)
		arm64.so frames r=%x30|bti r=%x30
	END
	[[ $(site entry -t x86.so pushes 'm=+64(%ip):u8') == push*' m=+60(%ip):u8' ]]
	[[ $(site entry -t x86.so frames 'm=-16(%sp):u8') == call*' m=+8(%sp):u8' ]]
	# A value that nothing uses is not fetched.
	same "$(site entry -c x86.so narrows a=arg1)" jmp
}

@test "a stack is copied as it was at the entry, with the registers from where they were copied" {
	same "$(site stack '-c -k caller' x86.so frames)" 'call %ip %sp %r11 %bx \0 +24($stack):x64[1]'
	same "$(site stack '-c -k caller' arm64.so frames)" 'cbz %pc %sp %x9 %x19 %x30 +32($stack):x64[1]'
	[[ $(site stack '-c -k caller' x86.so loses_bx) == endbr64* ]]
}

@test "an entry shares the trap of its tail call, and passes no other probe" {
	same "$(site entry -cb x86.so shuffles) $(site tail_call -cb x86.so shuffles)" 'jmp $stack jmp $stack \0'
	same "$(site entry -c x86.so shuffles + ./x86.so shuffles+7)" endbr64
	same "$(site entry -c x86.so pushes + ./x86.so pushes+4)" endbr64
}

@test "a return goes back to an emulated instruction that a call passes once, if its result is there" {
	same "$(site entry -cb x86.so answers), $(site return -cb x86.so answers)" 'push $stack, push $stack'
	same "$(site return -tb x86.so answers), $(site return -tb x86.so pushes)" 'ret retval=%ax, push retval=%ax'
	same "$(site return -tr x86.so guards r=retval top='+0(%sp)' | cut -d ' ' -f 1,2)" 'jne %flags'
	has "$(site return -tr x86.so guards top='+0(%sp)')" ' top=+16(%sp)'
	# Only the first push is sure to find room on the stack.
	same "$(site return -cb x86.so saves_two)" 'ret $stack'
	same "$(site return -cb x86.so repeats), $(site return -cb x86.so rejoins)" 'ret $stack, ret $stack'
}

# bats test_tags=own_build
@test "a nop serves on the kernels that emulate it, and a marker's long nop from 7.3" {
	gcc -O2 -o marked "$SOURCES/entries/marked.c"
	marker=$("$ROOT/tests/tools/readelf-markers" marked | cut -d ' ' -f 1)
	for pair in 6.12.0:0 7.2.0:0 7.3.0:1; do
		same "$(on_release "${pair%:*}" probed_offsets -cU ./marked sale | grep -o '0x[0-9a-f]*')" \
			"$(printf %#x $((marker + ${pair#*:})))"
	done
	same "$(on_release 7.3.0 probed_offsets -U ./marked sale)" "$marker"
	gcc -shared -nostdlib -xassembler -o nops.so - <<<'.globl f; .type f, @function
		f: endbr64; .byte 0x0f, 0x1f, 0x40, 0; push %rbx; pop %rbx; ret; .size f, . - f'
	same "$(on_release 6.15.0 site entry -c nops.so f) $(on_release 6.16.0 site entry -c nops.so f)" 'push nopl'
}

# agrees FILE LEAST: no site is wrong, and at least so many percent of the counts' are emulated.
agrees() {
	local count wrong share

	read -r count wrong _ share _ < <("$ROOT/tests/tools/entry-agreement" "$1")
	same "$1: $wrong" "$1: 0"
	((count > 1000 && ${share%.*} >= $2))
}

# bats test_tags=one_build
@test "every site in libc agrees with objdump" {
	agrees "$(gcc -print-file-name=libc.so.6)" 65
	agrees /usr/aarch64-linux-gnu/lib/libc.so.6 30
}

# bats test_tags=one_build,long
@test "so does every site in libstdc++ and in Go" {
	agrees "$(gcc -print-file-name=libstdc++.so)" 60
	for machine in amd64 arm64; do
		GOARCH=$machine CGO_ENABLED=0 GOCACHE=$ROOT/build/go/cache GOENV=off GOFLAGS='' GOPROXY=off \
			GOTOOLCHAIN=local go build -o "grows-$machine" "$SOURCES/exits/grows.go"
		agrees "grows-$machine" 75
	done
}
