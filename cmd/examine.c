#include "cmd/examine.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "demangle/demangle.h"
#include "find/exclusion.h"
#include "find/places.h"
#include "kernel/probe_inode.h"
#include "support/memory.h"
#include "support/report.h"
#include "support/strview.h"

struct examiner {
	const struct tracefs *tracefs;
	const struct pattern *pattern;
	struct matcher exclusion; /* if the pattern has one */
};

/* Among the nearest names at or before `offset`, the best known one that reaches it. */
static const struct function *function_around(const struct function_set *set, uint64_t offset)
{
	const struct function *best = NULL;
	size_t end = functions_first_at(set, offset + 1);

	for (size_t i = end; i-- && set->items[i].offset == set->items[end - 1].offset;) {
		const struct function *function = &set->items[i];

		if ((function->offset == offset || offset - function->offset < function->size) &&
		    (!best || !function_is_better_known(best, function)))
			best = function;
	}
	return best;
}

static char *describe(const struct function *function, uint64_t offset, bool demangle_names)
{
	static struct demangled demangled;
	const char *name = function->name;

	if (demangle_names && demangle(function->symbol, DEMANGLE_FULL, &demangled) == DEMANGLE_OK)
		name = demangled.text;
	offset -= function->offset;
	return offset ? xasprintf("%s+0x%" PRIx64, name, offset) : xstrdup(name);
}

/* Whether the path had a meaning only in the process that added the probe. */
static bool is_private(const char *path)
{
	return *path != '/' ||
	       wordlist_has_prefix_of("/proc/self/ /proc/thread-self/ /dev/fd/", path);
}

static bool is_later(const struct timespec *a, const struct timespec *b)
{
	return a->tv_sec != b->tv_sec ? a->tv_sec > b->tv_sec : a->tv_nsec > b->tv_nsec;
}

static bool is_inside_instruction(struct code_map *map, const struct target *target,
				  uint64_t offset)
{
	struct cfg cfg = { 0 };
	uint64_t address;
	bool is_inside = elf_code_address(&target->elf, offset, &address) &&
			 places_is_inside_instruction(map, &cfg, target, address);

	cfg_free(&cfg);
	return is_inside;
}

/*
 * Decides if the file was overwritten after the probe was added. cp -p sets the file's time back,
 * and the kernel may lose the event's time; then only a probe inside an instruction shows it.
 */
static void judge_age(struct row *row, const struct tracefs *tracefs, const struct target *target,
		      struct code_map *map, bool starts_function)
{
	const struct probe *probe = &row->item->probe;
	struct timespec added = tracefs_event_time(tracefs, probe->group, probe->event), now;
	struct stat status;

	if (!added.tv_sec || fstat(target->file.descriptor, &status))
		return;
	clock_gettime(CLOCK_REALTIME, &now);

	bool has_changed = is_later(&status.st_ctim, &added);

	/* A modification time in the future was set by hand, and tells nothing. */
	if (has_changed && is_later(&status.st_mtim, &added) && !is_later(&status.st_mtim, &now)) {
		row->is_overwritten = true;
		return;
	}
	if (starts_function || !is_inside_instruction(map, target, probe->location.offset))
		return;
	row->is_overwritten = has_changed;
	if (!has_changed)
		report_warning("%s/%s: lies inside an instruction, where it corrupts the program; "
			       "was %s overwritten?",
			       probe->group, probe->event, probe->location.path);
}

/* The rows share one path, and come oldest first. Returns where that file or member ends. */
static uint64_t name_functions(struct examiner *examiner, struct row *const *rows, size_t count,
			       const struct found_file *found)
{
	const struct tracefs *tracefs = examiner->tracefs;
	struct function_set set = { 0 };
	struct code_map map = { 0 };
	struct target target;
	const char *err = target_open_found(&target, found, NULL);

	if (!err)
		err = functions_matching(&set, &target, NULL, false);

	uint64_t end = target.elf.base ? target.elf.file.size : UINT64_MAX;

	for (size_t i = 0; target.file.path && i < count; i++) {
		struct row *row = rows[i];
		uint64_t offset = row->item->probe.location.offset;

		if (offset < target.elf.base || offset >= end)
			continue;

		const struct function *function = err ? NULL : function_around(&set, offset);

		judge_age(row, tracefs, &target, &map, function && function->offset == offset);
		if (!function && !row->is_overwritten)
			continue;
		if (!probe_inode_is_on(row->item, &target.file, tracefs))
			row->is_overwritten = false;
		else if (function && !row->is_overwritten)
			row->function = describe(function, offset, examiner->pattern->demangle);
		if (function && row->function && examiner->pattern->excluded)
			row->is_excluded = exclusion_match(&examiner->exclusion, &set, &target,
							   function->offset);
	}
	codemap_close(&map);
	functions_free(&set);
	target_close(&target);
	return end;
}

/* The lowest offset among the rows from `least` on, or 0. */
static uint64_t next_offset(struct row *const *rows, size_t count, uint64_t least)
{
	uint64_t next = 0;

	for (size_t i = 0; i < count; i++) {
		uint64_t offset = rows[i]->item->probe.location.offset;

		if (offset >= least && (!next || offset < next))
			next = offset;
	}
	return next;
}

static void examine_path(struct examiner *examiner, struct row *const *rows, size_t count)
{
	const char *path = rows[0]->item->probe.location.path;
	bool is_archive, is_overwritten = false;
	struct found_file found;

	if (is_private(path))
		return;
	locate_loaded(&found, path, NULL);
	is_archive = file_first_byte(path) != ELFMAG0;
	for (uint64_t end = 1; end != UINT64_MAX;) {
		if (is_archive && !(found.inside = next_offset(rows, count, end)))
			break;
		end = name_functions(examiner, rows, count, &found);
	}
	for (size_t i = 0; i < count; i++)
		is_overwritten |= rows[i]->is_overwritten;
	if (is_overwritten)
		report_warning("%s: was modified after it was probed; if it was overwritten, those "
			       "probes can corrupt it, so remove them with -C",
			       path);
	found_file_free(&found);
}

static int by_path_then_age(const void *left, const void *right)
{
	const struct row *a = *(struct row *const *)left, *b = *(struct row *const *)right;
	int order = strcmp(a->item->probe.location.path, b->item->probe.location.path);

	return order ? order : (a > b) - (a < b);
}

const char *rows_examine(struct row **rows, size_t count, const struct tracefs *tracefs,
			 const struct pattern *pattern)
{
	struct examiner examiner = { .tracefs = tracefs, .pattern = pattern };
	const char *err =
		pattern->excluded ? exclusion_compile(&examiner.exclusion, pattern) : NULL;

	qsort(rows, count, sizeof(struct row *), by_path_then_age);
	for (size_t first = 0, end = 0; !err && first < count; first = end) {
		while (end < count && strcmp(rows[end]->item->probe.location.path,
					     rows[first]->item->probe.location.path) == 0)
			end++;
		examine_path(&examiner, rows + first, end - first);
	}
	matcher_free(&examiner.exclusion);
	return err;
}
