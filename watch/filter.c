#include "watch/filter.h"

#include <ctype.h>
#include <stdlib.h>

#include "support/report.h"
#include "watch/fields.h"

#define SPACES " \t\n"

/* The value is unsigned. `rest` follows its name in the filter. */
static const char *check_comparison(const struct fetch *fetch, const char *rest)
{
	const char *sign = rest + strspn(rest, SPACES);
	struct word relation = { sign, strspn(sign, "<>=!") };
	const char *number = sign + relation.length + strspn(sign + relation.length, SPACES);
	bool is_zero = isdigit((unsigned char)*number) && !strtoull(number, NULL, 0);
	bool is_hopeless = *number == '-' || (is_zero && word_is(relation, "<"));

	if (!is_hopeless && !(is_zero && (word_is(relation, "<=") || word_is(relation, ">="))))
		return NULL;

	struct word typed = fetch->typed.start ? fetch->typed : word_of("retval");
	const char *colon = memchr(typed.start, ':', typed.length);
	int length = (int)(colon ? word_between(typed.start, colon) : typed).length;
	const char *problem = failure("-w: %s is unsigned, so it is never negative; "
				      "fetch it as %.*s:s32 for an int, or %.*s:s64 for a long",
				      fetch->name, length, typed.start, length, typed.start);

	if (!is_hopeless)
		report_warning("%s", problem);
	return is_hopeless ? problem : NULL;
}

static const struct fetch *fetch_named(const struct fetch_list *list, struct word name)
{
	for (size_t i = 0; i < list->count; i++)
		if (word_is(name, list->items[i].name))
			return &list->items[i];
	return NULL;
}

static bool is_unsigned(const struct fetch *fetch)
{
	const struct fetch_type *type = &fetch->type;

	if (!type->name.length)
		return fetch->base != FETCH_COMM && !word_has_prefix(fetch->spelling, "\\\"");
	return !type->is_string && !type->is_array && strchr("uxb", *type->name.start);
}

const char *filter_check(const char *filter, const struct plan *plan)
{
	struct fetch_list fields = { 0 };
	const char *problem = NULL;

	fields_add_users(&fields, &plan->arguments[plan->points.items->convention].on_entry);
	fields_add_users(&fields, plan->on_return);
	while (!problem && *filter) {
		const char *start = filter;

		while (isalnum((unsigned char)*filter) || *filter == '_')
			filter++;

		const struct fetch *fetch = fetch_named(&fields, word_between(start, filter));

		if (fetch && is_unsigned(fetch))
			problem = check_comparison(fetch, filter);
		if (*filter == '"' || *filter == '\'')
			filter = strchrnul(filter + 1, *filter);
		filter += *filter != '\0';
	}
	free(fields.items);
	return problem;
}
