/* Takes FILE and REGEXP together, and finds each file in which the pattern selects something. */
#ifndef FIND_MATCHES_H
#define FIND_MATCHES_H

#include "find/functions.h"
#include "locate/filelist.h"
#include "names.h"

struct matched_file {
	struct target target;
	struct function_set set;
};

/* Never copied. Initialise it as { .scope = ..., .pattern = ... }, and call matches_find(). */
struct matches {
	struct file_scope scope;
	struct pattern pattern;
	struct file_list list;
	struct matched_file *files;
	size_t count;
	struct name_list clones; /* that CLONES_NOTED found beside the matches */
	bool has_excluded;       /* -N has left out some */
	bool has_nothing;        /* then `files` is empty, unless FILE means only one */
};

struct match_request {
	const char *file;
	const char *symbol_file; /* or NULL */
	bool any_address;        /* as for select_functions() */
	bool needs_kernel;
};

/* Returns NULL or a whole message. The matches last until the program ends. */
const char *matches_find(struct matches *matches, const struct match_request *request);

/* Whether the FILE of one of these matches means that file, even if nothing in it matched. */
bool matches_name_file(const struct matches *matches, size_t count, const char *path);

/* Gives each target a tag that tells it from the other files of these `count` matches. */
void matches_tag_files(struct matches *matches, size_t count);

#endif
