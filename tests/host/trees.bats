#!/usr/bin/env bats
# Trees, waits and pictures without a kernel. The scripts are for tests/tools/watch/replay.c.
# shellcheck disable=SC2154 # bats' run sets stderr
load helpers

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	g++ -O2 -pthread -o shapes "$SOURCES/trees/shapes.cc"
	gcc -O2 -o till "$SOURCES/markers/till.c"
}

setup() { cd "$BATS_FILE_TMPDIR" || return; }

REPLAY=${REPLAY:-$ROOT/build/replay}
FOLDED=2 SVG=3 TRACE=4

# Two calls of f with the values 1 and 2. The second is slow, and has g inside g.
TWO_TREES='f+ 1 1 64 1;g+ 1000 1 32 7;g- 1000 1 32;f- 1000 1 64;'
TWO_TREES+='f+ 1000 1 64 2;g+ 1000 1 32 8;g+ 1000 1 16 9;g- 5000 1 16;g- 1000 1 32;f- 1000 1 64'

# replays SCRIPT OPTION...: leaves $output and $stderr. The script's lines end in semicolons.
replays() { exits 0 "$REPLAY" -v "${@:2}" <<<"${1//;/$'\n'}"; }

# columns LIST: those of $output, with spaces between them and | between the rows.
columns() { cut -f "$1" <<<"$output" | tr '\t' ' ' | paste -sd '|'; }

# sites EVENT ARGUMENT...: the offsets of a run's events of that name, sorted.
sites() { uprobe -qn "${@:2}" | sed -n "s|^p:uprobe_run/$1[_0-9]* [^ ]*:0x\([0-9a-f]*\).*|\1|p" | sort; }

@test "-c has a row for each chain, depth first, with its self time" {
	replays "$TWO_TREES;k+ 1 1 64;k- 20000 1 64" -cbE
	same "$(columns 1,2,5,7,8)" '1 20.000 20.000 k k|2 12.000 4.000 f f|2 8.000 3.000 g f;g|1 5.000 5.000 g f;g;g'
	replays "$TWO_TREES;k+ 1 1 64;k- 20 1 64" -cbE -T 2
	same "$(columns 8)" 'f|f;g'
	replays "$TWO_TREES" -cbEPV -s n
	same "$(columns 1,5,10,15)" '2 3.000 3 f|2 1.000 15 f;g|1 5.000 9 f;g;g'
}

@test "-w judges the root, and -m counts trees" {
	replays "$TWO_TREES" -cbE -w 'us > 4'
	same "$(columns 1,2,8)" '1 9.000 f|1 7.000 f;g|1 5.000 f;g;g'
	replays "$TWO_TREES" -tbEV1 -w 'n == 2'
	same "$(columns 4- | sed 's/ r=0 probes_us=0.000//g')" 'call f n=2 us=9.000|call g n=8 us=7.000|call g n=9 us=5.000'
	replays "$TWO_TREES" -tbEj -m 1
	same "$(jq -r '"\(.probe):\(.depth)"' <<<"$output" | xargs)" 'entry:0 entry:1 return:1 return:0'
}

@test "the trees of two threads do not mix, and spans make trees too" {
	replays 'f+ 1 1 64;g+ 1 2 64;k+ 1 1 32;k+ 1 2 32;k- 1 2 32;k- 1 1 32;g- 1 2 64;f- 1 1 64' -tbE1
	same "$(columns 3,5)" '2 g|2 k|1 f|1 k'
	replays 'f+ 1 1 64;f+ 1000 1 64;g+ 2000 1 64;g+ 1000 1 64;f+ 1000 1 64;f+ 1000 1 64;end 9001' -cuE
	same "$(columns 1,2,8)" '2 8.000 f|2 5.000 f;f'
}

@test "an exit ends a tree, and lost records leave a marked gap" {
	replays 'f+ 1 1 64;g+ 1000 1 32;exit 2000 1' -tbE1
	same "$(columns 4-6)" 'left f probes_us=0.000 us=3.000|left g probes_us=0.000 us=2.000'
	replays 'f+ 1 1 64;g+ 1000 1 32;loss 2000;g- 2000 1 32;f- 1 1 64' -tbE1
	same "$(columns 4-6)" 'left f probes_us=? us=?|left g probes_us=? us=?'
}

@test "a call that outlasts the one around it becomes a root" {
	replays 'f+ 1 1 9000;g+ 1000 1 64;f- 1000 1 9000;g- 3000 1 64' -cbE
	same "$(columns 2,5,8)" '4.000 4.000 g|2.000 2.000 f'
}

@test "a tree may be deeper than a picture" {
	for ((i = 0; i < 5000; i++)); do echo "g+ 1 1 $((99999 - 8 * i))"; done >deep
	echo 'end 99999' >>deep
	same "$("$REPLAY" -cbE <deep | tail -1 | cut -f 8 | tr -cd g | wc -c)" 5000
	"$REPLAY" -cbE -F $SVG <deep >deep.svg
	rsvg-convert -w 10 deep.svg >/dev/null
}

# bats test_tags=one_build
@test "-c keeps nothing for a call, and -t marks where it cuts a tree" {
	/usr/bin/time -f %M -o peak "$REPLAY" -cbE <<<'flood 2000000 1' >out
	same "$(cut -f 1,8 out | xargs)" '1 f 2000000 f;g'
	(($(<peak) < 16 * 1024))
	"$REPLAY" -vtbE1 <<<'flood 1200000 1' 2>err | awk -F '\t' '{ n += $5 == "g" } END { print $4, $5, n + substr($6, 7) }' >out
	same "$(<out)" 'cut ... 1200000'
	has "$(<err)" 'past 512 MiB of trees'
}

@test "-W splits a time at the scheduler's events, once for recursion" {
	script='f+ 1 1 64;switch 1000 1 1 1 0;wakeup 20000 0 1;switch 300 0 0 0 1;f+ 1000 1 32;'
	script+='wakeup 1000 1 1;switch 1000 1 1 256 2;switch 4000 2 2 0 1;f- 1000 1 32;f- 1000 1 64'
	replays "$script" -cbA
	same "$(columns 2,5-7)" '30.300 6.000 4.300 20.000'
	replays "$script" -tbA -w 'sleep_us == 0'
	same "$(columns 6)" '|cpu_us=3.000 runq_us=4.000 sleep_us=0.000 us=7.000'
	replays 'clone 1 1 2 0x10000;f+ 1 1 64;f- 1000 2 64' -cbA
	same "$(columns 2,5-7)" '1.000 ? ? ?'
}

@test "folded stacks weigh self time or a sum, and Debian's readers take both pictures" {
	replays "$TWO_TREES" -cbE -F $FOLDED
	same "$output" $'f 4000\nf;g 3000\nf;g;g 5000'
	perl /usr/share/perl5/Devel/NYTProf/flamegraph.pl <<<"$output" | grep -q '<title>g (8,000 samples'
	replays "$TWO_TREES" -cbEV -s n -k tid -F $FOLDED
	same "$output" $'1;f 3\n1;f;g 15\n1;f;g;g 9'
	replays "$TWO_TREES" -cbE -F $SVG
	same "$(xmllint --xpath '//*[local-name()="g"]/*/@width' - <<<"$output" | xargs)" \
		'width=1180.00 width=1180.00 width=786.67 width=491.67'
	rsvg-convert <<<"$output" >/dev/null
}

@test "a timeline has its slices in the order of time, an end for each, and its losses" {
	events() { jq -r '.[] | select(.ph != "M") | .ph + (.args["its end"] // "" | .[:1]) + ":\(.ts)"' <<<"$output" | xargs; }

	replays "$TWO_TREES" -tb -w 'us > 6' -F $TRACE
	same "$(events)" 'B:4.001 B:5.001 E:12.001 E:13.001'
	replays 'f+ 1000 1 64;loss 2500;g+ 2000 1 64;end 9000' -tb -F $TRACE
	same "$(events)" 'B:1 Eu:1 i:2.5 B:3 Eo:9'
	replays 'f+ 1000 1 64 5;f+ 1000 1 64 6;g+ 1000 1 64 5;g+ 1000 1 64 6' -tK -F $TRACE
	same "$(events)" 'b:1 b:2 e:3 e:4'
	same "$(jq -c '[.[].id // empty]' <<<"$output")" '[1,2,1,2]'
	replays 'f+ 1000 1 64' -t -F $TRACE
	same "$(events)" 'i:1'
}

@test "a terminal gets the numbers first, and names that fit" {
	drawn() { script -qec "stty cols 80; $REPLAY $1 <deep" /dev/null | tr -d '\r'; }

	for ((i = 0; i < 40; i++)); do echo "g+ 1000 1 $((999 - 8 * i))"; done >deep
	echo 'end 41000' >>deep
	same "$(drawn -cbE | sed -n '1,3p;$p')" "\
CALLS  TOTAL_US  MEAN_US  MAX_US  SELF_US  PROBES_US   SHARE  FUNCTION
    1    40.000   40.000  40.000    1.000      0.000  100.0%  g
    1    39.000   39.000  39.000    1.000      0.000   97.5%    g
    1     1.000    1.000   1.000    1.000      0.000    2.5%                39: g"
	same "$(drawn -tbE | sed -n 1,5p)" "\
          US     PROBES_US  FUNCTION

0.000001    1
      40.000         0.000  g (open)
      39.000         0.000    g (open)"
}

@test "-G probes objdump's calls and what follows them, and in libc only its loading" {
	code=$(objdump -d --no-show-raw-insn --disassemble=spin shapes | grep -P '^ +\w+:\t')
	same "$(sites run_callee_entry -cx -G 1 ./shapes spin)" "$(grep -oP '\w+(?=:\tcall)' <<<"$code" | sort)"
	same "$(sites run_callee_return -cx -G 1 ./shapes spin)" \
		"$(grep -A 1 -P ':\tcall' <<<"$code" | grep -oP '\w+(?=:\t(?!call))' | sort)"
	same "$(uprobe -qncx -G 9 ./shapes root + ./shapes nap -- ./shapes | grep '^p.*/libc\.so' | grep -vc run_load_address)" 0
	same "$(sites run_callee_entry -cx -G 1 -N clock_gettime ./shapes spin)" ''
}

@test "a depth past the limit says which one fits" {
	fitting=$(sites 'run_callee_[a-z]*' -cx -G 1 ./shapes root | wc -l)
	UPROBE_MAX_EVENTS=$fitting refuses 2 "-G 1 fits, with $fitting" uprobe -ncx -G 5 ./shapes root
	UPROBE_MAX_EVENTS=1 refuses 2 'no depth fits' uprobe -ncx -G 5 ./shapes root
}

@test "a run has one note for each kind of skipped function" {
	library lib f f.cold g.cold h.cold
	exits 0 uprobe -nc ./lib '^[fgh]'
	has "$stderr" 'f.cold, g.cold, h.cold: skipped (cold)'
}

@test "an option that does not apply names what would" {
	while IFS='|' read -r cause words; do
		# shellcheck disable=SC2086 # a command line
		(set -f && refuses 2 "$cause" uprobe $words)
	done <<-'END'
		--tree: needs -t or -c|--tree ./shapes root
		-G 0: is not a depth|-c -G 0 ./shapes root
		a span has no code; --tree nests spans|-c -G 1 ./shapes root --until ./shapes leaf
		-W: a marker has no return|-cUW ./till .
		sleep_us is a part of a call's time, so it needs -W|-cb -H sleep_us ./shapes root
		--format png: is none of|-c --format png ./shapes root
		--format trace: needs -t|-c --format trace ./shapes root
		--format svg: needs -c|-t --tree --format svg ./shapes root
		--format folded: needs -k stack, --tree|-c --format folded ./shapes root
		cannot be used with -I|-c --tree -I 1 --format svg ./shapes root
		--format: cannot be used with -j|-tj --format trace ./shapes root
	END
}
