#!/usr/bin/env bats
# Command lines with several probes, -N, globs and the names of processes, by dry runs.
# shellcheck disable=SC2154,SC2016 # bats' run sets stderr; the kernel's variables
load helpers

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	library lib first second third '^odd' _ZN4shop3addEi
	gcc -O1 -o failures "$SOURCES/spans/failures.c"
	gcc -O1 -g -o described "$SOURCES/spans/failures.c"
	gcc -O2 -o blocks "$SOURCES/spans/blocks.c"
	gcc -O2 -o till "$SOURCES/markers/till.c"
	g++ -O2 -o steps "$SOURCES/spans/steps.cc"
}

setup() { cd "$BATS_FILE_TMPDIR" || return; }

teardown() { [[ -z ${pids-} ]] || kill "${pids[@]}"; }

# fetched ARGUMENT...: the fetches of added probes, with | between their lines.
fetched() { uprobe -qn "$@" | cut -d ' ' -f 3- | paste -sd '|'; }

# files_of EVENT ARGUMENT...: the base names of the files that a run has such events in.
files_of() {
	uprobe -qn "${@:2}" | sed -n "s|^p:uprobe_run/$1[_0-9]* .*/\([^/]*\):0x.*|\1|p" | sort -u | xargs
}

@test "+ adds several probes, each with its own values and options" {
	same "$(event_names -x ./lib first + ./lib second)" 'p:first_1 p:second_1'
	same "$(fetched ./lib first a=arg1 + ./lib second a=arg2:s32)" 'a=%di|a=%si:s32'
	same "$(event_names -f ./lib first + -r ./lib second + ./lib third)" 'p:first_1 r:second_1 p:third_1'
	same "$(event_names -fr ./lib first + -b ./lib second)" 'r:first_1 p:second_1 r:second_1__return'
	same "$(probed_offsets -E ./lib 'fir|sec' + -F ./lib '^odd')" "$(readelf_offsets lib first second '^odd')"
	same "$(probed_offsets ./lib first + -Dx ./lib shop::add)" "$(readelf_offsets lib first _ZN4shop3addEi)"
	refuses 1 "no function matches 'sec'" uprobe -nx ./lib first + ./lib sec
	refuses 1 "no function matches '+'" uprobe -n ./lib +
}

@test "what to probe holds up to --until, and how to match holds past it" {
	marker=$(uprobe -lU ./till | cut -f 4 | head -1)
	exits 0 uprobe -ncUx ./till "$marker" --until ./till main
	refuses 1 "no marker matches 'main'" uprobe -ncUx ./till "$marker" + ./till main
	refuses 1 "no function matches 'mai'" uprobe -ncUx ./till "$marker" --until ./till mai
	exits 0 uprobe -ncbU ./till "$marker" --until -U ./till "$marker"
	exits 0 uprobe -ncrx ./lib first --until ./lib second
	same "$(grep -c '^p:uprobe_run/run_return' <<<"$output")" 1
}

@test "a function on several sides has one entry, with the values of each" {
	exits 0 uprobe -ntx ./lib first k=arg1 --until ./lib first k=arg2 --within ./lib first w=arg3
	[[ $(grep '^p:uprobe_run/run_entry' <<<"$output") == *'$comm k=%si own0_4=%di w=%dx' ]]
}

@test "a wrong question is refused in its own words, before COMMAND starts" {
	while IFS='|' read -r cause words; do
		# shellcheck disable=SC2086 # a command line
		(set -f && refuses 2 "$cause" uprobe $words -- touch ran)
	done <<-'END'
		+: needs a FILE and a REGEXP after it|-t ./lib first +
		--until: needs a FILE and a REGEXP after it|-t ./lib first --until -x
		--within: needs a FILE and a REGEXP after it|-t ./lib first --within --until ./lib second
		REGEXP is missing before --until|-t ./lib --until ./lib second
		--until: needs a FILE and a REGEXP before it|-t --until ./lib second
		--until: can be given only once; join several probes with +|-t ./lib first --until ./lib second --until ./lib third
		-k: holds for the whole command, so it goes before the first FILE|-c ./lib first + -k pid ./lib second
		-U: cannot be used with -r|-tU ./till . + -r ./till main
		first: is selected by two probes|-t ./lib first + ./lib ^fir
		n: is the spans' key, but its types differ: n=arg1:u64 and n=arg2:string|-t ./lib first n=arg1:u64 --until ./lib second n=arg2:string
		its types differ|-t ./lib first n=retval:s32 --until ./lib second n=arg1:u32
		its types differ|-t ./lib first n=retval:s32 --until ./lib second n=arg1
		n: is the spans' key, but the probe ./lib third lacks it|-t ./lib first n=arg1 --until ./lib second n=arg1 + ./lib third
		n: is not of one type everywhere|-c -k n ./lib first n=arg1:string + -r ./lib second n=retval
		fd is unsigned|-t -w fd<0 ./lib first fd=retval --until ./lib second fd=arg1
		--within: needs a function|-t ./till main --within -U ./till .
		retval: --within has only the values of a call's entry|-t ./lib first --within ./lib second retval
		-r: cannot be used with --within|-t ./lib first --within -r ./lib second
		--open: a marker has no return, so it needs --until|-tU --open ./till .
		--one-row: needs -b or --until|-t --one-row ./lib first
		--one-row: cannot be used with -c; it needs -t|-cb --one-row ./lib first
		--sum: cannot be used with -t; it needs -c|-t --sum n ./lib first n=arg1
		--sum m: no value has that name|-c --sum m ./lib first n=arg1
		--sum n: is not a number|-c --sum n ./lib first n=arg1:string
		--sum us is the time from a call's entry to its return, so it needs -b|-c --sum us ./lib first
		--sum: has n twice|-c --sum n --sum n ./lib first n=arg1
		--sum: cannot be used with -H|-c --sum n -H n ./lib first n=arg1
		--sort max_us: no column has that name; the columns are calls sum_n min_n mean_n max_n function pid|-c --sum n --sort max_us -k pid ./lib first n=arg1
		--top 0: is not a count of rows|-c --top 0 ./lib first
		-k sum_n: JSON has that name for a column|-cj --sum n -k sum_n ./lib first n=arg1 sum_n=arg2
		--wall: needs -t or -I|-c --wall ./lib first
		syserr: is known when a call returns, so it needs -r or -b|-t ./lib first syserr
		syserr: is known when a call returns, so it needs -r or -b|-c -k syserr ./lib first
		expected ==, != or ~, and then text in quotes|-tb -w syserr>0 ./lib first
		retval3: where these functions return that word is not known|-tb ./lib first retval3
		retval0: the words of a result are numbered from 1|-tb ./lib first retval0
		only two integers can be multiplied|-t ./lib first arg1*arg2:string
		a product has two factors|-t ./lib first arg1*arg2*arg3
		./lib: --leaks finds the allocator itself|--leaks ./lib first
		--until: cannot be used with --leaks|--leaks --within ./lib first --until ./lib second
		-N \(: bad regexp|-t -N \( ./lib first
	END
	[[ ! -e ran ]]
	refuses 2 '--until ./lib: needs a REGEXP after it' uprobe -t ./lib first --until ./lib
	refuses 2 '--until: needs -t or -c' uprobe ./lib first --until ./lib second
	refuses 2 '+: cannot be used with -l' uprobe -l ./lib first + ./lib second
	refuses 2 '--leaks: needs -p or a COMMAND' uprobe --leaks
	for value in 'arg1*arg2' arg1:sockaddr syserr; do
		refuses 2 'needs -t or -c' uprobe -b ./lib first "$value"
	done
	refuses 2 'arg1*arg2: needs -t or -c' uprobe -n ./lib first 'arg1*arg2'
}

@test "-N leaves functions out by the same rules, in any mode, for all probes or for one" {
	same "$(listed -N ^f -N 'd$' ./lib)" _ZN4shop3addEi
	same "$(listed -ixD -N SHOP::ADD -N fir -N '.*d' ./lib)" first
	same "$(probed_offsets -N third ./lib ir + -N second ./lib 'd$')" "$(readelf_offsets lib first '^odd')"
	refuses 1 '-N leaves out every match' uprobe -nc -N f ./lib first
	marker=$(uprobe -lU ./till | cut -f 4 | head -1)
	lacks "$(uprobe -lUx -N "${marker#*:}" ./till '.*')" "$marker"
	exits 0 uprobe -l -N '^__libc_malloc$' libc malloc
	lacks "$output" $'\tmalloc@'
	has "$stderr" 'leaves out functions by their other names: malloc as __libc_malloc'
}

@test "-C takes + and -N, and -L takes -N" {
	scratch_tracefs
	uprobe -qn -s ./lib '^[fst]' | sed 's|^p:|p:uprobes/|' >"$UPROBE_TRACEFS/uprobe_events"
	# cleared ARGUMENT...
	cleared() { uprobe -qnC "$@" | sed 's|.*/||' | xargs; }
	same "$(cleared ./lib first + -x ./lib third)" 'first third'
	same "$(cleared -N second ./lib .)" 'first third'
	same "$(cleared -N second ./lib)" 'first third'
	same "$(cleared -xN first -N thir)" 'second third'
	same "$(cleared ./till + ./lib second)" second
	same "$(uprobe -L -EN 'fir|thi' | cut -f 6)" second
}

@test "a glob takes the ELF files of the program's architecture" {
	mkdir -p plugins/{a,b,folder.so} && cp lib plugins/a/one.so && cp lib plugins/b/two.so
	ln -s one.so plugins/a/link.so && echo 'INPUT(one.so)' >plugins/a/script.so
	gcc -m32 -shared -o plugins/b/narrow.so -x c - <<<'int first(void) { return 1; }'
	same "$(uprobe -lx 'plugins/*/*.so' first | cut -f 1 | xargs -n 1 basename | xargs)" 'link.so two.so'
	same "$(files_of run_entry -cx 'plugins/?/t*.so,./failures' '\(first\|dial\)')" 'failures two.so'
	has "$(uprobe -lx 'plugins/b/n*' first)" narrow.so
	refuses 2 'plugins/*.a: no file matches' uprobe -l 'plugins/*.a'
	refuses 2 'plugins/a/s*: no ELF file matches' uprobe -l 'plugins/a/s*'
	exits 0 uprobe -ncx -p $$ "$PWD/plugins/*/*.so" first
	same "$(grep 'map' <<<"$stderr")" "uprobe: $PWD/plugins/*/*.so: no process of -p maps these now: link.so, two.so"
	cp failures 'plugins/a/*.so'
	same "$(listed -x 'plugins/a/*.so' dial)" dial
}

@test "-p takes the name of a process, of its program or of its script" {
	own=nap$$ && cp /bin/sleep "$own" && ln -s "$own" "link$$"
	printf '#!/bin/sh\nread -r _ <>fifo\n' >"script-with-long-name$$" && chmod +x script-* && mkfifo fifo
	"./link$$" 100 3>&- &
	pids=($!)
	"./script-with-long-name$$" 3>&- &
	pids+=($!)
	eventually grep -q "^link$$" "/proc/${pids[0]}/comm"
	eventually grep -q ^script "/proc/${pids[1]}/comm"
	for name in "$own" "link$$" "script-with-long-name$$"; do
		exits 0 uprobe -lx -p "$name" '*' malloc
	done
	rm "$own"
	exits 0 uprobe -lx -p "$own" '*' malloc
	for name in "nap$$x" 'nap.*' "script-with-long-name$$x"; do
		refuses 2 "-p $name: no process has that name" uprobe -c -p "$name" libc malloc
	done
	refuses 2 '-p /no/such: no cgroup that is mounted has that folder or path' uprobe -c -p /no/such libc malloc
	refuses 2 "give a program's name without its folder" uprobe -c -p /bin/sleep libc malloc
}

@test "a global is read at the address that binutils give, by its symbol or by DWARF" {
	# distance PROGRAM SYMBOL: from dial() to it.
	distance() { echo $((0x$(nm "$1" | sed -n "s/ . $2\$//p") - 0x$(nm "$1" | sed -n 's/ T dial$//p'))); }
	same "$(fetched -x ./failures dial user:string title:string depth:s32)" \
		"user=+0(+$(distance failures user)(%ip)):string title=+$(distance failures title)(%ip):string depth=+$(distance failures depth)(%ip):s32"
	same "$(fetched -x ./described dial user title depth)" "$(fetched -x ./failures dial user:string title:string depth:s32)"
	same "$(fetched -frx ./failures dial depth:s32)" "depth=@+$((0x$(nm failures | sed -n 's/ . depth$//p'))):s32"
	refuses 2 'depth: no DWARF gives this global a type' uprobe -nx ./failures dial depth
	refuses 2 'depth:s64: it has only 4 bytes' uprobe -nx ./failures dial depth:s64
	refuses 2 'so it is no pointer' uprobe -nx ./failures dial depth:string
	refuses 2 'attempt:x64: is a function' uprobe -nx ./failures dial attempt:x64
	refuses 2 'errno:s32: thread-local' uprobe -nx libc puts errno:s32
}

@test "so is another unit's, with its members, and the copy that the process uses" {
	echo 'struct { int low; long high; } range; int own = 1; int get(void) { return own; }' >data.c
	echo 'extern int optind; int peek(void) { return optind; }' >peek.c
	gcc -g -O1 -shared -fPIC -o libdata.so data.c peek.c
	slot() { echo $((0x$(readelf -rW libdata.so | awk -v name="^$1" '$5 ~ name { print $1 }') - 0x$(nm libdata.so | sed -n 's/ T peek$//p'))); }
	same "$(fetched -x ./libdata.so peek own optind:s32)" "own=+0(+$(slot own)(%ip)):s32 optind=+0(+$(slot optind)(%ip)):s32"
	refuses 2 'the library has no GOT slot that tells' uprobe -nx ./libdata.so peek range.high
	gcc -g -O1 -o data data.c peek.c -x c - <<<'int main(void) {}'
	same "$(fetched -x ./data peek range.high)" \
		"high=+$((0x$(nm data | sed -n 's/ . range$//p') + 8 - 0x$(nm data | sed -n 's/ T peek$//p')))(%ip):s64"
}

@test "further words of a result have their registers, and no tail call shows them" {
	same "$(fetched -fr ./lib first retval1 retval2:s32 'high=$retval2')" '$retval retval2=%dx:s32 high=%dx'
	gcc -O2 -o shapes "$SOURCES"/exits/{caller.c,shapes.c,shapes.s}
	lacks "$(uprobe -qnRx ./shapes jumps retval2 | grep __tail)" %dx
}

# bats test_tags=one_build
@test "--leaks probes the allocator that the command would use, and copies no stack at free" {
	same "$(files_of run_entry --leaks -- ./blocks)" libc.so.6
	gcc -shared -fPIC -w -o libown.so -x c - <<<'void *malloc(unsigned long n) { return 0; } void free(void *p) {}'
	same "$(files_of run_entry --leaks -- env LD_PRELOAD="$PWD/libown.so" ./blocks)" libown.so
	exits 0 uprobe -qn --leaks -- env LD_PRELOAD="$PWD/libown.so" ./blocks
	same "$(sed -n 's/^p:uprobe_run.run_stack[^ ]* [^ ]*:\(0x[^ ]*\).*/\1/p' <<<"$output" | sort -u)" "$(readelf_offsets libown.so malloc)"
	same "$(files_of run_entry --leaks -p $$)" libc.so.6
	gcc -O2 -static -o static "$SOURCES/spans/blocks.c"
	same "$(files_of run_entry --leaks -- ./static)" static
	strip static
	refuses 2 './static has no function named malloc' uprobe -n --leaks -- ./static
}

@test "only --within and --open probe an unwinder, and only one that the program uses" {
	same "$(files_of run_unwind -tx ./steps note --within ./steps request -- ./steps)" 'libc.so.6 libgcc_s.so.1 libstdc++.so.6'
	same "$(files_of run_unwind -tx --open ./steps request -- ./steps)" 'libc.so.6 libgcc_s.so.1 libstdc++.so.6'
	same "$(files_of run_unwind -tbx ./steps request -- ./steps)" ''
	same "$(files_of run_unwind -tx ./failures dial --within ./failures main -- ./failures)" ''
	has "$(uprobe -qntbx ./failures dial syserr)" 'raw_syscalls/sys_exit/enable: 1'
	lacks "$(uprobe -qntbx ./failures dial)" raw_syscalls
}
