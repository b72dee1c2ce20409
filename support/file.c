#include "support/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "support/report.h"

static const char *unfit_kind(const struct stat *status)
{
	errno = EINVAL;
	if (S_ISDIR(status->st_mode))
		return "is a directory";
	if (S_ISFIFO(status->st_mode))
		return "is a FIFO, not a regular file";
	if (!S_ISREG(status->st_mode))
		return "is not a regular file";
	return (uint64_t)status->st_size > SIZE_MAX / 2 ? "is too large for this build" : NULL;
}

/*
 * The kernel writes each enabled probe's breakpoint into every private read-only mapping of the
 * file, ours too. A writable one is also spared, and serves where FUSE refuses a shared one.
 */
static void *map_without_breakpoints(void *place, int descriptor, size_t size)
{
	int fixed = place ? MAP_FIXED : 0;
	void *bytes = mmap(place, size, PROT_READ, MAP_SHARED | fixed, descriptor, 0);

	if (bytes == MAP_FAILED && errno == ENODEV)
		return mmap(place, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | fixed, descriptor,
			    0);
	return bytes;
}

struct hole {
	uint64_t start, end;
};

/* The first hole between two offsets, cut to fit. A file system without holes reports none. */
static bool find_hole(const struct mapped_file *file, uint64_t from, uint64_t end,
		      struct hole *hole)
{
	off_t start = from < end ? lseek(file->descriptor, (off_t)from, SEEK_HOLE) : -1;

	if (start < 0 || (uint64_t)start >= end)
		return false;

	off_t data = lseek(file->descriptor, start, SEEK_DATA);

	*hole = (struct hole){ (uint64_t)start,
			       data > start && (uint64_t)data < end ? (uint64_t)data : end };
	return true;
}

uint64_t file_holes(const struct mapped_file *file, uint64_t offset, uint64_t size, uint64_t enough)
{
	struct hole hole = { offset, offset };
	uint64_t total = 0;

	if (!file->may_be_sparse || !span_has(file->contents, offset, size))
		return 0;
	while (total <= enough && find_hole(file, hole.end, offset + size, &hole))
		total += hole.end - hole.start;
	return total;
}

bool file_is_sparse(const struct mapped_file *file)
{
	return file_holes(file, 0, file->contents.size, FILE_MAX_HOLES) > FILE_MAX_HOLES;
}

/* Reading a mapped hole makes tmpfs fill it for good. Anonymous zeros take no memory. */
static const char *cover_large_holes(const struct mapped_file *file)
{
	enum { GRAIN = 1 << 20 /* a multiple of every page size */, MAX_COVERS = 1024 };
	struct hole hole = { 0 };

	for (unsigned count = 0; find_hole(file, hole.end, file->contents.size, &hole);) {
		uint64_t start = (hole.start + GRAIN - 1) / GRAIN * GRAIN,
			 end = hole.end / GRAIN * GRAIN;

		if (start >= end)
			continue;
		errno = EINVAL;
		if (++count > MAX_COVERS)
			return "it is sparse, with more large holes than the limit of 1024";
		if (mmap((void *)(file->contents.bytes + start), (size_t)(end - start), PROT_READ,
			 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED)
			return failure("cannot be mapped: %s", strerror(errno));
	}
	return NULL;
}

/* `place` is NULL, or a mapping of the same size to take over. */
static const char *map_descriptor(struct mapped_file *file, int descriptor, void *place)
{
	struct stat status;
	void *bytes = NULL;

	if (fstat(descriptor, &status))
		return strerror(errno);
	if (unfit_kind(&status))
		return unfit_kind(&status);
	if (status.st_size)
		bytes = map_without_breakpoints(place, descriptor, (size_t)status.st_size);
	if (bytes == MAP_FAILED)
		return failure("cannot be mapped: %s", strerror(errno));
	*file = (struct mapped_file){
		.contents = { .bytes = bytes, .size = (size_t)status.st_size },
		.descriptor = descriptor,
		.device = status.st_dev,
		.inode = status.st_ino,
		.modified = status.st_mtim,
		.may_be_sparse = status.st_size / 512 - status.st_blocks > FILE_MAX_HOLES / 512,
	};

	const char *cause = file->may_be_sparse ? cover_large_holes(file) : NULL;

	if (cause) {
		munmap(bytes, file->contents.size);
		*file = (struct mapped_file){ 0 };
	}
	return cause;
}

const char *file_map(struct mapped_file *file, const char *path)
{
	struct stat status;

	*file = (struct mapped_file){ 0 };
	/* Merely opening a device or a FIFO can have effects. */
	if (stat(path, &status))
		return strerror(errno);
	if (unfit_kind(&status))
		return unfit_kind(&status);

	int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);

	if (descriptor < 0)
		return strerror(errno);

	const char *cause = map_descriptor(file, descriptor, NULL);

	if (cause) {
		close(descriptor);
		return cause;
	}
	file->path = xstrdup(path);
	return NULL;
}

const char *file_map_again(struct mapped_file *file)
{
	struct mapped_file old = *file;
	struct stat status;
	int descriptor = open(file->path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);

	if (descriptor < 0 || fstat(descriptor, &status))
		return strerror(errno);
	if ((uint64_t)status.st_size != old.contents.size)
		return "was replaced while it was being read; try again";

	const char *cause = map_descriptor(file, descriptor, (void *)old.contents.bytes);

	file->path = old.path;
	close(old.descriptor);
	return cause;
}

bool file_write_to(const struct mapped_file *file, int descriptor)
{
	uint64_t size = file->contents.size;

	for (uint64_t at = 0; at < size;) {
		struct hole hole = { size, size };

		if (file->may_be_sparse)
			find_hole(file, at, size, &hole);

		ssize_t count = pwrite(descriptor, file->contents.bytes + at,
				       (size_t)(hole.start - at), (off_t)at);

		if (count < 0)
			return false;
		at = at + (uint64_t)count == hole.start ? hole.end : at + (uint64_t)count;
	}
	return !ftruncate(descriptor, (off_t)size);
}

void file_keep_mapping_only(struct mapped_file *file)
{
	if (file->path && file->descriptor >= 0)
		close(file->descriptor);
	file->descriptor = -1;
}

void file_unmap(struct mapped_file *file)
{
	if (!file->path)
		return;
	if (file->contents.size)
		munmap((void *)file->contents.bytes, file->contents.size);
	file_keep_mapping_only(file);
	free(file->path);
	*file = (struct mapped_file){ 0 };
}

void file_release_pages(const struct mapped_file *file)
{
	if (file->path)
		madvise((void *)file->contents.bytes, file->contents.size, MADV_DONTNEED);
}

void *file_invite_breakpoints(const struct mapped_file *file, unsigned word_size)
{
	if (word_size > sizeof(void *))
		return MAP_FAILED;
	return mmap(NULL, file->contents.size, PROT_READ, MAP_PRIVATE, file->descriptor, 0);
}

void file_dismiss_breakpoints(const struct mapped_file *file, void *invitation)
{
	if (invitation != MAP_FAILED)
		munmap(invitation, file->contents.size);
}

bool file_has_shrunk(const struct mapped_file *file)
{
	struct stat status;

	return file->path && fstat(file->descriptor, &status) == 0 &&
	       (uint64_t)status.st_size < file->contents.size;
}

bool file_is_at(const struct mapped_file *file, const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && status.st_dev == file->device &&
	       status.st_ino == file->inode;
}

bool file_was_modified(const struct mapped_file *file)
{
	struct stat status;

	return fstat(file->descriptor, &status) == 0 &&
	       (status.st_mtim.tv_sec != file->modified.tv_sec ||
		status.st_mtim.tv_nsec != file->modified.tv_nsec);
}

uint8_t file_first_byte(const char *path)
{
	struct mapped_file file;
	uint8_t byte = file_map(&file, path) ? 0 : span_u8(file.contents, 0);

	file_unmap(&file);
	return byte;
}

struct file_identity file_identity(const char *path)
{
	enum { OVERLAYFS_MAGIC = 0x794c7630 };
	struct statfs file_system;
	struct stat status;

	if (stat(path, &status))
		return (struct file_identity){ 0 };
	return (struct file_identity){
		status.st_dev,
		status.st_ino,
		(uint64_t)status.st_size,
		(uint64_t)status.st_mtim.tv_sec << 32 ^ (uint64_t)status.st_mtim.tv_nsec,
		!statfs(path, &file_system) && file_system.f_type == OVERLAYFS_MAGIC,
	};
}

bool file_identities_match(const struct file_identity *a, const struct file_identity *b)
{
	return a->inode && a->inode == b->inode &&
	       (a->device == b->device || ((a->is_on_overlay || b->is_on_overlay) &&
					   a->size == b->size && a->modified == b->modified));
}

char *file_read_text(int directory, const char *path)
{
	int descriptor = openat(directory, path, O_RDONLY | O_CLOEXEC);
	size_t length = 0, capacity = 0;
	char *text = NULL;
	ssize_t count;

	if (descriptor < 0)
		return NULL;
	do {
		if (length == capacity) {
			capacity = capacity * 2 + 4096;

			char *larger = realloc(text, capacity + 1);

			/* An open file of tracefs would keep its instance from being removed. */
			if (!larger) {
				close(descriptor);
				out_of_memory();
			}
			text = larger;
		}
		count = read(descriptor, text + length, capacity - length);
		length += count > 0 ? (size_t)count : 0;
	} while (count > 0);

	int error = errno;

	close(descriptor);
	text[length] = '\0';
	if (count == 0)
		return text;
	free(text);
	errno = error;
	return NULL;
}

char *file_absolute_path(const char *path)
{
	if (path[0] == '/')
		return xstrdup(path);

	char *directory = getcwd(NULL, 0);

	if (!directory)
		return NULL;
	while (strncmp(path, "./", 2) == 0)
		path += 1 + strspn(path + 1, "/");

	char *absolute = xasprintf("%s/%s", directory[1] ? directory : "", path);

	free(directory);
	return absolute;
}

char *file_read_link(int directory, const char *path)
{
	char target[PATH_MAX];
	ssize_t length = readlinkat(directory, path, target, sizeof(target) - 1);

	target[length > 0 ? length : 0] = '\0';
	return xstrdup(target);
}
