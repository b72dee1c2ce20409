/* The C++ grammar's template parameters, arguments and constraints. */
#include "demangle/itanium_parser.h"

/* <template-param> ::= T [<number>] _ | TL <level number> _ [<number>] _ */
struct node *itanium_parse_template_param(struct parser *p)
{
	parser_expect(p, 'T');

	uint32_t level = accept(p, 'L') ? itanium_parse_index(p) : 0;
	struct node *param = parser_numbered(p, NODE_TEMPLATE_PARAM, itanium_parse_index(p));

	param->level = (uint8_t)level;
	return level <= UINT8_MAX ? param : parser_fail(p);
}

/* c++filt has no text for a name with constraints, so there are no misreadings of it to match. */
static void insist_on_abi(struct parser *p)
{
	if (!follows_abi(p))
		parser_fail(p);
}

/* [Q <constraint expression>] */
struct node *itanium_parse_requires_clause(struct parser *p)
{
	if (!accept(p, 'Q'))
		return NULL;
	insist_on_abi(p);

	struct node *class_name = p->class_name;
	struct node *constraint = itanium_parse_expression(p);

	p->class_name = class_name;
	return parser_node(p, NODE_REQUIRES_CLAUSE, constraint, NULL);
}

static bool at_template_param_decl(const struct parser *p)
{
	return p->at[0] == 'T' && is_lower(p->at[1]) && strchr("ykntp", p->at[1]);
}

/*
 * <template-param-decl> ::= Ty | Tk <concept name> | Tn <type> | Tp <template-param-decl>
 *                       ::= Tt <template-param-decl>* [Q <expression>] E
 */
static struct node *parse_template_param_decl(struct parser *p)
{
	if (accept_pair(p, "Ty"))
		return parser_node(p, NODE_DECLARE_TYPE, NULL, NULL);
	if (accept_pair(p, "Tk"))
		return parser_node(p, NODE_DECLARE_CONSTRAINED, itanium_parse_entity_name(p), NULL);
	if (accept_pair(p, "Tn"))
		return parser_node(p, NODE_DECLARE_VALUE, itanium_parse_type(p), NULL);
	if (accept_pair(p, "Tp"))
		return parser_node(p, NODE_DECLARE_PACK,
				   parser_descend(p, parse_template_param_decl), NULL);
	if (!accept_pair(p, "Tt"))
		return parser_fail(p);

	struct node *params = itanium_parse_template_param_decls(p);

	itanium_parse_requires_clause(p);
	parser_expect(p, 'E');
	return parser_node(p, NODE_DECLARE_TEMPLATE, params, NULL);
}

/* <template-param-decl>* */
struct node *itanium_parse_template_param_decls(struct parser *p)
{
	struct node *list = NULL, **tail = &list;

	while (at_template_param_decl(p)) {
		*tail = parser_node(p, NODE_LIST, parser_descend(p, parse_template_param_decl),
				    NULL);
		tail = &(*tail)->right;
	}
	return list;
}

/* <template-arg> ::= J <template-arg>* E, which old GCC starts with I */
static struct node *parse_argument_pack(struct parser *p)
{
	return parser_node(p, NODE_PACK, itanium_parse_template_args(p), NULL);
}

/*
 * <template-arg> ::= <type> | X <expression> E | <expr-primary> | J <template-arg>* E
 *                ::= <template-param-decl> <template-arg>
 */
struct node *itanium_parse_template_arg(struct parser *p)
{
	struct node *expression;

	/* A declaration tells overloads apart, but the source omits it with the argument. */
	if (at_template_param_decl(p)) {
		insist_on_abi(p);
		itanium_parse_template_param_decls(p);
	}
	switch (*p->at) {
	case 'X':
		p->at++;
		expression = itanium_parse_expression(p);
		parser_expect(p, 'E');
		return expression;
	case 'L':
		return itanium_parse_literal(p);
	case 'I':
	case 'J':
		return parser_descend(p, parse_argument_pack);
	default:
		return itanium_parse_type(p);
	}
}

/* <template-args> ::= I <template-arg>* [Q <requires-clause expression>] E */
struct node *itanium_parse_template_args(struct parser *p)
{
	struct node *class_name = p->class_name;
	struct node *list = NULL, **tail = &list;

	if (!accept(p, 'J'))
		parser_expect(p, 'I');
	while (*p->at && *p->at != 'E' && *p->at != 'Q') {
		*tail = parser_node(p, NODE_LIST, itanium_parse_template_arg(p), NULL);
		tail = &(*tail)->right;
	}
	itanium_parse_requires_clause(p);
	parser_expect(p, 'E');
	p->class_name = class_name;
	return list;
}

/* [<template-args>], applied to `name` */
struct node *itanium_parse_optional_template_args(struct parser *p, struct node *name)
{
	return *p->at == 'I' ? parser_node(p, NODE_TEMPLATE, name, itanium_parse_template_args(p))
			     : name;
}
