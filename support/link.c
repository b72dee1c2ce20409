#include "support/link.h"

#include <limits.h>
#include <unistd.h>

const char *link_text(int directory, const char *path)
{
	static char text[PATH_MAX];
	ssize_t length = readlinkat(directory, path, text, sizeof(text) - 1);

	text[length > 0 ? length : 0] = '\0';
	return text;
}
