#include "locate/hwcaps.h"

#include <fcntl.h>
#include <stdlib.h>

#include "arch/arch.h"
#include "locate/paths.h"
#include "support/file.h"
#include "support/memory.h"
#include "support/strview.h"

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

	levels = xcalloc(1, 1);
	for (struct strview need; (need = strview_next_word(&needs)).length;) {
		char *lower = levels;

		if (need.start[need.length - 1] == '/') {
			levels = xasprintf("%.*s %s", (int)need.length, need.start, lower);
			free(lower);
		} else if (!flags || !wordlist_has(flags, need)) {
			break;
		}
	}
	free(text);
	return levels;
}

char *hwcaps_levels(const struct elf *program, const char *prepend, const char *mask)
{
	const char *suitable = suitable_levels(program);
	char *levels = xasprintf("%s:", prepend ? prepend : "");

	for (struct strview level; (level = strview_next_word(&suitable)).length;) {
		char *better = levels;

		level.length -= strlen("/");
		if (mask && !path_list_has(mask, level))
			continue;
		levels = xasprintf("%s%.*s:", better, (int)level.length, level.start);
		free(better);
	}
	return levels;
}

unsigned hwcaps_rank(const char *path, const char *levels)
{
	const char *folder = strstr(path, HWCAPS_DIRECTORY);

	if (!folder)
		return 0;
	folder += strlen(HWCAPS_DIRECTORY);
	while (*levels)
		if (strview_equals(path_list_next(&levels),
				   strview_between(folder, strchrnul(folder, '/'))))
			return 2 + (unsigned)strlen(levels);
	return 0;
}
