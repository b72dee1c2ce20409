#include "find/exits.h"

#include <stdlib.h>

#include "find/gocode.h"
#include "find/hazards.h"
#include "support/memory.h"
#include "support/report.h"

enum { MAX_PARTS = 256 };

#define INDIRECT_JUMP "it jumps to an address that is known only at run time"
#define UNKNOWN_IMPORT "it jumps to a function in a library that cannot be followed"
#define REFUSED_EXIT "the kernel cannot probe an instruction that it leaves by"

static void append(struct body ***bodies, size_t *count, struct body *body)
{
	*(struct body **)array_add(bodies, count, sizeof(struct body *)) = body;
}

static struct body *new_body(struct exits *exits, struct module *module, uint64_t address,
			     uint64_t key)
{
	struct body *body = xcalloc(1, sizeof(*body));

	body->owner = exits;
	body->module = module;
	number_table_set(&exits->by_start, address, key, body);
	append(&exits->bodies, &exits->count, body);
	return body;
}

static struct body *body_of(struct exits *exits, struct module *module, const struct piece *piece)
{
	struct body *body = number_table_get(&exits->by_start, piece->start, (uintptr_t)module);
	const struct target *target = module->target;

	if (body)
		return body;
	body = new_body(exits, module, piece->start, (uintptr_t)module);
	body->listing.piece = *piece;
	if (!elf_code_offset(&target->elf, gocode_entry(target, piece->start), &body->entry_offset))
		body->unseen = UNCERTAIN_CODE;
	return body;
}

/* A function that starts at the address, even if that is inside another. */
static struct body *function_at(struct exits *exits, struct module *module, uint64_t address)
{
	struct piece piece;

	codemap_piece(module_map(module), address, &piece);
	if (piece.start != address)
		piece_start_at(&piece, address);
	return body_of(exits, module, &piece);
}

struct body *exits_add(struct exits *exits, const struct target *target, uint64_t address)
{
	return function_at(exits, modules_add(&exits->modules, target), address);
}

static void depend(struct body *body, struct body *on)
{
	append(&on->dependants, &on->dependant_count, body);
}

static void add_link(struct body *body, struct body *part, uint64_t address, bool is_own)
{
	struct link *link = array_add(&body->links, &body->link_count, sizeof(*link));

	*link = (struct link){ part, address, is_own };
	depend(body, part);
}

static void add_exit(struct body *body, const struct departure *departure, enum exit_kind kind,
		     struct body *destination)
{
	const struct elf *elf = &body->module->target->elf;
	uint64_t offset;

	if (destination)
		depend(body, destination);
	if (!elf_code_offset(elf, departure->address, &offset) ||
	    hazard_at(body->module->target, offset) ||
	    (departure->flow == FLOW_BRANCH && !*departure->condition.register_name)) {
		if (kind != EXIT_SHARING)
			body->unseen = REFUSED_EXIT;
		return;
	}

	struct exit *exit = array_add(&body->exits, &body->exit_count, sizeof(*exit));

	exit->offset = offset;
	exit->destination = destination;
	exit->condition = departure->condition;
	exit->kind = (uint8_t)kind;
	exit->is_conditional = departure->flow == FLOW_BRANCH;
	if (departure->flow != FLOW_SLOT_JUMP)
		exit->target = departure->target;
}

static void add_lost_exit(struct body *body, const struct departure *departure, const char *cause)
{
	body->gap = cause;
	add_exit(body, departure, EXIT_LOST, NULL);
}

static void add_destination(struct module *module, uint64_t address, void *context)
{
	struct body *slot = context;
	uint64_t offset;

	if (module != slot->module && slot->owner->follows != FOLLOWS_LIBRARIES)
		slot->gap = UNKNOWN_IMPORT;
	else if (elf_code_offset(&module->target->elf, address, &offset))
		add_link(slot, function_at(slot->owner, module, address), address, false);
}

static void leave_through_slot(struct body *body, const struct departure *departure,
			       uint64_t address)
{
	struct exits *exits = body->owner;
	/* Modules are aligned, so this key is no piece's. */
	uint64_t key = (uintptr_t)body->module + 1;
	struct body *slot = number_table_get(&exits->by_start, address, key);

	if (exits->follows == FOLLOWS_NOTHING) {
		add_exit(body, departure, EXIT_JUMP, NULL);
		return;
	}
	if (!slot) {
		slot = new_body(exits, body->module, address, key);

		enum slot_kind kind = modules_follow_slot(exits->modules, body->module, address,
							  add_destination, slot);

		if (kind == SLOT_VARIABLE)
			slot->gap = INDIRECT_JUMP;
		else if (kind == SLOT_FUNCTION && !slot->link_count)
			slot->gap = UNKNOWN_IMPORT;
	}
	if (slot->gap)
		add_lost_exit(body, departure, slot->gap);
	else
		add_exit(body, departure, EXIT_JUMP, slot);
}

/* Makes a piece of the same file a part, which control enters at that address. */
static struct body *link_piece(struct body *body, const struct piece *piece, uint64_t address,
			       bool is_own)
{
	struct body *part = body_of(body->owner, body->module, piece);

	add_link(body, part, address, is_own);
	return part;
}

/* Linkers and assemblers pad between functions. */
static void run_on(struct body *body)
{
	struct module *module = body->module;

	for (uint64_t address = body->listing.piece.end;;) {
		struct piece piece;

		codemap_piece(&module->map, address, &piece);
		if (piece.start == address) {
			if (!body->next)
				body->next = link_piece(body, &piece, address, false);
			return;
		}

		struct instruction next;

		codemap_decode(module->target, address, NULL, &next);
		if (next.flow != FLOW_PADDING || !codemap_spend(&module->map, next.length)) {
			if (next.flow != FLOW_TRAP)
				body->unseen = UNCERTAIN_CODE;
			return;
		}
		address += next.length;
	}
}

static void link_fragment(struct body *body, struct piece *piece, uint64_t address)
{
	piece->is_fragment = true;
	link_piece(body, piece, address, true);
}

static void leave_directly(struct body *body, const struct departure *departure)
{
	const struct target *target = body->module->target;
	struct exits *exits = body->owner;
	const struct piece *own = &body->listing.piece;
	uint64_t address = departure->target, offset, slot;

	if (!elf_code_offset(&target->elf, address, &offset)) {
		body->unseen = UNCERTAIN_CODE;
		return;
	}

	struct piece piece;

	codemap_piece(&body->module->map, address, &piece);
	/* Where no end is known, neither is a middle: so a piece starts wherever control arrives.
	 */
	if (!piece.is_measured && piece.start != address)
		piece_start_at(&piece, address);
	if (address == own->start) {
		/* Go starts over once its stack has grown, before the call is counted. */
		if (offset == body->entry_offset && !own->is_fragment)
			add_exit(body, departure, EXIT_JUMP, body);
	} else if (address == own->end && departure->flow == FLOW_BRANCH &&
		   piece.start != address) {
		run_on(body);
	} else if (!piece.name &&
		   (!departure->has_frame || slots_section_has(&target->elf, ".plt", address)) &&
		   (slot = codemap_stub_slot(target, address))) {
		leave_through_slot(body, departure, slot);
	} else if (codemap_is_fragment_of(&piece, own)) {
		link_fragment(body, &piece, address);
	} else if (piece.start != address || departure->has_frame) {

		/* A start is a function's, unless it is that of an epilogue which several share. */
		add_exit(body, departure, piece.start == address ? EXIT_JUMP : EXIT_SHARING,
			 link_piece(body, &piece, address, false));
	} else {
		add_exit(body, departure, EXIT_JUMP,
			 exits->follows ? body_of(exits, body->module, &piece)
					: number_table_get(&exits->by_start, address,
							   (uintptr_t)body->module));
	}
}

/* No jump need lead to the cases and landing pads in a fragment, but its unwind entry is next. */
static void link_hidden_fragment(struct body *body, uint64_t case_address)
{
	const struct piece *own = &body->listing.piece;
	struct piece piece;

	codemap_piece(&body->module->map, own->successor, &piece);
	if (own->successor && piece.start == own->successor &&
	    (piece.is_fragment || (codemap_is_fragment_of(&piece, own) &&
				   case_address >= piece.start && case_address < piece.end)))
		link_fragment(body, &piece, piece.start);
}

static void explore(struct body *body)
{
	struct listing *listing = &body->listing;

	if (!body->entry_offset)
		return;
	listing_make(listing, &body->module->map);
	body->unseen = listing->doubt;
	body->calls_in_place = listing->calls_in_place;
	for (size_t i = 0; i < listing->departure_count; i++) {
		const struct departure *departure = &listing->departures[i];

		if (departure->flow == FLOW_RETURN)
			add_exit(body, departure, EXIT_RETURN, NULL);
		else if (departure->flow == FLOW_SLOT_JUMP)
			leave_through_slot(body, departure, departure->target);
		else if (departure->flow == FLOW_INDIRECT_JUMP)
			add_lost_exit(body, departure, INDIRECT_JUMP);
		else if (departure->flow == FLOW_TABLE_JUMP)
			link_hidden_fragment(body, departure->target);
		else
			leave_directly(body, departure);
	}
	if (listing->has_hidden_ways)
		link_hidden_fragment(body, 0);
	if (listing->runs_on)
		run_on(body);
}

bool body_has_part(const struct body *body, const struct body *part)
{
	for (size_t i = 0; i < body->part_count; i++)
		if (body->parts[i] == part)
			return true;
	return false;
}

bool body_loops_at(const struct body *body, const struct body *part, const struct exit *exit)
{
	if (exit->kind != EXIT_JUMP || part->module != body->module)
		return false;
	return exit->target == body->listing.piece.start;
}

bool body_leaves_at(const struct body *body, const struct body *part, const struct exit *exit)
{
	for (size_t i = 0; exit->kind == EXIT_SHARING && i < body->own_count; i++)
		if (body->parts[i] == exit->destination)
			return false;
	return !body_loops_at(body, part, exit);
}

static void add_part(struct body *body, struct body *part)
{
	if (body_has_part(body, part))
		return;
	if (body->part_count == MAX_PARTS) {
		body->unseen = UNCERTAIN_CODE;
		return;
	}
	append(&body->parts, &body->part_count, part);
}

static void add_linked_parts(struct body *body, bool only_own)
{
	for (size_t i = 0; i < body->part_count; i++) {
		const struct body *part = body->parts[i];

		for (size_t k = 0; k < part->link_count; k++) {
			if (!codemap_spend(module_map(body->module), 1 + body->part_count / 8)) {
				body->unseen = UNCERTAIN_CODE;
				return;
			}
			if (part->links[k].is_own || !only_own)
				add_part(body, part->links[k].body);
		}
	}
}

static void gather_parts(struct body *body)
{
	for (size_t i = 0; i < body->link_count; i++) {
		const struct link *link = &body->links[i];

		if (link->address != link->body->listing.piece.start &&
		    listing_byte(&link->body->listing, link->address) != BYTE_STARTS_INSTRUCTION)
			body->unseen = UNCERTAIN_CODE;
	}
	add_part(body, body);
	add_linked_parts(body, true);
	body->own_count = body->part_count;
	add_linked_parts(body, false);
	if (!body->gap)
		body->gap = body->unseen;
}

static void spread_gaps(const struct exits *exits)
{
	struct body **pending = xcalloc(exits->count, sizeof(struct body *));
	size_t count = 0;

	for (size_t i = 0; i < exits->count; i++)
		if (exits->bodies[i]->gap)
			pending[count++] = exits->bodies[i];
	while (count) {
		const struct body *cause = pending[--count];

		for (size_t i = cause->dependant_count; i--;) {
			struct body *body = cause->dependants[i];

			if (body->gap)
				continue;
			body->gap = cause->gap;
			pending[count++] = body;
		}
	}
	free(pending);
}

void exits_explore(struct exits *exits)
{
	for (size_t i = 0; i < exits->count; i++) {
		progress_show("finding exits", i, exits->count);
		explore(exits->bodies[i]);
	}
	for (size_t i = 0; i < exits->count; i++)
		gather_parts(exits->bodies[i]);
	spread_gaps(exits);
	for (size_t i = 0; i < exits->count; i++)
		listing_free(&exits->bodies[i]->listing);
}

void exits_free(struct exits *exits)
{
	for (size_t i = 0; i < exits->count; i++) {
		struct body *body = exits->bodies[i];

		free(body->dependants);
		free(body->exits);
		free(body->links);
		free(body->parts);
		free(body);
	}
	free(exits->bodies);
	free(exits->by_start.slots);
	modules_close(exits->modules);
}
