#include "run/isolation.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "kernel/probe_inode.h"
#include "support/report.h"

/* Only a mounted file can be bound elsewhere. This folder is always there, and has no program. */
#define WORKSHOP "/sys"
#define COPY WORKSHOP "/copy"

enum { MAX_ATTRIBUTE_BYTES = 65536 }; /* the kernel's limit, for a value and for all names */

struct original {
	const struct mapped_file *file;
	struct stat status;
	unsigned long mount_flags; /* for its copy */
	nlink_t covered_count;
};

static const char *failed_to(const char *action)
{
	return failure("cannot %s: %s", action, strerror(errno));
}

/* Capabilities, labels and access lists decide what may run it. Older tmpfs keeps nothing else. */
static const char *copy_attributes(int from, int to)
{
	AUTOFREE char *names = xcalloc(2, MAX_ATTRIBUTE_BYTES);
	char *value = names + MAX_ATTRIBUTE_BYTES;
	ssize_t length = flistxattr(from, names, MAX_ATTRIBUTE_BYTES);

	for (const char *name = names; name - names < length; name += strlen(name) + 1) {
		ssize_t size = fgetxattr(from, name, value, MAX_ATTRIBUTE_BYTES);

		if ((size < 0 || fsetxattr(to, name, value, (size_t)size, 0)) &&
		    (has_prefix(name, "security.") || has_prefix(name, "system.posix_acl")))
			return failure("cannot copy its attribute %s: %s", name, strerror(errno));
	}
	return NULL;
}

/* A change of owner clears the set-ID bits and the capabilities, so it comes first. */
static const char *fill_copy(const struct original *original, int copy)
{
	const struct stat *status = &original->status;

	if (!file_write_to(original->file, copy))
		return failed_to("copy it into memory");
	if (file_was_modified(original->file))
		return "was modified while it was being read; try again";
	if (fchown(copy, status->st_uid, status->st_gid) || fchmod(copy, status->st_mode) ||
	    futimens(copy, (struct timespec[]){ status->st_atim, status->st_mtim }))
		return failed_to("give the copy its owner and mode");
	return copy_attributes(original->file->descriptor, copy);
}

static const char *make_copy(const struct original *original)
{
	int copy = open(COPY, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0);

	if (copy < 0)
		return failed_to("make a copy");

	const char *cause = fill_copy(original, copy);

	close(copy);
	return cause;
}

/* Does nothing unless the path leads to the original. */
static const char *cover(struct original *original, const char *path)
{
	if (!file_is_at(original->file, path))
		return NULL;
	original->covered_count++;
	return mount(COPY, path, NULL, MS_BIND, NULL)
		       ? failure("cannot mount a copy over %s: %s", path, strerror(errno))
		       : NULL;
}

/* No call lists a file's hard links, but most lie side by side, as perl and perl5.36.0 do. */
static const char *cover_neighbours(struct original *original)
{
	AUTOFREE char *real = realpath(original->file->path, NULL);
	const char *folder = real ? dirname(real) : "", *cause = NULL;
	DIR *listing = opendir(folder);

	for (const struct dirent *entry; listing && !cause && (entry = readdir(listing));) {
		AUTOFREE char *path = xasprintf("%s/%s", folder, entry->d_name);

		if (entry->d_type != DT_LNK)
			cause = cover(original, path);
	}
	if (listing)
		closedir(listing);
	return cause;
}

static const char *cover_all(struct original *original, const struct load_order *program)
{
	if (!file_is_at(original->file, original->file->path))
		return "was replaced while it was being read; try again";

	const char *cause = cover(original, original->file->path);

	for (size_t i = 0; !cause && i < program->count; i++)
		cause = cover(original, program->items[i].path);
	return !cause && original->status.st_nlink > 1 ? cover_neighbours(original) : cause;
}

/* The copy is read-only, since what COMMAND wrote would be lost. Bound mounts keep the flags. */
static const char *copy_and_cover(struct original *original, const struct load_order *program)
{
	const char *cause = make_copy(original);

	if (cause)
		return cause;
	if (mount(NULL, WORKSHOP, NULL, MS_REMOUNT | MS_BIND | MS_RDONLY | original->mount_flags,
		  NULL))
		return failed_to("make the copy read-only");
	return cover_all(original, program);
}

static bool is_loaded_at_start(const struct mapped_file *file, const struct load_order *program)
{
	for (size_t i = 0; i < program->count; i++)
		if (file_is_at(file, program->items[i].path))
			return true;
	return false;
}

static const char *isolate_file(const struct target *target, const struct load_order *program)
{
	const struct mapped_file *file = &target->file;
	struct original original = { .file = file };
	bool may_load_later = !is_loaded_at_start(file, program);
	struct statvfs file_system;

	if (fstat(file->descriptor, &original.status) || fstatvfs(file->descriptor, &file_system))
		return strerror(errno);
	original.mount_flags = (file_system.f_flag & ST_NOSUID ? MS_NOSUID : 0) |
			       (file_system.f_flag & ST_NOEXEC ? MS_NOEXEC : 0);
	if (mount("uprobe", WORKSHOP, "tmpfs", original.mount_flags, NULL))
		return failed_to("mount a tmpfs");

	const char *cause = copy_and_cover(&original, program);

	/* No event tells by which name dlopen() found it. */
	if (!cause && may_load_later && original.covered_count < original.status.st_nlink)
		report_warning("--isolate: %s: has a hard link in another folder; a process that "
			       "loads it by that name gets no probes",
			       target->found.path);
	return umount2(WORKSHOP, MNT_DETACH) && !cause ? failed_to("unmount a tmpfs") : cause;
}

/* An archive is one file for several targets. */
static bool shares_earlier_file(const struct plan *plan, size_t index)
{
	const struct mapped_file *file = &plan->probed[index].target->file;

	for (size_t i = 0; i < index; i++)
		if (plan->probed[i].target->file.device == file->device &&
		    plan->probed[i].target->file.inode == file->inode)
			return true;
	return false;
}

static const char *blame(const struct target *target, const char *cause)
{
	return failure("--isolate: %s: %s", target->found.path, cause);
}

const char *isolation_begin(const struct plan *plan, const struct load_order *program)
{
	const char *cause;

	if (unshare(CLONE_NEWNS))
		return failure("--isolate: cannot make a mount namespace: %s%s", strerror(errno),
			       errno == EPERM ? "; that needs CAP_SYS_ADMIN" : "");
	/* Otherwise our mounts would show in the namespace that we came from. */
	if (mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL))
		return failure("--isolate: cannot keep its mounts from other processes: %s%s",
			       strerror(errno),
			       errno == EINVAL
				       ? "; the root folder is no mount point, as in a chroot"
				       : "");
	for (size_t i = 0; i < plan->probed_count; i++)
		if (!shares_earlier_file(plan, i) &&
		    (cause = isolate_file(plan->probed[i].target, program)))
			return blame(plan->probed[i].target, cause);
	for (size_t i = 0; i < plan->probed_count; i++) {
		/* Its bytes and their addresses stay the same, so the plan still holds. */
		struct target *target = (struct target *)plan->probed[i].target;

		if ((cause = file_map_again(&target->file)))
			return blame(target, cause);
		probe_inode_renew_path(plan->probed[i].path, &target->file);
	}
	return NULL;
}
