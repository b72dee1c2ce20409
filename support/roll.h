/* For one message about many things: the first few by name, and a count of the rest. */
#ifndef SUPPORT_ROLL_H
#define SUPPORT_ROLL_H

#include "support/memory.h"

/* Starts zeroed. */
struct roll {
	char *names;
	size_t count;
};

void roll_add(struct roll *roll, const char *format, ...) PRINTF_LIKE(2);

/* "a, b and 3 more", or NULL if it is empty. Empties the roll; valid until the next call. */
const char *roll_close(struct roll *roll);

/* `*text` is NULL, and then gets no separator, or came from malloc(). */
void text_extend(char **text, const char *separator, const char *more);

#endif
