/* The type sockaddr: the bytes of a socket's address, and their text. */
#ifndef RUN_SOCKADDR_H
#define RUN_SOCKADDR_H

#include "support/strview.h"

enum { SOCKADDR_TEXT_SIZE = 128 };

/* How many of the bytes matter; more than there are if the address goes on past them. */
size_t sockaddr_size(struct span bytes);

/* Writes 127.0.0.1:80, [::1]:80, a path, @NAME for an abstract one, or else family:NUMBER. */
struct strview sockaddr_spell(char text[static SOCKADDR_TEXT_SIZE], struct span bytes);

#endif
