/*
 * sites FILE REGEXP [-x|-Dx]: what uprobe -cb would place, which no dry run shows. Each row has a
 * role, a path, an offset and a function; a function whose exits may miss a return gets a row "gap"
 * too. The sites in its callers have the roles "after" and "bypass".
 *
 * With -xr or -Dxr, each row has a function, and the kind and size of its result. With -xi, the
 * inlined copies have sites too.
 */
#include <inttypes.h>

#include "plan/plan.h"
#include "support/report.h"

static void print_results(const struct points *points)
{
	static const char *const kinds[] = { "untyped",  "none",   "unreadable",
					     "unsigned", "signed", "pointer" };

	for (const struct point *point = points->items; point < points->items + points->count;
	     point++)
		printf("%s\t%s\t%d\n", point->label->name, kinds[point->result.kind],
		       point->result.size);
}

int main(int argc, char **argv)
{
	static const char *const roles[ROLE_COUNT] = { "enter", "leave", "pass", "move", "mark" };
	static struct matches matches;
	static struct plan plan;
	struct plan_request request = {
		.name = argv[1], .wants_entry = true, .wants_return = true, .is_run = true
	};

	if (argc < 3)
		return 1;
	request.shows_values = argc > 3 && strchr(argv[3], 'r');
	matches.pattern = (struct pattern){ .text = argv[2],
					    .whole_name = argc > 3,
					    .demangle = argc > 3 && strchr(argv[3], 'D'),
					    .clones = argc > 3 ? CLONES_TAKEN : CLONES_IGNORED };
	if (argc > 3 && strchr(argv[3], 'i'))
		matches.pattern.inlined = INLINED_TAKEN;
	if (matches_find(&matches, &(struct match_request){ .file = argv[1] }) ||
	    plan_make(&plan, matches.files, matches.count, &request))
		return 1;
	if (request.shows_values) {
		print_results(&plan.points);
		return 0;
	}
	for (const struct site *site = plan.sites; site < plan.sites + plan.site_count; site++) {
		printf("%s\t%s\t0x%" PRIx64 "\t%s\n",
		       !site->call_site           ? roles[site->role]
		       : site_is_after_call(site) ? "after"
						  : "bypass",
		       site->location.path, site->location.offset, site->point->label->name);
		if (site->role == ROLE_ENTRY && site->fn_cfg && site->fn_cfg->unprobed_exit)
			printf("gap\t%s\t0x%" PRIx64 "\t%s\t%s\n", site->location.path,
			       site->location.offset, site->point->label->name,
			       site->fn_cfg->unprobed_exit);
	}
	return 0;
}
