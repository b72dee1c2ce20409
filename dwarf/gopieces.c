/* Go leaves padding out of a struct's pieces, and at times the fields that are dead. */
#include "dwarf/location.h"
#include "dwarf/operation.h"
#include "dwarf/signature.h"
#include "dwarf/types.h"

static bool is_same_operation(const struct operation *a, const struct operation *b)
{
	return a->code == b->code && a->first == b->first && a->second == b->second;
}

/* Go 1.17 may list a field twice. Without optimising, 1.19 adds padding of the wrong sizes. */
enum spare_pieces { SPARE_NONE, SPARE_REPEATS, SPARE_EMPTY };

/*
 * If each piece but the spare ones is one field, this turns the object's offset into one among the
 * pieces. `total` gets the size of all pieces.
 */
static bool match_fields(struct object *object, struct debug_cursor scan, uint64_t end,
			 enum spare_pieces spare, uint64_t *total)
{
	const struct type_layout *layout = layout_of(&object->variable, DWARF_BY_GO);
	const struct layout_field *field = layout->fields, *last = field + layout->count;
	struct operation operation = { .code = DW_OP_piece }, place = { 0 }, previous = { 0 };
	uint64_t offset = UINT64_MAX;
	bool are_fields = !layout->is_cut;

	for (*total = 0; scan.at < end && operation.code;) {
		operation = operation_read(&scan);
		if (operation.code != DW_OP_piece) {
			place = operation;
			continue;
		}

		bool is_spare =
			place.code ? spare == SPARE_REPEATS && is_same_operation(&place, &previous)
				   : spare == SPARE_EMPTY;

		if (operation.first && !is_spare) {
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

void object_skip_go_padding(struct object *object, struct debug_cursor scan, uint64_t end)
{
	const struct type_layout *layout = layout_of(&object->variable, DWARF_BY_GO);
	const struct layout_field *last = layout->fields + layout->count;
	uint64_t reach = layout->count && !layout->is_cut ? last[-1].offset + last[-1].size : 0;
	uint64_t total = 0;

	for (enum spare_pieces spare = SPARE_NONE; spare <= SPARE_EMPTY; spare++)
		if (match_fields(object, scan, end, spare, &total))
			return;
	/* Where only one field is alive, optimised code gives its place as that of the whole. */
	if (total ? total != layout->size && total != reach
		  : layout->count > 1 && object->is_listed &&
			    !signature_producer_has(&object->function, " -N"))
		object_refuse(object, "Go's DWARF does not say which of its pieces that is");
}
