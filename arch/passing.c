#include "arch/passing.h"

#include "arch/registers.h"
#include "support/memory.h"

enum { MAX_HOMOGENEOUS_FLOATS = 4 };

static unsigned word_size(const struct passing *call)
{
	return abi_of(call->elf)->word_size;
}

static uint64_t round_up(uint64_t size, uint64_t unit)
{
	return (size + unit - 1) / unit * unit;
}

static unsigned number_of(const struct elf *elf, struct strview name)
{
	return register_number(elf, name, &(bool){ false });
}

unsigned passing_stack_pointer(const struct elf *elf)
{
	return number_of(elf, strview_of(abi_of(elf)->stack_pointer));
}

const char *passing_registers(const struct elf *elf, enum convention convention, unsigned index)
{
	/*
	 * i386's conventions: cdecl; regparm(3) and fastcall, which gcc and clang give to local
	 * functions; then rarer ones.
	 */
	static const char *const of_i386[] = { "", "ax dx cx", "cx dx", "ax dx", "ax", "cx" };

	if (elf->machine == EM_386 && convention == CONVENTION_C)
		return index < COUNT_OF(of_i386) ? of_i386[index] : NULL;
	return index ? NULL : abi_argument_places(abi_of(elf), convention).registers;
}

/* Returns 0 where floats go on the stack, or where their effect on the integers is not known. */
static unsigned count_float_registers(const struct elf *elf, enum convention convention)
{
	if (convention == CONVENTION_GO_STACK || elf->machine == EM_386)
		return 0;
	if (convention == CONVENTION_GO_REGISTERS)
		return elf->machine == EM_X86_64 ? 15 : elf->machine == EM_PPC64 ? 12 : 16;
	if (elf->machine == EM_ARM || elf->machine == EM_PPC64)
		return 0;
	return elf->machine == EM_S390 ? 4 : 8;
}

void passing_start(struct passing *call, const struct elf *elf, enum convention convention,
		   enum passing_dialect dialect, const char *registers)
{
	call->elf = elf;
	call->dialect = dialect;
	call->registers = registers;
	call->is_regparm = elf->machine == EM_386 && *registers == 'a';
	call->float_registers = count_float_registers(elf, convention);
	call->stack = call->stack_start = abi_argument_places(abi_of(elf), convention).stack_start;
	call->spilled = call->count = 0;
	call->next = (struct passed_word){ 0 };
}

static unsigned registers_left(const struct passing *call)
{
	unsigned count = 0;

	for (const char *names = call->registers; strview_next_word(&names).length;)
		count++;
	return count;
}

static void add_word(struct passing *call, struct layout_field field, bool is_on_stack,
		     uint64_t place)
{
	if (call->count == PASSING_MAX_WORDS)
		return;

	struct passed_word *word = &call->words[call->count++];

	*word = call->next;
	word->offset = field.offset;
	word->size = field.size;
	word->is_on_stack = is_on_stack;
	word->place = (uint32_t)place;
	word->guesses += place > INT32_MAX;
}

static void add_in_register(struct passing *call, struct layout_field field)
{
	add_word(call, field, false, number_of(call->elf, strview_next_word(&call->registers)));
}

/* Reserves `size` bytes of the stack, and returns their offset. */
static uint64_t take_stack(struct passing *call, uint64_t size, unsigned alignment)
{
	uint64_t start = call->stack_start + round_up(call->stack - call->stack_start, alignment);

	call->stack = start + size;
	return start;
}

/* C passes whole stack slots. On i386 it aligns to no more than a word. */
static uint64_t take_slots(struct passing *call, const struct type_layout *layout)
{
	unsigned word = word_size(call);

	return take_stack(call, round_up(layout->size, word),
			  layout->alignment > word && word == 8 ? layout->alignment : word);
}

static void add_integer(struct passing *call, struct layout_field field)
{
	if (registers_left(call))
		add_in_register(call, field);
	else
		add_word(call, field, true, take_stack(call, word_size(call), word_size(call)));
}

static void add_pointer(struct passing *call)
{
	add_integer(call, (struct layout_field){ .size = (uint8_t)call->elf->word_size });
}

void passing_add_hidden(struct passing *call)
{
	unsigned count = call->count;

	if (call->dialect == PASSING_GO && registers_left(call))
		call->spilled = round_up(call->spilled, word_size(call)) + word_size(call);
	add_pointer(call);
	call->count = count;
}

static void add_address(struct passing *call)
{
	call->next.is_address = true;
	add_pointer(call);
	call->next.is_address = false;
}

/* The word of a value at that offset, up to the end of its last field there. */
static struct layout_field word_at(const struct passing *call, const struct type_layout *layout,
				   uint32_t offset)
{
	uint32_t limit = offset + word_size(call), end = layout->is_cut ? layout->size : offset;
	struct layout_field word = { offset, 0, layout->is_cut ? FIELD_INTEGER : FIELD_FLOAT };

	for (const struct layout_field *field = layout->fields;
	     field < layout->fields + layout->count; field++) {
		if (field->offset >= limit || field->offset + field->size <= offset)
			continue;
		if (field->offset + field->size > end)
			end = field->offset + field->size;
		if (field->class == FIELD_INTEGER)
			word.class = FIELD_INTEGER;
	}
	word.size = (uint8_t)((end < limit ? end : limit) - offset);
	return word;
}

static unsigned count_fields(const struct type_layout *layout, enum field_class class)
{
	unsigned count = 0;

	for (unsigned i = 0; i < layout->count; i++)
		count += layout->fields[i].class == class;
	return count;
}

static void add_whole_words(struct passing *call, const struct type_layout *layout)
{
	for (uint32_t at = 0; at < layout->size; at += word_size(call)) {
		struct layout_field word = word_at(call, layout, at);

		/* A float gets no argN number, even in an integer register. */
		if (word.class == FIELD_INTEGER)
			add_integer(call, word);
		else
			passing_add_hidden(call);
	}
}

/* Of a value on the stack, only the words of an integer get argN numbers. */
static void add_in_memory(struct passing *call, const struct type_layout *layout)
{
	uint64_t start = take_slots(call, layout);

	if (layout->kind == LAYOUT_SCALAR && count_fields(layout, FIELD_INTEGER))
		for (uint32_t at = 0; at < layout->size; at += word_size(call))
			add_word(call, word_at(call, layout, at), true, start + at);
}

static bool is_one_float(const struct type_layout *layout)
{
	return layout->count == 1 && layout->fields->class != FIELD_INTEGER &&
	       layout->fields->size == layout->size;
}

static bool fits_x86_64_registers(const struct type_layout *layout)
{
	return (layout->size <= 16 || is_one_float(layout)) && !layout->is_unaligned &&
	       !count_fields(layout, FIELD_X87);
}

static void add_for_x86_64(struct passing *call, const struct type_layout *layout)
{
	unsigned integers = 0, floats = is_one_float(layout);

	if (!fits_x86_64_registers(layout)) {
		add_in_memory(call, layout);
		return;
	}
	for (uint32_t at = 0; at < layout->size && !is_one_float(layout); at += 8) {
		struct layout_field word = word_at(call, layout, at);

		integers += word.class == FIELD_INTEGER;
		floats += word.class != FIELD_INTEGER && word.size;
	}
	if (integers > registers_left(call) || floats > call->float_registers) {
		/* Before release 18, clang splits and misaligns an __int128 on the stack. */
		call->next.guesses += layout->kind == LAYOUT_SCALAR && integers > 1;
		add_in_memory(call, layout);
		return;
	}
	call->float_registers -= floats;
	for (uint32_t at = 0; at < layout->size; at += 8)
		if (word_at(call, layout, at).class == FIELD_INTEGER)
			add_in_register(call, word_at(call, layout, at));
}

static bool is_homogeneous_float(const struct type_layout *layout)
{
	for (unsigned i = 0; i < layout->count; i++)
		if (layout->fields[i].class == FIELD_INTEGER ||
		    layout->fields[i].size * layout->count != layout->size)
			return false;
	return layout->count && layout->count <= MAX_HOMOGENEOUS_FLOATS;
}

static void add_for_arm64(struct passing *call, const struct type_layout *layout)
{
	if (is_homogeneous_float(layout)) {
		if (layout->count > call->float_registers)
			take_slots(call, layout);
		call->float_registers -= layout->count > call->float_registers
						 ? call->float_registers
						 : layout->count;
		return;
	}
	if (layout->size > 16) { /* the caller copies it, and passes the address */
		passing_add_hidden(call);
		return;
	}
	if (layout->alignment == 16 && registers_left(call) % 2)
		strview_next_word(&call->registers);
	if (round_up(layout->size, 8) / 8 > registers_left(call)) {
		call->registers = "";
		add_in_memory(call, layout);
	} else if (layout->count) {
		add_whole_words(call, layout);
	} else if (layout->size) { /* an empty class */
		passing_add_hidden(call);
	}
}

static void add_for_i386(struct passing *call, const struct type_layout *layout)
{
	bool is_float = layout->kind == LAYOUT_SCALAR ? !count_fields(layout, FIELD_INTEGER)
						      : is_one_float(layout);
	bool is_word = layout->kind == LAYOUT_SCALAR && layout->size <= 4;

	/* Compilers differ on vectors, empty classes, and what uses up fastcall's registers. */
	call->next.guesses += layout->alignment >= 16 || (!layout->count && layout->size) ||
			      (!is_float && !is_word && !call->is_regparm && registers_left(call));
	if (!is_float && (is_word || call->is_regparm) &&
	    round_up(layout->size, 4) / 4 <= registers_left(call)) {
		add_whole_words(call, layout);
		return;
	}
	if (!is_float && call->is_regparm)
		call->registers = "";
	add_in_memory(call, layout);
}

/* Of the other architectures, only the rules for words and for the first floats are known. */
static void add_for_others(struct passing *call, const struct type_layout *layout)
{
	bool is_scalar = layout->kind == LAYOUT_SCALAR;
	bool is_float = !count_fields(layout, FIELD_INTEGER);

	if (is_scalar && is_one_float(layout) && layout->size <= 8 && call->float_registers) {
		call->float_registers--;
		return;
	}
	call->next.guesses += !is_scalar || is_float || layout->size > word_size(call);
	if (layout->size > 2 * word_size(call))
		passing_add_hidden(call);
	else if (!is_float)
		add_whole_words(call, layout);
}

/* Whether the type is one scalar or two, which rustc passes separately. */
static bool is_rust_pair(const struct type_layout *layout)
{
	const struct layout_field *fields = layout->fields;

	return !layout->has_array && !layout->is_unaligned && layout->count <= 2 &&
	       (layout->count < 2 || fields[0].offset + fields[0].size <= fields[1].offset);
}

/* Rust promises no convention, so all but scalars and pairs of them are guesses. */
static void add_for_rust(struct passing *call, const struct type_layout *layout)
{
	unsigned word = word_size(call);

	/* DWARF gives a function's own type, which has no size, as a pointer to it. */
	if (layout->may_be_less && layout->size <= 2 * word) {
		call->next.guesses++;
		call->next.is_number_guessed = true;
	}
	if (!is_rust_pair(layout)) {
		call->next.guesses += layout->size > word && layout->size <= 2 * word;
		if (layout->size > word)
			add_address(call);
		else
			add_whole_words(call, layout);
		return;
	}
	for (unsigned i = 0; i < layout->count; i++) {
		struct layout_field field = layout->fields[i];

		if (field.class != FIELD_INTEGER && call->float_registers)
			call->float_registers--;
		else if (field.class != FIELD_INTEGER)
			take_stack(call, round_up(field.size, word), word);
		else if (field.size <= word)
			add_integer(call, field);
		else
			for (uint32_t at = 0; at < field.size; at += word)
				add_integer(call, word_at(call, layout, field.offset + at));
	}
}

/*
 * Go gives each field a register, if there are enough for all. Otherwise the whole value goes on
 * the stack, laid out as in any memory.
 */
static void add_for_go(struct passing *call, const struct type_layout *layout)
{
	unsigned floats = count_fields(layout, FIELD_FLOAT), word = word_size(call);

	if (layout->size && !layout->has_array && !layout->is_cut &&
	    layout->count - floats <= registers_left(call) && floats <= call->float_registers) {
		call->float_registers -= floats;
		call->spilled = round_up(call->spilled, layout->alignment) + layout->size;
		for (unsigned i = 0; i < layout->count; i++)
			if (layout->fields[i].class == FIELD_INTEGER)
				add_in_register(call, layout->fields[i]);
		return;
	}

	uint64_t start =
		take_stack(call, layout->size, layout->alignment < word ? layout->alignment : word);

	if (layout->kind != LAYOUT_RECORD && !floats)
		for (uint32_t at = 0; at < layout->size && call->count < PASSING_MAX_WORDS;
		     at += word)
			add_word(call, word_at(call, layout, at), true, start + at);
}

void passing_add(struct passing *call, const struct type_layout *layout, int parameter)
{
	call->next.parameter = parameter;
	if (layout->kind == LAYOUT_UNKNOWN) {
		call->next.guesses++;
		call->next.is_number_guessed = true;
	}
	if (layout->kind >= LAYOUT_REFERENCED)
		add_address(call);
	else if (call->dialect == PASSING_GO)
		add_for_go(call, layout);
	else if (call->dialect == PASSING_RUST)
		add_for_rust(call, layout);
	else if (call->elf->machine == EM_X86_64)
		add_for_x86_64(call, layout);
	else if (call->elf->machine == EM_AARCH64)
		add_for_arm64(call, layout);
	else if (call->elf->machine == EM_386)
		add_for_i386(call, layout);
	else
		add_for_others(call, layout);
}

void passing_extend(struct passing *call, unsigned count)
{
	call->next.parameter = -1;
	while (call->count < count && call->count < PASSING_MAX_WORDS)
		add_pointer(call);
}

enum result_pointer passing_result_pointer(const struct passing *call,
					   const struct type_layout *result)
{
	unsigned machine = call->elf->machine, word = word_size(call);
	bool is_scalar = result->kind == LAYOUT_SCALAR;

	/* arm64 passes the pointer in x8, which is no argument register. */
	if (call->dialect == PASSING_GO || machine == EM_AARCH64 ||
	    (is_scalar && result->size <= 8))
		return RESULT_POINTER_NO;
	if (result->kind == LAYOUT_REFERENCED)
		return RESULT_POINTER_YES;
	if (result->kind == LAYOUT_UNKNOWN)
		return RESULT_POINTER_MAYBE;
	if (call->dialect == PASSING_RUST) {
		if (result->size <= word || (is_rust_pair(result) && result->size <= 2 * word))
			return RESULT_POINTER_NO;
		return result->size <= 2 * word || is_rust_pair(result) ? RESULT_POINTER_MAYBE
									: RESULT_POINTER_YES;
	}
	if (machine == EM_X86_64)
		return is_scalar || is_one_float(result) || fits_x86_64_registers(result)
			       ? RESULT_POINTER_NO
			       : RESULT_POINTER_YES;
	if (machine == EM_386 && !is_scalar)
		return RESULT_POINTER_YES;
	return machine == EM_386 && result->count == 1 && result->fields->class == FIELD_X87
		       ? RESULT_POINTER_NO
		       : RESULT_POINTER_MAYBE;
}

uint64_t passing_go_size(const struct passing *call, const struct passing *results)
{
	unsigned word = word_size(call);

	return round_up(call->stack - call->stack_start, word) +
	       round_up(results->stack - results->stack_start, word) +
	       round_up(call->spilled, word);
}

unsigned passing_plain_number(const struct elf *elf, enum convention convention, bool is_on_stack,
			      uint64_t place)
{
	const struct abi *abi = abi_of(elf);
	struct argument_places places = abi_argument_places(abi, convention);
	unsigned number = 1;

	for (struct strview name; (name = strview_next_word(&places.registers)).length; number++)
		if (!is_on_stack && number_of(elf, name) == place)
			return number;
	place -= places.stack_start;
	if (!is_on_stack || place % abi->word_size || place / abi->word_size > PASSING_MAX_WORDS)
		return 0;
	return number + (unsigned)(place / abi->word_size);
}
