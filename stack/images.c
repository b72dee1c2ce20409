#include "stack/images.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "demangle/demangle.h"
#include "find/codemap.h"
#include "support/search.h"

enum { LONGEST_CALL = 8 }; /* bytes, less any prefixes that change nothing */

/* An inode number is a safe key: it is not reused while we keep the file mapped. */
static struct image *image_at(struct images *images, uint64_t device, uint64_t inode,
			      uint64_t member)
{
	struct image *image = number_table_get(&images->by_file, inode, device ^ member << 20);

	if (!image) {
		image = xcalloc(1, sizeof(*image));
		number_table_set(&images->by_file, inode, device ^ member << 20, image);
	}
	return image;
}

struct image *images_of_target(struct images *images, const struct target *target)
{
	struct image *image =
		image_at(images, target->file.device, target->file.inode, target->elf.base);

	if (!image->target)
		image->target = target;
	return image;
}

struct image *images_of_file(struct images *images, struct found_file *found)
{
	struct file_identity identity = file_identity(found->path);
	struct image *image = image_at(images, identity.device, identity.inode, found->inside);

	if (image->target || image->owned) {
		found_file_free(found);
	} else {
		struct target *target = image->owned = xcalloc(1, sizeof(*target));

		if (!target_open_found(target, found, NULL))
			image->target = target;
		target->owns_found = true;
		/* A long run may meet more files than it can have descriptors. */
		file_keep_mapping_only(&target->file);
		file_keep_mapping_only(&target->debug.file);
	}
	return image->target ? image : NULL;
}

struct eh_rule images_entry_rule(const struct arch *arch)
{
	int32_t pushed = arch->entry_frame.offset;
	struct eh_rule rule = { .base = arch->entry_frame.base, .offset = (uint64_t)pushed };

	if (pushed)
		rule.callers[UNWIND_RETURN] = (struct eh_place){ -pushed, EH_AT_FRAME, 0 };
	return rule;
}

/* False unless that is the code which returns from a signal. */
static bool take_signal_rule(struct frame_info *info, const struct target *target, uint64_t address)
{
	const struct signal_return *layout = &target->arch->signal_return;
	struct span code = span_slice(elf_bytes_at(&target->elf, address), 0, layout->code.size);
	struct eh_place place = { 0, EH_AT_REGISTER, target->arch->entry_frame.base };

	if (!code.size || target->elf.word_size != 8 ||
	    memcmp(code.bytes, layout->code.bytes, code.size) != 0)
		return false;
	info->is_signal_frame = true;
	for (unsigned i = 0; i < UNWIND_REGISTERS; i++) {
		place.offset = layout->offsets[i];
		*(i == UNWIND_SP ? &info->rule.stored : &info->rule.callers[i]) = place;
	}
	place.offset = layout->link_offset;
	if (place.offset)
		info->link = place;
	return true;
}

/* A signal may stop a call on its way through the PLT, which has no frame and often no table. */
static bool is_in_plt_stub(const struct target *target, uint64_t address)
{
	struct elf_section section;

	for (uint32_t i = 0; elf_section(&target->elf, i, &section); i++)
		if (has_prefix(section.name, ".plt") && address - section.address < section.size)
			return codemap_stub_slot(target, address);
	return false;
}

/* False if the address is not in Go's code. */
static bool take_go_rule(struct frame_info *info, const struct target *target, uint64_t address)
{
	const struct arch *arch = target->arch;
	struct eh_rule *rule = &info->rule;
	uint32_t size = 0;
	enum go_frame_kind kind = go_table_frame(&target->go, address, &size);

	/* The runtime puts goexit's address on a new stack by hand, so no call precedes it. */
	info->is_plausible = rule->has_no_caller = kind == GO_FRAME_OUTERMOST;
	if (kind != GO_FRAME_PLAIN)
		return kind != GO_FRAME_FOREIGN;
	rule->base = arch->entry_frame.base;
	rule->offset = (uint64_t)size + arch->entry_frame.offset;
	rule->callers[UNWIND_FP].kind = rule->callers[UNWIND_BASE].kind = EH_LOST;
	/* A call pushes the return address, or else a frame has it at its bottom. */
	if (rule->offset)
		rule->callers[UNWIND_RETURN] =
			(struct eh_place){ (int32_t)(arch->entry_frame.offset ? size : 0),
					   EH_AT_REGISTER, arch->entry_frame.base };
	return true;
}

/* Whether a call ends at `address`. A wrong mapping or a wrong unwind rule seldom passes this. */
static bool follows_call(const struct target *target, uint64_t address)
{
	for (unsigned length = 2; length <= LONGEST_CALL; length++) {
		struct instruction before;

		codemap_decode(target, address - length, NULL, &before);
		if (before.flow == FLOW_CALL && before.length == length)
			return true;
	}
	return false;
}

/* A symbol without a size counts only if the .eh_frame entry starts at it. */
static const struct function *function_around(const struct function_set *names, uint64_t offset,
					      uint64_t entry_start)
{
	const struct function *best = NULL;
	const struct function *last =
		sorted_nearest(names->items, names->count, sizeof(*last), offset);

	for (const struct function *function = last; last && function->offset == last->offset;
	     function--) {
		if ((function->size ? offset - function->offset < function->size
				    : function->address == entry_start) &&
		    (!best || function_is_better_known(function, best)))
			best = function;
		if (function == names->items)
			break;
	}
	return best;
}

static void name_frame(struct images *images, const struct target *target, struct frame_info *info,
		       const struct function *function, uint64_t offset)
{
	static struct demangled demangled;
	const char *name = function ? function->name : basename(target->found.home_path);

	if (function) {
		info->is_main = !strcmp(name, target->go.is_go ? "main.main" : "main");
		if (images->demangles && demangle(name, DEMANGLE_FULL, &demangled) == DEMANGLE_OK)
			name = demangled.text;
		offset -= function->offset;
	}

	char *text = xcalloc(strlen(name) + sizeof("+0xffffffffffffffff"), sizeof("x3b")),
	     *end = text;

	for (; *name; name++)
		if (*name == ';')
			end = stpcpy(end, "\\x3b");
		else
			*end++ = *name;

	size_t name_size = (size_t)(end - text);
	size_t size = name_size + (size_t)sprintf(end, "+0x%" PRIx64, offset);

	info->place = (struct span){ .bytes = (unsigned char *)pool_take(&images->strings, text),
				     .size = size };
	info->name = span_slice(info->place, 0, function ? name_size : size);
}

/* arm64's vDSO has no unwind table, but neither have its functions any frames. */
static bool is_frameless_in_vdso(const struct image *image, const struct function *function)
{
	const struct target *target = image->target;

	return image->is_vdso && function && target->arch->has_no_frame &&
	       target->arch->has_no_frame(span_slice(elf_bytes_at(&target->elf, function->address),
						     0, function->size));
}

/* Returns where the unwind table's entry for the address starts, or 0. */
static uint64_t take_rule(struct frame_info *info, struct image *image, uint64_t address,
			  bool is_return_address)
{
	const struct target *target = image->target;
	uint64_t inside = address - is_return_address;

	if (take_go_rule(info, target, inside))
		return 0;
	if (take_signal_rule(info, target, address))
		return address - 1;

	const struct eh_frame *frame = cfi_row_at(&image->cfi, inside);

	if (frame) {
		info->rule = frame->rule;
		info->is_signal_frame = frame->is_signal_frame;
	}
	if (info->rule.base == EH_COMPUTED && !is_return_address && is_in_plt_stub(target, address))
		info->rule = images_entry_rule(target->arch);
	return frame ? frame->start : 0;
}

static struct frame_info *examine(struct images *images, struct image *image, uint64_t address,
				  bool is_return_address)
{
	const struct target *target = image->target;
	struct frame_info *info = xcalloc(1, sizeof(*info));
	uint64_t offset;

	info->rule.base = EH_COMPUTED;
	if (!target->arch->unwind.names ||
	    !elf_code_offset(&target->elf, address - is_return_address, &offset))
		return info;
	if (!image->cfi.program) {
		image->cfi = (struct cfi){ .program = &target->elf, .debug = &target->debug.elf };
		(void)functions_matching(&image->names, target, NULL, false);
	}

	uint64_t entry_start = take_rule(info, image, address, is_return_address);

	if (!is_return_address || info->is_signal_frame || follows_call(target, address))
		info->is_plausible = true;

	/* A signal's handler returns to the very start of a function. */
	const struct function *function = function_around(
		&image->names, offset + (info->is_signal_frame && is_return_address),
		entry_start + info->is_signal_frame);

	if (!entry_start && !is_return_address && is_frameless_in_vdso(image, function))
		info->rule = images_entry_rule(target->arch);
	name_frame(images, target, info, function, offset + is_return_address);
	return info;
}

const struct frame_info *images_frame_info(struct images *images, struct image *image,
					   uint64_t address, bool is_return_address)
{
	struct frame_info *info = number_table_get(&image->frame_infos, address, is_return_address);

	if (!info) {
		info = examine(images, image, address, is_return_address);
		number_table_set(&image->frame_infos, address, is_return_address, info);
	}
	return info;
}

void images_free(struct images *images)
{
	for (size_t i = 0; i < images->by_file.capacity; i++) {
		struct image *image = images->by_file.slots[i].item;

		if (!image)
			continue;
		number_table_free_items(&image->frame_infos);
		cfi_free(&image->cfi);
		functions_free(&image->names);
		if (image->owned)
			target_close(image->owned);
		free(image->owned);
	}
	number_table_free_items(&images->by_file);
	pool_free(&images->strings);
}
