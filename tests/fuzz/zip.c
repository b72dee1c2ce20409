/* libFuzzer target: a whole zip archive, and the ELF file in its member. */
#include <stdlib.h>

#include "elfparse.h"
#include "formats/zip.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check(struct span archive, const char *name, uint64_t offset)
{
	struct zip_member member;
	struct elf elf;

	if (zip_find(archive, name, offset, &member))
		return;
	if (!span_has(archive, member.offset, member.size) ||
	    (!name && offset - member.offset >= member.size))
		abort();
	if (elf_parse_member(&elf, span_slice(archive, 0, member.offset + member.size),
			     member.offset))
		return;
	/* Or a probe could land on another member. */
	for (const struct elf_load *load = elf.loads; load < elf.loads + elf.load_count; load++)
		if (load->offset < member.offset ||
		    load->offset + load->size > member.offset + member.size)
			abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct span archive = { .bytes = data, .size = size };

	check(archive, "lib/seed", 0);
	check(archive, NULL, size / 2);
	return 0;
}
