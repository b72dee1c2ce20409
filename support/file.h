/* Whole files in memory. */
#ifndef SUPPORT_FILE_H
#define SUPPORT_FILE_H

#include <sys/types.h>
#include <time.h>

#include "support/span.h"

struct mapped_file {
	struct span contents; /* little-endian until a parser says otherwise */
	int descriptor;       /* close-on-exec */
	dev_t device;
	ino_t inode;
	struct timespec modified;
	bool may_be_sparse; /* it takes much less room than its size */
	char *path;         /* NULL while nothing is mapped */
};

/*
 * Maps a regular file; never opens a device or FIFO. Returns NULL, or the cause without the path,
 * and errno is then ENOENT only for a missing file. If a mapped file shrinks, touching the lost
 * part raises SIGBUS.
 */
const char *file_map(struct mapped_file *file, const char *path);
void file_unmap(struct mapped_file *file);             /* harmless on a zeroed struct */
void file_keep_mapping_only(struct mapped_file *file); /* closes its descriptor */

/* Its path now leads to a copy of it. Maps that in the same place, and fails as file_map() does. */
const char *file_map_again(struct mapped_file *file);

/* Writes its contents to an empty file, and keeps large holes. Sets errno if it fails. */
bool file_write_to(const struct mapped_file *file, int descriptor);

/*
 * A hole costs its maker nothing, but takes us as long to read as data does. So a file is refused
 * if more than this would be read from holes.
 */
enum { FILE_MAX_HOLES = 64 << 20 };

/* How many bytes of a range are holes. It stops counting once they pass `enough`. */
uint64_t file_holes(const struct mapped_file *file, uint64_t offset, uint64_t size,
		    uint64_t enough);

/* Whether the whole file has more than FILE_MAX_HOLES. */
bool file_is_sparse(const struct mapped_file *file);

/* What was read so far stops counting as our memory, until it is read again. */
void file_release_pages(const struct mapped_file *file);

/*
 * Maps the file once more, as a program would. Enabling a probe then fails on an instruction that
 * the kernel refuses; on a file that nobody maps it would succeed, and never fire. Undo this before
 * a probe is disabled: the kernel keeps a probe that it cannot take out of a truncated file.
 * Gives MAP_FAILED for code with wider words than ours, which the kernel would decode as ours.
 */
void *file_invite_breakpoints(const struct mapped_file *file, unsigned word_size);
void file_dismiss_breakpoints(const struct mapped_file *file, void *invitation);

/* Reading the rest of a last page that was cut gives zeros, not a signal: so ask afterwards. */
bool file_has_shrunk(const struct mapped_file *file);

/* Whether `path` leads to that very file. */
bool file_is_at(const struct mapped_file *file, const char *path);

/* Whether its time of modification has changed since it was mapped. */
bool file_was_modified(const struct mapped_file *file);

/* 0 if it cannot be read. */
uint8_t file_first_byte(const char *path);

struct file_identity {
	uint64_t device, inode, size, modified; /* all 0 if there is no such file */
	bool is_on_overlay;
};

struct file_identity file_identity(const char *path);

/* Whether a probe on one file fires in the other. Overlays share their lower layers' inodes. */
bool file_identities_match(const struct file_identity *a, const struct file_identity *b);

/* A /proc or tracefs file, NUL-terminated, for the caller to free; or NULL and errno. */
char *file_read_text(int directory, const char *path);

/* `path` from the root, with no link resolved, for the caller to free; or NULL and errno. */
char *file_absolute_path(const char *path);

/* What /proc/self/ns/pid leads to outside any container. */
#define ROOT_PID_NAMESPACE "pid:[4026531836]"

/* The target of a symbolic link, for the caller to free; or "" and errno. */
char *file_read_link(int directory, const char *path);

#endif
