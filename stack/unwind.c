#include "stack/unwind.h"

#include "support/report.h"

/* The registers of the frame at hand. */
struct frame_state {
	uint64_t values[UNWIND_REGISTERS];
	bool is_known[UNWIND_REGISTERS];
	unsigned word_size;
	const uint8_t *numbers;
	const struct stack_copy *copy;
	struct stack_reach *reach;
};

/* This and read_place() return whether the value is known. */
static bool read_register(const struct frame_state *state, unsigned number, uint64_t *value)
{
	for (unsigned i = 0; i < UNWIND_RETURN; i++) {
		if (state->numbers[i] == number) {
			*value = state->values[i];
			return state->is_known[i];
		}
	}
	return false;
}

static bool read_place(const struct frame_state *state, const struct eh_place *place, uint64_t base,
		       uint64_t *value)
{
	const struct stack_copy *copy = state->copy;

	if (place->kind != EH_AT_FRAME &&
	    (place->kind != EH_AT_REGISTER || !read_register(state, place->base, &base)))
		return false;

	uint64_t offset = base + (uint64_t)(int64_t)place->offset - copy->registers[UNWIND_SP];
	bool is_copied = span_has(copy->bytes, offset, state->word_size);
	uint64_t *reach = is_copied ? &state->reach->read : &state->reach->missed;

	/* An epilogue's rules may name slots below the stack pointer, which are never copied. */
	if (offset < INT64_MAX && offset + state->word_size > *reach)
		*reach = offset + state->word_size;
	*value = state->word_size == 8 ? span_u64(copy->bytes, offset)
				       : span_u32(copy->bytes, offset);
	return is_copied;
}

/* Makes the caller's frame the one at hand, and tells whether its address is known. */
static bool step_out(struct frame_state *state, const struct frame_state *callee,
		     const struct eh_rule *rule)
{
	bool is_stored = rule->base == EH_COMPUTED;
	uint64_t frame;

	if (!(is_stored ? read_place(callee, &rule->stored, 0, &frame)
			: read_register(callee, rule->base, &frame)))
		return false;
	frame += is_stored ? rule->addend : rule->offset;
	state->values[UNWIND_SP] = frame;
	for (unsigned i = 0; i < UNWIND_REGISTERS; i++)
		if (rule->callers[i].kind != EH_UNCHANGED)
			state->is_known[i] =
				read_place(callee, &rule->callers[i], frame, &state->values[i]);
	return state->is_known[UNWIND_RETURN] && state->is_known[UNWIND_SP] &&
	       state->values[UNWIND_SP] >= callee->values[UNWIND_SP];
}

/* A call has left no return address in a register, but a signal may have. */
static void recover_link(struct frame_state *state, const struct frame_state *callee,
			 const struct frame_info *info)
{
	state->is_known[UNWIND_RETURN] =
		read_place(callee, &info->link, 0, &state->values[UNWIND_RETURN]);
}

static const struct frame_info *known_frame(struct unwinder *unwinder, struct layout *layout,
					    uint64_t address, bool is_return_address)
{
	const struct region *region =
		layout_find(layout, &unwinder->images, address - is_return_address);
	const struct frame_info *info =
		region ? images_frame_info(&unwinder->images, region->image, address - region->bias,
					   is_return_address)
		       : NULL;

	return info && info->is_plausible ? info : NULL;
}

/* If the address is unknown, reads /proc again: a library may have been loaded or replaced. */
static const struct frame_info *find_frame(struct unwinder *unwinder,
					   const struct unwind_start *start, uint64_t witness,
					   uint64_t address, bool is_return_address)
{
	struct layout *layout = start->layout;
	const struct frame_info *info = known_frame(unwinder, layout, address, is_return_address);

	if (info || !start->pid || layout->last_look == unwinder->round)
		return info;
	layout->last_look = unwinder->round;
	if (!layout_look(layout, start->pid, witness))
		return NULL;
	layout_forget(layout, address);
	return known_frame(unwinder, layout, address, is_return_address);
}

void unwind(struct unwinder *unwinder, const struct unwind_start *start,
	    const struct stack_copy *copy)
{
	const struct arch *arch = start->target->arch;
	enum report_level level = report_level;
	int32_t pushed = arch->entry_frame.offset;
	struct frame_state state;
	struct eh_rule fresh = images_entry_rule(arch);
	struct image *image = images_of_target(&unwinder->images, start->target);
	uint64_t bias = layout_add_hit(start->layout, image, start->offset, copy->address)->bias;
	size_t up_to_main = 0, most = unwinder->wants_caller_only ? 2 : UNWIND_MAX_FRAMES;
	struct stack_reach reach_of_main = { 0 };

	/* The user did not ask for these files. */
	report_level = REPORT_QUIET;
	state.word_size = start->target->elf.word_size;
	state.numbers = arch->unwind.numbers;
	state.copy = copy;
	state.reach = &unwinder->reach;
	unwinder->reach = reach_of_main;
	for (unsigned i = 0; i < UNWIND_REGISTERS; i++) {
		state.values[i] = copy->registers[i];
		state.is_known[i] = i != UNWIND_RETURN || !pushed;
	}

	const struct frame_info *info =
		images_frame_info(&unwinder->images, image, copy->address - bias, false);

	for (unwinder->count = 0; info;) {
		const struct eh_rule *rule = &info->rule;

		/* At a function's entry the caller is known even without an unwind table. */
		if (!unwinder->count && start->is_entry && rule->base == EH_COMPUTED &&
		    !info->is_signal_frame)
			rule = &fresh;
		unwinder->frames[unwinder->count++] = info;
		unwinder->is_cut = !info->rule.has_no_caller;
		if (info->is_main) {
			up_to_main = unwinder->count;
			reach_of_main = unwinder->reach;
		}

		struct frame_state callee = state;

		if (!unwinder->is_cut || unwinder->count == most ||
		    !step_out(&state, &callee, rule))
			break;

		uint64_t address = state.values[UNWIND_RETURN] &
				   UINT64_MAX >> (64 - arch->unwind.address_bits);

		recover_link(&state, &callee, info);
		info = find_frame(unwinder, start, copy->address, address, !info->is_signal_frame);
	}
	unwinder->whole_count = unwinder->count;
	/* As in gdb, a backtrace ends at main. */
	if (up_to_main) {
		unwinder->count = up_to_main;
		unwinder->is_cut = false;
		/* The caller of main lies further yet. */
		if (up_to_main > 1)
			unwinder->reach = reach_of_main;
	}
	report_level = level;
}
