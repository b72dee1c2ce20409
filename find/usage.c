#include "find/usage.h"

#include <stdlib.h>

enum use { USE_ADDRESS, USE_RESULT };

void usage_open(struct usage *usage, const struct target *target)
{
	*usage = (struct usage){ .target = target };
}

void usage_close(struct usage *usage)
{
	free(usage->uses.slots);
}

static bool has_use(const struct usage *usage, uint64_t address, enum use use)
{
	return number_table_get(&usage->uses, address, use);
}

static void add_use(struct usage *usage, uint64_t address, enum use use)
{
	number_table_set(&usage->uses, address, use, usage);
}

static void note_address(uint64_t address, void *context)
{
	struct usage *usage = context;
	uint64_t offset;

	if (elf_code_offset(&usage->target->elf, address, &offset))
		add_use(usage, address, USE_ADDRESS);
}

static bool note_relocation(const struct elf_relocation *relocation, void *context)
{
	note_address(relocation->addend, context);
	return true;
}

static void search_addresses(struct usage *usage)
{
	const struct elf *elf = &usage->target->elf;
	uint64_t allowance = elf->file.size; /* segments may overlap */

	elf_each_relocation(elf, note_relocation, usage);
	for (const struct elf_load *load = elf->loads; load < elf->loads + elf->load_count;
	     load++) {
		struct span bytes = span_slice(elf->file, load->offset, load->size);

		if (__builtin_sub_overflow(allowance, bytes.size, &allowance))
			return;
		if (load->is_code && usage->target->arch->each_reference)
			usage->target->arch->each_reference(elf, bytes, load->address, note_address,
							    usage);
		/* A program at a fixed address needs no relocation for a pointer. */
		for (uint64_t at = -load->address % elf->word_size;
		     !load->is_code && elf->type == ET_EXEC && at < bytes.size;
		     at += elf->word_size)
			note_address(span_uint(bytes, at, elf->word_size), usage);
	}
}

bool usage_takes_address(struct usage *usage, uint64_t function)
{
	if (!usage->knows_addresses)
		search_addresses(usage);
	usage->knows_addresses = true;
	return has_use(usage, function, USE_ADDRESS);
}

static void note_call(uint64_t address, uint64_t callee, uint64_t slot, void *context)
{
	struct usage *usage = context;
	const struct elf *elf = &usage->target->elf;
	uint64_t offset;

	if (!slot && elf_code_offset(elf, callee, &offset) && !has_use(usage, callee, USE_RESULT) &&
	    usage->target->arch->reads_result(elf, elf_bytes_at(elf, address)))
		add_use(usage, callee, USE_RESULT);
}

static void search_calls(struct usage *usage)
{
	const struct elf *elf = &usage->target->elf;
	uint64_t allowance = elf->file.size; /* segments may overlap */

	for (const struct elf_load *load = elf->loads; load < elf->loads + elf->load_count; load++)
		if (load->is_code && !__builtin_sub_overflow(allowance, load->size, &allowance))
			usage->target->arch->decoder->each_possible_call(
				elf, span_slice(elf->file, load->offset, load->size), load->address,
				note_call, usage);
}

bool usage_reads_result(struct usage *usage, uint64_t function)
{
	if (!usage->knows_results && usage->target->arch->reads_result)
		search_calls(usage);
	usage->knows_results = true;
	return has_use(usage, function, USE_RESULT);
}
