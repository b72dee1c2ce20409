/*
 * unpack-filter zlib|zstd|xz FILE SIZE [WANTED...]: writes what FILE unpacks to. With WANTED, it
 * asks for each in turn, and tells on stderr how far it has come.
 */
#include <stdio.h>
#include <stdlib.h>

#include "support/file.h"
#include "unpack/unpack.h"

static enum unpack_format format_named(const char *name)
{
	static const char *const names[] = { "zlib", "zstd", "xz" };
	unsigned index = 0;

	while (index < 3 && strcmp(name, names[index]) != 0)
		index++;
	return UNPACK_ZLIB + index;
}

int main(int count, char **words)
{
	struct mapped_file file = { 0 };
	struct unpacking unpacking = { 0 };
	const char *err = count < 4 ? "too few arguments" : file_map(&file, words[2]);

	if (!err)
		err = unpack_start(&unpacking, format_named(words[1]), file.contents,
				   strtoull(words[3], NULL, 0));
	if (!err && count == 4)
		err = unpack_until(&unpacking, UINT64_MAX);
	for (int i = 4; !err && i < count; i++) {
		err = unpack_until(&unpacking, strtoull(words[i], NULL, 0));
		fprintf(stderr, "%zu\n", (size_t)unpacking.plain.size);
	}
	if (err)
		fprintf(stderr, "%s\n", err);
	else
		fwrite(unpacking.plain.bytes, 1, unpacking.plain.size, stdout);
	unpack_free(&unpacking);
	file_unmap(&file);
	return err != NULL;
}
