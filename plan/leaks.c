#include "plan/leaks.h"

#include <stdlib.h>

#include "locate/allocator.h"
#include "plan/arguments.h"
#include "support/report.h"

/* An allocator that has its own operator new need not call malloc() from there. */
#define NEW_OPTIONS "(St11align_val_t)?(RKSt9nothrow_t)?"

/* Each allocator has a product and an old block, so that they share an event and its stack's. */
static const struct allocator_function {
	const char *names;
	const char *size, *block, *old_block; /* where they are; NULL if it has none */
	bool is_optional;
} functions[] = {
	{ "malloc|p?valloc|mallocx|_Zn[wa][mj]" NEW_OPTIONS, "arg1*\\1", "retval", "\\0", false },
	{ "calloc", "arg1*arg2", "retval", "\\0", true },
	{ "realloc|rallocx", "arg2*\\1", "retval", "arg1", true },
	{ "reallocarray", "arg2*arg3", "retval", "arg1", true },
	{ "memalign|aligned_alloc", "arg2*\\1", "retval", "\\0", true },
	{ "posix_memalign", "arg3", NULL, NULL, true },
	{ "free|free_(aligned_)?sized|s?dallocx|_Zd[la]Pv[mj]?" NEW_OPTIONS, NULL, "arg1", NULL,
	  false },
};

static void add_value(char **text, const char *name, const char *place, char type, unsigned bits)
{
	AUTOFREE char *word = place ? xasprintf("%s=%s:%c%u", name, place, type, bits) : NULL;

	if (word)
		text_extend(text, " ", word);
}

/* The fetches borrow a text that is never freed. */
static const char *add_values(struct fetch_list *args, const struct allocator_function *function,
			      const struct query *query, unsigned bits)
{
	char *text = function->block ? NULL : xstrdup(LEAK_BLOCK "=arg1:bytes:retval");

	add_value(&text, LEAK_BLOCK, function->block, 'x', bits);
	add_value(&text, LEAK_SIZE, function->size, 'u', bits);
	add_value(&text, LEAK_OLD_BLOCK, function->old_block, 'x', bits);
	if (function->size && query->mode == MODE_TRACE)
		text_extend(&text, " ", "stack");

	const char *err = arguments_parse(args, &text, 1);

	for (struct fetch *fetch = args->items; fetch < args->items + args->count; fetch++) {
		fetch->is_out_pointer = fetch == args->items && !function->block;
		fetch->is_hidden = strcmp(fetch->name, LEAK_OLD_BLOCK) == 0;
	}
	return err;
}

const char *leaks_add_specs(struct probe_spec **specs, size_t *count, const struct query *query,
			    const char *symbol_file)
{
	struct allocators allocators;
	const char *err = allocators_find(
		&allocators, &(struct file_scope){ query->chosen, .command = query->command });

	if (!err && !allocators.files)
		err = failure(
			"--leaks: %s has no function named malloc; it does not use one, or is "
			"static and stripped",
			query->command ? *query->command : "the program");
	for (size_t i = 0; !err && i < COUNT_OF(functions); i++) {
		struct probe_spec *spec = array_add(specs, count, sizeof(*spec));
		bool allocates = functions[i].size;

		*spec = (struct probe_spec){
			.file = allocators.files,
			.symbol_file = symbol_file,
			.pattern = { .text = functions[i].names,
				     .syntax = SYNTAX_EXTENDED,
				     .whole_name = true },
			.side = allocates ? SIDE_MAIN : SIDE_UNTIL,
			.entry = true,
			.exit = allocates,
			.is_hit_at_return = allocates,
			.is_optional = functions[i].is_optional,
			.follows_abi = allocators.are_libraries,
		};
		err = add_values(&spec->args, &functions[i], query, 8 * allocators.word_size);
	}
	return err;
}
