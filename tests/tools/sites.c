/*
 * sites FILE REGEXP [-FLAGS [ARG...]] [+ FILE REGEXP ...]: the plan of uprobe -cb, in more detail
 * than a dry run shows. Each row has a role, a path, an offset and a function; a function whose
 * exits may miss a return gets a row "gap" too. The sites in its callers have the roles "after" and
 * "bypass".
 *
 * Any FLAGS match whole names, as -x does. Beyond that:
 *   D  demangles
 *   i  gives the inlined copies sites too
 *   e  probes the entry alone
 *   r  prints a row for each function instead, with the kind and size of its result
 *   v  ends each row with its fetches, each as VALUE:FETCH, and then prints a row for each value
 */
#include <inttypes.h>

#include "plan/arguments.h"
#include "plan/planner.h"
#include "support/report.h"

enum { MAX_SPECS = 4 };

static bool prints_results, prints_values;

/* Returns the arguments that follow the spec and its "+". */
static char **parse_spec(struct probe_spec *spec, char **arguments)
{
	size_t count = 0;

	while (arguments[count] && strcmp(arguments[count], "+") != 0)
		count++;
	if (count < 2)
		return NULL;

	const char *flags = count > 2 ? arguments[2] : "";

	*spec = (struct probe_spec){
		.file = arguments[0],
		.pattern = { .text = arguments[1],
			     .whole_name = *flags,
			     .demangle = strchr(flags, 'D'),
			     .clones = *flags ? CLONES_TAKEN : CLONES_IGNORED,
			     .inlined = strchr(flags, 'i') ? INLINED_TAKEN : INLINED_IGNORED },
		.entry = true,
		.exit = !strchr(flags, 'e'),
	};
	prints_results |= strchr(flags, 'r') != NULL;
	prints_values |= strchr(flags, 'v') != NULL;
	if (count > 3 && arguments_parse(&spec->args, arguments + 3, count - 3))
		return NULL;
	return arguments + count + (arguments[count] != NULL);
}

static void print_results(const struct points *points)
{
	static const char *const kinds[] = {
		[RESULT_UNTYPED] = "untyped",       [RESULT_NONE] = "none",
		[RESULT_UNREADABLE] = "unreadable", [RESULT_UNSIGNED] = "unsigned",
		[RESULT_SIGNED] = "signed",         [RESULT_POINTER] = "pointer",
	};

	for (const struct point *point = points->items; point < points->items + points->count;
	     point++)
		printf("%s\t%s\t%d\n", point->label->name, kinds[point->result.kind],
		       point->result.size);
}

static void print_fetches(const struct fetch_list *list)
{
	for (size_t i = 0; i < list->count; i++) {
		struct fetch fetch = list->items[i];

		fetch.is_named = false;

		AUTOFREE char *text = line_of_fetches(&(struct fetch_list){ &fetch, 1 });

		printf("%c%d:%s", i ? ' ' : '\t', fetch.value, text + strspn(text, " "));
	}
}

static void print_site(const struct site *site)
{
	static const char *const roles[ROLE_COUNT] = {
		[ROLE_ENTRY] = "enter",     [ROLE_RETURN] = "leave",      [ROLE_TAIL_CALL] = "pass",
		[ROLE_STACK_COPY] = "move", [ROLE_LOAD_ADDRESS] = "mark",
	};
	const char *role = roles[site->role];

	if (site->call_site)
		role = site_is_after_call(site) ? "after" : "bypass";
	printf("%s\t%s\t0x%" PRIx64 "\t%s", role, site->location.path, site->location.offset,
	       site->point->label->name);
	if (prints_values)
		print_fetches(site->fetches);
	putchar('\n');
	if (site->role == ROLE_ENTRY && site->fn_cfg && site->fn_cfg->unprobed_exit)
		printf("gap\t%s\t0x%" PRIx64 "\t%s\t%s\n", site->location.path,
		       site->location.offset, site->point->label->name,
		       site->fn_cfg->unprobed_exit);
}

static void print_values(const struct plan_values *values)
{
	for (size_t i = 0; i < values->count; i++) {
		const struct plan_value *value = &values->items[i];

		printf("value\t%d\t%s\t%s\t%s\n", value->fetch.value, value->fetch.name,
		       value->is_on_return ? "return" : "entry",
		       value->varies ? "varies" : "everywhere");
	}
}

int main(int argc, char **argv)
{
	static struct probe_spec specs[MAX_SPECS];
	static struct matches matches[MAX_SPECS];
	static struct query query = { .specs = specs };
	static struct plan plan;
	const char *err = NULL;

	if (argc < 3)
		return 1;
	for (char **rest = argv + 1; *rest; query.spec_count++)
		if (query.spec_count == MAX_SPECS ||
		    !(rest = parse_spec(&specs[query.spec_count], rest)))
			return 1;
	query.mode = prints_results ? MODE_TRACE : MODE_COUNT;
	for (size_t i = 0; !err && i < query.spec_count; i++) {
		matches[i].pattern = specs[i].pattern;
		err = matches_find(&matches[i], &(struct match_request){ .file = specs[i].file });
	}
	if (err || (err = plan_make(&plan, &query, matches))) {
		report_failure(err);
		return 1;
	}
	if (prints_results)
		print_results(&plan.points);
	for (size_t i = 0; !prints_results && i < plan.site_count; i++)
		print_site(&plan.sites[i]);
	if (prints_values)
		print_values(&plan.values);
	return 0;
}
