#include "locate/linkmap.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/file.h"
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

static size_t follow(struct process *process, const struct elf *elf, uint64_t entry, int memory)
{
	uint64_t debug = process_word(memory, elf, entry + ENTRY_VALUE * elf->word_size);
	uint64_t loader = process_word(memory, elf, debug + DEBUG_LOADER_BIAS * elf->word_size);
	uint64_t map = process_word(memory, elf, debug + DEBUG_MAP * elf->word_size);
	size_t count = 0;

	for (; debug && map; map = process_word(memory, elf, map + MAP_NEXT * elf->word_size)) {
		uint64_t bias = process_word(memory, elf, map + MAP_BIAS * elf->word_size);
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
	struct mapped_file file = { 0 };
	struct elf_segment dynamic;
	uint64_t next = 0, unused;
	size_t count = 0;
	struct elf elf;

	if (program && memory >= 0 && !file_map(&file, path) && !elf_parse(&elf, file.contents) &&
	    elf_segment_of_type(&elf, PT_DYNAMIC, &dynamic) &&
	    elf_next_dynamic_value(&elf, DT_DEBUG, &next, &unused))
		count = follow(process, &elf,
			       mapping_bias(program, &elf) + dynamic.address +
				       (next - 1) * 2 * elf.word_size,
			       memory);
	if (memory >= 0)
		close(memory);
	file_unmap(&file);
	free(path);
	return count;
}
