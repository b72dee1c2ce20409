/* What the decoders share: bits in, bytes out, and one way to give up. */
#ifndef UNPACK_STREAM_H
#define UNPACK_STREAM_H

#include <endian.h>
#include <setjmp.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* For the inner loops, which a build for size would fill with calls. */
#define ALWAYS_INLINE __attribute__((always_inline)) static inline

#define STREAM_WRONG_SIZE "its compressed data is not of the stated size"
#define STREAM_TOO_LARGE "it is too large to unpack in memory"
#define STREAM_UNSUPPORTED "it is compressed with a dictionary or a filter, which is not supported"

enum {
	STREAM_SLACK = 8,               /* how far a copy may run over, on both of its sides */
	STREAM_DECODER_SIZE = 260 << 10 /* for any decoder's struct, which starts with its stream */
};

struct stream {
	const unsigned char *in;
	size_t in_size;
	uint64_t bit; /* the position in the input, where the low bits of a byte come first */
	unsigned char *out;
	size_t done, size;
	size_t horizon; /* no match reaches before this offset */
	jmp_buf *escape;
	const char *problem;
	bool has_ended;
};

/* Each takes a step, and returns whether it was the last. Without `out`, xz only counts `done`. */
bool zlib_step(struct stream *stream);
bool zstd_step(struct stream *stream);
bool xz_step(struct stream *stream);

/* Decoders hold nothing to free, so these jump straight out of them. */
_Noreturn void stream_refuse(struct stream *stream, const char *problem);
_Noreturn void stream_damaged(struct stream *stream);

ALWAYS_INLINE void stream_require(struct stream *stream, bool condition)
{
	if (!condition)
		stream_damaged(stream);
}

uint64_t stream_last_word(struct stream *stream, uint64_t offset);

/* At least 57 bits from `bit` on. Those past the end are 0, but `bit` itself must not be. */
ALWAYS_INLINE uint64_t stream_peek(struct stream *stream, uint64_t bit)
{
	uint64_t word;

	if (bit / 8 + sizeof(word) > stream->in_size)
		return stream_last_word(stream, bit / 8) >> bit % 8;
	memcpy(&word, stream->in + bit / 8, sizeof(word));
	return le64toh(word) >> bit % 8;
}

ALWAYS_INLINE uint32_t low_bits(uint64_t bits, unsigned count)
{
	return (uint32_t)(bits & ((UINT64_C(1) << count) - 1));
}

/* These move on. The first takes up to 32 bits; the last starts at a whole byte. */
uint32_t stream_bits(struct stream *stream, unsigned count);
uint32_t stream_byte(struct stream *stream);
const unsigned char *stream_bytes(struct stream *stream, size_t count);

_Noreturn void stream_wrong_size(struct stream *stream);

/* Where the next `count` bytes of output go. */
ALWAYS_INLINE unsigned char *stream_room(struct stream *stream, size_t count)
{
	if (count > stream->size - stream->done)
		stream_wrong_size(stream);
	stream->done += count;
	return stream->out + stream->done - count;
}

/* These append bytes: of the input, of a buffer with slack, and of the earlier output. */
void stream_pass(struct stream *stream, size_t count);
void stream_append(struct stream *stream, const unsigned char *from, size_t count);

ALWAYS_INLINE void stream_repeat(struct stream *stream, size_t distance, size_t count)
{
	stream_require(stream, distance - 1 < stream->done - stream->horizon);
	stream_append(stream, stream->out + stream->done - distance, count);
}

#endif
