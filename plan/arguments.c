#include "plan/arguments.h"

#include <stdlib.h>

#include "kernel/line.h"
#include "plan/argtypes.h"
#include "support/report.h"

#define TOO_MANY "a probe takes no more than the limit of 128 arguments"

enum { MAX_TYPED = 2 * TRACEFS_MAX_ARGUMENTS }; /* for an entry and a return together */

/* To the kernel # starts a comment, a newline another command, and byte 0xA0 another word. */
static bool is_plain_text(const char *operand)
{
	for (struct strview word; (word = strview_next_word(&operand)).length;) {
		AUTOFREE char *text = xasprintf("%.*s", (int)word.length, word.start);

		if (strpbrk(text, "#\xa0") || has_control_characters(text))
			return false;
	}
	return true;
}

const char *arguments_parse(struct fetch_list *typed, char *const *operands, size_t count)
{
	struct fetch fetch;

	*typed = (struct fetch_list){ 0 };
	for (size_t i = 0; i < count; i++) {
		const char *operand = operands[i];

		fetch.typed = strview_of(operand);
		if (!is_plain_text(operand))
			return fetch_blame(
				&fetch,
				"a fetch argument cannot hold a newline, a # or a control byte");
		for (struct strview word; (word = strview_next_word(&operand)).length;) {
			const char *cause = fetch_parse(&fetch, word);

			if (typed->count == MAX_TYPED)
				cause = TOO_MANY;
			if (cause)
				return fetch_blame(&fetch, cause);
			fetch_list_add(typed, &fetch);
		}
	}
	return NULL;
}

static void set_register(struct fetch *fetch, struct strview name)
{
	fetch->base = FETCH_REGISTER;
	fetch->register_name = name;
	fetch->spelling = (struct strview){ 0 };
}

/* Gives a 32-bit value its type, or a 64-bit kernel would record the neighbouring half too. */
static void keep_low_half(struct fetch *fetch)
{
	if (!fetch->type.name.start && !fetch->depth)
		fetch->type.name = strview_of("x32");
}

static void place_on_stack(struct placed_arguments *placed, struct fetch *fetch,
			   const struct elf *elf, const struct abi *abi, unsigned offset)
{

	/* A narrow type would read the wrong end of a big-endian slot; $stackN reads all of it. */
	if (elf->file.big_endian && abi->word_size == 8) {
		fetch->base = FETCH_STACK_SLOT;
		fetch->number = offset / 8;
		fetch->spelling = (struct strview){ 0 };
		return;
	}
	if (abi->word_size == 4) {
		keep_low_half(fetch);
		placed->follows_narrow_stack_slot |= fetch->depth > 0;
	}
	set_register(fetch, strview_of(abi->stack_pointer));
	fetch_dereference_base(fetch, (int32_t)offset);
}

static const char *place_argument(struct placed_arguments *placed, struct fetch *fetch,
				  const struct argument_rules *rules, const struct abi *abi)
{
	struct argument_places places = abi_argument_places(abi, rules->convention);
	unsigned number = (unsigned)fetch->number;

	if (!fetch->number)
		return "arguments are numbered from 1";
	if (!rules->wants_entry)
		return NOT_AT_RETURN;
	if (!places.registers)
		return UNKNOWN_CONVENTION;
	if (fetch->number > MAX_ARGUMENT_NUMBER)
		return "arguments are numbered up to the limit of 128";
	if (rules->scope)
		number = variables_word(rules->scope, fetch)->plain_number;
	for (struct strview name; (name = strview_next_word(&places.registers)).length;) {
		if (--number == 0) {
			set_register(fetch, name);
			return NULL;
		}
	}
	place_on_stack(placed, fetch, rules->elf, abi,
		       places.stack_start + (number - 1) * abi->word_size);
	return NULL;
}

static void use_kernels_register_name(struct fetch *fetch, const struct abi *abi)
{
	const char *names = abi->other_names;

	for (struct strview row; (row = strview_next_word(&names)).length;) {
		const char *mark = strpbrk(row.start, "=/");

		if (!strview_equals(strview_between(row.start, mark), fetch->register_name))
			continue;
		set_register(fetch, strview_between(mark + 1, row.start + row.length));
		if (*mark == '/')
			keep_low_half(fetch);
		return;
	}
}

static const char *place_result(struct fetch *fetch, const struct argument_rules *rules,
				const struct abi *abi)
{
	/* The kernel judges its own spelling. */
	if (!strview_is(fetch->spelling, "$retval")) {
		if (!rules->wants_return)
			return "an entry probe has no return value; use -r or -b";
		fetch->spelling = (struct strview){ 0 };
	}
	if (fetch->number == UINT64_MAX)
		return "the words of a result are numbered from 1";
	if (!fetch->number)
		return NULL;

	struct strview name = abi_further_result(abi, rules->convention, fetch->number);

	if (!name.length || rules->has_other_conventions)
		return "where these functions return that word is not known; name its register, as in retval:bytes:%REGISTER with -r";
	set_register(fetch, name);
	fetch->is_result = true;
	return NULL;
}

static const char *place_base(struct placed_arguments *placed, struct fetch *fetch,
			      const struct argument_rules *rules)
{
	const struct abi *abi = abi_of(rules->elf);

	if (variables_own(rules->scope, fetch)) {
		const char *cause = variables_place(rules->scope, fetch);

		if (cause)
			return cause;
		if (rules->elf->word_size == 4 && fetch->depth > 1)
			placed->follows_narrow_stack_slot = true;
	}
	if (fetch->base == FETCH_ARGUMENT)
		return place_argument(placed, fetch, rules, abi);
	if (fetch->base == FETCH_REGISTER)
		use_kernels_register_name(fetch, abi);
	if (fetch->form == FORM_SYSERR && !rules->wants_return)
		return SYSERR_NEEDS_RETURN;
	return fetch->base == FETCH_RETVAL ? place_result(fetch, rules, abi) : NULL;
}

/* The kernel reads strings and arrays from memory only, so a pointer to one must be followed. */
static bool needs_following(const struct fetch *fetch)
{
	return (fetch->type.is_string || fetch->type.is_array) && !fetch->depth &&
	       fetch->base != FETCH_OTHER && fetch->base != FETCH_COMM &&
	       fetch->base != FETCH_IMMEDIATE;
}

static unsigned count_values(const struct fetch_list *list)
{
	unsigned count = 0;

	for (size_t i = 0; i < list->count; i++)
		count += list->items[i].part == PART_DATA;
	return count;
}

/*
 * A bare argN or retvalN is named after itself, a variable has its label, and the kernel names the
 * rest argN by position. Where two clash, the later one gets a number.
 */
static void choose_name(struct fetch *fetch, const struct fetch_list *earlier)
{
	bool is_bare = fetch->base == FETCH_ARGUMENT && !fetch->depth;
	unsigned number = is_bare ? (unsigned)fetch->number : count_values(earlier) + 1, copy = 1;

	if (fetch->base == FETCH_RETVAL && fetch->number && !fetch->depth && !*fetch->name)
		sprintf(fetch->name, "retval%u", (unsigned)fetch->number + 1);
	fetch->is_named = is_bare || *fetch->name;
	if (!*fetch->name)
		sprintf(fetch->name, "arg%u", number);

	char *end = fetch->name + strnlen(fetch->name, sizeof(fetch->name) - sizeof("_255"));

	for (; fetch_list_has_name(earlier, fetch->name); fetch->is_named = true)
		sprintf(end, "_%u", (uint8_t)++copy);
}

static struct fetch_list *list_for(struct placed_arguments *placed, const struct fetch *fetch,
				   const struct argument_rules *rules)
{
	return rules->wants_return && (fetch->base == FETCH_RETVAL || fetch_is_syserr(fetch) ||
				       !rules->wants_entry)
		       ? &placed->on_return
		       : &placed->on_entry;
}

static const char *place_part(struct placed_arguments *placed, struct fetch *fetch,
			      const struct argument_rules *rules)
{
	struct fetch_list *list = list_for(placed, fetch, rules);

	if (list->count == TRACEFS_MAX_ARGUMENTS)
		return TOO_MANY;
	if (needs_following(fetch))
		fetch_dereference_base(fetch, 0);

	const char *cause = place_base(placed, fetch, rules);

	if (cause)
		return cause;
	if (line_body_length(fetch) > TRACEFS_MAX_ARGUMENT_BODY)
		return "it is longer than the kernel's limit of 63 bytes";
	fetch_list_add(list, fetch);
	return NULL;
}

static uint16_t number_value(const struct fetch_list *list, size_t data, bool is_on_return,
			     const struct argument_rules *rules)
{
	if (!rules->values)
		return 0;

	uint16_t number = plan_values_number(rules->values, &list->items[data], list, is_on_return,
					     rules->side);

	/* What is placed for one site need not be readable at the next. */
	if (number && rules->scope && !is_on_return)
		rules->values->items[number - 1].varies = true;
	for (size_t i = data; number && i < list->count; i++)
		rules->values->items[number - 1].is_computed |=
			list->items[i].formula || list->items[i].factor.start;
	return number;
}

static void give_number(struct fetch_list *list, size_t first, uint16_t number)
{
	for (size_t i = first; i < list->count; i++)
		list->items[i].value = number;
}

void arguments_add_absent(struct fetch_list *list, const struct fetch *typed,
			  const struct argument_rules *rules)
{
	struct fetch fetch = *typed;

	if (!typed->is_named)
		choose_name(&fetch, list);
	fetch.base = FETCH_ABSENT;
	fetch.type = (struct fetch_type){ .name = strview_of("?") };
	fetch.form = FORM_KERNELS;
	fetch.length = 0;
	fetch.factor = (struct strview){ 0 };
	if (list->count == TRACEFS_MAX_ARGUMENTS)
		return;
	fetch_list_add(list, &fetch);
	give_number(list, list->count - 1, number_value(list, list->count - 1, false, rules));
}

const char *arguments_place_one(struct placed_arguments *placed, const struct fetch *typed,
				const struct argument_rules *rules)
{
	struct fetch parts[PART_COUNT] = { *typed };
	size_t entry_count = placed->on_entry.count, return_count = placed->on_return.count;

	if (!typed->is_named)
		choose_name(parts, list_for(placed, typed, rules));

	/* Even -n must refuse a product: the kernel would take its line, with one factor. */
	const char *cause = rules->is_run         ? argtypes_split(parts, rules->elf)
			    : typed->factor.start ? NEEDS_RUN
						  : NULL;

	if (!cause)
		variables_add_inputs(rules->scope, parts);

	/* Some parts of a return's value, such as its pointer, may be fetched at the entry. */
	bool is_on_return = list_for(placed, &parts[PART_DATA], rules) == &placed->on_return;

	for (struct fetch *part = parts; !cause && part < parts + PART_COUNT; part++)
		if (part == parts || part->part)
			cause = place_part(placed, part, rules);
	if (!cause && parts[PART_DATA].form == FORM_RESULT && parts[PART_POINTER].formula)
		cause = "the pointer is computed here, so the kernel cannot keep it for the return";
	if (cause) {
		placed->on_entry.count = entry_count;
		placed->on_return.count = return_count;
		return cause;
	}

	uint16_t number = is_on_return ? number_value(&placed->on_return, return_count, true, rules)
				       : number_value(&placed->on_entry, entry_count, false, rules);

	give_number(&placed->on_entry, entry_count, number);
	give_number(&placed->on_return, return_count, number);
	return NULL;
}

const char *arguments_place(struct placed_arguments *placed, const struct fetch_list *typed,
			    const struct argument_rules *rules)
{
	struct fetch result = { .base = FETCH_RETVAL };
	bool lacks_result = rules->wants_result && rules->wants_return;

	for (size_t i = 0; i < typed->count; i++) {
		const char *cause = arguments_place_one(placed, &typed->items[i], rules);

		if (cause)
			return fetch_blame(&typed->items[i], cause);
	}
	return lacks_result && !placed->on_return.count
		       ? arguments_place_one(placed, &result, rules)
		       : NULL;
}

void arguments_free(struct placed_arguments *placed)
{
	free(placed->on_entry.items);
	free(placed->on_return.items);
}

static void skip_return_address(struct fetch *fetch, const struct exit_rules *rules)
{
	if (fetch->base == FETCH_STACK_SLOT) {
		set_register(fetch, strview_of(rules->abi->stack_pointer));
		fetch_dereference_base(fetch,
				       (int32_t)(fetch->number * sizeof(long) + rules->unpopped));
	} else if (fetch->depth &&
		   (fetch->base == FETCH_STACK ||
		    (fetch->base == FETCH_REGISTER &&
		     strview_is(fetch->register_name, rules->abi->stack_pointer)))) {
		fetch_shift_base(fetch, (int32_t)rules->unpopped);
	}
}

bool arguments_at_exit(struct fetch_list *list, const struct fetch_list *on_return,
		       const struct exit_rules *rules)
{
	bool uses_stack_result = false;

	for (size_t i = 0; i < on_return->count; i++) {
		struct fetch *fetch = fetch_list_add(list, &on_return->items[i]);

		if (fetch->base == FETCH_RETVAL) {
			fetch->spelling = strview_of(rules->base);
			if (!rules->result_offset)
				continue;
			uses_stack_result = true;
			if (rules->abi->word_size == 4)
				keep_low_half(fetch);
			fetch_dereference_base(fetch, (int32_t)rules->result_offset);
		} else if (rules->unpopped) {
			skip_return_address(fetch, rules);
		}
	}
	return uses_stack_result;
}
