/*
 * Stack frames. DWARF often gives one slot for a variable's whole scope, though at the first
 * instructions nothing is in it, and the register that it counts from is not yet set.
 */
#include "arch/prologue.h"
#include "dwarf/location.h"

static const char *const not_stored = "not seen to be in its place here";

/* What the unwind table says of a function. */
struct frame_shape {
	int32_t offset;   /* at the site, from register `base` to the frame's address */
	int32_t deepest;  /* the most that it is anywhere, from the stack pointer */
	unsigned base;    /* EH_COMPUTED if it is not known */
	bool has_pointer; /* somewhere another register is the base */
};

static void measure(const struct object *object, struct frame_shape *shape)
{
	struct dwarf *dwarf = object->dwarf;

	const struct entry_frame *fresh = &dwarf->arch->entry_frame;
	uint64_t address = object->site->address;
	uint32_t size = 0;

	*shape = (struct frame_shape){ .base = EH_COMPUTED, .deepest = fresh->offset };
	if (fresh->is_known && (address == object->entry ||
				go_table_frame(dwarf->go, address, &size) == GO_FRAME_PLAIN)) {
		shape->base = fresh->base;
		shape->offset = (int32_t)(size + fresh->offset);
	}

	struct eh_frame *frame = cfi_entry_at(&dwarf->cfi, address);

	shape->has_pointer = !frame;
	while (frame && eh_frame_next_row(frame)) {
		int32_t offset = (int32_t)frame->rule.offset;

		if (frame->row_start <= address && address < frame->row_end) {
			shape->base = frame->rule.base;
			shape->offset = offset;
		}
		/* A row of one byte is left out, since i386 pops its own address. */
		if (frame->rule.base != fresh->base)
			shape->has_pointer = true;
		else if (offset > shape->deepest && frame->row_end - frame->row_start > 1)
			shape->deepest = offset;
	}
}

/* Reads a parameter where it comes from, and not where it will be put. */
static void take_source(struct object *object, int64_t source, unsigned sp)
{
	unsigned number = (uint8_t)source;
	uint64_t bytes = (uint64_t)(source >> 8);

	object->is_in_memory = number == DATUM_STACK;
	object->term.place.number = object->is_in_memory ? sp : number;
	object->offset = bytes;
	object->term.place.addend = 0;
	if (number == DATUM_FLOAT)
		object_refuse(object, IN_FLOAT_REGISTER);
	/* If its first value is never used, what is seen may be another parameter's. */
	if (number != DATUM_STACK &&
	    (number >= DATUM_ALIGNED || number == sp || object_register_is_taken(object, number)))
		object_refuse(object, not_stored);
}

static int64_t slot_in(const struct object *object, int64_t base)
{
	return base + (int64_t)(int32_t)(object->term.place.addend + object->offset) * BYTE;
}

/* The end of the function's first range; or 0 in Go, whose calls return values in any register. */
static uint64_t end_for_calls(const struct object *object)
{
	struct range_list list;

	if (go_table_convention(object->dwarf->go, object->entry) != CONVENTION_C)
		return 0;
	for (ranges_open(&list, &object->function, ATTR_RANGES); ranges_next(&list);)
		if (list.low == object->entry)
			return list.high;
	return 0;
}

/* As prologue_first(), but i386 copies a long long by its halves. */
static int64_t first_in_slot(struct prologue *prologue, int64_t slot, int size)
{
	if (size == 8) {
		int64_t high = prologue_first(prologue, slot + 4LL * BYTE, 4);
		int64_t low = prologue_first(prologue, slot, 4);

		if ((uint8_t)low == DATUM_STACK && high == low + 4LL * BYTE)
			return low;
	}
	return prologue_first(prologue, slot, size);
}

/* At an inlined copy's entry. Unoptimised code has stored the arguments before it. */
static void mind_copy(struct object *object, struct prologue *prologue, int size)
{
	prologue_follow(prologue, object->dwarf->program, object->site->address,
			end_for_calls(object));

	int64_t source =
		prologue_first(prologue, slot_in(object, (int64_t)object->term.place.number), size);

	if (source == DATUM_READ || (source == DATUM_UNSEEN && !object->is_optimised_copy))
		return;
	/* After a call, what is stored is as likely to be a new value. */
	if ((uint8_t)source == DATUM_STACK || prologue->accessed_at >= prologue->plain_end)
		source = DATUM_UNKNOWN;
	take_source(object, source, prologue->sp);
}

/* At a function's first instruction, where `slot` is yet to be filled unless it is the caller's. */
static void mind_call(struct object *object, const struct prologue *prologue, int64_t slot,
		      int64_t source, bool is_callers)
{
	const struct go_table *go = object->dwarf->go;

	/* Go spills its register arguments into the caller's frame; C assigns to one there. */
	if (is_callers &&
	    (source == DATUM_READ ||
	     ((uint8_t)source >= DATUM_ALIGNED &&
	      go_table_convention(go, object->site->address) != CONVENTION_GO_REGISTERS)))
		source = slot - prologue->sp + DATUM_STACK;
	else if (is_callers && !go->is_go)
		source = DATUM_UNKNOWN;
	take_source(object, source, prologue->sp);
}

/* `base` is what the prologue first puts in the object's register. */
static void mind_slot(struct object *object, struct prologue *prologue, int64_t base, int size)
{
	const struct dwarf_site *site = object->site;
	int fresh = object->dwarf->arch->entry_frame.offset;
	bool is_from_sp = !object->term.is_from_cfa && object->term.place.number == prologue->sp;
	struct frame_shape shape;
	int64_t slot =
		slot_in(object, object->term.is_from_cfa ? prologue->sp + (int64_t)fresh * BYTE
				: is_from_sp             ? prologue->frame
							 : base);

	measure(object, &shape);
	if (object->term.is_from_cfa) {
		object->term.place.number = shape.base;
		object->term.place.addend += (uint64_t)shape.offset;
		if (shape.base == EH_COMPUTED)
			object_refuse(object, "in a frame that no unwind table gives");
	}
	/* A list is taken at its word; but Go 1.17 lists a register's slot before it is filled. */
	if (object->is_listed &&
	    (!object->is_at_call || (object->term.is_from_cfa && !object->dwarf->go->is_go)))
		return;
	/* A parameter that the prologue never stores is not in its slot until beyond that. */
	prologue->accessed_at =
		object->variable.tag == DW_TAG_formal_parameter ? prologue->plain_end : 0;

	int64_t source = first_in_slot(prologue, slot, size);
	bool is_callers = (uint8_t)slot == prologue->sp && slot >> 8 >= fresh &&
			  prologue->sp != DATUM_UNKNOWN;

	if (object->is_at_call) {
		if (size > 8 && !is_callers)
			object_refuse(object, NOT_IN_MEMORY);
		/* Was the whole frame seen? A loop may probe it, or it may be built late. */
		if (object->variable.tag != DW_TAG_formal_parameter ||
		    (is_from_sp &&
		     (shape.has_pointer ? is_callers
					: shape.deepest != fresh - (prologue->frame >> 8))))
			object_refuse(object, not_stored);
		mind_call(object, prologue, slot, source, is_callers);
		return;
	}
	/* In a prologue or an epilogue, the base register is another, or the slot still empty. */
	if ((!object->term.is_from_cfa && shape.base == prologue->sp &&
	     (shape.has_pointer || shape.offset != shape.deepest)) ||
	    (prologue->accessed_at >= site->address && site->address >= object->entry &&
	     source != DATUM_READ && (!is_callers || object->dwarf->go->is_go)))
		object_refuse(object, not_stored);
	if (object->variable.tag == DW_TAG_formal_parameter && !site->sees_locals)
		mind_copy(object, prologue, size);
}

void object_settle(struct object *object, uint64_t size)
{
	const struct dwarf_site *site = object->site;
	unsigned number = (unsigned)object->term.place.number;
	struct prologue prologue;

	if (object->term.place.base != DWARF_REGISTER)
		return;
	if (!site->is_inlined && (!site->sees_locals || site->address == object->entry))
		object->is_at_call = true;
	prologue_follow(&prologue, object->dwarf->program,
			object->is_at_call ? site->address : object->entry, end_for_calls(object));

	int64_t first = prologue_first(&prologue, IN_REGISTER + number, 1);
	bool may_change =
		!object->is_listed && (first != DATUM_UNSEEN || prologue.sp == DATUM_UNKNOWN);

	if (object->is_in_memory || object->term.is_from_cfa) {
		if (object->term.is_from_frame || number == prologue.sp ||
		    (object->is_at_call && (may_change || number == prologue.fp)))
			mind_slot(object, &prologue, first, size && size <= 8 ? (int)size : BYTE);
	} else if (object->is_at_call && object->variable.tag == DW_TAG_formal_parameter &&
		   !object->term.place.addend) {
		/* Under C's "register" it has yet to get there. */
		take_source(object,
			    (!object->is_listed && first != DATUM_UNSEEN ? first : number) +
				    (int64_t)object->offset * BYTE,
			    prologue.sp);
	}
}
