#include "plan/variables.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "arch/registers.h"
#include "find/globals.h"
#include "find/operands.h"
#include "plan/argtypes.h"
#include "plan/computed.h"
#include "support/report.h"

static bool is_at_marker(const struct dwarf_scope *scope)
{
	return scope->insn_site && scope->insn_site->kind == INSN_SITE_USDT;
}

const struct word_place *variables_word(const struct dwarf_scope *scope, const struct fetch *fetch)
{
	return &scope->words.items[fetch->number - 1];
}

bool variables_own(const struct dwarf_scope *scope, const struct fetch *fetch)
{
	if (!scope || fetch->base != FETCH_ARGUMENT)
		return scope && fetch->base == FETCH_VARIABLE;
	if (is_at_marker(scope))
		return true;
	if (!scope->wants_entry || fetch->number - 1 >= MAX_ARGUMENT_NUMBER)
		return false;
	return variables_word(scope, fetch)->lack || !variables_word(scope, fetch)->plain_number;
}

/*
 * DWARF may place a parameter only past the prologue, as clang does for those on the stack. At the
 * entry it is then where the calling convention has it.
 */
static const char *evaluate_variable(const struct dwarf_scope *scope, struct strview path,
				     struct dwarf_value *value)
{
	struct dwarf *dwarf = scope->file->set->debuginfo.dwarf;
	const char *cause = dwarf_value(dwarf, &scope->site, path, value);
	struct dwarf_passed passed;

	if (!cause || errno != ENODATA || scope->insn_site || scope->site.sees_locals)
		return cause;
	words_passed(&passed, scope->point);
	if (!dwarf_passed_value(dwarf, &scope->site, &passed, path, value))
		return NULL;
	return dwarf_value(dwarf, &scope->site, path, value);
}

/* A name that the site's scope does not know may be any global's. */
static const char *evaluate_name(const struct dwarf_scope *scope, struct strview path,
				 struct dwarf_value *value)
{
	const char *cause = scope->no_scope_reason ? scope->no_scope_reason
						   : evaluate_variable(scope, path, value);

	if (!cause || errno != ENOENT)
		return cause;

	AUTOFREE char *unknown = xstrdup(cause);

	cause = globals_value(scope->file->globals, path, scope->site.address, value);
	return cause && errno == ENOENT ? failure("%s", unknown) : cause;
}

/* Once the value is known to exist, errno is ENODATA, also for the failures that follow. */
static const char *evaluate(const struct dwarf_scope *scope, const struct fetch *fetch,
			    struct dwarf_value *value)
{
	const struct insn_site *insn_site = scope->insn_site;
	const char *cause;

	*value = (struct dwarf_value){ 0 };
	errno = ENOENT;
	if (fetch->base == FETCH_VARIABLE) {
		if ((cause = evaluate_name(scope, fetch->path, value)))
			return cause;
	} else if (!is_at_marker(scope)) {
		const struct word_place *word = variables_word(scope, fetch);

		value->place = word->place;
		value->size = word->size;
		cause = word->lack;
	} else {
		struct strview operand = operands_nth(insn_site, fetch->number);

		if (!operand.length)
			return failure("the marker has no such argument, only '%.400s'",
				       insn_site->operands);
		cause = operand_value(scope->file->globals, scope->target, insn_site, operand,
				      value);
	}
	if (!cause)
		cause = globals_redirect(scope->file->globals, &value->place);
	if (!cause && value->kind == DWARF_COUNTED)
		cause = globals_redirect(scope->file->globals, &value->length);
	for (unsigned i = 0; !cause && i < value->computation.input_count; i++)
		cause = globals_redirect(scope->file->globals, &value->computation.inputs[i]);
	if (scope->target->elf.type != ET_EXEC)
		computed_rebase(value, scope->site.address);
	errno = ENODATA;
	return cause;
}

/* Names the fetch after the last word of its path, as far as the kernel takes that. */
static void take_label(struct fetch *fetch)
{
	const char *end = fetch->path.start + fetch->path.length, *start = end;

	while (start > fetch->path.start && start[-1] != '.' && start[-1] != '>')
		start--;
	for (size_t i = 0; start + i < end && i < TRACEFS_MAX_ARGUMENT_NAME; i++)
		fetch->name[i] = isalnum((unsigned char)start[i]) ? start[i] : '_';
}

static const char *adopt_number(const struct dwarf_scope *scope, struct fetch *fetch,
				const struct dwarf_value *value)
{
	static const char letters[] = { [DWARF_UNSIGNED] = 'u',
					[DWARF_SIGNED] = 's',
					[DWARF_POINTER] = 'x',
					[DWARF_FLOAT] = 'x' };
	uint64_t size = value->size;
	unsigned bits = 8 * (unsigned)size;

	if (size > 8 || !size || size & (size - 1) || (value->kind == DWARF_FLOAT && size < 4))
		return "the kernel has no type of its size";

	/* A formula takes a field's bits itself. */
	uint8_t bit_count = computed_is(value, &value->place) ? 0 : value->bit_count;
	AUTOFREE char *type = bit_count ? xasprintf("b%u@%u/%u", bit_count, value->bit_shift, bits)
					: xasprintf("%c%u", letters[value->kind], bits);

	fetch->type.name = strview_of(functions_intern(scope->file->set, type)->name);
	if (value->kind == DWARF_FLOAT && scope->is_run)
		fetch->form = FORM_FLOAT;
	if (value->kind == DWARF_SIGNED)
		fetch->length = bit_count;
	return fetch->length && !scope->is_run ? NEEDS_RUN : NULL;
}

/* A type that does not fit the symbol would show its neighbours. */
static const char *check_untyped(const struct dwarf_scope *scope, const struct fetch *fetch,
				 const struct dwarf_value *value)
{
	struct strview type = fetch->type.name;
	bool is_number = !fetch->depth && (computed_suits(fetch) || wordlist_has("f32 f64", type));
	unsigned size = is_number ? fetch_size(fetch) : scope->target->elf.word_size;

	if (!type.start && !fetch->depth && !fetch->factor.start)
		return "no DWARF gives this global a type, so it needs one, such as :s32 or :string";
	if (value->kind == DWARF_AGGREGATE || !type.start || size <= value->size ||
	    (!fetch->depth && (strview_is(type, "char") || memchr(type.start, '@', type.length))))
		return NULL;
	return failure("it has only %u byte%s%s", (unsigned)value->size,
		       value->size == 1 ? "" : "s", is_number ? "" : ", so it is no pointer");
}

const char *variables_adopt(const struct dwarf_scope *scope, struct fetch *fetch)
{
	struct dwarf_value value;
	const char *cause;

	if (!variables_own(scope, fetch))
		return NULL;
	if (fetch->base == FETCH_VARIABLE && !*fetch->name)
		take_label(fetch);
	if ((cause = evaluate(scope, fetch, &value)) ||
	    (value.is_untyped && (cause = check_untyped(scope, fetch, &value))))
		return cause;
	/* The symbol's own bytes are the float. */
	if (value.is_untyped && value.kind != DWARF_AGGREGATE && !fetch->depth &&
	    wordlist_has("f32 f64", fetch->type.name))
		value.kind = DWARF_FLOAT;
	if (fetch->base == FETCH_ARGUMENT && !is_at_marker(scope))
		return NULL;

	bool has_type = fetch->type.name.start || fetch->depth;

	/* As +8(arg1) does, the name of an array or a struct means what lies at its address. */
	if (!fetch->depth &&
	    (value.kind == DWARF_AGGREGATE || (value.kind == DWARF_STRING && value.size)))
		fetch_dereference(fetch, 0);
	if (value.kind == DWARF_FLOAT && scope->is_run &&
	    strview_is(fetch->type.name, value.size == 4 ? "f32" : "f64"))
		has_type = false;
	/* Without a formula, only a bit field's own type leaves out the bits beside it. */
	if (value.bit_count && !scope->is_run && !fetch->depth && computed_suits(fetch))
		has_type = false;
	if (has_type)
		return NULL;
	if (value.kind == DWARF_AGGREGATE)
		return "it is a struct or an array; name a member, or give a type";
	if (value.kind < DWARF_STRING)
		return adopt_number(scope, fetch, &value);
	fetch->type.is_string = value.kind == DWARF_STRING;
	fetch->type.name = strview_of(fetch->type.is_string ? "string" : "str");
	/* An array may be full, and then has no NUL. */
	if (fetch->type.is_string && value.size <= UINT16_MAX)
		fetch->length = (uint16_t)value.size;
	return fetch->type.is_string || scope->is_run ? NULL : NEEDS_RUN;
}

void variables_add_inputs(const struct dwarf_scope *scope, struct fetch parts[static PART_COUNT])
{
	const struct fetch *data = &parts[PART_DATA];
	struct dwarf_value value;

	if (!scope || data->base != FETCH_VARIABLE || data->depth || evaluate(scope, data, &value))
		return;
	for (unsigned i = 1; i < value.computation.input_count; i++) {
		enum value_part part = PART_SECOND_INPUT + i - 1;

		parts[part] = (struct fetch){ .base = FETCH_VARIABLE,
					      .path = data->path,
					      .typed = data->typed,
					      .part = part };
	}
}

/* Only the instruction pointer tells where a file is loaded: Linux 5.10 misreads @+OFFSET. */
static const char *place_address(const struct dwarf_scope *scope, struct fetch *fetch,
				 uint64_t address)
{
	const char *names = scope->target->arch->unwind.names;
	int64_t distance = (int64_t)(address - scope->site.address);

	if (scope->target->elf.type == ET_EXEC && (!names || !fetch->depth))
		return NULL;
	if (!names || distance != (int32_t)distance || (!fetch->depth && !fetch->part && distance))
		return "it is a fixed address in the file, which the kernel cannot work out";
	fetch->base = FETCH_REGISTER;
	fetch->register_name = strview_next_word(&names);
	fetch_shift_base(fetch, (int32_t)distance);
	return NULL;
}

/* Exits lie in many places, and share their fetches. So this counts from the file's base. */
static const char *place_at_return(const struct dwarf_scope *scope, struct fetch *fetch,
				   uint64_t address)
{
	uint64_t offset;

	if (!fetch->depth || !elf_code_offset(&scope->target->elf, scope->site.address, &offset))
		return "a return probe cannot work out its address; use -b";
	offset += address + (uint64_t)fetch->dereferences->offset - scope->site.address;
	memmove(fetch->dereferences, fetch->dereferences + 1,
		--fetch->depth * sizeof(*fetch->dereferences));
	fetch->base = FETCH_OTHER;
	fetch->spelling = strview_of(plan_keep(scope->plan, xasprintf("@+%" PRIu64, offset)));
	return NULL;
}

/* argN has no type of its own, but a type wider than its word in memory would read a neighbour. */
static void narrow_word(const struct dwarf_scope *scope, struct fetch *fetch,
			const struct dwarf_value *value)
{
	struct strview name = fetch->type.name;
	unsigned bits = 8 * (unsigned)value->size;
	unsigned word_bits = 8 * abi_of(&scope->target->elf)->word_size;

	if (!value->place.depth || bits & (bits - 1))
		bits = word_bits;
	if (fetch->depth || fetch->part == PART_POINTER || bits == 64 || !bits)
		return;
	if (!name.start)
		name = strview_of("x64");
	if (!strchr("usx", *name.start) || fetch->type.is_string || fetch->type.is_array ||
	    strtoul(name.start + 1, NULL, 10) <= bits)
		return;

	AUTOFREE char *type = xasprintf("%c%u", *name.start, bits);

	fetch->type.name = strview_of(functions_intern(scope->file->set, type)->name);
}

/* Moves the arithmetic that the value needs into the fetch. May choose another `*place` to read. */
static const char *take_arithmetic(const struct dwarf_scope *scope, struct fetch *fetch,
				   struct dwarf_value *value, struct dwarf_place **place)
{
	struct dwarf_computation *computation = &value->computation;
	uint64_t addend = (*place)->addend;

	if (fetch->part >= PART_SECOND_INPUT) {
		*place = &computation->inputs[fetch->part - PART_SECOND_INPUT + 1];
		return computed_read_input(scope->plan, fetch, value, *place);
	}
	if (fetch->depth) {
		if (computation->formula.count || value->bit_shift ||
		    addend != (uint64_t)(int32_t)addend)
			return "computed here, and a probe can only add constants to an address";
		if (addend)
			fetch_shift_base(fetch, (int32_t)addend);
		return NULL;
	}
	if (!computed_is(value, *place) && !(value->bit_count && computed_suits(fetch)))
		return NULL;
	if (!scope->is_run)
		return "computed here, which only -t and -c can do";
	if (fetch->part != PART_DATA && computation->input_count > 1)
		return "its length is computed here from several values";
	if (computation->formula.count)
		*place = computation->inputs;
	return computed_attach(scope->plan, fetch, value, *place);
}

const char *variables_place(const struct dwarf_scope *scope, struct fetch *fetch)
{
	struct dwarf_value value;
	struct dwarf_place *place = &value.place;
	const char *cause = evaluate(scope, fetch, &value);

	if (!scope->wants_entry && (cause || place->base != DWARF_ADDRESS))
		return NOT_AT_RETURN;
	if (cause)
		return cause;
	if (fetch->part == PART_FACTOR && (value.kind > DWARF_POINTER || value.bit_count))
		return "only two integers can be multiplied";
	if (fetch->base == FETCH_VARIABLE && fetch->number) {
		if (value.kind != DWARF_COUNTED)
			return "its length is not known; name that too, as in text:bytes:size";
		place = &value.length;
	}

	bool is_word = fetch->base == FETCH_ARGUMENT && !is_at_marker(scope);

	if (is_word)
		narrow_word(scope, fetch, &value);
	/* The length of text may be narrower than the word that the kernel would read. */
	if ((fetch->part == PART_LENGTH || fetch->part == PART_FACTOR) && !fetch->type.name.start &&
	    value.kind <= DWARF_SIGNED && !is_word && (cause = adopt_number(scope, fetch, &value)))
		return cause;
	if ((cause = take_arithmetic(scope, fetch, &value, &place)))
		return cause;

	/*
	 * For a string or an aggregate, the fetch makes the last dereference itself, or else wants
	 * the address. So only that dereference's offset is kept.
	 */
	bool is_object = value.kind == DWARF_STRING || value.kind == DWARF_AGGREGATE;
	int32_t offset = is_object && place->depth ? place->offsets[--place->depth] : 0;

	if (offset && fetch->depth)
		fetch_shift_base(fetch, offset);
	if (fetch->depth + place->depth > FETCH_MAX_TYPED_DEPTH)
		return "it is longer than the kernel's limit of 63 bytes";
	while (place->depth)
		fetch_dereference_base(fetch, place->offsets[--place->depth]);
	fetch->spelling = (struct strview){ 0 };
	fetch->base = FETCH_IMMEDIATE;
	fetch->number = place->number;
	if (!scope->wants_entry)
		return place_at_return(scope, fetch, place->number);
	if (place->base != DWARF_REGISTER)
		return place->base == DWARF_ADDRESS ? place_address(scope, fetch, place->number)
						    : NULL;
	fetch->base = FETCH_REGISTER;
	fetch->register_name = register_name(&scope->target->elf, place->number);
	return fetch->register_name.length ? NULL
					   : "it is in a register that the kernel cannot read";
}
