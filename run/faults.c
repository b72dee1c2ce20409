#include "run/faults.h"

#include <stdlib.h>

#include "kernel/line.h"
#include "support/memory.h"

/* The checks must leave room in a line for its path, and for our other fields. */
enum {
	MAX_FETCH_TEXT = 3200,
	NAME_LENGTH = 10,
	MAX_FIELDS = TRACEFS_MAX_ARGUMENTS - OWN_FIELDS - 1
};

struct checked_read {
	uint16_t value;
	enum value_part part;
	uint8_t pointer_count;
	uint8_t pointers[FETCH_MAX_DEPTH +
			 1];            /* their indexes, in the order that they are followed */
	bool starts_in_memory;          /* the first pointer was itself read from there */
	int32_t offset;                 /* from the last pointer */
	const struct read_range *range; /* NULL for a plain string, which shows its own fault */
};

/* Gives @ADDRESS and $stackN the dereference that they imply. @+OFFSET has no such form. */
static struct fetch spelled_out(const struct fetch *fetch)
{
	struct fetch plain = *fetch;

	if (fetch->base == FETCH_STACK_SLOT) {
		plain.base = FETCH_STACK;
		fetch_dereference_base(&plain, (int32_t)(fetch->number * sizeof(long)));
	} else if (strview_has_prefix(fetch->spelling, "@") && !fetch_reads_file_offset(fetch)) {
		plain.base = FETCH_IMMEDIATE;
		plain.number = strtoull(fetch->spelling.start + 1, NULL, 0);
		fetch_dereference_base(&plain, 0);
	} else {
		return plain;
	}
	plain.spelling = (struct strview){ 0 };
	return plain;
}

static uint8_t share_pointer(struct fetch_list *pointers, const struct fetch *fetch, unsigned depth)
{
	struct fetch pointer = *fetch;
	size_t index = 0;

	pointer.depth = depth;
	pointer.type = (struct fetch_type){ 0 };
	pointer.is_named = false;

	AUTOFREE char *text = line_of_fetches(&(struct fetch_list){ &pointer, 1 });

	for (; index < pointers->count; index++) {
		AUTOFREE char *other =
			line_of_fetches(&(struct fetch_list){ &pointers->items[index], 1 });

		if (strcmp(text, other) == 0)
			break;
	}
	/* A list that is longer than the kernel takes is refused later. */
	if (index == pointers->count && index < TRACEFS_MAX_ARGUMENTS)
		fetch_list_add(pointers, &pointer);
	return (uint8_t)(index < pointers->count ? index : 0);
}

static const struct read_range *share_range(struct fault_fields *fields, uint8_t pointer,
					    int64_t first, int64_t last)
{
	struct read_range *range = fields->ranges;

	for (; range < fields->ranges + fields->range_count; range++) {
		int64_t least = first < range->first ? first : range->first;
		int64_t most = last > range->last ? last : range->last;

		if (range->pointer == pointer && most - least < READCHECK_MAX_RANGE) {
			range->first = least;
			range->last = most;
			return range;
		}
	}
	fields->range_count++;
	*range = (struct read_range){ pointer, FAULTS_NO_PAIR, first, last };
	return range;
}

static void add_read(struct fault_fields *fields, const struct fetch *typed)
{
	struct fetch fetch = spelled_out(typed);
	struct checked_read *read = array_add(&fields->reads, &fields->read_count, sizeof(*read));
	bool has_loaded_base = fetch_reads_file_offset(&fetch);
	unsigned size = fetch.type.is_string ? 8 * fetch_element_count(&fetch) : fetch_size(&fetch);

	read->value = fetch.value;
	read->part = fetch.part;
	read->starts_in_memory = has_loaded_base || fetch.depth > 1;
	for (unsigned depth = fetch.depth > 1 && !has_loaded_base; depth < fetch.depth; depth++)
		read->pointers[read->pointer_count++] =
			share_pointer(&fields->pointers, &fetch, depth);
	if (!fetch.depth)
		return;
	read->offset = fetch.dereferences[fetch.depth - 1].offset;
	if (!fetch.type.is_string || fetch.type.is_array)
		read->range = share_range(fields, read->pointers[read->pointer_count - 1],
					  read->offset, (int64_t)read->offset + size - 1);
}

static size_t text_length(const struct fetch_list *list)
{
	return line_fetches_length(list) + NAME_LENGTH * list->count;
}

static bool add_pair(struct fault_fields *fields, const struct read_range *range, bool checks_edges)
{
	const struct fetch *pointer = &fields->pointers.items[range->pointer];

	if (!checks_edges)
		return readcheck_add_pair(&fields->checks, pointer, range->first, range->last);
	return range->last <= INT32_MAX && fields->checks.count / 2 < EDGECHECK_BUFFER_PAIR &&
	       edgecheck_add_pair(&fields->checks, pointer, faults_edges_of(range));
}

/* Adds as many pairs of checks as the kernel has room for. */
static void add_checks(struct fault_fields *fields, const struct fetch_list *users,
		       bool checks_edges)
{
	size_t other_length = text_length(users) + text_length(&fields->pointers);
	size_t other_count = users->count + fields->pointers.count + READCHECK_OTHER_FIELDS;
	struct fetch_list *checks = &fields->checks;

	for (size_t i = 0; i < fields->range_count; i++) {
		struct read_range *range = &fields->ranges[i];
		size_t count = checks->count;

		if (!add_pair(fields, range, checks_edges))
			continue;
		if (other_count + checks->count > MAX_FIELDS ||
		    other_length + text_length(checks) > MAX_FETCH_TEXT)
			checks->count = count;
		else
			range->pair = (uint8_t)(count / 2);
	}
}

static bool can_fault(const struct fetch *fetch, const struct abi *abi)
{
	unsigned reads = fetch_fallible_reads(fetch, abi->stack_pointer);

	/* A fetch with a mistake is left for the kernel to refuse. */
	if (!fetch_is_real(fetch) || fetch->unclosed || fetch->trailer.length)
		return false;
	if (abi->word_size == 4 && fetch->depth > 1)
		return true;
	return reads > (fetch->type.is_string && !fetch->type.is_array);
}

static struct fault_fields *plan_site(const struct site *site, const struct values *values)
{
	const struct fetch_list *users = site->fetches;
	struct fault_fields *fields = xcalloc(1, sizeof(*fields));

	fields->word_size = site->target->elf.word_size;
	fields->ranges = xcalloc(users->count, sizeof(*fields->ranges));
	for (size_t i = 0; i < users->count; i++) {
		const struct named_value *value = values_of_fetch(values, &users->items[i]);

		if (value && value->is_used &&
		    can_fault(&users->items[i], abi_of(&site->target->elf)))
			add_read(fields, &users->items[i]);
	}
	return fields;
}

/* Returns false if no check is safe: those of kernel/readcheck.h could make the kernel warn. */
static bool choose_checks(struct faults *faults, const struct query *query)
{
	faults->checks_edges = edgecheck_is_supported(query->is_dry);
	return faults->checks_edges || query->force || !fetch_strings_can_panic();
}

void faults_plan(struct faults *faults, const struct plan *plan, const struct values *values)
{
	bool has_chosen = false, may_check = false;

	faults->site_count = plan->site_count;
	faults->by_site = xcalloc(plan->site_count, sizeof(const struct fault_fields *));
	for (size_t i = 0; i < plan->site_count; i++) {
		const struct site *site = &plan->sites[i];
		uintptr_t list = (uintptr_t)site->fetches;
		struct fault_fields *fields = number_table_get(&faults->by_list, list, 0);

		if (!fields) {
			fields = plan_site(site, values);
			if (fields->range_count && !has_chosen) {
				has_chosen = true;
				may_check = choose_checks(faults, plan->query);
			}
			if (may_check)
				add_checks(fields, site->fetches, faults->checks_edges);
			number_table_set(&faults->by_list, list, 0, fields);
		}
		if (fields->read_count)
			faults->by_site[i] = fields;
	}
}

void faults_free(struct faults *faults)
{
	for (size_t i = 0; i < faults->by_list.capacity; i++) {
		struct fault_fields *fields = faults->by_list.slots[i].item;

		if (!fields)
			continue;
		free(fields->pointers.items);
		free(fields->checks.items);
		free(fields->reads);
		free(fields->ranges);
	}
	number_table_free_items(&faults->by_list);
	free(faults->by_site);
}

unsigned faults_words_read(const struct faults *faults, size_t site)
{
	/*
	 * The kernel measures a string and then copies it, and loads any pointer for each. A round
	 * of an edge check also reads the edge, and the pointer.
	 */
	unsigned reads_of_check = faults->checks_edges ? 1 + 4 * EDGECHECK_ROUNDS : 4;
	const struct fault_fields *fields = faults->by_site[site];

	return fields ? (unsigned)(fields->pointers.count + reads_of_check * fields->checks.count)
		      : 0;
}

static const struct fault_fields *fields_in(const struct sample *sample)
{
	const struct faults *faults = sample->layout->faults;
	uint64_t site = faults ? sample_number(sample, FIELD_SITE) : 0;

	return faults && site < faults->site_count ? faults->by_site[site] : NULL;
}

uint64_t faults_edge_address(const struct sample *sample, unsigned number)
{
	const struct fault_fields *fields = fields_in(sample);

	for (size_t i = 0; fields && i < fields->range_count; i++) {
		const struct read_range *range = &fields->ranges[i];

		if (range->pair == number / EDGE_COUNT)
			return sample_number(sample,
					     sample->layout->first_pointer + range->pointer) +
			       (uint64_t)(number % EDGE_COUNT ? range->last : range->first);
	}
	return 0;
}

/* No bytes unless the record has the checks of kernel/readcheck.h. */
static struct span checks_in(const struct sample *sample)
{
	const struct event_layout *layout = sample->layout;
	unsigned first = layout->first_pointer + layout->pointer_count;

	if (!layout->check_count || layout->faults->checks_edges)
		return (struct span){ 0 };
	return span_slice(sample->record.bytes, layout->format.fields[first].offset,
			  sizeof(uint32_t) * (layout->check_count + READCHECK_OTHER_FIELDS));
}

void faults_take_edges(struct memory_read *read, const struct sample *sample, unsigned pair)
{
	enum { BOTH = (1 << EDGE_COUNT) - 1 };

	read->readable_edges = sample->readable_edges >> EDGE_COUNT * pair & BOTH;
	read->unreadable_edges = sample->unreadable_edges >> EDGE_COUNT * pair & BOTH;
}

static void take_own_edges(struct memory_read *read, const struct sample *sample, unsigned pair)
{
	const struct event_layout *layout = sample->layout;
	unsigned first = layout->first_pointer + layout->pointer_count + EDGE_COUNT * pair;

	faults_take_edges(read, sample, pair);
	for (enum edge edge = 0; edge < EDGE_COUNT; edge++)
		if (sample_number(sample, first + edge))
			read->readable_edges |= 1U << edge;
}

static struct memory_read follow(const struct sample *sample, const struct fault_fields *fields,
				 const struct checked_read *watched)
{
	struct memory_read read = { .is_settled = true, .state = MEMORY_UNREADABLE };
	const struct read_range *range = watched->range;
	uint64_t pointer = 0;

	/* A pointer that cannot be read comes as 0. Those after it are old bytes. */
	for (unsigned i = 0; i < watched->pointer_count; i++) {
		pointer =
			sample_number(sample, sample->layout->first_pointer + watched->pointers[i]);
		if (!(fields->word_size == 4 ? (uint32_t)pointer : pointer) &&
		    watched->starts_in_memory)
			return read;
		/* A 64-bit kernel has read the next word as a 32-bit pointer's upper half. */
		if (fields->word_size == 4 && pointer > UINT32_MAX)
			return (struct memory_read){ .is_settled = true, .state = MEMORY_UNKNOWN };
	}
	read.has_address = watched->pointer_count > 0;
	read.address = pointer + (uint64_t)(int64_t)watched->offset;
	if (read.has_address && read.address < READCHECK_PAGE)
		return read;
	read.is_settled = false;
	if (!range || range->pair == FAULTS_NO_PAIR)
		return read;
	read.range = (struct checked_range){ checks_in(sample), range->pair,
					     pointer + (uint64_t)range->first,
					     pointer + (uint64_t)range->last };
	if (sample->layout->faults->checks_edges)
		take_own_edges(&read, sample, range->pair);
	return read;
}

struct memory_read faults_find(const struct sample *sample, uint16_t value, enum value_part part)
{
	const struct fault_fields *fields = fields_in(sample);

	for (size_t i = 0; fields && i < fields->read_count; i++)
		if (fields->reads[i].value == value && fields->reads[i].part == part)
			return follow(sample, fields, &fields->reads[i]);
	return (struct memory_read){ .is_settled = true, .state = MEMORY_READABLE };
}

static bool is_all_zeros(struct span bytes)
{
	for (size_t i = 0; i < bytes.size; i++)
		if (bytes.bytes[i])
			return false;
	return true;
}

static enum readability readability_of_page(const struct memory_read *read, uint64_t address)
{
	uint64_t page = address / READCHECK_PAGE;
	unsigned edges = (read->range.first / READCHECK_PAGE == page ? 1U << EDGE_FIRST : 0) |
			 (read->range.last / READCHECK_PAGE == page ? 1U << EDGE_LAST : 0);

	return edges & read->readable_edges     ? MEMORY_READABLE
	       : edges & read->unreadable_edges ? MEMORY_UNREADABLE
						: readcheck_page(&read->range, address);
}

enum readability faults_readability(const struct memory_read *read, struct span copy, size_t *size)
{
	if (read->is_settled) {
		*size = read->state == MEMORY_READABLE ? *size : 0;
		return read->state;
	}
	for (size_t start = 0, end; start < *size; start = end) {
		uint64_t address = read->address + start;
		enum readability state = readability_of_page(read, address);

		end = start + READCHECK_PAGE - (size_t)(address % READCHECK_PAGE);
		if (state == MEMORY_UNKNOWN &&
		    !is_all_zeros(end < copy.size ? span_slice(copy, start, end - start)
						  : span_from(copy, start)))
			continue;
		if (state != MEMORY_READABLE) {
			*size = start;
			return state;
		}
	}
	return MEMORY_READABLE;
}

bool faults_crowd_strings(const struct sample *sample)
{
	return readcheck_has_overrun(checks_in(sample));
}
