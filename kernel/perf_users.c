#include "kernel/perf_users.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <string.h>
#include <unistd.h>

#include "support/file.h"
#include "support/memory.h"

#define ROOT_PID_NAMESPACE "pid:[4026531836]"
#define PERF_EVENT "anon_inode:[perf_event]"

/* Other errors mean only that a process ended, or closed a file, while we looked. */
static int hides_file(const char *path, int error)
{
	(void)path;
	return error != ENOENT && error != ESRCH;
}

/* Whether `test` holds for any path that matches the pattern, or some paths are hidden from us. */
static bool may_match(const char *pattern, bool (*test)(const char *path))
{
	glob_t paths = { 0 };
	int status = glob(pattern, GLOB_NOSORT, hides_file, &paths);
	bool may = status && status != GLOB_NOMATCH;

	for (size_t i = 0; !may && i < paths.gl_pathc; i++)
		may = test(paths.gl_pathv[i]);
	globfree(&paths);
	return may;
}

static bool may_be_event(const char *descriptor)
{
	AUTOFREE char *link = file_read_link(AT_FDCWD, descriptor);

	return *link ? strcmp(link, PERF_EVENT) == 0 : hides_file(descriptor, errno);
}

/* One pattern for all processes would not do: glob() skips a directory that it cannot stat. */
static bool may_have_event(const char *process)
{
	AUTOFREE char *descriptors = xasprintf("%s/fd/*", process);

	return may_match(descriptors, may_be_event);
}

bool perf_may_be_in_use(void)
{
	static bool has_looked, answer;

	if (has_looked)
		return answer;

	AUTOFREE char *namespace = file_read_link(AT_FDCWD, "/proc/self/ns/pid");

	answer = geteuid() != 0 || strcmp(namespace, ROOT_PID_NAMESPACE) != 0 ||
		 may_match("/proc/[0-9]*", may_have_event);
	has_looked = true;
	return answer;
}
