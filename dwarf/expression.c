/*
 * Evaluates an expression without the process. A probe can read memory and add constants, which
 * gives a place. All other arithmetic becomes a formula, whose inputs are such places.
 */
#include "dwarf/location.h"
#include "dwarf/operation.h"
#include "dwarf/signature.h"
#include "dwarf/types.h"

enum { MAX_STACK = 16, MAX_BRANCHES = 16 };

/* Bits beyond the width may hold anything, until an operation needs them. */
struct item {
	struct term term;
	uint8_t bits;
	uint8_t masked_bits;      /* what a mask has left of it, as of a narrow register; or 0 */
	bool is_typed, is_signed; /* without a type, each operation says if it is signed */
};

struct machine {
	struct object *object;
	uint64_t size; /* that is wanted of the object */
	unsigned *branches_left;
	bool is_nested; /* in a frame base or an entry value */
	bool is_value;  /* the top item is the object, and not its address */
	unsigned count;
	struct item stack[MAX_STACK];
};

static struct formula *formula_of(const struct machine *machine)
{
	return &machine->object->computation->formula;
}

static unsigned address_bits(const struct machine *machine)
{
	return 8 * machine->object->dwarf->program->word_size;
}

static void push(struct machine *machine, struct item item)
{
	if (machine->count == MAX_STACK)
		object_refuse(machine->object, TOO_COMPLEX);
	else
		machine->stack[machine->count++] = item;
}

static struct item untyped(const struct machine *machine, struct term term)
{
	return (struct item){ .term = term, .bits = (uint8_t)address_bits(machine) };
}

static struct item peek(const struct machine *machine, uint64_t depth)
{
	if (depth < machine->count)
		return machine->stack[machine->count - 1 - depth];
	object_refuse(machine->object, UNKNOWN_OPERATION);
	return untyped(machine, term_constant(0));
}

static struct item pop(struct machine *machine)
{
	struct item item = peek(machine, 0);

	machine->count -= machine->count > 0;
	return item;
}

/* The term's own value; or with `is_address`, the bytes that it points at. */
static struct term read_term(const struct object *whole, const struct term *term, bool is_address,
			     uint64_t size)
{
	struct object object = *whole;

	object.term = *term;
	object.offset = 0;
	object.is_member = false;
	object.is_in_memory = is_address;
	object_read(&object, size);
	if (object.offset)
		object_refuse(whole, NOT_IN_MEMORY);
	return object.term;
}

static bool is_same_place(const struct dwarf_place *a, const struct dwarf_place *b)
{
	return a->base == b->base && a->number == b->number && a->depth == b->depth &&
	       a->size == b->size &&
	       memcmp(a->offsets, b->offsets, a->depth * sizeof(*a->offsets)) == 0;
}

uint8_t term_step(const struct object *object, const struct term *term)
{
	struct dwarf_computation *computation = object->computation;

	if (term->is_computed)
		return term->step;

	struct term settled = read_term(object, term, false, 0);
	struct dwarf_place *place = &settled.place;
	struct formula_step step = { place->addend, .op = FORMULA_INPUT };

	if (term_is_constant(&settled))
		return formula_constant(&computation->formula, place->number + place->addend);
	place->addend = 0;
	while (step.left < computation->input_count &&
	       !is_same_place(&computation->inputs[step.left], place))
		step.left++;
	if (step.left == FORMULA_MAX_INPUTS) {
		object_refuse(object, TOO_COMPLEX);
		return 0;
	}
	if (step.left == computation->input_count)
		computation->inputs[computation->input_count++] = *place;
	return formula_add(&computation->formula, step);
}

/* The item as a whole word. `is_signed` holds for one without a type. */
static uint8_t widen(const struct machine *machine, const struct item *item, bool is_signed)
{
	return formula_narrow(formula_of(machine), term_step(machine->object, &item->term),
			      item->bits, item->is_typed ? item->is_signed : is_signed);
}

static uint8_t combine(const struct machine *machine, enum formula_op op, uint8_t left,
		       uint8_t right, bool is_signed)
{
	return formula_add(formula_of(machine),
			   (struct formula_step){ 0, op, left, right, is_signed });
}

/* Gives the item the base type at an offset in the unit; for 0, none. */
static void set_type(const struct machine *machine, struct item *item, struct unit *unit,
		     uint64_t offset)
{
	struct debug_entry type;

	*item = untyped(machine, item->term);
	if (!offset)
		return;
	entry_read(unit->dwarf, unit->start + offset, &type);

	uint64_t encoding = type.values[ATTR_ENCODING], size = type.values[ATTR_SIZE];
	/* LLVM has types of any number of bits, and tells that only in their names. */
	bool is_one_bit = type_is_named(&type, "DW_ATE_unsigned_1") ||
			  type_is_named(&type, "DW_ATE_signed_1");

	if (type.tag != DW_TAG_base_type || (!size && !is_one_bit) || size > 8 ||
	    encoding == DW_ATE_float || encoding == DW_ATE_complex_float ||
	    encoding == DW_ATE_decimal_float)
		object_refuse(machine->object, UNKNOWN_OPERATION);
	item->is_typed = true;
	item->is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
	item->bits = (uint8_t)(is_one_bit ? 1 : 8 * size);
}

static void convert(struct machine *machine, struct unit *unit, uint64_t offset)
{
	struct item old = pop(machine), item = old;

	set_type(machine, &item, unit, offset);
	if (item.bits > old.bits)
		item.term = term_computed(widen(machine, &old, false));
	push(machine, item);
}

static void add_constant(struct machine *machine, struct item item, uint64_t number)
{
	struct term *term = &item.term;

	if (term->is_computed)
		*term = term_computed(combine(machine, FORMULA_ADD, term->step,
					      formula_constant(formula_of(machine), number),
					      false));
	else if (term_is_constant(term))
		term->place.number += number;
	else
		term->place.addend += number;
	push(machine, item);
}

/* For the operations whose low bits depend on no higher ones. */
static void apply_plainly(struct machine *machine, enum formula_op op)
{
	struct item right = pop(machine), left = pop(machine);

	if (op == FORMULA_ADD && term_is_constant(&left.term)) {
		add_constant(machine, right, left.term.place.number);
	} else if ((op == FORMULA_ADD || op == FORMULA_SUBTRACT) && term_is_constant(&right.term)) {
		uint64_t number = right.term.place.number;

		add_constant(machine, left, op == FORMULA_ADD ? number : -number);
	} else {
		uint8_t first = term_step(machine->object, &left.term);
		uint8_t second = op == FORMULA_SHIFT_LEFT ? widen(machine, &right, false)
							  : term_step(machine->object, &right.term);
		uint64_t mask = op == FORMULA_AND && term_is_constant(&right.term)
					? right.term.place.number
					: 0;

		if (mask == UINT8_MAX || mask == UINT16_MAX || mask == UINT32_MAX)
			left.masked_bits = (uint8_t)__builtin_popcountll(mask);
		left.term = term_computed(combine(machine, op, first, second, false));
		push(machine, left);
	}
}

/*
 * LLVM gives a narrow number no sign, and has DW_OP_mod stand for a signed remainder. So where the
 * item may be negative, this makes the step undefined.
 */
static uint8_t unless_negative(const struct machine *machine, const struct item *item, uint8_t step)
{
	struct formula *formula = formula_of(machine);
	unsigned bits = item->masked_bits ? item->masked_bits : item->bits;

	if (item->is_typed || term_is_constant(&item->term))
		return step;

	uint8_t sign = formula_narrow(
		formula,
		formula_shift(formula, term_step(machine->object, &item->term), 1 - (int)bits), 1,
		false);

	return combine(machine, FORMULA_DIVIDE, step,
		       combine(machine, FORMULA_XOR, sign, formula_constant(formula, 1), false),
		       false);
}

static bool is_by_llvm(const struct machine *machine)
{
	enum dwarf_compiler compiler = signature_compiler(&machine->object->function);

	return compiler == DWARF_BY_CLANG || compiler == DWARF_BY_RUSTC;
}

/* For the others. `is_signed` holds for items without a type. */
static void apply_widened(struct machine *machine, enum formula_op op, bool is_signed)
{
	struct item right = pop(machine), left = pop(machine);

	/* A shift says itself whether it keeps the sign. */
	if (left.is_typed && op != FORMULA_SHIFT_RIGHT)
		is_signed = left.is_signed;

	uint8_t first = formula_narrow(formula_of(machine), term_step(machine->object, &left.term),
				       left.bits, is_signed);
	uint8_t step = combine(machine, op, first, widen(machine, &right, is_signed), is_signed);
	bool is_remainder = op == FORMULA_REMAINDER;

	if (is_remainder && is_signed) /* no compiler writes it, and debuggers differ on its sign */
		object_refuse(machine->object, UNKNOWN_OPERATION);
	if ((is_remainder || (is_signed && op != FORMULA_EQUAL)) && is_by_llvm(machine)) {
		if (is_remainder || left.masked_bits)
			step = unless_negative(machine, &left, step);
		if (is_remainder || right.masked_bits)
			step = unless_negative(machine, &right, step);
	}
	left.term = term_computed(step);
	push(machine,
	     op == FORMULA_EQUAL || op == FORMULA_LESS ? untyped(machine, left.term) : left);
}

static void swap(struct machine *machine)
{
	struct item top = pop(machine), below = pop(machine);

	push(machine, top);
	push(machine, below);
}

static void apply_with(struct machine *machine, enum formula_op op, uint64_t number)
{
	push(machine, untyped(machine, term_constant(number)));
	apply_plainly(machine, op);
}

static void compare(struct machine *machine, unsigned code)
{
	if (code == DW_OP_gt || code == DW_OP_le)
		swap(machine);
	apply_widened(machine, code == DW_OP_eq || code == DW_OP_ne ? FORMULA_EQUAL : FORMULA_LESS,
		      true);
	if (code == DW_OP_ne || code == DW_OP_le || code == DW_OP_ge)
		apply_with(machine, FORMULA_XOR, 1);
}

/* With s as the sign in every bit, that is (x ^ s) - s. */
static void take_magnitude(struct machine *machine)
{
	struct item item = pop(machine);
	uint8_t number = widen(machine, &item, true);
	uint8_t sign = combine(machine, FORMULA_SHIFT_RIGHT, number,
			       formula_constant(formula_of(machine), 64),
			       !item.is_typed || item.is_signed);

	item.term = term_computed(combine(machine, FORMULA_SUBTRACT,
					  combine(machine, FORMULA_XOR, number, sign, false), sign,
					  false));
	push(machine, item);
}

/* These three give false for an operation of another kind. */
static bool calculate(struct machine *machine, const struct operation *operation)
{
	static const enum formula_op plain_ops[] = {
		[DW_OP_and] = FORMULA_AND,      [DW_OP_minus] = FORMULA_SUBTRACT,
		[DW_OP_mul] = FORMULA_MULTIPLY, [DW_OP_or] = FORMULA_OR,
		[DW_OP_plus] = FORMULA_ADD,     [DW_OP_shl] = FORMULA_SHIFT_LEFT,
		[DW_OP_xor] = FORMULA_XOR,
	};
	unsigned code = operation->code;

	if (code < COUNT_OF(plain_ops) && plain_ops[code] != FORMULA_CONSTANT)
		apply_plainly(machine, plain_ops[code]);
	else if (code == DW_OP_plus_uconst)
		apply_with(machine, FORMULA_ADD, operation->first);
	else if (code == DW_OP_neg || code == DW_OP_not)
		apply_with(machine, code == DW_OP_neg ? FORMULA_MULTIPLY : FORMULA_XOR, UINT64_MAX);
	else if (code == DW_OP_div || code == DW_OP_mod)
		apply_widened(machine, code == DW_OP_div ? FORMULA_DIVIDE : FORMULA_REMAINDER,
			      code == DW_OP_div);
	else if (code == DW_OP_shr || code == DW_OP_shra)
		apply_widened(machine, FORMULA_SHIFT_RIGHT, code == DW_OP_shra);
	else if (code >= DW_OP_eq && code <= DW_OP_ne)
		compare(machine, code);
	else if (code == DW_OP_abs)
		take_magnitude(machine);
	else
		return false;
	return true;
}

static bool rearrange(struct machine *machine, const struct operation *operation)
{
	struct item top;

	switch (operation->code) {
	case DW_OP_dup:
	case DW_OP_pick:
		push(machine, peek(machine, operation->first));
		return true;
	case DW_OP_over:
		push(machine, peek(machine, 1));
		return true;
	case DW_OP_drop:
		pop(machine);
		return true;
	case DW_OP_swap:
		swap(machine);
		return true;
	case DW_OP_rot:
		swap(machine);
		top = pop(machine);
		swap(machine);
		push(machine, top);
		return true;
	default:
		return operation->code == DW_OP_nop;
	}
}

static struct item register_item(const struct machine *machine, uint64_t number, uint64_t addend)
{
	const uint8_t *numbers = machine->object->dwarf->arch->unwind.numbers;
	/* Where both are known, one of these two is the last general register. */
	unsigned last = numbers[UNWIND_SP] > numbers[UNWIND_RETURN] ? numbers[UNWIND_SP]
								    : numbers[UNWIND_RETURN];

	if (number > (last ? last : 31))
		object_refuse(machine->object, IN_FLOAT_REGISTER);
	return untyped(machine, (struct term){ .place = { number, .addend = addend } });
}

static struct item dereferenced(struct machine *machine, uint64_t size)
{
	struct item address = pop(machine);

	if (size > 8 || !size || size & (size - 1))
		object_refuse(machine->object, UNKNOWN_OPERATION);
	return untyped(machine, read_term(machine->object, &address.term, true, size));
}

static struct item run(struct machine *machine, struct debug_cursor cursor, uint64_t end);

static struct item run_nested(const struct machine *outer, struct debug_cursor cursor, uint64_t end)
{
	struct machine machine = { outer->object, .branches_left = outer->branches_left,
				   .is_nested = true };

	if (!outer->is_nested)
		return run(&machine, cursor, end);
	object_refuse(outer->object, UNKNOWN_OPERATION);
	return untyped(outer, term_constant(0));
}

static void push_frame_base(struct machine *machine, uint64_t offset)
{
	const struct debug_entry *function = &machine->object->function;

	if (function->classes[ATTR_LOCATION] != CLASS_BLOCK) {
		object_refuse(machine->object, UNKNOWN_OPERATION);
		return;
	}

	struct item base = run_nested(
		machine,
		(struct debug_cursor){ function->next.unit, function->values[ATTR_LOCATION] },
		entry_block_end(function, ATTR_LOCATION));

	base.term.is_from_frame = true;
	add_constant(machine, base, offset);
}

static struct item typed_constant(const struct machine *machine, struct debug_cursor block)
{
	unsigned size = cursor_byte(&block);

	if (size > 8)
		object_refuse(machine->object, UNKNOWN_OPERATION);
	return untyped(machine, term_constant(size > 8 ? 0 : cursor_read(&block, size)));
}

static bool fetch(struct machine *machine, struct unit *unit, const struct operation *operation)
{
	const struct object *object = machine->object;
	uint64_t first = operation->first, second = operation->second;
	struct item item;

	switch (operation->code) {
	case DW_OP_consts:
		item = untyped(machine, term_constant(first));
		break;
	case DW_OP_addr:
		item = untyped(machine, (struct term){ .place = { first, .base = DWARF_ADDRESS } });
		break;
	case DW_OP_regx:
	case DW_OP_bregx:
		item = register_item(machine, first, second);
		machine->is_value |= operation->code == DW_OP_regx;
		break;
	case DW_OP_call_frame_cfa:
		item = untyped(machine,
			       (struct term){ .is_from_frame = true, .is_from_cfa = true });
		break;
	case DW_OP_deref:
	case DW_OP_deref_size:
		item = dereferenced(machine, first ? first : address_bits(machine) / 8);
		break;
	case DW_OP_entry_value: /* a register has it only at the entry itself */
		if (object->site->address != object->entry)
			object_refuse(object, OPTIMISED_OUT);
		item = run_nested(machine, (struct debug_cursor){ unit, second }, second + first);
		break;
	case DW_OP_regval_type:
		item = register_item(machine, first, 0);
		set_type(machine, &item, unit, second);
		break;
	case DW_OP_deref_type:
		item = dereferenced(machine, first);
		set_type(machine, &item, unit, second);
		break;
	case DW_OP_const_type:
		item = typed_constant(machine, (struct debug_cursor){ unit, second });
		set_type(machine, &item, unit, first);
		break;
	case DW_OP_reinterpret:
		item = pop(machine);
		set_type(machine, &item, unit, first);
		break;
	default:
		return false;
	}
	push(machine, item);
	return true;
}

/* For the operations that give the object itself, and stand alone. */
static void take_implicit(struct machine *machine, const struct unit *unit,
			  const struct operation *operation)
{
	struct object *object = machine->object;

	if (machine->count || machine->is_nested)
		object_refuse(object, UNKNOWN_OPERATION);
	if (operation->code == DW_OP_implicit_value) {
		object_take_bytes(object, operation->second, operation->first, machine->size);
	} else {
		object->pointee = dwarf_position(unit->file + DEBUG_INFO, operation->first);
		object->term = term_constant(operation->second);
	}
	machine->is_value = true;
	push(machine, (struct item){ .term = object->term, .bits = 64 });
}

static const char *why_not(unsigned code)
{
	if (code == DW_OP_form_tls_address || code == DW_OP_constx)
		return "thread-local";
	/* Only the callers know a parameter that was removed. */
	return code == DW_OP_call4 || code == DW_OP_GNU_uninit ? OPTIMISED_OUT : UNKNOWN_OPERATION;
}

static void apply(struct machine *machine, struct unit *unit, const struct operation *operation)
{
	unsigned code = operation->code;

	if (code == DW_OP_stack_value)
		machine->is_value = true;
	else if (code == DW_OP_fbreg)
		push_frame_base(machine, operation->first);
	else if (code == DW_OP_convert)
		convert(machine, unit, operation->first);
	else if (code == DW_OP_implicit_value || code == DW_OP_implicit_pointer)
		take_implicit(machine, unit, operation);
	else if (!fetch(machine, unit, operation) && !calculate(machine, operation) &&
		 !rearrange(machine, operation))
		object_refuse(machine->object, why_not(code));
}

/* Runs both ways from a branch to the end, and lets the formula choose. */
static struct item run_both(struct machine *machine, struct debug_cursor cursor, uint64_t distance,
			    uint64_t end)
{
	struct item condition = pop(machine);
	uint8_t test = widen(machine, &condition, false);
	struct machine other = *machine;
	struct item passed = run(machine, cursor, end);

	cursor.at += distance;

	struct item taken = run(&other, cursor, end);

	if (other.is_value != machine->is_value)
		object_refuse(machine->object, UNKNOWN_OPERATION);

	uint8_t left = term_step(machine->object, &passed.term);
	uint8_t right = term_step(machine->object, &taken.term);

	passed.term = term_computed(
		formula_add(formula_of(machine),
			    (struct formula_step){ test, FORMULA_CHOICE, left, right, false }));
	return passed;
}

/* Gives the item that is left on top. */
static struct item run(struct machine *machine, struct debug_cursor cursor, uint64_t end)
{
	while (cursor.at < end && !machine->object->dwarf->refusal) {
		struct operation operation = operation_read(&cursor);

		if (operation.code != DW_OP_bra && operation.code != DW_OP_skip) {
			apply(machine, cursor.unit, &operation);
		} else if (operation.first > end - cursor.at || !*machine->branches_left) {
			object_refuse(machine->object, TOO_COMPLEX); /* a loop, as to count bits */
		} else if (operation.code == DW_OP_skip) {
			cursor.at += operation.first;
		} else {
			--*machine->branches_left;
			return run_both(machine, cursor, operation.first, end);
		}
	}
	return pop(machine);
}

void object_evaluate(struct object *object, struct debug_cursor cursor, uint64_t end, uint64_t size)
{
	struct machine machine = { object, size, .branches_left = &(unsigned){ MAX_BRANCHES } };

	if (cursor.at >= end) {
		object_refuse(object, OPTIMISED_OUT);
		return;
	}

	struct item item = run(&machine, cursor, end);

	if (machine.is_value && item.is_typed && 8 * (object->offset + size) > item.bits)
		item.term = term_computed(widen(&machine, &item, false));
	object->term = item.term;
	object->is_in_memory = !machine.is_value;
}
