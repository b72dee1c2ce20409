/* Punycode (RFC 3492) as Rust v0 uses it, with an underscore for the hyphen. */
#include "demangle/rust_v0.h"

enum {
	BASE = 36,
	MIN_THRESHOLD = 1,
	MAX_THRESHOLD = 26,
	SKEW = 38,
	FIRST_DAMP = 700,
	FIRST_BIAS = 72,
	FIRST_CODE_POINT = 0x80,
	LAST_CODE_POINT = 0x10ffff,
};

struct digits {
	const char *at, *end;
	uint32_t bias;
};

/* A variable-length integer, least significant digit first. */
static bool read_delta(struct digits *d, uint32_t *delta)
{
	uint64_t sum = 0, weight = 1;

	for (uint32_t k = BASE; d->at < d->end; k += BASE) {
		char c = *d->at++;
		uint32_t digit = (uint32_t)(is_lower(c) ? c - 'a' : c - '0' + 26);
		uint32_t threshold = k > d->bias ? k - d->bias : MIN_THRESHOLD;

		if (threshold > MAX_THRESHOLD)
			threshold = MAX_THRESHOLD;
		sum += digit * weight;
		if ((!is_lower(c) && !is_digit(c)) || sum > INT32_MAX)
			return false;
		if (digit < threshold) {
			*delta = (uint32_t)sum;
			return true;
		}
		weight *= BASE - threshold;
	}
	return false;
}

static uint32_t adapt_bias(uint32_t delta, uint32_t count, bool is_first)
{
	uint32_t k = 0;

	delta /= is_first ? FIRST_DAMP : 2;
	delta += delta / count;
	for (; delta > (BASE - MIN_THRESHOLD) * MAX_THRESHOLD / 2; k += BASE)
		delta /= BASE - MIN_THRESHOLD;
	return k + (BASE - MIN_THRESHOLD + 1) * delta / (delta + SKEW);
}

/* Inserts before the character `index` of the UTF-8 that starts at the offset `start`. */
static void insert(struct text *out, size_t start, uint32_t index, uint32_t code_point)
{
	size_t old_end = out->length, at = start;
	char encoded[4];

	text_put_utf8(out, code_point);
	if (!budget_spend(&out->budget, old_end - start))
		return;
	for (; index > 0 && at < old_end; index--)
		do
			at++;
		while (at < old_end && (out->start[at] & 0xc0) == 0x80);

	size_t size = out->length - old_end;

	memcpy(encoded, out->start + old_end, size);
	memmove(out->start + at + size, out->start + at, old_end - at);
	memcpy(out->start + at, encoded, size);
}

/* [<ASCII characters> _] <delta>+ */
void punycode_print(const char *bytes, size_t length, struct text *out)
{
	const char *separator = memrchr(bytes, '_', length);
	struct digits d = { separator ? separator + 1 : bytes, bytes + length, FIRST_BIAS };
	uint32_t count = separator ? (uint32_t)(separator - bytes) : 0;
	uint32_t code_point = FIRST_CODE_POINT, index = 0, delta;
	size_t start = out->length;

	text_put_bytes(out, bytes, count);
	do {
		if (!read_delta(&d, &delta)) {
			budget_fail(&out->budget, DEMANGLE_MALFORMED);
			return;
		}
		d.bias = adapt_bias(delta, ++count, index == 0);
		code_point += (index + delta) / count;
		index = (index + delta) % count;
		if (code_point > LAST_CODE_POINT)
			budget_fail(&out->budget, DEMANGLE_MALFORMED);
		else
			insert(out, start, index++, code_point);
	} while (d.at < d.end && out->budget.status == DEMANGLE_OK);
}
