#include "locate/debugfile.h"

#include <errno.h>
#include <stdlib.h>

#include "locate/paths.h"
#include "locate/sparse.h"
#include "support/memory.h"
#include "support/report.h"
#include "support/strview.h"

enum { MAX_BUILD_ID = 64 }; /* a longer ID is still compared, but names no file */

struct debug_search {
	struct debug_file *debug;
	const struct found_file *found;
	const struct elf *elf; /* the file whose debug file is sought; NULL for a dwz file */
	struct span id;
};

struct debug_link {
	const char *name; /* or NULL */
	uint32_t crc;
};

static struct debug_link debug_link_of(const struct elf *elf)
{
	struct elf_section section;
	struct debug_link link = { 0 };

	if (elf_section_named(elf, ".gnu_debuglink", &section))
		link.name = span_string(section.contents, 0);
	if (link.name && (!*link.name || strchr(link.name, '/')))
		link.name = NULL;
	if (link.name)
		link.crc = span_u32(section.contents, (strlen(link.name) + 4) / 4 * 4);
	return link;
}

static bool is_linked(const struct elf *elf, struct span contents)
{
	struct debug_link link = debug_link_of(elf);

	return link.name && unpack_crc(contents.bytes, contents.size, UNPACK_CRC32) == link.crc;
}

static bool is_equal(struct span a, struct span b)
{
	return strview_equals(strview_of_span(a), strview_of_span(b));
}

static bool next_code_section(const struct elf *elf, uint32_t *index, struct elf_section *section)
{
	while (elf_section(elf, (*index)++, section))
		if (section->flags & SHF_EXECINSTR && section->size)
			return true;
	return false;
}

static bool is_next_section(const struct elf *elf, uint32_t *index,
			    const struct elf_section *theirs)
{
	struct elf_section ours;

	return next_code_section(elf, index, &ours) && ours.address == theirs->address &&
	       ours.size == theirs->size;
}

/*
 * Whether both files have the same code sections. If `elf` has lost its section headers, its
 * segments must hold that code. An embedded .gnu_debugdata may leave out sections, and the entry
 * point.
 */
static bool has_same_layout(const struct elf *elf, const struct elf *debug, bool is_embedded)
{
	struct elf_section theirs;
	uint32_t our_index = 0, their_index = 0;
	bool has_sections = next_code_section(elf, &(uint32_t){ 0 }, &theirs), has_code = false;
	uint64_t offset;

	if (!is_embedded && elf->entry != debug->entry)
		return false;
	while (next_code_section(debug, &their_index, &theirs)) {
		do
			has_code = has_sections
					   ? is_next_section(elf, &our_index, &theirs)
					   : elf_code_offset(elf, theirs.address + theirs.size - 1,
							     &offset);
		while (!has_code && is_embedded && our_index < elf->section_count);
		if (!has_code)
			return false;
	}
	return has_code;
}

static bool has_same_code(const struct elf *elf, const struct elf *unstripped)
{
	struct elf_section section;
	uint64_t total = 0;

	for (uint32_t index = 0; next_code_section(unstripped, &index, &section);) {
		struct span ours = span_slice(elf_bytes_at(elf, section.address), 0, section.size);

		/* Sections that overlap could make us compare the file many times over. */
		total += ours.size;
		if (total > elf->file.size || !is_equal(ours, section.contents))
			return false;
	}
	return true;
}

static const char other_build_id[] = "its build ID is that of another build";

static const char unproven[] = "its CRC is not the one in the debug link";

/*
 * Parses a candidate. Returns NULL if anything proves that it is of this build, `unproven` if
 * nothing does, or else what is wrong with it.
 */
static const char *judge(struct debug_file *debug, struct span contents, const struct elf *elf)
{
	const struct elf *theirs = &debug->elf;
	const char *err = elf_parse(&debug->elf, contents);
	struct elf_symbols symbols;

	if (err || (err = sparse_check(theirs, &debug->file)))
		return err;
	if (theirs->machine != elf->machine || theirs->word_size != elf->word_size ||
	    theirs->file.big_endian != elf->file.big_endian)
		return "it is for another architecture";

	struct span our_id = elf_build_id(elf), their_id = elf_build_id(theirs);

	bool has_ids = our_id.size && their_id.size;

	if (has_ids && !is_equal(our_id, their_id))
		return other_build_id;
	if (!has_same_layout(elf, theirs, !debug->file.path))
		return "its code is laid out as in another build";
	err = elf_symbols_open(&symbols, theirs, SHT_SYMTAB);
	if (err || !symbols.count)
		return err ? err : "it has no symbol table";
	if (has_ids)
		return NULL;
	if (!elf_is_debug_only(theirs))
		return has_same_code(elf, theirs) ? NULL : "its code is that of another build";
	if (file_is_sparse(&debug->file))
		return "it is sparse, and its CRC would cover holes of " SPARSE_LIMIT;
	return is_linked(elf, contents) ? NULL : unproven;
}

void debug_file_close(struct debug_file *debug)
{
	file_unmap(&debug->file);
	unpack_free(&debug->embedded);
	memset(debug, 0, sizeof(*debug));
}

const char *debug_file_open(struct debug_file *debug, const struct elf *elf, const char *path)
{
	const char *err = file_map(&debug->file, path);

	if (!err)
		err = judge(debug, debug->file.contents, elf);
	if (err == unproven) {
		report_warning("%s: no build ID to compare; trusting it because its layout fits",
			       path);
	} else if (err) {
		debug_file_close(debug);
		return failure("%s: cannot take names from it: %s", path, err);
	}
	return NULL;
}

/*
 * The name of the dwz file, or NULL; also sets `id`. In DWARF 5 the dwz file has its own ID in the
 * same section, .debug_sup.
 */
static const char *common_link_of(const struct elf *elf, struct span *id)
{
	enum { BEFORE_NAME = 3, BEFORE_ID = 1 }; /* a version and a flag; a length */
	struct elf_section section;
	bool is_standard = !elf_section_named(elf, ".gnu_debugaltlink", &section);

	if (is_standard && !elf_section_named(elf, ".debug_sup", &section))
		return NULL;

	size_t start = is_standard ? BEFORE_NAME : 0;
	const char *name = span_string(section.contents, start);

	if (name)
		*id = span_from(section.contents,
				start + strlen(name) + 1 + (is_standard ? BEFORE_ID : 0));
	return name;
}

static const char *judge_common(struct debug_file *common, struct span wanted)
{
	const char *err = elf_parse(&common->elf, common->file.contents);

	if (err || (err = sparse_check(&common->elf, &common->file)))
		return err;

	struct span id = elf_build_id(&common->elf);

	if (!id.size)
		common_link_of(&common->elf, &id);
	return wanted.size && is_equal(id, wanted) ? NULL : other_build_id;
}

/*
 * Tries a candidate, unless one is found already. Gives no warning for a missing file, for the
 * probed file itself, or for the file at `later`, which will be tried next.
 */
static void try_file(const struct debug_search *search, const char *path, const char *later)
{
	struct debug_file *debug = search->debug;

	if (debug->file.path)
		return;

	const char *err = file_map(&debug->file, path);

	if (err) {
		if (errno == ENOENT || errno == ENOTDIR)
			return;
	} else if (file_is_at(&debug->file, search->found->path) ||
		   file_is_at(&debug->file, later)) {
		file_unmap(&debug->file);
		return;
	} else {
		err = search->elf ? judge(debug, debug->file.contents, search->elf)
				  : judge_common(debug, search->id);
	}
	if (err) {
		report_warning("%s: debug file ignored: %s", path, err);
		debug_file_close(debug);
	}
}

/* Looks below the process's root and then below ours. Frees `path`. */
static void try_path(const struct debug_search *search, char *path)
{
	const char *root = search->found->root;

	if (*root && !search->debug->file.path) {
		char *whole = path_below(root, path);

		try_file(search, whole, path);
		free(whole);
	}
	try_file(search, path, "");
	free(path);
}

/* For the caller to free; or NULL. */
static char *in_hex(struct span id)
{
	if (id.size < 2 || id.size > MAX_BUILD_ID)
		return NULL;

	char *hex = xcalloc(2 * id.size + 1, 1);

	for (size_t i = 0; i < id.size; i++)
		snprintf(hex + 2 * i, 3, "%02x", id.bytes[i]);
	return hex;
}

char *debug_file_build_id(const struct elf *elf)
{
	return in_hex(elf_build_id(elf));
}

/*
 * Tries a debuginfod cache, and returns whether the variable is set. An empty file there records
 * that the servers had none.
 */
static bool try_cache(const struct debug_search *search, const char *hex, const char *variable,
		      const char *below)
{
	const char *folder = getenv(variable);

	if (!folder || !*folder)
		return false;

	char *path = xasprintf("%s%s/%s/debuginfo", folder, below, hex);

	if (file_identity(path).size)
		try_file(search, path, "");
	free(path);
	return true;
}

/* `name` is that of a debug link, or NULL. */
static void try_usual_places(const struct debug_search *search, const char *name)
{
	AUTOFREE char *hex = in_hex(search->id);
	const char *home = search->found->home_path;

	if (hex)
		try_path(search,
			 xasprintf(DEBUG_DIRECTORY "/.build-id/%.2s/%s.debug", hex, hex + 2));
	if (name) {
		int length = (int)(basename(home) - home);

		try_path(search, xasprintf("%.*s%s", length, home, name));
		try_path(search, xasprintf("%.*s.debug/%s", length, home, name));
		try_path(search, xasprintf(DEBUG_DIRECTORY "%.*s%s", length, home, name));
	}
	if (!hex || search->debug->file.path || try_cache(search, hex, "DEBUGINFOD_CACHE_PATH", ""))
		return;
	if (!try_cache(search, hex, "XDG_CACHE_HOME", "/debuginfod_client"))
		try_cache(search, hex, "HOME", "/.cache/debuginfod_client");
	try_cache(search, hex, "HOME", "/.debuginfod_client_cache");
}

void debug_file_find(struct debug_file *debug, const struct elf *elf,
		     const struct found_file *found)
{
	struct elf_section section;
	struct elf_symbols symbols;

	try_usual_places(&(struct debug_search){ debug, found, elf, elf_build_id(elf) },
			 debug_link_of(elf).name);
	if (debug->file.path || !elf_section_named(elf, ".gnu_debugdata", &section))
		return;
	elf_symbols_open(&symbols, elf, SHT_SYMTAB);
	if (symbols.count)
		return;

	const char *err = unpack_start(&debug->embedded, UNPACK_XZ, section.contents, 0);

	if (!err && !(err = unpack_until(&debug->embedded, UINT64_MAX)))
		err = judge(debug, debug->embedded.plain, elf);
	/* .gnu_debugdata needs no proof, since it lies in the file itself. */
	if (err && err != unproven) {
		report_warning("%s: .gnu_debugdata ignored: %s", found->name, err);
		debug_file_close(debug);
	}
}

char *debug_file_path_beside(const struct found_file *found, const char *path, const char *name)
{
	const char *root = found->root;

	if (!strcmp(path, found->path))
		path = found->home_path;
	else if (has_prefix(path, root))
		path += strlen(root);
	else
		root = "";

	char *absolute = file_absolute_path(path);
	char *joined = xasprintf("%s/../%s", absolute ? absolute : path, name);
	char *resolved = path_resolve(root, joined);

	free(absolute);
	free(joined);
	return resolved;
}

const char *debug_file_find_common(struct debug_file *common, const struct elf *debug,
				   const char *debug_path, const struct found_file *found)
{
	struct debug_search search = { .debug = common, .found = found };
	const char *name = common_link_of(debug, &search.id);

	memset(common, 0, sizeof(*common));
	if (!name)
		return NULL;
	try_path(&search,
		 *name == '/' ? xstrdup(name) : debug_file_path_beside(found, debug_path, name));
	try_usual_places(&search, NULL);
	return common->file.path
		       ? NULL
		       : failure("%s: needs %s, which is missing or stale", debug_path, name);
}
