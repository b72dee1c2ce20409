/* The C++ grammar's expressions and literals. */
#include "demangle/itanium_parser.h"

static bool is_integer(const char *start, const char *end)
{
	while (start < end && is_digit(*start))
		start++;
	return start == end;
}

/* <value> ::= [n] <number> | <float bits in hex> [_ <imaginary part>] */
static struct node *parse_value(struct parser *p, struct node *type)
{
	bool is_negative = accept(p, 'n');
	const char *start = p->at;
	enum node_kind style = type->kind == NODE_BFLOAT ? NODE_FLOAT_BITS : NODE_TYPED_LITERAL;

	while (*p->at && *p->at != 'E')
		p->at++;
	if (p->at == start)
		return parser_fail(p);
	if (type->kind == NODE_BUILTIN)
		style = type->builtin->literal;
	if (style == NODE_TRUE && !is_negative && p->at == start + 1 && strchr("01", *start))
		return parser_node(p, *start == '1' ? NODE_TRUE : NODE_FALSE, NULL, NULL);

	struct node *value = parser_text_since(p, start);

	if (style == NODE_FLOAT_BITS)
		value = parser_node(p, NODE_FLOAT_BITS, value, NULL);
	if (is_negative)
		value = parser_node(p, NODE_NEGATIVE, value, NULL);
	if (style != NODE_INTEGER || !is_integer(start, p->at))
		return parser_node(p, NODE_TYPED_LITERAL, type, value);

	struct node *integer = parser_worded(p, NODE_INTEGER, type->builtin->suffix, NULL);

	integer->right = value;
	return integer;
}

/*
 * <expr-primary> ::= L <type> <value> E | L <string type> E | L <nullptr or closure type> E
 *                ::= L _Z <encoding> E, in which old GCC omits the underscore
 */
struct node *itanium_parse_literal(struct parser *p)
{
	struct node *literal;

	parser_expect(p, 'L');
	if (accept_pair(p, "_Z") || accept(p, 'Z')) {
		literal = itanium_parse_encoding(p);
	} else {
		bool is_nullptr = looking_at(p, "Dn");

		literal = itanium_parse_type(p);
		if (*p->at != 'E')
			literal = parse_value(p, literal);
		else if (literal->kind == NODE_ARRAY)
			literal = parser_node(p, NODE_STRING_LITERAL, literal, NULL);
		else if (!is_nullptr)
			literal = parser_node(p, NODE_BRACES, NULL, literal);
	}
	parser_expect(p, 'E');
	return literal;
}

/*
 * <function-param> ::= fpT | fp <CV-qualifiers> [<number>] _
 *                  ::= fL <level number> p <CV-qualifiers> [<number>] _
 */
static struct node *parse_function_param(struct parser *p)
{
	if (accept_pair(p, "fL"))
		itanium_parse_number(p);
	else
		parser_expect(p, 'f');
	parser_expect(p, 'p');
	if (accept(p, 'T'))
		return parser_node(p, NODE_THIS, NULL, NULL);
	accept(p, 'r');
	accept(p, 'V');
	accept(p, 'K');
	return parser_numbered(p, NODE_FUNCTION_PARAM, itanium_parse_index(p) + 1);
}

/*
 * <base-unresolved-name> ::= <source-name> [<template-args>] | on <operator-name> [<template-args>]
 *                        ::= dn <unresolved-type> | dn <source-name> [<template-args>]
 */
static struct node *parse_base_unresolved_name(struct parser *p, struct node *scope)
{
	struct node *name;

	if (accept_pair(p, "dn")) {
		name = is_digit(*p->at) ? itanium_parse_source_name(p) : itanium_parse_type(p);
		name = parser_node(p, NODE_DESTRUCTOR, name, NULL);
		if (scope)
			name = parser_node(p, NODE_NESTED, scope, name);
	} else {
		name = itanium_parse_unqualified_name(p, scope, NULL);
	}
	return itanium_parse_optional_template_args(p, name);
}

/* N <unresolved-type> <unresolved-qualifier-level>+ E, whose levels are no substitutions */
static struct node *parse_unresolved_levels(struct parser *p)
{
	struct node *scope = itanium_parse_type(p);

	while (!failed(p) && !accept(p, 'E'))
		scope = parse_base_unresolved_name(p, scope);
	return scope;
}

/*
 * <unresolved-name> ::= sr <unresolved-type> <base-unresolved-name>
 *                   ::= srN <unresolved-type> <unresolved-qualifier-level>+ E
 * <base-unresolved-name>
 *                   ::= sr <unresolved-qualifier-level>+ E <base-unresolved-name>
 * GCC writes any type after sr, and c++filt reads the second form as if it were one too.
 */
static struct node *parse_scoped_name(struct parser *p)
{
	bool always_type = p->dialect == DIALECT_OLD_GCC || p->dialect == DIALECT_ABI_OLD_GCC;
	struct node *scope;

	if (!always_type && is_digit(*p->at)) {
		scope = itanium_parse_prefix(p, false);
		parser_expect(p, 'E');
	} else if (p->dialect == DIALECT_ABI && accept(p, 'N')) {
		scope = parse_unresolved_levels(p);
	} else {
		scope = itanium_parse_type(p);
	}
	return parse_base_unresolved_name(p, scope);
}

/* <expression> ::= u <source-name> <template-arg>* E */
static struct node *parse_vendor_expression(struct parser *p)
{
	struct node *name = itanium_parse_source_name(p);

	return parser_node(p, NODE_CALL, name, parser_list(p, itanium_parse_template_arg, 'E'));
}

/* <expression> ::= v <digit> <source-name> <operand expression>* */
static struct node *parse_vendor_operation(struct parser *p)
{
	int arity = p->at[1] - '0';
	struct node *name = itanium_parse_unqualified_name(p, NULL, NULL);
	struct node *operands = NULL, **tail = &operands;

	if (arity == 0)
		return name;
	while (arity--) {
		*tail = parser_node(p, NODE_LIST, itanium_parse_expression(p), NULL);
		tail = &(*tail)->right;
	}
	return parser_node(p, NODE_PAIR, name, parser_node(p, NODE_PARENTHESES, operands, NULL));
}

/* ad <expression>. The address of a plain qualified function is printed without its parameters. */
static struct node *parse_addressed(struct parser *p)
{
	struct node *operand = itanium_parse_expression(p);

	if (operand->kind == NODE_FUNCTION && operand->left->kind == NODE_NESTED &&
	    !operand->right->extra)
		return operand->left;
	return operand;
}

/* cl <expression> <argument expression>* E. The arguments replace a callee's parameter types. */
static void parse_call(struct parser *p, struct node *call)
{
	struct node *callee = itanium_parse_expression(p);

	if (callee->kind == NODE_FUNCTION && callee->right->extra)
		callee = parser_node(p, NODE_PAIR, callee->left, callee->right->extra);
	else if (callee->kind == NODE_FUNCTION)
		callee = callee->left;
	call->left = callee;
	call->right = parser_list(p, itanium_parse_expression, 'E');
}

/* dt <expression> <unresolved-name> | pt <expression> <unresolved-name> */
static void parse_member_access(struct parser *p, struct node *access)
{
	access->left = itanium_parse_expression(p);
	if (looking_at(p, "gs") || looking_at(p, "sr") || looking_at(p, "L_"))
		access->right = itanium_parse_expression(p);
	else
		access->right = parse_base_unresolved_name(p, NULL);
}

/* cv <type> <expression> | cv <type> _ <expression>* E */
static void parse_cast(struct parser *p, struct node *cast)
{
	bool was_in_conversion = p->in_conversion;

	p->in_conversion = false;
	cast->left = itanium_parse_type(p);
	p->in_conversion = was_in_conversion;
	if (accept(p, '_'))
		cast->right = parser_node(p, NODE_PACK,
					  parser_list(p, itanium_parse_expression, 'E'), NULL);
	else
		cast->right = itanium_parse_expression(p);
}

/*
 * (nw | na) <placement expression>* _ <type> (E | <initializer>)
 * <initializer> ::= pi <expression>* E | il <braced-expression>* E
 */
static void parse_new(struct parser *p, struct node *expression)
{
	expression->left = parser_list(p, itanium_parse_expression, '_');
	if (expression->left)
		expression->kind = NODE_PLACEMENT_NEW;
	expression->right = itanium_parse_type(p);
	if (accept_pair(p, "pi"))
		expression->extra = parser_node(
			p, NODE_PARENTHESES, parser_list(p, itanium_parse_expression, 'E'), NULL);
	else if (looking_at(p, "il"))
		expression->extra = itanium_parse_expression(p);
	else
		parser_expect(p, 'E');
}

/*
 * <braced-expression> ::= di <field source-name> <braced-expression>
 *                     ::= dx <index expression> <braced-expression>
 *                     ::= dX <first expression> <last expression> <braced-expression>
 */
static void parse_designator(struct parser *p, struct node *designator)
{
	if (designator->kind == NODE_FIELD_DESIGNATOR)
		designator->left = itanium_parse_unqualified_name(p, NULL, NULL);
	else
		designator->left = itanium_parse_expression(p);
	if (designator->kind == NODE_RANGE_DESIGNATOR)
		designator->right = itanium_parse_expression(p);

	struct node *value = itanium_parse_expression(p);
	bool is_designator =
		value->kind >= NODE_FIELD_DESIGNATOR && value->kind <= NODE_RANGE_DESIGNATOR;

	designator->extra =
		is_designator ? value : parser_node(p, NODE_DESIGNATED_VALUE, value, NULL);
}

/* (fl | fr) <operator-name> <expression> | (fL | fR) <operator-name> <expression> <expression> */
static void parse_fold(struct parser *p, struct node *fold)
{
	const struct operator_info *row = itanium_find_operator(p->at);

	if (!row || row->operands != OPERANDS_TWO || !row->name[0]) {
		parser_fail(p);
		return;
	}
	p->at += 2;
	fold->text = row->name;
	fold->left = itanium_parse_expression(p);
	if (fold->kind == NODE_BINARY_FOLD)
		fold->right = itanium_parse_expression(p);
}

/*
 * so <referent type> <expression> [<offset number>] <union-selector>* [p] E
 * mc <parameter type> <expression> [<offset number>] E
 */
static void parse_subobject(struct parser *p, struct node *subobject)
{
	subobject->left = itanium_parse_type(p);
	subobject->right = itanium_parse_expression(p);

	bool is_negative = accept(p, 'n');
	struct node *offset = parser_worded(p, NODE_NULLARY, "0", NULL);

	if (is_digit(*p->at))
		offset = itanium_parse_digits(p);
	subobject->extra = is_negative ? parser_node(p, NODE_NEGATIVE, offset, NULL) : offset;
	while (accept(p, '_'))
		itanium_parse_number(p);
	accept(p, 'p');
	parser_expect(p, 'E');
}

/* <requirement> ::= X <expression> [N] [R <type-constraint>] | T <type> | Q <expression> */
static struct node *parse_requirement(struct parser *p)
{
	if (accept(p, 'T'))
		return parser_node(p, NODE_TYPE_REQUIREMENT, itanium_parse_type(p), NULL);
	if (accept(p, 'Q'))
		return parser_node(p, NODE_NESTED_REQUIREMENT, itanium_parse_expression(p), NULL);
	parser_expect(p, 'X');

	struct node *requirement =
		parser_node(p, NODE_REQUIREMENT, itanium_parse_expression(p), NULL);

	if (accept(p, 'N'))
		requirement->right = parser_node(p, NODE_NOEXCEPT, NULL, NULL);
	if (accept(p, 'R'))
		requirement->extra =
			parser_node(p, NODE_RESULT_CONSTRAINT, itanium_parse_entity_name(p), NULL);
	if (requirement->right || requirement->extra)
		requirement->kind = NODE_COMPOUND_REQUIREMENT;
	return requirement;
}

/* rq <requirement>+ E | rQ <bare-function-type> _ <requirement>+ E */
static void parse_requires_expression(struct parser *p, struct node *expression)
{
	if (expression->kind == NODE_REQUIRES_WITH && !accept(p, '_')) {
		expression->left = itanium_parse_parameters(p);
		parser_expect(p, '_');
	}
	do
		expression->right =
			parser_node(p, NODE_PAIR, expression->right, parse_requirement(p));
	while (!failed(p) && !accept(p, 'E'));
}

static void parse_operands(struct parser *p, enum operands operands, struct node *node)
{
	switch (operands) {
	case OPERANDS_NONE:
		break;
	case OPERANDS_INCREMENT:
		if (accept(p, '_'))
			node->kind = NODE_PREFIX;
		/* fall through */
	case OPERANDS_ONE:
	case OPERANDS_TWO:
	case OPERANDS_THREE:
		node->left = itanium_parse_expression(p);
		if (operands == OPERANDS_TWO || operands == OPERANDS_THREE)
			node->right = itanium_parse_expression(p);
		if (operands == OPERANDS_THREE)
			node->extra = itanium_parse_expression(p);
		break;
	case OPERANDS_TYPE:
	case OPERANDS_TYPE_AND_ONE:
		node->left = itanium_parse_type(p);
		if (operands == OPERANDS_TYPE_AND_ONE)
			node->right = itanium_parse_expression(p);
		break;
	case OPERANDS_TYPED_LIST:
		node->right = itanium_parse_type(p);
		/* fall through */
	case OPERANDS_LIST:
		node->left = parser_list(p, itanium_parse_expression, 'E');
		break;
	case OPERANDS_ARGUMENTS:
		node->left = parser_list(p, itanium_parse_template_arg, 'E');
		break;
	case OPERANDS_ALIGNOF:
		/* c++filt reads the type as an expression, so it does not become a substitution. */
		if (follows_abi(p))
			node->kind = NODE_KEYWORD_CALL;
		node->left = follows_abi(p) ? itanium_parse_type(p) : itanium_parse_expression(p);
		break;
	case OPERANDS_ADDRESS:
		node->left = parse_addressed(p);
		break;
	case OPERANDS_MEMBER:
		parse_member_access(p, node);
		break;
	case OPERANDS_CALL:
		parse_call(p, node);
		break;
	case OPERANDS_CAST:
		parse_cast(p, node);
		break;
	case OPERANDS_NEW:
		parse_new(p, node);
		break;
	case OPERANDS_DESIGNATOR:
		parse_designator(p, node);
		break;
	case OPERANDS_FOLD:
		parse_fold(p, node);
		break;
	case OPERANDS_SUBOBJECT:
		parse_subobject(p, node);
		break;
	case OPERANDS_REQUIREMENTS:
		parse_requires_expression(p, node);
		break;
	}
}

/*
 * <expression> ::= <operator code> <operands> | <template-param> | <function-param>
 *              ::= <unresolved-name> | <expr-primary> | <vendor's expression>
 */
static struct node *parse_any_expression(struct parser *p)
{
	if (*p->at == 'L')
		return itanium_parse_literal(p);
	if (*p->at == 'T')
		return itanium_parse_template_param(p);
	if (looking_at(p, "fp") || (looking_at(p, "fL") && is_digit(p->at[2])))
		return parse_function_param(p);
	if (accept_pair(p, "sr"))
		return parse_scoped_name(p);
	if (is_digit(*p->at) || looking_at(p, "on") || looking_at(p, "dn"))
		return parse_base_unresolved_name(p, NULL);
	if (accept(p, 'u'))
		return parse_vendor_expression(p);
	if (p->at[0] == 'v' && is_digit(p->at[1]))
		return parse_vendor_operation(p);

	const struct operator_info *row = itanium_find_operator(p->at);

	if (!row)
		return parser_fail(p);
	p->at += 2;

	struct node *node = parser_worded(p, row->kind, row->name, NULL);

	parse_operands(p, row->operands, node);
	return node;
}

struct node *itanium_parse_expression(struct parser *p)
{
	return parser_descend(p, parse_any_expression);
}
