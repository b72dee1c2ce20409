/* floor FILE: touches each cache line of the symbol and string tables, and does nothing else. */
#include <err.h>

#include "elfparse.h"
#include "support/file.h"
#include "support/report.h"

static void touch(struct span bytes)
{
	for (size_t at = 0; at < bytes.size; at += 64)
		(void)((const volatile unsigned char *)bytes.bytes)[at];
}

int main(int argc, char **argv)
{
	static const uint32_t types[] = { SHT_SYMTAB, SHT_DYNSYM };
	struct mapped_file file;
	struct elf_symbols table;
	struct elf elf;
	const char *err;

	if (argc != 2)
		errx(EXIT_TROUBLE, "usage: floor FILE");
	if ((err = file_map(&file, argv[1])) || (err = elf_parse(&elf, file.contents)))
		errx(EXIT_TROUBLE, "%s: %s", argv[1], err);
	for (size_t i = 0; i < COUNT_OF(types); i++) {
		if ((err = elf_symbols_open(&table, &elf, types[i])))
			errx(EXIT_TROUBLE, "%s: %s", argv[1], err);
		touch(table.entries);
		touch(table.strings);
	}
	file_unmap(&file);
	return EXIT_DONE;
}
