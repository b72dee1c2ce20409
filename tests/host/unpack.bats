#!/usr/bin/env bats
# The decompressors, against the tools that write their formats.
# shellcheck disable=SC2094 # files are named after the tools that write them
load helpers

export UNPACK=${UNPACK:-$ROOT/build/unpack-filter}
DAMAGED='damaged or of another size'
MISMATCH='the checksum does not match'

libc_debug_file() {
	readelf -n /lib/x86_64-linux-gnu/libc.so.6 |
		sed -n 's|.*Build ID: \(..\)\(.*\)|/usr/lib/debug/.build-id/\1/\2.debug|p'
}

# Each sample draws another kind of block or table out of the tools.
setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	objcopy --decompress-debug-sections "$(libc_debug_file)" libc
	objcopy --dump-section .debug_info=info --dump-section .debug_str=strings libc /dev/null
	python3 - <<-'END'
		import random
		random.seed(1)
		info, text = open("info", "rb").read(300000), open("strings", "rb").read(20000)
		noise = random.randbytes(140000)
		words = [random.randbytes(3) for _ in range(1000)]
		for name, data in {
		    "empty": b"", "byte": b"x", "short": text[:150], "text": text, "dwarf": info,
		    "nibbles": bytes(random.choices(range(9), range(1, 10), k=900)),
		    "mixed": noise + bytes(300000) + text + noise[:70000] + b"abc" * 999 + info[:50000],
		    "matches": b"".join(random.choices(words, k=90000)),
		    "spaced": noise + b"".join(b"x" + noise[i * 97:i * 97 + 50] for i in range(1400)),
		}.items():
		    open(name + ".plain", "wb").write(data)
	END
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	ln -s "$BATS_FILE_TMPDIR"/* .
}

size_of() { stat -Lc %s "$1"; }

# gives FORMAT PACKED PLAIN
gives() { "$UNPACK" "$1" "$2" "$(size_of "$3")" >unpacked && cmp unpacked "$3"; }

# round_trips FORMAT COMMAND...: each sample comes back from what that filter makes of it.
round_trips() {
	local plain

	for plain in *.plain; do
		"${@:2}" <"$plain" >packed
		gives "$1" packed "$plain"
	done
}

# deflate [COMPRESSOBJ_ARGUMENTS]: a filter.
deflate() {
	python3 -ISc "import sys, zlib
packer = zlib.compressobj(${1-})
sys.stdout.buffer.write(packer.compress(sys.stdin.buffer.read()) + packer.flush())"
}

# pack_all PLAIN: makes the files zlib, zstd and xz.
pack_all() { deflate <"$1" >zlib && zstd <"$1" >zstd && xz -0 <"$1" >xz; }

# sections_agree FORMAT FILE: each of its compressed sections is what objcopy makes of it.
sections_agree() {
	local name offset size count=0

	objcopy --decompress-debug-sections "$2" whole
	while read -r name offset size; do
		dd if="$2" of=packed bs=1M iflag=skip_bytes,count_bytes skip=$((0x$offset + 24)) \
			count=$((0x$size - 24)) status=none
		objcopy --dump-section "$name=section" whole /dev/null
		gives "$1" packed section
		count=$((count + 1))
	done < <(readelf -SW "$2" 2>/dev/null | sed 's/.*\]//' | awk '$7 ~ /C/ { print $1, $4, $5 }')
	((count >= 2))
}

@test "zlib: stored, fixed and dynamic blocks, of every strategy" {
	python3 - <<-'END'
		import glob, zlib
		for name in glob.glob("*.plain"):
		    plain = open(name, "rb").read()
		    for level, strategy in (0, 0), (1, 0), (9, 0), (6, zlib.Z_FIXED), (6, zlib.Z_RLE), (6, zlib.Z_HUFFMAN_ONLY):
		        packer = zlib.compressobj(level, strategy=strategy)
		        open(f"{name}-{level}{strategy}", "wb").write(
		            packer.compress(plain[:99]) + packer.flush(zlib.Z_SYNC_FLUSH) +
		            packer.compress(plain[99:777]) + packer.flush(zlib.Z_FULL_FLUSH) +
		            packer.compress(plain[777:]) + packer.flush())
	END
	for packed in *.plain-*; do
		gives zlib "$packed" "${packed%-*}"
	done
}

@test "zstd: every strategy, with and without a size and a checksum" {
	local level

	for level in --fast=5 -1 -3 -5 -7 -12 -16 -19; do
		round_trips zstd zstd "$level" --zstd=wlog=20,clog=17,hlog=17
	done
	round_trips zstd zstd --no-check --target-compressed-block-size=1500
	for plain in *.plain; do
		zstd -qc --ultra -22 "$(realpath "$plain")" >packed
		gives zstd packed "$plain"
	done
}

@test "zstd: frames follow each other, and skippable ones are skipped" {
	skippable() { printf '\x5a\x2a\x4d\x18\3\0\0\0abc'; }
	{ skippable && zstd <text.plain && zstd <empty.plain && zstd <dwarf.plain && skippable; } >packed
	cat text.plain dwarf.plain >both
	gives zstd packed both
}

@test "xz: fast and thorough presets, other contexts, blocks, checks and padding" {
	local check

	round_trips xz xz -0
	round_trips xz xz --lzma2=preset=9e,dict=1M
	round_trips xz xz --lzma2=preset=1,lc=0,lp=4,pb=0
	round_trips xz xz --lzma2=preset=1,lc=4,pb=4 -T2 --block-size=100001
	for check in none crc32 crc64 sha256; do
		{ xz -0 -C $check --block-size=7001 <text.plain && head -c 8 /dev/zero; } >packed
		gives xz packed text.plain
	done
}

@test "the sections of Debian's libc" {
	sections_agree zlib "$(libc_debug_file)"
}

# bats test_tags=one_build
@test "the sections that objcopy, the linkers and Go write" {
	local form

	objcopy --compress-debug-sections=zstd libc packed-libc
	sections_agree zstd packed-libc
	g++ -g -c "$SOURCES/shop.cc"
	for form in bfd:zlib bfd:zstd gold:zlib lld:zlib mold:zlib mold:zstd; do
		g++ -fuse-ld="${form%:*}" -Wl,--compress-debug-sections="${form#*:}" -o linked shop.o
		sections_agree "${form#*:}" linked
	done
	echo 'package main; func main() {}' >small.go
	HOME=$PWD GOCACHE=$ROOT/build/go/cache GOENV=off GOFLAGS='' go build -o linked small.go
	sections_agree zlib linked
}

@test "zlib and zstd go no further than the block that is wanted" {
	local format first second third fourth

	pack_all mixed.plain
	for format in zlib zstd; do
		"$UNPACK" $format $format "$(size_of mixed.plain)" 0 1 1 450000 >unpacked 2>steps
		read -r first second third fourth < <(xargs <steps)
		((first == 0 && second >= 1 && second <= 131072 && third == second))
		((fourth >= 450000 && fourth < $(size_of mixed.plain)))
		cmp unpacked <(head -c "$fourth" mixed.plain)
	done
}

@test "what is cut anywhere is refused" {
	local format

	pack_all short.plain
	for format in zlib zstd xz; do
		"$ROOT/tests/tools/unpack/sweep" cut $format $format short.plain
	done
}

@test "the checksums let no flipped bit through, and the message names them" {
	pack_all short.plain
	for format in zlib zstd xz; do
		"$ROOT/tests/tools/unpack/sweep" flip $format $format short.plain
	done
	# Noise is stored as it is, so that nothing else can tell.
	head -c 999 mixed.plain >noise
	pack_all noise
	xz -C crc32 <noise >xz-crc32
	xz -C sha256 <noise >xz-sha256
	for packed in zlib zstd xz xz-crc32 xz-sha256; do
		poke $packed 500 0000
		refuses 1 "$MISMATCH" "$UNPACK" "${packed%-*}" $packed 999 999
	done
	# A frame is verified at its own end, however much follows it.
	zstd <dwarf.plain >>zstd
	refuses 1 "$MISMATCH" "$UNPACK" zstd zstd $((999 + $(size_of dwarf.plain))) 999
}

@test "XXH64 and SHA-256 agree with the tools for every length of a last block" {
	for size in {0..65}; do
		head -c "$size" text.plain | tee -a all | zstd >>zstd
	done
	gives zstd zstd all
	xz -0 -C sha256 --block-list="$(seq -s , 129)" <text.plain >xz
	gives xz xz text.plain
}

@test "a small section of DWARF is verified although only its start is needed" {
	local offset size

	cp "$(libc_debug_file)" debug
	exits 0 uprobe -nx -S debug /lib/x86_64-linux-gnu/libc.so.6 iconv_open tocode
	read -r offset size < <(readelf -SW debug 2>/dev/null | sed 's/.*\]//' | awk '$1 == ".debug_abbrev" { print $4, $5 }')
	poke debug "0x$offset + 0x$size - 4" 00000000
	refuses 2 "$MISMATCH" uprobe -nx -S debug /lib/x86_64-linux-gnu/libc.so.6 iconv_open tocode
}

@test "a size that lies is refused" {
	local format size

	pack_all text.plain
	for format in zlib zstd; do
		for size in 0 19999 20001 0x40000000 0x100004e20 0xffffffffffffffff; do
			refuses 1 "$DAMAGED" "$UNPACK" $format $format $size
		done
	done
	# The index ends in the size, a byte of padding and its CRC; the footer follows.
	same "$(tail -c 20 xz | head -c 3 | od -An -tx1 | xargs)" 'a0 9c 01'
	poke xz "$(size_of xz) - 20" 9f
	refuses 1 "$DAMAGED" "$UNPACK" xz xz 0
	poke xz "$(size_of xz) - 20" a1
	refuses 1 "$DAMAGED" "$UNPACK" xz xz 0
	poke xz "$(size_of xz) - 20" ffffff7f
	refuses 1 'too large' "$UNPACK" xz xz 0
	zstd <mixed.plain >large
	refuses 1 'too large' "$UNPACK" zstd large 0x100000000
}

@test "a size that does not fit the memory gets a message" {
	! grep -q __asan_init "$UNPACK" || skip 'ASan needs the address space'
	capped() (ulimit -v 100000 && "$UNPACK" "$@")
	pack_all mixed.plain
	capped zstd zstd "$(size_of mixed.plain)" | cmp - mixed.plain
	refuses 1 'too large to unpack in memory' capped zlib zlib 150000000
	refuses 1 'too large to unpack in memory' capped zstd zstd 1000000000
}

@test "the greatest ratios are within the limits" {
	head -c 20M /dev/zero >zeros
	deflate 9 <zeros >zlib
	gives zlib zlib zeros
	zstd <zeros >zstd
	gives zstd zstd zeros
}

@test "dictionaries, filters and other formats are named; a second xz stream is not dropped" {
	local cause='method, filter or dictionary is unsupported'

	deflate 'zdict=b"malloc"' <text.plain >packed
	refuses 1 "$cause" "$UNPACK" zlib packed 20000
	refuses 1 "$cause" "$UNPACK" other packed 20000
	zstd -q --train-fastcover=k=50,d=8 -B500 --maxdict=1000 -o dictionary "$(realpath text.plain)"
	zstd -D dictionary <text.plain >packed
	refuses 1 "$cause" "$UNPACK" zstd packed 20000
	xz --x86 --lzma2=preset=0 <text.plain >packed
	refuses 1 "$cause" "$UNPACK" xz packed 0
	{ xz -0 <text.plain && xz -0 <text.plain; } >packed
	refuses 1 "$DAMAGED" "$UNPACK" xz packed 0
}
