#include "find/tools.h"

bool tools_include(const struct elf *elf, const char *signature)
{
	struct elf_section comment;

	if (!elf_section_named(elf, ".comment", &comment) || !comment.contents.bytes)
		return false;
	return memmem(comment.contents.bytes, comment.contents.size, signature, strlen(signature));
}

bool tools_may_fold_globals(const struct elf *elf)
{
	struct elf_section section;

	return !tools_include(elf, "GCC") || tools_include(elf, "LLD") ||
	       tools_include(elf, "mold") || tools_include(elf, "rustc") ||
	       elf_section_named(elf, ".note.gnu.gold-version", &section);
}
