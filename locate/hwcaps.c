#include "locate/hwcaps.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "arch/arch.h"
#include "support/file.h"
#include "support/memory.h"
#include "support/scratch.h"
#include "support/wordlist.h"

/* Only one architecture has levels, and reading the flags is slow on a large machine. */
static const char *suitable_levels(const struct elf *program)
{
	static char *levels;
	const char *needs = arch_of(program)->cpu_levels;

	if (!needs)
		return "";
	if (levels)
		return levels;

	char *text = file_read_text(AT_FDCWD, "/proc/cpuinfo");
	char *flags = text ? strstr(text, "\nflags") : NULL;

	if (flags)
		*strchrnul(++flags, '\n') = '\0';

	levels = allocate(1, 1);
	for (struct word need; (need = word_next(&needs)).length;) {
		char *lower = levels;

		if (need.start[need.length - 1] == '/') {
			levels = format_text("%.*s %s", (int)need.length, need.start, lower);
			free(lower);
		} else if (!flags || !wordlist_has(flags, need)) {
			break;
		}
	}
	free(text);
	return levels;
}

const char *hwcaps_in(const char *directory_with_slash, const struct elf *program)
{
	return access(scratch_text("%s" HWCAPS_DIRECTORY, directory_with_slash), F_OK)
		       ? ""
		       : suitable_levels(program);
}

unsigned hwcaps_rank(const char *path, const struct elf *program)
{
	const char *folder = strstr(path, HWCAPS_DIRECTORY), *levels = suitable_levels(program);

	for (struct word level; folder && (level = word_next(&levels)).length;)
		if (strncmp(folder + strlen(HWCAPS_DIRECTORY), level.start, level.length) == 0)
			return 2 + (unsigned)strlen(levels);
	return 0;
}
