# Named parameters, inlined copies and source lines, as the commands give them. The places
# themselves answer to gdb, perf and llvm-dwarfdump in dwarf.bats.
# shellcheck disable=SC2154 # bats' run sets stderr
load helpers

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	gcc -O2 -g -o fast "$SOURCES/named/main.c"
	gcc -O0 -g -o slow "$SOURCES/named/main.c"
	g++ -O2 -g -o cafe "$SOURCES/named/main.cc"
}

setup() { cd "$BATS_TEST_TMPDIR" && cp "$BATS_FILE_TMPDIR"/{fast,slow,cafe} .; }

fetches() { uprobe -qnx "$@" | cut -s -d ' ' -f 3-; }
line_of() { grep -nm 1 -- "$1" "$SOURCES/named/main.c" | cut -d : -f 1; }

# gdb_offsets FILE LOCATION: where gdb would break. These files have their addresses as offsets.
gdb_offsets() {
	gdb -batch -nx -ex "break $2" -ex 'info breakpoints' "$1" | grep -oP '0x0*\K\w+(?= in )' | sed 's/^/0x/' | sort | xargs
}

@test "a parameter has its name, place and type, at the first instruction of any build" {
	for program in fast slow; do
		same "$(probed_offsets -x ./$program serve params)" "$(readelf_offsets $program serve)"
		same "$(fetches ./$program serve params)" \
			'size=%di:u32 hot=%si:u8 cups=%dx:s16 note=+0(%cx):string data=%r8:x64 length=%r9:s32 seventh=+8(%sp):s64'
		same "$(fetches ./$program charge bill.id 'bill->guest.name' bill.code bill.table retries)" \
			'id=+0(%di):s64 name=+0(+8(+8(%di))):string code=+16(%di):string table=+21(%di):b5@1/8 retries=%si:s32'
	done
}

@test "a mark for indirect calls or room for a patch hides no parameter" {
	for build in '-fcf-protection|%di|%si' '-fcf-protection -fpatchable-function-entry=5|%di|%si' \
		'--target=aarch64-linux-gnu -fuse-ld=lld -mbranch-protection=standard|%x0|%x1'; do
		IFS='|' read -r flags first second <<<"$build"
		# shellcheck disable=SC2086 # a list of flags
		clang -O2 -g $flags -o marked "$SOURCES/named/main.c"
		same "$(fetches ./marked charge params)" "bill=$first:x64 retries=$second:s32"
		has "$(fetches ./marked serve params)" "size=$first:u32 "
	done
}

@test "a name takes a label, a type and offsets, and mixes with other values" {
	same "$(fetches ./fast serve n=cups cups:x8 note:x64 data:string 'data:u8[2]' '+2(data):u8' arg2 %ax)" \
		'n=%dx:s16 cups=%dx:x8 note=%cx:x64 data=+0(%r8):string data_2=+0(%r8):u8[2] data_3=+2(%r8):u8 arg2=%si %ax'
	same "$(fetches -b ./fast refund amount)" $'amount=%di:s64\n$retval'
	same "$(fetches ./fast charge bill.total 'bill.code:u8[4]')" 'total=+24(%di):x64 code=+16(%di):u8[4]'
}

@test "what cannot be read is an error that says why, and params leaves it out" {
	refuses 2 float uprobe -nx ./fast charge weight
	refuses 2 'charge: price: ' uprobe -nx ./fast charge price
	has "$stderr" retries
	refuses 2 'bill.price: ' uprobe -nx ./fast charge bill.price
	has "$stderr" guest
	refuses 2 'needs -t or -c' uprobe -nx ./fast charge bill.tip
	refuses 2 'a return probe cannot read an argument' uprobe -nrx ./fast charge retries
	refuses 2 'a return probe cannot read an argument' uprobe -nrx ./fast charge params
	refuses 2 'does not describe this function' uprobe -nx ./fast _start params
	same "$(fetches ./fast charge params)" 'bill=%di:x64 retries=%si:s32'
	scratch_tracefs
	exits 0 uprobe -x ./fast charge params
	has "$stderr" 'params: leaves out weight of charge; -v says why'
}

@test "of several functions, those that lack a name get their probes without it, and a warning" {
	exits 0 uprobe -nxE ./fast 'charge|refund' amount
	same "$(cut -d ' ' -f 1,3- <<<"$output" | xargs)" 'p:chargerefund_1 p:chargerefund_2 amount=%di:s64'
	grep -q 'charge: amount: .*; it is left out there' <<<"$stderr"
}

@test "a clone keeps the source's parameters" {
	clone=$(nm fast | grep -o 'scale\..*')
	same "$(fetches ./fast "$clone" factor number)" 'factor=\3:s64 number=%di:s64'
	refuses 2 'optimised out' uprobe -nx ./fast "$clone" unused
	same "$(fetches ./fast scale number)" 'number=%di:s64'
	same "$(probed_offsets -ax ./fast scale)" "$(readelf_offsets fast "$clone")"
	refuses 1 'only as the clone' uprobe -nx ./fast scale arg1
}

@test "a pointer that the kernel must follow in 32-bit memory gets a warning" {
	gcc -m32 -O2 -g -o narrow "$SOURCES/named/main.c"
	exits 0 uprobe -nx ./narrow charge retries
	lacks "$stderr" 'reads 8 bytes'
	exits 0 uprobe -nx ./narrow charge bill.id
	has "$stderr" 'reads 8 bytes'
}

@test "libc's aliases have their parameters, from its compressed debug file" {
	libc=$(gcc -print-file-name=libc.so.6)
	same "$(fetches "$libc" malloc bytes) $(fetches "$libc" __libc_malloc bytes)" 'bytes=%di:u64 bytes=%di:u64'
	same "$(fetches "$libc" fopen params)" 'filename=+0(%di):string mode=+0(%si):string'
}

@test "DWARF is found in compressed sections, a debug file, -S, a dwz or .dwo file and debuginfod's cache" {
	expected='name=+0(+8(+8(%di))):string'
	for method in zlib zstd zlib-gnu; do
		objcopy --compress-debug-sections=$method fast packed
		same "$(fetches ./packed charge bill.guest.name)" "$expected"
	done
	id=$(readelf -n fast | awk '/Build ID/ { print $3 }')
	objcopy --strip-debug fast bare
	refuses 2 "no DWARF; build it with -g, or install its debug file, as by: debuginfod-find debuginfo $id" \
		uprobe -nx ./bare charge retries
	refuses 2 'no DWARF' uprobe -nax ./bare charge
	refuses 1 'no DWARF' uprobe -n ./bare main.c:30
	same "$(fetches -S fast ./bare charge bill.guest.name)" "$expected"
	mkdir -p "cache/$id" && objcopy --only-keep-debug fast "cache/$id/debuginfo"
	same "$(DEBUGINFOD_CACHE_PATH=$PWD/cache fetches ./bare charge bill.guest.name)" "$expected"
	dwz -m common -M common fast slow
	same "$(fetches ./fast charge bill.guest.name)" "$expected"
	rm common
	refuses 2 common uprobe -nx ./fast charge bill.guest.name
	gcc -O2 -g -gsplit-dwarf -o split "$SOURCES/named/main.c"
	same "$(fetches ./split charge bill.guest.name)" "$expected"
	rm split-main.dwo
	refuses 2 split-main.dwo uprobe -nx ./split charge retries
}

@test "registers alone read no DWARF, and argN does without it" {
	expected=$(uprobe -qnx ./fast charge arg1=%di)
	poke fast "0x$(readelf -SW fast | sed -n 's/.*\.debug_info *PROGBITS *\w* \(\w*\).*/\1/p')" f0ffffffffff
	exits 0 uprobe -nx ./fast charge arg1=%di
	same "$output" "$expected"
	lacks "$stderr" DWARF
	exits 0 uprobe -nx ./fast charge arg1
	same "$output" "$expected"
	has "$stderr" 'its DWARF is damaged'
	refuses 2 DWARF uprobe -qnx ./fast charge retries
	refuses 2 DWARF uprobe -qnax ./fast charge
}

@test "-a adds the inlined copies to their function's event" {
	refuses 1 'it exists only inlined; try -a' uprobe -nx ./fast tax
	same "$(probed_offsets -ax ./fast tax)" "$(llvm-dwarfdump fast | grep -A 1 'abstract_origin.*"tax"' |
		sed -n 's/.*entry_pc.*(0x0*\(.*\))/0x\1/p' | sort | xargs)"
	same "$(event_names -ax ./fast tax)" 'p:tax_1 p:tax_1'
	same "$(event_names -x ./fast twice)" p:twice_1
	same "$(event_names -ax ./fast twice)" 'p:twice_1 p:twice_1'
	has "$(fetches -a ./fast tax amount)" 'amount=%di:s64'
	same "$(fetches -a ./fast tax n=arg1:s64)" "$(fetches -a ./fast tax n=amount)"
	refuses 2 'no convention holds here' uprobe -nax ./fast tax arg2
	refuses 2 '-U: cannot be used with -a' uprobe -naU ./fast tax
}

@test "a copy has no return" {
	exits 0 uprobe -nabx ./fast twice
	same "$(cut -d ' ' -f 1 <<<"$output" | xargs)" 'p:twice_1 p:twice_1 r:twice_1__return'
	has "$stderr" 'twice: an inlined copy has no return, so only its entry is probed'
	same "$(event_names -arx ./fast twice)" r:twice_1
	same "$(event_names -abx ./fast tax)" 'p:tax_1 p:tax_1'
	refuses 1 'has no return' uprobe -nfarx ./fast tax
	refuses 1 'has no return' uprobe -nfb ./fast "main.c:$(line_of 'odd \*/')"
}

@test "an alias selects the copies too, and two static functions of one name stay apart" {
	cat >one.c <<-'END'
		extern volatile int sink;
		static inline __attribute__((always_inline)) void helper(int first) { sink = first; }
		void real(int n) { sink = n; }
		void other(int) __attribute__((weak, alias("real")));
		void one(int n) { sink = 0; helper(n); real(n + 1); }
	END
	cat >two.c <<-'END'
		volatile int sink;
		static inline __attribute__((always_inline)) void helper(int second) { sink = -second; }
		int main(int n, char **argv) { sink = 0; helper(n); }
	END
	gcc -O2 -g -o both one.c two.c
	same "$(event_names -ax ./both other)" 'p:other_1 p:other_1'
	same "$(event_names -ax ./both helper)" 'p:helper_1 p:helper_2'
}

@test "C++ copies match as -D shows them" {
	refuses 1 'try -aD' uprobe -nx ./cafe cafe::Till::ring
	same "$(uprobe -laDx ./cafe cafe::Till::ring | cut -f 3,4,6)" $'inline\tcafe::Till::ring(int)\tthis price'
	same "$(event_names -aDxs ./cafe cafe::Till::ring price)" p:cafe_Till_ring
}

@test "-la adds the source and the parameters" {
	source=$SOURCES/named/main.c
	same "$(uprobe -laxE ./fast 'refund|_start' | cut -f 3- | sort)" \
		"ok	_start	-	"$'\n'"ok	refund	$source:$(line_of 'long refund')	amount"
	same "$(uprobe -lax ./fast tax | cut -f 2- | uniq -c | xargs)" "2 0 inline tax $source:$(line_of 'long tax') amount"
	same "$(uprobe -lajx ./fast charge | jq -c '[.file, .line, .params]')" \
		"[\"$source\",$(line_of 'long charge'),[\"bill\",\"weight\",\"retries\"]]"
	uprobe -la ./fast | cut -f 1 | xargs printf '%d\n' | sort -nc
}

@test "FILE:LINE selects each copy of a line, and sees locals" {
	odd=$(line_of 'odd \*/') taxed=$(line_of 'sink = amount')
	for program in fast slow; do
		same "$(probed_offsets ./$program "main.c:$odd" i)" "$(gdb_offsets $program "main.c:$odd")"
		same "$(probed_offsets ./$program "named/main.c:$taxed")" "$(gdb_offsets $program "main.c:$taxed")"
	done
	same "$(event_names ./fast "main.c:$taxed") $(event_names -s ./fast "main.c:$odd")" \
		"p:mainc${taxed}_1 p:mainc${taxed}_1 p:main_c_$odd"
	refuses 2 'i: ' uprobe -nx ./fast audit i
	refuses 1 'main.c:2: ' uprobe -n ./fast main.c:2
	refuses 1 'ain.c' uprobe -n ./fast "ain.c:$odd"
	library lib a.c:1
	same "$(listed ./lib a.c:1)" a.c:1
}

@test "a library's variable is read where its GOT leads, unless it is the library's own" {
	cat >stock.c <<-'END'
		struct { int low, high; } stock = { 1, 2 };
		int spare = 3;
		static volatile int own = 4;
		int sell(int n) { return n + stock.high + own; }
	END
	gcc -O2 -g -shared -fPIC -o libstock.so stock.c
	start=$(readelf_offsets libstock.so sell)
	distance() { echo $((0x$("${@:2}" libstock.so | awk -v name="$1" '$3 == name || $5 == name { print $1 }') - start)); }
	same "$(fetches ./libstock.so stock.c:4 stock.high own)" \
		"high=+4(+$(distance stock readelf -rW)(%ip)):s32 own=+$(distance own nm)(%ip):s32"
	refuses 2 'a program may have its own copy' uprobe -n ./libstock.so stock.c:4 spare
	gcc -O2 -g -shared -fPIC -Wl,-Bsymbolic -o libstock.so stock.c
	start=$(readelf_offsets libstock.so sell)
	same "$(fetches ./libstock.so stock.c:4 stock.low)" "low=+$(distance stock nm)(%ip):s32"
}

@test "a line whose repeats the compiler does not mark gets a warning" {
	odd=main.c:$(line_of 'odd \*/')
	clang -O2 -g -o unrolled "$SOURCES/named/main.c"
	exits 0 uprobe -n ./unrolled "$odd"
	has "$stderr" "$odd: may miss hits: the optimiser split or repeated the code"
	exits 0 uprobe -n ./fast "$odd"
	lacks "$stderr" 'may miss'
}

@test "-C removes copies and lines by the same words" {
	odd=main.c:$(line_of 'odd \*/')
	scratch_tracefs
	uprobe -ax ./fast tax >/dev/null
	uprobe -s ./fast "$odd" >/dev/null
	same "$(uprobe -qCnax ./fast tax)" -:uprobes/tax_1
	same "$(uprobe -qCn ./fast "$odd")" "-:uprobes/main_c_${odd#*:}"
}

@test "a copy that DWARF puts inside an instruction is skipped" {
	gcc -O2 -g -S -o - "$SOURCES/named/main.c" | sed -E 's/^(\t\.quad\t\.LBI[0-9]+)$/\1+1/' | gcc -xassembler -o shifted -
	exits 1 uprobe -nax ./shifted tax
	has "$stderr" 'skipped (insn): the file describes it where its code does not have it'
}
