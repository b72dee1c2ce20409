#include "locate/linkmap.h"

#include <stdlib.h>
#include <unistd.h>

#include "locate/library.h"
#include "support/memory.h"

/* In words: the value of a dynamic entry, and fields of struct r_debug and struct link_map. */
enum { ENTRY_VALUE = 1, DEBUG_MAP = 1, DEBUG_LOADER_BIAS = 4, MAP_BIAS = 0, MAP_NEXT = 3 };

/* The lowest of those from `first` on that start at the bias or above. */
static struct mapping *code_above(const struct process *process, size_t first, uint64_t bias)
{
	for (size_t i = first; i < process->count; i++)
		if (process->mappings[i].start >= bias)
			return &process->mappings[i];
	return NULL;
}

static uint64_t field(int memory, const struct elf *elf, uint64_t record, uint64_t index)
{
	return process_word(memory, elf, record + index * elf->word_size);
}

static size_t follow(struct process *process, const struct elf *elf, uint64_t entry, int memory)
{
	uint64_t debug = field(memory, elf, entry, ENTRY_VALUE);
	uint64_t loader = field(memory, elf, debug, DEBUG_LOADER_BIAS);
	uint64_t map = field(memory, elf, debug, DEBUG_MAP);
	size_t count = 0;

	for (; debug && map; map = field(memory, elf, map, MAP_NEXT)) {
		uint64_t bias = field(memory, elf, map, MAP_BIAS);
		struct mapping *next = bias == loader ? NULL : code_above(process, count, bias);

		if (!next)
			break;

		struct mapping mapping = *next, *place = &process->mappings[count++];

		memmove(place + 1, place, (size_t)(next - place) * sizeof(mapping));
		*place = mapping;
	}
	return count;
}

size_t link_map_sort(struct process *process)
{
	char *path = format_text("%s/exe", process->directory);
	const struct mapping *program = process_mapping_of(process, path);
	int memory = process_open_memory(process);
	struct elf_segment dynamic;
	uint64_t next = 0, unused;
	size_t count = 0;
	struct mapped_elf mapped;
	const struct elf *elf = &mapped.elf;

	if (library_map(&mapped, path) && program && memory >= 0 &&
	    elf_segment_of_type(elf, PT_DYNAMIC, &dynamic) &&
	    elf_next_dynamic_value(elf, DT_DEBUG, &next, &unused))
		count = follow(process, elf,
			       mapping_bias(program, elf) + dynamic.address +
				       (next - 1) * 2 * elf->word_size,
			       memory);
	if (memory >= 0)
		close(memory);
	file_unmap(&mapped.file);
	free(path);
	return count;
}
