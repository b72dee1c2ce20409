#include "dwarf/location.h"

#include <errno.h>

#include "arch/prologue.h"
#include "dwarf/signature.h"
#include "dwarf/types.h"

/* The operations that have operands. */
static const struct read_pair operands[] = {
	[DW_OP_addr] = { READ_ADDRESS, READ_NOTHING },
	[DW_OP_const1u] = { READ_1, READ_NOTHING },
	[DW_OP_const1s] = { READ_1, READ_NOTHING },
	[DW_OP_const2u] = { READ_2, READ_NOTHING },
	[DW_OP_const2s] = { READ_2, READ_NOTHING },
	[DW_OP_const4u] = { READ_4, READ_NOTHING },
	[DW_OP_const4s] = { READ_4, READ_NOTHING },
	[DW_OP_const8u] = { READ_8, READ_NOTHING },
	[DW_OP_const8s] = { READ_8, READ_NOTHING },
	[DW_OP_constu] = { READ_ULEB, READ_NOTHING },
	[DW_OP_consts] = { READ_SLEB, READ_NOTHING },
	[DW_OP_pick] = { READ_1, READ_NOTHING },
	[DW_OP_plus_uconst] = { READ_ULEB, READ_NOTHING },
	[DW_OP_bra] = { READ_2, READ_NOTHING },
	[DW_OP_skip] = { READ_2, READ_NOTHING },
	[DW_OP_regx] = { READ_ULEB, READ_NOTHING },
	[DW_OP_fbreg] = { READ_SLEB, READ_NOTHING },
	[DW_OP_bregx] = { READ_ULEB, READ_SLEB },
	[DW_OP_piece] = { READ_ULEB, READ_NOTHING },
	[DW_OP_deref_size] = { READ_1, READ_NOTHING },
	[DW_OP_xderef_size] = { READ_1, READ_NOTHING },
	[DW_OP_call2] = { READ_2, READ_NOTHING },
	[DW_OP_call4] = { READ_4, READ_NOTHING },
	[DW_OP_call_ref] = { READ_OFFSET, READ_NOTHING },
	[DW_OP_implicit_value] = { READ_ULEB, READ_NOTHING },
	[DW_OP_implicit_pointer] = { READ_OFFSET, READ_SLEB },
	[DW_OP_addrx] = { READ_ADDRESS_INDEX, READ_NOTHING },
	[DW_OP_constx] = { READ_ULEB, READ_NOTHING },
	[DW_OP_entry_value] = { READ_ULEB, READ_NOTHING },
	[DW_OP_const_type] = { READ_ULEB, READ_1 },
	[DW_OP_regval_type] = { READ_ULEB, READ_ULEB },
	[DW_OP_deref_type] = { READ_1, READ_ULEB },
	[DW_OP_xderef_type] = { READ_1, READ_ULEB },
	[DW_OP_convert] = { READ_ULEB, READ_NOTHING },
	[DW_OP_reinterpret] = { READ_ULEB, READ_NOTHING },
};

static const char *const optimised_out = "optimised out here";
static const char *const computed = "computed by the compiler here, and not stored";

struct operation_read {
	unsigned code;
	uint64_t first, second; /* a block gives its length and its position */
};

void object_refuse(const struct object *object, const char *cause)
{
	dwarf_refuse(object->dwarf, ENODATA, cause);
}

void object_start(struct object *object, struct dwarf *dwarf, const struct dwarf_site *site)
{
	*object = (struct object){ .dwarf = dwarf, .site = site };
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

/* The standard's operation for one of GNU's. */
static unsigned standard_code(unsigned code)
{
	switch (code) {
	case DW_OP_GNU_push_tls_address:
		return DW_OP_form_tls_address;
	case DW_OP_GNU_implicit_pointer:
		return DW_OP_implicit_pointer;
	case DW_OP_GNU_entry_value:
		return DW_OP_entry_value;
	case DW_OP_GNU_const_type:
		return DW_OP_const_type;
	case DW_OP_GNU_regval_type:
		return DW_OP_regval_type;
	case DW_OP_GNU_deref_type:
		return DW_OP_deref_type;
	case DW_OP_GNU_convert:
		return DW_OP_convert;
	case DW_OP_GNU_reinterpret:
		return DW_OP_reinterpret;
	case DW_OP_GNU_parameter_ref: /* a removed parameter; this one has the same operand */
		return DW_OP_call4;
	default:
		return code;
	}
}

static bool is_known_operation(unsigned code)
{
	return code == DW_OP_addr || code == DW_OP_deref ||
	       (code >= DW_OP_const1u && code < COUNT_OF(operands) && code != DW_OP_bit_piece);
}

/*
 * Gives all constants as DW_OP_consts, and all registers as DW_OP_regx or DW_OP_bregx. The code is
 * 0 for an operation whose length is not known.
 */
static void read_operation(struct debug_cursor *cursor, struct operation_read *operation)
{
	unsigned code = standard_code(cursor_byte(cursor));

	if (!is_known_operation(code)) {
		*operation = (struct operation_read){ 0 };
		return;
	}
	if (code >= DW_OP_lit0 && code < DW_OP_regx) {
		operation->first = (code - DW_OP_lit0) % 32;
		operation->second = code >= DW_OP_breg0 ? cursor_read(cursor, READ_SLEB) : 0;
		operation->code = code >= DW_OP_breg0  ? DW_OP_bregx
				  : code >= DW_OP_reg0 ? DW_OP_regx
						       : DW_OP_consts;
		return;
	}
	operation->first = cursor_read(cursor, operands[code].first);
	operation->second = cursor_read(cursor, operands[code].second);
	if (code == DW_OP_implicit_value || code == DW_OP_entry_value)
		operation->second = cursor_skip(cursor, operation->first);
	if (code == DW_OP_const_type)
		cursor_skip(cursor, operation->second);
	if (code == DW_OP_const1s || code == DW_OP_const2s || code == DW_OP_const4s) {
		uint64_t sign = (uint64_t)1 << (8 * operands[code].first - 1);

		operation->first = (operation->first ^ sign) - sign;
	}
	if (code >= DW_OP_const1u && code <= DW_OP_consts)
		code = DW_OP_consts;
	operation->code = code == DW_OP_addrx ? DW_OP_addr : code;
}

static void set_base(struct object *object, enum dwarf_base base, uint64_t number)
{
	const uint8_t *numbers = object->dwarf->arch->unwind.numbers;
	/* Where both are known, one of these two is the last general register. */
	unsigned last = numbers[UNWIND_SP] > numbers[UNWIND_RETURN] ? numbers[UNWIND_SP]
								    : numbers[UNWIND_RETURN];

	object->place.base = base;
	object->place.number = number;
	if (base == DWARF_REGISTER && number > (last ? last : 31))
		object_refuse(object, IN_FLOAT_REGISTER);
}

/* The wanted bytes of a constant that is given as a block. */
static void set_bytes(struct object *object, uint64_t position, uint64_t length, uint64_t size)
{
	struct debug_cursor cursor = { object->variable.next.unit, position + object->offset };

	if (!size || size > 8 || object->offset + size > length)
		object_refuse(object, computed);
	else
		set_base(object, DWARF_CONSTANT, cursor_read(&cursor, (enum read_kind)size));
	object->offset = 0;
	object->is_in_memory = false;
}

/*
 * Without optimising, LLVM lists what is passed by its address only from the prologue's end on.
 * This tells if the expression is such an address, in a register that is unchanged at `start`.
 */
static bool is_behind_argument(const struct object *object, struct debug_cursor cursor,
			       uint64_t end, uint64_t start)
{
	struct operation_read operation;
	struct prologue prologue;

	if (cursor.at == end)
		return false;
	read_operation(&cursor, &operation);
	if (operation.code != DW_OP_bregx || operation.second || cursor.at != end ||
	    operation.first >= PROLOGUE_REGISTERS)
		return false;
	prologue_follow(&prologue, object->dwarf->program, object->entry);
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
	struct debug_cursor views = { unit, dwarf_position(is_old ? DEBUG_LOC : DEBUG_LOCLISTS,
							   entry->values[ATTR_VIEWS]) };
	uint64_t address = object->site->address, view = object->site->view;
	bool is_first = entry->tag == DW_TAG_formal_parameter;
	struct range_list list;

	*cursor = (struct debug_cursor){ unit, location };
	if (entry->classes[ATTR_LOCATION] == CLASS_BLOCK)
		return location + (location >> POSITION_LENGTH_SHIFT);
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

static bool is_same_operation(const struct operation_read *a, const struct operation_read *b)
{
	return a->code == b->code && a->first == b->first && a->second == b->second;
}

/*
 * If each piece is one field, this turns the object's offset into one among the pieces. Go 1.17 may
 * list a field twice, which `skips_repeats` allows for. `total` gets the size of all pieces.
 */
static bool match_fields(struct object *object, struct debug_cursor scan, uint64_t end,
			 bool skips_repeats, uint64_t *total)
{
	const struct type_layout *layout = layout_of(&object->variable, DWARF_BY_GO);
	const struct layout_field *field = layout->fields, *last = field + layout->count;
	struct operation_read operation = { .code = DW_OP_piece }, place = { 0 }, previous = { 0 };
	uint64_t offset = UINT64_MAX;
	bool are_fields = !layout->is_cut;

	for (*total = 0; scan.at < end && operation.code;) {
		operation = (struct operation_read){ 0 };
		read_operation(&scan, &operation);
		if (operation.code != DW_OP_piece) {
			place = operation;
			continue;
		}
		if (operation.first &&
		    !(skips_repeats && place.code && is_same_operation(&place, &previous))) {
			are_fields &= field < last && field->size == operation.first;
			if (are_fields && object->offset - field->offset < field->size)
				offset = *total + object->offset - field->offset;
			field += are_fields;
		}
		*total += operation.first;
		previous = place;
		place.code = 0;
	}
	if (!are_fields || field != last || offset == UINT64_MAX)
		return false;
	object->offset = offset;
	return true;
}

/* Go leaves padding out of a struct's pieces, and at times the fields that are dead. */
static void skip_go_padding(struct object *object, struct debug_cursor scan, uint64_t end)
{
	const struct type_layout *layout = layout_of(&object->variable, DWARF_BY_GO);
	const struct layout_field *last = layout->fields + layout->count;
	uint64_t reach = layout->count && !layout->is_cut ? last[-1].offset + last[-1].size : 0;
	uint64_t total;

	if (match_fields(object, scan, end, false, &total) ||
	    match_fields(object, scan, end, true, &total))
		return;
	/* Where only one field is alive, optimised code gives its place as that of the whole. */
	if (total ? total != layout->size && total != reach
		  : layout->count > 1 && object->is_listed &&
			    !signature_producer_has(&object->function, " -N"))
		object_refuse(object, "Go's DWARF does not say which of its pieces that is");
}

/* Moves on to the piece that has the wanted bytes, if there are pieces, and gives its end. */
static uint64_t find_piece(struct object *object, struct debug_cursor *cursor, uint64_t end,
			   uint64_t size)
{
	struct debug_cursor scan = *cursor;
	struct operation_read operation;

	for (uint64_t at; (at = scan.at) < end;) {
		read_operation(&scan, &operation);
		if (!operation.code || operation.code == DW_OP_form_tls_address) {
			object_refuse(object, operation.code ? "thread-local" : computed);
			break;
		}
		if (operation.code != DW_OP_piece)
			continue;
		if (object->offset < operation.first) {
			if (size > operation.first - object->offset)
				object_refuse(object, NOT_IN_MEMORY);
			return at;
		}
		object->offset -= operation.first;
		cursor->at = scan.at;
	}
	return end;
}

static void dereference(struct object *object, uint64_t offset)
{
	struct dwarf_place *place = &object->place;

	offset += object->addend;
	object->addend = 0;
	if (place->depth == DWARF_MAX_DEREFERENCES || offset != (uint64_t)(int32_t)offset)
		object_refuse(object, "too far away");
	else
		place->offsets[place->depth++] = (int32_t)offset;
}

static void evaluate(struct object *object, struct debug_cursor *cursor, uint64_t end,
		     uint64_t size);

/* The first operation of an expression. */
static void start_value(struct object *object, struct debug_cursor *cursor, uint64_t size)
{
	struct debug_cursor inner = *cursor;
	struct operation_read operation;
	enum dwarf_base base = DWARF_REGISTER;

	read_operation(cursor, &operation);

	unsigned code = operation.code;

	object->is_in_memory = code != DW_OP_regx;
	if (code == DW_OP_entry_value && object->site->address == object->entry) {
		inner.at = operation.second;
		read_operation(&inner, &operation);
		code = operation.code == DW_OP_regx ? DW_OP_regx : 0;
	}
	if (code == DW_OP_fbreg && !object->is_from_frame &&
	    object->function.classes[ATTR_LOCATION] == CLASS_BLOCK) {
		object->is_from_frame = true;
		evaluate(object, &inner, find_expression(object, &object->function, &inner), 0);
		object->is_in_memory = true;
		object->addend += operation.first;
		return;
	}
	if (code == DW_OP_implicit_value) {
		set_bytes(object, operation.second, operation.first, size);
		return;
	}
	if (code == DW_OP_call_frame_cfa)
		object->is_from_frame = object->is_from_cfa = true;
	else if (code == DW_OP_addr || code == DW_OP_consts)
		base = code == DW_OP_addr ? DWARF_ADDRESS : DWARF_CONSTANT;
	else if (code == DW_OP_bregx)
		object->addend = operation.second;
	else if (code != DW_OP_regx && code != DW_OP_regval_type)
		object_refuse(object, code == DW_OP_entry_value || code == DW_OP_implicit_pointer ||
						      code == DW_OP_call4
					      ? optimised_out
					      : computed);
	set_base(object, base, operation.first);
}

/* A probe can only add constants and read memory, so there is no stack: just one value. */
static void evaluate(struct object *object, struct debug_cursor *cursor, uint64_t end,
		     uint64_t size)
{
	bool has_mask = false;

	if (cursor->at >= end) {
		object_refuse(object, optimised_out);
		return;
	}
	start_value(object, cursor, size);
	while (cursor->at < end && !object->dwarf->refusal) {
		struct operation_read operation;
		uint64_t offset = object->offset;

		read_operation(cursor, &operation);
		if (operation.code == DW_OP_stack_value) {
			object->is_in_memory = has_mask = false;
		} else if (operation.code == DW_OP_plus_uconst && !has_mask) {
			object->addend += operation.first;
		} else if (operation.code == DW_OP_deref && !has_mask) {
			object->offset = 0;
			object_follow(object);
			object->offset = offset;
		} else if (operation.code == DW_OP_consts && size == 1 &&
			   cursor_byte(cursor) == DW_OP_and &&
			   (operation.first == 1 || operation.first == UINT32_MAX) && !offset) {
			object->is_masked |= operation.first == 1; /* clang's way with a bool */
			has_mask = true;
		} else {
			object_refuse(object, computed);
		}
	}
	if (has_mask)
		object_refuse(object, computed);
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

static void locate(struct object *object, uint64_t size)
{
	const struct debug_entry *variable = &object->variable;
	uint64_t constant = variable->values[ATTR_CONSTANT];
	struct debug_cursor cursor;
	uint64_t end = find_expression(object, variable, &cursor);

	object->is_located = true;
	object->is_listed = variable->classes[ATTR_LOCATION] != CLASS_BLOCK;
	if (cursor.at < end && object->dwarf->go->is_go &&
	    signature_compiler(&object->function) == DWARF_BY_GO)
		skip_go_padding(object, cursor, end);
	if (variable->classes[ATTR_LOCATION] || !variable->classes[ATTR_CONSTANT])
		evaluate(object, &cursor, find_piece(object, &cursor, end, size), size);
	else if (variable->classes[ATTR_CONSTANT] == CLASS_NUMBER)
		set_base(object, DWARF_CONSTANT, constant);
	else
		set_bytes(object, constant, constant >> POSITION_LENGTH_SHIFT, size);
}

static bool load(struct object *object, uint64_t size)
{
	struct dwarf_place *place = &object->place;
	bool is_in_memory;

	if (!object->is_located)
		locate(object, size);
	if (!object->is_settled && !object->dwarf->refusal)
		object_settle(object, size);
	object->is_settled = true;
	is_in_memory = object->is_in_memory;
	object->is_in_memory = false;
	if (is_in_memory) {
		dereference(object, object->offset);
		object->offset = 0;
	} else if (object->offset + size > 8 || (object->offset && object->addend) ||
		   (object->is_member && object->dwarf->program->file.big_endian)) {
		object_refuse(object, NOT_IN_MEMORY);
	} else if (place->base == DWARF_CONSTANT && !place->depth) {
		place->number = (place->number + object->addend) >> 8 * object->offset % 64;
		object->offset = object->addend = 0;
	}
	return is_in_memory;
}

void object_follow(struct object *object)
{
	load(object, object->dwarf->program->word_size);
	if (object->offset)
		object_refuse(object, computed);
	object->is_in_memory = true;
}

bool object_read(struct object *object, uint64_t size)
{
	bool is_in_memory = load(object, size);

	if (object->addend)
		object_refuse(object, computed);
	return is_in_memory;
}
