/* The C++ grammar's types. */
#include "demangle/itanium_parser.h"

/* <builtin-type> ::= <letter> | D <letter>; NULL if the cursor is at neither */
static struct node *parse_builtin_type(struct parser *p)
{
	bool extended = *p->at == 'D';
	const struct builtin *builtin = itanium_find_builtin(extended, p->at[extended]);

	if (!builtin)
		return NULL;
	p->at += 1 + extended;

	struct node *type = parser_node(p, NODE_BUILTIN, NULL, NULL);

	type->builtin = builtin;
	return type;
}

/* <builtin-type> ::= DF <number> _ | DF <number> x | DF16b */
static struct node *parse_float_type(struct parser *p)
{
	uint32_t bits = itanium_parse_number(p);

	if (accept(p, 'x'))
		return parser_numbered(p, NODE_EXTENDED_FLOAT, bits);
	if (bits == 16 && accept(p, 'b'))
		return parser_numbered(p, NODE_BFLOAT, bits);
	parser_expect(p, '_');
	return parser_numbered(p, NODE_FLOAT, bits);
}

/* (<number> | <expression>) _ */
static struct node *parse_dimension(struct parser *p)
{
	struct node *size = is_digit(*p->at) || *p->at == '_' ? itanium_parse_digits(p)
							      : itanium_parse_expression(p);

	parser_expect(p, '_');
	return size;
}

/* <builtin-type> ::= u <source-name> [<template-args>] */
static struct node *parse_vendor_type(struct parser *p)
{
	struct node *name = itanium_parse_source_name(p);

	/* Such as clang's __decay(T). After `operator`, the arguments are the operator's. */
	if (*p->at == 'I' && !p->in_conversion)
		return parser_node(p, NODE_CALL, name, itanium_parse_template_args(p));
	return parser_node(p, NODE_VENDOR_TYPE, name, NULL);
}

static bool ends_parameters(const struct parser *p)
{
	return *p->at == '\0' || *p->at == 'E' || *p->at == '.' || *p->at == 'Q' || *p->at == '_' ||
	       looking_at(p, "RE") || looking_at(p, "OE");
}

/* <parameter type>+, where a lone v is the empty list */
struct node *itanium_parse_parameters(struct parser *p)
{
	struct node *list = NULL, **tail = &list;

	if (accept(p, 'v')) {
		if (ends_parameters(p))
			return NULL;
		p->at--;
	}
	do {
		*tail = parser_node(p, NODE_LIST, itanium_parse_type(p), NULL);
		tail = &(*tail)->right;
	} while (!ends_parameters(p));
	return list;
}

/* <bare-function-type> ::= [J] [<return type>] <parameter type>+ */
struct node *itanium_parse_bare_function_type(struct parser *p, bool has_return_type)
{
	struct node *result = accept(p, 'J') || has_return_type ? itanium_parse_type(p) : NULL;

	return parser_node(p, NODE_FUNCTION_TYPE, result, itanium_parse_parameters(p));
}

/* <ref-qualifier> ::= R | O */
struct node *itanium_parse_ref_qualifier(struct parser *p, struct node *qualifiers)
{
	if (accept(p, 'R'))
		return parser_node(p, NODE_LVALUE_THIS, qualifiers, NULL);
	if (accept(p, 'O'))
		return parser_node(p, NODE_RVALUE_THIS, qualifiers, NULL);
	return qualifiers;
}

/* <function-type> ::= F [Y] <bare-function-type> [<ref-qualifier>] E */
static struct node *parse_function_type(struct parser *p, struct node *qualifiers)
{
	accept(p, 'Y');

	struct node *type = itanium_parse_bare_function_type(p, true);

	type->extra = itanium_parse_ref_qualifier(p, qualifiers);
	parser_expect(p, 'E');
	return type;
}

/* <expression> E */
static struct node *parse_closed_expression(struct parser *p)
{
	struct node *expression = itanium_parse_expression(p);

	parser_expect(p, 'E');
	return expression;
}

/*
 * <qualifier> ::= r | V | K | Dx | <exception-spec>
 * <exception-spec> ::= Do | DO <expression> E | Dw <type>+ E
 */
static struct node *parse_qualifier(struct parser *p)
{
	struct node *qualifier;

	if (accept(p, 'K'))
		return parser_node(p, NODE_CONST, NULL, NULL);
	if (accept(p, 'V'))
		return parser_node(p, NODE_VOLATILE, NULL, NULL);
	if (accept(p, 'r'))
		return parser_node(p, NODE_RESTRICT, NULL, NULL);
	if (*p->at != 'D')
		return NULL;
	if (accept_pair(p, "Dx"))
		return parser_node(p, NODE_TRANSACTION_SAFE, NULL, NULL);
	if (accept_pair(p, "Do"))
		return parser_node(p, NODE_NOEXCEPT, NULL, NULL);
	if (accept_pair(p, "DO"))
		return parser_node(p, NODE_NOEXCEPT_IF, NULL, parse_closed_expression(p));
	if (!accept_pair(p, "Dw"))
		return NULL;
	qualifier = parser_node(p, NODE_THROWS, NULL, itanium_parse_parameters(p));
	parser_expect(p, 'E');
	return qualifier;
}

/* <qualifier>*, each modifying the next. Returns the place for what the last one modifies. */
struct node **itanium_parse_qualifiers(struct parser *p, struct node **chain)
{
	while ((*chain = parse_qualifier(p)))
		chain = &(*chain)->left;
	return chain;
}

/* <qualified-type> ::= <qualifier>+ <type> */
static struct node *parse_qualified_type(struct parser *p)
{
	struct node *chain;
	struct node **innermost = itanium_parse_qualifiers(p, &chain);

	/* A function type owns its qualifiers, and is no substitution without them. */
	if (accept(p, 'F'))
		return parse_function_type(p, chain);
	*innermost = itanium_parse_type(p);
	return chain;
}

/* A modifier whose detail, such as an array's size, comes before the <type> that it modifies. */
static struct node *parse_modified_type(struct parser *p, enum node_kind kind, struct node *detail)
{
	return parser_node(p, kind, itanium_parse_type(p), detail);
}

/* <qualified-type> ::= U <source-name> [<template-args>] <type> */
static struct node *parse_vendor_qualified_type(struct parser *p)
{
	struct node *qualifier =
		itanium_parse_optional_template_args(p, itanium_parse_source_name(p));

	return parse_modified_type(p, NODE_VENDOR_QUALIFIER, qualifier);
}

/*
 * In `cv T_ I...E` the arguments are the operator's own, unless a second list follows them. Only
 * parsing the first finds its end.
 */
static bool has_two_argument_lists(struct parser *p)
{
	struct parser trial = *p;

	itanium_parse_template_args(&trial);
	p->budget.work = trial.budget.work + (size_t)(trial.at - p->at);
	return *trial.at == 'I';
}

/* <type> ::= <template-param> | <template-template-param> <template-args> */
static struct node *parse_template_param_type(struct parser *p)
{
	struct node *type = itanium_parse_template_param(p);

	if (*p->at != 'I')
		return type;
	parser_remember(p, type);
	if (!p->in_conversion || has_two_argument_lists(p))
		return itanium_parse_optional_template_args(p, type);
	if (!failed(p))
		p->substitution_count--; /* the caller counts it */
	return type;
}

/* <class-enum-type> ::= Ts <name> | Tu <name> | Te <name> */
static struct node *parse_elaborated_type(struct parser *p)
{
	const char *key = itanium_class_keys[(p->at[1] != 's') + (p->at[1] == 'e')];

	p->at += 2;
	return parser_worded(p, NODE_ELABORATED, key, itanium_parse_entity_name(p));
}

/* <builtin-type> ::= Dk <type-constraint> | DK <type-constraint> */
static struct node *parse_constrained_auto(struct parser *p, char placeholder)
{
	return parser_worded(p, NODE_CONSTRAINED_AUTO,
			     itanium_find_builtin(true, placeholder)->name,
			     itanium_parse_entity_name(p));
}

/*
 * <type> ::= Dp <type> | Dt <expression> E | DT <expression> E | Dy <type> <expression>
 *        ::= Dv <number> _ <type> | Dv _ <expression> _ <type> | DB <size> _ | DU <size> _
 */
static struct node *parse_extended_type(struct parser *p)
{
	struct node *pack;

	if (accept_pair(p, "Dp"))
		return parse_modified_type(p, NODE_EXPANSION, NULL);
	if (accept_pair(p, "DT") || accept_pair(p, "Dt"))
		return parser_node(p, NODE_DECLTYPE, parse_closed_expression(p), NULL);
	if (accept_pair(p, "Dv")) {
		accept(p, '_');
		return parse_modified_type(p, NODE_VECTOR, parse_dimension(p));
	}
	if (accept_pair(p, "DB"))
		return parser_node(p, NODE_BIT_INT, parse_dimension(p), NULL);
	if (accept_pair(p, "DU"))
		return parser_node(p, NODE_UNSIGNED_BIT_INT, parse_dimension(p), NULL);
	if (accept_pair(p, "Dk"))
		return parse_constrained_auto(p, 'a');
	if (accept_pair(p, "DK"))
		return parse_constrained_auto(p, 'c');
	if (accept_pair(p, "Dy")) {
		pack = itanium_parse_type(p);
		return parser_node(p, NODE_PACK_INDEX, pack, itanium_parse_expression(p));
	}
	return p->at[1] && strchr("xoOw", p->at[1]) ? parse_qualified_type(p) : parser_fail(p);
}

/* The types that are candidates for substitution, but for class names, for which this is NULL. */
static struct node *parse_compound_type(struct parser *p)
{
	switch (*p->at++) {
	case 'P':
		return parse_modified_type(p, NODE_POINTER, NULL);
	case 'R':
		return parse_modified_type(p, NODE_LVALUE_REFERENCE, NULL);
	case 'O':
		return parse_modified_type(p, NODE_RVALUE_REFERENCE, NULL);
	case 'C':
		return parse_modified_type(p, NODE_COMPLEX, NULL);
	case 'G':
		return parse_modified_type(p, NODE_IMAGINARY, NULL);
	case 'A':
		return parse_modified_type(p, NODE_ARRAY, parse_dimension(p));
	case 'M':
		return parse_modified_type(p, NODE_MEMBER_POINTER, itanium_parse_type(p));
	case 'F':
		return parse_function_type(p, NULL);
	case 'u':
		return parse_vendor_type(p);
	case 'U':
		if (is_digit(*p->at))
			return parse_vendor_qualified_type(p);
	}
	/* The other rules read their first letter themselves. */
	switch (*--p->at) {
	case 'K':
	case 'V':
	case 'r':
		return parse_qualified_type(p);
	case 'D':
		return parse_extended_type(p);
	case 'T':
		if (p->at[1] == 's' || p->at[1] == 'u' || p->at[1] == 'e')
			return parse_elaborated_type(p);
		return parse_template_param_type(p);
	default:
		return NULL;
	}
}

/*
 * <type> ::= <builtin-type> | <qualified-type> | <function-type> | <class-enum-type>
 *        ::= P <type> | R <type> | O <type> | C <type> | G <type> | <template-param> | ...
 * <array-type> ::= A [<number> | <expression>] _ <element type>
 * <pointer-to-member-type> ::= M <class type> <member type>
 */
static struct node *parse_any_type(struct parser *p)
{
	struct node *type = parse_builtin_type(p);

	if (type)
		return type;
	if (accept_pair(p, "DF"))
		return parse_float_type(p);
	type = parse_compound_type(p);
	return type ? parser_remember(p, type) : itanium_parse_class_type(p);
}

struct node *itanium_parse_type(struct parser *p)
{
	return parser_descend(p, parse_any_type);
}
