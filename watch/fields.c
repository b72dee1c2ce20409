#include "watch/fields.h"

#include <stdlib.h>

#include "support/report.h"
#include "watch/hits.h"

static bool is_in_a_name(const struct plan *plan, const char *text)
{
	for (size_t i = 0; i < plan->event_count; i++) {
		const struct fetch_list *list = plan->events[i].sites->fetches;

		for (size_t k = 0; k < list->count; k++)
			if (strstr(list->items[k].name, text))
				return true;
	}
	return false;
}

struct own_fields fields_choose(const struct plan *plan, const char *filter, unsigned count)
{
	struct own_fields own = { .count = count };
	unsigned number = 0;

	do
		snprintf(own.prefix, sizeof(own.prefix), "own%u_", number++);
	while (is_in_a_name(plan, own.prefix) || (filter && strstr(filter, own.prefix)));
	return own;
}

static void add_own(struct fetch_list *list, const struct own_fields *own, size_t site_number)
{
	static const struct {
		const char *name, *type;
		enum fetch_base base;
	} fields[OWN_FIELDS] = {
		[FIELD_SITE] = { "site", "u32", FETCH_IMMEDIATE },
		[FIELD_STACK] = { "stack", NULL, FETCH_STACK },
		[FIELD_COMM] = { "comm", NULL, FETCH_COMM },
	};

	for (unsigned i = 0; i < own->count; i++) {
		struct fetch fetch = { .is_named = true,
				       .base = fields[i].base,
				       .number = site_number };

		snprintf(fetch.name, sizeof(fetch.name), "%s%s", own->prefix, fields[i].name);
		if (fields[i].type)
			fetch.type.name = word_of(fields[i].type);
		fetch_list_add(list, &fetch);
	}
}

/*
 * Each unnamed one gets the name that it would have without ours before it; but the kernel's "arg1"
 * for the return value would pass for the function's first argument.
 */
void fields_add_users(struct fetch_list *list, const struct fetch_list *users)
{
	bool has_retval = fetch_list_has_name(users, "retval");

	for (size_t i = 0; i < users->count; i++) {
		struct fetch fetch = users->items[i];

		if (!fetch.is_named && !has_retval && fetch.base == FETCH_RETVAL) {
			snprintf(fetch.name, sizeof(fetch.name), "retval");
			has_retval = true;
		}
		fetch.is_named = true;
		fetch_list_add(list, &fetch);
	}
}

const char *fields_of_site(struct fetch_list *list, const struct own_fields *own,
			   const struct site *site, size_t site_number)
{
	*list = (struct fetch_list){ 0 };
	add_own(list, own, site_number);
	fields_add_users(list, site->fetches);
	/* Linux 6.1 would drop the last ones without a word. */
	if (list->count > TRACEFS_MAX_ARGUMENTS)
		return failure("too many fetch arguments: a probe of this run can have %u",
			       TRACEFS_MAX_ARGUMENTS - own->count);
	return NULL;
}

char *fields_unseen(const struct plan *plan)
{
	struct fetch_list list = { 0 };

	fields_add_users(&list, plan->on_return);

	char *text = allocate(list.count + 1, sizeof(list.items->name) + sizeof(" =?")),
	     *end = text;

	for (size_t i = 0; i < list.count; i++)
		end += sprintf(end, "%s%s=?", i ? " " : "", list.items[i].name);
	free(list.items);
	return text;
}
