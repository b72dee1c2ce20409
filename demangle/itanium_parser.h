/*
 * The state and the rules that the C++ parser's files share.
 *
 * A failure moves the cursor to the end and yields a harmless node, so a rule need not check the
 * rules that it calls. Only optional parts and empty lists are NULL.
 */
#ifndef DEMANGLE_ITANIUM_PARSER_H
#define DEMANGLE_ITANIUM_PARSER_H

#include "demangle/itanium.h"

struct parser {
	const char *at, *end; /* *end is NUL */
	struct budget budget;
	enum dialect dialect;
	uint32_t node_count, substitution_count;
	struct node *class_name; /* the latest identifier, which a constructor would repeat */
	bool in_conversion;      /* inside the type of `operator T` */
};

/* What N...E says about a member function. */
struct member_traits {
	struct node *qualifiers;
	bool explicit_object;
};

typedef struct node *parser_rule(struct parser *p);

/* itanium_parser.c */
struct node *parser_fail(struct parser *p);
struct node *parser_node(struct parser *p, enum node_kind kind, struct node *left,
			 struct node *right);
struct node *parser_worded(struct parser *p, enum node_kind kind, const char *text,
			   struct node *left);
struct node *parser_numbered(struct parser *p, enum node_kind kind, uint32_t number);
struct node *parser_text_since(struct parser *p, const char *start);
struct node *parser_remember(struct parser *p, struct node *node);
struct node *parser_recall(struct parser *p, uint32_t index);
struct node *parser_descend(struct parser *p, parser_rule *rule);
struct node *parser_list(struct parser *p, parser_rule *item, char terminator);
void parser_expect(struct parser *p, char c);
uint32_t itanium_parse_number(struct parser *p);
uint32_t itanium_parse_index(struct parser *p);
uint32_t itanium_parse_sequence_id(struct parser *p);
struct node *itanium_parse_digits(struct parser *p);

/* itanium_encodings.c */
struct node *itanium_parse_mangled_name(struct parser *p);
struct node *itanium_parse_encoding(struct parser *p);

/* itanium_names.c */
struct node *itanium_parse_name(struct parser *p, struct member_traits *traits);
struct node *itanium_parse_entity_name(struct parser *p);
struct node *itanium_parse_class_type(struct parser *p);
struct node *itanium_parse_prefix(struct parser *p, bool substitutable);
struct node *itanium_parse_unqualified_name(struct parser *p, struct node *scope,
					    struct node *module);
struct node *itanium_parse_source_name(struct parser *p);
struct node *itanium_parse_module_name(struct parser *p, struct node *module);

/* itanium_types.c */
struct node *itanium_parse_type(struct parser *p);
struct node *itanium_parse_parameters(struct parser *p);
struct node *itanium_parse_bare_function_type(struct parser *p, bool has_return_type);
struct node **itanium_parse_qualifiers(struct parser *p, struct node **chain);
struct node *itanium_parse_ref_qualifier(struct parser *p, struct node *qualifiers);

/* itanium_templates.c */
struct node *itanium_parse_template_param(struct parser *p);
struct node *itanium_parse_template_param_decls(struct parser *p);
struct node *itanium_parse_template_arg(struct parser *p);
struct node *itanium_parse_template_args(struct parser *p);
struct node *itanium_parse_optional_template_args(struct parser *p, struct node *name);
struct node *itanium_parse_requires_clause(struct parser *p);

/* itanium_expressions.c */
struct node *itanium_parse_expression(struct parser *p);
struct node *itanium_parse_literal(struct parser *p);

static inline bool failed(const struct parser *p)
{
	return p->budget.status != DEMANGLE_OK;
}

static inline bool follows_abi(const struct parser *p)
{
	return p->dialect >= DIALECT_ABI;
}

static inline bool accept(struct parser *p, char c)
{
	if (*p->at != c)
		return false;
	p->at++;
	return true;
}

static inline bool looking_at(const struct parser *p, const char code[static 2])
{
	return p->at[0] == code[0] && p->at[1] == code[1];
}

static inline bool accept_pair(struct parser *p, const char code[static 2])
{
	if (!looking_at(p, code))
		return false;
	p->at += 2;
	return true;
}

#endif
