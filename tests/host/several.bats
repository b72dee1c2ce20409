#!/usr/bin/env bats
# FILE as a list, as '*' and as a member of an archive; -p as a list. live/missing.bats has the runs.
# shellcheck disable=SC2154 # bats' run sets stderr, and start sets pid
load helpers
load ../fixtures/find/helpers

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	library built/one/libone.so.1 -Wl,-soname,libone.so.1
	library built/two/libone.so.1 -Wl,-soname,libone.so.1 -DPADDED
	library built/libtwo.so -DPADDED
	library built/narrow.so -m32
	server built/server built/one/libone.so.1
}

setup() {
	cd -P "$BATS_TEST_TMPDIR" || return
	cp -a "$BATS_FILE_TMPDIR"/built/* .
	scratch_tracefs
	ONE=$PWD/one/libone.so.1 TWO=$PWD/libtwo.so
	AT_ONE=$(readelf_offsets "$ONE" exported) AT_TWO=$(readelf_offsets "$TWO" exported)
}

teardown() { stop_servers; }

rows() { uprobe -l "$@" | cut -f 1,2,5 | xargs; }
archive() { "$SOURCES/files/make-archive" "$@"; }

# place_of MEMBER ARCHIVE: where those very bytes lie.
place_of() {
	python3 -c 'import sys; print(open(sys.argv[2], "rb").read().index(open(sys.argv[1], "rb").read()))' "$@"
}

@test "each row of a list begins with its path, even if only one file has a match" {
	same "$(rows one/libone.so.1,libtwo.so exported)" "$ONE $AT_ONE exported $TWO $AT_TWO exported"
	same "$(rows one/libone.so.1,libtwo.so padding)" "$TWO $(readelf_offsets "$TWO" padding) padding"
	same "$(uprobe -l "$ONE,$TWO" | cut -f 2-)" "$(uprobe -l "$ONE" && uprobe -l "$TWO")"
	ln libtwo.so again
	same "$(rows libtwo.so,again,./libtwo.so exported)" "$TWO $AT_TWO exported"
}

@test "added probes are numbered by file, and a rerun and -C go by file too" {
	exits 0 uprobe -x libtwo.so,one/libone.so.1 exported
	same "$output" "p:exported_1 $TWO:$AT_TWO"$'\n'"p:exported_2 $ONE:$AT_ONE"
	same "$(uprobe -x libtwo.so,one/libone.so.1 exported)" "$output"
	same "$(wc -l <"$UPROBE_TRACEFS/uprobe_events")" 2
	uprobe -x libtwo.so,server 'padding\|main'
	same "$(uprobe -qCnx "$ONE,$TWO" exported | xargs)" '-:uprobes/exported_1 -:uprobes/exported_2'
	same "$(uprobe -qCn "$ONE,server" | xargs)" '-:uprobes/exported_2 -:uprobes/paddingmain_2'
	exits 0 uprobe -Cn "$ONE,$TWO" nothing
	same "$output" ''
	exits 0 uprobe -nbRxs "$ONE,$TWO" exported
	has "$stderr" 'exported__return is libtwo.so:exported'
}

@test "a name with a comma or a star that exists is one file, also for -C once it has gone" {
	for name in a,b '*'; do
		cp libtwo.so "$name"
		same "$(uprobe -l "$name" exported | cut -f 1)" "$AT_TWO"
	done
	uprobe -x ./a,b exported
	rm a,b
	same "$(uprobe -qCn ./a,b)" -:uprobes/exported_1
}

@test "what cannot be meant for several files is refused with its cause" {
	refuses 2 'libnowhere: No such file' uprobe -l libtwo.so,libnowhere
	refuses 2 'a name in this list is empty' uprobe -l libtwo.so,
	refuses 2 'needs -p or a COMMAND' uprobe -l '*' exported
	refuses 2 'nowhere is not a program' uprobe -c '*' exported -- nowhere
	refuses 2 'holds the names of one file' uprobe -l -S libtwo.so "$ONE,$TWO"
	refuses 2 'is a place in one file' uprobe -nf "$ONE,$TWO" "$AT_ONE"
	refuses 2 'another architecture' uprobe -n libtwo.so,narrow.so exported
	refuses 1 "no function matches 'Exported'; try -i" uprobe -n "$ONE,$TWO" Exported
}

@test "'*' is every file whose code the process maps" {
	LD_LIBRARY_PATH=one start ./server
	same "$(uprobe -l -p "$pid" '*' | cut -f 1 | sort -u)" \
		"$(awk '$2 ~ /x/ && $5 { print $6 }' "/proc/$pid/maps" | sort -u)"
	same "$(rows -x -p "$pid" '*' exported)" "$ONE $AT_ONE exported"
	uprobe -x -p "$pid" '*' 'exported\|main'
	same "$(uprobe -qCn -p "$pid" '*' | wc -l)" 2
}

@test "several processes give each different file once" {
	LD_LIBRARY_PATH=one start ./server
	first=$pid
	LD_LIBRARY_PATH=two start ./server
	same "$(rows -p "$first,$pid" libone exported)" \
		"$ONE $AT_ONE exported $PWD/two/libone.so.1 $AT_TWO exported"
	same "$(uprobe -l -p "$first" -p "$pid,$first" server main)" "$(uprobe -l server main)"
	exits 0 uprobe -nx -p "$first,$pid" libone exported
	has "$stderr" "exported_1 is $ONE:exported"
	stop_servers
	refuses 2 "process $first: no such process" uprobe -l -p "$$,$first" bash main
}

@test "a member's offsets are the archive's, however that was written" {
	for style in plain zip64 comment launcher streamed; do
		archive app.apk $style "$ONE" "$TWO"
		offset=$(printf %#x $(($(place_of "$TWO" app.apk) + AT_TWO)))
		exits 0 uprobe -x 'app.apk!/lib/libtwo.so' exported
		same "${output#* }$stderr" "$PWD/app.apk:$offset"
		same "$(uprobe -l 'app.apk!/lib/libtwo.so' "@$offset" | cut -f 1,4)" "$offset"$'\texported'
	done
	same "$(uprobe -l 'app.apk!/lib/libtwo.so' | cut -f 2-)" "$(uprobe -l "$TWO" | cut -f 2-)"
}

@test "-L, -C, -R and lists tell the members of an archive apart" {
	archive app.apk plain "$ONE" "$TWO"
	uprobe -bRx 'app.apk!/lib/libone.so.1,app.apk!/lib/libtwo.so' exported
	same "$(uprobe -L | cut -f 6 | sed 's/+0x.*/+/' | xargs)" 'exported exported+ exported exported+'
	for regexp in '' exported; do
		same "$(uprobe -qCn 'app.apk!/lib/libtwo.so' $regexp | xargs)" \
			'-:uprobes/exported_2 -:uprobes/exported_2__return'
	done
	same "$(uprobe -qCn app.apk | wc -l)" 4
	has "$(rows 'app.apk!/lib/libtwo.so,server' exported)" "$PWD/app.apk!/lib/libtwo.so "
}

@test "'*' finds the member that a process maps" {
	archive app.apk plain "$TWO" "$ONE"
	gcc -o member "$SOURCES/files/member.c"
	offset=$(printf %#x $(($(place_of "$ONE" app.apk) + AT_ONE)))
	start ./member app.apk "$offset" wait
	same "$(rows -x -p "${servers[0]}" '*' exported)" "$PWD/app.apk!/lib/libone.so.1 $offset exported"
}

@test "a member that cannot be probed, or no program could run, has its cause" {
	archive app.apk deflated "$TWO"
	refuses 2 compressed uprobe -n 'app.apk!/lib/libtwo.so' exported
	refuses 2 'no such member' uprobe -n 'app.apk!/lib/libtwo' exported
	refuses 2 'ARCHIVE!/MEMBER' uprobe -n app.apk exported
	refuses 2 'not a zip archive' uprobe -n 'server!/lib/libtwo.so' exported
	archive app.apk unaligned "$TWO" "$FIND/library.c"
	exits 0 uprobe -n 'app.apk!/lib/libtwo.so' exported
	has "$stderr" 'page boundary'
	refuses 2 'not an ELF file' uprobe -n 'app.apk!/lib/library.c' exported
	{ head -c 5000 app.apk && tail -c 1000 app.apk; } >cut.apk
	refuses 2 'truncated or damaged' uprobe -n 'cut.apk!/lib/libtwo.so' exported
	mkdir 'wow!' && cp libtwo.so 'wow!'
	same "$(probed_offsets 'wow!/libtwo.so' exported)" "$AT_TWO"
}
