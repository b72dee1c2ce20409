#include "locate/linkmap.h"

#include <stdlib.h>
#include <unistd.h>

#include "locate/library.h"
#include "support/memory.h"

/* Offsets in words: of a dynamic entry's value, and in struct r_debug and struct link_map. */
enum { ENTRY_VALUE = 1, DEBUG_MAP = 1, DEBUG_LOADER_BIAS = 4, MAP_BIAS = 0, MAP_NEXT = 3 };

/* The lowest mapping, from index `first` on, that starts at the bias or above. */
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

/* Where struct r_debug is, or 0. A loader that was run as the command has no DT_DEBUG. */
static uint64_t find_debug(const struct memory *memory, uint64_t bias)
{
	const struct elf *elf = &memory->program.elf;
	struct elf_segment dynamic;
	struct elf_symbol symbol;
	uint64_t next = 0, unused;

	if (elf_segment_of_type(elf, PT_DYNAMIC, &dynamic) &&
	    elf_next_dynamic_value(elf, DT_DEBUG, &next, &unused))
		return field(memory, bias + dynamic.address, 2 * (next - 1) + ENTRY_VALUE);
	if (library_symbol(elf, SHT_DYNSYM, "_r_debug", &symbol))
		return bias + symbol.value;
	if (library_symbol(elf, SHT_DYNSYM, "_dl_debug_addr", &symbol))
		return field(memory, bias + symbol.value, 0);
	return 0;
}

size_t link_map_sort(struct process *process)
{
	AUTOFREE char *exe = process_file(process, "exe");
	const struct mapping *program = process_mapping_of(process, exe);
	struct memory memory;
	size_t count = 0;

	if (library_map(&memory.program, exe) && program &&
	    (memory.descriptor = process_open_memory(process)) >= 0) {
		count = follow(process, &memory,
			       find_debug(&memory, mapping_bias(program, &memory.program.elf)));
		close(memory.descriptor);
	}
	file_unmap(&memory.program.file);
	return count;
}
