/* The code that a running process maps, and paths that lead to those very files. */
#ifndef LOCATE_PROCESS_H
#define LOCATE_PROCESS_H

#include <sys/types.h>

#include "elfparse.h"
#include "support/file.h"

struct mapping {
	uint64_t start, end, offset;
	uint64_t device, inode; /* not stat()'s on overlayfs and btrfs; inode is 0 without a file */
	const char *name;       /* a path less " (deleted)", or the like of "[vdso]" */
	uint64_t base;          /* where the first segment of its file starts */
	bool is_code, is_writable, is_shared, is_deleted;
	bool is_moved; /* an anonymous copy of that file's code, whose offset is not known */
	/* This mapping's range; if `is_moved`, that of a real mapping of the file. */
	uint64_t file_start, file_end;
};

struct process {
	pid_t pid;                /* the one asked for, or a thread that outlived it */
	char *directory, *root;   /* "/proc/PID" and "/proc/PID/root" */
	struct mapping *mappings; /* the executable ones */
	size_t count;
	char *text;
};

/* A `pid` of 0 is ourselves. Returns NULL or a whole message; close it either way. */
const char *process_open(struct process *process, pid_t pid);
void process_close(struct process *process);

/* "/proc/PID/NAME", for the caller to free. */
char *process_file(const struct process *process, const char *name);

/* NULL if the process has no code at that address. */
struct mapping *process_mapping_at(const struct process *process, uint64_t address);

bool mapping_is_vdso(const struct mapping *mapping);
bool mapping_shares_file(const struct mapping *a, const struct mapping *b);

/*
 * Our own mapping of `file`, without a name. Its device and inode are those that any other
 * process's mapping of the file shows.
 */
bool process_own_mapping(const struct mapped_file *file, struct mapping *own);

/*
 * Whether the mapping is of another file with the same device and inode. Those numbers repeat
 * across btrfs subvolumes and overlayfs layers, and only root can tell the files apart.
 */
bool process_is_look_alike(const struct process *process, const struct mapping *mapping,
			   const struct mapped_file *file);

/* What the loader added to the addresses of the file. */
uint64_t mapping_bias(const struct mapping *mapping, const struct elf *elf);

/* Opens /proc/PID/mem, or returns -1. process_word() reads an ELF word from it, or gives 0. */
int process_open_memory(const struct process *process);
uint64_t process_word(int memory, const struct elf *elf, uint64_t address);

/* The first mapping of the very file at `path`; or NULL and errno, ESTALE if it is not mapped. */
const struct mapping *process_mapping_of(const struct process *process, const char *path);

/* The mapping's name below the process's root directory, or NULL if it lies outside. */
const char *process_home_path(const struct process *process, const struct mapping *mapping);

/* The plainest path to the mapped file, for the caller to free; or NULL and errno. */
char *process_path_to(const struct process *process, const struct mapping *mapping);

/*
 * Whether overlayfs made the file at `path` after the process started. It copies a file up when it
 * is changed, and new kernels show no difference between the copy and what is still mapped.
 */
bool process_predates_overlay_file(const struct process *process, const char *path);

/* When the file was made, in hundredths of a second since 1970; 0 if it is not on overlayfs. */
int64_t overlay_birth_time(const char *path);

#endif
