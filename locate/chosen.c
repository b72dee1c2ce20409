#include "locate/chosen.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/file.h"
#include "support/memory.h"
#include "support/strview.h"

enum { MAX_COMM = 15 };

static char *read_of(pid_t pid, const char *file)
{
	AUTOFREE char *path = xasprintf("/proc/%d/%s", (int)pid, file);

	return file_read_text(AT_FDCWD, path);
}

static bool has_program(pid_t pid, const char *name)
{
	AUTOFREE char *path = xasprintf("/proc/%d/exe", (int)pid);
	AUTOFREE char *program = file_read_link(AT_FDCWD, path);
	AUTOFREE char *deleted = xasprintf("%s (deleted)", name);

	return !strcmp(basename(program), name) || !strcmp(basename(program), deleted);
}

/* A link's name is the first word of the command line, and a script's is the second. */
static bool was_started_as(pid_t pid, const char *name)
{
	AUTOFREE char *path = xasprintf("/proc/%d/cmdline", (int)pid);
	AUTOFREE char *word = NULL;
	FILE *words = fopen(path, "re");
	bool is_found = false;
	size_t size = 0;

	if (!words)
		return false;
	for (int i = 0; i < 2 && !is_found && getdelim(&word, &size, '\0', words) > 0; i++)
		is_found = !strcmp(basename(word), name);
	fclose(words);
	return is_found;
}

static bool has_name(pid_t pid, const char *name)
{
	AUTOFREE char *comm = read_of(pid, "comm");
	AUTOFREE char *line = xasprintf("%.*s\n", MAX_COMM, name);

	if (comm && !strcmp(comm, line) && (strlen(name) <= MAX_COMM || was_started_as(pid, name)))
		return true;
	return has_program(pid, name);
}

/* Zombies and the kernel's threads have no size, unless a zombie's other threads live on. */
static bool runs_code(pid_t pid)
{
	return pid != getpid() &&
	       (pids_status(pid, "\nVmSize:") || pids_status(pid, "\nThreads:") > 1);
}

static void add_loose(struct chosen *chosen, pid_t pid)
{
	if (pid_list_has(&chosen->pids, pid))
		return;
	pid_list_add(&chosen->pids, pid);
	chosen->loose_count++;
}

static const char *add_named(struct chosen *chosen, const char *name)
{
	struct pid_list all = { 0 };
	bool is_found = false;

	pids_add_tasks(&all, 0);
	for (size_t i = 0; i < all.count; i++) {
		if (!has_name(all.items[i], name) || !runs_code(all.items[i]))
			continue;
		add_loose(chosen, all.items[i]);
		is_found = true;
	}
	free(all.items);
	if (is_found)
		return NULL;
	if (has_prefix(name, "0::/"))
		return "no process has that name; give a cgroup from its first / on";
	return strchr(name, '/') ? "no process has that name; give a program's without its folder"
				 : "no process has that name";
}

const char *chosen_add(struct chosen *chosen, const char *operand)
{
	if (!pids_match_proc())
		return PIDS_FOREIGN_PROC;
	if (*operand != '/')
		return add_named(chosen, operand);
	return cgroup_find(
		array_add(&chosen->cgroups, &chosen->cgroup_count, sizeof(struct cgroup)), operand);
}

void chosen_add_members(struct chosen *chosen)
{
	struct pid_list members = { 0 };
	size_t named_count = chosen->pids.count;

	for (size_t i = 0; i < chosen->cgroup_count; i++)
		cgroup_add_processes(&members, &chosen->cgroups[i]);
	for (size_t i = 0; i < members.count; i++)
		if (runs_code(members.items[i]))
			add_loose(chosen, members.items[i]);
	chosen->member_count = chosen->pids.count - named_count;
	free(members.items);
}

bool chosen_has_gone(const struct chosen *chosen, size_t index)
{
	return index >= chosen->pids.count - chosen->loose_count &&
	       !runs_code(chosen->pids.items[index]);
}
