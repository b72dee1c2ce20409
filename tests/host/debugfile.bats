#!/usr/bin/env bats
# Debug links and -S. What needs /usr/lib/debug is in live/find.bats.
# shellcheck disable=SC2154 # bats' run sets stderr
load helpers
load ../fixtures/find/helpers

setup() { cd -P "$BATS_TEST_TMPDIR" || return; }

# split NAME [GCC_ARGUMENT...]: makes NAME.full, NAME.debug, and NAME stripped and linked to that.
split() {
	library "$1.full" -g "${@:2}"
	objcopy --only-keep-debug "$1.full" "$1.debug"
	objcopy --strip-all --add-gnu-debuglink="$1.debug" "$1.full" "$1"
}

# finds_hidden ARGUMENT...: as in one.full, and without a warning.
finds_hidden() {
	exits 0 uprobe -l "$@" hidden
	same "${output%%$'\t'*}" "$(readelf_offsets one.full hidden)"
	same "$stderr" ''
}

# ignores CAUSE: one.debug gives no name, and the file's own names still work.
ignores() {
	refuses 1 "$PWD/one.debug: debug file ignored: $1" uprobe -n ./one hidden
	same "$(probed_offsets ./one exported)" "$(readelf_offsets one.full exported)"
}

@test "a debug link gives names, and the real file gives offsets" {
	local flag

	for flag in -fuse-ld=bfd -fuse-ld=lld -m32 -Wl,--build-id=none -Wl,-Ttext-segment=0x340000; do
		split one "$flag"
		finds_hidden ./one
	done
}

@test "the link is followed from the real file's folder, and into .debug" {
	split one
	mkdir -p real/.debug
	mv one one.debug real
	ln -s real/one link
	finds_hidden ./link
	mv real/one.debug real/.debug
	finds_hidden ./link
}

@test "a link that bears the file's own name passes over the file" {
	split one
	mkdir .debug
	mv one.debug .debug/one
	objcopy --strip-all --add-gnu-debuglink=.debug/one one.full one
	finds_hidden ./one
}

@test "a stale build ID is named, and the search goes on" {
	split one
	split two -DFACTOR=5
	mv one.debug right
	mv two.debug one.debug
	ignores 'its build ID is that of another build'
	mkdir .debug
	mv right .debug/one.debug
	same "$(probed_offsets ./one hidden)" "$(readelf_offsets one.full hidden)"
}

@test "the CRC decides only where there is no build ID" {
	split one
	echo >>one.debug
	finds_hidden ./one
	split one -Wl,--build-id=none
	echo >>one.debug
	ignores 'its CRC is not the one in the debug link'
}

@test "an equal build ID does not excuse another layout" {
	split one -Wl,--build-id=0x0123456789abcdef
	split two -Wl,--build-id=0x0123456789abcdef -DPADDED
	mv two.debug one.debug
	ignores 'its code is laid out as in another build'
}

@test "a damaged debug file is named and ignored" {
	split one
	cp one.debug whole
	truncate -s -100 one.debug
	ignores 'is truncated or damaged'
	echo text >one.debug
	ignores 'is not an ELF file'
	rm one.debug && fifo one.debug
	ignores 'is a FIFO'
}

@test "a debug file with a damaged symbol table is named and ignored" {
	local headers index

	split one
	headers=$(readelf -h one.debug 2>/dev/null | awk '/Start of section headers/ { print $5 }')
	index=$(readelf -SW one.debug 2>/dev/null | sed -n 's/.*\[ *\([0-9]*\)\] \.symtab .*/\1/p')
	poke one.debug $((headers + index * 64 + 24)) '\xff\xff\xff\x7f'
	ignores 'is truncated or damaged: its symbol table'
}

@test "a link that is a path, or has no end, is not followed" {
	split one
	mkdir sub
	cp one.debug sub/one.d
	poke one "$(section_offset one .gnu_debuglink)" sub/one.d
	exits 1 uprobe -n ./one hidden
	poke one "$(section_offset one .gnu_debuglink)" one.debugxxxxxxx
	exits 1 uprobe -n ./one hidden
}

@test "-S takes a debug file or an unstripped twin, with or without a build ID" {
	local flag

	for flag in -Wl,--build-id -Wl,--build-id=none; do
		split one "$flag"
		mv one.debug moved
		finds_hidden -S moved ./one
		finds_hidden -S one.full ./one
	done
}

@test "-S serves a file without section headers" {
	split one -Wl,--build-id=none
	split two -Wl,--build-id=none -DFACTOR=5
	drop_section_headers one
	finds_hidden -S one.full ./one
	refuses 2 'another build' uprobe -n -S two.full ./one hidden
}

@test "-S warns when only the layout speaks for the file" {
	local mini

	split one
	objcopy -R .note.gnu.build-id one.debug without-note
	cp one.debug empty-note
	poke empty-note "$(section_offset one.debug .note.gnu.build-id 2>/dev/null) + 4" '\0'
	for mini in without-note empty-note; do
		exits 0 uprobe -l -S "$mini" ./one hidden
		same "${output%%$'\t'*}" "$(readelf_offsets one.full hidden)"
		has "$stderr" "$mini: no build ID to compare"
	done
}

@test "-S refuses what belongs to another build" {
	split one
	split other -DFACTOR=5
	split anonymous -DFACTOR=5 -Wl,--build-id=none
	split padded -DPADDED -Wl,--build-id=none
	split narrow -m32 -Wl,--build-id=none
	refuses 2 'other.debug: cannot take names from it: its build ID' \
		uprobe -n -S other.debug ./one hidden
	refuses 2 'its code is that of another build' uprobe -n -S anonymous.full ./one hidden
	refuses 2 'laid out as in another build' uprobe -n -S padded.debug ./one hidden
	refuses 2 'another architecture' uprobe -n -S narrow.debug ./one hidden
}

@test "-S refuses what holds no names for it" {
	split one
	gcc -c -o object.o "$FIND/library.c"
	refuses 2 'missing: cannot take names from it: No such file' uprobe -n -S missing ./one hidden
	refuses 2 'has no symbol table' uprobe -n -S one ./one hidden
	refuses 2 'another build' uprobe -n -S object.o ./one hidden
}

# embed FILE: makes one from one.full, with FILE for its MiniDebugInfo.
embed() {
	xz <"$1" >mini.xz
	objcopy --strip-all --add-section .gnu_debugdata=mini.xz one.full one
}

# mini NAME [OBJCOPY_ARGUMENT...]: makes NAME.mini as Fedora does, of what .dynsym lacks.
mini() {
	comm -13 <(nm -D --defined-only -j "$1.full" | sort) <(nm --defined-only -j "$1.debug" | sort) >kept
	objcopy -S -R .comment --keep-symbols=kept "${@:2}" "$1.debug" "$1.mini"
}

@test ".gnu_debugdata adds the names that .dynsym lacks" {
	local flag

	for flag in -Wl,--build-id -Wl,--build-id=none -m32; do
		split one "$flag"
		mini one
		lacks "$(nm one.mini)" exported
		embed one.mini
		finds_hidden ./one
		same "$(probed_offsets ./one exported)" "$(readelf_offsets one.full exported)"
	done
	refuses 1 'no function' uprobe -n ./one absent
	lacks "$stderr" stripped
}

@test ".gnu_debugdata may lack the build ID, the entry point and other sections of code" {
	split one -Wl,-e,exported
	mini one -j .text --set-start 0
	same "$(readelf -SW one.mini 2>/dev/null | grep -c ' AX \| NOTE ')" 1
	embed one.mini
	finds_hidden ./one
}

@test "a damaged or stale .gnu_debugdata is named and ignored" {
	split one
	split two -DPADDED -Wl,--build-id=none
	split three -DFACTOR=5
	embed two.debug
	refuses 1 './one: .gnu_debugdata ignored: its code is laid out as in' uprobe -n ./one hidden
	embed three.debug
	refuses 1 '.gnu_debugdata ignored: its build ID' uprobe -n ./one hidden
	embed "$FIND/library.c"
	refuses 1 '.gnu_debugdata ignored: is not an ELF file' uprobe -n ./one hidden
	embed one.debug
	poke one "$(section_offset one .gnu_debugdata) + 200" damage
	refuses 1 '.gnu_debugdata ignored: its compressed data is damaged' uprobe -n ./one hidden
	same "$(probed_offsets ./one exported)" "$(readelf_offsets one.full exported)"
}

@test ".gnu_debugdata is not read beside a symbol table or a debug file" {
	split one
	objcopy --add-section .gnu_debugdata="$FIND/library.c" one
	finds_hidden ./one
	objcopy --add-section .gnu_debugdata="$FIND/library.c" one.full whole
	finds_hidden ./whole
}

# cache FOLDER FILE: FILE becomes what debuginfod keeps there for one.
cache() {
	install -D -m 400 "$2" "$1/$(readelf -n one | awk '/Build ID/ { print $3 }')/debuginfo"
}

@test "debuginfod's cache is found where its variables say" {
	local folder

	split one
	mv one.debug moved
	unset DEBUGINFOD_CACHE_PATH XDG_CACHE_HOME
	for folder in .debuginfod_client_cache .cache/debuginfod_client; do
		rm -rf home
		HOME=$PWD/home exits 1 uprobe -l ./one hidden
		cache "home/$folder" moved
		HOME=$PWD/home finds_hidden ./one
	done
	HOME=$PWD/home XDG_CACHE_HOME=$PWD/none exits 1 uprobe -l ./one hidden
	XDG_CACHE_HOME=$PWD/home/.cache finds_hidden ./one
	XDG_CACHE_HOME=$PWD/home/.cache DEBUGINFOD_CACHE_PATH=$PWD/none exits 1 uprobe -l ./one hidden
	DEBUGINFOD_CACHE_PATH=$PWD/home/$folder finds_hidden ./one
}

@test "debuginfod's cache comes last, is checked, and may hold a miss" {
	split one
	split two -DFACTOR=5
	export DEBUGINFOD_CACHE_PATH=$PWD/cache
	cache cache two.debug
	finds_hidden ./one
	rm one.debug
	refuses 1 '/debuginfo: debug file ignored: its build ID' uprobe -n ./one hidden
	cache cache /dev/null
	exits 1 uprobe -n ./one hidden
	lacks "$stderr" ignored
}

# share DWZ_ARGUMENT...: the DWARF of real/one, and the name of its parameter, move to real/common.
share() {
	mkdir -p real
	echo "struct pair { long ${MEMBER-first}, second, third; }; long pick(struct pair *both) { return both->second; }" |
		gcc -g -O1 -shared -fPIC -x c - -o real/one
	cp real/one real/two
	dwz -m real/common "$@" real/one real/two
}

finds_member() { has "$(uprobe -qnx "$@" pick both.second)" 'second=+8(%di)'; }

@test "a dwz file is found beside the real file, by its whole path, or by its ID, and is compared" {
	local style

	for style in --no-import-optimize --dwarf-5; do
		MEMBER=other share "$style" -M "$PWD/real/common"
		finds_member real/one
		mv real/common stale
		share "$style" -M ../real/common
		ln -sf real/one link
		finds_member ./link
		objcopy --strip-debug real/one bare
		finds_member -S link ./bare
		rm real/common
		refuses 2 'needs ../real/common, which is missing' uprobe -nx ./link pick both.second
		mv stale real/common
		refuses 2 'real/common: debug file ignored: its build ID' uprobe -nx ./link pick both.second
	done
	share -M absent
	install -D real/common "cache/$(readelf -n real/common | awk '/Build ID/ { print $3 }')/debuginfo"
	DEBUGINFOD_CACHE_PATH=$PWD/cache finds_member real/one
}

@test "a debug file whose CRC would cover a large hole is ignored" {
	split one -Wl,--build-id=none
	truncate -s 1G one.debug
	ignores 'it is sparse'
}
