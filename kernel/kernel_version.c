#include "kernel/kernel_version.h"

#include <string.h>
#include <sys/utsname.h>

static const struct utsname *running_kernel(void)
{
	static struct utsname kernel;

	if (!kernel.release[0])
		uname(&kernel);
	return &kernel;
}

bool kernel_is_before(const char *version)
{
	return strverscmp(running_kernel()->release, version) < 0;
}

static bool is_between(const char *first, const char *end)
{
	return !kernel_is_before(first) && kernel_is_before(end);
}

/* The fix is of November 2026. Older series got it too, under numbers that distributions hide. */
bool kernel_frees_armed_probes(void)
{
	return kernel_is_before("7.4");
}

/* Linux 7.3 was seen to be right, and so were late releases of 6.1 and 6.12. */
bool kernel_may_double_file_offsets(void)
{
	return kernel_is_before("7.3");
}

static bool is_x86_64(void)
{
	return strcmp(running_kernel()->machine, "x86_64") == 0;
}

/* CVE-2025-21834. The 6.11 series ended without the fix. */
bool kernel_uretprobes_trip_seccomp(void)
{
	return is_x86_64() && (is_between("6.11", "6.12.14") || is_between("6.13", "6.13.3"));
}

/* The fix, commit 554ba38456da, came during 7.2. */
bool kernel_overwrites_red_zone(void)
{
	return is_x86_64() && is_between("6.18", "7.3");
}

/* That is what the same fix does in place of it. */
bool kernel_replaces_marker_nops(void)
{
	return is_x86_64() && !kernel_is_before("7.3");
}

/* Shadow stacks came in 6.6. The fix, commit abf08854d224, came during 7.2. */
bool kernel_skips_shadow_stack(void)
{
	return is_x86_64() && is_between("6.6", "7.3");
}
