/* Zstandard (RFC 8878). A step is a block, or the header of a frame. */
#include "unpack/stream.h"

enum { MAX_BLOCK = 128 << 10, MAX_SYMBOLS = 53, MAX_FSE_BITS = 9, MAX_HUFFMAN_BITS = 11 };
enum { RAW, RLE, COMPRESSED, REPEATED }; /* for a table, the first means the predefined one */
enum { LITERAL_LENGTHS, OFFSETS, MATCH_LENGTHS, WEIGHTS, ALPHABETS };

static const struct alphabet {
	uint8_t symbols, max_bits, predefined_bits;
	uint8_t least_value, plain_symbols; /* those have no extra bits */
	uint8_t extra_bits[12];             /* of the next ones; after these, one more each */
	uint8_t predefined_at;
} alphabets[ALPHABETS] = {
	[LITERAL_LENGTHS] = { 36, 9, 6, 0, 16, { 1, 1, 1, 1, 2, 2, 3, 3, 4, 6 }, 0 },
	[OFFSETS] = { 32, 8, 5, 1, 1, { 0 }, 36 },
	[MATCH_LENGTHS] = { 53, 9, 6, 3, 32, { 1, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5, 7 }, 36 + 32 },
	[WEIGHTS] = { MAX_HUFFMAN_BITS + 1, 6, 0, 0, MAX_HUFFMAN_BITS + 1, { 0 }, 0 },
};

/* How many states each symbol has. -1 is one state, for a symbol that is rarer still. */
/* clang-format off */
static const int8_t predefined_shares[] = {
	4, 3, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2, 2, 2, 3, 2, 1, 1, 1, 1, 1,
	-1, -1, -1, -1,

	1, 1, 1, 1, 1, 1, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, -1, -1, -1, -1, -1,
	0, 0, 0,

	1, 4, 3, 2, 2, 2, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
	1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, -1, -1, -1, -1, -1, -1, -1,
};
/* clang-format on */

struct state {
	uint32_t base; /* with the extra bits, its value */
	uint8_t extra_bits;
	uint8_t next_bits;
	uint16_t next; /* with those bits, the next state */
};

/* A table of finite state entropy. */
struct fse {
	unsigned bits;
	struct state states[1 << MAX_FSE_BITS];
};

struct zstd {
	struct stream stream;
	struct frame {
		bool is_open, has_checksum;
		bool has_table[ALPHABETS];
		uint8_t huffman_bits; /* 0 while there is no such table */
		uint32_t offsets[3];  /* the latest first */
	} frame;
	struct fse tables[ALPHABETS];
	struct huffman_code {
		uint8_t symbol, length;
	} huffman[1 << MAX_HUFFMAN_BITS];
	unsigned char literals[MAX_BLOCK + STREAM_SLACK];
};

_Static_assert(sizeof(struct zstd) <= STREAM_DECODER_SIZE, "fits");

ALWAYS_INLINE unsigned top_bit(uint32_t value)
{
	return 31 ^ (unsigned)__builtin_clz(value);
}

/* What is entropy coded is read from its end, where a set bit marks the start. Gives the finish. */
static uint64_t turn_back(struct stream *stream, uint64_t end)
{
	uint64_t finish = stream->bit;

	stream_require(stream, finish < end);
	stream->bit = end - 8;

	unsigned last = stream_byte(stream);

	stream_require(stream, last);
	stream->bit -= 8 - top_bit(last);
	return finish;
}

static uint32_t bits_back(struct stream *stream, unsigned count)
{
	return low_bits(stream_peek(stream, stream->bit -= count), count);
}

/* Each share takes as few bits as the states that are left allow. Returns the table's bits. */
static unsigned read_shares(struct stream *stream, const struct alphabet *alphabet, int *shares)
{
	unsigned bits = stream_bits(stream, 4) + 5, symbol = 0;

	stream_require(stream, bits <= alphabet->max_bits);
	for (unsigned left = 1u << bits; left;) {
		unsigned width = top_bit(left + 1), spare = (2u << width) - left - 2, zeros;
		unsigned value = stream_bits(stream, width);

		if (value >= spare && stream_bits(stream, 1))
			value += (1u << width) - spare;
		stream_require(stream, symbol < alphabet->symbols);
		shares[symbol++] = (int)value - 1;
		left -= value ? value - 1 : 1;
		if (value == 1)
			do
				symbol += zeros = stream_bits(stream, 2);
			while (zeros == 3 && symbol < MAX_SYMBOLS);
	}
	stream_bytes(stream, 0);
	return bits;
}

/* Deals the states out to the symbols, and then gives each its meaning and its successors. */
static void build_fse(struct fse *table, const struct alphabet *alphabet, const int *shares)
{
	unsigned size = 1u << table->bits, common = size, position = 0;
	uint8_t owners[1 << MAX_FSE_BITS];
	struct state meanings[MAX_SYMBOLS], meaning = { .base = alphabet->least_value };

	for (uint8_t symbol = 0; symbol < alphabet->symbols; symbol++) {
		unsigned listed = (unsigned)symbol - alphabet->plain_symbols;

		if (listed < sizeof(alphabet->extra_bits) && alphabet->extra_bits[listed])
			meaning.extra_bits = alphabet->extra_bits[listed];
		else if (symbol >= alphabet->plain_symbols)
			meaning.extra_bits++;
		meaning.next = (uint16_t)shares[symbol];
		if (shares[symbol] < 0) {
			owners[--common] = symbol;
			meaning.next = 1;
		}
		meanings[symbol] = meaning;
		meaning.base += 1u << meaning.extra_bits;
	}
	for (uint8_t symbol = 0; symbol < alphabet->symbols; symbol++) {
		for (int i = 0; i < shares[symbol]; i++) {
			owners[position] = symbol;
			do
				position = (position + size / 2 + size / 8 + 3) & (size - 1);
			while (position >= common);
		}
	}
	for (unsigned i = 0; i < size; i++) {
		struct state *state = &table->states[i];

		*state = meanings[owners[i]];
		meanings[owners[i]].next++;
		state->next_bits = (uint8_t)(table->bits - top_bit(state->next));
		state->next = (uint16_t)(((unsigned)state->next << state->next_bits) - size);
	}
}

static void read_fse(struct zstd *zstd, unsigned kind, unsigned mode)
{
	struct stream *stream = &zstd->stream;
	const struct alphabet *alphabet = &alphabets[kind];
	unsigned bits = 0;
	int shares[MAX_SYMBOLS] = { 0 };

	if (mode == REPEATED) {
		stream_require(stream, zstd->frame.has_table[kind]);
		return;
	}
	if (mode == COMPRESSED) {
		bits = read_shares(stream, alphabet, shares);
	} else if (mode == RLE) {
		unsigned symbol = stream_byte(stream);

		stream_require(stream, symbol < alphabet->symbols);
		shares[symbol] = 1;
	} else {
		bits = alphabet->predefined_bits;
		for (unsigned i = 0; i < alphabet->symbols; i++)
			shares[i] = (int)predefined_shares[alphabet->predefined_at + i];
	}
	zstd->frame.has_table[kind] = true;
	zstd->tables[kind].bits = bits;
	build_fse(&zstd->tables[kind], alphabet, shares);
}

static const struct state *first_state(struct stream *stream, const struct fse *table)
{
	return &table->states[bits_back(stream, table->bits)];
}

static const struct state *next_state(struct stream *stream, const struct fse *table,
				      const struct state *state)
{
	return &table->states[state->next + bits_back(stream, state->next_bits)];
}

/* Returns how many there are. */
static unsigned read_weights(struct zstd *zstd, uint8_t weights[static 256])
{
	struct stream *stream = &zstd->stream;
	const struct fse *table = &zstd->tables[WEIGHTS];
	unsigned header = stream_byte(stream), count = 0;
	uint64_t end = stream->bit + (uint64_t)8 * header;

	if (header >= 128) {
		for (; count < header - 127; count += 2) {
			weights[count + 1] = (uint8_t)stream_bits(stream, 4);
			weights[count] = (uint8_t)stream_bits(stream, 4);
		}
		return header - 127;
	}
	read_fse(zstd, WEIGHTS, COMPRESSED);

	uint64_t finish = turn_back(stream, end);
	const struct state *state = first_state(stream, table), *other = first_state(stream, table);

	/* Two states take turns, until one of them runs out of bits. */
	for (;;) {
		stream_require(stream, count < 255);
		weights[count++] = (uint8_t)state->base;
		if (stream->bit < finish)
			break;

		const struct state *next = next_state(stream, table, state);

		state = other;
		other = next;
	}
	stream->bit = end;
	return count;
}

/* A symbol of weight W fills 2^(W-1) entries. The last symbol's weight is what fills the table. */
static void read_huffman(struct zstd *zstd)
{
	uint8_t weights[256];
	unsigned count = read_weights(zstd, weights), total = 0;
	struct huffman_code *code = zstd->huffman;

	for (unsigned i = 0; i < count; i++)
		total += 1u << weights[i] >> 1;
	stream_require(&zstd->stream, total && total < 1 << MAX_HUFFMAN_BITS);

	unsigned bits = top_bit(total) + 1, rest = (1u << bits) - total;

	stream_require(&zstd->stream, !(rest & (rest - 1)));
	weights[count] = (uint8_t)(top_bit(rest) + 1);
	zstd->frame.huffman_bits = (uint8_t)bits;
	for (unsigned weight = 0; weight < bits; weight++)
		for (unsigned symbol = 0; symbol <= count; symbol++)
			for (unsigned i = 0; weights[symbol] == weight + 1 && !(i >> weight); i++)
				*code++ = (struct huffman_code){ (uint8_t)symbol,
								 (uint8_t)(bits - weight) };
}

/* They come in one part or in four, of which the last takes what is left. */
static void decode_literals(struct zstd *zstd, unsigned count, unsigned parts, uint64_t end)
{
	struct stream *stream = &zstd->stream;
	unsigned bits = zstd->frame.huffman_bits, each = (count + 3) / 4, done = 0;
	uint64_t sizes = stream->bit;

	stream_bytes(stream, (size_t)2 * (parts - 1));
	for (; parts--; sizes += 16) {
		uint64_t part_end =
			parts ? stream->bit + (uint64_t)8 * (uint16_t)stream_peek(stream, sizes)
			      : end;
		uint64_t finish = turn_back(stream, part_end), position = stream->bit - bits;
		unsigned goal = parts ? done + each : count;

		stream_require(stream, bits && goal <= count);
		while (done < goal) {
			struct huffman_code code =
				zstd->huffman[low_bits(stream_peek(stream, position), bits)];

			zstd->literals[done++] = code.symbol;
			position -= code.length;
		}
		stream_require(stream, position + bits == finish);
		stream->bit = part_end;
	}
}

/* Returns how many there are. */
static unsigned read_literals(struct zstd *zstd)
{
	static const uint8_t widths[2][4] = { { 4, 12, 4, 20 }, { 10, 10, 14, 18 } };
	struct stream *stream = &zstd->stream;
	unsigned type = stream_bits(stream, 2), form = stream_bits(stream, 2);
	unsigned width = widths[type / 2][form], count = stream_bits(stream, width);

	/* The shortest form lends the count its second bit. */
	if (width == 4)
		count = 2 * count + form / 2;
	stream_require(stream, count <= MAX_BLOCK);
	if (type == RAW) {
		memcpy(zstd->literals, stream_bytes(stream, count), count);
	} else if (type == RLE) {
		memset(zstd->literals, (int)stream_byte(stream), count);
	} else {
		uint64_t end = (uint64_t)8 * stream_bits(stream, width);

		end += stream->bit;
		if (type == COMPRESSED)
			read_huffman(zstd);
		decode_literals(zstd, count, form ? 4 : 1, end);
	}
	return count;
}

/* The values 1 to 3 pick a recent offset. Without literals the latest is useless, so they shift. */
ALWAYS_INLINE uint32_t take_offset(uint32_t *recent, uint32_t value, bool has_literals)
{
	uint32_t rank = value - has_literals, offset = value - 3;

	if (value <= 3)
		offset = rank < 3 ? recent[rank] : recent[0] - 1;
	if (rank > 1)
		recent[2] = recent[1];
	if (rank > 0)
		recent[1] = recent[0];
	return recent[0] = offset;
}

ALWAYS_INLINE uint32_t value_of(struct stream *stream, const struct state *state)
{
	return state->base + bits_back(stream, state->extra_bits);
}

/* Each copies some of the literals and then a match. Returns how many literals they took. */
static unsigned run_sequences(struct zstd *zstd, unsigned count, unsigned literals, uint64_t end)
{
	struct stream *stream = &zstd->stream;
	const struct fse *tables = zstd->tables;
	unsigned modes = stream_byte(stream), used = 0;

	stream_require(stream, modes % 4 == 0);
	for (unsigned kind = 0; kind < WEIGHTS; kind++)
		read_fse(zstd, kind, modes >> (6 - 2 * kind) & 3);

	uint64_t finish = turn_back(stream, end);
	const struct state *literal = first_state(stream, &tables[LITERAL_LENGTHS]);
	const struct state *offset = first_state(stream, &tables[OFFSETS]);
	const struct state *match = first_state(stream, &tables[MATCH_LENGTHS]);

	for (;;) {
		uint32_t distance = value_of(stream, offset);
		uint32_t length = value_of(stream, match);
		uint32_t fresh = value_of(stream, literal);

		stream_require(stream, fresh <= literals - used);
		stream_append(stream, zstd->literals + used, fresh);
		used += fresh;
		stream_repeat(stream, take_offset(zstd->frame.offsets, distance, fresh), length);
		if (!--count)
			break;
		literal = next_state(stream, &tables[LITERAL_LENGTHS], literal);
		match = next_state(stream, &tables[MATCH_LENGTHS], match);
		offset = next_state(stream, &tables[OFFSETS], offset);
	}
	stream_require(stream, stream->bit == finish);
	stream->bit = end;
	return used;
}

static void read_compressed(struct zstd *zstd, uint64_t end)
{
	struct stream *stream = &zstd->stream;
	unsigned literals = read_literals(zstd), count = stream_byte(stream), used = 0;

	if (count == 255)
		count = 0x7f00 + stream_bits(stream, 16);
	else if (count >= 128)
		count = (count - 128) << 8 | stream_byte(stream);
	if (count)
		used = run_sequences(zstd, count, literals, end);
	stream_require(stream, stream->bit == end);
	stream_append(stream, zstd->literals + used, literals - used);
}

static void read_block(struct zstd *zstd)
{
	struct stream *stream = &zstd->stream;
	unsigned header = stream_bits(stream, 24), type = header >> 1 & 3, size = header >> 3;

	stream_require(stream, type != REPEATED && size <= MAX_BLOCK);
	if (type == RAW)
		stream_pass(stream, size);
	else if (type == RLE)
		memset(stream_room(stream, size), (int)stream_byte(stream), size);
	else
		read_compressed(zstd, stream->bit + (uint64_t)8 * size);
	if (header & 1) {
		zstd->frame.is_open = false;
		stream_bytes(stream, zstd->frame.has_checksum ? 4 : 0);
	}
}

/* All output stays in memory and its size is known, so the sizes here are of no use. */
static void read_frame_header(struct zstd *zstd)
{
	enum { HAS_CHECKSUM = 4, RESERVED = 8, HAS_NO_WINDOW = 32 };
	struct stream *stream = &zstd->stream;
	uint32_t magic = stream_bits(stream, 32);

	if (magic >> 4 == 0x184d2a5) {
		stream_bytes(stream, stream_bits(stream, 32));
		return;
	}

	unsigned flags = stream_byte(stream);

	stream_require(stream, magic == 0xfd2fb528 && !(flags & RESERVED));
	stream_bytes(stream, !(flags & HAS_NO_WINDOW));
	if (stream_bits(stream, 8 * (1u << (flags & 3) >> 1)))
		stream_refuse(stream, STREAM_UNSUPPORTED);
	stream_bytes(stream, flags >= HAS_NO_WINDOW ? 1u << (flags >> 6) : 0);
	stream->horizon = stream->done;
	zstd->frame = (struct frame){ .is_open = true,
				      .has_checksum = flags & HAS_CHECKSUM,
				      .offsets = { 1, 4, 8 } };
}

bool zstd_step(struct stream *stream)
{
	struct zstd *zstd = (struct zstd *)stream;

	if (zstd->frame.is_open)
		read_block(zstd);
	else
		read_frame_header(zstd);
	return !zstd->frame.is_open && stream->bit / 8 == stream->in_size;
}
