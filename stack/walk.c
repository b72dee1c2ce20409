#include "stack/walk.h"

#include "support/report.h"

/* The registers of the frame at hand. */
struct frame_state {
	uint64_t values[WALK_REGISTERS];
	bool is_known[WALK_REGISTERS];
	unsigned word_size;
	const uint8_t *numbers;
	const struct stack_copy *copy;
};

/* This and read_place() return whether the value is known. */
static bool read_register(const struct frame_state *state, unsigned number, uint64_t *value)
{
	for (unsigned i = 0; i < WALK_RETURN; i++) {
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

	uint64_t offset = base + (uint64_t)(int64_t)place->offset - copy->registers[WALK_SP];

	*value = span_uint(copy->bytes, offset, state->word_size);
	return span_has(copy->bytes, offset, state->word_size);
}

/* Makes the caller's frame the one at hand, and tells whether its address is known. */
static bool step_out(struct frame_state *state, const struct eh_rule *rule)
{
	struct frame_state callee = *state;
	bool is_stored = rule->base == EH_COMPUTED;
	uint64_t frame;

	if (!(is_stored ? read_place(&callee, &rule->stored, 0, &frame)
			: read_register(&callee, rule->base, &frame)))
		return false;
	frame += is_stored ? rule->addend : rule->offset;
	state->values[WALK_SP] = frame;
	for (unsigned i = 0; i < WALK_REGISTERS; i++)
		if (rule->callers[i].kind != EH_UNCHANGED)
			state->is_known[i] =
				read_place(&callee, &rule->callers[i], frame, &state->values[i]);
	return state->is_known[WALK_RETURN] && state->is_known[WALK_SP] &&
	       state->values[WALK_SP] >= callee.values[WALK_SP];
}

static const struct frame_info *known_frame(struct walker *walker, struct layout *layout,
					    uint64_t address, bool is_return_address)
{
	const struct region *region =
		layout_find(layout, &walker->images, address - is_return_address);
	const struct frame_info *info =
		region ? images_frame_info(&walker->images, region->image, address - region->bias,
					   is_return_address)
		       : NULL;

	return info && info->is_plausible ? info : NULL;
}

/* If the address is unknown, reads /proc again: a library may have been loaded or replaced. */
static const struct frame_info *find_frame(struct walker *walker, const struct walk_start *start,
					   uint64_t witness, uint64_t address,
					   bool is_return_address)
{
	struct layout *layout = start->layout;
	const struct frame_info *info = known_frame(walker, layout, address, is_return_address);

	if (info || !start->pid || layout->last_look == walker->round)
		return info;
	layout->last_look = walker->round;
	if (!layout_look(layout, start->pid, witness))
		return NULL;
	layout_forget(layout, address);
	return known_frame(walker, layout, address, is_return_address);
}

void walk(struct walker *walker, const struct walk_start *start, const struct stack_copy *copy)
{
	const struct arch *arch = start->target->arch;
	enum report_level level = report_level;
	int32_t pushed = arch->entry_frame.offset;
	struct frame_state state;
	struct eh_rule fresh = { .base = arch->entry_frame.base, .offset = (uint64_t)pushed };
	struct image *image = images_of_target(&walker->images, start->target);
	uint64_t bias = layout_add_hit(start->layout, image, start->offset, copy->address)->bias;
	size_t up_to_main = 0;

	/* The user did not ask for these files. */
	report_level = REPORT_QUIET;
	state.word_size = start->target->elf.word_size;
	state.numbers = arch->walk.numbers;
	state.copy = copy;
	for (unsigned i = 0; i < WALK_REGISTERS; i++) {
		state.values[i] = copy->registers[i];
		state.is_known[i] = i != WALK_RETURN || !pushed;
	}
	if (pushed)
		fresh.callers[WALK_RETURN] = (struct eh_place){ -pushed, EH_AT_FRAME, 0 };

	const struct frame_info *info =
		images_frame_info(&walker->images, image, copy->address - bias, false);

	for (walker->count = 0; info;) {
		const struct eh_rule *rule = &info->rule;

		/* At a function's entry the caller is known even without an unwind table. */
		if (!walker->count && start->is_entry && rule->base == EH_COMPUTED &&
		    !info->is_signal_frame)
			rule = &fresh;
		walker->frames[walker->count++] = info;
		walker->is_cut = !info->rule.has_no_caller;
		if (info->is_main)
			up_to_main = walker->count;
		if (!walker->is_cut || walker->count == WALK_MAX_FRAMES || !step_out(&state, rule))
			break;
		info = find_frame(walker, start, copy->address,
				  state.values[WALK_RETURN] &
					  UINT64_MAX >> (64 - arch->walk.address_bits),
				  !info->is_signal_frame);
		state.is_known[WALK_RETURN] = false;
	}
	walker->whole_count = walker->count;
	/* As in gdb, a backtrace ends at main. */
	if (up_to_main) {
		walker->count = up_to_main;
		walker->is_cut = false;
	}
	report_level = level;
}
