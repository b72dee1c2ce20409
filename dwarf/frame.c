/*
 * Stack frames. DWARF often gives one slot for a variable's whole scope, though at the first
 * instructions nothing is in it, and the register that it counts from is not yet set.
 */
#include "arch/prologue.h"
#include "dwarf/location.h"

static const char not_stored[] = "not yet stored here, and its source is not seen";

/* What the unwind table says of a function. */
struct frame_shape {
	uint64_t offset;  /* at the site, from register `base` to the frame's address */
	uint64_t deepest; /* the most that it is anywhere, from the stack pointer */
	unsigned base;    /* EH_COMPUTED if it is not known */
	bool has_pointer; /* somewhere another register is the base */
};

static void measure(const struct viewpoint *from, struct frame_shape *shape)
{
	struct dwarf *dwarf = from->dwarf;
	struct eh_frame *frame = &dwarf->frame;
	const struct entry_frame *fresh = &dwarf->arch->entry_frame;
	uint64_t address = from->site->address;
	const struct cover *cover;
	uint32_t size = 0;

	*shape = (struct frame_shape){ .base = EH_COMPUTED };
	if (fresh->is_known && (address == from->entry ||
				go_table_frame(&dwarf->go, address, &size) == GO_FRAME_PLAIN)) {
		shape->base = fresh->base;
		shape->offset = (uint64_t)size + fresh->offset;
	}
	if (!dwarf->has_frames) {
		for (eh_frame_open(frame, dwarf->program); eh_frame_next_entry(frame);)
			covers_add(dwarf, &dwarf->frames, frame->start, frame->end,
				   frame->position);
		covers_sort(&dwarf->frames);
	}
	dwarf->has_frames = true;
	cover = covers_next(&dwarf->frames, address, NULL);
	if (!cover)
		return;
	for (eh_frame_seek(frame, cover->owner); eh_frame_next_row(frame);) {
		if (frame->row_start <= address) {
			shape->base = address < frame->row_end ? frame->rule.base : EH_COMPUTED;
			shape->offset = frame->rule.offset;
		}
		if (frame->rule.base != fresh->base)
			shape->has_pointer = true;
		else if (frame->rule.offset > shape->deepest)
			shape->deepest = frame->rule.offset;
	}
}

void object_at_frame(struct object *object)
{
	struct frame_shape shape;

	measure(object->from, &shape);
	if (shape.base == EH_COMPUTED)
		object_refuse(object, "in a frame that .eh_frame does not give");
	object->place.number = shape.base;
	object->addend = shape.offset;
	object->is_from_cfa = true;
}

static void take_source(struct object *object, struct datum source, unsigned sp)
{
	object->is_in_memory = source.source == DATUM_STACK;
	object->place.number = object->is_in_memory ? sp : source.source;
	object->addend = object->is_in_memory ? (uint64_t)source.offset : 0;
	object->offset = object->is_in_memory ? 0 : (uint64_t)source.offset;
	if (source.source >= DATUM_ALIGNED && !object->is_in_memory)
		object_refuse(object,
			      source.source == DATUM_FLOAT ? IN_FLOAT_REGISTER : not_stored);
}

/*
 * Follows the code from `start`, through the site and beyond. A parameter that is stored only after
 * the very start is read where it comes from. `is_call` tells a function's entry from a copy's.
 */
static void mind_start(struct object *object, uint64_t size, uint64_t start, bool is_call)
{
	const struct viewpoint *from = object->from;
	const struct entry_frame *fresh = &from->dwarf->arch->entry_frame;
	unsigned number = (unsigned)object->place.number, done;
	uint64_t address = from->site->address;
	bool is_start = address == start && from->variable.tag == TAG_PARAMETER;
	bool is_exact = object->is_from_cfa || !is_call;
	struct prologue prologue;
	struct datum base, slot;

	prologue_start(&prologue, from->dwarf->program, start);
	prologue_follow(&prologue, address);
	if (prologue.address != address)
		return;
	base = prologue.now[number];
	done = prologue.access_count;
	prologue_follow(&prologue, 0);
	slot = is_exact ? base : prologue.first[number];
	if (!object->is_in_memory) { /* C's "register" */
		if (is_start && is_call && prologue.written >> number & 1)
			take_source(object, slot, prologue.sp);
		return;
	}
	if (number != prologue.sp && number != prologue.fp && !object->is_from_cfa)
		return;

	bool is_set = memcmp(&slot, &base, offsetof(struct datum, size)) == 0;

	slot.offset = (int32_t)((uint64_t)slot.offset + object->addend + object->offset);
	slot.size = size - 1 < 8 ? (uint8_t)size : 9;

	struct datum source = prologue_slot(&prologue, slot, done);
	bool is_stored = source.source < DATUM_UNSEEN;
	bool is_callers = is_call && slot.source == prologue.sp && slot.offset >= fresh->offset;

	if (!is_call) {
		/* Unoptimised, a copy has its arguments by its entry. */
		if (is_stored || (source.source == DATUM_UNSEEN && from->is_optimised_copy))
			take_source(object, source.source == DATUM_STACK ? UNKNOWN_DATUM : source,
				    0);
		return;
	}
	if (!is_exact && number == prologue.sp) { /* is the frame that was seen all of it? */
		struct frame_shape shape;

		measure(from, &shape);
		if (shape.has_pointer || !shape.deepest
			    ? is_callers && (shape.has_pointer || prologue.first[number].offset)
			    : shape.deepest !=
				      fresh->offset - (uint64_t)prologue.first[number].offset)
			object_refuse(object, not_stored);
	}
	if (!is_start) {
		if (!is_set || (is_stored && !is_callers) || (address == start && !is_callers))
			object_refuse(object, not_stored);
		return;
	}
	/* Go keeps the arguments from its registers in the caller's frame. */
	if (is_callers && go_table_convention(&from->dwarf->go, address) == CONVENTION_GO_REGISTERS)
		is_callers = source.source == DATUM_READ;
	if (is_callers)
		source = (struct datum){
			slot.offset, source.source < DATUM_ALIGNED ? DATUM_UNKNOWN : DATUM_STACK, 0
		};
	take_source(object, source, prologue.sp);
}

/* Before a late prologue or after an epilogue, the register that slots count from is another. */
static void mind_frame(struct object *object)
{
	const struct arch *arch = object->from->dwarf->arch;
	struct frame_shape shape;

	if (object->place.number != arch->walk.numbers[WALK_SP] && !object->is_from_base)
		return;
	measure(object->from, &shape);
	if (shape.base == arch->entry_frame.base &&
	    (shape.has_pointer || shape.offset != shape.deepest))
		object_refuse(object, "in a frame that is not set up here");
}

void object_mind_prologue(struct object *object, uint64_t size)
{
	const struct viewpoint *from = object->from;
	const struct dwarf_site *site = from->site;
	bool is_call = !site->is_inlined && (!site->sees_locals || site->address == from->entry);

	if (object->place.base != DWARF_REGISTER || object->place.number >= PROLOGUE_REGISTERS ||
	    (object->is_listed && (object->is_from_cfa || !object->is_in_memory)))
		return;
	if (is_call && object->is_in_memory && !from->dwarf->arch->follow_move)
		object_refuse(object, not_stored);
	mind_start(object, size, is_call ? site->address : from->entry, true);
	if (is_call || !object->is_in_memory)
		return;
	if (!object->is_from_cfa && !object->is_listed)
		mind_frame(object);
	if (!site->sees_locals && !object->is_listed && from->variable.tag == TAG_PARAMETER)
		mind_start(object, size, site->address, false);
}
