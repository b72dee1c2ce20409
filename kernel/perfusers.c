#include "kernel/perfusers.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <string.h>
#include <sys/auxv.h>

#include "support/link.h"

#define ROOT_PID_NAMESPACE "pid:[4026531836]"
#define PERF_EVENT "anon_inode:[perf_event]"

/* Processes end and close files while we look. */
static int is_hidden(const char *path, int error)
{
	(void)path;
	return error && error != ENOENT && error != ESRCH;
}

static bool look(void)
{
	glob_t links = { 0 };
	bool may_be = getauxval(AT_EUID) != 0 ||
		      strcmp(link_text(AT_FDCWD, "/proc/self/ns/pid"), ROOT_PID_NAMESPACE) != 0 ||
		      glob("/proc/[0-9]*/fd/*", GLOB_NOSORT, is_hidden, &links) != 0;

	for (size_t i = 0; !may_be && i < links.gl_pathc; i++)
		may_be = strcmp(link_text(AT_FDCWD, links.gl_pathv[i]), PERF_EVENT) == 0 ||
			 is_hidden(NULL, errno);
	globfree(&links);
	return may_be;
}

bool perf_may_be_in_use(void)
{
	static bool has_looked, answer;

	if (!has_looked)
		answer = look();
	has_looked = true;
	return answer;
}
