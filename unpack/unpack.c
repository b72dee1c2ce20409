#include "unpack/unpack.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "support/memory.h"
#include "unpack/stream.h"

/* The most that a byte can give: 258 for two bits, and a block of 128 KiB for four bytes. */
enum { ZLIB_MAX_RATIO = 1032, ZSTD_MAX_RATIO = 32768 };

enum { HUGE_PAGE_SIZE = 2 << 20 };

static void make_room(struct stream *stream, uint64_t size)
{
	uint64_t packed_size = stream->last_word + 8, most = (uint64_t)UNPACK_MAX_MIB << 20;

	stream_require(stream, packed_size >= 8);
	if (stream->format == UNPACK_XZ) {
		size = xz_size(stream);
		most = UNPACK_MAX_XZ_MIB << 20;
		stream->step = xz_step;
	} else if (stream->format == UNPACK_ZLIB) {
		stream_require(stream, size <= packed_size * ZLIB_MAX_RATIO);
		stream->step = zlib_step;
	} else if (stream->format == UNPACK_ZSTD) {
		stream_require(stream, size <= packed_size * ZSTD_MAX_RATIO);
		stream->step = zstd_step;
	} else {
		stream_unsupported(stream);
	}
	if (size > most || !(stream->out = calloc(1, (size_t)size + STREAM_SLACK)))
		stream_refuse(stream, "it is too large to unpack in memory");
	stream->size = (size_t)size;

	/* Without huge pages, page faults take a quarter of the time. */
	size_t to_huge_page = -(uintptr_t)stream->out % HUGE_PAGE_SIZE;

	if (size > to_huge_page)
		madvise(stream->out + to_huge_page, stream->size - to_huge_page, MADV_HUGEPAGE);
}

/* After the last byte come the checksum, and any proof that it was not the last. */
static void advance(struct stream *stream, uint64_t wanted)
{
	while (!stream->has_ended && (stream->done < wanted || stream->done == stream->size))
		stream->has_ended = stream->step(stream);
	/* The last step may have taken bits from past the end. */
	stream_require(stream, stream->bit <= 8 * ((uint64_t)stream->last_word + 8) &&
				       (!stream->has_ended || stream->done == stream->size));
}

static const char *attempt(struct unpacking *unpacking, uint64_t number,
			   void (*work)(struct stream *stream, uint64_t number))
{
	struct stream *stream = unpacking->stream;

	if (stream->err)
		return stream->err;
	if (setjmp(stream->escape))
		return stream->err;
	work(stream, number);
	unpacking->plain.bytes = stream->out;
	unpacking->plain.size = stream->done;
	unpacking->size = stream->size;
	return NULL;
}

const char *unpack_start(struct unpacking *unpacking, enum unpack_format format, struct span packed,
			 uint64_t size)
{
	struct stream *stream = xcalloc(1, STREAM_DECODER_SIZE);

	*unpacking = (struct unpacking){ .plain.big_endian = packed.big_endian, .stream = stream };
	stream->in = packed.bytes;
	stream->last_word = (size_t)packed.size - 8;
	stream->format = format;
	return attempt(unpacking, size, make_room);
}

const char *unpack_until(struct unpacking *unpacking, uint64_t wanted)
{
	return attempt(unpacking, wanted, advance);
}

void unpack_free(struct unpacking *unpacking)
{
	if (unpacking->stream)
		free(unpacking->stream->out);
	free(unpacking->stream);
	*unpacking = (struct unpacking){ 0 };
}

uint64_t unpack_crc(const unsigned char *bytes, size_t size, uint64_t polynomial)
{
	uint64_t table[256], ones = polynomial >> 32 ? UINT64_MAX : UINT32_MAX, crc = ones;

	for (unsigned byte = 0; byte < COUNT_OF(table); byte++) {
		uint64_t rest = byte;

		for (int bit = 0; bit < 8; bit++)
			rest = rest >> 1 ^ (-(rest & 1) & polynomial);
		table[byte] = rest;
	}
	for (size_t i = 0; i < size; i++)
		crc = crc >> 8 ^ table[(crc ^ bytes[i]) & 0xff];
	return crc ^ ones;
}
