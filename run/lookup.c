#include "run/lookup.h"

#include "run/packed.h"

/* The call that the value would be read from, or NULL. */
static const struct call *owner_of(const struct named_value *value, const struct call *call)
{
	if (call->span && value->side == SIDE_UNTIL)
		return call->span->closer;
	if (call->span || !value->fetch || value->side == call_side(call))
		return call;
	return value->side == SIDE_WITHIN ? call->within : NULL;
}

/* Each value that a span has kept is its number, and then its readings. */
static bool find_kept(struct value_readings *readings, const struct named_value *value,
		      struct span kept)
{
	while (kept.size) {
		uint16_t number;

		memcpy(&number, kept.bytes, sizeof(number));
		kept = span_from(kept, sizeof(number));
		packed_take(readings, &kept);
		if (number == value->fetch->value)
			return true;
	}
	return false;
}

bool value_is_in(const struct named_value *value, const struct call *call)
{
	const struct call *owner = owner_of(value, call);
	struct value_readings readings;

	if (!owner || value_is_common(value))
		return owner;
	if (owner->span)
		return find_kept(&readings, value, owner->span->kept);

	const struct fetch_list *list =
		value->is_on_return ? owner->point->on_return : call_entry_fetches(owner);

	return list && value_fetch_in(value, list, PART_DATA);
}

static void make_unknown(struct value_readings *readings)
{
	readings->is_array = false;
	readings->count = 1;
	readings->items[0] = (struct value_reading){ .kind = READING_UNKNOWN };
}

void value_read_exactly(struct value_readings *readings, const struct named_value *value,
			const struct call *call)
{
	const struct call *owner = value->is_scattered ? owner_of(value, call) : call;

	if (owner && (!owner->span || value_is_common(value)))
		readings_of(readings, value, owner);
	else if (!owner || !find_kept(readings, value, owner->span->kept))
		make_unknown(readings);
}

void value_read_all(struct value_readings *readings, const struct named_value *value,
		    const struct call *call)
{
	const struct named_value *found = value->is_scattered ? NULL : value, *other = value;

	for (bool has_more = !found; has_more; has_more = (other = other->namesake) != value)
		if ((!found || other->side < found->side) && value_is_in(other, call))
			found = other;
	if (found)
		value_read_exactly(readings, found, call);
	else
		make_unknown(readings);
}

struct value_reading value_read(const struct named_value *value, const struct call *call)
{
	struct value_readings readings;

	if (!value->is_scattered)
		return reading_of(value, call, 0);
	value_read_all(&readings, value, call);
	return readings.items[0];
}

static void keep_list(struct outbuf *kept, const struct values *values,
		      const struct fetch_list *list, bool is_on_return, const struct call *call)
{
	struct value_readings readings;

	for (size_t i = 0; list && i < list->count; i++) {
		const struct fetch *fetch = &list->items[i];
		const struct named_value *value = values_of_fetch(values, fetch);

		if (fetch->part != PART_DATA || !value || !value->is_used ||
		    value->is_on_return != is_on_return || value_is_common(value))
			continue;
		readings_of(&readings, value, call);
		memcpy(outbuf_extend(kept, sizeof(fetch->value)), &fetch->value,
		       sizeof(fetch->value));
		packed_put(kept, &readings);
	}
}

void values_keep(struct outbuf *kept, const struct values *values, const struct call *call)
{
	keep_list(kept, values, call_entry_fetches(call), false, call);
	keep_list(kept, values, call->point->on_return, true, call);
	if (call->within)
		keep_list(kept, values, call_entry_fetches(call->within), false, call->within);
}
