#include "find/interpose.h"

#include <stdlib.h>

#include "locate/library.h"
#include "support/hashtable.h"
#include "support/report.h"

/* `wanted` gives a name's index in the set, plus 1; and 0 once it has been reported. */
static void note_exports(const struct matched_file *file, struct name_table *wanted,
			 const struct found_file *interposer)
{
	struct mapped_elf mapped;
	struct elf_symbols symbols;
	struct elf_symbol symbol;
	struct name_list taken = { 0 };

	if (!library_map(&mapped, interposer->path) ||
	    elf_symbols_open(&symbols, &mapped.elf, SHT_DYNSYM))
		symbols.count = 0;
	/* Symbols may all share one long name. */
	for (uint64_t i = 1, read = 0; i < symbols.count && read / 4 < mapped.file.contents.size;
	     i++) {
		if (!elf_symbol(&symbols, (size_t)i, &symbol) || symbol.section == SHN_UNDEF)
			continue;
		read += strlen(symbol.name);

		struct name_slot *slot = name_table_find(wanted, symbol.name);
		const struct function *function =
			slot && slot->value ? &file->set.items[slot->value - 1] : NULL;

		if (function && !(symbol.version && function->version &&
				  strcmp(symbol.version, function->version) != 0)) {
			name_list_add(&taken, "%s", function->name);
			slot->value = 0;
		}
	}

	AUTOFREE char *names = name_list_take(&taken);

	if (names)
		report_warning("%s: %s defines it first, so calls by that name go there and not to "
			       "%s; probe %s",
			       names, interposer->name, file->target.name, interposer->path);
	file_unmap(&mapped.file);
}

static bool is_probed(const struct matches *matches, const char *path)
{
	for (size_t i = 0; i < matches->count; i++)
		if (file_is_at(&matches->files[i].target.file, path))
			return true;
	return false;
}

static void note_for_file(const struct matches *matches, const struct matched_file *file)
{
	struct name_table wanted = { 0 };
	struct file_list beside = { 0 };

	for (uint32_t i = 0; i < file->set.count; i++)
		if (file->set.items[i].binding != STB_LOCAL &&
		    file->set.items[i].is_default_version)
			name_table_add(&wanted, file->set.items[i].symbol)->value = i + 1;
	if (wanted.count)
		file_list_beside(&beside, &file->target.found);
	for (size_t i = 0;
	     i < beside.ordered_count && !file_is_at(&file->target.file, beside.items[i].path); i++)
		if (!is_probed(matches, beside.items[i].path))
			note_exports(file, &wanted, &beside.items[i]);
	file_list_free(&beside);
	name_table_free(&wanted);
}

void interpose_warn(const struct matches *matches)
{
	for (size_t i = 0; i < matches->count && !matches->list.is_all; i++)
		if (matches->files[i].target.found.pid || matches->files[i].target.found.program)
			note_for_file(matches, &matches->files[i]);
}
