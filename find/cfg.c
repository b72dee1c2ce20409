#include "find/cfg.h"

#include <stdlib.h>

#include "find/symbolnames.h"
#include "support/memory.h"
#include "support/search.h"

enum mark {
	START = 1 << 0,
	INSIDE = 1 << 1,
	GUESSED = 1 << 2, /* control was not followed to it */
	AFTER_CALL = 1 << 3,
	ADDRESS_TAKEN = 1 << 4,
	ACCESSED = 1 << 5,
	UNWIND_ROW = 1 << 6,
	FRAMED = 1 << 7,
};

enum { MAX_CASES = 4096 };

struct cfg_jump {
	uint64_t address, target; /* a switch has its table for a target, or 0 */
	enum flow flow;
};

/* The state of reading one range. A place is a distance from the start of the range. */
struct reading {
	struct cfg *cfg;
	struct code_map *map;
	const struct elf *elf;
	const struct arch *arch;
	uint64_t start, size;
	struct span code;
	uint8_t *marks;
	uint64_t *pending; /* places that branches lead to */
	size_t pending_count;
	uint8_t guess; /* GUESSED, once all that can be followed has been */
	bool is_go;
	bool is_compiled; /* surely, so that bytes which control does not reach may be code */
	bool has_frame, describes_epilogue;
	bool takes_labels; /* as OCaml does, or a switch that adds to an address in the range */
	bool is_in_doubt, is_void;
};

/* Decodes as codemap_decode() does, but reads nothing past the range. */
static void decode_at(const struct reading *reading, uint64_t place, struct regstate *regstate,
		      struct instruction *result)
{
	reading->arch->decoder->decode(result, reading->elf, span_from(reading->code, place),
				       reading->start + place,
				       regstate ? regstate : &(struct regstate){ 0 });
}

/* The result is at least the size of the range if the address lies outside. */
static uint64_t place_of(const struct reading *reading, uint64_t address)
{
	return address - reading->start;
}

static bool is_direct(const struct instruction *instruction)
{
	return instruction->flow == FLOW_JUMP || instruction->flow == FLOW_BRANCH;
}

static bool is_past_start(const struct reading *reading, uint64_t place)
{
	return place - 1 < reading->size - 1;
}

static void mark_row(const struct eh_frame *frame, void *context)
{
	struct reading *reading = context;
	uint64_t place = place_of(reading, frame->row_start);
	bool is_fresh = eh_frame_is_fresh(frame, reading->arch);

	if (place < reading->size)
		reading->marks[place] |= UNWIND_ROW;
	else
		place = 0;
	for (; !is_fresh && place < reading->size && place < place_of(reading, frame->row_end);
	     place++)
		reading->marks[place] |= FRAMED;
	if (is_fresh)
		reading->describes_epilogue = reading->has_frame;
	else
		reading->has_frame = true;
	reading->cfg->has_hidden_ways |= frame->has_landing_pads;
}

/* Older compilers leave the unwind rule as it was when they take the frame down. */
static bool surely_has_frame(const struct reading *reading, uint64_t place)
{
	return reading->describes_epilogue && reading->marks[place] & FRAMED;
}

static void add_branch_out(const struct reading *reading, uint64_t place,
			   const struct instruction *instruction)
{
	struct cfg *cfg = reading->cfg;
	struct branch_out *branch_out =
		array_add(&cfg->branches_out, &cfg->branch_out_count, sizeof(*branch_out));

	branch_out->address = reading->start + place;
	branch_out->target = instruction->target;
	branch_out->condition = instruction->condition;
	branch_out->flow = instruction->flow;
	branch_out->has_frame = surely_has_frame(reading, place);
}

static void add_call(const struct reading *reading, uint64_t place,
		     const struct instruction *instruction)
{
	struct cfg *cfg = reading->cfg;
	struct cfg_call *call = array_add(&cfg->calls, &cfg->call_count, sizeof(*call));

	*call = (struct cfg_call){ .address = reading->start + place,
				   .return_address = reading->start + place + instruction->length,
				   .target = instruction->target,
				   .slot = instruction->slot };
}

static void add_jump(const struct reading *reading, uint64_t place,
		     const struct instruction *instruction)
{
	struct cfg *cfg = reading->cfg;
	struct cfg_jump *jump = array_add(&cfg->jumps, &cfg->jump_count, sizeof(*jump));

	*jump = (struct cfg_jump){ reading->start + place, instruction->target, instruction->flow };
}

static void add_pending(struct reading *reading, uint64_t place)
{
	*(uint64_t *)array_add(&reading->pending, &reading->pending_count, sizeof(place)) = place;
}

static uint64_t case_address(const struct elf *elf, enum flow flow, uint64_t table, uint64_t index)
{
	struct span entries = elf_bytes_at(elf, table);

	if (flow == FLOW_SUM_JUMP)
		return table + (uint64_t)(int32_t)span_u32(entries, 4 * index);
	return span_uint(entries, elf->word_size * index, elf->word_size);
}

/* A jump table's length is not known, so its entries are never taken for instruction starts. */
static void follow_computed_jump(struct reading *reading, uint64_t place, struct instruction *jump)
{
	bool has_table = jump->flow != FLOW_INDIRECT_JUMP && jump->target;
	uint64_t count = 0;

	while (has_table && count < MAX_CASES && codemap_spend(reading->map, 1) &&
	       is_past_start(reading, place_of(reading, case_address(reading->elf, jump->flow,
								     jump->target, count))))
		count++;
	if (!count && jump->flow != FLOW_SUM_JUMP && !surely_has_frame(reading, place) &&
	    !(reading->is_go && jump->flow == FLOW_TABLE_JUMP)) {
		jump->flow = FLOW_INDIRECT_JUMP;
		add_branch_out(reading, place, jump);
		return;
	}
	reading->cfg->has_hidden_ways = true;
	add_jump(reading, place, jump);
	if (has_table) {
		jump->target = case_address(reading->elf, jump->flow, jump->target, count);
		jump->flow = FLOW_TABLE_JUMP;
		add_branch_out(reading, place, jump);
	} else if (jump->flow == FLOW_SUM_JUMP && reading->arch->switch_adds_to_label) {
		reading->takes_labels = true;
	}
}

/* Notes where the instruction branches to, and tells whether control also goes on to the next. */
static bool follow(struct reading *reading, uint64_t place, struct instruction *instruction)
{
	uint64_t target = place_of(reading, instruction->target),
		 next = place + instruction->length;
	bool stays = is_past_start(reading, target);
	enum flow flow = instruction->flow;

	reading->cfg->makes_system_call |= instruction->is_system_call;
	if (instruction->loads_stack_pointer &&
	    !codemap_leaves_frame(reading->map, reading->start + place, instruction->length))
		reading->cfg->loads_stack_pointer = true;
	if (is_direct(instruction))
		add_jump(reading, place, instruction);
	if (flow == FLOW_CALL) {
		/* A call of the next instruction only reads the instruction pointer. */
		if (target != next)
			add_call(reading, place, instruction);
		if (!(reading->marks[place] & FRAMED) && !reading->is_go &&
		    !reading->arch->least_popped)
			reading->cfg->calls_in_place = true;
		/*
		 * A call into the same range may be a subroutine, a retpoline, or a way to take the
		 * address of data.
		 */
		if (!stays || target == next || !reading->cfg->range.is_measured)
			return true;
		reading->is_in_doubt = true;
		if (next < reading->size)
			reading->marks[next] |= ADDRESS_TAKEN;
		add_pending(reading, target);
	} else if (is_direct(instruction) && stays) {
		add_pending(reading, target);
	} else if (flow >= FLOW_TABLE_JUMP) {
		follow_computed_jump(reading, place, instruction);
	} else if (flow >= FLOW_RETURN) {
		add_branch_out(reading, place, instruction);
	}
	return flow == FLOW_ON || flow == FLOW_PADDING || flow == FLOW_BRANCH;
}

static void mark_instruction(struct reading *reading, uint64_t place,
			     const struct instruction *instruction)
{
	uint64_t referred = place_of(reading, instruction->reference);

	reading->is_void |= instruction->flow == FLOW_INVALID;
	reading->marks[place] |= START | reading->guess;
	for (unsigned i = 1; i < instruction->length && !reading->is_void; i++) {
		if (reading->marks[place + i] & START && i != instruction->skippable)
			reading->is_void = true;
		reading->marks[place + i] |= INSIDE;
	}
	if (referred < reading->size)
		reading->marks[referred] |=
			instruction->accesses_reference ? ACCESSED : ADDRESS_TAKEN;
}

/* glibc jumps over a lock prefix while there is only one thread. */
static bool skips_prefix(const struct reading *reading, uint64_t place)
{
	struct instruction before;

	if (!(reading->marks[place - 1] & START))
		return false;
	decode_at(reading, place - 1, NULL, &before);
	return before.skippable == 1;
}

static void read_straight(struct reading *reading, uint64_t place)
{
	enum flow last = FLOW_ON; /* less padding */
	struct regstate regstate = { 0 };

	for (struct instruction next; place < reading->size; place += next.length) {
		if (reading->marks[place] & START)
			return;
		decode_at(reading, place, &regstate, &next);
		/* The call may never return, and then anything can follow it. */
		if (last == FLOW_CALL && (next.flow == FLOW_INVALID || next.is_odd)) {
			reading->is_in_doubt = true;
			return;
		}
		if (last == FLOW_CALL)
			reading->marks[place] |= AFTER_CALL;
		if (reading->marks[place] & INSIDE && !skips_prefix(reading, place))
			reading->is_void = true;
		mark_instruction(reading, place, &next);
		if (reading->is_void || !follow(reading, place, &next))
			return;
		last = next.flow == FLOW_PADDING ? last : next.flow;
	}
	reading->cfg->runs_on |= last != FLOW_CALL;
}

static void read_from(struct reading *reading, uint64_t place)
{
	for (add_pending(reading, place); reading->pending_count && !reading->is_void;)
		read_straight(reading, reading->pending[--reading->pending_count]);
}

static bool is_known(const struct reading *reading, uint64_t place)
{
	return reading->marks[place] & (START | INSIDE);
}

/*
 * Whether a reference suggests data there. OCaml takes the address of each exception handler, and
 * Go on arm64 that of the instruction after a call of its zeroing loop.
 */
static bool is_referred_to(const struct reading *reading, uint64_t place)
{
	bool takes_labels =
		reading->takes_labels || (reading->is_go && reading->marks[place] & AFTER_CALL);

	return reading->marks[place] & (takes_labels ? ACCESSED : ACCESSED | ADDRESS_TAKEN);
}

/* Whether the bytes between two places read as compiled code. */
static bool is_plausible(const struct reading *reading, uint64_t place, uint64_t end,
			 bool *may_branch_out)
{
	struct regstate regstate = { 0 };

	for (struct instruction next; place < end; place += next.length) {
		decode_at(reading, place, &regstate, &next);

		uint64_t offset;

		if (next.flow == FLOW_INVALID || next.is_odd ||
		    (is_direct(&next) && !elf_code_offset(reading->elf, next.target, &offset)))
			return false;
		if (next.flow >= FLOW_RETURN && next.flow != FLOW_CALL &&
		    !(is_direct(&next) && is_past_start(reading, place_of(reading, next.target))))
			*may_branch_out = true;
	}
	return place == end;
}

static uint64_t skip_padding(const struct reading *reading, uint64_t place, uint64_t end)
{
	for (struct instruction next; place < end; place += next.length) {
		decode_at(reading, place, NULL, &next);
		if (next.flow != FLOW_PADDING && next.flow != FLOW_TRAP)
			break;
	}
	return place < end ? place : end;
}

/* Reads the bytes between two places, which control was not followed to. */
static void read_unreached(struct reading *reading, uint64_t place, uint64_t end,
			   bool may_hold_code)
{
	bool may_branch_out = false, is_referred = is_referred_to(reading, place);

	if (reading->marks[place] & ACCESSED) {
		if (may_hold_code && end < reading->size)
			reading->is_in_doubt = true;
		return;
	}
	place = skip_padding(reading, place, end);

	bool is_code = is_plausible(reading, place, end, &may_branch_out);
	/* Go on arm64 ends a function with its constants, even those that it no longer uses. */
	bool is_pool = reading->is_go && end == reading->size && !reading->cfg->has_hidden_ways;

	if (!is_code || !may_hold_code || is_referred) {
		if (is_code || is_pool ? may_branch_out : may_hold_code)
			reading->is_in_doubt = true;
		return;
	}
	for (; place < end && !reading->is_void; place = skip_padding(reading, place, end)) {
		read_from(reading, place);
		while (place < end && is_known(reading, place))
			place++;
	}
}

/*
 * A stretch of unreached bytes ends where data may start; and data, once started, runs to the next
 * known instruction.
 */
static void read_all_unreached(struct reading *reading)
{
	const struct cfg *cfg = reading->cfg;

	/* A function's cold fragment may jump back to anywhere in it. */
	for (size_t i = 0; i < cfg->branch_out_count && !reading->is_compiled; i++) {
		struct code_range range;

		codemap_range(reading->map, cfg->branches_out[i].target, &range);
		if (range.start == cfg->range.successor)
			reading->is_compiled = codemap_is_fragment_of(&range, &cfg->range);
	}
	reading->guess = GUESSED;
	for (uint64_t place = 0, end; place < reading->size && !reading->is_void; place = end) {
		bool is_data = is_referred_to(reading, place);

		end = place + 1;
		if (is_known(reading, place))
			continue;
		while (end < reading->size && !is_known(reading, end) &&
		       (is_data || !is_referred_to(reading, end)))
			end++;
		read_unreached(reading, place, end, reading->is_compiled || cfg->has_hidden_ways);
	}
}

/* Runs once all references are known. Drops every guess if one was data after all. */
static void check_marks(struct reading *reading)
{
	bool has_bad_guess = false;
	struct cfg *cfg = reading->cfg;
	size_t kept = 0;

	for (uint64_t place = 0; place < reading->size; place++) {
		uint8_t mark = reading->marks[place];

		if (mark <= INSIDE || !(mark & (START | INSIDE)))
			continue;
		if (mark & ACCESSED || (mark & UNWIND_ROW && !(mark & START)) ||
		    (mark & AFTER_CALL && is_referred_to(reading, place)))
			reading->is_void = true;
		if (mark & GUESSED && is_referred_to(reading, place))
			has_bad_guess = true;
	}
	if (!has_bad_guess)
		return;
	for (uint64_t place = 0; place < reading->size; place++)
		if (reading->marks[place] & GUESSED)
			reading->marks[place] = 0;
	for (size_t i = 0; i < cfg->branch_out_count; i++)
		if (is_known(reading, place_of(reading, cfg->branches_out[i].address)))
			cfg->branches_out[kept++] = cfg->branches_out[i];
	if (kept < cfg->branch_out_count)
		reading->is_in_doubt = true;
	cfg->branch_out_count = kept;
}

/* Tells whether anything is certain. */
static bool read_range(struct reading *reading, const struct code_range *range)
{
	struct cfg *cfg = reading->cfg;

	if (!range->start || !reading->size || !codemap_spend(reading->map, reading->size))
		return false;
	reading->marks = cfg->marks = xcalloc((size_t)reading->size, 1);
	if (!codemap_each_row(reading->map, range->start, range->end, mark_row, reading))
		return false;
	read_from(reading, 0);
	if (range->is_measured)
		read_all_unreached(reading);
	else if (cfg->has_hidden_ways)
		reading->is_in_doubt = true;
	check_marks(reading);
	free(reading->pending);
	return !reading->is_void;
}

void cfg_make(struct cfg *cfg, struct code_map *map)
{
	const struct target *target = map->target;
	const struct code_range *range = &cfg->range;
	struct go_function unused;
	struct reading reading = { .cfg = cfg,
				   .map = map,
				   .elf = &target->elf,
				   .arch = target->arch,
				   .start = range->start };

	cfg_free(cfg);
	if (!reading.arch->decoder) {
		cfg->doubt = "uprobe cannot decode this architecture's code";
		return;
	}
	reading.code =
		span_slice(elf_bytes_at(reading.elf, range->start), 0, range->end - range->start);
	reading.size = reading.code.size;
	reading.is_go = go_table_function_at(&target->go, range->start, &unused);
	if (range->name)
		reading.takes_labels = name_is_ocaml(range->name);
	reading.is_compiled = range->is_fragment || reading.is_go || reading.takes_labels;
	if (!read_range(&reading, range)) {
		cfg_free(cfg);
		reading.is_in_doubt = true;
	}
	cfg->doubt = reading.is_in_doubt ? UNCERTAIN_CODE : NULL;
	sorted_make(cfg->branches_out, cfg->branch_out_count, sizeof(struct branch_out));
}

void cfg_free(struct cfg *cfg)
{
	struct cfg kept = { .range = cfg->range, .doubt = cfg->doubt };

	free(cfg->branches_out);
	free(cfg->calls);
	free(cfg->jumps);
	free(cfg->marks);
	/* After an assignment, clang's analyzer would still see the freed pointers. */
	memcpy(cfg, &kept, sizeof(kept));
}

enum byte_kind cfg_byte(const struct cfg *cfg, uint64_t address)
{
	const struct code_range *range = &cfg->range;
	uint8_t mark = cfg->marks && address >= range->start && address < range->end
			       ? cfg->marks[address - range->start]
			       : 0;

	return mark & INSIDE  ? BYTE_INSIDE_INSTRUCTION
	       : mark & START ? BYTE_STARTS_INSTRUCTION
			      : BYTE_UNKNOWN;
}

/* A jump table's length is not known, so this reads on for as long as its entries name code. */
static bool may_switch_to(struct code_map *map, const struct cfg_jump *jump,
			  struct address_range targets)
{
	const struct elf *elf = &map->target->elf;
	uint64_t offset;

	if (!jump->target || jump->flow == FLOW_INDIRECT_JUMP || !codemap_spend(map, MAX_CASES))
		return true;
	for (uint64_t i = 0; i < MAX_CASES; i++) {
		uint64_t target = case_address(elf, jump->flow, jump->target, i);

		if (address_range_has(targets, target))
			return true;
		if (!elf_code_offset(elf, target, &offset))
			return !i;
	}
	return false;
}

bool cfg_each_jump_to(const struct cfg *cfg, struct code_map *map, uint64_t address,
		      address_visitor *visit, void *context)
{
	if (cfg->doubt || !codemap_spend(map, cfg->jump_count))
		return false;
	for (size_t i = 0; i < cfg->jump_count; i++) {
		const struct cfg_jump *jump = &cfg->jumps[i];

		if (jump->flow != FLOW_JUMP && jump->flow != FLOW_BRANCH) {
			if (may_switch_to(map, jump, (struct address_range){ address, address }))
				return false;
		} else if (jump->target == address) {
			visit(jump->address, context);
		}
	}
	return true;
}

bool cfg_may_jump_into(const struct cfg *cfg, struct code_map *map, struct address_range targets)
{
	if (cfg->doubt || !codemap_spend(map, cfg->jump_count + cfg->branch_out_count))
		return true;
	for (uint64_t address = targets.lowest; address <= targets.highest; address++)
		if (cfg->marks && code_range_has(&cfg->range, address) &&
		    cfg->marks[address - cfg->range.start] & ADDRESS_TAKEN)
			return true;
	for (size_t i = 0; i < cfg->jump_count; i++) {
		const struct cfg_jump *jump = &cfg->jumps[i];

		if (jump->flow == FLOW_JUMP || jump->flow == FLOW_BRANCH
			    ? address_range_has(targets, jump->target)
			    : may_switch_to(map, jump, targets))
			return true;
	}
	for (size_t i = 0; i < cfg->branch_out_count; i++)
		if (cfg->branches_out[i].flow == FLOW_INDIRECT_JUMP)
			return true;
	return false;
}

void cfg_each_computed_jump(const struct cfg *cfg, address_visitor *visit, void *context)
{
	for (size_t i = 0; i < cfg->jump_count; i++)
		if (!cfg->jumps[i].target || cfg->jumps[i].flow == FLOW_INDIRECT_JUMP)
			visit(cfg->jumps[i].address, context);
}
