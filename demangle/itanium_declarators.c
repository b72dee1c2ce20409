/* Prints the C++ types that wrap around other things: see struct declarator. */
#include "demangle/itanium_printer.h"

static void print_signature(struct printer *pr, struct node *type, struct declarator *outer);
static void print_bounds(struct printer *pr, struct node *type, struct declarator *outer);

static bool is_cv_qualifier(const struct node *node)
{
	return node->kind >= NODE_CONST && node->kind <= NODE_RESTRICT;
}

static struct declarator *first_unprinted(struct printer *pr, struct declarator *declarator)
{
	while (declarator && declarator->printed && budget_spend(&pr->out.budget, 1))
		declarator = declarator->outer;
	return declarator && !declarator->printed ? declarator : NULL;
}

static void put_space(struct printer *pr)
{
	text_put_char(&pr->out, ' ');
}

static void print_modifier(struct printer *pr, struct node *modifier)
{
	if (modifier->kind == NODE_MEMBER_POINTER && printer_last_char(pr) != '(')
		put_space(pr);
	itanium_print_format(pr, modifier);
}

/* c++filt runs `const` into the name in `void (* const f<int>())()`, which makes up a new word. */
static void print_function_name(struct printer *pr, struct node *function)
{
	if (is_word_character(printer_last_char(pr)))
		put_space(pr);
	itanium_print_node(pr, function->left);
}

/* Prints `declarator` and all outside it, each in the scope that it was met in. */
static void print_waiting(struct printer *pr, struct declarator *declarator)
{
	const struct scope *scope = pr->scope;

	if (!budget_enter(&pr->out.budget))
		return;
	while ((declarator = first_unprinted(pr, declarator))) {
		struct node *node = declarator->node;

		declarator->printed = true;
		pr->scope = declarator->scope;
		declarator = declarator->outer;
		if (node->kind == NODE_FUNCTION_TYPE)
			print_signature(pr, node, declarator);
		else if (node->kind == NODE_ARRAY)
			print_bounds(pr, node, declarator);
		else if (node->kind == NODE_FUNCTION)
			print_function_name(pr, node);
		else
			print_modifier(pr, node);
	}
	pr->scope = scope;
	budget_leave(&pr->out.budget);
}

/* Prints `type` while `node` waits. True if `node` is still to be printed. */
static bool print_under(struct printer *pr, struct node *node, struct node *type)
{
	struct declarator declarator = { node, pr->scope, pr->waiting, false };

	pr->waiting = &declarator;
	itanium_print_node(pr, type);
	pr->waiting = declarator.outer;
	return !declarator.printed;
}

void itanium_print_modified_type(struct printer *pr, struct node *modifier, struct node *type)
{
	if (print_under(pr, modifier, type))
		print_modifier(pr, modifier);
}

/* `const T` is const only once when T is const too. */
void itanium_print_qualified_type(struct printer *pr, struct node *qualifier)
{
	struct declarator *outer = first_unprinted(pr, pr->waiting);

	while (outer && is_cv_qualifier(outer->node) && outer->node->kind != qualifier->kind)
		outer = first_unprinted(pr, outer->outer);
	if (outer && outer->node->kind == qualifier->kind)
		itanium_print_node(pr, qualifier->left);
	else
		itanium_print_modified_type(pr, qualifier, qualifier->left);
}

/* The nearest waiting modifier that would bind to the return type but for parentheses. */
static struct node *find_loose_modifier(struct printer *pr, struct declarator *declarator)
{
	for (; declarator && !declarator->printed && budget_spend(&pr->out.budget, 1);
	     declarator = declarator->outer)
		if (declarator->node->kind >= NODE_CONST &&
		    declarator->node->kind <= NODE_RVALUE_REFERENCE)
			return declarator->node;
	return NULL;
}

/* All that follows a function's return type: `(*name)(int) const`. */
static void print_signature(struct printer *pr, struct node *type, struct declarator *outer)
{
	struct declarator *waiting = pr->waiting;
	struct node *loose = find_loose_modifier(pr, outer);

	if (loose) {
		char last = printer_last_char(pr);
		bool is_sigil = loose->kind >= NODE_POINTER;

		if (last != ' ' && !(is_sigil && (last == '(' || last == '*')))
			put_space(pr);
		text_put_char(&pr->out, '(');
	}
	pr->waiting = NULL;
	print_waiting(pr, outer);
	if (loose)
		text_put_char(&pr->out, ')');
	itanium_print_format(pr, type);
	pr->waiting = waiting;
}

void itanium_print_function_type(struct printer *pr, struct node *type)
{
	if (type->left) {
		if (!print_under(pr, type, type->left))
			return;
		put_space(pr);
	}
	print_signature(pr, type, pr->waiting);
}

/* All that follows an array's element type: ` (&name) [2][3]`. */
static void print_bounds(struct printer *pr, struct node *type, struct declarator *outer)
{
	outer = first_unprinted(pr, outer);
	if (!outer) {
		put_space(pr);
	} else if (outer->node->kind == NODE_ARRAY) {
		print_waiting(pr, outer);
	} else {
		text_put_string(&pr->out, " (");
		print_waiting(pr, outer);
		text_put_string(&pr->out, ") ");
	}
	itanium_print_format(pr, type);
}

/* An array's qualifiers are its element's, so those that wait outside it move inside. */
static void print_element_type(struct printer *pr, struct node *element, struct declarator *outer)
{
	outer = first_unprinted(pr, outer);
	if (!outer || !is_cv_qualifier(outer->node)) {
		itanium_print_node(pr, element);
		return;
	}

	struct declarator moved = { outer->node, outer->scope, pr->waiting, false };

	outer->printed = true;
	pr->waiting = &moved;
	print_element_type(pr, element, outer);
	pr->waiting = moved.outer;
	if (!moved.printed)
		print_modifier(pr, moved.node);
}

void itanium_print_array_type(struct printer *pr, struct node *type)
{
	struct declarator array = { type, pr->scope, pr->waiting, false };

	pr->waiting = &array;
	print_element_type(pr, type->left, array.outer);
	pr->waiting = array.outer;
	if (!array.printed)
		print_bounds(pr, type, array.outer);
}

/* The name is the innermost part of the declarator, and lies outside its own template's scope. */
void itanium_print_function(struct printer *pr, struct node *function)
{
	struct declarator *waiting = pr->waiting;
	struct declarator name = { function, pr->scope, NULL, false };
	struct node *entity = *itanium_local_entity(&function->left);
	struct node *constrained = pr->function;

	if (entity->kind == NODE_TEMPLATE)
		printer_enter_scope(pr, entity->right);
	pr->function = NULL;
	pr->waiting = &name;
	itanium_print_function_type(pr, function->right);
	pr->waiting = NULL;
	pr->function = function->left;
	itanium_print_node(pr, function->extra);
	pr->function = constrained;
	pr->waiting = waiting;
	pr->scope = name.scope;
}
