/* The xz container, LZMA2 inside it and LZMA inside that. One step does all. */
#include "unpack/stream.h"
#include "unpack/unpack.h"

enum { STATES = 12, FIRST_AFTER_MATCH = 7, MAX_POSITIONS = 16, MAX_CONTEXT_BITS = 4 };
enum { CHANCE_BITS = 11, CERTAIN = 1 << CHANCE_BITS, INERTIA = 5 };
enum { FIRST_DIRECT_SLOT = 14, ALIGN_BITS = 4 };

typedef uint16_t chance; /* that the next bit is 0, out of CERTAIN */

struct length_model {
	chance is_longer[2], short_trees[2][MAX_POSITIONS][8], long_tree[256];
};

struct model {
	struct {
		chance is_repeat, is_older[3];
		chance is_match[MAX_POSITIONS], is_long[MAX_POSITIONS];
	} in_state[STATES];
	chance aligned[1 << ALIGN_BITS], slots[4][64], near[FIRST_DIRECT_SLOT][32];
	struct length_model lengths[2]; /* of new matches, and of repeats */
	chance literals[1 << MAX_CONTEXT_BITS][3][256];
};

struct xz {
	struct stream stream;
	uint32_t range, code;
	unsigned context_bits, literal_position_bits, position_bits;
	unsigned state;        /* what the last few packets were */
	uint32_t distances[4]; /* each less 1, the latest first */
	union {
		struct model model;
		chance chances[sizeof(struct model) / sizeof(chance)];
	};
};

_Static_assert(sizeof(struct xz) <= STREAM_DECODER_SIZE, "fits");

/* Without `odds`, the bit is as likely to be 0 as 1. */
static unsigned decode_bit(struct xz *xz, chance *odds)
{
	uint32_t bound = odds ? (xz->range >> CHANCE_BITS) * *odds : xz->range / 2;
	unsigned bit = xz->code >= bound;

	if (bit)
		xz->code -= bound;
	xz->range = bit && odds ? xz->range - bound : bound;
	if (odds)
		*odds = (chance)(bit ? *odds - (*odds >> INERTIA)
				     : *odds + ((CERTAIN - *odds) >> INERTIA));
	if (!(xz->range >> 24)) {
		xz->range <<= 8;
		xz->code = xz->code << 8 | stream_byte(&xz->stream);
	}
	return bit;
}

/* A number below `size`, from its top bit down. */
static unsigned decode_tree(struct xz *xz, chance *tree, unsigned size)
{
	unsigned node = 1;

	while (node < size)
		node = 2 * node + decode_bit(xz, &tree[node]);
	return node - size;
}

/* How many bits in a row are 1, up to `most`. */
static unsigned decode_run(struct xz *xz, chance *odds, unsigned most)
{
	unsigned count = 0;

	while (count < most && decode_bit(xz, &odds[count]))
		count++;
	return count;
}

/* After a match, the byte that would have continued it guides the bits until one differs. */
static void decode_literal(struct xz *xz)
{
	struct stream *stream = &xz->stream;
	size_t position = stream->done - stream->horizon;
	unsigned char *to = stream_room(stream, 1);
	unsigned context =
		low_bits(position, xz->literal_position_bits) << 8 | (position ? to[-1] : 0);
	chance(*trees)[256] = xz->model.literals[context >> (8 - xz->context_bits)];
	bool is_guided = xz->state >= FIRST_AFTER_MATCH;
	unsigned guide = is_guided ? *(to - 1 - xz->distances[0]) : 0, node = 1;

	for (; node < 256; guide <<= 1) {
		unsigned expected = guide >> 7 & 1;
		unsigned bit = decode_bit(xz, &trees[is_guided ? 1 + expected : 0][node]);

		is_guided &= bit == expected;
		node = 2 * node + bit;
	}
	*to = (unsigned char)node;
	xz->state -= xz->state < 4 ? xz->state : xz->state < 10 ? 3 : 6;
}

/* Less 2, the least. */
static unsigned decode_length(struct xz *xz, struct length_model *model, unsigned position)
{
	unsigned class = decode_run(xz, model->is_longer, 2);

	return 8 * class + (class < 2 ? decode_tree(xz, model->short_trees[class][position], 8)
				      : decode_tree(xz, model->long_tree, 256));
}

/* A slot gives the two top bits and their place. The lowest bits come last, and in reverse. */
static uint32_t decode_distance(struct xz *xz, unsigned length)
{
	unsigned slot = decode_tree(xz, xz->model.slots[length < 3 ? length : 3], 64);

	if (slot < 4)
		return slot;

	unsigned bits = slot / 2 - 1;
	uint32_t distance = (2 + slot % 2) << bits;
	chance *tree = slot < FIRST_DIRECT_SLOT ? xz->model.near[slot] : xz->model.aligned;

	while (slot >= FIRST_DIRECT_SLOT && bits > ALIGN_BITS)
		distance |= decode_bit(xz, NULL) << --bits;
	for (unsigned i = 0, node = 1; i < bits; i++) {
		node = 2 * node + decode_bit(xz, &tree[node]);
		distance |= node % 2 << i;
	}
	return distance;
}

static void decode_packet(struct xz *xz)
{
	enum { AFTER_MATCH = 7, AFTER_REPEAT, AFTER_BYTE, MATCH_AGAIN, REPEAT_AGAIN };
	struct stream *stream = &xz->stream;
	unsigned position = low_bits(stream->done - stream->horizon, xz->position_bits);
	__typeof__(&xz->model.in_state[0]) odds = &xz->model.in_state[xz->state];
	bool is_again = xz->state >= FIRST_AFTER_MATCH;

	if (!decode_bit(xz, &odds->is_match[position])) {
		decode_literal(xz);
		return;
	}

	unsigned is_repeat = decode_bit(xz, &odds->is_repeat), length = 1;
	unsigned rank = is_repeat ? decode_run(xz, odds->is_older, 3) : 3;
	uint32_t distance = xz->distances[rank];

	xz->state = AFTER_BYTE;
	if (rank || decode_bit(xz, &odds->is_long[position])) {
		length = 2 + decode_length(xz, &xz->model.lengths[is_repeat], position);
		xz->state = AFTER_MATCH + is_repeat;
	}
	if (is_again)
		xz->state = MATCH_AGAIN + is_repeat;
	if (!is_repeat)
		distance = decode_distance(xz, length - 2);
	for (; rank; rank--)
		xz->distances[rank] = xz->distances[rank - 1];
	xz->distances[0] = distance;
	stream_repeat(stream, (size_t)distance + 1, length);
}

static void decode_chunk(struct xz *xz, size_t size, size_t packed_size)
{
	struct stream *stream = &xz->stream;
	uint64_t end = stream->bit + (uint64_t)8 * packed_size;
	size_t goal = stream->done + size;

	stream_require(stream, !stream_byte(stream));
	xz->code = __builtin_bswap32(stream_bits(stream, 32));
	xz->range = UINT32_MAX;
	while (stream->done < goal)
		decode_packet(xz);
	stream_require(stream, stream->done == goal && stream->bit == end && !xz->code);
}

static void read_properties(struct xz *xz)
{
	unsigned byte = stream_byte(&xz->stream);

	xz->context_bits = byte % 9;
	xz->literal_position_bits = byte / 9 % 5;
	xz->position_bits = byte / 9 / 5;
	stream_require(&xz->stream,
		       xz->context_bits + xz->literal_position_bits <= MAX_CONTEXT_BITS &&
			       1 << xz->position_bits <= MAX_POSITIONS);
}

static void reset_state(struct xz *xz)
{
	xz->state = 0;
	memset(xz->distances, 0, sizeof(xz->distances));
	for (size_t i = 0; i < sizeof(xz->chances) / sizeof(chance); i++)
		xz->chances[i] = CERTAIN / 2;
}

static size_t read_chunk_size(struct stream *stream)
{
	return __builtin_bswap16((uint16_t)stream_bits(stream, 16)) + 1u;
}

/* LZMA2: a chunk's first byte tells how it is stored and what it resets. */
static void read_chunks(struct xz *xz)
{
	enum { STORED_ANEW = 1, STORED, LZMA = 0x80 };
	enum { NEW_STATE = 0xa0, NEW_PROPERTIES = 0xc0, NEW_DICTIONARY = 0xe0 };
	struct stream *stream = &xz->stream;
	unsigned control, least = NEW_DICTIONARY; /* that the next LZMA chunk must reset */

	while ((control = stream_byte(stream))) {
		size_t size = read_chunk_size(stream), packed_size = size;

		if (control == STORED_ANEW || control >= NEW_DICTIONARY) {
			stream->horizon = stream->done;
			least = NEW_PROPERTIES;
		}
		stream_require(stream,
			       least < NEW_DICTIONARY && (control <= STORED || control >= least));
		if (control >= LZMA) {
			size += control % 32 << 16;
			packed_size = read_chunk_size(stream);
			least = LZMA;
		}
		if (control >= NEW_PROPERTIES)
			read_properties(xz);
		if (!stream->out) {
			stream_bytes(stream, packed_size);
			stream->done += size;
			if (stream->done > UNPACK_MAX_XZ_MIB << 20)
				stream_refuse(stream, STREAM_TOO_LARGE);
		} else if (control < LZMA) {
			stream_pass(stream, size);
		} else {
			if (control >= NEW_STATE)
				reset_state(xz);
			decode_chunk(xz, size, packed_size);
		}
	}
}

/* Seven bits a byte. One that needs more than 32 is past every limit, and comes out wrong. */
static uint32_t read_number(struct stream *stream)
{
	uint32_t number = 0;

	for (unsigned shift = 0;; shift += 7) {
		stream_require(stream, shift < 32);
		number |= stream_bits(stream, 7) << shift;
		if (!stream_bits(stream, 1))
			return number;
	}
}

static void skip_padding(struct stream *stream)
{
	stream_require(stream, !stream_bits(stream, (unsigned)-stream->bit % 32));
}

/* The CRC32 that comes next is of all since the bit `start`. */
static void check_since(struct stream *stream, uint64_t start)
{
	const unsigned char *from = stream->in + start / 8;
	size_t size = (size_t)(stream_bytes(stream, 0) - from);

	stream_require(stream, stream_bits(stream, 32) == unpack_crc(from, size, UNPACK_CRC32));
}

/* The header may state both sizes, but the chunks do too. */
static void read_block(struct xz *xz, unsigned header_words, unsigned check)
{
	enum { HAS_PACKED_SIZE = 0x40, HAS_SIZE = 0x80, ONLY_LZMA2 = 0x0121, CRC32 = 1, CRC64 = 4 };
	struct stream *stream = &xz->stream;
	uint64_t start = stream->bit - 8;
	unsigned flags = stream_byte(stream);
	size_t first = stream->done;

	if (flags & HAS_PACKED_SIZE)
		read_number(stream);
	if (flags & HAS_SIZE)
		read_number(stream);

	unsigned filter = stream_bits(stream, 16);

	stream->bit = start + (uint64_t)32 * header_words;
	check_since(stream, start);
	if (flags % HAS_PACKED_SIZE || filter != ONLY_LZMA2)
		stream_refuse(stream, STREAM_UNSUPPORTED);
	read_chunks(xz);
	skip_padding(stream);

	size_t size = check ? 4u << (check - 1) / 3 : 0;
	const unsigned char *stated = stream_bytes(stream, size);

	if (stream->out && (check == CRC32 || check == CRC64)) {
		uint64_t crc = unpack_crc(stream->out + first, stream->done - first,
					  check == CRC32 ? UNPACK_CRC32 : UNPACK_CRC64);

		for (; size--; crc >>= 8)
			stream_require(stream, *stated++ == (uint8_t)crc);
	}
}

/* Its first four bytes are read. */
static void read_stream(struct xz *xz)
{
	struct stream *stream = &xz->stream;
	unsigned header_words;
	size_t listed = stream->done;

	stream_require(stream, stream_bits(stream, 16) == 'Z');

	unsigned flags = stream_bits(stream, 16);

	stream_require(stream, !(flags & ~0xf00u));
	check_since(stream, stream->bit - 16);
	while ((header_words = stream_byte(stream)))
		read_block(xz, header_words, flags >> 8);

	uint64_t index = stream->bit - 8;

	for (uint32_t blocks = read_number(stream); blocks; blocks--) {
		read_number(stream);
		listed += read_number(stream);
	}
	skip_padding(stream);
	check_since(stream, index);
	/* The footer helps only those who read from the end. */
	stream_bytes(stream, 8);
	stream_require(stream, stream_bits(stream, 32) == (flags | 'Y' << 16 | 'Z' << 24) &&
				       listed == stream->done);
}

/* Streams may follow each other, and words of zeros may follow each. */
bool xz_step(struct stream *stream)
{
	do {
		uint32_t word = stream_bits(stream, 32);

		if (word == 0x587a37fd)
			read_stream((struct xz *)stream);
		else
			stream_require(stream, !word && stream->bit > 32);
	} while (stream->bit / 8 < stream->in_size);
	return true;
}
