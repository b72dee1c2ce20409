#include "dwarf/split.h"

#include <errno.h>

#include "formats/debugsection.h"
#include "formats/dwp.h"
#include "support/report.h"

enum { UNIT_INDEX, TYPE_INDEX, INDEXES };

struct split_file {
	struct span sections[DEBUG_SECTIONS];
	struct span indexes[INDEXES]; /* of a package */
	struct debug_list units;      /* each section of those, as a struct unit_section */
	bool has_skeleton;            /* for one of its units, so it is of this build */
};

/* Until it is packaged, each type unit has a section to itself. */
struct unit_section {
	struct span bytes;
	unsigned number;
};

static const enum debug_section_number shared_sections[DWP_SECTIONS] = {
	[DWP_INFO] = DEBUG_INFO,
	[DWP_TYPES] = DEBUG_TYPES,
	[DWP_ABBREV] = DEBUG_ABBREV,
	[DWP_LOC] = DEBUG_LOC,
	[DWP_LOCLISTS] = DEBUG_LOCLISTS,
	[DWP_RNGLISTS] = DEBUG_RNGLISTS,
	[DWP_STR_OFFSETS] = DEBUG_STR_OFFSETS,
};

/* The number of the section .debug_NAME.dwo; or 0. */
static unsigned number_of(const char *name)
{
	for (unsigned number = 0; number < DEBUG_SECTIONS; number++) {
		const char *own = debug_section_names[number];

		if (own && has_prefix(name, own) && strcmp(name + strlen(own), ".dwo") == 0)
			return number;
	}
	return 0;
}

static void take_section(struct dwarf *dwarf, struct split_file *file, const struct elf *elf,
			 const struct elf_section *section)
{
	const char *name = debug_section_name(section);
	unsigned number = name ? number_of(name) : 0;
	struct span *bytes = number ? &file->sections[number] : NULL;

	if (name && strcmp(name, "cu_index") == 0)
		bytes = &file->indexes[UNIT_INDEX];
	if (name && strcmp(name, "tu_index") == 0)
		bytes = &file->indexes[TYPE_INDEX];
	if (!bytes || number == DEBUG_LINE)
		return;
	*bytes = dwarf_unpack(dwarf, elf, section);
	if (number == DEBUG_INFO || number == DEBUG_TYPES)
		*(struct unit_section *)list_add(dwarf, &file->units, sizeof(struct unit_section)) =
			(struct unit_section){ *bytes, number };
}

/* Opens the next candidate .dwo file, or with no name a package. NULL after the last. */
static struct split_file *open_next(struct dwarf *dwarf, const char *directory, const char *name,
				    unsigned *attempt)
{
	const struct dwarf_sources *sources = &dwarf->sources;
	struct elf_section section;
	struct span contents;
	struct elf elf;

	do {
		if (!sources->next_split || dwarf->damage)
			return NULL;
		contents = sources->next_split(sources->context, directory, name, attempt);
		if (!contents.size)
			return NULL;
	} while (elf_parse(&elf, contents));

	dwarf_allow_for(dwarf, contents.size);

	struct split_file *file = dwarf_allocate(dwarf, sizeof(*file));

	for (uint32_t i = 0; !dwarf->damage && elf_section(&elf, i, &section); i++)
		take_section(dwarf, file, &elf, &section);
	return file;
}

/* Reads the headers of its units, which makes them known by their IDs and signatures. */
static void add_part(struct dwarf *dwarf, struct split_file *file, const struct span *sections)
{
	unsigned first = dwarf_add_part(dwarf, file, sections);
	struct debug_entry top;

	unit_read_headers(dwarf, first + DEBUG_TYPES);
	for (size_t i = 0; unit_next(dwarf, first + DEBUG_INFO, &i, &top);)
		if (top.next.unit->split_id)
			number_table_set(&dwarf->by_number, top.next.unit->split_id, BY_SPLIT_ID,
					 top.next.unit);
}

static void add_loose_parts(struct dwarf *dwarf, struct split_file *file)
{
	const struct unit_section *units = file->units.items;

	for (size_t i = 0; i < file->units.count && !dwarf->damage; i++) {
		file->sections[DEBUG_INFO] = file->sections[DEBUG_TYPES] = (struct span){ 0 };
		file->sections[units[i].number] = units[i].bytes;
		add_part(dwarf, file, file->sections);
	}
}

static void add_packaged_part(struct dwarf *dwarf, struct split_file *package, unsigned index,
			      uint64_t id)
{
	struct span sections[DEBUG_SECTIONS] = { [DEBUG_STR] = package->sections[DEBUG_STR] };
	struct dwp_share shares[DWP_SECTIONS];
	uint64_t work = 0;
	bool is_found = dwp_find(package->indexes[index], id, shares, &work);

	dwarf->work_left -= (int64_t)work;
	if (dwarf->work_left <= 0)
		dwarf_damaged(dwarf);
	if (!is_found || dwarf->damage)
		return;
	for (unsigned i = DWP_INFO; i < DWP_SECTIONS; i++)
		sections[shared_sections[i]] = span_slice(package->sections[shared_sections[i]],
							  shares[i].offset, shares[i].size);
	add_part(dwarf, package, sections);
}

static struct split_file **packages_of(struct dwarf *dwarf)
{
	struct split_file *package;

	for (unsigned attempt = 0;
	     !dwarf->has_packages && (package = open_next(dwarf, NULL, NULL, &attempt));)
		*(struct split_file **)list_add(dwarf, &dwarf->packages, sizeof(void *)) = package;
	dwarf->has_packages = true;
	return dwarf->packages.items;
}

static struct unit *known_unit(const struct dwarf *dwarf, uint64_t id)
{
	return number_table_get(&dwarf->by_number, id, BY_SPLIT_ID);
}

static struct unit *find_unit(const struct debug_entry *skeleton)
{
	struct dwarf *dwarf = skeleton->next.unit->dwarf;
	uint64_t id = skeleton->next.unit->split_id;
	const char *name = entry_string(skeleton, ATTR_DWO_NAME);
	const char *directory = entry_string(skeleton, ATTR_DIRECTORY);
	struct split_file **packages = packages_of(dwarf), *file;

	for (size_t i = 0; i < dwarf->packages.count && !known_unit(dwarf, id); i++)
		add_packaged_part(dwarf, packages[i], UNIT_INDEX, id);
	for (unsigned attempt = 0; name && !known_unit(dwarf, id) &&
				   (file = open_next(dwarf, directory, name, &attempt));)
		add_loose_parts(dwarf, file);
	return known_unit(dwarf, id);
}

static void join(struct unit *skeleton, struct unit *unit)
{
	struct dwarf *dwarf = unit->dwarf;

	skeleton->split = unit;
	unit->skeleton = skeleton;
	unit->base_address = skeleton->base_address;
	*unit_base(unit, DEBUG_ADDR) = *unit_base(skeleton, DEBUG_ADDR);
	if (unit->version < 5)
		*unit_base(unit, DEBUG_RNGLISTS) = *unit_base(skeleton, DEBUG_RNGLISTS);
	dwarf_part(dwarf, unit->file)->split->has_skeleton = true;
}

static bool try_enter(struct debug_entry *top)
{
	struct unit *skeleton = top->next.unit, *unit;

	if (!top->classes[ATTR_DWO_NAME] || unit_is_split(skeleton))
		return true;
	if (!skeleton->is_searched_for_split && (unit = find_unit(top)))
		join(skeleton, unit);
	skeleton->is_searched_for_split = true;
	if (skeleton->split)
		entry_read_top(skeleton->split, top);
	return skeleton->split;
}

void split_enter(struct debug_entry *top)
{
	struct dwarf *dwarf = top->next.unit->dwarf;
	const char *name = try_enter(top) ? NULL : entry_string(top, ATTR_DWO_NAME);

	if (name && !dwarf->refusal)
		dwarf_refuse(
			dwarf, EINVAL,
			failure("its DWARF is split off into %s, which is missing or stale", name));
}

void split_seek_type(const struct unit *unit, uint64_t signature)
{
	struct split_file *file = dwarf_part(unit->dwarf, unit->file)->split;

	if (file)
		add_packaged_part(unit->dwarf, file, TYPE_INDEX, signature);
}

static void open_type_units(struct dwarf *dwarf, struct split_file *package)
{
	struct span index = package->indexes[TYPE_INDEX];

	for (uint32_t slot = 0; slot < dwp_slot_count(index) && !dwarf->damage; slot++) {
		uint64_t signature = dwp_id_in_slot(index, slot);

		if (signature && !unit_of_signature(dwarf, package, signature))
			add_packaged_part(dwarf, package, TYPE_INDEX, signature);
	}
}

void split_open_all(struct dwarf *dwarf)
{
	struct debug_entry top;

	for (size_t i = 0; unit_next(dwarf, DEBUG_INFO, &i, &top);)
		try_enter(&top);
	for (size_t i = 0; i < dwarf->packages.count; i++)
		open_type_units(dwarf, packages_of(dwarf)[i]);
}

bool split_is_stale(const struct debug_part *part)
{
	return part->split && !part->split->has_skeleton;
}
