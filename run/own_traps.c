#include "run/own_traps.h"

#include <sys/mman.h>

#include "locate/process.h"

/* We load libc and the loader, and little else. */
enum { MAX_MAPPINGS = 8 };

static struct {
	uintptr_t start, end;
} mappings[MAX_MAPPINGS];
static size_t mapping_count;

/* Code that the loader has relocated cannot be read from the file again. */
static bool has_pure_code(const struct elf *elf)
{
	uint64_t value;

	return !elf_dynamic_value(elf, DT_TEXTREL, &value) &&
	       !(elf_dynamic_value(elf, DT_FLAGS, &value) && value & DF_TEXTREL);
}

void own_traps_find(const struct run_plan *run)
{
	const struct plan *plan = run->plan;
	struct process self;

	if (run->stack_size <= sizeof(uint64_t))
		return;

	bool is_open = !process_open(&self, 0);

	for (size_t i = 0; is_open && i < plan->probed_count && mapping_count < MAX_MAPPINGS; i++) {
		const struct target *target = plan->probed[i].target;
		const struct mapping *mapping =
			target_is_library(target) && has_pure_code(&target->elf)
				? process_mapping_of(&self, target->found.path)
				: NULL;

		if (!mapping || mapping->is_moved || mapping->is_writable)
			continue;
		mappings[mapping_count].start = (uintptr_t)mapping->start;
		mappings[mapping_count++].end = (uintptr_t)mapping->end;
	}
	process_close(&self);
}

/* A breakpoint is in a private copy of its page, and this brings the file's page back. */
void own_traps_drop(void)
{
	for (size_t i = 0; i < mapping_count; i++)
		/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
		madvise((void *)mappings[i].start, mappings[i].end - mappings[i].start,
			MADV_DONTNEED);
}

bool own_traps_may_be_dropped_in(pid_t pid)
{
	AUTOFREE char *path = xasprintf("/proc/%d/exe", (int)pid);
	struct file_identity theirs = file_identity(path), ours = file_identity("/proc/self/exe");

	return ours.inode && file_identities_match(&theirs, &ours);
}
