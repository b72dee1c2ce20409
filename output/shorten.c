#include "output/shorten.h"

#include <stdlib.h>

#include "support/memory.h"

/* Empties each outermost pair of these brackets, from the last back, until the name fits. */
static size_t empty_brackets(char *name, size_t length, const char pair[static 2], size_t room)
{
	size_t depth = 0, close = 0;

	for (size_t i = length; i-- && length > room;) {
		if (name[i] == pair[1] && !depth++) {
			close = i;
		} else if (name[i] == pair[0] && depth && !--depth) {
			memmove(name + i + 1, name + close, length - close + 1);
			length -= close - i - 1;
		}
	}
	return length;
}

char *shorten_name(struct strview name, size_t room)
{
	char *text = xasprintf("%.*s", (int)name.length, name.start);
	size_t length = empty_brackets(text, strlen(text), "<>", room);

	length = empty_brackets(text, length, "()", room);
	if (length <= room)
		return text;

	/* The end has the function's own name. */
	const char *kept = text + length + strlen("...") - room;

	while (((unsigned char)*kept & 0xc0) == 0x80)
		kept++;

	char *cut = xasprintf("...%s", kept);

	free(text);
	return cut;
}
