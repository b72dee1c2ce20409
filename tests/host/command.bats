# Options, exit statuses, and the errors that need no kernel.
# shellcheck disable=SC2154 # bats' run sets $stderr
load helpers

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	library lib first second
}

@test "-h and -V answer on stdout" {
	for option in -h --help; do
		exits 0 uprobe $option
		has "$output" 'usage: uprobe'
	done
	for option in -V --version; do
		same "$(uprobe $option)" "uprobe $(sed -n 's/^VERSION = //p' "$ROOT/Makefile")"
	done
}

@test "-h fits one screen" {
	(($(uprobe -h | wc -l) <= 27 && $(uprobe -h | wc -L) <= 80))
}

# options: a line for each, with its letter or a dash, its long name, and whether it takes a value.
options() {
	sed -nE "s/^\t\{ '?(\w|[A-Z_]+)'?, \"([a-z-]+)\", (NO_VALUE|ONE_VALUE|VALUES).*/\1 \2 \3/p" "$ROOT/cli/options.c" |
		sed -E 's/^\w\w+/-/'
}

@test "-h, the manual and both completions know every option by both names" {
	manual=$(mandoc -T ascii -O width=1000 "$ROOT/man/uprobe.8" | sed 's/.\x08//g')
	help=$(uprobe -h)
	(($(options | wc -l) > 30))
	while read -r letter name _; do
		if [[ $letter == - ]]; then
			has "$help" " --$name"
			has "$manual" " --$name"
			has "$(<"$ROOT/completion/uprobe.bash")" "[--$name]="
			has "$(<"$ROOT/completion/_uprobe")" "--$name"
		else
			has "$help" " -$letter --$name"
			grep -qE -- "-$letter\b.*, --$name\b" <<<"$manual"
			has "$(<"$ROOT/completion/uprobe.bash")" "[--$name]=$letter"
			grep -qE -- "-$letter\+?,--$name\b" "$ROOT/completion/_uprobe"
		fi
	done < <(options)
}

@test "a long name means what its letter does, and may not be abbreviated" {
	# outcome OPTION...: all that a dry run with them gives.
	outcome() { uprobe -n "$@" ./lib first 2>&1 || echo "status $?"; }
	while read -r letter name has_value; do
		refuses 2 "--${name%?}: unknown option" uprobe "--${name%?}" ./lib first
		[[ $letter != - ]] || continue
		value=()
		[[ $has_value == NO_VALUE ]] || value=(x)
		same "$(outcome "--$name" "${value[@]}" | sed "s/--$name\\b/-$letter/")" \
			"$(outcome "-$letter" "${value[@]}" | sed "s/--$name\\b/-$letter/")"
	done < <(options)
	same "$(uprobe --dry-run --group=g --exact ./lib first)" "$(uprobe -nxg g ./lib first)"
}

@test "a wrong command line is exit 2 with its cause" {
	while IFS='|' read -r cause words; do
		# shellcheck disable=SC2086 # a command line
		refuses 2 "$cause" uprobe $words
	done <<-'END'
		FILE is missing|
		REGEXP is missing|./lib
		-z: unknown option|-z ./lib first
		--frob: unknown option|--frob
		-g: needs a value|-g
		-r: options go before FILE|./lib first -r
		-n: options go before FILE|./lib -n first
		--help: options go before FILE|./lib first --help
		cannot be used with|-l -C ./lib
		cannot be used with|-t -c ./lib first
		-e: cannot be used with -t|-te ./lib first
		--name-events: cannot be used with --count|--count --name-events ./lib first
		--by: needs a value|--count --by
		--exact=1: unknown option|--exact=1 ./lib first
		--duration: can be given only once|-c -d 1 --duration 2 ./lib first
		-fm: options go before FILE|./lib -fm
		cannot be used with|-EF ./lib first
		needs -t or -c|-w x ./lib first
		needs -t or -c|./lib first -- true
		COMMAND is missing|-t ./lib first --
		cannot be used with a COMMAND|-t -p 1 ./lib first -- true
		-p 12x: no process has that name|-p 12x ./lib first
		not a process ID|-p 12, ./lib first
		not a process ID|-p 1,,2 ./lib first
		only once|-g a -g b ./lib first
		one operand too many|-l ./lib first %di
		one operand too many|-L ./lib
		-d x: is not a number of seconds|-t -d x ./lib first
		-d 0: is not a number of seconds|-c -d 0 ./lib first
		-d -1: is not a number of seconds|-c -d -1 ./lib first
		-d 5s: is not a number of seconds|-c -d 5s ./lib first
		-d nan: is not a number of seconds|-c -d nan ./lib first
		-I 1.2.3: is not a number of seconds|-c -I 1.2.3 ./lib first
		--no-inlined: needs -t or -c|--no-inlined -x ./lib first
		--no-inlined: needs -x|-c --no-inlined ./lib first
		--no-inlined: cannot be used with -a|-cax --no-inlined ./lib first
		--no-in: unknown option|-cx --no-in ./lib first
		--no-inlined=1: unknown option|-cx --no-inlined=1 ./lib first
		--budget: needs a value|-c --budget
		--budget: needs -t or -c|--budget 5 ./lib first
		--budget -1: is neither a percentage|-c --budget -1 ./lib first
		--budget 1e3: is neither a percentage|-c --budget=1e3 ./lib first
		only once|-c --budget off --budget 5 ./lib first
		--bud: unknown option|-c --bud 5 ./lib first
		-m 0: is not a count|-t -m 0 ./lib first
		-m 1.5: is not a count|-t -m 1.5 ./lib first
		is not a count|-t -m 99999999999999999999 ./lib first
		-k: can be given only once|-c -k pid -k tid ./lib first
		-d: needs -t or -c|-d 1 ./lib first
		-k: needs -c|-k pid ./lib first
		-j: needs -t, -c, -l or -L|-nj ./lib first
		-H: cannot be used with -t|-tb -H us ./lib first
		-I: cannot be used with -t|-t -I 1 ./lib first
		-o: cannot be used with -l|-l -o out ./lib
		-j: cannot be used with -C|-Cj
		-P: needs -b|-cP ./lib first
		-P: cannot be used with -H|-cbP -H us ./lib first
		-d: options go before FILE|-c ./lib first -d 1
	END
}

@test "an operand may start with a dash" {
	library lib method-fz with-r
	same "$(listed ./lib -fz)" method-fz
	same "$(listed -- ./lib -r)" with-r
}

@test "-q drops notes and warnings, never errors" {
	library lib f f.cold
	exits 0 uprobe -n ./lib f
	has "$stderr" skipped
	exits 0 uprobe -qn ./lib f
	same "$stderr" ''
	refuses 1 'every match was skipped' uprobe -qn ./lib cold
	refuses 2 'No such file' uprobe -qn ./missing f
}

@test "many skipped functions are summed up" {
	seq 50 | sed 's/.*/f&.cold/' | library lib
	refuses 1 'f8.cold and 42 more: skipped (cold)' uprobe ./lib f
	same "$(wc -l <<<"$stderr")" 2
}

@test "-f says how many unsafe probes it forced" {
	scratch_tracefs
	library lib f f.cold g.cold setjmp
	exits 0 uprobe -f ./lib .
	has "$stderr" '-f forced 2 unsafe probes'
	exits 0 uprobe -fb ./lib .
	has "$stderr" '-f forced 6 unsafe probes'
	exits 0 uprobe -fv ./lib 0x1001
	has "$stderr" '-f forced 1 unsafe probe,'
	has "$stderr" '0x1001: forced (address)'
	exits 2 uprobe -fc ./lib cold -- true
	has "$stderr" '-f forced 2 unsafe probes'
	exits 0 uprobe -fx ./lib f
	same "$stderr" ''
}

@test "-n changes nothing, also with -C" {
	scratch_tracefs
	echo "p:theirs/event $PWD/lib:0x0000000000001000" | tee before >"$UPROBE_TRACEFS/uprobe_events"
	exits 0 uprobe -ne ./lib first
	exits 0 uprobe -nC
	same "$output" -:theirs/event
	cmp before "$UPROBE_TRACEFS/uprobe_events"
}

@test "no tracefs and no uprobes each have their own message" {
	refuses 2 'mount -t tracefs' uprobe ./lib first
	mkdir "$UPROBE_TRACEFS"
	touch "$UPROBE_TRACEFS/trace"
	refuses 2 CONFIG_UPROBE_EVENTS uprobe ./lib first
	refuses 2 CONFIG_UPROBE_EVENTS uprobe -C
	lacks "$stderr" 'mount -t'
	[[ ! -e $UPROBE_TRACEFS/uprobe_events ]]
}

@test "a failed write to tracefs is an error, and stdout claims nothing" {
	scratch_tracefs
	head -c 2048 /dev/zero | tr '\0' '\n' >"$UPROBE_TRACEFS/uprobe_events"
	with_no_room() { (trap '' XFSZ && ulimit -f 1 && uprobe "$@"); }
	refuses 2 'too large' with_no_room ./lib .
	has "$stderr" '1 more'
}

@test "a file for another architecture works with -l and -n only" {
	scratch_tracefs
	bare aarch64-linux-gnu -o foreign "$SOURCES/bare.c"
	refuses 2 'another architecture (arm64)' uprobe ./foreign target
	exits 0 uprobe -n ./foreign target
	has "$stderr" 'a real run would be refused: ./foreign: is for another architecture'
	[[ ! -s $UPROBE_TRACEFS/uprobe_events ]]
}

@test "a full or closed stdout is an error" {
	to_full() { uprobe "$@" >/dev/full; }
	to_closed() { uprobe "$@" >&-; }
	refuses 2 'stdout' to_full -l ./lib
	refuses 2 'stdout' to_full -qn ./lib .
	refuses 2 'stdout' to_full -h
	refuses 2 'stdout' to_full -l "$(gcc -print-file-name=libc.so.6)"
	refuses 2 'stdout' to_closed -l ./lib
}

@test "with stdout and stderr closed, only commands reach uprobe_events" {
	scratch_tracefs
	uprobe -v ./lib first <&- >&- 2>&- || true
	same "$(<"$UPROBE_TRACEFS/uprobe_events")" "p:first_1 $PWD/lib:0x1000"
}

@test "a stalled pager or terminal does not keep the lock from other commands" {
	seq 3000 | sed 's/^/f/' | library lib
	for stream in pipe terminal; do
		for option in -v ''; do
			scratch_tracefs
			"$ROOT/tests/tools/stalled" $stream $option ./lib f >out
			same "$(grep -c 'p:f_' out)" 3000
			[[ ! $option ]] || same "$(grep -c ' is f' out)" 3000
			"$ROOT/tests/tools/stalled" $stream $option -C >out
			same "$(grep -c -e -:uprobes/f_ out)" 3000
		done
	done
}
