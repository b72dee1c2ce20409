/* A C++ name from start to end: parse it, cut it down to the wanted form, print it. */
#include "demangle/itanium.h"
#include "demangle/schemes.h"

static void drop_abi_tags(struct node **name)
{
	name = itanium_local_entity(name);
	if ((*name)->kind == NODE_TEMPLATE)
		name = &(*name)->left;
	if ((*name)->kind == NODE_NESTED)
		name = &(*name)->right;
	while ((*name)->kind == NODE_ABI_TAG)
		*name = (*name)->left;
}

/* An enclosing function keeps its parameters, which tell its overloads' lambdas apart. */
static void reduce_to_qualified_name(struct node **tree)
{
	while ((*tree)->kind == NODE_CLONE)
		*tree = (*tree)->left;
	while ((*tree)->kind == NODE_SPECIAL)
		tree = &(*tree)->left;
	if ((*tree)->kind == NODE_FUNCTION)
		*tree = (*tree)->left;
	drop_abi_tags(tree);
}

void itanium_demangle(const char *symbol, size_t length, enum demangle_form form, struct text *out)
{
	for (enum dialect dialect = 0; dialect < DIALECTS; dialect++) {
		out->length = 0;
		out->budget = (struct budget){ .work = out->budget.work };

		struct node *tree = itanium_parse(symbol, length, dialect, &out->budget);

		if (out->budget.status == DEMANGLE_OK) {
			if (form == DEMANGLE_QUALIFIED)
				reduce_to_qualified_name(&tree);
			itanium_print(tree, dialect, out);
		}
		if (out->budget.status != DEMANGLE_MALFORMED)
			return;
	}
}
