#include "unpack/checksum.h"

#include <endian.h>
#include <string.h>

/* A word at a time: a product's top lane sums the lanes of its even or odd bytes, by weight. */
uint32_t checksum_adler32(const unsigned char *bytes, size_t size)
{
	enum { MODULUS = 65521, SAFE_RUN = 1 << 20 }; /* of bytes whose sums fit 64 bits */
	const uint64_t lanes = 0x0001000100010001;
	uint64_t low = 1, high = 0, word;

	for (; size % sizeof(word); size--)
		high += low += *bytes++;
	while (size) {
		do {
			memcpy(&word, bytes, sizeof(word));
			bytes += sizeof(word);

			uint64_t even = le64toh(word) & 0xff * lanes,
				 odd = le64toh(word) >> 8 & 0xff * lanes;

			high += 8 * low +
				((even * 0x0008000600040002 + odd * 0x0007000500030001) >> 48);
			low += (even + odd) * lanes >> 48;
		} while ((size -= sizeof(word)) % SAFE_RUN);
		low %= MODULUS;
		high %= MODULUS;
	}
	return (uint32_t)(high % MODULUS << 16 | low);
}

#define XXH_PRIME_1 UINT64_C(0x9e3779b185ebca87)
#define XXH_PRIME_2 UINT64_C(0xc2b2ae3d27d4eb4f)
#define XXH_PRIME_3 UINT64_C(0x165667b19e3779f9)
#define XXH_PRIME_4 UINT64_C(0x85ebca77c2b2ae63)
#define XXH_PRIME_5 UINT64_C(0x27d4eb2f165667c5)

enum { XXH_LANES = 4, XXH_STRIPE = 8 * XXH_LANES };

static uint64_t rotate_left(uint64_t value, unsigned count)
{
	return value << count | value >> (64 - count);
}

static uint64_t little_endian(const unsigned char *bytes, size_t width)
{
	uint64_t value = 0;

	memcpy(&value, bytes, width);
	return le64toh(value);
}

static uint64_t xxh_round(uint64_t lane, uint64_t input)
{
	return rotate_left(lane + input * XXH_PRIME_2, 31) * XXH_PRIME_1;
}

static uint64_t xxh_stripes(const unsigned char *bytes, size_t count)
{
	static const uint8_t rotations[XXH_LANES] = { 1, 7, 12, 18 };
	uint64_t lanes[XXH_LANES] = { XXH_PRIME_1 + XXH_PRIME_2, XXH_PRIME_2, 0, -XXH_PRIME_1 };
	uint64_t hash = 0;

	while (count--)
		for (int i = 0; i < XXH_LANES; i++, bytes += 8)
			lanes[i] = xxh_round(lanes[i], little_endian(bytes, 8));
	for (int i = 0; i < XXH_LANES; i++)
		hash += rotate_left(lanes[i], rotations[i]);
	for (int i = 0; i < XXH_LANES; i++)
		hash = (hash ^ xxh_round(0, lanes[i])) * XXH_PRIME_1 + XXH_PRIME_4;
	return hash;
}

uint64_t checksum_xxh64(const unsigned char *bytes, size_t size)
{
	uint64_t hash = size < XXH_STRIPE ? XXH_PRIME_5 : xxh_stripes(bytes, size / XXH_STRIPE);
	size_t at = size - size % XXH_STRIPE;

	hash += size;
	for (; size - at >= 8; at += 8) {
		hash ^= xxh_round(0, little_endian(bytes + at, 8));
		hash = rotate_left(hash, 27) * XXH_PRIME_1 + XXH_PRIME_4;
	}
	for (; size - at >= 4; at += 4) {
		hash ^= little_endian(bytes + at, 4) * XXH_PRIME_1;
		hash = rotate_left(hash, 23) * XXH_PRIME_2 + XXH_PRIME_3;
	}
	for (; at < size; at++)
		hash = rotate_left(hash ^ bytes[at] * XXH_PRIME_5, 11) * XXH_PRIME_1;
	hash = (hash ^ hash >> 33) * XXH_PRIME_2;
	hash = (hash ^ hash >> 29) * XXH_PRIME_3;
	return hash ^ hash >> 32;
}

enum { SHA256_BLOCK = 64, SHA256_ROUNDS = 64 };

/* FIPS 180-4: the fractions of the square roots, and of the cube roots, of the first primes. */
static const uint32_t sha256_start[SHA256_WORDS] = {
	0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
	0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19,
};
static const uint32_t sha256_constants[SHA256_ROUNDS] = {
	0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4,
	0xab1c5ed5, 0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe,
	0x9bdc06a7, 0xc19bf174, 0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f,
	0x4a7484aa, 0x5cb0a9dc, 0x76f988da, 0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7,
	0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967, 0x27b70a85, 0x2e1b2138, 0x4d2c6dfc,
	0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85, 0xa2bfe8a1, 0xa81a664b,
	0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070, 0x19a4c116,
	0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
	0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7,
	0xc67178f2,
};

static uint32_t rotate_right(uint32_t value, unsigned count)
{
	return value >> count | value << (32 - count);
}

static void sha256_schedule(uint32_t words[SHA256_ROUNDS], const unsigned char *block)
{
	memcpy(words, block, SHA256_BLOCK);
	for (int i = 0; i < 16; i++)
		words[i] = be32toh(words[i]);
	for (int i = 16; i < SHA256_ROUNDS; i++) {
		uint32_t far = words[i - 15], near = words[i - 2];

		words[i] = words[i - 16] + words[i - 7] +
			   (rotate_right(far, 7) ^ rotate_right(far, 18) ^ far >> 3) +
			   (rotate_right(near, 17) ^ rotate_right(near, 19) ^ near >> 10);
	}
}

static void sha256_block(uint32_t hash[SHA256_WORDS], const unsigned char *block)
{
	enum { A, B, C, D, E, F, G, H }; /* the standard's working variables */
	uint32_t words[SHA256_ROUNDS], state[SHA256_WORDS];

	sha256_schedule(words, block);
	memcpy(state, hash, sizeof(state));
	for (int i = 0; i < SHA256_ROUNDS; i++) {
		uint32_t a = state[A], e = state[E];
		uint32_t choice = (e & state[F]) ^ (~e & state[G]);
		uint32_t majority = (a & state[B]) ^ (a & state[C]) ^ (state[B] & state[C]);
		uint32_t sum = state[H] + choice + sha256_constants[i] + words[i] +
			       (rotate_right(e, 6) ^ rotate_right(e, 11) ^ rotate_right(e, 25));

		for (int j = H; j > A; j--)
			state[j] = state[j - 1];
		state[E] += sum;
		state[A] = sum + majority +
			   (rotate_right(a, 2) ^ rotate_right(a, 13) ^ rotate_right(a, 22));
	}
	for (int i = 0; i < SHA256_WORDS; i++)
		hash[i] += state[i];
}

void checksum_sha256(const unsigned char *bytes, size_t size, uint32_t hash[SHA256_WORDS])
{
	uint64_t bit_count = htobe64(8 * (uint64_t)size);
	size_t rest = size % SHA256_BLOCK;
	unsigned char last[SHA256_BLOCK] = { 0 };

	memcpy(hash, sha256_start, sizeof(sha256_start));
	for (size_t at = 0; at < size - rest; at += SHA256_BLOCK)
		sha256_block(hash, bytes + at);

	/* The padding is a set bit, zeros, and the size at the end of a block. */
	memcpy(last, bytes + size - rest, rest);
	last[rest] = 0x80;
	if (rest >= SHA256_BLOCK - sizeof(bit_count)) {
		sha256_block(hash, last);
		memset(last, 0, sizeof(last));
	}
	memcpy(last + SHA256_BLOCK - sizeof(bit_count), &bit_count, sizeof(bit_count));
	sha256_block(hash, last);
}
