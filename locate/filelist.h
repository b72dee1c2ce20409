/* FILE as several files: a list, a glob, '*', or a name in several processes. */
#ifndef LOCATE_FILELIST_H
#define LOCATE_FILELIST_H

#include "locate/chosen.h"
#include "locate/locate.h"

/* The processes or the command in which a name is looked up. Zeroed, there are none. */
struct file_scope {
	struct chosen chosen;
	bool has_descendants; /* their descendants are traced too, so their files may be meant */
	struct pid_list wrappers; /* of containers; from file_list_find(), which passed them over */
	struct pid_tree tree;     /* with `has_descendants`, while file_list_find() runs */
	char *const *command;
	struct load_order program; /* the command's, from file_list_find() */
};

/* A list holds no file twice. Its items borrow the scope. */
struct file_list {
	struct found_file *items;
	size_t count;
	size_t ordered_count; /* so many first items are in the loader's symbol lookup order */
	bool is_several;      /* results must name their file, even if there is one item */
	bool is_all;          /* from '*', so some items may not be ELF files */
};

/* Returns NULL or a whole message. Free the list either way. The scope must never be freed. */
const char *file_list_find(struct file_list *list, const char *operand, struct file_scope *scope);

/*
 * Lists a file and what runs beside it: all that its process maps or its program loads, or else its
 * own libraries. Reports nothing.
 */
void file_list_beside(struct file_list *list, const struct found_file *found);

/* Whether the path leads to one of the list's files. */
bool file_list_has(const struct file_list *list, const char *path);

void file_list_free(struct file_list *list);

#endif
