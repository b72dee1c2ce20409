/* Prints a C++ tree as c++filt does, down to its spaces. Most kinds of node only need a format. */
#include "demangle/itanium_printer.h"

/* c++filt still sees the space of a ", " that it took back, and so prints `a<b<int>>` there. */
char printer_last_char(const struct printer *pr)
{
	if (pr->out.length == pr->trimmed_at)
		return ' ';
	return pr->out.start[pr->out.length - 1];
}

static bool is_simple_operand(const struct node *node)
{
	switch (node->kind) {
	case NODE_IDENTIFIER:
	case NODE_ANONYMOUS_NAMESPACE:
	case NODE_NESTED:
	case NODE_BRACES:
	case NODE_FUNCTION_PARAM:
	case NODE_THIS:
		return true;
	case NODE_BUILTIN:
		return strstr(node->builtin->name, "auto");
	default:
		return false;
	}
}

static void print_operand(struct printer *pr, struct node *node)
{
	bool is_simple = is_simple_operand(node);

	if (!is_simple)
		text_put_char(&pr->out, '(');
	itanium_print_node(pr, node);
	if (!is_simple)
		text_put_char(&pr->out, ')');
}

static struct node *child(const struct node *node, char digit)
{
	if (digit == '1')
		return node->left;
	return digit == '2' ? node->right : node->extra;
}

void itanium_print_format(struct printer *pr, const struct node *node)
{
	for (const char *at = itanium_format(node->kind); *at; at++) {
		if (*at == '`')
			print_operand(pr, child(node, *++at));
		else if (*at != '%')
			text_put_char(&pr->out, *at);
		else if (*++at == '#')
			text_put_number(&pr->out, node->number);
		else if (*at == '$')
			text_put_string(&pr->out, node->text);
		else
			itanium_print_node(pr, child(node, *at));
	}
}

/* Empty packs at the end lose their commas. c++filt keeps the others: `f<, int>`. */
static void print_list(struct printer *pr, struct node *list)
{
	itanium_print_node(pr, list->left);

	size_t end = pr->out.length;

	while ((list = list->right) && pr->out.budget.status == DEMANGLE_OK) {
		text_put_char(&pr->out, ',');
		text_put_char(&pr->out, ' ');

		size_t start = pr->out.length;

		itanium_print_node(pr, list->left);
		if (pr->out.length != start)
			end = pr->out.length;
	}
	if (pr->out.length != end)
		pr->out.length = pr->trimmed_at = end;
}

/* Two angle brackets in a row would read as a shift. */
static void print_angle_bracket(struct printer *pr, char bracket)
{
	if (printer_last_char(pr) == bracket)
		text_put_char(&pr->out, ' ');
	text_put_char(&pr->out, bracket);
}

static void print_template(struct printer *pr, struct node *template_id)
{
	struct declarator *waiting = pr->waiting;
	struct node *outer = pr->template_id;

	pr->waiting = NULL;
	pr->template_id = template_id;
	itanium_print_node(pr, template_id->left);
	print_angle_bracket(pr, '<');
	if (template_id->right)
		print_list(pr, template_id->right);
	print_angle_bracket(pr, '>');
	pr->template_id = outer;
	pr->waiting = waiting;
}

/* The type in `operator T<int>` refers to the arguments that come after it. */
static void print_conversion(struct printer *pr, struct node *conversion)
{
	const struct scope *scope = pr->scope;

	if (pr->template_id)
		printer_enter_scope(pr, pr->template_id->right);
	itanium_print_format(pr, conversion);
	pr->scope = scope;
}

static void print_with_whole_packs(struct printer *pr, struct node *node)
{
	int32_t pack_index = pr->pack_index;

	pr->pack_index = WHOLE_PACK;
	itanium_print_format(pr, node);
	pr->pack_index = pack_index;
}

static void print_by_kind(struct printer *pr, struct node *node)
{
	switch (node->kind) {
	case NODE_NESTED:
		itanium_print_node(pr, node->left);
		text_put_char(&pr->out, ':');
		text_put_char(&pr->out, ':');
		itanium_print_node(pr, node->right);
		break;
	case NODE_BUILTIN:
		text_put_string(&pr->out, node->builtin->name);
		break;
	case NODE_LIST:
		print_list(pr, node);
		break;
	case NODE_TEMPLATE:
		print_template(pr, node);
		break;
	case NODE_CONVERSION:
		print_conversion(pr, node);
		break;
	case NODE_CLOSURE:
		itanium_print_closure(pr, node);
		break;
	case NODE_TEMPLATE_HEAD:
		itanium_print_template_head(pr, node->left);
		break;
	case NODE_FUNCTION:
		itanium_print_function(pr, node);
		break;
	case NODE_CONST:
	case NODE_VOLATILE:
	case NODE_RESTRICT:
		itanium_print_qualified_type(pr, node);
		break;
	case NODE_LVALUE_REFERENCE:
	case NODE_RVALUE_REFERENCE:
		itanium_print_reference(pr, node);
		break;
	case NODE_FUNCTION_TYPE:
		itanium_print_function_type(pr, node);
		break;
	case NODE_ARRAY:
		itanium_print_array_type(pr, node);
		break;
	case NODE_TEMPLATE_PARAM:
		itanium_print_template_param(pr, node);
		break;
	case NODE_EXPANSION:
		itanium_print_expansion(pr, node);
		break;
	case NODE_SIZEOF_PACK:
		itanium_print_pack_length(pr, node->left);
		break;
	case NODE_SIZEOF_LIST:
		itanium_print_list_length(pr, node->left);
		break;
	case NODE_LEFT_FOLD:
	case NODE_RIGHT_FOLD:
	case NODE_BINARY_FOLD:
	case NODE_PACK_INDEX:
		print_with_whole_packs(pr, node);
		break;
	default:
		if (node->kind >= NODE_FIRST_MODIFIER && node->kind <= NODE_LAST_MODIFIER)
			itanium_print_modified_type(pr, node, node->left);
		else
			itanium_print_format(pr, node);
	}
}

/* NULL prints as nothing. */
void itanium_print_node(struct printer *pr, struct node *node)
{
	if (!node)
		return;
	if (node->kind == NODE_IDENTIFIER) {
		text_put_bytes(&pr->out, node->text, node->number);
	} else if (budget_enter(&pr->out.budget)) {
		print_by_kind(pr, node);
		budget_leave(&pr->out.budget);
	}
}

void itanium_print(struct node *tree, enum dialect dialect, struct text *out)
{
	struct printer pr = { .out = *out, .dialect = dialect };

	itanium_print_node(&pr, tree);
	*out = pr.out;
}
