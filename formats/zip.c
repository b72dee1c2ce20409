#include "formats/zip.h"

enum { END_MAGIC = 0x06054b50, END_DIRECTORY_SIZE = 12, END_DIRECTORY = 16, END_COMMENT = 20 };
enum { END_SIZE = 22, MAX_COMMENT = 0xffff };
enum { END64_MAGIC = 0x06064b50, END64_DIRECTORY_SIZE = 40, END64_DIRECTORY = 48 };
enum { END64_SIZE = 56 + 20 /* with its locator */, ZIP64_EXTRA = 1 };
enum { ENTRY_MAGIC = 0x02014b50, ENTRY_FLAGS = 8, ENTRY_METHOD = 10, ENTRY_STORED_SIZE = 20 };
enum { ENTRY_FULL_SIZE = 24, ENTRY_LENGTHS = 28, ENTRY_LOCAL = 42, ENTRY_SIZE = 46 };
enum { LOCAL_MAGIC = 0x04034b50, LOCAL_LENGTHS = 26, LOCAL_SIZE = 30, IS_ENCRYPTED = 1 };

#define DAMAGED "the archive is truncated or damaged"

struct directory {
	struct span entries;
	uint64_t shift; /* by whatever was put before the archive, such as a launcher */
};

/* A comment may hold the magic number, and padding may follow the comment. */
static const char *find_directory(struct span archive, struct directory *directory)
{
	const char *cause = "it is not a zip archive";

	for (uint64_t after = 0; after <= MAX_COMMENT && after + END_SIZE <= archive.size;
	     after++) {
		uint64_t end = archive.size - END_SIZE - after;

		if (span_u32(archive, end) != END_MAGIC ||
		    span_u16(archive, end + END_COMMENT) > after)
			continue;

		uint64_t size = span_u32(archive, end + END_DIRECTORY_SIZE);
		uint64_t start = span_u32(archive, end + END_DIRECTORY);

		if (span_u32(archive, end - END64_SIZE) == END64_MAGIC) {
			end -= END64_SIZE;
			size = span_u64(archive, end + END64_DIRECTORY_SIZE);
			start = span_u64(archive, end + END64_DIRECTORY);
		}
		directory->entries = span_slice(archive, end - size, size);
		directory->shift = end - size - start;
		if (span_u32(directory->entries, 0) == ENTRY_MAGIC)
			return NULL;
		cause = size ? DAMAGED : "the archive is empty";
	}
	return cause;
}

static struct span zip64_fields(struct span extra)
{
	while (extra.size && span_u16(extra, 0) != ZIP64_EXTRA)
		extra = span_from(extra, 4U + span_u16(extra, 2));
	return span_slice(extra, 4, span_u16(extra, 2));
}

/* One that does not fit its 32 bits is the next of the wide fields. */
static uint64_t take_field(struct span entry, unsigned place, struct span *wide)
{
	uint64_t value = span_u32(entry, place);

	if (value == UINT32_MAX) {
		value = span_u64(*wide, 0);
		*wide = span_from(*wide, 8);
	}
	return value;
}

/* False unless its bytes lie in the archive. */
static bool place_member(struct span archive, const struct directory *directory,
			 struct zip_member *member)
{
	struct span entry = directory->entries;
	struct span wide = zip64_fields(span_slice(entry, ENTRY_SIZE + member->name.size,
						   span_u16(entry, ENTRY_LENGTHS + 2)));

	take_field(entry, ENTRY_FULL_SIZE, &wide);
	member->size = take_field(entry, ENTRY_STORED_SIZE, &wide);

	uint64_t local = directory->shift + take_field(entry, ENTRY_LOCAL, &wide);

	member->offset = local + LOCAL_SIZE + span_u16(archive, local + LOCAL_LENGTHS) +
			 span_u16(archive, local + LOCAL_LENGTHS + 2);
	return span_u32(archive, local) == LOCAL_MAGIC &&
	       span_has(archive, member->offset, member->size);
}

const char *zip_find(struct span archive, const char *name, uint64_t offset,
		     struct zip_member *member)
{
	struct directory directory = { 0 };
	const char *cause = find_directory(archive, &directory);

	while (!cause && directory.entries.size) {
		struct span entry = directory.entries;

		member->name = span_slice(entry, ENTRY_SIZE, span_u16(entry, ENTRY_LENGTHS));
		if (span_u32(entry, 0) != ENTRY_MAGIC || !member->name.bytes)
			return DAMAGED;
		if (!name || (strlen(name) == member->name.size &&
			      memcmp(name, member->name.bytes, member->name.size) == 0)) {
			if (!place_member(archive, &directory, member))
				return DAMAGED;
			if (name || offset - member->offset < member->size)
				return span_u16(entry, ENTRY_METHOD) ||
						       span_u16(entry, ENTRY_FLAGS) & IS_ENCRYPTED
					       ? "the member is compressed or encrypted, so programs "
						 "run an extracted copy; probe that"
					       : NULL;
		}
		directory.entries = span_from(entry, ENTRY_SIZE + member->name.size +
							     span_u16(entry, ENTRY_LENGTHS + 2) +
							     span_u16(entry, ENTRY_LENGTHS + 4));
	}
	return cause ? cause : "the archive has no such member";
}
