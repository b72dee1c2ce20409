/* The state and the routines that the C++ printer's files share. */
#ifndef DEMANGLE_ITANIUM_PRINTER_H
#define DEMANGLE_ITANIUM_PRINTER_H

#include "demangle/itanium.h"

/* What template parameters stand for, inside the signature of one function template. */
struct scope {
	struct node *arguments;
	const struct scope *outer; /* in which the arguments themselves are to be read */
};

/*
 * C writes a type inside out: in `void (*name)(int)` the pointer lands within the function. So a
 * modifier waits on this stack while the type under it is printed. If that is a function or an
 * array, it prints the waiting modifiers in its midst; otherwise each follows in turn.
 */
struct declarator {
	struct node *node;
	const struct scope *scope;
	struct declarator *outer;
	bool printed;
};

enum { WHOLE_PACK = -1 };

struct printer {
	struct text out;
	enum dialect dialect;
	struct declarator *waiting;
	const struct scope *scope;
	uint32_t scope_count;
	int32_t pack_index;       /* the element that a pack stands for just now */
	size_t trimmed_at;        /* the length after a ", " was last taken back */
	struct node *template_id; /* the innermost name<arguments> being printed */
	struct node *closure;     /* the lambda whose signature is being printed */
	struct node *function;    /* the name of the function whose constraint is being printed */
};

/* itanium_printer.c */
void itanium_print_node(struct printer *pr, struct node *node);
void itanium_print_format(struct printer *pr, const struct node *node);
char printer_last_char(const struct printer *pr);

/* itanium_declarators.c */
void itanium_print_modified_type(struct printer *pr, struct node *modifier, struct node *type);
void itanium_print_qualified_type(struct printer *pr, struct node *qualifier);
void itanium_print_function_type(struct printer *pr, struct node *type);
void itanium_print_array_type(struct printer *pr, struct node *type);
void itanium_print_function(struct printer *pr, struct node *function);

/* itanium_scopes.c */
void printer_enter_scope(struct printer *pr, struct node *arguments);
void itanium_print_template_param(struct printer *pr, struct node *param);
void itanium_print_reference(struct printer *pr, struct node *reference);
void itanium_print_expansion(struct printer *pr, struct node *expansion);
void itanium_print_pack_length(struct printer *pr, struct node *operand);
void itanium_print_list_length(struct printer *pr, struct node *list);
void itanium_print_template_head(struct printer *pr, struct node *declarations);
void itanium_print_closure(struct printer *pr, struct node *closure);

#endif
