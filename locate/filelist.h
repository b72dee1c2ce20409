/* FILE as several files: a list, '*', or a name in several processes. */
#ifndef LOCATE_FILELIST_H
#define LOCATE_FILELIST_H

#include "locate/locate.h"
#include "locate/pids.h"

/* Whose files a name means. Starts zeroed, for nobody's. */
struct file_scope {
	struct pid_list pids;
	bool has_descendants; /* of those, which serve where none of the pids maps a file */
	char *const *command;
	struct load_order program; /* the command's, from file_list_find() */
};

/* No file comes twice. The items borrow the scope. */
struct file_list {
	struct found_file *items;
	size_t count;
	size_t ordered_count; /* the first ones are in the order in which names are looked up */
	bool is_several;      /* so results must name their file; even with one item */
	bool is_all;          /* '*', so some may be no ELF files */
};

/* Returns NULL or a whole message. Free the list, and the scope's program, either way. */
const char *file_list_find(struct file_list *list, const char *operand, struct file_scope *scope);

/*
 * What runs beside a file, and the file too: all that its process maps or its program loads, or
 * else its own libraries. Reports nothing.
 */
void file_list_beside(struct file_list *list, const struct found_file *found);

/* Whether the path leads to one of its files. */
bool file_list_has(const struct file_list *list, const char *path);

void file_list_free(struct file_list *list);

#endif
