#include "find/choices.h"

#include "find/got.h"

struct sweep {
	const struct elf *elf;
	void (*visit)(uint64_t offset, void *context);
	void *context;
	bool has_found;
	struct got got;
};

/* Position-independent code takes the address of an exported function from a slot. */
static void follow(uint64_t address, void *context)
{
	struct sweep *sweep = context;
	uint64_t offset;

	if ((elf_code_offset(sweep->elf, address, &offset) ||
	     elf_code_offset(sweep->elf, got_value(&sweep->got, address), &offset)) &&
	    offset) {
		sweep->has_found = true;
		sweep->visit(offset, sweep->context);
	}
}

const char *choices_each(const struct target *target, const struct function *resolvers,
			 size_t count, void (*visit)(uint64_t offset, void *context), void *context)
{
	struct sweep sweep = { .elf = &target->elf, .visit = visit, .context = context };
	const char *opaque = NULL;

	if (!count)
		return NULL;
	got_open(&sweep.got, sweep.elf);
	for (size_t i = 0; i < count; i++) {
		const struct function *resolver = &resolvers[i];
		/* Of several aliases only the last has room, so that no byte is searched twice. */
		uint64_t room = i + 1 < count ? resolver[1].offset - resolver->offset : UINT64_MAX;
		struct span code = span_slice(target->file.contents, resolver->offset,
					      resolver->size < room ? resolver->size : room);

		sweep.has_found = false;
		if (target->arch->each_reference)
			target->arch->each_reference(sweep.elf, code, resolver->address, follow,
						     &sweep);
		if (room && !sweep.has_found)
			opaque = resolver->name;
	}
	got_close(&sweep.got);
	return opaque;
}
