#include "locate/pids.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/file.h"
#include "support/hashtable.h"
#include "support/memory.h"

void pid_list_add(struct pid_list *list, pid_t id)
{
	*(pid_t *)array_add(&list->items, &list->count, sizeof(id)) = id;
}

bool pid_list_has(const struct pid_list *list, pid_t id)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->items[i] == id)
			return true;
	return false;
}

void pids_add_tasks(struct pid_list *list, pid_t pid)
{
	AUTOFREE char *path = pid ? xasprintf("/proc/%d/task", (int)pid) : xstrdup("/proc");
	DIR *folder = opendir(path);

	if (!folder)
		return;
	for (const struct dirent *entry; (entry = readdir(folder));) {
		pid_t id = (pid_t)strtoull(entry->d_name, NULL, 10);

		if (id)
			pid_list_add(list, id);
	}
	closedir(folder);
}

struct pid_list pids_all_threads(void)
{
	struct pid_list processes = { 0 }, threads = { 0 };

	pids_add_tasks(&processes, 0);
	for (size_t i = 0; i < processes.count; i++)
		pids_add_tasks(&threads, processes.items[i]);
	free(processes.items);
	return threads;
}

pid_t pids_status(pid_t id, const char *label)
{
	AUTOFREE char *path = xasprintf("/proc/%d/status", (int)id);
	char *text = file_read_text(AT_FDCWD, path);
	const char *field = text ? strstr(text, label) : NULL;
	/* A process whose main thread has ended looks like a zombie too. */
	bool is_over = !field || ((strstr(text, "\nState:\tZ") || strstr(text, "\nState:\tX")) &&
				  strstr(text, "\nThreads:\t1\n"));
	pid_t number = is_over ? 0 : (pid_t)strtoull(field + strlen(label), NULL, 10);

	free(text);
	return number;
}

bool pids_are_nested(void)
{
	AUTOFREE char *namespace = file_read_link(AT_FDCWD, "/proc/self/ns/pid");

	return *namespace && strcmp(namespace, ROOT_PID_NAMESPACE) != 0;
}

/* NSpid has an ID for each namespace from that of /proc down to ours. */
bool pids_match_proc(void)
{
	AUTOFREE char *status = file_read_text(AT_FDCWD, "/proc/self/status");
	AUTOFREE char *line = xasprintf("\nNSpid:\t%d\n", (int)getpid());

	return status && (!strstr(status, "\nNSpid:") || strstr(status, line));
}

bool pids_is_contained(pid_t pid, pid_t outer)
{
	static const char *const links[] = { "ns/pid", "ns/mnt", "root" };

	for (size_t i = 0; i < COUNT_OF(links); i++) {
		AUTOFREE char *own = xasprintf("/proc/%d/%s", (int)pid, links[i]);
		AUTOFREE char *other = xasprintf("/proc/%d/%s", (int)outer, links[i]);
		struct file_identity a = file_identity(own), b = file_identity(other);

		if (a.inode && b.inode && (a.inode != b.inode || a.device != b.device))
			return true;
	}
	return false;
}

static void join(struct pid_list *family, struct number_table *members, pid_t pid)
{
	pid_list_add(family, pid);
	number_table_set(members, (uint64_t)pid, 0, family);
}

void pid_tree_read(struct pid_tree *tree)
{
	pid_t self = getpid();

	tree->all = (struct pid_list){ 0 };
	pids_add_tasks(&tree->all, 0);
	tree->parents = xcalloc(tree->all.count, sizeof(pid_t));
	for (size_t i = 0; i < tree->all.count; i++)
		if (tree->all.items[i] != self)
			tree->parents[i] = pids_status(tree->all.items[i], "\nPPid:");
}

void pid_tree_free(struct pid_tree *tree)
{
	free(tree->all.items);
	free(tree->parents);
	*tree = (struct pid_tree){ 0 };
}

struct pid_list pid_tree_family(const struct pid_tree *tree, const struct pid_list *roots)
{
	struct pid_list family = { 0 };
	struct number_table members = { 0 };

	for (size_t i = 0; i < roots->count; i++)
		join(&family, &members, roots->items[i]);
	/* One pass finds all, unless IDs have wrapped and a child precedes its parent. */
	for (size_t known = 0; known < family.count;) {
		known = family.count;
		for (size_t i = 0; i < tree->all.count; i++)
			if (number_table_get(&members, (uint64_t)tree->parents[i], 0) &&
			    !number_table_get(&members, (uint64_t)tree->all.items[i], 0))
				join(&family, &members, tree->all.items[i]);
	}
	free(members.slots);
	return family;
}

struct pid_list pids_with_descendants(const struct pid_list *roots)
{
	struct pid_tree tree;

	pid_tree_read(&tree);

	struct pid_list family = pid_tree_family(&tree, roots);

	pid_tree_free(&tree);
	return family;
}
