#include "support/formula.h"

#include <inttypes.h>
#include <stdlib.h>

#include "support/memory.h"

static uint64_t low_bits(uint64_t count)
{
	return count < 64 ? (UINT64_C(1) << count) - 1 : UINT64_MAX;
}

uint8_t formula_add(struct formula *formula, struct formula_step step)
{
	if (formula->count == FORMULA_MAX_STEPS) {
		formula->is_too_long = true;
		return 0;
	}
	formula->steps[formula->count] = step;
	return (uint8_t)formula->count++;
}

uint8_t formula_constant(struct formula *formula, uint64_t number)
{
	return formula_add(formula, (struct formula_step){ number, .op = FORMULA_CONSTANT });
}

uint8_t formula_shift(struct formula *formula, uint8_t step, int distance)
{
	if (!distance)
		return step;

	uint8_t count = formula_constant(formula, (uint64_t)abs(distance));

	return formula_add(formula, (struct formula_step){ .op = distance > 0 ? FORMULA_SHIFT_LEFT
									      : FORMULA_SHIFT_RIGHT,
							   .left = step,
							   .right = count });
}

uint8_t formula_narrow(struct formula *formula, uint8_t step, unsigned bits, bool is_signed)
{
	if (!bits || bits >= 64)
		return step;
	if (is_signed)
		return formula_add(formula,
				   (struct formula_step){ bits, FORMULA_EXTEND, .left = step });

	uint8_t mask = formula_constant(formula, low_bits(bits));

	return formula_add(formula,
			   (struct formula_step){ .op = FORMULA_AND, .left = step, .right = mask });
}

static bool is_negative(uint64_t number, bool is_signed)
{
	return is_signed && number >> 63;
}

/* By magnitudes, since the least signed number divided by -1 would trap. */
static uint64_t divide(uint64_t left, uint64_t right, bool is_signed)
{
	bool is_left_negative = is_negative(left, is_signed);
	bool is_right_negative = is_negative(right, is_signed);

	if (!right)
		return 0;

	uint64_t quotient =
		(is_left_negative ? -left : left) / (is_right_negative ? -right : right);

	return is_left_negative == is_right_negative ? quotient : -quotient;
}

static uint64_t shift_right(uint64_t number, uint64_t distance, bool is_signed)
{
	uint64_t fill = is_negative(number, is_signed) ? UINT64_MAX : 0;

	return fill ^ (distance < 64 ? (number ^ fill) >> distance : 0);
}

static uint64_t combine(const struct formula_step *step, uint64_t left, uint64_t right)
{
	uint64_t sign = UINT64_C(1) << (step->number - 1) % 64;

	switch (step->op) {
	case FORMULA_EXTEND:
		return ((left & low_bits(step->number)) ^ sign) - sign;
	case FORMULA_ADD:
		return left + right;
	case FORMULA_SUBTRACT:
		return left - right;
	case FORMULA_MULTIPLY:
		return left * right;
	case FORMULA_DIVIDE:
		return divide(left, right, step->is_signed);
	case FORMULA_REMAINDER:
		return left - right * divide(left, right, step->is_signed);
	case FORMULA_AND:
		return left & right;
	case FORMULA_OR:
		return left | right;
	case FORMULA_XOR:
		return left ^ right;
	case FORMULA_SHIFT_LEFT:
		return right < 64 ? left << right : 0;
	case FORMULA_SHIFT_RIGHT:
		return shift_right(left, right, step->is_signed);
	case FORMULA_EQUAL:
		return left == right;
	default:
		return step->is_signed ? (int64_t)left < (int64_t)right : left < right;
	}
}

struct outcome {
	uint64_t number;
	bool is_undefined;
};

static struct outcome take_step(const struct formula_step *step, const struct outcome *earlier,
				const uint64_t *inputs)
{
	if (step->op == FORMULA_CONSTANT)
		return (struct outcome){ step->number, false };
	if (step->op == FORMULA_INPUT)
		return (struct outcome){ inputs[step->left] + step->number, false };

	struct outcome left = earlier[step->left];
	struct outcome right = step->op == FORMULA_EXTEND ? left : earlier[step->right];
	bool divides = step->op == FORMULA_DIVIDE || step->op == FORMULA_REMAINDER;

	if (step->op == FORMULA_CHOICE) {
		struct outcome condition = earlier[step->number];

		return condition.is_undefined ? condition : condition.number ? right : left;
	}
	return (struct outcome){ combine(step, left.number, right.number),
				 left.is_undefined || right.is_undefined ||
					 (divides && !right.number) };
}

bool formula_apply(const struct formula *formula, const uint64_t inputs[static FORMULA_MAX_INPUTS],
		   uint64_t *result)
{
	struct outcome outcomes[FORMULA_MAX_STEPS] = { 0 }, last = { .is_undefined = true };

	for (unsigned i = 0; i < formula->count; i++)
		last = outcomes[i] = take_step(&formula->steps[i], outcomes, inputs);
	*result = last.number;
	return !last.is_undefined;
}

unsigned formula_kept_bits(const struct formula *formula, unsigned bits)
{
	const struct formula_step *step = &formula->steps[formula->count - 1];
	uint64_t mask = low_bits(bits);

	for (; step->op != FORMULA_INPUT; step = &formula->steps[step->left]) {
		const struct formula_step *right = &formula->steps[step->right];

		if (step->op == FORMULA_AND && right->op == FORMULA_CONSTANT)
			mask &= right->number;
		else if (step->op != FORMULA_EXTEND || mask > low_bits(step->number))
			return 0;
	}
	return step->left || step->number || mask & (mask + 1)
		       ? 0
		       : (unsigned)__builtin_popcountll(mask);
}

char *formula_text(const struct formula *formula)
{
	char *text = xstrdup("");

	for (const struct formula_step *step = formula->steps;
	     step < formula->steps + formula->count; step++) {
		AUTOFREE char *own = xasprintf("%d,%d,%d,%d,%" PRIu64, step->op, step->left,
					       step->right, step->is_signed, step->number);

		text_extend(&text, ";", own);
	}
	return text;
}
