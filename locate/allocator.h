/* Which file has the malloc() that a process really uses? */
#ifndef LOCATE_ALLOCATOR_H
#define LOCATE_ALLOCATOR_H

#include "locate/filelist.h"

struct allocators {
	char *files; /* as FILE would name them, for the owner to free; NULL if there is none */
	unsigned word_size;
	bool are_libraries; /* each exports malloc(), and none is a program */
};

/* Of the scope's COMMAND, or of its processes and their descendants. NULL or a whole message. */
const char *allocators_find(struct allocators *allocators, const struct file_scope *scope);

/* The path of a program's allocator, or NULL if it has none with a name. */
const char *allocator_of_program(const struct load_order *order);

#endif
