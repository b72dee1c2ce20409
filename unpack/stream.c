#include "unpack/stream.h"

struct stream *stream_now;

void stream_refuse(const char *err)
{
	stream_now->err = err;
	longjmp(*stream_now->escape, 1);
}

void stream_damaged(void)
{
	stream_refuse("its compressed data is damaged or of another size");
}

void stream_unsupported(void)
{
	stream_refuse("its compression method, filter or dictionary is unsupported");
}

uint32_t stream_bits_at(unsigned count, uint64_t bit)
{
	return low_bits(stream_peek(stream_now, bit), count);
}

uint32_t stream_bits(unsigned count)
{
	stream_now->bit += count;
	return stream_bits_at(count, stream_now->bit - count);
}

uint32_t stream_byte(void)
{
	return stream_bits(8);
}

uint32_t stream_bits_back(unsigned count)
{
	return stream_bits_at(count, stream_now->bit -= count);
}

const unsigned char *stream_bytes(size_t count)
{
	uint64_t start = (stream_now->bit + 7) / 8;

	stream_require(start + count <= stream_now->last_word + 8);
	stream_now->bit = 8 * (start + count);
	return stream_now->in + start;
}

void stream_verify(uint32_t checksum)
{
	uint32_t stored;

	memcpy(&stored, stream_bytes(sizeof(stored)), sizeof(stored));
	if (le32toh(stored) != checksum)
		stream_refuse("its compressed data is damaged: the checksum does not match");
}

void stream_pass(size_t count)
{
	for (const unsigned char *from = stream_bytes(count); count; count--)
		stream_put(stream_now, *from++);
}

void stream_repeat(size_t count, size_t distance)
{
	stream_require(distance - 1 < stream_now->done - stream_now->horizon);
	stream_append(count, stream_now->out + stream_now->done - distance);
}

void stream_append(size_t count, const unsigned char *from)
{
	stream_require(count <= stream_now->size - stream_now->done);

	unsigned char *to = stream_now->out + stream_now->done, *end = to + count;

	stream_now->done += count;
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
