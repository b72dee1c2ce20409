#include "find/choices.h"

#include <stdlib.h>

#include "support/search.h"

/* A word that the loader fills in, with its value if the file is loaded where it says. */
struct slot {
	uint64_t address, value;
};

struct sweep {
	const struct elf *elf;
	struct elf_symbols symbols;
	struct slot *slots;
	size_t slot_count;
	void (*visit)(uint64_t offset, void *context);
	void *context;
	bool has_found;
};

static bool add_slot(const struct elf_relocation *relocation, void *context)
{
	struct sweep *sweep = context;
	struct elf_symbol symbol;
	uint64_t value = relocation->addend;

	if (relocation->symbol && elf_symbol(&sweep->symbols, relocation->symbol, &symbol))
		value = symbol.section == SHN_UNDEF ? 0 : symbol.value;
	sweep->slots = grow(sweep->slots, sweep->slot_count, sizeof(struct slot));
	sweep->slots[sweep->slot_count++] = (struct slot){ relocation->address, value };
	return true;
}

static uint64_t address_at(const void *slots, size_t index)
{
	return ((const struct slot *)slots)[index].address;
}

static int by_address(const void *left, const void *right)
{
	return compare_numbers(address_at(left, 0), address_at(right, 0));
}

static uint64_t pointer_at(const struct sweep *sweep, uint64_t address)
{
	size_t index = search_first(sweep->slots, sweep->slot_count, address, address_at);

	if (index < sweep->slot_count && sweep->slots[index].address == address)
		return sweep->slots[index].value;
	return span_uint(elf_bytes_at(sweep->elf, address), 0, sweep->elf->word_size);
}

/* Position-independent code takes the address of an exported function from a slot. */
static void follow(uint64_t address, void *context)
{
	struct sweep *sweep = context;
	uint64_t offset;

	if ((elf_code_offset(sweep->elf, address, &offset) ||
	     elf_code_offset(sweep->elf, pointer_at(sweep, address), &offset)) &&
	    offset) {
		sweep->has_found = true;
		sweep->visit(offset, sweep->context);
	}
}

const char *choices_each(const struct target *target, const struct function_set *set,
			 void (*visit)(uint64_t offset, void *context), void *context)
{
	struct sweep sweep = { .elf = &target->elf, .visit = visit, .context = context };
	const char *opaque = NULL;

	if (!set->resolver_count)
		return NULL;
	elf_symbols_open(&sweep.symbols, sweep.elf, SHT_DYNSYM);
	elf_each_relocation(sweep.elf, add_slot, &sweep);
	if (sweep.slot_count)
		qsort(sweep.slots, sweep.slot_count, sizeof(struct slot), by_address);
	for (size_t i = 0; i < set->resolver_count; i++) {
		const struct function *resolver = &set->resolvers[i];
		/* No byte is swept twice: of aliases, only the last has room. */
		uint64_t room = i + 1 < set->resolver_count ? resolver[1].offset - resolver->offset
							    : UINT64_MAX;
		struct span code = span_slice(target->file.contents, resolver->offset,
					      resolver->size < room ? resolver->size : room);

		sweep.has_found = false;
		if (target->arch->each_reference)
			target->arch->each_reference(sweep.elf, code, resolver->address, follow,
						     &sweep);
		if (room && !sweep.has_found)
			opaque = resolver->name;
	}
	free(sweep.slots);
	return opaque;
}
