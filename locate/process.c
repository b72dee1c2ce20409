#include "locate/process.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "locate/paths.h"
#include "locate/pids.h"
#include "support/file.h"
#include "support/memory.h"
#include "support/report.h"

#define DELETED " (deleted)"

enum { NANOSECONDS_PER_TICK = 10000000 }; /* /proc counts in hundredths of a second */

/* START-END rwxp OFFSET MAJOR:MINOR INODE NAME. Cuts the text into lines; false at its end. */
static bool next_mapping(char **text, struct mapping *mapping)
{
	char *line = strsep(text, "\n"), permissions[sizeof("rwxp")];
	unsigned major, minor;
	int name_start;

	*mapping = (struct mapping){ 0 };
	/* NOLINTNEXTLINE(cert-err34-c): the kernel's numbers fit */
	if (!line || sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %x:%x %" SCNu64 " %n",
			    &mapping->start, &mapping->end, permissions, &mapping->offset, &major,
			    &minor, &mapping->inode, &name_start) != 7)
		return false;
	mapping->file_start = mapping->base = mapping->start;
	mapping->file_end = mapping->end;
	mapping->is_writable = strchr(permissions, 'w');
	mapping->is_code = strchr(permissions, 'x');
	mapping->is_shared = strchr(permissions, 's');
	mapping->device = (uint64_t)major << 32 | minor;
	mapping->name = line + name_start;

	char *last_word = strrchr(mapping->name, ' ');

	if (last_word && !strcmp(last_word, DELETED)) {
		mapping->is_deleted = true;
		*last_word = '\0';
	}
	return true;
}

/*
 * A program that moves its code to huge pages leaves an anonymous mapping amid its file's other
 * segments. This gives such a mapping that file.
 */
static void recognize_moved(struct mapping *code, const struct mapping *before,
			    const struct mapping *after)
{
	bool is_amid = mapping_shares_file(before, after);

	/* On arm64 the vDSO lies in the gap between the loader's segments. */
	if ((code->inode && !code->is_deleted) || !after->inode || mapping_is_vdso(code) ||
	    mapping_shares_file(code, after) ||
	    !(is_amid || (after->offset && code->end == after->start)))
		return;

	uint64_t start = code->start, end = code->end;

	*code = *after;
	code->start = start;
	code->end = end;
	code->base = is_amid ? before->base : start;
	code->is_code = code->is_moved = true;
}

char *process_file(const struct process *process, const char *name)
{
	return xasprintf("%s/%s", process->directory, name);
}

/* Returns 0 or an errno. */
static int read_mappings(struct process *process, pid_t pid)
{
	process->pid = pid;
	process->directory = xasprintf(pid ? "/proc/%d" : "/proc/self", pid);
	process->root = xasprintf("%s/root", process->directory);

	AUTOFREE char *path = process_file(process, "maps");
	char *rest = process->text = file_read_text(AT_FDCWD, path);
	int error = rest ? 0 : errno;
	struct mapping recent[3] = { 0 }, *before = recent, *at = recent + 1, *after = recent + 2;

	for (bool has_more = true; has_more; *before = *at, *at = *after) {
		has_more = next_mapping(&rest, after);
		if (at->is_code) {
			recognize_moved(at, before, after);
			*(struct mapping *)array_add(&process->mappings, &process->count,
						     sizeof(*at)) = *at;
		}
		if (after->inode && mapping_shares_file(after, at))
			after->base = at->base;
	}
	return error;
}

/* When the main thread has ended, only the others show the mappings. */
static void read_mappings_of_any_thread(struct process *process)
{
	struct pid_list threads = { 0 };

	pids_add_tasks(&threads, process->pid);
	for (size_t i = 0; !process->count && i < threads.count; i++) {
		process_close(process);
		read_mappings(process, threads.items[i]);
	}
	free(threads.items);
}

const char *process_open(struct process *process, pid_t pid)
{
	*process = (struct process){ 0 };

	int error = read_mappings(process, pid);

	if (error == ENOENT || error == ESRCH)
		return failure("process %d: no such process", pid);
	if (error)
		return failure("process %d: cannot read its mappings: %s; use sudo", pid,
			       strerror(error));
	if (!process->count)
		read_mappings_of_any_thread(process);
	if (!process->count)
		return failure("process %d: maps no code; it has exited or is a kernel thread",
			       pid);
	return NULL;
}

void process_close(struct process *process)
{
	free(process->directory);
	free(process->root);
	free(process->mappings);
	free(process->text);
	memset(process, 0, sizeof(*process));
}

struct mapping *process_mapping_at(const struct process *process, uint64_t address)
{
	for (size_t i = 0; i < process->count; i++)
		if (address >= process->mappings[i].start && address < process->mappings[i].end)
			return &process->mappings[i];
	return NULL;
}

bool mapping_is_vdso(const struct mapping *mapping)
{
	return !mapping->inode && strcmp(mapping->name, "[vdso]") == 0;
}

bool mapping_shares_file(const struct mapping *a, const struct mapping *b)
{
	return a->inode == b->inode && a->device == b->device;
}

bool process_own_mapping(const struct mapped_file *file, struct mapping *own)
{
	char *text = file_read_text(AT_FDCWD, "/proc/self/maps"), *rest = text;
	bool is_found;

	do
		is_found = next_mapping(&rest, own);
	while (is_found && own->start != (uintptr_t)file->contents.bytes);
	free(text);
	own->name = "";
	return is_found;
}

/* For the caller to free. */
static char *map_files_path(const struct process *process, const struct mapping *mapping)
{
	return xasprintf("%s/map_files/%" PRIx64 "-%" PRIx64, process->directory,
			 mapping->file_start, mapping->file_end);
}

bool process_is_look_alike(const struct process *process, const struct mapping *mapping,
			   const struct mapped_file *file)
{
	AUTOFREE char *path = map_files_path(process, mapping);

	return !file_is_at(file, path) && path_mode(path);
}

/*
 * The first of `count` mappings, from `mapping` on, that is of the file at `path`; or NULL and
 * errno.
 */
static const struct mapping *first_of_file(const struct process *process, const char *path,
					   const struct mapping *mapping, size_t count)
{
	struct mapped_file file;
	struct mapping own;

	if (file_map(&file, path))
		return NULL;
	if (!process_own_mapping(&file, &own))
		count = 0;
	for (; count; count--, mapping++)
		if (mapping_shares_file(mapping, &own) &&
		    !process_is_look_alike(process, mapping, &file))
			break;
	file_unmap(&file);
	errno = ESTALE;
	return count ? mapping : NULL;
}

const struct mapping *process_mapping_of(const struct process *process, const char *path)
{
	return first_of_file(process, path, process->mappings, process->count);
}

/* The kernel names both the root and the mapping from the top of their mount namespace. */
const char *process_home_path(const struct process *process, const struct mapping *mapping)
{
	AUTOFREE char *root = file_read_link(AT_FDCWD, process->root);
	size_t length = strlen(root);

	if (length <= 1)
		return mapping->name;
	if (strncmp(mapping->name, root, length) != 0 || mapping->name[length] != '/')
		return NULL;
	return mapping->name + length;
}

/* Returns `path` if it leads to the mapping's file. Otherwise frees it, and sets errno. */
static char *keep_if_mapped(const struct process *process, char *path,
			    const struct mapping *mapping)
{
	if (first_of_file(process, path, mapping, 1))
		return path;
	free(path);
	return NULL;
}

char *process_path_to(const struct process *process, const struct mapping *mapping)
{
	const char *home_path = process_home_path(process, mapping);
	char *path = keep_if_mapped(process, xstrdup(mapping->name), mapping);

	if (!path && home_path)
		path = keep_if_mapped(process, xasprintf("%s%s", process->root, home_path),
				      mapping);
	if (!path)
		path = keep_if_mapped(process, process_file(process, "exe"), mapping);
	return path ? path : keep_if_mapped(process, map_files_path(process, mapping), mapping);
}

/*
 * When the process started, in hundredths of a second since 1970, rounded up; INT64_MAX if it has
 * gone.
 */
static int64_t start_time(const struct process *process)
{
	enum { FIELDS_FROM_NAME_TO_START = 20 };
	AUTOFREE char *path = process_file(process, "stat");
	char *text = file_read_text(AT_FDCWD, path);
	char *field = text ? strrchr(text, ')') : NULL;
	struct timespec now, uptime;
	int64_t start = INT64_MAX;

	for (int i = 0; field && i < FIELDS_FROM_NAME_TO_START; i++)
		field = strchr(field + 1, ' ');
	clock_gettime(CLOCK_REALTIME, &now);
	clock_gettime(CLOCK_BOOTTIME, &uptime);
	if (field)
		start = strtoll(field, NULL, 10) + (int64_t)(now.tv_sec - uptime.tv_sec) * 100 +
			(now.tv_nsec - uptime.tv_nsec) / NANOSECONDS_PER_TICK + 2;
	free(text);
	return start;
}

int64_t overlay_birth_time(const char *path)
{
	enum { WANT_BIRTH = 0x800 };
	struct { /* struct statx, which musl lacks */
		uint64_t before[10];
		int64_t birth_seconds;
		uint32_t birth_nanoseconds, after[41];
	} status;

	if (!file_identity(path).is_on_overlay ||
	    syscall(SYS_statx, AT_FDCWD, path, 0, WANT_BIRTH, &status))
		return 0;
	return status.birth_seconds * 100 + status.birth_nanoseconds / NANOSECONDS_PER_TICK;
}

bool process_predates_overlay_file(const struct process *process, const char *path)
{
	int64_t birth = overlay_birth_time(path);

	return birth && birth > start_time(process);
}

uint64_t mapping_bias(const struct mapping *mapping, const struct elf *elf)
{
	return mapping->base - (elf->loads->address - (elf->loads->offset - elf->base));
}

int process_open_memory(const struct process *process)
{
	AUTOFREE char *path = process_file(process, "mem");

	return open(path, O_RDONLY | O_CLOEXEC);
}

uint64_t process_word(int memory, const struct elf *elf, uint64_t address)
{
	unsigned char word[8];
	struct span bytes = { word, elf->word_size, elf->file.big_endian };

	if (pread(memory, word, bytes.size, (off_t)address) != (ssize_t)bytes.size)
		return 0;
	return span_uint(bytes, 0, elf->word_size);
}
