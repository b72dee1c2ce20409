/*
 * Prints what depends on template arguments. A parameter is looked up when it is printed, not when
 * it is parsed, since a substitution can carry it into the signature of another template.
 */
#include "demangle/itanium_printer.h"

/* Not on the stack: a parameter may return to its first scope after that has been left. */
static struct scope scopes[DEMANGLE_MAX_NODES];

void printer_enter_scope(struct printer *pr, struct node *arguments)
{
	if (pr->scope_count == DEMANGLE_MAX_NODES) {
		budget_fail(&pr->out.budget, DEMANGLE_OVER_LIMIT);
		return;
	}
	scopes[pr->scope_count] = (struct scope){ arguments, pr->scope };
	pr->scope = &scopes[pr->scope_count++];
}

static struct node *list_item(struct printer *pr, struct node *list, uint32_t index)
{
	uint32_t skipped = 0;

	for (; list && skipped < index; skipped++)
		list = list->right;
	return budget_spend(&pr->out.budget, skipped / 8) && list ? list->left : NULL;
}

static uint32_t list_length(struct printer *pr, const struct node *list)
{
	uint32_t length = 0;

	for (; list; list = list->right)
		length++;
	budget_spend(&pr->out.budget, length / 8);
	return length;
}

/* The arguments at one level of a name such as `a<int>::f<char>`, counting `level` down. */
static struct node *find_level(struct printer *pr, struct node *name, int *level)
{
	struct node *arguments = NULL;

	if (!budget_enter(&pr->out.budget))
		return NULL;
	if (name->kind == NODE_TEMPLATE || name->kind == NODE_NESTED ||
	    name->kind == NODE_FUNCTION || name->kind == NODE_LOCAL)
		arguments = find_level(pr, name->left, level);
	if (name->kind == NODE_LOCAL && *level >= 0)
		arguments = find_level(pr, name->right, level);
	if (name->kind == NODE_TEMPLATE && (*level)-- == 0)
		arguments = name->right;
	budget_leave(&pr->out.budget);
	return arguments;
}

/* A signature sees its own template's arguments. A constraint sees those of all that enclose it. */
static struct node *find_argument(struct printer *pr, const struct node *param)
{
	int level = param->level;

	if (pr->function)
		return list_item(pr, find_level(pr, pr->function, &level), param->number);
	return pr->scope ? list_item(pr, pr->scope->arguments, param->number) : NULL;
}

/* As above, but a pack gives its current element. */
static struct node *resolve(struct printer *pr, const struct node *param)
{
	struct node *argument = find_argument(pr, param);

	if (argument && argument->kind == NODE_PACK && pr->pack_index != WHOLE_PACK)
		return list_item(pr, argument->left, (uint32_t)pr->pack_index);
	return argument;
}

/* The source's names are lost: `$T0` if the lambda declares the parameter, `auto:1` if not. */
static void print_param_name(struct printer *pr, const struct node *declaration, uint32_t index)
{
	struct node name = { .kind = NODE_TYPE_PARAM_NAME, .number = index };

	if (declaration && declaration->kind == NODE_DECLARE_PACK)
		declaration = declaration->left;
	if (!declaration)
		name = (struct node){ .kind = NODE_TEMPLATE_PARAM, .number = index + 1 };
	else if (declaration->kind == NODE_DECLARE_VALUE)
		name.kind = NODE_VALUE_PARAM_NAME;
	else if (declaration->kind == NODE_DECLARE_TEMPLATE)
		name.kind = NODE_TEMPLATE_PARAM_NAME;
	itanium_print_format(pr, &name);
}

void itanium_print_template_param(struct printer *pr, struct node *param)
{
	if (pr->closure) {
		struct node *head = pr->closure->left;

		print_param_name(pr, head ? list_item(pr, head->left, param->number) : NULL,
				 param->number);
		return;
	}

	const struct scope *scope = pr->scope;
	struct node *function = pr->function;
	struct node *argument = resolve(pr, param);

	if (!argument && function)
		print_param_name(pr, NULL, param->number);
	else if (!argument)
		budget_fail(&pr->out.budget, DEMANGLE_MALFORMED);
	pr->scope = scope ? scope->outer : NULL;
	pr->function = NULL;
	param->printing++;
	itanium_print_node(pr, argument);
	param->printing--;
	pr->function = function;
	pr->scope = scope;
}

/* A reference to a reference collapses, and is an rvalue one only if both are. */
void itanium_print_reference(struct printer *pr, struct node *reference)
{
	const struct scope *scope = pr->scope;
	struct node *target = reference->left;

	if (target->kind == NODE_TEMPLATE_PARAM && !pr->closure) {
		/* Under a reference, c++filt keeps the scope where it first saw the parameter. */
		if (!target->first_scope)
			target->first_scope = scope;
		else if (!target->printing && !reference->printing && pr->dialect < DIALECT_ABI)
			pr->scope = target->first_scope;
		target = resolve(pr, target);
	}
	reference->printing++;
	if (target && target->kind == NODE_LVALUE_REFERENCE)
		itanium_print_modified_type(pr, target, target->left);
	else if (target && target->kind == NODE_RVALUE_REFERENCE)
		itanium_print_modified_type(pr, reference, target->left);
	else
		itanium_print_modified_type(pr, reference, reference->left);
	reference->printing--;
	pr->scope = scope;
}

/* The first pack that `pattern` mentions, outside any expansion of its own. */
static struct node *find_pack(struct printer *pr, struct node *pattern)
{
	struct node *pack = NULL;

	if (!pattern || pr->closure || !budget_enter(&pr->out.budget))
		return NULL;
	switch (pattern->kind) {
	case NODE_TEMPLATE_PARAM:
		pack = find_argument(pr, pattern);
		if (pack && pack->kind != NODE_PACK)
			pack = NULL;
		break;
	case NODE_EXPANSION:
	case NODE_CLOSURE:
	case NODE_ABI_TAG:
		break;
	case NODE_LIST:
		for (; pattern && !pack && budget_spend(&pr->out.budget, 1);
		     pattern = pattern->right)
			pack = find_pack(pr, pattern->left);
		break;
	default:
		pack = find_pack(pr, pattern->left);
		if (!pack)
			pack = find_pack(pr, pattern->right);
		if (!pack)
			pack = find_pack(pr, pattern->extra);
	}
	budget_leave(&pr->out.budget);
	return pack;
}

void itanium_print_expansion(struct printer *pr, struct node *expansion)
{
	struct node *pack = find_pack(pr, expansion->left);

	if (!pack) {
		itanium_print_format(pr, expansion);
		return;
	}

	int32_t index = 0;

	for (struct node *item = pack->left; item && budget_spend(&pr->out.budget, 1);
	     item = item->right) {
		pr->pack_index = index++;
		itanium_print_node(pr, expansion->left);
		if (item->right)
			text_put_string(&pr->out, ", ");
	}
}

static uint32_t pack_length(struct printer *pr, struct node *pattern)
{
	struct node *pack = find_pack(pr, pattern);

	return pack ? list_length(pr, pack->left) : 0;
}

void itanium_print_pack_length(struct printer *pr, struct node *operand)
{
	text_put_number(&pr->out, pack_length(pr, operand));
}

void itanium_print_list_length(struct printer *pr, struct node *list)
{
	uint32_t length = 0;

	for (; list && budget_spend(&pr->out.budget, 1); list = list->right)
		length +=
			list->left->kind == NODE_EXPANSION ? pack_length(pr, list->left->left) : 1;
	text_put_number(&pr->out, length);
}

/* `<typename $T0, int $N1>` */
void itanium_print_template_head(struct printer *pr, struct node *declarations)
{
	uint32_t index = 0;

	text_put_char(&pr->out, '<');
	for (; declarations && budget_spend(&pr->out.budget, 1);
	     declarations = declarations->right) {
		itanium_print_node(pr, declarations->left);
		text_put_char(&pr->out, ' ');
		print_param_name(pr, declarations->left, index++);
		text_put_string(&pr->out, declarations->right ? ", " : ">");
	}
}

void itanium_print_closure(struct printer *pr, struct node *closure)
{
	struct node *outer = pr->closure;

	pr->closure = closure;
	itanium_print_format(pr, closure);
	pr->closure = outer;
}
