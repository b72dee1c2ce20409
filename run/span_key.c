#include "run/span_key.h"

#include <stdlib.h>

#include "support/report.h"

static const struct fetch *find_named(const struct probe_spec *spec, const char *name)
{
	for (size_t i = 0; i < spec->args.count; i++)
		if (spec->args.items[i].is_named && !strcmp(spec->args.items[i].name, name))
			return &spec->args.items[i];
	return NULL;
}

static bool is_named_on(const struct query *query, enum probe_side side, const char *name)
{
	for (size_t i = 0; i < query->spec_count; i++)
		if (query->specs[i].side == side && find_named(&query->specs[i], name))
			return true;
	return false;
}

/* How one site has the key. */
struct key_use {
	const struct named_value *value;
	const struct fetch *typed;
	unsigned bits; /* of an integer */
	bool is_raw;   /* a whole register, whose upper bits may hold anything */
};

struct key_check {
	const struct values *values;
	const char *name;
	struct key_use first;
	const char *err;
};

static bool can_match(const struct key_use *a, const struct key_use *b)
{
	struct strview a_type = a->typed->type.name, b_type = b->typed->type.name;

	if (!values_are_alike(a->value, b->value))
		return false;
	if (value_is_text(a->value) || a->typed->is_out_pointer || b->typed->is_out_pointer)
		return true;
	if (a_type.start && b_type.start)
		return strview_equals(a_type, b_type);
	return a->bits == b->bits || (!a->is_raw && !b->is_raw);
}

static void check_use(struct key_check *check, const struct point *point, const struct fetch *fetch,
		      const struct named_value *value)
{
	bool has_result_type = value->has_functions_type && point->result.size;
	struct key_use use = { value, find_named(point->spec, check->name), 8 * fetch_size(fetch),
			       !fetch->type.name.start && !has_result_type };

	if (!fetch->type.name.start)
		use.bits = 8U * (has_result_type ? point->result.size : value->word_size);
	if (!check->first.value)
		check->first = use;
	else if (!check->err && !can_match(&check->first, &use))
		check->err = failure(
			"%s: is the spans' key, but its types differ: %.*s and %.*s; give both the same",
			check->name, (int)check->first.typed->typed.length,
			check->first.typed->typed.start, (int)use.typed->typed.length,
			use.typed->typed.start);
}

static void check_list(struct key_check *check, const struct point *point,
		       const struct fetch_list *list)
{
	for (size_t i = 0; list && i < list->count; i++) {
		const struct fetch *fetch = &list->items[i];
		const struct named_value *value = values_of_fetch(check->values, fetch);

		if (value && fetch->part == PART_DATA && fetch->base != FETCH_ABSENT &&
		    !strcmp(value->name, check->name))
			check_use(check, point, fetch, value);
	}
}

static const char *check_key(const char *name, const struct values *values, const struct plan *plan)
{
	struct key_check check = { values, .name = name };

	for (size_t i = 0; !check.err && i < plan->points.count; i++) {
		const struct point *point = &plan->points.items[i];

		if (point->spec->side == SIDE_WITHIN)
			continue;
		if (!find_named(point->spec, name))
			return failure("%s: is the spans' key, but the probe %s %s lacks it", name,
				       point->spec->file, point->spec->pattern.text);
		check_list(&check, point, point->on_entry);
		check_list(&check, point, point->on_return);
		for (const struct point_insn_site *member = point->insn_sites; member;
		     member = member->next)
			check_list(&check, point, member->fetches);
	}
	return check.err;
}

const char *span_key_find(struct span_key *key, const struct values *values,
			  const struct plan *plan)
{
	const char *err = NULL;

	for (size_t i = 0; !err && i < values->typed_count; i++) {
		struct named_value *value = &values->items[i];

		if (value->is_key || value != values_find(values, value_name(value), false) ||
		    !is_named_on(plan->query, SIDE_MAIN, value->name) ||
		    !is_named_on(plan->query, SIDE_UNTIL, value->name))
			continue;
		err = check_key(value->name, values, plan);
		values_mark_key(value);
		*(struct named_value **)array_add(&key->values, &key->count,
						  sizeof(struct named_value *)) = value;
	}
	return err;
}
