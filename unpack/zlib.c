/* Deflate (RFC 1951) in its zlib wrapper (RFC 1950). A step is a block. */
#include "unpack/stream.h"

enum { STORED, FIXED, DYNAMIC };
enum { END_OF_BLOCK = 256, LONGEST_MATCH = 285, LITERAL_SYMBOLS = 288, DISTANCE_SYMBOLS = 32 };
enum { MAX_CODE_BITS = 15, QUICK_BITS = 10, MAX_LENGTH = 258, MAX_DISTANCE = 32768 };

/* A match's length counts from END_OF_BLOCK, so that one value tells it from a literal. */
struct code {
	uint16_t base;
	uint8_t length, extra_bits; /* the length is 0 where no code starts so */
};

/* Indexed by the next bits. Most look-ups use QUICK_BITS of them, and so stay in the cache. */
struct table {
	uint32_t mask;
	struct code codes[1 << MAX_CODE_BITS];
};

struct zlib {
	struct stream stream;
	uint8_t lengths[LITERAL_SYMBOLS + DISTANCE_SYMBOLS];
	struct table literals, distances;
};

_Static_assert(sizeof(struct zlib) <= STREAM_DECODER_SIZE, "fits");

/* Lengths come in groups of four with equal extra bits, and distances in pairs. */
static struct code meaning(unsigned symbol, bool is_distance)
{
	unsigned group_bits = 1, least = 1, extra_bits = 0;

	if (!is_distance) {
		if (symbol <= END_OF_BLOCK)
			return (struct code){ .base = (uint16_t)symbol };
		if (symbol == LONGEST_MATCH)
			return (struct code){ .base = END_OF_BLOCK + MAX_LENGTH };
		symbol -= END_OF_BLOCK + 1;
		group_bits = 2;
		least = END_OF_BLOCK + 3;
	}
	if (symbol >> group_bits)
		extra_bits = (symbol >> group_bits) - 1;
	symbol -= extra_bits << group_bits;
	return (struct code){ .base = (uint16_t)(least + (symbol << extra_bits)),
			      .extra_bits = (uint8_t)extra_bits };
}

/* The table doubles for each length, which repeats the shorter codes wherever they belong. */
static void build(struct zlib *zlib, struct table *table, const uint8_t *lengths, unsigned count)
{
	unsigned size = 1, reversed = 0;
	bool is_full = false;

	table->codes[0].length = 0;
	for (uint8_t length = 1; length <= (is_full ? QUICK_BITS : MAX_CODE_BITS); length++) {
		memcpy(table->codes + size, table->codes, size * sizeof(struct code));
		for (unsigned symbol = 0; symbol < count; symbol++) {
			unsigned carry = size;

			if (lengths[symbol] != length)
				continue;
			stream_require(&zlib->stream, !is_full);
			table->codes[reversed] = meaning(symbol, table == &zlib->distances);
			table->codes[reversed].length = length;
			for (; reversed & carry; carry >>= 1)
				reversed ^= carry;
			reversed |= carry;
			is_full = !carry;
		}
		size *= 2;
	}
	table->mask = size - 1;
}

/* Takes a code and its extra bits off `*bits`, and counts them in `*position`. */
ALWAYS_INLINE unsigned decode(struct stream *stream, const struct table *table, uint64_t *bits,
			      uint64_t *position)
{
	const struct code *code = &table->codes[low_bits(*bits, QUICK_BITS)];

	if (code->length - 1u >= QUICK_BITS) {
		code = &table->codes[*bits & table->mask];
		stream_require(stream, code->length);
	}
	*bits >>= code->length;

	unsigned value = code->base + low_bits(*bits, code->extra_bits);

	*bits >>= code->extra_bits;
	*position += code->length;
	*position += code->extra_bits;
	return value;
}

/* The lengths of the codes are themselves coded, with three more symbols for runs. */
static void read_lengths(struct zlib *zlib, unsigned count)
{
	enum { REPEAT = 16, FEW_ZEROS, MANY_ZEROS };
	static const uint8_t order[] = { 16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
					 11, 4,  12, 3, 13, 2, 14, 1, 15 };
	struct stream *stream = &zlib->stream;
	uint8_t *lengths = zlib->lengths;
	unsigned given = stream_bits(stream, 4) + 4;

	for (unsigned i = 0; i < sizeof(order); i++)
		lengths[order[i]] = (uint8_t)stream_bits(stream, i < given ? 3 : 0);
	build(zlib, &zlib->literals, lengths, sizeof(order));
	for (unsigned i = 0; i < count;) {
		struct code code = zlib->literals.codes[low_bits(stream_bits(stream, 7), 7)];
		unsigned length = code.base, run = 1;

		stream->bit -= 7u - code.length;
		if (length == REPEAT) {
			stream_require(stream, i);
			run = 3 + stream_bits(stream, 2);
			length = lengths[i - 1];
		} else if (length > REPEAT) {
			run = length == FEW_ZEROS ? 3 + stream_bits(stream, 3)
						  : 11 + stream_bits(stream, 7);
			length = 0;
		}
		stream_require(stream, code.length && run <= count - i);
		while (run--)
			lengths[i++] = (uint8_t)length;
	}
}

static void read_tables(struct zlib *zlib, unsigned type)
{
	unsigned literals = LITERAL_SYMBOLS, distances = DISTANCE_SYMBOLS;

	if (type == FIXED) {
		for (unsigned i = 0; i < sizeof(zlib->lengths); i++)
			zlib->lengths[i] = i < 144   ? 8
					   : i < 256 ? 9
					   : i < 280 ? 7
					   : i < 288 ? 8
						     : 5;
	} else {
		stream_require(&zlib->stream, type == DYNAMIC);
		literals = stream_bits(&zlib->stream, 5) + END_OF_BLOCK + 1;
		distances = stream_bits(&zlib->stream, 5) + 1;
		read_lengths(zlib, literals + distances);
	}
	build(zlib, &zlib->literals, zlib->lengths, literals);
	build(zlib, &zlib->distances, zlib->lengths + literals, distances);
}

static void inflate(struct zlib *zlib)
{
	struct stream *stream = &zlib->stream;
	uint64_t position = stream->bit;

	for (;;) {
		/* A length and a distance take 48 bits at most. */
		uint64_t bits = stream_peek(stream, position);
		unsigned value = decode(stream, &zlib->literals, &bits, &position);

		if (value < END_OF_BLOCK) {
			*stream_room(stream, 1) = (unsigned char)value;
			continue;
		}
		if (value == END_OF_BLOCK)
			break;

		unsigned distance = decode(stream, &zlib->distances, &bits, &position);

		value -= END_OF_BLOCK;
		stream_require(stream, value <= MAX_LENGTH && distance <= MAX_DISTANCE);
		stream_repeat(stream, distance, value);
	}
	stream->bit = position;
}

static uint32_t adler32(const unsigned char *bytes, size_t size)
{
	enum { MODULUS = 65521, SAFE_RUN = 5552 }; /* no longer run is sure to fit 32 bits */
	uint32_t low = 1, high = 0;

	for (size_t i = 0; i < size;) {
		size_t end = size - i > SAFE_RUN ? i + SAFE_RUN : size;

		do
			high += low += bytes[i];
		while (++i < end);
		low %= MODULUS;
		high %= MODULUS;
	}
	return high << 16 | low;
}

bool zlib_step(struct stream *stream)
{
	enum { DEFLATE = 8, HAS_DICTIONARY = 0x20 };

	if (!stream->bit) {
		unsigned method = stream_byte(stream), flags = stream_byte(stream);

		stream_require(stream,
			       (method & 0x8f) == DEFLATE && (method << 8 | flags) % 31 == 0);
		if (flags & HAS_DICTIONARY)
			stream_refuse(stream, STREAM_UNSUPPORTED);
	}

	bool is_last = stream_bits(stream, 1);
	unsigned type = stream_bits(stream, 2);

	if (type == STORED) {
		stream_bytes(stream, 0);

		unsigned size = stream_bits(stream, 16);

		stream_require(stream, (size ^ stream_bits(stream, 16)) == 0xffff);
		stream_pass(stream, size);
	} else {
		read_tables((struct zlib *)stream, type);
		inflate((struct zlib *)stream);
	}
	if (is_last) {
		stream_bytes(stream, 0);
		stream_require(stream, __builtin_bswap32(stream_bits(stream, 32)) ==
					       adler32(stream->out, stream->done));
	}
	return is_last;
}
