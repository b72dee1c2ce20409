#include "find/target.h"

#include <stdlib.h>

#include "formats/zip.h"
#include "locate/library.h"
#include "locate/sparse.h"
#include "support/memory.h"
#include "support/report.h"

static const char *why_unfit(const struct elf *elf)
{
	struct elf_segment segment;

	if (elf->type == ET_REL)
		return "is an object file; probe the program or library that it is linked into";
	if (elf->type == ET_CORE)
		return "is a core dump; probe the program itself";
	if (elf->type != ET_EXEC && elf->type != ET_DYN)
		return "is neither a program nor a shared library";
	if (elf_is_debug_only(elf))
		return "is a detached debug file; probe the program itself, with -S for this file";
	if (!elf_segment_of_type(elf, PT_LOAD, &segment))
		return "has nothing to load; if it is a debug file, give it to -S";
	for (uint32_t i = 0; elf_segment(elf, i, &segment); i++)
		if (segment.type == PT_LOAD && segment.file_size && !segment.contents.bytes)
			return "is truncated or damaged: a segment lies past its end";
	return NULL;
}

static bool note_descriptor(const struct elf_relocation *relocation, void *context)
{
	struct target *target = context;
	uint64_t place = relocation->address - target->descriptors.address;

	if (relocation->type == target->arch->descriptor_relocation &&
	    span_has(target->descriptors.contents, place, 8))
		target->relocated_descriptors[place / 8] = relocation->addend;
	return true;
}

static void open_descriptors(struct target *target)
{
	const char *name = target->arch->descriptor_section;
	struct elf_section section;

	if (!name || !elf_section_named(&target->elf, name, &section))
		return;
	target->descriptors = section;
	target->relocated_descriptors = xcalloc(section.contents.size / 8, sizeof(uint64_t));
	elf_each_relocation(&target->elf, note_descriptor, target);
}

static const char *parse_member(struct target *target)
{
	const struct found_file *found = &target->found;
	struct span archive = target->file.contents;
	struct zip_member member;
	const char *cause = zip_find(archive, found->member, found->inside, &member);

	if (cause)
		return cause;
	target->whole_path = xasprintf("%s!/%.*s", found->path, (int)member.name.size,
				       (const char *)member.name.bytes);
	cause = elf_parse_member(&target->elf, span_slice(archive, 0, member.offset + member.size),
				 member.offset);
	if (!cause && member.offset % LEAST_PAGE_SIZE)
		report_warning("%s: does not start on a page boundary, so no program can run it "
			       "from the archive; probe the extracted copy",
			       target->name);
	return cause;
}

const char *target_open(struct target *target, const char *file)
{
	struct found_file found;
	const char *err = locate(&found, file, 0, NULL);

	if (err)
		*target = (struct target){ .found = found };
	else
		err = target_open_found(target, &found, NULL);
	target->owns_found = true;
	return err;
}

const char *target_open_found(struct target *target, const struct found_file *found,
			      const char *symbol_file)
{
	*target = (struct target){ .name = found->name, .found = *found };

	const char *err = file_map(&target->file, found->path);

	if (!err && (found->member || found->inside)) {
		err = parse_member(target);
	} else if (!err) {
		target->whole_path = xstrdup(found->path);
		err = elf_parse(&target->elf, target->file.contents);
		if (err && span_u16(target->file.contents, 0) == ('P' | 'K' << 8))
			err = "is a zip archive, not an ELF file; name a member as ARCHIVE!/MEMBER";
	}
	if (err || (err = sparse_check(&target->elf, &target->file)) ||
	    (err = why_unfit(&target->elf)))
		return failure("%s: %s", target->name, err);

	target->arch = arch_of(&target->elf);
	if (!symbol_file)
		debug_file_find(&target->debug, &target->elf, &target->found);
	else if ((err = debug_file_open(&target->debug, &target->elf, symbol_file)))
		return err;
	go_table_open(&target->go, &target->elf);
	open_descriptors(target);
	fips_open(&target->fips, &target->elf, &target->file, &target->debug, &target->go);
	return NULL;
}

void target_close(struct target *target)
{
	free(target->relocated_descriptors);
	fips_close(&target->fips);
	debug_file_close(&target->debug);
	file_unmap(&target->file);
	free(target->whole_path);
	if (target->owns_found)
		found_file_free(&target->found);
}

uint64_t target_size(const struct target *target)
{
	return (uint64_t)target->file.contents.size + target->debug.elf.file.size;
}

const char *target_check_whole(const struct target *target)
{
	if (file_has_shrunk(&target->file) || file_has_shrunk(&target->debug.file))
		return failure("%s: shrank while it was being read; try again", target->name);
	return NULL;
}

const char *target_check_kernel(const struct target *target)
{
	const char *cause = arch_check_kernel(&target->elf);

	return cause ? failure("%s: %s", target->name, cause) : NULL;
}

bool target_is_same_file(const struct target *a, const struct target *b)
{
	return a->file.device == b->file.device && a->file.inode == b->file.inode &&
	       a->elf.base == b->elf.base;
}

bool target_is_stripped(const struct target *target)
{
	struct elf_symbols table;

	elf_symbols_open(&table, &target->elf, SHT_SYMTAB);
	return !table.count && !debug_file_has_names(&target->debug) && !target->go.count;
}

/* libc and others can be run too, but they have a soname. */
bool target_is_library(const struct target *target)
{
	const struct elf *elf = &target->elf;
	struct elf_segment interpreter;
	uint64_t flags = 0;

	elf_dynamic_value(elf, DT_FLAGS_1, &flags);
	return elf->type == ET_DYN && !(flags & DF_1_PIE) &&
	       (*library_soname(elf) || !elf_segment_of_type(elf, PT_INTERP, &interpreter));
}

bool is_built_with(const struct elf *elf, const char *signature)
{
	struct elf_section comment;

	if (!elf_section_named(elf, ".comment", &comment) || !comment.contents.bytes)
		return false;
	return memmem(comment.contents.bytes, comment.contents.size, signature, strlen(signature));
}

bool target_imports(const struct target *target, bool (*wanted)(const char *name, void *context),
		    void *context)
{
	struct elf_symbols table;
	struct elf_symbol symbol;
	size_t allowance = target->file.contents.size;

	elf_symbols_open(&table, &target->elf, SHT_DYNSYM);
	for (size_t i = 1; i < table.count; i++) {
		if (!elf_symbol(&table, i, &symbol) || symbol.section != SHN_UNDEF)
			continue;

		size_t length = strlen(symbol.name);

		if (length > allowance || length > TARGET_MAX_NAME)
			return false;
		allowance -= length;
		if (wanted(symbol.name, context))
			return true;
	}
	return false;
}
