#include "find/markers.h"

#include "find/stations.h"
#include "formats/stapsdt.h"
#include "names.h"
#include "support/report.h"
#include "support/scratch.h"

static enum match match_name(struct matcher *matcher, const char *text)
{
	return matcher_match(matcher, &(struct name){ .symbol = text, .shown = text });
}

/* The kernel raises it in the first writable mapping that has its page of the file. */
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

/* Or the program may skip the marker, for all that it has a probe. */
static const char *place_semaphore(struct station *station, const struct elf *elf, uint64_t address)
{
	if (!elf_file_offset(elf, address, &station->semaphore) || station->semaphore % 2) {
		station->semaphore = 0;
		return "the kernel cannot set a semaphore that is odd or not in the file, as in .bss";
	}
	return has_earlier_mapping(elf, station->semaphore)
		       ? "the file's page with its semaphore is mapped twice, so the kernel may miss "
			 "it in a process that starts later; link with -z separate-loadable-segments"
		       : NULL;
}

const char *markers_matching(struct function_set *set, const struct target *target,
			     struct matcher *matcher)
{
	struct stapsdt notes;

	if (!stapsdt_open(&notes, &target->elf) && target->debug.file.path)
		stapsdt_open(&notes, &target->debug.elf);
	while (stapsdt_next(&notes)) {
		const char *name = scratch_text("%s:%s", notes.provider, notes.name);
		enum match match = matcher ? match_name(matcher, name) : MATCH_FOUND;

		if (!match && matcher->pattern.whole_name)
			match = match_name(matcher, notes.name);

		/* The linker keeps the notes of the code that it drops. */
		struct station *station =
			match ? stations_add(set, target, notes.address, name) : NULL;

		if (!station)
			continue;
		station->function.is_exact = match == MATCH_EXACT;
		station->operands = notes.operands;
		if (notes.semaphore)
			station->doubt = place_semaphore(station, &target->elf, notes.semaphore);
	}
	return notes.is_damaged ? failure("%s: its .note.stapsdt is damaged", target->name) : NULL;
}
