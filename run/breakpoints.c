#include "run/breakpoints.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "arch/arch.h"
#include "arch/regstate.h"
#include "run/own_traps.h"
#include "support/clock.h"
#include "support/memory.h"
#include "support/report.h"
#include "support/search.h"

enum { TURN_MS = 10, LEAST_REST_MS = 200, REST_PER_WORK = 50 };
enum { MAX_BREAKPOINT_SIZE = 4, UNREADABLE = -1 };

struct checked_site {
	uint64_t offset; /* first, as the key for sorted_make() */
	const struct point *point;

	/* The first byte that the breakpoint changes. `plain` equals `armed` if there is none. */
	uint8_t distance, plain, armed;
};

struct checked_file {
	const struct target *target;
	struct mapping own; /* only its numbers, which are those of every mapping of the file */
	struct checked_site *sites;
	size_t site_count;
	bool knows_bytes;
};

/* Reads a file or a process's memory a page at a time; a page that has gone raises no signal. */
struct byte_reader {
	int descriptor;
	uint64_t start;
	ssize_t size;
	unsigned char page[LEAST_PAGE_SIZE];
};

static int read_byte(struct byte_reader *reader, uint64_t position)
{
	uint64_t start = position - position % sizeof(reader->page);

	if (!reader->size || start != reader->start) {
		reader->start = start;
		reader->size =
			pread(reader->descriptor, reader->page, sizeof(reader->page), (off_t)start);
	}
	return (ssize_t)(position - start) < reader->size ? reader->page[position - start]
							  : UNREADABLE;
}

/* A new mapping of a file, which gets the breakpoints of all probes that are armed now. */
struct fresh_mapping {
	void *start;
	struct byte_reader memory;
};

static void fresh_open(struct fresh_mapping *fresh, const struct checked_file *file)
{
	*fresh = (struct fresh_mapping){
		.start = file_invite_breakpoints(&file->target->file, file->target->elf.word_size),
		.memory.descriptor = open("/proc/self/mem", O_RDONLY | O_CLOEXEC),
	};
}

static int fresh_byte(struct fresh_mapping *fresh, uint64_t offset)
{
	return fresh->start == MAP_FAILED
		       ? UNREADABLE
		       : read_byte(&fresh->memory, (uintptr_t)fresh->start + offset);
}

static void fresh_close(struct fresh_mapping *fresh, const struct checked_file *file)
{
	file_dismiss_breakpoints(&file->target->file, fresh->start);
	if (fresh->memory.descriptor >= 0)
		close(fresh->memory.descriptor);
}

static void learn_bytes(struct checked_file *file)
{
	struct byte_reader disk = { .descriptor = file->target->file.descriptor };
	struct fresh_mapping fresh;

	fresh_open(&fresh, file);
	for (size_t i = 0; i < file->site_count; i++) {
		struct checked_site *site = &file->sites[i];

		for (uint8_t at = 0; at < MAX_BREAKPOINT_SIZE && site->plain == site->armed; at++) {
			int plain = read_byte(&disk, site->offset + at);
			int armed = fresh_byte(&fresh, site->offset + at);

			if (plain == UNREADABLE || armed == UNREADABLE)
				break;
			site->distance = at;
			site->plain = (uint8_t)plain;
			site->armed = (uint8_t)armed;
		}
	}
	fresh_close(&fresh, file);
	file->knows_bytes = true;
}

static bool is_nop(const struct target *target, uint64_t offset)
{
	const struct decoder *decoder = target->arch->decoder;
	struct regstate regstate = { 0 };
	struct instruction instruction;
	uint64_t address;

	if (!decoder || !elf_code_address(&target->elf, offset, &address))
		return false;
	decoder->decode(&instruction, &target->elf, elf_bytes_at(&target->elf, address), address,
			&regstate);
	return instruction.flow == FLOW_PADDING;
}

static bool *reported_mark(const struct breakpoints *breakpoints, const struct checked_site *site)
{
	return &breakpoints->is_reported[site->point - breakpoints->points];
}

/* One mapping of a probed file in one process. */
struct inspection {
	const struct breakpoints *breakpoints;
	struct checked_file *file;
	const struct process *process;
	const struct mapping *mapping;
	struct byte_reader memory;
};

static bool lacks_breakpoint(struct inspection *inspection, const struct checked_site *site)
{
	const struct target *target = inspection->file->target;
	const struct mapping *mapping = inspection->mapping;
	uint64_t place = site->offset + site->distance - mapping->offset;

	if (site->plain == site->armed || place >= mapping->end - mapping->start ||
	    *reported_mark(inspection->breakpoints, site))
		return false;

	int byte = read_byte(&inspection->memory, mapping->start + place);

	if (byte == UNREADABLE || byte == site->armed || file_was_modified(&target->file))
		return false;
	/* New kernels turn a long nop's breakpoint into a call, in each process that hits it. */
	return byte == site->plain || !is_nop(target, site->offset);
}

/* The process may have unmapped the file since its mappings were read. */
static bool is_still_mapped(const struct inspection *inspection)
{
	const struct mapping *then = inspection->mapping;
	struct process process;
	const struct mapping *now = process_open(&process, inspection->process->pid)
					    ? NULL
					    : process_mapping_at(&process, then->start);
	bool is_same = now && !now->is_moved && mapping_shares_file(now, then) &&
		       now->start - now->offset == then->start - then->offset &&
		       now->end >= then->end;

	process_close(&process);
	return is_same;
}

static const char *cause_in(const struct mapping *mapping)
{
	if (mapping->is_shared)
		return "the kernel puts none into a shared mapping";
	if (mapping->is_writable)
		return "the kernel puts none into code that is writable";
	return "it has dropped or overwritten that page, or had made it writable";
}

/*
 * The watcher may disarm the probes at any moment, which also takes breakpoints out. So one counts
 * as missing only if a mapping that is made afterwards still gets it.
 */
static void confirm(struct inspection *inspection, const size_t *suspects, size_t count)
{
	struct checked_file *file = inspection->file;
	struct fresh_mapping fresh;
	struct name_list functions = { 0 };

	if (process_is_look_alike(inspection->process, inspection->mapping, &file->target->file) ||
	    !is_still_mapped(inspection))
		return;
	fresh_open(&fresh, file);
	for (size_t i = 0; i < count; i++) {
		const struct checked_site *site = &file->sites[suspects[i]];
		bool *is_reported = reported_mark(inspection->breakpoints, site);

		if (*is_reported ||
		    fresh_byte(&fresh, site->offset + site->distance) != site->armed)
			continue;
		name_list_add(&functions, "%s", site->point->label->name);
		*is_reported = true;
	}
	fresh_close(&fresh, file);

	AUTOFREE char *names = name_list_take(&functions);

	if (names)
		report_warning(
			"%s: process %d does not have the breakpoint, so its calls are missed: %s",
			names, (int)inspection->process->pid, cause_in(inspection->mapping));
}

static void inspect(struct inspection *inspection)
{
	struct checked_file *file = inspection->file;
	size_t *suspects = NULL, count = 0;

	if (!file->knows_bytes)
		learn_bytes(file);
	for (size_t i = 0; i < file->site_count; i++)
		if (lacks_breakpoint(inspection, &file->sites[i]))
			*(size_t *)array_add(&suspects, &count, sizeof(*suspects)) = i;
	if (count)
		confirm(inspection, suspects, count);
	free(suspects);
}

/* Code that was moved to anonymous memory is skipped, since diagnose.c warns of it. */
static void look_at(const struct breakpoints *breakpoints, pid_t pid)
{
	struct process process;
	int memory = process_open(&process, pid) ? -1 : process_open_memory(&process);

	for (size_t i = 0; memory >= 0 && i < process.count; i++) {
		const struct mapping *mapping = &process.mappings[i];

		for (size_t j = 0; j < breakpoints->file_count; j++) {
			struct checked_file *file = &breakpoints->files[j];

			if (!mapping->is_moved && mapping_shares_file(mapping, &file->own))
				inspect(&(struct inspection){ breakpoints, file, &process, mapping,
							      .memory.descriptor = memory });
		}
	}
	if (memory >= 0)
		close(memory);
	process_close(&process);
}

static void begin_round(struct breakpoints *breakpoints)
{
	const struct file_scope *scope = breakpoints->scope;
	pid_t self = getpid();

	free(breakpoints->round.items);
	breakpoints->round = (struct pid_list){ 0 };
	breakpoints->next = 0;
	if (scope->chosen.pids.count) {
		breakpoints->round = pids_with_descendants(&scope->chosen.pids);
	} else if (scope->command) {
		breakpoints->round = pids_with_descendants(&(struct pid_list){ &self, 1 });
		breakpoints->next = 1;
	} else {
		pids_add_tasks(&breakpoints->round, 0);
	}
}

void breakpoints_look(struct breakpoints *breakpoints)
{
	uint64_t start = clock_now(), now;
	bool is_first = !breakpoints->due;

	if (!breakpoints->file_count || start < breakpoints->due)
		return;
	breakpoints->due = start + LEAST_REST_MS * NS_PER_MS;
	if (is_first && breakpoints->scope->command)
		return;
	if (breakpoints->next == breakpoints->round.count)
		begin_round(breakpoints);

	uint64_t end = is_first && breakpoints->scope->chosen.pids.count
			       ? NEVER
			       : clock_now() + TURN_MS * NS_PER_MS;

	while ((now = clock_now()) < end && breakpoints->next < breakpoints->round.count) {
		pid_t pid = breakpoints->round.items[breakpoints->next++];

		if (!own_traps_may_be_dropped_in(pid))
			look_at(breakpoints, pid);
	}
	if (!is_first)
		breakpoints->due += (now - start) * REST_PER_WORK;
}

static bool is_in_writable_segment(const struct elf *elf, uint64_t offset)
{
	struct elf_segment segment;

	for (uint32_t i = 0; elf_segment(elf, i, &segment); i++)
		if (segment.type == PT_LOAD && segment.flags & PF_X &&
		    offset - segment.offset < segment.file_size)
			return segment.flags & PF_W;
	return false;
}

static void warn_of_writable_code(const struct breakpoints *breakpoints,
				  const struct checked_file *file)
{
	struct name_list functions = { 0 };

	for (size_t i = 0; i < file->site_count; i++) {
		const struct checked_site *site = &file->sites[i];
		bool *is_reported = reported_mark(breakpoints, site);

		if (*is_reported || !is_in_writable_segment(&file->target->elf, site->offset))
			continue;
		name_list_add(&functions, "%s", site->point->label->name);
		*is_reported = true;
	}

	AUTOFREE char *names = name_list_take(&functions);

	if (names)
		report_warning("%s: its calls are missed: %s loads this code as writable, and the "
			       "kernel puts no breakpoint there",
			       names, file->target->whole_path);
}

/* The sites in a runtime or a loader belong to no function in particular. */
static void gather_sites(struct checked_file *file, const struct plan *plan)
{
	for (const struct site *site = plan->sites; site < plan->sites + plan->site_count; site++)
		if (site->target == file->target && site->role < ROLE_UNWIND)
			*(struct checked_site *)array_add(&file->sites, &file->site_count,
							  sizeof(*file->sites)) =
				(struct checked_site){ .offset = site->location.offset,
						       .point = site->point };
	sorted_make(file->sites, file->site_count, sizeof(*file->sites));
}

void breakpoints_open(struct breakpoints *breakpoints, const struct plan *plan,
		      const struct file_scope *scope)
{
	*breakpoints = (struct breakpoints){
		.scope = scope,
		.files = xcalloc(plan->probed_count, sizeof(*breakpoints->files)),
		.is_reported = xcalloc(plan->points.count, sizeof(bool)),
		.points = plan->points.items,
	};
	for (size_t i = 0; i < plan->probed_count; i++) {
		struct checked_file file = { .target = plan->probed[i].target };

		gather_sites(&file, plan);
		/* A process that is running may have made such code read-only since it started. */
		if (!scope->chosen.pids.count)
			warn_of_writable_code(breakpoints, &file);
		if (file.site_count && process_own_mapping(&file.target->file, &file.own))
			breakpoints->files[breakpoints->file_count++] = file;
		else
			free(file.sites);
	}
}
