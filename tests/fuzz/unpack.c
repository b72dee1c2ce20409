/* libFuzzer target: a byte for the format, two for the stated size, and then the packed data. */
#include <stdlib.h>

#include "unpack/unpack.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct span input = { .bytes = data, .size = size };
	struct unpacking unpacking;
	const char *err = unpack_start(&unpacking, span_u8(input, 0) % 4, span_from(input, 3),
				       span_u16(input, 1));

	/* xz states its own size, and the time of a run grows with that. */
	if (unpacking.size <= UINT16_MAX) {
		for (size_t wanted = 0; !err && wanted <= unpacking.size; wanted += 1 + wanted) {
			const unsigned char *before = unpacking.plain.bytes;

			err = unpack_until(&unpacking, wanted);
			if (unpacking.plain.bytes != before ||
			    (!err && unpacking.plain.size < wanted))
				abort();
		}

		const char *last = unpack_until(&unpacking, UINT64_MAX);

		if (err ? last != err : !last && unpacking.plain.size != unpacking.size)
			abort();
	}
	unpack_free(&unpacking);
	return 0;
}
