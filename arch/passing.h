/*
 * How a calling convention passes parameters, given their types. The result is the list that argN
 * counts in: the integer and pointer words, in the source's order.
 */
#ifndef ARCH_PASSING_H
#define ARCH_PASSING_H

#include "arch/arch.h"

enum { LAYOUT_MAX_FIELDS = 48, PASSING_MAX_WORDS = 130 };

enum layout_kind {
	LAYOUT_SCALAR,
	LAYOUT_RECORD,     /* a struct, a union or an array */
	LAYOUT_WORDS,      /* Go's string, slice or interface, whose words count in memory too */
	LAYOUT_REFERENCED, /* a C++ class that is passed by its address */
	LAYOUT_UNKNOWN,    /* a class that is only declared */
};

enum field_class { FIELD_INTEGER, FIELD_FLOAT /* or a vector */, FIELD_X87 };

/* A type as a convention sees it: its scalars, at any depth. */
struct type_layout {
	uint32_t size, alignment;
	enum layout_kind kind;
	bool is_unaligned; /* some field is not aligned */
	bool has_array;    /* with more than one element */
	bool may_be_less;  /* it has a pointer to a function, which in Rust may take no room */
	bool is_cut;       /* the type has more fields than `fields` holds */
	uint8_t count;
	struct layout_field {
		uint32_t offset;
		uint8_t size, class; /* enum field_class */
	} fields[LAYOUT_MAX_FIELDS];
};

struct passed_word {
	int parameter;   /* the parameter's index; -1 past the declared ones */
	uint32_t offset; /* of the word in the parameter */
	uint8_t size;
	bool is_address;        /* the word is the parameter's address, not its bytes */
	bool is_on_stack;       /* `place` is an offset from the stack pointer */
	uint32_t place;         /* otherwise DWARF's number of a register */
	unsigned guesses;       /* how many guesses the place rests on */
	bool is_number_guessed; /* so is how many words an earlier parameter has */
};

enum passing_dialect { PASSING_C, PASSING_RUST, PASSING_GO };

/* The state of one call. */
struct passing {
	const struct elf *elf;
	enum passing_dialect dialect;
	const char *registers; /* the integer registers that are still free */
	bool is_regparm;       /* i386's regparm, which takes long long and structs too */
	unsigned float_registers;
	uint64_t stack; /* the next offset from the stack pointer */
	uint64_t stack_start;
	uint64_t spilled;        /* bytes that Go reserves for what is in registers */
	struct passed_word next; /* what the words to come have in common */
	unsigned count;
	struct passed_word words[PASSING_MAX_WORDS];
};

/*
 * The lists of argument registers that a function may use without DWARF saying so. Index 0 is the
 * convention's own list. Past the last list the result is NULL.
 */
const char *passing_registers(const struct elf *elf, enum convention convention, unsigned index);

void passing_start(struct passing *call, const struct elf *elf, enum convention convention,
		   enum passing_dialect dialect, const char *registers);

enum result_pointer { RESULT_POINTER_NO, RESULT_POINTER_YES, RESULT_POINTER_MAYBE };

/* Whether a pointer to room for such a result goes before the first parameter. */
enum result_pointer passing_result_pointer(const struct passing *call,
					   const struct type_layout *result);

void passing_add(struct passing *call, const struct type_layout *layout, int parameter);

/* Adds a pointer that the source does not show. It takes a place, but no argN number. */
void passing_add_hidden(struct passing *call);

/* Adds words past the declared parameters, until there are `count`. */
void passing_extend(struct passing *call, unsigned count);

/* The arguments' size in Go's function table. `results` is a call that passes the results. */
uint64_t passing_go_size(const struct passing *call, const struct passing *results);

/* The N of the argN in that place, if all parameters were single words; or 0. */
unsigned passing_plain_number(const struct elf *elf, enum convention convention, bool is_on_stack,
			      uint64_t place);

/* DWARF's number of the stack pointer. */
unsigned passing_stack_pointer(const struct elf *elf);

#endif
