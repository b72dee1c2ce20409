#include "locate/cgroup.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <mntent.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "locate/paths.h"
#include "support/file.h"
#include "support/report.h"

/* A line of /proc/self/cgroup is NUMBER:CONTROLLER,...:PATH. A mount has those as options. */
static unsigned hierarchy_of(const struct mntent *mount)
{
	AUTOFREE char *text = file_read_text(AT_FDCWD, "/proc/self/cgroup");

	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		unsigned number = (unsigned)strtoul(line, &line, 10);

		line += *line == ':';
		if (number && hasmntopt(mount, strsep(&line, ",:")))
			return number;
	}
	return 0;
}

/* Takes the folder that `name` means in this mount, if there is one. */
static bool find_in(struct cgroup *cgroup, const struct mntent *mount, const char *name,
		    bool is_folder)
{
	AUTOFREE char *path = xasprintf("%s%s", is_folder ? "" : mount->mnt_dir, name);
	char *folder = realpath(path, NULL);
	size_t length = strlen(mount->mnt_dir);

	if (!folder || !S_ISDIR(path_mode(folder)) || !has_prefix(folder, mount->mnt_dir) ||
	    (folder[length] && folder[length] != '/')) {
		free(folder);
		return false;
	}
	*cgroup = (struct cgroup){ folder, folder + length,
				   strcmp(mount->mnt_type, "cgroup") ? 0 : hierarchy_of(mount) };
	return true;
}

static bool find_among(struct cgroup *cgroup, const char *type, const char *name, bool is_folder)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	bool is_found = false;

	if (!mounts)
		return false;
	for (const struct mntent *mount; !is_found && (mount = getmntent(mounts));)
		is_found =
			!strcmp(mount->mnt_type, type) && find_in(cgroup, mount, name, is_folder);
	endmntent(mounts);
	return is_found;
}

const char *cgroup_find(struct cgroup *cgroup, const char *name)
{
	if (!find_among(cgroup, "cgroup2", name, true) &&
	    !find_among(cgroup, "cgroup", name, true) &&
	    !find_among(cgroup, "cgroup2", name, false) &&
	    !find_among(cgroup, "cgroup", name, false))
		return S_ISREG(path_mode(name))
			       ? "is a file, and no cgroup; give a program's name without its folder"
			       : "no cgroup that is mounted has that folder or path";

	AUTOFREE char *path = xasprintf("%s/cgroup.procs", cgroup->folder);
	AUTOFREE char *text = file_read_text(AT_FDCWD, path);

	if (!text && errno == EOPNOTSUPP)
		return "is a cgroup of threads; give the one that has their process";
	return text ? NULL : failure("cannot read %s: %s", path, strerror(errno));
}

/* Cgroups come and go at any time, so one that cannot be read is empty. */
static void add_listed(struct pid_list *list, const char *folder, const char *file)
{
	AUTOFREE char *path = xasprintf("%s/%s", folder, file);
	AUTOFREE char *text = file_read_text(AT_FDCWD, path);

	for (char *rest = text; rest && *rest; rest += *rest != '\0') {
		pid_t id = (pid_t)strtol(rest, &rest, 10);

		if (id)
			pid_list_add(list, id);
	}

	DIR *children = opendir(folder);

	if (!children)
		return;
	for (const struct dirent *entry; (entry = readdir(children));) {
		if (entry->d_type != DT_DIR || wordlist_has(". ..", strview_of(entry->d_name)))
			continue;

		AUTOFREE char *child = xasprintf("%s/%s", folder, entry->d_name);

		add_listed(list, child, file);
	}
	closedir(children);
}

void cgroup_add_processes(struct pid_list *list, const struct cgroup *cgroup)
{
	add_listed(list, cgroup->folder, "cgroup.procs");
}

void cgroup_add_threads(struct pid_list *list, const struct cgroup *cgroup)
{
	add_listed(list, cgroup->folder, cgroup->hierarchy ? "tasks" : "cgroup.threads");
}
