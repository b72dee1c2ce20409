#include "dwarf/location.h"

#include <errno.h>

#include "arch/prologue.h"
#include "dwarf/operation.h"
#include "dwarf/signature.h"

#define COMPUTED_ADDRESS "its address is computed here, and a probe can only add constants to one"

void object_refuse(const struct object *object, const char *cause)
{
	dwarf_refuse(object->dwarf, ENODATA, cause);
}

void object_start(struct object *object, struct dwarf *dwarf, const struct dwarf_site *site,
		  struct dwarf_computation *computation)
{
	*object = (struct object){ .dwarf = dwarf, .site = site, .computation = computation };
	function_at(dwarf, site->address, &object->function);
	object->entry = ranges_entry(&object->function);
	if (object->function.is_folded || (object->function.tag && !site->scope))
		object_refuse(object, "several functions share this code");
	if (!site->scope)
		dwarf_refuse(dwarf, ENOENT, "no DWARF describes this code");
	entry_read(dwarf, site->scope, &object->variable);
	/* Only in optimised code does gcc state a copy's entry. */
	object->is_optimised_copy = object->variable.classes[ATTR_ENTRY];
}

/*
 * Without optimising, LLVM lists what is passed by its address only from the prologue's end on.
 * This tells if the expression is such an address, in a register that is unchanged at `start`.
 */
static bool is_behind_argument(const struct object *object, struct debug_cursor cursor,
			       uint64_t end, uint64_t start)
{
	struct prologue prologue;

	if (cursor.at == end)
		return false;

	struct operation operation = operation_read(&cursor);

	if (operation.code != DW_OP_bregx || operation.second || cursor.at != end ||
	    operation.first >= PROLOGUE_REGISTERS)
		return false;
	prologue_follow(&prologue, object->dwarf->program, object->entry, 0);
	return prologue.address >= start && operation.first != prologue.sp &&
	       (prologue_first(&prologue, IN_REGISTER + (int64_t)operation.first, 1) ==
			DATUM_UNSEEN ||
		prologue.accessed_at >= start);
}

/* The expression of an entry's ATTR_LOCATION at the site: sets the cursor, and gives the end. */
static uint64_t find_expression(const struct object *object, const struct debug_entry *entry,
				struct debug_cursor *cursor)
{
	uint64_t location = entry->values[ATTR_LOCATION];
	struct unit *unit = entry->next.unit;
	bool is_old = unit->version < 5, has_views = entry->classes[ATTR_VIEWS];
	struct debug_cursor views = { unit, ranges_of_views(unit, entry->values[ATTR_VIEWS]) };
	uint64_t address = object->site->address, view = object->site->view;
	bool is_first = entry->tag == DW_TAG_formal_parameter;
	struct range_list list;

	*cursor = (struct debug_cursor){ unit, location };
	if (entry->classes[ATTR_LOCATION] == CLASS_BLOCK)
		return entry_block_end(entry, ATTR_LOCATION);
	/* Views number the statements at one address, between which a variable may change. */
	for (ranges_open(&list, entry, ATTR_LOCATION); ranges_next(&list);) {
		uint64_t first_view = has_views ? cursor_leb(&views) : 0;
		uint64_t end_view = has_views ? cursor_leb(&views)
					      : list.low == object->entry && list.high == list.low;

		cursor->at = cursor_skip(&list.cursor,
					 cursor_read(&list.cursor, is_old ? READ_2 : READ_ULEB));
		/* clang starts a parameter's list after what it puts before the function's own
		 * code. */
		if (address == object->entry && list.low > address && !has_views &&
		    list.low <= prologue_past_padding(unit->dwarf->program, address))
			list.low = address;
		if (address == object->entry && list.low > address && !has_views && is_first &&
		    is_behind_argument(object, *cursor, list.cursor.at, list.low))
			list.low = address;
		is_first = false;
		if ((list.low < address || (list.low == address && first_view <= view)) &&
		    (address < list.high || (address == list.high && view < end_view)))
			return list.cursor.at;
	}
	return 0;
}

bool object_register_is_taken(const struct object *object, unsigned number)
{
	struct debug_entry entry;
	struct debug_cursor cursor;

	for (entry_read(object->dwarf, object->site->scope, &entry); entry_next(&entry, false);) {
		uint64_t end = find_expression(object, &entry, &cursor);

		if (entry.tag == DW_TAG_formal_parameter &&
		    entry.position != object->variable.position && end == cursor.at + 1 &&
		    cursor_byte(&cursor) == DW_OP_reg0 + number)
			return true;
	}
	return false;
}

void object_take_bytes(struct object *object, uint64_t position, uint64_t length, uint64_t size)
{
	struct debug_cursor cursor = { object->variable.next.unit, position + object->offset };

	if (!size || size > 8 || object->offset + size > length)
		object_refuse(object, NOT_IN_MEMORY);
	else
		object->term = term_constant(cursor_read(&cursor, (enum read_kind)size));
	object->offset = 0;
	object->is_in_memory = false;
}

/* Some bits of a variable, and the expression for them. */
struct piece {
	struct debug_cursor cursor;
	uint64_t end;
	uint64_t first, count; /* in bits; a count of 0 means all the rest */
	uint64_t shift;        /* from the low end of what the expression gives */
};

/* `scan` is at the next piece's expression. */
static void next_piece(const struct object *object, struct debug_cursor *scan, uint64_t end,
		       struct piece *piece)
{
	*piece = (struct piece){ *scan, end, .first = piece->first + piece->count };
	for (uint64_t at; (at = scan->at) < end;) {
		struct operation operation = operation_read(scan);

		if (!operation.code) {
			object_refuse(object, UNKNOWN_OPERATION);
			return;
		}
		if (operation.code != DW_OP_piece && operation.code != DW_OP_bit_piece)
			continue;
		if (!operation.first) { /* it is a member without a size */
			piece->cursor = *scan;
			continue;
		}
		piece->end = at;
		piece->count = operation.first * (operation.code == DW_OP_piece ? 8 : 1);
		piece->shift = operation.second;
		return;
	}
}

static bool load(struct object *object, uint64_t size);

/* The step that has a piece's bits, where they belong in the word from bit `first` on. */
static uint8_t place_piece(const struct object *whole, const struct piece *piece, uint64_t first)
{
	struct formula *formula = &whole->computation->formula;
	uint64_t size = (piece->shift + piece->count + 7) / 8;
	struct object object = *whole;

	object.offset = 0;
	object_evaluate(&object, piece->cursor, piece->end, size);
	if (!piece->count || size > 8 || (object.is_in_memory && size & (size - 1)))
		object_refuse(whole, NOT_IN_MEMORY);
	if (whole->dwarf->refusal)
		return 0;
	load(&object, size);

	uint64_t dropped = first > piece->first ? first - piece->first : 0;
	uint8_t step = term_step(&object, &object.term);

	step = formula_shift(formula, step, -(int)(piece->shift + 8 * object.offset + dropped));
	step = formula_narrow(formula, step, (unsigned)(piece->count - dropped), false);
	return formula_shift(formula, step, (int)(piece->first + dropped - first));
}

/* For a number that lies in several pieces, as a long long does in two registers of i386. */
static void join_pieces(struct object *object, struct piece *piece, struct debug_cursor *scan,
			uint64_t end, uint64_t size)
{
	uint64_t first = 8 * object->offset, last = first + 8 * size;

	if (!size || size > 8 || object->dwarf->program->file.big_endian) {
		object_refuse(object, NOT_IN_MEMORY);
		return;
	}

	uint8_t step = place_piece(object, piece, first);

	while (!object->dwarf->refusal && piece->first + piece->count < last) {
		/* The rest of a byte is padding, as after a bool's one bit. */
		if (scan->at == end && last - (piece->first + piece->count) < 8)
			break;
		next_piece(object, scan, end, piece);

		uint8_t more = place_piece(object, piece, first);

		step = formula_add(
			&object->computation->formula,
			(struct formula_step){ .op = FORMULA_OR, .left = step, .right = more });
	}
	object->term = term_computed(step);
	object->offset = 0;
}

static void evaluate_pieces(struct object *object, struct debug_cursor scan, uint64_t end,
			    uint64_t size)
{
	uint64_t first = 8 * object->offset;
	struct piece piece = { 0 };

	do
		next_piece(object, &scan, end, &piece);
	while (piece.count && first - piece.first >= piece.count && !object->dwarf->refusal);
	if (object->dwarf->refusal)
		return;
	if (piece.first % 8 || piece.shift ||
	    (piece.count && first + 8 * size > piece.first + piece.count)) {
		join_pieces(object, &piece, &scan, end, size);
		return;
	}
	object->offset -= piece.first / 8;
	object_evaluate(object, piece.cursor, piece.end, size);
}

static void take_passed_word(struct object *object, const struct passed_word *word)
{
	struct dwarf_place *place = &object->term.place;

	object->term = (struct term){ .place.number = word->place, .is_settled = true };
	if (word->is_on_stack) {
		place->number = passing_stack_pointer(object->dwarf->program);
		if (word->is_address)
			place->offsets[place->depth++] = (int32_t)word->place;
		else
			place->addend = word->place;
	}
	object->is_in_memory = word->is_on_stack || word->is_address;
	object->offset -= word->offset;
}

static void locate_passed(struct object *object, uint64_t size)
{
	const struct dwarf_passed *passed = object->passed;
	struct debug_entry entry;
	uint64_t origin = entry_read_inherited(object->dwarf, object->variable.position, &entry);

	for (unsigned i = 0; i < passed->count; i++) {
		const struct passed_word *word = &passed->items[i].word;

		if (passed->items[i].origin == origin &&
		    (word->is_address || (object->offset >= word->offset &&
					  object->offset + size <= word->offset + word->size))) {
			take_passed_word(object, word);
			return;
		}
	}
	object_refuse(object, OPTIMISED_OUT);
}

static void locate(struct object *object, uint64_t size)
{
	const struct debug_entry *variable = &object->variable;
	uint64_t constant = variable->values[ATTR_CONSTANT];
	struct debug_cursor cursor;
	uint64_t end = find_expression(object, variable, &cursor);

	object->is_listed = variable->classes[ATTR_LOCATION] != CLASS_BLOCK;
	if (cursor.at < end && object->dwarf->go->is_go &&
	    signature_compiler(&object->function) == DWARF_BY_GO)
		object_skip_go_padding(object, cursor, end);
	if (variable->classes[ATTR_LOCATION] || !variable->classes[ATTR_CONSTANT])
		evaluate_pieces(object, cursor, end, size);
	else if (variable->classes[ATTR_CONSTANT] == CLASS_NUMBER)
		object->term = term_constant(constant);
	else
		object_take_bytes(object, constant,
				  variable->classes[ATTR_CONSTANT] == CLASS_BLOCK
					  ? variable->block_sizes[ATTR_CONSTANT]
					  : 0,
				  size);
}

static void dereference(struct object *object, uint64_t size)
{
	struct dwarf_place *place = &object->term.place;
	uint64_t offset = object->offset + place->addend;

	object->offset = place->addend = 0;
	place->size = size < 8 ? (uint8_t)size : 8;
	if (object->term.is_computed)
		object_refuse(object, COMPUTED_ADDRESS);
	else if (place->depth == DWARF_MAX_DEREFERENCES || offset != (uint64_t)(int32_t)offset)
		object_refuse(object, "too far away");
	else
		place->offsets[place->depth++] = (int32_t)offset;
}

static bool load(struct object *object, uint64_t size)
{
	struct term *term = &object->term;

	if (!object->is_located) {
		object->is_located = true;
		(object->passed ? locate_passed : locate)(object, size);
	}
	if (!term->is_settled && !object->dwarf->refusal)
		object_settle(object, size);
	term->is_settled = true;

	bool is_in_memory = object->is_in_memory;

	object->is_in_memory = false;
	if (is_in_memory) {
		dereference(object, size);
	} else if (object->offset + size > 8 ||
		   (object->is_member && object->dwarf->program->file.big_endian)) {
		object_refuse(object, NOT_IN_MEMORY);
	} else if (term_is_constant(term)) {
		*term = term_constant((term->place.number + term->place.addend) >>
				      8 * object->offset % 64);
		object->offset = 0;
	} else if (term->place.base == DWARF_ADDRESS && !term->place.depth) {
		term->place.number += term->place.addend;
		term->place.addend = 0;
	}
	return is_in_memory;
}

/* The pointer has no value, but what it would point at is a variable with a place of its own. */
static void follow_implicit_pointer(struct object *object)
{
	if (++object->implicit_count == MAX_CHAIN)
		dwarf_damaged(object->dwarf);
	entry_read_inherited(object->dwarf, object->pointee, &object->variable);
	object->offset = object->term.place.number;
	object->term = (struct term){ 0 };
	object->pointee = 0;
	object->is_located = object->is_in_memory = false;
}

void object_follow(struct object *object)
{
	load(object, object->dwarf->program->word_size);
	if (object->pointee) {
		follow_implicit_pointer(object);
		return;
	}
	if (object->offset)
		object_refuse(object, COMPUTED_ADDRESS);
	object->is_in_memory = true;
}

bool object_read(struct object *object, uint64_t size)
{
	bool is_in_memory = load(object, size);

	if (object->pointee)
		object_refuse(object, OPTIMISED_OUT);
	return is_in_memory;
}

unsigned object_simplify(struct object *object, uint64_t size)
{
	struct dwarf_computation *computation = object->computation;
	struct formula *formula = &computation->formula;
	struct term *term = &object->term;
	unsigned bits = 8 * (unsigned)size;

	/* A narrow read must not be widened to take in its neighbours. */
	if (!term->is_computed && (!term->place.depth || object->offset + size <= term->place.size))
		return bits;

	uint8_t step = term_step(object, term);

	if (step + 1U != formula->count)
		step = formula_add(formula, formula->steps[step]);
	*term = term_computed(step);
	if (formula->is_too_long)
		object_refuse(object, TOO_COMPLEX);
	if (object->dwarf->refusal || object->offset)
		return bits;

	const struct dwarf_place *input = computation->inputs;
	uint64_t constant;

	if (!computation->input_count &&
	    formula_apply(formula, (uint64_t[FORMULA_MAX_INPUTS]){ 0 }, &constant)) {
		*term = term_constant(constant);
		return bits;
	}

	unsigned kept = formula_kept_bits(formula, bits);

	if (!kept || input->addend ||
	    (input->depth && (object->dwarf->program->file.big_endian || size > input->size)))
		return bits;
	*term = (struct term){ .place = *input, .is_settled = true };
	return kept;
}
