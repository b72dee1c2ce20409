/* $ORIGIN, $LIB and $PLATFORM, which the loader replaces in the paths of libraries. */
#ifndef LOCATE_TOKENS_H
#define LOCATE_TOKENS_H

/* For text from the file at `path`, under a loader in that directory. The caller frees it. */
char *tokens_expand(const char *text, const char *path, const char *loader_directory);

#endif
