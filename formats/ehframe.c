#include "formats/ehframe.h"

#include "support/memory.h"

enum { MAX_CIE_SIZE = 256, MAX_LEB_BITS = 70 };
enum { POINTER_SIGNED = 0x08, POINTER_BASE = 0x70, POINTER_RELATIVE = 0x10 };

enum operation {
	CFA_ADVANCE_LOC1 = 0x02,
	CFA_ADVANCE_LOC2 = 0x03,
	CFA_ADVANCE_LOC4 = 0x04,
	CFA_OFFSET_EXTENDED = 0x05,
	CFA_RESTORE_EXTENDED = 0x06,
	CFA_UNDEFINED = 0x07,
	CFA_SAME_VALUE = 0x08,
	CFA_REMEMBER_STATE = 0x0a,
	CFA_RESTORE_STATE = 0x0b,
	CFA_DEF_CFA = 0x0c,
	CFA_DEF_CFA_REGISTER = 0x0d,
	CFA_DEF_CFA_OFFSET = 0x0e,
	CFA_DEF_CFA_EXPRESSION = 0x0f,
	CFA_EXPRESSION = 0x10,
	CFA_OFFSET_EXTENDED_SF = 0x11,
	CFA_DEF_CFA_SF = 0x12,
	CFA_DEF_CFA_OFFSET_SF = 0x13,
	CFA_GNU_ARGS_SIZE = 0x2e,
	CFA_ADVANCE_LOC = 0x40,
	CFA_OFFSET = 0x80,
	CFA_RESTORE = 0xc0,
};

enum { OP_DEREF = 0x06, OP_PLUS_UCONST = 0x23, OP_BREG0 = 0x70, OP_BREG_COUNT = 32 };

/*
 * By operation: u and s are LEB128 numbers, b is a block and gives its start, a digit is a width,
 * ? is unknown.
 */
static const char operands[][2] = {
	"",  "?", "1", "2",  "4",  "uu", "u", "u",  "u",  "uu", "",          "",  "uu",
	"u", "u", "b", "ub", "us", "us", "s", "uu", "us", "ub", [0x2d] = "", "u", "uu",
};

static uint64_t read_fixed(struct eh_cursor *cursor, unsigned width)
{
	cursor->at += width;
	return span_uint(cursor->bytes, cursor->at - width, width);
}

static uint64_t extend_sign(uint64_t value, unsigned bits)
{
	return bits < 64 && value >> (bits - 1) ? value | UINT64_MAX << bits : value;
}

static uint64_t read_leb(struct eh_cursor *cursor, bool is_signed)
{
	uint64_t value = 0, byte = 0x80;
	unsigned bits = 0;

	for (; byte & 0x80 && bits < MAX_LEB_BITS; bits += 7) {
		byte = read_fixed(cursor, 1);
		value |= (byte & 0x7f) << bits;
	}
	return is_signed ? extend_sign(value, bits) : value;
}

/* `address` is that of the cursor's first byte. */
static uint64_t read_pointer(const struct eh_frame *frame, struct eh_cursor *cursor,
			     uint64_t address, unsigned encoding)
{
	unsigned format = encoding & 7;
	unsigned width = format >= 2 && format <= 4 ? 1U << (format - 1) : frame->word_size;
	uint64_t base = (encoding & POINTER_BASE) == POINTER_RELATIVE ? address + cursor->at : 0;
	uint64_t value = read_fixed(cursor, width);

	return base + (encoding & POINTER_SIGNED ? extend_sign(value, 8 * width) : value);
}

static void skip_block(struct eh_cursor *cursor)
{
	uint64_t size = read_leb(cursor, false);

	cursor->at += size < cursor->bytes.size ? size : cursor->bytes.size;
}

static uint64_t read_operand(struct eh_cursor *cursor, char kind)
{
	if (kind == 'u' || kind == 's')
		return read_leb(cursor, kind == 's');
	if (kind >= '1' && kind <= '4')
		return read_fixed(cursor, (unsigned)(kind - '0'));

	uint64_t start = cursor->at;

	if (kind == 'b')
		skip_block(cursor);
	return start;
}

static uint16_t register_number(uint64_t operand)
{
	return operand < EH_COMPUTED ? (uint16_t)operand : EH_COMPUTED;
}

/*
 * The one kind of expression that aligned stacks and signal frames need: a register plus an offset.
 * With an `addend`, it must go on to read the word there, and may add a constant to that.
 */
static struct eh_place read_expression(const struct eh_frame *frame, uint64_t start,
				       uint64_t *addend)
{
	struct eh_cursor cursor = { frame->program.bytes, start };
	uint64_t end = frame->program.at;

	read_leb(&cursor, false);

	uint8_t base = (uint8_t)(read_fixed(&cursor, 1) - OP_BREG0);
	int32_t offset = (int32_t)read_leb(&cursor, true);
	bool is_known = base < OP_BREG_COUNT;

	if (addend) {
		*addend = 0;
		is_known &= read_fixed(&cursor, 1) == OP_DEREF;
		if (cursor.at < end) {
			is_known &= read_fixed(&cursor, 1) == OP_PLUS_UCONST;
			*addend = read_leb(&cursor, false);
		}
	}
	return (struct eh_place){ offset, is_known && cursor.at == end ? EH_AT_REGISTER : EH_LOST,
				  base };
}

static void set_callers(struct eh_frame *frame, uint64_t operation, uint64_t number,
			uint64_t operand)
{
	frame->rule.has_no_caller |= operation == CFA_UNDEFINED && number == frame->return_column;
	for (unsigned i = 0; i < WALK_REGISTERS; i++) {
		struct eh_place *place = &frame->rule.callers[i];

		if (number != (i == WALK_RETURN ? frame->return_column : frame->walk->numbers[i]))
			continue;
		if (operation == CFA_OFFSET_EXTENDED || operation == CFA_OFFSET_EXTENDED_SF)
			*place = (struct eh_place){ (int32_t)(operand * frame->data_factor),
						    EH_AT_FRAME, 0 };
		else if (operation == CFA_RESTORE_EXTENDED)
			*place = frame->first_rule.callers[i];
		else if (operation == CFA_EXPRESSION)
			*place = read_expression(frame, operand, NULL);
		else
			place->keeping = operation == CFA_SAME_VALUE ? EH_UNCHANGED : EH_LOST;
	}
}

/* Applies one operation to the rule or the end of the row. False if it is not understood. */
static bool step(struct eh_frame *frame)
{
	struct eh_rule *rule = &frame->rule;
	uint64_t operation = read_fixed(&frame->program, 1), first, second;

	if (operation >= CFA_ADVANCE_LOC) {
		first = operation % CFA_ADVANCE_LOC;
		if (operation < CFA_OFFSET)
			frame->row_end += first * frame->code_factor;
		else if (operation < CFA_RESTORE)
			set_callers(frame, CFA_OFFSET_EXTENDED, first,
				    read_leb(&frame->program, false));
		else
			set_callers(frame, CFA_RESTORE_EXTENDED, first, 0);
		return true;
	}
	if (operation >= COUNT_OF(operands) || operands[operation][0] == '?')
		return false;
	first = read_operand(&frame->program, operands[operation][0]);
	second = read_operand(&frame->program, operands[operation][1]);

	if (operation >= CFA_ADVANCE_LOC1 && operation <= CFA_ADVANCE_LOC4) {
		frame->row_end += first * frame->code_factor;
	} else if (operation == CFA_REMEMBER_STATE) {
		if (frame->saved_count == EH_MAX_SAVED_RULES)
			return false;
		frame->saved[frame->saved_count++] = *rule;
	} else if (operation == CFA_RESTORE_STATE) {
		if (!frame->saved_count)
			return false;
		*rule = frame->saved[--frame->saved_count];
	} else if (operation == CFA_DEF_CFA || operation == CFA_DEF_CFA_SF) {
		rule->base = register_number(first);
		rule->offset = operation == CFA_DEF_CFA ? second : second * frame->data_factor;
	} else if (operation == CFA_DEF_CFA_OFFSET || operation == CFA_DEF_CFA_OFFSET_SF) {
		rule->offset = operation == CFA_DEF_CFA_OFFSET ? first : first * frame->data_factor;
	} else if (operation == CFA_DEF_CFA_REGISTER) {
		rule->base = register_number(first);
	} else if (operation == CFA_DEF_CFA_EXPRESSION) {
		rule->base = EH_COMPUTED;
		rule->stored = read_expression(frame, first, &rule->addend);
	} else if (operands[operation][0] && operation != CFA_GNU_ARGS_SIZE) {
		set_callers(frame, operation, first, second);
	}
	return true;
}

/* The record at an offset of the table, less its length word. */
static struct span record_at(const struct eh_frame *frame, uint64_t offset)
{
	return span_slice(frame->table.bytes, offset + 4, span_u32(frame->table.bytes, offset));
}

/* Reads the part that entries share (a CIE), and sets the rule that they start with. */
static bool read_common_part(struct eh_frame *frame, struct span record, unsigned *encoding)
{
	struct eh_cursor *program = &frame->program, data;
	const char *letters = span_string(record, 5);

	if (record.size > MAX_CIE_SIZE || span_u32(record, 0) || !letters || *letters != 'z')
		return false;
	*program = (struct eh_cursor){ record, 6 + strlen(letters) };
	frame->code_factor = read_leb(program, false);
	frame->data_factor = read_leb(program, true);
	frame->return_column = read_leb(program, false);
	data = *program;
	skip_block(program);

	read_leb(&data, false);
	frame->has_landing_pads = strchr(letters, 'L');
	for (frame->is_signal_frame = false; *letters; letters++) {
		if (*letters == 'R')
			*encoding = (unsigned)read_fixed(&data, 1);
		else if (*letters == 'P')
			read_pointer(frame, &data, 0, (unsigned)read_fixed(&data, 1));
		data.at += *letters == 'L';
		frame->is_signal_frame |= *letters == 'S';
	}

	frame->first_rule = frame->rule = (struct eh_rule){ .base = EH_COMPUTED };
	frame->saved_count = 0;
	while (program->at < record.size)
		if (!step(frame))
			return false;
	frame->first_rule = frame->rule;
	return true;
}

void eh_frame_open(struct eh_frame *frame, const struct elf *elf)
{
	struct elf_section section;
	struct elf_segment header;

	*frame = (struct eh_frame){ .word_size = elf->word_size, .walk = &arch_of(elf)->walk };
	if (elf_section_named(elf, ".eh_frame", &section)) {
		frame->table_address = section.address;
		frame->table.bytes = section.contents;
	} else if (elf_segment_of_type(elf, PT_GNU_EH_FRAME, &header)) {
		frame->program = (struct eh_cursor){ header.contents, 4 };
		frame->table_address = read_pointer(frame, &frame->program, header.address,
						    span_u8(header.contents, 1));
		frame->table.bytes = elf_bytes_at(elf, frame->table_address);
	}
}

bool eh_frame_next_entry(struct eh_frame *frame)
{
	struct span record;

	while ((record = record_at(frame, frame->table.at)).size) {
		uint64_t offset = frame->table.at + 4, distance_to_common = span_u32(record, 0);
		unsigned encoding = 0;

		frame->position = frame->table.at;
		frame->table.at = offset + record.size;
		if (!distance_to_common ||
		    !read_common_part(frame, record_at(frame, offset - distance_to_common),
				      &encoding))
			continue;
		frame->program = (struct eh_cursor){ record, 4 };
		frame->start = read_pointer(frame, &frame->program, frame->table_address + offset,
					    encoding);
		frame->end = frame->start + read_pointer(frame, &frame->program, 0, encoding & 7);
		frame->row_end = frame->start;
		skip_block(&frame->program);
		return true;
	}
	return false;
}

bool eh_frame_next_row(struct eh_frame *frame)
{
	frame->row_start = frame->row_end;
	while (frame->row_end == frame->row_start) {
		if (frame->program.at >= frame->program.bytes.size) {
			frame->row_end = frame->end;
			break;
		}
		if (!step(frame))
			return false;
	}
	if (frame->row_end > frame->end)
		frame->row_end = frame->end;
	return frame->row_start < frame->row_end;
}

void eh_frame_seek(struct eh_frame *frame, uint64_t position)
{
	frame->table.at = position;
	eh_frame_next_entry(frame);
}

bool eh_frame_is_fresh(const struct eh_frame *frame, const struct arch *arch)
{
	return !frame->is_signal_frame && !frame->rule.has_no_caller &&
	       frame->rule.base == arch->entry_frame.base &&
	       frame->rule.offset == arch->entry_frame.offset;
}
