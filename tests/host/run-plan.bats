#!/usr/bin/env bats
# -n with -t and -c: the lines, filters and triggers that a run would install.
# live/counts.bats holds these to what a real run installs.
# shellcheck disable=SC2154,SC2016 # bats' run sets stderr; lines hold dollars

load helpers

setup_file() {
	gcc -O0 -D_GNU_SOURCE -pthread -o "$BATS_FILE_TMPDIR/work" "$SOURCES/watch/work.c"
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	cp "$BATS_FILE_TMPDIR/work" .
}

# plan ARGUMENT...: a dry run, without the group's name and the folder.
plan() { uprobe -qn "$@" | sed "s,uprobe_run/,,; s,$PWD/,,"; }

# events ARGUMENT...: the events in the order of enabling.
events() { plan "$@" | sed -n 's,^# events/\(.*\)/enable: 1$,\1,p' | xargs; }

# setting EVENT/FILE ARGUMENT...
setting() { plan "${@:2}" | sed -n "s,^# events/$1: ,,p"; }

# fields EVENT ARGUMENT...: of its first line, less the names of our own.
fields() { plan "${@:2}" | grep -m 1 "^.:$1 " | cut -d ' ' -f 3- | sed 's/own[0-9]*_[0-9]*=//g'; }

@test "a dry run of -t or -c needs no tracefs, and starts and writes nothing" {
	scratch_tracefs
	for mode in -t -c; do
		exits 0 uprobe "$mode" -nx -o out ./work tick -- touch ran
		has "$output" "p:uprobe_run/run_entry $PWD/work:$(readelf_offsets work tick) "
	done
	[[ ! -e ran && ! -e out && ! -s $UPROBE_TRACEFS/uprobe_events ]]
	same "$(ls "$UPROBE_TRACEFS")" uprobe_events
	UPROBE_TRACEFS=$PWD/nothing exits 0 uprobe -tnx ./work tick
	refuses 1 'no function' uprobe -tnx ./work nothing
}

@test "a run with -b probes each return instruction that objdump shows" {
	start=$(readelf_offsets work leap)
	same "$(plan -cbx ./work leap | sed -n 's/^p:run_return work:\([^ ]*\) .*/\1/p' | xargs)" \
		"$(objdump -d --disassemble=leap work | sed -n 's/^ *\([0-9a-f]*\):.*\tret.*/0x\1/p' | xargs)"
	has "$(plan -cbx ./work leap)" "p:run_entry work:$start "
	same "$(plan -cbfx ./work leap | grep -c '^r:')" 0
}

# bats test_tags=own_build
@test "the kernel counts only if no stage needs a record, and only from Linux 6.1" {
	trigger() { on_release "$1" setting run_entry/trigger -cx "${@:2}"; }
	same "$(trigger 6.1.0 ./work tick)" hist:keys=own0_0
	same "$(trigger 6.0.9 ./work tick)" ''
	same "$(trigger 6.1.0 -d 1 -j -w 'n > 7' ./work tick n=arg1:u32)" 'hist:keys=own0_0 if ((n>7))'
	same "$(trigger 6.1.0 ./work tick -- true)" hist:keys=own0_0:pause
	same "$(on_release 6.1.0 setting sched/sched_process_exec/trigger -cx ./work tick -- true)" \
		'enable_hist:uprobe_run:run_entry:1 if pid > 0'
	for options in -b -r -m1 -I1 -kn -ktid -Hn '-wpid==1' '-wn>0.5'; do
		same "$options: $(trigger 6.1.0 "$options" ./work tick n=%di:u32)" "$options: "
	done
}

@test "a run records what its stages need, and nothing else" {
	same "$(fields run_entry -cx ./work tick n=arg1:u32)" '\0:u32'
	same "$(fields run_entry -cx -k n ./work tick n=arg1:u32 m=arg2)" '\0:u32 n=%di:u32'
	same "$(fields run_entry -cbx ./work tick n=arg1:u32)" '\0:u32 $stack'
	same "$(fields run_return -cbx ./work tick)" '\1:u32 $stack'
	same "$(fields run_entry -tx ./work tick n=arg1:u32)" '\0:u32 $stack $comm n=%di:u32'
	same "$(fields run_return -tbx ./work tick)" '\1:u32 $stack $comm retval=%ax'
	same "$(events -cx -k tid ./work tick)" run_entry
	same "$(events -cx -k tid ./work tick -- true)" 'run_entry sched/sched_process_exec'
	threads='sched/sched_process_exit task/task_newtask sched/sched_process_exec'
	same "$(events -cx -k pid ./work tick)" "run_entry $threads"
	same "$(events -cbx ./work tick)" "run_return run_entry $threads"
	has "$(plan -tx ./work tick own0_1=arg1)" ' own1_0=\0:u32 '
}

@test "a filter goes to the end that it judges, and a run that pairs also records what it refuses" {
	same "$(setting run_entry/filter -tx -w 'n == 3 || tid < 9' ./work tick n=arg1:u8)" '(n==3)||(common_pid<9)'
	same "$(setting run_rejected/filter -tbx -w 'n == 3' ./work tick n=arg1:u8)" '!((n==3))'
	same "$(setting run_return/filter -tbx -w 'r < 0' ./work tick r=retval:s32)" '(r<0)'
	same "$(setting run_entry/filter -tbx -w 'r < 0' ./work tick r=retval:s32)" ''
	lacks "$(plan -tbx -w 'n == 3 && us > 5' ./work tick n=arg1:u8)" filter
}

@test "strings, stacks and a buffer at the return bring their auxiliary events" {
	same "$(events -tfx ./work show arg1:string)" 'run_string_fallback run_entry'
	has "$(events -cx -k stack ./work tick)" "run_entry run_stack $(echo run_stack_{2..18}) run_load_address"
	has "$(UPROBE_STACK_BYTES=512 events -cx --stack-bytes 3776 -k stack ./work tick)" 'run_stack run_stack_2 run_load_address'
	has "$(UPROBE_STACK_BYTES=512 events -cx -k stack ./work tick)" 'run_entry run_stack run_load_address'
	has "$(fields run_stack -cx -k caller ./work tick)" ' +0($stack):x64[1]'
	exits 0 plan -tbx ./work show text=arg1:bytes:retval
	has "$output" '# dynamic_events: s:uprobe_run u64 at'
	has "$output" '# dynamic_events: e:run_result synthetic/uprobe_run '
	has "$output" '# events/run_synth_trigger/trigger: hist:keys=common_pid,own0_1:'
}

# bats test_tags=own_build
@test "from 6.1 on a read is checked in two rounds, and its last byte only across a page border" {
	doubts() { on_release 6.1.0 setting run_edges/trigger -tx ./work show "$@" | sed 's/.* if //' | xargs; }
	same "$(on_release 6.1.0 plan -tx ./work show '+8(arg1):u32' | grep -o ' rounds=..:u8 pointer' | cut -c 10 | xargs)" '1 2'
	lacks "$(on_release 6.0.0 plan -tx ./work show '+8(arg1):u32')" run_edges
	same "$(doubts '+8(arg1):u8')" 'first==0'
	same "$(doubts '+8(arg1):u32')" \
		'first==0&&(last==0||(in_page>=4085&&in_page<=4087)) last==0&&(in_page>=4085&&in_page<=4087)'
	has "$(doubts 'n=-2(arg1):u32')" 'last==0&&(in_page>=4095||in_page<=1)'
	same "$(doubts arg1 arg2:string)" ''
}

@test "every line of a large run fits the kernel, and all lines of an event have the same fields" {
	while read -r -a words; do
		uprobe -qn "${words[@]}" >lines
		awk -v words="${words[*]}" '
			function fail(why) { print words ": " why ": " substr($0, 1, 200); failed = 1; exit }
			/^#/ { next }
			!/^p:uprobe_run\/run_[a-z_0-9]+ \/[^ ]+:0x[0-9a-f]+ (own0_0|site)=\\[0-9]+:u32/ { fail("malformed") }
			length > 4094 || NF > 130 { fail("too long") }
			seen[$1, $3, $1 ~ /run_edges/ ? $4 $6 : ""]++ { fail("a site twice") }
			{
				names = ""
				for (i = 3; i <= NF; i++) {
					if (length($i) - index($i, "=") > 63) fail("a long argument")
					names = names " " substr($i, 1, index($i, "=")) (match($i, /:[^:]*$/) ? substr($i, RSTART) : "")
				}
				if ($1 in first && first[$1] != names) fail("other fields")
				first[$1] = names
				count++
			}
			END { exit failed || count < 10 }' lines
	done <<-'END'
		-cb libc .
		-tb libc ^f arg1:string arg2:bytes:arg3 +8(+0(arg1)):u32 caller
		-cb -k stack,n -w n>1 libc ^str n=arg3:u64
		-tr -w retval<0 libc ^open retval:s32
		-tbf libc ^read buf=arg2:bytes:retval
		-t libc ^exec arg2:string[4] arg1:stdstring
	END
}

@test "a mistake in what a run is asked is found without a kernel" {
	while IFS='|' read -r cause words; do
		# shellcheck disable=SC2086 # a command line
		refuses 2 "$cause" uprobe -nx $words
	done <<-'END'
		-k size: no value has that name|-c -k size ./work tick
		-H s: is not a number|-c -H s ./work show s=arg1:string
		so it needs -b|-t -w us>1 ./work tick
		JSON has that name|-cj -k calls ./work tick calls=arg1
		only one value of a run|-tb ./work show a=arg1:bytes:retval b=arg2:bytes:retval
		3,072 bytes a hit|-t ./work show arg1:str arg1:str arg1:str arg1:str arg1:str arg1:str
	END
}

@test "a key may not be a number at one site and a string at another, whatever comes before it" {
	gcc -g -x c -o two - <<<'void f(int x) {} void g(char *x) {} int main(void) { return 0; }'
	for before in '' caller n=%di; do
		refuses 2 'x: is not of one type everywhere' uprobe -ncxE -k x ./two 'f|g' $before x
	done
	exits 0 uprobe -ncxE -k x ./two 'f|g' x:x64
}

@test "a dry run of -t says when its lines cannot be replayed" {
	cp work 'two words'
	exits 0 uprobe -tnx './two words' tick
	has "$stderr" 'these lines cannot be replayed'
	exits 0 uprobe -tnx ./work tick
	lacks "$stderr" replayed
}
