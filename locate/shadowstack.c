#include "locate/shadowstack.h"

#include <fcntl.h>
#include <stdlib.h>

#include "locate/pids.h"
#include "support/file.h"
#include "support/memory.h"

/* Not every libc's elf.h has these. */
#define PROPERTY_X86_FEATURES UINT32_C(0xc0000002)
enum { FEATURE_SHADOW_STACK = 2 };

static bool file_has_text(const char *path, const char *wanted)
{
	char *text = file_read_text(AT_FDCWD, path);
	bool has = text && strstr(text, wanted);

	free(text);
	return has;
}

static bool any_process_has_one(void)
{
	struct pid_list all = { 0 };
	bool has = false;

	pids_add_tasks(&all, 0);
	for (size_t i = 0; !has && i < all.count; i++) {
		AUTOFREE char *path = xasprintf("/proc/%d/status", (int)all.items[i]);

		has = file_has_text(path, "\nx86_Thread_features:\tshstk");
	}
	free(all.items);
	return has;
}

/* The loader gives a process a shadow stack only if all its files have this property. */
static bool is_marked(const struct elf *elf)
{
	enum { NOTE_HEADER = 16, MOST_BYTES = 4096 };
	struct elf_section section;
	struct elf_segment segment;
	struct span note = { 0 };

	if (elf_segment_of_type(elf, PT_GNU_PROPERTY, &segment))
		note = segment.contents;
	else if (elf_section_named(elf, ".note.gnu.property", &section))
		note = section.contents;
	/* A property is a type, a size and its data, padded to a word. */
	for (uint64_t at = NOTE_HEADER; at < note.size && at < MOST_BYTES;
	     at += 8 + ((uint64_t)span_u32(note, at + 4) + elf->word_size - 1) / elf->word_size *
			       elf->word_size)
		if (span_u32(note, at) == PROPERTY_X86_FEATURES)
			return span_u32(note, at + 8) & FEATURE_SHADOW_STACK;
	return false;
}

bool shadow_stack_may_be_used(const struct elf *elf)
{
	static bool is_known, is_in_use, is_offered;

	if (!is_known) {
		is_in_use = any_process_has_one();
		is_offered = file_has_text("/proc/cpuinfo", " user_shstk");
		is_known = true;
	}
	return is_in_use || (is_offered && is_marked(elf));
}
