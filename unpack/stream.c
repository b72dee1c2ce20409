#include "unpack/stream.h"

void stream_refuse(struct stream *stream, const char *err)
{
	stream->err = err;
	longjmp(stream->escape, 1);
}

void stream_damaged(struct stream *stream)
{
	stream_refuse(stream, "its compressed data is damaged or of another size");
}

void stream_unsupported(struct stream *stream)
{
	stream_refuse(stream, "its compression method, filter or dictionary is unsupported");
}

uint32_t stream_bits_at(struct stream *stream, unsigned count, uint64_t bit)
{
	return low_bits(stream_peek(stream, bit), count);
}

uint32_t stream_bits(struct stream *stream, unsigned count)
{
	stream->bit += count;
	return stream_bits_at(stream, count, stream->bit - count);
}

uint32_t stream_byte(struct stream *stream)
{
	return stream_bits(stream, 8);
}

uint32_t stream_bits_back(struct stream *stream, unsigned count)
{
	return stream_bits_at(stream, count, stream->bit -= count);
}

const unsigned char *stream_bytes(struct stream *stream, size_t count)
{
	uint64_t start = (stream->bit + 7) / 8;

	stream_require(stream, start + count <= stream->last_word + 8);
	stream->bit = 8 * (start + count);
	return stream->in + start;
}

void stream_verify(struct stream *stream, uint32_t checksum)
{
	uint32_t stored;

	memcpy(&stored, stream_bytes(stream, sizeof(stored)), sizeof(stored));
	if (le32toh(stored) != checksum)
		stream_refuse(stream,
			      "its compressed data is damaged: the checksum does not match");
}

void stream_pass(struct stream *stream, size_t count)
{
	for (const unsigned char *from = stream_bytes(stream, count); count; count--)
		stream_put(stream, *from++);
}

void stream_repeat(struct stream *stream, size_t count, size_t distance)
{
	stream_require(stream, distance - 1 < stream->done - stream->horizon);
	stream_append(stream, count, stream->out + stream->done - distance);
}

void stream_append(struct stream *stream, size_t count, const unsigned char *from)
{
	stream_require(stream, count <= stream->size - stream->done);

	unsigned char *to = stream->out + stream->done, *end = to + count;

	stream->done += count;
	do {
		uintptr_t gap = (uintptr_t)to - (uintptr_t)from;
		uint64_t word;

		memcpy(&word, from, sizeof(word));
		memcpy(to, &word, sizeof(word));
		/* Of a word that overlaps its copy only `gap` bytes are right, so it doubles. */
		if (gap < sizeof(word)) {
			to += gap;
		} else {
			to += sizeof(word);
			from += sizeof(word);
		}
	} while (to < end);
}
