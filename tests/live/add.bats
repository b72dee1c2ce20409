# Adding probes on a real kernel.
# shellcheck disable=SC2016,SC2154 # $retval is the kernel's, and bats' run sets $stderr
load helpers

LIBC=/lib/x86_64-linux-gnu/libc.so.6

setup() {
	live_setup
	cp "$FIXTURES/basic" .
}

events() { cut -d ' ' -f 1 "$TRACING/uprobe_events" | xargs; }

malloc_calls() {
	perf stat -x , -e uprobes:malloc_1 "$FIXTURES/arguments" "$1" 2>&1 >/dev/null | cut -d , -f 1
}

# bats test_tags=kernel
@test "perf counts 100 more calls of malloc, and -C removes the probes" {
	exits 0 uprobe $LIBC malloc %di
	[[ ${lines[0]} =~ ^p:malloc_1\ $LIBC:0x[0-9a-f]+\ %di$ ]]
	same "$(wc -l <"$TRACING/uprobe_events")" "${#lines[@]}"
	same "$(<"$TRACING/events/uprobes/enable")" 0
	same $(($(malloc_calls 100) - $(malloc_calls 0))) 100
	exits 0 uprobe -C
	same "$(events)" ''
}

# bats test_tags=core
@test "-e enables, and -b records each entry and return" {
	exits 0 uprobe -bex -g mine ./basic target n=arg1:s32 result=retval:s32
	same "$(./basic 3)" "$("$FIXTURES/basic" 3)"
	same "$(grep -oE '(n|result)=.*' "$TRACING/trace" | xargs)" 'n=0 result=89 n=1 result=80 n=2 result=75'
	same "$(events)" 'p:mine/target_1 r:mine/target_1__return'
}

# bats test_tags=kernel
@test "strings, integers, fields, stack arguments and results read correctly" {
	uprobe -bex "$FIXTURES/arguments" take text=arg1:string number=arg2:s32 'count=+8(arg3):u32' \
		arg6:u64 arg7:u64 arg8:s32 ret=retval:s32
	uprobe -rex "$FIXTURES/arguments" greeting text=retval:string
	same "$("$FIXTURES/arguments")" '-919 welcome'
	has "$(<"$TRACING/trace")" 'text="hello" number=-2 count=33 arg6=6 arg7=777 arg8=-8'
	has "$(<"$TRACING/trace")" 'ret=-919'
	has "$(<"$TRACING/trace")" 'text="welcome"'
}

@test "a 32-bit program's arguments and result" {
	uprobe -bex "$FIXTURES/arguments32" take number=arg2:s32 arg7 ret=retval:s32
	"$FIXTURES/arguments32"
	has "$(<"$TRACING/trace")" 'number=-2 arg7=0x309'
	has "$(<"$TRACING/trace")" 'ret=-919'
}

@test "-v says that memcpy's probe counts memmove too" {
	exits 0 uprobe -vx libc memcpy
	has "$stderr" 'memcpy shares its implementation with memmove'
}

@test "a probe on one overload fires for that overload alone" {
	uprobe -eDFs "$FIXTURES/shop" 'shop::Till::add(int)'
	"$FIXTURES/shop"
	same "$(hits shop_Till_add)" 3
	uprobe -eDxs "$FIXTURES/shop" shop::Till::add
	"$FIXTURES/shop"
	same "$(hits shop_Till_add) $(hits shop_Till_add_2)" '6 5'
}

@test "a probe on a Rust method fires" {
	uprobe -eDs "$FIXTURES/rust" '<shop::stock::Item as shop::Price>::price'
	"$FIXTURES/rust"
	same "$(hits shop_stock_Item_as_shop_Price_price)" 7
}

# bats test_tags=kernel
@test "running a command again changes nothing and prints the same lines" {
	for options in -e -b -r -sb; do
		first=$(uprobe $options ./basic target %di)
		before=$(<"$TRACING/uprobe_events")
		exits 0 uprobe $options ./basic target %di
		same "$output" "$first"
		same "$(uprobe -qn $options ./basic target %di)" "$first"
		same "$(<"$TRACING/uprobe_events")" "$before"
	done
	ln basic other-name
	exits 0 uprobe ./other-name target %di
	same "$(<"$TRACING/uprobe_events")" "$before"
}

@test "a name held by another probe is never merged into" {
	cp basic copy
	uprobe -x ./basic target
	has "$(uprobe -x ./copy target)" 'p:target_2 '
	has "$(uprobe -x ./basic target %si)" 'p:target_3 '
	has "$(uprobe -rx ./basic target)" 'r:target_1__return '
	same "$(events)" 'p:uprobes/target_1 p:uprobes/target_2 p:uprobes/target_3 r:uprobes/target_1__return'
}

@test "after the file is replaced, the same command probes the new one" {
	uprobe -ex ./basic target
	cp basic new && mv new basic
	has "$(uprobe -ex ./basic target)" 'p:target_2 '
	has "$(uprobe -ex ./basic target)" 'p:target_2 '
	./basic 4
	same "$(hits target_1) $(hits target_2)" '0 4'
}

# bats test_tags=core
@test "a probe on the new file does not vouch for another on the old one" {
	uprobe -ex ./basic target
	uprobe -erx ./basic target
	ln basic old && cp basic new && mv new basic
	for _ in 1 2; do
		has "$(uprobe -ex ./basic target)" 'p:target_2 '
		has "$(uprobe -erx ./basic target)" 'r:target_2__return '
	done
	same "$(wc -l <"$TRACING/uprobe_events")" 4
	./old 1 && ./basic 4
	same "$(hits target_1__return) $(hits target_2__return)" '1 4'
}

# bats test_tags=kernel
@test "an enabled probe's breakpoint is not taken for the file's own code" {
	before=$(uprobe -l ./basic)
	uprobe -e ./basic target
	same "$(uprobe -l ./basic)" "$before"
}

# bats test_tags=core
@test "-e says when the kernel refuses a forced instruction, even if nobody runs the file" {
	printf '\xf4' | dd of=basic bs=1 conv=notrunc seek=$(($(uprobe -lx ./basic target | cut -f 1)))
	exits 2 uprobe -fex ./basic target
	has "$stderr" 'cannot probe its first instruction'
}

@test "commands at once do not collide" {
	for copy in 1 2 3 4; do
		cp "$FIXTURES/many" many$copy
		uprobe ./many$copy '^f..$' >lines$copy &
	done
	wait_for_all() { for job in $(jobs -p); do wait "$job" || return; done; }
	wait_for_all
	same "$(cut -d ' ' -f 1 lines? | sort -u | wc -l)" 360
	same "$(cut -d ' ' -f 1 "$TRACING/uprobe_events" | sort -u | wc -l)" 360
}

@test "paths with a space, # or à work, rerun and clear" {
	names=('a b' 'a#b' voilà)
	for i in 0 1 2; do
		cp basic "${names[i]}"
		first=$(uprobe -ex "./${names[i]}" target)
		same "$(uprobe -ex "./${names[i]}" target)" "$first"
		"./${names[i]}" $((i + 1))
	done
	same "$(hits target_1) $(hits target_2) $(hits target_3)" '1 2 3'
	same "$(uprobe -C './a#b')" -:uprobes/target_2
}

# bats test_tags=core
@test "a bad argument is said once, with the kernel's reason and caret" {
	# Kernel 5.10 misspells the rest of it.
	refuses 2 'Invalid $-va' uprobe ./basic target %di '$bogus'
	same "$(grep -cF 'Invalid $-va' <<<"$stderr")" 1
	command=$(grep -F bogus <<<"$stderr") caret=$(grep -F '^' <<<"$stderr")
	same "${command:${#caret}-1}" '$bogus'
	has "$stderr" '2 more'
	same "$(events)" ''
}

@test "a refused line leaves the others installed, and stdout says which" {
	echo 'p:uprobes/target_2 do_exit' >>"$TRACING/kprobe_events"
	run --separate-stderr uprobe ./basic target
	true >"$TRACING/kprobe_events"
	same "$status" 2
	same "$(cut -d ' ' -f 1 <<<"$output" | xargs)" 'p:target_1 p:target_3'
	same "$(events)" 'p:uprobes/target_1 p:uprobes/target_3'
	has "$stderr" 'target_2 (a_target)'
}

# bats test_tags=kernel
@test "a refused return probe takes its entry probe back" {
	refuses 2 'the kernel refused' uprobe -bx ./basic target 'retval:u8[99]'
	same "$(events)" ''
}

# bats test_tags=kernel
@test "a neighbour's probe and buffer outlive good and bad commands" {
	uprobe -ex -g neighbour ./basic target
	./basic 5
	exits 0 uprobe -b ./basic inner
	exits 2 uprobe ./basic inner %bogus
	exits 2 uprobe /etc/passwd inner
	exits 0 uprobe -C -g uprobes
	same "$(events)" p:neighbour/target_1
	same "$(grep -c target_1: "$TRACING/trace")" 5
}

@test "the longest names and a function called enable are taken by the kernel" {
	long=$(printf 'x%.0s' {1..200})
	objcopy --redefine-sym target=enable --redefine-sym "inner=9$long" basic
	uprobe -bes -g "${long:0:63}" ./basic '^enable\|^9x'
	./basic 2
	same "$(awk '{ print $NF }' "$TRACING/uprobe_profile" | xargs)" '2 2 2 2'
}

@test "many events show progress on a terminal only" {
	has "$(script -qc "'$UPROBE' '$FIXTURES/many' f >lines" /dev/null)" 'adding 500 of 1000'
	same "$(wc -l <lines)" 1000
	has "$(script -qc "'$UPROBE' -C >lines" /dev/null)" 'removing 500 of 1000'
	exits 0 uprobe "$FIXTURES/many" f
	same "$stderr" ''
}

@test "a signal stops the adding between two pairs, and stdout names all that is installed" {
	# The kernel takes half a minute for them all, so uprobe cannot finish before the signal.
	"$UPROBE" -b -g slow "$FIXTURES/very-many" f >lines 3>&- &
	eventually test -d "$TRACING/events/slow"
	kill -TERM $!
	ends_with 143 $!
	same "$(cut -d ' ' -f 1 lines | xargs)" "$(events)"
	same "$(grep -c ^p: lines)" "$(grep -c ^r: lines)"
	(($(wc -l <lines) > 0 && $(wc -l <lines) < 2000))
}

@test "no permission and no mount each say the cure, and -n needs neither" {
	cp "$UPROBE" /run/uprobe
	nobody() { setpriv --reuid 65534 --regid 65534 --clear-groups /run/uprobe "$@"; }
	refuses 2 sudo nobody $LIBC '^malloc$'
	exits 0 nobody -n $LIBC '^malloc$'
	refuses 2 'mount -t tracefs' unshare -m sh -c 'umount -lR /sys && exec "$@"' - "$UPROBE" $LIBC '^malloc$'
}

@test "tracefs is found wherever it is mounted" {
	mkdir 'a place'
	exits 0 unshare -m sh -c 'umount -lR /sys && mount -t tracefs nodev "a place" && exec "$@"' - \
		"$UPROBE" -vx ./basic target
	has "$stderr" 'a place/uprobe_events'
	same "$(events)" p:uprobes/target_1
}
