#include "find/usdt.h"

#include "find/insn_site.h"
#include "formats/stapsdt.h"
#include "locate/library.h"
#include "names.h"
#include "support/report.h"

static enum match match_name(struct matcher *matcher, const char *text)
{
	return matcher_match(matcher, &(struct name){ .symbol = text, .shown = text });
}

/*
 * The kernel raises a semaphore in the first writable mapping that has its page of the file. While
 * a process starts, that includes the one which its loader later makes read-only.
 */
static bool has_earlier_mapping(const struct elf *elf, uint64_t offset)
{
	struct elf_segment segment;

	for (uint32_t i = 0; elf_segment(elf, i, &segment); i++) {
		uint64_t end = segment.offset + segment.file_size;

		if (offset - end < -end % LEAST_PAGE_SIZE && segment.type == PT_LOAD &&
		    segment.flags & PF_W)
			return true;
	}
	return false;
}

/* Sets the semaphore's offset. Returns why the program may still skip the marker, or NULL. */
static const char *place_semaphore(struct insn_site *insn_site, const struct elf *elf,
				   uint64_t address)
{
	if (!elf_file_offset(elf, address, &insn_site->semaphore) || insn_site->semaphore % 2) {
		insn_site->semaphore = 0;
		return "the kernel cannot set a semaphore that is odd or not in the file, as in .bss";
	}
	insn_site->is_semaphore_hidden = has_earlier_mapping(elf, insn_site->semaphore);
	return insn_site->is_semaphore_hidden
		       ? "the file's page with its semaphore is mapped twice, so the kernel misses it in "
			 "a process that starts later; use -p once that runs, or link with "
			 "-z separate-loadable-segments"
		       : NULL;
}

static bool find_symbol(const struct target *target, const char *name, struct elf_symbol *symbol)
{
	return library_symbol(&target->elf, SHT_DYNSYM, name, symbol) ||
	       library_symbol(&target->elf, SHT_SYMTAB, name, symbol) ||
	       (target->debug.elf.file.bytes &&
		library_symbol(&target->debug.elf, SHT_SYMTAB, name, symbol));
}

enum python_release { PYTHON_UNKNOWN, PYTHON_3_11, PYTHON_OTHER };

/* Py_Version came with 3.11, and holds 0x030b02f0 in 3.11.2. */
static enum python_release python_release(const struct target *target)
{
	const struct elf *elf = &target->elf;
	struct elf_symbol symbol;

	if (!find_symbol(target, "Py_Version", &symbol))
		return find_symbol(target, "Py_GetVersion", &symbol) ? PYTHON_OTHER
								     : PYTHON_UNKNOWN;

	uint64_t version = span_uint(elf_bytes_at(elf, symbol.value), 0, elf->word_size);

	return version >> 16 == 0x030b ? PYTHON_3_11 : PYTHON_OTHER;
}

static bool has_marker(const struct function_set *set, const char *name)
{
	for (size_t i = 0; i < set->insn_site_count; i++)
		if (!strcmp(set->insn_sites[i].function.name, name))
			return true;
	return false;
}

/*
 * Python 3.11 passes function__entry only in its tracing loop, which the semaphore of python:line
 * turns on. We do not set that unasked: it slows every Python process several times over, and
 * without a trap that the budget could meter.
 */
static void judge_python_entries(struct function_set *set, const struct target *target)
{
	static const char entry[] = "python:function__entry";

	if (!has_marker(set, entry) || has_marker(set, "python:line"))
		return;

	enum python_release release = python_release(target);

	for (size_t i = 0; release != PYTHON_OTHER && i < set->insn_site_count; i++) {
		struct insn_site *insn_site = &set->insn_sites[i];

		if (strcmp(insn_site->function.name, entry) != 0)
			continue;
		if (release == PYTHON_UNKNOWN) {
			insn_site->doubt =
				"no symbol tells Python's release, and 3.11 leaves out this "
				"marker for most calls; function__return sees them all";
			continue;
		}
		insn_site->function.state = STATE_MISCOUNT;
		insn_site->function.hazard =
			"Python 3.11 leaves out this marker for most calls, unless python:line is "
			"probed too; function__return sees them all";
	}
}

const char *usdt_matching(struct function_set *set, const struct target *target,
			  struct matcher *matcher)
{
	struct stapsdt notes;

	if (!stapsdt_open(&notes, &target->elf) && target->debug.file.path)
		stapsdt_open(&notes, &target->debug.elf);
	while (stapsdt_next(&notes)) {
		AUTOFREE char *name = xasprintf("%s:%s", notes.provider, notes.name);
		enum match match = matcher ? match_name(matcher, name) : MATCH_FOUND;

		if (!match && matcher->pattern.whole_name)
			match = match_name(matcher, notes.name);

		/* The linker keeps the notes of the code that it drops. */
		struct insn_site *insn_site =
			match ? insn_sites_add(set, target, notes.address, name) : NULL;

		if (!insn_site)
			continue;
		insn_site->function.is_exact = match == MATCH_EXACT;
		insn_site->operands = notes.operands;
		if (notes.semaphore)
			insn_site->doubt =
				place_semaphore(insn_site, &target->elf, notes.semaphore);
	}
	judge_python_entries(set, target);
	return notes.is_damaged ? failure("%s: its .note.stapsdt is damaged", target->name) : NULL;
}
