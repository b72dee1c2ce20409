#include "find/usage.h"

enum use { USE_ADDRESS, USE_RESULT };

struct usage_search {
	struct function_set *set;
	const struct target *target;
};

/* The address 0 stands for the search itself. */
static bool has_use(const struct function_set *set, uint64_t address, enum use use)
{
	return number_table_get(&set->uses, address, use);
}

static void add_use(struct function_set *set, uint64_t address, enum use use)
{
	number_table_set(&set->uses, address, use, set);
}

static void note_address(uint64_t address, void *context)
{
	struct usage_search *search = context;
	uint64_t offset;

	if (elf_code_offset(&search->target->elf, address, &offset))
		add_use(search->set, address, USE_ADDRESS);
}

static bool note_relocation(const struct elf_relocation *relocation, void *context)
{
	note_address(relocation->addend, context);
	return true;
}

static void search_addresses(struct usage_search *search)
{
	const struct elf *elf = &search->target->elf;
	uint64_t allowance = elf->file.size; /* segments may overlap */

	elf_each_relocation(elf, note_relocation, search);
	for (const struct elf_load *load = elf->loads; load < elf->loads + elf->load_count;
	     load++) {
		struct span bytes = span_slice(elf->file, load->offset, load->size);

		if (__builtin_sub_overflow(allowance, bytes.size, &allowance))
			return;
		if (load->is_code && search->target->arch->each_reference)
			search->target->arch->each_reference(elf, bytes, load->address,
							     note_address, search);
		/* A program at a fixed address needs no relocation for a pointer. */
		for (uint64_t at = -load->address % elf->word_size;
		     !load->is_code && elf->type == ET_EXEC && at < bytes.size;
		     at += elf->word_size)
			note_address(span_uint(bytes, at, elf->word_size), search);
	}
}

bool usage_takes_address(struct function_set *set, const struct target *target, uint64_t function)
{
	if (!has_use(set, 0, USE_ADDRESS)) {
		add_use(set, 0, USE_ADDRESS);
		search_addresses(&(struct usage_search){ set, target });
	}
	return has_use(set, function, USE_ADDRESS);
}

static void note_call(uint64_t address, uint64_t callee, uint64_t slot, void *context)
{
	struct usage_search *search = context;
	const struct elf *elf = &search->target->elf;
	uint64_t offset;

	if (!slot && elf_code_offset(elf, callee, &offset) &&
	    !has_use(search->set, callee, USE_RESULT) &&
	    search->target->arch->reads_result(elf, elf_bytes_at(elf, address)))
		add_use(search->set, callee, USE_RESULT);
}

bool usage_reads_result(struct function_set *set, const struct target *target, uint64_t function)
{
	const struct elf *elf = &target->elf;
	uint64_t allowance = elf->file.size;

	if (!target->arch->reads_result || has_use(set, 0, USE_RESULT))
		return has_use(set, function, USE_RESULT);
	add_use(set, 0, USE_RESULT);
	for (const struct elf_load *load = elf->loads; load < elf->loads + elf->load_count; load++)
		if (load->is_code && !__builtin_sub_overflow(allowance, load->size, &allowance))
			target->arch->decoder->each_possible_call(
				elf, span_slice(elf->file, load->offset, load->size), load->address,
				note_call, &(struct usage_search){ set, target });
	return has_use(set, function, USE_RESULT);
}
