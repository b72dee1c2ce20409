#include "plan/points.h"

#include <inttypes.h>
#include <stdlib.h>

#include "find/gocode.h"
#include "support/hashtable.h"
#include "support/search.h"

static int compare_for_numbering(const struct function *a, const struct function *b)
{
	int order = b->is_exact - a->is_exact;

	if (!order)
		order = function_compare_names(a, b);
	return order ? order : compare_numbers(a->offset, b->offset);
}

/* `points` has room for the new point. */
static struct point *add_point(struct points *points, struct plan_file *file,
			       const struct function *aliases, size_t count, bool force)
{
	struct point *point = &points->items[points->count++];
	const struct function *end = aliases + count, *safe = aliases;

	while (safe < end && safe->state != STATE_OK)
		safe++;

	bool takes_all = force || safe == end;
	const struct function *alias = takes_all ? aliases : safe;

	*point = (struct point){ .spec = file->spec,
				 .file = file,
				 .target = file->target,
				 .label = alias,
				 .first_name = alias };
	while (++alias < end) {
		if (!takes_all && alias->state != STATE_OK)
			continue;
		if (function_is_better_known(alias, point->label))
			point->label = alias;
		if (compare_for_numbering(alias, point->first_name) < 0)
			point->first_name = alias;
	}
	if (safe == end) {
		point->state = point->label->state;
		point->hazard = point->label->hazard;
	}
	point->convention = (uint8_t)go_table_convention(&file->target->go, point->label->address);
	return point;
}

/* `owners` has each point by the offset of its function, or by the `point_key` of its sites. */
static void add_insn_site(struct points *points, struct plan_file *file,
			  struct point_insn_site *member, struct number_table *owners,
			  bool is_alone)
{
	const struct insn_site *insn_site = member->insn_site;
	struct point *point =
		insn_site->host ? number_table_get(owners, insn_site->host->offset, 0) : NULL;

	if (!point)
		point = number_table_get(owners, 0, (uintptr_t)insn_site->point_key);
	if (!point || is_alone) {
		point = add_point(points, file, &insn_site->function, 1, false);
		point->kind = POINT_INSN_SITES;
		if (!is_alone)
			number_table_set(owners, 0, (uintptr_t)insn_site->point_key, point);
	}
	if (point->kind == POINT_INSN_SITES)
		point->label = point->first_name = &insn_site->function;
	if (insn_site->function.state != STATE_OK) {
		point->state = insn_site->function.state;
		point->hazard = insn_site->function.hazard;
	}
	member->next = point->insn_sites;
	point->insn_sites = member;
}

/* `members` has room for each of the file's instruction sites. */
static void add_file(struct points *points, struct plan_file *file, struct point_insn_site *members,
		     bool force)
{
	struct function_set *set = file->set;
	struct number_table owners = { 0 };
	for (size_t first = 0, count; first < set->count; first += count) {
		count = functions_alias_count(set, first);

		struct point *point = add_point(points, file, &set->items[first], count, force);

		point->kind = point->label->is_uncertain ? POINT_ADDRESS
			      : point->label->is_inside  ? POINT_PLACE
							 : POINT_FUNCTION;
		if (set->insn_site_count && (force || point->state == STATE_OK))
			number_table_set(&owners, point->label->offset, 0, point);
	}
	for (size_t i = set->insn_site_count; i--;) {
		struct function *place = &set->insn_sites[i].function;
		bool is_alone = place->state != STATE_OK && !force;

		if (is_alone)
			place->name =
				pool_take(&set->strings,
					  xasprintf("%s@0x%" PRIx64, place->name, place->offset));
		members[i].insn_site = &set->insn_sites[i];
		add_insn_site(points, file, &members[i], &owners, is_alone);
	}
	free(owners.slots);
}

void points_make(struct points *points, struct plan_file *files, size_t file_count, bool force)
{
	size_t function_count = 0, insn_site_count = 0;

	for (size_t i = 0; i < file_count; i++) {
		function_count += files[i].set->count;
		insn_site_count += files[i].set->insn_site_count;
	}
	*points = (struct points){
		.items =
			xreallocarray(NULL, function_count + insn_site_count, sizeof(struct point)),
		.insn_sites = xcalloc(insn_site_count, sizeof(struct point_insn_site)),
	};
	for (size_t i = 0, used = 0; i < file_count; used += files[i++].set->insn_site_count)
		add_file(points, &files[i], points->insn_sites + used, force);
}

void points_free(struct points *points)
{
	free(points->items);
	free(points->insn_sites);
}

uint64_t point_entry_address(const struct point *point)
{
	return point->kind == POINT_FUNCTION && point->convention != CONVENTION_C
		       ? gocode_entry(point->target, point->label->address)
		       : point->label->address;
}

struct points points_of_spec(const struct points *points, const struct probe_spec *spec)
{
	size_t first = 0, end = points->count;

	while (first < end && points->items[first].spec != spec)
		first++;
	while (first < end && points->items[end - 1].spec != spec)
		end--;
	return (struct points){ .items = points->items + first, .count = end - first };
}

static int by_number(const void *left, const void *right)
{
	const struct point *a = left, *b = right;
	int order = compare_numbers((uintptr_t)a->spec, (uintptr_t)b->spec);

	if (!order)
		order = b->first_name->is_exact - a->first_name->is_exact;

	if (!order)
		order = compare_numbers((uintptr_t)a->file, (uintptr_t)b->file);
	return order ? order : compare_for_numbering(a->first_name, b->first_name);
}

void points_sort(struct points *points)
{
	qsort(points->items, points->count, sizeof(struct point), by_number);
}
