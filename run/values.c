#include "run/values.h"

#include "plan/arguments.h"
#include "support/memory.h"
#include "support/report.h"

static struct named_value *add(struct values *values, struct strview name, enum value_form form)
{
	struct named_value *value = array_add(&values->items, &values->count, sizeof(*value));

	value->form = (uint8_t)form;
	value->count = 1;
	value->name_length = name.length;
	memcpy(value->name, name.start, name.length);
	return value;
}

static void describe_result(struct named_value *value, const struct points *points)
{
	const struct abi *abi = abi_of(&points->items->target->elf);
	struct strview type = value->fetch->type.name;
	bool is_wide = fetch_is_wide_result(value->fetch);

	for (size_t i = 0; !type.start && i < points->count; i++) {
		value->has_functions_type |= points->items[i].result.kind != RESULT_UNTYPED;
		is_wide |= points->items[i].result.size == 8;
	}
	if (is_wide && abi->word_size == 4)
		value->upper_half = abi->second_result;
}

static void add_typed(struct values *values, const struct plan *plan,
		      const struct plan_value *planned)
{
	const struct fetch *fetch = &planned->fetch;
	struct named_value *value = add(values, strview_of(fetch->name), fetch->form);

	value->fetch = fetch;
	value->word_size = (uint8_t)plan->points.items->target->elf.word_size;
	value->side = planned->side;
	value->is_on_return = planned->is_on_return;
	value->varies = planned->varies;
	value->is_computed = planned->is_computed;
	if (fetch->form <= FORM_FLOAT)
		value->count = (uint8_t)fetch_element_count(fetch);
	if (fetch->base == FETCH_RETVAL && !fetch->depth && fetch->form == FORM_KERNELS)
		describe_result(value, &plan->points);
}

static bool is_absent(const struct named_value *value)
{
	return value->fetch && value->fetch->base == FETCH_ABSENT;
}

/* One probe may use a name at both ends of a call, and then a filter or a key picks one. */
static bool are_namesakes(const struct named_value *a, const struct named_value *b,
			  const struct query *query)
{
	return a->fetch && b->fetch && !is_absent(a) && !is_absent(b) &&
	       !strcmp(a->name, b->name) &&
	       (query->spec_count > 1 || a->is_on_return == b->is_on_return);
}

static void link_ring(struct named_value *first, struct named_value *end, const struct query *query)
{
	struct named_value *last = first;
	bool is_late = false;

	for (struct named_value *value = first; value < end; value++) {
		if (value != first && !are_namesakes(first, value, query))
			continue;
		last = last->namesake = value;
		is_late |= value_is_time(value) ||
			   (query->has_spans ? value->side == SIDE_UNTIL : value->is_on_return);
	}
	last->namesake = first;

	struct named_value *value = first;

	do {
		value->is_late = is_late;
		value->is_scattered = value->fetch && (query->spec_count > 1 || first != last);
	} while ((value = value->namesake) != first);
}

void values_make(struct values *values, const struct plan *plan)
{
	static const struct {
		const char *name;
		enum value_form form;
	} builtins[] = {
		{ "caller", FORM_CALLER },
		{ "stack", FORM_STACK },
		{ "syserr", FORM_SYSERR },
		{ "comm", FORM_COMM },
		{ "pid", FORM_PID },
		{ "tid", FORM_TID },
		{ VALUE_TIME, FORM_TIME },
		{ VALUE_SELF_TIME, FORM_SELF_TIME },
		{ VALUE_PROBE_TIME, FORM_PROBE_TIME },
		{ VALUE_CPU_TIME, FORM_CPU_TIME },
		{ VALUE_RUNQ_TIME, FORM_RUNQ_TIME },
		{ VALUE_SLEEP_TIME, FORM_SLEEP_TIME },
	};

	*values = (struct values){ 0 };
	for (size_t i = 0; i < plan->values.count; i++)
		add_typed(values, plan, &plan->values.items[i]);
	values->typed_count = values->count;
	for (size_t i = 0; i < COUNT_OF(builtins); i++) {
		struct named_value *value =
			add(values, strview_of(builtins[i].name), builtins[i].form);

		value->is_on_return = value_is_time(value) || value->form == FORM_SYSERR;
	}
	for (size_t i = 0; i < values->count; i++)
		if (!values->items[i].namesake)
			link_ring(&values->items[i], values->items + values->count, plan->query);
}

struct named_value *values_builtin(const struct values *values, const char *name)
{
	struct named_value *value = &values->items[values->typed_count];

	while (strcmp(value->name, name) != 0)
		value++;
	return value;
}

bool values_are_alike(const struct named_value *a, const struct named_value *b)
{
	return value_is_text(a) == value_is_text(b) && a->count == b->count &&
	       (a->form == FORM_FLOAT) == (b->form == FORM_FLOAT) &&
	       (a->form == FORM_SOCKADDR) == (b->form == FORM_SOCKADDR);
}

void values_mark_key(struct named_value *value)
{
	for (; !value->is_key; value = value->namesake) {
		value->is_key = true;
		value->is_late = false;
	}
}

static bool sees_main_returns(const struct query *query)
{
	for (size_t i = 0; i < query->spec_count; i++)
		if (query->specs[i].side == SIDE_MAIN && query->specs[i].exit)
			return true;
	return false;
}

const char *values_check_used(const struct values *values, const struct query *query)
{
	for (size_t i = 0; i < values->typed_count; i++) {
		const struct named_value *value = &values->items[i];

		if (value->is_used && !values_are_alike(value, value->namesake))
			return failure(
				"%s: is not of one type everywhere; give it one, as in %s:x64",
				value->name, value->name);
	}
	if (!values_builtin(values, "syserr")->is_used || sees_main_returns(query))
		return NULL;
	return query->has_spans
		       ? "syserr: in a span, it needs a probe that has it as a fetch argument"
		       : "syserr: " SYSERR_NEEDS_RETURN;
}

const char *value_check_time(const struct named_value *value, const struct query *query,
			     const char *option)
{
	if (value_is_wait(value) && !query->shows_waits)
		return failure("%s %s is a part of a call's time, so it needs -W", option,
			       value->name);
	if (value_is_time(value) && !query_times_calls(query))
		return failure(
			"%s %s is the time from a call's entry to its return, so it needs -b",
			option, value->name);
	return NULL;
}

struct named_value *values_find(const struct values *values, struct strview name,
				bool prefers_return)
{
	struct named_value *found = NULL;

	for (size_t i = 0; name.length && i < values->count; i++)
		if (strview_is(name, values->items[i].name) &&
		    values->items[i].form != FORM_SELF_TIME && !is_absent(&values->items[i]) &&
		    (!found || (prefers_return && i < values->typed_count)))
			found = &values->items[i];
	return found;
}

const struct named_value *values_of_fetch(const struct values *values, const struct fetch *fetch)
{
	return fetch->value && fetch->value <= values->typed_count
		       ? &values->items[fetch->value - 1]
		       : NULL;
}

const struct named_value *values_using(const struct values *values, enum value_form form)
{
	for (size_t i = 0; i < values->count; i++)
		if (values->items[i].form == form && values->items[i].is_used)
			return &values->items[i];
	return NULL;
}

char *values_names(const struct values *values)
{
	char *names = NULL;

	for (size_t i = 0; i < values->count; i++)
		if (!value_is_time(&values->items[i]) && !is_absent(&values->items[i]) &&
		    values_find(values, value_name(&values->items[i]), false) == &values->items[i])
			text_extend(&names, " ", values->items[i].name);
	return names;
}

const struct fetch *value_fetch_in(const struct named_value *value, const struct fetch_list *list,
				   enum value_part part)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->items[i].value == value->fetch->value && list->items[i].part == part)
			return &list->items[i];
	return NULL;
}

struct strview values_number_type(const struct named_value *value, const struct plan *plan,
				  bool *may_fault)
{
	enum site_role role = value->is_on_return ? ROLE_RETURN : ROLE_ENTRY;
	const struct strview none = { 0 };

	if (value->form != FORM_KERNELS || !value_is_number(value) || value->namesake != value ||
	    value->fetch->length || value->has_functions_type || value->is_computed)
		return none;

	struct strview type = value->fetch->type.name;

	for (const struct site *site = plan->sites; site < plan->sites + plan->site_count; site++) {
		const struct fetch *fetch =
			site->role == role ? value_fetch_in(value, site->fetches, PART_DATA) : NULL;

		if (site->role == role && (!fetch || !strview_equals(fetch->type.name, type)) &&
		    value->varies)
			return none;
		if (fetch && fetch_fallible_reads(fetch, abi_of(&site->target->elf)->stack_pointer))
			*may_fault = true;
	}
	return type.length ? type : strview_of(sizeof(long) == 8 ? "x64" : "x32");
}

static bool is_unsigned_result(const struct named_value *value, const struct points *points)
{
	bool has_signed = false;

	for (const struct point *point = points->items; point < points->items + points->count;
	     point++) {
		if (!value_fetch_in(value, point->on_return, PART_DATA))
			continue;
		if (point->result.kind == RESULT_UNTYPED)
			return true;
		has_signed |= point->result.kind == RESULT_SIGNED;
	}
	return !has_signed;
}

static bool is_unsigned(const struct named_value *value, const struct plan *plan)
{
	if (value->form != FORM_KERNELS || !value_is_number(value) || value->fetch->length ||
	    value->is_computed)
		return false;
	if (value->has_functions_type)
		return is_unsigned_result(value, &plan->points);
	for (const struct site *site = plan->sites; site < plan->sites + plan->site_count; site++) {
		const struct fetch *fetch = value_fetch_in(value, site->fetches, PART_DATA);

		if (fetch && fetch->type.name.length && !strchr("uxb", *fetch->type.name.start))
			return false;
	}
	return !value->fetch->type.name.length || strchr("uxb", *value->fetch->type.name.start);
}

bool values_is_unsigned(const struct named_value *value, const struct plan *plan)
{
	const struct named_value *other = value;

	do {
		if (!is_unsigned(other, plan))
			return false;
	} while ((other = other->namesake) != value);
	return true;
}

bool value_is_void(const struct named_value *value, const struct point *point)
{
	return value->has_functions_type && !value->fetch->typed.start &&
	       point->result.kind == RESULT_NONE;
}

static unsigned needs_of(const struct named_value *value)
{
	if (value->form == FORM_SYSERR)
		return NEEDS_EACH_HIT | NEEDS_ERRORS;
	if (value->form >= FORM_PROBE_TIME)
		return NEEDS_EACH_HIT | NEEDS_CLOCKS | (value_is_wait(value) ? NEEDS_WAITS : 0);
	if (value_is_frames(value))
		return NEEDS_EACH_HIT | NEEDS_ENTRY_VALUES | NEEDS_PID;
	/* The entry may have a pointer, a length or a factor of what is shown at the return. */
	if (value_is_bytes(value) || value->is_computed ||
	    (value_is_field(value) && !value->is_on_return))
		return NEEDS_EACH_HIT | NEEDS_ENTRY_VALUES;
	return NEEDS_EACH_HIT | (value->form == FORM_COMM ? NEEDS_COMM : 0) |
	       (value->form == FORM_PID ? NEEDS_PID : 0);
}

unsigned value_use(struct named_value *value)
{
	struct named_value *other = value;
	unsigned needs = 0;

	do {
		other->is_used = true;
		needs |= needs_of(other);
	} while ((other = other->namesake) != value);
	return needs;
}

bool value_is_text(const struct named_value *value)
{
	const struct fetch *fetch = value->fetch;

	if (value->form != FORM_KERNELS)
		return (value_is_bytes(value) && !fetch->is_out_pointer) ||
		       value_is_frames(value) || value->form == FORM_COMM ||
		       value->form == FORM_SYSERR;
	return fetch->type.is_string || fetch->base == FETCH_COMM ||
	       strview_has_prefix(fetch->spelling, "\\\"");
}

bool value_is_number(const struct named_value *value)
{
	return !value_is_text(value) && (!value->fetch || !value->fetch->type.is_array);
}
