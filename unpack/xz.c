/* The xz container, LZMA2 inside it and LZMA inside that. One step does all. */
#include "unpack/checksum.h"
#include "unpack/stream.h"

enum { STATES = 12, FIRST_AFTER_MATCH = 7, MAX_CONTEXT_BITS = 4 };
enum { MAX_POSITION_BITS = 4, MAX_POSITIONS = 1 << MAX_POSITION_BITS };
enum { PROBABILITY_BITS = 11, CERTAIN = 1 << PROBABILITY_BITS, INERTIA = 5 };
enum { FIRST_DIRECT_SLOT = 14, ALIGN_BITS = 4 };

typedef uint16_t probability; /* that the next bit is 0, out of CERTAIN */

struct model {
	struct state_model {
		probability is_match[MAX_POSITIONS], is_long[MAX_POSITIONS];
		probability is_repeat, is_older[3];
	} in_state[STATES];
	probability slots[4][64], low_bits[FIRST_DIRECT_SLOT + 1][32];
	/* Of new matches, and of repeats. */
	struct length_model {
		probability is_longer[2], trees[2 * MAX_POSITIONS * 8 + 256];
	} lengths[2];
	probability literals[1 << MAX_CONTEXT_BITS][3][256];
};

struct xz {
	struct stream stream;
	uint32_t range, code;
	uint8_t context_bits, literal_mask, position_mask;
	uint8_t state;         /* what the last few packets were */
	uint32_t distances[4]; /* each less 1, the latest first */
	union {
		struct model model;
		probability probabilities[sizeof(struct model) / sizeof(probability)];
	};
	uint64_t index; /* the position after its first byte */
};

_Static_assert(sizeof(struct xz) <= STREAM_DECODER_SIZE, "fits");

/* Whether the code lies past `bound`, and so in the part of the range that is `upper` wide. */
static unsigned split(struct xz *xz, uint32_t bound, uint32_t upper)
{
	unsigned bit = xz->code >= bound;

	if (bit) {
		xz->code -= bound;
		bound = upper;
	}
	xz->range = bound;
	if (!(bound >> 24)) {
		xz->range <<= 8;

		uint32_t byte = stream_byte(&xz->stream);

		xz->code = xz->code << 8 | byte;
	}
	return bit;
}

static unsigned decode_bit(struct xz *xz, probability *odds)
{
	uint32_t old = *odds, bound = (xz->range >> PROBABILITY_BITS) * old;

	*odds = (probability)(xz->code >= bound ? old - (old >> INERTIA)
						: old + ((CERTAIN - old) >> INERTIA));
	return split(xz, bound, xz->range - bound);
}

/* A number below `size`, from its top bit down. */
static unsigned decode_tree(struct xz *xz, probability *tree, unsigned size)
{
	unsigned node = 1;

	while (node < size)
		node = 2 * node + decode_bit(xz, &tree[node]);
	return node - size;
}

/* How many bits in a row are 1, up to `most`. */
static unsigned decode_run(struct xz *xz, probability *odds, unsigned most)
{
	unsigned count = 0;

	while (count < most && decode_bit(xz, &odds[count]))
		count++;
	return count;
}

/* After a match, the byte that would have continued it guides the bits until one differs. */
static void decode_literal(struct xz *xz, size_t position)
{
	static const uint8_t after_literal[STATES] = { 0, 0, 0, 0, 1, 2, 3, 4, 5, 6, 4, 5 };
	const unsigned char *last = xz->stream.out + xz->stream.done - 1;
	size_t context = (position & xz->literal_mask) << 8 | (position ? *last : 0);
	probability(*trees)[256] = xz->model.literals[context << xz->context_bits >> 8];
	unsigned is_guided = xz->state >= FIRST_AFTER_MATCH;
	unsigned guide = is_guided ? *(last - xz->distances[0]) : 0, node = 1;

	for (; node < 256; guide <<= 1) {
		unsigned expected = guide >> 7 & is_guided;
		unsigned bit = decode_bit(xz, &trees[is_guided + expected][node]);

		if (bit != expected)
			is_guided = 0;
		node = 2 * node + bit;
	}
	stream_put(&xz->stream, node);
	xz->state = after_literal[xz->state];
}

/* Less 2, the least. The two short classes have a tree for each position. */
static unsigned decode_length(struct xz *xz, struct length_model *model, size_t position)
{
	size_t class = decode_run(xz, model->is_longer, 2);
	probability *trees = model->trees + class * MAX_POSITIONS * 8;

	return 8 * (unsigned)class +
	       (class < 2 ? decode_tree(xz, trees + 8 * position, 8) : decode_tree(xz, trees, 256));
}

/* A slot gives the two top bits and their place. The lowest bits come last, and in reverse. */
static uint32_t decode_distance(struct xz *xz, unsigned length)
{
	unsigned slot = decode_tree(xz, xz->model.slots[length < 3 ? length : 3], 64);

	if (slot < 4)
		return slot;

	unsigned bits = slot / 2 - 1;
	uint32_t distance = (2 + slot % 2) << bits;

	if (slot >= FIRST_DIRECT_SLOT) {
		slot = FIRST_DIRECT_SLOT;
		while (bits > ALIGN_BITS)
			distance |= split(xz, xz->range / 2, xz->range / 2) << --bits;
	}
	for (unsigned i = 0, node = 1; i < bits; i++) {
		node = 2 * node + decode_bit(xz, &xz->model.low_bits[slot][node]);
		distance |= node % 2 << i;
	}
	return distance;
}

static void decode_packet(struct xz *xz)
{
	enum { AFTER_MATCH = 7, AFTER_REPEAT, AFTER_BYTE, MATCH_AGAIN, REPEAT_AGAIN };
	size_t position = xz->stream.done - xz->stream.horizon,
	       phase = position & xz->position_mask;
	struct state_model *odds = &xz->model.in_state[xz->state];

	if (!decode_bit(xz, &odds->is_match[phase])) {
		decode_literal(xz, position);
		return;
	}

	unsigned is_repeat = decode_bit(xz, &odds->is_repeat), length = 1, state = AFTER_BYTE;
	size_t rank = is_repeat ? decode_run(xz, odds->is_older, 3) : 3;

	if (rank || decode_bit(xz, &odds->is_long[phase])) {
		length = 2 + decode_length(xz, &xz->model.lengths[is_repeat], phase);
		state = AFTER_MATCH + is_repeat;
	}
	xz->state = (uint8_t)(xz->state < FIRST_AFTER_MATCH ? state : MATCH_AGAIN + is_repeat);

	uint32_t distance = is_repeat ? xz->distances[rank] : decode_distance(xz, length - 2);

	for (; rank; rank--)
		xz->distances[rank] = xz->distances[rank - 1];
	xz->distances[0] = distance;
	stream_repeat(&xz->stream, length, (size_t)distance + 1);
}

static void read_properties(struct xz *xz)
{
	uint8_t byte = (uint8_t)stream_byte(&xz->stream);
	uint8_t context_bits = byte % 9, literal_bits = byte / 9 % 5, position_bits = byte / 9 / 5;

	stream_require(&xz->stream, context_bits + literal_bits <= MAX_CONTEXT_BITS &&
					    position_bits <= MAX_POSITION_BITS);
	xz->context_bits = context_bits;
	xz->literal_mask = (uint8_t)low_bits(0xff, literal_bits);
	xz->position_mask = (uint8_t)low_bits(0xff, position_bits);
}

static void reset_state(struct xz *xz)
{
	xz->state = 0;
	memset(xz->distances, 0, sizeof(xz->distances));
	for (size_t i = 0; i < sizeof(xz->probabilities) / sizeof(probability); i++)
		xz->probabilities[i] = CERTAIN / 2;
}

/* LZMA2: a chunk's first byte tells how it is stored and what it resets. */
static void read_chunk(struct xz *xz, unsigned control)
{
	enum { STORED_ANEW = 1, STORED, LZMA = 0x80 };
	enum { NEW_STATE = 0xa0, NEW_PROPERTIES = 0xc0, NEW_DICTIONARY = 0xe0 };
	struct stream *stream = &xz->stream;
	size_t size = __builtin_bswap16((uint16_t)stream_bits(stream, 16)) + 1u;

	if (control == STORED_ANEW || control >= NEW_DICTIONARY)
		stream->horizon = stream->done;
	if (control <= STORED) {
		stream_pass(stream, size);
		return;
	}

	size_t goal = stream->done + size + (control % 32 << 16);

	stream->bit += 16; /* the packed size */
	if (control >= NEW_PROPERTIES)
		read_properties(xz);
	if (control >= NEW_STATE)
		reset_state(xz);
	stream->bit += 8; /* a zero */
	xz->code = __builtin_bswap32(stream_bits(stream, 32));
	xz->range = UINT32_MAX;
	while (stream->done < goal)
		decode_packet(xz);
	stream_require(stream, control >= LZMA && stream->done == goal && !xz->code);
}

/* Seven bits a byte. */
static uint32_t read_number(struct stream *stream)
{
	uint32_t number = 0, byte, scale = 1;

	do {
		byte = stream_byte(stream);
		number += byte % 128 * scale;
		scale *= 128;
	} while (byte >= 128);
	return number;
}

static void verify_block(struct stream *stream, const unsigned char *bytes, size_t size,
			 unsigned check)
{
	enum { NONE, CRC32, CRC64 = 4, SHA256 = 10 };

	if (check == CRC32) {
		stream_verify(stream, (uint32_t)unpack_crc(bytes, size, UNPACK_CRC32));
	} else if (check == CRC64) {
		uint64_t crc = unpack_crc(bytes, size, UNPACK_CRC64);

		stream_verify(stream, (uint32_t)crc);
		stream_verify(stream, (uint32_t)(crc >> 32));
	} else if (check == SHA256) {
		uint32_t hash[SHA256_WORDS];

		checksum_sha256(bytes, size, hash);
		for (int i = 0; i < SHA256_WORDS; i++)
			stream_verify(stream, __builtin_bswap32(hash[i]));
	} else if (check != NONE) {
		stream_unsupported(stream);
	}
}

/* The header may state both sizes, but the chunks do too. */
static void read_block(struct xz *xz, size_t header_words, unsigned check)
{
	enum { HAS_PACKED_SIZE = 0x40, HAS_SIZE = 0x80, ONLY_LZMA2 = 0x0121 };
	struct stream *stream = &xz->stream;
	uint64_t end = stream->bit + 32 * header_words + 24;
	unsigned flags = stream_byte(stream), control;
	size_t first = stream->done;

	if (flags & HAS_PACKED_SIZE)
		read_number(stream);
	if (flags & HAS_SIZE)
		read_number(stream);
	if (flags % HAS_PACKED_SIZE || stream_bits(stream, 16) != ONLY_LZMA2)
		stream_unsupported(stream);
	stream->bit = end;
	while ((control = stream_byte(stream)))
		read_chunk(xz, control);
	stream->bit += -stream->bit % 32;
	verify_block(stream, stream->out + first, stream->done - first, check);
}

/* The footer leads to an index of the blocks. Words of zeros may follow it. */
size_t xz_size(struct stream *stream)
{
	uint32_t word;
	size_t size = 0;

	stream->bit = 8 * ((uint64_t)stream->last_word + 8);
	while (!(word = stream_bits_back(stream, 32)))
		;
	stream_require(stream, word >> 16 == ('Y' | 'Z' << 8));
	word = stream_bits_back(stream, 32);
	stream->bit -= 32 * ((uint64_t)word + 2) - 8;
	((struct xz *)stream)->index = stream->bit;
	for (uint32_t blocks = read_number(stream); blocks; blocks--) {
		read_number(stream);
		size += read_number(stream);
	}
	return size;
}

bool xz_step(struct stream *stream)
{
	enum { CHECK_OFFSET = 7, HEADER_BITS = 96 };
	struct xz *xz = (struct xz *)stream;
	unsigned header_words;

	stream->bit = HEADER_BITS;
	while ((header_words = stream_byte(stream)))
		read_block(xz, header_words, stream->in[CHECK_OFFSET] % 16);
	stream_require(stream, stream->bit == xz->index);
	return true;
}
