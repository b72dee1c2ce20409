/* Arithmetic on 64-bit words that is set down once, and then done on the inputs of each hit. */
#ifndef SUPPORT_FORMULA_H
#define SUPPORT_FORMULA_H

#include <stdbool.h>
#include <stdint.h>

enum { FORMULA_MAX_INPUTS = 4, FORMULA_MAX_STEPS = 64 };

enum formula_op {
	FORMULA_CONSTANT, /* `number` */
	FORMULA_INPUT,    /* the input with the index `left`, plus `number` */
	FORMULA_CHOICE,   /* `left` if the step with the index `number` gave 0, and else `right` */
	FORMULA_EXTEND,   /* `left`, with the sign of its low `number` bits in all the others */
	FORMULA_ADD,
	FORMULA_SUBTRACT,
	FORMULA_MULTIPLY,
	FORMULA_DIVIDE,
	FORMULA_REMAINDER,
	FORMULA_AND,
	FORMULA_OR,
	FORMULA_XOR,
	FORMULA_SHIFT_LEFT,
	FORMULA_SHIFT_RIGHT,
	FORMULA_EQUAL,
	FORMULA_LESS,
};

struct formula_step {
	uint64_t number;
	enum formula_op op;
	uint8_t left, right; /* the indexes of earlier steps */
	bool is_signed;      /* matters to a division, a shift to the right and a comparison */
};

/* Starts zeroed. The last step gives the result. */
struct formula {
	unsigned count;
	bool is_too_long; /* steps were left out, so it is of no use */
	struct formula_step steps[FORMULA_MAX_STEPS];
};

/* These append steps, and return the index of the last. */
uint8_t formula_add(struct formula *formula, struct formula_step step);
uint8_t formula_constant(struct formula *formula, uint64_t number);

/* A step shifted left, or right for a negative distance. That may be the step itself. */
uint8_t formula_shift(struct formula *formula, uint8_t step, int distance);

/* The low `bits` of a step, extended to a word. That may be the step itself. */
uint8_t formula_narrow(struct formula *formula, uint8_t step, unsigned bits, bool is_signed);

/* False if the result rests on a division by 0. */
bool formula_apply(const struct formula *formula, const uint64_t inputs[static FORMULA_MAX_INPUTS],
		   uint64_t *result);

/*
 * If the low `bits` of the result are no more than some low bits of input 0, gives how many those
 * are; or else 0.
 */
unsigned formula_kept_bits(const struct formula *formula, unsigned bits);

/* A text that differs for formulas that do, for the caller to free. */
char *formula_text(const struct formula *formula);

#endif
