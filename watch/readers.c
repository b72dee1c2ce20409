#include "watch/readers.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "kernel/format.h"
#include "support/file.h"
#include "support/memory.h"
#include "support/prefix.h"

/* A server may have a million descriptors, and a reader has its input among the first. */
enum { MAX_DESCRIPTORS = 256, MAX_CHANNELS = 32 };

/* A pipe or a terminal. Other processes' are known by their links: stat() may hang on a file. */
struct channel {
	char link[PATH_MAX];
	dev_t device;
	bool is_terminal;
	unsigned terminal;
};

static bool take_output(struct channel *channel, pid_t pid, int descriptor)
{
	char *path = format_text("/proc/%d/fd/%d", (int)pid, descriptor);
	struct stat status = { 0 };

	memset(channel, 0, sizeof(*channel));
	if (readlink(path, channel->link, sizeof(channel->link) - 1) > 0 &&
	    (pid == getpid() || has_prefix(channel->link, "pipe:") ||
	     has_prefix(channel->link, "/dev/pts/")))
		stat(path, &status);
	free(path);
	channel->device = status.st_dev;
	channel->is_terminal = S_ISCHR(status.st_mode) && has_prefix(channel->link, "/dev/pts/");
	channel->terminal = minor(status.st_rdev);
	return channel->is_terminal || S_ISFIFO(status.st_mode);
}

static bool is_master(const struct channel *channel, int folder, const char *name, const char *link)
{
	struct stat status;

	/* A container numbers its own terminals, and opens them through the second. */
	if (strcmp(link, "/dev/ptmx") != 0 &&
	    (strcmp(link, "/dev/pts/ptmx") != 0 || fstatat(folder, name, &status, 0) ||
	     status.st_dev != channel->device))
		return false;

	char *path = format_text("../fdinfo/%s", name), *text = file_read_text(folder, path);
	bool fits = text && strstr(text, "tty-index:") &&
		    format_number_after(text, "tty-index:") == channel->terminal;

	free(text);
	free(path);
	return fits;
}

static bool reads(pid_t pid, const struct channel *channel)
{
	char *path = format_text("/proc/%d/fd", (int)pid), link[PATH_MAX];
	DIR *folder = opendir(path);
	const struct dirent *entry;
	bool does = false;
	struct stat status;

	free(path);
	if (!folder)
		return false;
	for (int i = 0; !does && i < MAX_DESCRIPTORS && (entry = readdir(folder)); i++) {
		ssize_t length = readlinkat(dirfd(folder), entry->d_name, link, sizeof(link) - 1);

		link[length > 0 ? length : 0] = '\0';
		/* The link's permissions show how it was opened. */
		does = channel->is_terminal ? is_master(channel, dirfd(folder), entry->d_name, link)
					    : !strcmp(link, channel->link) &&
						      !fstatat(dirfd(folder), entry->d_name,
							       &status, AT_SYMLINK_NOFOLLOW) &&
						      status.st_mode & S_IRUSR;
	}
	closedir(folder);
	return does;
}

static void enter_threads(struct number_table *threads, pid_t pid, const struct id_list *wanted)
{
	struct id_list own = { 0 };

	for (size_t i = 0; i < wanted->count; i++)
		if (wanted->items[i] == pid)
			return;
	family_add_tasks(&own, pid);
	for (size_t i = 0; i < own.count; i++)
		number_table_set(threads, (uint64_t)own.items[i], 0, threads);
	free(own.items);
}

void readers_find(struct number_table *threads, int descriptor, const struct id_list *wanted)
{
	struct id_list writers = { 0 }, all = { 0 };
	struct channel channel;

	id_list_add(&writers, getpid());
	for (size_t next = 0; next < writers.count && next < MAX_CHANNELS; next++) {
		if (!take_output(&channel, writers.items[next], next ? STDOUT_FILENO : descriptor))
			continue;
		if (!all.count)
			family_add_tasks(&all, 0);
		for (size_t i = 0; i < all.count; i++) {
			if (!all.items[i] || !reads(all.items[i], &channel))
				continue;
			enter_threads(threads, all.items[i], wanted);
			id_list_add(&writers, all.items[i]);
			all.items[i] = 0;
		}
	}
	free(all.items);
	free(writers.items);
}
