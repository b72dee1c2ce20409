#include "formats/zip.h"

#include "formats/scan.h"
#include "support/strview.h"

enum { END_MAGIC = 0x06054b50, END64_MAGIC = 0x06064b50 };
enum { ENTRY_MAGIC = 0x02014b50, LOCAL_MAGIC = 0x04034b50 };

/* The offsets of the fields that are read in each kind of record, and the record's size. */
enum { END_DIRECTORY_SIZE = 12, END_DIRECTORY = 16, END_COMMENT_SIZE = 20, END_SIZE = 22 };
enum { END64_DIRECTORY_SIZE = 40, END64_DIRECTORY = 48, END64_SIZE = 56 + 20 /* its locator */ };
enum { LOCAL_NAME_SIZE = 26, LOCAL_EXTRA_SIZE = 28, LOCAL_SIZE = 30 };
enum {
	ENTRY_FLAGS = 8,
	ENTRY_METHOD = 10,
	ENTRY_STORED_SIZE = 20,
	ENTRY_FULL_SIZE = 24,
	ENTRY_NAME_SIZE = 28,
	ENTRY_EXTRA_SIZE = 30,
	ENTRY_COMMENT_SIZE = 32,
	ENTRY_LOCAL_HEADER = 42,
	ENTRY_SIZE = 46,
};

enum { MAX_COMMENT = 0xffff, ZIP64_EXTRA = 1, IS_ENCRYPTED = 1 };

#define DAMAGED "the archive is truncated or damaged"

struct zip {
	struct span archive;
	struct scan directory;
	uint64_t shift; /* the size of whatever was put before the archive, such as a launcher */
};

/* A comment may hold the magic number, and padding may follow the comment. */
static const char *find_directory(struct zip *zip)
{
	const char *cause = "it is not a zip archive";

	for (uint64_t after = 0; after <= MAX_COMMENT && after + END_SIZE <= zip->archive.size;
	     after++) {
		uint64_t end = zip->archive.size - END_SIZE - after;
		struct span record = span_from(zip->archive, end);

		if (span_u32(record, 0) != END_MAGIC || span_u16(record, END_COMMENT_SIZE) > after)
			continue;

		uint64_t size = span_u32(record, END_DIRECTORY_SIZE);
		uint64_t start = span_u32(record, END_DIRECTORY);

		record = span_from(zip->archive, end - END64_SIZE);
		if (span_u32(record, 0) == END64_MAGIC) {
			end -= END64_SIZE;
			size = span_u64(record, END64_DIRECTORY_SIZE);
			start = span_u64(record, END64_DIRECTORY);
		}
		zip->directory.bytes = span_slice(zip->archive, end - size, size);
		zip->shift = end - size - start;
		if (span_u32(zip->directory.bytes, 0) == ENTRY_MAGIC)
			return NULL;
		cause = size ? DAMAGED : "the archive is empty";
	}
	return cause;
}

/* The contents of the zip64 block among an entry's extra blocks. */
static struct span find_zip64(struct span blocks)
{
	struct scan scan = { blocks, 0 };

	while (scan.at < blocks.size && scan_number(&scan, 2) != ZIP64_EXTRA)
		scan_slice(&scan, scan_number(&scan, 2));
	return scan_slice(&scan, scan_number(&scan, 2));
}

/* A field that does not fit its 32 bits is the next number in the zip64 block. */
static uint64_t wide_field(struct span entry, unsigned offset, struct scan *zip64)
{
	uint32_t value = span_u32(entry, offset);

	return value == UINT32_MAX ? scan_number(zip64, 8) : value;
}

/* False unless the member's bytes lie in the archive. */
static bool place_member(const struct zip *zip, struct span entry, struct span extra,
			 struct zip_member *member)
{
	struct scan zip64 = { find_zip64(extra), 0 };

	wide_field(entry, ENTRY_FULL_SIZE, &zip64);
	member->size = wide_field(entry, ENTRY_STORED_SIZE, &zip64);

	uint64_t start = zip->shift + wide_field(entry, ENTRY_LOCAL_HEADER, &zip64);
	struct span header = span_from(zip->archive, start);

	member->offset = start + LOCAL_SIZE + span_u16(header, LOCAL_NAME_SIZE) +
			 span_u16(header, LOCAL_EXTRA_SIZE);
	return span_u32(header, 0) == LOCAL_MAGIC &&
	       span_has(zip->archive, member->offset, member->size);
}

const char *zip_find(struct span archive, const char *name, uint64_t offset,
		     struct zip_member *member)
{
	struct zip zip = { .archive = archive };
	const char *cause = find_directory(&zip);

	if (cause)
		return cause;
	while (zip.directory.at < zip.directory.bytes.size) {
		struct span entry = scan_slice(&zip.directory, ENTRY_SIZE);

		member->name = scan_slice(&zip.directory, span_u16(entry, ENTRY_NAME_SIZE));
		if (span_u32(entry, 0) != ENTRY_MAGIC || !member->name.bytes)
			return DAMAGED;

		struct span extra = scan_slice(&zip.directory, span_u16(entry, ENTRY_EXTRA_SIZE));
		struct strview own_name = strview_of_span(member->name);
		bool is_packed = span_u16(entry, ENTRY_METHOD) ||
				 span_u16(entry, ENTRY_FLAGS) & IS_ENCRYPTED;

		zip.directory.at += span_u16(entry, ENTRY_COMMENT_SIZE);
		if (name && !strview_is(own_name, name))
			continue;
		if (!place_member(&zip, entry, extra, member))
			return DAMAGED;
		if (name || offset - member->offset < member->size)
			return is_packed ? "the member is compressed or encrypted, so programs "
					   "run an extracted copy; probe that"
					 : NULL;
	}
	return "the archive has no such member";
}
