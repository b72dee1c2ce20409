#include "plan/values.h"

#include <stdlib.h>

#include "kernel/line.h"

enum { MAX_TYPED_VALUES = FETCH_MAX_VALUES - 2 }; /* less the number 0, and a retval not typed */

static const struct fetch *find_fetch(const struct fetch_list *list, uint16_t number,
				      enum value_part part)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->items[i].value == number && list->items[i].part == part)
			return &list->items[i];
	return NULL;
}

static bool is_unnamed_result(const struct fetch *data)
{
	return data->base == FETCH_RETVAL && !data->is_named;
}

/* A letter for each kind of base that a run shows in a way of its own. */
static char kind_of(const struct fetch *data)
{
	if (data->base == FETCH_ABSENT)
		return 'a';
	if (data->type.is_string || data->base == FETCH_COMM ||
	    strview_has_prefix(data->spelling, "\\\""))
		return 't';
	/* An untyped result is shown as its function's type says. */
	return data->base == FETCH_RETVAL && !data->depth && !data->type.name.start ? 'r' : '-';
}

/* Fetches with equal keys are one value. `repeat` counts the earlier ones in the same list. */
static char *key_of(const struct fetch *data, bool is_on_return, enum probe_side side,
		    unsigned repeat)
{
	struct strview type =
		is_on_return && data->type.name.start ? data->type.name : strview_of("");
	unsigned elements = data->type.is_array ? fetch_element_count(data) : 0;

	return xasprintf("%s %d %d %c %d %d %u %u %.*s",
			 is_unnamed_result(data) ? "retval" : data->name, is_on_return, side,
			 kind_of(data), data->form, data->length, elements, repeat,
			 (int)type.length, type.start);
}

static uint16_t add_value(struct plan_values *values, const struct fetch *data, bool is_on_return,
			  enum probe_side side, const char *key)
{
	bool is_implied = data->base == FETCH_RETVAL && !data->typed.start;

	if (!is_implied && ++values->typed_count > MAX_TYPED_VALUES)
		return 0;

	struct plan_value *value = array_add(&values->items, &values->count, sizeof(*value));

	value->fetch = *data;
	value->fetch.value = (uint16_t)values->count;
	value->is_on_return = is_on_return;
	value->side = side;
	name_table_add(&values->numbers, pool_string(&values->keys, key))->value =
		value->fetch.value;
	return value->fetch.value;
}

uint16_t plan_values_number(struct plan_values *values, const struct fetch *data,
			    const struct fetch_list *list, bool is_on_return, enum probe_side side)
{
	for (unsigned repeat = 0;; repeat++) {
		AUTOFREE char *key = key_of(data, is_on_return, side, repeat);
		const struct name_slot *slot = name_table_find(&values->numbers, key);

		if (!slot)
			return add_value(values, data, is_on_return, side, key);

		struct plan_value *value = &values->items[slot->value - 1];

		if (find_fetch(list, value->fetch.value, PART_DATA))
			continue;
		value->varies |= !strview_equals(value->fetch.type.name, data->type.name);
		return value->fetch.value;
	}
}

const char *plan_values_check_limit(const struct plan_values *values)
{
	return values->typed_count > MAX_TYPED_VALUES
		       ? "a run can show no more than 2,000 different values"
		       : NULL;
}

/* The values in their final order. */
struct ordering {
	struct plan_value *items;
	size_t count;
	uint16_t numbers[FETCH_MAX_VALUES]; /* the new number by the old one, or 0 */
};

static struct plan_value *append(struct ordering *ordering, const struct plan_value *value)
{
	struct plan_value *copy = array_add(&ordering->items, &ordering->count, sizeof(*copy));

	*copy = *value;
	copy->fetch.value = ordering->numbers[value->fetch.value] = (uint16_t)ordering->count;
	return copy;
}

static void append_returns(struct ordering *ordering, const struct point *point)
{
	const struct fetch_list *on_return = point->on_return;
	bool has_retval = fetch_list_has_name(on_return, "retval");

	for (size_t i = 0; i < on_return->count; i++) {
		struct plan_value value = { .fetch = on_return->items[i],
					    .side = point->spec->side,
					    .is_on_return = true };

		if (value.fetch.part != PART_DATA)
			continue;
		value.is_computed = value.fetch.factor.start;
		/* The kernel's "arg1" for the return value would pass for the first argument. */
		if (!has_retval && is_unnamed_result(&value.fetch)) {
			stpcpy(value.fetch.name, "retval");
			has_retval = true;
		}
		if (!ordering->numbers[value.fetch.value])
			append(ordering, &value);
	}
}

/* A value that one instruction site has varies anyway, so the first site speaks for its point. */
static const struct fetch_list *fetches_of(const struct point *point, bool is_on_return)
{
	if (is_on_return)
		return point->spec->exit ? point->on_return : NULL;
	return point->on_entry ? point->on_entry : point->insn_sites->fetches;
}

static void mark_lacking(struct plan_values *values, const struct points *points, bool is_on_return)
{
	size_t *uses = xcalloc(values->count + 1, sizeof(*uses)), list_count = 0;
	const struct fetch_list *previous = NULL;

	for (size_t i = 0; i < points->count; i++) {
		const struct fetch_list *list = fetches_of(&points->items[i], is_on_return);

		if (!list || list == previous)
			continue;
		previous = list;
		list_count++;
		for (size_t k = 0; k < list->count; k++)
			uses[list->items[k].value] += list->items[k].part == PART_DATA;
	}
	for (size_t i = 0; i < values->count; i++)
		if (values->items[i].is_on_return == is_on_return && uses[i + 1] < list_count)
			values->items[i].varies = true;
	free(uses);
}

void plan_values_finish(struct plan_values *values, const struct points *points,
			struct fetch_list *const *lists, size_t list_count)
{
	struct ordering ordering = { 0 };

	for (size_t i = 0; i < values->count; i++)
		if (!values->items[i].is_on_return)
			append(&ordering, &values->items[i]);
	/* Where a spec's sites differed in what their return could fetch, only one list is left. */
	for (size_t i = 0; i < points->count; i++)
		if (!i || points->items[i].on_return != points->items[i - 1].on_return)
			append_returns(&ordering, &points->items[i]);
	for (size_t i = 0; i < list_count; i++)
		for (size_t k = 0; k < lists[i]->count; k++)
			lists[i]->items[k].value = ordering.numbers[lists[i]->items[k].value];
	plan_values_free(values);
	values->items = ordering.items;
	values->count = ordering.count;
	mark_lacking(values, points, false);
	mark_lacking(values, points, true);
}

/* Returns the fetch as the kernel is told of it, without its name, for the caller to free. */
static char *spell(const struct fetch *fetch)
{
	struct fetch nameless = *fetch;

	nameless.is_named = false;
	return line_of_fetches(&(struct fetch_list){ &nameless, 1 });
}

static bool read_alike(const struct fetch *a, const struct fetch *b)
{
	AUTOFREE char *a_text = spell(a);
	AUTOFREE char *b_text = spell(b);

	return strcmp(a_text, b_text) == 0;
}

const char *plan_values_join(const struct plan_values *values, struct fetch_list *list,
			     const struct fetch_list *more)
{
	for (size_t i = 0; i < more->count; i++) {
		const struct fetch *fetch = &more->items[i];
		const struct fetch *present = find_fetch(list, fetch->value, fetch->part);

		if (!present)
			fetch_list_add(list, fetch);
		else if (!read_alike(present, fetch))
			return failure(
				"%s: two probes share an exit, and read this value in different "
				"ways; give it another name in one of them",
				values->items[fetch->value - 1].fetch.name);
	}
	return NULL;
}

void plan_values_free(struct plan_values *values)
{
	free(values->items);
	name_table_free(&values->numbers);
	pool_free(&values->keys);
	*values = (struct plan_values){ 0 };
}
