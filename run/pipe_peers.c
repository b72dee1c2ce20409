#include "run/pipe_peers.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/file.h"
#include "support/memory.h"
#include "support/strview.h"

#define TERMINALS "/dev/pts/"

/* A server may have a million descriptors, and a reader has its input among the first. */
enum { MAX_DESCRIPTORS = 256, MAX_CHANNELS = 32 };

/* A pipe or a terminal. Other processes' are known by their links: stat() may hang on a file. */
struct channel {
	char *link;
	struct stat status;
};

static bool take_output(struct channel *channel, pid_t pid, int descriptor)
{
	AUTOFREE char *path = xasprintf("/proc/%d/fd/%d", (int)pid, descriptor);

	free(channel->link);
	channel->link = file_read_link(AT_FDCWD, path);

	bool is_among_terminals = has_prefix(channel->link, TERMINALS);

	if (!(is_among_terminals || pid == getpid() || has_prefix(channel->link, "pipe:")) ||
	    stat(path, &channel->status))
		return false;
	return S_ISCHR(channel->status.st_mode) ? is_among_terminals
						: S_ISFIFO(channel->status.st_mode);
}

/* Whether the descriptor with that name is the other end of the channel. */
static bool is_other_end(const struct channel *channel, int folder, const char *name)
{
	struct stat status;
	AUTOFREE char *link = file_read_link(folder, name);

	/* The link's permissions show how it was opened. */
	if (S_ISFIFO(channel->status.st_mode)) {
		if (strcmp(link, channel->link) != 0 ||
		    fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW))
			return false;
		return status.st_mode & S_IRUSR;
	}
	/* A container numbers its own terminals, and opens them through /dev/pts/ptmx. */
	if (strcmp(link, "/dev/ptmx") != 0 &&
	    (strcmp(link, TERMINALS "ptmx") != 0 || fstatat(folder, name, &status, 0) ||
	     status.st_dev != channel->status.st_dev))
		return false;

	AUTOFREE char *path = xasprintf("../fdinfo/%s", name);
	AUTOFREE char *text = file_read_text(folder, path);
	AUTOFREE char *line = xasprintf("tty-index:\t%s\n", channel->link + strlen(TERMINALS));

	return text && strstr(text, line);
}

static bool reads(pid_t pid, const struct channel *channel)
{
	AUTOFREE char *path = xasprintf("/proc/%d/fd", (int)pid);
	DIR *folder = opendir(path);
	const struct dirent *entry;
	bool does = false;

	if (!folder)
		return false;
	for (int i = 0; !does && i < MAX_DESCRIPTORS && (entry = readdir(folder)); i++)
		does = is_other_end(channel, dirfd(folder), entry->d_name);
	closedir(folder);
	return does;
}

struct pid_list pipe_peers_find(int descriptor, const struct pid_list *wanted)
{
	struct pid_list writers = { 0 }, all = { 0 }, threads = { 0 };
	struct channel channel = { 0 };

	pid_list_add(&writers, getpid());
	for (size_t next = 0; next < writers.count && next < MAX_CHANNELS; next++) {
		if (!take_output(&channel, writers.items[next], next ? STDOUT_FILENO : descriptor))
			continue;
		if (!all.count)
			pids_add_tasks(&all, 0);
		for (size_t i = 0; i < all.count; i++) {
			pid_t pid = all.items[i];

			if (!pid || !reads(pid, &channel))
				continue;
			all.items[i] = 0;
			if (!pid_list_has(wanted, pid))
				pids_add_tasks(&threads, pid);
			pid_list_add(&writers, pid);
		}
	}
	free(all.items);
	free(writers.items);
	free(channel.link);
	return threads;
}
