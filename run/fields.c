#include "run/fields.h"

#include <inttypes.h>
#include <stdlib.h>

#include "plan/restate.h"
#include "support/report.h"

enum { MAX_FIXED_SIZE = 3072 }; /* of a record, less its strings' text */

/*
 * A string fallback also has each string's first words as fields, for its filter to test. A filter
 * must fit a page, which limits them.
 */
enum { MOST_WORDS = 8, ALL_WORDS = 16, STRING_FIELDS_BEFORE_WORDS = 2 };

struct field_builder {
	struct fetch_list *list;
	struct event_layout *layout;
	const struct run_plan *run;
	unsigned size;
};

static bool has_all_values(const struct event_layout *layout)
{
	return layout->kind <= EVENT_RETURN || layout->kind == EVENT_STRING_FALLBACK;
}

static const struct fault_fields *fault_fields_of(const struct run_plan *run,
						  const struct site *site)
{
	return run->faults.by_site[site - run->plan->sites];
}

void fields_prepare(struct event_layout *layout, const struct run_plan *run,
		    const struct event *event)
{
	for (size_t i = 0; has_all_values(layout) && i < event->site_count; i++) {
		const struct fault_fields *fields = fault_fields_of(run, &event->sites[i]);

		if (!fields)
			continue;
		layout->faults = &run->faults;
		if (fields->pointers.count > layout->pointer_count)
			layout->pointer_count = (unsigned)fields->pointers.count;
		if (fields->checks.count > layout->check_count)
			layout->check_count = (unsigned)fields->checks.count;
	}
}

/* Of all but the last. */
static bool has_field(const struct fetch_list *list, const char *name)
{
	return fetch_list_has_name(&(struct fetch_list){ list->items, list->count - 1 }, name);
}

/* With no `name`, or one that another probe's value has taken, the field gets ours and a number. */
static void add(struct field_builder *builder, const struct fetch *fetch, const char *name)
{
	struct fetch_list *list = builder->list;

	fetch_list_add(list, fetch);

	struct fetch *added = &list->items[list->count - 1];

	added->is_named = true;
	if (name && !has_field(list, name))
		memcpy(added->name, name, sizeof(added->name));
	else
		snprintf(added->name, sizeof(added->name), "%s%u", builder->run->prefix,
			 (unsigned)list->count - 1);
	builder->size += fetch_size(fetch);
}

static void add_register(struct field_builder *builder, const char *name)
{
	add(builder, &(struct fetch){ .base = FETCH_REGISTER, .register_name = strview_of(name) },
	    NULL);
}

static void add_own(struct field_builder *builder, const struct site *site, unsigned count)
{
	struct fetch fetch = { .base = FETCH_IMMEDIATE,
			       .number = (uint64_t)(site - builder->run->plan->sites),
			       .type.name = strview_of("u32") };

	add(builder, &fetch, NULL);
	fetch.type.name = (struct strview){ 0 };
	for (unsigned i = FIELD_STACK; i < count && i <= FIELD_COMM; i++) {
		fetch.base = i == FIELD_STACK ? FETCH_STACK : FETCH_COMM;
		/* A callee has the thread's name from its caller, to spare the buffer. */
		if (i == FIELD_COMM && site->caller && count == FIELD_COMM + 1)
			break;
		add(builder, &fetch, NULL);
	}
	if (count <= FIELD_GOROUTINE)
		return;
	fetch = (struct fetch){ .base = FETCH_REGISTER,
				.register_name =
					strview_of(abi_of(&site->target->elf)->goroutine) };
	add(builder, &fetch, NULL);
	/*
	 * A goroutine's struct starts with the bounds of its stack. In C, the register holds
	 * anything.
	 */
	if ((site->role == ROLE_ENTRY || site->role == ROLE_UNWIND || site->caller) &&
	    site->point->convention == CONVENTION_GO_REGISTERS)
		fetch_dereference(&fetch, (int32_t)site->target->elf.word_size);
	add(builder, &fetch, NULL);
}

/*
 * A call's return address: as its entry has it, in a link register or else on the stack; or as the
 * address of a site after the call.
 */
static void add_return_address(struct field_builder *builder, const struct site *site)
{
	const struct arch *arch = site->target->arch;
	const char *names = arch->unwind.names;
	struct strview name = strview_next_word(&names);
	struct fetch fetch = { .base = FETCH_STACK };

	for (unsigned i = 0; site->role == ROLE_ENTRY && i <= UNWIND_RETURN; i++)
		name = strview_next_word(&names);
	if (name.length)
		fetch = restate_unwind_register(site, name);
	else
		fetch_dereference(&fetch, site_frame_size(site));
	fetch.type.name = strview_of("x32");
	builder->layout->return_field = (unsigned)builder->list->count;
	add(builder, &fetch, NULL);
}

/* These fields come before the user's strings, since a long one leaves no room after it. */
static void add_fault_fields(struct field_builder *builder, const struct site *site)
{
	const struct fault_fields *own = fault_fields_of(builder->run, site);
	struct event_layout *layout = builder->layout;
	bool has_references = layout->check_count && !builder->run->faults.checks_edges;
	size_t count = own && layout->check_count ? own->checks.count : 0;
	struct fetch_list all = { 0 };

	for (size_t i = 0; i < layout->pointer_count; i++)
		fetch_list_add(&all, own && i < own->pointers.count
					     ? &own->pointers.items[i]
					     : &(struct fetch){ .base = FETCH_IMMEDIATE });
	if (has_references)
		readcheck_add_references(&all);
	for (size_t i = 0; i < count; i++)
		fetch_list_add(&all, &own->checks.items[i]);
	for (; count < layout->check_count; count += 2)
		(has_references ? readcheck_add_filler : edgecheck_add_filler)(&all);
	if (has_references)
		readcheck_add_end(&all);
	layout->first_pointer = (unsigned)builder->list->count;
	for (size_t i = 0; i < all.count; i++)
		add(builder, &all.items[i], NULL);
	free(all.items);
}

/* On a 32-bit machine, a 64-bit result has its upper half in a second register. */
static void add_upper_half(struct field_builder *builder, const struct named_value *value)
{
	builder->layout->field_of[value->fetch->value][PART_UPPER_HALF] =
		(uint8_t)builder->list->count;
	add_register(builder, value->upper_half);
}

/*
 * The value that a fetch serves, or NULL if this event does not record it. Only a hit's own event
 * and its string fallback have every value.
 */
static const struct named_value *recorded_value(const struct field_builder *builder,
						const struct fetch *fetch)
{
	const struct run_plan *run = builder->run;
	const struct named_value *value = values_of_fetch(&run->values, fetch);

	if (!value || !value->is_used || !fetch_is_real(fetch) ||
	    builder->layout->kind == EVENT_SYNTH_TRIGGER)
		return NULL;
	return has_all_values(builder->layout) ||
			       (value->is_in_kernels_filter && run->filter.kernels_text)
		       ? value
		       : NULL;
}

/* Each element of an array of strings is a string to itself. */
static void add_fallback_string(struct field_builder *builder, const struct fetch *string,
				unsigned element)
{
	const struct event_layout *layout = builder->layout;
	struct fetch text = *string, pointer = { .base = FETCH_IMMEDIATE, .number = UINT32_MAX };

	if (string->type.is_array) {
		fetch_shift(&text, (int32_t)(element * sizeof(long)));
		fetch_dereference(&text, 0);
	}
	if (text.depth) {
		pointer = text;
		pointer.depth--;
		pointer.type = (struct fetch_type){ 0 };
	}
	fetch_copy_bytes(&text, layout->fallback_size);
	add(builder, &text, NULL);
	add(builder, &pointer, NULL);
	text.type = (struct fetch_type){ .name = strview_of("x64") };
	for (unsigned i = STRING_FIELDS_BEFORE_WORDS; i < layout->string_fields; i++) {
		add(builder, &text, NULL);
		fetch_shift(&text, 8);
	}
}

static const char *add_fallback_strings(struct field_builder *builder,
					const struct fetch_list *users)
{
	struct event_layout *layout = builder->layout;
	unsigned count = 0, words = MOST_WORDS;

	for (size_t i = 0; i < users->count; i++) {
		const struct fetch *fetch = &users->items[i];

		if (!recorded_value(builder, fetch) || !fetch_reads_string(fetch))
			continue;
		count += fetch_element_count(fetch);
		if (!fetch->depth && fetch->type.is_array)
			return "an array of strings has no pointer";
		words = fetch->depth ? words : 0;
	}
	if (!count)
		return "";
	words = words * count > ALL_WORDS ? ALL_WORDS / count : words;

	int room = (MAX_FIXED_SIZE - (int)builder->size) / (int)count / 8 - (int)words - 1;

	if (room < (int)words || room < 1)
		return "the other values leave no room";
	layout->fallback_size = (unsigned)(room < FETCH_MAX_COPY / 8 ? 8 * room : FETCH_MAX_COPY);
	layout->string_fields = STRING_FIELDS_BEFORE_WORDS + words;
	for (size_t i = 0; i < users->count; i++) {
		const struct fetch *fetch = &users->items[i];

		if (!recorded_value(builder, fetch) || !fetch_reads_string(fetch))
			continue;
		layout->field_of[fetch->value][PART_DATA] = (uint8_t)builder->list->count;
		for (unsigned element = 0; element < fetch_element_count(fetch); element++)
			add_fallback_string(builder, fetch, element);
	}
	return NULL;
}

static void add_stack_piece(struct field_builder *builder, const struct site *site)
{
	const char *names = site->target->arch->unwind.names;
	unsigned start = builder->layout->piece * (unsigned)STACK_PIECE_SIZE;
	unsigned end = builder->run->stack_size;

	for (unsigned i = 0; i <= UNWIND_REGISTERS; i++) {
		struct fetch fetch = restate_unwind_register(site, strview_next_word(&names));

		add(builder, &fetch, NULL);
	}
	end = end - start < STACK_PIECE_SIZE ? end : start + STACK_PIECE_SIZE;
	for (; start < end; start += FETCH_MAX_COPY) {
		struct fetch fetch = { .base = FETCH_STACK };

		fetch_dereference(&fetch, (int32_t)start + site_frame_size(site));
		fetch_copy_bytes(&fetch,
				 end - start < FETCH_MAX_COPY ? end - start : FETCH_MAX_COPY);
		add(builder, &fetch, NULL);
	}
}

const char *fields_of_site(struct fetch_list *list, struct event_layout *layout,
			   const struct run_plan *run, const struct site *site)
{
	struct field_builder builder = { list, layout, run, 0 };
	const struct fetch_list *users = site->fetches;
	unsigned own_count = layout->kind == EVENT_STACK ? 1 : run->own_field_count;
	bool bounds_strings = layout->kind == EVENT_STRING_FALLBACK || run->bounds_strings;
	const char *err;
	bool has_copies = false;

	*list = (struct fetch_list){ 0 };
	add_own(&builder, site, own_count);
	if (layout->kind != EVENT_STACK && layout->kind != EVENT_SYNTH_TRIGGER &&
	    (site_is_after_call(site) || (site->role == ROLE_ENTRY && run->plan->call_sites)))
		add_return_address(&builder, site);
	if (layout->kind != EVENT_STACK && site_is_conditional(site)) {
		layout->flags_field = (unsigned)list->count;
		add_register(&builder, site->stretch->condition.register_name);
	}
	add_fault_fields(&builder, site);
	own_count = (unsigned)list->count;
	layout->first_value = own_count;
	for (size_t i = 0; i < users->count; i++) {
		const struct fetch *fetch = &users->items[i];
		const struct named_value *value = recorded_value(&builder, fetch);

		if (!value || (bounds_strings && fetch_reads_string(fetch)))
			continue;
		layout->field_of[fetch->value][fetch->part] = (uint8_t)list->count;
		add(&builder, fetch, fetch->part == PART_DATA ? value->name : NULL);
		if (value->upper_half)
			add_upper_half(&builder, value);
		has_copies |= fetch->form > FORM_FLOAT;
	}
	layout->first_own = (unsigned)list->count;
	for (size_t i = 0; site->role > ROLE_RETURN && i < users->count; i++)
		add(&builder, &users->items[i], NULL);
	if (layout->kind == EVENT_STACK)
		add_stack_piece(&builder, site);
	if (bounds_strings && (err = add_fallback_strings(&builder, users))) {
		if (layout->kind == EVENT_STRING_FALLBACK)
			return err;
		if (*err)
			return failure(FETCH_PANIC_CAUSE ", and no fixed length can be copied: %s",
				       err);
	}
	layout->field_count = (unsigned)list->count;
	/* Linux 6.1 would silently drop the last arguments, and 5.10 every record. */
	if (list->count > TRACEFS_MAX_ARGUMENTS)
		return failure("too many fetch arguments: a probe of this run can have %u",
			       own_count < TRACEFS_MAX_ARGUMENTS ? TRACEFS_MAX_ARGUMENTS - own_count
								 : 0);
	if (has_copies && builder.size > MAX_FIXED_SIZE)
		return "the values take more than the kernel's limit of 3,072 bytes a hit; "
		       "each whose length varies takes 528";
	return NULL;
}

/* A string may be too long only if its first words hold no NUL, and a fault reads as all NULs. */
char *fields_fallback_filter(const struct event_layout *fallback, const struct run_plan *run)
{
	char *filter = NULL, test[sizeof("!(own4294967295_4294967295&0xff00000000000000)")];

	for (unsigned first = fallback->first_own;
	     fallback->string_fields > STRING_FIELDS_BEFORE_WORDS && first < fallback->field_count;
	     first += fallback->string_fields) {
		unsigned word = first + STRING_FIELDS_BEFORE_WORDS;
		const char *connective = "||";

		sprintf(test, "%s%u==0", run->prefix, word);
		text_extend(&filter, connective, test);
		for (; word < first + fallback->string_fields; word++)
			for (uint64_t mask = UINT8_MAX; mask; mask <<= 8, connective = "&&") {
				sprintf(test, "%s%u&%#" PRIx64, run->prefix, word, mask);
				text_extend(&filter, connective, test);
			}
	}
	return filter;
}
