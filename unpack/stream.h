/* What the decoders share: bits in, bytes out, and one way to give up. */
#ifndef UNPACK_STREAM_H
#define UNPACK_STREAM_H

#include <endian.h>
#include <setjmp.h>

#include "unpack/unpack.h"

enum {
	STREAM_SLACK = 8,               /* how far a copy may run over, on both of its sides */
	STREAM_DECODER_SIZE = 260 << 10 /* for any decoder's struct, which starts with its stream */
};

struct stream {
	const unsigned char *in;
	size_t last_word; /* the offset of the input's last 8 bytes; no stream is shorter */
	uint64_t bit;     /* the position in the input, where the low bits of a byte come first */
	unsigned char *out;
	size_t done, size;
	size_t horizon; /* no match reaches before this offset */
	const char *err;
	bool has_ended;
	enum unpack_format format;
	bool (*step)(struct stream *stream);
	jmp_buf escape; /* where stream_refuse() goes */
};

/* Each decodes one step, such as a block, and returns whether that was the last. */
bool zlib_step(struct stream *stream);
bool zstd_step(struct stream *stream);
bool xz_step(struct stream *stream);

size_t xz_size(struct stream *stream);

/* Decoders hold nothing to free, so these jump straight out of them. */
_Noreturn void stream_refuse(struct stream *stream, const char *err);
_Noreturn void stream_damaged(struct stream *stream);
_Noreturn void stream_unsupported(struct stream *stream);

static inline void stream_require(struct stream *stream, bool condition)
{
	if (!condition)
		stream_damaged(stream);
}

/* At least 57 bits from `bit` on, which must lie in the input. Those past its end are 0. */
static inline uint64_t stream_peek(struct stream *stream, uint64_t bit)
{
	uint64_t offset = bit / 8, word;

	if (offset > stream->last_word)
		offset = stream->last_word;
	bit -= 8 * offset;
	stream_require(stream, bit < 64);
	memcpy(&word, stream->in + offset, sizeof(word));
	return le64toh(word) >> bit;
}

static inline uint32_t low_bits(uint64_t bits, unsigned count)
{
	return (uint32_t)(bits & ((UINT64_C(1) << count) - 1));
}

/* These read up to 32 bits. stream_bits_at() does not move; stream_bits_back() moves backwards. */
uint32_t stream_bits_at(struct stream *stream, unsigned count, uint64_t bit);
uint32_t stream_bits(struct stream *stream, unsigned count);
uint32_t stream_byte(struct stream *stream);
uint32_t stream_bits_back(struct stream *stream, unsigned count);

/* Moves on to a whole byte, and then takes `count` bytes. */
const unsigned char *stream_bytes(struct stream *stream, size_t count);

/* Takes the next four whole bytes, and refuses the data unless they are this, in little-endian. */
void stream_verify(struct stream *stream, uint32_t checksum);

/* These append to the output: bytes of the input, of a buffer with slack, or of earlier output. */
void stream_pass(struct stream *stream, size_t count);
void stream_append(struct stream *stream, size_t count, const unsigned char *from);
void stream_repeat(struct stream *stream, size_t count, size_t distance);

static inline void stream_put(struct stream *stream, unsigned byte)
{
	stream_require(stream, stream->done < stream->size);
	stream->out[stream->done++] = (unsigned char)byte;
}

#endif
