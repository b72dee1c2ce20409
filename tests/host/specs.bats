#!/usr/bin/env bats
# One plan for several specs, as the sites tool prints it. No probe is placed.
# shellcheck disable=SC2154 # bats' run sets stderr
load helpers

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	gcc -O2 -o shapes "$SOURCES"/exits/{caller.c,shapes.c,shapes.s}
	gcc -O2 -g -o described "$SOURCES"/exits/{caller.c,shapes.c,shapes.s}
	cp shapes copy
	ln shapes link
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
	SITES=${SITES:-$ROOT/build/sites}
}

# plan SPECS...: leaves the rows in $output.
plan() { exits 0 "$SITES" "$@"; }

# sites ROLE: the file, function and fetches of each such site, with | between the sites.
sites() {
	awk -F '\t' -v role="$1" '$1 == role { sub(/.*\//, "", $2); print $2, $4, $5 }' <<<"$output" |
		sed 's/ $//' | sort -u | paste -sd '|'
}

values() { grep '^value' <<<"$output" | cut -f 2- | tr '\t' ' ' | paste -sd '|'; }

@test "specs in two files each have their own ends and fetches" {
	plan ./shapes triple -v n=arg1:s32 + ./copy triple -ve other=arg2
	same "$(sites enter)" 'copy triple 2:%si|shapes triple 1:%di:s32'
	same "$(sites leave)" 'shapes triple 3:%ax'
	same "$(values)" '1 n entry varies|2 other entry varies|3 retval return everywhere'
}

@test "one name is one value, wherever each spec reads it; but a string is not a number" {
	plan ./shapes triple -v n=arg1:s32 + ./shapes switches -v n=arg2:s32
	same "$(sites enter)" 'shapes switches 1:%si:s32|shapes triple 1:%di:s32'
	same "$(values)" '1 n entry everywhere|2 retval return everywhere'
	plan ./shapes triple -ve n=arg1:s32 + ./shapes switches -ve n=arg2:u64
	same "$(values)" '1 n entry varies'
	plan ./shapes triple -ve n=arg1:s32 + ./shapes switches -ve n=arg2:string
	same "$(values)" '1 n entry varies|2 n entry varies'
}

@test "a parameter by its name and an argument by its number are numbered together" {
	plan ./described triple -v r=retval:s32 n + ./described switches -v kind=arg1 n=arg2:s32
	same "$(sites enter)" 'described switches 2:%di 1:%si:s32|described triple 1:%di:s32'
	same "$(values)" '1 n entry varies|2 kind entry varies|3 r return varies|4 retval return varies'
}

@test "an exit that two specs share has one site, with the values of both" {
	for second in shapes link; do
		plan ./shapes jumps_twice -v outer=retval:s32 + "./$second" triple -v inner=retval:u8 \
			+ ./shapes splits -v alone=retval:u16
		same "$(sites leave)" 'shapes splits 3:%ax:u16|shapes triple 1:%ax:s32 2:%ax:u8'
		same "$(grep -c '^leave.*triple' <<<"$output")" 1
		same "$(values)" '1 outer return varies|2 inner return varies|3 alone return varies'
	done
}

@test "an exit fetches nothing for a spec that wants the entry alone" {
	plan ./shapes jumps -v outer=retval:s32 + ./shapes triple -ve
	same "$(sites enter)" 'shapes jumps|shapes triple'
	same "$(sites leave)" 'shapes jumps 1:%ax:s32'
	plan ./shapes dispatches -ve + ./shapes triple -v
	same "$(sites after)$stderr" ''
}

@test "a shared exit fetches a shared value once, and cannot read it in two ways" {
	plan ./shapes jumps -v r=retval:s32 + ./shapes triple -v r=retval:s32
	same "$(sites leave)" 'shapes triple 1:%ax:s32'
	refuses 1 'r: two probes share an exit, and read this value in different ways' \
		"$SITES" ./shapes jumps -v r=retval:s32 + ./shapes triple -v 'r=+8(retval):s32'
}

@test "a function that two specs of a run select is refused" {
	refuses 1 'triple: is selected by two probes' "$SITES" ./shapes triple -x + ./link '^trip'
}
