#include "stack/layout.h"

#include <stdlib.h>

#include "locate/paths.h"
#include "locate/program.h"
#include "stack/vdso.h"

struct snapshot {
	struct process process;
	size_t user_count;
};

static struct region region_of(struct image *image, uint64_t bias)
{
	const struct elf *elf = &image->target->elf;
	struct region region = { UINT64_MAX, 0, bias, image };

	for (const struct elf_load *load = elf->loads; load < elf->loads + elf->load_count;
	     load++) {
		if (!load->is_code)
			continue;
		if (!region.end)
			region.start = bias + load->address;
		region.end = bias + load->address + load->size;
	}
	return region;
}

/* Adds the image's region, and drops those that it overlaps: they have been unloaded. */
static const struct region *add(struct layout *layout, struct image *image, uint64_t bias)
{
	struct region region = region_of(image, bias);
	size_t kept = 0;

	for (size_t i = 0; i < layout->count; i++)
		if (layout->regions[i].end <= region.start ||
		    layout->regions[i].start >= region.end)
			layout->regions[kept++] = layout->regions[i];
	layout->count = kept + 1;
	layout->regions = xreallocarray(layout->regions, layout->count, sizeof(region));
	layout->regions[kept] = region;
	return &layout->regions[kept];
}

static struct region *known_region(const struct layout *layout, uint64_t address)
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

	uint64_t bias = address - own_address;

	return region && region->image == image && region->bias == bias ? region
									: add(layout, image, bias);
}

static struct mapping *mapping_at(const struct snapshot *snapshot, uint64_t address)
{
	struct mapping *mapping = snapshot ? process_mapping_at(&snapshot->process, address) : NULL;

	return mapping && mapping->inode ? mapping : NULL;
}

/* The path as the process sees it; or once the process has gone, as we do. The caller frees it. */
static char *path_for(pid_t pid, const char *path)
{
	AUTOFREE char *own =
		xasprintf("/proc/%d/%s%s", (int)pid, *path == '/' ? "root" : "cwd/", path);

	return file_absolute_path(path_mode(own) ? own : path);
}

/*
 * The path may lead to another file than the process has loaded. So the file's PT_DYNAMIC must be
 * where the link says, and a file of the same name that is known to lie there stays.
 */
static void add_if_fitting(struct layout *layout, struct image *image,
			   const struct link_entry *link)
{
	uint64_t start = region_of(image, link->bias).start;
	const struct region *known = known_region(layout, start);
	const struct mapping *mapping = mapping_at(layout->snapshot, start);
	const char *known_path = known     ? known->image->target->found.home_path
				 : mapping ? mapping->name
					   : "";
	struct elf_segment dynamic;

	if (elf_segment_of_type(&image->target->elf, PT_DYNAMIC, &dynamic) &&
	    dynamic.address + link->bias == link->dynamic_address &&
	    strcmp(known_path, image->target->found.home_path) != 0)
		add(layout, image, link->bias);
}

/* Of the process. A layout has at least the file of a hit before it is asked for more. */
static unsigned word_size_of(const struct layout *layout)
{
	return layout->count ? layout->regions->image->target->elf.word_size : sizeof(void *);
}

static void add_vdso_link(struct layout *layout, struct images *images, pid_t pid,
			  const struct link_entry *link)
{
	struct image *image = vdso_image(images, link->word_size, NULL);
	struct process process = { 0 };

	if (!image && pid && !process_open(&process, pid))
		image = vdso_image(images, link->word_size, &process);
	process_close(&process);
	if (image)
		add_if_fitting(layout, image, link);
}

void layout_add_link(struct layout *layout, struct images *images, pid_t pid,
		     const struct link_entry *link)
{
	struct load_order order = { 0 };
	const char *name = link->path;
	struct found_file found;
	struct image *image;

	if (has_prefix(name, "linux-vdso.so") || has_prefix(name, "linux-gate.so")) {
		add_vdso_link(layout, images, pid, link);
		return;
	}
	/* The program may be a script, and then its interpreter is what is loaded. */
	if (!*name && (name = layout->program) &&
	    !program_list(&order, (char *const[]){ layout->program, NULL }) && order.count)
		name = order.items->path;

	char *path = name && strchr(name, '/') ? path_for(pid, name) : NULL;

	if (path) {
		locate_loaded(&found, path, NULL);
		if ((image = images_of_file(images, &found)))
			add_if_fitting(layout, image, link);
	}
	free(path);
	loader_free(&order);
	/* The list is read again for each new thread, and the answer would be the same. */
	if (!*link->path) {
		free(layout->program);
		layout->program = NULL;
	}
}

static void snapshot_put(struct snapshot *snapshot)
{
	if (snapshot && !--snapshot->user_count) {
		process_close(&snapshot->process);
		free(snapshot);
	}
}

bool layout_look(struct layout *layout, pid_t pid, uint64_t witness)
{
	struct snapshot *snapshot = xcalloc(1, sizeof(*snapshot));
	const struct region *own = known_region(layout, witness);
	const struct mapping *mapping;

	snapshot->user_count = 1;
	if (process_open(&snapshot->process, pid) ||
	    (own && (!(mapping = mapping_at(snapshot, witness)) ||
		     mapping_bias(mapping, &own->image->target->elf) != own->bias))) {
		snapshot_put(snapshot);
		return false;
	}
	snapshot_put(layout->snapshot);
	layout->snapshot = snapshot;
	return true;
}

void layout_forget(struct layout *layout, uint64_t address)
{
	struct region *region = known_region(layout, address);

	if (region && mapping_at(layout->snapshot, address))
		*region = layout->regions[--layout->count];
}

static const struct region *find_vdso(struct layout *layout, struct images *images,
				      uint64_t address)
{
	const struct process *process = layout->snapshot ? &layout->snapshot->process : NULL;
	struct mapping *mapping = process ? process_mapping_at(process, address) : NULL;

	if (!mapping || !mapping_is_vdso(mapping))
		return NULL;

	struct image *image = vdso_image(images, word_size_of(layout), process);

	if (image && image->target->elf.load_count)
		add(layout, image, mapping->start - image->target->elf.loads->address);
	return known_region(layout, address);
}

const struct region *layout_find(struct layout *layout, struct images *images, uint64_t address)
{
	const struct region *region = known_region(layout, address);
	struct mapping *mapping = region ? NULL : mapping_at(layout->snapshot, address);
	struct found_file found;
	struct image *image = NULL;

	if (!mapping)
		return region ? region : find_vdso(layout, images, address);
	if (locate_mapping(&found, &layout->snapshot->process, mapping))
		found_file_free(&found);
	else
		image = images_of_file(images, &found);
	if (image)
		add(layout, image, mapping_bias(mapping, &image->target->elf));
	/* Mark the mapping as useless, or each hit would try it again. */
	if (!(region = known_region(layout, address)))
		mapping->inode = 0;
	return region;
}

void layout_copy(struct layout *layout, const struct layout *parent)
{
	*layout = *parent;
	layout->program = NULL;
	layout->regions = xreallocarray(NULL, parent->count, sizeof(*parent->regions));
	if (parent->count)
		memcpy(layout->regions, parent->regions, parent->count * sizeof(*parent->regions));
	if (layout->snapshot)
		layout->snapshot->user_count++;
}

void layout_free(struct layout *layout)
{
	snapshot_put(layout->snapshot);
	free(layout->regions);
	free(layout->program);
}
