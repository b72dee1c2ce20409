#include "formats/ehframe.h"

#include "formats/leb.h"
#include "support/memory.h"

enum { MAX_CIE_SIZE = 256 };
enum { DW_EH_PE_signed = 0x08, POINTER_BASE = 0x70, DW_EH_PE_pcrel = 0x10 };

enum operation {
	DW_CFA_nop = 0x00,
	DW_CFA_advance_loc1 = 0x02,
	DW_CFA_advance_loc2 = 0x03,
	DW_CFA_advance_loc4 = 0x04,
	DW_CFA_offset_extended = 0x05,
	DW_CFA_restore_extended = 0x06,
	DW_CFA_undefined = 0x07,
	DW_CFA_same_value = 0x08,
	DW_CFA_register = 0x09,
	DW_CFA_remember_state = 0x0a,
	DW_CFA_restore_state = 0x0b,
	DW_CFA_def_cfa = 0x0c,
	DW_CFA_def_cfa_register = 0x0d,
	DW_CFA_def_cfa_offset = 0x0e,
	DW_CFA_def_cfa_expression = 0x0f,
	DW_CFA_expression = 0x10,
	DW_CFA_offset_extended_sf = 0x11,
	DW_CFA_def_cfa_sf = 0x12,
	DW_CFA_def_cfa_offset_sf = 0x13,
	DW_CFA_val_offset = 0x14,
	DW_CFA_val_offset_sf = 0x15,
	DW_CFA_val_expression = 0x16,
	DW_CFA_GNU_window_save = 0x2d,
	DW_CFA_GNU_args_size = 0x2e,
	DW_CFA_GNU_negative_offset_extended = 0x2f,
	FIRST_SHORT_OPERATION = 0x40,
};

enum { DW_OP_deref = 0x06, DW_OP_plus_uconst = 0x23, DW_OP_breg0 = 0x70, OP_BREG_COUNT = 32 };

enum cfa_operand {
	UNKNOWN_OPERATION,
	NO_OPERAND,
	ONE_BYTE,
	TWO_BYTES,
	FOUR_BYTES,
	ULEB,
	SLEB,
	FACTORED_ULEB, /* in units of the data alignment factor */
	FACTORED_SLEB,
	BLOCK, /* gives the start of its contents */
};

static const enum cfa_operand operands[][2] = {
	[DW_CFA_nop] = { NO_OPERAND, NO_OPERAND },
	[DW_CFA_advance_loc1] = { ONE_BYTE, NO_OPERAND },
	[DW_CFA_advance_loc2] = { TWO_BYTES, NO_OPERAND },
	[DW_CFA_advance_loc4] = { FOUR_BYTES, NO_OPERAND },
	[DW_CFA_offset_extended] = { ULEB, FACTORED_ULEB },
	[DW_CFA_restore_extended] = { ULEB, NO_OPERAND },
	[DW_CFA_undefined] = { ULEB, NO_OPERAND },
	[DW_CFA_same_value] = { ULEB, NO_OPERAND },
	[DW_CFA_register] = { ULEB, ULEB },
	[DW_CFA_remember_state] = { NO_OPERAND, NO_OPERAND },
	[DW_CFA_restore_state] = { NO_OPERAND, NO_OPERAND },
	[DW_CFA_def_cfa] = { ULEB, ULEB },
	[DW_CFA_def_cfa_register] = { ULEB, NO_OPERAND },
	[DW_CFA_def_cfa_offset] = { ULEB, NO_OPERAND },
	[DW_CFA_def_cfa_expression] = { BLOCK, NO_OPERAND },
	[DW_CFA_expression] = { ULEB, BLOCK },
	[DW_CFA_offset_extended_sf] = { ULEB, FACTORED_SLEB },
	[DW_CFA_def_cfa_sf] = { ULEB, FACTORED_SLEB },
	[DW_CFA_def_cfa_offset_sf] = { FACTORED_SLEB, NO_OPERAND },
	[DW_CFA_val_offset] = { ULEB, ULEB },
	[DW_CFA_val_offset_sf] = { ULEB, SLEB },
	[DW_CFA_val_expression] = { ULEB, BLOCK },
	[DW_CFA_GNU_window_save] = { NO_OPERAND, NO_OPERAND },
	[DW_CFA_GNU_args_size] = { ULEB, NO_OPERAND },
	[DW_CFA_GNU_negative_offset_extended] = { ULEB, ULEB },
};

/* The three operations that hold their first operand in their low bits, by their two high bits. */
static const uint8_t short_operations[] = { 0, DW_CFA_advance_loc1, DW_CFA_offset_extended,
					    DW_CFA_restore_extended };

/* A number ends after ten bytes at the latest. */
static uint64_t read_leb(struct scan *scan, bool is_signed)
{
	struct leb leb = { .weight = 1 };

	while (leb_add(&leb, scan_byte(scan), is_signed) && leb.weight)
		continue;
	return leb.value;
}

/* `address` is that of the program's first byte. */
static uint64_t read_pointer(struct eh_frame *frame, uint64_t address, unsigned encoding)
{
	unsigned format = encoding & 7;
	unsigned width = format >= 2 && format <= 4 ? 1U << (format - 1) : frame->word_size;
	uint64_t base =
		(encoding & POINTER_BASE) == DW_EH_PE_pcrel ? address + frame->program.at : 0;
	uint64_t sign = encoding & DW_EH_PE_signed && width ? UINT64_C(1) << (8 * width - 1) : 0;

	return base + (scan_number(&frame->program, width) ^ sign) - sign;
}

/* Returns where the block's contents start. */
static uint64_t skip_block(struct scan *scan)
{
	uint64_t size = read_leb(scan, false), start = scan->at;

	scan->at += size < scan->bytes.size ? size : scan->bytes.size;
	return start;
}

static uint64_t read_operand(struct eh_frame *frame, enum cfa_operand kind)
{
	switch (kind) {
	case ONE_BYTE:
		return scan_number(&frame->program, 1);
	case TWO_BYTES:
		return scan_number(&frame->program, 2);
	case FOUR_BYTES:
		return scan_number(&frame->program, 4);
	case ULEB:
	case SLEB:
		return read_leb(&frame->program, kind == SLEB);
	case FACTORED_ULEB:
	case FACTORED_SLEB:
		return read_leb(&frame->program, kind == FACTORED_SLEB) * frame->data_factor;
	case BLOCK:
		return skip_block(&frame->program);
	default:
		return 0;
	}
}

/* The opcodes between the standard's last and GNU's first are passed over, as DW_CFA_nop is. */
static bool is_reserved(unsigned operation)
{
	return operation > DW_CFA_val_expression && operation < DW_CFA_GNU_window_save;
}

/*
 * The one kind of expression that aligned stacks and signal frames need: a register plus an offset.
 * With an `addend`, it must go on to read the word there, and may add a constant to that.
 */
static void read_expression(struct eh_frame *frame, uint64_t start, struct eh_place *place,
			    uint64_t *addend)
{
	struct scan *program = &frame->program;
	uint64_t end = program->at;

	program->at = start;
	place->base = (uint8_t)(scan_byte(program) - DW_OP_breg0);
	place->offset = (int32_t)read_leb(program, true);

	bool is_known = place->base < OP_BREG_COUNT;

	if (addend) {
		*addend = 0;
		is_known &= scan_byte(program) == DW_OP_deref;
		if (program->at < end) {
			is_known &= scan_byte(program) == DW_OP_plus_uconst;
			*addend = read_leb(program, false);
		}
	}
	place->kind = is_known && program->at == end ? EH_AT_REGISTER : EH_LOST;
	program->at = end;
}

static void set_callers(struct eh_frame *frame, unsigned operation, uint64_t number,
			uint64_t operand)
{
	if (operation == DW_CFA_undefined && number == frame->return_column)
		frame->rule.has_no_caller = true;
	for (unsigned i = 0; i < UNWIND_REGISTERS; i++) {
		struct eh_place *place = &frame->rule.callers[i];

		if (number !=
		    (i == UNWIND_RETURN ? frame->return_column : frame->unwind->numbers[i]))
			continue;
		if (operation == DW_CFA_offset_extended || operation == DW_CFA_offset_extended_sf)
			*place = (struct eh_place){ (int32_t)operand, EH_AT_FRAME, 0 };
		else if (operation == DW_CFA_restore_extended)
			*place = frame->first_rule.callers[i];
		else if (operation == DW_CFA_expression)
			read_expression(frame, operand, place, NULL);
		else
			place->kind = operation == DW_CFA_same_value ? EH_UNCHANGED : EH_LOST;
	}
}

/* Applies one operation to the rule or the end of the row. False if it is not understood. */
static bool step(struct eh_frame *frame)
{
	struct eh_rule *rule = &frame->rule;
	unsigned operation = scan_byte(&frame->program);
	uint64_t first = operation % FIRST_SHORT_OPERATION;

	if (is_reserved(operation))
		return true;
	if (operation >= FIRST_SHORT_OPERATION)
		operation = short_operations[operation / FIRST_SHORT_OPERATION];
	else if (operation < COUNT_OF(operands) && operands[operation][0] != UNKNOWN_OPERATION)
		first = read_operand(frame, operands[operation][0]);
	else
		return false;

	uint64_t second = read_operand(frame, operands[operation][1]);

	if (operation >= DW_CFA_advance_loc1 && operation <= DW_CFA_advance_loc4) {
		frame->row_end += first * frame->code_factor;
	} else if (operation == DW_CFA_remember_state) {
		if (frame->saved_count == EH_MAX_SAVED_RULES)
			return false;
		frame->saved[frame->saved_count++] = *rule;
	} else if (operation == DW_CFA_restore_state) {
		if (!frame->saved_count)
			return false;
		*rule = frame->saved[--frame->saved_count];
	} else if (operation == DW_CFA_def_cfa || operation == DW_CFA_def_cfa_sf ||
		   operation == DW_CFA_def_cfa_register) {
		rule->base = first < EH_COMPUTED ? (uint16_t)first : EH_COMPUTED;
		if (operation != DW_CFA_def_cfa_register)
			rule->offset = second;
	} else if (operation == DW_CFA_def_cfa_offset || operation == DW_CFA_def_cfa_offset_sf) {
		rule->offset = first;
	} else if (operation == DW_CFA_def_cfa_expression) {
		rule->base = EH_COMPUTED;
		read_expression(frame, first, &rule->stored, &rule->addend);
	} else if (operands[operation][0] != NO_OPERAND && operation != DW_CFA_GNU_args_size) {
		set_callers(frame, operation, first, second);
	}
	return true;
}

/* A CIE or an FDE. */
struct cfi_record {
	uint64_t start, end; /* in the table, after its length */
	uint64_t cie;        /* an FDE's, as an offset in the table */
	bool is_cie;
};

/* Makes the record at an offset of the table the program, and reads its ID. False at the end. */
static bool open_record(struct eh_frame *frame, uint64_t offset, struct cfi_record *record)
{
	struct scan table = { frame->table.bytes, offset };
	uint64_t size = scan_number(&table, 4), all_ones = UINT32_MAX;
	unsigned width = 4;

	if (size == all_ones && frame->is_debug_frame) {
		width = 8;
		all_ones = UINT64_MAX;
		size = scan_number(&table, width);
	}
	record->start = table.at;
	frame->program = (struct scan){ scan_slice(&table, size), 0 };
	record->end = record->start + frame->program.bytes.size;

	uint64_t id = scan_number(&frame->program, width);

	record->is_cie = id == (frame->is_debug_frame ? all_ones : 0);
	record->cie = frame->is_debug_frame ? id : record->start - id;
	return frame->program.bytes.size;
}

/* Reads a CIE, and sets the rule that its entries start with. */
static bool read_cie(struct eh_frame *frame, uint64_t offset, unsigned *encoding)
{
	enum { FIRST_WITH_SIZES = 4 };
	struct scan *program = &frame->program;
	struct cfi_record record;

	if (!open_record(frame, offset, &record) || !record.is_cie)
		return false;

	uint64_t size = program->bytes.size;
	unsigned version = scan_byte(program);
	const char *letters = size > MAX_CIE_SIZE ? NULL : span_string(program->bytes, program->at);

	if (!letters)
		return false;
	/* Without a z, nothing says how long the data of the other letters is. */
	frame->has_augmentation = *letters == 'z';
	if (!frame->has_augmentation && letters[strspn(letters, "SB")])
		return false;
	program->at += strlen(letters) + 1;
	if (version >= FIRST_WITH_SIZES &&
	    (scan_byte(program) != frame->word_size || scan_byte(program)))
		return false;
	frame->code_factor = read_leb(program, false);
	frame->data_factor = read_leb(program, true);
	frame->return_column = read_leb(program, false);

	uint64_t data = frame->has_augmentation ? skip_block(program) : 0, operations = program->at;

	frame->is_signal_frame = frame->has_landing_pads = false;
	for (program->at = data; *letters; letters++) {
		if (*letters == 'R') {
			*encoding = scan_byte(program);
		} else if (*letters == 'P') {
			read_pointer(frame, 0, scan_byte(program));
		} else if (*letters == 'L') {
			frame->has_landing_pads = true;
			program->at++;
		} else if (*letters == 'S') {
			frame->is_signal_frame = true;
		}
	}

	frame->first_rule = frame->rule = (struct eh_rule){ .base = EH_COMPUTED };
	frame->saved_count = 0;
	for (program->at = operations; program->at < size;)
		if (!step(frame))
			return false;
	frame->first_rule = frame->rule;
	return true;
}

void eh_frame_open(struct eh_frame *frame, const struct elf *elf)
{
	struct elf_section section;
	struct elf_segment header;

	*frame = (struct eh_frame){ .word_size = (uint8_t)elf->word_size,
				    .unwind = &arch_of(elf)->unwind };
	if (elf_section_named(elf, ".eh_frame", &section)) {
		frame->table_address = section.address;
		frame->table.bytes = section.contents;
	} else if (elf_segment_of_type(elf, PT_GNU_EH_FRAME, &header)) {
		frame->program = (struct scan){ header.contents, 4 };
		frame->table_address =
			read_pointer(frame, header.address, span_u8(header.contents, 1));
		frame->table.bytes = elf_bytes_at(elf, frame->table_address);
	}
}

void eh_frame_open_debug(struct eh_frame *frame, const struct elf *elf, struct span table)
{
	*frame = (struct eh_frame){ .table.bytes = table,
				    .word_size = (uint8_t)elf->word_size,
				    .is_debug_frame = true,
				    .unwind = &arch_of(elf)->unwind };
}

bool eh_frame_next_entry(struct eh_frame *frame)
{
	for (struct cfi_record record; open_record(frame, frame->table.at, &record);) {
		struct scan program = frame->program;
		unsigned encoding = 0;

		frame->position = frame->table.at;
		frame->table.at = record.end;
		if (record.is_cie || !read_cie(frame, record.cie, &encoding))
			continue;
		frame->program = program;
		frame->row_end = frame->start =
			read_pointer(frame, frame->table_address + record.start, encoding);
		frame->end = frame->start + read_pointer(frame, 0, encoding & 7);
		if (frame->has_augmentation)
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
	if (frame->is_signal_frame || frame->rule.has_no_caller ||
	    frame->rule.base != arch->entry_frame.base)
		return false;
	return frame->rule.offset == arch->entry_frame.offset;
}
