#include "stack/vdso.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MAX_VDSO_SIZE = 1 << 20 };

/* A target needs a file. Returns its descriptor, or -1. */
static int copy_to_file(const struct process *process, const struct mapping *mapping)
{
	if (mapping->end - mapping->start > MAX_VDSO_SIZE)
		return -1;

	size_t size = (size_t)(mapping->end - mapping->start);
	int memory = process_open_memory(process), file = -1;
	AUTOFREE char *bytes = xcalloc(size, 1);

	if (memory < 0)
		return -1;
	if (pread(memory, bytes, size, (off_t)mapping->start) == (ssize_t)size)
		file = memfd_create("vdso", MFD_CLOEXEC);
	close(memory);
	if (file < 0 || write(file, bytes, size) == (ssize_t)size)
		return file;
	close(file);
	return -1;
}

static struct image *read_from(struct images *images, const struct process *process)
{
	struct found_file found;
	int file = -1;

	for (size_t i = 0; file < 0 && i < process->count; i++)
		if (mapping_is_vdso(&process->mappings[i]))
			file = copy_to_file(process, &process->mappings[i]);
	if (file < 0)
		return NULL;

	AUTOFREE char *path = xasprintf("/proc/self/fd/%d", file);

	locate_loaded(&found, path, NULL);
	free(found.home_path);
	found.home_path = xstrdup("/[vdso]");

	struct image *image = images_of_file(images, &found);

	close(file);
	if (image)
		image->is_vdso = true;
	return image;
}

struct image *vdso_image(struct images *images, unsigned word_size, const struct process *process)
{
	struct image **image = &images->vdsos[word_size == 8];
	struct process self;

	if (!*image && word_size == sizeof(void *)) {
		if (!process_open(&self, 0))
			*image = read_from(images, &self);
		process_close(&self);
	} else if (!*image && process) {
		*image = read_from(images, process);
		/* The process may have become another program since its mappings were read. */
		if (*image && (*image)->target->elf.word_size != word_size)
			*image = NULL;
	}
	return *image;
}
