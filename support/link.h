#ifndef SUPPORT_LINK_H
#define SUPPORT_LINK_H

/* What a symbolic link holds, until the next call; or "" and errno. */
const char *link_text(int directory, const char *path);

#endif
