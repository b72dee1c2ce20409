#!/usr/bin/env bats
# Spans, sums and their order without a kernel. The scripts are for tests/tools/watch/replay.c.
# shellcheck disable=SC2154 # bats' run sets stderr
load helpers

setup() { cd "$BATS_TEST_TMPDIR" || return; }

REPLAY=${REPLAY:-$ROOT/build/replay}

# replays SCRIPT OPTION...: leaves $output and $stderr. The script's lines end in semicolons.
replays() { exits 0 "$REPLAY" -v "${@:2}" <<<"${1//;/$'\n'}"; }

# columns LIST: those of $output, with spaces between them and | between the rows.
columns() { cut -f "$1" <<<"$output" | tr '\t' ' ' | paste -sd '|'; }

@test "spans, --within, --open and sums agree with a model" {
	exits 0 "$ROOT/tests/tools/watch/span-model" "$REPLAY" 60
	((${output%% *} > 500))
}

@test "a span has two rows, and its key tells which one is open" {
	replays 'clone 1 1 2 0x10000;f+ 999 1 64 5 50;f+ 1000 1 64 6 60;g+ 1000 2 64 5;end 9000' -tK
	same "$(columns 3-)" '1 entry f n=5 s=50|1 entry f n=6 s=60|2 return f n=5 us=2.000|1 open f n=6 us=7.000'
	replays 'f+ 1 1 64 5 50;f+ 1 1 64 6 60;g+ 1 1 64 0;g+ 1 1 64 0' -tuj
	same "$(jq -r '"\(.call):\(.depth)"' <<<"$output" | xargs)" '1:0 2:1 2:1 1:0'
}

@test "a filter may name both ends, and a beginning that it refuses replaces no span" {
	script='f+ 1 1 64 5 0;f+ 1000 1 64 5 9;g+ 2000 1 64 5;f+ 1 1 64 6 0;g+ 1000 1 64 6'
	replays "$script" -tK1 -w 's == 0 && us > 2'
	same "$(columns 4-)" 'call f n=5 s=0 us=3.000'
	replays "$script" -tK1
	same "$(columns 6)" 'n=5 s=0 us=?|n=5 s=9 us=2.000|n=6 s=0 us=1.000'
	has "$stderr" '1 span gave way to a later beginning with the same key'
	replays 'f+ 1 1 64 5 0;f+ 1 1 64 6 0;g+ 1 1 64 7;g+ 1 1 64 8' -cu -k n -w 'm == 7'
	same "$(columns 1,6)" '1 6'
}

@test "a span that was open amid lost records gets no time, and later ones pair again" {
	script='f+ 1000 1 64 5 0;loss 2500;f+ 1000 1 64 6 0;f+ 1000 1 64 7 0;g+ 1000 1 64 7;g+ 1 1 64 6;end 9000'
	for spans in -K -u; do
		replays "$script" -t1 $spans
		same "$(columns 6 | sed 's/ [sm]=[0-9]//g')" 'n=7 us=1.000|n=6 us=?|n=5 us=?'
	done
}

@test "ends that pair with nothing are mentioned only if none did" {
	replays 'f+ 1 1 64 5 0;g+ 1 1 64 6' -cK
	has "$stderr" '1 hit of --until found no span to end'
	replays 'f+ 1 1 64 5 0;g+ 1 1 64 6;g+ 1 1 64 5' -cK
	lacks "$stderr" 'found no span'
}

# bats test_tags=one_build
@test "a million open spans fit in 256 MiB, and past two million the rest are still counted" {
	for spans in -K -u; do
		/usr/bin/time -f %M -o peak "$REPLAY" -cO $spans -s s <<<$'begin 1000000\nend 2000000' >out
		same "$(cut -f 1,5 out)" $'1000000\t3000000'
		(($(<peak) < 256 * 1024))
	done
	replays 'begin 2000002;g+ 3000000 1 64 0;g+ 1 1 64 0;g+ 1 1 64 0;end 4000000' -cu -s s
	same "$(columns 1,4,5)" '2000002 1000.003 6000006'
	has "$stderr" 'past 2,000,000 open spans or 512 MiB of their values, further spans are counted but not paired'
}

@test "sums are exact past 2^64, with a sign or without" {
	most='g+ 1 1 64 0xffffffff 0xffffffff' least='g+ 1 1 64 0 0x80000000'
	replays "$most;$most;$most;g+ 1 1 64 1 0" -cV8 -s n
	same "$(columns 1-)" '4 55340232221128654846 1 13835058055282163711.500 18446744073709551615 g'
	replays "$least;$least;g+ 1 1 64 0xfffffffe 0xffffffff" -cV9 -s n
	same "$(columns 2-5)" '-18446744073709551618 -9223372036854775808 -6148914691236517206.000 -2'
	replays 'g+ 1 1 64 0xffffffff 0xffffffff;g+ 1 1 64 0 0;g+ 1 1 64 0 0' -cV9j -s n
	same "$output" '{"calls":3,"sum_n":-1,"min_n":-1,"mean_n":-0.333,"max_n":0,"function":"g"}'
}

@test "a sum leaves out what is unknown, and counts it; us adds only the columns that are new" {
	replays 'g+ 1 1 64 1;g- 1000 1 64 -4;f+ 1 1 64 2;f>? 1 1 64' -cbV -s r
	same "$(columns 1,5-)" '1 -4 -4 -4.000 -4 g|1 - - - - f'
	has "$stderr" '--sum r: leaves out 1 call whose value is unknown or a fault'
	replays 'g+ 1 1 64 1;g- 1000 1 64 0' -cbj -s us
	same "$(jq -r 'keys_unsorted | join(" ")' <<<"$output")" 'calls total_us mean_us max_us sum_us min_us function'
}

@test "--sort takes any column in any case, the greatest first, and --top counts the rest" {
	script='g+ 1 1 64 1;g- 10 1 64 1;g+ 1 1 64 1;g- 10 1 64 1;g+ 1 1 64 2;g- 90 1 64 3;f+ 1 1 64 10;f- 50 1 64 9'
	# order OPTION...: the rows' keys.
	order() { replays "$script" -cbVj -k n "$@" && jq .n <<<"$output" | xargs; }
	same "$(order)" '1 10 2'
	same "$(order -s r)" '10 2 1'
	same "$(order -s r -S CALLS)" '1 10 2'
	same "$(order -S Max_Us)" '2 10 1'
	same "$(order -S n)" '10 2 1'
	same "$(order -S function)" '1 2 10'
	replays "$script" -cbV -k n -S max_us -T 1
	same "$(columns 6)" 2
	has "$stderr" '--top 1: leaves out 2 rows with 3 calls'
}
