/* Deflate (RFC 1951) in its zlib wrapper (RFC 1950). A step is a block. */
#include "unpack/checksum.h"
#include "unpack/stream.h"

enum { STORED, FIXED, DYNAMIC };
enum { END_OF_BLOCK = 256, LONGEST_MATCH = 285, LITERAL_SYMBOLS = 288, DISTANCE_SYMBOLS = 32 };
enum { MAX_CODE_BITS = 15, QUICK_BITS = 10, MAX_LENGTH = 258 };

/* A match's length counts from END_OF_BLOCK, so that one value tells it from a literal. */
struct code {
	uint16_t base;
	uint8_t length, extra_bits; /* the length is 0 where no code starts so */
};

/* Indexed by the next bits. Most look-ups use QUICK_BITS of them, and so stay in the cache. */
struct code_table {
	uint32_t mask;
	struct code codes[1 << MAX_CODE_BITS];
};

struct zlib {
	struct stream stream;
	uint8_t lengths[LITERAL_SYMBOLS + DISTANCE_SYMBOLS];
	struct code_table literals, distances;
};

_Static_assert(sizeof(struct zlib) <= STREAM_DECODER_SIZE, "fits");

/* Lengths come in groups of four with equal extra bits, and distances in pairs. */
static void set_meaning(struct code *code, unsigned symbol, bool is_distance)
{
	unsigned group_bits = 1, least = 1, extra_bits = 0;

	if (!is_distance) {
		if (symbol <= END_OF_BLOCK || symbol == LONGEST_MATCH) {
			least = symbol == LONGEST_MATCH ? END_OF_BLOCK + MAX_LENGTH : symbol;
			symbol = 0;
		} else {
			least = END_OF_BLOCK + 3;
			symbol -= END_OF_BLOCK + 1;
		}
		group_bits = 2;
	}
	for (; symbol >> group_bits > 1; symbol -= 1u << group_bits)
		extra_bits++;
	code->base = (uint16_t)(least + (symbol << extra_bits));
	code->extra_bits = (uint8_t)extra_bits;
}

/* The table doubles for each length, which repeats the shorter codes wherever they belong. */
static void build(struct stream *stream, bool is_distance, struct code_table *table,
		  const uint8_t *lengths, unsigned count)
{
	unsigned size = 1, reversed = 0;
	bool is_full = false;

	table->codes[0].length = 0;
	for (int length = 1; length <= (is_full ? QUICK_BITS : MAX_CODE_BITS); length++) {
		memcpy(table->codes + size, table->codes, size * sizeof(struct code));
		for (unsigned symbol = 0; symbol < count; symbol++) {
			unsigned carry = size;

			if (lengths[symbol] != length)
				continue;
			stream_require(stream, !is_full);
			set_meaning(&table->codes[reversed], symbol, is_distance);
			table->codes[reversed].length = (uint8_t)length;
			for (; reversed & carry; carry >>= 1)
				reversed ^= carry;
			reversed |= carry;
			is_full = !carry;
		}
		size *= 2;
	}
	table->mask = size - 1;
}

/* The value of the next code with its extra bits. */
static unsigned decode(struct stream *stream, const struct code_table *table)
{
	uint64_t bits = stream_peek(stream, stream->bit);
	const struct code *code = &table->codes[low_bits(bits, QUICK_BITS)];

	if (code->length - 1u >= QUICK_BITS) {
		code = &table->codes[bits & table->mask];
		stream_require(stream, code->length);
	}
	stream->bit += (unsigned)code->length + code->extra_bits;
	return code->base + low_bits(bits >> code->length, code->extra_bits);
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
	build(stream, false, &zlib->literals, lengths, sizeof(order));
	for (unsigned i = 0; i < count;) {
		unsigned length = decode(stream, &zlib->literals), run = 1;

		if (length >= REPEAT) {
			bool is_long = length == MANY_ZEROS;

			run = stream_bits(stream, is_long ? 7 : length - REPEAT + 2) +
			      (is_long ? 11 : 3);
			length = length == REPEAT && i ? lengths[i - 1] : 0;
		}
		stream_require(stream, i + run <= count);
		memset(lengths + i, (int)length, run);
		i += run;
	}
}

static void read_tables(struct zlib *zlib, unsigned type)
{
	struct stream *stream = &zlib->stream;
	unsigned literals = LITERAL_SYMBOLS, distances = DISTANCE_SYMBOLS;

	if (type == FIXED) {
		memset(zlib->lengths, 8, 144);
		memset(zlib->lengths + 144, 9, 112);
		memset(zlib->lengths + 256, 7, 24);
		memset(zlib->lengths + 280, 8, 8);
		memset(zlib->lengths + LITERAL_SYMBOLS, 5, DISTANCE_SYMBOLS);
	} else {
		stream_require(stream, type == DYNAMIC);
		literals = stream_bits(stream, 5) + END_OF_BLOCK + 1;
		distances = stream_bits(stream, 5) + 1;
		read_lengths(zlib, literals + distances);
	}
	build(stream, false, &zlib->literals, zlib->lengths, literals);
	build(stream, true, &zlib->distances, zlib->lengths + literals, distances);
}

static void inflate(struct zlib *zlib)
{
	struct stream *stream = &zlib->stream;
	unsigned value;

	while ((value = decode(stream, &zlib->literals)) != END_OF_BLOCK) {
		if (value < END_OF_BLOCK)
			stream_put(stream, value);
		else
			stream_repeat(stream, value - END_OF_BLOCK,
				      decode(stream, &zlib->distances));
	}
}

bool zlib_step(struct stream *stream)
{
	enum { METHOD = 0x0f, DEFLATE = 8, HAS_DICTIONARY = 0x2000 };

	if (!stream->bit && (stream_bits(stream, 16) & (METHOD | HAS_DICTIONARY)) != DEFLATE)
		stream_unsupported(stream);

	unsigned header = stream_bits(stream, 3), type = header >> 1;
	bool is_last = header & 1;

	if (type == STORED) {
		stream_bytes(stream, 0);

		uint32_t sizes = stream_bits(stream, 32);

		stream_require(stream, (uint16_t)~sizes == sizes >> 16);
		stream_pass(stream, (uint16_t)sizes);
	} else {
		read_tables((struct zlib *)stream, type);
		inflate((struct zlib *)stream);
	}
	if (is_last)
		stream_verify(stream,
			      __builtin_bswap32(checksum_adler32(stream->out, stream->done)));
	return is_last;
}
