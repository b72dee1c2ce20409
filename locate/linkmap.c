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

struct memory {
	int descriptor;
	struct mapped_elf program;
};

static uint64_t field(const struct memory *memory, uint64_t record, uint64_t index)
{
	const struct elf *elf = &memory->program.elf;

	return process_word(memory->descriptor, elf, record + index * elf->word_size);
}

static size_t follow(struct process *process, const struct memory *memory, uint64_t debug)
{
	uint64_t loader = field(memory, debug, DEBUG_LOADER_BIAS);
	uint64_t map = field(memory, debug, DEBUG_MAP);
	size_t count = 0;

	for (; debug && map; map = field(memory, map, MAP_NEXT)) {
		uint64_t bias = field(memory, map, MAP_BIAS);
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
	const struct mapping *program = process_mapping_of(process, process_file(process, "exe"));
	struct memory memory;
	const struct elf *elf = &memory.program.elf;
	struct elf_segment dynamic;
	uint64_t next = 0, unused;
	size_t count = 0;

	if (library_map(&memory.program, process_file(process, "exe")) && program &&
	    elf_segment_of_type(elf, PT_DYNAMIC, &dynamic) &&
	    elf_next_dynamic_value(elf, DT_DEBUG, &next, &unused) &&
	    (memory.descriptor = process_open_memory(process)) >= 0) {
		uint64_t entries = mapping_bias(program, elf) + dynamic.address;

		count = follow(process, &memory,
			       field(&memory, entries, 2 * (next - 1) + ENTRY_VALUE));
		close(memory.descriptor);
	}
	file_unmap(&memory.program.file);
	return count;
}
