/* Zstandard (RFC 8878). A step is a block, or the header of a frame. */
#include "support/memory.h"
#include "unpack/checksum.h"
#include "unpack/stream.h"

enum { MAX_BLOCK = 128 << 10, MAX_SYMBOLS = 53, MAX_FSE_BITS = 9, MAX_HUFFMAN_BITS = 11 };
enum { RAW, RLE, COMPRESSED, REPEATED }; /* for a table, the first means the predefined one */
enum { LITERAL_LENGTHS, OFFSETS, MATCH_LENGTHS, WEIGHTS, ALPHABETS };

/* A symbol's share is how many states it has. A rare one has one, at the end of the table. */
enum { RARE = 7 };

struct symbol {
	uint8_t extra_bits, predefined_share;
};

/* clang-format off */
static const struct symbol literal_length_symbols[] = {
	{ 0, 4 }, { 0, 3 }, { 0, 2 }, { 0, 2 }, { 0, 2 }, { 0, 2 }, { 0, 2 }, { 0, 2 }, { 0, 2 },
	{ 0, 2 }, { 0, 2 }, { 0, 2 }, { 0, 2 }, { 0, 1 }, { 0, 1 }, { 0, 1 }, { 1, 2 }, { 1, 2 },
	{ 1, 2 }, { 1, 2 }, { 2, 2 }, { 2, 2 }, { 3, 2 }, { 3, 2 }, { 4, 2 }, { 6, 3 }, { 7, 2 },
	{ 8, 1 }, { 9, 1 }, { 10, 1 }, { 11, 1 }, { 12, 1 }, { 13, RARE }, { 14, RARE },
	{ 15, RARE }, { 16, RARE },
};

static const struct symbol offset_symbols[] = {
	{ 0, 1 }, { 1, 1 }, { 2, 1 }, { 3, 1 }, { 4, 1 }, { 5, 1 }, { 6, 2 }, { 7, 2 }, { 8, 2 },
	{ 9, 1 }, { 10, 1 }, { 11, 1 }, { 12, 1 }, { 13, 1 }, { 14, 1 }, { 15, 1 }, { 16, 1 },
	{ 17, 1 }, { 18, 1 }, { 19, 1 }, { 20, 1 }, { 21, 1 }, { 22, 1 }, { 23, 1 }, { 24, RARE },
	{ 25, RARE }, { 26, RARE }, { 27, RARE }, { 28, RARE }, { 29, 0 }, { 30, 0 }, { 31, 0 },
};

static const struct symbol match_length_symbols[] = {
	{ 0, 1 }, { 0, 4 }, { 0, 3 }, { 0, 2 }, { 0, 2 }, { 0, 2 }, { 0, 2 }, { 0, 2 }, { 0, 2 },
	{ 0, 1 }, { 0, 1 }, { 0, 1 }, { 0, 1 }, { 0, 1 }, { 0, 1 }, { 0, 1 }, { 0, 1 }, { 0, 1 },
	{ 0, 1 }, { 0, 1 }, { 0, 1 }, { 0, 1 }, { 0, 1 }, { 0, 1 }, { 0, 1 }, { 0, 1 }, { 0, 1 },
	{ 0, 1 }, { 0, 1 }, { 0, 1 }, { 0, 1 }, { 0, 1 }, { 1, 1 }, { 1, 1 }, { 1, 1 }, { 1, 1 },
	{ 2, 1 }, { 2, 1 }, { 3, 1 }, { 3, 1 }, { 4, 1 }, { 4, 1 }, { 5, 1 }, { 7, 1 }, { 8, 1 },
	{ 9, 1 }, { 10, RARE }, { 11, RARE }, { 12, RARE }, { 13, RARE }, { 14, RARE },
	{ 15, RARE }, { 16, RARE },
};
/* clang-format on */

static const struct alphabet {
	const struct symbol *symbols;
	unsigned count, least_value, max_bits;
} alphabets[ALPHABETS] = {
	[LITERAL_LENGTHS] = { literal_length_symbols, COUNT_OF(literal_length_symbols), 0, 9 },
	[OFFSETS] = { offset_symbols, COUNT_OF(offset_symbols), 1, 8 },
	[MATCH_LENGTHS] = { match_length_symbols, COUNT_OF(match_length_symbols), 3, 9 },
	/* Huffman weights have no extra bits, and nor have the first literal lengths. */
	[WEIGHTS] = { literal_length_symbols, MAX_HUFFMAN_BITS + 1, 0, 6 },
};

struct state {
	uint32_t base; /* with the extra bits, its value */
	uint8_t extra_bits;
	uint8_t next_bits;
	uint16_t next; /* with those bits, the next state */
};

/* A table of finite state entropy. */
struct fse {
	struct state start; /* leads to any other */
	struct state now, states[1 << MAX_FSE_BITS];
};

struct zstd {
	struct stream stream;
	struct frame {
		bool is_open;
		bool has_checksum;
		bool has_sequences;   /* and so their tables */
		uint8_t huffman_bits; /* 0 while there is no such table */
		uint32_t offsets[3];  /* the latest first */
	} frame;
	struct fse tables[ALPHABETS];
	struct huffman_code {
		uint8_t symbol, unused_bits; /* those of the index that belong to the next code */
	} huffman[1 << MAX_HUFFMAN_BITS];
	unsigned char literals[MAX_BLOCK + STREAM_SLACK];
};

_Static_assert(sizeof(struct zstd) <= STREAM_DECODER_SIZE, "fits");

static unsigned top_bit(uint32_t value)
{
	return 31 ^ (unsigned)__builtin_clz(value);
}

/* What is entropy coded is read from its end, where a set bit marks the start. Gives the finish. */
static uint64_t turn_back(struct stream *stream, uint64_t end)
{
	uint64_t finish = stream->bit;

	stream->bit = end;
	while (!stream_bits_back(stream, 1))
		stream_require(stream, end - stream->bit < 8);
	return finish;
}

/* It takes as few bits as the states that are left allow. -1 is rare. */
static int read_share(struct stream *stream, unsigned left)
{
	unsigned width = top_bit(left + 1), short_values = (2u << width) - left - 2;
	unsigned value = stream_bits(stream, width);

	if (value >= short_values && stream_bits(stream, 1))
		value += (1u << width) - short_values;
	return (int)value - 1;
}

/* Until its successors are worked out, a state's `next` is its symbol. */
static void read_fse(struct stream *stream, struct fse *table, const struct alphabet *alphabet,
		     unsigned mode)
{
	struct state meanings[MAX_SYMBOLS]; /* whose `next` is the share */
	unsigned bits = alphabet->max_bits - 3u, zeros = 0;

	if (mode == COMPRESSED) {
		bits = stream_bits(stream, 4) + 5;
	} else if (mode == RLE) {
		bits = 0;
		zeros = stream_byte(stream);
	}
	stream_require(stream, bits <= alphabet->max_bits);
	table->start.next_bits = (uint8_t)bits;

	unsigned size = 1u << bits, left = size, common = size, count = 0;

	for (uint32_t base = alphabet->least_value; left; count++) {
		stream_require(stream, count < alphabet->count);

		struct symbol symbol = alphabet->symbols[count];
		int share = symbol.predefined_share == RARE ? -1 : symbol.predefined_share;

		if (zeros) {
			zeros--;
			share = 0;
		} else if (mode == RLE) {
			share = 1;
		} else if (mode == COMPRESSED && !(share = read_share(stream, left))) {
			for (unsigned more = 3; more == 3; zeros += more)
				more = stream_bits(stream, 2);
		}
		meanings[count] = (struct state){ .base = base,
						  .extra_bits = symbol.extra_bits,
						  .next = (uint16_t)share };
		if (share < 0) {
			table->states[--common].next = (uint16_t)count;
			share = 1;
		}
		left -= (unsigned)share;
		base += 1u << symbol.extra_bits;
	}
	stream_bytes(stream, 0);
	for (unsigned symbol = 0, position = 0; symbol < count; symbol++) {
		for (int i = (int16_t)meanings[symbol].next; i > 0; i--) {
			table->states[position].next = (uint16_t)symbol;
			do
				position = (position + size / 2 + size / 8 + 3) & (size - 1);
			while (position >= common);
		}
	}
	for (unsigned i = 0; i < size; i++) {
		struct state *state = &table->states[i], *meaning = &meanings[state->next];
		unsigned rank = i < common ? meaning->next++ : 1;

		*state = *meaning;
		state->next_bits = (uint8_t)(bits - top_bit(rank));
		state->next = (uint16_t)((rank << state->next_bits) - size);
	}
}

static void follow(struct stream *stream, struct fse *table, const struct state *state)
{
	table->now = table->states[state->next + stream_bits_back(stream, state->next_bits)];
}

/* Returns how many there are. */
static unsigned read_weights(struct zstd *zstd, uint8_t weights[static 256])
{
	struct stream *stream = &zstd->stream;
	struct fse *table = &zstd->tables[WEIGHTS];
	unsigned header = stream_byte(stream), count = 0;
	uint64_t end = stream->bit + (uint64_t)8 * header;

	if (header >= 128) {
		for (; count < header - 127; count += 2) {
			weights[count + 1] = (uint8_t)stream_bits(stream, 4);
			weights[count] = (uint8_t)stream_bits(stream, 4);
		}
		return header - 127;
	}
	read_fse(stream, table, &alphabets[WEIGHTS], COMPRESSED);

	uint64_t finish = turn_back(stream, end);
	struct state waiting = table->start;

	/* Two states take turns, until one of them runs out of bits. */
	follow(stream, table, &waiting);
	do {
		struct state state = table->now;

		stream_require(stream, count < 255);
		weights[count++] = (uint8_t)state.base;
		follow(stream, table, &waiting);
		waiting = state;
	} while (stream->bit >= finish);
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
			if (weights[symbol] == weight + 1)
				for (unsigned i = 1u << weight; i; i--)
					*code++ = (struct huffman_code){ (uint8_t)symbol,
									 (uint8_t)weight };
}

/* They come in one part or in four, of which the last takes what is left. */
static void decode_literals(struct zstd *zstd, unsigned count, unsigned sized_parts, uint64_t end)
{
	struct stream *stream = &zstd->stream;
	const unsigned char *sizes = stream_bytes(stream, (size_t)2 * sized_parts);
	unsigned done = 0;

	stream_require(stream, zstd->frame.huffman_bits);
	do {
		uint64_t part_end = end;
		unsigned goal = count;

		if (sized_parts) {
			part_end = stream->bit + (uint64_t)8 * (sizes[0] + 256u * sizes[1]);
			goal = done + (count + 3) / 4;
			sizes += 2;
		}

		uint64_t finish = turn_back(stream, part_end);

		while (done < goal) {
			const struct huffman_code *code =
				&zstd->huffman[stream_bits_back(stream, zstd->frame.huffman_bits)];

			zstd->literals[done++] = code->symbol;
			stream->bit += code->unused_bits;
		}
		stream_require(stream, stream->bit == finish);
		stream->bit = part_end;
	} while (sized_parts--);
}

/* Returns how many there are. A block that is not compressed counts as all literals. */
static unsigned read_literals(struct zstd *zstd, unsigned type, unsigned count)
{
	static const uint8_t widths[2][4] = { { 4, 12, 4, 20 }, { 10, 10, 14, 18 } };
	struct stream *stream = &zstd->stream;

	if (type == COMPRESSED) {
		type = stream_bits(stream, 2);

		unsigned form = stream_bits(stream, 2), width = widths[type / 2][form];

		count = stream_bits(stream, width);
		/* The shortest form lends the count its second bit. */
		if (width == 4)
			count = 2 * count + form / 2;
		if (type >= COMPRESSED) {
			uint64_t end = (uint64_t)8 * stream_bits(stream, width);

			end += stream->bit;
			if (type == COMPRESSED)
				read_huffman(zstd);
			stream_require(stream, count <= MAX_BLOCK);
			decode_literals(zstd, count, form ? 3 : 0, end);
			return count;
		}
	}
	stream_require(stream, count <= MAX_BLOCK && type != REPEATED);
	if (type == RAW)
		memcpy(zstd->literals, stream_bytes(stream, count), count);
	else
		memset(zstd->literals, (int)stream_byte(stream), count);
	return count;
}

/* The values 1 to 3 pick a recent offset. Without literals the latest is useless, so they shift. */
static uint32_t take_offset(uint32_t *recent, uint32_t value, bool has_literals)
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

static uint32_t value_of(struct stream *stream, const struct fse *table)
{
	return stream_bits_back(stream, table->now.extra_bits) + table->now.base;
}

/* Each copies some of the literals and then a match. Returns how many literals they took. */
static unsigned run_sequences(struct zstd *zstd, unsigned literals, uint64_t end)
{
	struct stream *stream = &zstd->stream;
	struct fse *tables = zstd->tables;
	unsigned count = stream_byte(stream), used = 0;

	if (count == 255)
		count = 0x7f00 + stream_bits(stream, 16);
	else if (count >= 128)
		count = (count - 128) << 8 | stream_byte(stream);
	if (!count)
		return 0;
	for (unsigned kind = 0, modes = stream_byte(stream); kind < WEIGHTS; kind++, modes <<= 2) {
		unsigned mode = modes >> 6 & 3;

		if (mode != REPEATED)
			read_fse(stream, &tables[kind], &alphabets[kind], mode);
		else
			stream_require(stream, zstd->frame.has_sequences);
	}
	zstd->frame.has_sequences = true;

	uint64_t finish = turn_back(stream, end);

	for (struct fse *table = tables; table < tables + WEIGHTS; table++)
		follow(stream, table, &table->start);
	for (;;) {
		uint32_t distance = value_of(stream, &tables[OFFSETS]);
		uint32_t length = value_of(stream, &tables[MATCH_LENGTHS]);
		uint32_t fresh = value_of(stream, &tables[LITERAL_LENGTHS]);

		stream_require(stream, used + fresh <= literals);
		stream_append(stream, fresh, zstd->literals + used);
		used += fresh;
		stream_repeat(stream, length, take_offset(zstd->frame.offsets, distance, fresh));
		if (!--count)
			break;
		follow(stream, &tables[LITERAL_LENGTHS], &tables[LITERAL_LENGTHS].now);
		follow(stream, &tables[MATCH_LENGTHS], &tables[MATCH_LENGTHS].now);
		follow(stream, &tables[OFFSETS], &tables[OFFSETS].now);
	}
	stream_require(stream, stream->bit == finish);
	stream->bit = end;
	return used;
}

static void read_block(struct zstd *zstd)
{
	struct stream *stream = &zstd->stream;
	unsigned header = stream_bits(stream, 24), type = header >> 1 & 3, size = header >> 3;
	uint64_t end = stream->bit + (uint64_t)8 * size;
	unsigned literals = read_literals(zstd, type, size);
	unsigned used = type == COMPRESSED ? run_sequences(zstd, literals, end) : 0;

	stream_require(stream, type == RLE || stream->bit == end);
	stream_append(stream, literals - used, zstd->literals + used);
	zstd->frame.is_open = !(header & 1);
	if (!zstd->frame.is_open && zstd->frame.has_checksum)
		stream_verify(stream, (uint32_t)checksum_xxh64(stream->out + stream->horizon,
							       stream->done - stream->horizon));
}

/* All output stays in memory and its size is known, so the sizes here are of no use. */
static void read_frame_header(struct zstd *zstd)
{
	enum { DICTIONARY_SIZE = 3, HAS_CHECKSUM = 4, RESERVED = 8, HAS_NO_WINDOW = 32 };
	struct stream *stream = &zstd->stream;
	uint32_t magic = stream_bits(stream, 32);

	if (magic >> 4 == 0x184d2a5) {
		stream_bytes(stream, stream_bits(stream, 32));
		return;
	}

	unsigned flags = stream_byte(stream);

	stream_require(stream, magic == 0xfd2fb528);
	if (flags & (DICTIONARY_SIZE | RESERVED))
		stream_unsupported(stream);
	stream_bytes(stream, (1u << (flags >> 6)) + (flags >= 64 && !(flags & HAS_NO_WINDOW)));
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
	if (zstd->frame.is_open)
		return false;
	return stream->bit / 8 == stream->last_word + 8;
}
