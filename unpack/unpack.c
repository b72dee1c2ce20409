#include "unpack/unpack.h"

#include <stdlib.h>

#include "support/memory.h"
#include "unpack/stream.h"

/* The most that a byte can give: 258 for two bits, and a block of 128 KiB for four bytes. */
enum { ZLIB_MAX_RATIO = 1032, ZSTD_MAX_RATIO = 32768 };

static const char *run(const struct unpacking *unpacking, uint64_t wanted)
{
	struct stream *stream = unpacking->stream;
	jmp_buf escape;

	stream->escape = &escape;
	if (stream->problem)
		return stream->problem;
	if (setjmp(escape))
		return unpacking->stream->problem;
	/* After the last byte come the checksum, and any proof that it was not the last. */
	while (!stream->has_ended && (stream->done < wanted || stream->done == stream->size)) {
		stream->has_ended = unpacking->format == UNPACK_ZLIB   ? zlib_step(stream)
				    : unpacking->format == UNPACK_ZSTD ? zstd_step(stream)
								       : xz_step(stream);
		/* Fails if the step took bits from past the end. */
		stream_require(stream, (stream->bit + 7) / 8 <= stream->in_size);
	}
	if (stream->has_ended && stream->out && stream->done != stream->size)
		stream_wrong_size(stream);
	return NULL;
}

const char *unpack_start(struct unpacking *unpacking, enum unpack_format format, struct span packed,
			 uint64_t size)
{
	struct stream *stream = allocate(1, STREAM_DECODER_SIZE);

	*unpacking = (struct unpacking){ .plain = packed, .format = format, .stream = stream };
	unpacking->plain.size = 0;
	stream->in = packed.bytes;
	stream->in_size = packed.size;
	if (format == UNPACK_XZ) {
		if (run(unpacking, 1))
			return stream->problem;
		size = stream->done;
		stream->bit = stream->done = stream->has_ended = 0;
	} else if (format != UNPACK_ZLIB && format != UNPACK_ZSTD) {
		return stream->problem = "it is compressed in an unknown format";
	} else if (size / (format == UNPACK_ZLIB ? ZLIB_MAX_RATIO : ZSTD_MAX_RATIO) > packed.size) {
		return stream->problem = STREAM_WRONG_SIZE;
	}
	if (size > (uint64_t)UNPACK_MAX_MIB << 20 ||
	    !(stream->out = calloc(1, (size_t)size + STREAM_SLACK)))
		return stream->problem = STREAM_TOO_LARGE;
	unpacking->plain.bytes = stream->out;
	unpacking->size = stream->size = (size_t)size;
	return NULL;
}

const char *unpack_until(struct unpacking *unpacking, uint64_t wanted)
{
	const char *problem = run(unpacking, wanted);

	if (!problem)
		unpacking->plain.size = unpacking->stream->done;
	return problem;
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
