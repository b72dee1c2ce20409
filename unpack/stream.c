#include "unpack/stream.h"

void stream_refuse(struct stream *stream, const char *problem)
{
	stream->problem = problem;
	longjmp(*stream->escape, 1);
}

void stream_damaged(struct stream *stream)
{
	stream_refuse(stream, "its compressed data is truncated or damaged");
}

void stream_wrong_size(struct stream *stream)
{
	stream_refuse(stream, STREAM_WRONG_SIZE);
}

uint64_t stream_last_word(struct stream *stream, uint64_t offset)
{
	uint64_t word = 0;

	stream_require(stream, offset <= stream->in_size);
	for (size_t i = stream->in_size; i > offset;)
		word = word << 8 | stream->in[--i];
	return word;
}

uint32_t stream_bits(struct stream *stream, unsigned count)
{
	uint64_t bits = stream_peek(stream, stream->bit);

	stream->bit += count;
	return low_bits(bits, count);
}

uint32_t stream_byte(struct stream *stream)
{
	return stream_bits(stream, 8);
}

const unsigned char *stream_bytes(struct stream *stream, size_t count)
{
	uint64_t start = (stream->bit + 7) / 8;

	stream_require(stream, start + count <= stream->in_size);
	stream->bit = 8 * (start + count);
	return stream->in + start;
}

void stream_pass(struct stream *stream, size_t count)
{
	const unsigned char *from = stream_bytes(stream, count);

	memcpy(stream_room(stream, count), from, count);
}

void stream_append(struct stream *stream, const unsigned char *from, size_t count)
{
	unsigned char *to = stream_room(stream, count), *end = to + count;

	do {
		uintptr_t gap = (uintptr_t)to - (uintptr_t)from;
		uint64_t word;

		memcpy(&word, from, sizeof(word));
		memcpy(to, &word, sizeof(word));
		/* Of a word that overlaps its copy only `gap` bytes were right: so the gap doubles.
		 */
		if (gap < sizeof(word)) {
			to += gap;
		} else {
			to += sizeof(word);
			from += sizeof(word);
		}
	} while (to < end);
}
