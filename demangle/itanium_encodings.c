/* The top of the C++ grammar: whole symbols, functions and special names. */
#include "demangle/itanium_parser.h"
#include "support/memory.h"

/*
 * <call-offset> ::= h <offset number> _
 *               ::= v <offset number> _ <virtual offset number> _
 */
static void parse_call_offset(struct parser *p)
{
	int offsets = *p->at == 'v' ? 2 : 1;

	if (!accept(p, 'v'))
		parser_expect(p, 'h');
	while (offsets--) {
		accept(p, 'n');
		itanium_parse_number(p);
		parser_expect(p, '_');
	}
}

/* Inside another name, c++filt omits the return type of a local function. */
static struct node *without_local_return_type(struct node *encoding)
{
	if (encoding->kind == NODE_FUNCTION && encoding->left->kind == NODE_LOCAL)
		encoding->right->left = NULL;
	return encoding;
}

static struct node *parse_subject(struct parser *p, enum subject subject)
{
	struct node *module;

	switch (subject) {
	case SUBJECT_TYPE:
		return itanium_parse_type(p);
	case SUBJECT_NAME:
		return itanium_parse_entity_name(p);
	case SUBJECT_ARGUMENT:
		return itanium_parse_template_arg(p);
	case SUBJECT_MODULE:
		module = itanium_parse_module_name(p, NULL);
		return module ? module : parser_fail(p);
	case SUBJECT_COVARIANT_THUNK:
		parse_call_offset(p);
		parse_call_offset(p);
		break;
	case SUBJECT_THUNK:
		p->at--; /* the code's last letter starts the offset */
		parse_call_offset(p);
		break;
	case SUBJECT_ENCODING:
		break;
	}
	return itanium_parse_encoding(p);
}

/* <special-name> ::= TC <derived type> <offset number> _ <base type> */
static struct node *parse_construction_vtable(struct parser *p)
{
	struct node *derived = itanium_parse_type(p);

	itanium_parse_index(p);
	return parser_node(p, NODE_CONSTRUCTION_VTABLE, derived, itanium_parse_type(p));
}

/* <special-name> ::= GR <name> [<seq-id>] _, which old compilers end with a bare number */
static struct node *parse_temporary(struct parser *p)
{
	struct node *temporary = parser_node(p, NODE_TEMPORARY, itanium_parse_entity_name(p), NULL);

	temporary->number = follows_abi(p) ? itanium_parse_sequence_id(p) : itanium_parse_number(p);
	return temporary;
}

/* <special-name> ::= TV <type> | T <call-offset> <encoding> | GV <name> | ... */
static struct node *parse_special_name(struct parser *p)
{
	if (accept_pair(p, "TC"))
		return parse_construction_vtable(p);
	if (accept_pair(p, "GR"))
		return parse_temporary(p);
	for (size_t i = 0; i < COUNT_OF(itanium_special_names); i++) {
		const struct special_name *row = &itanium_special_names[i];

		if (!looking_at(p, row->code) || (row->code[2] && row->code[2] != p->at[2]))
			continue;
		p->at += strlen(row->code);
		return parser_worded(p, NODE_SPECIAL, row->words, parse_subject(p, row->subject));
	}
	return parser_fail(p);
}

/* Only templates encode one, and not the constructors, destructors and conversions among them. */
static bool has_return_type(const struct parser *p, struct node *name)
{
	/* c++filt looks neither into a default argument nor behind an ABI tag, and so guesses
	 * wrong. */
	while (name->kind == NODE_LOCAL || (follows_abi(p) && name->kind == NODE_DEFAULT_ARGUMENT))
		name = name->right;
	if (name->kind != NODE_TEMPLATE)
		return false;
	name = name->left;
	if (name->kind == NODE_NESTED)
		name = name->right;
	while (follows_abi(p) && (name->kind == NODE_ABI_TAG || name->kind == NODE_ATTACHED))
		name = name->left;
	return name->kind != NODE_CONSTRUCTOR && name->kind != NODE_DESTRUCTOR &&
	       name->kind != NODE_CONVERSION;
}

/* Ua9enable_if <template-args>, clang's attribute */
static struct node *parse_enable_if(struct parser *p)
{
	static const char code[] = "Ua9enable_if";

	if (*p->at != 'U' || strncmp(p->at, code, sizeof(code) - 1) != 0)
		return NULL;
	p->at += sizeof(code) - 1;
	return parser_node(p, NODE_ENABLE_IF, itanium_parse_template_args(p), NULL);
}

/*
 * <encoding> ::= <function name> <bare-function-type> [Q <requires-clause expression>]
 *            ::= <data name>
 *            ::= <special-name>
 */
static struct node *parse_any_encoding(struct parser *p)
{
	if (*p->at == 'T' || *p->at == 'G')
		return parse_special_name(p);

	struct member_traits traits = { 0 };
	struct node *name = itanium_parse_name(p, &traits);

	if (*p->at == '\0' || *p->at == 'E' || *p->at == '.')
		return traits.qualifiers ? parser_node(p, NODE_PAIR, name, traits.qualifiers)
					 : name;

	struct node *condition = parse_enable_if(p);
	struct node *type = itanium_parse_bare_function_type(p, has_return_type(p, name));
	struct node *constraint = itanium_parse_requires_clause(p);
	struct node *function = parser_node(p, NODE_FUNCTION, name, type);

	type->extra = traits.qualifiers;
	if (traits.explicit_object && type->right)
		type->right->left = parser_node(p, NODE_EXPLICIT_OBJECT, type->right->left, NULL);
	if (condition || constraint)
		function->extra = parser_node(p, NODE_PAIR, condition, constraint);
	return function;
}

/* An <encoding> inside another. */
struct node *itanium_parse_encoding(struct parser *p)
{
	struct node *encoding = parser_descend(p, parse_any_encoding);

	return failed(p) ? encoding : without_local_return_type(encoding);
}

static bool is_clone_letter(char c)
{
	return is_lower(c) || is_digit(c) || c == '_';
}

/* <clone-suffix> ::= . <clone-type-identifier> [. <number>]* */
static struct node *parse_clone_suffix(struct parser *p)
{
	const char *start = p->at++;

	while (is_clone_letter(*p->at))
		p->at++;
	while (p->at[0] == '.' && is_digit(p->at[1]))
		for (p->at++; is_digit(*p->at);)
			p->at++;
	return parser_text_since(p, start);
}

/* _GLOBAL_ [._$] (I | D) _ <any symbol>, from old GCC */
static struct node *parse_static_initializer(struct parser *p)
{
	const char *words = itanium_static_initializers[p->at[9] == 'D'];
	const char *key = p->at + 11;
	struct node *subject;

	p->at = key;
	if (accept_pair(p, "_Z")) {
		subject = itanium_parse_encoding(p);
		p->at = p->end;
	} else {
		p->at = p->end;
		subject = *key ? parser_text_since(p, key) : parser_fail(p);
	}
	return parser_worded(p, NODE_SPECIAL, words, subject);
}

/* <mangled-name> ::= _Z <encoding> <clone-suffix>* */
struct node *itanium_parse_mangled_name(struct parser *p)
{
	if (!accept_pair(p, "_Z"))
		return parse_static_initializer(p);

	struct node *tree = parse_any_encoding(p);

	while (p->at[0] == '.' && is_clone_letter(p->at[1]))
		tree = parser_node(p, NODE_CLONE, tree, parse_clone_suffix(p));
	return tree;
}
