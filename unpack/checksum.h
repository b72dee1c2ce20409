/* The checksums that the formats keep of their plain data. The CRCs are unpack_crc(). */
#ifndef UNPACK_CHECKSUM_H
#define UNPACK_CHECKSUM_H

#include <stddef.h>
#include <stdint.h>

enum { SHA256_WORDS = 8 };

uint32_t checksum_adler32(const unsigned char *bytes, size_t size);

/* With a seed of 0. */
uint64_t checksum_xxh64(const unsigned char *bytes, size_t size);

/* The digest is these words in big-endian order. */
void checksum_sha256(const unsigned char *bytes, size_t size, uint32_t hash[SHA256_WORDS]);

#endif
