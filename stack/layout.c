#include "stack/layout.h"

#include <stdlib.h>

#include "locate/program.h"

struct snapshot {
	struct process process;
	size_t user_count;
};

/* What it overlaps has been unloaded. */
static const struct region *add(struct layout *layout, struct image *image, uint64_t bias)
{
	const struct elf *elf = &image->target->elf;
	struct region region = { UINT64_MAX, 0, bias, image };
	size_t kept = 0;

	for (const struct elf_load *load = elf->loads; load < elf->loads + elf->load_count;
	     load++) {
		if (load->is_code && !region.end)
			region.start = bias + load->address;
		if (load->is_code)
			region.end = bias + load->address + load->size;
	}
	for (size_t i = 0; i < layout->count; i++)
		if (layout->regions[i].end <= region.start ||
		    layout->regions[i].start >= region.end)
			layout->regions[kept++] = layout->regions[i];
	layout->regions = resize(layout->regions, layout->count = kept + 1, sizeof(region));
	layout->regions[kept] = region;
	return &layout->regions[kept];
}

static const struct region *known_region(const struct layout *layout, uint64_t address)
{
	for (size_t i = 0; i < layout->count; i++)
		if (address >= layout->regions[i].start && address < layout->regions[i].end)
			return &layout->regions[i];
	return NULL;
}

const struct region *layout_add_hit(struct layout *layout, struct image *image, uint64_t offset,
				    uint64_t address)
{
	const struct region *region = known_region(layout, address);
	uint64_t own_address = 0;

	elf_code_address(&image->target->elf, offset, &own_address);
	return region && region->image == image && region->bias == address - own_address
		       ? region
		       : add(layout, image, address - own_address);
}

/* The path may mean another file to us than to the process, so the file must fit the entry. */
void layout_add_link(struct layout *layout, struct images *images, const char *path, uint64_t bias,
		     uint64_t dynamic_address)
{
	struct load_order order = { 0 };
	struct elf_segment dynamic;
	struct found_file found;

	/* It may be a script. */
	if (!*path && layout->program &&
	    !program_list(&order, (char *const[]){ layout->program, NULL }) && order.count)
		path = order.items->path;

	char *absolute = strchr(path, '/') ? file_absolute_path(path) : NULL;

	if (absolute) {
		locate_loaded(&found, absolute, NULL);

		struct image *image = images_of_file(images, &found);

		if (image && elf_segment_of_type(&image->target->elf, PT_DYNAMIC, &dynamic) &&
		    dynamic.address + bias == dynamic_address)
			add(layout, image, bias);
	}
	free(absolute);
	loader_free(&order);
}

static struct mapping *mapping_at(const struct snapshot *snapshot, uint64_t address)
{
	for (size_t i = 0; snapshot && i < snapshot->process.count; i++) {
		struct mapping *mapping = &snapshot->process.mappings[i];

		if (address >= mapping->start && address < mapping->end && mapping->inode)
			return mapping;
	}
	return NULL;
}

static void release(struct snapshot *snapshot)
{
	if (snapshot && !--snapshot->user_count) {
		process_close(&snapshot->process);
		free(snapshot);
	}
}

bool layout_look(struct layout *layout, pid_t pid, uint64_t witness)
{
	struct snapshot *snapshot = allocate(1, sizeof(*snapshot));
	const struct region *own = known_region(layout, witness);
	const struct mapping *mapping;

	snapshot->user_count = 1;
	if (process_open(&snapshot->process, pid) ||
	    (own && (!(mapping = mapping_at(snapshot, witness)) ||
		     mapping_bias(mapping, &own->image->target->elf) != own->bias))) {
		release(snapshot);
		return false;
	}
	release(layout->snapshot);
	layout->snapshot = snapshot;
	return true;
}

void layout_forget(struct layout *layout, uint64_t address)
{
	const struct region *region = known_region(layout, address);

	if (region && mapping_at(layout->snapshot, address))
		layout->regions[region - layout->regions] = layout->regions[--layout->count];
}

const struct region *layout_find(struct layout *layout, struct images *images, uint64_t address)
{
	const struct region *region = known_region(layout, address);
	struct mapping *mapping = region ? NULL : mapping_at(layout->snapshot, address);
	struct found_file found;
	struct image *image;

	if (!mapping)
		return region;
	if (locate_mapping(&found, &layout->snapshot->process, mapping)) {
		found_file_free(&found);
		image = NULL;
	} else {
		if (file_first_byte(found.path) != ELFMAG0)
			found.inside = mapping->offset;
		image = images_of_file(images, &found);
	}
	if (image)
		add(layout, image, mapping_bias(mapping, &image->target->elf));
	/* Or each hit would try again. */
	if (!(region = known_region(layout, address)))
		mapping->inode = 0;
	return region;
}

void layout_copy(struct layout *layout, const struct layout *parent)
{
	*layout = *parent;
	layout->program = NULL;
	layout->regions = resize(NULL, parent->count, sizeof(*parent->regions));
	for (size_t i = 0; i < parent->count; i++)
		layout->regions[i] = parent->regions[i];
	if (layout->snapshot)
		layout->snapshot->user_count++;
}

void layout_free(struct layout *layout)
{
	release(layout->snapshot);
	free(layout->regions);
	free(layout->program);
}
