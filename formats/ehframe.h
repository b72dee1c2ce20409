/*
 * .eh_frame and .debug_frame: each instruction's call frame and its caller's registers. Allocates
 * nothing.
 */
#ifndef FORMATS_EHFRAME_H
#define FORMATS_EHFRAME_H

#include "arch/arch.h"
#include "formats/scan.h"

enum { EH_COMPUTED = UINT16_MAX, EH_MAX_SAVED_RULES = 4 };

enum eh_place_kind {
	EH_UNCHANGED,
	EH_LOST,
	EH_AT_FRAME,    /* in memory, at the frame's address plus `offset` */
	EH_AT_REGISTER, /* in memory, at register `base` plus `offset` */
};

/* Where a value is kept. */
struct eh_place {
	int32_t offset;
	enum eh_place_kind kind;
	uint8_t base;
};

/*
 * The canonical frame address is the value of register `base`, plus `offset`. Or it is computed,
 * and then perhaps the word at `stored`, plus `addend`.
 */
struct eh_rule {
	uint16_t base; /* DWARF's number, or EH_COMPUTED */
	bool has_no_caller;
	uint64_t offset, addend;
	struct eh_place stored, callers[UNWIND_REGISTERS];
};

struct eh_frame {
	struct scan program, table;
	uint64_t code_factor, data_factor;
	uint8_t word_size, saved_count;
	bool is_debug_frame, is_signal_frame, has_landing_pads, has_augmentation;

	/* The virtual addresses of the current entry (an FDE), and of its current row. */
	uint64_t start, end, row_start, row_end;
	uint64_t position; /* of that entry, for eh_frame_seek() */
	struct eh_rule rule;

	uint64_t table_address, return_column;
	const struct unwind_registers *unwind;
	struct eh_rule first_rule, saved[EH_MAX_SAVED_RULES];
};

/* A file without the table has no entries. */
void eh_frame_open(struct eh_frame *frame, const struct elf *elf);

/* For the contents of a .debug_frame that describes `elf`. */
void eh_frame_open_debug(struct eh_frame *frame, const struct elf *elf, struct span table);

/* These return false at the end. What is damaged or not understood is left out. */
bool eh_frame_next_entry(struct eh_frame *frame);
bool eh_frame_next_row(struct eh_frame *frame);

/* Makes an entry that was seen before the current one again. */
void eh_frame_seek(struct eh_frame *frame, uint64_t position);

/* Whether the current row has the CFA as at a function's entry. */
bool eh_frame_is_fresh(const struct eh_frame *frame, const struct arch *arch);

#endif
