#include "locate/tokens.h"

#include <string.h>
#include <sys/auxv.h>

#include "support/memory.h"
#include "support/strview.h"

enum { MAX_EXPANDED = 16 << 20 };

/* The length of $NAME or ${NAME} at the start of the text, or 0. */
static size_t token_length(const char *text, const char *name)
{
	bool has_brace = text[1] == '{';
	size_t end = 1 + has_brace + strlen(name);

	if (!has_prefix(text + 1 + has_brace, name))
		return 0;
	if (has_brace)
		return text[end] == '}' ? end + 1 : 0;
	return is_identifier_char(text[end]) ? 0 : end;
}

/* It is built into the loader, and tells where that lies: lib64, or lib/x86_64-linux-gnu. */
static const char *value_of_lib(const char *loader_directory)
{
	const char *value = "lib";

	for (const char *at = loader_directory; (at = strstr(at, "/lib"));)
		value = ++at;
	return value;
}

char *tokens_expand(const char *text, const char *path, const char *loader_directory)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): that is how it is handed over */
	const char *platform = (const char *)getauxval(AT_PLATFORM);
	size_t capacity = 1, written = 0, length;
	char *expanded = xcalloc(capacity, 1);

	for (; *text && written < MAX_EXPANDED; text += length) {
		struct strview value = { text, 1 };

		if (*text != '$')
			value.length = length = strcspn(text, "$");
		else if ((length = token_length(text, "ORIGIN")))
			value = strview_between(path, basename(path) - 1);
		else if ((length = token_length(text, "LIB")))
			value = strview_of(value_of_lib(loader_directory));
		else if (platform && (length = token_length(text, "PLATFORM")))
			value = strview_of(platform);
		else
			length = 1;
		if (written + value.length >= capacity) {
			capacity = 2 * (written + value.length);
			expanded = xreallocarray(expanded, capacity, 1);
		}
		memcpy(expanded + written, value.start, value.length);
		written += value.length;
	}
	expanded[written] = '\0';
	return expanded;
}
