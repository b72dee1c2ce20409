#include "support/wide.h"

static bool is_negative(struct wide number)
{
	return (int64_t)number.high < 0;
}

static struct wide negate(struct wide number)
{
	return wide_add((struct wide){ ~number.low, ~number.high }, wide_of(1, false));
}

/* Divides a number that is not negative by one below 2^63, and returns the remainder. */
static uint64_t divide(struct wide *number, uint64_t divisor)
{
	uint64_t rest = number->high % divisor, low = number->low;

	number->high /= divisor;
	number->low = rest ? 0 : low / divisor;
	if (!rest)
		return low % divisor;
	for (unsigned bit = 64; bit--;) {
		rest = 2 * rest + (low >> bit & 1);
		if (rest >= divisor) {
			rest -= divisor;
			number->low |= UINT64_C(1) << bit;
		}
	}
	return rest;
}

struct wide wide_mean(struct wide sum, uint64_t count, uint32_t scale)
{
	struct wide size = is_negative(sum) ? negate(sum) : sum, mean = wide_of(count / 2, false);

	for (; scale; scale >>= 1, size = wide_add(size, size))
		if (scale & 1)
			mean = wide_add(mean, size);
	divide(&mean, count);
	return is_negative(sum) ? negate(mean) : mean;
}

const char *wide_spell(char text[static WIDE_TEXT_SIZE], struct wide number, unsigned decimals)
{
	struct wide rest = is_negative(number) ? negate(number) : number;
	char *start = text + WIDE_TEXT_SIZE;

	*--start = '\0';
	for (unsigned digits = 0; digits <= decimals || rest.low || rest.high; digits++) {
		if (decimals && digits == decimals)
			*--start = '.';
		*--start = (char)('0' + divide(&rest, 10));
	}
	if (is_negative(number))
		*--start = '-';
	return start;
}
