#include "locate/hwcaps.h"

#include <fcntl.h>
#include <stdlib.h>

#include "arch/arch.h"
#include "locate/paths.h"
#include "support/file.h"
#include "support/memory.h"
#include "support/strview.h"

/* The line of flags in /proc/cpuinfo, or "". It is read once, being slow on a large machine. */
static const char *cpu_flags(void)
{
	static char *flags;

	if (!flags) {
		AUTOFREE char *text = file_read_text(AT_FDCWD, "/proc/cpuinfo");
		char *line = text ? strstr(text, "\nflags") : NULL;

		if (line)
			*strchrnul(++line, '\n') = '\0';
		flags = xstrdup(line ? line : "");
	}
	return flags;
}

static bool cpu_has(const char *flags)
{
	for (struct strview flag; (flag = strview_next_word(&flags)).length;)
		if (!wordlist_has(cpu_flags(), flag))
			return false;
	return true;
}

char *hwcaps_levels(const struct elf *program, const char *prepend, const char *mask)
{
	const struct arch *arch = arch_of(program);
	char *levels = xstrdup(prepend ? prepend : "");
	size_t count = 0;

	while (count < arch->cpu_level_count && cpu_has(arch->cpu_levels[count].flags))
		count++;
	while (count--)
		if (!mask || path_list_has(mask, strview_of(arch->cpu_levels[count].name)))
			text_extend(&levels, ":", arch->cpu_levels[count].name);
	text_extend(&levels, ":", "");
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
