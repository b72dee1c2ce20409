/* The tree that a C++ name is parsed into, and the tables that its parser and printer share. */
#ifndef DEMANGLE_ITANIUM_H
#define DEMANGLE_ITANIUM_H

#include "demangle/text.h"

enum node_kind {
#define KIND(name, format) NODE_##name,
#include "demangle/itanium_kinds.def"
#undef KIND
	NODE_KINDS,
	NODE_FIRST_MODIFIER = NODE_CONST,
	NODE_LAST_MODIFIER = NODE_THROWS,
};

/* Substitutions make this a graph in which a node can have many parents, but never a cycle. */
struct node {
	uint8_t kind;
	uint8_t level;
	uint16_t printing; /* how often it is on the printer's stack */
	uint32_t number;
	union {
		const char *text;
		const struct builtin *builtin;
		const struct scope *first_scope; /* of a template parameter; set by the printer */
	};
	struct node *left, *right, *extra;
};

struct builtin {
	const char *name;
	enum node_kind literal; /* the kind of node for a value of this type */
	const char *suffix;
};

enum operands {
	OPERANDS_NONE,
	OPERANDS_ONE,
	OPERANDS_TWO,
	OPERANDS_THREE,
	OPERANDS_TYPE,
	OPERANDS_TYPE_AND_ONE,
	OPERANDS_LIST,
	OPERANDS_ARGUMENTS,
	OPERANDS_ALIGNOF,
	OPERANDS_ADDRESS,
	OPERANDS_INCREMENT,
	OPERANDS_MEMBER,
	OPERANDS_CALL,
	OPERANDS_CAST,
	OPERANDS_NEW,
	OPERANDS_TYPED_LIST,
	OPERANDS_DESIGNATOR,
	OPERANDS_FOLD,
	OPERANDS_SUBOBJECT,
	OPERANDS_REQUIREMENTS,
};

struct operator_info {
	const char *code, *name;
	enum operands operands;
	enum node_kind kind; /* of an expression that applies it */
};

enum subject {
	SUBJECT_TYPE,
	SUBJECT_NAME,
	SUBJECT_ENCODING,
	SUBJECT_THUNK,
	SUBJECT_COVARIANT_THUNK,
	SUBJECT_ARGUMENT,
	SUBJECT_MODULE,
};

struct special_name {
	const char *code;
	enum subject subject;
	const char *words;
};

struct abbreviation {
	char code;
	const char *name, *class_name;
	const char *full_name; /* used before a constructor or destructor */
};

extern const struct special_name itanium_special_names[17];
extern const struct abbreviation itanium_abbreviations[6];
extern const char *const itanium_class_keys[3];
extern const char *const itanium_static_initializers[2];

const char *itanium_format(enum node_kind kind);

/* The operator whose code starts `code`, or NULL. */
const struct operator_info *itanium_find_operator(const char *code);

/* The builtin type with that code letter, which has a D before it if `extended`; or NULL. */
const struct builtin *itanium_find_builtin(bool extended, char letter);

/*
 * The ways to read a name, in the order tried. The first that parses the name wins, so the text is
 * c++filt's wherever c++filt can demangle it. A name does not tell which compiler made it.
 */
enum dialect {
	DIALECT_CXXFILT,
	DIALECT_OLD_GCC, /* as above, but `sr` is followed by one type and no E */
	DIALECT_ABI,     /* without c++filt's departures from the ABI */
	DIALECT_ABI_OLD_GCC,
	DIALECTS,
};

/* The tree borrows from `symbol` and lasts until the next call. Valid after DEMANGLE_OK only. */
struct node *itanium_parse(const char *symbol, size_t length, enum dialect dialect,
			   struct budget *budget);
void itanium_print(struct node *tree, enum dialect dialect, struct text *out);

/* Where the name ends once its enclosing functions are skipped: `g<int>` in `f()::g<int>`. */
static inline struct node **itanium_local_entity(struct node **name)
{
	while ((*name)->kind == NODE_LOCAL || (*name)->kind == NODE_DEFAULT_ARGUMENT)
		name = &(*name)->right;
	return name;
}

#endif
