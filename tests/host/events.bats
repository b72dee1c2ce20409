# The lines and event names that scripts rely on. A dry run reads uprobe_events in $UPROBE_TRACEFS.
# shellcheck disable=SC2154 # bats' run sets $stderr
load helpers

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	library lib __libc_malloc malloc_trim malloc a_malloc
}

# installed EVENT OFFSET [ARGUMENTS]: adds a row to uprobe_events, as the kernel prints it.
installed() {
	mkdir -p "$UPROBE_TRACEFS"
	printf '%s:uprobes/%s %s:0x%016x%s\n' "${1%%:*}" "${1#*:}" "$PWD/lib" "$2" "${3:+ $3}" \
		>>"$UPROBE_TRACEFS/uprobe_events"
}

valid_and_unique() {
	cut -d ' ' -f 1 | cut -c 3- >events
	same "$(grep -cE '^[A-Za-z_][A-Za-z0-9_]{0,62}$' events)" "$1"
	same "$(sort -u events | grep -cvxE 'enable|filter')" "$1"
}

@test "lines are the script's: the exact name first, then by name" {
	exits 0 uprobe -n ./lib malloc %di
	same "$output" "p:malloc_1 $PWD/lib:0x1008 %di
p:malloc_2 $PWD/lib:0x1000 %di
p:malloc_3 $PWD/lib:0x100c %di
p:malloc_4 $PWD/lib:0x1004 %di"
	has "$stderr" "read $PWD/lib"
	has "$stderr" 'malloc_4 is malloc_trim'
}

@test "the default version is numbered first" {
	gcc -O1 -shared -fPIC -Wl,--version-script="$SOURCES/versions.map" -o full "$SOURCES/versions.c"
	strip -o versions full
	same "$(uprobe -qn ./versions api | sed 's/.*://' | xargs)" \
		"$(readelf_offsets full new_api) $(readelf_offsets full old_api) $(readelf_offsets full api2)"
	same "$(event_names -s ./versions api)" 'p:api p:api_2 p:api2'
}

@test "NAME is REGEXP less all but letters and digits" {
	same "$(event_names ./lib '^malloc_t.*m$')" p:malloctm_1
	same "$(event_names ./lib '')" 'p:_1 p:_2 p:_3 p:_4'
	same "$(event_names ./lib 0x1004)" p:_0x1004_1
}

@test "-r, -b and -g" {
	same "$(uprobe -qnrx ./lib malloc)" "r:malloc_1 $PWD/lib:0x1008"
	same "$(uprobe -qnbx -g my-group ./lib malloc %di)" "p:my-group/malloc_1 $PWD/lib:0x1008 %di
r:my-group/malloc_1__return $PWD/lib:0x1008 \$retval"
	for group in '' 1st a/b a.b 'a b' enable header_page "$(printf 'g%.0s' {1..64})"; do
		refuses 2 '-g ' uprobe -n -g "$group" ./lib malloc
	done
}

@test "-s names events after their functions" {
	library lib malloc_trim 'main.(*Server).poll' _ZN4shop4Till3addEi _ZN4shop4Till3addEPKc
	same "$(event_names -sD ./lib .)" 'p:main_Server_poll p:malloc_trim p:shop_Till_add p:shop_Till_add_2'
	same "$(event_names -sb ./lib trim)" 'p:malloc_trim r:malloc_trim__return'
	same "$(event_names -sr ./lib trim)" r:malloc_trim__return
}

@test "-s prefers the name that people know among aliases" {
	same "$(event_names -s "$(gcc -print-file-name=libc.so.6)" '^\(__libc_\)\?malloc$')" p:malloc
}

@test "-s does not give one function's name to another" {
	library lib f f f_2
	same "$(event_names -s ./lib f)" 'p:f p:f_3 p:f_2'
}

@test "every name is valid and unique, whatever the symbol or REGEXP holds" {
	long=$(printf 'x%.0s' {1..5000})
	library lib enable filter 9lives '!!' '??' é "long_${long}_a" "long_${long}_b" "${long}1$long" \
		"${long}2$long" f f__return
	uprobe -qns ./lib . | valid_and_unique 12
	has "$(<events)" xxx_a
	uprobe -qnsb ./lib . | valid_and_unique 24
	uprobe -qnb ./lib "$long" | valid_and_unique 8
	same "$(sed -n 2p events)" "$(head -1 events)__return"
	uprobe -qn ./lib 9 | valid_and_unique 1
}

@test "a long template name loses its arguments first" {
	library lib "_ZN5store6VectorI70$(printf 'T%.0s' {1..70})E9push_backEv"
	same "$(event_names -sD ./lib .)" p:store_Vector_push_back
}

@test "100,000 colliding names stay unique" {
	seq 100000 | sed "s/.*/a_long_namespace_&_$(printf 'x%.0s' {1..43})/" | library lib
	uprobe -qns ./lib . | valid_and_unique 100000
}

@test "a name held by another probe is passed over" {
	installed p:malloc_1 0x1000
	installed p:malloc_2 0x1008 arg1=%si
	installed r:malloc_3 0x1008 arg1=%di
	installed p:malloc_4 0x1008 arg1=%di
	installed p:malloc_4 0x1000 arg1=%di
	same "$(event_names -x ./lib malloc %di)" p:malloc_5
	same "$(event_names -x -g other ./lib malloc %di)" p:other/malloc_1
}

@test "the same probe keeps its name, even if a lower number is free again" {
	installed p:malloc_7 0x1008 arg1=%di
	same "$(event_names ./lib '^malloc' %di)" 'p:malloc_7 p:malloc_1'
	same "$(event_names -bx ./lib malloc %di)" 'p:malloc_7 r:malloc_7__return'
}

@test "a probe with a semaphore is another probe" {
	installed p:malloc_1 0x1008
	same "$(event_names -x ./lib malloc)" p:malloc_1
	sed -i 's/$/(0x20)/' "$UPROBE_TRACEFS/uprobe_events"
	same "$(event_names -x ./lib malloc)" p:malloc_2
}

@test "an event of several sites is installed only if its whole set is, in any order" {
	gcc -shared -nostdlib -o lib -x assembler - <<<'.globl f; .type f, @function
		f: test %edi, %edi; jz 1f; ret; 1: nop; ret; .size f, . - f'
	with() {
		rm -rf "$UPROBE_TRACEFS"
		for offset; do installed p:f_3 $(($(readelf_offsets lib f) + offset)); done
		event_names -R ./lib f
	}
	same "$(with 4 6)" 'p:f_3 p:f_3'
	same "$(with 6 4)" 'p:f_3 p:f_3'
	for offsets in 4 '4 5' '4 5 6'; do
		# shellcheck disable=SC2086 # a list of words
		same "$(with $offsets)" 'p:f_1 p:f_1'
	done
}

@test "-r takes __return where an entry probe holds the name" {
	installed p:malloc_1 0x1008
	same "$(event_names -rx ./lib malloc)" r:malloc_1__return
}

@test "-b needs both names of a pair" {
	installed r:malloc_1__return 0x1000
	same "$(event_names -bx ./lib malloc)" 'p:malloc_2 r:malloc_2__return'
}

@test "PATH is made absolute and not resolved" {
	ln -s lib link
	same "$(uprobe -qnx link malloc)" "p:malloc_1 $PWD/link:0x1008"
	same "$(uprobe -qnx "/proc/$$/root$PWD/lib" malloc)" "p:malloc_1 /proc/$$/root$PWD/lib:0x1008"
}

@test "a path that the kernel cannot parse goes through a descriptor, and -n warns" {
	for name in 'a b' 'a#b' voilà $'a\n-:b' $'a\e[2Jb'; do
		cp lib "$name"
		exits 0 uprobe -nx "./$name" malloc
		[[ $output =~ ^p:malloc_1\ /proc/self/fd/[0-9]+:0x1008$ ]]
		has "$stderr" 'cannot be replayed'
		lacks "$stderr" $'\e'
	done
	for name in café 図書館 'a:(b)%' $'caf\xe9'; do
		cp lib "$name"
		same "$(uprobe -qnx "./$name" malloc)" "p:malloc_1 $PWD/$name:0x1008"
	done
}

@test "control bytes in names are escaped wherever they are printed" {
	library lib $'a\e[2J\n-:b\tc\xc2\x9b\xff é'
	escaped='a\x1b[2J\x0a-:b\x09c\xc2\x9b\xff é'
	same "$(uprobe -l ./lib)" $'0x1000\t4\tok\t'"$escaped"
	exits 0 uprobe -ns ./lib .
	same "$output" "p:a_2J_b_c $PWD/lib:0x1000"
	has "$stderr" "$escaped"
	has "$(script -qc "'$UPROBE' -qn ./lib ." /dev/null)" ":0x1000  # $escaped"
}
