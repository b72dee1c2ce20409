/* Decompression of zlib, zstd and xz, in memory, and no further than the reader has come. */
#ifndef UNPACK_UNPACK_H
#define UNPACK_UNPACK_H

#include "support/span.h"

/* The first two are ELF's numbers, as in ch_type. */
enum unpack_format { UNPACK_ZLIB = 1, UNPACK_ZSTD, UNPACK_XZ };

struct unpacking {
	struct span plain; /* what is unpacked so far, in the byte order given; it never moves */
	size_t size;       /* of the whole */
	struct unpack_state *state;
};

/*
 * Both return NULL, or what is wrong with the data as a literal. `size` is what the container
 * claims; xz states its own. The second unpacks at least `wanted` bytes, or else all.
 */
const char *unpack_start(struct unpacking *unpacking, enum unpack_format format, struct span packed,
			 uint64_t size);
const char *unpack_until(struct unpacking *unpacking, uint64_t wanted);

/* Harmless on a zeroed struct, and after a failure. */
void unpack_free(struct unpacking *unpacking);

#endif
