/* The C++ parser's storage, its limits, and the rules for numbers. */
#include "demangle/itanium_parser.h"

enum { MAX_NUMBER = INT32_MAX };

/* The first node stands in for whatever could not be parsed, and is never printed. */
static struct node nodes[DEMANGLE_MAX_NODES + 1];
static struct node *substitutions[DEMANGLE_MAX_NODES];

static struct node *stop(struct parser *p, enum demangle_status status)
{
	budget_fail(&p->budget, status);
	p->at = p->end;
	nodes[0] = (struct node){ .kind = NODE_IDENTIFIER };
	return &nodes[0];
}

struct node *parser_fail(struct parser *p)
{
	return stop(p, DEMANGLE_MALFORMED);
}

void parser_expect(struct parser *p, char c)
{
	if (!accept(p, c))
		parser_fail(p);
}

struct node *parser_node(struct parser *p, enum node_kind kind, struct node *left,
			 struct node *right)
{
	if (p->node_count == DEMANGLE_MAX_NODES)
		return stop(p, DEMANGLE_OVER_LIMIT);

	struct node *node = &nodes[++p->node_count];

	*node = (struct node){ .kind = (uint8_t)kind, .left = left, .right = right };
	return node;
}

struct node *parser_worded(struct parser *p, enum node_kind kind, const char *text,
			   struct node *left)
{
	struct node *node = parser_node(p, kind, left, NULL);

	node->text = text;
	return node;
}

struct node *parser_numbered(struct parser *p, enum node_kind kind, uint32_t number)
{
	struct node *node = parser_node(p, kind, NULL, NULL);

	node->number = number;
	return node;
}

/* The bytes from `start` to the cursor, to be printed as they are. */
struct node *parser_text_since(struct parser *p, const char *start)
{
	struct node *node = parser_numbered(p, NODE_IDENTIFIER, (uint32_t)(p->at - start));

	node->text = start;
	return node;
}

/* Makes `node` the next candidate for substitution. */
struct node *parser_remember(struct parser *p, struct node *node)
{
	if (p->substitution_count == DEMANGLE_MAX_NODES)
		return stop(p, DEMANGLE_OVER_LIMIT);
	substitutions[p->substitution_count++] = node;
	return node;
}

struct node *parser_recall(struct parser *p, uint32_t index)
{
	return index < p->substitution_count ? substitutions[index] : parser_fail(p);
}

/* Every cycle in the grammar passes through here. */
struct node *parser_descend(struct parser *p, parser_rule *rule)
{
	if (!budget_enter(&p->budget))
		return stop(p, DEMANGLE_OVER_LIMIT);

	struct node *node = rule(p);

	budget_leave(&p->budget);
	return node;
}

/* <item>* <terminator> */
struct node *parser_list(struct parser *p, parser_rule *item, char terminator)
{
	struct node *list = NULL, **tail = &list;

	while (!failed(p) && !accept(p, terminator)) {
		*tail = parser_node(p, NODE_LIST, item(p), NULL);
		tail = &(*tail)->right;
	}
	return list;
}

/* <number> ::= <digit>*, without its sign */
uint32_t itanium_parse_number(struct parser *p)
{
	uint64_t number = 0;

	while (is_digit(*p->at)) {
		number = number * 10 + (unsigned)(*p->at++ - '0');
		if (number > MAX_NUMBER) {
			parser_fail(p);
			return 0;
		}
	}
	return (uint32_t)number;
}

/* [<number>] _, where no number means 0 and n means n + 1 */
uint32_t itanium_parse_index(struct parser *p)
{
	uint32_t index = is_digit(*p->at) ? itanium_parse_number(p) + 1 : 0;

	parser_expect(p, '_');
	return index;
}

/* [<seq-id>] _, the same in base 36 */
uint32_t itanium_parse_sequence_id(struct parser *p)
{
	uint32_t id = 0;

	if (accept(p, '_'))
		return 0;
	for (; (is_digit(*p->at) || is_upper(*p->at)) && id < MAX_NUMBER / 36; p->at++)
		id = id * 36 + (uint32_t)(is_digit(*p->at) ? *p->at - '0' : *p->at - 'A' + 10);
	parser_expect(p, '_');
	return id + 1;
}

/* <digit>*, of any size, as text */
struct node *itanium_parse_digits(struct parser *p)
{
	const char *start = p->at;

	while (is_digit(*p->at))
		p->at++;
	return parser_text_since(p, start);
}

struct node *itanium_parse(const char *symbol, size_t length, enum dialect dialect,
			   struct budget *budget)
{
	struct parser p = {
		.at = symbol, .end = symbol + length, .dialect = dialect, .budget = *budget
	};
	struct node *tree = itanium_parse_mangled_name(&p);

	if (p.at != p.end)
		parser_fail(&p);
	*budget = p.budget;
	return tree;
}
