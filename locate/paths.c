#include "locate/paths.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "support/file.h"
#include "support/memory.h"

enum { MAX_LINKS = 40 }; /* the kernel's limit; past it, links stay as they are */

struct walk {
	const char *root;
	char *reached; /* "" at the root */
	int links;
};

static void walk_path(struct walk *walk, const char *path);

static void walk_into(struct walk *walk, const char *name, int length)
{
	char *next = xasprintf("%s%s/%.*s", walk->root, walk->reached, length, name);
	char *link = file_read_link(AT_FDCWD, next);

	if (*link && walk->links++ < MAX_LINKS) {
		walk_path(walk, link);
	} else {
		free(walk->reached);
		walk->reached = xstrdup(next + strlen(walk->root));
	}
	free(link);
	free(next);
}

static void walk_path(struct walk *walk, const char *path)
{
	if (*path == '/')
		*walk->reached = '\0';
	while (*(path += strspn(path, "/"))) {
		size_t length = strcspn(path, "/");
		char *last_slash = strrchr(walk->reached, '/');

		if (length > 2 || strspn(path, ".") < length)
			walk_into(walk, path, (int)length);
		else if (length == 2 && last_slash)
			*last_slash = '\0';
		path += length;
	}
}

char *path_resolve(const char *root, const char *absolute_path)
{
	struct walk walk = { .root = root, .reached = xcalloc(1, 1) };

	walk_path(&walk, absolute_path);
	return walk.reached;
}

char *path_below(const char *root, const char *absolute_path)
{
	char *resolved = path_resolve(root, absolute_path);
	char *whole = xasprintf("%s%s", root, resolved);

	free(resolved);
	return whole;
}

char *path_in_next_directory(const char **list, const char *separators, const char *name)
{
	char *absolute = NULL;

	/* Nothing is found below a working directory that has gone. */
	while (!absolute && *list) {
		const char *first = *list;
		size_t length = strcspn(first, separators);
		const char *slash = length && first[length - 1] != '/' ? "/" : "";
		AUTOFREE char *path = xasprintf("%.*s%s%s", (int)length, first, slash, name);

		absolute = file_absolute_path(path);
		*list = first[length] ? first + length + 1 : NULL;
	}
	return absolute;
}

struct strview path_list_next(const char **list)
{
	struct strview item = { *list, strcspn(*list, ":") };

	*list += item.length + (item.start[item.length] == ':');
	return item;
}

bool path_list_has(const char *list, struct strview item)
{
	do {
		if (strview_equals(path_list_next(&list), item))
			return true;
	} while (*list);
	return false;
}

mode_t path_mode(const char *path)
{
	struct stat status;

	return stat(path, &status) ? 0 : status.st_mode;
}
