/* Names that are too long to read, as those of C++ templates are. */
#ifndef OUTPUT_SHORTEN_H
#define OUTPUT_SHORTEN_H

#include "support/strview.h"

/* The most that one of several names takes in a message. */
enum { LISTED_NAME_ROOM = 60 };

/*
 * Drops template arguments, then parameters and then the start, until the name fits `room` bytes,
 * which are more than 3. The caller frees it.
 */
char *shorten_name(struct strview name, size_t room);

#endif
