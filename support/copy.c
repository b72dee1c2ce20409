#include "support/copy.h"

#include "support/memory.h"

char *copy_text(const char *text)
{
	return format_text("%s", text);
}
