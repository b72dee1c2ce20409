/*
 * DWARF: where a function was inlined, where a source line's code is, and where a variable is at
 * one instruction. Nothing is read, or unpacked, before a question needs it.
 *
 * Each call returns NULL, or the cause of its failure without the file's name. Strings last until
 * dwarf_close(). A visitor may ask further questions. Once damage is met, every call fails.
 */
#ifndef DWARF_DWARF_H
#define DWARF_DWARF_H

#include "arch/passing.h"
#include "formats/gotable.h"
#include "support/formula.h"
#include "support/strview.h"

struct dwarf;

bool dwarf_is_in(const struct elf *elf);

/* All are borrowed. */
struct dwarf_sources {
	const struct elf *program;
	const struct go_table *go; /* the program's */
	const struct elf *debug;   /* holds the program's DWARF, and may be the same file */
	const struct elf *common;  /* its dwz file, or NULL */

	/* As split_files_next() of locate/splitfile.h; or NULL. */
	struct span (*next_split)(void *context, const char *directory, const char *name,
				  unsigned *attempt);
	void *context;
};

struct dwarf *dwarf_open(const struct dwarf_sources *sources);
void dwarf_close(struct dwarf *dwarf); /* harmless on NULL */

/* What the code of an inlined copy says of the instruction that DWARF starts it at. */
enum dwarf_start {
	DWARF_STARTS_PLAINLY,
	DWARF_STARTS_LOOP,  /* the copy jumps back there */
	DWARF_STARTS_EARLY, /* before a branch of its caller's, which decides if it runs */
	DWARF_STARTS_EMPTY, /* it has no instruction from there to the next branch */
};

/* An instruction, with the function or inlined copy in whose terms it is seen. */
struct dwarf_site {
	uint64_t address;
	uint64_t scope;       /* private; 0 if no function is described there */
	const char *function; /* as a symbol would spell it, so mangled in C++ and Rust; or NULL */
	uint32_t view, line;  /* private */
	bool is_inlined;
	bool sees_locals; /* or else only parameters and globals */
	bool may_miss;    /* the line or copy is in several parts, and a pass may skip this one */
	enum dwarf_start start; /* of a copy */
	bool is_wrapper;        /* the copy is of a stand-in, as for _FORTIFY_SOURCE */
};

/* Makes the site for `address`, in the function that holds it. Past the entry, it sees locals. */
const char *dwarf_site_at(struct dwarf *dwarf, uint64_t address, struct dwarf_site *site);

struct dwarf_search {
	bool (*wants)(const char *function, void *context); /* for dwarf_find_inlined() */
	void (*visit)(const struct dwarf_site *site, void *context);
	void *context;
};

/* Visits each entry of each inlined copy of the wanted functions. */
const char *dwarf_find_inlined(struct dwarf *dwarf, const struct dwarf_search *search);

/*
 * Visits each copy of a line, in the files whose paths end in the components of `file`. Fails if
 * there is none, and then names the nearest lines that have code.
 */
const char *dwarf_find_line(struct dwarf *dwarf, struct strview file, uint64_t line,
			    const struct dwarf_search *search);

/* Where the site's function is declared. `*file` is NULL if that is not known. */
const char *dwarf_declaration(struct dwarf *dwarf, const struct dwarf_site *site, const char **file,
			      uint64_t *line);

/* Visits the name of each parameter, in the source's order. */
const char *dwarf_each_parameter(struct dwarf *dwarf, const struct dwarf_site *site,
				 void (*visit)(const char *name, void *context), void *context);

enum { DWARF_MAX_DEREFERENCES = 16 };

enum dwarf_base { DWARF_REGISTER, DWARF_CONSTANT, DWARF_ADDRESS /* as linked */ };

enum dwarf_kind {
	DWARF_UNSIGNED,
	DWARF_SIGNED,
	DWARF_POINTER,
	DWARF_FLOAT,     /* in memory */
	DWARF_STRING,    /* the last dereference leads to its first character */
	DWARF_COUNTED,   /* Go's string or Rust's &str: this is its pointer, and a length follows */
	DWARF_AGGREGATE, /* in memory: a struct, a union or another array */
};

/* Where a value is: start from the base, then add each offset and read memory there. */
struct dwarf_place {
	uint64_t number; /* DWARF's number of the register, or the constant or address */
	uint8_t depth;
	enum dwarf_base base;
	int32_t offsets[DWARF_MAX_DEREFERENCES];
	uint8_t size;    /* of the last read, for the input of a formula */
	uint64_t addend; /* is added after the last read */
};

/* A number that is stored nowhere, but follows from those that are. */
struct dwarf_computation {
	struct formula formula; /* has no steps if the value needs none */
	unsigned input_count;
	struct dwarf_place inputs[FORMULA_MAX_INPUTS];
};

struct dwarf_value {
	uint64_t size; /* in bytes; of a string, that of its array or else 0 */
	enum dwarf_kind kind;
	bool is_untyped;              /* only a symbol tells of it, so `kind` goes by its size */
	uint8_t bit_count, bit_shift; /* of a bit field, counted from the low end */
	struct dwarf_place place, length;     /* `length` only for DWARF_COUNTED */
	struct dwarf_computation computation; /* stands in for the place, as a register would */
};

/*
 * Evaluates a variable or a path from one, such as order.buyer->name, before the site's instruction
 * runs. The cause of a failure reads well after "PATH: ". Then errno is ENOENT if the first name is
 * not known there, ENODATA if the value exists but cannot be read there, and else EINVAL.
 */
const char *dwarf_value(struct dwarf *dwarf, const struct dwarf_site *site, struct strview path,
			struct dwarf_value *value);

/* Searches all units for the variable at that address. Gives a private number, or 0 if none is. */
uint64_t dwarf_variable_at(struct dwarf *dwarf, uint64_t address);

/* As dwarf_value(), for such a variable. `members` is what follows its name, such as ->a.b. */
const char *dwarf_global_value(struct dwarf *dwarf, uint64_t variable, struct strview members,
			       struct dwarf_value *value);

/* The address of a variable that the site's unit defines outside any function; or 0. */
uint64_t dwarf_global_address(struct dwarf *dwarf, const struct dwarf_site *site,
			      const char *symbol);

enum dwarf_compiler { DWARF_BY_OTHER, DWARF_BY_GCC, DWARF_BY_CLANG, DWARF_BY_RUSTC, DWARF_BY_GO };

enum dwarf_result_kind {
	DWARF_RETURNS_UNKNOWN,
	DWARF_RETURNS_NOTHING,
	DWARF_RETURNS_OTHER, /* not an integer or a pointer of up to 8 bytes */
	DWARF_RETURNS_UNSIGNED,
	DWARF_RETURNS_SIGNED,
	DWARF_RETURNS_POINTER,
};

/* What is declared of a function. */
struct dwarf_function {
	bool is_typed; /* if false, no more is known: assemblers and -g1 give no types */
	bool is_entry; /* the site is where its calls arrive */
	bool is_optimised;
	bool is_reshaped;     /* LLVM says that it has removed a parameter or the result */
	bool hides_reshaping; /* LLVM before release 15 does not say so */
	bool lists_calls;     /* it has call site entries, so its unit's other functions do too */
	bool has_convention;  /* a calling convention of its own, such as ms_abi */
	enum dwarf_compiler compiler;
	enum dwarf_result_kind result; /* in Go, of the first */
	uint8_t result_size;
};

/* Describes the site's function or inlined copy. Code that several functions share is not typed. */
const char *dwarf_function(struct dwarf *dwarf, const struct dwarf_site *site,
			   struct dwarf_function *function);

/* Whether its own unit lists a call of the site's function. True after damage. */
bool dwarf_is_called_in_unit(struct dwarf *dwarf, const struct dwarf_site *site);

enum { DWARF_MAX_PARAMETERS = 256 };

/* A function's result, and its parameters in the source's order. */
struct dwarf_signature {
	const struct type_layout *result;
	unsigned count;
	struct dwarf_parameter {
		const struct type_layout *layout;
		uint64_t origin; /* private */
		bool is_hidden;  /* the compiler's own, other than `this` */
		bool is_result;  /* Go lists results as parameters */
		bool has_location;
	} parameters[DWARF_MAX_PARAMETERS];
};

/* The site's function must be typed; see dwarf_function(). */
const char *dwarf_signature(struct dwarf *dwarf, const struct dwarf_site *site,
			    struct dwarf_signature *signature);

/* The words that a function's calling convention is known to put in these places. */
struct dwarf_passed {
	unsigned count;
	struct dwarf_passed_word {
		uint64_t origin; /* as in its struct dwarf_parameter */
		struct passed_word word;
	} items[PASSING_MAX_WORDS];
};

/* As dwarf_value() at the function's entry, but by those words and not by DWARF's locations. */
const char *dwarf_passed_value(struct dwarf *dwarf, const struct dwarf_site *site,
			       const struct dwarf_passed *passed, struct strview path,
			       struct dwarf_value *value);

/* Where a word of a parameter is. The signature may be that of another copy of the function. */
const char *dwarf_parameter_word(struct dwarf *dwarf, const struct dwarf_site *site,
				 const struct dwarf_parameter *parameter,
				 const struct passed_word *word, struct dwarf_place *place);

#endif
