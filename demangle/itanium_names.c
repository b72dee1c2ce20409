/* The C++ grammar's names: scopes, substitutions, operators, constructors and lambdas. */
#include "demangle/itanium_parser.h"
#include "support/memory.h"

/* GCC and clang call it _GLOBAL__N_1; older ones have . or $ for the middle underscore. */
static bool names_anonymous_namespace(const char *name, uint32_t length)
{
	return length >= 10 && name[1] == 'G' && memcmp(name, "_GLOBAL_", 8) == 0 &&
	       strchr("._$", name[8]) && name[9] == 'N';
}

/* <source-name> ::= <positive length number> <identifier> */
struct node *itanium_parse_source_name(struct parser *p)
{
	uint32_t length = itanium_parse_number(p);
	const char *start = p->at;

	if (length == 0 || length > (size_t)(p->end - start))
		return parser_fail(p);
	p->at += length;
	if (names_anonymous_namespace(start, length))
		p->class_name = parser_node(p, NODE_ANONYMOUS_NAMESPACE, NULL, NULL);
	else
		p->class_name = parser_text_since(p, start);
	return p->class_name;
}

/* <abi-tags> ::= (B <source-name>)* */
static struct node *parse_abi_tags(struct parser *p, struct node *name)
{
	struct node *class_name = p->class_name;

	while (accept(p, 'B'))
		name = parser_node(p, NODE_ABI_TAG, name, itanium_parse_source_name(p));
	p->class_name = class_name;
	return name;
}

/* <discriminator> ::= _ <digit> | __ <number> _, and is not printed */
static void parse_discriminator(struct parser *p)
{
	if (!accept(p, '_'))
		return;

	bool is_long = accept(p, '_');

	if (itanium_parse_number(p) >= 10 && is_long)
		parser_expect(p, '_');
}

static bool is_module(const struct node *node)
{
	return node->kind == NODE_MODULE || node->kind == NODE_SUBMODULE ||
	       node->kind == NODE_PARTITION;
}

/* <module-name> ::= [<module-name>] W [P] <source-name> */
struct node *itanium_parse_module_name(struct parser *p, struct node *module)
{
	while (accept(p, 'W')) {
		enum node_kind kind = module ? NODE_SUBMODULE : NODE_MODULE;

		if (accept(p, 'P'))
			kind = NODE_PARTITION;
		module = parser_remember(
			p, parser_node(p, kind, module, itanium_parse_source_name(p)));
	}
	return module;
}

/* <substitution> ::= Sa | Sb | Ss | Si | So | Sd */
static struct node *parse_abbreviation(struct parser *p, bool in_prefix)
{
	const struct abbreviation *row = itanium_abbreviations;

	while (!accept(p, row->code))
		if (++row == itanium_abbreviations + COUNT_OF(itanium_abbreviations))
			return parser_fail(p);

	bool in_full = in_prefix && (*p->at == 'C' || *p->at == 'D');

	p->class_name = parser_worded(p, NODE_ABBREVIATION, row->class_name, NULL);
	return parser_worded(p, NODE_ABBREVIATION, in_full ? row->full_name : row->name, NULL);
}

/* <substitution> ::= S [<seq-id>] _ | St | <abbreviation> [<abi-tags>] */
static struct node *parse_substitution(struct parser *p, bool in_prefix)
{
	p->at++;
	if (!is_lower(*p->at))
		return parser_recall(p, itanium_parse_sequence_id(p));
	if (accept(p, 't'))
		return parser_node(p, NODE_STD, NULL, NULL);

	struct node *name = parse_abbreviation(p, in_prefix);

	return *p->at == 'B' ? parser_remember(p, parse_abi_tags(p, name)) : name;
}

/* <operator-name> ::= cv <type> */
static struct node *parse_conversion(struct parser *p)
{
	bool was_in_conversion = p->in_conversion;

	p->in_conversion = true;

	struct node *type = itanium_parse_type(p);

	p->in_conversion = was_in_conversion;
	return parser_node(p, NODE_CONVERSION, type, NULL);
}

/* <operator-name> ::= <code> | cv <type> | li <source-name> | v <digit> <source-name> */
static struct node *parse_operator_name(struct parser *p)
{
	if (accept_pair(p, "cv"))
		return parse_conversion(p);
	if (accept_pair(p, "li"))
		return parser_node(p, NODE_LITERAL_OPERATOR, itanium_parse_source_name(p), NULL);
	if (p->at[0] == 'v' && is_digit(p->at[1])) {
		p->at += 2;
		return parser_node(p, NODE_VENDOR_OPERATOR, itanium_parse_source_name(p), NULL);
	}

	const struct operator_info *row = itanium_find_operator(p->at);

	if (!row || !row->name[0])
		return parser_fail(p);
	p->at += 2;
	return parser_worded(p, is_lower(row->name[0]) ? NODE_WORD_OPERATOR : NODE_OPERATOR,
			     row->name, NULL);
}

/* <ctor-dtor-name> ::= C <1-5> | CI <1-5> <base class type> | D <0-5> */
static struct node *parse_ctor_dtor_name(struct parser *p)
{
	bool is_constructor = *p->at++ == 'C';
	bool inherits = is_constructor && accept(p, 'I');

	if (*p->at < (is_constructor ? '1' : '0') || *p->at > '5')
		return parser_fail(p);
	p->at++;
	/* The constructor then goes by the name of the base, as in c++filt. */
	if (inherits)
		itanium_parse_type(p);
	if (!p->class_name)
		return parser_fail(p);
	return parser_node(p, is_constructor ? NODE_CONSTRUCTOR : NODE_DESTRUCTOR, p->class_name,
			   NULL);
}

/*
 * <closure-type-name> ::= Ul <lambda-sig> E [<number>] _
 * <lambda-sig> ::= <template-param-decl>* [Q <expression>] <parameter type>+ [Q <expression>]
 */
static struct node *parse_closure_type_name(struct parser *p)
{
	struct node *declarations = itanium_parse_template_param_decls(p);
	struct node *closure = parser_node(p, NODE_CLOSURE, NULL, NULL);

	/* c++filt shows none after the first pack. */
	for (struct node *item = declarations; item && !follows_abi(p) && !failed(p);
	     item = item->right)
		if (item->left->kind == NODE_DECLARE_PACK)
			item->right = NULL;
	if (declarations)
		closure->left = parser_node(p, NODE_TEMPLATE_HEAD, declarations, NULL);
	itanium_parse_requires_clause(p);
	closure->right = itanium_parse_parameters(p);
	closure->extra = itanium_parse_requires_clause(p);
	parser_expect(p, 'E');
	closure->number = itanium_parse_index(p) + 1;
	return closure;
}

/* <unnamed-type-name> ::= Ut [<number>] _ */
static struct node *parse_unnamed_type_name(struct parser *p)
{
	struct node *name = parser_numbered(p, NODE_UNNAMED_TYPE, itanium_parse_index(p) + 1);

	/* c++filt counts it a substitution of its own, apart from its scope. */
	return follows_abi(p) ? name : parser_remember(p, name);
}

static struct node *parse_bare_name(struct parser *p)
{
	if (is_digit(*p->at))
		return itanium_parse_source_name(p);
	if (is_lower(*p->at)) {
		accept_pair(p, "on");
		return parse_operator_name(p);
	}
	if (accept_pair(p, "DC"))
		return parser_node(p, NODE_BINDING, parser_list(p, itanium_parse_source_name, 'E'),
				   NULL);
	if (*p->at == 'C' || *p->at == 'D')
		return parse_ctor_dtor_name(p);
	if (accept_pair(p, "Ul"))
		return parse_closure_type_name(p);
	if (accept_pair(p, "Ut"))
		return parse_unnamed_type_name(p);
	if (!accept(p, 'L'))
		return parser_fail(p);

	struct node *name =
		is_lower(*p->at) ? parse_operator_name(p) : itanium_parse_source_name(p);

	parse_discriminator(p);
	return name;
}

/*
 * <unqualified-name> ::= [<module-name>] [F] <bare name> [<abi-tags>]
 * <bare name> ::= [L] <source-name> | <operator-name> | <ctor-dtor-name> | <closure-type-name>
 *             ::= <unnamed-type-name> | DC <source-name>+ E
 */
struct node *itanium_parse_unqualified_name(struct parser *p, struct node *scope,
					    struct node *module)
{
	if (*p->at == 'W')
		module = itanium_parse_module_name(p, module);

	bool is_friend = scope && accept(p, 'F');
	struct node *name = parse_bare_name(p);

	if (module)
		name = parser_node(p, NODE_ATTACHED, name, module);
	if (*p->at == 'B')
		name = parse_abi_tags(p, name);
	if (is_friend)
		name = parser_node(p, NODE_FRIEND, name, NULL);
	return scope ? parser_node(p, NODE_NESTED, scope, name) : name;
}

/* <prefix> ::= <decltype> */
static struct node *parse_decltype_prefix(struct parser *p)
{
	struct node *type = itanium_parse_type(p);

	/* itanium_parse_prefix() is about to count it again, which only c++filt does. */
	if (follows_abi(p) && !failed(p))
		p->substitution_count--;
	return type;
}

/*
 * <prefix> ::= [<prefix>] <unqualified-name> [M] | <prefix> <template-args> [M]
 *          ::= <template-param> | <decltype> | <substitution>
 * Stops before the E.
 */
struct node *itanium_parse_prefix(struct parser *p, bool substitutable)
{
	struct node *prefix = NULL;

	while (!failed(p)) {
		if (*p->at == 'S') {
			struct node *known = parse_substitution(p, true);

			if (!is_module(known)) {
				prefix = prefix ? parser_fail(p) : known;
				continue;
			}
			prefix = itanium_parse_unqualified_name(p, prefix, known);
		} else if (accept(p, 'M')) {
			continue;
		} else if (prefix && *p->at == 'I') {
			prefix = itanium_parse_optional_template_args(p, prefix);
		} else if (!prefix && *p->at == 'T') {
			prefix = itanium_parse_template_param(p);
		} else if (!prefix && (looking_at(p, "DT") || looking_at(p, "Dt"))) {
			prefix = parse_decltype_prefix(p);
		} else {
			prefix = itanium_parse_unqualified_name(p, prefix, NULL);
		}
		if (*p->at == 'E')
			return prefix;
		if (substitutable)
			parser_remember(p, prefix);
	}
	return parser_fail(p);
}

/* <nested-name> ::= N ([<CV-qualifiers>] [<ref-qualifier>] | H) <prefix> E */
static struct node *parse_nested_name(struct parser *p, struct member_traits *traits)
{
	traits->explicit_object = accept(p, 'H');
	itanium_parse_qualifiers(p, &traits->qualifiers);
	traits->qualifiers = itanium_parse_ref_qualifier(p, traits->qualifiers);

	struct node *name = itanium_parse_prefix(p, true);

	parser_expect(p, 'E');
	return name;
}

/*
 * <local-name> ::= Z <function encoding> E <entity name> [<discriminator>]
 *              ::= Z <function encoding> E s [<discriminator>]
 *              ::= Z <function encoding> E d [<parameter number>] _ <entity name>
 */
static struct node *parse_local_name(struct parser *p, struct member_traits *traits)
{
	struct node *function = itanium_parse_encoding(p);
	struct node *argument = NULL, *entity;

	parser_expect(p, 'E');
	if (!budget_enter(&p->budget))
		return parser_fail(p);
	/* It would read as the return type of the entity. */
	if (function->kind == NODE_FUNCTION)
		function->right->left = NULL;
	if (accept(p, 'd'))
		argument = parser_numbered(p, NODE_DEFAULT_ARGUMENT, itanium_parse_index(p) + 1);
	if (accept(p, 's'))
		entity = parser_node(p, NODE_STRING_ENTITY, NULL, NULL);
	else
		entity = itanium_parse_name(p, traits);
	budget_leave(&p->budget);
	if (entity->kind != NODE_CLOSURE && entity->kind != NODE_UNNAMED_TYPE)
		parse_discriminator(p);
	if (argument)
		argument->right = entity;
	return parser_node(p, NODE_LOCAL, function, argument ? argument : entity);
}

/*
 * <unscoped-name> ::= [St] <unqualified-name>
 * <name> ::= <unscoped-name> [<template-args>] | <substitution> [<template-args>]
 */
static struct node *parse_unscoped_name(struct parser *p, bool *is_known)
{
	struct node *scope = accept_pair(p, "St") ? parser_node(p, NODE_STD, NULL, NULL) : NULL;
	struct node *known = *p->at == 'S' ? parse_substitution(p, false) : NULL;

	if (known && !is_module(known)) {
		*is_known = *p->at != 'I';
		return scope ? parser_fail(p) : itanium_parse_optional_template_args(p, known);
	}

	struct node *name = itanium_parse_unqualified_name(p, scope, known);

	return *p->at == 'I' ? itanium_parse_optional_template_args(p, parser_remember(p, name))
			     : name;
}

/* <name> ::= <nested-name> | <local-name> | <unscoped-name> ... */
struct node *itanium_parse_name(struct parser *p, struct member_traits *traits)
{
	bool is_known;

	if (accept(p, 'N'))
		return parse_nested_name(p, traits);
	if (accept(p, 'Z'))
		return parse_local_name(p, traits);
	return parse_unscoped_name(p, &is_known);
}

/* The <name> of something other than a function. */
struct node *itanium_parse_entity_name(struct parser *p)
{
	struct member_traits traits = { 0 };
	struct node *name = itanium_parse_name(p, &traits);

	return traits.qualifiers ? parser_node(p, NODE_PAIR, name, traits.qualifiers) : name;
}

/* <class-enum-type> ::= <name>, and <type> ::= <substitution> */
struct node *itanium_parse_class_type(struct parser *p)
{
	bool is_known = false;
	struct node *type =
		*p->at == 'S' ? parse_unscoped_name(p, &is_known) : itanium_parse_entity_name(p);

	return is_known ? type : parser_remember(p, type);
}
