/* Decompression of zlib, zstd and xz, in memory, and only as far as the caller needs. */
#ifndef UNPACK_UNPACK_H
#define UNPACK_UNPACK_H

#include "support/span.h"

/* The first two are ELF's numbers, as in ch_type. */
enum unpack_format { UNPACK_ZLIB = 1, UNPACK_ZSTD, UNPACK_XZ };

/*
 * The limits on unpacked data. DWARF's offsets have 32 bits. xz packs only .gnu_debugdata, which
 * every command reads whole.
 */
enum { UNPACK_MAX_MIB = 4095, UNPACK_MAX_XZ_MIB = 255 };

struct unpacking {
	struct span plain; /* what is unpacked so far, in the byte order given; it never moves */
	size_t size;       /* of the whole */
	struct stream *stream;
};

/*
 * Both return NULL, or what is wrong with the data as a literal. `size` is what the container
 * claims; xz states its own. unpack_until() unpacks at least `wanted` bytes, or else all. A failure
 * sticks. A checksum is compared once the last byte that it covers is unpacked.
 */
const char *unpack_start(struct unpacking *unpacking, enum unpack_format format, struct span packed,
			 uint64_t size);
const char *unpack_until(struct unpacking *unpacking, uint64_t wanted);

/* Harmless on a zeroed struct, and after a failure. */
void unpack_free(struct unpacking *unpacking);

#define UNPACK_CRC32 UINT64_C(0xedb88320)
#define UNPACK_CRC64 UINT64_C(0xc96c5795d7870f42)

uint64_t unpack_crc(const unsigned char *bytes, size_t size, uint64_t polynomial);

#endif
