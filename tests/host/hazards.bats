#!/usr/bin/env bats
# Code that a breakpoint would break though the kernel takes it: FIPS modules, and some kernels' faults.
# shellcheck disable=SC2154 # bats' run sets stderr
load helpers

setup() { cd "$BATS_TEST_TMPDIR" || return; }

# in_state STATE FILE [REGEXP]: the names, sorted, on one line.
in_state() { uprobe -l "${@:2}" | awk -F '\t' -v state="$1" '$3 == state { print $4 }' | sort | xargs; }

@test "a FIPS module is known by its bounds, whoever made it" {
	for bounds in BORINGSSL_bcm_text_{start,end} aws_lc_fips_0_13_BORINGSSL_bcm_text_{start,end} \
		wolfCrypt_FIPS_{first,last} FIPS_text_{start,end}; do
		[[ $bounds == *@(start|first) ]] && start=$bounds && continue
		gcc -O2 -DSTART="\"$start\"" -DEND="\"$bounds\"" -o hashed "$SOURCES/harm/hashed.c"
		same "$(in_state fips hashed '^\(inside\|beside\|main\)$')" inside
	done
	for options in -n -nr -nR -nb; do
		refuses 1 'skipped (fips)' uprobe "$options" -x hashed inside
	done
	same "$(probed_offsets -fx hashed inside)" "$(readelf_offsets hashed inside)"
}

@test "neither an address nor a jump that is followed leads a probe into one" {
	gcc -O2 -o hashed "$SOURCES/harm/hashed.c"
	inside=$(readelf_offsets hashed inside)
	refuses 1 'skipped (fips)' uprobe -n hashed "@$inside"
	exits 0 "${SITES:-$ROOT/build/sites}" ./hashed '^wrapper$'
	lacks "$output" $'\t'"$inside"$'\t'
	wrapper=$(readelf_offsets hashed wrapper)
	strip hashed
	refuses 1 'whose bounds were stripped' uprobe -n hashed "@$wrapper"
}

@test "if its bounds were stripped, no function of the file is proven to lie outside" {
	gcc -O2 -rdynamic -o hashed "$SOURCES/harm/hashed.c" \
		-Wl,--version-script=<(echo '{ local: BORINGSSL_bcm_text_*; };')
	same "$(in_state fips hashed side)" inside
	strip hashed
	same "$(in_state fips hashed side)" 'beside inside'
}

@test "a module is found though no name of it is left" {
	gcc -O2 -rdynamic -o whole "$SOURCES/harm/hashed.c" \
		-Wl,--version-script=<(echo '{ global: inside; wrapper; local: *; };')
	for option in --strip-all --discard-all; do
		strip $option -o hashed whole
		lacks "$(readelf -sW hashed)" BORINGSSL
		same "$(in_state fips hashed '^\(inside\|wrapper\)$')" 'inside wrapper'
		refuses 1 'whose bounds were stripped' uprobe -nbx hashed wrapper
	done
}

@test "a stripped module of OpenSSL or wolfCrypt is found, and exported bounds still narrow it" {
	echo 'const char key[] = "etaonrishdlcupfm";' >FIPS_text_start.c
	echo 'int wolfCrypt_GetStatus_fips(void) { return 0; }' >wolfCrypt_FIPS_first.c
	for bounds in FIPS_text_start,FIPS_text_end wolfCrypt_FIPS_first,wolfCrypt_FIPS_last; do
		start=${bounds%,*} end=${bounds#*,}
		build=(gcc -O2 -s -rdynamic -DSTART="\"$start\"" -DEND="\"$end\"" -o hashed "$start.c"
			"$SOURCES/harm/hashed.c")
		"${build[@]}"
		same "$(in_state fips hashed side)" inside
		"${build[@]}" -Wl,--version-script=<(echo "{ local: $start; $end; };")
		same "$(in_state fips hashed side)" 'beside inside'
	done
}

@test "a stripped program that only calls wolfCrypt's module holds none" {
	echo 'int wolfCrypt_GetStatus_fips(void); int ask(void) { return wolfCrypt_GetStatus_fips(); }' |
		gcc -O2 -s -shared -fPIC -x c - -o caller.so
	same "$(in_state ok caller.so ask)" ask
}

# bats test_tags=own_build,long
@test "Go's modules are those that nm shows, stripped or not" {
	"$SOURCES/harm/build-digests"
	for file in digest-*.full; do
		expected=$(nm -n "$file" | sed -n '/ \(.*bcm_text_start\|go:textfipsstart\)$/,/ \(.*bcm_text_end\|go:textfipsend\)$/p' |
			grep -ciE ' t .*sha256')
		((expected > 3))
		same "$(uprobe -li "$file" sha256 | grep -c $'\tfips\t')" "$expected"
		[[ $file == *boring* ]] || same "$(uprobe -li "${file%.full}" sha256 | grep -c $'\tfips\t')" "$expected"
		same "$(in_state ok "${file%.full}" '^main\.main$')" main.main
	done
}

# starting_with INSTRUCTION...: ./code, whose functions f1 and up begin so.
starting_with() {
	printf '%s\n' "$@" | awk '{ print ".type f" NR ", @function; f" NR ": " $0 "; ret; .size f" NR ", . - f" NR }' |
		bare x86_64-linux-gnu -Wl,-e,0 -x assembler - -o code
}

# bats test_tags=own_build
@test "a 5-byte nop is skipped on the kernels that would overwrite the red zone" {
	starting_with '.byte 0x0f, 0x1f, 0x44, 0, 0' nop '.byte 0x0f, 0x1f, 0x40, 0'
	for case in 6.17.9: 6.18.0:f1 7.2.1:f1 7.3.0:; do
		same "${case%:*}:$(on_release "${case%:*}" in_state insn code)" "$case"
	done
	refuses 1 'red zone' on_release 6.18.0 uprobe -nx code f1
}
