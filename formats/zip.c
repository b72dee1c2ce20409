#include "formats/zip.h"

#include "formats/scan.h"
#include "support/strview.h"

/* For each record: the widths of its fields after the magic number, and which of them matter. */
#define END_FIELDS "8442"
enum { END_DIRECTORY_SIZE = 1, END_DIRECTORY, END_COMMENT };

#define END64_FIELDS "8848888"
enum { END64_DIRECTORY_SIZE = 5, END64_DIRECTORY };

#define ENTRY_FIELDS "42284422284"
enum { FLAGS = 1, METHOD, STORED_SIZE = 4, FULL_SIZE, NAME_SIZE, EXTRA_SIZE, COMMENT_SIZE };
enum { LOCAL = 10, MAX_FIELDS };

#define LOCAL_FIELDS "88622"
enum { LOCAL_NAME_SIZE = 3, LOCAL_EXTRA_SIZE };

enum { END_MAGIC = 0x06054b50, END64_MAGIC = 0x06064b50 };
enum { ENTRY_MAGIC = 0x02014b50, LOCAL_MAGIC = 0x04034b50 };
enum { END_SIZE = 22, END64_SIZE = 56 + 20 /* with its locator */, MAX_COMMENT = 0xffff };
enum { ZIP64_EXTRA = 1, IS_ENCRYPTED = 1 };

#define DAMAGED "the archive is truncated or damaged"

struct zip {
	struct scan archive, directory;
	uint64_t shift; /* by whatever was put before the archive, such as a launcher */
	uint64_t fields[MAX_FIELDS]; /* of the last record */
};

static bool read_record(struct zip *zip, struct scan *scan, uint32_t magic, const char *widths)
{
	if (scan_number(scan, 4) != magic)
		return false;
	scan_fields(scan, widths, zip->fields);
	return true;
}

/* A comment may hold the magic number, and padding may follow the comment. */
static const char *find_directory(struct zip *zip)
{
	const char *cause = "it is not a zip archive";
	uint64_t archive_size = zip->archive.bytes.size;

	for (uint64_t after = 0; after <= MAX_COMMENT && after + END_SIZE <= archive_size;
	     after++) {
		uint64_t end = zip->archive.at = archive_size - END_SIZE - after;

		if (!read_record(zip, &zip->archive, END_MAGIC, END_FIELDS) ||
		    zip->fields[END_COMMENT] > after)
			continue;

		uint64_t size = zip->fields[END_DIRECTORY_SIZE], start = zip->fields[END_DIRECTORY];

		zip->archive.at = end - END64_SIZE;
		if (read_record(zip, &zip->archive, END64_MAGIC, END64_FIELDS)) {
			end -= END64_SIZE;
			size = zip->fields[END64_DIRECTORY_SIZE];
			start = zip->fields[END64_DIRECTORY];
		}
		zip->directory.bytes = span_slice(zip->archive.bytes, end - size, size);
		zip->shift = end - size - start;
		if (span_u32(zip->directory.bytes, 0) == ENTRY_MAGIC)
			return NULL;
		cause = size ? DAMAGED : "the archive is empty";
	}
	return cause;
}

/* Each of these that does not fit its 32 bits is the next number in one of the extra blocks. */
static void widen_fields(struct zip *zip, struct scan *extra)
{
	static const uint8_t widened[] = { FULL_SIZE, STORED_SIZE, LOCAL };

	while (extra->at < extra->bytes.size && scan_number(extra, 2) != ZIP64_EXTRA)
		scan_slice(extra, scan_number(extra, 2));
	*extra = (struct scan){ scan_slice(extra, scan_number(extra, 2)), 0 };
	for (unsigned i = 0; i < sizeof(widened); i++)
		if (zip->fields[widened[i]] == UINT32_MAX)
			zip->fields[widened[i]] = scan_number(extra, 8);
}

/* False unless its bytes lie in the archive. */
static bool place_member(struct zip *zip, struct zip_member *member)
{
	member->size = zip->fields[STORED_SIZE];
	zip->archive.at = zip->shift + zip->fields[LOCAL];
	if (!read_record(zip, &zip->archive, LOCAL_MAGIC, LOCAL_FIELDS))
		return false;
	member->offset = zip->archive.at +=
		zip->fields[LOCAL_NAME_SIZE] + zip->fields[LOCAL_EXTRA_SIZE];
	return scan_slice(&zip->archive, member->size).bytes;
}

const char *zip_find(struct span archive, const char *name, uint64_t offset,
		     struct zip_member *member)
{
	struct zip zip = { .archive.bytes = archive };
	const char *cause = find_directory(&zip);

	if (cause)
		return cause;
	while (zip.directory.at < zip.directory.bytes.size) {
		if (!read_record(&zip, &zip.directory, ENTRY_MAGIC, ENTRY_FIELDS))
			return DAMAGED;
		member->name = scan_slice(&zip.directory, zip.fields[NAME_SIZE]);
		if (!member->name.bytes)
			return DAMAGED;

		struct scan extra = { scan_slice(&zip.directory, zip.fields[EXTRA_SIZE]), 0 };
		bool is_packed = zip.fields[METHOD] | (zip.fields[FLAGS] & IS_ENCRYPTED);

		zip.directory.at += zip.fields[COMMENT_SIZE];
		if (name && !strview_is((struct strview){ (const char *)member->name.bytes,
							  (size_t)zip.fields[NAME_SIZE] },
					name))
			continue;
		widen_fields(&zip, &extra);
		if (!place_member(&zip, member))
			return DAMAGED;
		if (name || offset - member->offset < member->size)
			return is_packed ? "the member is compressed or encrypted, so programs "
					   "run an extracted copy; probe that"
					 : NULL;
	}
	return "the archive has no such member";
}
