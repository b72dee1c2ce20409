#!/usr/bin/env bats
# -L on a real kernel.
# shellcheck disable=SC2154 # bats' run sets stderr

load helpers

setup() {
	live_setup
	cp "$FIXTURES"/{work,shop} .
	tick=$(offset_of work tick) nap=$(offset_of work nap)
}

offset_of() { uprobe -lDx "./$1" "$2" | cut -f 1; }
add() { printf '%s\n' "$@" | dd of="$TRACING/uprobe_events" conv=notrunc bs=1M status=none; }
functions() { uprobe -L "$@" | cut -f 6 | xargs -d '\n'; }

@test "nothing installed is no output and no error" {
	exits 0 uprobe -L
	same "$output$stderr" ''
}

# bats test_tags=core
@test "each location has its kind, state, hits, place and function, whoever made it" {
	mkdir "$TRACING/instances/other"
	add "p:a/same $PWD/work:$tick" "r:b/same $PWD/work:$nap" "p:c/same $PWD/work:$tick" \
		"p:a/same $PWD/work:$nap"
	echo 1 >"$TRACING/events/a/same/enable"
	echo 1 >"$TRACING/instances/other/events/b/same/enable"
	./work count 3 nap 0
	before=$(<"$TRACING/uprobe_events")
	exits 0 uprobe -L
	same "$output$stderr" "$(printf "%s/same\t%s\t%s\t%s\t$PWD/work:%s\t%s\n" \
		a p on 3 "$tick" tick b r on 1 "$nap" nap c p off 0 "$tick" tick a p on 1 "$nap" nap)"
	same "$(<"$TRACING/uprobe_events")" "$before"
	exits 0 uprobe -L -g b
	same "$(cut -f 1,4 <<<"$output")" $'b/same\t1'
}

@test "a probe inside a function has its distance, and one outside any has no name" {
	add "p:inside $PWD/work:$((tick + 1))" "p:outside $PWD/work:0"
	same "$(functions)" 'tick+0x1 ?'
}

@test "-D demangles" {
	add "p:add $PWD/shop:$(offset_of shop shop::Till::add)"
	same "$(functions)" _ZN4shop4Till3addEi
	same "$(functions -D)" 'shop::Till::add(int)'
}

@test "a file that has gone, was replaced or is not ELF gives no name" {
	for name in gone replaced; do cp work $name; done
	echo text >text
	add "p:gone $PWD/gone:$tick" "p:old $PWD/replaced:$tick" "p:text $PWD/text:1"
	rm gone
	cp work new && mv new replaced
	add "p:new $PWD/replaced:$nap"
	exits 0 uprobe -L
	same "$(cut -f 6 <<<"$output" | xargs)$stderr" '? ? ? nap'
}

@test "a path that only its writer could follow gives no name" {
	add "p:relative ./work:$tick" "p:descriptor /proc/self/fd/7:$tick" 7<work
	same "$(functions 7<work)" '? ?'
}

@test "the probes of a run are listed while it lasts" {
	exits 0 uprobe -c ./work '^tick$' -- sh -c "./work count 2; $UPROBE -L"
	same "$(cut -f 2- <<<"${lines[0]}")" $'p\ton\t2\t'"$PWD/work:$tick"$'\ttick'
}

# bats test_tags=long
@test "over a thousand probes are all named, IFUNC implementations too" {
	# Without most string functions, in which -L itself would trap for a minute.
	exits 0 uprobe -qcE libc '^[^_msb]|^(malloc|strlen)$' -- sh -c "$UPROBE -L | grep run_entry >list"
	(($(wc -l <list) > 1000))
	# A run may probe a few instructions past an entry.
	same "$(cut -f 6 list | grep -cvxE '[^?+]+(\+0x[0-9a-f]{1,2})?')" 0
	same "$(cut -f 6 list | grep -cxE '(malloc|strlen)(\+.*)?')" 2
}
