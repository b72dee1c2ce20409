#include "run/values.h"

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
		value->upper_half = abi->second_result[CONVENTION_C];
}

static void add_typed(struct values *values, const struct plan *plan,
		      const struct plan_value *planned)
{
	const struct fetch *fetch = &planned->fetch;
	struct named_value *value = add(values, strview_of(fetch->name), fetch->form);

	value->fetch = fetch;
	value->word_size = (uint8_t)plan->points.items->target->elf.word_size;
	value->is_on_return = planned->is_on_return;
	value->varies = planned->varies;
	value->is_computed = planned->is_computed;
	if (fetch->form <= FORM_FLOAT)
		value->count = (uint8_t)fetch_element_count(fetch);
	if (fetch->base == FETCH_RETVAL && !fetch->depth && fetch->form == FORM_KERNELS)
		describe_result(value, &plan->points);
}

void values_make(struct values *values, const struct plan *plan)
{
	static const struct {
		const char *name;
		enum value_form form;
	} builtins[] = {
		{ "caller", FORM_CALLER },
		{ "stack", FORM_STACK },
		{ "comm", FORM_COMM },
		{ "pid", FORM_PID },
		{ "tid", FORM_TID },
		{ VALUE_TIME, FORM_TIME },
		{ VALUE_SELF_TIME, FORM_SELF_TIME },
	};

	*values = (struct values){ 0 };
	for (size_t i = 0; i < plan->values.count; i++)
		add_typed(values, plan, &plan->values.items[i]);
	values->typed_count = values->count;
	for (size_t i = 0; i < COUNT_OF(builtins); i++) {
		struct named_value *value =
			add(values, strview_of(builtins[i].name), builtins[i].form);

		value->is_on_return = value_is_time(value);
	}
}

struct named_value *values_builtin(const struct values *values, const char *name)
{
	struct named_value *value = &values->items[values->typed_count];

	while (strcmp(value->name, name) != 0)
		value++;
	return value;
}

static bool is_absent(const struct named_value *value)
{
	return value->fetch && value->fetch->base == FETCH_ABSENT;
}

/* Whether some sites have another value under this one's name, which a user would take for it. */
static bool has_namesake(const struct values *values, const struct named_value *value)
{
	for (const struct named_value *other = value + 1;
	     other < values->items + values->typed_count; other++)
		if (other->varies && other->is_on_return == value->is_on_return &&
		    !is_absent(other) && !strcmp(value->name, other->name))
			return true;
	return false;
}

const char *values_check_names(const struct values *values)
{
	for (size_t i = 0; i < values->typed_count; i++) {
		const struct named_value *value = &values->items[i];

		if (value->is_used && value->varies && has_namesake(values, value))
			return failure(
				"%s: is not of one type everywhere; give it one, as in %s:x64",
				value->name, value->name);
	}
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
		if (!value_is_time(&values->items[i]) && !is_absent(&values->items[i]))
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

	if (value->form != FORM_KERNELS || !value_is_number(value) || value->fetch->length ||
	    value->has_functions_type || value->is_computed)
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

bool values_is_unsigned(const struct named_value *value, const struct plan *plan)
{
	if (value->has_functions_type) {
		bool has_signed = false;

		for (size_t i = 0; i < plan->points.count; i++) {
			if (plan->points.items[i].result.kind == RESULT_UNTYPED)
				return true;
			has_signed |= plan->points.items[i].result.kind == RESULT_SIGNED;
		}
		return !has_signed;
	}

	struct strview type = values_number_type(value, plan, &(bool){ false });

	return type.length && strchr("uxb", *type.start);
}

bool value_is_void(const struct named_value *value, const struct point *point)
{
	return value->has_functions_type && !value->fetch->typed.start &&
	       point->result.kind == RESULT_NONE;
}

unsigned value_use(struct named_value *value)
{
	value->is_used = true;
	if (value_is_frames(value))
		return NEEDS_EACH_HIT | NEEDS_ENTRY_VALUES | NEEDS_PID;
	/* The entry may have the pointer or the length of bytes that are shown at the return. */
	if (value_is_bytes(value) || (value_is_field(value) && !value->is_on_return))
		return NEEDS_EACH_HIT | NEEDS_ENTRY_VALUES;
	return NEEDS_EACH_HIT | (value->form == FORM_COMM ? NEEDS_COMM : 0) |
	       (value->form == FORM_PID ? NEEDS_PID : 0);
}

bool value_is_text(const struct named_value *value)
{
	const struct fetch *fetch = value->fetch;

	if (value->form != FORM_KERNELS)
		return value_is_bytes(value) || value_is_frames(value) || value->form == FORM_COMM;
	return fetch->type.is_string || fetch->base == FETCH_COMM ||
	       strview_has_prefix(fetch->spelling, "\\\"");
}

bool value_is_number(const struct named_value *value)
{
	return !value_is_text(value) && (!value->fetch || !value->fetch->type.is_array);
}
