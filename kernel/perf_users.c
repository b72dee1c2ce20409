#include "kernel/perf_users.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/file.h"
#include "support/memory.h"
#include "support/strview.h"

#define ROOT_PID_NAMESPACE "pid:[4026531836]"
#define PERF_EVENT "anon_inode:[perf_event]"

/* Processes end and close files while we look. */
static bool was_hidden(void)
{
	return errno != ENOENT && errno != ESRCH;
}

static bool may_be_event(const char *descriptor)
{
	AUTOFREE char *link = file_read_link(AT_FDCWD, descriptor);

	return *link ? strcmp(link, PERF_EVENT) == 0 : was_hidden();
}

/* Asks about the path of each numbered entry, with the ending. */
static bool may_hold(const char *path, const char *ending, bool (*ask)(const char *path))
{
	DIR *folder = opendir(path);
	bool may = false;

	if (!folder)
		return was_hidden();
	for (const struct dirent *entry; !may && (entry = readdir(folder));) {
		char *inner = xasprintf("%s/%s%s", path, entry->d_name, ending);

		may = isdigit((unsigned char)*entry->d_name) && ask(inner);
		free(inner);
	}
	closedir(folder);
	return may;
}

static bool may_have_event(const char *descriptors)
{
	return may_hold(descriptors, "", may_be_event);
}

bool perf_may_be_in_use(void)
{
	static bool has_looked, answer;

	if (has_looked)
		return answer;

	AUTOFREE char *namespace = file_read_link(AT_FDCWD, "/proc/self/ns/pid");

	answer = geteuid() != 0 || strcmp(namespace, ROOT_PID_NAMESPACE) != 0 ||
		 may_hold("/proc", "/fd", may_have_event);
	has_looked = true;
	return answer;
}
