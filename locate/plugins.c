#include "locate/plugins.h"

#include <limits.h>
#include <stdlib.h>

#include "locate/library.h"

enum { MAX_NAMES = 64 };

struct names {
	char *list; /* in the form of LD_PRELOAD */
	size_t count;
};

static void consider(struct names *names, const char *text)
{
	const char *ending = text ? strstr(basename(text), ".so") : NULL;

	if (!ending || ending[strlen(".so") + strspn(ending + strlen(".so"), ".0123456789")] ||
	    strpbrk(text, ": \t\n") || names->count == MAX_NAMES)
		return;
	text_extend(&names->list, ":", text);
	names->count++;
}

static void consider_strings(struct names *names, struct span data)
{
	for (uint64_t at = 0; at < data.size;) {
		const char *text = (const char *)data.bytes + at;
		size_t length = strnlen(text, (size_t)(data.size - at));

		if (length > strlen(".so"))
			consider(names, span_short_string(data, at, PATH_MAX));
		at += length + 1;
	}
}

void plugins_list(struct load_order *order, const char *path, char *const *command)
{
	struct loader_settings settings = loader_own_settings();
	struct names names = { 0 };
	struct elf_section section;
	struct mapped_elf mapped;

	while (command && *command)
		consider(&names, *command++);
	if (library_map(&mapped, path) && elf_section_named(&mapped.elf, ".rodata", &section))
		consider_strings(&names, section.contents);
	file_unmap(&mapped.file);
	settings.preload = names.list;
	(void)loader_list(order, path, settings);
	free(names.list);
}
